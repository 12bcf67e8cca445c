#include "geometry/shapes/part.h"

#include "geometry/shapes/midphase.h"
#include "geometry/shapes/triangle.h"

uint32_t vl_part_count(const vl_shape *shape)
{
    if (vl_shape_is_convex(shape)) return 1;
    return shape->type == VL_COMPOUND ? shape->compound->count : shape->mesh->triangle_count;
}

vl_part vl_part_at(const vl_shape *shape, uint32_t index)
{
    if (shape->type >= VL_MESH) return vl_triangle_part(shape->mesh, index);
    const vl_child *child = shape->type == VL_COMPOUND ? &shape->compound->children[index] : NULL;
    return (vl_part){.shape = child ? &child->shape : shape,
                     .pose = child ? child->pose : VL_NO_POSE,
                     .corners = {VL_ZERO, VL_ZERO, VL_ZERO},
                     .mesh = NULL,
                     .index = child ? index : 0};
}

vl_aabb vl_part_bounds(const vl_part *part, vl_pose pose)
{
    if (part->shape) return vl_shape_bounds(part->shape, vl_pose_mul(pose, part->pose));
    const vl_vec3 *c = part->corners;
    return vl_triangle_bounds(vl_to_world(pose, c[0]), vl_to_world(pose, c[1]),
                              vl_to_world(pose, c[2]));
}

double vl_part_bounding_sphere(const vl_part *part, vl_vec3 *centre)
{
    const double extent = vl_shape_max_extent(part->shape);
    *centre = part->pose.position;
    if (part->shape->type != VL_HULL) return extent;
    const vl_aabb box = part->shape->hull->summary.bounds;
    const double radius = vl_distance(box.low, box.high) / 2;
    if (radius < extent) *centre = vl_to_world(part->pose, vl_lerp(box.low, box.high, 0.5));
    return vl_min(radius, extent);
}

/// The sine of the angle by which `to` rises above `from`, seen along `normal`.
static double elevation_sine(vl_vec3 from, vl_vec3 to, vl_vec3 normal)
{
    return vl_dot(vl_direction_or(vl_sub(to, from), VL_ZERO), normal);
}

/// Slopes below this count as level. It is well above the error of any normal that we find.
#define LEVEL 1e-3

/// The surface faces along `normal` at a point, or along the edge from there to `other`, if none of
/// the triangles that meet there rises any further that way.
static vl_seam seam_at(const vl_mesh *mesh, uint32_t point, uint32_t other, vl_vec3 normal,
                       vl_vec3 face)
{
    enum { LARGEST_FAN = 256 };
    const uint32_t first = mesh->fan_starts[point], end = mesh->fan_starts[point + 1];
    const vl_vec3 top = mesh->points[point];
    const vl_vec3 edge = vl_direction_or(vl_sub(mesh->points[other], top), VL_ZERO);
    vl_seam seam = VL_RIDGE;
    for (uint32_t i = first; i < end && (seam == VL_RIDGE || i < first + LARGEST_FAN); i++) {
        const uint32_t *corners = mesh->triangles[mesh->fans[i]].corners;
        if (corners[0] != other && corners[1] != other && corners[2] != other) continue;
        for (int k = 0; k < 3; k++) {
            if (corners[k] == point || corners[k] == other) continue;
            const vl_vec3 out = vl_reject(vl_sub(mesh->points[corners[k]], top), edge);
            const double length = vl_length(out);
            if (vl_dot(out, normal) <= LEVEL / 2 * length) continue;
            if (fabs(vl_dot(out, face)) > length / 2) return VL_CREASE;
            seam = VL_SMOOTH_SEAM;
        }
    }
    return seam;
}

vl_seam vl_part_seam(const vl_part *part, vl_vec3 normal)
{
    if (!part->mesh) return VL_RIDGE;
    const vl_vec3 face = vl_triangle_normal(part->corners);
    if (vl_length(vl_cross(face, normal)) < LEVEL) return VL_FACE;

    const unsigned top = vl_furthest(part->corners, 3, normal);
    unsigned other = top;
    double highest = -LEVEL;
    for (unsigned i = 0; i < 3; i++) {
        const double slope = elevation_sine(part->corners[top], part->corners[i], normal);
        if (i != top && slope > highest) other = i, highest = slope;
    }
    const uint32_t *corners = part->mesh->triangles[part->index].corners;
    return seam_at(part->mesh, corners[top], corners[other], normal, face);
}

vl_vec3 vl_part_surface_normal(const vl_part *part, vl_vec3 normal)
{
    if (vl_part_seam(part, normal) == VL_RIDGE) return normal;
    const vl_vec3 face = vl_triangle_normal(part->corners);
    return vl_dot(face, normal) < 0 ? vl_neg(face) : face;
}

typedef struct part_search {
    const vl_shape *shape;
    vl_part_visitor *visit;
    void *context;
} part_search;

static bool visit_item(void *context, uint32_t item)
{
    const part_search *search = context;
    const vl_part part = vl_part_at(search->shape, item);
    return search->visit(search->context, &part);
}

static const vl_bvh *tree_of(const vl_shape *shape)
{
    return shape->type == VL_COMPOUND ? &shape->compound->tree : &shape->mesh->tree;
}

void vl_parts_in_box(const vl_shape *shape, vl_aabb box, vl_part_visitor *visit, void *context)
{
    part_search search = {shape, visit, context};
    if (vl_shape_is_convex(shape))
        visit_item(&search, 0);
    else
        vl_bvh_in_box(tree_of(shape), box, visit_item, &search);
}

static bool visit_near_item(void *context, vl_near_item near)
{
    return visit_item(context, near.item);
}

void vl_parts_along(const vl_shape *shape, vl_vec3 from, vl_vec3 to, double margin,
                    vl_part_visitor *visit, void *context)
{
    part_search search = {shape, visit, context};
    if (vl_shape_is_convex(shape))
        visit_item(&search, 0);
    else if (shape->type == VL_COMPOUND)
        vl_bvh_along(tree_of(shape), from, to, margin, visit_item, &search);
    else
        vl_midphase_triangles(&shape->mesh, &(vl_padded_line){from, to, margin}, 1, visit_near_item,
                              &search);
}

typedef struct point_search {
    const vl_child *children;
    vl_vec3 point;
} point_search;

static double distance_of_child(void *context, uint32_t item)
{
    const point_search *search = context;
    const vl_child *child = &search->children[item];
    return vl_convex_nearest(&child->shape, vl_to_local(child->pose, search->point)).distance;
}

// A child that lies aslant has a box that is mostly empty. Triangles are too many to measure.
double vl_parts_clearance(const vl_shape *shape, vl_vec3 point, double enough)
{
    if (shape->type != VL_COMPOUND)
        return vl_bvh_clearance(tree_of(shape), point, enough, NULL, NULL);
    point_search search = {shape->compound->children, point};
    return vl_bvh_clearance(tree_of(shape), point, enough, distance_of_child, &search);
}
