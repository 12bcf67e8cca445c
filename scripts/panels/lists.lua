-- The overlays, the mods and the bundled scenarios.
local native = require("panels.native")
local state = require("panels.state")

local lists = {}

local ui = volley.ui

---@param pattern string Captures the name in a path.
---@param about string Captures the description in that file.
---@return { name: string, about: string }[]
local function bundled(pattern, about)
   local found = {}
   for path, text in pairs(native.bundled()) do
      local name = path:match(pattern)
      if name then table.insert(found, { name = name, about = text:match(about) or "" }) end
   end
   table.sort(found, function(a, b)
      return a.name < b.name
   end)
   return found
end

local scenarios = bundled("^scripts/scenarios/([^/]+)/main.lua$", "^%-%- ([^\n]*)")
local bundled_mods = bundled("^scripts/mods/([^/]+)/mod.lua$", 'description = "([^"]*)')

function lists.show_overlays()
   for i, overlay in ipairs(native.overlays()) do
      if i % 2 == 0 then ui.same_line(160) end
      local on, changed = ui.checkbox(overlay.name, overlay.on, { tip = overlay.doc })
      if changed then state.ask(on and "switch_on" or "switch_off", overlay.name) end
   end
end

---@param name string
---@param label string
---@param on boolean
---@param tip? string
local function show_mod(name, label, on, tip)
   local wanted, changed = ui.checkbox(label, on, { tip = tip })
   if changed then native.enable_mod(name, wanted) end
end

function lists.show_mods()
   local listed = {}
   for _, mod in ipairs(state.ask("mods") or {}) do
      listed[mod.name] = true
      show_mod(mod.name, ("%s %s"):format(mod.name, mod.version), mod.on, mod.description)
   end
   ui.text("Bundled; each tip names its scenario", state.DIM)
   for _, mod in ipairs(bundled_mods) do
      if not listed[mod.name] then show_mod(mod.name, mod.name, false, mod.about) end
   end
end

function lists.show_scenarios()
   for _, scenario in ipairs(scenarios) do
      if ui.button(scenario.name, { width = -1, tip = scenario.about }) then
         native.open_scenario(scenario.name)
      end
   end
end

return lists
