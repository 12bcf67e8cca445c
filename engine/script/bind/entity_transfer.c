// Carrying an entity's fields from one world to another, or over a time in which it is removed.
//
// A description holds the fields that Lua could not assign one at a time: a mesh and its motion
// must change together, and the path of a texture means nothing without its mod. The rest, which
// may lead to other entities or to Lua values, are for the caller to assign.
#include "base/assert.h"
#include "script/bind/fresh_start.h"
#include "script/bind/registry.h"

#define STATE_FIELDS VL_FIELDS(POSITION, ANGULAR_VELOCITY)
#define ASSIGNED_FIELDS (VL_LUA_FIELDS | VL_FIELD(SEEK) | VL_FIELDS(LOCAL_POSITION, LOCAL_ROTATION))

typedef struct description {
    vl_entity_def def; ///< Its lists are not there.
    vl_field_set own;
    bool replaced_data;
} description;

/// The fields that it does not take from its kind. A child is kinematic without saying so.
static vl_field_set described_fields(const description *d)
{
    return d->own | STATE_FIELDS | (d->own & VL_WEIGHT_FIELDS ? VL_WEIGHT_FIELDS : 0) |
           (vl_id_is_set(d->def.guidance.parent) ? VL_FIELD(MOTION) : 0);
}

// (entity) -> its description.
static int l_describe_entity(lua_State *L)
{
    const vl_entity_object *entity = lua_touserdata(L, 1);
    VL_ASSERT(entity->life == VL_ALIVE);
    vl_world *world = vl_world_of(L);
    description *d = lua_newuserdatauv(L, sizeof *d, 0);
    *d = (description){vl_def_of(world, entity->id), entity->own, entity->replaced_data};
    d->def.pose.position = vl_entity_position(world, entity->id);
    d->def.pose.rotation = vl_entity_rotation(world, entity->id);
    d->def.velocity = vl_entity_velocity(world, entity->id);
    d->def.spin = vl_entity_spin(world, entity->id);
    return 1;
}

/// Writes those fields into `def`, each from the description or else from the entity's kind.
static void copy_fields(lua_State *L, vl_entity_object *entity, const description *d,
                        vl_field_set fields, vl_entity_def *def)
{
    const vl_kind *kind = vl_kind_at(L, entity->kind);
    const vl_field_set described = described_fields(d);
    vl_copy_fields(def, &d->def, fields & described);
    vl_copy_fields(def, &kind->def, fields & ~described);
    vl_set_own_fields(L, entity, (entity->own & ~fields) | (d->own & fields));
    if (!((entity->own | kind->given) & VL_FIELD(FRICTION)))
        def->properties.material.friction =
            vl_default_properties(def->properties.motion).material.friction;
}

// (entity, description, names): a living entity takes those fields. Returns why not, or nothing.
static int l_edit_entity(lua_State *L)
{
    vl_entity_object *entity = lua_touserdata(L, 1);
    VL_ASSERT(entity->life == VL_ALIVE);
    vl_field_set fields = 0;
    for (lua_Integer i = 1; lua_rawgeti(L, 3, i) != LUA_TNIL; i++, lua_pop(L, 1))
        fields |= VL_BIT(vl_to_field(L, -1));
    VL_ASSERT(!(fields & ASSIGNED_FIELDS));
    if (fields & VL_WEIGHT_FIELDS) fields |= VL_WEIGHT_FIELDS;
    const vl_field_set own = entity->own;
    vl_entity_def def = vl_def_of(vl_world_of(L), entity->id);
    copy_fields(L, entity, lua_touserdata(L, 2), fields, &def);
    vl_error error;
    if (vl_store_fields(vl_world_of(L), entity->id, &def, fields, &error)) return 0;
    vl_set_own_fields(L, entity, own);
    lua_pushstring(L, error.message);
    return 1;
}

// (entity, description, data): puts one that has ended into the world, and runs no handler.
static int l_revive_entity(lua_State *L)
{
    enum { SELF = 1, DATA = 3 };
    vl_entity_object *entity = lua_touserdata(L, SELF);
    const description *d = lua_touserdata(L, 2);
    VL_ASSERT(entity->life == VL_DESTROYED && lua_gettop(L) == DATA);
    const vl_kind *kind = vl_kind_at(L, entity->kind);
    vl_entity_def def = kind->def;
    entity->own = 0;
    copy_fields(L, entity, d, described_fields(d) & ~ASSIGNED_FIELDS, &def);
    vl_reserve_entity_object(L);
    vl_error error;
    entity->id = vl_entity_create(vl_world_of(L), &def, &error);
    vl_must(L, vl_id_is_set(entity->id), &error);
    entity->life = VL_ALIVE;
    entity->pinned = true;
    entity->has_table = false;
    entity->replaced_data = d->replaced_data;
    lua_pushnil(L);
    lua_setiuservalue(L, SELF, 1);
    vl_set_lua_field(L, SELF, VL_FIELD_DATA);
    vl_register_entity_object(L, SELF, entity);
    vl_push_lua_field(L, SELF, VL_FIELD_NAME);
    vl_index_name(L, SELF, true);
    if (kind->handlers & VL_FIELD(ON_UPDATE)) vl_start_updating(L, SELF);
    return 0;
}

// (entity): ends it, and runs no handler.
static int l_remove_entity(lua_State *L)
{
    vl_end_entity(L, 1, NULL, false);
    return 0;
}

// (entity) -> the names of the fields that were set on the entity itself.
static int l_own_fields(lua_State *L)
{
    const vl_entity_object *entity = lua_touserdata(L, 1);
    lua_createtable(L, __builtin_popcountll(entity->own), 0);
    lua_Integer count = 0;
    for (vl_field_set rest = entity->own; rest;) {
        lua_pushstring(L, vl_field_name(vl_take_field(&rest)));
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

// (entity, name): the field follows the kind again. The caller sees to its present value.
static int l_disown_field(lua_State *L)
{
    vl_entity_object *entity = lua_touserdata(L, 1);
    vl_set_own_fields(L, entity, entity->own & ~VL_BIT(vl_to_field(L, 2)));
    return 0;
}

void vl_open_entity_transfer(lua_State *L)
{
    static const luaL_Reg natives[] = {
        {"describe_entity", l_describe_entity},
        {"edit_entity", l_edit_entity},
        {"revive_entity", l_revive_entity},
        {"remove_entity", l_remove_entity},
        {"own_fields", l_own_fields},
        {"disown_field", l_disown_field},
        {NULL, NULL},
    };
    lua_pushvalue(L, VL_NATIVE_INDEX);
    luaL_setfuncs(L, natives, 0);
    lua_newtable(L);
    for (vl_field_set rest = ASSIGNED_FIELDS; rest;) {
        lua_pushboolean(L, true);
        lua_setfield(L, -2, vl_field_name(vl_take_field(&rest)));
    }
    lua_setfield(L, VL_NATIVE_INDEX, "assigned_fields");
}
