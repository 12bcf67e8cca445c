-- Hundreds of cubes that are welded together, with far more welds than it takes to hold them.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, at_most = testing.near, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local PITCH = 0.25 -- m

-- Of 1 kg cubes, about the origin. They are listed along x, then y, then z.
local function block(nx, ny, nz)
   local cubes, welds = {}, {}
   for i = 0, nx * ny * nz - 1 do
      local x, y, z = i % nx, math.floor(i / nx) % ny, math.floor(i / (nx * ny))
      local position = (vec3(x, y, z) - vec3(nx - 1, ny - 1, nz - 1) / 2) * PITCH
      local cube = volley.spawn { shape = volley.box(PITCH), position = position, mass = 1 }
      cubes[i + 1] = cube
      for _, axis in ipairs { { x, 1 }, { y, nx }, { z, nx * ny } } do
         if axis[1] > 0 then
            welds[#welds + 1] = volley.joint { type = "weld", a = cube, b = cubes[i + 1 - axis[2]] }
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
      local cubes, welds = block(table.unpack(size))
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
