// The scalar path: flying one projectile, segment by segment. It serves those that a batch cannot
// fly, and any flight after an event.
#include "world/bodies/bodies.h"
#include "world/core/lifetime.h"
#include "world/projectiles/work.h"

enum {
    MAX_STALLS = 32, ///< Only a shot that is being crushed makes hit after hit in no time.
    /// Things that it is inside or touching. Entering them takes time with the square of this.
    MOST_OVERLAPS = 2048,
};

static bool checks_nothing(const vl_shot *shot)
{
    return shot->extras && shot->extras->has_destination;
}

vl_flown_segment *vl_record_flown(const vl_world *world, vl_projectile_worker *worker,
                                  const vl_shot *shot, double end)
{
    const uint32_t index = vl_projectile_entity(world, shot->slot);
    vl_flown_segment *flown = vl_array_push(worker->arena, &worker->flown_segments);
    *flown = (vl_flown_segment){
        .arc = shot->segment.sweep.arc,
        .bias = shot->segment.bias,
        .spin = shot->extras ? shot->extras->spin : VL_ZERO,
        .begin = shot->now.time,
        .end = end,
        .archetype = shot->archetype,
        .serial = vl_entity_at(world, index)->serial,
        .id = vl_id_at(world, index),
        .segments = shot->now.segments,
        .owned = shot->now.owned,
        .live = !checks_nothing(shot),
        .is_free = !shot->extras,
    };
    return flown;
}

void vl_queue_shot_event(const vl_world *world, vl_projectile_worker *worker, const vl_shot *shot,
                         vl_shot_event_kind kind)
{
    vl_shot_event *event = vl_array_push(worker->arena, &worker->events);
    const vl_properties *own = &shot->archetype->properties;
    *event = (vl_shot_event){
        .at = shot->now,
        .cast = shot->first,
        .slot = shot->slot,
        .entity = vl_projectile_entity(world, shot->slot),
        .is_plain_end = kind == VL_SHOT_HIT && own->response == VL_DESTROY && !own->listens &&
                        !(shot->extras && shot->extras->overlaps.count > 0),
    };
    event->cast.kind = kind;
    vl_commit_progress(world, shot->slot, &shot->now);
}

static void cast_segment(vl_world *world, vl_projectile_worker *worker, vl_shot *shot)
{
    vl_grid *grid = &world->projectile_work->grid;
    vl_candidates *found = &worker->candidates;
    found->list.count = 0;
    vl_grid_search_one(world, grid, &shot->segment.sweep, 0, found);
    vl_obstacle spare;
    for (uint32_t i = 0; i < found->list.count; i++)
        vl_cast_against_body(world, shot,
                             vl_obstacle_at(world, grid, found->list.items[i].body, &spare));
    // A shot that starts inside many things enters them one by one, before it can leave any.
    const bool enters_at_once =
        shot->first.kind == VL_SHOT_ENTER && shot->first.hit.time == shot->now.time;
    if (shot->extras && !enters_at_once) vl_cast_for_exits(world, shot);
}

/// Moves the shot to its first hit or to the end of its segment, and says what is there.
static vl_shot_event_kind finish_segment(const vl_world *world, vl_projectile_worker *worker,
                                         vl_shot *shot)
{
    const vl_planned_segment *segment = &shot->segment;
    const bool has_hit = shot->first.kind != VL_SHOT_NO_EVENT;
    const vl_shot_event_kind kind = has_hit ? shot->first.kind : shot->at_end;
    const double end = has_hit ? shot->first.hit.time : segment->sweep.end;
    if (world->projectile_work->recording || !world->projectile_work->undisturbed)
        vl_record_flown(world, worker, shot, end);

    vl_progress *now = &shot->now;
    const double begin = now->time, elapsed = end - begin;
    if (has_hit) {
        *now = vl_progress_at_hit(world, shot);
    } else {
        now->position = segment->after.position;
        now->velocity = segment->after.velocity;
        now->time = end;
    }
    if (shot->extras && elapsed > 0 && !vl_is_zero(shot->extras->spin))
        shot->extras->spin = vl_lerp(segment->after.spin, shot->extras->spin,
                                     1 - elapsed / (segment->sweep.end - begin));
    // A pierced thing is not hit again, so piercing many at once is no stall.
    const bool may_repeat =
        kind == VL_SHOT_HIT && shot->archetype->properties.response != VL_PIERCE;
    now->stalls = elapsed > 1e-12 * world->dt ? 0 : now->stalls + may_repeat;
    now->segments++;
    if (!vl_is_in_bounds(now->position)) return VL_SHOT_ESCAPE;
    const bool adds_overlap = kind == VL_SHOT_HIT || kind == VL_SHOT_ENTER;
    const bool swamped =
        adds_overlap && shot->extras && shot->extras->overlaps.count >= MOST_OVERLAPS;
    return swamped || now->segments >= VL_MAX_SHOT_SEGMENTS || now->stalls >= MAX_STALLS
               ? VL_SHOT_HELD
               : kind;
}

/// Leaves `now` to the caller, and the segment to vl_plan_segment(). To clear all of a shot would
/// take as long as to fly it.
static void load_shot(const vl_world *world, uint32_t slot, vl_shot *shot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    shot->slot = slot;
    shot->archetype = lane.block->archetype[lane.i];
    shot->extras = lane.block->extras[lane.i];
    shot->expiry = vl_lifetime_end(world, vl_entity_at(world, lane.block->entity[lane.i]));
    shot->first = (vl_cast_hit){0};
}

/// False if it has stopped short, at an event.
static bool fly(vl_world *world, vl_projectile_worker *worker, vl_shot *shot)
{
    VL_ASSERT(shot->now.time >= 0 && shot->now.time <= world->dt);
    vl_shot_event_kind event = VL_SHOT_NO_EVENT;
    do {
        vl_pool_poll(world->pool);
        vl_plan_segment(world, shot);
        if (!checks_nothing(shot)) cast_segment(world, worker, shot);
        event = finish_segment(world, worker, shot);
    } while (event == VL_SHOT_NO_EVENT && shot->now.time < world->dt);
    if (event == VL_SHOT_NO_EVENT)
        vl_commit_progress(world, shot->slot, &shot->now);
    else
        vl_queue_shot_event(world, worker, shot, event);
    return event == VL_SHOT_NO_EVENT;
}

/// As fly(), unless it is stuck or its delay outlasts the step. Then it can only expire.
static bool fly_or_wait(vl_world *world, vl_projectile_worker *worker, vl_shot *shot)
{
    const vl_entity *entity = vl_entity_at(world, vl_projectile_entity(world, shot->slot));
    const double start = entity->delay > 0 ? entity->started - vl_step_start(world) : 0;
    if (!vl_is_stuck(shot->extras) && start < world->dt) {
        shot->now.time = vl_max(shot->now.time, start);
        return fly(world, worker, shot);
    }
    if (shot->expiry == INFINITY) return vl_is_stuck(shot->extras);
    shot->now.time = vl_max(shot->now.time, shot->expiry);
    vl_queue_shot_event(world, worker, shot, VL_SHOT_EXPIRY);
    return false;
}

void vl_fly_on(vl_world *world, vl_projectile_worker *worker, uint32_t slot,
               const vl_progress *from)
{
    vl_shot shot;
    load_shot(world, slot, &shot);
    shot.now = *from;
    fly_or_wait(world, worker, &shot);
}

static bool is_still(const vl_world *world, vl_id body)
{
    return vl_entity_alive(world, body) &&
           vl_body_is_listed_still(world, vl_entity_at(world, body.index)->slot);
}

/// Whether its last segment was a whole step of staying put, for reasons that will last.
static bool is_at_rest(const vl_world *world, const vl_shot *shot)
{
    const vl_arc *arc = &shot->segment.sweep.arc;
    const vl_extras *extras = shot->extras;
    if (!vl_is_zero(arc->velocity) || !vl_is_zero(arc->acceleration) || !vl_is_zero(arc->jerk) ||
        shot->segment.sweep.begin > 0 || !vl_has_overlap(extras, VL_TOUCHING) ||
        !vl_is_zero(extras->spin) || !vl_is_zero(extras->step.push) || extras->has_destination ||
        extras->net.is_held)
        return false;
    for (uint32_t i = 0; i < extras->overlaps.count; i++)
        if (!is_still(world, extras->overlaps.items[i].other)) return false;
    return true;
}

static void begin_step(const vl_world *world, vl_extras *extras)
{
    if (world->step == 0) {
        extras->step.push = extras->next_push;
        extras->next_push = VL_ZERO;
    }
    extras->step.next_press -= world->dt;
    if (extras->step.next_press < 0) extras->step.depth = 0;
    extras->rotation = vl_quat_spun(extras->rotation, extras->spin, world->dt);
}

void vl_fly_scalar(vl_world *world, vl_projectile_worker *worker, uint32_t slot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    vl_extras *extras = lane.block->extras[lane.i];
    if (extras) begin_step(world, extras);
    vl_update_lane_flags(world, slot);

    vl_shot shot;
    load_shot(world, slot, &shot);
    shot.now = (vl_progress){
        .position = vl_gather(lane.block->position, lane.i),
        .velocity = vl_gather(lane.block->velocity, lane.i),
        .owned = lane.block->flags[lane.i] & VL_OWNED,
    };
    const bool may_rest =
        !(lane.block->flags[lane.i] & VL_READS_OTHERS) && vl_is_zero(shot.now.velocity);
    if (fly_or_wait(world, worker, &shot) && may_rest &&
        (vl_is_stuck(extras) || is_at_rest(world, &shot)))
        lane.block->flags[lane.i] |= VL_RESTING;
}
