// volley.camera
#include <string.h>

#include "script/bind/view.h"

enum { MODE, POSITION, TARGET, FOV };
static const char *const fields[] = {"mode", "position", "target", "fov", NULL};
static const vl_type camera_type = {"camera", VL_TYPE_CAMERA};

static int field_at(lua_State *L, int index)
{
    for (int i = 0; fields[i] && lua_type(L, index) == LUA_TSTRING; i++)
        if (strcmp(lua_tostring(L, index), fields[i]) == 0) return i;
    vl_refuse_key(L, index, "camera field", fields, 0);
}

static int l_index(lua_State *L)
{
    const int field = field_at(L, 2);
    if (vl_host_of(L)->phase != VL_DRAWING)
        vl_raise(L,
                 "volley.camera.%s can be read only in a draw handler, so that a run never depends "
                 "on the view; volley.input.ray() tells where the user is looking",
                 fields[field]);
    const vl_camera *camera = &vl_canvas_of(L)->camera;
    switch (field) {
    case MODE: lua_pushstring(L, vl_camera_modes[camera->mode]); break;
    case POSITION: vl_push_vec3(L, camera->position.point); break;
    case TARGET: vl_push_vec3(L, camera->target.point); break;
    default: lua_pushnumber(L, camera->fov);
    }
    return 1;
}

static double arg_fov(lua_State *L, int index)
{
    const double fov = vl_arg_number(L, index, "fov");
    if (fov < 0.001 || fov > 3)
        vl_refuse(L, index, "fov", "0.001 to 3 radians, such as math.rad(60)");
    return fov;
}

// Otherwise every save would throw away the view that the user has turned to.
static bool repeats_declaration(lua_State *L, int field, vl_vec3 value)
{
    if (vl_host_of(L)->phase != VL_AT_TOP_LEVEL) return false;
    vl_canvas *canvas = vl_canvas_of(L);
    const bool repeats = canvas->declared_camera.fields >> field & 1 &&
                         vl_is_zero(vl_sub(canvas->declared_camera.values[field], value));
    canvas->declared_camera.fields |= 1u << field;
    canvas->declared_camera.values[field] = value;
    return repeats;
}

static int l_newindex(lua_State *L)
{
    const int field = field_at(L, 2);
    const vl_host *host = vl_host_of(L);
    vl_camera *camera = &vl_canvas_of(L)->camera;
    if (vl_defer_call(L, lua_pushfstring(L, "camera %s", fields[field]), 3)) return 0;
    if (field == MODE) {
        const int mode = vl_arg_choice(L, 3, "mode", vl_camera_modes);
        if (!repeats_declaration(L, field, (vl_vec3){.x = mode})) vl_camera_set_mode(camera, mode);
    } else if (field == FOV) {
        const double fov = arg_fov(L, 3);
        if (!repeats_declaration(L, field, (vl_vec3){.x = fov})) camera->fov = fov;
    } else {
        const vl_camera_anchor anchor = vl_arg_spot(L, 3, fields[field]);
        const uint64_t tick = host->phase == VL_RUNNING ? vl_world_tick(host->world) + 1 : 0;
        if (!repeats_declaration(L, field, anchor.point))
            (field == POSITION ? vl_camera_place : vl_camera_aim)(camera, anchor, tick);
    }
    return 0;
}

static int l_tostring(lua_State *L)
{
    lua_pushliteral(L, "volley.camera");
    return 1;
}

void vl_open_camera(lua_State *L)
{
    static const luaL_Reg metamethods[] = {
        {"__index", l_index}, {"__newindex", l_newindex}, {"__tostring", l_tostring}, {NULL, NULL}};
    vl_define_type(L, &camera_type, metamethods, 0);
    vl_push_object(L, &camera_type, sizeof(const vl_type *), 0);
    lua_setfield(L, VL_VOLLEY_INDEX, "camera");
}
