local native = require("runtime.native")

local overlay =
   { doc = "The paths that the last step swept, and the last second's points of impact." }

local PATH = { color = "#5ff0f0", width = 2 }
local IMPACT = { color = "#ff5a5a", width = 2, on_top = true }

function overlay.draw()
   for _, points in ipairs(native.swept_paths(2000)) do
      volley.draw.path(points, PATH)
   end
   for _, hit in ipairs(native.recent("hits", 1)) do
      local size = hit.point:distance(volley.camera.position) / 120
      volley.draw.sphere(hit.point, size, IMPACT)
      volley.draw.arrow(hit.point, hit.point + hit.vector * 6 * size, IMPACT)
   end
end

return overlay
