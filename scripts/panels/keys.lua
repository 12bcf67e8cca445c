-- The window's keys, and the sheet that lists them. They are all function keys, so that a game
-- keeps every other; it sees these too.
local cameras = require("panels.cameras")
local console = require("panels.console")
local native = require("panels.native")
local state = require("panels.state")
local time_bar = require("panels.time_bar")

local keys = {}

local ui = volley.ui

---@param name string
---@return function
local function toggle(name)
   return function()
      state.open[name] = not state.open[name]
   end
end

local ACTIONS = {
   { "This sheet", toggle("help") },
   { "Workbench: time, rules, overlays, timings, mods", toggle("workbench") },
   { "Inspector: click to select, drag to move", toggle("inspector") },
   { "Console", console.toggle },
   { "Pause or play", time_bar.toggle_pause },
   { "One step", time_bar.step },
   { "Slower, down to 1/1000", time_bar.slower },
   { "Faster", time_bar.faster },
   { "Restart", time_bar.restart },
   { "Next camera", cameras.cycle },
   { "Full screen", native.toggle_full_screen },
   { "Screenshot", native.take_screenshot },
}

local GESTURES = {
   { "Right drag", "Turn the camera" },
   { "Middle drag", "Move it sideways" },
   { "Wheel", "Nearer or further" },
   { "WASD, Q, E", "Fly, when it is a flying camera; Shift hurries" },
   { "Escape", "Free a captured pointer" },
}

function keys.update()
   for number, action in ipairs(ACTIONS) do
      if native.pressed("f" .. number) then
         action[2]()
         state.status = native.status()
      end
   end
end

---@param key string
---@param meaning string
local function show_line(key, meaning)
   ui.text(key, { color = state.ACCENT })
   ui.same_line(100)
   ui.text(meaning)
end

function keys.show_help()
   ui.panel("Keys", function()
      for number, action in ipairs(ACTIONS) do
         show_line("F" .. number, action[1])
      end
      ui.separator()
      for _, gesture in ipairs(GESTURES) do
         show_line(gesture[1], gesture[2])
      end
   end, { anchor = "center", width = 430 })
end

return keys
