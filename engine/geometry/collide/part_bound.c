#include "geometry/collide/part_bound.h"

#include "geometry/collide/core.h"
#include "geometry/shapes/features.h"

static vl_aabb core_box(const vl_shape *shape)
{
    if (shape->type == VL_HULL) return shape->hull->summary.bounds;
    const double radius = shape->type == VL_CYLINDER ? shape->radius : 0;
    return vl_aabb_around(VL_ZERO, vl_add(shape->half, (vl_vec3){radius, 0, radius}));
}

/// The AABB of a box that has been turned by `axes` and then moved by `offset`.
static vl_aabb moved_box(vl_aabb box, const vl_mat3 *axes, vl_vec3 offset)
{
    const vl_mat3 absolute = {vl_abs(axes->x), vl_abs(axes->y), vl_abs(axes->z)};
    return vl_aabb_around(vl_add(offset, vl_mat3_apply(axes, vl_lerp(box.low, box.high, 0.5))),
                          vl_mat3_apply(&absolute, vl_scale(vl_sub(box.high, box.low), 0.5)));
}

void vl_part_bound_set(vl_part_bound *bound, const vl_part *part, const vl_pose *poses,
                       unsigned count, double margin)
{
    const vl_solid *first = &bound->solids[0], *last = &bound->solids[1];
    bound->count = count;
    bound->core = core_box(part->shape);
    bound->rounding = part->shape->type <= VL_CAPSULE ? part->shape->radius : 0;
    bound->margin = margin + VL_MIN_SIZE; // Covers rounding errors.
    for (unsigned i = 0; i < count; i++)
        bound->solids[i] = vl_solid_of_part(part, poses[i]);
    if (count == 1) return;
    const vl_mat3 turn = {vl_mat3_apply_transposed(&first->axes, last->axes.x),
                          vl_mat3_apply_transposed(&first->axes, last->axes.y),
                          vl_mat3_apply_transposed(&first->axes, last->axes.z)};
    bound->core = vl_aabb_union(
        bound->core, moved_box(bound->core, &turn, vl_solid_local(first, last->position)));
}

vl_aabb vl_part_bound_box(const vl_part_bound *bound)
{
    vl_aabb box = VL_EMPTY_AABB;
    for (const vl_solid *s = bound->solids; s < bound->solids + bound->count; s++)
        box = vl_aabb_union(box, vl_shape_bounds_at(s->shape, s->position, &s->axes));
    return vl_aabb_grown(box, bound->margin);
}

/// Whether the solid is further than `margin` from the plane, on the side that `normal` points to.
static bool is_above(const vl_solid *solid, vl_vec3 normal, vl_vec3 point, double margin)
{
    const double depth =
        vl_solid_height(solid, vl_mat3_apply_transposed(&solid->axes, vl_neg(normal)));
    return vl_dot(normal, vl_sub(solid->position, point)) - depth > margin;
}

bool vl_part_bound_excludes(const vl_part_bound *bound, const vl_part *other)
{
    if (other->shape) return false;
    const vl_solid *first = &bound->solids[0];
    const vl_vec3 *corners = other->corners;
    const vl_aabb box =
        vl_triangle_bounds(vl_solid_local(first, corners[0]), vl_solid_local(first, corners[1]),
                           vl_solid_local(first, corners[2]));
    const vl_vec3 gaps = vl_highest(
        vl_highest(vl_sub(box.low, bound->core.high), vl_sub(bound->core.low, box.high)), VL_ZERO);
    const double reach = bound->rounding + bound->margin;
    if (vl_dot(gaps, gaps) > reach * reach) return true;

    vl_vec3 normal = vl_triangle_normal(corners);
    if (vl_dot(normal, vl_sub(vl_solid_centre(first), corners[0])) < 0) normal = vl_neg(normal);
    for (unsigned i = 0; i < bound->count; i++)
        if (!is_above(&bound->solids[i], normal, corners[0], bound->margin)) return false;
    return true;
}
