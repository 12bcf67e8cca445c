#include "geometry/shapes/shape_store.h"
#include "script/bind/shape.h"
#include "script/vm/vectors.h"

typedef struct shape_object {
    const vl_type *type;
    vl_shape shape;
} shape_object;

static const vl_type shape_type = {"shape", VL_TYPE_SHAPE};

const vl_shape *vl_to_shape(lua_State *L, int index)
{
    const shape_object *object = vl_to_object(L, index, &shape_type);
    return object ? &object->shape : NULL;
}

vl_shape vl_arg_shape(lua_State *L, int index, const char *what)
{
    const vl_shape *shape = vl_to_shape(L, index);
    if (!shape) vl_refuse(L, index, what, "a shape, such as volley.box(1, 1, 1)");
    return *shape;
}

void vl_push_shape(lua_State *L, vl_shape shape)
{
    shape_object *object = vl_push_object(L, &shape_type, sizeof *object, 0);
    object->shape = shape;
}

static void push_points(lua_State *L, const vl_vec3 *points, uint32_t count)
{
    lua_createtable(L, (int)count, 0);
    for (uint32_t i = 0; i < count; i++) {
        vl_push_vec3(L, points[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

static void push_indices(lua_State *L, const vl_mesh *mesh)
{
    lua_createtable(L, (int)mesh->triangle_count * 3, 0);
    for (uint32_t i = 0; i < mesh->triangle_count * 3; i++) {
        lua_pushinteger(L, mesh->triangles[i / 3].corners[i % 3] + 1);
        lua_rawseti(L, -2, i + 1);
    }
}

static void push_rows(lua_State *L, const vl_mesh *mesh)
{
    lua_createtable(L, (int)mesh->rows, 0);
    for (uint32_t row = 0; row < mesh->rows; row++) {
        lua_createtable(L, (int)mesh->columns, 0);
        for (uint32_t column = 0; column < mesh->columns; column++) {
            lua_pushnumber(L, mesh->points[row * mesh->columns + column].y);
            lua_rawseti(L, -2, column + 1);
        }
        lua_rawseti(L, -2, row + 1);
    }
}

static void push_children(lua_State *L, const vl_shape *shape)
{
    const vl_compound *compound = shape->compound;
    lua_createtable(L, (int)compound->count, 0);
    for (uint32_t i = 0; i < compound->count; i++) {
        const vl_child *child = &compound->children[i];
        lua_createtable(L, 0, 3);
        vl_push_shape(L, child->shape);
        lua_setfield(L, -2, "shape");
        vl_set_vec3(L, "position", child->pose.position);
        vl_push_quat(L, child->pose.rotation);
        lua_setfield(L, -2, "rotation");
        lua_pushstring(L, vl_part_label(shape, i).name);
        lua_setfield(L, -2, "name");
        lua_pushstring(L, vl_part_label(shape, i).material);
        lua_setfield(L, -2, "material");
        lua_rawseti(L, -2, i + 1);
    }
}

enum { TYPE, SIZE, VOLUME, RADIUS, LENGTH, HEIGHT, POINTS, INDICES, CHILDREN, ROWS, SPACING };

static const char *const fields[] = {"type",   "size",    "volume",   "radius", "length",  "height",
                                     "points", "indices", "children", "rows",   "spacing", NULL};

static bool has_field(vl_shape_type type, int field)
{
    switch (field) {
    case RADIUS: return type == VL_SPHERE || type == VL_CAPSULE || type == VL_CYLINDER;
    case LENGTH: return type == VL_CAPSULE;
    case HEIGHT: return type == VL_CYLINDER;
    case POINTS: return type == VL_HULL || type == VL_MESH;
    case INDICES: return type == VL_MESH;
    case CHILDREN: return type == VL_COMPOUND;
    case ROWS:
    case SPACING: return type == VL_HEIGHTFIELD;
    default: return true;
    }
}

static vl_vec3 size_of(const vl_shape *shape)
{
    const vl_aabb bounds = vl_shape_bounds(shape, VL_NO_POSE);
    return vl_sub(bounds.high, bounds.low);
}

static void push_field(lua_State *L, const vl_shape *shape, int field)
{
    switch (field) {
    case TYPE: lua_pushstring(L, vl_shape_type_name(shape->type)); break;
    case SIZE: vl_push_vec3(L, size_of(shape)); break;
    case VOLUME: lua_pushnumber(L, vl_shape_mass(shape, false).volume); break;
    case RADIUS: lua_pushnumber(L, shape->radius); break;
    case LENGTH:
    case HEIGHT: lua_pushnumber(L, 2 * shape->half.y); break;
    case INDICES: push_indices(L, shape->mesh); break;
    case CHILDREN: push_children(L, shape); break;
    case ROWS: push_rows(L, shape->mesh); break;
    case SPACING: lua_pushnumber(L, shape->mesh->spacing); break;
    default:
        if (shape->type == VL_HULL)
            push_points(L, shape->hull->points, shape->hull->point_count);
        else
            push_points(L, shape->mesh->points, shape->mesh->point_count);
    }
}

/// Its upvalue holds each field's number under its name.
static int l_index(lua_State *L)
{
    const vl_shape shape = vl_arg_shape(L, 1, "the shape");
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TNIL)
        vl_refuse_key(L, 2, "shape field", fields, 0);
    const int field = (int)lua_tointeger(L, -1);
    if (!has_field(shape.type, field)) return 0;
    push_field(L, &shape, field);
    return 1;
}

static int l_newindex(lua_State *L)
{
    vl_raise(L, "cannot assign to %s: a shape is immutable; make a new one", vl_describe(L, 2));
}

static int l_equal(lua_State *L)
{
    const vl_shape *a = vl_to_shape(L, 1), *b = vl_to_shape(L, 2);
    lua_pushboolean(L, a && b && vl_shape_equal(a, b));
    return 1;
}

static int l_tostring(lua_State *L)
{
    const vl_shape shape = vl_arg_shape(L, 1, "the shape");
    const char *name = vl_shape_type_name(shape.type);
    const vl_vec3 size = vl_scale(shape.half, 2);
    switch (shape.type) {
    case VL_SPHERE: vl_push_components(L, name, 1, &shape.radius); break;
    case VL_CAPSULE:
    case VL_CYLINDER: vl_push_components(L, name, 2, (double[]){shape.radius, size.y}); break;
    case VL_BOX: vl_push_components(L, name, 3, (double[]){size.x, size.y, size.z}); break;
    case VL_HULL: lua_pushfstring(L, "hull(%d points)", (int)shape.hull->point_count); break;
    case VL_COMPOUND: lua_pushfstring(L, "compound(%d shapes)", (int)shape.compound->count); break;
    case VL_MESH: lua_pushfstring(L, "mesh(%d triangles)", (int)shape.mesh->triangle_count); break;
    case VL_HEIGHTFIELD:
        lua_pushfstring(L, "heightfield(%d x %d)", (int)shape.mesh->rows, (int)shape.mesh->columns);
    }
    return 1;
}

void vl_define_shape_type(lua_State *L)
{
    static const luaL_Reg metamethods[] = {
        {"__index", l_index}, {"__newindex", l_newindex},
        {"__eq", l_equal},    {"__tostring", l_tostring},
        {NULL, NULL},
    };
    lua_newtable(L);
    for (int field = 0; fields[field]; field++) {
        lua_pushinteger(L, field);
        lua_setfield(L, -2, fields[field]);
    }
    vl_define_type(L, &shape_type, metamethods, 1);
    lua_pop(L, 1);
}
