#pragma once

#include "script/host.h"

/// volley.intercept, volley.reach and volley.trajectory.
void vl_open_aim(lua_State *L);
