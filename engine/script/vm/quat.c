// quat. It keeps the numbers that it was given, and is normalised on use.
#include "script/vm/vectors.h"

const vl_type vl_quat_type = {"quat", VL_TYPE_QUAT};

#define METHODS lua_upvalueindex(1)

static vl_quat operand(lua_State *L, int index, const char *what)
{
    const vl_quat_object *object = vl_to_object(L, index, &vl_quat_type);
    if (object) return object->value;
    double n[4];
    if (!vl_to_components(L, index, "xyzw", 4, n))
        vl_refuse(L, index, what, "a quat or {x, y, z, w}; see quat.axis_angle and quat.look");
    return (vl_quat){n[0], n[1], n[2], n[3]};
}

vl_quat vl_arg_quat(lua_State *L, int index, const char *what)
{
    const vl_quat q = operand(L, index, what);
    const vl_vec3 axis = {q.x, q.y, q.z};
    if (!vl_is_finite(axis) || !isfinite(q.w) || (vl_is_zero(axis) && q.w == 0))
        vl_refuse(L, index, what, "four finite numbers, not all zero, with no NaN or infinity");
    // A power of two changes no digit, and keeps the squares from vanishing or overflowing.
    const int shift = -ilogb(vl_max(vl_max(fabs(q.x), fabs(q.y)), vl_max(fabs(q.z), fabs(q.w))));
    return vl_quat_normalized(
        (vl_quat){ldexp(q.x, shift), ldexp(q.y, shift), ldexp(q.z, shift), ldexp(q.w, shift)});
}

void vl_push_quat(lua_State *L, vl_quat rotation)
{
    vl_quat_object *object = vl_push_object(L, &vl_quat_type, sizeof *object, 0);
    object->value = rotation;
}

static int give(lua_State *L, vl_quat rotation)
{
    vl_push_quat(L, rotation);
    return 1;
}

static vl_vec3 arg_direction(lua_State *L, int index, const char *what)
{
    const vl_vec3 v = vl_arg_vec3(L, index, what), size = vl_abs(v);
    const double largest = vl_max(size.x, vl_max(size.y, size.z));
    if (largest == 0) vl_refuse(L, index, what, "a vector that is not zero");
    return vl_direction_or((vl_vec3){v.x / largest, v.y / largest, v.z / largest}, VL_ZERO);
}

static int l_new(lua_State *L) // The first argument is the table `quat` itself.
{
    const int count = lua_gettop(L) - 1;
    if (count == 0) return give(L, VL_NO_ROTATION);
    if (count == 1) return give(L, operand(L, 2, "the one argument of quat"));
    static const char *const names[] = {"x", "y", "z", "w"};
    double n[4];
    for (int i = 0; i < 4; i++) {
        if (lua_type(L, 2 + i) != LUA_TNUMBER) vl_refuse(L, 2 + i, names[i], "a number");
        n[i] = lua_tonumber(L, 2 + i);
    }
    return give(L, (vl_quat){n[0], n[1], n[2], n[3]});
}

static int l_axis_angle(lua_State *L)
{
    const vl_vec3 axis = arg_direction(L, 1, "axis");
    return give(L, vl_quat_axis_angle(axis, vl_arg_number(L, 2, "angle")));
}

// A pitch and then a yaw take -Z to the direction, and leave +X level.
static int l_look(lua_State *L)
{
    const vl_vec3 d = arg_direction(L, 1, "direction");
    const double level = sqrt(d.x * d.x + d.z * d.z);
    const double yaw = level > 0 ? vl_atan2(-d.x, -d.z) : 0;
    return give(L, vl_quat_mul(vl_quat_axis_angle((vl_vec3){0, 1, 0}, yaw),
                               vl_quat_axis_angle((vl_vec3){1, 0, 0}, vl_atan2(d.y, level))));
}

static int l_euler(lua_State *L)
{
    const vl_quat yaw = vl_quat_axis_angle((vl_vec3){0, 1, 0}, vl_arg_number(L, 1, "yaw"));
    const vl_quat pitch = vl_quat_axis_angle((vl_vec3){1, 0, 0}, vl_arg_number(L, 2, "pitch"));
    const vl_quat roll = vl_quat_axis_angle((vl_vec3){0, 0, 1}, vl_arg_number(L, 3, "roll"));
    return give(L, vl_quat_mul(vl_quat_mul(yaw, pitch), roll));
}

// The share `t` of the shorter turn from one to the other. atan2 keeps small angles exact.
static int l_slerp(lua_State *L)
{
    const vl_quat from = vl_arg_quat(L, 1, "the quat before the colon");
    const vl_quat turn = vl_quat_mul(vl_quat_inverse(from), vl_arg_quat(L, 2, "the other quat"));
    const double t = vl_arg_range(L, 3, "t", -1e6, 1e6, "");
    const vl_vec3 axis = vl_scale((vl_vec3){turn.x, turn.y, turn.z}, turn.w < 0 ? -1 : 1);
    const double angle = 2 * vl_atan2(vl_length(axis), fabs(turn.w));
    const vl_vec3 unit = vl_direction_or(axis, (vl_vec3){0, 1, 0});
    return give(L, vl_quat_mul(from, vl_quat_axis_angle(unit, angle * t)));
}

static int l_multiply(lua_State *L)
{
    const vl_quat q = vl_arg_quat(L, 1, "the left side of *");
    double n[4];
    vl_vec3 v;
    if (vl_to_object(L, 2, &vl_quat_type) || vl_to_components(L, 2, "xyzw", 4, n))
        return give(L, vl_quat_mul(q, vl_arg_quat(L, 2, "the right side of *")));
    if (!vl_to_vec3(L, 2, &v)) vl_refuse(L, 2, "the right side of *", "a quat or a vec3");
    vl_push_vec3(L, vl_rotate(q, v));
    return 1;
}

static int l_equal(lua_State *L)
{
    const vl_quat_object *a = vl_to_object(L, 1, &vl_quat_type);
    const vl_quat_object *b = vl_to_object(L, 2, &vl_quat_type);
    lua_pushboolean(L, a && b && a->value.x == b->value.x && a->value.y == b->value.y &&
                           a->value.z == b->value.z && a->value.w == b->value.w);
    return 1;
}

static int l_tostring(lua_State *L)
{
    const vl_quat q = operand(L, 1, "quat");
    vl_push_components(L, "quat", 4, (const double[]){q.x, q.y, q.z, q.w});
    return 1;
}

static int l_index(lua_State *L)
{
    static const char *const fields[] = {"x", "y", "z", "w", NULL};
    const vl_quat q = operand(L, 1, "quat");
    size_t size = 0;
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tolstring(L, 2, &size) : NULL;
    if (size == 1 && *key >= 'w' && *key <= 'z') {
        lua_pushnumber(L, (const double[]){q.w, q.x, q.y, q.z}[*key - 'w']);
        return 1;
    }
    lua_pushvalue(L, 2);
    if (lua_rawget(L, METHODS) == LUA_TNIL) vl_refuse_key(L, 2, "quat field", fields, METHODS);
    return 1;
}

static int l_newindex(lua_State *L)
{
    vl_raise(L, "cannot assign to %s: a quat is immutable; make a new one", vl_describe(L, 2));
}

static int l_inverse(lua_State *L)
{
    return give(L, vl_quat_inverse(vl_arg_quat(L, 1, "the quat before the colon")));
}

static int l_unpack(lua_State *L)
{
    const vl_quat q = operand(L, 1, "the quat before the colon");
    lua_pushnumber(L, q.x);
    lua_pushnumber(L, q.y);
    lua_pushnumber(L, q.z);
    lua_pushnumber(L, q.w);
    return 4;
}

void vl_open_quat(lua_State *L)
{
    static const luaL_Reg metamethods[] = {
        {"__mul", l_multiply}, {"__eq", l_equal},          {"__tostring", l_tostring},
        {"__index", l_index},  {"__newindex", l_newindex}, {NULL, NULL},
    };
    static const luaL_Reg methods[] = {
        {"inverse", l_inverse}, {"slerp", l_slerp}, {"unpack", l_unpack}, {NULL, NULL}};
    static const luaL_Reg makers[] = {
        {"axis_angle", l_axis_angle}, {"look", l_look}, {"euler", l_euler}, {NULL, NULL}};
    luaL_newlib(L, methods);
    vl_define_type(L, &vl_quat_type, metamethods, 1);

    luaL_newlib(L, makers);
    lua_newtable(L);
    lua_pushcfunction(L, l_new);
    lua_setfield(L, -2, "__call");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_setmetatable(L, -2);
    lua_setglobal(L, "quat");
}
