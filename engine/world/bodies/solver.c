#include "world/bodies/solver.h"

enum { FEWEST_SUBSTEPS = 4, MOST_SUBSTEPS = 64, BODY_GRAIN = 128 };

static const double SUBSTEPS_PER_SECOND = 480;

// An implicit spring of angular frequency `pace` / h. See Catto, "Soft Constraints", GDC 2011.
static vl_softness softness(double pace, double damping_ratio, double h)
{
    const double damped = 2 * damping_ratio + pace;
    return (vl_softness){pace / (damped * h), pace * damped / (1 + pace * damped)};
}

static void choose_substeps(vl_solver *solver, double dt)
{
    solver->substeps =
        (unsigned)vl_clamp(ceil(dt * SUBSTEPS_PER_SECOND - 1e-6), FEWEST_SUBSTEPS, MOST_SUBSTEPS);
    solver->h = (float)(dt / solver->substeps);
    // Any stiffer, and one pass a substep would no longer damp a tall stack or a heavy load.
    solver->between_dynamic = softness(0.85, 10, solver->h);
    solver->against_fixed = softness(1.7, 10, solver->h);
    solver->of_joints = softness(2, 5, solver->h);
}

static void for_bodies(vl_solver *solver, uint32_t grain, vl_task *task)
{
    vl_pool_run(solver->world->pool, solver->movers.count - 1, grain, task, solver);
}

typedef void slab_work(const vl_solver *solver, vl_slab *slab);

typedef struct slab_task {
    vl_solver *solver;
    slab_work *work;
    unsigned parity;
} slab_task;

static void run_slab(void *context, uint32_t pair, uint32_t end, int worker)
{
    (void)end, (void)worker;
    const slab_task *task = context;
    task->work(task->solver, &task->solver->slabs[2 * pair + task->parity]);
}

static void for_slabs(vl_solver *solver, slab_work *work)
{
    work(solver, &solver->slabs[solver->slab_count]);
    for (slab_task task = {solver, work, 0}; task.parity < 2; task.parity++)
        vl_pool_run(solver->world->pool, (solver->slab_count + 1 - task.parity) / 2, 1, run_slab,
                    &task);
}

void vl_solver_run(vl_world *world)
{
    vl_solver *solver = world->body_work->solver;
    solver->world = world;
    vl_colour_contacts(solver);
    vl_joints_gather(solver);
    if (solver->batch_count == 0 && solver->joints.count == 0) return;

    choose_substeps(solver, world->dt);
    vl_solver_make_room(solver);
    for_bodies(solver, BODY_GRAIN, vl_solver_take_bodies);
    vl_joints_prepare(solver);
    for_slabs(solver, vl_slab_prepare);
    for (unsigned substep = 0; substep < solver->substeps; substep++) {
        if (substep > 0) for_bodies(solver, 4 * BODY_GRAIN, vl_solver_drive_bodies);
        vl_joints_push(solver);
        for_slabs(solver, vl_slab_push);
        for_bodies(solver, 4 * BODY_GRAIN, vl_solver_move_bodies);
        vl_joints_relax(solver);
        for_slabs(solver, substep + 1 < solver->substeps ? vl_slab_relax : vl_slab_finish);
    }
    for_bodies(solver, BODY_GRAIN, vl_solver_return_bodies);
    for (unsigned slab = 0; slab <= solver->slab_count; slab++)
        vl_slab_report_touches(world, &solver->slabs[slab]);
    vl_joints_finish(solver);
}
