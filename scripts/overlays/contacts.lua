local overlay = { doc = "Where bodies touch, and the normals there. Red ones are bearing a load." }

local MOST = 3000
local LOADED = { color = "#ff5a5a", on_top = true }
local SLACK = { color = "#8ab8ff", on_top = true }

function overlay.draw()
   local contacts, eye = volley.contacts(), volley.camera.position
   for i = 1, math.min(#contacts, MOST) do
      local contact = contacts[i]
      local tip = contact.point + contact.normal * contact.point:distance(eye) / 70
      volley.draw.arrow(contact.point, tip, contact.impulse > 0 and LOADED or SLACK)
   end
end

return overlay
