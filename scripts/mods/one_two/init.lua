local pitch = require("scenario.pitch")
local players = require("scenario.players")

local who = volley.rule(
   "one_two_team",
   "blue",
   { choices = { "blue", "red", "both" }, doc = "Who plays one-twos" }
)
local WINDOW = 3 -- s from the first pass to the return.

local played = 0

---@param passer volley.Entity
---@param receiver volley.Entity
local function is_return(passer, receiver)
   local wall = receiver.data.wall
   return wall and wall.player == passer and volley.time < wall.deadline
end

-- Having passed, a player runs on at goal...
volley.on("soccer.pass", function(passer, option)
   if passer.data.keeper or (who ~= "both" and who ~= passer.data.team) then return end
   if is_return(passer, option.receiver) then
      played, option.receiver.data.wall = played + 1, nil
      return
   end
   local to_goal = pitch.level(pitch.goal(players.teams_of(passer).side) - passer.position)
   passer.data.run_to = pitch.inside(passer.position + to_goal:normalized() * 14, 3)
   passer.data.wall = { player = option.receiver, deadline = volley.time + WINDOW }
end)

-- ...and the receiver looks to give it straight back.
volley.override("rate_pass", function(base, passer, option)
   local rating = base(passer, option)
   return rating and is_return(passer, option.receiver) and rating + 5 or rating
end)

volley.on("quit", function()
   volley.report { one_twos = played }
end)
