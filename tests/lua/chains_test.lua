-- Chains under great tension: stretched straight, or snapped taut by something heavy and fast.
local mechanics = require("mechanics")
local testing = require("volley.testing")
local near, RATES = testing.near, testing.RATES
local peaks, at_most = mechanics.peaks, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)

-- Planks of 10 kg and 0.5 m, along a parabola whose ends are fixed.
local function bridge(count, sag)
   local function at(i)
      return vec3(i / 2, -4 * sag * i / count * (1 - i / count), 0)
   end
   local planks, hinges = {}, {}
   for i = 1, count do
      local span = at(i) - at(i - 1)
      planks[i] = volley.spawn {
         shape = volley.box(0.48, 0.08, 2),
         mass = 10,
         position = at(i) - span / 2,
         rotation = quat.axis_angle(Z, math.atan(span.y, span.x)),
      }
      hinges[i] = volley.joint {
         type = "hinge",
         a = planks[i],
         b = planks[i - 1],
         anchor = at(i - 1),
         axis = Z,
      }
   end
   hinges[count + 1] =
      volley.joint { type = "hinge", a = planks[count], anchor = at(count), axis = Z }
   return planks, hinges
end

-- Runs for that long, and checks that the joints stay closed and that energy never rises by more
-- than that many joules.
local function hold(seconds, bodies, joints, most_gain)
   local rise = mechanics.energy_rise(bodies)
   local gap, gain = peaks(seconds, function()
      return mechanics.gap(joints), rise()
   end)
   at_most(gap, 1e-3, "the gap")
   at_most(gain, most_gain, "the gain of energy")
end

for _, mass in ipairs { 80, 10000 } do
   volley.test(("a straight bridge catches %d kg, and sleeps"):format(mass), RATES, function()
      local bodies, hinges = bridge(9, 0)
      local crate = volley.spawn { shape = volley.box(0.4), mass = mass, position = { 2.25, 1, 0 } }
      table.insert(bodies, crate)
      hold(1, bodies, hinges, mass * g * 1e-3)
      mechanics.sleep_within(5, bodies)
      near(crate.position.y, 0.24, 0.012 * 4.5)
      -- By moments about the fifth hinge, for the four planks before it.
      local weight, sag = (mass + 90) * g, -hinges[5].anchor.y
      near(hinges[1].force.y, weight / 2, 0.01 * weight)
      local thrust = (weight / 2 * 2 - 40 * g * 1) / sag
      near(-hinges[1].force.x, thrust, 0.02 * thrust)
   end)
end

volley.test("planks that are tied at their corners hold 400 times their mass", RATES, function()
   local bodies, joints = {}, {}
   local function tie(a, b, x)
      for _, z in ipairs { -0.7, 0.7 } do
         table.insert(joints, volley.joint { type = "ball", a = a, b = b, anchor = { x, 0, z } })
      end
   end
   for i = 1, 20 do
      local shape, position = volley.box(0.46, 0.05, 1.5), X * (i / 2 - 0.25)
      bodies[i] = volley.spawn { shape = shape, mass = 5, position = position }
      tie(bodies[i], bodies[i - 1], (i - 1) / 2)
   end
   tie(bodies[20], nil, 10)
   bodies[21] = volley.spawn { shape = volley.box(0.6), mass = 2000, position = { 4, 1, 0.4 } }
   hold(1, bodies, joints, 2000 * g * 1e-3)
   mechanics.sleep_within(5, bodies)
   near(bodies[21].position.y, 0.325, 0.1)
end)

volley.test("bolas that whirl at 545 rad/s keep their energy and momenta", RATES, function()
   mechanics.weightless()
   local bodies, joints, spin = {}, {}, Y * 545
   for i = 0, 11 do
      local is_ball, position = i % 11 == 0, X * (0.1 * i - 0.55)
      bodies[i + 1] = volley.spawn {
         shape = is_ball and volley.sphere(0.05) or volley.box(0.1, 0.005, 0.005),
         mass = is_ball and 5 or 0.005,
         position = position,
         velocity = X * 100 + spin:cross(position),
         angular_velocity = spin,
         only = {},
      }
      if i > 0 then
         local anchor = position - X * 0.05
         joints[i] =
            volley.joint { type = "ball", a = bodies[i + 1], b = bodies[i], anchor = anchor }
      end
   end
   local energy, momentum = mechanics.energy(bodies), mechanics.momentum(bodies)
   local angular = mechanics.angular_momentum(bodies)
   hold(0.2, bodies, joints, 1e-4 * energy)
   near(mechanics.energy(bodies), energy, 1e-3 * energy)
   near(mechanics.momentum(bodies), momentum, 1e-3)
   near(mechanics.angular_momentum(bodies), angular, 1e-3 * angular:length())
end)

volley.test("a straight rope stops a bead at 100 m/s, and holds it", RATES, function()
   local beads, ropes = {}, {}
   for i = 1, 7 do
      beads[i] = volley.spawn { shape = volley.sphere(0.05), mass = 0.1, position = X * i }
      local anchor = i == 1 and vec3() or nil
      ropes[i] = volley.joint {
         type = "distance",
         a = beads[i],
         b = beads[i - 1],
         anchor = anchor,
         limits = 1,
      }
   end
   ropes[8] = volley.joint { type = "distance", a = beads[7], anchor = X * 8, limits = 1 }
   beads[3].mass, beads[3].velocity = 100, vec3(0, -80, 60)
   local longest = peaks(0.5, function()
      return mechanics.largest(ropes, function(rope)
         return rope.distance
      end)
   end)
   near(longest, 1, 1e-3)
   mechanics.sleep_within(10, beads)
end)

volley.test("a string that a spring keeps taut rings on", RATES, function()
   mechanics.weightless()
   local tension, stiffness = 400, 100
   local bead = volley.spawn { shape = volley.sphere(0.02), mass = 1, position = X }
   local tail = volley.spawn { shape = volley.sphere(0.02), mass = 0.01, position = X * 2 }
   volley.joint { type = "distance", a = bead, anchor = vec3() }
   volley.joint { type = "distance", a = tail, b = bead }
   volley.joint {
      type = "slider",
      a = tail,
      axis = X,
      spring = { stiffness = stiffness, rest = tension / stiffness },
   }
   bead.velocity = Y * 0.1
   testing.run_until(2)
   local amplitude = peaks(1, function()
      return math.abs(bead.position.y)
   end)
   near(amplitude, 0.1 / math.sqrt(2 * tension), 1e-4)
end)

for _, case in ipairs { { 10, 300 }, { 100, 1000 } } do
   local mass, speed = table.unpack(case)
   volley.test(("%d kg at %d m/s snaps a slack chain taut"):format(mass, speed), RATES, function()
      local function at(i)
         return vec3(i % 2 * 0.1, -0.17 * i, i % 3 * 0.01)
      end
      local bodies, joints = {}, {}
      for i = 1, 10 do
         local span = at(i) - at(i - 1)
         local along = span:normalized()
         bodies[i] = volley.spawn {
            shape = volley.box(span:length(), 0.03, 0.03),
            mass = 0.1,
            position = at(i) - span / 2,
            rotation = quat.axis_angle(X:cross(along):normalized(), math.acos(along.x)),
            only = {},
         }
      end
      bodies[11] = volley.spawn {
         shape = volley.sphere(0.15),
         mass = mass,
         position = at(10) - Y * 0.15,
         velocity = vec3(0.3, -1, 0) * speed,
         only = {},
      }
      for i, body in ipairs(bodies) do
         joints[i] = volley.joint { type = "ball", a = body, b = bodies[i - 1], anchor = at(i - 1) }
      end
      hold(0.1, bodies, joints, 1e-4 * mass * speed ^ 2 / 2)
   end)
end

volley.test("a ball of ten tons at 300 m/s does not open a bridge", RATES, function()
   local bodies, hinges = bridge(20, 0.1)
   table.insert(
      bodies,
      volley.spawn {
         shape = volley.sphere(0.5),
         mass = 10000,
         position = { 4.75, 0.6, 0.1 },
         velocity = Y * -300,
         restitution = 0,
      }
   )
   hold(0.1, bodies, hinges, 1e-4 * 10000 * 300 ^ 2 / 2)
   at_most(-bodies[#bodies].position.y, -0.3, "the ball's depth")
end)

-- Throws 300 to 1,000 kg from above at one of `bodies`, from `first_crate` on.
local function hold_under_ball(bodies, joints, first_crate, speed, is_bouncy)
   testing.steps(20)
   local target = bodies[math.random(first_crate, #bodies)]
   local velocity = vec3(math.random() - 0.5, -1, 0) * speed
   local ball = volley.spawn {
      shape = volley.sphere(0.15),
      mass = 300 + 700 * math.random(),
      position = target.position - velocity:normalized(),
      velocity = velocity,
      restitution = is_bouncy and 0.5 or 0,
   }
   table.insert(bodies, ball)
   hold(0.5, bodies, joints, 0.01 * mechanics.kinetic_energy { ball })
end

for seed = 1, 12 do
   volley.test(("a wrecking ball adds no energy to a loaded bridge, %d"):format(seed), function()
      math.randomseed(seed)
      local bodies, hinges = bridge(16, seed % 2 == 0 and 0.1 or 0.8)
      for i = 0, 63 do
         local plank = bodies[i % 16 + 1]
         plank.mass = 2
         bodies[17 + i] = volley.spawn {
            shape = volley.box(0.3),
            mass = 1,
            position = plank.position
               + plank.rotation * vec3(0, 0.19, math.floor(i / 16) * 0.4 - 0.6),
            rotation = plank.rotation,
         }
      end
      hold_under_ball(bodies, hinges, 17, 4 * 1.5 ^ seed, seed % 3 == 0)
   end)
end

for seed = 1, 8 do
   volley.test(("a wrecking ball adds no energy to a tray on a chain, %d"):format(seed), function()
      math.randomseed(seed)
      local bodies, joints = {}, {}
      for i = 1, 11 do
         local anchor = Y * (6.3 - 0.3 * i)
         bodies[i] = volley.spawn {
            shape = i <= 10 and volley.box(0.05, 0.28, 0.05) or volley.box(3, 0.1, 3),
            mass = i <= 10 and 0.5 or 2,
            position = i <= 10 and anchor - Y * 0.15 or Y * -0.05,
         }
         joints[i] =
            volley.joint { type = "ball", a = bodies[i], b = bodies[i - 1], anchor = anchor }
      end
      for i = 0, 49 do
         local place = vec3(i % 5 - 2, 0, math.floor(i / 5) % 5 - 2) * 0.33
         local position = place + Y * (0.15 + 0.3 * math.floor(i / 25))
         bodies[12 + i] = volley.spawn { shape = volley.box(0.3), mass = 10, position = position }
      end
      hold_under_ball(bodies, joints, 12, 6 * 1.5 ^ seed, seed % 3 == 0)
   end)
end

volley.test("480 crates come to rest on a bridge", function()
   local bodies, hinges = bridge(20, 0.1)
   for i = 1, 20 do
      for k = 0, 23 do
         local place = vec3(0, 0.24 + 0.4 * math.floor(k / 4), (k % 4 - 1.5) * 0.45)
         table.insert(
            bodies,
            volley.spawn {
               shape = volley.box(0.4),
               mass = 10,
               position = bodies[i].position + bodies[i].rotation * place,
               rotation = bodies[i].rotation,
            }
         )
      end
   end
   mechanics.sleep_within(3, bodies)
   at_most(mechanics.gap(hinges), 1e-3, "the gap")
   near(hinges[1].force.y, 2500 * g, 50 * g)
end)

for _, motion in ipairs { "projectile", "dynamic" } do
   volley.test(("a chain of 400 links holds when a %s ball hits it"):format(motion), function()
      local links, joints = {}, {}
      for i = 1, 400 do
         links[i] =
            volley.spawn { shape = volley.sphere(0.04), mass = 0.1, position = Y * -0.1 * i }
         joints[i] = volley.joint {
            type = "ball",
            a = links[i],
            b = links[i - 1],
            anchor = Y * (0.05 - 0.1 * i),
         }
      end
      volley.spawn {
         motion = motion,
         shape = volley.sphere(0.035),
         mass = 5,
         position = vec3(0, -20.01, 0.6),
         velocity = Z * -30,
      }
      local gap = peaks(0.05, function()
         return mechanics.gap(joints)
      end)
      at_most(gap, 1e-3, "the gap")
      at_most(links[200].position.z, -0.05, "the place of the link that was hit")
   end)
end

volley.test("a ball bounces off 201 welded cubes as off one rod", function()
   mechanics.weightless()
   volley.define("elastic", { restitution = 1, friction = 0 })
   local last
   for i = -100, 100 do
      local cube = volley.spawn(
         "elastic",
         { shape = volley.box(0.09), mass = 10 / 201, position = X * i / 10 }
      )
      if last then volley.joint { type = "weld", a = cube, b = last } end
      last = cube
   end
   local ball = volley.spawn(
      "elastic",
      { shape = volley.sphere(0.02), mass = 2, position = Z * -0.5, velocity = Z * 10 }
   )
   testing.run_until(0.1)
   near(ball.velocity, Z * 10 * (2 - 10) / (2 + 10), 0.02)
end)
