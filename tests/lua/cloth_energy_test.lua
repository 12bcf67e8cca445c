-- Cloths with no friction, damping or impact keep their energy and angular momentum as they whip.
local mechanics = require("mechanics")
local testing = require("volley.testing")
local near, at_most = testing.near, mechanics.at_most

local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local MESH, KNOT = 0.1, 0.05 -- m and kg.
local RATES = { hz = { 30, 240 } }

local WEAVES = {
   rods = { type = "distance" },
   balls = { type = "ball" },
   plates = { type = "ball", shape = volley.box(0.08, 0.01, 0.08) },
   ["braced rods"] = { type = "distance", is_braced = true },
}

local function join(type, a, b, there)
   if type == "ball" then
      return volley.joint { type = type, a = a, b = b, anchor = (a.position + there) / 2 }
   end
   return volley.joint { type = type, a = a, b = b, anchor = a.position, anchor_b = there }
end

-- It lies level, with its rows along X. Those columns of the first hang from the line z = 0.
local function cloth(name, side, columns)
   local weave, knots = WEAVES[name], {}
   for i = 1, side * side do
      local column, row = (i - 1) % side, math.floor((i - 1) / side)
      knots[i] = volley.spawn {
         shape = weave.shape or volley.sphere(0.03),
         mass = KNOT,
         layer = "cloth",
         ignores = { "cloth" },
         position = vec3(column, 0, row + 1) * MESH,
      }
      local function link(back)
         join(weave.type, knots[i], knots[i - back], knots[i - back].position)
      end
      if column > 0 then link(1) end
      if row > 0 then link(side) end
      if weave.is_braced and row > 0 and column > 0 then link(side + 1) end
      if weave.is_braced and row > 0 and column < side - 1 then link(side - 1) end
   end
   for _, column in ipairs(columns or {}) do
      join(weave.type, knots[column], nil, knots[column].position - Z * MESH)
   end
   return knots
end

local function tumble(knots, spin)
   volley.world.gravity = vec3()
   for _, knot in ipairs(knots) do
      knot.angular_velocity = spin
      knot.velocity = spin:cross(knot.position - vec3(0.3, 0, 0.4))
   end
end

-- The greatest change of its energy, as a share of its greatest kinetic energy.
local function energy_error(knots, seconds)
   local first = mechanics.energy(knots)
   local change, kinetic = mechanics.peaks(seconds, function()
      return math.abs(mechanics.energy(knots) - first), mechanics.kinetic_energy(knots)
   end)
   return change / kinetic
end

for _, name in ipairs { "rods", "balls", "plates", "braced rods" } do
   volley.test(("a cloth of %s keeps its energy as it falls"):format(name), RATES, function()
      at_most(energy_error(cloth(name, 8, { 1, 8 }), 4), 0.01, "the error")
   end)
end

volley.test("a cloth keeps the energy of a weight of a hundred knots", function()
   local knots = cloth("rods", 8, { 1, 2, 3, 4, 5, 6, 7, 8 })
   knots[60].mass = 100 * KNOT
   at_most(energy_error(knots, 4), 0.01, "the error")
end)

volley.test("a cloth on one hook keeps its angular momentum about the vertical", function()
   local knots = cloth("plates", 8, { 1 })
   local hook = Z * (MESH / 2)
   local yaw, whole = mechanics.peaks(4, function()
      local turning = mechanics.angular_momentum(knots) - hook:cross(mechanics.momentum(knots))
      return math.abs(turning.y), turning:length()
   end)
   at_most(yaw / whole, 0.001, "its share")
end)

volley.test("a cloth keeps its energy and angular momentum as it tumbles", function()
   local knots = cloth("plates", 8)
   tumble(knots, vec3(12, 12, 9))
   local first = mechanics.angular_momentum(knots)
   at_most(energy_error(knots, 4), 0.01, "the error")
   near(mechanics.angular_momentum(knots), first, first:length() / 200)
end)

-- It is too small to be a net. Its folds snap, so it need not keep its energy.
for _, seed in ipairs { 2, 4, 5 } do
   volley.test(("an over-braced sheet keeps its spin, seed %d"):format(seed), function()
      math.randomseed(seed)
      local knots = cloth("braced rods", 5)
      tumble(knots, vec3(math.random(), math.random(), math.random()) * 30)
      local first = mechanics.angular_momentum(knots)
      testing.run_until(4)
      near(mechanics.angular_momentum(knots), first, first:length() / 200)
   end)
end

-- The small one is solved exactly. A cloth that only swung would keep rising to level.
volley.test("a cloth turns its swing into flutter, as one with rigid joints does", function()
   local small, large = cloth("rods", 5, { 1, 5 }), cloth("rods", 8, { 1, 8 })
   local function depth(knots, side)
      local weight = #knots * KNOT * volley.world.gravity:length()
      return -mechanics.potential_energy(knots) / weight / (MESH * (side + 1) / 2)
   end
   testing.run_until(8)
   local exact, soft = mechanics.peaks(2, function()
      return -depth(small, 5), -depth(large, 8)
   end)
   at_most(exact, -0.25, "the height of the exact one")
   near(soft, exact, 0.15)
end)

-- The rods share a push along a row among its knots, which is an inelastic impact.
volley.test("a cloth does not get back what a jolt has lost", RATES, function()
   local knots = cloth("rods", 8)
   tumble(knots, vec3())
   testing.run_until(0.5)
   knots[25].velocity = X * 0.8
   testing.run_until(1)
   near(mechanics.kinetic_energy(knots), KNOT * 0.8 ^ 2 / 2 / 8, 2e-5)
end)

volley.test("a cloth that is damped slows as it should", function()
   local knots = cloth("rods", 8)
   tumble(knots, Y * 3)
   for _, knot in ipairs(knots) do
      knot.damping, knot.angular_damping = 0.2, 0.2
   end
   local first = mechanics.kinetic_energy(knots)
   testing.run_until(2)
   near(mechanics.kinetic_energy(knots) / first, math.exp(-2 * 0.2 * 2), 0.005)
end)

volley.test("a cloth gains the work of a force, and no more", RATES, function()
   local knots = cloth("balls", 8)
   tumble(knots, vec3())
   local corner, force = knots[1], vec3(-3, 8, 1)
   local from = corner.position
   volley.on("update", function()
      corner:apply_force(force)
   end)
   testing.run_until(3)
   local work = force:dot(corner.position - from)
   near(mechanics.kinetic_energy(knots), work, work / 200)
end)

-- Rigid joints would not have let it sag at all.
volley.test("a taut cloth does not keep the energy of its sag", function()
   local knots = cloth("balls", 8)
   for _, corner in ipairs { 1, 8, 57, 64 } do
      volley.joint { type = "ball", a = knots[corner] }
   end
   mechanics.sleep_within(12, knots)
end)
