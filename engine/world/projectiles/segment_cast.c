// The exact test of one segment against one body.
//
// Each answer depends on the segment and the body alone, and the first is chosen by time and serial
// number. So the broad phase may offer any extra bodies, in any order, and change nothing.
#include "geometry/sweep/time_of_impact.h"
#include "world/bodies/bodies.h"
#include "world/projectiles/catching.h"
#include "world/projectiles/press.h"

static bool may_hit(const vl_world *world, const vl_shot *shot, uint32_t index)
{
    const vl_entity *body = vl_entity_at(world, index);
    const vl_properties *own = &shot->archetype->properties, *other = &body->archetype->properties;
    const vl_id id = {index, body->generation};
    if (body->serial == 0 || body->serial > world->step_serial) return false;
    if (shot->now.owned && vl_is_owner(world, shot->slot, id)) return false;
    if (shot->extras && shot->extras->net.is_held && vl_is_knot(vl_body_at(world, body->slot)))
        return false;
    // Finding its own id is a cache miss, which only a list of ignored entities is worth.
    const vl_id own_id = other->filter.ignored_count > 0
                             ? vl_id_at(world, vl_projectile_entity(world, shot->slot))
                             : VL_NO_ID;
    return vl_filter_admits(&own->filter, other->layer, id) &&
           vl_filter_admits(&other->filter, own->layer, own_id);
}

/// False if the two are tested only at ticks, and this segment does not end on one.
static bool make_sweep(const vl_world *world, const vl_shot *shot, const vl_properties *other,
                       vl_sweep *sweep)
{
    const vl_sweep *whole = &shot->segment.sweep;
    *sweep = *whole;
    if (shot->archetype->properties.continuous && other->continuous) return true;
    sweep->arc = vl_arc_from(&whole->arc, whole->end - whole->begin);
    sweep->begin = whole->end;
    return whole->end == world->dt;
}

static bool cast_against(const vl_world *world, const vl_sweep *sweep, const vl_obstacle *obstacle,
                         vl_sweep_hit *hit)
{
    if (obstacle->is_linear) return vl_sweep_linear_target(sweep, &obstacle->target, hit);
    vl_segment still;
    return vl_sweep_sphere(sweep, &obstacle->archetype->properties.shape,
                           vl_body_path(world, obstacle->slot, &still), hit);
}

/// In the very middle of a wall both faces are nearest. The one that it came by is the better.
static void prefer_face_behind(const vl_world *world, vl_sweep sweep, const vl_obstacle *obstacle,
                               vl_sweep_hit *hit)
{
    const vl_vec3 heading = vl_direction_or(sweep.arc.velocity, VL_ZERO);
    sweep.arc.position = vl_add_scaled(sweep.arc.position, heading, -1e-7);
    sweep.end = sweep.begin;
    cast_against(world, &sweep, obstacle, hit);
}

void vl_cast_against_body(const vl_world *world, vl_shot *shot, const vl_obstacle *obstacle)
{
    const vl_properties *own = &shot->archetype->properties,
                        *other = &obstacle->archetype->properties;
    if (!may_hit(world, shot, obstacle->entity)) return;
    const bool crossing = own->sensor || vl_properties_is_sensor(other);
    const bool heard = (own->listens | other->listens) & VL_LISTENS_CROSSING;
    const bool both_sense = own->sensor && vl_properties_is_sensor(other);
    if (crossing && !other->is_force_field && (both_sense || !heard)) return;

    const vl_shot_overlap_kind kind =
        vl_overlap_with(shot->extras, vl_id_at(world, obstacle->entity));
    vl_sweep sweep;
    if (kind == VL_PIERCING || kind == VL_SENSED || !make_sweep(world, shot, other, &sweep)) return;
    sweep.overlap_counts = kind != VL_TOUCHING;
    const double sink = kind == VL_TOUCHING && other->motion == VL_DYNAMIC
                            ? vl_allowed_sink(shot, &other->shape)
                            : 0;
    sweep.radius -= sink;
    vl_cast_hit cast = {.kind = crossing ? VL_SHOT_ENTER : VL_SHOT_HIT,
                        .other = obstacle->entity,
                        .body = obstacle->slot};
    vl_sweep_hit *hit = &cast.hit;
    if (!cast_against(world, &sweep, obstacle, hit)) return;
    if (hit->gap < -sweep.radius - VL_OVERLAP_SLOP && hit->time == sweep.begin)
        prefer_face_behind(world, sweep, obstacle, hit);
    hit->gap -= sink;
    if (hit->gave_up) cast.kind = VL_SHOT_HELD;
    vl_keep_first_hit(world, &shot->first, &cast);
}

void vl_cast_for_exits(const vl_world *world, vl_shot *shot)
{
    for (uint32_t i = 0; i < shot->extras->overlaps.count; i++) {
        const vl_shot_overlap overlap = shot->extras->overlaps.items[i];
        if (overlap.kind != VL_PIERCING && overlap.kind != VL_SENSED) continue;
        const vl_entity *body = vl_entity_at(world, overlap.other.index);
        const vl_properties *other = &body->archetype->properties;
        vl_cast_hit cast = {
            .kind = VL_SHOT_LEAVE, .other = overlap.other.index, .body = body->slot};
        vl_sweep sweep;
        vl_segment still;
        if (make_sweep(world, shot, other, &sweep) &&
            vl_sweep_exit(&sweep, &other->shape, vl_body_path(world, body->slot, &still),
                          &cast.hit))
            vl_keep_first_hit(world, &shot->first, &cast);
    }
}
