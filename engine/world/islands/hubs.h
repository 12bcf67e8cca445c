// A light body that bears many, like a pallet, is thrown about by each in turn. Passes then
// converge so slowly that warm starting makes them diverge. So, in the soft solver's islands, such
// a hub borrows some mass from each body that touches it. The whole keeps its mass, inertia and
// weight, so this shows only while those bodies speed up or slow down against the hub.
#pragma once

#include "world/bodies/free_flight.h"

/// How a body's mass is changed for that.
typedef struct vl_loan {
    double scale;
    vl_vec3 roots;  ///< What the columns of its vl_body_inertia_root() are multiplied by.
    vl_vec3 torque; ///< Of the weight that a hub has borrowed, N m.
} vl_loan;

#define VL_NO_LOAN ((vl_loan){.scale = 1, .roots = {1, 1, 1}})

typedef struct vl_lender {
    uint32_t slot;
    /// As the step begins, and then as the solver leaves it. In impacts it has its whole mass.
    vl_vec3 velocity;
} vl_lender;

/// A hub's lenders, as a range of vl_island_search.lenders.
typedef struct vl_borrower {
    uint32_t slot, first, count;
    double share; ///< Of their mass.
} vl_borrower;

/// Once the islands have been found. It reads the hubs' contacts.
void vl_hubs_borrow(const vl_world *world);
/// The body has its own mass for the rest of the step. Its hub's or lenders' loans must end too.
void vl_end_loan(const vl_world *world, uint32_t slot);
/// By solver index, in this step.
vl_loan vl_loan_of(const vl_world *world, uint32_t index);

/// Only its weight goes with a body's mass.
static inline vl_external_load vl_load_with_loan(const vl_world *world, const vl_body *body,
                                                 const vl_loan *loan, vl_vec3 velocity,
                                                 vl_vec3 spin)
{
    const vl_external_load load = vl_body_external_load(world, body, velocity, spin);
    if (loan->scale == 1) return load;
    const vl_vec3 gravity = vl_scale(world->air.gravity, body->gravity_scale);
    return (vl_external_load){vl_lerp(gravity, load.acceleration, 1 / loan->scale),
                              load.resistance / loan->scale, load.angular_resistance / loan->scale};
}

/// Likewise for vl_body_inertia_root().
static inline vl_mat3 vl_root_with_loan(const vl_body *body, const vl_loan *loan, vl_quat rotation)
{
    const vl_mat3 m = vl_body_inertia_root(body, rotation);
    return (vl_mat3){vl_scale(m.x, loan->roots.x), vl_scale(m.y, loan->roots.y),
                     vl_scale(m.z, loan->roots.z)};
}
