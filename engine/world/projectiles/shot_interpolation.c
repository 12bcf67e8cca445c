// Where the projectiles were during the last tick, read from their flown segments.
#include <string.h>

#include "base/cache.h"
#include "world/bodies/bodies.h"
#include "world/core/past_steps.h"
#include "world/projectiles/work.h"

static void place_on(const vl_flown_segment *flown, double time, vl_interpolated *out)
{
    out->pose.position = vl_arc_position(&flown->arc, time - flown->begin);
    out->velocity = vl_sub(vl_arc_velocity(&flown->arc, time - flown->begin), flown->bias);
    out->heading = out->velocity;
    out->asleep &= vl_length(out->velocity) < 1e-6;
}

static void place_on_host(const vl_world *world, const vl_extras *extras, double time,
                          vl_interpolated *out)
{
    const uint32_t slot = vl_entity_at(world, extras->stuck.host.index)->slot;
    const vl_pose host = vl_body_interpolate(world, slot, time).pose;
    out->pose = vl_pose_mul(host, extras->stuck.pose);
    out->heading = vl_rotate(host.rotation, extras->stuck.heading);
}

static bool has_jumped(const vl_flown_segment *last, vl_vec3 position)
{
    return vl_distance(vl_arc_position(&last->arc, last->end - last->begin), position) > 1e-6;
}

// Most steps are never drawn, so their bounces are left where the workers put them.
static void link_bounces(const vl_world *world)
{
    vl_projectile_work *work = world->projectile_work;
    if (work->are_bounces_linked) return;
    work->are_bounces_linked = true;
    work->past_bounces.count = 0;
    vl_array_resize(world->scratch, &work->last_bounces, work->flights.count);
    memset(work->last_bounces.items, 0xff, work->last_bounces.count * sizeof(uint32_t));
    for (int w = 0; w < vl_pool_workers(world->pool); w++) {
        for (uint32_t i = 0; i < work->workers[w]->past_bounces.count; i++) {
            vl_past_bounce bounce = work->workers[w]->past_bounces.items[i];
            bounce.previous = work->last_bounces.items[bounce.entity];
            work->last_bounces.items[bounce.entity] = work->past_bounces.count;
            *vl_array_push(world->scratch, &work->past_bounces) = bounce;
        }
    }
}

/// Goes back from the start of `fall`, through any bounces.
static void retrace(const vl_world *world, vl_flown_segment fall, double time, vl_interpolated *out)
{
    const vl_projectile_work *work = world->projectile_work;
    uint32_t last = VL_NONE;
    if (work->undisturbed && time < fall.begin && out->id.index < work->flights.count) {
        link_bounces(world);
        last = work->last_bounces.items[out->id.index];
    }
    while (last != VL_NONE && work->past_bounces.items[last].time > time) {
        const vl_past_bounce *bounce = &work->past_bounces.items[last];
        fall.arc.position = vl_arc_position(&fall.arc, bounce->time - fall.begin);
        fall.arc.velocity = bounce->velocity;
        fall.begin = bounce->time;
        last = bounce->previous;
    }
    place_on(&fall, time, out);
}

static bool place_in_last_step(const vl_world *world, uint32_t slot, double time,
                               vl_interpolated *out)
{
    const vl_projectile_work *work = world->projectile_work;
    const uint32_t index = vl_projectile_entity(world, slot);
    const vl_entity *entity = vl_entity_at(world, index);
    const vl_extras *extras = vl_extras_of(world, slot);
    const vl_vec3 velocity = vl_projectile_velocity(world, slot);
    *out = (vl_interpolated){
        .id = vl_id_at(world, index),
        .serial = entity->serial,
        .properties = &entity->archetype->properties,
        .pose = {vl_projectile_position(world, slot), vl_projectile_rotation(world, slot)},
        .velocity = velocity,
        .heading = velocity,
        .asleep = vl_projectile_asleep(world, slot),
    };
    const bool stuck = vl_is_stuck(extras);
    uint32_t flown = vl_last_flown(work, index, entity->serial);
    if (stuck && (flown == VL_NONE || work->flown_segments.items[flown].end <= time)) {
        place_on_host(world, extras, time, out);
        return true;
    }
    const vl_lane lane = vl_lane_of(world, slot);
    if (flown == VL_NONE && work->retracing && vl_can_retrace(lane.block->flags[lane.i]) &&
        entity->started < vl_world_time(world) - world->dt / 2) {
        const vl_vec3 gravity = vl_scale(world->air.gravity, lane.block->gravity_scale[lane.i]);
        const vl_arc fall = {out->pose.position, velocity, gravity, VL_ZERO};
        retrace(world, (vl_flown_segment){.arc = fall, .begin = world->dt}, time, out);
        return true;
    }
    if (flown == VL_NONE ||
        (!stuck && has_jumped(&work->flown_segments.items[flown], out->pose.position)))
        return entity->started <= vl_world_time(world);

    const vl_flown_segment *segment = &work->flown_segments.items[flown];
    while (segment->begin > time && segment->previous != VL_NONE)
        segment = &work->flown_segments.items[segment->previous];
    if (segment->begin <= time)
        place_on(segment, vl_min(time, segment->end), out);
    else if (segment->follows_bounce && work->retracing)
        retrace(world, *segment, time, out);
    else
        return false;
    if (extras)
        out->pose.rotation = vl_quat_spun(out->pose.rotation, extras->spin, time - world->dt);
    return true;
}

// `out` has it as the last step began. With no segment for that time, it was where the next one
// begins, or falling freely to there.
static void place_earlier(const vl_world *world, uint32_t slot, double time, vl_interpolated *out)
{
    const vl_entity *entity = vl_entity_at(world, out->id.index);
    const vl_segment *next = vl_past_after(world, out->id, time);
    const vl_lane lane = vl_lane_of(world, slot);
    if (!next && vl_is_stuck(lane.block->extras[lane.i]) &&
        vl_last_flown(world->projectile_work, out->id.index, entity->serial) == VL_NONE) {
        place_on_host(world, lane.block->extras[lane.i], time, out);
        return;
    }
    vl_flown_segment flown = {.arc = {out->pose.position, out->velocity, VL_ZERO, VL_ZERO}};
    if (next) flown = (vl_flown_segment){.arc = next->centre, .begin = next->begin};
    if (time < flown.begin && world->projectile_work->retracing && !vl_is_zero(flown.arc.velocity))
        flown.arc.acceleration = vl_scale(world->air.gravity, lane.block->gravity_scale[lane.i]);
    else
        time = vl_max(time, flown.begin);
    if (next || time < 0) place_on(&flown, time, out);
}

bool vl_projectile_interpolate(const vl_world *world, uint32_t slot, double time,
                               vl_interpolated *out)
{
    if (!place_in_last_step(world, slot, vl_max(time, 0), out)) return false;
    if (time >= 0) return true;
    const double started = vl_entity_at(world, out->id.index)->started, now = vl_world_time(world);
    // One that was spawned since the tick is seen where it is.
    if (started >= now) return true;
    if (started > now - world->dt + time + VL_INSTANT) return false;
    place_earlier(world, slot, time, out);
    return true;
}

void vl_projectiles_keep_paths(vl_world *world)
{
    const vl_projectile_work *work = world->projectile_work;
    for (uint32_t i = 0; i < work->flown_segments.count; i++) {
        const vl_flown_segment *flown = &work->flown_segments.items[i];
        if (flown->end > flown->begin)
            vl_past_add(world, (vl_past_segment){{flown->begin, flown->end, .centre = flown->arc},
                                                 flown->id,
                                                 flown->serial,
                                                 .properties = &flown->archetype->properties});
    }
}

// One that has ended since.
static void visit_ended(const vl_flown_segment *flown, const vl_properties *properties, double time,
                        vl_interpolated_visitor *visit, void *context)
{
    vl_interpolated out = {
        .id = flown->id, .serial = flown->serial, .properties = properties, .pose = VL_NO_POSE};
    place_on(flown, time, &out);
    visit(context, &out);
}

// Entities are in no order in memory.
VL_PREFETCHING void prefetch_ahead(const vl_world *world, uint32_t slot)
{
    enum { AHEAD = 16 };
    if (slot + AHEAD >= vl_projectile_count(world)) return;
    const vl_lane lane = vl_lane_of(world, slot + AHEAD);
    const uint32_t entity = lane.block->entity[lane.i];
    vl_prefetch(vl_entity_at(world, entity), sizeof(vl_entity));
    if (entity < world->projectile_work->flights.count)
        __builtin_prefetch(&world->projectile_work->flights.items[entity]);
}

void vl_projectiles_sample(const vl_world *world, uint64_t stride, vl_interpolated_visitor *visit,
                           void *context)
{
    VL_ASSERT(__builtin_popcountll(stride) == 1);
    vl_interpolated out;
    for (uint32_t slot = 0; slot < vl_projectile_count(world); slot++) {
        const uint64_t serial = vl_entity_at(world, vl_projectile_entity(world, slot))->serial;
        if ((serial & (stride - 1)) == 0 && vl_projectile_interpolate(world, slot, world->dt, &out))
            visit(context, &out);
    }
}

void vl_projectiles_interpolate(const vl_world *world, double time, vl_interpolated_visitor *visit,
                                void *context)
{
    vl_interpolated out;
    for (uint32_t slot = 0; slot < vl_projectile_count(world); slot++) {
        prefetch_ahead(world, slot);
        if (vl_projectile_interpolate(world, slot, time, &out)) visit(context, &out);
    }

    const vl_projectile_work *work = world->projectile_work;
    for (uint32_t i = 0; i < work->flown_segments.count; i++) {
        const vl_flown_segment *flown = &work->flown_segments.items[i];
        if (time >= flown->begin && time < flown->end && !vl_entity_alive(world, flown->id))
            visit_ended(flown, &flown->archetype->properties, time, visit, context);
    }
    for (uint32_t i = 0; time < 0 && i < world->past->segments.count; i++) {
        const vl_past_segment *past = &world->past->segments.items[i];
        const vl_segment *s = &past->segment;
        if (time >= s->begin && time < s->end && past->properties->motion == VL_PROJECTILE &&
            !vl_entity_alive(world, past->id))
            visit_ended(&(vl_flown_segment){s->centre, .begin = s->begin, .serial = past->serial,
                                            .id = past->id},
                        past->properties, time, visit, context);
    }
}

void vl_projectiles_path_records(const vl_world *world, double step_time,
                                 vl_path_record_visitor *visit, void *context)
{
    const vl_projectile_work *work = world->projectile_work;
    for (uint32_t i = 0; i < work->flown_segments.count; i++) {
        const vl_flown_segment *flown = &work->flown_segments.items[i];
        const vl_path_record record = {flown->serial, &flown->archetype->properties,
                                       step_time + flown->begin, step_time + flown->end,
                                       flown->arc};
        if (flown->end > flown->begin) visit(context, &record);
    }
}
