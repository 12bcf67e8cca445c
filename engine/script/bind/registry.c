#include "script/bind/registry.h"

#include "base/assert.h"

/// For assertions: functions that take `self` push before they use it, so it must be absolute.
static inline bool is_self(lua_State *L, int self)
{
    return self > 0 && vl_to_object(L, self, &vl_entity_type);
}

void vl_push_entity(lua_State *L, vl_id id)
{
    vl_push_living(L, id);
}

bool vl_to_entity(lua_State *L, int index, vl_id *id)
{
    const vl_entity_object *entity = vl_to_object(L, index, &vl_entity_type);
    if (entity) *id = entity->id;
    return entity != NULL;
}

vl_id vl_arg_entity(lua_State *L, int index, const char *what)
{
    const vl_entity_object *entity = vl_to_object(L, index, &vl_entity_type);
    if (!entity) vl_refuse(L, index, what, "an entity");
    if (entity->life != VL_ALIVE)
        vl_raise(L, "%s is %s, which was destroyed; check .alive first", what,
                 vl_push_title(L, lua_absindex(L, index)));
    return entity->id;
}

const vl_tombstone *vl_tombstone_of(lua_State *L, int self)
{
    lua_getiuservalue(L, self, 1);
    const vl_tombstone *tombstone = lua_touserdata(L, -1);
    VL_ASSERT(tombstone); // Only an entity that has ended has one.
    lua_pop(L, 1);
    return tombstone;
}

bool vl_to_entity_position(lua_State *L, int index, vl_vec3 *position)
{
    const vl_entity_object *entity = vl_to_object(L, index, &vl_entity_type);
    if (!entity) return false;
    *position = entity->life == VL_ALIVE ? vl_entity_position(vl_world_of(L), entity->id)
                                         : vl_tombstone_of(L, index)->pose.position;
    return true;
}

uint64_t vl_serial_at(lua_State *L, int self)
{
    vl_bindings_of(L)->has_read_ids = true;
    const vl_entity_object *entity = lua_touserdata(L, self);
    return entity->life == VL_ALIVE ? vl_entity_serial(vl_world_of(L), entity->id)
                                    : vl_tombstone_of(L, self)->serial;
}

const char *vl_push_title(lua_State *L, int self)
{
    VL_ASSERT(is_self(L, self));
    luaL_checkstack(L, 4, NULL);
    const lua_Integer serial = (lua_Integer)vl_serial_at(L, self);
    if (vl_push_lua_field(L, self, VL_FIELD_NAME) == LUA_TNIL) {
        lua_pop(L, 1);
        vl_push_lua_field(L, self, VL_FIELD_KIND);
    }
    const char *name = lua_tostring(L, -1);
    lua_pushfstring(L, name ? "entity %I (%s)" : "entity %I", serial, name);
    lua_replace(L, -2);
    return lua_tostring(L, -1);
}

void vl_refuse_destroyed(lua_State *L, int self, const char *action)
{
    vl_raise(L, "cannot %s: %s was destroyed; check .alive first", action, vl_push_title(L, self));
}

/// Pushes the userdata whose user value is the entity's own table.
static void push_holder(lua_State *L, int self, const vl_entity_object *entity)
{
    if (entity->life == VL_ALIVE)
        lua_pushvalue(L, self);
    else
        lua_getiuservalue(L, self, 1);
}

int vl_push_lua_field(lua_State *L, int self, vl_field field)
{
    VL_ASSERT(is_self(L, self));
    const vl_entity_object *entity = lua_touserdata(L, self);
    if (entity->own & VL_BIT(field)) {
        push_holder(L, self, entity);
        lua_getiuservalue(L, -1, 1);
        if (entity->has_table)
            lua_rawgeti(L, -1, field);
        else
            field == VL_FIELD_DATA ? lua_pushvalue(L, -1) : lua_pushnil(L);
    } else {
        lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->kind_values);
        lua_rawgeti(L, -1, (lua_Integer)entity->kind + 1);
        lua_rawgeti(L, -1, field);
    }
    lua_copy(L, -1, -3);
    lua_pop(L, 2);
    return lua_type(L, -1);
}

bool vl_find_handler(lua_State *L, int self, uint32_t kind, vl_field field, int kinds)
{
    if (vl_host_of(L)->quitting) return false;
    const vl_entity_object *entity = self ? lua_touserdata(L, self) : NULL;
    if (entity && (entity->own & VL_BIT(field))) {
        if (!entity->has_table) return false;
        lua_getiuservalue(L, self, 1);
    } else {
        lua_rawgeti(L, kinds, (lua_Integer)kind + 1);
    }
    if (lua_rawgeti(L, -1, field) == LUA_TNIL) return false;
    vl_charge(L, -1);
    return true;
}

bool vl_push_handler(lua_State *L, int self, vl_field field, int kinds)
{
    const vl_entity_object *entity = lua_touserdata(L, self);
    if (!entity || entity->life != VL_ALIVE ||
        !vl_find_handler(L, self, entity->kind, field, kinds))
        return false;
    lua_pushvalue(L, self);
    return true;
}

/// Gives the holder on top of the stack a table of fields, with any `data` that it had in its
/// place.
static void add_own_table(lua_State *L, vl_entity_object *entity, vl_field_set fields)
{
    lua_createtable(L, 0, __builtin_popcountll(fields & VL_LUA_FIELDS));
    lua_getiuservalue(L, -2, 1);
    lua_rawseti(L, -2, VL_FIELD_DATA);
    lua_setiuservalue(L, -2, 1);
    entity->has_table = true;
}

void vl_set_lua_field(lua_State *L, int self, vl_field field)
{
    VL_ASSERT(is_self(L, self));
    vl_entity_object *entity = lua_touserdata(L, self);
    vl_pin_entity_object(L, self);
    push_holder(L, self, entity);
    if (!entity->has_table && field != VL_FIELD_DATA)
        add_own_table(L, entity, entity->own | VL_BIT(field));
    if (entity->has_table) {
        lua_getiuservalue(L, -1, 1);
        lua_pushvalue(L, -3);
        lua_rawseti(L, -2, field);
        lua_pop(L, 3);
    } else {
        lua_pushvalue(L, -2);
        lua_setiuservalue(L, -2, 1);
        lua_pop(L, 2);
    }
    vl_set_own_fields(L, entity, entity->own | VL_BIT(field));
}

/// Copies the entries of the table at `from` into the one on top of the stack.
static void add_entries(lua_State *L, int from)
{
    for (lua_pushnil(L); lua_next(L, from);) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, -4);
    }
}

void vl_make_data(lua_State *L, int self, int extra)
{
    VL_ASSERT(is_self(L, self));
    const vl_entity_object *entity = lua_touserdata(L, self);
    const vl_kind *kind = vl_kind_at(L, entity->kind);
    vl_push_entry(L, vl_bindings_of(L)->kind_values, (lua_Integer)entity->kind + 1);
    const bool inherits = lua_rawgeti(L, -1, VL_FIELD_DATA) == LUA_TTABLE;
    const int inherited = lua_gettop(L);
    if (kind->nested_data) {
        vl_push_native(L, "merged_data");
        lua_pushvalue(L, inherited);
        if (extra) lua_pushvalue(L, extra);
        lua_call(L, extra ? 2 : 1, 1);
    } else {
        lua_createtable(L, 0, inherits || extra ? 4 : 0);
        if (inherits) add_entries(L, inherited);
        if (extra) add_entries(L, extra);
        if (extra && lua_getmetatable(L, extra)) vl_pass_on_metatable(L, -2);
    }
    lua_copy(L, -1, -3);
    lua_copy(L, -1, -2);
    lua_pop(L, 1);
    vl_set_lua_field(L, self, VL_FIELD_DATA);
}

void vl_push_data(lua_State *L, int self)
{
    const vl_entity_object *entity = lua_touserdata(L, self);
    if (entity->own & VL_FIELD(DATA)) {
        vl_push_lua_field(L, self, VL_FIELD_DATA);
    } else { // It may be `draw` that asks first.
        vl_make_data(L, self, 0);
        vl_number_after(L, -1, self);
    }
}

vl_field_set vl_handlers_of(lua_State *L, int self)
{
    vl_field_set handlers = 0;
    for (vl_field_set rest = VL_HANDLER_FIELDS; rest;) {
        const vl_field field = vl_take_field(&rest);
        if (vl_push_lua_field(L, self, field) != LUA_TNIL) handlers |= VL_BIT(field);
        lua_pop(L, 1);
    }
    return handlers;
}

uint8_t vl_listens_for(vl_field_set handlers)
{
    return (handlers & VL_FIELD(ON_HIT) ? VL_LISTENS_HIT : 0) |
           (handlers & VL_FIELD(ON_SEPARATE) ? VL_LISTENS_SEPARATION : 0) |
           (handlers & VL_FIELDS(ON_ENTER, ON_LEAVE) ? VL_LISTENS_CROSSING : 0) |
           (handlers & VL_FIELDS(ON_ARRIVE, ON_DESTROY) ? VL_LISTENS_END : 0);
}

void vl_start_updating(lua_State *L, int self)
{
    VL_ASSERT(is_self(L, self));
    vl_entity_object *entity = lua_touserdata(L, self);
    if (entity->updated) return;
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->updated);
    lua_pushvalue(L, self);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    lua_pop(L, 1);
    entity->updated = true;
}

void vl_index_name(lua_State *L, int self, bool present)
{
    VL_ASSERT(is_self(L, self));
    const int name = lua_gettop(L), named = name + 1, set = name + 2;
    vl_entity_object *entity = lua_touserdata(L, self);
    entity->named = present && !lua_isnil(L, name);
    if (lua_isnil(L, name)) {
        lua_pop(L, 1);
        return;
    }
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->named);
    lua_pushvalue(L, name);
    if (lua_rawget(L, named) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_createtable(L, 1, 1);
    }
    lua_pushvalue(L, self);
    present ? lua_pushboolean(L, true) : lua_pushnil(L);
    lua_rawset(L, set);
    lua_rawgeti(L, set, 1);
    const lua_Integer count = lua_tointeger(L, -1) + (present ? 1 : -1);
    lua_pushinteger(L, count);
    lua_rawseti(L, set, 1);
    lua_pushvalue(L, name);
    count > 0 ? lua_pushvalue(L, set) : lua_pushnil(L);
    lua_rawset(L, named);
    lua_settop(L, name - 1);
}

vl_entity_def vl_def_of(vl_world *world, vl_id id)
{
    return (vl_entity_def){.properties = *vl_entity_properties(world, id),
                           .guidance = vl_entity_guidance(world, id)};
}

bool vl_store_fields(vl_world *world, vl_id id, const vl_entity_def *def, vl_field_set fields,
                     vl_error *error)
{
    return (!(fields & VL_PROPERTY_FIELDS) ||
            vl_entity_set_properties(world, id, &def->properties, error)) &&
           (!(fields & VL_GUIDANCE_FIELDS) ||
            vl_entity_set_guidance(world, id, &def->guidance, error)) &&
           (!(fields & VL_FIELD(POSITION)) ||
            vl_entity_set_position(world, id, def->pose.position, error)) &&
           (!(fields & VL_FIELD(ROTATION)) ||
            vl_entity_set_rotation(world, id, def->pose.rotation, error)) &&
           (!(fields & VL_FIELD(VELOCITY)) ||
            vl_entity_set_velocity(world, id, def->velocity, error)) &&
           (!(fields & VL_FIELD(ANGULAR_VELOCITY)) ||
            vl_entity_set_spin(world, id, def->spin, error));
}
