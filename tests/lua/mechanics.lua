-- Measurements that tests of mechanisms share. They use textbook inertias, not the engine's.
local testing = require("volley.testing")

local mechanics = {}

-- The principal moments of a solid of 1 kg.
local MOMENTS = {
   sphere = function(shape)
      return vec3(1, 1, 1) * (0.4 * shape.radius ^ 2)
   end,
   box = function(shape)
      local s = shape.size * shape.size
      return vec3(s.y + s.z, s.x + s.z, s.x + s.y) / 12
   end,
   cylinder = function(shape)
      local across = shape.radius ^ 2 / 4 + shape.height ^ 2 / 12
      return vec3(across, shape.radius ^ 2 / 2, across)
   end,
}

function mechanics.moments(body)
   return MOMENTS[body.shape.type](body.shape) * body.mass
end

local function spin_momentum(body)
   local rotation = body.rotation
   return rotation * (mechanics.moments(body) * (rotation:inverse() * body.angular_velocity))
end

local function centre(body)
   local offset = body.center_of_mass
   return offset and body.position + body.rotation * offset or body.position
end

local function total(zero, part)
   return function(bodies)
      local sum = zero
      for _, body in ipairs(bodies) do
         sum = sum + part(body)
      end
      return sum
   end
end

mechanics.kinetic_energy = total(0, function(body)
   local velocity = body.velocity
   return (body.mass * velocity:dot(velocity) + spin_momentum(body):dot(body.angular_velocity)) / 2
end)

mechanics.potential_energy = total(0, function(body)
   return -body.mass * volley.world.gravity:dot(centre(body))
end)

function mechanics.energy(bodies)
   return mechanics.kinetic_energy(bodies) + mechanics.potential_energy(bodies)
end

-- Gives a function that says how far their energy is above the least that it has found it at.
function mechanics.energy_rise(bodies)
   local least = mechanics.energy(bodies)
   return function()
      local energy = mechanics.energy(bodies)
      least = math.min(least, energy)
      return energy - least
   end
end

mechanics.momentum = total(vec3(), function(body)
   return body.velocity * body.mass
end)

-- About the origin.
mechanics.angular_momentum = total(vec3(), function(body)
   return spin_momentum(body) + centre(body):cross(body.velocity) * body.mass
end)

-- The larger, or NaN if either is, which math.max may drop.
function mechanics.max(a, b)
   return (a ~= a or a > b) and a or b
end

function mechanics.largest(list, measure)
   local most = -math.huge
   for _, item in ipairs(list) do
      most = mechanics.max(most, measure(item))
   end
   return most
end

-- The widest of these joints, which must be of types that hold two points together.
function mechanics.gap(joints)
   return mechanics.largest(joints, function(joint)
      return joint.anchor:distance(joint.anchor_b)
   end)
end

-- Runs for that long, and gives the most that each result of `measure` has been after a step.
function mechanics.peaks(seconds, measure)
   local peaks = {}
   for _ = 1, math.floor(seconds / volley.dt + 0.5) do
      testing.steps(1)
      for i, value in ipairs { measure() } do
         peaks[i] = mechanics.max(peaks[i] or value, value)
      end
   end
   return table.unpack(peaks)
end

function mechanics.at_most(actual, limit, what)
   if actual <= limit then return end
   error(("%s is %g; expected at most %g"):format(what, actual, limit), 2)
end

function mechanics.all_asleep(bodies)
   for _, body in ipairs(bodies) do
      if not body.asleep then return false end
   end
   return true
end

-- Returns as soon as they all sleep.
function mechanics.sleep_within(seconds, bodies)
   local deadline = volley.time + seconds
   while not mechanics.all_asleep(bodies) do
      if volley.time > deadline then error(("still awake after %g s"):format(seconds), 2) end
      testing.steps(1)
   end
end

function mechanics.weightless()
   volley.world.gravity = vec3(0, 0, 0)
end

return mechanics
