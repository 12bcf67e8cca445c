local weapons = require("volley.weapons")

local bomblets = volley.rule("cluster_bomb.bomblets", 7, { min = 1, max = 50, integer = true })

volley.define("cluster_shell", {
   motion = "projectile",
   shape = volley.sphere(0.12),
   mass = 3,
   lifetime = 0.45,
   color = "yellow",
   trail = true,
   on_destroy = function(self)
      for i = 1, bomblets do
         local outward = quat.axis_angle({ 0, 1, 0 }, 2 * math.pi * i / bomblets) * vec3(1, 0, 0)
         volley.spawn("grenade", {
            position = self.position + outward * 0.3,
            velocity = self.velocity * 0.2 + outward * 3 + { 0, 3, 0 },
            lifetime = 1 + 0.5 * math.random(),
         })
      end
   end,
})

weapons.define(
   "cluster bomb",
   { projectile = "cluster_shell", speed = 30, muzzle = 0.8, automatic = false, kickback = 0 }
)
