// Running on in a copy of the run.
//
// Pointers into an arena are good only at its own address, so the "copy" runs in place, and the
// original waits in a snapshot of the two arenas. The caller's Lua frames are in that snapshot, and
// its C frames stay untouched below ours.
//
// All that the copy has instead of the original hangs off vl_host, which is in the Lua arena. So
// any restore puts the original back, even after the watchdog has jumped out past this file.
#include "script/bind/simulate.h"

#include "scene/canvas.h"
#include "scene/input.h"
#include "script/bind/joint.h"
#include "script/bind/parcel.h"
#include "script/bind/registry.h"
#include "script/bind/world.h"
#include "script/vm/failure.h"

typedef struct snapshot {
    void *bytes;
    size_t size, capacity;
} snapshot;

/// Kept from one call to the next, so that its pages are warm.
typedef struct vl_run_copy {
    vl_arena *arena;
    snapshot lua, world;
    vl_script_def def;
    vl_input input;
    uint64_t first_serial; ///< Of the Lua objects made in the copy.
    enum { NO_RESULTS, RESULTS, MISFIT } outcome;
    vl_parcel results; ///< Or the error, or an account of a result that cannot be packed.
    vl_failure trace;
} run_copy;

static run_copy *copy_of(vl_script *script)
{
    if (!script->copy) {
        vl_arena *arena = vl_arena_reserve((size_t)64 << 30);
        script->copy = vl_arena_new(arena, sizeof(run_copy));
        script->copy->arena = script->copy->results.arena = arena;
        script->copy->def.canvas = vl_canvas_create();
    }
    return script->copy;
}

void vl_run_copy_destroy(run_copy *copy)
{
    if (!copy) return;
    vl_canvas_destroy(copy->def.canvas);
    vl_arena_destroy(copy->arena);
}

void vl_run_copy_visit_saved(const run_copy *copy, vl_block_visitor *visit, void *context)
{
    visit(context, copy->lua.bytes, copy->lua.size);
    visit(context, copy->world.bytes, copy->world.size);
}

static void save(run_copy *copy, const vl_arena *arena, snapshot *s)
{
    s->size = vl_arena_snapshot_size(arena);
    if (s->size > s->capacity) {
        vl_arena_free(copy->arena, s->bytes);
        s->capacity = s->size + s->size / 4;
        s->bytes = vl_arena_new(copy->arena, s->capacity);
    }
    vl_arena_save(arena, s->bytes);
}

/// Gives the host a world, an input and a canvas that nobody else sees, and no sinks.
static void isolate(vl_host *host, run_copy *copy)
{
    vl_canvas *canvas = copy->def.canvas;
    vl_assets_copy(&canvas->assets, &host->def->canvas->assets);
    copy->input = *host->def->input;
    copy->def = vl_silent_def(host->def);
    copy->def.world = host->world = vl_world_twin(host->world);
    copy->def.canvas = canvas;
    copy->def.input = &copy->input;
    host->def = &copy->def;
    host->phase = VL_RUNNING;
    host->simulating = true;
}

// (start): calls it, and then ticks until the copy is left or its run ends.
static int run_on(lua_State *L)
{
    const vl_host *host = vl_host_of(L);
    run_copy *copy = host->script->copy;
    lua_call(L, 0, 0);
    if (host->bindings->tick.under_way && !host->quitting) vl_finish_tick(L);
    while (!host->quitting) {
        vl_check_watchdog(L);
        copy->input = vl_input_carried(&copy->input); // Keys stay down; presses are over.
        vl_run_tick(L);
    }
    return 0;
}

/// Packs only the string on top of the stack.
static void pack_top(lua_State *L, run_copy *copy)
{
    lua_insert(L, 1);
    lua_settop(L, 1);
    vl_parcel_pack(L, &copy->results, copy->first_serial);
}

// (error): the message handler. An error that cannot be packed as it is becomes its message.
static int pack_error(lua_State *L)
{
    run_copy *copy = vl_script_of(L)->copy;
    vl_trace_error(L, 1, NULL);
    copy->trace = vl_script_of(L)->trace;
    if (!lua_getmetatable(L, 1) && !vl_parcel_pack(L, &copy->results, copy->first_serial)) return 1;
    lua_settop(L, 1);
    vl_handle_error(L);
    pack_top(L, copy);
    return 1;
}

/// Returns the status of lua_pcall().
static int run_in_copy(lua_State *L, run_copy *copy)
{
    vl_script *script = vl_script_of(L);
    vl_host *host = vl_host_of(L);
    vl_arena *world_arena = vl_world_arena(host->world);
    const bool accounts_open = script->accounts.open;
    script->accounts.open = false; // The caller pays for all of it.
    copy->first_serial = script->vm->next_serial;
    copy->outcome = NO_RESULTS;
    save(copy, script->arena, &copy->lua);
    save(copy, world_arena, &copy->world);

    isolate(host, copy);
    vl_world *twin = host->world;
    lua_pushcfunction(L, pack_error);
    lua_pushcfunction(L, run_on);
    lua_pushvalue(L, 1);
    const int status = lua_pcall(L, 1, 0, -3);

    script->watchdog.counting = false; // Its signal handler reads the Lua state.
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    vl_arena_restore(script->arena, copy->lua.bytes);
    vl_arena_restore(world_arena, copy->world.bytes);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (status != LUA_OK) vl_world_restored(twin); // The error may have abandoned a step.
    script->watchdog.counting = true;
    script->accounts.open = accounts_open;
    script->has_trace = false;
    if (script->refused_size) vl_watchdog_interrupt(script); // The restore has dropped its hook.
    return status;
}

// (start): returns whether native.leave_copy() was called, and then its arguments.
static int l_run_in_copy(lua_State *L)
{
    vl_script *script = vl_script_of(L);
    if (vl_is_in_step(L))
        vl_raise(L, "cannot call volley.simulate from a hit, sensor or ending handler, in the "
                    "middle of a step; call it in volley.after(0, ...)");
    run_copy *copy = copy_of(script);
    const int status = run_in_copy(L, copy);
    if (status != LUA_OK && status != LUA_ERRRUN)
        vl_raise(L, "the copy ran out of memory or of stack");
    lua_pushboolean(L, copy->outcome == RESULTS);
    if ((status == LUA_ERRRUN || copy->outcome != NO_RESULTS) &&
        !vl_parcel_unpack(L, &copy->results))
        vl_raise(L, "volley.simulate cannot return an entity that was destroyed before the call");
    if (status == LUA_OK && copy->outcome == MISFIT)
        vl_raise(L,
                 "volley.simulate cannot return %s; expected numbers, strings, booleans, vectors, "
                 "rotations, tables of those, and entities that existed before",
                 lua_tostring(L, -1));
    if (status == LUA_OK) return lua_gettop(L) - 1;
    vl_trace_error(L, -1, NULL);
    script->trace = copy->trace; // That one goes on into the copy.
    return lua_error(L);
}

// (...): keeps the results, and runs no further handler.
static int l_leave_copy(lua_State *L)
{
    run_copy *copy = vl_script_of(L)->copy;
    copy->outcome = vl_parcel_pack(L, &copy->results, copy->first_serial) ? MISFIT : RESULTS;
    if (copy->outcome == MISFIT) pack_top(L, copy);
    vl_host_of(L)->quitting = true;
    return 0;
}

// (): takes the handlers from every kind, entity and joint.
static int l_drop_handlers(lua_State *L)
{
    enum { LIST = 1, KEY, ITEM };
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->kind_values);
    for (lua_pushnil(L); lua_next(L, LIST); lua_settop(L, KEY)) {
        for (vl_field_set rest = VL_HANDLER_FIELDS; rest;) {
            lua_pushnil(L);
            lua_rawseti(L, ITEM, vl_take_field(&rest));
        }
    }
    lua_settop(L, 0);
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_pinned_table(&vl_bindings_of(L)->objects));
    for (lua_pushnil(L); lua_next(L, LIST); lua_settop(L, KEY)) {
        const vl_entity_object *entity = lua_touserdata(L, ITEM);
        for (vl_field_set rest = entity->own & VL_HANDLER_FIELDS; rest;) {
            lua_pushnil(L);
            vl_set_lua_field(L, ITEM, vl_take_field(&rest));
        }
    }
    vl_drop_joint_handlers(L);
    return 0;
}

void vl_open_simulate(lua_State *L)
{
    static const luaL_Reg natives[] = {{"run_in_copy", l_run_in_copy},
                                       {"leave_copy", l_leave_copy},
                                       {"drop_handlers", l_drop_handlers},
                                       {NULL, NULL}};
    lua_pushvalue(L, VL_NATIVE_INDEX);
    luaL_setfuncs(L, natives, 0);
}
