-- Time runs at a pace k if every speed is multiplied by k, every acceleration by k^2 and every
-- duration by 1 / k. Air drag goes as the square of speed, so it keeps step by itself.
local weapons = require("volley.weapons")

local pace = volley.rule("bullet_time.pace", 0.1, { min = 0.01, max = 1, doc = "While T is held" })
local always = volley.rule("bullet_time.always", false, { doc = "No need to hold T" })

local current = 1
local newest = 0 -- The id of the last entity that has been brought to the current pace.

---@param entity volley.Entity
---@param k number
---@param keeps_speed boolean
local function retime(entity, k, keeps_speed)
   if entity.motion == "static" or entity.upright then return end
   if entity.lifetime then entity.lifetime = entity.lifetime / k end
   if entity.asleep or keeps_speed then return end
   entity.velocity, entity.angular_velocity = entity.velocity * k, entity.angular_velocity * k
end

---@param k number
local function change_pace(k)
   volley.world.gravity = volley.world.gravity * k ^ 2
   volley.world.wind = volley.world.wind * k
   for _, name in ipairs(weapons.names()) do
      local weapon = weapons.get(name)
      weapons.patch(name, {
         speed = weapon.speed * k,
         rate = weapon.rate * k,
         turn_rate = weapon.turn_rate and weapon.turn_rate * k,
      })
   end
   for _, entity in ipairs(volley.entities()) do
      retime(entity, k, false)
      newest = entity.id
   end
end

volley.on("update", function()
   for _, entity in ipairs(current < 1 and volley.entities() or {}) do
      -- What has an owner came out of a weapon, which has been slowed already.
      if entity.id > newest then retime(entity, current, entity.owner ~= nil) end
      newest = math.max(newest, entity.id)
   end
   local wanted = (always or volley.input.down("t")) and pace or 1
   if wanted ~= current then change_pace(wanted / current) end
   current = wanted
end)

volley.on("draw", function()
   if current < 1 then
      volley.draw.text(0, 14, "Bullet time", { anchor = "top", color = "aqua", size = 24 })
   end
end)
