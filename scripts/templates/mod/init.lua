-- Runs after the scenario's top level, with globals of its own. It can add handlers, change a kind
-- with volley.patch, and wrap a rule or a kind's handler with volley.override.
local hits = 0

volley.on("hit", function()
   hits = hits + 1
end)

volley.on("draw", function()
   local text = ("my_mod: %d hits in low gravity"):format(hits)
   volley.draw.text(10, 10, text, { anchor = "bottom_left" })
end)
