#include "world/continuous/forecast.h"

#include "world/continuous/encounter.h"
#include "world/continuous/linkage.h"
#include "world/continuous/sensors.h"

enum { BODIES_PER_TASK = 32, NEIGHBOURS_AT_ONCE = 32, MOST_STRAYS = 256, KEPT_IMPACTS = 16 };

// Crossings are looked for from whichever side has less to do.
static bool sensors_are_few(const vl_world *world)
{
    return world->state->continuous->sensors.count * 8 < world->state->bodies->moving.count;
}

static bool seeks_crossings(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    if (world->state->continuous->sensors.count == 0) return false;
    return sensors_are_few(world) ? body->is_sensor : body->moving;
}

// False if nothing has changed for the two, or if the scan of the other has them in hand.
static bool watches_crossing(const vl_scan *s, uint32_t other)
{
    if (!s->first) return true;
    const bool moves = vl_body_at(s->world, s->slot)->moving || vl_body_at(s->world, other)->moving;
    return moves && !(other < s->slot && seeks_crossings(s->world, other));
}

static bool is_unswept(const vl_world *world, uint32_t slot)
{
    const vl_course *course = vl_course_find(world, slot);
    return course && course->unswept;
}

static bool visit_neighbour(void *context, uint32_t other)
{
    const vl_scan *s = context;
    const vl_world *world = s->world;
    if (other == s->slot || is_unswept(world, other)) return true;
    vl_forecast entry;
    if (!vl_body_at(world, s->slot)->is_sensor && !vl_body_at(world, other)->is_sensor) {
        if (!s->impacts) return true;
        const uint32_t contact = vl_contact_find(world, s->slot, other);
        vl_forecast_encounter(s, other, contact == VL_NONE ? NULL : vl_contact_at(world, contact));
    } else if (s->crossings && watches_crossing(s, other) &&
               vl_forecast_entry(world, s->slot, other, s->time, &entry)) {
        *vl_array_push(s->arena, s->found) = entry;
    }
    return true;
}

// Picks out the near ones first, with no branch, so that they all come from memory together.
static void scan_neighbours(vl_scan *s, vl_aabb bounds, const vl_neighbour *all, uint32_t count)
{
    const vl_world *world = s->world;
    vl_neighbour near[NEIGHBOURS_AT_ONCE];
    uint32_t near_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        near[near_count] = all[i];
        near_count += vl_aabb_overlaps(bounds, vl_body_at(world, all[i].slot)->bounds);
    }
    for (uint32_t i = 0; i < near_count; i++) {
        const vl_body *body = vl_body_at(world, near[i].slot);
        vl_prefetch_contact(vl_contact_at(world, near[i].end >> 1));
        vl_prefetch(body, offsetof(vl_body, bounds));
        vl_prefetch_path(world, body);
    }
    for (uint32_t i = 0; i < near_count; i++)
        if (!is_unswept(world, near[i].slot))
            vl_forecast_encounter(s, near[i].slot, vl_contact_at(world, near[i].end >> 1));
}

// Bodies that keep to their rooms can meet only those that they have contacts with, and strays.
static void scan_contacts(vl_scan *s, vl_aabb bounds)
{
    const vl_world *world = s->world;
    const vl_body *body = vl_body_at(world, s->slot);
    for (uint32_t i = 0; i < body->neighbours.count; i += NEIGHBOURS_AT_ONCE)
        scan_neighbours(s, bounds, body->neighbours.items + i,
                        vl_min(body->neighbours.count - i, NEIGHBOURS_AT_ONCE));
    const vl_continuous_work *work = world->continuous_work;
    for (uint32_t i = 0; i < work->strays.count; i++) {
        const vl_stray *stray = &work->strays.items[i];
        if (vl_aabb_overlaps(bounds, stray->bounds) &&
            stray->version == vl_course_version(world, stray->slot) &&
            vl_contact_find(world, s->slot, stray->slot) == VL_NONE)
            visit_neighbour(s, stray->slot);
    }
}

static bool needs_tree(const vl_world *world, uint32_t slot, bool crossings)
{
    const vl_body *body = vl_body_at(world, slot);
    return (crossings && world->state->continuous->sensors.count > 0) ||
           world->state->bodies->leaving.count > 0 ||
           world->continuous_work->strays.count > MOST_STRAYS ||
           !vl_aabb_contains(body->room, body->bounds);
}

static vl_forecast renewal(const vl_world *world, uint32_t slot, double time)
{
    const uint32_t version = vl_course_version(world, slot);
    return (vl_forecast){
        VL_FORECAST_RENEWAL, {slot, slot}, {version, version}, .impact.time = time};
}

// A body's first impact makes the rest stale, so of many only the earliest few are kept. In case
// those come to nothing, it is to be swept again by then.
static void keep_earliest(const vl_scan *s, uint32_t first)
{
    vl_forecasts *found = s->found;
    if (found->count - first <= KEPT_IMPACTS || !vl_can_yield(s->world, s->slot)) return;
    double times[KEPT_IMPACTS + 1];
    uint32_t known = 0, kept = first;
    for (uint32_t i = first; i < found->count; i++) {
        if (found->items[i].kind != VL_FORECAST_IMPACT) continue;
        uint32_t place = known;
        for (; place > 0 && times[place - 1] > found->items[i].impact.time; place--)
            times[place] = times[place - 1];
        times[place] = found->items[i].impact.time;
        known += known < KEPT_IMPACTS;
    }
    if (known < KEPT_IMPACTS) return;
    const double until = times[KEPT_IMPACTS - 1];
    for (uint32_t i = first; i < found->count; i++)
        if (found->items[i].kind != VL_FORECAST_IMPACT || found->items[i].impact.time <= until)
            found->items[kept++] = found->items[i];
    if (kept == found->count) return;
    found->items[kept++] = renewal(s->world, s->slot, until);
    found->count = kept;
}

static void run_scan(vl_scan *s)
{
    const vl_world *world = s->world;
    s->track = vl_track_of(world, s->slot, s->time);
    const vl_aabb bounds = vl_aabb_grown(vl_body_bounds(world, s->slot), VL_PART_GAP);
    const double margin = s->track.stray + s->track.reach + VL_PART_GAP;
    if (!needs_tree(world, s->slot, s->crossings))
        scan_contacts(s, bounds);
    else if (s->track.travel < 2 * margin)
        vl_bodies_in_box(world, bounds, visit_neighbour, s);
    else
        vl_bodies_along(world, s->track.from, s->track.to, margin, visit_neighbour, s);
}

static void scan_stays(const vl_scan *s)
{
    vl_forecast exit;
    for (vl_stay_walk w = vl_stays_of(s->world, s->slot); vl_next_stay(s->world, &w);)
        if (watches_crossing(s, w.other) && vl_forecast_exit(s->world, w.stay, s->time, &exit))
            *vl_array_push(s->arena, s->found) = exit;
}

// Queues the work's forecasts from `first` on.
static void queue_forecasts(vl_world *world, uint32_t first)
{
    vl_continuous_work *work = world->continuous_work;
    for (uint32_t i = first; i < work->forecasts.count; i++) {
        const vl_forecast *forecast = &work->forecasts.items[i];
        if (forecast->kind == VL_FORECAST_PARTING) {
            const vl_pair pair = {forecast->slots[0], forecast->slots[1]};
            vl_touch_of(world, pair)->parted = forecast->impact.parted;
            continue;
        }
        const vl_heap_item item = {forecast->impact.time, vl_body_serial(world, forecast->slots[0]),
                                   vl_body_serial(world, forecast->slots[1]), i};
        vl_heap_push(world->scratch, &work->queue, item);
    }
}

static void scan_first(const vl_world *world, uint32_t slot, bool impacts, bool crossings,
                       int worker)
{
    if (!impacts && !crossings) return;
    vl_scan s = {world,
                 slot,
                 .impacts = impacts,
                 .crossings = crossings,
                 .first = true,
                 .arena = world->worker_scratch[worker],
                 .found = &world->continuous_work->workers[worker].forecasts};
    const uint32_t first = s.found->count;
    run_scan(&s);
    keep_earliest(&s, first);
    if (crossings) scan_stays(&s);
}

static bool all_seek_crossings(const vl_world *world)
{
    return world->state->continuous->sensors.count > 0 && !sensors_are_few(world);
}

bool vl_may_have_forecasts(const vl_world *world, const vl_body *body)
{
    return body->first_joint != VL_NONE || all_seek_crossings(world) ||
           vl_seeks_impacts(world, body->slot);
}

// Each of these needs what the one before it has fetched, so they are made one scan apart.
VL_PREFETCHING void prefetch_scans(const vl_world *world, const uint32_t *next, uint32_t left)
{
    if (left > 2) vl_prefetch(vl_body_at(world, next[2]), offsetof(vl_body, velocity));
    if (left > 1) {
        const vl_body *body = vl_body_at(world, next[1]);
        for (uint32_t i = 0; i < body->neighbours.count && i < NEIGHBOURS_AT_ONCE; i += 8)
            __builtin_prefetch(&body->neighbours.items[i]);
        vl_prefetch_path(world, body);
    }
    if (left > 0) {
        const vl_body *body = vl_body_at(world, next[0]);
        for (uint32_t i = 0; i < body->neighbours.count && i < NEIGHBOURS_AT_ONCE; i++)
            __builtin_prefetch(&vl_body_at(world, body->neighbours.items[i].slot)->bounds);
    }
}

static void scan_moving(void *context, uint32_t begin, uint32_t end, int worker)
{
    const vl_world *world = context;
    const vl_indices *scanned = &world->body_work->scanned;
    vl_forecasts *found = &world->continuous_work->workers[worker].forecasts;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t slot = scanned->items[i];
        prefetch_scans(world, &scanned->items[i + 1], scanned->count - i - 1);
        if (vl_whirls_on_joints(world, slot))
            *vl_array_push(world->worker_scratch[worker], found) = renewal(world, slot, 0);
        scan_first(world, slot, vl_seeks_impacts(world, slot), all_seek_crossings(world), worker);
    }
}

static void scan_sensors(void *context, uint32_t begin, uint32_t end, int worker)
{
    const vl_world *world = context;
    for (uint32_t i = begin; i < end; i++)
        scan_first(world, world->state->continuous->sensors.items[i], false, true, worker);
}

void vl_forecast_all(vl_world *world)
{
    vl_continuous_work *work = world->continuous_work;
    work->forecasts.count = work->found_count = 0;
    vl_bodies_index(world);
    vl_pool_run(world->pool, world->body_work->scanned.count, BODIES_PER_TASK, scan_moving, world);
    if (sensors_are_few(world))
        vl_pool_run(world->pool, world->state->continuous->sensors.count, 1, scan_sensors, world);
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++) {
        vl_forecasts *found = &work->workers[worker].forecasts;
        for (uint32_t i = 0; i < found->count; i++)
            *vl_array_push(world->scratch, &work->forecasts) = found->items[i];
        found->count = 0;
    }
    queue_forecasts(world, 0);
}

// A parting that was still to come may never happen on the new path.
static void renew_touches(vl_world *world, uint32_t slot, double time)
{
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        vl_touch *touch =
            w.contact->touching ? vl_touch_find(world, vl_pair_of(world, slot, w.other)) : NULL;
        if (touch && touch->parted > time) touch->parted = INFINITY;
    }
}

void vl_forecast_body(vl_world *world, uint32_t slot, double time)
{
    vl_forecasts *forecasts = &world->continuous_work->forecasts;
    const uint32_t first = forecasts->count;
    vl_course_find(world, slot)->unswept = false;
    renew_touches(world, slot, time);
    if (needs_tree(world, slot, true)) vl_bodies_index(world);
    vl_scan s = {world, slot, time, true, true, .arena = world->scratch, .found = forecasts};
    run_scan(&s);
    world->continuous_work->found_count += forecasts->count - first;
    keep_earliest(&s, first);
    scan_stays(&s);
    const double adrift = time + vl_joints_hold_for(world, slot, time);
    if (adrift < world->dt && !vl_course_is_held(world, slot))
        *vl_array_push(world->scratch, forecasts) = renewal(world, slot, adrift);
    queue_forecasts(world, first);
}

void vl_forecast_pair(vl_world *world, vl_pair pair, double time)
{
    vl_forecasts *forecasts = &world->continuous_work->forecasts;
    const uint32_t first = forecasts->count;
    vl_scan s = {world,
                 pair.a,
                 time,
                 .impacts = true,
                 .track = vl_track_of(world, pair.a, time),
                 .arena = world->scratch,
                 .found = forecasts};
    visit_neighbour(&s, pair.b);
    queue_forecasts(world, first);
}

void vl_forecast_after_crossing(vl_world *world, const vl_forecast *crossing)
{
    const vl_stay stay = {.link.bodies = {crossing->slots[0], crossing->slots[1]}};
    const double time = crossing->impact.time;
    vl_forecasts *forecasts = &world->continuous_work->forecasts;
    vl_forecast next;
    if (crossing->kind == VL_FORECAST_ENTRY
            ? vl_forecast_exit(world, &stay, time, &next)
            : vl_forecast_entry(world, crossing->slots[0], crossing->slots[1], time, &next)) {
        *vl_array_push(world->scratch, forecasts) = next;
        queue_forecasts(world, forecasts->count - 1);
    }
}

bool vl_next_forecast(vl_world *world, double until, vl_forecast *forecast)
{
    vl_continuous_work *work = world->continuous_work;
    while (work->queue.count > 0 && work->queue.items[0].time <= until) {
        *forecast = work->forecasts.items[vl_heap_pop(&work->queue).value];
        if (forecast->versions[0] == vl_course_version(world, forecast->slots[0]) &&
            forecast->versions[1] == vl_course_version(world, forecast->slots[1]))
            return true;
    }
    return false;
}
