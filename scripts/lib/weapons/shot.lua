-- One shot: where it starts, how it scatters, and what it does to whoever fires it.
local arsenal = require("volley.weapons.arsenal")
local check = require("volley.internal.check")

local shot = {}

local STILL = vec3(0, 0, 0)

---@class weapons.Firing
---@field from vec3 Where the weapon is held: an eye, a shoulder or a pivot.
---@field direction vec3
---@field owner volley.Entity? Its shots leave it unharmed, inherit its velocity and push it back.
---@field target volley.Entity? For a weapon whose shots seek.
---@field delay number? Seconds into the coming step.

local RULES = {
   from = check.required(check.vector()),
   direction = check.required(check.direction()),
   owner = check.entity(),
   target = check.entity(),
   delay = check.range(0, 1e6, " s", 0),
}

---@param owner volley.Entity?
---@return vec3
function shot.velocity_of(owner)
   return owner and owner.alive and owner.velocity or STILL
end

---Where a shot starts. If the barrel pokes into or through something, that is where the weapon is
---held, so that the shot meets the near side.
---@param weapon weapons.Weapon
---@param from vec3
---@param direction vec3 Of unit length.
---@param owner volley.Entity?
---@return vec3
function shot.muzzle(weapon, from, direction, owner)
   if weapon.muzzle == 0 then return from end
   local tip = from + direction * weapon.muzzle
   return volley.cast { from = from, to = tip, ignores = { owner } } and from or tip
end

---A direction drawn evenly from the cone. A sphere's area is uniform in height, so the cosine is.
---@param axis vec3 Of unit length.
---@param half_angle number
local function scatter(axis, half_angle)
   local cosine = 1 - math.random() * (1 - math.cos(half_angle))
   local sine, turn = math.sqrt(1 - cosine * cosine), 2 * math.pi * math.random()
   return quat.look(axis) * vec3(sine * math.cos(turn), sine * math.sin(turn), -cosine)
end

---A body, such as a grenade, can neither wait nor seek.
---@param pellet volley.Entity
---@param weapon weapons.Weapon
---@param delay number
---@param target volley.Entity?
local function instruct(pellet, weapon, delay, target)
   if pellet.motion ~= "projectile" then return end
   if delay > 0 then pellet.delay = delay end
   if target and weapon.turn_rate then
      pellet.seek = { target = target, turn_rate = weapon.turn_rate, lead = weapon.lead }
   end
end

---Spawns the pellets of one shot, and adds them to `fired`.
---@param weapon weapons.Weapon
---@param firing weapons.Firing Its `from` is where they start.
---@param fired volley.Entity[]
function shot.launch(weapon, firing, fired)
   local owner, delay = firing.owner, firing.delay or 0
   local carried = shot.velocity_of(owner)
   local shots, momentum = {}, STILL
   for i = 1, weapon.pellets do
      local heading = firing.direction
      if weapon.spread > 0 then heading = scatter(heading, weapon.spread) end
      local pellet = volley.spawn(weapon.projectile, {
         position = firing.from,
         velocity = heading * weapon.speed + carried * weapon.inherit,
         owner = owner,
      })
      if pellet.alive then -- Its on_spawn may have ended it.
         momentum = momentum + heading * (weapon.speed * pellet.mass)
         instruct(pellet, weapon, delay, firing.target)
      end
      shots[i], fired[#fired + 1] = pellet, pellet
   end
   if owner and owner.alive and weapon.kickback > 0 then
      owner:apply_impulse(momentum * -weapon.kickback)
   end
   if weapon.on_fire then weapon.on_fire(shots, owner) end
end

---Fires along a direction of unit length, from wherever the owner's motion has carried the weapon
---by the time of the shot.
---@param weapon weapons.Weapon
---@param firing weapons.Firing
---@param fired volley.Entity[]
function shot.discharge(weapon, firing, fired)
   local carried = shot.velocity_of(firing.owner) * firing.delay
   local start = shot.muzzle(weapon, firing.from + carried, firing.direction, firing.owner)
   local blocked = carried ~= STILL
      and volley.cast { from = firing.from, to = start, ignores = { firing.owner } }
   firing.from = blocked and firing.from or start
   shot.launch(weapon, firing, fired)
end

---Fires one shot now, with no regard to rate or magazine.
---@param name string
---@param options weapons.Firing
---@return volley.Entity[] pellets
function shot.fire(name, options)
   local weapon = arsenal.find(name)
   local firing, fired = check.options(RULES, options, "weapons.fire"), {}
   firing.from, firing.direction = vec3(firing.from), vec3(firing.direction):normalized()
   shot.discharge(weapon, firing, fired)
   return fired
end

return shot
