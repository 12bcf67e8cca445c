// One pass over batches of contacts: the inner loop of the solver.
#include "world/solver/wide_contact_solve.h"
#include "world/solver/wide_contact_store.h"

// A point that is apart may close its gap in this substep, and no more. One that is not is a stiff
// spring.
VL_LANES_INLINE wide solve_biased(const vl_solver *solver, vl_wide_contact *c, wide_pair *pair,
                                  unsigned count)
{
    const wide zero = wide_of(0), at_once = wide_of(1 / solver->h);
    const wide rate = bias_rate(solver, c), stiffness = c->pace * damped_pace(c);
    const wide share = stiffness / (1 + stiffness);
    normal_block p;
    WIDE_EACH(i, count)
    {
        const wide gap = c->points[i].gap;
        p.speeds[i] = wide_max(gap * wide_if_less(gap, zero, rate, at_once), -c->max_push);
        p.shares[i] = wide_if_less(gap, zero, share, wide_of(1));
    }
    return solve_normal(c, pair, &p, count, true);
}

VL_LANES_INLINE wide solve_relaxed(const vl_solver *solver, vl_wide_contact *c, wide_pair *pair,
                                   unsigned count, bool last)
{
    const wide_pair shifts = wide_load_pair(c, SHIFT);
    follow_gaps(c, &shifts, count);
    normal_block p;
    WIDE_EACH(i, count) p.speeds[i] = allowed_closing(c->points[i].gap, solver->h, last);
    return solve_normal(c, pair, &p, count, false);
}

// Friction waits for the relaxing pass, where the load is real and not that of pushing apart.
VL_LANES_INLINE void solve_batches(const vl_solver *solver, vl_partition *partition)
{
    vl_wide_contact *c = partition->wides;
    for (uint32_t position = 0; position < partition->batches.count;
         position++, c = wide_after(c)) {
        wide_prefetch_quarter(c, 0);
        wide_pair pair = wide_load_pair(c, VELOCITY);
        wide_prefetch_quarter(c, 1);
        if (c->conveys) advance_belts(c, solver->h);
        c->biased_total += c->point_count == 1
                               ? solve_biased(solver, c, &pair, 1)
                               : solve_biased(solver, c, &pair, VL_MAX_MANIFOLD_POINTS);
        wide_prefetch_quarter(c, 2);
        wide_store_pair(c, VELOCITY, &pair);
        wide_prefetch_quarter(c, 3);
    }
}

VL_LANES_INLINE void relax_batches(const vl_solver *solver, vl_partition *partition, bool last)
{
    vl_wide_contact *c = partition->wides;
    for (uint32_t position = 0; position < partition->batches.count;
         position++, c = wide_after(c)) {
        wide_prefetch_quarter(c, 0);
        if (last)
            wide_prefetch_manifolds(partition, position, offsetof(vl_contact_manifold, forces),
                                    offsetof(vl_contact_manifold, normal));
        wide_pair pair = wide_load_pair(c, VELOCITY);
        wide_prefetch_quarter(c, 1);
        const wide normal_impulse =
            c->point_count == 1 ? solve_relaxed(solver, c, &pair, 1, last)
                                : solve_relaxed(solver, c, &pair, VL_MAX_MANIFOLD_POINTS, last);
        c->total += normal_impulse;
        wide_prefetch_quarter(c, 2);
        solve_friction(c, &pair, normal_impulse);
        wide_prefetch_quarter(c, 3);
        wide_store_pair(c, VELOCITY, &pair);
        if (last && !solver->is_trial) store_batch(solver, partition, position, c, false);
    }
}

VL_LANES_DISPATCH(solve, solve_batches, (const vl_solver *solver, vl_partition *partition),
                  (solver, partition))
VL_LANES_DISPATCH(relax, relax_batches,
                  (const vl_solver *solver, vl_partition *partition, bool last),
                  (solver, partition, last))

void vl_partition_solve(const vl_solver *solver, vl_partition *partition)
{
    solve(solver, partition);
}

void vl_partition_relax(const vl_solver *solver, vl_partition *partition, bool last)
{
    relax(solver, partition, last);
}

void vl_partition_store(const vl_solver *solver, vl_partition *partition)
{
    vl_wide_contact *c = partition->wides;
    for (uint32_t position = 0; position < partition->batches.count; position++, c = wide_after(c))
        store_batch(solver, partition, position, c, false);
}
