#include "world/continuous/forecast.h"

#include "world/bodies/contact.h"
#include "world/continuous/sensors.h"

enum { BODIES_PER_TASK = 64, PRESSES_PER_DOUBLING = 16 };

// Lengths in metres, for vl_impact_rules. Small bodies get less, in proportion.
#define GRAZE 0.0002
#define SINK 0.0002
/// The most that resting in the floor adds to a graze.
#define MOST_SUNK 0.005
/// A body that moves less than this in a step has no bounce to speak of.
#define CREEP 0.0001

/// What is left of a body's path, in outline.
typedef struct track {
    vl_vec3 from, to; ///< Of its centre.
    double margin;    ///< All of it stays this near to a point that goes evenly between them.
    double travel;    ///< Of its surface, in a whole step at its greatest speed.
} track;

/// One body being swept against all that is near it.
typedef struct scan {
    const vl_world *world;
    uint32_t slot;
    double time;
    bool impacts, crossings; ///< What to look for.
    bool first;              ///< As the step begins, when other bodies have scans of their own.
    track track;
    vl_arena *arena;
    vl_forecasts *found;
} scan;

static double segment_travel(const vl_world *world, const vl_body *body, const vl_segment *segment)
{
    const vl_vec3 final = vl_arc_velocity(&segment->centre, segment->end - segment->begin);
    const vl_vec3 initial = segment->centre.velocity;
    const vl_vec3 greater = vl_dot(final, final) > vl_dot(initial, initial) ? final : initial;
    return vl_surface_travel(greater, segment->spin, body->lever, world->dt);
}

static double travel_of(const vl_world *world, uint32_t slot, double time)
{
    const vl_body *body = vl_body_at(world, slot);
    const vl_segment *segments = world->state->bodies->segments.items;
    double travel = 0;
    for (uint32_t i = body->segment_count; i-- > 0;) {
        const vl_segment *segment = &segments[body->first_segment + i];
        travel = vl_max(travel, segment_travel(world, body, segment));
        if (segment->begin <= time) break;
    }
    return travel;
}

static track track_of(const vl_world *world, uint32_t slot, double time)
{
    const vl_body *body = vl_body_at(world, slot);
    vl_segment still;
    const vl_path path = vl_body_path(world, slot, &still);
    const vl_segment *first = vl_path_segment(path, time), *last = &path.segments[path.count - 1];
    track t = {vl_arc_position(&first->centre, time - first->begin),
               vl_arc_position(&last->centre, last->end - last->begin),
               .travel = travel_of(world, slot, time)};
    for (const vl_segment *s = first; s <= last; s++) {
        double stray = 0;
        for (int end = 0; end < 2 && first != last; end++) {
            const double when = vl_max(end ? s->end : s->begin, time);
            const vl_vec3 even = vl_lerp(t.from, t.to, (when - time) / (world->dt - time));
            stray = vl_max(stray, vl_distance(vl_arc_position(&s->centre, when - s->begin), even));
        }
        t.margin = vl_max(t.margin, stray + vl_length(vl_arc_sag(&s->centre, s->end - s->begin)));
    }
    t.margin += vl_max(body->lever, body->profile->reach) + VL_PART_GAP;
    return t;
}

static bool tracks_meet(const track *a, const track *b)
{
    const vl_vec3 start = vl_sub(a->from, b->from), run = vl_sub(vl_sub(a->to, b->to), start);
    const double along = -vl_dot(start, run), square = vl_dot(run, run);
    const double fraction = along <= 0 ? 0 : (along >= square ? 1 : along / square);
    return vl_length(vl_add_scaled(start, run, fraction)) <= a->margin + b->margin;
}

static bool may_be_bouncy(const vl_world *world)
{
    return world->state->continuous->has_restitution || world->state->contact_rules.count > 0;
}

// Whether the body is the cause of any sweep. It is enough that one of each swept pair is.
static bool seeks_impacts(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    if (body->withheld) return true;
    if (body->segment_count == 0 || world->state->bodies->dynamic_count == 0) return false;
    const double travel = travel_of(world, slot, 0);
    const bool lively = vl_is_fast(travel, world->state->continuous->least_inner) ||
                        (travel > CREEP && may_be_bouncy(world));
    return lively && body->profile->traits.continuous && !vl_body_is_sensor(body);
}

// Crossings are looked for from whichever side has less to do.
static bool sensors_are_few(const vl_world *world)
{
    return world->state->continuous->sensors.count * 8 < world->state->bodies->moving.count;
}

static bool seeks_crossings(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    if (world->state->continuous->sensors.count == 0) return false;
    return sensors_are_few(world) ? vl_body_is_sensor(body) : body->moving;
}

// How far the solver has let the body sink into what it rests on. It must not catch on the next
// tile of the same floor.
static double sunk_depth(const vl_world *world, uint32_t slot)
{
    double depth = 0;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        if (!w.contact->touching || vl_body_at(world, w.other)->motion == VL_DYNAMIC) continue;
        const vl_patch *patches = vl_patches_of(w.contact);
        for (uint32_t i = 0; i < w.contact->patch_count; i++)
            depth = vl_max(depth, -vl_least_of(patches[i].gaps));
    }
    return vl_min(depth, MOST_SUNK);
}

// A pair that keeps pressing, like a blade that carries a ball, sinks further between impacts.
static vl_impact_rules rules_for(const vl_world *world, vl_pair pair, bool touching, bool bouncy)
{
    const double inner = vl_pair_inner(world, pair);
    const vl_touch *touch = vl_touch_find(world, pair);
    const int doublings = touch ? (int)vl_min(touch->presses, 256) / PRESSES_PER_DOUBLING : 0;
    const bool fixed = vl_body_at(world, pair.b)->motion != VL_DYNAMIC;
    return (vl_impact_rules){.touching = touching,
                             .part_gap = VL_PART_GAP,
                             .graze =
                                 vl_min(GRAZE, inner / 8) + (fixed ? sunk_depth(world, pair.a) : 0),
                             .sink = vl_min(vl_min(SINK, inner / 16) * (1 << doublings), inner / 8),
                             .allowance = bouncy ? 0 : inner / 4,
                             .deepest = inner * VL_DEEPEST};
}

static bool can_yield(const vl_world *world, uint32_t slot)
{
    return vl_body_at(world, slot)->motion == VL_DYNAMIC && !vl_course_is_held(world, slot);
}

static void sweep_pair(const scan *s, vl_forecast forecast, const vl_impact_rules *rules)
{
    vl_segment stills[2];
    const vl_mover a = vl_mover_of(s->world, forecast.slots[0], &stills[0]);
    const vl_mover b = vl_mover_of(s->world, forecast.slots[1], &stills[1]);
    forecast.impact = vl_first_impact(&a, &b, s->time, s->world->dt, rules);
    forecast.sink = rules->sink;
    forecast.kind = VL_FORECAST_IMPACT;
    if (forecast.impact.kind != VL_NO_IMPACT) *vl_array_push(s->arena, s->found) = forecast;
    forecast.kind = VL_FORECAST_PARTING;
    if (forecast.impact.parted < INFINITY) *vl_array_push(s->arena, s->found) = forecast;
}

static void forecast_impact(const scan *s, vl_forecast forecast, double travel)
{
    const vl_world *world = s->world;
    const vl_pair pair = {forecast.slots[0], forecast.slots[1]};
    const vl_touch *touch = vl_touch_find(world, pair);
    if (touch && touch->crushing) return;

    const uint32_t contact = vl_contact_find(world, pair.a, pair.b);
    const bool withheld = contact != VL_NONE && vl_contact_at(world, contact)->withheld;
    const bool touching = vl_is_touching(world, pair, s->time);
    const vl_traits *a = &vl_body_at(world, pair.a)->profile->traits;
    const vl_traits *b = &vl_body_at(world, pair.b)->profile->traits;
    const bool continuous = a->continuous && b->continuous;
    forecast.kind = VL_FORECAST_CONTACT;
    if (s->first && withheld && (touching || !continuous))
        *vl_array_push(s->arena, s->found) = forecast;

    const bool bouncy = may_be_bouncy(world) && vl_world_mix(world, a, b).restitution > 0;
    const bool fast = vl_is_fast(travel, vl_pair_inner(world, pair));
    if (!continuous || !(withheld || fast || (bouncy && travel > CREEP && !(touching && s->first))))
        return;
    const vl_impact_rules rules = rules_for(world, pair, touching, bouncy);
    sweep_pair(s, forecast, &rules);
}

// A fast body can leave its owner and be back within the step. Ticks will do for a slow one.
static void forecast_release(const scan *s, vl_forecast forecast)
{
    vl_segment stills[2];
    const vl_mover a = vl_mover_of(s->world, forecast.slots[0], &stills[0]);
    const vl_mover b = vl_mover_of(s->world, forecast.slots[1], &stills[1]);
    forecast.kind = VL_FORECAST_RELEASE;
    if (vl_first_parting(&a, &b, s->time, s->world->dt, &forecast.impact.time,
                         &forecast.impact.gap))
        *vl_array_push(s->arena, s->found) = forecast;
}

static void forecast_solids(const scan *s, uint32_t other)
{
    const vl_world *world = s->world;
    if (!can_yield(world, s->slot) && !can_yield(world, other)) return;
    const track others = track_of(world, other, s->time);
    if (!tracks_meet(&s->track, &others)) return;
    if (s->first && other < s->slot && seeks_impacts(world, other)) return;
    const vl_pair pair = vl_pair_of(world, s->slot, other);
    const vl_forecast forecast = {
        .slots = {pair.a, pair.b},
        .versions = {vl_course_version(world, pair.a), vl_course_version(world, pair.b)}};
    const double travel = vl_max(s->track.travel, others.travel);
    if (vl_bodies_collide(world, pair.a, pair.b))
        forecast_impact(s, forecast, travel);
    else if ((vl_is_leaving(world, pair.a, pair.b) || vl_is_leaving(world, pair.b, pair.a)) &&
             vl_is_fast(travel, vl_pair_inner(world, pair)))
        forecast_release(s, forecast);
}

// False if nothing has changed for the two, or if the scan of the other has them in hand.
static bool watches_crossing(const scan *s, uint32_t other)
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
    const scan *s = context;
    const vl_world *world = s->world;
    if (other == s->slot || is_unswept(world, other)) return true;
    vl_forecast entry;
    if (!vl_body_is_sensor(vl_body_at(world, s->slot)) &&
        !vl_body_is_sensor(vl_body_at(world, other))) {
        if (s->impacts) forecast_solids(s, other);
    } else if (s->crossings && watches_crossing(s, other) &&
               vl_forecast_entry(world, s->slot, other, s->time, &entry)) {
        *vl_array_push(s->arena, s->found) = entry;
    }
    return true;
}

static void run_scan(scan *s)
{
    const vl_world *world = s->world;
    s->track = track_of(world, s->slot, s->time);
    const vl_aabb bounds = vl_aabb_grown(vl_body_bounds(world, s->slot), VL_PART_GAP);
    if (s->track.travel < 2 * s->track.margin)
        vl_bodies_in_box(world, bounds, visit_neighbour, s);
    else
        vl_bodies_along(world, s->track.from, s->track.to, s->track.margin, visit_neighbour, s);
}

static void scan_stays(const scan *s)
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
    scan s = {world,
              slot,
              .impacts = impacts,
              .crossings = crossings,
              .first = true,
              .arena = world->worker_scratch[worker],
              .found = &world->continuous_work->workers[worker].forecasts};
    run_scan(&s);
    if (crossings) scan_stays(&s);
}

static void scan_moving(void *context, uint32_t begin, uint32_t end, int worker)
{
    const vl_world *world = context;
    const bool crossings = world->state->continuous->sensors.count > 0 && !sensors_are_few(world);
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t slot = world->state->bodies->moving.items[i];
        scan_first(world, slot, seeks_impacts(world, slot), crossings, worker);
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
    work->forecasts.count = 0;
    vl_bodies_index(world);
    vl_pool_run(world->pool, world->state->bodies->moving.count, BODIES_PER_TASK, scan_moving,
                world);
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
    vl_bodies_index(world);
    scan s = {world, slot, time, true, true, .arena = world->scratch, .found = forecasts};
    run_scan(&s);
    scan_stays(&s);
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
