// How many substeps the soft solver takes, and the springs that go with their length.
#include "world/islands/island_search.h"
#include "world/solver/solver.h"

enum { MIN_SUBSTEPS = 4, USUAL_MOST = 64, MOST_FOR_PILE = 128, MOST_FOR_NET = 512 };

// A step that is taken again has at least so many times the substeps that it had, and at most so
// many times those that any other may have.
static const double LEAST_RISE = 1.4, RETRY_ALLOWANCE = 16;
static const float DRAGGED_RATE = USUAL_MOST * VL_SLOWEST_STEPS; // The most that is planned.
static const float RATE_SECONDS = 0.6F; // Over which a net's substeps lengthen again.

// A net gives in proportion to the substep, and a tall pile with its square. So they go on to what
// the step can afford for all that it solves.
static double most_substeps_in(const vl_world *world, double dt)
{
    static const double BUDGET = 2e7; // Bodies times substeps a second.
    enum { EMBEDDED_COST = 500 };     // Of a mechanism, in bodies.
    const vl_island_search *search = world->body_work->island_search;
    const double cost =
        world->state->bodies->awake.count + (double)EMBEDDED_COST * search->embedded.count;
    return vl_clamp(BUDGET * dt / cost, USUAL_MOST, search->has_net ? MOST_FOR_NET : MOST_FOR_PILE);
}

static double most_substeps(const vl_world *world)
{
    return most_substeps_in(world, world->dt);
}

// An offset that lags behind its load feeds a pile's slowest vibration. Damping outweighs that if
// it takes over n^2 / 12000 s for n layers, and a pile that stands has at least n^2 / 2 bodies.
static double sag_seconds(const vl_world *world)
{
    return vl_max(0.3, world->body_work->island_search->largest_pile / 2000.0);
}

static void set_substeps(vl_solver *solver, double count)
{
    const vl_world *world = solver->world;
    vl_joints *joints = world->state->bodies->joints;
    solver->substeps = (unsigned)count;
    solver->stride = (solver->substeps + USUAL_MOST - 1) / USUAL_MOST;
    solver->substeps -= solver->substeps % solver->stride;
    solver->h = (float)(world->dt / solver->substeps);
    if (joints->soft_h > 0) solver->lengthening *= solver->h / joints->soft_h;
    joints->soft_h = solver->h;
    solver->is_trial = world->body_work->island_search->has_net &&
                       solver->substeps * LEAST_RISE <= RETRY_ALLOWANCE * most_substeps(world);
}

void vl_substeps_choose(vl_solver *solver)
{
    const vl_world *world = solver->world;
    const vl_island_search *search = world->body_work->island_search;
    vl_joints *joints = world->state->bodies->joints;
    const double wanted = ceil(world->dt * vl_max(search->soft_rate, joints->soft_rate) - 1e-6);
    solver->lengthening = 1;
    solver->last_excess = INFINITY;
    solver->highest_rate =
        (float)(most_substeps_in(world, 1.0 / VL_SLOWEST_STEPS) * VL_SLOWEST_STEPS);
    solver->least_rate = (float)(MIN_SUBSTEPS / vl_tick_length(world));
    solver->sag_share = (float)(world->dt / (world->dt + sag_seconds(world)));
    set_substeps(solver, vl_clamp(wanted, MIN_SUBSTEPS, most_substeps(world)));
    // A net that has been loaded is likely to be again, as it swings.
    joints->soft_rate *= search->has_net ? 1 - (float)world->dt / RATE_SECONDS : 0;
}

// A kinematic body may pull a net past its reach, and a stiffer one would only bear more load. So
// one that is dragged gets shorter substeps only for as long as they close its joints.
bool vl_substeps_shorten(vl_solver *solver)
{
    static const double DRAGGED_RISE = 2, LEAST_FALL = 0.8;
    float excess = 0;
    for (unsigned i = 0; i <= solver->partition_count; i++)
        excess = fmaxf(excess, solver->partitions[i].joint_excess);
    if (!solver->is_trial || excess <= 1) return false;
    const vl_world *world = solver->world;
    vl_joints *joints = world->state->bodies->joints;
    if (solver->dragged && excess > LEAST_FALL * solver->last_excess) {
        set_substeps(solver, vl_max(DRAGGED_RATE * world->dt, MIN_SUBSTEPS));
        solver->is_trial = false;
        joints->soft_rate = 0;
        return true;
    }
    solver->last_excess = excess;
    const double most = most_substeps(world);
    const double rise = solver->dragged ? DRAGGED_RISE : vl_max(excess, LEAST_RISE);
    set_substeps(solver, vl_min(solver->substeps * rise, RETRY_ALLOWANCE * most));
    joints->soft_rate = (float)(vl_min(solver->substeps, most) / world->dt);
    return true;
}

// A net that has used up its gap has none left for a blow, so a small one keeps most of it in hand.
void vl_substeps_plan_next(const vl_solver *solver)
{
    static const float MARGIN = 2, BUDGET = 4e6F; // Bodies times substeps a second.
    const vl_bodies *bodies = solver->world->state->bodies;
    float rate = 0;
    for (unsigned i = 0; i <= solver->partition_count; i++)
        rate = fmaxf(rate, solver->partitions[i].joint_rate);
    if (solver->world->body_work->island_search->has_net)
        rate = fmaxf(rate, fminf(MARGIN * rate, BUDGET / (float)bodies->awake.count));
    if (solver->dragged) rate = fminf(rate, DRAGGED_RATE);
    bodies->joints->soft_rate = fmaxf(rate, bodies->joints->soft_rate);
}
