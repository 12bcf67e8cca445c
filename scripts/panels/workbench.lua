-- The side panel: a section for each thing that can be tuned, switched or measured.
local cameras = require("panels.cameras")
local lists = require("panels.lists")
local plots = require("panels.plots")
local rules = require("panels.rules")
local timings = require("panels.timings")

local workbench = {}

local SECTIONS = {
   { "Rules", rules.show, open = true },
   { "Overlays", lists.show_overlays },
   { "Plots", plots.show },
   { "Timings", timings.show },
   { "Mods", lists.show_mods },
   { "Scenarios", lists.show_scenarios },
   { "View", cameras.show },
}

function workbench.show()
   volley.ui.panel("Workbench", function()
      for _, section in ipairs(SECTIONS) do
         if volley.ui.section(section[1], { open = section.open == true }) then section[2]() end
      end
   end, { width = 320 })
end

return workbench
