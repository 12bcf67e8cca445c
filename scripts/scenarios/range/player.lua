-- The person on the range: walking, choosing a weapon, aiming and firing.
local character = require("volley.character")
local weapons = require("volley.weapons")

local walking_speed = volley.rule("walking_speed", 5, { min = 1, max = 20, doc = "m/s" })

local EYE = vec3(0, 0.75, 0) -- From the middle of the body.
local HAND = vec3(0.12, -0.12, 0) -- From the eye, so that a shot can be seen leaving.
local LOCK_ANGLE = 0.35 -- rad. The lead marker and missiles take a target this near the crosshair.

local player = {}
local body, gun, marker
local playing = false

---The names of the weapons that the player carries.
---@return string[]
local function carried()
   local names = {}
   for _, name in ipairs(weapons.names()) do
      local data = weapons.get(name).data
      if not (data and data.mounted) then table.insert(names, name) end
   end
   return names
end

---@param foot vec3
function player.spawn(foot)
   body = character.spawn { position = foot, fields = { name = "player", visible = false } }
   gun = weapons.gun { owner = body.entity, weapons = carried() }
   volley.camera.mode, volley.camera.position = "first_person", body.entity.position + EYE
   volley.camera.target = foot + { 0, 6, -30 }
end

---@param less string
---@param more string
local function keys(less, more)
   return (volley.input.down(more) and 1 or 0) - (volley.input.down(less) and 1 or 0)
end

---@param looking vec3
local function walk(looking)
   local ahead = vec3(looking.x, 0, looking.z):normalized()
   local wish = ahead * (keys("s", "w") - volley.input.axis("pad_left_y"))
      + ahead:cross { 0, 1, 0 } * (keys("a", "d") + volley.input.axis("pad_left_x"))
   body:walk(wish * (walking_speed / math.max(wish:length(), 1)))
   if volley.input.pressed("space") or volley.input.pressed("pad_a") then body:jump() end
end

local function choose_weapon()
   for place = 1, 9 do
      if volley.input.pressed(tostring(place)) then gun:switch(place) end
   end
   local wheel = volley.input.axis("wheel")
   if wheel ~= 0 then gun:cycle(wheel > 0 and -1 or 1) end
   if volley.input.pressed("pad_y") then gun:cycle() end
   if volley.input.pressed("r") or volley.input.pressed("pad_x") then gun:reload() end
end

---The moving target that is nearest to the crosshair.
---@param eye vec3
---@param looking vec3
---@return volley.Entity?
local function quarry(eye, looking)
   local best, best_cosine = nil, math.cos(LOCK_ANGLE)
   for _, kind in ipairs { "drone", "runner" } do
      for _, target in ipairs(volley.entities(kind)) do
         local cosine = (target.position - eye):normalized():dot(looking)
         if cosine > best_cosine then
            best, best_cosine = target, cosine
         end
      end
   end
   return best
end

---The direction in which a shot from `from` would hit the target, if any would.
---@param weapon weapons.Weapon
---@param from vec3
---@param target volley.Entity|{ position: vec3, velocity: vec3 }
---@return vec3?
local function solve(weapon, from, target)
   local inherit = body.entity.velocity * weapon.inherit
   local aim = volley.intercept {
      from = from,
      speed = weapon.speed,
      kind = weapon.projectile,
      target = target,
      inherit = inherit,
      max_time = 5,
   }
   return aim and (aim.velocity - inherit):normalized()
end

---Straight at what is under the crosshair or, for a weapon that aims itself, so as to hit it.
---@param weapon weapons.Weapon
---@param from vec3
---@param eye vec3
---@param looking vec3
---@return vec3
local function direction_for(weapon, from, eye, looking)
   local seen = volley.cast { from = eye, to = eye + looking * 300, ignores = { body.entity } }
   if not seen or seen.distance < 1 then return looking end
   local aims_itself = weapon.data and weapon.data.aims_itself
   local solved = aims_itself
      and solve(weapon, from, { position = seen.point, velocity = seen.other.velocity })
   return solved or seen.point - from
end

volley.on("update", function()
   local _, looking = volley.input.ray()
   local eye = body.entity.position + EYE
   local trigger = volley.input.down("mouse_left") or volley.input.axis("pad_right_trigger") > 0.5
   if trigger and not playing then
      playing = true
      volley.input.capture(true)
   end
   if not playing then looking = vec3(0, 0, -1) end
   volley.camera.position = eye
   walk(looking)
   choose_weapon()

   local weapon, from, target =
      weapons.get(gun.weapon), eye + quat.look(looking) * HAND, quarry(eye, looking)
   local direction = trigger and direction_for(weapon, from, eye, looking) or looking
   gun:update { from = from, direction = direction, trigger = trigger, target = target }

   local needs_leading = playing
      and not (weapon.turn_rate or weapon.data and weapon.data.aims_itself)
   local leading = target and needs_leading and solve(weapon, from, target)
   marker = target
      and leading
      and { target = target, at = from + leading * from:distance(target.position) }
end)

volley.on("reload", function()
   gun.weapons = carried()
end)

volley.overlay("lead marker", function()
   if not (marker and marker.target.alive) then return end
   local offset, look = marker.at - marker.target.position, { color = "lime", on_top = true }
   volley.draw.line(marker.target, marker.at, { color = { 0, 1, 0, 0.4 }, on_top = true })
   look.offset = offset
   volley.draw.sphere(marker.target, 0.008 * volley.camera.position:distance(marker.at), look)
end, { doc = "Put the crosshair on the ring to hit a moving target" })

volley.on("draw", function()
   local names = gun:carried()
   for place, name in ipairs(names) do
      local look =
         { anchor = "bottom_left", color = name == gun.weapon and "gold" or "white", size = 16 }
      volley.draw.text(16, 14 + 20 * (#names - place), ("%d  %s"):format(place, name), look)
   end
   local rounds, reloading = gun:ammo()
   local ammo = reloading and "Reloading" or rounds and tostring(rounds) or ""
   volley.draw.text(16, 14, ammo, { anchor = "bottom_right", size = 28 })
   if not playing then
      local help =
         "Click to play.  WASD walks, 1 to 9 switch weapons, Esc frees the pointer, F1 is help."
      volley.draw.text(0, 14, help, { anchor = "bottom", size = 15 })
   end
end)

return player
