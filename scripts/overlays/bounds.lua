local native = require("runtime.native")

local overlay = { doc = "The box along the world's axes that holds each body." }

local STYLE = { color = "#ff8ad8", width = 1 }

function overlay.draw()
   for _, seen in ipairs(native.nearby(800, "bodies")) do
      volley.draw.box(seen.low:lerp(seen.high, 0.5), seen.high - seen.low, STYLE)
   end
end

return overlay
