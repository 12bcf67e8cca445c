local native = require("runtime.native")

local overlay = { doc = "The latest answers of volley.intercept: the flight, and where it ends." }

local SECONDS, MOST, PIECES = 0.5, 12, 24
local PATH = { color = "#ffe36a" }
local LABEL = { color = "#ffe36a", size = 14 }

---The cubic with the flight's positions and velocities at both ends. Without air, it is exact.
---@param aim table
---@return table[] points
local function curve_of(aim)
   local points = {}
   local out, back = aim.vector * aim.duration, aim.arrival_velocity * aim.duration
   for i = 0, PIECES do
      local t = i / PIECES
      points[i + 1] = aim.from:lerp(aim.point, t * t * (3 - 2 * t))
         + (out * (1 - t) - back * t) * (t * (1 - t))
   end
   return points
end

---A shooter that aims in every tick would otherwise leave a fan of stale answers.
---@param aim table
---@param shown table[]
---@return boolean
local function is_outdated(aim, shown)
   for _, newer in ipairs(shown) do
      if newer.time > aim.time and newer.from:distance(aim.from) < 1 then return true end
   end
   return false
end

function overlay.draw()
   local shown = {}
   for _, aim in ipairs(native.recent("aims", SECONDS)) do
      if #shown < MOST and not is_outdated(aim, shown) then
         shown[#shown + 1] = aim
         local radius = aim.point:distance(volley.camera.position) / 90
         volley.draw.path(curve_of(aim), PATH)
         volley.draw.sphere(aim.point, radius, PATH)
         volley.draw.label(
            aim.point + vec3(0, 1.5 * radius, 0),
            ("%.2f s"):format(aim.duration),
            LABEL
         )
      end
   end
end

return overlay
