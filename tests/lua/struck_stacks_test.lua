-- A slab that lands flat on a neat stack, with no restitution, stops dead.
local mechanics = require("mechanics")
local props = require("props")
local testing = require("volley.testing")

local X, Y = vec3(1, 0, 0), vec3(0, 1, 0)

-- Crates of 1 kg, `pitch` of their size apart. Returns how many a side the top layer has.
local function stack(case, velocity)
   local side
   for layer = 0, case.layers - 1 do
      side = case.side - (case.taper or 0) * layer
      for i = 0, side * side - 1 do
         local across = vec3(i % side, 0, math.floor(i / side)) - vec3(1, 0, 1) * (side - 1) / 2
         volley.spawn {
            shape = volley.box(case.size),
            mass = 1,
            position = (across * case.pitch + Y * (layer + 0.5)) * case.size,
            velocity = velocity,
         }
      end
   end
   return side
end

local CASES = {
   ["81 columns that are awake"] = { side = 9, layers = 3, mass = 1000, speed = 8, wait = 0.2 },
   ["100 columns that are asleep"] = { side = 10, layers = 4, mass = 1000, speed = 1, wait = 1.5 },
   ["tall columns"] = { side = 7, layers = 8, mass = 10, speed = 15, wait = 0.1 },
   ["a pyramid"] = { side = 10, layers = 8, taper = 1, mass = 10, speed = 60, wait = 0.1 },
   ["30 columns of a flush block, whose heights differ by a hair"] = {
      side = 7,
      layers = 8,
      size = 0.05,
      pitch = 1,
      width = 0.6,
      mass = 30,
      speed = 15,
      wait = 1.5,
   },
   ["a pyramid on a lift"] = {
      side = 7,
      layers = 6,
      taper = 1,
      mass = 1000,
      speed = 4,
      wait = 1.5,
      lift = Y,
   },
}

for name, case in pairs(CASES) do
   case.size, case.pitch = case.size or 0.25, case.pitch or 1.02
   volley.test(("%d kg stops dead on %s"):format(case.mass, name), { hz = { 30, 60 } }, function()
      local lift = case.lift or vec3()
      props.floor(case.lift and { motion = "kinematic", velocity = lift })
      local width = stack(case, lift) * case.size * (case.width or 1)
      testing.run_until(case.wait)
      local rest = (case.layers + 0.6) * case.size
      local slab = volley.spawn {
         shape = volley.box(width, 1.2 * case.size, width),
         mass = case.mass,
         position = lift * volley.time + Y * (rest + case.size / 5) + X * (width / 10),
         velocity = lift - Y * case.speed,
      }
      local sunk, rebound = mechanics.peaks(0.5, function()
         return rest + lift.y * volley.time - slab.position.y, slab.velocity.y - lift.y
      end)
      mechanics.at_most(sunk, 0.002 + case.size / 100, "how far it has sunk")
      mechanics.at_most(rebound, 0.06, "its rebound")
   end)
end

for _, wait in ipairs { 0.1, 1.5 } do
   volley.test(("a pyramid that is %g s old stops a cannonball dead"):format(wait), function()
      props.floor()
      stack({ side = 7, layers = 7, taper = 1, size = 0.25, pitch = 1.02 }, vec3())
      testing.run_until(wait)
      local shot = volley.spawn {
         motion = "projectile",
         response = "bounce",
         shape = volley.sphere(0.1),
         mass = 300,
         position = Y * 2,
         velocity = Y * -10,
      }
      testing.run_until(wait + 0.3)
      testing.near(shot.position, Y * 1.85, 0.002)
   end)
end
