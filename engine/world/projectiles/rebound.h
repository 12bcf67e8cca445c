// The impulse of a projectile's hit, for each response.
#pragma once

#include "geometry/sweep.h"
#include "world/state.h"

/// A hit, reduced to what its impulse depends on.
typedef struct vl_clash {
    vl_vec3 normal; ///< Towards the projectile.
    vl_vec3 slip;   ///< The projectile's velocity past the other's surface.
    double mass;    ///< The projectile's.
    bool yields;    ///< False if nothing moves the other.
    vl_mat3 give;   ///< Takes an impulse on the other to the velocity that its surface gains.
    vl_material material;
    double threshold; ///< m/s. Nothing that closes more slowly bounces.
} vl_clash;

/// Surfaces that part more slowly than this, m/s, have not parted.
#define VL_PARTING_SPEED 1e-6

/// A clash with a body, as if it did not yield. `segment` is in force at the time of the touch.
vl_clash vl_clash_with_body(const vl_world *world, const vl_profile *projectile, vl_vec3 velocity,
                            const vl_traits *body, const vl_segment *segment, const vl_touch *touch,
                            vl_vec3 point);
/// The world's threshold, with a floor that ends any series of ever smaller bounces.
double vl_bounce_threshold(const vl_world *world);

/// The change in the projectile's velocity. The other takes the opposite momentum.
vl_vec3 vl_rebound(const vl_clash *clash, vl_response response);
