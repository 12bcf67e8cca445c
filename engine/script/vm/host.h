// What a binding reaches from its lua_State, and how it gets into Lua.
//
// A binding file has one `void vl_open_x(lua_State *L)`, listed in script/open.c. It fills in
// `volley`, or `native`, a table that only scripts/runtime sees, as require("runtime.native"). Then
// scripts/runtime/init.lua requires the runtime's modules, which may add to both.
//
// The runtime has the true globals. The scenario and each mod get their own deep copy of the plain
// tables in `volley`, sharing functions, userdata and metatables; no script can get at those
// metatables. So keep state in the host, the registry or upvalues, not in fields of `volley`.
//
// A rewind copies the Lua heap back: hold no malloc pointer in it, and use no __gc.
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "script/vm/call.h"

/// Where the two tables are on the stack while a vl_open_x() runs. The top is reset after it.
enum { VL_VOLLEY_INDEX = 1, VL_NATIVE_INDEX = 2 };

/// In Lua, native.phase() gives "top_level", "running" or "drawing".
typedef enum vl_script_phase {
    VL_AT_TOP_LEVEL, ///< Also while a module that is first required at run time loads.
    VL_RUNNING,
    VL_DRAWING,
} vl_script_phase;

/// The kinds of userdata; see values.h.
typedef enum vl_type_number {
    VL_TYPE_VEC3,
    VL_TYPE_QUAT,
    VL_TYPE_ENTITY,
    VL_TYPE_SHAPE,
    VL_TYPE_JOINT,
    VL_TYPE_CAMERA,
    VL_TYPE_WORLD,
    VL_TYPE_COUNT,
} vl_type_number;

/// It lives in the Lua arena, so it rewinds with the scripts. It starts zeroed.
typedef struct vl_host {
    vl_world *world;
    const vl_script_def *def;
    vl_script *script;
    vl_script_phase phase;
    bool quitting; ///< volley.quit() was called: run no further handler but those of `quit`.
    int quit_status;
    bool simulating;   ///< This is the copy that volley.simulate has made.
    bool recording;    ///< What the scripts do is noted for the next reload.
    bool muted;        ///< A reload is running `load` again, which must not be seen or heard.
    uint32_t messages; ///< From volley.emit_next_tick(), waiting for the coming tick.
    int metatables[VL_TYPE_COUNT]; ///< References into the registry.
    struct vl_bindings *bindings;
} vl_host;

static inline vl_host *vl_host_of(lua_State *L)
{
    return *(vl_host **)lua_getextraspace(L);
}

/// Pushes native[name]: how C reaches what the runtime's Lua has put there.
void vl_push_native(lua_State *L, const char *name);

/// Whether a function with this lua_Debug.source is the engine's: C, the runtime or a bundled
/// library. An error is better placed at its caller. Those in Lua start "@volley/".
bool vl_is_engine_source(const char *source);
/// The mount of the nearest caller that is not the engine's. It lasts until the next reload.
const char *vl_caller_mount(lua_State *L);

/// Call just before running the handler at `index`: the time from now on is charged to the scenario
/// or mod that it came from, and the watchdog counts it. In Lua: native.charge(fn).
void vl_charge(lua_State *L, int index);
/// Time from now until the next vl_charge() is the engine's, and the watchdog leaves it out. Call
/// before vl_world_step(), and again as each of its callbacks ends.
void vl_charge_engine(lua_State *L);
/// For a loop in C that a script can make long: does not return if the time is up.
void vl_check_watchdog(lua_State *L);
/// Whether the script's owner wants the present call to end. The second function ends it.
bool vl_should_stop(lua_State *L);
_Noreturn void vl_abort_as_interrupted(lua_State *L);

/// lua_setmetatable() for a metatable that is a script's, and may have gained a __gc since.
void vl_pass_on_metatable(lua_State *L, int index);

/// Gives a lazily made table the serial number right after that of `earlier`, which may have only
/// one such. Then its place in the order of `pairs` does not depend on when it is first read.
void vl_number_after(lua_State *L, int index, int earlier);

/// For a binding that reaches beyond the world, such as print, with its first `count` arguments as
/// it was given them. True if it must do nothing, since a reload is running `load` again. If the
/// call turns out to be a new one, the reload makes it afterwards.
bool vl_defer_call(lua_State *L, const char *subject, int count);
