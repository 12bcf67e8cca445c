#include "world/solver/solver.h"

#include "base/wavefront.h"
#include "world/islands/island_search.h"

// Bytes of contacts that may be counted on to stay in the last level of cache, for each worker.
static const double CACHED = 4e6;

// A partition integrates its own bodies and the next partition's: from its first solver index up to
// the first of the partition after that. Partitions 0 and 1 start from the first body.
static uint32_t first_body(const vl_solver *solver, unsigned partition)
{
    const uint32_t *starts = solver->world->state->bodies->partition_starts,
                   end = solver->bodies.count;
    if (partition < 2) return 1;
    return partition >= solver->partition_count ? end : vl_clamp(starts[partition], 1, end);
}

static void prepare(const vl_solver *solver, vl_partition *partition)
{
    vl_partition_prepare_joints(solver, partition);
    vl_partition_prepare(solver, partition);
}

static void solve(const vl_solver *solver, vl_partition *partition)
{
    vl_partition_solve_joints(solver, partition);
    vl_partition_solve(solver, partition);
}

// Turns 0 and 1 prepare. Turns 2 k and 2 k + 1 are those of the k-th substep.
static void relax(const vl_solver *solver, vl_partition *partition, unsigned turn)
{
    vl_partition_relax_joints(solver, partition, turn / 2);
    vl_partition_relax(solver, partition, turn / 2 == solver->substeps);
    if (turn / 2 < solver->substeps) {
        vl_partition_sum_warm_starts(solver, partition);
        return;
    }
    vl_partition_judge_joints(solver, partition);
    vl_partition_close_joints(solver, partition);
    if (!solver->is_trial) vl_partition_store_joints(solver, partition);
}

// For even partitions. All others have made their biased pass over these bodies, so they can move.
static void solve_then_relax(vl_solver *solver, unsigned index, unsigned turn)
{
    vl_partition *partition = &solver->partitions[index];
    if (turn == 0) {
        vl_solver_load_bodies(solver, first_body(solver, index), first_body(solver, index + 2));
        prepare(solver, partition);
        return;
    }
    solve(solver, partition);
    const uint32_t begin = first_body(solver, index), end = first_body(solver, index + 2);
    vl_traces_record(solver, begin, end, turn / 2 - 1);
    vl_solver_integrate_positions(solver, begin, end);
    relax(solver, partition, turn);
}

// For odd partitions. All others have relaxed these bodies, so their next substep can begin.
static void relax_then_solve(vl_solver *solver, unsigned index, unsigned turn)
{
    // A world of one partition has only the overflow partition after it.
    vl_partition *partition =
        solver->partition_count > 1 ? &solver->partitions[index] : &(vl_partition){0};
    if (turn == 1)
        prepare(solver, partition);
    else
        relax(solver, partition, turn);
    if (turn / 2 == solver->substeps) return;
    if (turn > 1)
        vl_solver_integrate_velocities(solver, first_body(solver, index),
                                       first_body(solver, index + 2),
                                       turn / 2 + 1 == solver->substeps);
    solve(solver, partition);
}

// A partition makes two passes in each turn, while it is in the nearest cache.
static void solve_partition(void *context, unsigned index, unsigned turn)
{
    (index % 2 == 0 ? solve_then_relax : relax_then_solve)(context, index, turn);
}

// What belongs to no one slice: the overflow and rigid partitions, kinematic bodies, mechanisms and
// caught projectiles.
static void solve_rest(void *context, unsigned turn)
{
    vl_solver *solver = context;
    vl_partition *overflow = &solver->partitions[solver->partition_count];
    if (turn == 0) {
        vl_solver_load_kinematic_bodies(solver);
    } else if (turn == 1) {
        vl_embedded_prepare(solver);
        prepare(solver, overflow);
        vl_rigid_prepare(solver);
        vl_caught_prepare(solver);
    } else if (turn % 2 == 0) {
        solve(solver, overflow);
        vl_rigid_solve(solver);
        vl_caught_solve(solver);
        vl_solver_integrate_kinematic_bodies(solver);
    } else {
        vl_embedded_advance(solver, turn / 2);
        relax(solver, overflow, turn);
        vl_rigid_relax(solver, turn / 2 == solver->substeps);
        vl_caught_relax(solver, turn / 2 == solver->substeps);
    }
}

// A body is used by its own partition and the one before, or by the first two.
static uint64_t partitions_with(const vl_solver *solver, uint32_t index)
{
    if (index == 0) return 0;
    const unsigned partition = solver->world->body_work->start_states.items[index - 1].partition;
    return (uint64_t)3 << (partition > 0 ? partition - 1 : 0);
}

// A bit for each partition that shares a body with solve_rest().
static uint64_t partitions_with_rest(const vl_solver *solver)
{
    const vl_partition *overflow = &solver->partitions[solver->partition_count];
    uint64_t partitions =
        (solver->against_kinematic | solver->dragged) & ~((uint64_t)1 << solver->partition_count);
    for (uint32_t i = 0; i < solver->embedded.count; i++)
        partitions |= partitions_with(solver, vl_embedded_index(solver, i));
    const vl_indices *rigid = &solver->world->body_work->island_search->rigid;
    for (uint32_t i = 0; i < rigid->count; i++)
        partitions |= partitions_with(solver, rigid->items[i]);
    for (uint32_t i = 0; i < solver->shot_contacts.count; i++)
        partitions |= partitions_with(solver, vl_caught_index(solver, i));
    for (unsigned side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < overflow->batches.count; i++)
            for (unsigned lane = 0; lane < overflow->batches.items[i].count; lane++)
                partitions |=
                    partitions_with(solver, overflow->batches.items[i].bodies[side][lane]);
    }
    const vl_awake_joint *joints = solver->world->body_work->island_search->soft_joints.items;
    for (uint32_t i = 0; i < overflow->joint_batch_count; i++) {
        const vl_joint_batch *batch = &solver->joint_batches.items[overflow->first_joint_batch + i];
        for (unsigned k = 0; k < 2 * batch->count; k++)
            partitions |= partitions_with(solver, joints[batch->joints[k / 2]].bodies[k % 2]);
    }
    return partitions;
}

static void run_substeps(vl_solver *solver)
{
    const unsigned turns = 2 * (solver->substeps + 1);
    const double partition_size =
        (double)(solver->wides.count + solver->wide_joints.count) / solver->partition_count;
    const vl_wavefront wavefront = {
        .parts = solver->partition_count > 1 ? solver->partition_count : 2,
        .turns = turns,
        .depth = (unsigned)vl_clamp(CACHED / (partition_size + 1), 2, turns),
        .take_turn = solve_partition,
        .interlude = solve_rest,
        .interrupted = partitions_with_rest(solver),
        .context = solver};
    vl_wavefront_run(solver->world->pool, &wavefront);
}

static void store_joints(void *context, uint32_t index, uint32_t end, int worker)
{
    (void)end, (void)worker;
    vl_solver *solver = context;
    vl_partition_store_joints(solver, &solver->partitions[index]);
}

// Contacts mark their bodies, which neighbouring partitions share.
static void store_trial(vl_solver *solver)
{
    vl_pool_run(solver->world->pool, solver->partition_count + 1, 1, store_joints, solver);
    for (unsigned i = 0; i <= solver->partition_count; i++)
        vl_partition_store(solver, &solver->partitions[i]);
}

// Shorter substeps later would not take back what a net has given, so a step in which it gives too
// much is taken again.
static void take_step(vl_solver *solver)
{
    const vl_world *world = solver->world;
    vl_island_notices *notices = &world->body_work->island_workers->output.notices;
    const uint32_t notice_count = notices->count;
    do {
        notices->count = notice_count;
        vl_solver_reserve(solver);
        vl_rigid_reserve(solver);
        vl_traces_reserve(solver);
        vl_caught_start(solver);
        vl_embedded_start(solver);
        run_substeps(solver);
    } while (vl_substeps_shorten(solver));
    vl_solver_close_joints(solver);
    if (solver->is_trial) store_trial(solver);
    vl_rigid_store(solver);
    vl_solver_stop_rebounds(solver);
    vl_caught_store(solver);
    vl_embedded_finish(solver);
}

void vl_solver_run(vl_world *world)
{
    VL_ASSERT(world->state->bodies->awake.count > 0);
    vl_solver *solver = world->body_work->solver;
    solver->constrained.count = solver->rigid.jolts = 0;
    vl_colour_contacts(solver);
    vl_colour_joints(solver);
    vl_substeps_choose(solver);
    const vl_island_search *search = world->body_work->island_search;
    vl_joints *joints = world->state->bodies->joints;
    if (search->soft_joints.count > joints->soft_count)
        world->state->bodies->contacts->churn += search->soft_joints.count - joints->soft_count;
    joints->soft_count = search->soft_joints.count;
    const bool embeds = search->embedded.count > 0;
    if (solver->wides.count == 0 && joints->soft_count == 0 && !embeds && !search->has_masks)
        return;

    solver->first_sample = vl_joints_reserve_samples(world, joints->soft_count);
    // Those read the contacts, which are being pruned.
    if (embeds || search->hubs.count > 0) vl_pool_finish(world->pool);
    if (search->hubs.count > 0) vl_hubs_borrow(world);
    take_step(solver);
    vl_substeps_plan_next(solver);
}

void vl_solver_finish(vl_world *world)
{
    vl_solver *solver = world->body_work->solver;
    for (vl_partition *p = solver->partitions; p <= vl_rigid_partition(solver); p++)
        vl_partition_report_hits(world, p);
    if (world->body_work->island_search->has_net) vl_solver_keep_net_energy(solver);
}
