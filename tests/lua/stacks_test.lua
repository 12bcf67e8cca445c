-- What should stand stands, and what should come to rest sleeps.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, RATES = testing.near, testing.RATES
local peaks, at_most, sleep_within = mechanics.peaks, mechanics.at_most, mechanics.sleep_within

local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)

volley.test("a deck of cards keeps its thickness and its order", RATES, function()
   props.floor()
   local cards, card = {}, volley.box(0.063, 0.0003, 0.088)
   for i = 1, 52 do
      cards[i] = volley.spawn { shape = card, mass = 0.0018, position = Y * (i - 0.5) * 0.0003 }
   end
   sleep_within(2, cards)
   for i = 1, 52 do
      near(cards[i].position, Y * (i - 0.5) * 0.0003, 1e-4)
   end
end)

volley.test("thirty poker chips stand", RATES, function()
   props.floor()
   local chips, place = {}, nil
   for i = 1, 30 do
      place = quat.axis_angle(Y, 2.4 * i) * Z * 0.0006 + Y * (i - 0.5) * 0.0033
      chips[i] =
         volley.spawn { shape = volley.cylinder(0.02, 0.0033), mass = 0.0115, position = place }
   end
   sleep_within(10, chips)
   near(chips[30].position, place, 2e-4)
end)

volley.test("a tower of thirty layers of two blocks settles", function()
   volley.world.gravity = Y * -10
   props.floor()
   local blocks = {}
   for layer = 0, 29 do
      local rotation = quat.axis_angle(Y, layer % 2 == 0 and math.pi / 2 or 0)
      for side = -1, 1, 2 do
         blocks[#blocks + 1] = volley.spawn {
            shape = volley.box(2, 0.2, 0.2),
            position = rotation * Z * -0.8 * side + Y * (0.21 * layer + 0.05),
            rotation = rotation,
         }
      end
   end
   sleep_within(17, blocks)
   near(blocks[60].position.y, 5.9, 0.01)
end)

volley.test("a pyramid bears a top 300 times as heavy as its boxes", function()
   volley.world.gravity = Y * -10
   props.floor()
   local boxes = {}
   for count = 8, 1, -1 do
      for i = 0, count - 1 do
         boxes[#boxes + 1] = volley.spawn {
            shape = volley.box(2, 2, 2),
            density = count == 1 and 300 or 1,
            position = { 2 * i - count, 17 - 2 * count, 0 },
            sleep = false, -- A sway must not grow, even given the time.
         }
      end
   end
   local top = boxes[#boxes]
   local fastest = peaks(30, function()
      return top.velocity:length()
   end)
   at_most(fastest, 0.01, "the top's speed")
   near(top.position, { -1, 15, 0 }, 1e-3)
end)

for _, ratio in ipairs { 100, 1000 } do
   volley.test(("a box stops dead on one %d times lighter"):format(ratio), RATES, function()
      props.floor()
      props.crate { mass = 1 }
      local heavy = props.crate { mass = ratio, position = { 0.03, 2.5, 0.02 } }
      local depth, rebound = peaks(4, function()
         return 1.5 - heavy.position.y, heavy.velocity.y
      end)
      at_most(depth, 1e-3, "the depth")
      at_most(rebound, 0.01, "the rebound")
      assert(heavy.asleep)
   end)
end

volley.test("barrels of sixteen sides stop rocking", RATES, function()
   props.floor { shape = volley.box(500, 1, 100) }
   local corners, barrels = {}, {}
   for i = 1, 32 do
      corners[i] = quat.axis_angle(Z, i * math.pi / 8) * X * 0.3 + Z * (i > 16 and 0.45 or -0.45)
   end
   local shape = volley.hull(corners)
   for i = 1, 40 do
      barrels[i] = volley.spawn {
         shape = shape,
         position = { 5 * i, 1.2, 0 },
         rotation = quat.axis_angle({ math.sin(i), 0.3, math.cos(i) }, i),
      }
   end
   sleep_within(39, barrels)
end)

volley.test("a stick in a hollow of a mesh sleeps", RATES, function()
   volley.world.gravity = Y * -10
   props.terrain({ 2, 5 }, { 2, 5 }, function(x, z)
      return 0.5 * math.sin(0.4 * math.pi * x) * math.sin(0.2 * math.pi * z)
   end)
   local stick = volley.spawn {
      shape = volley.box(0.04, 0.4, 0.08),
      position = { 3.4317852, -0.3000824, 3.1955575 },
      rotation = quat(0.7165288, 0.5613283, -0.3219225, -0.2605051),
   }
   sleep_within(5, { stick })
end)

-- It takes w^2 r = 3 m/s^2 to hold it, and friction can give 5.9.
volley.test("a parcel keeps its place on a turntable", RATES, function()
   local place = vec3(3, 0.1, 0)
   local turntable = volley.spawn {
      motion = "kinematic",
      shape = volley.cylinder(6, 0.2),
      position = Y * -0.1,
      angular_velocity = Y,
   }
   local parcel = volley.spawn {
      shape = volley.box(0.4, 0.2, 0.4),
      position = place,
      velocity = Y:cross(place),
      angular_velocity = Y,
   }
   testing.run_until(20)
   near(turntable.rotation:inverse() * parcel.position, place, 1e-3)
end)

for _, motion in ipairs { "kinematic", "dynamic" } do
   volley.test(
      ("a small stone does not creep on a fast %s turntable"):format(motion),
      RATES,
      function()
         local place, spin = vec3(0.3, 0, 0), Y * 2.7
         local turntable = volley.spawn {
            motion = motion,
            shape = volley.cylinder(0.9, 0.1),
            position = Y * -0.05,
            angular_velocity = spin,
         }
         if motion == "dynamic" then
            volley.joint { type = "hinge", a = turntable, motor = spin.y }
         end
         local corners = { Y * 0.03 }
         for i = 1, 7 do
            corners[i + 1] = quat.axis_angle(Y, i * 0.9) * vec3(0.06, 0, 0)
         end
         local stone = volley.spawn {
            shape = volley.hull(corners),
            position = place,
            velocity = spin:cross(place),
            angular_velocity = spin,
         }
         testing.run_until(10)
         near(turntable.rotation:inverse() * stone.position, place, 5e-5)
      end
   )
end

for _, size in ipairs { 0.001, 0.01, 0.1, 1, 10, 100 } do
   local function floor()
      props.floor { shape = volley.box(400 * size, size, 400 * size), position = Y * -size / 2 }
   end
   -- Times of falling and rocking go as the root of the size.
   local patience = 2 + 8 * math.sqrt(size)

   volley.test(("dropped bodies of %g m come to rest on a face"):format(size), RATES, function()
      floor()
      local bodies = {}
      for i = 1, 6 do
         bodies[i] = volley.spawn {
            shape = volley.box(size),
            position = vec3(8 * i, 1 + i / 2, 0) * size,
            rotation = quat.axis_angle({ math.sin(i), 0.3, math.cos(i) }, i),
         }
      end
      sleep_within(patience, bodies)
      for _, body in ipairs(bodies) do
         near(body.position.y, size / 2, 0.01 * size)
      end
   end)

   volley.test(("eight dice of %g m stand"):format(size), RATES, function()
      floor()
      local dice, place = {}, nil
      for i = 1, 8 do
         place = vec3(0.05 * math.sin(2.4 * i), i - 0.5, 0.05 * math.cos(2.4 * i)) * size
         dice[i] = volley.spawn {
            shape = volley.box(size),
            position = place + Y * 0.01 * size * i,
            rotation = quat.axis_angle(Y, i),
         }
      end
      sleep_within(patience, dice)
      near(dice[8].position, place, 0.02 * size)
   end)
end

-- Against a smooth wall it needs a friction of half the tangent of its lean, so 0.5 holds 45°.
volley.test("a ladder slips only past the angle that friction holds", RATES, function()
   props.floor { friction = 0.5 }
   props.floor { shape = volley.box(1, 10, 10), position = { -0.5, 5, 0 }, friction = 0 }
   local function ladder(lean, z)
      local sine, cosine = math.sin(lean), math.cos(lean)
      local place = vec3(2 * sine + 0.01 * cosine, 2 * cosine + 0.01 * sine, z)
      local rotation, shape = quat.axis_angle(Z, lean), volley.box(0.02, 4, 0.5)
      return volley.spawn { shape = shape, friction = 0.5, position = place, rotation = rotation }
   end
   local steep, shallow = ladder(0.75, 0), ladder(0.82, 1)
   local place = steep.position
   steep.sleep = false
   testing.run_until(10)
   near(steep.position, place, 1e-3)
   near(shallow.position.y, 0.01, 1e-3)
end)

-- The k-th from the top may jut out by 1 / 2k of its length. These go 95% of the way.
volley.test("ten books reach out past a table's edge", RATES, function()
   props.floor { shape = volley.box(2, 1, 2), position = { -1, -0.5, 0 } }
   local books, place = {}, vec3(-0.1, -0.01, 0)
   for k = 10, 1, -1 do
      place = place + vec3(0.95 * 0.2 / (2 * k), 0.02, 0)
      books[k] = volley.spawn { shape = volley.box(0.2, 0.02, 0.15), position = place }
   end
   sleep_within(2, books)
   near(books[1].position, place, 1e-4)
end)

volley.test("twelve crates keep their places on a free roundabout", RATES, function()
   local shape = volley.cylinder(2, 0.2)
   local disc = volley.spawn { shape = shape, mass = 100, position = Y * -0.1 }
   disc.angular_velocity = Y
   volley.joint { type = "hinge", a = disc, axis = Y }
   local crate, place
   for i = 1, 12 do
      place = quat.axis_angle(Y, i * math.pi / 6) * vec3(1.5, 0.15, 0)
      crate = volley.spawn { shape = volley.box(0.3), mass = 20, position = place }
      crate.velocity, crate.angular_velocity = Y:cross(place), Y
   end
   testing.run_until(3)
   near(disc.rotation:inverse() * crate.position, place, 1e-3)
   near(disc.angular_velocity, Y, 1e-3)
end)

for _, count in ipairs { 15, 31 } do
   -- Its thickness is 0.2 of its radius, where Heyman's least is 0.107.
   volley.test(("an arch of %d stones stands"):format(count), RATES, function()
      props.floor().friction = 0.9
      local function along(i)
         return quat.axis_angle(Z, i * math.pi / count) * X
      end
      local stones = {}
      for i = 1, count do
         local middle, points = along(i - 0.5), {}
         for corner = 0, 7 do
            local radius, side = corner % 4 < 2 and 0.9 or 1.1, corner < 4 and -0.2 or 0.2
            points[corner + 1] = along(i - corner % 2) * radius + Z * side - middle
         end
         stones[i] = volley.spawn { shape = volley.hull(points), position = middle, friction = 0.9 }
      end
      sleep_within(1, stones)
      near(stones[(count + 1) / 2].position, Y, 1e-4)
   end)
end

volley.test("parcels stay put on a turntable while a crowd is awake elsewhere", function()
   volley.spawn {
      motion = "kinematic",
      shape = volley.cylinder(5, 0.1),
      position = Y * -0.05,
      angular_velocity = Y,
   }
   local top
   for i = 0, 2 do
      top = volley.spawn {
         shape = volley.box(0.3, 0.1, 0.3),
         position = vec3(3, 0.05 + 0.1 * i, 0),
         velocity = Z * -3,
         angular_velocity = Y,
      }
   end
   for i = 1, 2100 do
      volley.spawn { shape = volley.sphere(0.1), position = X * (100 + i) }
   end
   testing.run_until(1)
   near(top.position, quat.axis_angle(Y, 1) * vec3(3, 0.25, 0), 1e-3)
end)

volley.test("a pyramid of 70 layers that is kept awake does not start to shake", function()
   props.floor()
   volley.define("stone", { shape = volley.box(1), sleep = false })
   local top
   for row = 0, 69 do
      for i = 0, 69 - row do
         top = volley.spawn("stone", { position = vec3(i + row / 2, row + 0.5, 0) })
      end
   end
   local off = mechanics.peaks(1.5, function()
      return math.abs(top.position.y - 69.5)
   end)
   near(off, 0, 0.003)
   near(top.velocity, vec3(), 0.005)
end)

volley.test("a round tower of 800 bricks settles from gaps of 1 mm, and sleeps", RATES, function()
   props.floor()
   volley.define("brick", { shape = volley.box(0.4, 0.2, 0.2) })
   local bricks = {}
   for row = 0, 39 do
      for i = 0, 19 do
         local rotation = quat.axis_angle(Y, (i + row / 2) * math.pi / 10)
         local position = rotation * Z * 1.45 + Y * (0.101 + 0.201 * row)
         table.insert(bricks, volley.spawn("brick", { rotation = rotation, position = position }))
      end
   end
   local place = bricks[800].position - Y * 0.04
   sleep_within(2, bricks)
   near(bricks[800].position, place, 0.003)
end)

volley.test("a tower of 120 layers of toy planks stands", RATES, function()
   props.floor()
   volley.define("plank", { shape = volley.box(0.12, 0.008, 0.024) })
   local planks = {}
   for layer = 0, 119 do
      local rotation = quat.axis_angle(Y, layer * math.pi / 2)
      for i = -1.5, 1.5 do
         local position = rotation * Z * (0.03 * i) + Y * (0.004 + 0.008 * layer)
         table.insert(planks, volley.spawn("plank", { rotation = rotation, position = position }))
      end
   end
   local place = planks[480].position
   sleep_within(1.5, planks)
   near(planks[480].position, place, 0.001)
end)

volley.test("a stack that wakes beside a tall tower does not jump", function()
   props.floor()
   local function block(side, height, size, at, sleep)
      local cubes = {}
      for i = 0, side * side * height - 1 do
         local place = vec3(i % side, math.floor(i / side ^ 2) + 0.5, math.floor(i / side) % side)
         cubes[i + 1] =
            volley.spawn { shape = volley.box(size), position = at + place * size, sleep = sleep }
      end
      return cubes
   end
   local stack = block(7, 9, 1, X * 20, true)
   sleep_within(1, stack)
   block(3, 50, 0.1, vec3(), false)
   testing.steps(2)
   stack[1]:apply_impulse(X * 1e-3)
   local fastest = peaks(0.2, function()
      return stack[#stack].velocity:length()
   end)
   at_most(fastest, 0.03, "the top's speed")
end)
