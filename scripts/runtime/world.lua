-- The parts of the world's API that are written in Lua, and their share in a reload.
local events = require("runtime.events")
local kinds = require("runtime.kinds")
local native = require("runtime.native")
local timers = require("runtime.timers")
require("runtime.report")

function native.drop_declarations()
   events.begin_declarations()
   timers.begin_declarations()
   kinds.begin_declarations()
end

function native.settle_declarations()
   events.end_declarations()
   timers.end_declarations()
   kinds.end_declarations()
end
