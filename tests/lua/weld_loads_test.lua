-- What the welds of a structure bear. Beams are checked against Euler-Bernoulli theory.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, equal, at_most = testing.near, testing.equal, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local RATES = { hz = { 30, 240 } }

local function weld(a, b, anchor, strength)
   return volley.joint { type = "weld", a = a, b = b, anchor = anchor, break_force = strength }
end

-- Of `count` pieces of 1 m and 1 kg, along x from the origin. Weld i is at x = i, on piece i + 1.
local function beam(count, strength)
   local pieces, welds = {}, {}
   for i = 1, count do
      pieces[i] =
         props.crate { shape = volley.box(1, 0.1, 0.1), position = X * (i - 0.5), mass = 1 }
      if i > 1 then welds[i - 1] = weld(pieces[i], pieces[i - 1], X * (i - 1), strength) end
   end
   return pieces, welds
end

volley.test("each weld of a cantilever bears what is beyond it", RATES, function()
   local pieces, welds = beam(30)
   welds[0] = weld(pieces[1], nil, vec3())
   testing.run_until(0.1)
   for i = 0, 29 do
      near(welds[i].force, Y * (30 - i) * g, 1e-3)
      near(welds[i].torque, Z * (30 - i) ^ 2 / 2 * g, 1e-2)
   end
end)

volley.test("a beam that is clamped at both ends has a moment of w L^2 / 12 at each", function()
   local pieces, welds = beam(40)
   local left, right = weld(pieces[1], nil, vec3()), weld(pieces[40], nil, X * 40)
   testing.run_until(0.1)
   local moment = g * 40 ^ 2 / 12
   near(left.force / (20 * g), Y, 1e-4)
   near(left.torque / moment, Z, 0.05) -- Its welds bend, and not its pieces.
   near((right.torque + left.torque) / moment, vec3(), 1e-4)
   near((left.torque - welds[20].torque) / moment, Z * 1.5, 1e-4)
end)

volley.test("a spinning bar is pulled hardest in its middle", { hz = { 2000 } }, function()
   mechanics.weightless()
   local pieces, welds = beam(10)
   for _, piece in ipairs(pieces) do
      piece.velocity = (Y * 20):cross(piece.position - X * 5)
      piece.angular_velocity = Y * 20
   end
   testing.run_until(0.2)
   for i, joint in ipairs(welds) do
      near(joint.force:length() / (20 ^ 2 * (25 - (i - 5) ^ 2) / 2), 1, 1e-3)
   end
end)

volley.test("a beam on two trestles passes a crate's weight to them", RATES, function()
   local _, welds = beam(10)
   for _, x in ipairs { 0.5, 9.5 } do
      props.floor { shape = volley.sphere(0.1), position = vec3(x, -0.15, 0) }
   end
   props.crate { shape = volley.box(0.1), position = vec3(3.5, 0.1, 0), mass = 90 }
   testing.run_until(0.2)
   near(welds[2].force, Y * (5 + 60 - 2) * g, 0.1)
   near(welds[7].force, Y * (5 + 60 - 7 - 90) * g, 0.1)
end)

volley.test("a spring between two members loads the welds between them", RATES, function()
   mechanics.weightless()
   local pieces, welds = beam(6)
   local spring = { stiffness = 100, rest = 1 }
   local tie = volley.joint { type = "distance", a = pieces[2], b = pieces[5], spring = spring }
   testing.run_until(0.1)
   near(tie.force, X * 200, 1e-6)
   for i, joint in ipairs(welds) do
      near(joint.force, X * ((i >= 2 and i <= 4) and 200 or 0), 1e-6)
   end
   near(mechanics.momentum(pieces), vec3(), 1e-9)
end)

volley.test("a motor stalls against a weld, and turns once it has broken that", function()
   mechanics.weightless()
   local pieces, welds = beam(2)
   local motor = { speed = 3, max_torque = 5 }
   local hinge = volley.joint { type = "hinge", a = pieces[2], b = pieces[1], anchor = X, axis = X }
   hinge.motor = motor
   testing.steps(3)
   near(welds[1].torque, X * -5, 1e-6)
   welds[1].break_torque = 4.9
   testing.steps(10)
   equal(welds[1].alive, false)
   near(hinge.speed, 3, 1e-4)
end)

volley.test("the air's drag on one member is passed to the others", RATES, function()
   mechanics.weightless()
   local pieces, welds = beam(4)
   pieces[1].damping = 0.4
   for _, piece in ipairs(pieces) do
      piece.velocity = X * 10
   end
   testing.run_until(1)
   local speed = 10 * math.exp(-0.1 * volley.time)
   near(pieces[4].velocity, X * speed, 1e-3)
   near(welds[1].force, X * -0.3 * speed, 0.01)
end)

-- Of cubes of 1 kg, whose top layer is welded to the world. Returns the welds between each layer
-- and the one above it, from the top.
local function hanging_block(nx, ny, nz, strength)
   local cubes, layers = {}, {}
   for i = 0, nx * ny * nz - 1 do
      local x, z, y = i % nx, math.floor(i / nx) % nz, math.floor(i / (nx * nz))
      local at = vec3(x, -y, z)
      local cube = props.crate { shape = volley.box(0.9), position = at, mass = 1 }
      cubes[i + 1], layers[y + 1] = cube, layers[y + 1] or {}
      table.insert(layers[y + 1], weld(cube, cubes[i + 1 - nx * nz], at + Y / 2, strength))
      if x > 0 then weld(cube, cubes[i], at - X / 2, strength) end
      if z > 0 then weld(cube, cubes[i + 1 - nx], at - Z / 2, strength) end
   end
   return layers
end

-- The last is too dense to be factored.
for _, size in ipairs { { 4, 4, 1 }, { 40, 30, 1 }, { 8, 8, 8 }, { 16, 14, 16 } } do
   for _, strength in ipairs { math.huge, 1.05 * size[2] * g } do
      local name = ("each column of %d by %d by %d hangs by itself, on welds of %.0f N"):format(
         size[1],
         size[2],
         size[3],
         strength
      )
      volley.test(name, function()
         local layers =
            hanging_block(size[1], size[2], size[3], strength < math.huge and strength or nil)
         testing.steps(6)
         for depth, layer in ipairs(layers) do
            local worst = mechanics.largest(layer, function(joint)
               return joint.force:distance(Y * (#layers + 1 - depth) * g)
            end)
            at_most(worst, 0.01 * g, "the error of a load")
         end
      end)
   end
end

volley.test("a jerk from below breaks the lower string, and a slow pull the upper", function()
   local function pull(act)
      local x = X * #volley.joints() * 5
      local weight = props.crate { position = x, mass = 10 }
      local handle = props.ball { position = x - Y * 2, mass = 0.1 }
      local upper, lower = weld(weight, nil, x + Y, 300), weld(handle, weight, x - Y, 300)
      testing.steps(2)
      act(handle, upper)
      return upper.alive and (lower.alive and "neither" or "lower")
         or (lower.alive and "upper" or "both")
   end
   local jerked = pull(function(handle)
      handle:apply_impulse(Y * -50)
      testing.steps(1)
   end)
   equal(jerked, "lower")
   local pulled = pull(function(handle, upper)
      for force = 0, 290, 10 do
         if upper.alive then handle:apply_force(Y * -force) end
         testing.steps(1)
      end
   end)
   equal(pulled, "upper")
end)
