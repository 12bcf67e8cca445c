-- Heavy bodies that tumble on to light ones, and wedge them. Friction then has no exact solution.
local mechanics = require("mechanics")
local props = require("props")

local X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)

local function between(low, high)
   return low + (high - low) * math.random()
end

local function funnel()
   for i = 1, 4 do
      local turn = quat.axis_angle(Y, i * math.pi / 2)
      local rotation = turn * quat.axis_angle(Z, -0.3)
      props.floor { shape = volley.box(3, 24, 24), position = turn * X * 3.3, rotation = rotation }
   end
end

for _, seed in ipairs { 2, 373, 402, 470, 539 } do
   volley.test(("a wedged box is not flung, seed %d"):format(seed), function()
      math.randomseed(seed)
      props.floor { friction = 1 }
      if seed % 2 == 0 then funnel() end
      local bodies = {}
      for i = 1, 8 do
         local axis = vec3(between(-1, 1), between(-1, 1), between(-1, 1)):normalized()
         bodies[i] = volley.spawn {
            shape = volley.box(between(0.3, 1.7), between(0.3, 1.7), between(0.3, 1.7)),
            mass = i <= 4 and between(1, 10) or between(300, 1000),
            position = { between(-0.4, 0.4), 3 * i + 3, between(-0.4, 0.4) },
            rotation = quat.axis_angle(axis, between(0, 6)),
            friction = 1,
         }
      end
      local energy = mechanics.energy(bodies)
      local rise = mechanics.peaks(4, mechanics.energy_rise(bodies))
      mechanics.at_most(rise, 0.003 * energy, "the rise in energy")
   end)
end
