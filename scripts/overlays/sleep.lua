local native = require("runtime.native")

local overlay = { doc = "Dynamic bodies: blue when asleep, red when awake." }

function overlay.draw()
   for _, seen in ipairs(native.nearby(1500, "dynamic")) do
      native.outline(seen.entity, seen.entity.asleep and "#6aa8ff" or "#ff5a5a")
   end
end

return overlay
