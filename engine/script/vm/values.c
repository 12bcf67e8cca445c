#include "script/vm/values.h"

#include <string.h>

double vl_arg_number(lua_State *L, int index, const char *what)
{
    const double number = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : NAN;
    if (!isfinite(number)) vl_refuse(L, index, what, "a finite number");
    return number;
}

double vl_arg_range(lua_State *L, int index, const char *what, double low, double high,
                    const char *unit)
{
    const double number = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : NAN;
    if (isfinite(number) && number >= low && number <= high) return number;
    const char *given = vl_describe(L, index), *space = *unit ? " " : "";
    if (isinf(high))
        vl_raise(L, "%s is %s; expected a finite number, %g%s%s or more", what, given, low, space,
                 unit);
    vl_raise(L, "%s is %s; expected a number from %g to %g%s%s", what, given, low, high, space,
             unit);
}

double vl_arg_positive(lua_State *L, int index, const char *what, double high, const char *unit)
{
    const double number = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : NAN;
    if (isfinite(number) && number > 0 && number <= high) return number;
    const char *given = vl_describe(L, index), *space = *unit ? " " : "";
    if (isinf(high))
        vl_raise(L, "%s is %s; expected a finite number above 0%s%s", what, given, space, unit);
    vl_raise(L, "%s is %s; expected a number above 0 and at most %g%s%s", what, given, high, space,
             unit);
}

int64_t vl_arg_integer(lua_State *L, int index, const char *what, int64_t low, int64_t high)
{
    int whole = 0;
    const int64_t number = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (whole && number >= low && number <= high) return number;
    vl_raise(L, "%s is %s; expected a whole number from %lld to %lld", what, vl_describe(L, index),
             (long long)low, (long long)high);
}

bool vl_arg_boolean(lua_State *L, int index, const char *what)
{
    if (!lua_isboolean(L, index)) vl_refuse(L, index, what, "true or false");
    return lua_toboolean(L, index);
}

const char *vl_arg_string(lua_State *L, int index, const char *what)
{
    if (lua_type(L, index) != LUA_TSTRING) vl_refuse(L, index, what, "a string");
    size_t size = 0;
    const char *text = lua_tolstring(L, index, &size);
    if (strlen(text) != size) vl_refuse(L, index, what, "a string with no zero byte in it");
    return text;
}

/// -1 if the value is none of them.
int vl_find_name(lua_State *L, int index, const char *const *names)
{
    if (lua_type(L, index) != LUA_TSTRING) return -1;
    size_t size = 0;
    const char *text = lua_tolstring(L, index, &size);
    for (int i = 0; names[i]; i++)
        if (text[0] == names[i][0] && strcmp(text, names[i]) == 0 && strlen(text) == size) return i;
    return -1;
}

int vl_arg_choice(lua_State *L, int index, const char *what, const char *const *choices)
{
    const int choice = vl_find_name(L, index, choices);
    if (choice >= 0) return choice;
    const char *given = vl_describe(L, index);
    lua_pushfstring(L, "\"%s\"", choices[0]);
    for (int i = 1; choices[i]; i++) {
        lua_pushfstring(L, "%s\"%s\"", choices[i + 1] ? ", " : " or ", choices[i]);
        lua_concat(L, 2);
    }
    vl_raise(L, "%s is %s; expected %s", what, given, lua_tostring(L, -1));
}

void vl_arg_function(lua_State *L, int index, const char *what)
{
    if (!lua_isfunction(L, index)) vl_refuse(L, index, what, "a function");
}

void vl_arg_table(lua_State *L, int index, const char *what)
{
    if (!lua_istable(L, index)) vl_refuse(L, index, what, "a table");
}

uint32_t vl_arg_list(lua_State *L, int index, const char *what, uint32_t longest)
{
    index = lua_absindex(L, index);
    if (!lua_istable(L, index)) vl_refuse(L, index, what, "a list");
    lua_Integer count = 0, highest = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        if (key < 1) vl_refuse(L, index, what, "a list, with the keys 1, 2, 3 and so on alone");
        if (++count > longest)
            vl_raise(L, "%s has more than %u items; expected at most that", what, longest);
        if (key > highest) highest = key;
    }
    if (highest != count) vl_refuse(L, index, what, "a list with no nil in it");
    return (uint32_t)count;
}

bool vl_push_unknown_key(lua_State *L, int table, const char *what, const char *const *names)
{
    const int unknown = lua_gettop(L) + 1;
    lua_pushnil(L);
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        if (vl_find_name(L, -2, names) >= 0) continue;
        if (lua_type(L, -2) != LUA_TSTRING) {
            vl_raise(L, "%s was given %s; expected only named fields, such as { %s = ... }", what,
                     vl_describe(L, table), names[0]);
        }
        if (lua_isnil(L, unknown) || lua_compare(L, -2, unknown, LUA_OPLT))
            lua_copy(L, -2, unknown);
    }
    if (!lua_isnil(L, unknown)) return true;
    lua_pop(L, 1);
    return false;
}

void vl_arg_options(lua_State *L, int index, const char *what, const char *const *names)
{
    index = lua_absindex(L, index);
    if (!lua_istable(L, index))
        vl_raise(L, "%s was given %s; expected a table such as { %s = ... }", what,
                 vl_describe(L, index), names[0]);
    if (vl_push_unknown_key(L, index, what, names)) {
        const int key = lua_gettop(L);
        vl_refuse_key(L, key, lua_pushfstring(L, "%s field", what), names, 0);
    }
}

bool vl_push_option(lua_State *L, int index, const char *name)
{
    if (!lua_istable(L, index)) return false;
    index = lua_absindex(L, index);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_pushstring(L, name);
    if (lua_rawget(L, index) != LUA_TNIL) return true;
    lua_pop(L, 1);
    return false;
}

double vl_option_number(lua_State *L, int index, const char *name, double fallback)
{
    if (!vl_push_option(L, index, name)) return fallback;
    const double number = vl_arg_number(L, -1, name);
    lua_pop(L, 1);
    return number;
}

double vl_option_range(lua_State *L, int index, const char *name, double fallback, double low,
                       double high, const char *unit)
{
    if (!vl_push_option(L, index, name)) return fallback;
    const double number = vl_arg_range(L, -1, name, low, high, unit);
    lua_pop(L, 1);
    return number;
}

bool vl_option_boolean(lua_State *L, int index, const char *name, bool fallback)
{
    if (!vl_push_option(L, index, name)) return fallback;
    const bool on = vl_arg_boolean(L, -1, name);
    lua_pop(L, 1);
    return on;
}

int vl_option_choice(lua_State *L, int index, const char *name, int fallback,
                     const char *const *choices)
{
    if (!vl_push_option(L, index, name)) return fallback;
    const int choice = vl_arg_choice(L, -1, name, choices);
    lua_pop(L, 1);
    return choice;
}

vl_vec3 vl_option_vec3(lua_State *L, int index, const char *name, vl_vec3 fallback)
{
    if (!vl_push_option(L, index, name)) return fallback;
    const vl_vec3 vector = vl_arg_vec3(L, -1, name);
    lua_pop(L, 1);
    return vector;
}

vl_quat vl_option_quat(lua_State *L, int index, const char *name, vl_quat fallback)
{
    if (!vl_push_option(L, index, name)) return fallback;
    const vl_quat rotation = vl_arg_quat(L, -1, name);
    lua_pop(L, 1);
    return rotation;
}

vl_vec3 vl_required_vec3(lua_State *L, int index, const char *name)
{
    if (!vl_push_option(L, index, name)) lua_pushnil(L);
    const vl_vec3 vector = vl_arg_vec3(L, -1, name);
    lua_pop(L, 1);
    return vector;
}

void vl_define_type(lua_State *L, const vl_type *type, const luaL_Reg *metamethods, int upvalues)
{
    lua_newtable(L);
    lua_insert(L, -1 - upvalues);
    luaL_setfuncs(L, metamethods, upvalues);
    lua_pushstring(L, type->name);
    lua_setfield(L, -2, "__name");
    lua_pushstring(L, type->name);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, -1);
    vl_host_of(L)->metatables[type->number] = luaL_ref(L, LUA_REGISTRYINDEX);
}

void *vl_push_object(lua_State *L, const vl_type *type, size_t size, int user_values)
{
    const vl_type **object = lua_newuserdatauv(L, size, user_values);
    *object = type;
    vl_push_metatable(L, type);
    lua_setmetatable(L, -2);
    return object;
}
