#include "world/ccd/speculation.h"

#include "world/ccd/island_job.h"
#include "world/ccd/toi_events.h"
#include "world/ccd/undo_log.h"

enum { MAX_ENTRIES = 64, MAX_EVENTS = 256 };
/// Each trial costs one credit, so a scene in which they come to nothing soon stops making them.
enum { FIRST_CREDIT = 16, CREDIT_PER_USE = 2 };

/// All in the arena of the worker that made it.
typedef struct solution {
    vl_island island;
    vl_island_notices notices;
    vl_bytes inputs; ///< Empty if they could not be listed, and then nothing was solved.
    struct solution *next_spare;
} solution;

typedef struct entry {
    vl_island_job job; ///< It has no bodies while the entry is free.
    vl_array(vl_job_body) bodies;
    solution *solution;
} entry;

typedef struct vl_speculation {
    entry entries[MAX_ENTRIES];
    uint32_t count;                   ///< Of those in use.
    vl_array(uint8_t) claims;         ///< By slot: one more than the entry that has the body, or 0.
    vl_indices batch;                 ///< The entries that have yet to be solved.
    solution *spares[VL_MAX_WORKERS]; ///< A list for each worker.
    int spent;                        ///< Credit, in this step.
    vl_toi_island trial;
    vl_undo_mark mark; ///< From before the present trial.
    vl_heap taken;     ///< From the queue of TOI events, to be put back.
    vl_bytes inputs;
    vl_shot_trials *shot_trials;
} vl_speculation;

void vl_speculation_create(vl_world *world)
{
    world->ccd->speculation = vl_arena_new(world->scratch, sizeof(vl_speculation));
    world->ccd->speculation->trial.system.arena = world->scratch;
}

void vl_speculation_set_shot_trials(vl_world *world, vl_shot_trials *trials)
{
    world->ccd->speculation->shot_trials = trials;
}

static entry *entry_of(vl_speculation *s, uint32_t slot)
{
    return slot < s->claims.count && s->claims.items[slot] ? &s->entries[s->claims.items[slot] - 1]
                                                           : NULL;
}

// Its solution stays whole until the next batch.
static void drop(vl_speculation *s, entry *e)
{
    for (uint32_t i = 0; i < e->job.count; i++)
        s->claims.items[e->job.bodies[i].slot] = 0;
    solution **spares = &s->spares[e->solution->island.worker->index];
    e->solution->next_spare = *spares;
    *spares = e->solution;
    e->job.count = 0;
    s->count--;
}

static void drop_before(vl_speculation *s, double time)
{
    for (entry *e = s->entries; e < s->entries + MAX_ENTRIES && s->count > 0; e++)
        if (e->job.count > 0 && e->job.time < time) drop(s, e);
}

void vl_speculation_clear(vl_world *world)
{
    drop_before(world->ccd->speculation, INFINITY);
    world->ccd->speculation->spent = 0;
}

// False if there is no room, or another has one of its bodies.
static bool add_to_batch(vl_world *world, const vl_island_job *job)
{
    vl_speculation *s = world->ccd->speculation;
    if (s->count == MAX_ENTRIES) return false;
    for (uint32_t i = 0; i < job->count; i++)
        if (entry_of(s, job->bodies[i].slot)) return false;
    uint32_t index = 0;
    while (s->entries[index].job.count > 0)
        index++;
    entry *e = &s->entries[index];
    vl_array_resize(world->scratch, &e->bodies, job->count);
    e->job = *job;
    e->job.bodies = memcpy(e->bodies.items, job->bodies, job->count * sizeof(vl_job_body));
    for (uint32_t i = 0; i < job->count; i++)
        s->claims.items[job->bodies[i].slot] = index + 1;
    *vl_array_push(world->scratch, &s->batch) = index;
    s->count++;
    return true;
}

static bool may_try_more(const vl_speculation *s)
{
    return s->spent < FIRST_CREDIT && s->count < MAX_ENTRIES;
}

static bool is_mechanism(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    return body->first_joint != VL_NONE && vl_is_movable(world, slot) && !vl_is_in_net(body);
}

// A body that an entry has will be on another path by the time of its later events.
static bool is_worth_trying(const vl_world *world, const uint32_t slots[2])
{
    vl_speculation *s = world->ccd->speculation;
    return may_try_more(s) && !entry_of(s, slots[0]) && !entry_of(s, slots[1]) &&
           (is_mechanism(world, slots[0]) || is_mechanism(world, slots[1]));
}

static void begin_trial(vl_world *world, double time)
{
    world->ccd->speculation->spent++;
    world->ccd->speculation->mark = vl_undo_mark_now(world);
    world->moment = time;
}

// What a trial has changed stays until its jobs have been solved.
void vl_trial_end(vl_world *world)
{
    vl_speculation *s = world->ccd->speculation;
    bool added = false;
    s->trial.is_provisional = false;
    if (vl_toi_island_finish_trial(world))
        for (uint32_t i = 0; i < s->trial.jobs.count; i++)
            added |= add_to_batch(world, &s->trial.jobs.items[i]);
    if (!added) vl_undo_to(world, s->mark);
}

static const vl_toi_event *take_event(vl_world *world)
{
    vl_ccd *work = world->ccd;
    const vl_heap_item item = vl_heap_pop(&work->queue);
    *vl_array_push(world->scratch, &work->speculation->taken) = item;
    return &work->events.items[item.value];
}

static bool has_contact(const vl_world *world, const vl_toi_event *event)
{
    return vl_contact_find(world, event->slots[0], event->slots[1]) != VL_NONE;
}

// As vl_ccd_advance() would. An event that is left out only makes the solution useless.
static void try_instant(vl_world *world, const vl_toi_event *first)
{
    begin_trial(world, first->impact.time);
    vl_toi_island_begin(world, world->moment);
    for (const vl_toi_event *event = first; event;
         event = vl_ccd_is_simultaneous(world) ? take_event(world) : NULL) {
        if (event->kind == VL_EVENT_RESWEEP)
            vl_toi_open_body(world, vl_toi_add_body(world, event->slots[0]));
        else if (event->kind == VL_EVENT_IMPACT && has_contact(world, event))
            vl_toi_add_impact(world, event);
    }
    vl_toi_island_solve(world);
    vl_trial_end(world);
}

static void try_events_until(vl_world *world, double time)
{
    const vl_speculation *s = world->ccd->speculation;
    while (s->taken.count < MAX_EVENTS && may_try_more(s) && vl_ccd_next_time(world) <= time) {
        const vl_toi_event *event = take_event(world);
        if (!is_worth_trying(world, event->slots)) continue;
        if (event->kind != VL_EVENT_NOTICE)
            try_instant(world, event);
        else if (world->ccd->notices.items[event->notice].joint == VL_NONE &&
                 has_contact(world, event))
            vl_ccd_touch(world, vl_pair_of(world, event->slots[0], event->slots[1]));
    }
}

bool vl_trial_begin(vl_world *world, uint32_t slot, double time)
{
    const uint32_t slots[2] = {slot, slot};
    if (!is_worth_trying(world, slots)) return false;
    try_events_until(world, time);
    if (!is_worth_trying(world, slots)) return false;
    begin_trial(world, time);
    return true;
}

static void swap_notices(solution *solved)
{
    vl_island_notices *notices = &solved->island.worker->output.notices;
    const vl_island_notices own = solved->notices;
    solved->notices = *notices;
    *notices = own;
}

static void solve_batch(void *context, uint32_t begin, uint32_t end, int index)
{
    const vl_world *world = context;
    vl_speculation *s = world->ccd->speculation;
    vl_arena *arena = world->worker_scratch[index];
    for (uint32_t i = begin; i < end; i++) {
        entry *e = &s->entries[s->batch.items[i]];
        solution *solved = e->solution =
            s->spares[index] ? s->spares[index] : vl_arena_new(arena, sizeof(solution));
        s->spares[index] = solved->next_spare;
        solved->island.worker = &world->body_work->island_workers[index];
        solved->notices.count = 0;
        if (vl_job_inputs(world, &e->job, arena, &solved->inputs))
            vl_job_solve(&e->job, &solved->island, solved->island.worker);
        else
            solved->inputs.count = 0;
        swap_notices(solved);
    }
}

// Solves the TOI island's jobs from `first` on, and those that are likely to come next.
static void speculate(vl_world *world, uint32_t first)
{
    vl_ccd *work = world->ccd;
    vl_speculation *s = work->speculation;
    vl_toi_island *toi = work->island;
    const double moment = world->moment;
    while (s->claims.count < world->state->bodies->all.count)
        *vl_array_push(world->scratch, &s->claims) = 0;
    drop_before(s, toi->time);
    s->batch.count = 0;
    for (uint32_t i = first; i < toi->jobs.count && s->count < MAX_ENTRIES; i++)
        add_to_batch(world, &toi->jobs.items[i]);

    const vl_undo_mark mark = vl_undo_mark_now(world);
    work->island = &s->trial;
    work->in_trial = true;
    s->trial.speed = 0;
    s->shot_trials(world);
    try_events_until(world, world->dt);
    vl_pool_run(world->pool, s->batch.count, 1, solve_batch, world);
    vl_undo_to(world, mark);
    while (s->taken.count > 0)
        vl_heap_push(world->scratch, &work->queue, s->taken.items[--s->taken.count]);
    work->in_trial = false;
    work->island = toi;
    world->moment = moment;
}

// NULL if none has the same inputs. Every entry that has one of its bodies is out of date after it.
static vl_island *take_solution(vl_world *world, const vl_island_job *job)
{
    vl_speculation *s = world->ccd->speculation;
    const entry *e = entry_of(s, job->bodies[0].slot);
    solution *solved = e ? e->solution : NULL;
    for (uint32_t i = 0; i < job->count && s->count > 0; i++)
        if (entry_of(s, job->bodies[i].slot)) drop(s, entry_of(s, job->bodies[i].slot));
    if (!solved || !vl_job_inputs(world, job, world->scratch, &s->inputs) ||
        s->inputs.count != solved->inputs.count ||
        memcmp(s->inputs.items, solved->inputs.items, s->inputs.count) != 0)
        return NULL;
    swap_notices(solved);
    return &solved->island;
}

vl_island *vl_toi_solve_job(vl_world *world, uint32_t index)
{
    const vl_island_job *job = &world->ccd->island->jobs.items[index];
    vl_island *island = take_solution(world, job);
    if (island) {
        world->ccd->speculation->spent -= CREDIT_PER_USE;
        return island;
    }
    if (job->has_joints && vl_pool_workers(world->pool) > 1) {
        speculate(world, index);
        island = take_solution(world, job);
    }
    if (island) return island;
    vl_island_worker *worker = world->body_work->island_workers;
    vl_job_solve(job, &worker->island, worker);
    return &worker->island;
}
