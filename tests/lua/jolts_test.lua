-- Without restitution, what is built in order stops, starts and turns as one, and does not ring.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, RATES = testing.near, testing.RATES

local X, Y = vec3(1, 0, 0), vec3(0, 1, 0)

-- Cubes of 0.3 m that touch, from the origin back along X.
local function block(length, height, width, fields)
   fields.shape = volley.box(0.3)
   volley.define("cube", fields)
   local cubes = {}
   for x = 0, length - 1 do
      for y = 0.5, height do
         for z = 0, width - 1 do
            table.insert(cubes, volley.spawn("cube", { position = vec3(-x, y, z) * 0.3 }))
         end
      end
   end
   return cubes
end

-- At 1 m/s it meets the wall just as a step ends. At 5 it is fast enough to be swept. The last
-- three are too much for the direct solver.
for _, case in ipairs {
   { 4, 1, 4, speed = 3 },
   { 6, 1, 6, speed = 1 },
   { 6, 6, 6, speed = 0.4 },
   { 60, 1, 1, speed = 1 },
   { 60, 1, 1, speed = 5 },
   { 7, 7, 7, speed = 1 },
   { 7, 7, 7, speed = 10 },
   { 410, 1, 1, speed = 2 },
} do
   local name = "%d by %d by %d cubes at %g m/s stop dead at a wall"
   volley.test(name:format(case[1], case[2], case[3], case.speed), RATES, function()
      props.floor { friction = 0 }
      volley.spawn { motion = "static", shape = volley.box(1, 4, 8), position = vec3(0.7, 2, 0) }
      local cubes = block(case[1], case[2], case[3], { velocity = X * case.speed, friction = 0 })
      testing.run_until(0.3)
      for _, cube in ipairs(cubes) do
         near(cube.velocity, vec3(), 0.01)
      end
   end)
end

for _, speed in ipairs { 1, 12 } do
   volley.test(("two dense blocks that meet at %g m/s go on as one"):format(speed), function()
      mechanics.weightless()
      local cubes = block(12, 6, 6, {})
      for i = 1, #cubes / 3 do
         cubes[i].position = cubes[i].position + X * 0.03 * speed
         cubes[i].velocity = X * -speed
      end
      testing.run_until(0.1)
      for _, cube in ipairs(cubes) do
         near(cube.velocity, X * (-speed / 3), 0.005 * speed)
      end
   end)
end

for _, drop in ipairs { 0, 0.5 } do
   volley.test(
      ("a dense block that is let fall %g m neither sinks nor hops"):format(drop),
      function()
         props.floor { position = Y * (-0.5 - drop) }
         local cubes = block(5, 18, 5, {})
         testing.run_until(math.sqrt(2 * drop / 9.81) + volley.dt)
         local off = mechanics.peaks(0.2, function()
            return math.abs(cubes[#cubes].position.y + drop - 5.25)
         end)
         near(off, 0, 1e-3)
      end
   )
end

volley.test("a dense block rises with a lift that starts at once", function()
   local lift = props.floor { motion = "kinematic" }
   local cubes = block(7, 7, 7, {})
   testing.run_until(0.05)
   lift.velocity = Y * 2
   local off = mechanics.peaks(0.2, function()
      return math.abs(cubes[#cubes].position.y - lift.position.y - 2.45)
   end)
   near(off, 0, 1e-3)
end)

volley.test("a long row keeps together as a blade starts to push it", RATES, function()
   props.floor { friction = 0.3 }
   local cubes = block(40, 1, 1, { friction = 0.3 })
   local blade = volley.spawn {
      motion = "kinematic",
      shape = volley.box(0.3, 0.3, 1),
      position = { 0.3, 0.16, 0 },
   }
   testing.run_until(0.2)
   blade.velocity = X * -2
   local length = mechanics.peaks(0.3, function()
      return blade.position.x - cubes[40].position.x
   end)
   near(length, 12, 1e-3)
end)

volley.test("a tower of 50 slabs that is let fall 1 m does not hop", RATES, function()
   props.floor()
   local top
   for i = 0, 49 do
      top = volley.spawn { shape = volley.box(1, 0.2, 1), position = Y * (1.1 + 0.2 * i) }
   end
   testing.run_until(0.47)
   local height = mechanics.peaks(0.3, function()
      return top.position.y
   end)
   near(height, 9.9, 1e-3)
end)

volley.test("a wall of bricks that is let fall 5 cm does not hop", RATES, function()
   props.floor()
   local top
   for row = 0, 5 do
      for i = 0, 5 - row do
         local position = vec3((i + row / 2) * 0.42, 0.15 + row * 0.2, 0)
         top = volley.spawn { shape = volley.box(0.4, 0.2, 0.2), position = position }
      end
   end
   testing.run_until(0.12)
   local height = mechanics.peaks(0.3, function()
      return top.position.y
   end)
   near(height, 1.1, 1e-3)
end)

-- The first is struck in a sweep, and the second, as a pile, in the solver.
for _, side in ipairs { 3, 4 } do
   local name = ("a ton stops dead on %d columns of light cubes"):format(side * side)
   volley.test(name, RATES, function()
      props.floor()
      block(side, 3, side, { mass = 1 })
      local middle = (side - 1) * 0.15
      local ton = props.crate { mass = 1000, position = vec3(-middle, 1.9, middle) }
      testing.run_until(0.34)
      local off = mechanics.peaks(0.2, function()
         return math.abs(ton.position.y - 1.4)
      end)
      near(off, 0, 1e-3)
   end)
end

for _, drop in ipairs { 0.2, 3 } do
   volley.test(("a ton that falls %g m on 448 light cubes stops dead"):format(drop), function()
      props.floor()
      local cubes = block(8, 7, 8, { mass = 1 })
      local ton = props.crate { mass = 1000, position = vec3(-1.05, 2.6 + drop, 1.05) }
      testing.run_until(math.sqrt(2 * drop / 9.81) + volley.dt)
      mechanics.sleep_within(1.5, cubes)
      near(ton.position.y, 2.6, 1e-3)
   end)
end

volley.test("boxes that fall together into a clump keep their momentum", RATES, function()
   mechanics.weightless()
   math.randomseed(3)
   local boxes, middle = block(4, 4, 4, { mass = 2 }), vec3(-0.45, 0.6, 0.45)
   for _, box in ipairs(boxes) do
      local out = box.position - middle
      box.position = out * 2
      box.velocity = out * -6 + vec3(3 + math.random(), math.random(), 0) * 0.6
   end
   local before = mechanics.momentum(boxes)
   testing.run_until(0.3)
   near(mechanics.momentum(boxes), before, 0.01 * before:length())
end)

volley.test("a pile rides on a turntable without creep", RATES, function()
   local spin = Y
   local turntable = props.floor {
      motion = "kinematic",
      shape = volley.cylinder(4, 1),
      angular_velocity = spin,
      friction = 1,
   }
   local cubes = block(5, 2, 5, { friction = 1, angular_velocity = spin })
   for _, cube in ipairs(cubes) do
      cube.velocity = spin:cross(cube.position)
   end
   local place = cubes[#cubes].position
   testing.run_until(3)
   near(turntable.rotation:inverse() * cubes[#cubes].position, place, 0.002)
end)

volley.test("a hundred crates stay put against the wall of a centrifuge", function()
   mechanics.weightless()
   local spin = vec3(0, 0, 3)
   local shape = volley.compound { { shape = volley.box(3, 0.2, 3), position = Y * -5.1 } }
   local drum = props.floor {
      motion = "kinematic",
      shape = shape,
      position = vec3(),
      angular_velocity = spin,
      friction = 1,
   }
   local crates, places = {}, {}
   for i = 0, 99 do
      local place = vec3(i % 10 - 4.5, 0, math.floor(i / 10) - 4.5) * 0.21 - Y * 4.9
      places[i + 1] = place
      crates[i + 1] = props.crate {
         shape = volley.box(0.2),
         position = place,
         velocity = spin:cross(place),
         angular_velocity = spin,
         friction = 1,
      }
   end
   testing.run_until(5)
   for i, crate in ipairs(crates) do
      near(drum.rotation:inverse() * crate.position, places[i], 0.001)
   end
end)

-- The direct solver can afford only the first.
for _, side in ipairs { 10, 21 } do
   local name = ("%d crates rest and ride on a board that weighs as much as one"):format(
      side * side
   )
   volley.test(name, RATES, function()
      props.floor { friction = 0 }
      local width, middle = 0.32 * side, 0.153 * (side - 1)
      local shape, position = volley.box(width, 0.1, width), vec3(-middle, 0.05, middle)
      local board = props.crate { shape = shape, position = position, mass = 2 }
      local crates = block(side, 1, side, { mass = 2 })
      for _, crate in ipairs(crates) do
         crate.position = crate.position * 1.02 + Y * 0.097
      end
      mechanics.sleep_within(1, crates)
      near(crates[55].position.y, 0.25, 1e-3)
      for _ = 1, math.floor(0.2 / volley.dt + 0.5) do
         board:apply_force(X * (2 * #crates + 2))
         testing.steps(1)
      end
      near(mechanics.momentum(crates) / (2 * #crates), X * 0.2, 0.005)
   end)
end

volley.test("a dense block with a hinged pair on it does not hop", function()
   props.floor { position = Y * -0.7 }
   local cubes = block(7, 7, 7, {})
   volley.joint { type = "hinge", a = cubes[#cubes], b = cubes[#cubes - 1], axis = X }
   testing.run_until(0.22)
   local off = mechanics.peaks(0.2, function()
      return math.abs(cubes[#cubes].position.y - 1.75)
   end)
   near(off, 0, 0.003)
end)

local function platform(mass, fields)
   local shape, position = volley.box(2.6, 0.2, 2.6), vec3(-0.9, -0.1, 0.9)
   fields.type, fields.a = "slider", props.crate { shape = shape, position = position, mass = mass }
   return volley.joint(fields)
end

volley.test("a dense block swings on a light platform with a spring", function()
   local spring = platform(2, { spring = { stiffness = 345 * 40 } })
   local cubes = block(7, 7, 7, { mass = 1 })
   local off = mechanics.peaks(1, function()
      local drop = 9.81 / 40 * (1 - math.cos(math.sqrt(40) * volley.time))
      return cubes[#cubes].position:distance(vec3(-1.8, 1.95 - drop, 1.8))
   end)
   near(off, 0, 0.01)
   near(spring.distance, 0, 0.01)
end)

volley.test("a dense block rises with a platform whose motor starts at once", function()
   local lift = platform(2000, { motor = 0 })
   local cubes = block(7, 7, 7, { mass = 1 })
   testing.run_until(0.05)
   lift.motor = 1.5
   local off = mechanics.peaks(0.2, function()
      return math.abs(cubes[#cubes].position.y - lift.distance - 1.95)
   end)
   near(off, 0, 0.003)
end)

for _, type in ipairs { "weld", "hinge", "distance" } do
   volley.test(("a dense block rests on pairs that have a %s joint"):format(type), RATES, function()
      props.floor()
      local cubes = block(11, 4, 10, { friction = 1, sleep = false })
      for i = 1, 10 do
         volley.joint { type = type, a = cubes[i], b = cubes[i + 40] }
      end
      testing.run_until(0.2)
      local fastest = mechanics.peaks(0.1, function()
         return mechanics.largest(cubes, function(cube)
            return cube.velocity:length()
         end)
      end)
      near(fastest, 0, 0.005)
   end)
end

volley.test("a mesh of balls that is draped over crates gains no energy", function()
   volley.spawn { motion = "static", shape = volley.box(100, 1, 100), position = { 0, -0.5, 0 } }
   local bodies = {}
   for i = 0, 119 do
      local at = vec3(i % 30 * 0.5 - 7, 1.7, math.floor(i / 30) * 0.5 + 0.7)
      local ball = volley.spawn { shape = volley.sphere(0.15), mass = 0.5, position = at }
      if i % 30 > 0 then volley.joint { type = "distance", a = ball, b = bodies[i] } end
      if i >= 30 then volley.joint { type = "distance", a = ball, b = bodies[i - 29] } end
      bodies[i + 1] = ball
   end
   for i = 0, 99 do
      local at = vec3(i % 10 - 4.5, 0.5 + math.floor(i / 50), math.floor(i / 10) % 5 - 2) * 0.76
      table.insert(bodies, volley.spawn { shape = volley.box(0.75), mass = 1.5, position = at })
   end
   local gain = mechanics.peaks(1, mechanics.energy_rise(bodies))
   mechanics.at_most(gain, 210 * 9.81 * 1e-4, "the gain") -- Its weight, over 0.1 mm.
end)

-- Gives the height of its top, once it has settled.
local function heap_in_bin()
   props.bin(2.6)
   local boxes = {}
   for i = 0, 599 do
      local cell = vec3(i % 10 - 4.5, 0.6 + math.floor(i / 100), math.floor(i / 10) % 10 - 4.5)
      local rotation = quat.axis_angle(vec3(math.sin(i), math.cos(3 * i), 1):normalized(), i)
      boxes[i + 1] = props.crate {
         shape = volley.box(0.14),
         position = cell / 4,
         rotation = rotation,
         mass = 1,
      }
   end
   testing.run_until(2)
   return mechanics.largest(boxes, function(box)
      return box.position.y
   end)
end

volley.test("a slab of 300 kg that falls on a heap of light boxes does not bounce", function()
   local top = heap_in_bin()
   local slab = props.crate {
      shape = volley.box(1.8, 0.3, 1.8),
      position = Y * (top + 0.3),
      velocity = Y * -1.5,
      mass = 300,
   }
   local rise = mechanics.peaks(1, function()
      return slab.velocity.y
   end)
   mechanics.at_most(rise, 0.2, "its speed upwards")
end)

for _, kind in ipairs { "weld", "ball" } do
   volley.test(
      ("a ton in two halves on a %s joint does not bounce off a heap"):format(kind),
      function()
         local middle, halves = Y * (heap_in_bin() + 0.3), {}
         for i, side in ipairs { X, -X } do
            halves[i] = props.crate {
               shape = volley.box(0.6, 0.3, 1.2),
               position = middle + side * 0.3,
               velocity = Y * -7,
               mass = 500,
            }
         end
         volley.joint { type = kind, a = halves[1], b = halves[2], anchor = middle }
         local rebound = mechanics.peaks(1, function()
            return mechanics.momentum(halves).y / 1000
         end)
         mechanics.at_most(rebound, 0.35, "its speed upwards") -- A restitution of 0.05.
      end
   )
end

-- The two solvers hand such a heap back and forth while it is being struck.
for seed = 1, 8 do
   volley.test(
      ("a welded ton that smashes into a small heap adds no energy, seed %d"):format(seed),
      function()
         math.randomseed(seed)
         props.bin(3.9)
         local all = {}
         for i = 0, 47 do
            local axis = vec3(math.random(), math.random(), 1):normalized()
            all[i + 1] = props.crate {
               shape = i % 3 == 0 and volley.sphere(0.45) or volley.box(0.7),
               position = vec3(i % 3 - 1, 0.5 + math.floor(i / 9), math.floor(i / 3) % 3 - 1)
                  * 1.25,
               rotation = quat.axis_angle(axis, 6 * math.random()),
               mass = 1,
            }
         end
         testing.run_until(2)
         for _, side in ipairs { X, -X } do
            all[#all + 1] = props.crate {
               shape = volley.box(1.3, 1.5, 2.6),
               position = Y * 6 + side * 0.65,
               velocity = Y * -7,
               mass = 500,
            }
         end
         volley.joint { type = "weld", a = all[49], b = all[50] }
         local gain = mechanics.peaks(1, mechanics.energy_rise(all))
         mechanics.at_most(gain / (1000 * 9.81), 0.1, "the gain, as a height of the ton")
      end
   )
end
