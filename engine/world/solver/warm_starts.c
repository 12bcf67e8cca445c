// Sums what the latest impulses do to each body that is among joints, for its next warm start.
//
// Any other body is given again what it gained in the last substep, which needs no pass. But a
// joint turns between substeps. And a net's are so short that a heavy or fast body's velocity
// rounds most corrections away, so its gain would fall behind the impulses, and feed its swing.
#include "world/islands/island_search.h"
#include "world/solver/wide_joint.h"

VL_LANES_INLINE void sum_joint(const vl_wide_joint *j)
{
    wide_ends m = {{wide_load(j->ends[0].warm_starts, 0), wide_load(j->ends[1].warm_starts, 0)}};
    wide_apply_joint(j, &m);
    WIDE_EACH(side, 2) wide_store(j->ends[side].warm_starts, 0, m.of[side]);
}

VL_LANES_INLINE void sum_contact(const vl_solver *solver, vl_partition *partition,
                                 const vl_batch *batch, const vl_wide_contact *c)
{
    char *a[VL_LANES], *b[VL_LANES];
    for (unsigned lane = 0; lane < VL_LANES; lane++) {
        const unsigned from = lane < batch->count ? lane : 0;
        a[lane] = (char *)&solver->warm_starts.items[batch->bodies[0][from]];
        b[lane] = c->is_dynamic[lane] > 0
                      ? (char *)&solver->warm_starts.items[batch->bodies[1][from]]
                      : (char *)&partition->sink;
    }
    wide_pair pair = {wide_load(a, 0), wide_load(b, 0), c->is_dynamic};
    wide_apply_contact(c, &pair);
    wide_store(a, 0, pair.a);
    wide_store(b, 0, pair.b);
}

static bool is_among_joints(const vl_solver *solver, const vl_batch *batch)
{
    const uint8_t *settings = solver->world->body_work->island_search->settings.items;
    unsigned any = 0;
    for (unsigned lane = 0; lane < batch->count; lane++)
        any |= settings[batch->bodies[0][lane]];
    return any & VL_AMONG_JOINTS;
}

VL_LANES_INLINE void sum_batches(const vl_solver *solver, vl_partition *partition)
{
    vl_wide_joint *j = partition->wide_joints;
    for (uint32_t i = 0; i < partition->joint_batch_count; i++, j = wide_joint_after(j))
        sum_joint(j);
    vl_wide_contact *c = partition->wides;
    for (uint32_t i = 0; i < partition->batches.count; i++, c = wide_after(c))
        if (is_among_joints(solver, vl_batch_at(partition, i)))
            sum_contact(solver, partition, vl_batch_at(partition, i), c);
}

VL_LANES_DISPATCH(sum, sum_batches, (const vl_solver *solver, vl_partition *partition),
                  (solver, partition))

void vl_partition_sum_warm_starts(const vl_solver *solver, vl_partition *partition)
{
    if (solver->warm_starts.count > 0) sum(solver, partition);
}
