local native = require("runtime.native")

local overlay = { doc = "What each body collides with, whatever it looks like." }

local COLORS = { static = "#c8d2e0", kinematic = "#5ff0f0", dynamic = "#fff06a" }

function overlay.draw()
   for _, seen in ipairs(native.nearby(800, "bodies")) do
      native.outline(seen.entity, COLORS[seen.entity.motion])
   end
end

return overlay
