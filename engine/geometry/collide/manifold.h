// The contact manifold of two convex parts: a normal, and up to four points.
#pragma once

#include "geometry/collide/distance.h"

enum { VL_MAX_MANIFOLD_POINTS = 4 };

typedef struct vl_manifold_point {
    vl_vec3 position;  ///< In the world, midway between the two surfaces.
    double separation; ///< Along the normal; negative where they overlap.
    uint32_t feature;  ///< Differs within a manifold, and holds while the same features meet.
} vl_manifold_point;

typedef struct vl_manifold {
    /// From `a` towards `b`. With no points it is the axis of `gap`, or unset for a triangle.
    vl_vec3 normal;
    double gap; ///< The solids are at least this far apart, even if there are no points.
    uint32_t count;
    vl_manifold_point points[VL_MAX_MANIFOLD_POINTS];
} vl_manifold;

/// What the last call learnt about a pair. Start from all zeroes. It decides the choice between
/// equally good answers, so it is part of the state that a step depends on.
typedef struct vl_manifold_cache {
    int16_t normal[3]; ///< The manifold's, times INT16_MAX: the axis that best separates the two.
} vl_manifold_cache;

/// Not of unit length, and zero if nothing is known.
static inline vl_vec3 vl_cached_normal(const vl_manifold_cache *cache)
{
    return (vl_vec3){cache->normal[0], cache->normal[1], cache->normal[2]};
}

/// Finds the points whose separation is at most `margin`. At most one solid is a triangle.
/// Against a seam of a mesh, the normal is that of the triangle's face, and
/// only what lies over that face counts. `cache` is NULL for a pair of which nothing is kept:
/// then a gap above `margin` may be cut short.
void vl_collide(const vl_solid *a, const vl_solid *b, double margin, vl_manifold_cache *cache,
                vl_manifold *manifold);
