-- Laws that hold for any mechanism, tried on random ones. A seed gives the same one at each rate.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, peaks, at_most = testing.near, mechanics.peaks, mechanics.at_most

local SEEDS = 4
local X, Y, ORIGIN = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 0)
local MAX_GAP = 1e-3
-- The share by which energy may rise where it can only be kept or lost.
local MAX_GAIN = 1e-3

local function property(name, check)
   for seed = 1, SEEDS do
      volley.test(("%s, seed %d"):format(name, seed), testing.RATES, function()
         math.randomseed(seed)
         check()
      end)
   end
end

local function uniform(low, high)
   return low + (high - low) * math.random()
end

-- As likely in one decade as in another.
local function magnitude(low, high)
   return low * (high / low) ^ math.random()
end

local function pick(list)
   return list[math.random(#list)]
end

local function direction()
   local height = uniform(-1, 1)
   return quat.axis_angle(Y, uniform(0, 2 * math.pi)) * X * math.sqrt(1 - height ^ 2) + Y * height
end

local function solid(size, position, fields)
   local function side()
      return size * uniform(0.2, 1)
   end
   fields = fields or { only = {} }
   fields.shape = pick {
      volley.box(side(), side(), side()),
      volley.sphere(side() / 2),
      volley.cylinder(side() / 2, side()),
   }
   fields.position, fields.mass = position, magnitude(0.1, 100)
   fields.rotation = quat.axis_angle(direction(), uniform(0, math.pi))
   return volley.spawn(fields)
end

-- Links that wander from the origin, to which the first is joined if it `hangs`. They pass through
-- all but the layer "shot".
local function chain(count, types, hangs)
   local bodies, joints, point, length = {}, {}, ORIGIN, magnitude(0.1, 1)
   for i = 1, count do
      local link = direction() * length
      bodies[i] = solid(length, point + link / 2, { only = { "shot" } })
      if hangs or i > 1 then
         joints[#joints + 1] = volley.joint {
            type = pick(types),
            a = bodies[i],
            b = bodies[i - 1],
            anchor = point,
            axis = direction(),
         }
      end
      point = point + link
   end
   return bodies, joints, length
end

-- Sets them turning about the origin as one, which no joint between them resists.
local function spin_together(bodies, spin)
   for _, body in ipairs(bodies) do
      body.velocity, body.angular_velocity = spin:cross(body.position), spin
   end
end

-- Takes away the motion of their centre of mass, whose energy would hide an error in the rest.
local function stop_drift(bodies)
   local mass = 0
   for _, body in ipairs(bodies) do
      mass = mass + body.mass
   end
   local drift = mechanics.momentum(bodies) / mass
   for _, body in ipairs(bodies) do
      body.velocity = body.velocity - drift
   end
   return mass
end

-- For bodies on which nothing acts from outside. Gives the least energy that they had, as a share
-- of what they began with.
local function check_isolated(bodies, joints, seconds)
   local mass = stop_drift(bodies)
   local energy, angular_momentum = mechanics.energy(bodies), mechanics.angular_momentum(bodies)
   local most, negated_least, gap, momentum, angular_drift = peaks(seconds, function()
      local share = mechanics.energy(bodies) / energy
      return share,
         -share,
         mechanics.gap(joints),
         mechanics.momentum(bodies):length(),
         mechanics.angular_momentum(bodies):distance(angular_momentum)
   end)
   at_most(gap, MAX_GAP, "the gap")
   at_most(momentum, 1e-6 * math.sqrt(2 * mass * energy), "the momentum")
   at_most(angular_drift / angular_momentum:length(), 0.01, "the change of angular momentum")
   at_most(most - 1, MAX_GAIN, "the gain of energy")
   return -negated_least
end

-- Gives the most energy that it gained and lost, as shares of the most that it had in motion.
local function swing_pendulum(links)
   local bodies, joints = chain(links, { "ball", "hinge" }, true)
   local start = mechanics.energy(bodies)
   local gain, loss, swing, gap = peaks(10, function()
      local change = mechanics.energy(bodies) - start
      return change, -change, mechanics.kinetic_energy(bodies), mechanics.gap(joints)
   end)
   at_most(gap, MAX_GAP, "the gap")
   return gain / swing, loss / swing
end

property("a pendulum keeps its energy", function()
   at_most(mechanics.max(swing_pendulum(1)), 0.01, "the change of energy")
end)

property("a pendulum of several links keeps its energy", function()
   local gain, loss = swing_pendulum(math.random(2, 4))
   at_most(gain, MAX_GAIN, "the gain of energy")
   at_most(loss, 0.01, "the loss of energy")
end)

property("a chain that tumbles in space keeps its energy and momenta", function()
   mechanics.weightless()
   local bodies, joints = chain(math.random(3, 8), { "ball", "hinge", "weld" })
   spin_together(bodies, direction() * magnitude(1, 30))
   near(check_isolated(bodies, joints, 2), 1, 0.01)
end)

property("a jointed pair that spins fast keeps its energy and momenta", function()
   mechanics.weightless()
   local bodies, joints = chain(2, { "ball", "hinge", "weld" })
   bodies[2].mass = bodies[1].mass * pick { 1, 30, 1000 }
   spin_together(bodies, direction() * pick { 100, 300, 1000 })
   near(check_isolated(bodies, joints, 0.5), 1, 0.01)
end)

-- Aims at the centre of `target` from that far away. Gives the shot and its time of flight.
local function shoot(target, radius, distance)
   local aim, speed = direction(), pick { 10, 100, 1000 }
   local shot = volley.spawn {
      shape = volley.sphere(radius),
      layer = "shot",
      mass = magnitude(0.01, 1),
      restitution = pick { 0, 0.5, 1 },
      position = target.position - aim * distance,
      velocity = aim * speed,
   }
   return shot, distance / speed
end

property("a chain that is shot in space keeps its momenta and gains no energy", function()
   mechanics.weightless()
   local bodies, joints, length = chain(math.random(2, 6), { "ball", "hinge", "weld" })
   local hits = testing.hits()
   local shot, flight = shoot(pick(bodies), length / 20, 10 * length)
   bodies[#bodies + 1] = shot
   check_isolated(bodies, joints, flight + 0.3)
   assert(#hits > 0)
end)

property("a hanging chain that is shot holds together and gains no energy", function()
   local bodies, joints, length = chain(math.random(2, 6), { "ball", "hinge" }, true)
   local hits = testing.hits()
   bodies[#bodies + 1] = shoot(pick(bodies), length / 20, length)
   local start, brought = mechanics.energy(bodies), mechanics.kinetic_energy(bodies)
   local most, gap = peaks(0.5, function()
      return mechanics.energy(bodies), mechanics.gap(joints)
   end)
   assert(#hits > 0)
   at_most(gap, MAX_GAP, "the gap")
   at_most((most - start) / brought, MAX_GAIN, "the gain of energy")
end)

property("a chain that falls on a floor gains no energy", function()
   local bodies, joints, length = chain(math.random(2, 6), { "ball", "hinge", "weld" })
   local depth = (#bodies + 1) * length
   props.floor { layer = "shot", position = Y * (-depth - 0.5), restitution = pick { 0, 0.5 } }
   local rise = mechanics.energy_rise(bodies)
   local gain, fall, gap = peaks(3, function()
      return rise(), mechanics.kinetic_energy(bodies), mechanics.gap(joints)
   end)
   at_most(gap, MAX_GAP, "the gap")
   at_most(gain / fall, 0.01, "the gain of energy")
end)

-- Gravity has no torque about the vertical through the pivot, nor about the top's own axis.
property("a top on a pivot keeps its energy, its spin and its upright momentum", function()
   local radius, spin = magnitude(0.02, 0.5), pick { 10, 100, 1000 }
   local rotation = quat.axis_angle(X, uniform(0.1, 1.2))
   local top = volley.spawn {
      shape = volley.cylinder(radius, radius * uniform(0.1, 1)),
      position = rotation * Y * radius * uniform(0.3, 2),
      rotation = rotation,
      angular_velocity = rotation * Y * spin,
   }
   local pivot = volley.joint { type = "ball", a = top, anchor = ORIGIN }
   local energy, momentum = mechanics.energy { top }, mechanics.angular_momentum({ top }).y
   local drift, upright, axial, gap = peaks(2, function()
      return math.abs(mechanics.energy { top } / energy - 1),
         math.abs(mechanics.angular_momentum({ top }).y / momentum - 1),
         math.abs(top.angular_velocity:dot(top.rotation * Y) / spin - 1),
         mechanics.gap { pivot }
   end)
   at_most(gap, MAX_GAP, "the gap")
   at_most(drift, 0.01, "the change of energy")
   at_most(upright, 0.01, "the change of upright momentum")
   at_most(axial, 0.01, "the change of spin")
end)

property("bodies on undamped springs keep their energy and momenta", function()
   mechanics.weightless()
   local bodies, springs = { solid(0.3, ORIGIN) }, {}
   for i = 2, math.random(2, 5) do
      local a, b = solid(0.3, bodies[i - 1].position + direction()), bodies[i - 1]
      local rate = 2 * math.pi * magnitude(0.5, 30)
      a.velocity, a.angular_velocity = direction() * 0.5, direction() * 3
      local stiffness = rate ^ 2 / (1 / a.mass + 1 / b.mass)
      bodies[i] = a
      springs[i - 1] = volley.joint {
         type = "distance",
         a = a,
         b = b,
         anchor = a.position + direction() * 0.05,
         anchor_b = b.position + direction() * 0.05,
         spring = { stiffness = stiffness, rest = uniform(0.95, 1.05) },
      }
   end
   local function energy()
      local sum = mechanics.energy(bodies)
      for _, joint in ipairs(springs) do
         local stretch = joint.anchor:distance(joint.anchor_b) - joint.spring.rest
         sum = sum + joint.spring.stiffness * stretch ^ 2 / 2
      end
      return sum
   end
   local mass = stop_drift(bodies)
   local start, angular_momentum = energy(), mechanics.angular_momentum(bodies)
   local drift = peaks(5, function()
      return math.abs(energy() / start - 1)
   end)
   at_most(drift, 0.01, "the change of energy")
   near(mechanics.momentum(bodies), ORIGIN, 1e-6 * math.sqrt(2 * mass * start))
   near(mechanics.angular_momentum(bodies), angular_momentum, 0.01 * angular_momentum:length())
end)

for _, motion in ipairs { "dynamic", "projectile" } do
   property(motion .. " balls drive a light chain into a free wall, and keep momentum", function()
      mechanics.weightless()
      local all = {}
      for i = 1, math.random(2, 6) do
         local shape = volley.box(0.03, 0.1, uniform(0.05, 0.3))
         all[i] = volley.spawn { shape = shape, mass = magnitude(0.01, 1), position = Y * 0.1 * i }
         local anchor = Y * 0.1 * (i - 0.5)
         if i > 1 then
            volley.joint { type = "ball", a = all[i], b = all[i - 1], anchor = anchor }
         end
      end
      local wall = { shape = volley.box(0.2, 2, 1), mass = uniform(1, 20), position = X * 0.3 }
      table.insert(all, volley.spawn(wall))
      for i = 1, 2 do
         local ball = volley.spawn {
            motion = motion,
            response = motion == "projectile" and "bounce" or nil,
            shape = volley.sphere(0.02),
            mass = magnitude(0.3, 10),
            position = X * -0.1 * i + Y * uniform(0.1, 0.2),
            velocity = X * uniform(3, 30) + direction(),
         }
         table.insert(all, ball)
      end
      local before = mechanics.momentum(all)
      testing.run_until(0.2)
      near(mechanics.momentum(all), before, 0.001 * before:length())
   end)
end
