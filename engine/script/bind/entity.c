// Reading and assigning an entity's fields, and its methods.
#include "script/bind/registry.h"

const vl_type vl_entity_type = {"entity", VL_TYPE_ENTITY};

/// Its keys are the names of the fields and the methods. A method's value is its function.
#define MEMBERS lua_upvalueindex(1)

enum { SELF = 1, KEY = 2, VALUE = 3 };

static const vl_field_set TOMBSTONE_FIELDS =
    VL_FIELDS(POSITION, VELOCITY) | VL_FIELDS(NAME, KIND) | VL_FIELD(ALIVE);

static vl_entity_object *self_of(lua_State *L)
{
    vl_entity_object *entity = vl_to_object(L, SELF, &vl_entity_type);
    if (!entity) vl_refuse(L, SELF, "self", "an entity; call its methods with a colon");
    return entity;
}

/// `action` is what is about to be done to it.
static vl_id writable_id(lua_State *L, const char *action)
{
    const vl_entity_object *entity = self_of(L);
    if (entity->life != VL_ALIVE) vl_refuse_destroyed(L, SELF, action);
    vl_need_running(L, action);
    return entity->id;
}

static void check_readable(lua_State *L, const vl_entity_object *entity, vl_field field)
{
    if (entity->life == VL_DESTROYED && !(TOMBSTONE_FIELDS & VL_BIT(field)))
        vl_refuse_destroyed(L, SELF, lua_pushfstring(L, "read %s", vl_field_name(field)));
}

static const vl_full_tombstone *full_tombstone(lua_State *L)
{
    return (const vl_full_tombstone *)vl_tombstone_of(L, SELF);
}

/// Its position, velocity or angular velocity.
static vl_vec3 vector_of(lua_State *L, const vl_entity_object *entity, vl_field field)
{
    if (entity->life == VL_ALIVE) {
        const vl_world *world = vl_world_of(L);
        if (field == VL_FIELD_POSITION) return vl_entity_position(world, entity->id);
        if (field == VL_FIELD_VELOCITY) return vl_entity_velocity(world, entity->id);
        return vl_entity_spin(world, entity->id);
    }
    if (field == VL_FIELD_POSITION) return vl_tombstone_of(L, SELF)->pose.position;
    if (field == VL_FIELD_VELOCITY) return vl_tombstone_of(L, SELF)->velocity;
    return full_tombstone(L)->def.spin;
}

/// A field of its properties or guidance.
static void push_setting(lua_State *L, const vl_entity_object *entity, vl_field field)
{
    const vl_entity_def def =
        entity->life == VL_ALIVE ? vl_def_of(vl_world_of(L), entity->id) : full_tombstone(L)->def;
    vl_push_field(L, field, &def);
}

static void push_field(lua_State *L, const vl_entity_object *entity, vl_field field)
{
    const vl_world *world = vl_world_of(L);
    const vl_id id = entity->id;
    const bool living = entity->life == VL_ALIVE;
    switch (field) {
    case VL_FIELD_POSITION:
    case VL_FIELD_VELOCITY:
    case VL_FIELD_ANGULAR_VELOCITY: vl_push_vec3(L, vector_of(L, entity, field)); break;
    case VL_FIELD_ROTATION:
        vl_push_quat(L, living ? vl_entity_rotation(world, id)
                               : vl_tombstone_of(L, SELF)->pose.rotation);
        break;
    case VL_FIELD_DATA: vl_push_data(L, SELF); break;
    case VL_FIELD_ID: lua_pushinteger(L, (lua_Integer)vl_serial_at(L, SELF)); break;
    case VL_FIELD_KIND: vl_push_lua_field(L, SELF, field); break;
    case VL_FIELD_AGE:
        lua_pushnumber(L, living ? vl_entity_age(world, id) : full_tombstone(L)->age);
        break;
    case VL_FIELD_ALIVE: lua_pushboolean(L, living); break;
    case VL_FIELD_ASLEEP:
        lua_pushboolean(L, living ? vl_entity_asleep(world, id) : full_tombstone(L)->asleep);
        break;
    default:
        if (VL_LUA_FIELDS & VL_BIT(field)) {
            vl_push_lua_field(L, SELF, field);
            vl_copy_lua_field(L, field);
        } else {
            push_setting(L, entity, field);
        }
    }
}

static void push_method(lua_State *L)
{
    lua_pushvalue(L, KEY);
    if (lua_rawget(L, MEMBERS) == LUA_TNIL)
        vl_refuse_key_with_hint(L, KEY, "entity field", NULL, MEMBERS, VL_OWN_VALUES_HINT);
}

static int l_index(lua_State *L)
{
    const vl_field field = vl_to_field(L, KEY);
    if (field == VL_FIELD_COUNT) {
        push_method(L);
        return 1;
    }
    const vl_entity_object *entity = self_of(L);
    check_readable(L, entity, field);
    push_field(L, entity, field);
    if (field > VL_FIELD_ANGULAR_VELOCITY && field < VL_FIELD_DATA)
        vl_check_copy_is_not_assigned(L, KEY);
    return 1;
}

static void store_vector(lua_State *L, vl_entity_object *entity, vl_field field, vl_vec3 vector)
{
    vl_error error;
    vl_must(L,
            (field == VL_FIELD_POSITION ? vl_entity_set_position
             : field == VL_FIELD_VELOCITY
                 ? vl_entity_set_velocity
                 : vl_entity_set_spin)(vl_world_of(L), entity->id, vector, &error),
            &error);
    vl_set_own_fields(L, entity, entity->own | VL_BIT(field));
}

static void assign(lua_State *L, vl_entity_object *entity, vl_field field)
{
    vl_world *world = vl_world_of(L);
    vl_given given = {0};
    vl_give_field(L, VALUE, field, &given);
    vl_entity_def def = vl_def_of(world, entity->id);
    vl_apply_fields(L, &given, ~(vl_field_set)0, &def);
    if (given.fields & VL_HANDLER_FIELDS)
        def.properties.listens =
            vl_listens_for((vl_handlers_of(L, SELF) | given.fields) & ~given.cleared);
    vl_error error;
    vl_must(L, vl_store_fields(world, entity->id, &def, given.fields, &error), &error);

    if (field == VL_FIELD_NAME) {
        vl_push_lua_field(L, SELF, field);
        vl_index_name(L, SELF, false);
    }
    if (given.fields & VL_LUA_FIELDS) {
        given.cleared ? lua_pushnil(L) : lua_pushvalue(L, VALUE);
        vl_copy_lua_field(L, field);
        vl_set_lua_field(L, SELF, field);
    }
    vl_set_own_fields(L, entity, entity->own | given.fields);
    if (field == VL_FIELD_NAME) {
        vl_push_lua_field(L, SELF, field);
        vl_index_name(L, SELF, true);
    }
    if (field == VL_FIELD_DATA) entity->replaced_data = true;
    if (field == VL_FIELD_ON_UPDATE) vl_start_updating(L, SELF);
}

static bool is_vector(vl_field field)
{
    return field <= VL_FIELD_ANGULAR_VELOCITY && field != VL_FIELD_ROTATION;
}

static void check_assignable(lua_State *L, const vl_entity_object *entity, vl_field field)
{
    if (entity->life != VL_ALIVE || vl_host_of(L)->phase != VL_RUNNING)
        writable_id(L, lua_pushfstring(L, "set %s", vl_field_name(field)));
}

static int l_newindex(lua_State *L)
{
    const vl_field field = vl_to_field(L, KEY);
    if (field == VL_FIELD_COUNT) push_method(L);
    if (field >= VL_FIELD_ID)
        vl_raise(L, "%s is read-only. " VL_OWN_VALUES_HINT, lua_tostring(L, KEY));
    vl_entity_object *entity = self_of(L);
    check_assignable(L, entity, field);
    if (is_vector(field))
        store_vector(L, entity, field, vl_arg_vec3(L, VALUE, vl_field_name(field)));
    else
        assign(L, entity, field);
    return 0;
}

static int l_tostring(lua_State *L)
{
    self_of(L);
    vl_push_title(L, SELF);
    return 1;
}

static int l_pin(lua_State *L)
{
    vl_pin_entity_object(L, SELF);
    return 0;
}

static vl_field arg_vector_field(lua_State *L)
{
    const vl_field field = vl_to_field(L, KEY);
    if (!is_vector(field))
        vl_refuse(L, KEY, "field", "\"position\", \"velocity\" or \"angular_velocity\"");
    return field;
}

static int l_get(lua_State *L)
{
    const vl_entity_object *entity = self_of(L);
    const vl_field field = arg_vector_field(L);
    check_readable(L, entity, field);
    const vl_vec3 vector = vector_of(L, entity, field);
    lua_pushnumber(L, vector.x);
    lua_pushnumber(L, vector.y);
    lua_pushnumber(L, vector.z);
    return 3;
}

static int l_set(lua_State *L)
{
    vl_entity_object *entity = self_of(L);
    const vl_field field = arg_vector_field(L);
    check_assignable(L, entity, field);
    const double x = vl_arg_number(L, 3, "x"), y = vl_arg_number(L, 4, "y");
    store_vector(L, entity, field, (vl_vec3){x, y, vl_arg_number(L, 5, "z")});
    return 0;
}

static int l_destroy(lua_State *L)
{
    const vl_entity_object *entity = self_of(L);
    vl_need_running(L, "destroy an entity");
    if (lua_type(L, 2) == LUA_TNUMBER)
        vl_raise(L, "destroy takes no delay; set the entity's lifetime instead");
    if (entity->life == VL_ALIVE) vl_end_entity(L, SELF, "destroyed", true);
    return 0;
}

typedef bool applier(vl_world *world, vl_id id, vl_vec3 push, const vl_vec3 *point,
                     vl_error *error);

static int apply_at_point(lua_State *L, vl_id id, const char *what, applier *apply)
{
    const vl_vec3 push = vl_arg_vec3(L, 2, what);
    const bool central = lua_isnoneornil(L, 3);
    const vl_vec3 point = central ? VL_ZERO : vl_arg_vec3(L, 3, "point");
    vl_error error;
    vl_must(L, apply(vl_world_of(L), id, push, central ? NULL : &point, &error), &error);
    return 0;
}

static int l_apply_impulse(lua_State *L)
{
    return apply_at_point(L, writable_id(L, "apply an impulse"), "impulse",
                          vl_entity_apply_impulse);
}

static int l_apply_force(lua_State *L)
{
    return apply_at_point(L, writable_id(L, "apply a force"), "force", vl_entity_apply_force);
}

static int l_apply_torque(lua_State *L)
{
    const vl_id id = writable_id(L, "apply a torque");
    vl_error error;
    vl_must(L, vl_entity_apply_torque(vl_world_of(L), id, vl_arg_vec3(L, 2, "torque"), &error),
            &error);
    return 0;
}

static int l_velocity_at(lua_State *L)
{
    const vl_entity_object *entity = self_of(L);
    if (entity->life != VL_ALIVE) vl_refuse_destroyed(L, SELF, "call velocity_at");
    vl_push_vec3(L, vl_entity_velocity_at(vl_world_of(L), entity->id, vl_arg_vec3(L, 2, "point")));
    return 1;
}

void vl_open_entities(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"destroy", l_destroy},
        {"apply_impulse", l_apply_impulse},
        {"apply_force", l_apply_force},
        {"apply_torque", l_apply_torque},
        {"velocity_at", l_velocity_at},
        {"get", l_get},
        {"set", l_set},
        {NULL, NULL},
    };
    static const luaL_Reg metamethods[] = {
        {"__index", l_index},
        {"__newindex", l_newindex},
        {"__tostring", l_tostring},
        {"__pin", l_pin},
        {NULL, NULL},
    };
    vl_index_fields(L, &vl_bindings_of(L)->fields);
    luaL_setfuncs(L, methods, 0);
    vl_define_type(L, &vl_entity_type, metamethods, 1);
}
