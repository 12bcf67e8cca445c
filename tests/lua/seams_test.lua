-- Floors made of many pieces.
local props = require("props")
local testing = require("volley.testing")
local floor, crate, ball = props.floor, props.crate, props.ball
local near = testing.near

local function tiles()
   for i = 0, 29 do
      crate { motion = "static", position = { i + 0.5, -0.5, 0 }, friction = 0 }
   end
end

local function joined_tiles()
   local parts = {}
   for i = 1, 30 do
      parts[i] = { shape = volley.box(1, 1, 1), position = { i - 0.5, -0.5, 0 } }
   end
   volley.spawn { motion = "static", shape = volley.compound(parts), friction = 0 }
end

local function triangles()
   local points, indices = {}, {}
   for i = 0, 30 do
      points[2 * i + 1], points[2 * i + 2] = { i, 0, -0.5 }, { i, 0, 0.5 }
      for _, corner in ipairs(i < 30 and { 1, 2, 3, 2, 4, 3 } or {}) do
         indices[#indices + 1] = 2 * i + corner
      end
   end
   volley.spawn { motion = "static", shape = volley.mesh(points, indices), friction = 0 }
end

local function cross_seams(lay)
   lay()
   for _, shape in ipairs {
      volley.sphere(0.11),
      volley.box(0.22, 0.22, 0.22),
      volley.cylinder(0.2, 0.22),
   } do
      for _, speed in ipairs { 10, 2.3, 0.7 } do
         for _, restitution in ipairs { 0.8, 0 } do
            local body =
               ball { shape = shape, restitution = restitution, position = { 0.5, 0.11, 0 } }
            body.velocity = { speed, 0, 0 }
            for _ = 1, 2 / volley.dt do
               testing.steps(1)
               near(body.position.y, 0.11, 0.001)
            end
            near(body.position, { 0.5 + 2 * speed, 0.11, 0 }, 0.001)
            near(body.velocity, { speed, 0, 0 }, 0.001)
            body:destroy()
         end
      end
   end
end

volley.test("nothing catches on the seams between boxes", testing.RATES, function()
   cross_seams(tiles)
end)

volley.test("nothing catches on the seams within a compound", function()
   cross_seams(joined_tiles)
end)

volley.test("nothing catches on the seams of a mesh", testing.RATES, function()
   cross_seams(triangles)
end)

volley.test("a low kerb is no seam", function()
   floor { friction = 0 }
   volley.spawn { motion = "static", shape = volley.box(1, 0.02, 9), position = { 2, 0, 0 } }
   local box = crate { velocity = { 1, 0, 0 } }
   testing.run_until(2)
   assert(box.position.x < 1.001, box.position.x)
end)

volley.test("a drum slides off a lift on to a floor that is flush", testing.RATES, function()
   floor { position = { 200, -0.5, 0 } }
   local lift = crate { shape = volley.box(3, 0.2, 3), position = { -1.5, -0.1, 0 } }
   volley.joint { type = "slider", a = lift, motor = 0 }
   local drum = volley.spawn {
      shape = volley.cylinder(0.2, 0.4),
      position = { -1, 0.2, 0 },
      velocity = { 3, 0, 0 },
      friction = 0,
   }
   testing.run_until(0.6)
   near(drum.velocity, vec3(3, 0, 0), 0.01)
end)
