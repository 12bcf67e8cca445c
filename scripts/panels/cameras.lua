-- The scenario's camera, or one of the user's own that scripts cannot move.
local native = require("panels.native")
local notices = require("panels.notices")
local state = require("panels.state")

local cameras = {}

local MODES = { "scenario", "orbit", "fly", "follow" }
local current = "scenario"

---@param mode string
function cameras.use(mode)
   if mode == "follow" and not state.selected then
      notices.hint("To follow something, select it in the inspector (F3)")
      return
   end
   current = mode
   native.use_camera(mode ~= "scenario" and mode or nil, mode == "follow" and state.selected or nil)
   notices.hint("Camera: " .. mode)
end

function cameras.cycle()
   local next_modes = { scenario = "orbit", orbit = "fly", fly = state.selected and "follow" }
   cameras.use(next_modes[current] or "scenario")
end

function cameras.show()
   local mode, changed = volley.ui.choice("Camera", current, MODES)
   if changed then cameras.use(mode) end
   local tip = "Multisampling and soft shadows. Screenshots and videos always have them."
   native.set_fine(volley.ui.checkbox("Fine picture", state.status.fine, { tip = tip }))
end

return cameras
