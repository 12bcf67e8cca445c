// The islands with which a step begins.
#include "world/islands/island_search.h"

static bool touches_now(const vl_world *world, const vl_contact *contact, double time,
                        bool *touching)
{
    (void)world, (void)time;
    *touching = contact->touching;
    return true;
}

void vl_island_start_step(vl_island *island, vl_island_worker *worker, uint32_t first)
{
    const vl_world *world = worker->world;
    const vl_body_work *work = world->body_work;
    vl_island_begin(island, worker, 0);
    for (uint32_t i = first; i > 0; i = work->island_search->next.items[i])
        vl_island_add_body(island, world->state->bodies->moving.items[i - 1],
                           &work->start_states.items[i - 1].start, VL_BODY_MOVED);
    vl_island_start(island, touches_now);
}

void vl_island_finish_step(vl_island *island, vl_island_mark mark)
{
    const vl_world *world = island->world;
    vl_island_finish(island);
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        const vl_island_body *solved = &island->bodies.items[i];
        if (solved->role != VL_BODY_MOVED) continue;
        vl_body *body = vl_body_at(world, solved->slot);
        body->solver.island = mark;
        body->solver.constrained = solved->constrained;
        body->solver.carried =
            mark == VL_EMBEDDED &&
            (world->body_work->island_search->settings.items[body->list_index + 1] & VL_CARRIED);
        body->solver.strained = island->is_strained;
        body->solver.with_net = body->solver.in_net = false;
        world->body_work->start_states.items[body->list_index].start = solved->initial;
    }
}

static void solve_islands(void *context, uint32_t begin, uint32_t end, int index)
{
    const vl_world *world = context;
    vl_island_worker *worker = &world->body_work->island_workers[index];
    for (uint32_t k = begin; k < end; k++) {
        vl_island_start_step(&worker->island, worker,
                             world->body_work->island_search->whole.items[k]);
        vl_island_run(&worker->island, world->dt);
        vl_island_finish_step(&worker->island, VL_IN_ISLAND);
    }
}

void vl_islands_solve(vl_world *world)
{
    const uint32_t count = world->body_work->island_search->whole.count;
    vl_pool_run(world->pool, count, 1 + count / 64, solve_islands, world);
}
