-- A nine-foot table, with its length along X and its cloth at y = 0.
local BALL = 0.028575 -- The radius of a ball, m.
local LENGTH, WIDTH = 1.27, 0.635 -- From the middle to the noses of the cushions.
local CUSHION, RAIL, HEIGHT = 0.05, 0.09, 0.04
local POCKET, FLOOR = 0.066, -0.8
local UP = vec3(0, 1, 0)

---@type vec3[]
local pockets = {}
for _, z in ipairs { -1, 1 } do
   pockets[#pockets + 1] = vec3(-LENGTH - 0.025, 0, z * (WIDTH + 0.025))
   pockets[#pockets + 1] = vec3(0, 0, z * (WIDTH + 0.06))
   pockets[#pockets + 1] = vec3(LENGTH + 0.025, 0, z * (WIDTH + 0.025))
end

volley.define("cloth", { motion = "static", layer = "cloth", color = "#1d7a56" })
volley.define("cushion", { motion = "static", layer = "cushion", color = "#176647" })
volley.define("wood", { motion = "static", layer = "wood", color = "#5b3520" })
volley.define("floor", { motion = "static", shape = volley.box(40, 1, 40), color = "#4a4f5c" })
volley.define("hole", {
   motion = "static",
   shape = volley.cylinder(POCKET, 0.002),
   only = {},
   color = "#0b0b0d",
})
volley.define("pocket", {
   motion = "static",
   shape = volley.sphere(POCKET - BALL), -- A ball touches it once its centre is over the hole.
   sensor = true,
   visible = false,
   on_enter = function(self, hit)
      volley.emit("pool.potted", hit.other, self.position)
   end,
})

---A block that stands on the cloth, with the given corners.
---@param corners vec3[]
local function prism(corners)
   local points = {}
   for _, corner in ipairs(corners) do
      points[#points + 1] = corner
      points[#points + 1] = corner + UP * HEIGHT
   end
   return volley.hull(points)
end

---A cushion and the rail behind it. The jaws at its ends reach towards their pockets.
---@param from vec3
---@param to vec3
---@param out vec3
---@param jaw number At `from`, m. The other end is at a corner.
local function side(from, to, out, jaw)
   local along, back = (to - from):normalized(), out * CUSHION
   local left, right = from + back - along * jaw, to + back + along * 0.045
   volley.spawn("cushion", { shape = prism { from, to, left, right } })
   volley.spawn("wood", { shape = prism { left, right, left + out * RAIL, right + out * RAIL } })
end

---The wooden horseshoe behind a pocket.
---@param centre vec3
---@param out vec3
local function horseshoe(centre, out)
   local pieces = {}
   for i = -4, 3 do
      local a = quat.axis_angle(UP, i * math.pi / 8) * out
      local b = quat.axis_angle(UP, (i + 1) * math.pi / 8) * out
      local outer = POCKET + 0.045
      pieces[#pieces + 1] = { shape = prism { a * POCKET, b * POCKET, a * outer, b * outer } }
   end
   volley.spawn("wood", { shape = volley.compound(pieces), position = centre })
end

local function build()
   local long, wide = 2 * (LENGTH + CUSHION + RAIL), 2 * (WIDTH + CUSHION + RAIL)
   volley.spawn("floor", { position = { 0, FLOOR - 0.5, 0 } })
   volley.spawn(
      "cloth",
      { shape = volley.box(long - 0.1, 0.04, wide - 0.04), position = UP * -0.02 }
   )
   local apron = { shape = volley.box(long, 0.16, wide + 0.06), position = UP * -0.081 }
   volley.spawn("wood", apron).layer = "apron"
   for _, x in ipairs { -1, 1 } do
      local jaw = WIDTH - 0.082
      side(vec3(x * LENGTH, 0, -jaw), vec3(x * LENGTH, 0, jaw), vec3(x, 0, 0), 0.045)
      for _, z in ipairs { -1, 1 } do
         local from, to = vec3(x * 0.07, 0, z * WIDTH), vec3(x * (LENGTH - 0.082), 0, z * WIDTH)
         side(from, to, vec3(0, 0, z), 0.006)
         local leg = vec3(x * (LENGTH - 0.15), (FLOOR - 0.16) / 2, z * (WIDTH - 0.1))
         volley.spawn("wood", { shape = volley.cylinder(0.08, -FLOOR - 0.16), position = leg })
      end
   end
   for _, at in ipairs(pockets) do
      volley.spawn("hole", { position = at })
      volley.spawn("pocket", { position = at + UP * BALL })
      horseshoe(at, vec3(at.x / (LENGTH + 0.025), 0, at.z > 0 and 1 or -1):normalized())
   end
end

return { BALL = BALL, LENGTH = LENGTH, WIDTH = WIDTH, pockets = pockets, build = build }
