// The host is pointed at an empty world with no input. All that is switched hangs off vl_host,
// which is in the Lua arena, so the restore after a failed reload switches it back.
#include "script/bind/fresh_start.h"

#include <stdlib.h>

#include "base/assert.h"
#include "scene/input.h"
#include "script/bind/joint.h"
#include "script/bind/registry.h"
#include "script/vm/chunks.h"

/// A world, and a snapshot of it while it was empty.
typedef struct reusable_world {
    vl_world *world;
    void *empty;
} reusable_world;

typedef struct vl_fresh_start {
    reusable_world running, scratch; ///< The scratch one is made at the first reload.
    vl_script_def def, silent_def;
    vl_input no_input;
} fresh_start;

static reusable_world make_reusable(vl_world *world)
{
    void *empty = malloc(vl_arena_snapshot_size(vl_world_arena(world)));
    if (!empty) vl_out_of_memory();
    vl_arena_save(vl_world_arena(world), empty);
    return (reusable_world){world, empty};
}

fresh_start *vl_fresh_start_create(vl_world *world)
{
    fresh_start *start = calloc(1, sizeof *start);
    if (!start) vl_out_of_memory();
    start->running = make_reusable(world);
    start->no_input = VL_NO_INPUT;
    return start;
}

void vl_fresh_start_destroy(fresh_start *start)
{
    if (!start) return;
    vl_world_destroy(start->scratch.world);
    free(start->scratch.empty);
    free(start->running.empty);
    free(start);
}

static void empty(const reusable_world *reusable)
{
    vl_arena_restore(vl_world_arena(reusable->world), reusable->empty);
    vl_world_restored(reusable->world);
}

/// Kinds hold layers by number, so both worlds must number them alike.
static void copy_layers(lua_State *L, vl_world *to, const vl_world *from)
{
    vl_error error;
    const char *name;
    for (unsigned i = 0; (name = vl_world_layer_name(from, i)); i++) {
        uint8_t layer = 0;
        vl_must(L, vl_world_layer(to, name, &layer, &error), &error);
        VL_ASSERT(layer == i);
    }
}

/// Exchanges the tables that belong to the host's world with those in the list at `list`.
static void exchange_tables(lua_State *L, int list)
{
    vl_bindings *bindings = vl_bindings_of(L);
    const int tables[] = {bindings->updated, bindings->named, bindings->joints, bindings->messages};
    for (int i = 0; i < (int)vl_count_of(tables); i++) {
        lua_rawgeti(L, LUA_REGISTRYINDEX, tables[i]);
        if (lua_rawgeti(L, list, i + 1) == LUA_TNIL) {
            lua_pop(L, 1);
            lua_newtable(L);
        }
        lua_rawseti(L, LUA_REGISTRYINDEX, tables[i]);
        lua_rawseti(L, list, i + 1);
    }
    lua_rawgeti(L, LUA_REGISTRYINDEX, bindings->messages);
    vl_host_of(L)->messages = (uint32_t)lua_rawlen(L, -1);
    lua_pop(L, 1);
}

/// The ids of the host's world are about to mean nothing, so its Lua values must stop using them.
static void end_everything(lua_State *L)
{
    const int top = lua_gettop(L), self = top + 2;
    vl_forget_joints(L);
    vl_push_entities(L, VL_ANY_KIND);
    for (lua_Integer i = 1; lua_rawgeti(L, top + 1, i) != LUA_TNIL; i++) {
        vl_entity_object *entity = lua_touserdata(L, self);
        if (entity->life == VL_ALIVE) vl_end_entity(L, self, NULL, false);
        entity->id = VL_NO_ID;
        entity->updated = false;
        lua_settop(L, top + 1);
    }
    lua_settop(L, top);
}

// (in_place) -> what leave_fresh_start needs. In place, it is the run's own world that is emptied.
static int l_enter(lua_State *L)
{
    vl_host *host = vl_host_of(L);
    fresh_start *start = host->script->fresh_start;
    const bool in_place = lua_toboolean(L, 1);
    VL_ASSERT(host->world == start->running.world);
    vl_error error;
    if (!start->scratch.world) {
        vl_world *world = vl_world_create(1, &error);
        vl_must(L, world != NULL, &error);
        start->scratch = make_reusable(world);
    }
    vl_world *scratch = start->scratch.world;
    empty(&start->scratch);
    copy_layers(L, scratch, host->world);
    if (in_place) {
        end_everything(L);
        empty(&start->running);
        copy_layers(L, host->world, scratch);
        host->bindings->declared = false;
    } else {
        vl_settings settings = *vl_world_settings(scratch);
        settings.hz = vl_world_settings(host->world)->hz;
        vl_must(L, vl_world_configure(scratch, &settings, &error), &error);
        host->world = scratch;
        host->bindings->objects.in_scratch_world = true;
    }
    start->def = *host->def;
    start->def.input = &start->no_input;
    start->silent_def = vl_silent_def(&start->def);
    host->def = &start->def;
    host->bindings->has_read_ids = false;
    lua_newtable(L);
    exchange_tables(L, lua_gettop(L));
    return 1;
}

// (what enter_fresh_start gave)
static int l_leave(lua_State *L)
{
    vl_host *host = vl_host_of(L);
    vl_world *running = host->script->fresh_start->running.world;
    VL_ASSERT(!host->muted);
    host->def = &host->script->def;
    if (host->world == running) return 0;
    end_everything(L);
    copy_layers(L, running, host->world);
    host->world = running;
    host->bindings->objects.in_scratch_world = false;
    exchange_tables(L, 1);
    return 0;
}

// (muted): within a fresh start.
static int l_mute(lua_State *L)
{
    vl_host *host = vl_host_of(L);
    const fresh_start *start = host->script->fresh_start;
    host->muted = lua_toboolean(L, 1);
    host->def = host->muted ? &start->silent_def : &start->def;
    return 0;
}

static int l_is_muted(lua_State *L)
{
    lua_pushboolean(L, vl_host_of(L)->muted);
    return 1;
}

static void set_integer(lua_State *L, const char *name, uint64_t value)
{
    lua_pushinteger(L, (lua_Integer)value);
    lua_setfield(L, -2, name);
}

// () -> a runtime.Counters, without `seeded`.
static int l_counters(lua_State *L)
{
    const vl_vm *vm = vl_vm_of(L);
    lua_newtable(L);
    set_integer(L, "random", vm->random.running);
    set_integer(L, "shown", vm->named[0]);
    set_integer(L, "resumes", vm->resumes);
    set_integer(L, "messages", vm->host.messages);
    return 1;
}

// (random, shown)
static int l_set_counters(lua_State *L)
{
    vl_vm_of(L)->random.running = (uint64_t)lua_tointeger(L, 1);
    vl_vm_of(L)->named[0] = (uint32_t)lua_tointeger(L, 2);
    return 0;
}

// (on): whether the runtime is told of entities, joints and calls.
static int l_record_effects(lua_State *L)
{
    vl_host_of(L)->recording = lua_toboolean(L, 1);
    return 0;
}

// (): whether a script has seen an entity's id since enter_fresh_start.
static int l_has_read_ids(lua_State *L)
{
    lua_pushboolean(L, vl_bindings_of(L)->has_read_ids);
    return 1;
}

// (id?) -> the id that the next entity would have had. If one is given, it gets that.
static int l_next_id(lua_State *L)
{
    const uint64_t next = vl_world_next_serial(vl_world_of(L));
    if (lua_isinteger(L, 1))
        vl_world_set_next_serial(vl_world_of(L), (uint64_t)lua_tointeger(L, 1));
    lua_pushinteger(L, (lua_Integer)next);
    return 1;
}

// (on): the script's time limit starts again, or stops counting for work of the runtime's own.
static int l_watch(lua_State *L)
{
    vl_script *script = vl_script_of(L);
    vl_stop_charging(script);
    script->watchdog.spent = 0;
    script->watchdog.counting = lua_toboolean(L, 1);
    return 0;
}

void vl_open_fresh_start(lua_State *L)
{
    static const luaL_Reg natives[] = {
        {"enter_fresh_start", l_enter},
        {"leave_fresh_start", l_leave},
        {"mute", l_mute},
        {"is_muted", l_is_muted},
        {"counters", l_counters},
        {"set_counters", l_set_counters},
        {"record_effects", l_record_effects},
        {"has_read_ids", l_has_read_ids},
        {"next_id", l_next_id},
        {"watch", l_watch},
        {NULL, NULL},
    };
    lua_pushvalue(L, VL_NATIVE_INDEX);
    luaL_setfuncs(L, natives, 0);
    lua_pushboolean(L, vl_host_of(L)->def->reloads);
    lua_setfield(L, VL_NATIVE_INDEX, "reloads");
}
