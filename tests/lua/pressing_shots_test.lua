-- A bouncing projectile that goes on pushing a body loses the momentum that the body gains.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")
local near, equal, RATES = testing.near, testing.equal, testing.RATES

local g = 9.81
local X, Y = vec3(1, 0, 0), vec3(0, 1, 0)

local function shot(mass, position, velocity)
   return volley.spawn {
      motion = "projectile",
      response = "bounce",
      shape = volley.sphere(0.03),
      friction = 0,
      mass = mass,
      position = position,
      velocity = velocity,
   }
end

volley.test("a shot comes back from a sprung plate at the speed that they shared", RATES, function()
   mechanics.weightless()
   local plate = volley.spawn { shape = volley.box(0.02, 0.3, 0.3), mass = 0.1 }
   volley.joint { type = "slider", a = plate, axis = X, spring = { stiffness = 1000 } }
   local ball, hits = shot(1, X * -0.2, X * 10), testing.hits()
   testing.run_until(0.2)
   near(ball.velocity, X * (-10 / 1.1), 0.1)
   equal(#hits, 1)
end)

volley.test("a shot gathers up a row of cubes", RATES, function()
   mechanics.weightless()
   for i = 0, 3 do
      volley.spawn { shape = volley.box(0.1), mass = 0.1, position = X * 0.11 * i }
   end
   local ball = shot(10, X * -1, X * 20)
   testing.run_until(0.2)
   near(ball.velocity, X * (200 / 10.4), 0.01)
end)

volley.test("a shot and the crate that it pushes stop by the crate's friction", RATES, function()
   props.floor().friction = 0.5
   local crate =
      volley.spawn { shape = volley.box(0.4), mass = 3, position = Y * 0.2, friction = 0.5 }
   shot(2, vec3(-0.5, 0.2, 0), X * 5).gravity_scale = 0
   mechanics.sleep_within(3, { crate })
   near(crate.position.x, 5 * 2 ^ 2 / 2 / (0.5 * 3 * g), 0.01)
end)

volley.test("a shot rises no higher from a trampoline than it fell", RATES, function()
   local bed = volley.spawn { shape = volley.box(1, 0.02, 1), mass = 0.2, position = Y * -0.01 }
   volley.joint { type = "slider", a = bed, spring = { stiffness = 2000, rest = 0.2 * g / 2000 } }
   local ball = shot(5, Y * 1.03, vec3())
   testing.run_until(0.6)
   local top = mechanics.peaks(0.8, function()
      return ball.position.y - 0.03
   end)
   near(top, (5 / 5.2) ^ 2, 0.03) -- They share its momentum, and the bed keeps its share.
end)

volley.test("a shot that slides on a cart drags it along", RATES, function()
   props.floor().friction = 0
   local cart = volley.spawn { shape = volley.box(3, 0.3, 1), mass = 2, position = Y * 0.15 }
   local ball = shot(1, vec3(-1, 0.3301, 0), X * 3)
   ball.friction = 0.5
   testing.run_until(1)
   near(cart.velocity.x, 1, 0.01)
   near(ball.velocity.x, 1, 0.02)
end)

volley.test("shots weigh a sprung bed down, and then it sleeps", RATES, function()
   local bed = volley.spawn { shape = volley.box(2, 0.1, 2), mass = 2 }
   volley.joint { type = "slider", a = bed, spring = { stiffness = 2000, damping = 100 } }
   for i = -1, 1 do
      shot(1, vec3(i * 0.2, 0.3, 0), vec3())
   end
   mechanics.sleep_within(3, { bed })
   testing.steps(10)
   assert(bed.asleep, "it stays asleep")
   near(bed.position.y, -5 * g / 2000, 1e-3)
end)

volley.test("a crate pushes another through a light shot", RATES, function()
   mechanics.weightless()
   local crates = {}
   for i, x in ipairs { -1, 0 } do
      crates[i] =
         volley.spawn { shape = volley.box(0.3), mass = 5, position = X * x, velocity = X * -x }
   end
   shot(0.01, X * -0.4, vec3())
   testing.run_until(1)
   near(crates[2].velocity, X * 5 / 10.01, 1e-3)
   near(crates[2].position - crates[1].position, X * 0.36, 1e-3)
end)

volley.test("a shot rides a driven turntable without creeping", RATES, function()
   local disc =
      volley.spawn { shape = volley.cylinder(1, 0.1), mass = 10, angular_velocity = Y * 2 }
   volley.joint { type = "hinge", a = disc, axis = Y, motor = 2 }
   local ball = shot(1, vec3(0.5, 0.0801, 0), vec3(0, 0, -1))
   ball.friction = 0.6
   testing.run_until(3)
   near(disc.rotation:inverse() * ball.position, vec3(0.5, 0.08, 0), 0.003)
end)

volley.test("a stream of shots holds a sprung plate at its mean force", RATES, function()
   mechanics.weightless()
   local plate = volley.spawn { shape = volley.box(0.02, 0.5, 0.5), mass = 5 }
   local spring = { stiffness = 500, damping = 100 }
   volley.joint { type = "slider", a = plate, axis = X, spring = spring }
   for i = 1, 2400 do
      volley.spawn { motion = "projectile", mass = 1e-5, position = X * -i / 4, velocity = X * 500 }
   end
   testing.run_until(1)
   near(plate.position.x, 2000 * 1e-5 * 500 / 500, 5e-4)
end)

volley.test("a heavy shot and the crate under it fall asleep", RATES, function()
   props.floor()
   local crate = volley.spawn { shape = volley.box(1, 0.3, 1), mass = 2, position = Y * 0.15 }
   local ball = shot(5, vec3(-0.4, 0.34, 0), vec3())
   ball.friction, ball.restitution = 0.6, 0.2
   mechanics.sleep_within(2, { crate, ball })
end)

local function plunger(mass, spring)
   mechanics.weightless()
   local plate = volley.spawn { shape = volley.box(0.02, 0.3, 0.3), mass = mass }
   volley.joint { type = "slider", a = plate, axis = X, spring = spring }
   return plate
end

-- The shot's mass, the plunger's, and the stiffness.
for _, case in ipairs { { 1, 1e-3, 1e5 }, { 1, 0.01, 1e6 }, { 0.01, 1, 1e4 } } do
   local mass, light, stiffness = table.unpack(case)
   volley.test(
      ("a %g kg shot comes back from a %g kg plunger"):format(mass, light),
      RATES,
      function()
         plunger(light, { stiffness = stiffness })
         local ball, hits = shot(mass, X * -0.2, X * 10), testing.hits()
         testing.run_until(0.2)
         local shared = 10 * mass / (mass + light)
         near(ball.velocity, X * -shared, 0.01 * shared)
         equal(#hits, 1)
      end
   )
end

-- The shot's mass and speed, the plunger's mass, and the damping.
for _, case in ipairs { { 0.1, 300, 1, 100 }, { 1, 10, 0.1, 100 }, { 1, 10, 0.01, 100 } } do
   local mass, speed, light, damping = table.unpack(case)
   volley.test(("a damper behind %g kg takes a shot's momentum"):format(light), RATES, function()
      local plate = plunger(light, { stiffness = 0, damping = damping })
      local ball = shot(mass, X * -0.2, X * speed)
      testing.run_until(0.3)
      near(plate.position.x * damping, mass * speed, 0.005 * mass * speed)
      near(ball.velocity, vec3(), 0.005)
   end)
end

volley.test("a light shot stops with the damped plate that it has hit", RATES, function()
   plunger(1, { stiffness = 0, damping = 100 })
   local ball = shot(0.01, X * -0.2, X * 300)
   testing.run_until(0.3)
   near(ball.velocity, vec3(), 0.005)
end)

for _, how in ipairs { "destroyed", "moved" } do
   volley.test(("a crate sleeps on pellets until they are %s"):format(how), RATES, function()
      props.floor()
      local crate = volley.spawn { shape = volley.box(0.4), mass = 5, position = Y * 0.3 }
      local pellets = {}
      for i = 1, 5 do
         local angle = i * 2 * math.pi / 5
         pellets[i] = shot(0.01, vec3(0.15 * math.cos(angle), 0.03, 0.15 * math.sin(angle)), vec3())
         pellets[i].friction = 0.4
      end
      mechanics.sleep_within(3, { crate })
      near(crate.position.y, 0.26, 5e-4)
      for _, pellet in ipairs(pellets) do
         if how == "moved" then
            pellet.position = pellet.position + X
         else
            pellet:destroy()
         end
      end
      testing.run_until(volley.time + 0.5)
      near(crate.position.y, 0.2, 5e-4)
   end)
end

volley.test("a shot that lies still on a seesaw tips it", RATES, function()
   local plank = volley.spawn { shape = volley.box(2, 0.02, 0.2), mass = 1 }
   volley.joint { type = "hinge", a = plank, axis = vec3(0, 0, 1) }
   shot(0.5, vec3(0.5, 0.04, 0), vec3()).friction = 0.8
   testing.run_until(0.2)
   local turn = 0.5 * g * 0.5 / (2 ^ 2 / 12 + 0.5 * 0.5 ^ 2) * volley.time ^ 2 / 2
   near((plank.rotation * X).y, -math.sin(turn), 0.02 * turn)
end)

volley.test("a buffer that bottoms out gives back only what its spring holds", RATES, function()
   mechanics.weightless()
   local plate = volley.spawn { shape = volley.box(0.02, 0.3, 0.3), mass = 0.05 }
   local spring = { stiffness = 5000 }
   volley.joint { type = "slider", a = plate, axis = X, limits = { 0, 0.05 }, spring = spring }
   local ball = shot(1, X * -0.1, X * 10)
   testing.run_until(0.2)
   near(ball.velocity, X * -math.sqrt(5000 * 0.05 ^ 2 / 1.05), 0.05)
end)

volley.test("a heavy shot and the chain that it wraps round itself keep momentum", RATES, function()
   mechanics.weightless()
   local links = {}
   for i = 1, 10 do
      local shape = volley.box(0.02, 0.1, 0.02)
      links[i] = volley.spawn { shape = shape, mass = 0.1, position = Y * (0.1 * i - 0.05) }
      if i > 1 then
         volley.joint { type = "ball", a = links[i], b = links[i - 1], anchor = Y * 0.1 * (i - 1) }
      end
   end
   local ball = shot(10, vec3(-1, 0.43, 0), X * 50)
   ball.restitution = 0.3
   testing.run_until(0.2)
   local momentum = ball.velocity * 10
   for _, link in ipairs(links) do
      momentum = momentum + link.velocity * 0.1
   end
   near(momentum, X * 500, 0.5)
end)

volley.test("a bed that a crowd of shots weighs down stays asleep", RATES, function()
   local bed = volley.spawn { shape = volley.box(2, 0.1, 2), mass = 5 }
   volley.joint { type = "slider", a = bed, spring = { stiffness = 3000, damping = 200 } }
   for i = 1, 16 do
      shot(0.6, vec3(i * 0.1 - 0.85, 0.1 + 0.5 * math.random(), 0), vec3()).friction = 0.5
   end
   mechanics.sleep_within(3, { bed })
   testing.steps(10)
   assert(bed.asleep, "it stays asleep")
   near(bed.position.y, -(5 + 16 * 0.6) * g / 3000, 1e-3)
end)

volley.test(
   "a slow piston pushes a crate that has fallen asleep through a pellet",
   RATES,
   function()
      props.floor()
      local piston = volley.spawn {
         motion = "kinematic",
         shape = volley.box(0.2),
         position = vec3(-0.14, 0.1, 0),
         velocity = X * 0.1,
      }
      local crate =
         volley.spawn { shape = volley.box(0.2), mass = 2, position = vec3(0.135, 0.1, 0) }
      shot(0.01, Y * 0.0301, vec3()).friction = 0.4 -- Or it would squirt out sideways.
      testing.run_until(0.4)
      piston.velocity = vec3()
      mechanics.sleep_within(2, { crate })
      piston.velocity = X * 0.1
      testing.run_until(volley.time + 0.7)
      near(crate.position - piston.position, X * 0.26, 1e-3)
   end
)
