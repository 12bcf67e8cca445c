-- Shoots through a sheet at each range of one table; prints time, height, drift and speed there.
local rows = require("cases")
local shot = rows[1]

volley.world.gravity = { 0, -shot.gravity, 0 }
volley.world.wind = { shot.wind_x, shot.wind_y, shot.wind_z }
volley.world.air_density = shot.density
volley.world.sound_speed = shot.sound

volley.on("load", function()
   for _, row in ipairs(rows) do
      volley.spawn {
         motion = "static",
         shape = volley.box(0.002, 1000, 1000),
         position = { row.x + 0.001, 0, 0 },
      }
   end
   volley.spawn {
      motion = "projectile",
      response = "pierce",
      drag = { model = shot.model, bc = shot.bc },
      velocity = { shot.vx, shot.vy, shot.vz },
      on_hit = function(_, hit)
         print(hit.time, hit.point.y, hit.point.z, hit.velocity:length())
      end,
   }
end)
