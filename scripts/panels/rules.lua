-- A slider, switch or choice for every rule.
local native = require("panels.native")
local state = require("panels.state")

local rules = {}

local ui = volley.ui
local SPANS =
   { ["world.gravity"] = { min = 0, max = 30 }, ["world.air_density"] = { min = 0, max = 10 } }
local WIDEST_SLIDER = 1e4 -- Times the default. A wider range is a limit, and no use to slide along.

---@param rule runtime.Rule
---@param tip string
---@return number value, boolean changed
local function show_number(rule, tip)
   local options = { tip = tip, whole = rule.integer == true }
   local span = SPANS[rule.name] or rule
   local low, high = span.min, span.max ---@type number?, number?
   if low and high and high - low > WIDEST_SLIDER * math.max(math.abs(rule.default), 1) then
      high = nil
   end
   options.log = low ~= nil and high ~= nil and low > 0 and high > 200 * low
   local finite = function(x)
      return x and math.max(math.min(x, 1e30), -1e30)
   end
   local value, changed =
      ui.slider(rule.name, finite(rule.value), finite(low), finite(high), options)
   return math.min(value, rule.max or value), changed
end

---@param rule runtime.Rule
---@return any value, boolean? changed
local function show_rule(rule)
   local tip = rule.doc or ""
   if rule.value == nil then
      ui.text(
         ("%s: a %s, for mods to change"):format(rule.name, rule.type),
         { color = state.DIM.color, tip = tip }
      )
      return nil, false
   end
   tip = ("%s%sDefault: %s"):format(tip, rule.doc and "\n" or "", rule.default)
   if rule.choices then return ui.choice(rule.name, rule.value, rule.choices, { tip = tip }) end
   if rule.type == "boolean" then return ui.checkbox(rule.name, rule.value, { tip = tip }) end
   if rule.type == "number" then return show_number(rule, tip) end
   return ui.input(rule.name, rule.value, { tip = tip })
end

function rules.show()
   for _, rule in ipairs(state.ask("rules") or {}) do
      local value, changed = show_rule(rule)
      if changed and value ~= rule.value then native.set_rule(rule.name, tostring(value)) end
   end
end

return rules
