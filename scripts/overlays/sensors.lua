local native = require("runtime.native")

local overlay = { doc = "Sensors and force fields, visible or not, and which way the fields push." }

local SENSOR, FIELD = "#7dff9a", "#8ab8ff"

---@param seen table
---@param push any Nil, or a vector.
---@param format string
local function draw_push(seen, push, format)
   if not push or push:length() == 0 then return end
   local tip = seen.position + push:normalized() * seen.low:distance(seen.high) / 4
   volley.draw.arrow(seen.position, tip, { color = FIELD, width = 2, on_top = true })
   volley.draw.label(tip, format:format(push:length()), { color = FIELD, size = 14 })
end

function overlay.draw()
   for _, seen in ipairs(native.nearby(200, "sensors")) do
      local entity, field = seen.entity, seen.entity.force_field
      local color = field and FIELD or SENSOR
      local name = entity.name or entity.kind or (field and "field" or "sensor")
      native.outline(entity, color)
      volley.draw.label(seen.position, name, { color = color, size = 14 })
      if field then
         draw_push(seen, field.acceleration, "%.3g m/s²")
         draw_push(seen, field.wind, "wind %.3g m/s")
      end
   end
end

return overlay
