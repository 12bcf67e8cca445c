-- A handler reads the world at its moment, and what it does takes effect from then.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, equal, RATES = testing.near, testing.equal, testing.RATES
local run_until = testing.run_until

local X, Y, Z, ORIGIN = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1), vec3(0, 0, 0)
local MOMENT, END = 0.002, 0.1
local REST = END - MOMENT
local ASIDE = Z * 50

volley.define("shot", { motion = "projectile" })
volley.define("ball", { shape = volley.sphere(0.1), mass = 2, friction = 0 })
volley.define("wall", { motion = "static", shape = volley.box(0.2, 2, 2), friction = 0 })

volley.on("load", mechanics.weightless)

-- Each sets up something, far from the origin, that calls the handler at MOMENT.
local TRIGGERS = {
   {
      "a projectile's hit",
      function(handler)
         volley.spawn("wall", { position = ASIDE + X * 1.1 })
         volley.spawn("shot", { position = ASIDE, velocity = X / MOMENT, on_hit = handler })
      end,
   },
   {
      "a body's hit",
      function(handler)
         volley.spawn("wall", { position = ASIDE + X * 1.2 })
         volley.spawn("ball", { position = ASIDE, velocity = X / MOMENT, on_hit = handler })
      end,
   },
   {
      "a sensor",
      function(handler)
         volley.spawn("wall", { position = ASIDE + X * 1.1, sensor = true, on_enter = handler })
         volley.spawn("shot", { position = ASIDE, velocity = X / MOMENT })
      end,
   },
   {
      "an ending",
      function(handler)
         volley.spawn("shot", { position = ASIDE, lifetime = MOMENT, on_destroy = handler })
      end,
   },
}

-- Declares a test for each trigger. `at_moment(fn)` calls fn in its handler, and runs on to END.
local function test_in_handlers(name, body)
   for _, trigger in ipairs(TRIGGERS) do
      volley.test(("%s, in the handler of %s"):format(name, trigger[1]), RATES, function()
         body(function(fn)
            local calls = 0
            trigger[2](function()
               calls = calls + 1
               fn()
            end)
            run_until(END)
            equal(calls, 1)
         end)
      end)
   end
end

local function record(times)
   return function(_, hit)
      times[#times + 1] = hit.time
   end
end

test_in_handlers("everything reads as at that moment", function(at_moment)
   local shot = volley.spawn("shot", { position = Y, velocity = X * 100 })
   local ball = volley.spawn("ball", { velocity = X * 100, angular_velocity = Z * 50 })
   local driven = volley.spawn("ball", { motion = "kinematic", position = -Y, velocity = X * 100 })
   local child = volley.spawn("ball", { parent = driven, local_position = -Y })
   local bouncer = volley.spawn("ball", { position = Y * 5, velocity = X * 100, restitution = 1 })
   volley.spawn("wall", { position = vec3(0.5, 5, 0) })
   at_moment(function()
      near(shot.position, vec3(0.2, 1, 0), 1e-6)
      near(ball.position, X * 0.2, 1e-6)
      near(ball.rotation * X, vec3(math.cos(0.1), math.sin(0.1), 0), 1e-6)
      near(child.position, vec3(0.2, -2, 0), 1e-6)
      near(bouncer.velocity, X * 100, 1e-9)
      near(
         volley.cast { from = vec3(0.2, 0, 1), to = vec3(0.2, 0, -1) }.point,
         vec3(0.2, 0, 0.1),
         1e-6
      )
      equal(volley.time, 0)
   end)
   near(bouncer.velocity, X * -100, 1e-6)
end)

test_in_handlers("impulses and velocities act at once", function(at_moment)
   local pushed = volley.spawn("ball")
   local shot = volley.spawn("shot", { position = Y, velocity = X * 10 })
   local driven = volley.spawn("ball", { motion = "kinematic", position = -Y, velocity = X * 10 })
   local stopped = volley.spawn("ball", { position = Y * 2, velocity = X * 10 })
   at_moment(function()
      pushed:apply_impulse(X * 6)
      shot.velocity, driven.velocity, stopped.motion = Z * 10, Z * 10, "static"
   end)
   local turned = (X * MOMENT + Z * REST) * 10
   near(pushed.position, X * 3 * REST, 1e-6)
   near(shot.position, Y + turned, 1e-6)
   near(driven.position, turned - Y, 1e-6)
   near(stopped.position, Y * 2 + X * 10 * MOMENT, 1e-6)
end)

test_in_handlers("teleports count from then", function(at_moment)
   local times = {}
   local ball = volley.spawn("ball", { position = Y * 5, velocity = X * 10 })
   local gone = volley.spawn("wall", { position = X * 1.1 })
   local come = volley.spawn("wall", { position = Y * -5 })
   volley.spawn("shot", { velocity = X * 400, on_hit = record(times) })
   at_moment(function()
      ball.position, gone.position, come.position = Y * 9, Y * -9, X * 1.5
   end)
   near(ball.position, Y * 9 + X * 10 * REST, 1e-6)
   near(times[1], 1.4 / 400, 1e-8)
end)

test_in_handlers("spawned bodies and sensors are there at once", function(at_moment)
   local times, ball = {}, nil
   volley.spawn("shot", { velocity = X * 400, on_hit = record(times) })
   at_moment(function()
      volley.spawn("wall", { position = X * 0.4 }) -- The shot is already past this one.
      volley.spawn(
         "wall",
         { position = X * 1.1, sensor = true, on_enter = record(times), on_leave = record(times) }
      )
      volley.spawn("wall", { position = X * 1.5 })
      ball = volley.spawn("ball", { position = Y * 5, velocity = X * 10 })
   end)
   equal(#times, 3)
   near(vec3(table.unpack(times)), vec3(1, 1.2, 1.4) / 400, 1e-8)
   near(ball.position, Y * 5 + X * 10 * REST, 1e-6)
end)

test_in_handlers("a sensor spawned around something reports it then", function(at_moment)
   local times = {}
   volley.spawn("ball")
   volley.spawn("shot", { position = Y * 0.5, velocity = Y })
   at_moment(function()
      volley.spawn("wall", { sensor = true, on_enter = record(times) })
   end)
   equal(#times, 2)
   near(times[1], MOMENT, 1e-8)
   near(times[2], MOMENT, 1e-8)
end)

test_in_handlers("a joint holds from then", function(at_moment)
   local ball = volley.spawn("ball", { velocity = X * 20 })
   at_moment(function()
      volley.joint { type = "distance", a = ball, anchor = ball.position + Y }
   end)
   local angle = 20 * REST
   near(ball.position, vec3(20 * MOMENT + math.sin(angle), 1 - math.cos(angle), 0), 1e-3)
end)

test_in_handlers("a weight falls from when its rope is cut", function(at_moment)
   volley.world.gravity = Y * -10
   local ball = volley.spawn("ball", { position = -Y })
   local rope = volley.joint { type = "distance", a = ball, anchor = ORIGIN }
   at_moment(function()
      rope:destroy()
   end)
   near(ball.position, Y * (-1 - 5 * REST ^ 2), 1e-5)
end)

test_in_handlers("a destroyed joint lets go then", function(at_moment)
   local ball = volley.spawn("ball", { position = X, velocity = Y * 20 })
   local rod = volley.joint { type = "distance", a = ball, anchor = ORIGIN }
   at_moment(function()
      rod:destroy()
   end)
   local radial = vec3(math.cos(20 * MOMENT), math.sin(20 * MOMENT), 0)
   near(ball.position, radial + Z:cross(radial) * 20 * REST, 1e-3)
end)

test_in_handlers("a stack falls from when its floor goes", function(at_moment)
   volley.world.gravity = Y * -10
   local floor = props.floor { shape = volley.box(4, 1, 4) }
   local lower, upper = props.crate(), props.crate { position = Y * 1.5 }
   at_moment(function()
      floor:destroy()
   end)
   near(lower.position, Y * (0.5 - 5 * REST ^ 2), 1e-3)
   near(upper.position, Y * (1.5 - 5 * REST ^ 2), 1e-3)
end)

test_in_handlers("a destroyed force field stops acting then", function(at_moment)
   local field = volley.spawn("wall", { force_field = { acceleration = X * 20 } })
   local ball, shot = volley.spawn("ball"), volley.spawn("shot", { position = Y * 0.5 })
   at_moment(function()
      field:destroy()
   end)
   near(ball.velocity, X * 20 * MOMENT, 1e-6)
   near(shot.velocity, X * 20 * MOMENT, 1e-6)
end)

test_in_handlers("delay and lifetime count from then", function(at_moment)
   local late, brief, cut = nil, nil, volley.spawn("ball", { position = Y * 2, velocity = X * 100 })
   at_moment(function()
      late = volley.spawn("shot", { velocity = X * 100, delay = 0.001 })
      brief = volley.spawn("shot", { position = Y, velocity = X * 100, lifetime = 0.0015 })
      cut.lifetime = 0.001
   end)
   near(late.position, X * 100 * (REST - 0.001), 1e-6)
   near(brief.position, Y + X * 0.15, 1e-6)
   near(cut.position, Y * 2 + X * 0.3, 1e-6)
end)

test_in_handlers("aiming counts from then", function(at_moment)
   local times, aim = {}, nil
   -- At MOMENT it is 4 m from the gun, and crossing: a triangle of 3, 4 and 5.
   local target = volley.spawn(
      "ball",
      { motion = "kinematic", position = vec3(4, -60 * MOMENT, 0), velocity = Y * 60 }
   )
   at_moment(function()
      aim = volley.intercept { from = ORIGIN, speed = 100, kind = "shot", target = target }
      volley.spawn("shot", { velocity = aim.velocity, on_hit = record(times) })
   end)
   near(aim.velocity, vec3(80, 60, 0), 1e-3)
   near(times[1], MOMENT + 3.9 / 80, 1e-6)
end)

test_in_handlers("a force waits for the next step", function(at_moment)
   local ball = volley.spawn("ball")
   at_moment(function()
      ball:apply_force(X * 2 / volley.dt)
      near(ball.velocity, ORIGIN, 0)
   end)
   near(ball.velocity, X, 1e-9)
   near(ball.position, X * (END - 1.5 * volley.dt), 1e-6)
end)

-- A 0.5 kg shot at 100 m/s, and a ball of 2 kg.
local function shoot(response, on_hit)
   local ball = volley.spawn("ball", { position = X * 0.3 })
   local shot = volley.spawn(
      "shot",
      { mass = 0.5, velocity = X * 100, restitution = 1, response = response, on_hit = on_hit }
   )
   run_until(END)
   return shot, ball
end

-- The speeds of the shot and the ball after it.
local OUTCOMES =
   { { "bounce", -60, 40 }, { "stick", 20, 20 }, { "pierce", 100, 0 }, { "destroy", 100, 25 } }

for _, own in ipairs(OUTCOMES) do
   for _, returned in ipairs(OUTCOMES) do
      volley.test(
         ("a handler reads the outcome of %s, and returns %s"):format(own[1], returned[1]),
         RATES,
         function()
            local shot, ball = shoot(own[1], function(self, hit)
               near(hit.velocity, X * 100, 1e-9)
               near(self.velocity, X * own[2], 1e-6)
               near(hit.other.velocity, X * own[3], 1e-6)
               return returned[1]
            end)
            equal(shot.alive, returned[1] ~= "destroy")
            if shot.alive then near(shot.position, X * (0.2 + returned[2] * REST), 1e-5) end
            near(ball.position, X * (0.3 + returned[3] * REST), 1e-5)
         end
      )
   end
end

volley.test(
   "a returned velocity gives the body what the shot lost, beside an impulse",
   RATES,
   function()
      local shot, ball = shoot("destroy", function(_, hit)
         hit.other:apply_impulse(Y * 2)
         return "pierce", X * 60
      end)
      near(shot.position, X * (0.2 + 60 * REST), 1e-6)
      near(ball.position, X * 0.3 + vec3(10, 1, 0) * REST, 1e-6)
   end
)

volley.test("a velocity that a handler assigns to the struck body stands", RATES, function()
   local _, ball = shoot("destroy", function(_, hit)
      hit.other.velocity = Y * 5
   end)
   near(ball.position, X * 0.3 + Y * 5 * REST, 1e-6)
end)

for _, motion in ipairs { "dynamic", "projectile" } do
   for _, fixed in ipairs { "kinematic", "static" } do
      volley.test(
         ("a %s ball shares its momentum with a %s one that it frees"):format(motion, fixed),
         RATES,
         function()
            local hits = testing.hits()
            local struck = volley.spawn("ball", { motion = fixed, mass = 6, position = X * 0.4 })
            local ball = volley.spawn("ball", {
               motion = motion,
               response = "bounce",
               velocity = X * 100,
               restitution = 1,
               on_hit = function()
                  struck.motion = "dynamic"
               end,
            })
            run_until(END)
            equal(#hits, 1)
            near(ball.position, X * (0.2 - 50 * REST), 1e-5)
            near(struck.position, X * (0.4 + 50 * REST), 1e-5)
         end
      )
   end
end

volley.test("a kinematic body that a handler spawns moves from then on", RATES, function()
   local box
   volley.spawn {
      motion = "static",
      shape = volley.box(0.2),
      position = ASIDE,
      on_hit = function()
         box = volley.spawn {
            motion = "kinematic",
            shape = volley.box(1),
            velocity = X * 10,
            angular_velocity = Y,
         }
      end,
   }
   volley.spawn(
      "shot",
      { position = ASIDE - X * 0.3, velocity = X * 0.2 / MOMENT, gravity_scale = 0 }
   )
   run_until(END)
   near(box.position, X * 10 * REST, 1e-6)
   near(box.angular_velocity, Y, 1e-12)
end)
