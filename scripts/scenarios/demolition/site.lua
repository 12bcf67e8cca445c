-- What there is to knock down, on a level patch among hills.
local site = {}

local UP = vec3(0, 1, 0)

volley.define("land", { motion = "static", color = "#7f9a5c", friction = 0.9 })
volley.define("frame", { motion = "static", color = "#4d5560" })
volley.define("stone", { motion = "static", color = "#a39c90" })
volley.define("block", { density = 200 })
volley.define("link", { shape = volley.capsule(0.09, 0.4), mass = 25, color = "#39404a" })
volley.define("weight", { shape = volley.sphere(0.7), mass = 300, color = "#c7402d" })
volley.define("door", { shape = volley.box(2.3, 3.4, 0.15), mass = 120, color = "#8a5a2b" })
volley.define("barrel", {
   shape = volley.cylinder(0.45, 1.2),
   mass = 30,
   hollow = true,
   rolling_resistance = 0.05,
   color = "#2f6db5",
})

---@param x number
---@param z number
---@return number
function site.height(x, z)
   local rim = math.max(math.sqrt(x * x + z * z) - 24, 0)
   local swell = 1 + 0.5 * math.sin(x / 9 + 1) * math.cos(z / 11) + 0.15 * math.sin(x / 3 + z / 4)
   return 11 * rim ^ 2 / (rim ^ 2 + 900) * swell
end

function site.landscape()
   local rows = {}
   for row = 1, 121 do
      rows[row] = {}
      for column = 1, 121 do
         rows[row][column] = site.height(2 * (column - 61), 2 * (row - 61))
      end
   end
   volley.spawn("land", { shape = volley.heightfield(rows, 2) })
end

---@param shape volley.Shape
---@param position vec3
---@param color string
local function block(shape, position, color)
   volley.spawn(
      "block",
      { shape = shape, position = position, color = color, data = { home = position } }
   )
end

---Storeys of four round columns and a slab, under a pointed roof.
---@param base vec3
---@param storeys integer
function site.temple(base, storeys)
   for storey = 0, storeys - 1 do
      local floor = base + UP * storey * 1.9
      for _, corner in ipairs { { -1, 0.8, -1 }, { -1, 0.8, 1 }, { 1, 0.8, -1 }, { 1, 0.8, 1 } } do
         block(volley.cylinder(0.3, 1.6), floor + corner, "#efe6d2")
      end
      block(volley.box(3, 0.3, 3), floor + UP * 1.75, "#cdbf9f")
   end
   local roof = { { -1.5, 0, -1.5 }, { -1.5, 0, 1.5 }, { 1.5, 0, -1.5 }, { 1.5, 0, 1.5 }, UP * 1.6 }
   block(volley.hull(roof), base + UP * storeys * 1.9, "#b5523b")
end

---Pairs of beams, laid crosswise.
---@param base vec3
---@param layers integer
function site.crib(base, layers)
   for layer = 1, layers do
      local across = layer % 2 == 0
      local shape = across and volley.box(0.6, 0.6, 2.8) or volley.box(2.8, 0.6, 0.6)
      local side, middle =
         across and vec3(1, 0, 0) or vec3(0, 0, 1), base + UP * (layer - 0.5) * 0.6
      block(shape, middle + side, across and "#d98e4a" or "#c2703a")
      block(shape, middle - side, across and "#d98e4a" or "#c2703a")
   end
end

---A weight on a chain, under a gantry.
---@param base vec3
---@param strength number N
---@return volley.Joint[]
function site.chain(base, strength)
   local post = volley.box(0.4, 8, 0.4)
   local gantry = volley.compound {
      { shape = post, position = { -2.5, 4, 0 } },
      { shape = post, position = { 2.5, 4, 0 } },
      { shape = volley.box(6, 0.4, 0.5), position = { 0, 8.2, 0 } },
   }
   local above, anchor = volley.spawn("frame", { shape = gantry, position = base }), base + UP * 8
   local joints = {}
   for i = 1, 10 do
      local kind, drop = i < 10 and "link" or "weight", i < 10 and 0.25 or 0.7
      local body = volley.spawn(kind, { position = anchor - UP * drop })
      joints[i] = volley.joint {
         type = "ball",
         a = body,
         b = above,
         anchor = anchor,
         break_force = strength,
      }
      above, anchor = body, anchor - UP * 0.5
   end
   return joints
end

---A door that swings shut by itself, with barrels behind it.
---@param base vec3
---@param strength number N
---@return volley.Entity door
---@return volley.Joint hinge
function site.gate(base, strength)
   local pier = volley.box(1.6, 3.7, 0.8)
   local arch = volley.compound {
      { shape = pier, position = { -2.1, 1.85, 0 } },
      { shape = pier, position = { 2.1, 1.85, 0 } },
      { shape = volley.box(6.2, 0.7, 1), position = { 0, 4.05, 0 } },
   }
   local wall = volley.spawn("stone", { shape = arch, position = base })
   local door = volley.spawn("door", { position = base + UP * 1.85 })
   for _, at in ipairs { { -0.5, 0.6, -3.5 }, { 0.5, 0.6, -3.5 }, { 0, 1.8, -3.5 } } do
      volley.spawn("barrel", { position = base + at })
   end
   local hinge = volley.joint {
      type = "hinge",
      a = door,
      b = wall,
      anchor = base + vec3(-1.2, 1.85, 0),
      axis = UP,
      limits = { -1.5, 1.5 },
      spring = { frequency = 0.3, damping_ratio = 0.4 },
      break_force = strength,
   }
   return door, hinge
end

return site
