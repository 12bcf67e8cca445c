local balls = require("multiball.balls")

local extra = volley.rule(
   "extra_balls",
   2,
   { min = 0, max = 8, integer = true, doc = "How many more balls drop in at each kick-off" }
)

volley.on("soccer.kick_off", function()
   for i = 1, extra do
      local wing = i % 2 == 0 and 1 or -1
      balls.add(vec3(0, 4 + i, wing * (10 - i)))
   end
end)
