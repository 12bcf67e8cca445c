-- Starts the runtime. What a module adds to `volley` is copied for each script when it loads.
require("runtime.world")
require("runtime.overlays")
require("runtime.declarations")
require("runtime.loading")
