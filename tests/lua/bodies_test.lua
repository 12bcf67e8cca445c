-- Bodies that rest, slide and roll, against closed forms.
local props = require("props")
local testing = require("volley.testing")
local floor, crate, ball = props.floor, props.crate, props.ball
local near, equal = testing.near, testing.equal

local g = 9.81
local cube, zero = volley.box(1, 1, 1), vec3(0, 0, 0)

-- Returns the way down the slope, and a body that lies on it.
local function slope(angle, friction, shape, height)
   local tilt = quat.axis_angle({ 0, 0, 1 }, -angle)
   floor { position = tilt * vec3(0, -0.5, 0), rotation = tilt, friction = friction }
   local body = volley.spawn {
      shape = shape,
      position = tilt * vec3(0, height, 0),
      rotation = tilt,
      friction = friction,
   }
   return tilt * vec3(1, 0, 0), body
end

volley.test("a box slides down a steep slope", testing.RATES, function()
   local down, box = slope(0.5, 0.3, cube, 0.5)
   testing.run_until(2)
   local rate = g * (math.sin(0.5) - 0.3 * math.cos(0.5))
   near(box.velocity, down * (rate * 2), 0.002)
   near(box.position:dot(down), rate * 2, 0.005) -- Friction takes a substep to build up.
   near(box.angular_velocity, zero, 0.001)
end)

volley.test("a box stays on a slope that friction can just hold", function()
   local down, box = slope(0.5, math.tan(0.5) * 1.02, cube, 0.5)
   box.sleep = false
   testing.run_until(5)
   near(box.position:dot(down), 0, 0.001)
end)

volley.test("a ball rolls down a slope at five sevenths of the rate", function()
   local down, sphere = slope(0.3, 0.6, volley.sphere(0.2), 0.2)
   testing.run_until(3)
   near(sphere.position:dot(down), 5 / 7 * g * math.sin(0.3) * 4.5, 0.003)
end)

volley.test("a cylinder rolls straight down a slope at two thirds of the rate", function()
   local down, roller = slope(0.3, 0.6, volley.cylinder(0.2, 0.5), 0.2)
   roller.rotation = quat.axis_angle({ 1, 0, 0 }, math.pi / 2)
   local start = roller.position
   testing.run_until(8)
   near(roller.position, start + down * (2 / 3 * g * math.sin(0.3) * 32), 0.005)
end)

volley.test("friction is the same in every direction", function()
   floor()
   local boxes = {}
   for i = 1, 7 do
      local way = vec3(math.cos(i), 0, math.sin(i))
      local start = way * 10 + vec3(0, 0.1, 0)
      boxes[i] = {
         crate { shape = volley.box(1, 0.2, 0.5), position = start, velocity = way * 5 },
         start,
         way,
      }
   end
   testing.run_until(1.5)
   for _, entry in ipairs(boxes) do
      near(entry[1].position, entry[2] + entry[3] * (25 / (2 * 0.6 * g)), 0.003)
   end
end)

volley.test("a sliding ball ends up rolling", testing.RATES, function()
   floor { friction = 0.4 }
   for _, inertia in ipairs { 2 / 5, 2 / 3 } do
      local start = volley.time
      local sphere = ball { friction = 0.4, velocity = { 12, 0, 0 }, hollow = inertia > 0.5 }
      testing.run_until(start + 2)
      local rolling = 12 / (1 + inertia)
      local slid = (12 - rolling) / (0.4 * g)
      near(sphere.velocity, { rolling, 0, 0 }, 0.002)
      near(sphere.angular_velocity, { 0, 0, -rolling / 0.11 }, 0.02)
      near(sphere.position, { (12 + rolling) / 2 * slid + rolling * (2 - slid), 0.11, 0 }, 0.003)
      sphere:destroy()
   end
end)

volley.test("rolling resistance starts when slipping ends", testing.RATES, function()
   floor { rolling_resistance = 0.15 }
   local sphere = ball { velocity = { 14, 0, 0 } }
   testing.run_until(9)
   local slid = (14 - 10) / (0.6 * g)
   near(sphere.position, { 12 * slid + 100 / (2 * 0.15 * g), 0.11, 0 }, 0.02)
   equal(sphere.asleep, true)
end)

volley.test("a ball that spins on the spot comes to rest", function()
   floor { rolling_resistance = 0.05 }
   local sphere = ball { angular_velocity = { 0, 20, 0 } }
   testing.run_until(3)
   equal(sphere.asleep, true)
end)

-- Under even pressure the mean arm of a disc is 2 r / 3, and that of a square of side a is
-- a (sqrt(2) + asinh(1)) / 6. The slowest is left to the soft solver.
for _, case in ipairs {
   { "disc", volley.cylinder(0.5, 1), arm = 1 / 3, inertia = 1 / 8 },
   { "square", cube, arm = (2 ^ 0.5 + math.log(1 + 2 ^ 0.5)) / 6, inertia = 1 / 6 },
} do
   for _, spin in ipairs { 5, 0.04 } do
      volley.test(("friction slows a %s that spins at %g rad/s"):format(case[1], spin), function()
         local friction = spin / 50
         floor { friction = friction }
         local body =
            crate { shape = case[2], friction = friction, angular_velocity = { 0, spin, 0 } }
         testing.run_until(0.5)
         local lost = friction * g * case.arm / case.inertia * 0.5
         near(spin - body.angular_velocity.y, lost, 0.005 * lost)
      end)
   end
end

volley.test("a body in contact feels damping, wind and drag", function()
   floor { friction = 0 }
   volley.world.wind = { 0, 0, 2 }
   local damped = crate { damping = 1.5, velocity = { 6, 0, 0 } }
   testing.run_until(2)
   local left = math.exp(-3)
   near(damped.velocity, { 6 * left, 0, 2 * (1 - left) }, 0.001)
   near(damped.position, { 4 * (1 - left), 0.5, 4 - 2 * (1 - left) / 1.5 }, 0.003)

   volley.world.wind = zero
   local sphere = ball { drag = { cd = 0.5 }, position = { 0, 0.11, -9 }, velocity = { 30, 0, 0 } }
   testing.run_until(4)
   local k = 1.225 * 0.5 * math.pi * 0.11 ^ 2 / (2 * 0.43)
   near(sphere.velocity.x, 30 / (1 + 60 * k), 0.003)
   near(sphere.position.x, math.log(1 + 60 * k) / k, 0.005)
end)

volley.test("a body in contact feels a force field", function()
   floor { friction = 0 }
   volley.spawn {
      motion = "static",
      shape = volley.box(50, 9, 50),
      force_field = { acceleration = { 2, 0, 0 } },
   }
   local box = crate()
   testing.run_until(2)
   near(box.velocity, { 4, 0, 0 }, 0.001)
end)

volley.test("a force or torque lasts for one step, in contact too", function()
   floor { friction = 0 }
   local box = crate { mass = 6 }
   testing.run_until(1)
   equal(box.asleep, true)
   box:apply_force { 90, 0, 0 }
   box:apply_torque { 0, 12, 0 }
   testing.steps(3)
   near(box.velocity, { 15 * volley.dt, 0, 0 }, 1e-5)
   near(box.angular_velocity, { 0, 12 * volley.dt, 0 }, 1e-4)
end)

volley.test("an impulse off the centre spins a body by its inertia", function()
   volley.world.gravity = zero
   local turn = quat.axis_angle({ 1, 2, 3 }, 0.7)
   local tilted =
      volley.compound { { shape = volley.box(1, 2, 3), position = { 5, 0, 0 }, rotation = turn } }
   local body = volley.spawn { shape = tilted, mass = 12 }
   body:apply_impulse(turn * vec3(0, 0, 6), vec3(5, 0, 0) + turn * vec3(0, 1, 0))
   near(body.velocity, turn * vec3(0, 0, 0.5), 1e-12)
   near(body.angular_velocity, turn * vec3(6 / 13, 0, 0), 1e-9)
end)

volley.test("a heavy box rests on one a hundred times lighter", function()
   floor()
   local light = crate { mass = 1, sleep = false }
   local heavy = crate { mass = 100, position = { 0, 1.5, 0 } }
   testing.run_until(4)
   near(light.position.y, 0.5, 0.001)
   near(heavy.position.y, 1.5, 0.001)
   near(heavy.position, { 0, 1.5, 0 }, 0.003)
   near(heavy.velocity, zero, 0.001)
end)

volley.test("a stack of twenty stands, at any scale", function()
   floor()
   local tops = {}
   for _, size in ipairs { 0.2, 1, 10 } do
      for i = 1, 20 do
         local position = vec3(size * 5, (i - 0.5) * size, 0)
         tops[size] =
            { crate { shape = volley.box(size, size, size), position = position }, position }
      end
   end
   testing.run_until(10)
   for size, top in pairs(tops) do
      near(top[1].position, top[2], 0.02 * size)
      equal(top[1].asleep, true)
   end
end)

volley.test("every shape comes to rest at its own height", function()
   local flat = volley.mesh(
      { { -50, 0, -50 }, { 50, 0, -50 }, { 50, 0, 50 }, { -50, 0, 50 } },
      { 1, 3, 2, 1, 4, 3 }
   )
   local legs = { { shape = volley.box(2, 0.1, 2) } }
   for i = 1, 4 do
      legs[i + 1] = {
         shape = volley.box(0.1, 1, 0.1),
         position = { i % 2 - 0.5, -0.5, i > 2 and 0.5 or -0.5 },
      }
   end
   local shapes = {
      { volley.sphere(0.3), 0.3 },
      { cube, 0.5 },
      { volley.cylinder(0.5, 0.4), 0.2 },
      { volley.hull { { -1, 0, -1 }, { 1, 0, -1 }, { 0, 0, 1 }, { 0, 1, 0 } }, 0 },
      { volley.compound(legs), 1 },
      { volley.capsule(0.2, 1), 0.2, quat.axis_angle({ 0, 0, 1 }, math.pi / 2) },
   }
   for _, ground in ipairs {
      floor,
      function()
         return floor { shape = flat, position = zero }
      end,
   } do
      local under, bodies = ground(), {}
      for i, entry in ipairs(shapes) do
         local position = { 4 * i - 12, entry[2] + 0.5, 4 * i - 12 }
         bodies[i] = volley.spawn { shape = entry[1], position = position, rotation = entry[3] }
      end
      testing.run_until(volley.time + 2)
      for i, body in ipairs(bodies) do
         near(body.position, { 4 * i - 12, shapes[i][2], 4 * i - 12 }, 0.002)
         equal(body.asleep, true)
         body:destroy()
      end
      under:destroy()
   end
end)

volley.test("a slow ball that passes close to a corner is left alone", function()
   volley.world.gravity = zero
   volley.spawn { motion = "static", shape = cube, position = { 3, -0.5, 0 } }
   local hits = testing.hits()
   for i = 1, 8 do
      local sphere = volley.spawn {
         shape = volley.sphere(0.5),
         position = { i / 50, 0.502, 0 },
         velocity = { 10, 0, 0 },
      }
      testing.steps(30)
      near(sphere.velocity, { 10, 0, 0 }, 1e-9)
      sphere:destroy()
   end
   equal(#hits, 0)
end)

volley.test("a slow touch is one hit, and another once they have parted", function()
   local ground = floor()
   local hits = testing.hits()
   local box = crate { position = { 0, 0.7, 0 }, mass = 2 }
   testing.run_until(2)
   equal(#hits, 1)
   local hit, speed = hits[1], math.sqrt(2 * g * 0.2)
   equal(hit.entity, box)
   equal(hit.other, ground)
   near(hit.time, speed / g, volley.dt / 4)
   near(hit.point, zero, 0.001)
   near(hit.normal, { 0, 1, 0 }, 1e-6)
   near(hit.velocity, { 0, -speed, 0 }, g * volley.dt)
   near(hit.impulse, 2 * speed, 2 * g * volley.dt * 1.01)
   box.color, box.friction = "red", 0.3
   box.velocity = { 1, 0, 0 }
   testing.run_until(3)
   equal(#hits, 1)
   box.velocity = { 0, 1, 0 }
   testing.run_until(4)
   equal(#hits, 2)
end)

volley.test("a ball that starts on the floor and leaves it has not hit it", function()
   floor()
   local hits = testing.hits()
   local sphere = ball { velocity = { 0, 2, 0 } }
   testing.steps(12)
   near(sphere.position.y, 0.11 + 0.4 - g / 50, 1e-9)
   equal(#hits, 0)
end)

volley.test("slow bodies that meet keep their momentum", function()
   volley.world.gravity = zero
   local a = crate { mass = 3, velocity = { 2, 0, 0 } }
   local b = crate { mass = 1, position = { 2, 0.5, 0 }, velocity = { -2, 0, 0 } }
   testing.run_until(1)
   near(a.velocity * 3 + b.velocity, { 4, 0, 0 }, 1e-5)
   near(a.velocity, { 1, 0, 0 }, 0.01)
end)

volley.test("bodies spawned inside one another part gently", function()
   volley.world.gravity = zero
   local bodies = {}
   for i = 1, 20 do
      bodies[i] = volley.spawn {
         shape = i % 2 == 0 and cube or volley.sphere(0.5),
         position = { 0, 0, i > 4 and 0.1 or 0 },
      }
   end
   for _ = 1, 240 do
      testing.steps(1)
      for _, body in ipairs(bodies) do
         near(body.velocity, zero, 0.2)
      end
   end
   for _, body in ipairs(bodies) do
      local place = { shape = body.shape, position = body.position, rotation = body.rotation }
      for _, found in ipairs(volley.overlap(place)) do
         if found.other ~= body then near(found.distance, 0, 0.002) end
      end
   end
end)

volley.test("a body spawned in the floor rises without a jump", function()
   floor()
   local box = crate { position = { 0, 0.1, 0 } }
   for _ = 1, 90 do
      testing.steps(1)
      assert(box.position.y < 0.501, box.position.y)
   end
   near(box.position, { 0, 0.5, 0 }, 0.005)
end)

volley.test("a platform carries what lies on it", function()
   local platform = floor { motion = "kinematic", shape = volley.box(8, 1, 8) }
   local box = crate { position = { 1, 0.5, 0 } }
   testing.run_until(1)
   equal(box.asleep, true)
   platform.velocity, platform.angular_velocity = { 0.5, 0.2, 0 }, { 0, 0.5, 0 }
   testing.run_until(1.5)
   local function place()
      return quat.axis_angle({ 0, -1, 0 }, 0.5 * (volley.time - 1))
         * (box.position - platform.position)
   end
   local before = place()
   testing.run_until(6)
   near(place(), before, 0.02)
   near(before.y, 1, 0.001)
end)

volley.test("a crushed body overlaps the press, not the floor", function()
   floor()
   local bodies = { crate(), ball { position = { 2, 0.11, 0 } } }
   crate { shape = volley.box(0.5, 0.3, 0.5), position = { 2, 0.37, 0 }, upright = true, mass = 10 }
   local press = floor {
      motion = "kinematic",
      shape = volley.box(9, 3, 9),
      position = { 0, 2.6, 0 },
      velocity = { 0, -1, 0 },
   }
   for _ = 1, 60 do
      testing.steps(1)
      near(bodies[1].position.y, 0.5, 0.003)
      near(bodies[2].position.y, 0.11, 0.003)
   end
   near(press.position.y, 1.6, 1e-9)
end)

volley.test("a lift bears any load", function()
   floor { motion = "kinematic", velocity = { 0, 1, 0 } }
   crate { mass = 1 }
   local heavy = crate { mass = 300, position = { 0, 1.6, 0 } }
   testing.run_until(3)
   near(heavy.position, { 0, 4.5, 0 }, 0.002)
end)

volley.test("an upright body does not tip", function()
   floor()
   local post = volley.spawn {
      shape = volley.capsule(0.3, 1.2),
      position = { 0, 0.9, 0 },
      upright = true,
      mass = 70,
   }
   post:apply_impulse({ 140, 0, 0 }, { 0, 1.7, 0.2 })
   post:apply_torque { 500, 0, 500 }
   testing.run_until(1)
   near(post.rotation * vec3(0, 1, 0), { 0, 1, 0 }, 1e-12)
   near(post.position, { 4 / (2 * 0.6 * g), 0.9, 0 }, 0.002)
   post.upright = false
   post:apply_impulse({ 140, 0, 0 }, post.position + vec3(0, 0.8, 0))
   testing.run_until(4)
   near(post.position.y, 0.3, 0.002)
end)

volley.test("a tumbling body keeps its energy and angular momentum", function()
   volley.world.gravity = zero
   local body =
      volley.spawn { shape = volley.box(1, 2, 3), mass = 12, angular_velocity = { 0.05, 5, 0.05 } }
   local function momentum()
      local sum = zero
      for i, axis in ipairs { vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1) } do
         local turned = body.rotation * axis
         sum = sum + turned * (turned:dot(body.angular_velocity) * (14 - i * i))
      end
      return sum
   end
   local first, flipped = momentum(), false
   local energy = first:dot(body.angular_velocity)
   for _ = 1, 600 do
      testing.steps(1)
      near(momentum():dot(body.angular_velocity), energy, 1e-8)
      near(momentum(), first, 0.005 * first:length())
      flipped = flipped or (body.rotation * vec3(0, 1, 0)).y < -0.9
   end
   equal(flipped, true)
end)

volley.test("a body can change its motion while it touches others", function()
   floor()
   local low, high = crate(), crate { position = { 0, 1.5, 0 } }
   local hits = testing.hits()
   testing.steps(5)
   for _, motion in ipairs { "static", "kinematic", "dynamic", "kinematic" } do
      low.motion = motion
      testing.steps(50)
      near(high.position, { 0, 1.5, 0 }, 0.001)
   end
   equal(#hits, 3) -- The two at the start, and the floor again once it was dynamic again.
   low.velocity = { 0, 1, 0 }
   testing.steps(60)
   near(high.position, { 0, 2.5, 0 }, 0.001)
end)

volley.test("a body passes through its owner until it has been clear", function()
   local thrower = crate { motion = "kinematic" }
   local sphere = ball { position = { 0, 0.5, 0 }, velocity = { 0, 5, 0 }, owner = thrower }
   local hits = testing.hits()
   testing.run_until(0.5)
   near(sphere.position.y, 3 - g / 8, 1e-9)
   equal(#hits, 0)
   testing.run_until(2)
   near(sphere.position.y, 1.11, 0.001)
   equal(#hits, 1)
end)

volley.contact("ice", "puck", { friction = 0.1 })

volley.test("a contact rule replaces the usual mix", function()
   floor { layer = "ice" }
   local puck = crate { layer = "puck", velocity = { 2, 0, 0 } }
   local box = crate { position = { 0, 0.5, 3 }, velocity = { 2, 0, 0 }, friction = 0.15 }
   testing.run_until(3)
   near(puck.position.x, 4 / (2 * 0.1 * g), 0.002)
   near(box.position.x, 4 / (2 * 0.3 * g), 0.002)
end)

volley.test("contacts show where a body's weight is borne", function()
   local ground, box = floor(), crate { mass = 10 }
   crate { position = { 0, 9, 5 }, gravity_scale = 0 }
   testing.run_until(1)
   local contacts, borne = volley.contacts(ground), 0
   equal(#contacts, 4)
   equal(#volley.contacts(), 4)
   for _, contact in ipairs(contacts) do
      equal(contact.a, ground)
      equal(contact.b, box)
      near(contact.normal, { 0, -1, 0 }, 1e-4)
      near(contact.point:length(), math.sqrt(0.5), 0.001)
      borne = borne + contact.impulse
   end
   near(borne, 10 * g * volley.dt, 1e-3)
end)

volley.test("a stack far from the origin is as steady as one at it", function()
   local far = vec3(9e6, 9e6, -9e6)
   floor { position = far + vec3(0, -0.5, 0) }
   crate { position = far + vec3(0, 0.5, 0) }
   local top = crate { position = far + vec3(0.2, 1.5, 0) }
   testing.run_until(2)
   near(top.position, far + vec3(0.2, 1.5, 0), 0.001)
   equal(top.asleep, true)
end)

volley.test("a body that leaves the world ends", function()
   local reasons = {}
   for _, motion in ipairs { "dynamic", "kinematic" } do
      crate {
         motion = motion,
         position = { 1e7 - 1, 0, 9 * #motion },
         velocity = { 100, 0, 0 },
         on_destroy = function(_, reason)
            reasons[#reasons + 1] = reason
         end,
      }
   end
   testing.steps(1)
   equal(table.concat(reasons, " "), "out_of_bounds out_of_bounds")
end)
