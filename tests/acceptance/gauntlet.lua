-- Plays the cases one after another and prints each one's id and the times of its hits.
local cases = require("cases")
local shot_motion = volley.args[1]
local index, ticks_left = 0, 0
local shot, target, times

local function shape_of(case)
   if case.target == "box" then return volley.box(case.a, case.b, case.c) end
   if case.target == "capsule" then return volley.capsule(case.a, case.b) end
   return volley.sphere(case.a)
end

local function start(case)
   local started = volley.time
   local velocity, spin = vec3(case.tvx, case.tvy, case.tvz), vec3(case.wx, case.wy, case.wz)
   local fields = { shape = shape_of(case), position = { case.tx, case.ty, case.tz } }
   if case.target == "projectile" then
      fields.motion, fields.velocity, fields.gravity_scale = shot_motion, velocity, 0
      if shot_motion == "projectile" then fields.hits_projectiles = true end
   else
      fields.motion, fields.rotation = "static", quat(case.qx, case.qy, case.qz, case.qw)
      if velocity:length() + spin:length() > 0 then
         fields.motion, fields.velocity, fields.angular_velocity = "kinematic", velocity, spin
      end
   end
   volley.world.gravity = { 0, -case.gravity, 0 }
   times, ticks_left = {}, math.floor(case.seconds * case.hz + 0.5)
   target = volley.spawn(fields)
   shot = volley.spawn {
      motion = shot_motion,
      shape = volley.sphere(case.radius),
      position = { case.sx, case.sy, case.sz },
      velocity = { case.svx, case.svy, case.svz },
      on_hit = function(_, hit)
         times[#times + 1] = ("%.17g"):format(hit.time - started)
      end,
   }
end

volley.on("update", function()
   if ticks_left == 0 then
      if shot then
         print(cases[index].id, table.concat(times, " "))
         shot:destroy()
         target:destroy()
      end
      index = index + 1
      if not cases[index] then return volley.quit() end
      start(cases[index])
   end
   ticks_left = ticks_left - 1
end)
