// Planning a projectile's next segment: free, homing, or straight to a destination.
#include "world/bodies/bodies.h"
#include "world/projectiles/press.h"

/// The world's air, with the fields that the shot is in. Forgets entities that have ended.
static vl_air air_around(const vl_world *world, vl_extras *extras)
{
    vl_air air = world->air;
    air.push = vl_add(extras->step.push, extras->net.pull);
    for (uint32_t i = extras->overlaps.count; i-- > 0;) {
        const vl_shot_overlap overlap = extras->overlaps.items[i];
        if (!vl_entity_alive(world, overlap.other)) {
            vl_remove_overlap(extras, i);
            continue;
        }
        const vl_properties *properties = vl_entity_properties(world, overlap.other);
        if (overlap.kind == VL_SENSED && properties->is_force_field)
            vl_air_add_field(&air, &properties->force_field);
    }
    return air;
}

void vl_plan_free(vl_shot *shot, const vl_air *air, double end)
{
    const vl_progress *now = &shot->now;
    vl_planned_segment *segment = &shot->segment;
    const double wanted = end - now->time;
    segment->after = (vl_flight_state){now->position, now->velocity,
                                       shot->extras ? shot->extras->spin : VL_ZERO};
    const double flown = vl_flight_advance(&shot->archetype->aero, air, &segment->after, wanted,
                                           &segment->sweep.arc);
    segment->sweep.end = flown == wanted ? end : vl_min(now->time + flown, end);
    segment->bias = VL_ZERO;
}

static void plan_delivery(vl_shot *shot, double end)
{
    const vl_progress *now = &shot->now;
    const vl_vec3 destination = shot->extras->destination, way = vl_sub(destination, now->position);
    const double speed = vl_length(now->velocity), distance = vl_length(way);
    const vl_vec3 velocity = distance > 0 ? vl_scale(way, speed / distance) : now->velocity;
    const double arrival = distance > 0 ? now->time + distance / speed : now->time;
    vl_planned_segment *segment = &shot->segment;
    segment->sweep.arc = (vl_arc){.position = now->position, .velocity = velocity};
    segment->sweep.end = end;
    segment->bias = VL_ZERO;
    segment->after = (vl_flight_state){vl_arc_position(&segment->sweep.arc, end - now->time),
                                       velocity, shot->extras->spin};
    if (arrival > end * (1 + 1e-12)) return;
    segment->sweep.end = vl_min(arrival, end);
    segment->after.position = destination;
    shot->at_end = VL_SHOT_ARRIVAL;
}

static void plan_with_extras(const vl_world *world, vl_shot *shot, double end)
{
    vl_extras *extras = shot->extras;
    const vl_air air = air_around(world, extras);
    if (vl_entity_alive(world, extras->seek.target))
        vl_plan_seek(world, shot, &air, end);
    else
        vl_plan_free(shot, &air, end);
    if (!vl_has_overlap(extras, VL_TOUCHING)) return;
    vl_supports supports;
    vl_find_supports(world, shot->slot, &shot->now, &supports);
    vl_plan_slide(shot, &supports);
    vl_plan_press(shot, &supports, world->dt);
}

void vl_plan_segment(const vl_world *world, vl_shot *shot)
{
    const double end = vl_max(vl_min(shot->expiry, world->dt), shot->now.time);
    shot->first.kind = shot->at_end = VL_SHOT_NO_EVENT;
    shot->segment.sweep.begin = shot->now.time;
    shot->segment.sweep.radius = shot->archetype->max_extent;
    shot->segment.sweep.overlap_counts = true;
    if (!shot->extras)
        vl_plan_free(shot, &world->air, end);
    else if (shot->extras->has_destination)
        plan_delivery(shot, end);
    else
        plan_with_extras(world, shot, end);
    if (shot->at_end == VL_SHOT_NO_EVENT && shot->segment.sweep.end >= shot->expiry)
        shot->at_end = VL_SHOT_EXPIRY;
}

// An arc's velocity is less exact between its ends than its position is. A crossing changes
// neither, so the error would stay with the shot for the rest of its flight.
static vl_vec3 refine_velocity(const vl_world *world, const vl_shot *shot, double t, vl_vec3 rough)
{
    const vl_extras *extras = shot->extras;
    if (vl_is_zero(shot->segment.sweep.arc.jerk) || !vl_is_zero(shot->segment.bias) ||
        (extras && (vl_id_is_set(extras->seek.target) || vl_has_overlap(extras, VL_TOUCHING))))
        return rough;
    const vl_air air = extras ? air_around(world, shot->extras) : world->air;

    vl_flight_state state = {shot->now.position, shot->now.velocity,
                             extras ? extras->spin : VL_ZERO};
    vl_arc arc;
    return vl_flight_advance(&shot->archetype->aero, &air, &state, t, &arc) == t ? state.velocity
                                                                                 : rough;
}

vl_progress vl_progress_at_hit(const vl_world *world, const vl_shot *shot)
{
    const vl_arc *arc = &shot->segment.sweep.arc;
    const double t = shot->first.hit.time - shot->now.time;
    vl_progress at = shot->now;
    at.position = vl_arc_position(arc, t);
    at.velocity =
        refine_velocity(world, shot, t, vl_sub(vl_arc_velocity(arc, t), shot->segment.bias));
    at.time = shot->first.hit.time;
    return at;
}

static bool have_parted(const vl_world *world, uint32_t slot, vl_id partner)
{
    if (!vl_entity_alive(world, partner)) return true;
    const vl_entity *own = vl_entity_at(world, vl_projectile_entity(world, slot));
    const double radii =
        own->archetype->max_extent + vl_entity_at(world, partner.index)->archetype->max_extent;
    return vl_distance(vl_projectile_position(world, slot),
                       vl_projectile_position(world, vl_entity_at(world, partner.index)->slot)) >
           radii + VL_PART_GAP;
}

void vl_read_other_projectiles(const vl_world *world, uint32_t slot)
{
    vl_extras *extras = vl_extras_of(world, slot);
    for (uint32_t i = extras->overlaps.count; i-- > 0;) {
        const vl_shot_overlap overlap = extras->overlaps.items[i];
        if (overlap.kind == VL_PARTNER && have_parted(world, slot, overlap.other))
            vl_remove_overlap(extras, i);
    }

    const vl_id target = extras->seek.target;
    if (!vl_entity_alive(world, target)) return;
    const vl_entity *entity = vl_entity_at(world, target.index);
    if (!vl_is_projectile(entity)) return;
    vl_arc *motion = &extras->step.target_motion;
    const vl_flight_state now = vl_projectile_state(world, entity->slot);
    *motion = (vl_arc){.position = now.position, .velocity = now.velocity};
    if (!vl_projectile_asleep(world, entity->slot))
        motion->acceleration = vl_flight_acceleration(&entity->archetype->aero, &world->air,
                                                      motion->velocity, now.spin);
    *motion = vl_arc_from(motion, -world->moment);
}
