-- Joints, limits, motors and springs under heavy loads and hard hits.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, equal, RATES = testing.near, testing.equal, testing.RATES
local peaks, at_most = mechanics.peaks, mechanics.at_most

local g = 9.81
local WIDE_RATES = { hz = { 10, 30, 60, 240, 1000 } }
local X, Y, Z, ORIGIN = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1), vec3(0, 0, 0)

-- Hangs `count` links from the origin along `link`, which is the vector from one joint to the next.
local function chain(type, count, link, shape, mass)
   local bodies, joints = {}, {}
   for i = 1, count do
      bodies[i] = volley.spawn { shape = shape, mass = mass, position = link * (i - 0.5) }
      joints[i] =
         volley.joint { type = type, a = bodies[i], b = bodies[i - 1], anchor = link * (i - 1) }
   end
   return bodies, joints
end

volley.test("a chain does not stretch under 400 times the mass of a link", RATES, function()
   local links = chain("ball", 20, Y * -0.25, volley.capsule(0.03, 0.19), 0.2)
   local weight = volley.spawn { shape = volley.sphere(0.25), mass = 80, position = Y * -5.25 }
   volley.joint { type = "ball", a = weight, b = links[20], anchor = Y * -5 }
   local stretch = peaks(10, function()
      return weight.position:distance(Y * -5.25)
   end)
   at_most(stretch, 1e-3, "the stretch")
end)

volley.test("a welded boom is rigid, and reports the load at its root", RATES, function()
   local blocks, welds = chain("weld", 10, X * 0.5, volley.box(0.5, 0.2, 0.2), 1)
   local sag = peaks(10, function()
      return blocks[10].position:distance(X * 4.75)
   end)
   at_most(sag, 1e-3, "the sag")
   near(welds[1].force, Y * 10 * g, 0.01)
   near(welds[1].torque, Z * 10 * g * 2.5, 0.01)
end)

volley.test("hanging beads take no more energy than a baseball brings", RATES, function()
   local bodies, joints = chain("ball", 3, Y * -0.1, volley.sphere(0.01), 0.1)
   bodies[4] = volley.spawn {
      shape = volley.sphere(0.037),
      mass = 0.145,
      position = { -0.3, -0.146, 0.001 },
      velocity = X * 40,
   }
   local hits, start = testing.hits(), mechanics.energy(bodies)
   local energy, gap = peaks(1, function()
      return mechanics.energy(bodies), mechanics.gap(joints)
   end)
   assert(#hits > 0)
   at_most(energy, start + 1e-6, "the energy")
   at_most(gap, 1e-3, "the gap")
end)

-- Ten parts that all move at `velocity`. Gives their joints.
local function ragdoll(velocity)
   local function part(shape, position, mass)
      return volley.spawn { shape = shape, position = position, mass = mass, velocity = velocity }
   end
   local function attach(parent, shape, position, mass, anchor, limits)
      local limb, hinged = part(shape, position, mass), type(limits) == "table"
      volley.joint {
         type = hinged and "hinge" or "ball",
         a = limb,
         b = parent,
         anchor = anchor,
         axis = hinged and X or nil,
         limits = limits,
      }
      return limb
   end
   local torso = part(volley.box(0.36, 0.6, 0.2), Y * 1.2, 35)
   attach(torso, volley.sphere(0.11), Y * 1.63, 5, Y * 1.5, 0.7)
   for side = -1, 1, 2 do
      local out, hip = X * 0.25 * side, X * 0.1 * side
      local arm = attach(torso, volley.capsule(0.045, 0.2), out + Y * 1.3, 2, out + Y * 1.45, 1.5)
      attach(arm, volley.capsule(0.04, 0.22), out + Y, 1.5, out + Y * 1.15, { 0, 2.4 })
      local leg = attach(torso, volley.capsule(0.07, 0.3), hip + Y * 0.675, 8, hip + Y * 0.9, 1.2)
      attach(leg, volley.capsule(0.055, 0.34), hip + Y * 0.225, 4, hip + Y * 0.45, { -2.4, 0 })
   end
   return volley.joints()
end

local function past_limit(joint)
   local limits = joint.limits
   return mechanics.max(joint.angle - limits.max, limits.min - joint.angle)
end

volley.test("a ragdoll that clips a post at 100 m/s keeps its joints and limits", RATES, function()
   props.floor { shape = volley.box(4000, 1, 4000), position = Y * -1.5 }
   props.floor { shape = volley.box(1, 6, 1), position = { 0.7, 1, -2 } }
   local joints = ragdoll(Z * -100)
   local gap, past = peaks(3, function()
      return mechanics.gap(joints), mechanics.largest(joints, past_limit)
   end)
   at_most(gap, 3e-3, "the gap") -- 1% of the shortest limb.
   at_most(past, 0.01, "the angle past a limit")
end)

volley.test("a motor turns a propeller at 300 rad/s", RATES, function()
   local blade = volley.spawn { shape = volley.box(1, 0.02, 0.05), mass = 1 }
   local hinge = volley.joint { type = "hinge", a = blade, axis = Y, motor = 300 }
   testing.run_until(1)
   near(blade.angular_velocity, Y * 300, 0.3)
   near(hinge.angle, 300, 0.3)
end)

volley.test("a brake holds a lift through hail", RATES, function()
   local lift = volley.spawn { shape = volley.box(1, 0.05, 1), mass = 5 }
   volley.joint { type = "slider", a = lift, axis = Y, motor = { speed = 0, max_force = 1e5 } }
   local hits = testing.hits()
   volley.every(0.01, function()
      volley.spawn {
         shape = volley.sphere(0.005),
         mass = 0.001,
         restitution = 0.5,
         lifetime = 0.1,
         position = { math.random() * 0.6 - 0.3, 0.5, math.random() * 0.6 - 0.3 },
         velocity = Y * -10,
      }
   end)
   testing.run_until(3)
   assert(#hits > 250)
   near(lift.position, ORIGIN, 1e-4)
end)

volley.test("a sprung buffer returns a ball at the speed that they shared", RATES, function()
   mechanics.weightless()
   local plate = volley.spawn { shape = volley.box(0.02, 0.3, 0.3), mass = 0.1 }
   volley.joint { type = "slider", a = plate, axis = X, spring = { stiffness = 1000 } }
   local ball = volley.spawn {
      shape = volley.sphere(0.05),
      mass = 1,
      position = X * -0.07,
      velocity = X * 10,
   }
   local travel = peaks(1, function()
      return plate.position.x
   end)
   local shared = 10 / 1.1
   at_most(travel, 1.01 * shared * math.sqrt(1.1 / 1000), "the spring's travel")
   near(ball.velocity, X * -shared, 0.01 * shared)
end)

volley.test("a weld breaks just above the moment that it bears", RATES, function()
   local function bracket(position, torque)
      local beam = volley.spawn { shape = volley.box(2, 0.1, 0.1), mass = 5, position = position }
      return volley.joint { type = "weld", a = beam, anchor = position - X, break_torque = torque }
   end
   local strong, weak = bracket(ORIGIN, 1.01 * 5 * g), bracket(Z, 0.99 * 5 * g)
   testing.run_until(1)
   equal(strong.alive, true)
   equal(weak.alive, false)
end)

-- The ball stops dead, so the joint takes its 10 N s, which is 600 N for 1/60 s.
volley.test("a hit breaks a joint by its mean load over 1/60 s", WIDE_RATES, function()
   mechanics.weightless()
   local function target(position, strength, distance)
      local plate =
         volley.spawn { shape = volley.box(0.1, 0.5, 0.5), mass = 1, position = position }
      props.ball { mass = 1, position = position - X * distance, velocity = X * 10 }
      return volley.joint { type = "weld", a = plate, break_force = strength }
   end
   local strong, weak = {}, {}
   for i = 1, 12 do -- At all moments of a step.
      strong[i] = target(Y * i, 612, 0.5 + 0.087 * i)
      weak[i] = target(Y * i + Z, 588, 0.5 + 0.087 * i)
   end
   testing.run_until(0.3)
   for i = 1, 12 do
      equal(strong[i].alive, true)
      equal(weak[i].alive, false)
   end
end)

-- Two such hits add up if they come within 1/60 s, wherever the ticks fall.
volley.test("hits break a joint together only within 1/60 s", WIDE_RATES, function()
   mechanics.weightless()
   local function target(position, first, interval)
      local plate = volley.spawn { shape = volley.box(0.1, 1, 0.5), mass = 1, position = position }
      for i, time in ipairs { first, first + interval } do
         local start = position + Y * 0.4 * (i - 1.5) - X * (0.16 + 10 * time)
         props.ball { mass = 1, position = start, velocity = X * 10 }
      end
      return volley.joint { type = "weld", a = plate, break_force = 900 }
   end
   local apart, together = {}, {}
   for i = 1, 12 do
      apart[i] = target(Y * 2 * i, 0.0087 * i, 0.022)
      together[i] = target(Y * 2 * i + Z, 0.0087 * i, 0.012)
   end
   testing.run_until(0.3)
   for i = 1, 12 do
      equal(apart[i].alive, true)
      equal(together[i].alive, false)
   end
end)

for _, speed in ipairs { 1, 30, 1000 } do
   volley.test(("limits are hard stops at %g m/s"):format(speed), RATES, function()
      mechanics.weightless()
      local joints = {}
      for i, type in ipairs { "hinge", "ball", "slider", "distance" } do
         local pivot, linear = Z * 10 * i, i > 2
         local body = volley.spawn {
            shape = volley.box(1, 0.1, 0.1),
            position = pivot + X * 0.5,
            velocity = (linear and X or Y) * speed,
            angular_velocity = linear and ORIGIN or Z * 2 * speed,
         }
         local axis = type == "hinge" and Z or (type ~= "distance" and X or nil)
         joints[i] =
            volley.joint { type = type, a = body, anchor = pivot, axis = axis, limits = 0.8 }
      end
      local function position(joint)
         return joint.angle or joint.distance
      end
      local furthest = peaks(1, function()
         return mechanics.largest(joints, position)
      end)
      at_most(furthest, 0.801, "the furthest joint")
      for _, joint in ipairs(joints) do
         near(position(joint), 0.8, 1e-3)
         near(joint.a.velocity, ORIGIN, 1e-3 * speed)
      end
   end)
end

-- Let go level, a pendulum pulls with three times its weight at the bottom.
volley.test("a pendulum's rod breaks just above its greatest tension", WIDE_RATES, function()
   local function rod(pivot, strength)
      local bob = props.ball { mass = 1, position = pivot + X }
      return volley.joint { type = "distance", a = bob, anchor = pivot, break_force = strength }
   end
   local strong, weak = rod(ORIGIN, 1.01 * 3 * g), rod(Z, 0.99 * 3 * g)
   testing.run_until(2)
   equal(strong.alive, true)
   equal(weak.alive, false)
end)

-- It falls 4 m, and keeps the three fifths of its speed that are across the rope.
volley.test("a rope that snaps taut stops only the motion along it", RATES, function()
   local bob = props.ball { mass = 1, position = X * 3 }
   volley.joint { type = "distance", a = bob, anchor = ORIGIN, limits = 5 }
   testing.run_until(1.5)
   near(mechanics.energy { bob }, -4 * g * (1 - 0.6 ^ 2), 0.01)
end)

volley.test("a brake stops a flywheel in the angle that its energy pays for", RATES, function()
   local flywheel =
      volley.spawn { shape = volley.cylinder(0.5, 0.1), mass = 8, angular_velocity = Y * 1000 }
   local energy, brake = mechanics.energy { flywheel }, { speed = 0, max_torque = 700 }
   local hinge = volley.joint { type = "hinge", a = flywheel, axis = Y, motor = brake }
   testing.run_until(2)
   near(hinge.speed, 0, 1e-6)
   near(hinge.angle, energy / 700, 0.5)
end)

volley.test("a cannonball takes from a brittle wall only the bricks in its way", function()
   volley.spawn { motion = "static", shape = volley.box(10, 1, 10), position = Y * -1.9 }
   local function weld(a, b)
      local anchor = (a.position + b.position) / 2
      volley.joint {
         type = "weld",
         a = a,
         b = b,
         anchor = anchor,
         break_force = 3000,
         break_torque = 600,
      }
   end
   local bricks = {}
   for i = 0, 14 * 14 - 1 do
      local column, row = i % 14, math.floor(i / 14)
      local at = vec3(column - 6.5, row - 6.5, 0) * 0.2
      bricks[i] = volley.spawn { shape = volley.box(0.2), mass = 2, position = at }
      if column > 0 then weld(bricks[i], bricks[i - 1]) end
      if row > 0 then weld(bricks[i], bricks[i - 14]) end
   end
   testing.steps(2)
   local ball = volley.spawn {
      shape = volley.sphere(0.3),
      mass = 200,
      position = { 0, 0, -1 },
      velocity = { 0, 0, 40 },
   }
   testing.steps(1)
   -- It shares its momentum with the four that it meets first, and with at most sixteen.
   local most, least = 40 * 200 / (200 + 4 * 2), 40 * 200 / (200 + 16 * 2)
   near(ball.velocity.z, (most + least) / 2, (most - least) / 2)
end)

volley.test("a joint of no strength breaks at the first load", function()
   mechanics.weightless()
   local joints = {}
   for i = 1, 2 do
      local box = volley.spawn { shape = volley.box(1), position = X * 3 * i }
      joints[i] = volley.joint { type = "weld", a = box, break_force = 0 }
   end
   joints[1].a:apply_impulse(X)
   volley.spawn { shape = volley.sphere(0.1), position = X * 6 + Z * 2, velocity = Z * -100 }
   testing.steps(2)
   equal(#volley.joints(), 0)
end)
