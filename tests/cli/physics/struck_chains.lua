-- Separate mechanisms that land and are shot at, while handlers change those that are hit next.
local links, joints = {}, {}

local function any(list)
   for _ = 1, 20 do
      local one = list[math.random(#list)]
      if one.alive then return one end
   end
end

local function spawn_chain(x, hangs)
   local last
   for i = 0, 3 do
      local at = vec3(x + 0.01 * i, 1.2 + 0.3 * math.sin(x) ^ 2 - 0.3 * i, 0)
      local link = volley.spawn {
         shape = volley.capsule(0.05, 0.18),
         position = at,
         velocity = { 0, hangs and 0 or -3, 0 },
         mass = 1,
         layer = "link",
      }
      if last or hangs then
         local anchor = at + vec3(0, 0.15, 0)
         joints[#joints + 1] =
            volley.joint { type = "ball", a = link, b = last, anchor = anchor, break_force = 300 }
      end
      last, links[#links + 1] = link, link
   end
end

local changes = {
   function()
      any(links):apply_impulse { 0, 0, 0.2 }
   end,
   function()
      any(links).mass = 0.5 + math.random()
   end,
   function()
      any(joints).break_force = 150 + 600 * math.random()
   end,
   function()
      volley.contact("link", "floor", { friction = math.random() })
   end,
   function()
      volley.world.bounce_threshold = 0.1 + math.random()
   end,
   function()
      volley.find("floor").position = { 0, -0.5 - 0.001 * math.random(), 0 }
   end,
   function()
      volley.find("field").force_field = { acceleration = { 0, 0, 5 * math.random() } }
   end,
   function()
      volley.spawn { shape = volley.sphere(0.1), position = { 0, 9, 50 * math.random() } }
   end,
}

volley.define("shot", {
   motion = "projectile",
   shape = volley.sphere(0.01),
   mass = 0.01,
   lifetime = 0.05,
   on_hit = function()
      local change = changes[math.random(3 * #changes)]
      if change then change() end
   end,
})

volley.on("load", function()
   volley.spawn {
      name = "floor",
      motion = "static",
      shape = volley.box(99, 1, 99),
      position = { 0, -0.5, 0 },
      layer = "floor",
   }
   volley.spawn {
      name = "field",
      motion = "static",
      shape = volley.sphere(8),
      force_field = { damping = 1 },
   }
   for i = 1, 24 do
      spawn_chain(1.5 * i, i % 3 == 0)
   end
end)

volley.on("update", function()
   for i = 1, 12 do
      volley.spawn("shot", {
         position = any(links).position - vec3(0.01, 0, 0.2 + 2 * math.random()),
         velocity = { 0, 0, 150 },
         response = ({ "bounce", "destroy", "stick" })[i % 3 + 1],
      })
   end
end)

volley.on("quit", function()
   local load = 0
   for _, joint in ipairs(volley.joints()) do
      load = load + joint.force:length()
   end
   print(("%d joints, load %.17g, hash %s"):format(#volley.joints(), load, volley.hash()))
end)
