local props = require("props")
local testing = require("volley.testing")
local near, equal = testing.near, testing.equal

local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)
local INERTIA = 0.4 * 10 * 0.5 ^ 2

---A ball of 10 kg on a joint to the world.
local function mount(fields)
   fields.type, fields.a =
      fields.type or "wheel", volley.spawn { shape = volley.sphere(0.5), mass = 10 }
   return volley.joint(fields), fields.a
end

volley.test("its spring sags by weight / stiffness, as far as its limits", testing.RATES, function()
   local spring = { stiffness = 1000, damping = 200 }
   local joint, wheel = mount { spring = spring }
   testing.run_until(2)
   near(joint.distance, -0.0981, 1e-4)
   near(wheel.position, Y * -0.0981, 1e-4)
   joint.limits = 0.05
   testing.run_until(3)
   near(joint.distance, -0.05, 1e-4)
end)

volley.test("with neither, it has no suspension", function()
   local _, wheel = mount {}
   testing.run_until(1)
   near(wheel.position, vec3(0, 0, 0), 1e-6)
end)

volley.test("its motor and its brake act with their torques", testing.RATES, function()
   local joint, wheel = mount { axle = Z, motor = { speed = 100, max_torque = 5 } }
   testing.run_until(1)
   near(wheel.angular_velocity, Z * 5 / INERTIA, 1e-4)
   near(joint.speed, 5 / INERTIA, 1e-4)
   equal(joint.motor.max_torque, 5)
   joint.motor, joint.brake = nil, 2
   testing.run_until(2)
   near(joint.speed, 3 / INERTIA, 1e-4)
   joint.brake = math.huge
   testing.steps(2)
   near(joint.speed, 0, 1e-6)
end)

volley.test(
   "it steers about its axis while it spins, and keeps its camber",
   testing.RATES,
   function()
      local axle = vec3(1, 0.2, 0):normalized()
      local joint = mount { axle = axle, motor = 30 }
      near(joint.axle, axle, 1e-12)
      for _, angle in ipairs { 0.1, 0.3, -0.2 } do
         joint.steering = angle
         testing.run_until(volley.time + 0.5)
         near(joint.axle, quat.axis_angle(Y, angle) * axle, 1e-4)
         near(joint.speed, 30, 1e-3)
      end
   end
)

volley.test("a ball joint twists as far as its limits", testing.RATES, function()
   local joint, ball = mount { type = "ball", axis = Y, twist = { -0.2, 0.5 } }
   equal(joint.twist.max, 0.5)
   for _, limit in ipairs { 0.5, -0.2 } do
      joint.motor = { speed = 4 * limit, max_torque = 20 }
      testing.run_until(volley.time + 1.5)
      near(ball.rotation * X, quat.axis_angle(Y, limit) * X, 1e-3)
   end
   joint.twist = nil
   testing.run_until(4)
   assert((ball.rotation * X).z > 0.7)
end)

volley.test("fields of another type of joint are refused", function()
   for text, fields in pairs {
      ["axle is along"] = { axle = Y },
      ["axle is (0, 0, 0)"] = { axle = vec3(0, 0, 0) },
      ["axle is set"] = { type = "hinge", axle = X },
      ["brake is set"] = { type = "hinge", brake = 1 },
      ["brake is -1"] = { brake = -1 },
      ["steering is 30"] = { steering = 30 },
      ["only on a ball"] = { twist = 1 },
      ["lower limit first"] = { type = "ball", twist = { 1, -1 } },
   } do
      testing.fails(function()
         mount(fields)
      end, text)
   end
end)

volley.test("four rigid wheels share a cart's weight, and none spins", function()
   props.floor { shape = volley.box(999, 1, 999), friction = 1 }
   local cart =
      volley.spawn { shape = volley.box(1.2, 0.2, 3), mass = 1000, position = { 0, 0.5, 0 } }
   for i = 0, 3 do
      local wheel = volley.spawn {
         shape = volley.cylinder(0.35, 0.2),
         mass = 10,
         position = { i % 2 * 2 - 1, 0.35, i < 2 and -1.2 or 1.2 },
         rotation = quat.axis_angle({ 0, 0, 1 }, math.pi / 2),
         friction = 1,
      }
      volley.joint {
         type = "hinge",
         a = wheel,
         b = cart,
         axis = { 1, 0, 0 },
         motor = { speed = -100, max_torque = 200 },
      }
   end
   testing.run_until(7)
   local mass = 1000 + 4 * 1.5 * 10 -- A wheel that rolls counts for half as much again.
   testing.near(-cart.velocity.z, 4 * 200 / 0.35 / mass * 7, 0.02)
end)
