-- Bodies that tests of the contact solver share. Each takes fields in place of its own.
local props = {}

local function spawn(defaults, fields)
   for name, value in pairs(fields or {}) do
      defaults[name] = value
   end
   return volley.spawn(defaults)
end

function props.floor(fields)
   return spawn(
      { motion = "static", shape = volley.box(400, 1, 400), position = { 0, -0.5, 0 } },
      fields
   )
end

-- A floor, with walls 4 m high round a square of that side.
function props.bin(side)
   props.floor()
   for i = 1, 4 do
      local turn = quat.axis_angle(vec3(0, 1, 0), i * math.pi / 2)
      local position = turn * vec3(side / 2 + 0.1, 0, 0)
      props.floor { shape = volley.box(0.2, 8, side + 0.4), position = position, rotation = turn }
   end
end

function props.crate(fields)
   return spawn({ shape = volley.box(1, 1, 1), position = { 0, 0.5, 0 } }, fields)
end

function props.ball(fields)
   return spawn({ shape = volley.sphere(0.11), mass = 0.43, position = { 0, 0.11, 0 } }, fields)
end

-- A static mesh with a vertex at each whole metre of the two ranges, at `height(x, z)`.
function props.terrain(xs, zs, height, fields)
   local points, indices, row = {}, {}, zs[2] - zs[1] + 1
   for x = xs[1], xs[2] do
      for z = zs[1], zs[2] do
         points[#points + 1] = vec3(x, height(x, z), z)
         if x < xs[2] and z < zs[2] then
            for _, offset in ipairs { 0, 1, row + 1, row + 1, row, 0 } do
               indices[#indices + 1] = #points + offset
            end
         end
      end
   end
   return spawn({ motion = "static", shape = volley.mesh(points, indices) }, fields)
end

return props
