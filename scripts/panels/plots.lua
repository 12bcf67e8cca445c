-- Live plots of expressions.
local state = require("panels.state")

local plots = {}

local ui = volley.ui
local MOST = 12
local TIP = "A Lua expression, such as volley.count(). It sees the scenario's globals and the "
   .. "file-level variables of its main file. A vector is plotted by its length."

---@type string[]
local expressions = {}

---@param expression string
function plots.add(expression)
   for _, known in ipairs(expressions) do
      if known == expression then return end
   end
   table.insert(expressions, expression)
   if #expressions > MOST then table.remove(expressions, 1) end
end

---@param expression string
---@return boolean is_kept
local function show_plot(expression)
   local removed = ui.button("×", { tip = "Remove" })
   ui.same_line()
   local value = state.ask("number", expression)
   if type(value) == "number" then
      ui.plot(expression, value)
   else
      ui.text(("%s: %s"):format(expression, value), state.DIM)
   end
   return not removed and value ~= nil -- Nil means that it ran away.
end

local function show_all()
   for i = #expressions, 1, -1 do
      if not show_plot(expressions[i]) then table.remove(expressions, i) end
   end
end

function plots.show()
   local expression, entered = ui.input("Plot", "", { mono = true, tip = TIP, width = -1 })
   if entered and expression:find("%S") then plots.add(expression) end
end

---They have a panel of their own, which stays when the workbench is put away.
function plots.show_panel()
   if expressions[1] then ui.panel("Plots", show_all, { width = 320 }) end
end

return plots
