-- Heaps and stacks on something that can move, so that no ground hides an error in their forces.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, at_most = testing.near, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local COUNT, EACH, TUB = 200, 3, 5 -- Bodies, and kg.
local LOAD = COUNT * EACH
local RATES = { hz = { 60, 240 } }

-- Its floor is at that height. Balls and cubes fall into it from up to 3 m.
local function fill_tub(height, mass)
   local parts = { { shape = volley.box(1.3, 0.05, 1.3), position = Y * -0.025 } }
   for i = 1, 4 do
      local turn = quat.axis_angle(Y, i * math.pi / 2)
      local position = turn * X * 0.65 + Y * 2
      parts[i + 1] = { shape = volley.box(0.05, 4, 1.3), position = position, rotation = turn }
   end
   local tub = volley.spawn { shape = volley.compound(parts), position = Y * height, mass = mass }
   local load = {}
   for i = 0, COUNT - 1 do
      local across = vec3(i % 4 - 1.5 + math.sin(i) / 12, 0, math.floor(i / 4) % 4 - 1.5) * 0.24
      load[i + 1] = volley.spawn {
         shape = i % 2 == 0 and volley.sphere(0.07) or volley.box(0.13),
         position = across + Y * (height + 0.3 + 0.015 * i),
         rotation = quat.axis_angle(X, i),
         mass = EACH,
      }
   end
   return tub, load
end

local function momentum(tub, load)
   return mechanics.momentum(load) + tub.velocity * tub.mass
end

for _, speed in ipairs { 0, 1 } do
   volley.test(("a lift keeps to %d m/s as it is filled"):format(speed), RATES, function()
      local tub, load = fill_tub(0, TUB)
      local motor = { speed = speed, max_force = 1e6 }
      local lift = volley.joint { type = "slider", a = tub, motor = motor }
      testing.run_until(1.5)
      -- The whole fall of the load would pay for 1 cm of slip.
      near(lift.distance, 1.5 * speed, 0.01)
      local lowest = -mechanics.largest(load, function(body)
         return tub.position.y - body.position.y
      end)
      near(lowest, 0.065, 0.005)
   end)
end

volley.test("a hinged flap's brake holds as it is filled", RATES, function()
   local tub = fill_tub(0, TUB)
   local brake = { speed = 0, max_torque = 1e6 }
   local hinge = volley.joint { type = "hinge", a = tub, anchor = -X, axis = Z, motor = brake }
   testing.run_until(1.5)
   near(hinge.angle, 0, 0.01)
end)

volley.test("a damper gives way by the impulse of what is poured on it", RATES, function()
   local tub, load = fill_tub(0, TUB)
   local spring = { stiffness = 0, damping = 1e4 }
   local damper = volley.joint { type = "slider", a = tub, spring = spring }
   testing.run_until(2)
   local impulse = (LOAD + TUB) * g * 2 + momentum(tub, load).y
   near(-damper.distance * spring.damping / impulse, 1, 0.02)
end)

volley.test("a spring scale weighs what is poured on it", function()
   local tub = fill_tub(0, TUB)
   local spring = { stiffness = 1e5, damping = 1e4 }
   local scale = volley.joint { type = "slider", a = tub, spring = spring }
   testing.run_until(3)
   near(-scale.distance * spring.stiffness / g, LOAD + TUB, 0.005 * LOAD)
end)

volley.test("a cart gains its motor's impulse while its load slumps", RATES, function()
   local tub, load = fill_tub(0, 20)
   local rail = volley.joint { type = "slider", a = tub, axis = X }
   testing.run_until(1)
   local force = 6 * LOAD
   rail.motor = { speed = 100, max_force = force }
   testing.run_until(2.5)
   near(momentum(tub, load).x / (1.5 * force), 1, 0.01)
end)

volley.test("a truck gets the whole push of its wheels under a loose load", function()
   volley.spawn { motion = "static", shape = volley.box(200, 1, 200), position = Y * -0.5 }
   local tub, load = fill_tub(0.7, 300)
   tub.center_of_mass = vec3()
   local axles, radius, wheel_mass = {}, 0.35, 15
   for i, corner in ipairs { X + Z, X - Z, Z - X, -X - Z } do
      local wheel = volley.spawn {
         shape = volley.cylinder(radius, 0.2),
         position = corner + Y * radius,
         rotation = quat.axis_angle(X, math.pi / 2),
         mass = wheel_mass,
      }
      local spring = { stiffness = 5e4, damping = 4000 }
      axles[i] = volley.joint { type = "wheel", a = wheel, b = tub, axle = Z, spring = spring }
   end
   testing.run_until(1.5)
   for _, axle in ipairs(axles) do
      axle.motor = { speed = -200, max_torque = 100 }
   end
   testing.run_until(3.5)
   local wheels = 4 * 1.5 * wheel_mass * tub.velocity.x -- Their spin counts as half their mass.
   near((momentum(tub, load).x + wheels) / (2 * 4 * 100 / radius), 1, 0.02)
end)

volley.test("a heap in a light bucket on a rod comes to rest", function()
   local tub, load = fill_tub(0, TUB)
   volley.joint { type = "ball", a = tub, anchor = Y * 6 }
   testing.run_until(4)
   local fastest = mechanics.peaks(1, function()
      return mechanics.kinetic_energy(load)
   end)
   at_most(fastest / (LOAD * g), 0.001, "its kinetic energy, as a height")
end)

local function spawn_tray()
   return volley.spawn { shape = volley.box(3, 0.05, 3), position = Y * 0.025, mass = 5 }
end

-- Gives the tray, and then 100 crates for each layer.
local function stack_crates(tray, layers)
   local all = { tray }
   for i = 0, 100 * layers - 1 do
      local column = vec3(i % 10 - 4.5, 0, math.floor(i / 10) % 10 - 4.5) * 0.21
      local position = column + Y * (0.15 + 0.2 * math.floor(i / 100))
      all[i + 2] = volley.spawn { shape = volley.box(0.2), position = position, mass = 2 }
   end
   return all
end

volley.test("a light turntable and its load gain the impulse of its motor", function()
   local tray = spawn_tray()
   local hinge = volley.joint { type = "hinge", a = tray }
   local all = stack_crates(tray, 5)
   testing.run_until(0.3)
   hinge.motor = { speed = 10, max_torque = 200 }
   testing.run_until(1.3)
   near(mechanics.angular_momentum(all).y, 200, 2)
end)

volley.test("a light turntable that coasts is not driven round by its load", function()
   local tray = spawn_tray()
   volley.joint { type = "hinge", a = tray }
   local all = stack_crates(tray, 5)
   for _, body in ipairs(all) do
      body.velocity, body.angular_velocity = Y:cross(body.position), Y
   end
   testing.run_until(0.5)
   local before = mechanics.angular_momentum(all).y
   testing.run_until(2.5)
   near(mechanics.angular_momentum(all).y / before, 1, 0.003)
end)

-- The island solver has 300 crates, and the soft solver 600.
for _, layers in ipairs { 3, 6 } do
   volley.test(
      ("%d00 crates on a rail gain the momentum of shots that stick"):format(layers),
      function()
         local tray = spawn_tray()
         volley.joint { type = "slider", a = tray, axis = X }
         local all = stack_crates(tray, layers)
         testing.run_until(0.3)
         for i = 1, 20 do
            volley.spawn {
               motion = "projectile",
               shape = volley.sphere(0.005),
               mass = 0.01,
               position = vec3(-2 - 3 * i, 0.06 + 0.0095 * layers * i, 0.105),
               velocity = X * 100,
               gravity_scale = 0,
               response = "stick",
            }
         end
         testing.run_until(1.5)
         near(mechanics.momentum(all).x, 20, 0.3)
      end
   )
end

-- Each gives the tray 10 N s.
local kicks = {
   ["a script"] = function(tray)
      tray:apply_impulse(X * 10)
   end,
   ["a handler"] = function(tray)
      volley.spawn { motion = "static", shape = volley.box(1), position = X * 50 }
      local ball = volley.spawn { shape = volley.sphere(0.1), position = X * 49, velocity = X * 50 }
      function ball.on_hit()
         tray:apply_impulse(X * 10)
         ball:destroy()
      end
   end,
   ["a ball"] = function()
      local place = vec3(-1.6, 0.025, 0)
      local fields =
         { shape = volley.sphere(0.02), mass = 0.1, position = place, velocity = X * 100 }
      volley.spawn(fields).gravity_scale = 0
   end,
}

for _, name in ipairs { "a script", "a handler", "a ball" } do
   for _, support in ipairs { "ice", "a rail" } do
      volley.test(("a light tray on %s passes on the push of %s"):format(support, name), function()
         local tray = spawn_tray()
         if support == "ice" then
            local shape = volley.box(9, 1, 9)
            volley.spawn { motion = "static", shape = shape, position = Y * -0.5, friction = 0 }
         else
            volley.joint { type = "slider", a = tray, axis = X }
         end
         local all = stack_crates(tray, 5)
         testing.run_until(0.3)
         kicks[name](tray)
         testing.run_until(0.6)
         near(mechanics.momentum(all).x, 10, 0.1)
      end)
   end
end

volley.test("a paddle stirs 400 balls at its motor's speed", RATES, function()
   props.bin(2.5)
   local paddle = volley.spawn { shape = volley.box(1.8, 0.3, 0.05), position = Y * 0.17, mass = 5 }
   local hinge =
      volley.joint { type = "hinge", a = paddle, motor = { speed = 2, max_torque = 1e5 } }
   for i = 0, 399 do
      local cell = vec3(
         i % 10 - 4.5 + math.sin(i) / 20,
         2.5 + math.floor(i / 100),
         math.floor(i / 10) % 10 - 4.5
      )
      volley.spawn { shape = volley.sphere(0.08), position = cell * 0.2, mass = 1 }
   end
   testing.run_until(1)
   local off, slip = mechanics.peaks(1, function()
      return math.abs(hinge.speed - 2), paddle.velocity:length()
   end)
   at_most(off, 0.01, "the error of its speed")
   near(hinge.angle, 4, 1e-3)
   at_most(slip, 1e-4, "the speed of its axle")
end)

-- Each holds a floor of 3 kg, whose top is at the origin, against what falls on it.
local holders = {
   ["a rail"] = function(floor)
      volley.joint { type = "slider", a = floor, axis = X }
   end,
   ["a brake"] = function(floor)
      volley.joint { type = "slider", a = floor, motor = { speed = 0, max_force = 1e8 } }
   end,
   ["legs"] = function(floor)
      volley.spawn { motion = "static", shape = volley.box(9, 1, 9), position = Y * -0.9 }
      for i = 1, 4 do
         local position = quat.axis_angle(Y, i * math.pi / 2) * vec3(1.8, -0.25, 1.8)
         local leg = volley.spawn { shape = volley.box(0.3), position = position, mass = 3 }
         volley.joint { type = "weld", a = leg, b = floor }
      end
   end,
}

for _, name in ipairs { "a rail", "a brake", "legs" } do
   volley.test(("a block of 512 does not bounce off a light floor on %s"):format(name), function()
      holders[name](volley.spawn { shape = volley.box(4, 0.1, 4), position = Y * -0.05, mass = 3 })
      local cubes = {}
      for i = 0, 511 do
         local cell = vec3(i % 8 - 3.5, 1.3 + math.floor(i / 64), math.floor(i / 8) % 8 - 3.5)
         cubes[i + 1] = volley.spawn {
            shape = volley.box(0.25),
            position = cell / 4,
            velocity = Y * -4,
            mass = 1,
         }
      end
      local rebound = mechanics.peaks(0.4, function()
         return mechanics.momentum(cubes).y / #cubes
      end)
      at_most(rebound, 0.2, "its speed upwards")
   end)
end

volley.test("loose crates on ice share the momentum of a ram", function()
   props.floor { friction = 0 }
   local all = {}
   for i = 0, 143 do
      all[i + 1] = props.crate {
         shape = i % 2 == 0 and volley.box(0.2) or volley.cylinder(0.1, 0.2),
         position = vec3(i % 12, 0, math.floor(i / 12) - 5.5) * 0.212 + Y * 0.1,
         rotation = quat.axis_angle(Y, math.sin(i) / 40),
         mass = 1,
      }
   end
   all[145] = props.crate {
      shape = volley.box(0.4, 0.2, 1.8),
      position = vec3(-0.5, 0.1, 0.03),
      velocity = X * 8,
      mass = 30,
   }
   testing.run_until(1)
   near(mechanics.momentum(all).x, 240, 2.4)
end)

volley.test("a centrifuge that coasts with 120 loose crates keeps its energy", function()
   mechanics.weightless()
   local spin, all = Z * 3, {}
   local function add(shape, turn, place)
      local position = turn * place
      all[#all + 1] = volley.spawn {
         shape = shape,
         position = position,
         rotation = turn,
         velocity = spin:cross(position),
         angular_velocity = spin,
         mass = 2,
         friction = 1,
      }
      return all[#all]
   end
   local hub = add(volley.sphere(0.3), quat(), vec3())
   for i = 1, 4 do
      local turn = quat.axis_angle(Z, i * math.pi / 2)
      volley.joint { type = "weld", a = add(volley.box(2, 0.2, 2), turn, Y * -5.1), b = hub }
      for k = 0, 29 do
         add(volley.box(0.2), turn, vec3(k % 6 - 2.5, 0, math.floor(k / 6) - 2) * 0.21 - Y * 4.9)
      end
   end
   local before = mechanics.kinetic_energy(all)
   testing.run_until(1)
   near(mechanics.kinetic_energy(all) / before, 1, 0.01 / 60)
end)

for _, case in ipairs { { "weld", 3 }, { "hinge", 10 }, { "hinge", 12 }, { "hinge", 19 } } do
   local type, seed = table.unpack(case)
   local name = ("a heap in which pairs have a %s comes to rest, seed %d"):format(type, seed)
   volley.test(name, function()
      math.randomseed(seed)
      props.bin(2.7)
      local crates = {}
      for i = 0, 149 do
         local axis = vec3(math.random(), math.random(), math.random()):normalized()
         local crate = props.crate {
            shape = volley.box(0.15 + math.random() * 0.075),
            mass = 27,
            position = vec3(i % 6 - 2.5, math.floor(i / 36) + 1, math.floor(i / 6) % 6 - 2.5)
               * 0.39,
            rotation = quat.axis_angle(axis, math.random() * 3),
         }
         crates[i + 1] = crate
         if i % 6 == 1 then
            local anchor = (crate.position + crates[i].position) / 2
            local brake = type == "hinge" and { speed = 0, max_torque = 2 } or nil
            volley.joint { type = type, a = crate, b = crates[i], anchor = anchor, motor = brake }
         end
      end
      mechanics.sleep_within(10, crates)
      local deepest = mechanics.largest(volley.contacts(), function(point)
         return -point.separation
      end)
      at_most(deepest, 1e-3, "the deepest overlap")
   end)
end
