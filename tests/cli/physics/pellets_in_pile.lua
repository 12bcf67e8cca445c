-- Crates fall into a pit on to pellets, and more pellets are shot in after them.
local function spread(size)
   return (2 * math.random() - 1) * size
end

local function build_pit()
   volley.spawn { motion = "static", shape = volley.box(20, 1, 20), position = { 0, -0.5, 0 } }
   for side = -0.7, 0.7, 1.4 do
      volley.spawn { motion = "static", shape = volley.box(0.2, 6, 1.6), position = { side, 3, 0 } }
      volley.spawn { motion = "static", shape = volley.box(1.6, 6, 0.2), position = { 0, 3, side } }
   end
end

volley.define("pellet", {
   motion = "projectile",
   response = "bounce",
   shape = volley.sphere(0.015),
   friction = 0.4,
   restitution = 0.3,
})

volley.on("load", function()
   build_pit()
   for i = 0, 26 do
      local row, layer = math.floor(i / 3) % 3, math.floor(i / 9)
      volley.spawn {
         shape = volley.box(0.25),
         mass = 2,
         position = { (i % 3 - 1) * 0.38, 0.3 + layer * 0.45, (row - 1) * 0.38 },
         rotation = quat.axis_angle(vec3(spread(1), 1, spread(1)), spread(0.6)),
      }
   end
   for i = 1, 80 do
      volley.spawn("pellet", {
         mass = i % 3 == 0 and 0.01 or 0.3,
         position = { spread(0.5), i % 2 == 0 and 3 or 0.05, spread(0.5) },
         velocity = { spread(2), spread(9) - 11, spread(2) },
      })
   end
end)

-- No pellet is 3 mm into anything.
volley.on("quit", function()
   for _, pellet in ipairs(volley.entities("pellet")) do
      assert(#volley.overlap { shape = volley.sphere(0.012), position = pellet.position } == 0)
      assert(pellet.position.y > 0)
   end
end)
