-- Mechanisms and spinning bodies keep what nothing takes from them.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, RATES = testing.near, testing.RATES
local peaks, at_most = mechanics.peaks, mechanics.at_most

local g = 9.81
local X, Y, Z, ORIGIN = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1), vec3(0, 0, 0)

volley.test("a double pendulum keeps its energy for a minute", RATES, function()
   local bars, bar = {}, volley.box(0.3, 0.02, 0.02)
   for i = 1, 2 do
      local pivot = X * 0.3 * (i - 1)
      bars[i] = volley.spawn { shape = bar, mass = 1, position = pivot + X * 0.15 }
      volley.joint { type = "hinge", a = bars[i], b = bars[i - 1], anchor = pivot, axis = Z }
   end
   local whole_fall = g * (0.15 + 0.45)
   local drift = peaks(60, function()
      return math.abs(mechanics.energy(bars))
   end)
   at_most(drift, 0.01 * whole_fall, "the change of energy")
end)

volley.test("a blade that is hinged at one end keeps its spin", RATES, function()
   local blade = volley.spawn {
      shape = volley.box(1, 0.04, 0.1),
      mass = 2,
      position = X * 0.5,
      velocity = Z * -20,
      angular_velocity = Y * 40,
   }
   volley.joint { type = "hinge", a = blade, anchor = ORIGIN, axis = Y }
   testing.run_until(20)
   near(blade.angular_velocity, Y * 40, 0.04)
end)

local function check_tumbling(bodies, seconds)
   local energy, momentum = mechanics.energy(bodies), mechanics.angular_momentum(bodies)
   testing.run_until(seconds)
   near(mechanics.energy(bodies), energy, 0.01 * energy)
   near(mechanics.angular_momentum(bodies), momentum, 0.01 * momentum:length())
end

volley.test("a phone that tumbles at 300 rad/s keeps its angular momentum", RATES, function()
   mechanics.weightless()
   local shape = volley.box(0.15, 0.01, 0.07)
   check_tumbling({ volley.spawn { shape = shape, angular_velocity = { 200, 100, 200 } } }, 10)
end)

volley.test("two welded bars tumble as one body", RATES, function()
   mechanics.weightless()
   local spin = vec3(10, 5, 10)
   local function bar(size, position)
      return volley.spawn {
         shape = volley.box(size),
         mass = 1,
         position = position,
         velocity = spin:cross(position),
         angular_velocity = spin,
      }
   end
   local foot = bar(vec3(0.4, 0.05, 0.05), vec3(0.1, -0.1, 0))
   local stem = bar(vec3(0.05, 0.4, 0.05), vec3(-0.1, 0.1, 0))
   volley.joint { type = "weld", a = foot, b = stem, anchor = { -0.1, -0.1, 0 } }
   check_tumbling({ foot, stem }, 10)
end)

volley.test("a gyroscope precesses with its axle level", RATES, function()
   local radius, arm, spin = 0.3, 0.15, 100
   local disc = volley.spawn {
      shape = volley.cylinder(radius, 0.04),
      mass = 2,
      position = X * arm,
      rotation = quat.axis_angle(Z, -math.pi / 2),
      angular_velocity = X * spin,
   }
   volley.joint { type = "ball", a = disc, anchor = ORIGIN }
   local droop = peaks(10, function()
      return math.abs(math.asin((disc.rotation * Y).y))
   end)
   -- A fast top of 1 kg precesses at g d / (I3 w), and nods by 2 I1 g d / (I3 w)^2.
   local momentum, across = radius ^ 2 / 2 * spin, radius ^ 2 / 4 + 0.04 ^ 2 / 12 + arm ^ 2
   at_most(droop, 1.1 * 2 * across * g * arm / momentum ^ 2, "the droop")
   local turn = 10 * g * arm / momentum
   near(disc.rotation * Y, quat.axis_angle(Y, turn) * X, 0.01 * turn)
end)

volley.test("a top on a smooth floor keeps its spin and its tilt", RATES, function()
   props.floor()
   local lean = quat.axis_angle(Z, 0.1)
   local top = volley.spawn {
      shape = volley.compound {
         { shape = volley.cylinder(0.03, 0.008), position = Y * 0.015 },
         { shape = volley.capsule(0.002, 0.03), position = Y * 0.015 },
      },
      friction = 0,
      position = Y * 0.002,
      rotation = lean,
      angular_velocity = lean * Y * 200,
   }
   local tilt = peaks(10, function()
      return math.acos((top.rotation * Y).y)
   end)
   at_most(tilt, 0.11, "the tilt")
   near(top.angular_velocity:dot(top.rotation * Y), 200, 2)
end)

volley.test("an undamped spring of 10 Hz keeps its amplitude", RATES, function()
   mechanics.weightless()
   local rate = 2 * math.pi * 10
   local bob = props.ball { mass = 1, position = X, velocity = X * 0.1 * rate }
   volley.joint { type = "distance", a = bob, anchor = ORIGIN, spring = { frequency = 10 } }
   testing.run_until(10)
   near(math.sqrt((bob.position.x - 1) ^ 2 + (bob.velocity.x / rate) ^ 2), 0.1, 5e-4)
end)

volley.test("a sleeping row takes all the momentum of what hits it", RATES, function()
   mechanics.weightless()
   local boxes = {}
   for i = 1, 10 do
      boxes[i] = props.crate { position = X * i, mass = 1, friction = 0 }
   end
   mechanics.sleep_within(1, boxes)
   boxes[11] = props.crate { position = X * -0.1, mass = 1, friction = 0, velocity = X * 50 }
   volley.wait(0.5)
   near(mechanics.momentum(boxes), X * 50, 0.01)
end)

-- 22 six-sided prisms, each a twentieth narrower than the one below, and their centre's height.
local function tree_shape()
   local parts, base, radius, volume, moment = {}, 1, 0.75, 0, 0
   for i = 1, 22 do
      local corners, length = {}, 1.5 + 2 * radius
      for k = 1, 12 do
         local height = base - radius + (k > 6 and length or 0)
         corners[k] = quat.axis_angle(Y, k * math.pi / 3) * X * radius + Y * height
      end
      parts[i] = { shape = volley.hull(corners) }
      volume = volume + radius ^ 2 * length
      moment = moment + radius ^ 2 * length * (base + 0.75)
      base, radius = base + length, 0.95 * radius
   end
   return volley.compound(parts), moment / volume
end

volley.test("a tree that is not swept gains no energy as it falls on a mesh", RATES, function()
   volley.world.gravity = Y * -10
   props.terrain({ -75, 75 }, { 29, 35 }, function(x, z)
      return 0.4 * math.sin(0.2 * math.pi * (x + 75)) * math.sin(0.1 * math.pi * (z + 100))
   end)
   local shape, height = tree_shape()
   local tree = volley.spawn {
      shape = shape,
      density = 1,
      friction = 0.9,
      continuous = false,
      position = { 0, 1, 32 },
      velocity = X * 0.42 * height,
      angular_velocity = Z * -0.42,
   }
   local fastest = peaks(3.5, function()
      return tree.velocity:length()
   end)
   -- Its centre can fall to the deepest hollow. Its spin adds less than half to its energy.
   local start = (0.42 * height) ^ 2 * 1.5
   at_most(fastest, math.sqrt(start + 2 * 10 * (height + 1.4)), "its speed")
end)

volley.test("a slow pendulum does not fall asleep where it turns", RATES, function()
   local bob = props.ball { position = quat.axis_angle(Z, 0.003) * Y * -60 }
   volley.joint { type = "distance", a = bob, anchor = ORIGIN }
   testing.run_until(20)
   near(bob.position.x, 0.18 * math.cos(20 * math.sqrt(g / 60)), 1e-3)
end)

volley.test("a heavy load bobs on a stiff spring through a light hook", RATES, function()
   local hook = props.ball { mass = 0.1, position = -Y }
   local load = props.ball { mass = 100, position = Y * -1.5, sleep = false }
   volley.joint { type = "distance", a = hook, anchor = ORIGIN, spring = { stiffness = 5e5 } }
   volley.joint { type = "distance", a = load, b = hook }
   testing.run_until(2)
   local sag, rate = 100.1 * g / 5e5, math.sqrt(5e5 / 100.1)
   local offset = load.position.y + 1.5 + sag
   near(math.sqrt(offset ^ 2 + (load.velocity.y / rate) ^ 2), sag, 0.01 * sag)
end)

volley.test("a heavy bob on a light double pendulum keeps its energy", function()
   local bobs = {}
   for i, mass in ipairs { 1, 100 } do
      bobs[i] = volley.spawn { shape = volley.sphere(0.02), mass = mass, position = X * 0.5 * i }
      volley.joint { type = "distance", a = bobs[i], b = bobs[i - 1], anchor_b = X * 0.5 * (i - 1) }
   end
   testing.run_until(20)
   near(mechanics.energy(bobs), 0, 100.5 * g * 0.01 / 3)
end)

-- The period of a swing of a rad is longer by a^2 / 16.
volley.test("a row of pendulums comes back into step after a minute", RATES, function()
   local bobs, angle = {}, 0.05
   for i = 1, 4 do
      local period = 60 / (45 + 5 * i) / (1 + angle ^ 2 / 16)
      local hook, length = vec3(0, 0, i), 9.81 * (period / (2 * math.pi)) ^ 2
      local position = hook + vec3(math.sin(angle), -math.cos(angle), 0) * length
      bobs[i] = volley.spawn { shape = volley.sphere(0.02), position = position }
      bobs[i].data = { reach = position.x }
      volley.joint { type = "distance", a = bobs[i], anchor = hook }
   end
   testing.run_until(60)
   for _, bob in ipairs(bobs) do
      near(bob.position.x / bob.data.reach, 1, 0.01)
   end
end)
