// Gives a batch's impulses back to its manifolds, from which the next step starts.
#pragma once

#include "world/solver/wide_springs.h"

static inline void mark_constrained(const vl_solver *solver, uint32_t body)
{
    if (solver->masses.items[body].is_dynamic > 0 && !solver->constrained.items[body])
        solver->constrained.items[body] = true;
}

VL_LANES_INLINE void store_batch(const vl_solver *solver, vl_partition *partition,
                                 uint32_t position, const vl_wide_contact *c, bool was_rigid)
{
    const vl_batch *batch = vl_batch_at(partition, position);
    char *manifolds[VL_LANES];

    for (unsigned lane = 0; lane < VL_LANES; lane++)
        manifolds[lane] = (char *)batch->manifolds[lane < batch->count ? lane : 0];
    const wide sag_offset = was_rigid ? balanced_sag_offset(solver, c) : next_sag_offset(solver, c);
    const wide frequency = c->pace / solver->h;
    for (unsigned lane = 0; lane < batch->count; lane++) {
        vl_contact_manifold *manifold = batch->manifolds[lane];
        const bool constrained = c->biased_total[lane] + c->total[lane] > 0;
        manifold->total = c->total[lane];
        manifold->sag_offset = sag_offset[lane];
        manifold->frequency = frequency[lane];
        if (manifold->pending & (constrained | manifold->closed))
            partition->begun.items[partition->begun.count++] = position * VL_LANES + lane;
        if (!constrained) continue;
        mark_constrained(solver, batch->bodies[0][lane]);
        mark_constrained(solver, batch->bodies[1][lane]);
    }

    const float rate = 1 / solver->h;
    wide forces[VL_MAX_MANIFOLD_POINTS] = {0};
    for (unsigned i = 0; i < c->point_count; i++)
        forces[i] = c->points[i].impulse * rate;
    wide_scatter(manifolds, offsetof(vl_contact_manifold, forces),
                 (wide3){forces[0], forces[1], forces[2]}, forces[3]);
    const wide *sliding = c->sliding.impulses, *rolling = c->rolling.impulses;
    wide_scatter(manifolds, offsetof(vl_contact_manifold, sliding),
                 wide_mix(c->tangents[0], sliding[0] * rate, c->tangents[1], sliding[1] * rate),
                 (wide_twists(c) ? c->twist_impulse : wide_of(0)) * rate);
    if (c->rolls)
        wide_scatter(manifolds, offsetof(vl_contact_manifold, rolling),
                     wide_mix(c->tangents[0], rolling[0] * rate, c->tangents[1], rolling[1] * rate),
                     wide_of(0));
}
