-- Brakes, motors, dampers and drag that do their work in less than a step, and joints that break.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, RATES = testing.near, testing.RATES

local X, Z, ORIGIN = vec3(1, 0, 0), vec3(0, 0, 1), vec3(0, 0, 0)

local function slide(mass, speed, fields)
   mechanics.weightless()
   local body = volley.spawn { shape = volley.box(0.1), mass = mass, velocity = X * speed }
   fields.type, fields.a, fields.axis = "slider", body, X
   volley.joint(fields)
   return body
end

volley.test("a brake stops a sled in m v^2 / 2 F", RATES, function()
   local sled = slide(1, 20, { motor = { speed = 0, max_force = 2000 } })
   testing.run_until(0.1)
   near(sled.position.x, 0.1, 2e-4)
end)

volley.test("a hammer drives a nail as far as its energy goes", RATES, function()
   local nail = slide(0.01, 0, { motor = { speed = 0, max_force = 1e5 } })
   volley.spawn { shape = volley.box(0.1), mass = 1, position = X * -0.3, velocity = X * 100 }
   testing.run_until(0.1)
   near(nail.position.x, 100 ^ 2 / 2 / 1.01 / 1e5, 2e-4)
end)

volley.test("a motor falls behind by m v^2 / 2 F as it gets up to speed", RATES, function()
   local sled = slide(1, 0, { motor = { speed = 10, max_force = 2000 } })
   testing.run_until(0.1)
   near(sled.position.x, 1 - 0.025, 2e-4)
end)

volley.test("a brake stops a flywheel in I w^2 / 2 T", RATES, function()
   local wheel = volley.spawn { shape = volley.sphere(0.5), mass = 1, angular_velocity = Z * 3 }
   local axle =
      volley.joint { type = "hinge", a = wheel, axis = Z, motor = { speed = 0, max_torque = 30 } }
   testing.run_until(0.1)
   near(axle.angle, 0.1 * 3 ^ 2 / 60, 2e-3)
end)

for _, damping in ipairs { 100, 1000, 5000 } do
   volley.test(("a damper of %d stops a sled in m v / c"):format(damping), RATES, function()
      local sled = slide(1, 20, { spring = { stiffness = 0, damping = damping } })
      testing.run_until(0.2)
      near(sled.position.x, 20 / damping, 2e-4)
   end)
end

volley.test("a whirled arm breaks when m w^2 r is its strength", RATES, function()
   mechanics.weightless()
   local ball = volley.spawn { shape = volley.sphere(0.02), mass = 1, position = X * 0.5 }
   local arm = volley.joint {
      type = "hinge",
      a = ball,
      anchor = ORIGIN,
      motor = { speed = 300, max_torque = 25 },
      break_force = 20000,
   }
   testing.run_until(2.2)
   assert(not arm.alive, "it has broken")
   near(ball.velocity:length(), 100, 1) -- It gains 0.4 m/s in half of the 1/60 s.
end)

volley.test("a push that breaks a weld between steps sends the body on", RATES, function()
   mechanics.weightless()
   local panel = volley.spawn { shape = volley.box(0.2), mass = 10 }
   local weld = volley.joint { type = "weld", a = panel, break_force = 600 }
   testing.steps(2)
   panel:apply_impulse(X * 100)
   testing.steps(1)
   assert(not weld.alive, "it has broken")
   near(panel.velocity, X * 10, 1e-9)
end)

volley.test("a light parachute lets a heavy load down at its terminal speed", RATES, function()
   local canopy = volley.spawn {
      shape = volley.sphere(2),
      mass = 0.5,
      position = { 0, 5, 0 },
      drag = { cd = 1.4 },
   }
   local load = volley.spawn { shape = volley.box(0.4), mass = 80 }
   volley.joint { type = "distance", a = load, b = canopy, limits = 5 }
   testing.run_until(5)
   near(-load.velocity.y, math.sqrt(2 * 80.5 * 9.81 / (1.225 * 1.4 * math.pi * 4)), 0.01)
end)

volley.test("a gliding table's welded legs each carry a quarter of it", function()
   props.floor { friction = 0 }
   local top = volley.spawn {
      shape = volley.box(1, 0.05, 1),
      mass = 40,
      position = { 0, 0.525, 0 },
      velocity = X * 3,
   }
   for i = 0, 3 do
      local position = vec3(i % 2 * 0.8 - 0.4, 0.25, i < 2 and -0.4 or 0.4)
      local leg = volley.spawn {
         shape = volley.box(0.05, 0.5, 0.05),
         mass = 1,
         position = position,
         velocity = X * 3,
      }
      volley.joint { type = "weld", a = leg, b = top, break_force = 110 }
   end
   testing.run_until(20)
   testing.equal(#volley.joints(), 4)
end)

volley.test(
   "a joint that has fallen asleep still reads its load",
   { hz = { 14, 25, 30 } },
   function()
      local weight = volley.spawn { shape = volley.box(0.2), mass = 10 }
      local hook = volley.joint { type = "weld", a = weight }
      mechanics.sleep_within(1, { weight })
      near(hook.force.y, 98.1, 1e-3)
   end
)
