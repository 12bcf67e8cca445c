-- What happens in mid-step to a body in a pile, or to one that touches something already.
local mechanics = require("mechanics")
local testing = require("volley.testing")
local near, equal, at_most = testing.near, testing.equal, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local RATES = { hz = { 60, 240 } }

local function ground()
   return volley.spawn { motion = "static", shape = volley.box(99, 1, 99), position = Y * -0.5 }
end

volley.test("a pyramid falls from the moment that its floor goes", RATES, function()
   local floor, top = ground(), nil
   for y = 0, 11 do
      for x = 0, 11 - y do
         local position = X * (x + y / 2) * 0.51 + Y * (y + 0.5) * 0.5
         top = volley.spawn { shape = volley.box(0.5), position = position, sleep = false }
      end
   end
   volley.spawn {
      motion = "projectile",
      position = Y * 100,
      lifetime = 2.001,
      on_destroy = function()
         floor:destroy()
      end,
   }
   testing.run_until(2.2)
   near(top.velocity.y, -g * (volley.time - 2.001), 0.005)
end)

volley.test("a wrecking ball gives a wall no more than it loses", function()
   ground()
   local all = {}
   for y = 0, 13 do
      for z = 0, 13 do
         local position = vec3(0.7, 0.1 + y * 0.2, (z - 7 + y % 2 / 2) * 0.405)
         local brick = { shape = volley.box(0.2, 0.2, 0.4), mass = 20, position = position }
         table.insert(all, volley.spawn(brick))
      end
   end
   local last
   for i = 1, 8 do
      local anchor = Y * 4.6 - X * (i - 1) * 0.5
      local link = volley.spawn {
         shape = i == 8 and volley.sphere(0.45) or volley.box(0.45, 0.06, 0.06),
         mass = i == 8 and 800 or 4,
         position = anchor - X * 0.25,
      }
      volley.joint { type = "ball", a = link, b = last, anchor = anchor }
      last = link
      table.insert(all, link)
   end
   testing.run_until(1.15)
   local rise = mechanics.peaks(0.4, mechanics.energy_rise(all))
   at_most(rise, 0.001 * 800 * g * 3.75, "the rise in energy")
end)

-- Frictionless sliders on their own floors, each with a post beside its way.
local function slide_past(count, gap_of, level)
   local hits = {}
   for i = 1, count do
      local origin, speed = Z * i * 20, 0.5 + 7 * math.random()
      local post = level(origin, Y * 0.5 + Z * (0.4 + gap_of()))
      hits[i] = 0
      volley.spawn {
         shape = i % 2 == 0 and volley.sphere(0.3) or volley.box(0.6),
         friction = 0,
         position = origin + vec3(-0.5 - 0.2 * math.random(), 0.3, 0),
         velocity = X * speed,
         on_hit = function(self, hit)
            if hit.other ~= post or math.abs(hit.normal.y) > 0.5 then return end
            hits[i] = hits[i] + 1
            self:destroy()
         end,
      }
   end
   testing.run_until(1.6)
   local sum = 0
   for _, count_of_one in ipairs(hits) do
      sum = sum + count_of_one
   end
   return sum
end

local FLOOR, POST = volley.box(40, 1, 10), volley.box(0.2, 1, 0.2)

local function apart(origin, post)
   volley.spawn { motion = "static", shape = FLOOR, position = origin - Y / 2, friction = 0 }
   return volley.spawn { motion = "static", shape = POST, position = origin + post }
end

local function in_one(origin, post)
   local parts = { { shape = FLOOR, position = Y / -2 }, { shape = POST, position = post } }
   local shape = volley.compound(parts)
   return volley.spawn { motion = "static", shape = shape, position = origin, friction = 0 }
end

for name, level in pairs { ["on its own"] = apart, ["that is part of the floor"] = in_one } do
   volley.test("sliders pass a post " .. name, RATES, function()
      equal(
         slide_past(150, function()
            return 0.0012 + 0.004 * math.random()
         end, level),
         0
      )
   end)

   volley.test("sliders clip a post " .. name, RATES, function()
      equal(
         slide_past(20, function()
            return -0.0012 - 0.004 * math.random()
         end, level),
         20
      )
   end)
end

volley.test("a pellet that is driven into a wedge goes on along its crease", RATES, function()
   mechanics.weightless()
   ground()
   local tilt = quat.axis_angle(Z, -0.03)
   volley.spawn {
      motion = "static",
      shape = volley.box(4, 1, 99),
      rotation = tilt,
      position = tilt * Y / 2,
   }
   local pellet = volley.spawn {
      motion = "projectile",
      shape = volley.sphere(0.004),
      response = "bounce",
      restitution = 0.3,
      friction = 0,
      position = vec3(-1, 0.01, 0),
      velocity = vec3(20, 0, 3),
   }
   testing.run_until(0.5)
   near(pellet.position.z, 1.5, 1e-6)
   at_most(pellet.position.x, -0.004 / math.tan(0.015) + 1e-3, "how far in it is")
   at_most(pellet.velocity.x, 1e-6, "its speed inwards")
end)
