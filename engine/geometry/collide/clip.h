// The polygon in which two surfaces overlap. It is clipped (Sutherland-Hodgman) and then reduced to
// a manifold.
#pragma once

#include "geometry/collide/manifold.h"

enum {
    VL_MAX_FACET_CORNERS = 24,
    VL_MAX_CLIP_POINTS = 2 * VL_MAX_FACET_CORNERS + 2,
    VL_FIRST_CLIP_LINE = 128, ///< The polygon's own edges are numbered from 0.
};

/// A corner's feature is the pair of lines that meet there, in its two lowest bytes.
typedef struct vl_clip_polygon {
    vl_manifold_point points[VL_MAX_CLIP_POINTS];
    uint32_t count;
} vl_clip_polygon;

static inline uint32_t vl_corner_feature(uint32_t line_in, uint32_t line_out)
{
    return line_in | line_out << 8;
}

/// Keeps what lies no further than `offset` along `normal`. Two points are an edge, not a loop.
void vl_clip_to_plane(const vl_clip_polygon *polygon, vl_vec3 normal, double offset, uint32_t line,
                      vl_clip_polygon *clipped);
/// Fills in the points of a manifold whose normal is set: of those within `margin`, the deepest and
/// those that span the most area. It reorders the polygon.
void vl_reduce_to_manifold(vl_clip_polygon *polygon, double margin, vl_manifold *manifold);

/// Whether its face wins a tie with the other's. What slides on a floor must keep to that very
/// plane, and not to its own. Triangles have no shape.
static inline bool vl_is_floor_for(const vl_shape *shape, const vl_shape *other)
{
    return shape && other && vl_shape_max_extent(shape) > 2 * vl_shape_max_extent(other);
}

void vl_collide_boxes(const vl_solid *a, const vl_solid *b, double margin, vl_manifold *manifold);
