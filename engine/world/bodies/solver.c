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

// Moves or drives the bodies of a slab and the next. The first of a kind takes any before it too.
static void for_bodies_of(const vl_solver *solver, unsigned slab,
                          void (*work)(const vl_solver *, uint32_t, uint32_t))
{
    const uint32_t *starts = solver->world->state->bodies->slab_starts, end = solver->movers.count;
    work(solver, slab < 2 ? 1 : vl_clamp(starts[slab], 1, end),
         slab + 2 >= solver->slab_count ? end : vl_clamp(starts[slab + 2], 1, end));
}

static void prepare_even(void *context, uint32_t pair, uint32_t end, int worker)
{
    (void)end, (void)worker;
    vl_solver *solver = context;
    vl_slab_prepare(solver, &solver->slabs[2 * pair]);
}

static void relax(const vl_solver *solver, vl_slab *slab)
{
    if (solver->moves < solver->substeps)
        vl_slab_relax(solver, slab);
    else
        vl_slab_finish(solver, slab);
}

// Every other slab has pushed these bodies by now, so they can move.
static void push_and_relax_even(void *context, uint32_t pair, uint32_t end, int worker)
{
    (void)end, (void)worker;
    vl_solver *solver = context;
    vl_slab_push(solver, &solver->slabs[2 * pair]);
    for_bodies_of(solver, 2 * pair, vl_solver_move_bodies);
    relax(solver, &solver->slabs[2 * pair]);
}

// Every other slab has relaxed these bodies by now, so their next substep can begin.
static void relax_and_push_odd(void *context, uint32_t pair, uint32_t end, int worker)
{
    (void)end, (void)worker;
    vl_solver *solver = context;
    // A world of one slab has only the extra one after it.
    vl_slab *slab = solver->slab_count > 1 ? &solver->slabs[2 * pair + 1] : &(vl_slab){0};
    if (solver->moves == 0)
        vl_slab_prepare(solver, slab);
    else
        relax(solver, slab);
    if (solver->moves == solver->substeps) return;
    if (solver->moves > 0) for_bodies_of(solver, 2 * pair + 1, vl_solver_drive_bodies);
    vl_slab_push(solver, slab);
}

// Each slab makes two passes in a row, while it is in the cache, and threads meet twice a substep.
static void run_substeps(vl_solver *solver)
{
    vl_pool *pool = solver->world->pool;
    const uint32_t pairs = (solver->slab_count + 1) / 2;
    vl_slab *extra = &solver->slabs[solver->slab_count];
    solver->moves = 0;
    vl_joints_prepare(solver);
    vl_slab_prepare(solver, extra);
    vl_pool_run(pool, pairs, 1, prepare_even, solver);
    vl_pool_run(pool, pairs, 1, relax_and_push_odd, solver);
    while (solver->moves < solver->substeps) {
        vl_joints_push(solver);
        vl_slab_push(solver, extra);
        solver->moves++;
        vl_solver_move_kinematic_bodies(solver);
        vl_pool_run(pool, pairs, 1, push_and_relax_even, solver);
        relax(solver, extra);
        vl_joints_relax(solver);
        vl_pool_run(pool, pairs, 1, relax_and_push_odd, solver);
    }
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
    vl_pool_run(world->pool, solver->movers.count - 1, BODY_GRAIN, vl_solver_take_bodies, solver);
    run_substeps(solver);
    vl_pool_run(world->pool, solver->movers.count - 1, BODY_GRAIN, vl_solver_return_bodies, solver);
    for (unsigned slab = 0; slab <= solver->slab_count; slab++)
        vl_slab_report_touches(world, &solver->slabs[slab]);
    vl_joints_finish(solver);
}
