local overlay = { doc = "Each joint's anchors and axis, tied to the bodies that it holds." }

local MOST, MOST_LABELS = 1000, 8
local ANCHOR = { color = "#ffb23e", width = 2, on_top = true }
local ARM = { color = "#ffb23e80", width = 1, on_top = true }
local AXIS = { color = "#5ff0f0", width = 2, on_top = true }
local LABEL = { color = "#ffb23e", size = 14 }

function overlay.draw()
   local joints = volley.joints()
   for i = 1, math.min(#joints, MOST) do
      local joint = joints[i]
      local size = joint.anchor:distance(volley.camera.position) / 140
      volley.draw.sphere(joint.anchor, size, ANCHOR)
      volley.draw.line(joint.anchor, joint.anchor_b, ANCHOR)
      volley.draw.line(joint.a, joint.anchor, ARM)
      if joint.b then volley.draw.line(joint.b, joint.anchor_b, ARM) end
      if joint.type == "hinge" or joint.type == "slider" then
         volley.draw.arrow(joint.anchor, joint.anchor + joint.axis * 9 * size, AXIS)
      end
      if #joints <= MOST_LABELS then volley.draw.label(joint.anchor, joint.type, LABEL) end
   end
end

return overlay
