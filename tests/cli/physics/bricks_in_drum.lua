-- Bricks of 0.1 and 50 kg tumble in a closed box, about an axis that the seed chooses.
volley.on("load", function()
   local walls = {}
   for axis = 1, 3 do
      for side = -1, 1, 2 do
         local size, position = { 1.1, 1.1, 1.1 }, { 0, 0, 0 }
         size[axis], position[axis] = 0.05, side * 0.525
         table.insert(walls, { shape = volley.box(size), position = position })
      end
   end
   local axis = vec3(math.random(), math.random(), math.random()) - vec3(0.5, 0.5, 0.5)
   volley.spawn {
      motion = "kinematic",
      shape = volley.compound(walls),
      angular_velocity = axis:normalized() * 4,
      friction = 0.3,
   }
   volley.define("brick", { restitution = 0.3, friction = 0.3 })
   for z = -0.25, 0.25, 0.5 do
      for y = -0.25, 0.25, 0.5 do
         local light, heavy = volley.box(0.12, 0.04, 0.08), volley.box(0.24, 0.08, 0.16)
         volley.spawn("brick", { shape = light, mass = 0.1, position = { -0.25, y, z } })
         volley.spawn("brick", { shape = heavy, mass = 50, position = { 0.25, y, z } })
      end
   end
end)
