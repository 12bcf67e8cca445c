-- Runs the top levels, the first time and on every reload, and the console's lines.
local changes = require("runtime.changes")
local events = require("runtime.events")
local mods = require("runtime.mods")
local native = require("runtime.native")
local program = require("runtime.program")
local rules = require("runtime.rules")
local timers = require("runtime.timers")
local world_rules = require("runtime.world_rules")

---@type table<string, boolean> Warnings that have been given.
local warned = {}

---Lets `observe` see the arguments of each call of volley[name] that a top level has made.
---@param name string
---@param observe fun(by: string, ...: any)
local function watch(name, observe)
   local inner = volley[name]
   volley[name] = function(...)
      local by = program.current.acting
      if not by then return inner(...) end
      local result = inner(...)
      observe(by, ...)
      return result
   end
end

---@param subject string
---@param by string
local function note_patch(subject, by, value)
   local shown = type(value) ~= "function" and native.describe(value) or nil
   changes.note(subject, { verb = "patched", by = by, value = shown })
end

---The locals of a block, or of a function that a top level calls, are found through these.
---@param subject string What tells it from others at the next reload.
local function note_function(subject, fn)
   if type(fn) ~= "function" then return end
   table.insert(program.current.loading.declared, { subject = subject, fn = fn })
end

---@param kind string
---@param fields table
local function note_handlers(kind, fields)
   for field, value in next, fields do
      note_function(kind .. "." .. field, value)
   end
end

for _, name in ipairs { "rule", "override", "overlay" } do
   watch(name, function(_, subject, fn)
      note_function(name .. " " .. subject, fn)
   end)
end

for _, name in ipairs { "after", "every", "task" } do
   watch(name, function(_, first, second)
      note_function(name, name == "task" and first or second)
   end)
end

watch("on", function(_, event, handler)
   note_function(event, handler)
   if event == "load" then table.insert(program.current.loaders, handler) end
end)

watch("define", function(by, kind, fields)
   note_handlers(kind, fields or {})
   changes.note("the kind " .. kind, { verb = "defined", by = by })
end)

watch("patch", function(by, kind, fields)
   note_handlers(kind, fields)
   for field, value in next, fields do
      if field ~= "data" then note_patch(kind .. "." .. field, by, value) end
   end
   for key, value in next, rawget(fields, "data") or {} do
      note_patch(("%s.data.%s"):format(kind, key), by, value)
   end
end)

watch("contact", function(by, a, b)
   local subject = ("the contact of %s and %s"):format(a < b and a or b, a < b and b or a)
   changes.note(subject, { verb = by == "scenario" and "defined" or "set", by = by })
end)

local function warn_of_clashes()
   local before = warned
   warned = {}
   for _, warning in ipairs(changes.warnings()) do
      warned[warning] = true
      if not before[warning] then native.notice(warning) end
   end
end

---Ends the handlers, timers and tasks that mods which are now off have started at run time.
---@param old runtime.Program
local function drop_mods_gone(old)
   local function is_gone(fn)
      local file = old.by_name[debug.getinfo(fn, "S").source:sub(2)]
      return file ~= nil and program.current.owners[file.owner] == nil
   end
   events.drop(is_gone)
   timers.drop(is_gone)
end

---@param old? runtime.Program
local function run_files(old)
   local order = program.begin(mods.find)
   local owners = program.current.owners
   if old then drop_mods_gone(old) end
   changes.clear()
   rules.begin(order, old == nil)
   world_rules.begin()
   native.begin_declarations()

   local main, why = program.run(owners.scenario, native.main_file)
   if not main then error(why, 0) end
   for _, mod in ipairs(order) do
      program.run(owners[mod.name], "init.lua")
   end
   -- No top level asks for these, but what they declared has to be declared again.
   for _, file in ipairs(old and old.files or {}) do
      local owner = owners[file.owner]
      if file.late and owner and not program.current.by_name[file.name] then
         local again = program.run(owner, file.path, file.module)
         if again then again.late = true end
      end
   end
   rules.complete()
   world_rules.complete()
   program.complete()
end

function native.run_top_levels()
   local old = program.current
   native.set_phase("top_level")
   run_files(old)
   if old then
      require("runtime.reload").join(old, program.current)
   else
      native.end_declarations()
   end
   warn_of_clashes()
end

local function print_any(...)
   if select("#", ...) > 0 then print(...) end
end

---@param line string
function native.evaluate(line)
   local globals = program.current.owners.scenario.globals
   local chunk, why = load("return " .. line, "=console", "t", globals)
   if not chunk then
      chunk, why = load(line, "=console", "t", globals)
   end
   if not chunk then error(why, 0) end
   print_any(chunk())
end

function native.describe_mods()
   require("runtime.check").print()
end
