// A projectile's impact on a dynamic body, solved in a TOI island like any other.
//
// The outcome is provisional until it is accepted. Meanwhile the bodies read as they would be after
// it, and the impact may be tried again in another way, from just before.
#pragma once

#include "world/core/state.h"

typedef enum vl_projectile_impact_kind {
    VL_PROJECTILE_PUSHES,  ///< It gives the body `impulse`.
    VL_PROJECTILE_BOUNCES, ///< They meet in a contact.
    VL_PROJECTILE_PRESSES, ///< It has only backings, of which `body` is one.
    VL_PROJECTILE_LOCKS,   ///< They leave together.
} vl_projectile_impact_kind;

/// A surface that the projectile lies against, and that takes part in the impact.
typedef struct vl_backing {
    uint32_t body;
    vl_vec3 point, normal; ///< The normal is towards the projectile.
    vl_vec3 belt;          ///< The velocity of a conveyor's surface.
    double friction;
    double parting; ///< The least speed at which the two are to part, m/s.
} vl_backing;

enum { VL_MAX_BACKINGS = 8 };

typedef struct vl_pressing {
    double until; ///< Seconds into the step when it will press again, or 0.
    unsigned count;
    vl_backing backings[VL_MAX_BACKINGS];
} vl_pressing;

typedef struct vl_projectile_impact {
    vl_projectile_impact_kind kind;
    uint32_t body;
    vl_vec3 point, normal; ///< The normal is towards the projectile.
    double mass;
    vl_vec3 velocity;
    vl_material material;
    vl_vec3 impulse;
    const vl_pressing *pressing; ///< For a bounce or a press.
} vl_projectile_impact;

/// What an impact adds to the velocities of the projectile and of the body's surface at the point.
typedef struct vl_impact_gains {
    vl_vec3 projectile, surface;
} vl_impact_gains;

/// At `world->moment`.
vl_impact_gains vl_ccd_try_impact(vl_world *world, const vl_projectile_impact *impact);
/// Makes the latest one final.
void vl_ccd_accept_impact(vl_world *world);
