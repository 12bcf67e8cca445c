-- Mechanisms whose parts are built inside one another, as wherever solid bars meet at a pin.
local mechanics = require("mechanics")
local testing = require("volley.testing")
local near, RATES = testing.near, testing.RATES
local peaks, at_most = mechanics.peaks, mechanics.at_most

local g = 9.81
local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)

-- In the plane z = 0.
local function bar(from, to, mass)
   local span = to - from
   return volley.spawn {
      shape = volley.box(span:length(), 0.1, 0.1),
      mass = mass,
      position = from + span / 2,
      rotation = quat.axis_angle(Z, math.atan(span.y, span.x)),
   }
end

local function hinge(a, b, anchor)
   return volley.joint { type = "hinge", a = a, b = b, anchor = anchor, axis = Z }
end

-- Gives the widest gap, and the most that the energy has changed.
local function swing(seconds, bodies, joints)
   local start = mechanics.energy(bodies)
   return peaks(seconds, function()
      return mechanics.gap(joints), math.abs(mechanics.energy(bodies) - start)
   end)
end

volley.test(
   "a truss of solid struts stands, and bears on its supports by the lever rule",
   RATES,
   function()
      local struts, joints, first_at = {}, {}, {}
      local function node(i)
         return vec3(i, i % 2 * 1.5, 0)
      end
      for i = 0, 7 do
         for k = i + 1, math.min(i + 2, 8) do
            local strut = bar(node(i), node(k), 10)
            table.insert(struts, strut)
            for _, n in ipairs { i, k } do
               if first_at[n] then table.insert(joints, hinge(strut, first_at[n], node(n))) end
               first_at[n] = first_at[n] or strut
            end
         end
      end
      local load = volley.spawn { shape = volley.sphere(0.2), mass = 1000, position = node(2) - Y }
      volley.joint { type = "ball", a = load, b = first_at[2], anchor = node(2) }
      local pin = hinge(first_at[0], nil, node(0))
      local hanger = volley.joint {
         type = "distance",
         a = first_at[8],
         anchor = node(8),
         anchor_b = node(8) + Y,
      }
      at_most(swing(0.5, struts, joints), 1e-5, "the gap")
      mechanics.sleep_within(2, struts)
      near(pin.force, Y * (750 + 75) * g, 5 * g)
      near(hanger.force, Y * (250 + 75) * g, 5 * g)
   end
)

volley.test("blades that overlap in their hub spin freely", RATES, function()
   mechanics.weightless()
   local hub = volley.spawn { shape = volley.sphere(0.1), mass = 1, angular_velocity = Z * 50 }
   local bodies, joints = { hub }, { hinge(hub, nil, vec3()) }
   for i = 1, 3 do
      local blade = bar(vec3(), quat.axis_angle(Z, i * 2 * math.pi / 3) * X, 2)
      blade.velocity, blade.angular_velocity = (Z * 50):cross(blade.position), Z * 50
      table.insert(bodies, blade)
      table.insert(joints, volley.joint { type = "weld", a = blade, b = hub, anchor = vec3() })
   end
   at_most(swing(2, bodies, joints), 1e-5, "the gap")
   near(hub.angular_velocity, Z * 50, 0.01)
end)

volley.test("two pendulums on one pivot swing through each other", RATES, function()
   local bodies = { bar(vec3(), X, 1), bar(vec3(), vec3(-1, -1, 0), 5) }
   local gap, change =
      swing(3, bodies, { hinge(bodies[1], nil, vec3()), hinge(bodies[2], nil, vec3()) })
   at_most(gap, 1e-5, "the gap")
   at_most(change, 1e-3 * g / 2, "the change of energy")
end)

volley.test("parts that were built overlapping collide once they have been apart", RATES, function()
   mechanics.weightless()
   local rail = bar(X * -2, X * 2, 1000)
   local function bead(x)
      local body = volley.spawn {
         shape = volley.box(0.2),
         mass = 1,
         position = vec3(x, 0.2, 0),
         restitution = 1,
      }
      volley.joint { type = "slider", a = body, b = rail, axis = X }
      return body
   end
   local still, moving = bead(0), bead(0.1)
   moving.velocity = X
   testing.run_until(0.5)
   near(still.position.x, 0, 1e-3)
   near(moving.position.x, 0.6, 1e-3)
   moving.velocity = -X
   testing.run_until(1)
   near(still.velocity, -X, 0.01)
   near(moving.velocity, vec3(), 0.01)
end)

volley.test("balls on ropes that are built overlapping are moved apart", RATES, function()
   local beam = volley.spawn { shape = volley.box(1, 0.1, 0.1), position = Y * 2 }
   volley.joint { type = "weld", a = beam }
   local balls = {}
   for i, x in ipairs { -0.05, 0.05 } do
      balls[i] = volley.spawn { shape = volley.sphere(0.1), position = X * x }
      volley.joint { type = "distance", a = balls[i], b = beam, limits = 2.001 }
   end
   testing.run_until(1)
   near(balls[1].position:distance(balls[2].position), 0.2, 1e-3)
end)

volley.test("a linkage holds together where a static bar runs through it", RATES, function()
   local pins = { vec3(), Y * -1, vec3(2, -1, 0), X * 2 }
   local bodies, joints = {}, {}
   volley.spawn { motion = "static", shape = volley.box(2.2, 0.1, 0.1), position = X }
   for i = 1, 3 do
      bodies[i] = bar(pins[i], pins[i + 1], 1)
      joints[i] = hinge(bodies[i], bodies[i - 1], pins[i])
   end
   joints[4] = hinge(bodies[3], nil, pins[4])
   at_most(swing(1, bodies, joints), 1e-3, "the gap")
end)

volley.test("a door that is hinged to the world inside its post swings", RATES, function()
   volley.spawn { motion = "static", shape = volley.box(0.2, 3, 0.2) }
   local door = volley.spawn {
      shape = volley.box(1, 2, 0.05),
      position = X * 0.5,
      velocity = vec3(0, 0, -1),
      angular_velocity = Y * 2,
   }
   volley.joint { type = "hinge", a = door, anchor = vec3(), axis = Y }
   testing.run_until(1)
   near(door.position, vec3(math.cos(2), 0, -math.sin(2)) * 0.5, 1e-3)
end)
