// Whether the substeps have been short enough for the joints, and how short the next must be.
#include "world/solver/wide_joint.h"

// A net's substeps allow for what its load would grow to in so many seconds, up to so many times as
// much again, since shorter ones later would not take back what it has given by then.
static const float FORESIGHT = 0.15F, MOST_GROWTH = 2;

// A joint gives less than its load suggests, so the first third of a permanent set is ignored.
VL_LANES_INLINE wide room_for_give(const vl_wide_joint *j)
{
    const wide allowed = wide_allowed_gap(j);
    return wide_clamp(1.5F * (allowed - wide_abs(j->set)), allowed / 8, allowed);
}

// By how many times a substep is too long, squared. A joint gives under its load, and an anchor
// that turns leaves its tangent by half of its arm times the square of the turn.
VL_LANES_INLINE wide overstep(const vl_wide_joint *j, float h, float dt)
{
    wide gap = wide_of(0);
    const wide impulse = wide_sqrt(wide_dot(j->impulse, j->impulse));
    const wide growth = j->is_soft * wide_max(impulse - j->first_load, wide_of(0));
    const wide coming = impulse + wide_min(growth * (FORESIGHT / dt), MOST_GROWTH * impulse);
    WIDE_EACH(side, 2)
    {
        const wide_end *end = &j->ends[side];
        const wide arm = wide_sqrt(wide_dot(end->arm, end->arm)) * end->is_dynamic;
        gap += coming * (h * VL_NET_GIVE) * end->inverse_mass + arm * end->turn_square / 2;
    }
    return wide_max(VL_WIDEST_SWING * impulse / j->most_impulse, gap / room_for_give(j));
}

// Likewise for a net's springs to be followed.
VL_LANES_INLINE wide spring_overstep(const vl_wide_joint *j, float h)
{
    wide most = wide_of(0);
    for (const wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++)
        most = wide_max(most, row->stiffness * wide_inverse(row->mass));
    return most * j->is_soft * (h * h / VL_STIFFEST_SPRING);
}

// An error may use up half of the room that it has left in each step, and always a little.
VL_LANES_INLINE wide excess_of(wide first, wide now, wide allowed)
{
    return (now - first) / wide_max((allowed - first) / 2, allowed / 32);
}

VL_LANES_INLINE void judge_batches(const vl_solver *solver, vl_partition *partition)
{
    wide most = wide_of(0), excess = wide_of(0);
    vl_wide_joint *j = partition->wide_joints;
    for (uint32_t i = 0; i < partition->joint_batch_count; i++, j = wide_joint_after(j)) {
        most = wide_max(overstep(j, solver->h, (float)solver->world->dt), most);
        const wide springs = spring_overstep(j, solver->h);
        most = wide_max(springs, most);
        excess = wide_max(wide_sqrt(springs * VL_STIFFEST_SPRING), excess); // Past 1 rad it pumps.
        const wide worse = wide_max(excess_of(j->first_gap, wide_gap_of(j), wide_allowed_gap(j)),
                                    excess_of(j->first_bend, wide_bend_of(j), wide_of(1)));
        excess = wide_max(worse * j->is_soft * j->intact, excess);
    }
    partition->joint_rate = partition->joint_excess = 0;
    for (unsigned lane = 0; lane < VL_LANES; lane++) {
        partition->joint_rate = fmaxf(partition->joint_rate, sqrtf(most[lane]) / solver->h);
        partition->joint_excess = fmaxf(partition->joint_excess, excess[lane]);
    }
}

VL_LANES_DISPATCH(judge, judge_batches, (const vl_solver *solver, vl_partition *partition),
                  (solver, partition))

void vl_partition_judge_joints(const vl_solver *solver, vl_partition *partition)
{
    judge(solver, partition);
}
