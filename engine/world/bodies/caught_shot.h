// A projectile that a net has caught. A net is too large to be solved again at each impact, so the
// soft solver has the two together, and the projectile then flies with the mean force that it got.
#pragma once

#include "world/core/state.h"

enum { VL_MAX_KNOT_CONTACTS = 32 };

/// Between the projectile and one body of the net, as a step begins.
typedef struct vl_knot_contact {
    vl_id knot;
    vl_vec3 normal, arm; ///< Towards the projectile; from the knot's centre of mass.
    double gap, friction;
    double force;    ///< These two are on the projectile, N. The solver starts from them,
    vl_vec3 sliding; ///< and leaves its last.
    double impulse;  ///< Along the normal, in the whole step.
    bool touching;
} vl_knot_contact;

typedef struct vl_caught_shot {
    vl_id id;
    double mass;
    vl_vec3 velocity, acceleration; ///< As the step begins, and without the net.
    vl_vec3 pull;                   ///< The mean acceleration that the net gives it.
    uint32_t contact_count;
    vl_knot_contact contacts[VL_MAX_KNOT_CONTACTS];
} vl_caught_shot;
