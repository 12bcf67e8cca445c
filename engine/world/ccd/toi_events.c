#include "world/ccd/toi_events.h"

#include "world/bodies/attachments.h"
#include "world/ccd/ccd_query.h"
#include "world/ccd/sensor_events.h"

// Handing fewer to another core takes as long as doing them.
enum { CANDIDATES_PER_TASK = 4 };
enum { BOUNDS_PER_TASK = 256, BODIES_PER_TASK = 32, CANDIDATES_AT_ONCE = 1024, KEPT_IMPACTS = 16 };

static vl_toi_event resweep_event(const vl_world *world, uint32_t slot, double time)
{
    const uint32_t version = vl_ccd_path_version(world, slot);
    return (vl_toi_event){VL_EVENT_RESWEEP, {slot, slot}, {version, version}, .impact.time = time};
}

// A body's first impact makes the rest stale, so of many only the earliest few are kept, and those
// that tie with the first. In case they come to nothing, it is to be swept again by then.
static void keep_earliest(const vl_ccd_query *s, uint32_t first)
{
    vl_toi_events *found = s->found;
    if (found->count - first <= KEPT_IMPACTS || !vl_is_movable(s->world, s->slot)) return;
    double times[KEPT_IMPACTS + 1];
    uint32_t known = 0, kept = first;
    for (uint32_t i = first; i < found->count; i++) {
        if (found->items[i].kind != VL_EVENT_IMPACT) continue;
        uint32_t position = known;
        for (; position > 0 && times[position - 1] > found->items[i].impact.time; position--)
            times[position] = times[position - 1];
        times[position] = found->items[i].impact.time;
        known += known < KEPT_IMPACTS;
    }
    if (known < KEPT_IMPACTS) return;
    const double tie = vl_tie_seconds(s->world, vl_body_at(s->world, s->slot)->travel);
    const double until = vl_max(times[KEPT_IMPACTS - 1], times[0] + tie);
    for (uint32_t i = first; i < found->count; i++)
        if (found->items[i].kind != VL_EVENT_IMPACT || found->items[i].impact.time <= until)
            found->items[kept++] = found->items[i];
    if (kept == found->count) return;
    found->items[kept++] = resweep_event(s->world, s->slot, until);
    found->count = kept;
}

// Queues the work's TOI events from `first` on.
static void queue_events(vl_world *world, uint32_t first)
{
    vl_ccd *work = world->ccd;
    for (uint32_t i = first; i < work->events.count; i++) {
        const vl_toi_event *event = &work->events.items[i];
        if (event->kind == VL_EVENT_SEPARATION) {
            const vl_pair pair = {event->slots[0], event->slots[1]};
            vl_ccd_contact_of(world, pair)->parted = event->impact.parted;
            continue;
        }
        const vl_heap_item item = {event->impact.time, vl_body_serial(world, event->slots[0]),
                                   vl_body_serial(world, event->slots[1]), i};
        vl_heap_push(world->scratch, &work->queue, item);
    }
}

static void query_first(const vl_world *world, uint32_t slot, bool impacts, bool crossings,
                        int worker)
{
    if (!impacts && !crossings) return;
    vl_ccd_query s = {world,
                      slot,
                      .impacts = impacts,
                      .crossings = crossings,
                      .first = true,
                      .arena = world->worker_scratch[worker],
                      .found = &world->ccd->workers[worker].events};
    const uint32_t first = s.found->count;
    vl_ccd_query_around(&s);
    keep_earliest(&s, first);
    if (crossings) vl_ccd_query_exits(&s);
}

static bool all_seek_crossings(const vl_world *world)
{
    return vl_sensor_count(world) > 0 && !vl_sensors_are_few(world);
}

bool vl_ccd_needs_query(const vl_world *world, const vl_body *body)
{
    return all_seek_crossings(world) || vl_starts_sweeps(world, body->slot);
}

static void note_sweepers(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    const vl_world *world = context;
    const vl_sweepers *sweepers = &world->ccd->sweepers;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t slot = world->body_work->ccd_queried.items[i];
        if (!vl_starts_sweeps(world, slot)) continue;
        const uint32_t index = vl_solver_index(world, slot);
        VL_ASSERT(index > 0);
        sweepers->members.items[index] = true;
        sweepers->bounds.items[index] = vl_swept_bound_of(world, slot, 0);
    }
}

static void find_sweepers(vl_world *world)
{
    vl_sweepers *sweepers = &world->ccd->sweepers;
    const uint32_t count = world->state->bodies->moving.count + 1;
    vl_array_resize(world->scratch, &sweepers->members, count);
    vl_array_resize(world->scratch, &sweepers->bounds, count);
    memset(sweepers->members.items, 0, count * sizeof(bool));
    vl_pool_run(world->pool, world->body_work->ccd_queried.count, BOUNDS_PER_TASK, note_sweepers,
                world);
}

static void query_moving(void *context, uint32_t begin, uint32_t end, int worker)
{
    const vl_world *world = context;
    const vl_indices *ccd_queried = &world->body_work->ccd_queried;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t slot = ccd_queried->items[i];
        vl_prefetch_ccd_queries(world, &ccd_queried->items[i + 1], ccd_queried->count - i - 1);
        query_first(world, slot, vl_is_sweeper(world, slot), all_seek_crossings(world), worker);
    }
}

static void query_sensors(void *context, uint32_t begin, uint32_t end, int worker)
{
    const vl_world *world = context;
    for (uint32_t i = begin; i < end; i++)
        query_first(world, world->state->bodies->sensors->all.items[i], false, true, worker);
}

void vl_ccd_sweep_all(vl_world *world)
{
    vl_ccd *work = world->ccd;
    const uint32_t first = work->events.count;
    vl_ccd_query_prepare(world, VL_NONE);
    find_sweepers(world);
    vl_pool_run(world->pool, world->body_work->ccd_queried.count, BODIES_PER_TASK, query_moving,
                world);
    if (vl_sensors_are_few(world))
        vl_pool_run(world->pool, vl_sensor_count(world), 1, query_sensors, world);
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++) {
        vl_toi_events *found = &work->workers[worker].events;
        for (uint32_t i = 0; i < found->count; i++)
            *vl_array_push(world->scratch, &work->events) = found->items[i];
        found->count = 0;
    }
    queue_events(world, first);
}

// A separation that was predicted may never happen on the new path.
static void reset_separations(vl_world *world, uint32_t slot, double time)
{
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        vl_ccd_contact *ccd_contact =
            w.contact->touching ? vl_ccd_contact_find(world, vl_pair_of(world, slot, w.other))
                                : NULL;
        if (ccd_contact && ccd_contact->parted > time) ccd_contact->parted = INFINITY;
    }
}

static void sweep_candidates(void *context, uint32_t begin, uint32_t end, int worker)
{
    const vl_world *world = context;
    vl_ccd *work = world->ccd;
    for (vl_candidate_pair *e = work->candidates.items + begin; e < work->candidates.items + end;
         e++) {
        vl_ccd_query s = work->queries.items[e->query];
        s.arena = world->worker_scratch[worker];
        s.found = &work->workers[worker].events;
        const uint32_t first = s.found->count;
        vl_ccd_sweep_candidate(&s, e->other, e->contact);
        if (s.found->count == first) continue;
        e->found = (vl_event_range){worker, first, s.found->count - first};
    }
}

// Whatever a body with a new path needs besides its impacts.
static void finish_query(vl_world *world, const vl_ccd_query *s, uint32_t first)
{
    world->ccd->found_count += s->found->count - first;
    keep_earliest(s, first);
    vl_ccd_query_exits(s);
}

void vl_ccd_flush_sweeps(vl_world *world)
{
    vl_ccd *work = world->ccd;
    const uint32_t count = work->candidates.count;
    vl_pool_run(world->pool, count, CANDIDATES_PER_TASK, sweep_candidates, world);
    for (uint32_t query = 0, i = 0; query < work->queries.count; query++) {
        const uint32_t first = work->events.count;
        for (; i < count && work->candidates.items[i].query == query; i++) {
            const vl_event_range found = work->candidates.items[i].found;
            for (uint32_t k = found.first; k < found.first + found.count; k++)
                *vl_array_push(world->scratch, &work->events) =
                    work->workers[found.worker].events.items[k];
        }
        if (work->queries.items[query].crossings)
            finish_query(world, &work->queries.items[query], first);
        queue_events(world, first);
    }
    for (uint32_t i = 0; i < count; i++)
        work->workers[work->candidates.items[i].found.worker].events.count = 0;
    work->queries.count = work->candidates.count = 0;
}

// `other` is VL_NONE for all. Entries into sensors are queued at once, and the sweeps are deferred.
static void query_again(vl_world *world, uint32_t slot, uint32_t other, double time)
{
    vl_ccd *work = world->ccd;
    const uint32_t first = work->events.count, first_candidate = work->candidates.count;
    vl_ccd_query s = {world,
                      slot,
                      time,
                      .impacts = true,
                      .crossings = other == VL_NONE,
                      .arena = world->scratch,
                      .found = &work->events,
                      .later = &work->candidates};
    if (other == VL_NONE)
        vl_ccd_query_around(&s);
    else
        vl_ccd_query_one(&s, other);
    work->found_count += work->events.count - first;
    queue_events(world, first);
    for (uint32_t i = first_candidate; i < work->candidates.count; i++)
        work->candidates.items[i].query = work->queries.count;
    *vl_array_push(world->scratch, &work->queries) = s;
    if (work->candidates.count >= CANDIDATES_AT_ONCE) vl_ccd_flush_sweeps(world);
}

void vl_ccd_sweep_body(vl_world *world, uint32_t root, double time)
{
    for (uint32_t slot = root; slot != VL_NONE; slot = vl_next_descendant(world, root, slot)) {
        if (vl_ccd_body_of(world, slot)->absent) continue;
        vl_ccd_body_find(world, slot)->unswept = false;
        reset_separations(world, slot, time);
        vl_ccd_query_prepare(world, slot);
        query_again(world, slot, VL_NONE, time);
    }
}

void vl_ccd_sweep_pair(vl_world *world, vl_pair pair, double time)
{
    query_again(world, pair.a, pair.b, time);
}

void vl_ccd_sweep_after_crossing(vl_world *world, const vl_toi_event *crossing)
{
    const vl_sensor_overlap overlap = {.link.bodies = {crossing->slots[0], crossing->slots[1]}};
    const double time = crossing->impact.time;
    vl_toi_events *events = &world->ccd->events;
    vl_toi_event next;
    if (crossing->kind == VL_EVENT_ENTRY
            ? vl_ccd_find_exit(world, &overlap, time, &next)
            : vl_ccd_find_entry(world, crossing->slots[0], crossing->slots[1], time, &next)) {
        *vl_array_push(world->scratch, events) = next;
        queue_events(world, events->count - 1);
    }
}

void vl_ccd_queue_resweep(vl_world *world, uint32_t slot, double time)
{
    *vl_array_push(world->scratch, &world->ccd->events) = resweep_event(world, slot, time);
    queue_events(world, world->ccd->events.count - 1);
}

void vl_ccd_queue_notice(vl_world *world, const vl_island_notice *notice)
{
    vl_ccd *work = world->ccd;
    const uint32_t *slots = notice->slots;
    *vl_array_push(world->scratch, &work->events) =
        (vl_toi_event){VL_EVENT_NOTICE,
                       {slots[0], slots[1]},
                       {vl_ccd_path_version(world, slots[0]), vl_ccd_path_version(world, slots[1])},
                       .impact.time = notice->hit.time,
                       .notice = work->notices.count};
    *vl_array_push(world->scratch, &work->notices) = *notice;
    queue_events(world, work->events.count - 1);
}

double vl_ccd_next_time(vl_world *world)
{
    vl_ccd *work = world->ccd;
    for (; work->queue.count > 0; vl_heap_pop(&work->queue)) {
        const vl_toi_event *event = &work->events.items[work->queue.items[0].value];
        if (event->versions[0] == vl_ccd_path_version(world, event->slots[0]) &&
            event->versions[1] == vl_ccd_path_version(world, event->slots[1]))
            return event->impact.time;
    }
    return INFINITY;
}

vl_toi_event vl_take_toi_event(vl_world *world)
{
    return world->ccd->events.items[vl_heap_pop(&world->ccd->queue).value];
}
