-- The definitions of weapons. Guns and turrets look theirs up by name at every update, so they
-- follow a reload or a mod's patch at once.
local check = require("volley.internal.check")

local arsenal = {}

---@class weapons.Weapon
---@field projectile string The kind that it fires.
---@field speed number m/s, from the muzzle.
---@field rate number? Shots a second. Default: 1.
---@field automatic boolean? Keeps firing while the trigger is held. Default: true.
---@field pellets integer? Projectiles in one shot. Default: 1.
---@field spread number? The half-angle of the cone that they leave in, rad. Default: 0.
---@field muzzle number? How far ahead of where it is held they start, m. Default: 0.
---@field magazine integer? Shots between reloads. Default: it never reloads.
---@field reload_time number? s. Default: 1.
---@field switch_time number? From switching to it until it can fire, s. Default: 0.
---@field recoil number? How far each shot lifts the aim, rad. Default: 0.
---@field recovery number? How fast the aim comes down again, rad/s. Default: 0.5.
---@field kickback number? The share of a shot's momentum that pushes the owner. Default: 1.
---@field inherit number? The share of the owner's velocity that a shot keeps. Default: 1.
---@field turn_rate number? Makes a shot seek its target, rad/s.
---@field lead boolean? A seeking shot steers for the meeting point. Default: true.
---@field on_fire fun(shots: volley.Entity[], owner: volley.Entity?)?
---@field data table? The script's own.

local RULES = {
   projectile = check.required(check.string()),
   speed = check.required(check.range(1e-3, 1e6, " m/s")),
   rate = check.range(1e-3, 1e5, " shots a second", 1),
   automatic = check.boolean(true),
   pellets = check.count(1),
   spread = check.range(0, math.pi, " rad", 0),
   muzzle = check.range(0, 1e3, " m", 0),
   magazine = check.count(),
   reload_time = check.range(0, 1e6, " s", 1),
   switch_time = check.range(0, 1e6, " s", 0),
   recoil = check.range(0, 1, " rad", 0),
   recovery = check.range(0, 1e6, " rad/s", 0.5),
   kickback = check.range(0, 1e3, "", 1),
   inherit = check.range(0, 1, "", 1),
   turn_rate = check.range(0, 1e6, " rad/s"),
   lead = check.boolean(true),
   on_fire = check.callback(),
   data = check.table(),
}

---@type table<string, weapons.Weapon>
local defined = {}
---@type table<string, integer>
local places = {}

---The definition itself. An error is placed at the caller of this function's caller.
---@param name string
---@return weapons.Weapon
function arsenal.find(name)
   return defined[name] or error(check.unknown(defined, "weapon", name), 3)
end

---@param name string
function arsenal.has(name)
   return defined[name] ~= nil
end

---The names of all weapons, in the order that they were defined.
---@return string[]
function arsenal.names()
   local names = {}
   for name in pairs(defined) do
      names[#names + 1] = name
   end
   table.sort(names, function(a, b)
      return places[a] < places[b]
   end)
   return names
end

---@param name string
---@param fields weapons.Weapon
function arsenal.define(name, fields)
   if type(name) ~= "string" then error("weapons.define takes a name, then the fields", 2) end
   if defined[name] then
      error(("weapon %q is already defined; change it with weapons.patch"):format(name), 2)
   end
   local weapon = check.options(RULES, fields, "weapon")
   places[name] = #arsenal.names() + 1
   defined[name] = weapon
end

---A copy of the definition, with its defaults filled in.
---@param name string
---@return weapons.Weapon
function arsenal.get(name)
   local copy = {}
   for field, value in pairs(arsenal.find(name)) do
      copy[field] = value
   end
   return copy
end

---Changes some fields. False takes away one that has no default, such as `magazine`.
---@param name string
---@param fields table<string, any>
function arsenal.patch(name, fields)
   arsenal.find(name)
   if type(fields) ~= "table" then error("weapons.patch takes a name, then the fields", 2) end
   local merged = arsenal.get(name) --[[@as table<string, any>]]
   for field, value in pairs(fields) do
      local rule = RULES[field]
      merged[field] = value
      if value == false and rule and rule.default == nil then merged[field] = nil end
   end
   defined[name] = check.options(RULES, merged, "weapon")
end

return arsenal
