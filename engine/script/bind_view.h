// volley.draw, volley.camera and volley.ui, and the files that an entity's looks name.
#pragma once

#include <lua.h>

#include "io/assets.h"

/// Adds its fields to the table on top of the stack, which is `volley`.
void vl_open_view(lua_State *L);

/// The number for vl_look of the path at `index`, which is within the running script's folder.
/// Errors call it `what`.
uint32_t vl_arg_asset(lua_State *L, int index, vl_asset_type type, const char *what);
/// Pushes the path as the script wrote it, or nil for 0.
void vl_push_asset(lua_State *L, uint32_t number);
