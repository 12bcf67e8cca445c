-- Other mods can require("multiball.balls").
local balls = {}

---Puts one more ball in play. It lasts until the next kick-off.
---@param position vec3
---@param velocity? vec3
---@return volley.Entity
function balls.add(position, velocity)
   return volley.spawn("ball", { position = position, velocity = velocity, color = "#ffb060" })
end

return balls
