// One pass over batches of joints.
#include "world/bodies/joint_load.h"
#include "world/solver/wide_joint.h"

// The share of its gap that a net's joint sets out to close in a substep, and of its impulse that
// it lets go. Their ratio is its give.
static const float CLOSING = 0.04F, YIELDING = 0.04F * VL_NET_GIVE;
static const float FASTEST_CLOSING = 2; // m/s or rad/s

VL_LANES_INLINE wide rate_of(const vl_wide_joint *j, const wide_row *row, const wide_ends *m,
                             bool is_tether)
{
    const wide turning =
        wide_dot(row->jacobian.a, m->of[0].angular) - wide_dot(row->jacobian.b, m->of[1].angular);
    if (!is_tether) return turning;
    return turning + wide_dot(j->direction, wide_sub(m->of[0].linear, m->of[1].linear));
}

VL_LANES_INLINE void push_row(const vl_wide_joint *j, const wide_row *row, wide_ends *m,
                              wide impulse, bool is_tether)
{
    wide_turn_ends(j, m, row->jacobian.a, row->jacobian.b, impulse);
    if (is_tether) wide_push_centres(j, m, wide_scale(j->direction, impulse));
}

// The impulse that takes that much from the velocity of one anchor against the other.
VL_LANES_INLINE wide3 against(const wide_symmetric *k, wide3 v)
{
    return (wide3){-(k->xx * v.x + k->xy * v.y + k->xz * v.z),
                   -(k->xy * v.x + k->yy * v.y + k->yz * v.z),
                   -(k->xz * v.x + k->yz * v.y + k->zz * v.z)};
}

// Of the first anchor against the second.
VL_LANES_INLINE wide3 slip_of(const vl_wide_joint *j, const wide_ends *m)
{
    return wide_sub(wide_add(m->of[0].linear, wide_apply(j->ends[0].levers, m->of[0].angular)),
                    wide_add(m->of[1].linear, wide_apply(j->ends[1].levers, m->of[1].angular)));
}

// A limit that is not yet reached may be reached in this substep, and no more. Springs, and a net's
// softness, act once in a substep: in the biased pass, before the bodies move. A rate is the mean
// over a substep: the coming one in that pass, and the last in the other.
VL_LANES_INLINE void solve_velocities(vl_wide_joint *j, wide_ends *m, float h, bool is_tether,
                                      bool biased)
{
    const float ahead = biased ? 1 : -1;
    for (wide_row *row = j->rows + j->batch->row_count; row-- > j->rows;) {
        const wide slack = wide_clamp(row->position, row->free_low, row->free_high);
        wide error =
            rate_of(j, row, m, is_tether) + ahead * row->curving - row->speed + slack * (1 / h);
        wide share = row->share;
        if (biased) {
            error += j->is_soft * row->is_stop *
                     wide_clamp((CLOSING / h) * (row->position - slack), wide_of(-FASTEST_CLOSING),
                                wide_of(FASTEST_CLOSING));
            share -= j->is_soft * row->is_stop * YIELDING;
        }
        wide wanted = share * (row->impulse - row->mass * error) -
                      (1 - row->share) * h * row->stiffness * row->position;
        wanted = wide_clamp(wanted, row->lower, row->upper);
        if (is_tether) wanted = wide_clamp(wanted, -j->most_impulse, j->most_impulse);
        wide change = wanted - row->impulse;
        if (!biased) change *= 1 - row->is_spring;
        row->impulse += change;
        push_row(j, row, m, change, is_tether);
        if (is_tether) j->impulse = wide_add(j->impulse, wide_scale(j->direction, change));
    }
    if (is_tether) return;
    wide3 error = wide_add(slip_of(j, m), wide_scale(j->curving, wide_of(ahead)));
    if (biased) {
        const wide gap = wide_max(wide_sqrt(wide_dot(j->apart, j->apart)), wide_of(1e-9F));
        const wide rate = wide_min(wide_of(CLOSING / h), FASTEST_CLOSING / gap);
        error = wide_add(error, wide_scale(j->apart, j->is_soft * rate));
    }
    const wide3 old = j->impulse, wanted = wide_add(old, against(&j->pin_mass, error));
    const wide share = j->intact * (1 - j->is_soft * (biased ? YIELDING : 0));
    j->impulse = wide_scale(wanted, wide_allowed_share(j, wanted) * share);
    wide_push_anchors(j, m, wide_sub(j->impulse, old));
}

// By the rotation vector `turn`. It is a Cayley rotation, with two terms of the tangent's series.
VL_LANES_INLINE wide3 turned(wide3 arm, wide3 turn)
{
    const wide3 t =
        wide_scale(turn, 0.5F + wide_min(wide_dot(turn, turn), wide_of(9)) * (1.0F / 24));
    const wide3 across = wide_cross(t, arm);
    return wide_add(arm,
                    wide_scale(wide_add(across, wide_cross(t, across)), 2 / (1 + wide_dot(t, t))));
}

VL_LANES_INLINE wide3 blend(wide3 from, wide3 to, wide share)
{
    return wide_mix(from, 1 - share, to, share);
}

// As in joint_geometry.c. Twice the tangent of half of a swing's error stands for that error.
VL_LANES_INLINE void follow_angles(vl_wide_joint *j, const wide3 turns[2])
{
    const wide3 a = j->ends[0].axis = turned(j->ends[0].axis, turns[0]);
    const wide3 b = j->ends[1].axis = turned(j->ends[1].axis, turns[1]);
    const wide3 across = wide_cross(b, a), turn = wide_sub(turns[0], turns[1]);
    const wide sine = wide_sqrt(wide_dot(across, across)), cosine = wide_dot(a, b);
    const wide3 swing = wide_scale(across, wide_inverse(sine));
    const wide3 twist = wide_scale(wide_add(a, b), 1 / wide_max(1 + cosine, wide_of(1e-2F)));
    for (wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++) {
        const wide3 old = row->axis;
        row->axis = blend(blend(turned(old, turns[1]), twist, row->is_twist), swing, row->is_swing);
        const wide moved = row->position + wide_dot(wide_add(old, row->axis), turn) / 2;
        const wide swung = 2 * (sine * row->cosine - cosine * row->sine) /
                           wide_max(1 + cosine * row->cosine + sine * row->sine, wide_of(1e-20F));
        row->position = moved * (1 - row->is_swing) + swung * row->is_swing;
    }
}

// Of a pin's angular rows together.
VL_LANES_INLINE wide3 angular_impulse(const vl_wide_joint *j)
{
    wide3 sum = {0};
    for (const wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++)
        sum = wide_add(sum, wide_scale(row->axis, row->impulse));
    return sum;
}

// Returns how far the first anchor is from the second. The impulse turns with the joint.
VL_LANES_INLINE wide3 follow_bodies(vl_wide_joint *j, const wide_ends *shifts, float h,
                                    bool is_tether)
{
    wide3 turns[2];
    wide3 apart = wide_add(j->first_apart, wide_sub(shifts->of[0].linear, shifts->of[1].linear));
    WIDE_EACH(side, 2)
    {
        wide_end *end = &j->ends[side];
        turns[side] = wide_apply(end->root, wide_sub(shifts->of[side].angular, end->turned));
        end->arm = turned(end->arm, turns[side]);
        end->turned = shifts->of[side].angular;
        end->turn_square = wide_dot(turns[side], turns[side]);
        const wide3 swung = wide_sub(end->arm, end->first_arm);
        apart = side ? wide_sub(apart, swung) : wide_add(apart, swung);
    }
    if (!is_tether && j->batch->row_count > 0) follow_angles(j, turns);
    const wide tension = wide_dot(j->impulse, j->direction);
    wide_aim_joint(j, apart, h);
    const wide3 mean_turn = wide_mix(turns[0], -j->ends[0].reach, turns[1], j->ends[1].reach);
    j->impulse = is_tether ? wide_scale(j->direction, tension) : turned(j->impulse, mean_turn);
    return apart;
}

// Follows the bodies, and notes how that changes the rates that their velocities `m` give. Bodies
// that kept to a joint's tangent would open it, and closing that would slow a net that turns.
VL_LANES_INLINE wide3 follow_curve(vl_wide_joint *j, const wide_ends *shifts, const wide_ends *m,
                                   float h, bool is_tether)
{
    wide_row *const end = j->rows + j->batch->row_count;
    for (wide_row *row = j->rows; row < end; row++)
        row->curving = rate_of(j, row, m, is_tether);
    if (!is_tether) j->curving = slip_of(j, m);
    const wide3 apart = follow_bodies(j, shifts, h, is_tether);
    const wide half = j->is_soft / 2;
    for (wide_row *row = j->rows; row < end; row++)
        row->curving = (rate_of(j, row, m, is_tether) - row->curving) * half;
    if (!is_tether) j->curving = wide_scale(wide_sub(slip_of(j, m), j->curving), half);
    return apart;
}

// Moves the bodies to where the joint holds, which gives them no speed. A net's is left with up to
// twice the gap that its load accounts for.
VL_LANES_INLINE void mend(vl_wide_joint *j, wide_ends *shifts, wide3 apart, float h, bool is_tether)
{
    const wide leeway = j->is_soft * (2 * VL_NET_GIVE * h);
    const wide most = is_tether ? j->most_mending : wide_of(0.1F); // m or rad
    wide_ends moves = {0};
    for (wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++) {
        const wide position = row->position + rate_of(j, row, &moves, is_tether);
        const wide error = position - wide_clamp(position, row->free_low, row->free_high);
        const wide left = leeway * wide_abs(row->impulse), whole = row->mass * error;
        const wide move =
            wide_clamp(whole - wide_clamp(whole, -left, left), -row->mass * most, row->mass * most);
        push_row(j, row, &moves, -row->is_stop * move, is_tether);
    }
    if (!is_tether) {
        if (j->batch->row_count > 0) apart = wide_add(apart, slip_of(j, &moves));
        const wide share =
            j->most_mending / wide_max(wide_sqrt(wide_dot(apart, apart)), j->most_mending);
        const wide3 whole = against(&j->pin_mass, apart);
        const wide left = leeway * wide_sqrt(wide_dot(j->impulse, j->impulse) /
                                             wide_max(wide_dot(whole, whole), wide_of(1e-30F)));
        wide_push_anchors(j, &moves, wide_scale(whole, wide_clamp(1 - left, wide_of(0), share)));
    }
    WIDE_EACH(side, 2)
    {
        shifts->of[side].linear = wide_add(shifts->of[side].linear, moves.of[side].linear);
        shifts->of[side].angular = wide_add(shifts->of[side].angular, moves.of[side].angular);
    }
}

// The earlier load is taken to have been even, so that it leaves the window steadily.
VL_LANES_INLINE void check_strength(vl_wide_joint *j, float elapsed)
{
    const wide left = wide_of(1 - elapsed / (float)VL_LOAD_SECONDS);
    WIDE_EACH(i, 2)
    {
        const wide load = j->earlier[i] * left + wide_sqrt(wide_dot(j->totals[i], j->totals[i]));
        j->intact = wide_if_less(j->strengths[i], load, wide_of(0), j->intact);
    }
    const wide zero = wide_of(0), half = wide_of(0.5F);
    for (wide_row *row = j->rows; row < j->rows + j->batch->row_count; row++) {
        row->lower = wide_if_less(j->intact, half, zero, row->lower);
        row->upper = wide_if_less(j->intact, half, zero, row->upper);
        row->is_stop *= j->intact;
    }
    if (!j->batch->is_tether) wide_weigh_pin(j);
}

VL_LANES_INLINE void solve_joint(vl_wide_joint *j, float h, bool is_tether)
{
    wide_ends m = wide_load_ends(j, VELOCITY);
    solve_velocities(j, &m, h, is_tether, true);
    wide_store_ends(j, VELOCITY, &m);
}

VL_LANES_INLINE void relax_joint(vl_wide_joint *j, float h, bool is_tether)
{
    wide_ends shifts = wide_load_ends(j, SHIFT), m = wide_load_ends(j, VELOCITY);
    mend(j, &shifts, follow_curve(j, &shifts, &m, h, is_tether), h, is_tether);
    wide_store_ends(j, SHIFT, &shifts);
    solve_velocities(j, &m, h, is_tether, false);
    wide_store_ends(j, VELOCITY, &m);
    j->totals[0] = wide_add(j->totals[0], j->impulse);
    if (!is_tether) j->totals[1] = wide_add(j->totals[1], angular_impulse(j));
}

// `moved` is how many substeps the bodies have moved in, for a relaxing pass, and otherwise 0.
VL_LANES_INLINE void pass_over(const vl_solver *solver, vl_partition *partition, unsigned moved)
{
    const float h = solver->h;
    vl_wide_joint *j = partition->wide_joints;
    for (uint32_t i = 0; i < partition->joint_batch_count; i++, j = wide_joint_after(j)) {
        if (moved > 0) vl_prefetch_to_write(wide_joint_after(j), sizeof *j);
        if (moved == 0) {
            j->batch->is_tether ? solve_joint(j, h, true) : solve_joint(j, h, false);
            continue;
        }
        j->batch->is_tether ? relax_joint(j, h, true) : relax_joint(j, h, false);
        if (j->batch->can_break) check_strength(j, h * (float)moved);
    }
}

// As the latest pass found them, before it mended them.
VL_LANES_INLINE bool is_any_open(const vl_partition *partition)
{
    static const float SHARE = 0.4F; // Of what is allowed.
    wide most = wide_of(0);
    vl_wide_joint *j = partition->wide_joints;
    for (uint32_t i = 0; i < partition->joint_batch_count; i++, j = wide_joint_after(j))
        most = wide_max(most, wide_gap_of(j) * (1 - j->is_soft) - SHARE * wide_allowed_gap(j));
    bool any = false;
    for (unsigned lane = 0; lane < VL_LANES; lane++)
        any |= most[lane] > 0;
    return any;
}

VL_LANES_INLINE void close_joint(vl_wide_joint *j, float h, bool is_tether)
{
    wide_ends shifts = wide_load_ends(j, SHIFT);
    mend(j, &shifts, follow_bodies(j, &shifts, h, is_tether), h, is_tether);
    wide_store_ends(j, SHIFT, &shifts);
}

VL_LANES_INLINE void close_once(const vl_solver *solver, vl_partition *partition)
{
    vl_wide_joint *j = partition->wide_joints;
    for (uint32_t i = 0; i < partition->joint_batch_count; i++, j = wide_joint_after(j))
        j->batch->is_tether ? close_joint(j, solver->h, true) : close_joint(j, solver->h, false);
}

// One pass in a substep does not keep up with a jolt, which may come late in the step. Unless
// `is_measured`, bodies have been moved since the latest pass.
VL_LANES_INLINE void close_batches(const vl_solver *solver, vl_partition *partition,
                                   bool is_measured)
{
    enum { MOST_PASSES = 16 };
    partition->was_open = false;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        if (pass > 0 || is_measured) {
            if (!is_any_open(partition)) return;
            partition->was_open = true;
        }
        close_once(solver, partition);
    }
}

VL_LANES_DISPATCH(close_gaps, close_batches,
                  (const vl_solver *solver, vl_partition *partition, bool is_measured),
                  (solver, partition, is_measured))
VL_LANES_DISPATCH(pass, pass_over,
                  (const vl_solver *solver, vl_partition *partition, unsigned moved),
                  (solver, partition, moved))

void vl_partition_solve_joints(const vl_solver *solver, vl_partition *partition)
{
    pass(solver, partition, 0);
}

void vl_partition_relax_joints(const vl_solver *solver, vl_partition *partition, unsigned substep)
{
    pass(solver, partition, substep);
}

void vl_partition_close_joints(const vl_solver *solver, vl_partition *partition)
{
    partition->was_open = false;
    if (vl_has_many_jointed(solver->world)) close_gaps(solver, partition, true);
}

// A partition shares bodies with its neighbours, and the overflow partition with any.
void vl_solver_close_joints(vl_solver *solver)
{
    enum { MOST_ROUNDS = 3 };
    const uint64_t overflow = (uint64_t)1 << solver->partition_count;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        uint64_t open = 0;
        for (unsigned i = 0; i <= solver->partition_count; i++) {
            open |= (uint64_t)solver->partitions[i].was_open << i;
            solver->partitions[i].was_open = false;
        }
        if (!open) return;
        const uint64_t moved = open & overflow ? overflow - 1 : open << 1 | open >> 1 | overflow;
        for (unsigned i = 0; i <= solver->partition_count; i++)
            if (moved >> i & 1) close_gaps(solver, &solver->partitions[i], false);
    }
}
