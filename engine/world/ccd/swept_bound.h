// A moving sphere that contains the rest of a body's path. It shows that most pairs need no sweep.
#pragma once

#include "world/bodies/body.h"

typedef struct vl_swept_bound {
    vl_vec3 from, to; ///< Of its centre.
    double deviation; ///< The centre stays this near to a point that goes evenly between them.
    double radius;    ///< Of its surface from the centre.
    double turning;   ///< How far its spin moves its surface.
    double travel;    ///< The greatest vl_segment_travel().
} vl_swept_bound;

/// The bodies that start sweeps as the step begins, which the queries of their neighbours share.
/// Both are by solver index.
typedef struct vl_sweepers {
    vl_array(bool) members;
    vl_array(vl_swept_bound) bounds;
} vl_sweepers;

vl_swept_bound vl_swept_bound_of(const vl_world *world, uint32_t slot, double time);

/// False if the two surely stay more than VL_PART_GAP apart.
bool vl_swept_bounds_meet(const vl_swept_bound *a, const vl_swept_bound *b);
/// The most that the gap between the two can change.
double vl_swept_bounds_slip(const vl_swept_bound *a, const vl_swept_bound *b);
