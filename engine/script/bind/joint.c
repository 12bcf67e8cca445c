#include "script/bind/joint.h"

#include <string.h>

#include "script/bind/registry.h"
#include "world/contact_points.h"

/// Its user value is its on_break.
typedef struct joint_object {
    const vl_type *type;
    vl_id id;
    uint64_t serial;
    vl_joint_type kind;
} joint_object;

static const vl_type joint_type = {"joint", VL_TYPE_JOINT};

static const char *const types[] = {"hinge", "slider", "ball", "distance", "weld", "wheel", NULL};

// clang-format off
typedef enum field {
    ID, ALIVE, DESTROY, ANGLE, DISTANCE, SPEED, FORCE, TORQUE, // Only read.
    TYPE, A, B, ANCHOR, ANCHOR_B, AXIS, AXLE,                  // Given once.
    LENGTH, LIMITS, TWIST, MOTOR, SPRING, STEERING, BRAKE,
    BREAK_FORCE, BREAK_TORQUE, COLLIDE, ON_BREAK,
} field;

static const char *const fields[] = {
    "id", "alive", "destroy", "angle", "distance", "speed", "force", "torque",
    "type", "a", "b", "anchor", "anchor_b", "axis", "axle",
    "length", "limits", "twist", "motor", "spring", "steering", "brake",
    "break_force", "break_torque", "collide", "on_break",
    NULL,
};
// clang-format on

static vl_world *world_of(lua_State *L)
{
    return vl_host_of(L)->world;
}

static const joint_object *arg_joint(lua_State *L)
{
    const joint_object *joint = vl_to_object(L, 1, &joint_type);
    if (!joint) vl_refuse(L, 1, "self", "a joint; call its methods with a colon");
    return joint;
}

static field arg_field(lua_State *L)
{
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    for (field f = 0; fields[f]; f++)
        if (strcmp(key, fields[f]) == 0) return f;
    vl_refuse_key(L, 2, "joint field", fields, 0);
}

static void need_alive(lua_State *L, const joint_object *joint, const char *action, field f)
{
    if (!vl_joint_alive(world_of(L), joint->id))
        vl_raise(L, "cannot %s %s: joint %llu broke or was destroyed", action, fields[f],
                 (unsigned long long)joint->serial);
}

static double arg_strength(lua_State *L, int index, field f, const char *unit)
{
    if (!lua_toboolean(L, index) || (lua_isnumber(L, index) && lua_tonumber(L, index) == INFINITY))
        return INFINITY;
    return vl_arg_range(L, index, fields[f], 0, INFINITY, unit);
}

static void read_setting(lua_State *L, int index, field f, vl_joint_settings *s)
{
    switch (f) {
    case LENGTH:
        if (s->type != VL_DISTANCE)
            vl_raise(L, "a %s has no length; only a distance joint does", types[s->type]);
        s->length = vl_arg_number(L, index, "length");
        break;
    case LIMITS: vl_arg_limits(L, index, s); break;
    case TWIST: vl_arg_twist(L, index, s); break;
    case STEERING:
        s->steering = lua_toboolean(L, index) ? vl_arg_number(L, index, "steering") : 0;
        break;
    case BRAKE: s->brake = lua_toboolean(L, index) ? arg_strength(L, index, f, "N m") : 0; break;
    case MOTOR: vl_arg_motor(L, index, s); break;
    case SPRING: vl_arg_spring(L, index, s->length, s); break;
    case BREAK_FORCE: s->break_force = arg_strength(L, index, f, "N"); break;
    case BREAK_TORQUE: s->break_torque = arg_strength(L, index, f, "N m"); break;
    case COLLIDE: s->collide = vl_arg_boolean(L, index, "collide"); break;
    default:
        if (!lua_isnil(L, index)) vl_arg_function(L, index, "on_break");
    }
}

static void push_if(lua_State *L, bool present, double number)
{
    if (present)
        lua_pushnumber(L, number);
    else
        lua_pushnil(L);
}

static void push_setting(lua_State *L, field f, const vl_joint_settings *s)
{
    switch (f) {
    case LENGTH: push_if(L, s->type == VL_DISTANCE, s->length); break;
    case LIMITS: vl_push_limits(L, s); break;
    case TWIST: vl_push_twist(L, s); break;
    case STEERING: push_if(L, s->type == VL_WHEEL, s->steering); break;
    case BRAKE: push_if(L, s->type == VL_WHEEL, s->brake); break;
    case MOTOR: vl_push_motor(L, s); break;
    case SPRING: vl_push_spring(L, s); break;
    case BREAK_FORCE: push_if(L, isfinite(s->break_force), s->break_force); break;
    case BREAK_TORQUE: push_if(L, isfinite(s->break_torque), s->break_torque); break;
    case COLLIDE: lua_pushboolean(L, s->collide); break;
    default: lua_getiuservalue(L, 1, 1);
    }
}

static void push_state(lua_State *L, field f, vl_joint_type type, const vl_joint_state *state)
{
    switch (f) {
    case ANGLE: push_if(L, type == VL_HINGE || type == VL_BALL, state->position); break;
    case DISTANCE: push_if(L, vl_joint_slides(type), state->position); break;
    case SPEED: lua_pushnumber(L, state->speed); break;
    case FORCE: vl_push_vec3(L, state->force); break;
    case TORQUE: vl_push_vec3(L, state->torque); break;
    case A: vl_push_entity(L, state->a); break;
    case B: vl_push_entity(L, state->b); break;
    case ANCHOR: vl_push_vec3(L, state->anchors[0]); break;
    case ANCHOR_B: vl_push_vec3(L, state->anchors[1]); break;
    case AXLE: type == VL_WHEEL ? vl_push_vec3(L, state->axle) : lua_pushnil(L); break;
    default: vl_push_vec3(L, state->axis);
    }
}

static int l_destroy(lua_State *L)
{
    const joint_object *joint = arg_joint(L);
    vl_need_writable(L, "destroy a joint");
    vl_joint_destroy(world_of(L), joint->id);
    return 0;
}

static int l_index(lua_State *L)
{
    const joint_object *joint = arg_joint(L);
    const field f = arg_field(L);
    switch (f) {
    case ID: lua_pushinteger(L, (lua_Integer)joint->serial); return 1;
    case ALIVE: lua_pushboolean(L, vl_joint_alive(world_of(L), joint->id)); return 1;
    case DESTROY: lua_pushcfunction(L, l_destroy); return 1;
    case TYPE: lua_pushstring(L, types[joint->kind]); return 1;
    default: need_alive(L, joint, "read", f);
    }
    if (f >= LENGTH) {
        const vl_joint_settings settings = vl_joint_get(world_of(L), joint->id);
        push_setting(L, f, &settings);
        vl_check_copy_is_not_assigned(L, 2);
    } else {
        const vl_joint_state state = vl_joint_read(world_of(L), joint->id);
        push_state(L, f, joint->kind, &state);
    }
    return 1;
}

static int l_newindex(lua_State *L)
{
    const joint_object *joint = arg_joint(L);
    const field f = arg_field(L);
    if (f < LENGTH)
        vl_raise(L, "a joint's %s is read-only%s", fields[f],
                 f >= TYPE ? "; destroy it and make another" : "");
    vl_need_writable(L, "change a joint");
    need_alive(L, joint, "set", f);
    vl_joint_settings settings = vl_joint_get(world_of(L), joint->id);
    read_setting(L, 3, f, &settings);
    lua_settop(L, 3);
    vl_error error;
    if (f == ON_BREAK)
        lua_setiuservalue(L, 1, 1);
    else
        vl_must(L, vl_joint_set(world_of(L), joint->id, &settings, &error), &error);
    return 0;
}

static int l_tostring(lua_State *L)
{
    const joint_object *joint = arg_joint(L);
    lua_pushfstring(L, "joint %I (%s)", (lua_Integer)joint->serial, types[joint->kind]);
    return 1;
}

static void read_anchors(lua_State *L, vl_joint_def *def)
{
    const vl_world *world = world_of(L);
    const bool has_b = vl_id_is_set(def->b);
    const vl_vec3 a = vl_entity_position(world, def->a);
    const vl_vec3 b = has_b ? vl_entity_position(world, def->b) : a;
    if (def->settings.type != VL_DISTANCE) {
        const bool fixed = vl_entity_properties(world, def->a)->motion != VL_DYNAMIC;
        def->anchors[0] = vl_option_vec3(L, 1, "anchor", fixed ? b : a);
        def->anchors[1] = vl_option_vec3(L, 1, "anchor_b", def->anchors[0]);
        return;
    }
    const bool has_far_end = vl_push_option(L, 1, "anchor_b");
    if (!has_b && !has_far_end && !vl_push_option(L, 1, "anchor"))
        vl_raise(L, "a distance joint needs its other end: give b, or an anchor in the world");
    // An anchor on its own is on the world, or else on the nearer body.
    const vl_vec3 anchor = vl_option_vec3(L, 1, "anchor", a);
    const bool on_a = has_far_end || (has_b && vl_distance(anchor, a) <= vl_distance(anchor, b));
    def->anchors[0] = on_a ? anchor : a;
    def->anchors[1] = on_a ? vl_option_vec3(L, 1, "anchor_b", b) : anchor;
    def->settings.length = vl_distance(def->anchors[0], def->anchors[1]);
}

static vl_joint_def read_def(lua_State *L)
{
    vl_arg_options(L, 1, "volley.joint", fields + TYPE);
    if (!vl_push_option(L, 1, "type")) lua_pushnil(L);
    vl_joint_def def = vl_default_joint_def(vl_arg_choice(L, -1, "type", types));
    if (!vl_push_option(L, 1, "a")) lua_pushnil(L);
    def.a = vl_arg_entity(L, -1, "a");
    if (vl_push_option(L, 1, "b")) def.b = vl_arg_entity(L, -1, "b");
    read_anchors(L, &def);
    // Unless told, a ball's cone opens round the way that its body hangs.
    if (def.settings.type == VL_BALL)
        def.axis = vl_direction_or(vl_sub(vl_entity_position(world_of(L), def.a), def.anchors[0]),
                                   def.axis);
    def.axis = vl_option_vec3(L, 1, "axis", def.axis);
    if (def.settings.type != VL_WHEEL && vl_push_option(L, 1, "axle"))
        vl_raise(L, "axle is set; expected it only on a wheel joint, and axis on any other");
    def.axle = vl_option_vec3(L, 1, "axle", def.axle);
    for (field f = LENGTH; fields[f]; f++)
        if (vl_push_option(L, 1, fields[f])) read_setting(L, -1, f, &def.settings);
    return def;
}

static int l_joint(lua_State *L)
{
    vl_need_running(L, "make a joint");
    const vl_joint_def def = read_def(L);
    lua_settop(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->joints);
    joint_object *joint = vl_push_object(L, &joint_type, sizeof *joint, 1);
    if (vl_push_option(L, 1, "on_break")) lua_setiuservalue(L, 3, 1);
    vl_error error;
    joint->id = vl_joint_create(world_of(L), &def, &error);
    vl_must(L, vl_id_is_set(joint->id), &error);
    joint->serial = vl_joint_read(world_of(L), joint->id).serial;
    joint->kind = def.settings.type;
    lua_pushvalue(L, 3);
    lua_rawseti(L, 2, joint->id.index + 1);
    if (vl_host_of(L)->recording) {
        vl_push_native(L, "record_joint");
        lua_pushvalue(L, 3);
        lua_pushvalue(L, 1);
        lua_call(L, 2, 0);
    }
    return 1;
}

static vl_id optional_entity(lua_State *L)
{
    return lua_isnoneornil(L, 1) ? VL_NO_ID : vl_arg_entity(L, 1, "the entity");
}

static void append_joint(void *context, vl_id id)
{
    lua_State *L = context;
    lua_rawgeti(L, -2, id.index + 1);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

static int l_joints(lua_State *L)
{
    const vl_id entity = optional_entity(L);
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->joints);
    lua_newtable(L);
    vl_world_joints(world_of(L), entity, append_joint, L);
    return 1;
}

static void append_contact(void *context, const vl_contact_point *contact)
{
    lua_State *L = context;
    lua_createtable(L, 0, 6);
    vl_push_entity(L, contact->a);
    lua_setfield(L, -2, "a");
    vl_push_entity(L, contact->b);
    lua_setfield(L, -2, "b");
    vl_set_vec3(L, "point", contact->point);
    vl_set_vec3(L, "normal", contact->normal);
    vl_set_number(L, "separation", contact->separation);
    vl_set_number(L, "impulse", contact->impulse);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

static int l_contacts(lua_State *L)
{
    const vl_id entity = optional_entity(L);
    lua_newtable(L);
    vl_world_contact_points(world_of(L), entity, append_contact, L);
    return 1;
}

void vl_run_joint_broke(lua_State *L, vl_id joint)
{
    const int top = lua_gettop(L);
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->joints);
    if (lua_rawgeti(L, -1, joint.index + 1) == LUA_TUSERDATA &&
        lua_getiuservalue(L, -1, 1) != LUA_TNIL && !vl_host_of(L)->quitting) {
        vl_charge(L, lua_gettop(L));
        lua_pushvalue(L, -2);
        lua_call(L, 1, 0);
    }
    lua_settop(L, top);
}

void vl_drop_joint_handlers(lua_State *L)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->joints);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        lua_pushnil(L);
        lua_setiuservalue(L, -2, 1);
    }
    lua_pop(L, 1);
}

void vl_forget_joints(lua_State *L)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->joints);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        ((joint_object *)lua_touserdata(L, -1))->id = VL_NO_ID;
    lua_pop(L, 1);
}

// (joint, made, keeps_id): the first value becomes the joint that the second is, in place of its
// own.
static int l_move_joint(lua_State *L)
{
    joint_object *joint = lua_touserdata(L, 1);
    const joint_object *made = lua_touserdata(L, 2);
    const uint64_t serial = lua_toboolean(L, 3) ? joint->serial : made->serial;
    vl_joint_destroy(world_of(L), joint->id);
    *joint = *made;
    joint->serial = serial;
    lua_getiuservalue(L, 2, 1);
    lua_setiuservalue(L, 1, 1);
    lua_settop(L, 1);
    vl_set_entry(L, vl_bindings_of(L)->joints, joint->id.index + 1);
    return 0;
}

void vl_open_joints(lua_State *L)
{
    static const luaL_Reg metamethods[] = {
        {"__index", l_index}, {"__newindex", l_newindex}, {"__tostring", l_tostring}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"joint", l_joint}, {"joints", l_joints}, {"contacts", l_contacts}, {NULL, NULL}};
    vl_define_type(L, &joint_type, metamethods, 0);
    lua_newtable(L);
    for (field f = LENGTH; fields[f]; f++) {
        lua_pushstring(L, fields[f]);
        lua_rawseti(L, -2, f - LENGTH + 1);
    }
    lua_setfield(L, VL_NATIVE_INDEX, "joint_settings"); // What a reload reads and assigns.
    lua_pushcfunction(L, l_move_joint);
    lua_setfield(L, VL_NATIVE_INDEX, "move_joint");
    lua_pushvalue(L, VL_VOLLEY_INDEX);
    luaL_setfuncs(L, functions, 0);
}
