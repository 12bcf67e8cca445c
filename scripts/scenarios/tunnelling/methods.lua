-- Five ways to find out whether a bullet has hit. Each `test` runs once a tick, before the step,
-- with where the bullet was a tick ago, where it is, and where it will be. It returns the point of
-- the hit, if it sees one. All that it can see of the target is where that is now.

---A ray as most engines have it, blind to whatever it starts inside.
---@param from vec3
---@param to vec3
---@param layer string
---@return vec3?
local function ray(from, to, layer)
   local found = volley.cast { from = from, to = to, only = layer, projectiles = true }
   return found and found.distance > 0 and found.point or nil
end

---@param at vec3
---@param layer string
---@return vec3?
local function inside(at, layer)
   local speck = volley.sphere(0.001)
   local found = volley.overlap { shape = speck, position = at, only = layer, projectiles = true }
   return found[1] and at
end

---@class tunnelling.Method
---@field name string
---@field title string
---@field test? fun(before: vec3, now: vec3, ahead: vec3, layer: string): vec3?

---@type tunnelling.Method[]
return {
   {
      name = "ticks",
      title = "Only at ticks",
      test = function(_, now, _, layer)
         return inside(now, layer)
      end,
   },
   {
      name = "ray_back",
      title = "A ray back",
      test = function(before, now, _, layer)
         return ray(before, now, layer)
      end,
   },
   {
      name = "ray_ahead",
      title = "A ray ahead",
      test = function(_, now, ahead, layer)
         return ray(now, ahead, layer)
      end,
   },
   {
      name = "ray_and_inside",
      title = "Ray + inside test",
      test = function(_, now, ahead, layer)
         return inside(now, layer) or ray(now, ahead, layer)
      end,
   },
   { name = "volley", title = "Volley's sweep" },
}
