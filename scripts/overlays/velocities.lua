local native = require("runtime.native")

local overlay = { doc = "How far each thing would go in a quarter of a second, up to 10 m." }

local SECONDS, LONGEST, MOST_LABELS = 0.25, 10, 8
local ARROW = { color = "#7dff9a", on_top = true }
local LABEL = { color = "#7dff9a", size = 14 }

function overlay.draw()
   local moving = native.nearby(600, "moving")
   for _, seen in ipairs(moving) do
      local speed = seen.velocity:length()
      local tip = seen.position + seen.velocity:normalized() * math.min(speed * SECONDS, LONGEST)
      volley.draw.arrow(seen.position, tip, ARROW)
      if #moving <= MOST_LABELS and speed >= 0.05 then
         volley.draw.label(tip, ("%.1f m/s"):format(speed), LABEL)
      end
   end
end

return overlay
