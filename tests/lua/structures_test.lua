-- Bodies that are welded together move as one, however many welds they have to spare.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, equal, at_most = testing.near, testing.equal, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local PITCH = 0.25 -- m

-- Of 1 kg cubes, about the origin. They are listed along x, then y, then z.
local function block(nx, ny, nz, strength)
   local cubes, welds = {}, {}
   for i = 0, nx * ny * nz - 1 do
      local x, y, z = i % nx, math.floor(i / nx) % ny, math.floor(i / (nx * ny))
      local position = (vec3(x, y, z) - vec3(nx - 1, ny - 1, nz - 1) / 2) * PITCH
      local cube = volley.spawn { shape = volley.box(PITCH), position = position, mass = 1 }
      cubes[i + 1] = cube
      for _, axis in ipairs { { x, 1 }, { y, nx }, { z, nx * ny } } do
         if axis[1] > 0 then
            local other = cubes[i + 1 - axis[2]]
            welds[#welds + 1] =
               volley.joint { type = "weld", a = cube, b = other, break_force = strength }
         end
      end
   end
   return cubes, welds
end

for _, size in ipairs { { 19, 19, 1 }, { 29, 29, 1 }, { 9, 9, 7 } } do
   local name = ("a heavy ball bounces off %d by %d by %d as off one body"):format(
      table.unpack(size)
   )
   volley.test(name, function()
      mechanics.weightless()
      local cubes, welds = block(size[1], size[2], size[3], 1e9)
      local ball = volley.spawn {
         shape = volley.sphere(0.1),
         mass = 50,
         restitution = 1,
         position = Z * -1.3,
         velocity = Z * 30,
      }
      testing.run_until(0.06)
      near(ball.velocity, Z * 30 * (50 - #cubes) / (50 + #cubes), 0.02)
      at_most(mechanics.gap(welds), 1e-3, "the gap")
   end)
end

for _, side in ipairs { 20, 28 } do
   volley.test(
      ("twelve crates of 300 kg stop dead on a floor of %d by %d"):format(side, side),
      function()
         local tiles, crates, roots = block(side, 1, side), {}, {}
         for i = 1, side do
            roots[i] = volley.joint { type = "weld", a = tiles[i] }
         end
         local rest = PITCH / 2 + 0.1
         for i = 0, 11 do
            local position = vec3(i % 4 - 1.5, 0, math.floor(i / 4) - 1) * 1.1 + Y * (rest + 0.05)
            crates[i + 1] = props.crate {
               shape = volley.box(0.2),
               position = position,
               velocity = Y * -3,
               mass = 300,
            }
         end
         testing.run_until(0.1)
         for _, crate in ipairs(crates) do
            near(crate.position.y, rest, 1e-3)
            near(crate.velocity, vec3(), 1e-3)
         end
         local borne = vec3()
         for _, root in ipairs(roots) do
            borne = borne + root.force
         end
         near(borne / (#tiles + 12 * 300), Y * g, 0.01)
      end
   )
end

volley.test("a chassis of 504 cubes drives on four wheels", function()
   local radius, torque, cubes, welds = 0.5, 100, block(12, 6, 7)
   props.floor { position = Y * (cubes[1].position.y - radius - 0.5) }
   local wheels = {}
   for i, corner in ipairs { 1, 12, 433, 444 } do
      wheels[i] = volley.spawn {
         shape = volley.cylinder(radius, 0.2),
         position = cubes[corner].position + Z * (i <= 2 and -0.3 or 0.3),
         rotation = quat.axis_angle(X, math.pi / 2),
         mass = 20,
      }
      local motor = { speed = -200, max_torque = torque }
      volley.joint { type = "wheel", a = wheels[i], b = cubes[corner], axle = Z, motor = motor }
   end
   testing.run_until(0.2)
   local momentum = mechanics.momentum(cubes) + mechanics.momentum(wheels) * 1.5 -- With their spin.
   near(momentum, X * 0.2 * 4 * torque / radius, 0.5)
   at_most(mechanics.gap(welds), 1e-3, "the gap")
end)

volley.test("a block holds together once its welds are given a strength", function()
   local cubes, welds = block(8, 8, 8)
   volley.joint { type = "weld", a = cubes[1] }
   testing.steps(2)
   for _, weld in ipairs(welds) do
      weld.break_force = 1e9
   end
   testing.steps(10)
   at_most(mechanics.gap(welds), 1e-3, "the gap")
end)

volley.test("a weld that is pulled open takes its member back", function()
   mechanics.weightless()
   local cubes, welds = block(26, 26, 1)
   testing.steps(1)
   cubes[100].position = cubes[100].position + Z * 0.5
   testing.steps(4)
   at_most(mechanics.gap(welds), 1e-5, "the gap")
   at_most(mechanics.kinetic_energy(cubes), 1e-9, "the energy")
end)

volley.test("a spring has its frequency with all that is welded to its body", function()
   mechanics.weightless()
   local cubes = block(20, 1, 1)
   local spring = { frequency = 2, rest = 0.1 }
   local slider = volley.joint { type = "slider", a = cubes[1], axis = X, spring = spring }
   testing.run_until(0.25)
   near(slider.distance, 0.2, 1e-4)
end)

volley.test("a kinematic body tears a member from a structure that is fixed", function()
   mechanics.weightless()
   local cubes, welds = block(5, 5, 1, 1e4)
   local start = cubes[25].position
   local puller = props.crate { motion = "kinematic", position = Z * 2, velocity = X }
   volley.joint { type = "weld", a = cubes[1] }
   volley.joint { type = "weld", a = cubes[13] }
   volley.joint { type = "weld", a = puller, b = cubes[25], anchor = start }
   testing.run_until(0.5)
   near(cubes[25].position, start + X * 0.5, 1e-4)
   near(mechanics.momentum(cubes), X, 1e-4)
   equal(#volley.joints(), #welds + 3 - 2)
end)

for _, side in ipairs { 5, 45 } do
   volley.test(
      ("a shot takes one cube from a brittle wall of %d by %d"):format(side, side),
      function()
         mechanics.weightless()
         local cubes, welds = block(side, side, 1, 600)
         for i = 1, side do
            volley.joint { type = "weld", a = cubes[i], break_force = 600, break_torque = 100 }
         end
         local ball = props.ball { mass = 3, position = Z * -1, velocity = Z * 400 }
         testing.steps(1)
         near(ball.velocity, Z * 300, 1e-3)
         near(mechanics.momentum(cubes), Z * 300, 1e-3)
         equal(#volley.joints(), #welds + side - 4)
      end
   )
end

local function random_vector(most)
   return (vec3(math.random(), math.random(), math.random()) * 2 - vec3(1, 1, 1)) * most
end

-- Each is on a face of an earlier one, which is its `parent`.
local function random_cells(count)
   local cells, taken = { { at = vec3() } }, { [tostring(vec3())] = true }
   while #cells < count do
      local parent = math.random(#cells)
      local at = cells[parent].at + ({ X, Y, Z })[math.random(3)] * (math.random(2) * 2 - 3)
      if not taken[tostring(at)] then cells[#cells + 1] = { at = at, parent = parent } end
      taken[tostring(at)] = true
   end
   return cells
end

-- Gives the first cube and a compound of the same shape, 100 m apart and moving alike.
local function twins(size, spin)
   local cells, centre, parts = random_cells(math.random(2, 6)), vec3(), {}
   for i, cell in ipairs(cells) do
      parts[i] = { shape = volley.box(size), position = cell.at * size }
      centre = centre + cell.at * size / #cells
   end
   local rotation = quat.axis_angle(random_vector(1):normalized(), math.random() * 3)
   local velocity = random_vector(2 * math.sqrt(size))
   local function spawn(shape, mass, arm, offset)
      return volley.spawn {
         shape = shape,
         mass = mass,
         position = Y * 8 * size + offset + rotation * (arm - centre),
         rotation = rotation,
         velocity = velocity + spin:cross(mass == 1 and rotation * (arm - centre) or vec3()),
         angular_velocity = spin,
      }
   end
   local cubes = {}
   for i, cell in ipairs(cells) do
      cubes[i] = spawn(volley.box(size), 1, cell.at * size, vec3())
      if i > 1 then volley.joint { type = "weld", a = cubes[i], b = cubes[cell.parent] } end
   end
   return cubes[1], spawn(volley.compound(parts), #cells, vec3(), X * 100)
end

for seed = 1, 4 do
   volley.test(("welded cubes tumble as their compound does, seed %d"):format(seed), function()
      math.randomseed(seed)
      mechanics.weightless()
      local cube, compound = twins(3, random_vector(30))
      testing.run_until(1)
      near(cube.position + X * 100, compound.position, 0.02)
   end)
end

for seed = 1, 8 do
   volley.test(
      ("welded cubes hit the floor as their compound does, seed %d"):format(seed),
      function()
         math.randomseed(seed)
         local floor, first = props.floor(), {}
         volley.on("hit", function(hit)
            local side = hit.point.x > 50 and "compound" or "cubes"
            if hit.other == floor then first[side] = first[side] or hit.impulse end
         end)
         twins(3, random_vector(2))
         testing.run_until(2.75)
         near(first.cubes / first.compound, 1, 0.01)
      end
   )
end

for _, count in ipairs { 3, 4, 6 } do
   volley.test(("a bar of %d cubes that falls flat stops dead"):format(count), function()
      props.floor()
      local cubes, turn = block(count, 1, 1), quat.axis_angle(Z, count / 6)
      for i, cube in ipairs(cubes) do
         cube.position, cube.rotation = turn * vec3(i - 0.5, 0.5, 0) * PITCH, turn
      end
      testing.run_until(0.15)
      while cubes[1].angular_velocity.z < -0.3 do
         testing.steps(1)
      end
      near(cubes[1].velocity.y, 0, 1e-4)
      near(cubes[count].velocity.y, 0, 1e-4)
   end)
end

volley.test("a compound of six cubes lands as the box that they make", function()
   props.floor()
   local parts, twin_of = {}, {}
   for i = 0, 5 do
      local position = vec3(i % 3 - 1, 0, math.floor(i / 3) - 0.5) * 0.3
      parts[i + 1] = { shape = volley.box(0.3), position = position }
   end
   for seed = 7, 40 do -- In none do two corners land so nearly together that they may count as one.
      math.randomseed(seed)
      local fields = {
         rotation = quat.axis_angle(random_vector(1):normalized(), 0.5),
         velocity = random_vector(1),
         angular_velocity = random_vector(2),
         mass = 6,
      }
      fields.shape, fields.position = volley.box(0.9, 0.3, 0.6), vec3(0, 1.2, seed * 4)
      local box = volley.spawn(fields)
      fields.shape, fields.position = volley.compound(parts), fields.position + X * 10
      twin_of[box] = volley.spawn(fields)
   end
   testing.run_until(0.8)
   for box, compound in pairs(twin_of) do
      near(box.position + X * 10, compound.position, 0.01)
   end
end)

-- Its rows stay welded, and have more hinges and rods between them than it takes to hold them.
local function loosen(cubes, welds)
   for _, weld in ipairs(welds) do
      local a, b = weld.a, weld.b
      if a.position.y > b.position.y then
         weld:destroy()
         local type = a.position.x < 0 and "hinge" or "distance"
         volley.joint { type = type, a = a, b = b, axis = X }
      end
   end
   for _, cube in ipairs(cubes) do
      cube.mass = 10 ^ (2 * math.random() - 0.6)
   end
end

-- In the last two they are loosened.
for seed = 1, 5 do
   volley.test(("slabs that fall among crates add no energy, seed %d"):format(seed), function()
      math.randomseed(seed)
      props.bin(3.4)
      local bodies = {}
      for i = 0, 259 do
         local layer = math.floor(i / 36) + (i > 130 and 9 or 1)
         bodies[i + 1] = props.crate {
            shape = volley.box(vec3(1, 1, 1) * 0.225 + random_vector(0.075)),
            mass = 1.5,
            position = vec3(i % 6 - 2.5, layer, math.floor(i / 6) % 6 - 2.5) * 0.52,
            rotation = quat.axis_angle(random_vector(1):normalized(), math.random() * 3),
         }
      end
      for i = 0, 8 do
         local cubes, welds = block(3, 4, 1)
         if seed > 3 then loosen(cubes, welds) end
         for _, cube in ipairs(cubes) do
            cube.position = cube.position + vec3(i % 3 - 1, 3.1, math.floor(i / 3) - 1) * 1.05
            bodies[#bodies + 1] = cube
         end
      end
      local energy, rise = mechanics.energy(bodies), mechanics.energy_rise(bodies)
      while volley.time < 1.6 do
         testing.steps(1)
         at_most(rise() / energy, 0.002, "the rise in energy")
      end
   end)
end
