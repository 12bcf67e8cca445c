-- Builds the scene in scene.txt (see scenes.py) and reports how it ended.
local air = volley.rule("air", false, { doc = "Projectiles have G7 drag, in a wind" })
local hunters = volley.rule("hunters", false, { doc = "Projectiles hit each other" })
local landscape = volley.rule("landscape", false, { doc = "Hills in place of the loose boxes" })
local heard = volley.rule("heard", false, { doc = "A handler counts every hit" })
local turn =
   volley.rule("turn", 0, { doc = "Prints a line after every so many steps, for turns.py" })

local movers = {}
local low, high = { math.huge, math.huge, math.huge }, { -math.huge, -math.huge, -math.huge }
local top, top_start

if air then volley.world.wind = { 6, 0, 3 } end
if heard then
   local hits = 0
   volley.on("hit", function()
      hits = hits + 1
   end)
end
if turn > 0 then
   local steps = 0
   volley.on("update", function()
      if steps % turn == 0 then print(steps) end
      steps = steps + 1
   end)
end

volley.define("shot", {
   motion = "projectile",
   response = "bounce",
   restitution = 1,
   hits_projectiles = hunters,
   drag = air and { model = "G7", bc = 0.3 } or nil,
})

---@param motion string
---@param shape string
---@param n number[] The numbers on the entity's line.
---@return volley.Entity
local function spawn(motion, shape, n)
   local fields = { position = { n[4], n[5], n[6] } }
   if shape == "box" then
      fields.shape = volley.box(n[1], n[2], n[3])
   else
      fields.shape = shape == "capsule" and volley.capsule(n[1], n[2]) or volley.sphere(n[1])
   end
   if motion ~= "static" then fields.velocity = { n[11], n[12], n[13] } end
   if motion == "projectile" then return volley.spawn("shot", fields) end
   fields.motion, fields.rotation, fields.sleep = motion, quat(n[7], n[8], n[9], n[10]), false
   return volley.spawn(fields)
end

---A mesh of 200,978 triangles over the storm's floor, with hills up to 20 m high.
local function spawn_landscape()
   local side, points, indices = 318, {}, {}
   for i = 0, side * side - 1 do
      local row, column = math.floor(i / side), i % side
      local x, z = 400 * column / (side - 1) - 200, 400 * row / (side - 1) - 200
      local y = 10 + 8 * math.sin(x / 23) * math.cos(z / 31) + 2 * math.sin(x / 5 + z / 7)
      points[i + 1] = vec3(x, y, z)
      if row > 0 and column > 0 then
         table.move(
            { i - side, i, i + 1, i - side, i + 1, i + 1 - side },
            1,
            6,
            #indices + 1,
            indices
         )
      end
   end
   volley.spawn { motion = "static", shape = volley.mesh(points, indices) }
end

---@param n number[]
local function widen_bounds(n)
   for axis = 1, 3 do
      low[axis] = math.min(low[axis], n[3 + axis] - n[axis] / 2)
      high[axis] = math.max(high[axis], n[3 + axis] + n[axis] / 2)
   end
end

volley.on("load", function()
   if landscape then spawn_landscape() end
   for motion, shape, rest in volley.read("scene.txt"):gmatch("(%a+) (%a+) ([^\n]+)") do
      local n = {}
      for word in rest:gmatch("%S+") do
         n[#n + 1] = tonumber(word)
      end
      local is_wall = motion == "static" and n[10] == 1
      if is_wall then widen_bounds(n) end
      if is_wall or motion ~= "static" or not landscape then
         local entity = spawn(motion, shape, n)
         if motion == "dynamic" or motion == "projectile" then movers[#movers + 1] = entity end
         if motion == "dynamic" and (not top or n[5] > top_start.y) then
            top, top_start = entity, entity.position
         end
      end
   end
end)

volley.on("quit", function()
   local escaped, height = 0, 0
   for _, entity in ipairs(movers) do
      local x, y, z = entity.position:unpack()
      local inside = x >= low[1] and x <= high[1] and z >= low[3] and z <= high[3] and y >= low[2]
      if not (entity.alive and inside and (top or y <= high[2])) then escaped = escaped + 1 end
      height = height + y
   end
   volley.report {
      escaped = escaped,
      mean_height = height / #movers,
      top_drift = top and top.position:distance(top_start) or 0,
   }
end)
