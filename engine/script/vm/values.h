// Values on their way between Lua and the engine, and the errors that refuse them.
//
// A vl_arg_x() reads the value at a stack index or raises an error, which jumps out of the caller:
// hold nothing that needs freeing. `what` names the value in that error, as in
//
//     main.lua:14: radius is "big"; expected a finite number
//
// Tables are read raw, so no script code runs in here. An index may be negative.
#pragma once

#include "script/vm/host.h"

// Errors. Each gets the file and line of the nearest caller that is not the engine's own code.

_Noreturn void vl_raise(lua_State *L, const char *format, ...) VL_PRINTF(2);
/// "`what` is <the value at index>; expected `expected`"
_Noreturn void vl_refuse(lua_State *L, int index, const char *what, const char *expected);
/// "unknown `what` '`given`'; did you mean '`nearest`'?" `nearest` may be NULL.
_Noreturn void vl_refuse_name(lua_State *L, const char *what, const char *given,
                              const char *nearest);
/// Pushes a short account of any value, and returns it: `"red"`, `nan`, `{1, 2}`, `a function`.
const char *vl_describe(lua_State *L, int index);

/// `vl_must(L, vl_entity_set_spin(world, id, spin, &error), &error)`
static inline void vl_must(lua_State *L, bool succeeded, const vl_error *error)
{
    if (!succeeded) vl_raise(L, "%s", error->message);
}

/// Raises an error in `draw`, where the world is read-only. `action` follows "cannot".
void vl_need_writable(lua_State *L, const char *action);
/// The same, and also at a file's top level, which only declares.
void vl_need_running(lua_State *L, const char *action);

/// For an __index that is about to return the value on top of the stack: if that is a table, and so
/// a copy, refuses a line such as `joint.motor.speed = 5`. The field's name is at `key`.
void vl_check_copy_is_not_assigned(lua_State *L, int key);

// Plain values. No string passes for a number, nor a number for a string.

/// Never NaN or infinite.
double vl_arg_number(lua_State *L, int index, const char *what);
/// Both ends are allowed, and either may be infinite. `unit` may be empty.
double vl_arg_range(lua_State *L, int index, const char *what, double low, double high,
                    const char *unit);
/// Above 0, and at most `high`.
double vl_arg_positive(lua_State *L, int index, const char *what, double high, const char *unit);
int64_t vl_arg_integer(lua_State *L, int index, const char *what, int64_t low, int64_t high);
bool vl_arg_boolean(lua_State *L, int index, const char *what);
/// With no NUL inside. It lasts as long as the Lua string.
const char *vl_arg_string(lua_State *L, int index, const char *what);
/// Its place in a list that ends with NULL.
int vl_arg_choice(lua_State *L, int index, const char *what, const char *const *choices);
/// The same without an error: -1 for any other value.
int vl_find_name(lua_State *L, int index, const char *const *names);
void vl_arg_function(lua_State *L, int index, const char *what);
void vl_arg_table(lua_State *L, int index, const char *what);
/// The length of a table that has the keys 1 to n and no others. Read it with lua_rawgeti().
uint32_t vl_arg_list(lua_State *L, int index, const char *what, uint32_t longest);

/// A vec3, {1, 2, 3} or {x = 1, y = 2, z = 3}; finite.
vl_vec3 vl_arg_vec3(lua_State *L, int index, const char *what);
/// The same without an error, and not necessarily finite. False if it is no kind of vector.
bool vl_to_vec3(lua_State *L, int index, vl_vec3 *vector);
void vl_push_vec3(lua_State *L, vl_vec3 vector);
/// A quat, {x, y, z, w} or {x =, y =, z =, w =}; finite and not zero. Returns it normalised.
vl_quat vl_arg_quat(lua_State *L, int index, const char *what);
void vl_push_quat(lua_State *L, vl_quat rotation);
/// A CSS name, "#rgb", "#rrggbb", "#rrggbbaa" or {r, g, b, a} from 0 to 1, where a may be left out.
void vl_arg_color(lua_State *L, int index, const char *what, float color[4]);

// Tables of options:
//
//     static const char *const names[] = {"from", "radius", "lead", NULL};
//     vl_arg_options(L, 1, "volley.cast", names);
//     const vl_vec3 from = vl_required_vec3(L, 1, "from");
//     const bool lead = vl_option_boolean(L, 1, "lead", false);
//     if (vl_push_option(L, 1, "radius")) radius = vl_arg_range(L, -1, "radius", 0, 10, "m");

/// Refuses anything but a table whose keys are all in `names`, which ends with NULL.
void vl_arg_options(lua_State *L, int index, const char *what, const char *const *names);
/// Pushes a key that is not in `names`, if there is one. Of several it is the first in the
/// alphabet, so the same in every run. A key that is no string is an error.
bool vl_push_unknown_key(lua_State *L, int table, const char *what, const char *const *names);
/// Pushes the option, and makes space for more. If it is nil, or there is no table at `index`,
/// pushes nothing and returns false.
bool vl_push_option(lua_State *L, int index, const char *name);
/// These leave the stack as it was.
double vl_option_number(lua_State *L, int index, const char *name, double fallback);
double vl_option_range(lua_State *L, int index, const char *name, double fallback, double low,
                       double high, const char *unit);
bool vl_option_boolean(lua_State *L, int index, const char *name, bool fallback);
int vl_option_choice(lua_State *L, int index, const char *name, int fallback,
                     const char *const *choices);
vl_vec3 vl_option_vec3(lua_State *L, int index, const char *name, vl_vec3 fallback);
vl_quat vl_option_quat(lua_State *L, int index, const char *name, vl_quat fallback);
vl_vec3 vl_required_vec3(lua_State *L, int index, const char *name);

/// These two set a field of the table on top of the stack.
static inline void vl_set_vec3(lua_State *L, const char *name, vl_vec3 vector)
{
    vl_push_vec3(L, vector);
    lua_setfield(L, -2, name);
}

static inline void vl_set_number(lua_State *L, const char *name, double number)
{
    lua_pushnumber(L, number);
    lua_setfield(L, -2, name);
}

// Userdata. Every kind that a script can hold is a struct whose first member points to its type,
// so telling them apart takes one comparison.

/// A static constant, known by its address.
typedef struct vl_type {
    const char *name; ///< "vec3"
    vl_type_number number;
} vl_type;

/// Pushes the type's new metatable, which no script can get at. Like luaL_setfuncs(), it shares
/// the `upvalues` on top of the stack among the metamethods, and pops them.
void vl_define_type(lua_State *L, const vl_type *type, const luaL_Reg *metamethods, int upvalues);
static inline void vl_push_metatable(lua_State *L, const vl_type *type)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_host_of(L)->metatables[type->number]);
}

/// Pushes a new userdata. Only its first member is filled in.
void *vl_push_object(lua_State *L, const vl_type *type, size_t size, int user_values);

/// NULL if the value is of another type.
static inline void *vl_to_object(lua_State *L, int index, const vl_type *type)
{
    const vl_type **object = lua_touserdata(L, index);
    return object && *object == type ? object : NULL;
}

/// For an __index or __newindex that has found nothing: refuses the key at `index`, and offers the
/// nearest of `names` (which ends with NULL) and of the keys of the table at `methods` (or 0).
_Noreturn void vl_refuse_key(lua_State *L, int index, const char *what, const char *const *names,
                             int methods);
/// The same, with one more sentence unless the key looks like a typo.
_Noreturn void vl_refuse_key_with_hint(lua_State *L, int index, const char *what,
                                       const char *const *names, int methods, const char *hint);

/// Sets the globals `vec3` and `quat`. It also gives the runtime's Lua the same errors:
/// native.raise(message), .refuse(what, value, expected), .refuse_name(what, given, known, hint),
/// where the names are the keys of `known`, .describe(value), .need_writable(action) and
/// .need_running(action).
void vl_open_values(lua_State *L);
