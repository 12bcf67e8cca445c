-- A dense block lands on a light tray, and a heavy ball makes a net take steps again.
volley.on("load", function()
   volley.spawn { motion = "static", shape = volley.box(40, 1, 40), position = { 0, -0.5, 0 } }
   volley.spawn { shape = volley.box(3, 0.1, 3), position = { 1, 0.06, 1 }, mass = 2 }
   for i = 0, 8 * 8 * 7 - 1 do
      local place = vec3(i % 8, math.floor(i / 64), math.floor(i / 8) % 8)
      volley.spawn { shape = volley.box(0.3), position = place * 0.3 + vec3(0, 0.26, 0) }
   end
   local knots = {}
   for i = 0, 12 * 12 - 1 do
      local column, row = i % 12, math.floor(i / 12)
      local knot = volley.spawn {
         motion = row == 0 and "static" or "dynamic",
         shape = volley.sphere(0.03),
         position = { 10 + column / 10, 3 - row / 10, 0 },
      }
      if row > 0 then volley.joint { type = "distance", a = knot, b = knots[i - 11] } end
      if row > 0 and column > 0 then volley.joint { type = "distance", a = knot, b = knots[i] } end
      knots[i + 1] = knot
   end
   volley.spawn {
      shape = volley.sphere(0.1),
      position = { 10.5, 2.4, 2 },
      velocity = { 0, 0, -8 },
      mass = 20,
   }
end)

volley.on("quit", function()
   print(volley.hash(), #volley.contacts())
end)
