-- Every number worth playing with.

---@param name string
---@param default number
---@param min number
---@param max number
---@param doc string
---@return number
local function number(name, default, min, max, doc)
   return volley.rule(name, default, { min = min, max = max, doc = doc })
end

return {
   lead_passes = volley.rule(
      "lead_passes",
      true,
      { doc = "Aim at where the receiver will be, not where they are" }
   ),
   pass_speed = number("pass_speed", 9, 2, 16, "How fast a ground pass arrives, m/s"),
   lob_height = number("lob_height", 3.2, 1, 20, "The top of a lob, m"),
   curl = number("curl", 55, 0, 150, "The side spin of a curled kick, rad/s"),
   kick_speed = number("kick_speed", 25, 8, 60, "A shot, and the hardest pass, m/s"),
   shot_range = number("shot_range", 15, 0, 40, "How near the goal players shoot, m"),
   shot_error = number(
      "shot_error",
      0.07,
      0,
      0.5,
      "How far a shot may stray, m for each m of range"
   ),

   run_speed = number("run_speed", 7, 1, 15, "A sprint, m/s"),
   dribble_speed = number("dribble_speed", 5.6, 1, 15, "A run with the ball, m/s"),
   acceleration = number("acceleration", 14, 2, 60, "How quickly players start and turn, m/s^2"),
   reaction = number("reaction", 0.3, 0, 2, "From a kick until the others answer it, s"),
   reach = number("reach", 0.6, 0.2, 2, "How far a player can stretch for the ball, m"),
   keeper_reach = number("keeper_reach", 1.2, 0.2, 3, "How far a keeper can, m"),
   control_speed = number("control_speed", 18, 5, 60, "A faster ball is only blocked, m/s"),
   tackle_rate = number(
      "tackle_rate",
      2.5,
      0,
      20,
      "Tackles won in a second within reach of the ball"
   ),

   ball_bounce = number("ball_bounce", 0.6, 0, 0.95, "The ball's restitution"),
   grass = number("grass", 0.08, 0.01, 1, "The rolling resistance of the pitch"),
   idle_seconds = number("idle_seconds", 6, 1, 3600, "Left alone this long, Blue plays itself"),
}
