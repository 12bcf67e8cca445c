-- A heap that has come to rest stays as it is, although it is kept awake.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")

local Y = vec3(0, 1, 0)

local function ball(scale)
   return volley.sphere((0.17 + math.random() * 0.02) * scale)
end

local function crate(scale)
   return volley.box((0.2 + math.random() * 0.02) * scale)
end

local function capsule(scale)
   return volley.capsule(0.09 * scale, 0.18 * scale)
end

local function any_shape(scale)
   return ({ ball, crate, capsule })[math.random(3)](scale)
end

local function random_vector()
   return vec3(math.random(), math.random(), math.random())
end

-- Drops them into a bin, and gives them time to settle.
local function heap(seed, shape, side, layers, mass_ratio, scale)
   math.randomseed(seed)
   scale = scale or 1
   local pitch = 0.39 * scale
   props.bin((side + 0.385) * pitch)
   local bodies = {}
   for i = 0, side * side * layers - 1 do
      local cell = vec3(i % side, math.floor(i / side ^ 2), math.floor(i / side) % side)
      local middle = vec3(side - 1, -1.2, side - 1) / 2
      bodies[i + 1] = volley.spawn {
         shape = shape(scale),
         position = (cell - middle + random_vector() * 0.02) * pitch,
         rotation = quat.axis_angle(random_vector():normalized(), math.random() * 3),
         density = math.random() < 0.5 and 1000 or 1000 * mass_ratio,
         rolling_resistance = 0.05,
         sleep = false,
      }
   end
   testing.run_until(12 * math.sqrt(scale))
   return bodies
end

local function farthest_move(bodies, seconds)
   local starts = {}
   for _, body in ipairs(bodies) do
      starts[body] = body.position
   end
   testing.run_until(volley.time + seconds)
   return mechanics.largest(bodies, function(body)
      return body.position:distance(starts[body])
   end)
end

for name, shape in pairs { balls = ball, crates = crate } do
   for seed = 1, 4 do
      volley.test(("heap %d of 54 unlike %s does not creep"):format(seed, name), function()
         mechanics.at_most(farthest_move(heap(seed, shape, 3, 6, 10), 5), 5e-5, "its creep")
      end)
   end
end

-- They make the soft solver take four times as many substeps.
volley.test("a heap does not feel dice that are thrown 20 m away", function()
   local crates = heap(2, crate, 7, 10, 1)
   for i = 0, 59 do
      local cell = vec3(i % 4, 1 + math.floor(i / 16), math.floor(i / 4) % 4)
      volley.spawn {
         shape = volley.box(0.01),
         position = vec3(20, 0, 0) + cell * 0.018,
         rotation = quat.axis_angle(random_vector():normalized(), 0.3),
      }
   end
   mechanics.at_most(farthest_move(crates, 2), 5e-4, "the farthest move")
end)

volley.test("a die that lands on a heap does not unsettle it", function()
   local crates = heap(2, crate, 7, 10, 1)
   local top = volley.cast({ from = Y * 4, to = -Y }).point
   volley.spawn { shape = volley.box(0.02), position = top + Y * 0.03 }
   mechanics.at_most(farthest_move(crates, 2), 2e-3, "the farthest move")
end)

-- It would be unsettled again and again if it were stiffened whenever it grew calm.
volley.test("a deep heap of small, unlike bodies comes to rest", function()
   local bodies = heap(1, any_shape, 6, 14, 10, 0.3)
   mechanics.at_most(farthest_move(bodies, 1), 1e-3, "the farthest move")
end)

-- Pushed out of their overlaps too fast, they would seethe for ever.
volley.test("a heap of 768 bodies of 1 cm grows calm", function()
   local bodies = heap(1, any_shape, 8, 12, 1, 0.05)
   local sum = 0
   for _, body in ipairs(bodies) do
      sum = sum + body.velocity:dot(body.velocity)
   end
   mechanics.at_most(math.sqrt(sum / #bodies), 2e-3, "their root mean square speed")
end)
