-- Explosions, which reach only what they can see.
local check = require("volley.internal.check")

local explosion = {}

local CLEARANCE = 0.01 -- m

---@class weapons.Blast
---@field position vec3
---@field radius number m. Its strength falls evenly to nothing there.
---@field impulse number? On something that it reaches at full strength, N s. Default: 0.
---@field ignores (string|volley.Entity)[]? These neither feel it nor give cover.
---@field projectiles boolean? It reaches projectiles too. Default: false.

---@class weapons.Blow
---@field other volley.Entity
---@field point vec3 The nearest on its surface.
---@field distance number To there, m.
---@field exposure number The share of it that is out of cover, above 0 and up to 1.
---@field strength number exposure * (1 - distance / radius)

local RULES = {
   position = check.required(check.vector()),
   radius = check.required(check.range(1e-3, 1e6, " m")),
   impulse = check.range(-1e12, 1e12, " N s", 0),
   ignores = check.table(),
   projectiles = check.boolean(false),
}

---A shell bursts on a surface, where every ray would start inside the wall. So step off it.
---@param blast weapons.Blast
---@return vec3
local function clear_centre(blast)
   local centre, probe = vec3(blast.position), volley.sphere(CLEARANCE)
   local touched = volley.overlap { shape = probe, position = centre, ignores = blast.ignores }
   for _, near in ipairs(touched) do
      if near.distance > -2 * CLEARANCE then centre = centre - near.normal * near.distance end
   end
   return centre
end

---Its nearest point, its middle, and four points round that.
---@param centre vec3
---@param near volley.Find
---@return vec3[]
local function samples(centre, near)
   local middle = near.other.position
   if middle == centre then return { middle } end
   local facing, reach = quat.look(middle - centre), 0.7 * middle:distance(near.point)
   local side, up = facing * vec3(reach, 0, 0), facing * vec3(0, reach, 0)
   local inside = near.point - near.normal * CLEARANCE
   return { inside, middle, middle + side, middle - side, middle + up, middle - up }
end

---The share of the rays towards it that meet nothing else first. One that misses it does not count.
---@param centre vec3
---@param near volley.Find
---@param blast weapons.Blast
---@return number
local function exposure_of(centre, near, blast)
   if near.other.motion == "projectile" then
      return volley.cast { from = centre, to = near.other.position, ignores = blast.ignores } and 0
         or 1
   end
   local open, counted = 0, 0
   for _, sample in ipairs(samples(centre, near)) do
      local line = volley.cast_all { from = centre, to = sample, ignores = blast.ignores }
      for place, found in ipairs(line) do
         if found.other == near.other then
            open, counted = open + (place == 1 and 1 or 0), counted + 1
         end
      end
   end
   return counted > 0 and open / counted or 0
end

---Pushes what it reaches away from it. Damage is up to the caller.
---@param options weapons.Blast
---@return weapons.Blow[] # By id.
function explosion.explode(options)
   local blast = check.options(RULES, options, "weapons.explode")
   local centre, blows = clear_centre(blast), {}
   local reached = volley.overlap {
      shape = volley.sphere(blast.radius),
      position = centre,
      ignores = blast.ignores,
      projectiles = blast.projectiles,
   }
   for _, near in ipairs(reached) do
      local distance = math.max(blast.radius + near.distance, 0)
      local exposure = exposure_of(centre, near, blast)
      local strength = exposure * (1 - distance / blast.radius)
      if strength > 0 then
         near.other:apply_impulse(near.normal * (-blast.impulse * strength), near.point)
         blows[#blows + 1] = {
            other = near.other,
            point = near.point,
            distance = distance,
            exposure = exposure,
            strength = strength,
         }
      end
   end
   return blows
end

return explosion
