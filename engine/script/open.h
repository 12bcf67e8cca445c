#pragma once

#include "script/host.h"

/// Fills the globals, `volley` and `native`, and starts the runtime.
int vl_open_everything(lua_State *L);
