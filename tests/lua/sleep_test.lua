-- What falls asleep, and what wakes it.
local props = require("props")
local testing = require("volley.testing")
local floor, crate, ball = props.floor, props.crate, props.ball
local near, equal = testing.near, testing.equal

local g, zero = 9.81, vec3(0, 0, 0)

volley.test("an island sleeps and wakes as one", function()
   local ground = floor()
   local low, high, apart =
      crate(), crate { position = { 0, 1.5, 0 } }, crate { position = { 5, 0.5, 0 } }
   local restless = crate { position = { 9, 0.5, 0 }, sleep = false }
   local function expect(stack, other)
      equal(low.asleep, stack)
      equal(high.asleep, stack)
      equal(apart.asleep, other)
      equal(restless.asleep, false)
   end
   testing.run_until(1)
   expect(true, true)
   low.color = "red"
   expect(true, true)
   low:apply_impulse { 1, 0, 0 }
   expect(false, true)
   testing.run_until(2)
   expect(true, true)
   ball { position = { 0, 2.5, 0 }, rolling_resistance = 0.1 }
   testing.run_until(2.4)
   expect(false, true)
   testing.run_until(4)
   expect(true, true)
   ground:destroy()
   testing.run_until(5)
   near(apart.velocity, { 0, -g, 0 }, 1e-6)
   near(high.velocity, { 0, -g, 0 }, 0.01)
end)

volley.test("a sleeper wakes when the world changes round it", function()
   local ground = floor()
   local changes = {
      function()
         ground.position = { 0, -3.5, 0 }
      end,
      function()
         ground.sensor = true
      end,
      function(box)
         box.ignores = { ground }
      end,
      function()
         ground.shape = volley.box(9, 0.1, 9)
      end,
      function(box)
         box.gravity_scale = -1
      end,
      function()
         volley.world.gravity = { 0, g, 0 }
      end,
   }
   for _, change in ipairs(changes) do
      local box = crate()
      testing.steps(90)
      equal(box.asleep, true)
      change(box)
      testing.steps(12)
      near(math.abs(box.velocity.y), g * 12 * volley.dt, 1e-6)
      box:destroy()
      ground:destroy()
      ground = floor()
   end
end)

volley.test("a slow drift never falls asleep", function()
   volley.world.gravity = zero
   local box = crate { velocity = { 0.001, 0, 0 } }
   testing.run_until(3)
   near(box.position.x, 0.003, 1e-12)
end)

volley.test("a ball rolls down the faintest slope", testing.RATES, function()
   local tilt = quat.axis_angle({ 0, 0, 1 }, -0.001)
   floor { position = tilt * vec3(0, -0.5, 0), rotation = tilt }
   local rolling = ball { position = tilt * vec3(0, 0.11, 0) }
   testing.run_until(3)
   near(rolling.velocity.x, 5 / 7 * g * 0.001 * volley.time, 1e-4)
end)

-- It has v / c to go, and sleeps within 5 mm of there.
volley.test("a slow sled on a weak damper does not sleep short of its end", function()
   local sled = crate { velocity = { 0.008, 0, 0 }, damping = 0.2 }
   volley.joint { type = "slider", a = sled, axis = { 1, 0, 0 } }
   testing.run_until(15)
   assert(sled.asleep, "it sleeps")
   near(sled.position.x, 0.008 / 0.2, 0.005)
end)

volley.test("a cube that turns faintly between two of its corners falls asleep", function()
   local up, corner = vec3(0, 1, 0), vec3(1, 1, 1):normalized()
   local height = 0.2 * math.sqrt(3)
   for _, y in ipairs { -0.5, height + 0.5 } do
      volley.spawn { motion = "static", shape = volley.box(4, 1, 4), position = up * y }
   end
   local cube = volley.spawn {
      shape = volley.box(0.2),
      position = up * height / 2,
      rotation = quat.axis_angle(corner:cross(up):normalized(), math.acos(corner.y)),
      angular_velocity = up * 0.01,
   }
   testing.run_until(1)
   assert(cube.asleep)
end)
