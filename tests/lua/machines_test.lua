-- Mechanisms that drive one another through their contacts.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")

local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)

local RADIUS, BASE, LINKS = 0.33, 2, 36 -- Of a track's line of pins, m, and between its axles.
local LOOP = 2 * BASE + 2 * math.pi * RADIUS

-- A point on that line, so far round it from the rear of its lower run.
local function pin_at(along)
   along = along % LOOP
   if along >= LOOP / 2 then return -pin_at(along - LOOP / 2) end
   if along < BASE then return vec3(along - BASE / 2, -RADIUS, 0) end
   local angle = (along - BASE) / RADIUS
   return X * (BASE / 2) + vec3(math.sin(angle), -math.cos(angle), 0) * RADIUS
end

local function track(hull, centre, spin)
   local links = {}
   for i = 1, LINKS do
      local from, to = pin_at((i - 1) * LOOP / LINKS), pin_at(i * LOOP / LINKS)
      links[i] = volley.spawn {
         shape = volley.box(from:distance(to) * 0.9, 0.04, 0.3),
         mass = 2,
         friction = 1,
         position = centre + (from + to) / 2,
         rotation = quat.axis_angle(Z, math.atan(to.y - from.y, to.x - from.x)),
      }
   end
   for i, link in ipairs(links) do
      local anchor = centre + pin_at(i * LOOP / LINKS)
      volley.joint { type = "hinge", a = link, b = links[i % LINKS + 1], anchor = anchor, axis = Z }
   end
   for _, side in ipairs { -1, 1 } do
      local wheel = volley.spawn {
         shape = volley.cylinder(RADIUS - 0.033, 0.28),
         mass = 15,
         friction = 1,
         position = centre + X * (side * BASE / 2),
         rotation = quat.axis_angle(X, math.pi / 2),
      }
      local motor = { speed = -spin, max_force = 300 }
      volley.joint { type = "hinge", a = wheel, b = hull, axis = Z, motor = motor }
   end
end

-- The pins go round between the radii of the links' middles and their ends.
volley.test("a tank runs at the speed of its tracks", function()
   props.floor { friction = 1 }
   local centre = Y * (RADIUS + 0.021)
   local hull = volley.spawn { shape = volley.box(1.2, 0.2, 1.2), mass = 200, position = centre }
   track(hull, centre + Z * 0.8, 8)
   track(hull, centre - Z * 0.8, 8)
   testing.run_until(0.8)
   local error = mechanics.peaks(0.6, function()
      return math.abs(hull.velocity.x - 8 * (RADIUS - 0.01))
   end)
   mechanics.at_most(error, 0.15, "the error in its speed")
end)

volley.test("a crate coasts along a roller conveyor without hopping", function()
   for i = 1, 70 do
      local roller = volley.spawn {
         shape = volley.cylinder(0.04, 1),
         mass = 1,
         position = X * (i / 10),
         rotation = quat.axis_angle(X, math.pi / 2),
      }
      volley.joint { type = "hinge", a = roller, axis = Z }
   end
   local crate = volley.spawn {
      shape = volley.box(3, 0.2, 0.8),
      mass = 100,
      position = vec3(1.55, 0.14, 0),
      velocity = X * 8,
   }
   local hop = mechanics.peaks(0.5, function()
      return math.abs(crate.position.y - 0.14)
   end)
   mechanics.at_most(hop, 5e-4, "its hop")
end)
