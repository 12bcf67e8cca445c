#include "script/bind/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "script/bind/registry.h"

static const vl_type world_type = {"world", VL_TYPE_WORLD};

enum { GRAVITY, WIND, AIR_DENSITY, SOUND_SPEED, BOUNCE_THRESHOLD, HZ };
static const char *const SETTINGS[] = {"gravity",          "wind", "air_density", "sound_speed",
                                       "bounce_threshold", "hz",   NULL};

enum { TICK, TIME, DT, ARGS, WORLD, SIMULATING };
static const char *const READ_ONLY[] = {"tick", "time", "dt", "args", "world", "simulating", NULL};

void vl_notify(lua_State *L, const char *text)
{
    const vl_sink *notices = &vl_host_of(L)->def->notices;
    const char *line = lua_pushfstring(L, "%s\n", text);
    if (notices->write) notices->write(notices->context, line, strlen(line));
    lua_pop(L, 1);
}

static int arg_setting(lua_State *L)
{
    const int setting = vl_find_name(L, 2, SETTINGS);
    if (setting < 0) vl_refuse_key(L, 2, "volley.world field", SETTINGS, 0);
    return setting;
}

static double *number_setting(vl_settings *settings, int setting)
{
    if (setting == AIR_DENSITY) return &settings->air.density;
    if (setting == SOUND_SPEED) return &settings->air.sound_speed;
    return setting == HZ ? &settings->hz : &settings->bounce_threshold;
}

static int l_world_index(lua_State *L)
{
    vl_settings settings = *vl_world_settings(vl_world_of(L));
    const int setting = arg_setting(L);
    if (setting <= WIND)
        vl_push_vec3(L, setting == WIND ? settings.air.wind : settings.air.gravity);
    else if (setting == HZ && settings.hz == floor(settings.hz))
        lua_pushinteger(L, (lua_Integer)settings.hz);
    else
        lua_pushnumber(L, *number_setting(&settings, setting));
    return 1;
}

/// Whether an assignment to volley.world.hz is to take effect.
static bool takes_hz(lua_State *L)
{
    const vl_host *host = vl_host_of(L);
    if (host->phase != VL_AT_TOP_LEVEL)
        vl_raise(L, "cannot set volley.world.hz while running; set it at the top level of a file");
    const double hz = vl_arg_range(L, 3, "volley.world.hz", VL_MIN_HZ, VL_MAX_HZ, "Hz");
    if (host->def->hz > 0) return false;
    if (host->bindings->declared && hz != vl_world_settings(host->world)->hz)
        vl_notify(L, "The new volley.world.hz takes effect at the next :restart.");
    return !host->bindings->declared;
}

static int l_world_newindex(lua_State *L)
{
    vl_settings settings = *vl_world_settings(vl_world_of(L));
    const int setting = arg_setting(L);
    vl_need_writable(L, "change volley.world");
    if (setting == HZ && !takes_hz(L)) return 0;
    if (setting <= WIND)
        *(setting == WIND ? &settings.air.wind : &settings.air.gravity) =
            vl_arg_vec3(L, 3, SETTINGS[setting]);
    else
        *number_setting(&settings, setting) = vl_arg_number(L, 3, SETTINGS[setting]);
    vl_error error;
    vl_must(L, vl_world_configure(vl_world_of(L), &settings, &error), &error);
    return 0;
}

static int l_world_tostring(lua_State *L)
{
    lua_pushliteral(L, "volley.world");
    return 1;
}

static int l_volley_index(lua_State *L)
{
    const vl_world *world = vl_world_of(L);
    switch (vl_find_name(L, 2, READ_ONLY)) {
    case TICK: lua_pushinteger(L, (lua_Integer)vl_world_tick(world)); break;
    case TIME: lua_pushnumber(L, vl_world_time(world)); break;
    case DT: lua_pushnumber(L, 1 / vl_world_settings(world)->hz); break;
    case ARGS:
        vl_push_native(L, "args");
        vl_copy_table(L, 1);
        break;
    case WORLD: lua_pushvalue(L, lua_upvalueindex(1)); break;
    case SIMULATING: lua_pushboolean(L, vl_host_of(L)->simulating); break;
    default: vl_refuse_key(L, 2, "volley field", READ_ONLY, 1);
    }
    return 1;
}

static int l_volley_newindex(lua_State *L)
{
    if (vl_find_name(L, 2, READ_ONLY) >= 0)
        vl_raise(L, "volley.%s is read-only", lua_tostring(L, 2));
    lua_rawset(L, 1);
    return 0;
}

static int l_hash(lua_State *L)
{
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, vl_world_hash(vl_world_of(L)));
    lua_pushlstring(L, digits, sizeof digits - 1);
    return 1;
}

// (layer, layer, fields)
static int l_set_contact(lua_State *L)
{
    static const char *const names[] = {"friction", "restitution", "rolling_resistance", NULL};
    const uint8_t a = vl_arg_layer(L, 1, "the first layer");
    const uint8_t b = vl_arg_layer(L, 2, "the second layer");
    vl_arg_options(L, 3, "volley.contact", names);
    vl_material material = {.friction = vl_option_range(L, 3, names[0], -1, 0, INFINITY, "")};
    material.restitution = vl_option_range(L, 3, names[1], -1, 0, 1, "");
    material.rolling_resistance = vl_option_range(L, 3, names[2], -1, 0, INFINITY, "");
    vl_error error;
    vl_must(L, vl_world_set_contact(vl_world_of(L), a, b, material, &error), &error);
    return 0;
}

static int l_clear_contacts(lua_State *L)
{
    vl_world_clear_contacts(vl_world_of(L));
    return 0;
}

// (): from now on an assignment to volley.world.hz waits for a restart.
static int l_fix_tick_rate(lua_State *L)
{
    vl_bindings_of(L)->declared = true;
    return 0;
}

static int new_table(lua_State *L)
{
    lua_newtable(L);
    return luaL_ref(L, LUA_REGISTRYINDEX);
}

static void open_state(lua_State *L)
{
    vl_bindings *bindings = lua_newuserdatauv(L, sizeof *bindings, 0);
    luaL_ref(L, LUA_REGISTRYINDEX);
    vl_host_of(L)->bindings = bindings;
    *bindings = (vl_bindings){.updated = new_table(L)};
    vl_open_entity_objects(L);
    bindings->deferred = new_table(L);
    bindings->named = new_table(L);
    bindings->joints = new_table(L);
    bindings->messages = new_table(L);
    bindings->kinds = new_table(L);
    bindings->kind_values = new_table(L);
    vl_push_vec3(L, VL_ZERO);
    bindings->zero = luaL_ref(L, LUA_REGISTRYINDEX);
}

void vl_open_world(lua_State *L)
{
    static const luaL_Reg world_metamethods[] = {{"__index", l_world_index},
                                                 {"__newindex", l_world_newindex},
                                                 {"__tostring", l_world_tostring},
                                                 {NULL, NULL}};
    static const luaL_Reg volley_metamethods[] = {
        {"__index", l_volley_index}, {"__newindex", l_volley_newindex}, {NULL, NULL}};
    static const luaL_Reg natives[] = {{"set_contact", l_set_contact},
                                       {"clear_contacts", l_clear_contacts},
                                       {"fix_tick_rate", l_fix_tick_rate},
                                       {NULL, NULL}};
    open_state(L);
    vl_open_entities(L);
    vl_open_spawning(L);
    vl_open_kinds(L);
    vl_open_queries(L);
    vl_open_tick(L);
    lua_pushvalue(L, VL_NATIVE_INDEX);
    luaL_setfuncs(L, natives, 0);

    vl_define_type(L, &world_type, world_metamethods, 0);
    lua_pushcfunction(L, l_hash);
    lua_setfield(L, VL_VOLLEY_INDEX, "hash");
    lua_newtable(L);
    vl_push_object(L, &world_type, sizeof(const vl_type *), 0);
    luaL_setfuncs(L, volley_metamethods, 1);
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_setmetatable(L, VL_VOLLEY_INDEX);
}
