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

-- Each gives a body of 10 kg 100 N s against a joint that can bear 10 N s, and returns the two.
local BLOWS = {
   ["a push between steps"] = function()
      local panel = volley.spawn { shape = volley.box(0.2), mass = 10 }
      local weld = volley.joint { type = "weld", a = panel, break_force = 600 }
      testing.steps(2)
      panel:apply_impulse(X * 100)
      return panel, weld
   end,
   ["a ball through a pane"] = function()
      local pane = volley.spawn { shape = volley.box(0.02, 1, 1), mass = 1e-4, position = X * 0.3 }
      local ball = volley.spawn { shape = volley.sphere(0.05), mass = 10, velocity = X * 10 }
      return ball, volley.joint { type = "weld", a = pane, break_force = 600 }
   end,
   ["a rope that snaps"] = function()
      local ball = volley.spawn { shape = volley.sphere(0.05), mass = 10, velocity = X * 10 }
      return ball,
         volley.joint { type = "distance", a = ball, anchor = -X, limits = 1.3, break_force = 600 }
   end,
}
for name, blow in pairs(BLOWS) do
   volley.test("a blow that breaks a joint goes on unslowed: " .. name, RATES, function()
      mechanics.weightless()
      local body, joint = blow()
      testing.run_until(0.2)
      assert(not joint.alive, "it has broken")
      near(body.velocity, X * 10, 1e-3)
   end)
end

volley.test("a stiff spring that is let go gives up its energy", RATES, function()
   local sled = slide(0.1, 0, { spring = { stiffness = 1e6, rest = 0.05 } })
   testing.run_until(0.1)
   local stretch, speed = sled.position.x - 0.05, sled.velocity.x
   near(1e6 * stretch ^ 2 + 0.1 * speed ^ 2, 1e6 * 0.05 ^ 2, 25)
end)

for _, field in ipairs { "length", "limits" } do
   volley.test(
      "a ball that is reeled in by `" .. field .. "` keeps its angular momentum",
      RATES,
      function()
         mechanics.weightless()
         local ball = volley.spawn { shape = volley.sphere(0.02), position = X * 2, velocity = Z }
         local line = volley.joint { type = "distance", a = ball, anchor = ORIGIN }
         while volley.time < 1.6 do
            line[field] = math.max(2 - volley.time, 0.5)
            testing.steps(1)
         end
         near(ball.position:length(), 0.5, 1e-3)
         near(ball.velocity:length(), 4, 0.02)
      end
   )
end

-- Its airspeed is w / (1 + k w t), for a drag of k times its square on each kilogram. Its
-- mean cross-section is a quarter of its surface.
volley.test("a gale blows a light sheet along a floor as its drag says", RATES, function()
   volley.world.wind = X * 20
   props.floor { friction = 0 }
   local sheet = volley.spawn {
      shape = volley.box(0.5, 0.02, 0.5),
      mass = 0.005,
      position = { 0, 0.01, 0 },
      drag = { cd = 1 },
   }
   testing.run_until(0.5)
   local k = 1.225 * (0.54 / 4) / (2 * 0.005)
   near(sheet.position.x, 20 * volley.time - math.log(1 + 20 * k * volley.time) / k, 0.05)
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
