// The Lua heap. Each table, function, userdata and coroutine in it has a serial number, which
// stands in for its address wherever an order is needed.
#pragma once

#include "script/vm/state.h"

/// A lua_Alloc whose context is the vl_script.
void *vl_lua_allocate(void *context, void *block, size_t old_size, size_t size);
/// Like realloc, for an array that lasts as long as the state. The collector does not count it, so
/// it does not put off collections. At the limit of the script's memory it raises an error.
void *vl_resize_uncounted(lua_State *L, void *block, size_t size);
/// 0 for a value that has none, which includes a C function without upvalues.
uint64_t vl_serial_of(lua_State *L, int index);
/// Where that is kept, or NULL. During a heap walk it may have VL_WALK_MARK added.
uint64_t *vl_serial_slot(lua_State *L, int index);
/// The same for a userdata, from its memory.
static inline uint64_t *vl_serial_in(const void *userdata)
{
    return vl_arena_block_of(userdata);
}

#define VL_WALK_MARK (UINT64_C(1) << 63)
