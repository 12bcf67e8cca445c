#include "script/bind/hit_table.h"

#include "base/assert.h"
#include "script/bind/registry.h"
#include "script/vm/allocator.h"
#include "script/vm/vectors.h"

static const char *const NAMES[VL_HIT_FIELD_COUNT + 1] = {
    "entity",  "other",     "time",        "point", "normal",   "velocity", "other_velocity",
    "impulse", "thickness", "local_point", "part",  "material", NULL};

enum {
    FIRST_NAME = 1,
    VEC3_METATABLE = FIRST_NAME + VL_HIT_FIELD_COUNT,
    ZERO, ///< Most of what is hit stands still, and a vec3 can be shared.
};

void vl_push_hit_parts(lua_State *L)
{
    VL_ASSERT(lua_gettop(L) == 0);
    luaL_checkstack(L, VL_HIT_PARTS + 2 * LUA_MINSTACK, NULL);
    for (int field = 0; field < VL_HIT_FIELD_COUNT; field++)
        lua_pushstring(L, NAMES[field]);
    vl_push_metatable(L, &vl_vec3_type);
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->zero);
}

static void push_vector(lua_State *L, vl_vec3 vector)
{
    vl_push_vec3_with(L, vector, VEC3_METATABLE);
}

void vl_push_hit_table(lua_State *L, const vl_hit *hit, const vl_hit_location *location, int entity,
                       int other, uint32_t fields)
{
    uint32_t rest = fields & (VL_HIT_BIT(PART) - 1);
    lua_createtable(L, 0, __builtin_popcount(rest));
    for (; rest; rest &= rest - 1) {
        const vl_hit_field field = (vl_hit_field)__builtin_ctz(rest);
        lua_pushvalue(L, FIRST_NAME + (int)field);
        switch (field) {
        case VL_HIT_ENTITY: lua_pushvalue(L, entity); break;
        case VL_HIT_OTHER: lua_pushvalue(L, other); break;
        case VL_HIT_TIME: lua_pushnumber(L, hit->time); break;
        case VL_HIT_POINT: push_vector(L, hit->point); break;
        case VL_HIT_NORMAL: push_vector(L, hit->normal); break;
        case VL_HIT_VELOCITY: push_vector(L, hit->velocity); break;
        case VL_HIT_OTHER_VELOCITY:
            if (vl_is_zero(hit->other_velocity))
                lua_pushvalue(L, ZERO);
            else
                push_vector(L, hit->other_velocity);
            break;
        case VL_HIT_IMPULSE: lua_pushnumber(L, hit->impulse); break;
        case VL_HIT_THICKNESS: lua_pushnumber(L, hit->thickness); break;
        default: push_vector(L, location->local_point);
        }
        lua_rawset(L, -3);
    }
    if (fields & (VL_HIT_BIT(PART) | VL_HIT_BIT(MATERIAL)))
        vl_set_hit_label(L, other, location->label);
}

// A whole table costs more than the rest of a hit, and most handlers read a field or two. But
// reading a handler costs about as much, and it may be a closure that is called only once.
vl_handler_needs vl_needs_of_handler(lua_State *L, int index, vl_handler_cache *cache)
{
    enum { CALLS_BEFORE_READING = 4 };
    const uint64_t serial = vl_serial_of(L, index);
    vl_known_handler *entry = &cache->entries[serial % vl_count_of(cache->entries)];
    if (entry->serial != serial || serial == 0)
        *entry = (vl_known_handler){serial, 0, {true, VL_ANY_USE}};
    if (++entry->calls == CALLS_BEFORE_READING) {
        entry->needs.self = vl_fields_read(L, index, 0, (const char *[]){NULL}) != 0;
        entry->needs.hit = vl_fields_read(L, index, 1, NAMES);
    }
    return entry->needs;
}
