-- A step with thousands of impacts solves each roughly, which must still keep the laws.
local testing = require("volley.testing")

local SIDE, MASS = 0.5, 10

volley.world.gravity = { 0, 0, 0 }

local function momentum_and_energy(crates)
   local momentum, energy = vec3(), 0
   for _, crate in ipairs(crates) do
      local velocity, spin = crate.velocity, crate.angular_velocity
      momentum = momentum + velocity * MASS
      energy = energy + MASS * (velocity:dot(velocity) + SIDE ^ 2 / 6 * spin:dot(spin)) / 2
   end
   return momentum, energy
end

local function least_distance(crates)
   local least = math.huge
   for i, crate in ipairs(crates) do
      for k = 1, i - 1 do
         least = math.min(least, crate.position:distance(crates[k].position))
      end
   end
   return least
end

volley.test("a blast keeps its momentum, gains no energy and merges no crates", function()
   local crates = {}
   for i = 0, 511 do
      local at = vec3(i % 8, math.floor(i / 8) % 8, math.floor(i / 64)) * SIDE
      local away = at - vec3(1.6, 1.2, 1.7)
      crates[i + 1] = volley.spawn {
         shape = volley.box(SIDE),
         mass = MASS,
         restitution = 0.3,
         position = at,
         velocity = away:normalized() * (100 - 25 * away:length()),
      }
   end
   local initial, before = momentum_and_energy(crates)
   for step = 1, 4 do
      testing.run_until(step / 60)
      local momentum, energy = momentum_and_energy(crates)
      testing.near(momentum, initial, initial:length() / 1000)
      assert(energy < before, "the energy has not fallen")
      assert(least_distance(crates) > 0.85 * SIDE, "two crates lie deep in each other")
      before = energy
   end
end)
