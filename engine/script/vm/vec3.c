// vec3. Arithmetic follows IEEE, as that of numbers does; NaN is refused where it meets the engine.
#include "script/vm/vectors.h"

const vl_type vl_vec3_type = {"vec3", VL_TYPE_VEC3};

// Upvalues are quicker to reach than the registry. Only the metamethods have the second.
#define METATABLE lua_upvalueindex(1)
#define METHODS lua_upvalueindex(2)

static const char EXPECTED[] = "a vec3, {1, 2, 3} or {x = 1, y = 2, z = 3}";

bool vl_to_components(lua_State *L, int index, const char *names, int count, double *numbers)
{
    if (!lua_istable(L, index)) return false;
    if (index < 0) index = lua_absindex(L, index);
    const lua_Unsigned length = lua_rawlen(L, index);
    if (length != 0 && length != (lua_Unsigned)count) return false;
    bool complete = true;
    for (int i = 0; i < count; i++) {
        if (!length) lua_pushlstring(L, &names[i], 1);
        complete &= (length ? lua_rawgeti(L, index, i + 1) : lua_rawget(L, index)) == LUA_TNUMBER;
        numbers[i] = lua_tonumber(L, -1);
    }
    lua_pop(L, count);
    return complete;
}

bool vl_to_vec3(lua_State *L, int index, vl_vec3 *vector)
{
    const vl_vec3_object *object = vl_to_object(L, index, &vl_vec3_type);
    double n[3];
    if (object)
        *vector = object->value;
    else if (vl_to_components(L, index, "xyz", 3, n))
        *vector = (vl_vec3){n[0], n[1], n[2]};
    else
        return false;
    return true;
}

static inline vl_vec3 operand(lua_State *L, int index, const char *what)
{
    const vl_vec3_object *object = vl_to_object(L, index, &vl_vec3_type);
    if (object) return object->value;
    vl_vec3 vector;
    if (!vl_to_vec3(L, index, &vector)) vl_refuse(L, index, what, EXPECTED);
    return vector;
}

vl_vec3 vl_arg_vec3(lua_State *L, int index, const char *what)
{
    const vl_vec3 vector = operand(L, index, what);
    if (!vl_is_finite(vector))
        vl_refuse(L, index, what, "three finite numbers, with no NaN or infinity");
    return vector;
}

void vl_push_vec3(lua_State *L, vl_vec3 vector)
{
    vl_vec3_object *object = vl_push_object(L, &vl_vec3_type, sizeof *object, 0);
    object->value = vector;
}

static inline int give(lua_State *L, vl_vec3 vector)
{
    vl_push_vec3_with(L, vector, METATABLE);
    return 1;
}

static inline int give_number(lua_State *L, double number)
{
    lua_pushnumber(L, number);
    return 1;
}

static inline vl_vec3 self(lua_State *L)
{
    return operand(L, 1, "the vector before the colon");
}

static inline double scalar(lua_State *L, int index, const char *what)
{
    if (lua_type(L, index) != LUA_TNUMBER) vl_refuse(L, index, what, "a number");
    return lua_tonumber(L, index);
}

/// For `*` and `/`, which go component by component: a number counts for all three.
static inline vl_vec3 factor(lua_State *L, int index, const char *what)
{
    vl_vec3 vector;
    if (lua_type(L, index) == LUA_TNUMBER) {
        const double k = lua_tonumber(L, index);
        return (vl_vec3){k, k, k};
    }
    if (!vl_to_vec3(L, index, &vector)) vl_refuse(L, index, what, "a number or a vec3");
    return vector;
}

static int l_new(lua_State *L)
{
    const int count = lua_gettop(L);
    if (count == 0) return give(L, VL_ZERO);
    if (count == 1) return give(L, operand(L, 1, "the one argument of vec3"));
    const double x = scalar(L, 1, "x"), y = scalar(L, 2, "y"), z = scalar(L, 3, "z");
    return give(L, (vl_vec3){x, y, z});
}

static int l_add(lua_State *L)
{
    const vl_vec3 a = operand(L, 1, "the left side of +");
    return give(L, vl_add(a, operand(L, 2, "the right side of +")));
}

static int l_subtract(lua_State *L)
{
    const vl_vec3 a = operand(L, 1, "the left side of -");
    return give(L, vl_sub(a, operand(L, 2, "the right side of -")));
}

static int l_multiply(lua_State *L)
{
    const vl_vec3 a = factor(L, 1, "the left side of *"), b = factor(L, 2, "the right side of *");
    return give(L, (vl_vec3){a.x * b.x, a.y * b.y, a.z * b.z});
}

static int l_divide(lua_State *L)
{
    const vl_vec3 a = factor(L, 1, "the left side of /"), b = factor(L, 2, "the right side of /");
    return give(L, (vl_vec3){a.x / b.x, a.y / b.y, a.z / b.z});
}

static int l_negate(lua_State *L)
{
    return give(L, vl_neg(self(L)));
}

static int l_equal(lua_State *L)
{
    const vl_vec3_object *a = vl_to_object(L, 1, &vl_vec3_type);
    const vl_vec3_object *b = vl_to_object(L, 2, &vl_vec3_type);
    lua_pushboolean(L, a && b && a->value.x == b->value.x && a->value.y == b->value.y &&
                           a->value.z == b->value.z);
    return 1;
}

static int l_tostring(lua_State *L)
{
    const vl_vec3 v = self(L);
    vl_push_components(L, "vec3", 3, (const double[]){v.x, v.y, v.z});
    return 1;
}

static int l_index(lua_State *L)
{
    static const char *const fields[] = {"x", "y", "z", NULL};
    size_t size = 0;
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tolstring(L, 2, &size) : NULL;
    if (size == 1 && *key >= 'x' && *key <= 'z')
        return give_number(L, vl_component(self(L), *key - 'x'));
    if (!key && lua_isinteger(L, 2)) { // So that code written for {1, 2, 3} takes a vec3 too.
        const lua_Integer axis = lua_tointeger(L, 2);
        return axis >= 1 && axis <= 3 ? give_number(L, vl_component(self(L), (int)axis - 1)) : 0;
    }
    lua_pushvalue(L, 2);
    if (lua_rawget(L, METHODS) == LUA_TNIL) vl_refuse_key(L, 2, "vec3 field", fields, METHODS);
    return 1;
}

static int l_newindex(lua_State *L)
{
    vl_raise(L, "cannot assign to %s: a vec3 is immutable; make a new one, as in vec3(v.x, 0, v.z)",
             vl_describe(L, 2));
}

static int l_length(lua_State *L)
{
    return give_number(L, vl_length(self(L)));
}

static int l_normalized(lua_State *L)
{
    vl_vec3 v = self(L);
    double length = vl_length(v);
    if (length < 1e-150 || length > 1e150) { // The squares may have vanished or overflowed.
        v = vl_scale(v, length < 1 ? 0x1p600 : 0x1p-600);
        length = vl_length(v);
    }
    return give(L, length == 0 ? VL_ZERO : (vl_vec3){v.x / length, v.y / length, v.z / length});
}

static int l_dot(lua_State *L)
{
    const vl_vec3 a = self(L);
    return give_number(L, vl_dot(a, operand(L, 2, "the argument of dot")));
}

static int l_cross(lua_State *L)
{
    const vl_vec3 a = self(L);
    return give(L, vl_cross(a, operand(L, 2, "the argument of cross")));
}

static int l_distance(lua_State *L)
{
    const vl_vec3 a = self(L);
    return give_number(L, vl_distance(a, operand(L, 2, "the argument of distance")));
}

static int l_lerp(lua_State *L)
{
    const vl_vec3 a = self(L), b = operand(L, 2, "the far end of lerp");
    const double t = scalar(L, 3, "the fraction of lerp");
    return give(L, t == 1 ? b : vl_lerp(a, b, t));
}

static int l_unpack(lua_State *L)
{
    const vl_vec3 v = self(L);
    return give_number(L, v.x) + give_number(L, v.y) + give_number(L, v.z);
}

void vl_open_vec3(lua_State *L)
{
    static const luaL_Reg metamethods[] = {
        {"__add", l_add},           {"__sub", l_subtract},
        {"__mul", l_multiply},      {"__div", l_divide},
        {"__unm", l_negate},        {"__eq", l_equal},
        {"__tostring", l_tostring}, {"__index", l_index},
        {"__newindex", l_newindex}, {NULL, NULL},
    };
    static const luaL_Reg methods[] = {
        {"length", l_length},     {"normalized", l_normalized},
        {"dot", l_dot},           {"cross", l_cross},
        {"distance", l_distance}, {"lerp", l_lerp},
        {"unpack", l_unpack},     {NULL, NULL},
    };
    vl_define_type(L, &vl_vec3_type, (const luaL_Reg[]){{NULL, NULL}}, 0);
    const int metatable = lua_gettop(L);
    lua_newtable(L);
    lua_pushvalue(L, metatable);
    luaL_setfuncs(L, methods, 1);
    lua_pushvalue(L, metatable);
    lua_pushvalue(L, metatable);
    lua_pushvalue(L, metatable + 1);
    luaL_setfuncs(L, metamethods, 2);
    lua_pushcclosure(L, l_new, 1);
    lua_setglobal(L, "vec3");
}
