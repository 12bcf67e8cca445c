// The nearest surface to a point, for each kind of convex part.
#include "geometry/shapes/triangle.h"

#define UP ((vl_vec3){0, 1, 0})

static vl_nearest box_nearest(vl_vec3 half, vl_vec3 point)
{
    const vl_vec3 over = vl_sub(vl_abs(point), half);
    const vl_vec3 outside = vl_highest(over, VL_ZERO);
    vl_nearest nearest = {.distance = vl_length(outside)};
    if (nearest.distance > 0) {
        nearest.normal = vl_scale(outside, 1 / nearest.distance);
    } else if (over.y >= over.x && over.y >= over.z) {
        nearest = (vl_nearest){over.y, UP};
    } else {
        nearest =
            over.x >= over.z ? (vl_nearest){over.x, {1, 0, 0}} : (vl_nearest){over.z, {0, 0, 1}};
    }
    const vl_vec3 n = nearest.normal;
    nearest.normal =
        (vl_vec3){copysign(n.x, point.x), copysign(n.y, point.y), copysign(n.z, point.z)};
    return nearest;
}

static vl_nearest cylinder_nearest(const vl_shape *shape, vl_vec3 point)
{
    const vl_nearest side =
        vl_rounded((vl_vec3){point.x, 0, point.z}, shape->radius, (vl_vec3){1, 0, 0});
    const vl_nearest lid = {fabs(point.y) - shape->half.y, {0, copysign(1, point.y), 0}};
    if (side.distance <= 0 || lid.distance <= 0) return side.distance > lid.distance ? side : lid;
    const vl_vec3 from_rim =
        vl_add_scaled(vl_scale(side.normal, side.distance), lid.normal, lid.distance);
    return vl_rounded(from_rim, 0, lid.normal);
}

/// vl_beyond_edge() for all the edges of a face.
static bool beyond_face(const vl_hull *hull, const vl_hull_face *face, vl_vec3 point,
                        vl_vec3 *offset)
{
    const uint16_t *corners = hull->corners + face->first;
    bool beyond = false;
    for (uint32_t i = 0, before = face->count - 1; i < face->count; before = i++)
        beyond |= vl_beyond_edge(hull->points[corners[before]], hull->points[corners[i]],
                                 face->normal, point, offset);
    return beyond;
}

const vl_hull_face *vl_hull_highest_face(const vl_hull *hull, vl_vec3 point)
{
    const vl_hull_face *top = hull->faces;
    double highest = -INFINITY;
    for (const vl_hull_face *face = hull->faces; face < hull->faces + hull->face_count; face++) {
        const double height = vl_dot(face->normal, point) - face->offset;
        if (height > highest) highest = height, top = face;
    }
    return top;
}

/// A point that is over a face is highest above that face's plane. Any other is nearest to an edge
/// of one of the faces that it can see.
static vl_nearest hull_nearest(const vl_hull *hull, vl_vec3 point)
{
    const vl_hull_face *top = vl_hull_highest_face(hull, point);
    const vl_hull_face *end = hull->faces + hull->face_count;
    const double highest = vl_dot(top->normal, point) - top->offset;
    vl_vec3 offset = {INFINITY, 0, 0};
    if (highest <= 0 || !beyond_face(hull, top, point, &offset))
        return (vl_nearest){highest, top->normal};
    for (const vl_hull_face *face = hull->faces; face < end; face++) {
        const double height = vl_dot(face->normal, point) - face->offset;
        // Merged faces are flat only to a tolerance, so a lower one may yet be under the point.
        if (height > 0 && face != top && !beyond_face(hull, face, point, &offset))
            return (vl_nearest){height, face->normal};
    }
    return vl_rounded(offset, 0, top->normal);
}

vl_nearest vl_convex_nearest(const vl_shape *shape, vl_vec3 point)
{
    switch (shape->type) {
    case VL_SPHERE: return vl_rounded(point, shape->radius, UP);
    case VL_CAPSULE:
        point.y -= vl_clamp(point.y, -shape->half.y, shape->half.y);
        return vl_rounded(point, shape->radius, (vl_vec3){1, 0, 0});
    case VL_BOX: return box_nearest(shape->half, point);
    case VL_CYLINDER: return cylinder_nearest(shape, point);
    default: return hull_nearest(shape->hull, point);
    }
}

vl_nearest vl_part_nearest(const vl_part *part, vl_vec3 point)
{
    if (!part->shape) return vl_triangle_nearest(part->corners, point);
    vl_nearest nearest = vl_convex_nearest(part->shape, vl_to_local(part->pose, point));
    nearest.normal = vl_rotate(part->pose.rotation, nearest.normal);
    return nearest;
}
