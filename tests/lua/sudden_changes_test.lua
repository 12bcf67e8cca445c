-- Bounces, jolts and edges that fall inside a step give the same result at any tick rate.
local mechanics = require("mechanics")
local testing = require("volley.testing")
local near, equal, RATES = testing.near, testing.equal, testing.RATES

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)

local function ground(friction)
   return volley.spawn {
      motion = "static",
      shape = volley.box(400, 1, 400),
      position = Y * -0.5,
      friction = friction,
   }
end

-- Galperin, "Playing pool with pi", 2003: at a mass ratio of 100^n, the hits count pi's digits.
volley.test("two blocks and a wall count the digits of pi", RATES, function()
   mechanics.weightless()
   volley.spawn { motion = "static", shape = volley.box(1, 5, 5), position = X * -0.5 }
   volley.define("block", { shape = volley.box(0.2), restitution = 1, friction = 0 })
   volley.spawn("block", { mass = 1, position = X })
   local heavy = volley.spawn("block", { mass = 1e4, position = X * 2, velocity = X * -3 })
   local hits = testing.hits()
   testing.run_until(4)
   equal(#hits, 314)
   near(heavy.velocity.x, 3, 0.003)
end)

volley.test("a cradle of touching balls keeps its energy", RATES, function()
   volley.define("ball", { shape = volley.sphere(0.02), mass = 1, restitution = 1, friction = 0 })
   local balls = {}
   for i = 1, 5 do
      local top, lifted = X * 0.04 * i, quat.axis_angle(Z, i == 1 and -0.5 or 0)
      balls[i] = volley.spawn("ball", { position = top + lifted * Y * -0.3 })
      for side = -1, 1, 2 do
         volley.joint { type = "distance", a = balls[i], anchor = top + Z * 0.1 * side }
      end
   end
   local start, swing = mechanics.energy(balls), g * 0.3 * (1 - math.cos(0.5))
   testing.run_until(20)
   near(mechanics.energy(balls), start, 0.01 * swing)
end)

volley.test("a cradle of 200 balls passes a blow to the last", function()
   volley.define("ball", { shape = volley.sphere(0.02), mass = 1, restitution = 1, friction = 0 })
   local balls = {}
   for i = 1, 200 do
      balls[i] = volley.spawn("ball", { position = X * 0.04 * i })
      volley.joint { type = "distance", a = balls[i], anchor = X * 0.04 * i + Y }
   end
   balls[1].velocity = X * 1.5
   local height = mechanics.peaks(0.7, function()
      return balls[200].position.y
   end)
   near(height, 1.5 ^ 2 / (2 * g), 1e-3)
end)

volley.test("a cloth drags a box only while it is under it", RATES, function()
   ground(0)
   volley.spawn {
      motion = "kinematic",
      shape = volley.box(1, 0.001, 1),
      position = Y * 0.0005,
      velocity = X * 10,
      friction = 0.3,
   }
   local shape = volley.box(0.1, 0.02, 0.1)
   local box = volley.spawn { shape = shape, position = Y * 0.011, friction = 0.3 }
   testing.run_until(0.5)
   -- The cloth's edge reaches the box's centre at 0.05 s, and has left it at 0.055 s.
   near(box.velocity.x, 0.3 * g * 0.0525, 0.3 * g * 0.004)
end)

volley.test("a lift that starts at once keeps its stack together", RATES, function()
   local lift = ground(0.5)
   lift.motion = "kinematic"
   local lower = volley.spawn { shape = volley.box(0.4), position = Y * 0.2 }
   local upper = volley.spawn { shape = volley.box(0.4), position = Y * 0.6 }
   testing.run_until(1)
   lift.velocity = Y * 3
   testing.run_until(1.1)
   near(lower.position.y, 0.5, 0.001)
   near(upper.position.y, 0.9, 0.001)
end)

volley.test("a car that takes a ramp squarely goes straight", RATES, function()
   ground(0.5)
   local tilt = quat.axis_angle(Z, 0.2)
   volley.spawn {
      motion = "static",
      shape = volley.box(10, 1, 10),
      rotation = tilt,
      position = X * 5 + tilt * vec3(5, -0.5, 0),
   }
   local shape, velocity = volley.box(4, 0.5, 1.6), X * 20
   local car = volley.spawn { shape = shape, position = Y * 0.6, mass = 1200, velocity = velocity }
   for corner = 0, 3 do
      local wheel = volley.spawn {
         shape = volley.cylinder(0.33, 0.2),
         position = { math.floor(corner / 2) * 2.6 - 1.3, 0.33, corner % 2 * 1.9 - 0.95 },
         rotation = quat.axis_angle(X, math.pi / 2),
         mass = 20,
         friction = 1,
         velocity = velocity,
         angular_velocity = Z * -20 / 0.33,
      }
      volley.joint { type = "hinge", a = wheel, b = car, axis = Z }
   end
   testing.run_until(1.5)
   near(car.position.z, 0, 0.01)
end)

volley.test("boxes that are dropped on a light welded shelf stay on it and sleep", RATES, function()
   local shelf = volley.spawn { shape = volley.box(4, 0.05, 2), mass = 2, position = Y * -0.025 }
   volley.joint { type = "weld", a = shelf }
   local boxes = {}
   for i = 0, 39 do
      boxes[i + 1] = volley.spawn {
         shape = volley.box(0.3),
         mass = 4,
         position = { (i % 10 - 4.5) * 0.35, 0.3 + 0.01 * i, (math.floor(i / 10) - 1.5) * 0.35 },
         rotation = quat.axis_angle({ 1, i, 2 }, 0.1),
      }
   end
   mechanics.sleep_within(8, boxes)
   for _, box in ipairs(boxes) do
      near(box.position.y, 0.15, 0.001)
   end
end)

volley.test("a box keeps its place in a centrifuge", RATES, function()
   local staves, spin, place = {}, Z * 100, Y * -0.43
   for i = 1, 12 do
      local turn = quat.axis_angle(Z, i * math.pi / 6)
      staves[i] = { shape = volley.box(0.3, 0.04, 0.5), position = turn * Y * 0.5, rotation = turn }
   end
   local shape = volley.compound(staves)
   local drum = volley.spawn { motion = "kinematic", shape = shape, angular_velocity = spin }
   local box = volley.spawn {
      shape = volley.box(0.1),
      position = place,
      velocity = spin:cross(place),
      angular_velocity = spin,
   }
   testing.run_until(5)
   near(drum.rotation:inverse() * box.position, place, 0.001)
end)

for _, count in ipairs { 8, 50 } do
   volley.test(("a kicked row of %d cubes moves off as one"):format(count), RATES, function()
      mechanics.weightless()
      local row = {}
      for i = 1, count do
         row[i] = volley.spawn { shape = volley.box(0.2), mass = 1, position = X * 0.2 * i }
      end
      testing.steps(3)
      row[1]:apply_impulse(X * 2)
      testing.run_until(0.3)
      near(row[count].velocity, X * 2 / count, 1e-3)
   end)
end

volley.test("a dropped stack stops dead", RATES, function()
   ground(0.5)
   local top
   for i = 1, 8 do
      top = volley.spawn { shape = volley.box(0.3), mass = 1, position = Y * (0.05 + 0.3 * i) }
   end
   testing.run_until(0.23)
   local height = mechanics.peaks(0.3, function()
      return top.position.y
   end)
   near(height, 2.25, 1e-3)
end)

for _, slope in ipairs { 0.2, 0.4, 0.6 } do
   local name = ("a crate slides straight on to the sharp foot of a ramp of %g rad"):format(slope)
   volley.test(name, RATES, function()
      local tilt = quat.axis_angle(Z, slope)
      ground(0)
      volley.spawn {
         motion = "static",
         shape = volley.box(40, 0.2, 2),
         position = X + tilt * vec3(20, -0.1, 0),
         rotation = tilt,
      }
      local crate = volley.spawn {
         shape = volley.box(0.4, 0.2, 0.2),
         position = Y * 0.1,
         velocity = X * 30,
         friction = 0,
      }
      testing.run_until(0.2)
      near(crate.velocity.z, 0, 0.01)
      assert(crate.velocity:dot(tilt * X) > 0.9 * 30 * math.cos(slope), "it goes on up")
   end)
end

volley.test("a board that tumbles keeps its momentum as a spear sticks in it", RATES, function()
   mechanics.weightless()
   local board = volley.spawn { shape = volley.box(0.05, 0.5, 0.3), mass = 1 }
   local start = vec3(-0.1, 0.2, 0.1)
   local spear = volley.spawn {
      motion = "projectile",
      response = "stick",
      mass = 0.5,
      position = start,
      velocity = X * 30,
   }
   testing.run_until(0.5)
   near((board.position + spear.position * 0.5) / 1.5, start / 3 + X * 5, 1e-3)
   near(board.velocity + spear.velocity * 0.5, X * 15, 1e-3)
   board.velocity = X
   near(board.velocity, X, 1e-9)
   board.angular_velocity = X * 3
   near(board.velocity, X, 1e-9)
   near(spear.velocity, X + (X * 3):cross(spear.position - board.position), 1e-9)
end)

-- As v^2 > g r, it leaves as its centre passes the edge.
volley.test("a ball starts to fall at the edge of a table", RATES, function()
   ground(0).position = vec3(-200, -0.5, 0)
   local ball =
      volley.spawn { shape = volley.sphere(0.05), position = { -1.03, 0.05, 0 }, velocity = X * 3 }
   testing.run_until(0.8)
   near(ball.position.y, 0.05 - g * (volley.time - 1.03 / 3) ^ 2 / 2, 0.002)
end)

volley.test("friction starts where a puck leaves the ice", RATES, function()
   ground(0).position = vec3(-200, -0.5, 0)
   ground(0.4).position = vec3(200, -0.5, 0)
   local puck = volley.spawn {
      shape = volley.box(0.1, 0.02, 0.1),
      position = { -1.03, 0.01, 0 },
      velocity = X * 30,
      friction = 0.4,
   }
   testing.run_until(0.5)
   near(puck.velocity.x, 30 - 0.4 * g * (volley.time - 1.03 / 30), 0.01)
end)

-- Housner, "The behavior of inverted pendulum structures during earthquakes", 1963: a block whose
-- diagonal leans by a keeps (1 - 1.5 sin^2 a)^2 of its energy at each impact.
volley.test("a rocking block loses what Housner's model says", RATES, function()
   ground(2)
   local tilt, a = quat.axis_angle(Z, 0.2), math.atan(0.25)
   local block = volley.spawn {
      shape = volley.box(0.25, 1, 0.5),
      position = tilt * vec3(0.125, 0.5, 0),
      rotation = tilt,
      friction = 2,
   }
   local lean = mechanics.peaks(1.3, function()
      return math.asin((block.rotation * Y).x)
   end)
   local kept = (1 - 1.5 * math.sin(a) ^ 2) ^ 2
   near(lean, a - math.acos(math.cos(a) + kept * (math.cos(a - 0.2) - math.cos(a))), 0.002)
end)

-- Each bend of b takes b^2 / 2 of its speed, and a smooth ring would take none.
volley.test("a fast ball in a mesh ring loses no more than its facets take", RATES, function()
   mechanics.weightless()
   local points, indices = {}, {}
   for i = 0, 360 do
      local out = quat.axis_angle(Z, math.rad(i)) * Y * -0.5
      points[2 * i + 1], points[2 * i + 2] = out - Z, out + Z
      for _, corner in ipairs(i < 360 and { 1, 3, 2, 2, 3, 4 } or {}) do
         table.insert(indices, 2 * i + corner)
      end
   end
   volley.spawn { motion = "static", shape = volley.mesh(points, indices), friction = 0 }
   local ball =
      volley.spawn { shape = volley.sphere(0.02), position = Y * -0.4795, velocity = X * 50 }
   testing.run_until(0.2)
   local least = 50 / (1 + 50 * 0.2 * math.rad(1) / (2 * 0.48))
   near(ball.velocity:length(), (least + 50) / 2, (50 - least) / 2)
end)
