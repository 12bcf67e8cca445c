// Projected Gauss-Seidel on the chosen constraints of a TOI island, within one solution.
#pragma once

#include "world/ccd/impulses.h"

static inline bool vl_is_friction_row(const vl_toi_constraint *constraint, uint32_t row)
{
    return constraint->joint == VL_NONE && row % 3 != 0;
}

static inline bool vl_is_wall(const vl_toi_island *island, const vl_toi_constraint *constraint)
{
    return constraint->joint == VL_NONE && !(vl_toi_body_at(island, constraint, 0)->movable &&
                                             vl_toi_body_at(island, constraint, 1)->movable);
}

/// The change in the rate of `b` from a unit impulse along `a`.
static inline double vl_row_coupling(const vl_toi_row *a, const vl_toi_row *b, double inverse_mass)
{
    return inverse_mass * vl_dot(a->linear, b->linear) + vl_dot(a->turn[0], b->angular[0]) +
           vl_dot(a->turn[1], b->angular[1]);
}

static inline void vl_clear_impulses(vl_toi_island *island, const vl_toi_constraint *constraint)
{
    vl_toi_row *rows = vl_rows_of(island, constraint);
    for (uint32_t k = 0; k < constraint->row_count; k++)
        rows[k].impulse = rows[k].change = 0;
}

/// Stops them from closing, to a share of `closing` that is far smaller if `fine`. Constraints that
/// wait in this solution join once their bodies are pushed.
void vl_relax(const vl_world *world, double closing, bool fine);
/// Without friction, for velocities that stand for moves.
void vl_relax_overlaps(const vl_world *world);
