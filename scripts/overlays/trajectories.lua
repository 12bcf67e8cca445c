local native = require("runtime.native")

local overlay = { doc = "Where the nearest things in flight are going, and what they will hit." }

local SECONDS = 4
local PATH = { color = "#c9a2ff" }

---@param entity any
local function draw_flight(entity)
   local samples, hit = volley.trajectory {
      kind = entity.kind,
      position = entity.position,
      velocity = entity.velocity,
      angular_velocity = entity.angular_velocity,
      max_time = SECONDS,
   }
   volley.draw.path(samples, PATH)
   if not hit then return end
   local radius = hit.point:distance(volley.camera.position) / 80
   volley.draw.circle(hit.point, radius, { color = PATH.color, normal = hit.normal, width = 2 })
end

function overlay.draw()
   for _, seen in ipairs(native.nearby(40, "moving")) do
      local motion = seen.entity.motion
      if motion == "projectile" or motion == "dynamic" then draw_flight(seen.entity) end
   end
end

return overlay
