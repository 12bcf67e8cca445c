// Splits the velocities of a net's knots into the rigid motion that fits them best and the rest,
// which is its flutter. Flutter has no momentum, and no angular momentum.
#pragma once

#include "world/bodies/body.h"

typedef struct vl_net_motion {
    vl_vec3 origin, drift; ///< From which the sums count places and velocities.
    /// Unless this is zero, the net hangs by an anchor at `origin`, in gravity along this.
    vl_vec3 down;
    double mass, energy;
    vl_vec3 moment, momentum, angular_momentum;
    vl_mat3 inertia; ///< About the origin, and once it is split about its centre of mass.

    vl_body_state rigid;
    /// The part of that which need not keep its momentum: none if the net is free, and otherwise
    /// all but its turning about the vertical through the anchor.
    vl_body_state swing;
    double flutter_energy, swing_energy; ///< J
} vl_net_motion;

/// A knot counts as a point.
void vl_net_motion_add(vl_net_motion *motion, double mass, const vl_body_state *state);
void vl_net_motion_split(vl_net_motion *motion);
