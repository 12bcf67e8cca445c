-- Joints that form closed loops, and so say some things twice.
local mechanics = require("mechanics")
local testing = require("volley.testing")
local near, RATES = testing.near, testing.RATES
local peaks, at_most = mechanics.peaks, mechanics.at_most

local g = 9.81
local X, Y, Z, ORIGIN = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1), vec3(0, 0, 0)

-- In the XY plane.
local function bar(from, to, mass)
   local span = to - from
   return volley.spawn {
      shape = volley.box(span:length(), 0.02, 0.02),
      mass = mass,
      position = (from + to) / 2,
      rotation = quat.axis_angle(Z, math.atan(span.y, span.x)),
      only = {},
   }
end

local function pin(a, b, anchor, motor)
   return volley.joint { type = "hinge", a = a, b = b, anchor = anchor, axis = Z, motor = motor }
end

for _, mass in ipairs { 1, 1000 } do
   volley.test(("a four-bar swings with a coupler of %d kg"):format(mass), RATES, function()
      local left, right = vec3(0.3, 0.2, 0), vec3(1.1, 0.7, 0)
      local bars = { bar(ORIGIN, left, 1), bar(left, right, mass), bar(right, X, 1) }
      local pins = {
         pin(bars[1], nil, ORIGIN),
         pin(bars[2], bars[1], left),
         pin(bars[3], bars[2], right),
         pin(bars[3], nil, X),
      }
      local start = mechanics.energy(bars)
      local drift, swing, gap = peaks(10, function()
         local change = math.abs(mechanics.energy(bars) - start)
         return change, mechanics.kinetic_energy(bars), mechanics.gap(pins)
      end)
      at_most(gap, 1e-3, "the gap")
      at_most(drift / swing, 0.01, "the change of energy")
   end)
end

-- When it folds flat it could also turn as a whole, with the slider at rest.
volley.test("a crank as long as its rod swings on through its dead centre", RATES, function()
   local knee = vec3(1, 0.6, 0)
   local slider = volley.spawn { shape = volley.box(0.1), mass = 1, position = X * 2, only = {} }
   local bodies = { bar(ORIGIN, knee, 1), bar(knee, X * 2, 1), slider }
   pin(bodies[1], nil, ORIGIN)
   pin(bodies[1], bodies[2], knee)
   pin(slider, bodies[2], slider.position)
   volley.joint { type = "slider", a = slider, axis = X }
   local start = mechanics.energy(bodies)
   local farthest = peaks(10, function()
      return -slider.position.x
   end)
   near(farthest, 2 * knee:length(), 0.01)
   near(mechanics.energy(bodies), start, 1e-3 * g * (knee:length() + knee.y))
end)

volley.test("a piston follows its crank at 300 rad/s", RATES, function()
   local throw, length = 0.05, 0.15
   local crank, rod = bar(ORIGIN, X * throw, 2), bar(X * throw, X * (throw + length), 0.5)
   local piston =
      volley.spawn { shape = volley.box(0.04), mass = 0.4, position = X * (throw + length) }
   local shaft = pin(crank, nil, ORIGIN, 300)
   pin(rod, crank, X * throw)
   pin(piston, rod, piston.position)
   volley.joint { type = "slider", a = piston, axis = X }
   local off = peaks(1, function()
      local along, across = throw * math.cos(shaft.angle), throw * math.sin(shaft.angle)
      return piston.position:distance(X * (along + math.sqrt(length ^ 2 - across ^ 2)))
   end)
   at_most(off, 1e-4, "the piston's error")
   near(shaft.angle, 300, 3)
end)

volley.test("a door on two hinges swings freely, and they share its weight", RATES, function()
   local door = volley.spawn {
      shape = volley.box(1, 2, 0.05),
      mass = 30,
      position = X * 0.5,
      velocity = Z * -1,
      angular_velocity = Y * 2,
   }
   local upper = volley.joint { type = "hinge", a = door, anchor = Y * 0.8, axis = Y }
   local lower = volley.joint { type = "hinge", a = door, anchor = Y * -0.8, axis = Y }
   testing.run_until(10)
   near(upper.angle, 20, 0.02)
   near(door.angular_velocity, Y * 2, 1e-3)
   at_most(mechanics.gap { upper, lower }, 1e-4, "the gap")
   near(upper.force.y, 15 * g, 0.15 * g)
   near(lower.force.y, 15 * g, 0.15 * g)
end)

-- The second flings its crank through the dead points at thousands of rad/s.
for _, case in ipairs {
   { mass = 100, spin = 20, seconds = 6 },
   { mass = 1000, spin = 70, seconds = 0.2 },
} do
   volley.test(("a light crank coasts on with a rocker of %d kg"):format(case.mass), function()
      mechanics.weightless()
      local corners = { ORIGIN, Y * 0.1, vec3(0.35, 0.3, 0), X * 0.4 }
      local bars = {}
      for i, mass in ipairs { 1, 1, case.mass } do
         bars[i] = bar(corners[i], corners[i + 1], mass)
         pin(bars[i], bars[i - 1], corners[i])
      end
      pin(bars[3], nil, corners[4])
      bars[3].angular_velocity = Z * case.spin
      testing.steps(1)
      local before = mechanics.kinetic_energy(bars)
      testing.run_until(case.seconds)
      near(mechanics.kinetic_energy(bars) / before, 1, case.seconds / 6000)
   end)
end

volley.test("a parallelogram coasts through its dead centres", RATES, function()
   mechanics.weightless()
   local corners = { ORIGIN, vec3(0.2, 0.2, 0), vec3(1.2, 0.2, 0), X }
   local bars, hinges = {}, {}
   for i = 1, 3 do
      bars[i] = bar(corners[i], corners[i + 1], 1)
      hinges[i] = volley.joint {
         type = "hinge",
         a = bars[i],
         b = bars[i - 1],
         anchor = corners[i],
         axis = Z,
      }
   end
   local last = volley.joint { type = "hinge", a = bars[3], anchor = corners[4], axis = Z }
   hinges[1].motor = 3
   testing.run_until(0.2)
   hinges[1].motor = nil
   testing.run_until(10)
   near(last.angle, hinges[1].angle, 0.01)
   near(last.speed, 3, 0.01)
end)

-- Its rhombus folds flat twice in each swing, just as its long bars come together.
for _, mass in ipairs { 1, 200 } do
   local name = ("a Peaucellier cell with a bar of %d kg swings on, and draws a line"):format(mass)
   volley.test(name, RATES, function()
      local long, short, pivot = 1.5, 0.7, X * 0.5
      local power = long ^ 2 - short ^ 2
      local input = pivot + quat.axis_angle(Z, 0.6) * pivot
      local output = input * (power / input:dot(input))
      local half = math.sqrt(short ^ 2 - (output:distance(input) / 2) ^ 2)
      local crank = bar(pivot, input, 1)
      local bars, tips = { crank }, {}
      pin(crank, nil, pivot)
      for i, side in ipairs { 1, -1 } do
         local knee = input:lerp(output, 0.5) + Z:cross(input):normalized() * (side * half)
         local arm, inner = bar(ORIGIN, knee, 1), bar(input, knee, 1)
         tips[i] = bar(knee, output, i == 1 and mass or 1)
         pin(arm, nil, ORIGIN)
         pin(inner, crank, input)
         pin(inner, arm, knee)
         pin(tips[i], arm, knee)
         table.move({ arm, inner, tips[i] }, 1, 3, #bars + 1, bars)
      end
      local pen, start = pin(tips[1], tips[2], output), mechanics.energy(bars)
      local off, swing = peaks(6, function()
         return math.abs(pen.anchor.x - power / (2 * pivot.x)), mechanics.kinetic_energy(bars)
      end)
      at_most(off, 1e-4, "the pen's distance from its line")
      near(mechanics.energy(bars), start, 1e-3 * swing)
   end)
end
