local character = require("volley.character")
local mechanics = require("mechanics")
local ragdoll = require("volley.ragdoll")
local testing = require("volley.testing")
local near, equal = testing.near, testing.equal

volley.define("bullet", { motion = "projectile", layer = "bullet", gravity_scale = 0, mass = 0.02 })

local function floor()
   volley.spawn { motion = "static", shape = volley.box(100, 1, 100), position = { 0, -0.5, 0 } }
end

local function part_at(x, y)
   local hit = volley.cast { from = { x, y, -5 }, to = { x, y, 5 } }
   return hit and hit.part
end

volley.test("its parts have names, and it is as tall as it was asked to be", function()
   local figure = ragdoll.spawn { height = 2 }
   near(figure.entity.shape.size.y, 2, 1e-9)
   equal(part_at(0, 1.85), "head")
   equal(part_at(0, 1.4), "chest")
   equal(part_at(0.27, 1.5), "right_arm")
   equal(part_at(-0.1, 0.2), "left_shin")
   equal(part_at(0, 0.2), nil)
   equal(ragdoll.of(figure.entity), figure)
end)

volley.test("shots pass the capsule and find the head of one who walks", testing.RATES, function()
   floor()
   local walker = character.spawn()
   local figure = ragdoll.spawn { character = walker, hit_by = "bullet" }
   walker:walk { 2, 0, 0 }
   testing.run_until(1)
   local hits, feet = testing.hits(), walker:feet()
   near(figure.entity.position, feet, 1e-3)
   near(figure.entity.rotation * vec3(0, 0, -1), vec3(1, 0, 0), 1e-6)
   for _, aside in ipairs { 0, 0.2 } do -- It goes 0.2 m while they fly.
      volley.spawn(
         "bullet",
         { position = feet + vec3(0.2 + aside, 1.62, 50), velocity = { 0, 0, -500 } }
      )
   end
   testing.run_until(1.2)
   equal(#hits, 1)
   equal(hits[1].part, "head")
   walker:walk { 0, 0, 0 }
   walker.height = 1.2
   testing.run_until(1.6)
   near(figure.entity.shape.size.y, 1.2, 0.06)
   walker.entity:destroy()
   testing.steps(1)
   equal(figure.entity.alive, false)
end)

for _, side in ipairs { "shot", "figure" } do
   volley.test(
      "it goes limp with the shot's momentum, told by the " .. side,
      testing.RATES,
      function()
         volley.world.gravity = { 0, 0, 0 }
         local figure = ragdoll.spawn { facing = vec3(1, 0, 0) }
         figure.entity.velocity = { 0, 1, 0 }
         local shot =
            volley.spawn("bullet", { position = { -1, 1.65, 0.05 }, velocity = { 800, 1, 0 } })
         local told = side == "shot" and shot or figure.entity
         told.on_hit = function(_, hit)
            figure:go_limp(hit)
         end
         testing.run_until(0.1)
         assert(figure.limbs.head.velocity.x > figure.limbs.pelvis.velocity.x)
         local momentum = vec3(0, 0, 0)
         for _, limb in pairs(figure.limbs) do
            momentum = momentum + limb.velocity * limb.mass
         end
         near(momentum, vec3(0.02 * 800, 80, 0), 0.01)
      end
   )
end

volley.test("a limp figure falls, stays in one piece and comes to rest", testing.RATES, function()
   floor()
   local walker = character.spawn()
   local figure = ragdoll.spawn { character = walker, hit_by = "bullet" }
   walker:walk { 0, 0, -3 }
   testing.run_until(0.7)
   figure:go_limp(vec3(60, 0, 0))
   figure:go_limp()
   equal(volley.count(), 12)
   testing.run_until(7)
   for name, limb in pairs(figure.limbs) do
      assert(
         limb.position.y > 0.02 and limb.position.y < 0.5 and limb.velocity:length() < 0.05,
         name
      )
   end
   for _, joint in ipairs(volley.joints()) do
      near(joint.anchor, joint.anchor_b, 0.005)
   end
   figure:destroy()
   equal(volley.count(), 1)
end)

volley.test("a crowd that falls in a heap stays in one piece each", function()
   floor()
   math.randomseed(20)
   for i = 0, 119 do
      local place = vec3(i % 8 * 1.1, 1 + math.floor(i / 40) * 2.3, math.floor(i / 8) % 5 * 0.8)
      local jitter = vec3(math.random(), 3 * math.random(), 2 * math.random()) / 10
      local figure = ragdoll.spawn { position = place + jitter }
      figure:go_limp()
      for _, limb in pairs(figure.limbs) do
         limb.velocity = vec3(0, -8, 0)
      end
   end
   local joints = volley.joints()
   local gap = mechanics.peaks(0.8, function()
      return mechanics.largest(joints, function(joint)
         local anchor = joint.anchor
         local link = anchor:distance(joint.a.position) + anchor:distance(joint.b.position)
         return anchor:distance(joint.anchor_b) / link
      end)
   end)
   mechanics.at_most(gap, 0.01, "the widest gap, in links")
end)

volley.test("a character needs the layer of its shots", function()
   testing.fails(function()
      ragdoll.spawn { character = character.spawn() }
   end, "ragdoll_test.lua", "hit_by")
end)
