-- Where a shot goes first, and a player that looks for the easiest pot.
local pool_table = require("furniture")

local BALL = pool_table.BALL
local aim = {}

---What a ball meets first on its way.
---@param ball volley.Entity
---@param direction vec3
---@return volley.Find?
---@return vec3 centre Where the ball is then.
function aim.first_touch(ball, direction)
   local from = ball.position
   local find = volley.cast {
      from = from,
      to = from + direction * 3,
      radius = BALL - 1e-4, -- So that it does not start on a ball that it rests against.
      ignores = { ball },
      only = { "ball", "cushion", "wood" },
   }
   return find, from + direction * (find and find.distance or 3)
end

---The aiming line: to the first touch, then the way that each ball leaves.
---@param cue volley.Entity
---@param direction vec3
function aim.draw(cue, direction)
   local find, ghost = aim.first_touch(cue, direction)
   volley.draw.line(cue.position, ghost, { color = "white" })
   if not find then return end
   volley.draw.circle(ghost, BALL, { color = "white" })
   local closing = find.normal * direction:dot(find.normal)
   local onward = direction - closing * 2
   if find.other.kind == "ball" then
      local struck = find.other.position
      volley.draw.arrow(struck, struck + closing * 0.4, { color = "gold" })
      onward = direction - closing
   end
   volley.draw.line(ghost, ghost + onward * 0.3, { color = "#ffffff80" })
end

---The cue ball must arrive two radii behind the ball, as seen from the pocket.
---@param cue volley.Entity
---@param ball volley.Entity
---@param pocket vec3
---@return vec3 direction
---@return number ease 0 if the shot is blocked.
local function try_pot(cue, ball, pocket)
   local run = vec3(pocket.x, ball.position.y, pocket.z) - ball.position
   local approach = ball.position - run:normalized() * 2 * BALL - cue.position
   local direction = approach:normalized()
   local first, blocker = aim.first_touch(cue, direction), aim.first_touch(ball, run:normalized())
   if not first or first.other ~= ball then return direction, 0 end
   if blocker and blocker.distance < run:length() - BALL then return direction, 0 end
   local cut = math.max(direction:dot(run:normalized()), 0)
   return direction, cut ^ 2 / (0.3 + run:length()) / (0.5 + approach:length())
end

---@param cue volley.Entity
---@return vec3 direction
---@return number speed m/s
function aim.choose(cue)
   local balls = volley.entities("ball")
   local best, most = (balls[math.random(#balls)].position - cue.position):normalized(), 0.01
   for _, ball in ipairs(balls) do
      for _, pocket in ipairs(pool_table.pockets) do
         local direction, ease = try_pot(cue, ball, pocket)
         if ease > most then
            best, most = direction, ease
         end
      end
   end
   return best, most > 0.5 and 1.8 or most > 0.01 and 2.6 or 5
end

return aim
