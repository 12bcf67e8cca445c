// Predicts the flights of a step, all at once, and queues their events.
//
// A bounce with no handler and no dynamic body is speculative: the worker flies on through it at
// once. While no earlier event can have changed anything, such bounces are only counted. Once a
// body ends, a flight is cut, projectiles may hit each other, or the listener handles every hit,
// they are reviewed: each joins the event queue, where it may turn out to be stale. So do the
// earliest, for a listener that watches some. The outcome is the same either way.
#include "world/core/events.h"

#include <string.h>

#include "base/cache.h"
#include "world/bodies/bodies.h"
#include "world/ccd/speculation.h"
#include "world/projectiles/flight_log.h"
#include "world/projectiles/seekers.h"

static vl_shot_trials try_coming_hits;

void vl_projectiles_create(vl_world *world)
{
    world->state->projectiles = vl_arena_new(world->arena, sizeof(vl_projectiles));
    vl_projectile_work *work = world->projectile_work = vl_arena_new(world->scratch, sizeof *work);
    for (int i = 0; i < vl_pool_workers(world->pool); i++) {
        work->workers[i] = vl_arena_new(world->worker_scratch[i], sizeof(vl_projectile_worker));
        work->workers[i]->arena = work->workers[i]->candidates.arena = world->worker_scratch[i];
        vl_create_batches(work->workers[i]);
    }
    vl_pairs_create(world);
    vl_flight_log_create(world);
    vl_speculation_set_shot_trials(world, try_coming_hits);
}

void vl_projectiles_restored(vl_world *world)
{
    vl_projectile_work *work = world->projectile_work;
    work->grid.in_use = work->grid.is_built = work->retracing = false;
    work->flown_segments.count = 0;
    for (int i = 0; i < vl_pool_workers(world->pool); i++)
        work->workers[i]->bounces.count = work->workers[i]->sure_bounces = 0;
}

static vl_event_handler handle_event;

// In order of time, events are in no order in memory, and nor is what they are about.
VL_PREFETCHING void prefetch_events(const vl_world *world)
{
    enum { AHEAD = 4 };
    const vl_projectile_work *work = world->projectile_work;
    const uint32_t later = vl_peek_event(world, 2 * AHEAD, handle_event);
    if (later != VL_NONE)
        vl_prefetch(&work->events.items[later], sizeof(vl_shot_event) + VL_CACHE_LINE);
    const uint32_t soon = vl_peek_event(world, AHEAD, handle_event);
    if (soon == VL_NONE) return;
    const vl_shot_event *event = &work->events.items[soon];
    const vl_lane lane = vl_lane_of(world, event->slot);
    __builtin_prefetch(vl_entity_at(world, event->entity));
    __builtin_prefetch(&work->flights.items[event->entity]);
    if (world->listener->upcoming)
        world->listener->upcoming(world->listener->context, event->entity);
    if (event->cast.kind == VL_SHOT_BOUNCE) { // It leaves its lane alone.
        vl_prefetch(vl_body_at(world, event->cast.body), sizeof(vl_body));
        return;
    }
    __builtin_prefetch(&lane.block->entity[lane.i]);
    __builtin_prefetch(&lane.block->extras[lane.i]);
    if (event->is_plain_end) return;
    __builtin_prefetch(&lane.block->flags[lane.i]);
    for (int a = 0; a < 3; a++) {
        __builtin_prefetch(&lane.block->position[a][lane.i]);
        __builtin_prefetch(&lane.block->velocity[a][lane.i]);
    }
}

static bool is_current(const vl_world *world, const vl_shot_event *event)
{
    return vl_entity_at(world, event->entity)->serial != 0 &&
           world->projectile_work->flights.items[event->entity].number == event->flight;
}

static void try_event(vl_world *world, uint32_t index)
{
    const vl_shot_event *event = &world->projectile_work->events.items[index];
    if (is_current(world, event)) vl_try_shot_event(world, event);
}

static void try_coming_hits(vl_world *world)
{
    vl_visit_coming_events(world, handle_event, try_event);
}

static void handle_event(vl_world *world, uint32_t index)
{
    prefetch_events(world);
    const vl_shot_event event = world->projectile_work->events.items[index];
    if (is_current(world, &event)) vl_handle_shot_event(world, &event);
}

bool vl_projectiles_press_now(const vl_world *world)
{
    const uint32_t index = vl_event_due_now(world, handle_event);
    return index != VL_NONE &&
           world->projectile_work->events.items[index].cast.kind == VL_SHOT_PRESS;
}

static vl_heap_item key_of(const vl_world *world, const vl_shot_event *event)
{
    return (vl_heap_item){.time = event->at.time,
                          .first = vl_entity_at(world, event->entity)->serial};
}

static void schedule(vl_world *world, const vl_shot_event *event)
{
    vl_projectile_work *work = world->projectile_work;
    vl_heap_item key = key_of(world, event);
    key.value = work->events.count;
    vl_shot_event *kept = vl_array_push(world->scratch, &work->events);
    *kept = *event;
    kept->flight = work->flights.items[event->entity].number;
    vl_schedule(world, key, handle_event);
}

static void schedule_all(vl_world *world, const vl_shot_event *events, uint32_t count)
{
    enum { AHEAD = 12 };
    for (uint32_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            __builtin_prefetch(vl_entity_at(world, events[i + AHEAD].entity));
            __builtin_prefetch(&world->projectile_work->flights.items[events[i + AHEAD].entity]);
        }
        schedule(world, &events[i]);
    }
}

static void collect_results(vl_world *world, vl_projectile_worker *worker)
{
    if (world->projectile_work->reviewing) {
        schedule_all(world, worker->bounces.items, worker->bounces.count);
        worker->bounces.count = 0;
    }
    schedule_all(world, worker->events.items, worker->events.count);
    worker->events.count = 0;
    vl_log_flown(world, worker);
}

static void schedule_watched_bounces(vl_world *world, vl_projectile_worker *worker)
{
    const uint32_t count = vl_gather_watched_bounces(worker, world->projectile_work->hits_to_watch);
    if (count == 0) return;
    schedule_all(world, worker->bounces.items, count);
    worker->bounces.count -= count;
    memmove(worker->bounces.items, worker->bounces.items + count,
            worker->bounces.count * sizeof(vl_shot_event));
}

static void prepare_blocks(vl_world *world)
{
    enum { AHEAD = 16 };
    vl_projectiles *all = world->state->projectiles;
    const uint64_t still_version = vl_bodies_list(world).still_version;
    // Only a projectile that is flown has segments for others to hit.
    if (all->still_version != still_version || world->projectile_work->pairing)
        vl_projectiles_wake_all(world);
    all->still_version = still_version;
    for (uint32_t base = 0; base < all->count; base += VL_BLOCK) {
        vl_block *block = all->blocks.items[base / VL_BLOCK];
        vl_summarise_block(block, vl_lanes_in_use(world, base));
        if (!(block->any_flags & VL_READS_OTHERS)) continue;
        for (uint32_t i = 0; i < VL_BLOCK; i++) {
            if (i + AHEAD < VL_BLOCK && block->extras[i + AHEAD])
                __builtin_prefetch(&block->extras[i + AHEAD]->overlaps);
            if (!(block->flags[i] & VL_READS_OTHERS)) continue;
            vl_read_other_projectiles(world, base + i);
            vl_note_seeker(world, base + i);
        }
    }
}

static void fly_blocks(void *context, uint32_t begin, uint32_t end, int thread)
{
    vl_world *world = context;
    const vl_projectile_work *work = world->projectile_work;
    for (uint32_t block = begin; block < end; block++) {
        vl_log_block_start(world, block);
        if (vl_block_stays_at_rest(world, block)) continue;
        vl_fly_block(world, work->workers[thread], block);
        if (work->undisturbed && work->hits_to_watch > 0)
            vl_drop_unwatched_bounces(work->workers[thread], work->hits_to_watch);
    }
}

void vl_reserve_flights(vl_world *world)
{
    vl_projectile_work *work = world->projectile_work;
    while (work->flights.count < world->state->entities.count)
        *vl_array_push(world->scratch, &work->flights) = (vl_flight){.last_flown = VL_NONE};
}

bool vl_needs_pairing(const vl_world *world)
{
    return world->state->projectiles->colliders > 0 && world->state->projectiles->count > 1;
}

void vl_projectiles_fly(vl_world *world)
{
    vl_projectile_work *work = world->projectile_work;
    const vl_projectiles *all = world->state->projectiles;
    work->pairing = vl_needs_pairing(world);
    work->recording = work->pairing || world->keeps_paths;
    work->retracing = world->keeps_paths && !work->pairing && all->count > world->most_paths;
    work->reviewing = work->pairing || world->listener->every_hit;
    work->steps++;
    work->hits_to_watch = world->listener->hit ? world->listener->watched_hits : 0;
    work->are_bounces_linked = false;
    for (int i = 0; i < vl_pool_workers(world->pool); i++) {
        vl_projectile_worker *worker = work->workers[i];
        worker->watched_until = work->hits_to_watch > 0 ? INFINITY : -INFINITY;
        worker->bounces_kept = worker->past_bounces.count = 0;
    }
    work->events.count = work->seekers.count = 0;
    work->seeks_projectiles = false;
    if (all->count > 0) {
        vl_reserve_flights(world);
        prepare_blocks(world);
    }
    work->undisturbed = !work->reviewing && !work->seeks_projectiles &&
                        world->state->listening_archetypes == 0 && !vl_next_event(world) &&
                        vl_bodies_list(world).dynamic_count == 0;
    vl_flight_log_begin(world);
    if (all->count == 0) {
        work->grid.in_use = work->grid.is_built = false;
        return;
    }
    vl_find_visitors(world);
    vl_grid_prepare(world, &work->grid);
    vl_pool_run(world->pool, (all->count + VL_BLOCK - 1) / VL_BLOCK, 1, fly_blocks, world);
    for (int i = 0; i < vl_pool_workers(world->pool); i++) {
        collect_results(world, work->workers[i]);
        schedule_watched_bounces(world, work->workers[i]);
    }
    if (work->pairing) vl_pairs_find(world);
}

void vl_resume_flight(vl_world *world, uint32_t slot, const vl_progress *from)
{
    vl_projectile_work *work = world->projectile_work;
    const uint32_t first_flown = work->flown_segments.count;
    // Callbacks may have changed the bodies.
    work->grid.trees_claimed = work->grid.trees_ready = false;
    vl_fly_on(world, work->workers[0], slot, from);
    collect_results(world, work->workers[0]);
    if (work->pairing) vl_pairs_find_new(world, first_flown);
}

void vl_review_bounces(vl_world *world)
{
    vl_projectile_work *work = world->projectile_work;
    if (work->reviewing) return;
    work->reviewing = true;
    for (int i = 0; i < vl_pool_workers(world->pool); i++) {
        vl_projectile_worker *worker = work->workers[i];
        for (uint32_t k = 0; k < worker->bounces.count; k++) {
            const vl_heap_item key = key_of(world, &worker->bounces.items[k]);
            if (vl_event_is_past(world, key))
                world->state->counts.hits++;
            else
                schedule(world, &worker->bounces.items[k]);
        }
        worker->bounces.count = 0;
    }
}

void vl_projectiles_note_change(vl_world *world)
{
    world->projectile_work->grid.in_use = false;
}

void vl_projectiles_end_step(vl_world *world)
{
    for (int i = 0; i < vl_pool_workers(world->pool); i++) {
        vl_projectile_worker *worker = world->projectile_work->workers[i];
        world->state->counts.hits += worker->bounces.count + worker->sure_bounces;
        worker->bounces.count = worker->sure_bounces = 0;
    }
}
