// The state of four rows of the direct solver, side by side.
//
// Rows are penalties. Each is a stiff damper about an estimate of its impulse: at an error e it
// gives estimate - penalty * e, brought within its bounds. That is an augmented Lagrangian. Moving
// the estimates to the impulses, step after step, takes the give away.
#pragma once

#include "flight/x4.h"

enum { VL_MAX_GROUP = 3 };

/// Four groups of friction take three of these in a row; those of two rows have zeroes in the
/// third. A lane with no row in it has no stiffness, and so never changes.
typedef struct vl_wide_row {
    vl_f64x4 error; ///< Its rate, less its target.
    vl_f64x4 impulse, estimate, change, slope, direction, first_error, first_impulse;

    // A group's are in its first row.
    vl_f64x4 inverse_mass, compliance, stiffest, penalty, weight;
    vl_f64x4 lower, upper;
    vl_f64x4 limit;  ///< Of friction, under the normal rows' present impulses,
    vl_f64x4 radius; ///< and under those from which the estimates were taken.
    vl_i64x4 clamped, may_be_redundant;
    uint32_t bodies[4][2];
} vl_wide_row;

/// What a row on its own would give by its penalty, with no bounds.
VL_LANES_INLINE vl_f64x4 vl_trial_impulse(const vl_wide_row *row)
{
    return row->estimate - row->penalty * (row->error + row->compliance * row->estimate);
}

VL_LANES_INLINE vl_f64x4 vl_within_bounds(const vl_wide_row *row, vl_f64x4 impulse)
{
    return vl_x4_min(vl_x4_max(impulse, row->lower), row->upper);
}

VL_LANES_INLINE vl_i64x4 vl_outside_bounds(const vl_wide_row *row, vl_f64x4 impulse)
{
    return vl_x4_less(impulse, row->lower) | vl_x4_less(row->upper, impulse);
}

/// One field of a group of friction, as vectors.
#define VL_OF_GROUP(group, field)                                                                  \
    ((vl_vec3x4){(group)[0].field, (group)[1].field, (group)[2].field})

#define VL_SET_GROUP(group, field, value)                                                          \
    do {                                                                                           \
        const vl_vec3x4 all = (value);                                                             \
        (group)[0].field = all.x, (group)[1].field = all.y, (group)[2].field = all.z;              \
    } while (0)

VL_LANES_INLINE vl_vec3x4 vl_trial_friction(const vl_wide_row *group)
{
    const vl_vec3x4 estimate = VL_OF_GROUP(group, estimate);
    const vl_vec3x4 error =
        vl_vec3x4_add_scaled(VL_OF_GROUP(group, error), estimate, group->compliance);
    return vl_vec3x4_add_scaled(estimate, error, -group->penalty);
}

VL_LANES_INLINE vl_i64x4 vl_outside_radius(vl_vec3x4 impulse, vl_f64x4 radius)
{
    return vl_x4_less(radius * radius, vl_vec3x4_dot(impulse, impulse));
}

VL_LANES_INLINE vl_vec3x4 vl_within_radius(vl_vec3x4 impulse, vl_f64x4 radius)
{
    const vl_f64x4 scale = radius / vl_x4_sqrt(vl_vec3x4_dot(impulse, impulse));
    return vl_vec3x4_scale(impulse,
                           vl_x4_select(vl_outside_radius(impulse, radius), scale, vl_x4_of(1)));
}

/// Sets the estimates to the impulses, within the present limit.
VL_LANES_INLINE void vl_estimate_friction(vl_wide_row *group)
{
    group->radius = group->limit;
    VL_SET_GROUP(group, estimate, vl_within_radius(VL_OF_GROUP(group, impulse), group->radius));
}
