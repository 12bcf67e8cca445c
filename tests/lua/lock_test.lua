local mechanics = require("mechanics")
local testing = require("volley.testing")
local near, equal = testing.near, testing.equal

local PLANAR = { position = { "z" }, rotation = { "x", "y" } }

local function floor(fields)
   fields.motion, fields.shape = "static", volley.box(100, 1, 100)
   fields.position = (fields.rotation or quat()) * vec3(0, -0.5, 0)
   volley.spawn(fields)
end

volley.test("it flies as usual along its free axes", testing.RATES, function()
   local start =
      { shape = volley.box(1, 2, 3), velocity = { 3, 4, 5 }, angular_velocity = { 1, 2, 3 } }
   start.lock, start.position = PLANAR, vec3(0, 0, 7)
   local body = volley.spawn(start)
   body:apply_force(vec3(0, 0, 1e5), vec3(1, 1, 7))
   testing.run_until(1)
   near(body.position, vec3(3, 4 - 4.905, 7), 1e-6)
   near(body.angular_velocity, vec3(0, 0, 3), 1e-6)
   equal(#volley.joints(), 0)
   equal(volley.joint({ type = "ball", a = body }).id, 1)
end)

volley.test("a ball that may not turn slides down a slope", testing.RATES, function()
   local slope = quat.euler(0, 0, -0.5)
   floor { rotation = slope, friction = 0.3 }
   local fields = { shape = volley.sphere(0.5), position = slope * vec3(0, 0.5, 0), friction = 0.3 }
   fields.lock = { rotation = { "x", "y", "z" } }
   local ball = volley.spawn(fields)
   testing.run_until(2)
   near(ball.velocity:length(), 2 * 9.81 * (math.sin(0.5) - 0.3 * math.cos(0.5)), 0.01)
end)

volley.test("a fast ball bounces straight back from a wall at a slant", testing.RATES, function()
   volley.world.gravity = vec3(0, 0, 0)
   local wall = { motion = "static", shape = volley.box(0.1, 9, 9), friction = 0, restitution = 1 }
   wall.rotation, wall.position = quat.euler(0.6, 0, 0), vec3(5, 0, 0)
   volley.spawn(wall)
   local ball = volley.spawn { shape = volley.sphere(0.1), velocity = { 400, 0, 0 }, lock = PLANAR }
   testing.run_until(0.1)
   near(ball.velocity, vec3(-400, 0, 0), 0.01)
   near(ball.position.z, 0, 1e-6)
end)

volley.test("a heap stays in its plane, and sleeps", function()
   floor {}
   for i = 1, 60 do
      local position = vec3(i % 10 * 1.1 + 0.03 * i, 0.6 + 0.13 * i, i % 3 * 0.3)
      volley.spawn {
         shape = volley.box(1),
         position = position,
         lock = PLANAR,
         data = { z = position.z },
      }
   end
   testing.run_until(15)
   for _, box in ipairs(volley.entities()) do
      if box.data.z then
         assert(box.asleep)
         near(box.position.z, box.data.z, 0.001)
         near(box.rotation * vec3(0, 0, 1), vec3(0, 0, 1), 0.001)
      end
   end
end)

volley.test("it can be assigned, read back and taken away", function()
   local body = volley.spawn { shape = volley.box(1) }
   equal(body.lock, nil)
   body.lock = { position = "y" }
   equal(table.concat(body.lock.position), "y")
   testing.run_until(1)
   near(body.position.y, 0, 1e-6)
   body.lock = nil
   testing.run_until(2)
   near(body.position.y, -4.905, 1e-6)
   for text, lock in pairs {
      ["lock.rotation"] = { rotation = { "w" } },
      position = { postion = "x" },
   } do
      testing.fails(function()
         body.lock = lock
      end, text)
   end
end)

volley.test("a heap of 240 in a plane comes to rest", function()
   floor {}
   local boxes = {}
   for i = 0, 239 do
      boxes[i + 1] = volley.spawn {
         shape = volley.box(0.25),
         position = vec3(i % 40 * 0.4 + math.random() * 0.03, 0.3 + math.floor(i / 40) * 0.4, 0),
         rotation = quat.axis_angle(vec3(0, 0, 1), math.random() * 6),
         lock = PLANAR,
      }
   end
   mechanics.sleep_within(10, boxes)
   for _, box in ipairs(boxes) do
      near(box.position.z, 0, 1e-5)
   end
end)

volley.test("a raft of pucks that are locked at one height bears crates", function()
   local pucks, crates = {}, {}
   for i = 0, 449 do
      pucks[i + 1] = volley.spawn {
         shape = volley.box(0.5),
         mass = 1,
         position = vec3(i % 25, 0, math.floor(i / 25)) * 0.501,
         lock = { position = { "y" }, rotation = { "x", "z" } },
      }
   end
   for i = 0, 19 do
      local position = vec3(i % 10 * 0.9 + 1, 0.56, math.floor(i / 10) * 0.9 + 1)
      crates[i + 1] = volley.spawn { shape = volley.box(0.6), mass = 3, position = position }
   end
   mechanics.sleep_within(3, crates)
   for _, crate in ipairs(crates) do
      near(crate.position.y, 0.55, 0.001)
   end
   for _, puck in ipairs(pucks) do
      near(puck.position.y, 0, 1e-6)
   end
end)
