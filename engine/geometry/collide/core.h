// Core shapes, for GJK and EPA. A core is a solid less its rounding: a capsule's axis, or a
// sphere's centre. Shallow contacts of rounded shapes are then gaps between cores, which are quick
// to find and exact.
#pragma once

#include "geometry/collide/distance.h"
#include "geometry/shapes/features.h"
#include "geometry/shapes/shape_store.h"

/// A point of the Minkowski difference of two cores, with the point of the first that it came from.
typedef struct vl_difference_point {
    vl_vec3 at;   ///< a - b
    vl_vec3 on_a; ///< From the position of `a`.
} vl_difference_point;

typedef struct vl_simplex {
    vl_difference_point points[4];
    int count;
} vl_simplex;

/// How far the surface lies outside the core.
static inline double vl_rounding(const vl_solid *solid)
{
    return solid->shape && solid->shape->type <= VL_CAPSULE ? solid->shape->radius : 0;
}

/// The support point, in the solid's own frame. `d` is of any length.
static inline __attribute__((always_inline)) vl_vec3 vl_core_local_support(const vl_solid *solid,
                                                                           vl_vec3 d)
{
    const vl_shape *shape = solid->shape;
    const vl_part *triangle = solid->triangle;
    if (!shape) return triangle->corners[vl_furthest(triangle->corners, 3, d)];
    // A sphere's core and a capsule's are boxes with sides of no length.
    const vl_vec3 h = shape->half;
    if (shape->type <= VL_BOX)
        return (vl_vec3){copysign(h.x, d.x), copysign(h.y, d.y), copysign(h.z, d.z)};
    if (shape->type == VL_HULL) {
        const vl_hull *hull = shape->hull;
        return hull->points[vl_furthest(hull->points, hull->point_count, d)];
    }
    const vl_vec3 out = vl_direction_or((vl_vec3){d.x, 0, d.z}, (vl_vec3){1, 0, 0});
    return (vl_vec3){out.x * shape->radius, copysign(h.y, d.y), out.z * shape->radius};
}

/// The same from the solid's position, in the world's axes.
static inline __attribute__((always_inline)) vl_vec3 vl_core_support(const vl_solid *solid,
                                                                     vl_vec3 direction)
{
    const vl_mat3 *axes = &solid->axes;
    return vl_mat3_apply(axes,
                         vl_core_local_support(solid, vl_mat3_apply_transposed(axes, direction)));
}

/// How far a convex shape reaches from its origin along `d`, a unit vector in its own axes.
static inline double vl_convex_height(const vl_shape *shape, vl_vec3 d)
{
    if (shape->type == VL_HULL) {
        const vl_hull *hull = shape->hull;
        return vl_dot(d, hull->points[vl_furthest(hull->points, hull->point_count, d)]);
    }
    const double across = shape->type == VL_CYLINDER ? sqrt(d.x * d.x + d.z * d.z) : 1;
    return vl_dot(vl_abs(d), shape->half) + shape->radius * across;
}

/// The same for any solid.
static inline double vl_solid_height(const vl_solid *solid, vl_vec3 d)
{
    return solid->shape ? vl_convex_height(solid->shape, d)
                        : vl_dot(d, vl_core_local_support(solid, d));
}

static inline __attribute__((always_inline)) vl_difference_point
vl_difference_support(const vl_solid *a, const vl_solid *b, vl_vec3 direction)
{
    const vl_vec3 on_a = vl_core_support(a, direction);
    const vl_vec3 on_b =
        vl_add(vl_sub(b->position, a->position), vl_core_support(b, vl_neg(direction)));
    return (vl_difference_point){vl_sub(on_a, on_b), on_a};
}

/// Cuts a triangle down to the feature that is nearest the origin, and returns the nearest point.
vl_vec3 vl_simplex_reduce_triangle(vl_simplex *simplex);
/// The gap with this normal and distance, at the point of the simplex that is nearest to showing
/// it.
vl_gap vl_simplex_gap(const vl_simplex *simplex, const vl_solid *a, vl_vec3 normal,
                      double distance);

/// GJK: between the cores themselves, whatever their shapes. It stops once they are known to be
/// further apart than `enough`.
vl_gap vl_cores_gap(const vl_solid *a, const vl_solid *b, vl_vec3 hint, double enough);
/// EPA: for cores that touch or overlap, as `simplex` shows by holding the origin.
vl_gap vl_cores_overlap(const vl_solid *a, const vl_solid *b, const vl_simplex *simplex);

static inline vl_vec3 vl_solid_point(const vl_solid *solid, vl_vec3 local)
{
    return vl_add(solid->position, vl_mat3_apply(&solid->axes, local));
}

static inline vl_vec3 vl_solid_local(const vl_solid *solid, vl_vec3 point)
{
    return vl_mat3_apply_transposed(&solid->axes, vl_sub(point, solid->position));
}

static inline bool vl_solid_is(const vl_solid *solid, vl_shape_type type)
{
    return solid->shape && solid->shape->type == type;
}

/// A point well inside it. A hull's own origin need not be.
static inline vl_vec3 vl_solid_centre(const vl_solid *solid)
{
    if (!vl_solid_is(solid, VL_HULL)) return solid->position;
    return vl_solid_point(solid, solid->shape->hull->summary.solid.centre);
}

/// The two ends of a capsule's or cylinder's axis, in the world.
static inline void vl_axis_ends(const vl_solid *solid, vl_vec3 ends[2])
{
    ends[0] = vl_add_scaled(solid->position, solid->axes.y, -solid->shape->half.y);
    ends[1] = vl_add_scaled(solid->position, solid->axes.y, solid->shape->half.y);
}
