-- Joints in the soft solver: nets too dense to be solved directly, and crowds of damped mechanisms.
local mechanics = require("mechanics")
local testing = require("volley.testing")
local near, equal, at_most = testing.near, testing.equal, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local SIDE, MESH, KNOT = 26, 0.1, 0.05 -- Knots, m and kg.
local RATES = { hz = { 30, 240 } }

-- In the plane z = 0, below the origin. Its top row is joined to `rail`, if there is one.
local function net(type, rail, fields, side)
   side = side or SIDE
   volley.define("knot", { shape = volley.sphere(0.03), mass = KNOT, layer = "net" })
   local knots, joints, hangers = {}, {}, {}
   local function join(list, a, b, there)
      local def = { type = type, a = a, b = b, anchor = (a.position + there) / 2 }
      if type == "distance" then
         def.anchor, def.anchor_b = a.position, there
      end
      for name, value in pairs(fields or {}) do
         def[name] = value
      end
      table.insert(list, volley.joint(def))
   end
   for i = 0, side * side - 1 do
      local column, row = i % side, math.floor(i / side)
      local at = (X * (column - side / 2) - Y * (row + 1)) * MESH
      local knot = volley.spawn("knot", { position = at, ignores = { "net" } })
      if column > 0 then join(joints, knot, knots[i], at - X * MESH) end
      if row > 0 then join(joints, knot, knots[i + 1 - side], at + Y * MESH) end
      if row == 0 and rail then join(hangers, knot, rail, at + Y * MESH) end
      knots[i + 1] = knot
   end
   return knots, joints, hangers
end

local function rail(motion)
   return volley.spawn { motion = motion, shape = volley.box(3, 0.01, 0.01), position = Y * 0.1 }
end

local function throw(mass, speed)
   return volley.spawn {
      shape = volley.sphere(0.11),
      mass = mass,
      restitution = 0.7,
      position = vec3(0.013, -1.31, 2),
      velocity = Z * -speed,
   }
end

local function shoot(mass, distance, speed)
   return volley.spawn {
      motion = "projectile",
      response = "bounce",
      shape = volley.sphere(0.11),
      mass = mass,
      position = vec3(0.013, -1.31, distance),
      velocity = Z * -speed,
   }
end

local function widest_gap(type, joints)
   return mechanics.largest(joints, function(joint)
      return math.abs(joint.anchor:distance(joint.anchor_b) - (type == "distance" and MESH or 0))
   end)
end

for _, type in ipairs { "ball", "distance", "weld" } do
   volley.test("a net of " .. type .. " joints hangs its weight on a rising rail", function()
      local lift = rail("kinematic")
      local knots, joints, hangers = net(type, lift)
      lift.velocity = Y * 0.1
      testing.run_until(0.5)
      local impulse, before = vec3(), mechanics.momentum(knots)
      local gap = mechanics.peaks(0.5, function()
         for _, joint in ipairs(hangers) do
            impulse = impulse + joint.force * volley.dt
         end
         return widest_gap(type, joints)
      end)
      at_most(gap, 1e-3, "the widest gap")
      local weight = Y * (#knots * KNOT * g)
      near(impulse, weight * 0.5 + mechanics.momentum(knots) - before, 0.01)
      near(knots[#knots].position.y, 0.1 - SIDE * MESH, SIDE * 1e-3 / 2) -- The load tapers.
   end)
end

volley.test("a loose net catches a ball, and they keep their momentum", RATES, function()
   mechanics.weightless()
   local knots, joints = net("distance")
   local ball = throw(0.43, 25)
   local all = { ball, table.unpack(knots) }
   local hits = testing.hits()
   local energy, gap = mechanics.peaks(0.3, function()
      return mechanics.kinetic_energy(all), widest_gap("distance", joints)
   end)
   at_most(energy, 0.43 * 25 ^ 2 / 2 + 1e-9, "the energy")
   at_most(gap, 0.001, "the widest gap")
   near(mechanics.momentum(all), Z * (-0.43 * 25), 0.01)
   at_most(-ball.velocity.z, 2, "the ball's speed")
   -- The nearest knot is 13 mm to one side and 10 mm above.
   near(hits[1].time, (2 - math.sqrt(0.14 ^ 2 - 0.013 ^ 2 - 0.01 ^ 2)) / 25, 1e-3 / 25)
end)

for _, case in ipairs { { "distance", 5 }, { "distance", 50 }, { "ball", 5 } } do
   local type, mass = table.unpack(case)
   volley.test(("a net of %s joints holds as it stops %d kg"):format(type, mass), function()
      local _, joints = net(type, rail("static"))
      local ball = throw(mass, 30)
      local gap = mechanics.peaks(0.15, function()
         return widest_gap(type, joints)
      end)
      at_most(gap, 0.001, "the widest gap")
      assert(ball.velocity.z > -15, "it has been slowed")
   end)
end

volley.test("a loose net catches a projectile as it does a ball", RATES, function()
   mechanics.weightless()
   local knots = net("distance")
   local shot = shoot(0.43, 2, 25)
   testing.run_until(0.3)
   near(mechanics.momentum(knots) + shot.velocity * 0.43, Z * (-0.43 * 25), 0.05)
   at_most(-shot.velocity.z, 2, "its speed")
end)

for _, reply in ipairs { "destroy", "stick" } do
   volley.test(("a projectile in a net heeds %q at its second knot"):format(reply), function()
      mechanics.weightless()
      net("distance")
      local knots = {}
      local shot = shoot(0.43, 1, 10)
      function shot.on_hit(_, hit)
         table.insert(knots, hit.other)
         return #knots == 2 and reply or nil
      end
      testing.run_until(0.12)
      equal(#knots, 2)
      equal(shot.alive, reply == "stick")
      if shot.alive then near(shot.position:distance(knots[2].position), 0.14, 0.01) end
   end)
end

volley.test("a shot's momentum goes into a net", function()
   mechanics.weightless()
   local knots, joints = net("distance")
   testing.steps(1)
   volley.spawn {
      motion = "projectile",
      mass = 0.002,
      position = vec3(0, -1.3, 1),
      velocity = Z * -200,
   }
   local gap = mechanics.peaks(0.1, function()
      return widest_gap("distance", joints)
   end)
   at_most(gap, 0.005, "the widest gap")
   near(mechanics.momentum(knots), Z * -0.4, 1e-3)
end)

volley.test("a net of springs keeps its energy", function()
   mechanics.weightless()
   local knots, joints = net("distance", nil, { spring = { stiffness = 200 } })
   for i, knot in ipairs(knots) do
      knot.velocity = X * math.sin(i % SIDE / 4) * 0.3
   end
   local before = mechanics.kinetic_energy(knots)
   testing.run_until(3)
   local energy = mechanics.kinetic_energy(knots)
   for _, joint in ipairs(joints) do
      energy = energy + 100 * (joint.anchor:distance(joint.anchor_b) - MESH) ^ 2
   end
   near(energy / before, 1, 0.02)
end)

for _, stiffness in ipairs { 1e7, 1e9 } do
   volley.test(("a net of springs of %g N/m gains no energy"):format(stiffness), function()
      mechanics.weightless()
      local knots = net("distance", nil, { spring = { stiffness = stiffness } }, 12)
      knots[66].mass, knots[66].velocity = 1, vec3(30, 0, 40)
      local energy = mechanics.peaks(0.3, function()
         return mechanics.kinetic_energy(knots)
      end)
      at_most(energy, 50 ^ 2 / 2, "the energy")
   end)
end

-- About its middle, which flies at `velocity`.
local function spun_net(type, spin, velocity, side)
   mechanics.weightless()
   local knots = net(type, nil, nil, side)
   local middle = (knots[1].position + knots[#knots].position) / 2
   for _, knot in ipairs(knots) do
      knot.velocity, knot.angular_velocity = velocity + spin:cross(knot.position - middle), spin
   end
   return knots
end

for _, type in ipairs { "ball", "distance", "weld" } do
   volley.test("a spinning net of " .. type .. " joints does not slow down", function()
      local knots = spun_net(type, Z * 30, vec3())
      local momentum = mechanics.angular_momentum(knots)
      testing.run_until(0.5) -- It has stretched by then.
      local energy = mechanics.kinetic_energy(knots)
      testing.run_until(1.5)
      near(mechanics.kinetic_energy(knots) / energy, 1, 0.01 / 60)
      near(mechanics.angular_momentum(knots), momentum, momentum:length() * 0.01 / 60)
   end)
end

volley.test("a net spins alike however fast it flies", function()
   local flight = vec3(60, 80, 0)
   local knots = spun_net("distance", vec3(2, 1, 3), flight, 12)
   local function energy_of_spin()
      local sum = 0
      for _, knot in ipairs(knots) do
         sum = sum + KNOT * knot.velocity:distance(flight) ^ 2 / 2
      end
      return sum
   end
   local before = energy_of_spin()
   testing.run_until(4)
   near(energy_of_spin() / before, 1, 0.002)
end)

volley.test("a weight that swings on a net gains no energy", function()
   local knots = net("distance", rail("static"), nil, 12)
   knots[#knots - 5].mass = 1000 * KNOT
   volley.world.gravity = quat.axis_angle(X, 0.5) * (Y * -g)
   local before = mechanics.energy(knots)
   local gain = mechanics.peaks(8, function()
      return mechanics.energy(knots) - before
   end)
   at_most(gain, 0, "the gain in energy")
end)

volley.test("a net tears under a cannonball, and not under its own weight", RATES, function()
   local _, joints = net("distance", rail("static"), { break_force = 4 * SIDE * KNOT * g })
   testing.run_until(0.2)
   equal(#volley.joints(), #joints + SIDE)
   local ball = throw(20, 40)
   testing.run_until(0.4)
   assert(#volley.joints() < #joints + SIDE, "it has torn")
   assert(#volley.joints() > #joints * 0.8, "most of it is whole")
   at_most(ball.velocity.z, -35, "the ball's velocity")
end)

local OBSTACLES = {
   table = function()
      return volley.box(0.7)
   end,
   hill = function()
      local rows = {}
      for r = 1, 15 do
         rows[r] = {}
         for c = 1, 15 do
            rows[r][c] = 0.35 - ((r - 8) ^ 2 + (c - 8) ^ 2) / 50
         end
      end
      return volley.heightfield(rows, 0.15)
   end,
}

for _, case in ipairs { { "table", 3 }, { "table", 40 }, { "hill", 3 }, { "hill", 40 } } do
   local name, speed = table.unpack(case)
   volley.test(("a cloth that falls on a %s at %d m/s holds"):format(name, speed), RATES, function()
      local knots, joints = net("distance", nil, nil, 12)
      volley.world.gravity = Z * -g
      local front = 0.1 + speed / 20
      volley.spawn {
         motion = "static",
         shape = OBSTACLES[name](),
         position = vec3(-0.04, -0.63, -front - 0.35),
         rotation = quat.axis_angle(X, math.pi / 2),
      }
      for _, knot in ipairs(knots) do
         knot.velocity, knot.restitution = Z * -speed, 0.5
      end
      local gap = mechanics.peaks(0.05 + 1.5 / speed, function()
         return widest_gap("distance", joints)
      end)
      at_most(gap, 1e-3, "the widest gap")
      assert(mechanics.momentum(knots).z > -speed * #knots * KNOT, "it has been slowed")
   end)
end

volley.test("a net holds when a bat swings through it", RATES, function()
   local knots, joints = net("distance", rail("static"), nil, 12)
   volley.spawn {
      motion = "kinematic",
      shape = volley.box(0.06, 2, 0.06),
      position = vec3(0.03, -2, 0),
      rotation = quat.axis_angle(X, 2),
      angular_velocity = X * -30,
   }
   local gap, speed = mechanics.peaks(0.15, function()
      return widest_gap("distance", joints), knots[#knots - 5].velocity:length()
   end)
   at_most(gap, 1e-3, "the widest gap")
   assert(speed > 10, "it has been hit")
end)

volley.test("a flag holds as it is waved", function()
   local pole = rail("kinematic")
   local _, joints = net("distance", pole, nil, 14)
   local gap = mechanics.peaks(2, function()
      pole.velocity = vec3(5 * math.sin(3 * volley.time), 0, 15 * math.sin(5 * volley.time))
      return widest_gap("distance", joints)
   end)
   at_most(gap, 1e-3, "the widest gap")
end)

local CROWD = 520

-- Rods of 1 m and 3 kg, each hinged at one end, and so with an inertia of 1.0025 kg m^2.
local function hinged_rods(fields, spin)
   local joints = {}
   for i = 1, CROWD do
      local pivot = Z * i
      local def = { type = "hinge", anchor = pivot, axis = Z }
      def.a = volley.spawn {
         shape = volley.box(1, 0.1, 0.1),
         mass = 3,
         position = pivot + X / 2,
         velocity = Y * (spin / 2),
         angular_velocity = Z * spin,
      }
      for name, value in pairs(fields) do
         def[name] = value
      end
      joints[i] = volley.joint(def)
   end
   return joints
end

volley.test("damped springs in a crowd swing as they do alone", RATES, function()
   mechanics.weightless()
   local joints = hinged_rods({ spring = { stiffness = 25, damping = 1 } }, 2)
   testing.run_until(1)
   local decay = 0.5 / 1.0025
   local rate = math.sqrt(25 / 1.0025 - decay ^ 2)
   near(joints[CROWD].angle, 2 / rate * math.exp(-decay) * math.sin(rate), 0.003)
   at_most(mechanics.gap(joints), 1e-4, "the widest gap")
end)

volley.test("brakes in a crowd hold what they can, and limits stop the rest", RATES, function()
   local joints = hinged_rods({ limits = { -0.5, 0.5 }, motor = { speed = 0, max_torque = 5 } }, 0)
   joints[1].motor = { speed = 0, max_torque = 16 }
   testing.run_until(0.1)
   near(joints[2].speed, -(1.5 * g - 5) / 1.0025 * 0.1, 0.003)
   testing.run_until(0.6)
   near(joints[1].angle, 0, 1e-3)
   near(joints[1].torque.z, 1.5 * g, 0.01)
   near(joints[2].angle, -0.5, 1e-3)
   near(joints[2].speed, 0, 1e-3)
end)

volley.test("a net that is pulled past its reach stretches, and stays calm", function()
   local knots = net("ball", rail("static"))
   knots[#knots].motion = "kinematic"
   knots[#knots].velocity = vec3(3, -2, 10)
   local fastest = mechanics.peaks(0.8, function()
      return mechanics.largest(knots, function(knot)
         return knot.velocity:length()
      end)
   end)
   at_most(fastest, 60, "the fastest knot's speed")
end)

local function hammock()
   local knots, joints = net("distance", rail("static"))
   for _ = 1, SIDE do
      table.remove(knots).motion = "static"
   end
   volley.world.gravity = Z * -g
   return knots, joints
end

volley.test("a hammock bears a projectile of a hundred times a knot's mass", function()
   hammock()
   local shot = shoot(5, 0.2, 0)
   local hits = testing.hits()
   local depth = mechanics.peaks(0.6, function()
      return -shot.position.z
   end)
   at_most(depth, 0.1, "how far it has gone")
   assert(#hits > 1, "each knot that it meets is a hit")
end)

for _, motion in ipairs { "projectile", "dynamic" } do
   local function launch(mass, distance, speed)
      if motion == "projectile" then return shoot(mass, distance, speed) end
      local ball = throw(mass, speed)
      ball.position, ball.restitution = vec3(0.013, -1.31, distance), 0
      return ball
   end

   volley.test(("a hammock stops a %s ball in its first tick"):format(motion), function()
      hammock()
      local ball = launch(0.5, 0.25, 40)
      local depth = mechanics.peaks(0.1, function()
         return -ball.position.z
      end)
      at_most(depth, 0.15, "how far it has gone")
   end)

   volley.test(("a light %s ball at 800 m/s takes no knot away"):format(motion), function()
      local knots = hammock()
      testing.steps(1)
      launch(0.008, 3, 800)
      local depth = mechanics.peaks(0.05, function()
         return mechanics.largest(knots, function(knot)
            return math.abs(knot.position.z)
         end)
      end)
      at_most(depth, MESH, "how far a knot has gone")
   end)
end

volley.test("a heavy ball in a hammock opens no joint, and gains no energy", RATES, function()
   local knots, joints = hammock()
   local ball = throw(30, 0)
   ball.position, ball.restitution = vec3(0, -1.3, 0.2), 0
   local all = { ball, table.unpack(knots) }
   local before = mechanics.energy(all)
   local gain, gap = mechanics.peaks(0.8, function()
      return mechanics.energy(all) - before, widest_gap("distance", joints)
   end)
   at_most(gain, 1e-6, "the gain in energy")
   at_most(gap, 0.001, "the widest gap")
end)

for _, mass in ipairs { 0.02, 1 } do
   volley.test(("bouncy balls of %g kg open no joint of a hammock"):format(mass), function()
      local _, joints = hammock()
      local balls = {}
      for i = 1, 6 do
         balls[i] = throw(mass, 5)
         balls[i].position = vec3(0.03 * math.sin(i), -1.3 + 0.03 * math.cos(i), 0.25 * i)
      end
      local gap, depth = mechanics.peaks(0.6, function()
         return widest_gap("distance", joints),
            mechanics.largest(balls, function(ball)
               return -ball.position.z
            end)
      end)
      at_most(gap, 0.001, "the widest gap")
      at_most(depth, 0.1, "how far a ball has gone")
   end)
end

volley.test("a net of springs that is struck in its second tick gains no energy", function()
   mechanics.weightless()
   local knots, joints = net("distance", nil, { spring = { stiffness = 2e3 } }, 12)
   local ball = throw(0.03, 20)
   ball.position = vec3(0.013, -0.61, 0.5)
   local before = mechanics.kinetic_energy { ball }
   testing.steps(3)
   local energy = mechanics.kinetic_energy { ball, table.unpack(knots) }
   for _, joint in ipairs(joints) do
      energy = energy + 2e3 * (joint.distance - MESH) ^ 2 / 2
   end
   at_most(energy, before, "the energy")
end)

-- A lock keeps the second with the island solver, and on knots that never turn does nothing else.
volley.test("a jelly of springs bounces as it does when it is solved exactly", function()
   volley.spawn {
      motion = "static",
      shape = volley.box(20, 1, 20),
      position = Y * -0.5,
      friction = 0,
   }
   local tilt = quat.axis_angle(vec3(1, 2, 3):normalized(), 0.6)
   local function jelly(place)
      local knots = {}
      for i = 0, 47 do
         local at = tilt * vec3(i % 4, math.floor(i / 4) % 4, math.floor(i / 16)) * 0.3 + place
         local knot = volley.spawn { shape = volley.sphere(0.03), mass = 0.1, position = at }
         for _, other in ipairs(knots) do
            if other.position:distance(at) < 0.45 then
               volley.joint {
                  type = "distance",
                  a = knot,
                  b = other,
                  anchor_b = other.position,
                  spring = { stiffness = 3000, damping = 3 },
               }
            end
         end
         table.insert(knots, knot)
      end
      return knots
   end
   local soft, exact = jelly(Y), jelly(Y + X * 5)
   exact[22].lock = { rotation = { "x", "y", "z" } }
   local apart = mechanics.peaks(1, function()
      return math.abs(mechanics.potential_energy(soft) - mechanics.potential_energy(exact))
   end)
   at_most(apart / (48 * 0.1 * g), 0.005, "the difference in height")
end)

local function level_sheet(friction)
   volley.world.gravity = Z * -g
   return net("ball", rail("static"), { motor = { speed = 0, max_force = friction } }, 12)
end

volley.test("a sheet whose joints have the friction for it stays level", function()
   local knots = level_sheet(5)
   mechanics.sleep_within(2, knots)
   near(knots[#knots].position.z, 0, 1e-4)
end)

-- It stops where the torque of its weight about the rail is within that of twelve hangers.
volley.test("a cloth whose joints have a little friction swings down, and sleeps", function()
   local knots = level_sheet(0.15)
   mechanics.sleep_within(22, knots)
   local torque = 0
   for _, knot in ipairs(knots) do
      torque = torque + KNOT * g * (knot.position.y + MESH / 2)
   end
   at_most(math.abs(torque), 12 * 0.15, "the torque")
end)
