-- Wheels on plain hinges, and other things that roll.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, RATES = testing.near, testing.RATES
local peaks, at_most = mechanics.peaks, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local RADIUS, WIDTH = 0.33, 0.2

local function flat_heightfield(rows, columns, spacing)
   local heights = {}
   for row = 1, rows do
      heights[row] = {}
      for column = 1, columns do
         heights[row][column] = 0
      end
   end
   return volley.spawn {
      motion = "static",
      shape = volley.heightfield(heights, spacing),
      friction = 1,
   }
end

-- Each is level, and reaches 200 m along X.
local GROUNDS = {
   box = function()
      props.floor { friction = 1 }
   end,
   mesh = function()
      props.terrain({ -5, 200 }, { -4, 4 }, function()
         return 0
      end, { friction = 1 })
   end,
   heightfield = function()
      flat_heightfield(7, 271, 1.5)
   end,
}

-- 1,200 kg on four wheels that already roll along X. With camber, they stand on their inner rims.
local function car(options)
   local tilt, camber = quat.axis_angle(Z, options.slope or 0), options.camber or 0
   local velocity = X * (options.speed or 0)
   local height = RADIUS * math.cos(camber) + WIDTH / 2 * math.sin(camber)
   local body = volley.spawn {
      shape = volley.box(4, 0.5, 1.6),
      mass = 1200,
      position = tilt * Y * 0.6,
      rotation = tilt,
      velocity = velocity,
   }
   local axles = {}
   for _, corner in ipairs { { -1, -1 }, { -1, 1 }, { 1, -1 }, { 1, 1 } } do
      local rotation = quat.axis_angle(X, math.pi / 2 - camber * corner[2])
      local axis = rotation * Y
      local wheel = volley.spawn {
         shape = volley.cylinder(RADIUS, WIDTH),
         mass = 20,
         friction = 1,
         position = tilt * vec3(1.3 * corner[1], height, 0.95 * corner[2]),
         rotation = rotation,
         velocity = velocity,
         angular_velocity = axis * -velocity.x / RADIUS,
      }
      axles[#axles + 1] =
         volley.joint { type = "hinge", a = wheel, b = body, axis = axis, motor = options.motor }
   end
   return body, axles, height
end

local function check_coasting(options, seconds)
   local body, axles, height = car(options)
   local function hop(axle)
      return math.abs(axle.a.position.y - height)
   end
   local highest, gap, jolt = peaks(seconds, function()
      return mechanics.largest(axles, hop), mechanics.gap(axles), math.abs(body.velocity.y)
   end)
   at_most(highest, 1e-3, "a wheel's hop")
   at_most(gap, 1e-3, "the gap")
   at_most(jolt, 0.02, "the vertical speed")
   near(body.velocity, X * options.speed, 0.01 * options.speed)
end

volley.test("a car coasts at 80 m/s", function()
   props.floor { shape = volley.box(4000, 1, 400), friction = 1 }
   check_coasting({ speed = 80 }, 10)
end)

-- Their tops are at y = 0, from x = -10 lengths on.
local function lay_tiles(count, length, as_one)
   local parts = {}
   for i = 1, count do
      parts[i] = { shape = volley.box(length, 1, 4), position = vec3((i - 10) * length, -0.5, 0) }
      if not as_one then props.floor(parts[i]) end
   end
   if as_one then props.floor { shape = volley.compound(parts), position = vec3() } end
end

for _, as_one in ipairs { false, true } do
   local name = as_one and "a compound of tiles" or "separate tiles"
   for _, camber in ipairs { 0, 0.3 } do
      volley.test(("a car with camber %g coasts on %s"):format(camber, name), function()
         lay_tiles(200, 0.7, as_one)
         check_coasting({ speed = 60, camber = camber }, 2)
      end)
   end

   volley.test("a marble gains no speed on " .. name .. " that are smaller than it", function()
      lay_tiles(60, 0.006, as_one)
      local marble = props.ball {
         shape = volley.sphere(0.009),
         position = Y * 0.009,
         velocity = X * 0.18,
         angular_velocity = Z * -20,
      }
      testing.run_until(1)
      near(marble.velocity, X * 0.18, 0.0018)
   end)
end

for name, ground in pairs(GROUNDS) do
   for _, camber in ipairs { 0, 0.05 } do
      local title = ("wheels with a camber of %g roll smoothly on a %s"):format(camber, name)
      volley.test(title, RATES, function()
         ground()
         check_coasting({ speed = 30, camber = camber }, 1.5)
      end)
   end
end

-- The slope needs a friction of 0.2, and 210 N m from each brake.
volley.test("a braked car stays on a ramp", RATES, function()
   local tilt = quat.axis_angle(Z, -0.2)
   props.floor { position = tilt * Y * -0.5, rotation = tilt, friction = 1 }
   local body = car { slope = -0.2, motor = { speed = 0, max_torque = 3000 } }
   body.sleep = false -- Sleep would hide a creep.
   testing.run_until(22)
   near(body.position, tilt * Y * 0.6, 1e-3)
end)

volley.test("a sprung car turns on a flat heightfield without a jolt", function()
   flat_heightfield(201, 201, 1.5)
   local body = volley.spawn { shape = volley.box(2, 0.6, 4), mass = 1500, position = Y, only = {} }
   for _, corner in ipairs { { -1, -1 }, { -1, 1 }, { 1, -1 }, { 1, 1 } } do
      local place = vec3(1.2 * corner[1], 0.5, 1.4 * corner[2])
      local steering = quat.axis_angle(Y, place.z < 0 and 0.1 or 0)
      local hub =
         volley.spawn { shape = volley.sphere(0.3), mass = 30, position = place, only = {} }
      local wheel = volley.spawn {
         shape = volley.cylinder(0.45, 0.3),
         mass = 30,
         friction = 1.2,
         position = place,
         rotation = steering * quat.axis_angle(Z, math.pi / 2),
      }
      local spring = { stiffness = 35000, damping = 3500, rest = -0.1 }
      local motor = { speed = -10 / 0.45, max_torque = 900 }
      volley.joint { type = "slider", a = hub, b = body, limits = 0.3, spring = spring }
      volley.joint { type = "hinge", a = wheel, b = hub, axis = steering * X, motor = motor }
   end
   testing.run_until(2)
   local jolt = peaks(13, function()
      return math.abs(body.velocity.y)
   end)
   at_most(jolt, 0.1, "the vertical speed")
   near(body.velocity:length(), 10, 0.5)
end)

for name, shape in pairs { ball = volley.sphere(0.2), drum = volley.cylinder(0.2, 0.3) } do
   volley.test("a weighted " .. name .. " rocks with the energy that it had", RATES, function()
      props.floor { friction = 1 }
      local toy = volley.spawn {
         shape = shape,
         mass = 1,
         friction = 1,
         center_of_mass = Z * 0.1,
         position = Y * 0.2,
         rotation = quat.axis_angle(Z, 0.8) * quat.axis_angle(X, math.pi / 2),
      }
      local start, swing = mechanics.energy { toy }, g * 0.1 * (1 - math.cos(0.8))
      local drift, fastest = peaks(20, function()
         return math.abs(mechanics.energy { toy } - start), mechanics.kinetic_energy { toy }
      end)
      at_most(drift, 0.01 * swing, "the change of energy")
      near(fastest, swing, 0.02 * swing)
   end)
end

-- Euler's disc. At a small tilt a, it precesses at W = 2 sqrt(g / r a), rolls at W a, and has an
-- energy of 3 m g r a / 2.
local function spin_coin(radius, tilt, rolling_resistance)
   props.floor()
   local rotation, thickness = quat.axis_angle(X, tilt), radius / 1000
   local coin = volley.spawn {
      shape = volley.cylinder(radius, thickness),
      position = Y * (radius * math.sin(tilt) + thickness / 2),
      rotation = rotation,
      angular_velocity = rotation * Z * (2 * math.sqrt(g / radius * math.sin(tilt))),
      rolling_resistance = rolling_resistance,
   }
   return coin, function()
      return math.acos((coin.rotation * Y).y)
   end
end

for _, radius in ipairs { 0.012, 0.3 } do
   volley.test(("a spun coin of %g m keeps its tilt"):format(radius), RATES, function()
      local _, tilt = spin_coin(radius, 0.1, 0)
      testing.run_until(5)
      near(tilt(), 0.1, 0.001)
   end)
end

-- The torque is 3 c m g r / 2, which takes c sqrt(g / r) from sqrt(a) in each second.
volley.test("rolling resistance brings a spun coin down", RATES, function()
   local coin, tilt = spin_coin(0.1, 0.2, 0.01)
   testing.run_until(2)
   local expected = (math.sqrt(0.2) - 0.01 * math.sqrt(g / 0.1) * 2) ^ 2
   near(tilt(), expected, 0.03 * expected)
   mechanics.sleep_within(4, { coin })
end)

volley.test("a ball on a turntable circles at two sevenths of its rate", RATES, function()
   props.floor { motion = "kinematic", shape = volley.cylinder(6, 1), angular_velocity = Y * 3.5 }
   local start = vec3(1, 0.05, 0)
   local ball = volley.spawn {
      shape = volley.sphere(0.05),
      position = start,
      velocity = Y:cross(start),
      angular_velocity = X * (3.5 - 1) / 0.05,
   }
   testing.run_until(5)
   near(ball.position, quat.axis_angle(Y, 5) * start, 1e-3)
end)

-- It needs the grip of all four, although any three could bear it.
volley.test("a cart with no springs gets the whole push of its four motors", function()
   props.floor { shape = volley.box(2000, 1, 2000), friction = 1 }
   local cart = volley.spawn { shape = volley.box(1.2, 0.2, 3), mass = 1000, position = Y * 0.5 }
   for i = 0, 3 do
      local wheel = volley.spawn {
         shape = volley.cylinder(0.35, 0.2),
         mass = 10,
         position = { i % 2 * 2 - 1, 0.35, i < 2 and -1.2 or 1.2 },
         rotation = quat.axis_angle(Z, math.pi / 2),
         friction = 1,
      }
      local motor = { speed = -300, max_torque = 400 }
      volley.joint { type = "hinge", a = wheel, b = cart, axis = X, motor = motor }
   end
   testing.run_until(6)
   near(-cart.velocity.z, 4 * 400 / 0.35 / 1060 * volley.time, 0.02)
end)
