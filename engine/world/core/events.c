#include "world/core/events.h"

#include "base/sort.h"
#include "world/core/lifetime.h"

/// The value of a queued key has the place of its handler above these bits.
enum { VALUE_BITS = 28, VALUE_MASK = (1 << VALUE_BITS) - 1, MAX_HANDLERS = 1 << (32 - VALUE_BITS) };

/// What was reported. Each kind of event uses the fields that it needs.
typedef struct report {
    vl_hit hit;
    bool entering;
    vl_ending reason;
    vl_bound bound;
} report;

typedef struct vl_events {
    vl_heap queue; ///< In no order until vl_events_sort().
    bool is_sorted;
    vl_array(vl_heap_item) sorted; ///< Moved out of the queue by vl_events_sort().
    uint32_t next_sorted;
    vl_array(uint64_t) keys;
    vl_heap coming; ///< Empty between calls of vl_visit_coming_events().
    vl_heap_item current;
    vl_event_handler *handlers[MAX_HANDLERS]; ///< As they were first scheduled.
    vl_array(report) reports;
} vl_events;

void vl_events_create(vl_world *world)
{
    world->events = vl_arena_new(world->scratch, sizeof(vl_events));
}

void vl_events_clear(vl_world *world)
{
    vl_events *events = world->events;
    events->queue.count = events->reports.count = 0;
    events->is_sorted = false;
    events->sorted.count = events->next_sorted = 0;
    events->current = (vl_heap_item){0};
    world->moment = 0;
}

void vl_schedule(vl_world *world, vl_heap_item key, vl_event_handler *handle)
{
    VL_ASSERT(world->listener && !isnan(key.time) && vl_pool_is_outside_task(world->pool));
    vl_events *events = world->events;
    uint32_t place = 0;
    while (events->handlers[place] && events->handlers[place] != handle)
        place++;
    VL_ASSERT(place < MAX_HANDLERS - 1);
    if (key.value > VALUE_MASK) vl_out_of_memory();
    events->handlers[place] = handle;
    key.value |= place << VALUE_BITS;
    if (events->is_sorted)
        vl_heap_push(world->scratch, &events->queue, key);
    else
        *vl_array_push(world->scratch, &events->queue) = key;
}

static vl_event_handler *handler_of(const vl_events *events, uint32_t value)
{
    return events->handlers[value >> VALUE_BITS];
}

// The sort is by time alone, to 32 bits. Of events that tie in that, all but one go back into the
// heap, which compares whole keys.
void vl_events_sort(vl_world *world)
{
    vl_events *events = world->events;
    vl_heap *queue = &events->queue;
    const uint32_t count = queue->count;
    VL_ASSERT(!events->is_sorted);
    events->is_sorted = true;
    if (count == 0) return;
    vl_array_resize(world->scratch, &events->keys, 2 * count);
    vl_array_resize(world->scratch, &events->sorted, count);
    uint64_t *keys = events->keys.items;
    const double scale = UINT32_MAX / world->dt;
    for (uint32_t i = 0; i < count; i++)
        keys[i] =
            (uint64_t)vl_clamp(queue->items[i].time * scale, 0, UINT32_MAX) << VL_RANK_SHIFT | i;
    vl_sort_keys(keys, keys + count, count);
    vl_heap_item *sorted = events->sorted.items;
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = queue->items[(uint32_t)keys[i]];
    queue->count = 0;
    events->sorted.count = 1;
    for (uint32_t i = 1; i < count; i++) {
        if (keys[i] >> VL_RANK_SHIFT == keys[i - 1] >> VL_RANK_SHIFT)
            vl_heap_push(world->scratch, queue, sorted[i]);
        else
            sorted[events->sorted.count++] = sorted[i];
    }
}

const vl_heap_item *vl_next_event(const vl_world *world)
{
    const vl_events *events = world->events;
    const vl_heap_item *queued = events->queue.count > 0 ? events->queue.items : NULL;
    if (events->next_sorted == events->sorted.count) return queued;
    const vl_heap_item *sorted = &events->sorted.items[events->next_sorted];
    return queued && vl_heap_precedes(queued, sorted) ? queued : sorted;
}

void vl_handle_next_event(vl_world *world)
{
    vl_events *events = world->events;
    VL_ASSERT(events->is_sorted);
    events->current = vl_next_event(world) == events->queue.items
                          ? vl_heap_pop(&events->queue)
                          : events->sorted.items[events->next_sorted++];
    world->moment = vl_max(events->current.time, world->moment);
    handler_of(events, events->current.value)(world, events->current.value & VALUE_MASK);
}

uint32_t vl_peek_event(const vl_world *world, uint32_t ahead, vl_event_handler *handle)
{
    const vl_events *events = world->events;
    if (events->next_sorted + ahead >= events->sorted.count) return VL_NONE;
    const uint32_t value = events->sorted.items[events->next_sorted + ahead].value;
    return handler_of(events, value) == handle ? value & VALUE_MASK : VL_NONE;
}

uint32_t vl_event_due_now(const vl_world *world, vl_event_handler *handle)
{
    const vl_heap_item *next = vl_next_event(world);
    return next && next->time <= world->moment && handler_of(world->events, next->value) == handle
               ? next->value & VALUE_MASK
               : VL_NONE;
}

void vl_visit_coming_events(vl_world *world, vl_event_handler *handle, vl_event_handler *visit)
{
    enum { MOST = 128 };
    vl_events *events = world->events;
    vl_heap *coming = &events->coming;
    for (uint32_t i = 0; i < MOST && i < events->queue.count; i++)
        vl_heap_push(world->scratch, coming, events->queue.items[i]);
    for (uint32_t i = 0; i < MOST && events->next_sorted + i < events->sorted.count; i++)
        vl_heap_push(world->scratch, coming, events->sorted.items[events->next_sorted + i]);
    while (coming->count > 0) {
        const uint32_t value = vl_heap_pop(coming).value;
        if (handler_of(events, value) == handle) visit(world, value & VALUE_MASK);
    }
}

bool vl_event_is_past(const vl_world *world, vl_heap_item key)
{
    const vl_heap_item *now = &world->events->current;
    return key.time < world->moment || (key.time == now->time && key.first <= now->first);
}

static bool either_listens(const vl_world *world, vl_id a, vl_id b, vl_listens to)
{
    return (vl_entity_properties(world, a)->listens | vl_entity_properties(world, b)->listens) & to;
}

bool vl_any_hit_is_heard(const vl_world *world)
{
    const vl_listener *listener = world->listener;
    return (listener->hit && (listener->every_hit || listener->watched_hits > 0)) ||
           world->state->listening_archetypes > 0;
}

bool vl_hit_is_handled(const vl_world *world, vl_id entity, vl_id other)
{
    return world->listener->hit &&
           (world->listener->every_hit || either_listens(world, entity, other, VL_LISTENS_HIT));
}

static bool hit_is_heard(const vl_world *world, const vl_hit *hit)
{
    return (world->listener->hit && world->listener->watched_hits > 0) ||
           vl_hit_is_handled(world, hit->entity, hit->other);
}

static bool crossing_is_heard(const vl_world *world, const vl_hit *hit)
{
    return world->listener->crossing &&
           either_listens(world, hit->entity, hit->other, VL_LISTENS_CROSSING);
}

void vl_notify_hit(vl_world *world, vl_hit hit, vl_reply replies[2])
{
    if (!hit_is_heard(world, &hit)) return;
    hit.time += vl_step_start(world);
    world->listener->hit(world->listener->context, &hit, replies);
}

void vl_notify_crossing(vl_world *world, vl_hit hit, bool entering)
{
    if (!crossing_is_heard(world, &hit)) return;
    hit.time += vl_step_start(world);
    world->listener->crossing(world->listener->context, &hit, entering);
}

void vl_notify_ending(vl_world *world, vl_id entity, vl_ending reason)
{
    if (world->listener->ending) world->listener->ending(world->listener->context, entity, reason);
    if (vl_entity_alive(world, entity)) vl_entity_end(world, entity);
}

static bool both_alive(const vl_world *world, const vl_hit *hit)
{
    return vl_entity_alive(world, hit->entity) && vl_entity_alive(world, hit->other);
}

static void handle_hit(vl_world *world, uint32_t index)
{
    const vl_hit hit = world->events->reports.items[index].hit;
    if (both_alive(world, &hit)) vl_notify_hit(world, hit, (vl_reply[2]){0});
}

static void handle_crossing(vl_world *world, uint32_t index)
{
    const report r = world->events->reports.items[index];
    if (both_alive(world, &r.hit)) vl_notify_crossing(world, r.hit, r.entering);
}

static void handle_separation(vl_world *world, uint32_t index)
{
    const vl_hit hit = world->events->reports.items[index].hit;
    if (both_alive(world, &hit))
        world->listener->separation(world->listener->context, hit.entity, hit.other);
}

static void handle_joint(vl_world *world, uint32_t index)
{
    const vl_id joint = world->events->reports.items[index].hit.entity;
    world->listener->joint_broke(world->listener->context, joint);
}

static void handle_ending(vl_world *world, uint32_t index)
{
    const report r = world->events->reports.items[index];
    if (!vl_entity_alive(world, r.hit.entity)) return;
    const vl_entity *entity = vl_entity_at(world, r.hit.entity.index);
    const bool extended =
        r.reason == VL_ENDED_BY_LIFETIME && vl_lifetime_end(world, entity) > r.hit.time;
    if (!extended) vl_notify_ending(world, r.hit.entity, r.reason);
}

static void handle_bound(vl_world *world, uint32_t index)
{
    static const char *const texts[] = {
        [VL_BOUND_IMPACTS] = "had more impacts than one step can follow, and was held for the rest "
                             "of it",
        [VL_BOUND_SUBSTEPS] = "moved more finely than one step can follow, and was held for the "
                              "rest of it",
        [VL_BOUND_CROSSINGS] = "crossed more sensors than one step can follow; the rest waited",
        [VL_BOUND_CROWD] = "overlaps so many others that some were passed over for a step",
        [VL_BOUND_FLIGHT] = "had more hits than one step can follow, and was held for the rest of "
                            "it",
        [VL_BOUND_SPAWNS] = "is in a chain of handlers that spawn without time passing; the rest "
                            "of the chain waited for the next step",
    };
    const report r = world->events->reports.items[index];
    world->listener->bound(world->listener->context, r.hit.entity, texts[r.bound]);
}

static void queue_report(vl_world *world, report r, uint64_t first, uint64_t second,
                         vl_event_handler *handle)
{
    const uint32_t index = world->events->reports.count;
    *vl_array_push(world->scratch, &world->events->reports) = r;
    vl_schedule(world, (vl_heap_item){r.hit.time, first, second, index}, handle);
}

static void queue_pair_report(vl_world *world, report r, vl_event_handler *handle)
{
    queue_report(world, r, vl_entity_serial(world, r.hit.entity),
                 vl_entity_serial(world, r.hit.other), handle);
}

void vl_report_hit(vl_world *world, const vl_hit *hit)
{
    world->state->counts.hits++;
    if (either_listens(world, hit->entity, hit->other, VL_LISTENS_SEPARATION))
        *vl_array_push(world->arena, &world->state->touches) = (vl_touch){hit->entity, hit->other};
    if (hit_is_heard(world, hit)) queue_pair_report(world, (report){.hit = *hit}, handle_hit);
}

void vl_report_crossing(vl_world *world, const vl_hit *hit, bool entering)
{
    if (crossing_is_heard(world, hit))
        queue_pair_report(world, (report){.hit = *hit, .entering = entering}, handle_crossing);
}

void vl_report_separation(vl_world *world, vl_touch touch)
{
    const report r = {.hit = {touch.entity, touch.other, .time = world->dt}};
    if (world->listener->separation)
        queue_report(world, r, UINT64_MAX - 1, world->events->reports.count, handle_separation);
}

void vl_report_joint_broke(vl_world *world, vl_id joint)
{
    const report r = {.hit = {.entity = joint, .time = world->dt}};
    if (world->listener->joint_broke) queue_report(world, r, UINT64_MAX, joint.index, handle_joint);
}

void vl_report_ending(vl_world *world, vl_id entity, double time, vl_ending reason)
{
    const report r = {.hit = {.entity = entity, .time = time}, .reason = reason};
    queue_report(world, r, vl_entity_serial(world, entity), UINT64_MAX, handle_ending);
}

void vl_report_bound(vl_world *world, uint32_t entity, vl_bound bound)
{
    vl_state *state = world->state;
    state->counts.held++;
    if (state->bounds_reached >> bound & 1) return;
    state->bounds_reached |= 1U << bound;
    const report r = {.hit.entity = vl_id_at(world, entity), .bound = bound};
    if (world->listener->bound) queue_report(world, r, 0, bound, handle_bound);
}
