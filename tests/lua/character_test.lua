local character = require("volley.character")
local testing = require("volley.testing")

local function block(size, position, fields)
   fields = fields or {}
   fields.motion, fields.shape, fields.position =
      fields.motion or "static", volley.box(size), position
   return volley.spawn(fields)
end

local function floor()
   return block({ 100, 1, 100 }, { 0, -0.5, 0 })
end

-- It rises along +X from x = 2.
local function ramp(degrees)
   local top = 20 * math.tan(math.rad(degrees))
   local points = { { 2, 0, -5 }, { 2, 0, 5 }, { 22, top, -5 }, { 22, top, 5 } }
   return volley.spawn { motion = "static", shape = volley.mesh(points, { 1, 2, 3, 3, 2, 4 }) }
end

-- Steps until that time, and returns the greatest height of the feet and the ticks in the air.
local function watch(hero, time)
   local highest, airborne = -math.huge, 0
   while volley.time < time - volley.dt / 2 do
      testing.steps(1)
      highest = math.max(highest, hero:feet().y)
      airborne = airborne + (hero.ground and 0 or 1)
   end
   return highest, airborne
end

volley.test("walks at the speed asked for, and stops", testing.RATES, function()
   local ground, hero = floor(), character.spawn()
   hero:walk { 3, 9, -4 }
   testing.run_until(2)
   testing.near(hero.entity.velocity, { 3, 0, -4 }, 0.01)
   testing.equal(hero.ground, ground)
   hero:walk { 0, 0, 0 }
   testing.run_until(3)
   -- Starting and stopping take equally long, so they cancel.
   testing.near(hero:feet(), { 6, 0, -8 }, 0.02)
end)

volley.test("climbs stairs and comes down them on its feet", testing.RATES, function()
   floor()
   for i = 1, 6 do
      block({ 10 - 0.6 * i, 0.2 * i, 4 }, { 6, 0.1 * i, 0 })
   end
   local hero = character.spawn()
   hero:walk { 2, 0, 0 }
   local highest, airborne = watch(hero, 7.5)
   testing.near(highest, 1.2, 0.03)
   testing.equal(airborne, 0)
   assert(hero:feet().x > 12, hero:feet().x)
   testing.near(hero:feet().y, 0, 0.005)
end)

volley.test("takes a step up to its limit, if there is room above", function()
   floor()
   for lane, step in ipairs { { 0.34, true }, { 0.38, false }, { 0.3, false, 2 } } do
      local height, climbs, ceiling = table.unpack(step)
      block({ 20, height, 2 }, { 11, height / 2, 3 * lane })
      if ceiling then block({ 20, 1, 2 }, { 11, ceiling + 0.5, 3 * lane }) end
      local hero = character.spawn { position = vec3(0, 0, 3 * lane) }
      hero:walk { 3, 0, 0 }
      testing.steps(90)
      testing.near(hero:feet().y, climbs and height or 0, 0.005)
      testing.equal(hero:feet().x > 1, climbs)
   end
end)

volley.test("walks up a slope, stands on it and runs down it", function()
   floor()
   ramp(40)
   local hero = character.spawn()
   hero:walk { 3, 0, 0 }
   testing.run_until(3)
   testing.near(hero.entity.velocity, { 3, 3 * math.tan(math.rad(40)), 0 }, 0.05)
   hero:walk { 0, 0, 0 }
   testing.run_until(3.5)
   local rest = hero:feet()
   testing.run_until(6)
   testing.near(hero:feet(), rest, 0.005)
   hero:walk { -6, 0, 0 }
   testing.equal(select(2, watch(hero, 8)), 0)
end)

volley.test("cannot climb a steep slope, and slides off one", function()
   floor()
   ramp(60)
   local hero, fallen = character.spawn(), character.spawn { position = vec3(4, 4, 3) }
   hero:walk { 5, 0, 0 }
   assert(watch(hero, 4) < 0.05)
   testing.near(fallen:feet().y, 0, 0.005)
end)

volley.test("rides a lift that reverses, and a turntable", function()
   local lift = block({ 3, 0.2, 3 }, { 0, -0.1, 0 }, { motion = "kinematic" })
   local spin = { motion = "kinematic", angular_velocity = { 0, 1, 0 } }
   block({ 8, 0.2, 8 }, { 50, -0.1, 0 }, spin)
   local rider, dancer = character.spawn(), character.spawn { position = vec3(52, 0, 0) }
   testing.run_until(0.5)
   local arm = dancer:feet() - vec3(50, 0, 0)
   for second = 1, 6 do
      lift.velocity = vec3(3, 2, 0) * (second % 2 == 1 and 1 or -1)
      testing.equal(select(2, watch(rider, second + 0.5)), 0)
      testing.near(rider:feet() - lift.position, { 0, 0.1, 0 }, 0.06)
   end
   testing.near(dancer:feet(), vec3(50, 0, 0) + quat.axis_angle({ 0, 1, 0 }, 6) * arm, 0.02)
end)

volley.test("pushes what its force can move", function()
   floor()
   -- With a friction of 0.6, 1000 N moves up to 170 kg.
   for lane, mass in ipairs { 20, 140, 220 } do
      local crate = block(
         { 2, 0.8, 2 },
         { 1.4, 0.4, 4 * lane },
         { motion = "dynamic", mass = mass }
      )
      character.spawn({ position = vec3(0, 0, 4 * lane) }):walk { 1.5, 0, 0 }
      testing.steps(180)
      local moved = crate.position.x - 1.4
      assert(mass < 170 and moved > 2.5 or mass > 170 and moved < 0.1, moved)
   end
end)

volley.test("jumps as high as its speed says, and only from the ground", function()
   floor()
   local hero = character.spawn()
   testing.steps(5)
   testing.equal(hero:jump(5), true)
   testing.steps(5)
   testing.equal(hero:jump(5), false)
   testing.near(watch(hero, 2), 25 / 2 / 9.81, 0.01)
   assert(hero.ground)
   local start = volley.time
   hero.entity:apply_impulse { 0, 80 * 4, 0 }
   testing.near(watch(hero, start + 2), 16 / 2 / 9.81, 0.01)
end)

volley.test("falls through what it does not collide with", function()
   floor()
   block({ 4, 0.2, 4 }, { 0, 1, 0 }, { ignores = { "people" } })
   block({ 4, 0.2, 4 }, { 0, 2, 0 }, { layer = "cloud" })
   local fields = { layer = "people", ignores = { "cloud" } }
   local hero = character.spawn { position = vec3(0, 2.1, 0), fields = fields }
   testing.run_until(2)
   testing.near(hero:feet(), { 0, 0, 0 }, 0.005)
   hero.entity:destroy()
   testing.steps(2)
end)

volley.test("crouches under a beam, and stands up only once it is clear", testing.RATES, function()
   floor()
   block({ 2, 0.2, 4 }, { 3, 1.3, 0 })
   local hero = character.spawn()
   testing.steps(2)
   hero.height = 1
   hero:walk { 2, 0, 0 }
   testing.run_until(1.5)
   hero.height = 1.8
   local highest, airborne = watch(hero, 2)
   testing.near(highest + airborne, 0, 0.005)
   testing.near(hero.entity.shape.size.y, 1, 1e-9)
   watch(hero, 3)
   testing.near(hero.entity.position.y, 0.9, 0.005)
   testing.near(hero.entity.shape.size.y, hero.actual_height, 1e-9)
   testing.equal(hero.entity.mass, 80)
   assert(hero:feet().x > 5.5)
end)

volley.test("climbs a kerb at any angle, and keeps its course", testing.RATES, function()
   block({ 100, 1, 400 }, { 0, -0.5, 0 })
   block({ 40, 0.18, 400 }, { 20.5, 0.09, 0 })
   local walkers = {}
   for i, degrees in ipairs { 3, 10, 25, 60 } do
      local wish = vec3(math.sin(math.rad(degrees)), 0, math.cos(math.rad(degrees))) * 4
      walkers[wish] = character.spawn { position = vec3(0, 0, 30 * i) }
      walkers[wish]:walk(wish)
   end
   testing.run_until(5)
   for wish, walker in pairs(walkers) do
      testing.near(walker:feet().y, 0.18, 0.005)
      testing.near(walker:feet().x, wish.x * 4.95, 0.3)
   end
end)

volley.test("walks along a V between steep banks, and jumps out", testing.RATES, function()
   local points =
      { { -1, 2, -9 }, { 0, 0, -9 }, { 1, 1.5, -9 }, { -1, 2, 9 }, { 0, 0, 9 }, { 1, 1.5, 9 } }
   local indices = { 1, 4, 2, 2, 4, 5, 2, 5, 3, 3, 5, 6 }
   volley.spawn { motion = "static", shape = volley.mesh(points, indices) }
   local hero = character.spawn { position = vec3(0, 0.5, 0) }
   testing.run_until(1)
   hero:walk { 0, 0, 2 }
   testing.run_until(2)
   testing.near(hero:feet().z, 1.95, 0.05)
   local rest = hero:feet().y
   testing.equal(hero:jump(), true)
   testing.near(watch(hero, 3) - rest, 4.5 ^ 2 / 2 / 9.81, 0.02)
end)

volley.test(
   "holds its ground against what its legs can bear, and no more",
   testing.RATES,
   function()
      floor()
      local stays, slides =
         character.spawn { position = vec3(1, 0, 0) }, character.spawn { position = vec3(1, 0, 5) }
      character.spawn():walk { 1, 0, 0 }
      slides.entity.on_update = function(body)
         body:apply_force { 80 * 41, 0, 0 }
      end
      testing.run_until(4)
      testing.near(stays:feet().x, 1, 0.05)
      assert(slides:feet().x > 8) -- 1 m/s^2 more than its legs give.
   end
)

volley.test("refuses bad options", function()
   testing.fails(function()
      character.spawn { hieght = 2 }
   end, "character_test.lua", "hieght")
   testing.fails(function()
      character.spawn { height = 0.5 }
   end, "height is 0.5; expected at least twice the radius of 0.3")
   testing.fails(function()
      character.spawn():walk { 0 / 0, 0, 0 }
   end, "character_test.lua", "finite")
end)

volley.test("a raft comes to rest when the one who walks on it stops", testing.RATES, function()
   volley.spawn {
      motion = "static",
      shape = volley.box(100, 1, 100),
      position = { 0, 49.5, 0 },
      friction = 0,
   }
   local raft =
      volley.spawn { shape = volley.box(12, 0.2, 3), mass = 80, position = { 0, 50.1, 0 } }
   local hero = character.spawn { position = vec3(-2, 50.2, 0) }
   hero:walk(vec3(2, 0, 0))
   testing.run_until(1)
   testing.near(raft.velocity.x, -1, 0.01)
   hero:walk(vec3())
   testing.run_until(2)
   testing.near(raft.velocity, vec3(), 0.01)
end)
