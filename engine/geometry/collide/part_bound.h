// An oriented bound round one convex part, for finding the few triangles that it comes near.
//
// A BVH offers every triangle in the part's AABB. Most of those are ruled out by a separating axis,
// for a tenth of the cost of GJK: one of the part's own three, or the triangle's normal.
#pragma once

#include "geometry/collide/distance.h"

/// In the frame of the shape that is searched. It points to the part's shape.
typedef struct vl_part_bound {
    vl_solid solids[2]; ///< Where the part starts and ends.
    unsigned count;
    vl_aabb core;    ///< Holds both, less their rounding, in the frame of the first.
    double rounding; ///< m
    double margin;   ///< m
} vl_part_bound;

/// `poses` are those of the part's whole shape: one, or two for the ends of a motion. The bound
/// holds all that is within `margin` of the part, or of a straight line between a point's two ends.
void vl_part_bound_set(vl_part_bound *bound, const vl_part *part, const vl_pose *poses,
                       unsigned count, double margin);
vl_aabb vl_part_bound_box(const vl_part_bound *bound);
/// True only for a triangle that is surely outside.
bool vl_part_bound_excludes(const vl_part_bound *bound, const vl_part *other);
