// The commonest sweep, made quick: against a sphere, capsule or box that moves in a straight line
// without turning. It finds what vl_sweep_touch() does, to within rounding.
#pragma once

#include "geometry/sweep.h"

/// All three shapes are a box with a rounded surface.
typedef struct vl_steady {
    vl_mat3 axes;
    vl_vec3 position, velocity; ///< At time 0.
    vl_vec3 half;
    double radius;
} vl_steady;

/// False if this shape on this path is not steady.
bool vl_steady_of(const vl_shape *shape, vl_path path, vl_steady *steady);

bool vl_sweep_steady(const vl_sweep *sweep, const vl_steady *steady, vl_touch *touch);
