// Each body's path through the latest step, and the bounds that hold it.
#include <string.h>

#include "world/bodies/broad_phase.h"
#include "world/core/past_steps.h"

static vl_aabb box_at(const vl_body *body, vl_quat rotation)
{
    return vl_shape_bounds(&body->shape, (vl_pose){VL_ZERO, rotation});
}

// The box round the shape, from the centre of mass.
static vl_aabb about_centre(const vl_body *body, vl_aabb box, vl_quat rotation)
{
    if (vl_is_zero(body->local_centre)) return box;
    const vl_vec3 offset = vl_rotate(rotation, body->local_centre);
    return (vl_aabb){vl_sub(box.low, offset), vl_sub(box.high, offset)};
}

// `ends` holds the shape, from its centre, at both ends of the segment. In between, a point that
// turns through an angle at radius r stays within r angle^2 / 8 of its chord.
static vl_aabb segment_bounds(const vl_body *body, const vl_segment *segment, vl_aabb ends)
{
    const double duration = segment->end - segment->begin;
    if (body->angular_extent > 0) {
        const double angle_squared = vl_dot(segment->spin, segment->spin) * duration * duration;
        const vl_vec3 most = {body->angular_extent, body->angular_extent, body->angular_extent};
        ends = vl_aabb_grown(ends, body->angular_extent * angle_squared / 8);
        ends = (vl_aabb){vl_highest(ends.low, vl_neg(most)), vl_lowest(ends.high, most)};
    }
    const vl_aabb centre = vl_arc_bounds(&segment->centre, duration);
    return (vl_aabb){vl_add(centre.low, ends.low), vl_add(centre.high, ends.high)};
}

static bool same_rotation(vl_quat a, vl_quat b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}

static vl_aabb box_for(const vl_body *body, vl_quat rotation)
{
    const bool known = body->angular_extent == 0 || same_rotation(rotation, body->pose.rotation);
    return known ? body->relative_bounds : box_at(body, rotation);
}

double vl_segment_travel(const vl_world *world, const vl_body *body, const vl_segment *segment)
{
    const vl_vec3 final = vl_arc_velocity(&segment->centre, segment->end - segment->begin);
    const vl_vec3 initial = segment->centre.velocity;
    const vl_vec3 greater = vl_dot(final, final) > vl_dot(initial, initial) ? final : initial;
    return (vl_length(greater) + vl_turning_travel(body, segment->rotation, segment->spin)) *
           world->dt;
}

void vl_body_reserve_path(vl_world *world, uint32_t slot, uint32_t count)
{
    vl_bodies *bodies = world->state->bodies;
    vl_body *body = vl_body_at(world, slot);
    if (count <= body->segment_capacity) return;
    // Doubles, so that a path that grows by one segment at a time is not copied each time.
    body->segment_capacity = count > 1 ? 2 * count : 1;
    body->first_segment = bodies->segments.count;
    body->segment_count = 0;
    vl_array_resize(world->arena, &bodies->segments, body->first_segment + body->segment_capacity);
}

void vl_body_set_path(vl_world *world, uint32_t slot, vl_path path, const vl_body_state *end)
{
    VL_ASSERT(path.count > 0 && path.segments[0].begin == 0);
    vl_body *body = vl_body_at(world, slot);
    vl_body_reserve_path(world, slot, path.count);
    memmove(&world->state->bodies->segments.items[body->first_segment], path.segments,
            path.count * sizeof(vl_segment));
    body->segment_count = path.count;
    body->travel = 0;
    body->solver.welded = false;

    vl_quat rotation = path.segments[0].rotation;
    vl_aabb box = box_for(body, rotation), bounds = VL_EMPTY_AABB;
    for (unsigned i = 0; i < path.count; i++) {
        const vl_aabb before = about_centre(body, box, rotation);
        rotation = i + 1 < path.count ? path.segments[i + 1].rotation : end->rotation;
        box = box_for(body, rotation);
        const vl_aabb ends = vl_aabb_union(before, about_centre(body, box, rotation));
        bounds = vl_aabb_union(bounds, segment_bounds(body, &path.segments[i], ends));
        body->travel = vl_max(body->travel, vl_segment_travel(world, body, &path.segments[i]));
    }

    body->pose = (vl_pose){end->centre, rotation};
    if (!vl_is_zero(body->local_centre))
        body->pose.position = vl_sub(end->centre, vl_rotate(rotation, body->local_centre));
    body->velocity = end->velocity;
    body->spin = end->spin;
    body->relative_bounds = box;
    body->bounds = vl_aabb_union(bounds, vl_box_of(body));
    body->proxy.escaped |= !vl_aabb_contains(body->fat_aabb, body->bounds);
}

void vl_body_set_state(vl_body *body, vl_pose pose, vl_vec3 velocity, vl_vec3 spin)
{
    body->relative_bounds = box_for(body, pose.rotation);
    body->pose = pose;
    body->velocity = velocity;
    body->spin = spin;
}

static void move_about_centre(vl_world *world, const vl_body *body)
{
    vl_body_state state = vl_state_of(body);
    const vl_segment segment = {.end = world->dt,
                                .centre = {.position = state.centre, .velocity = state.velocity},
                                .rotation = state.rotation,
                                .spin = state.spin,
                                .local_centre = body->local_centre};
    state.centre = vl_add_scaled(state.centre, state.velocity, world->dt);
    state.rotation = vl_quat_spun(state.rotation, state.spin, world->dt);
    vl_body_set_path(world, body->slot, (vl_path){&segment, 1}, &state);
}

void vl_body_move_kinematic(vl_world *world, vl_body *body)
{
    VL_ASSERT(body->motion == VL_KINEMATIC && body->segment_capacity > 0);
    if (!vl_is_zero(body->local_centre)) {
        move_about_centre(world, body);
        body->proxy.escaped = false; // The caller fits its fat AABB.
        return;
    }
    body->segment_count = 1;
    vl_segment *segment = &world->state->bodies->segments.items[body->first_segment];
    // Every field is named: otherwise GCC first clears the struct with a slow `rep stos`.
    *segment = (vl_segment){.begin = 0,
                            .end = world->dt,
                            .centre = {body->pose.position, body->velocity, VL_ZERO, VL_ZERO},
                            .rotation = body->pose.rotation,
                            .spin = body->spin,
                            .local_centre = VL_ZERO};
    body->travel = vl_segment_travel(world, body, segment);

    const vl_aabb before = vl_box_of(body);
    body->pose.position = vl_add_scaled(body->pose.position, body->velocity, world->dt);
    if (vl_is_zero(body->spin)) {
        body->bounds = vl_aabb_union(before, vl_box_of(body));
    } else {
        const vl_quat rotation = vl_quat_spun(body->pose.rotation, body->spin, world->dt);
        const vl_aabb box = box_for(body, rotation);
        body->bounds = segment_bounds(body, segment, vl_aabb_union(body->relative_bounds, box));
        body->pose.rotation = rotation;
        body->relative_bounds = box;
    }
}

vl_path vl_body_path(const vl_world *world, uint32_t slot, vl_segment *still)
{
    const vl_body *body = vl_body_at(world, slot);
    if (body->segment_count > 0)
        return (vl_path){&world->state->bodies->segments.items[body->first_segment],
                         body->segment_count};
    *still = (vl_segment){.end = world->dt,
                          .centre = {.position = vl_centre_of(body)},
                          .rotation = body->pose.rotation,
                          .local_centre = body->local_centre};
    return (vl_path){still, 1};
}

vl_body_state vl_segment_state(const vl_segment *segment, double time)
{
    const double t = time - segment->begin;
    return (vl_body_state){vl_arc_position(&segment->centre, t),
                           vl_quat_spun(segment->rotation, segment->spin, t),
                           vl_arc_velocity(&segment->centre, t), segment->spin};
}

vl_body_state vl_path_state(const vl_world *world, uint32_t slot, double time)
{
    vl_segment still;
    return vl_segment_state(vl_path_segment(vl_body_path(world, slot, &still), time), time);
}

bool vl_body_has_jumped(const vl_world *world, uint32_t slot)
{
    return vl_body_at(world, slot)->jumped_after == (uint32_t)world->state->bodies->steps;
}

vl_aabb vl_body_bounds(const vl_world *world, uint32_t slot)
{
    return vl_body_at(world, slot)->bounds;
}

void vl_body_revisit(vl_world *world, uint32_t slot)
{
    VL_ASSERT(vl_body_is_awake(vl_body_at(world, slot)));
    vl_body *body = vl_body_at(world, slot);
    if (!body->ccd.revisit) *vl_array_push(world->scratch, &world->body_work->revisited) = slot;
    body->ccd.revisit = true;
}

vl_interpolated vl_body_interpolate(const vl_world *world, uint32_t slot, double time)
{
    const uint32_t index = vl_body_entity(world, slot);
    const vl_entity *entity = vl_entity_at(world, index);
    const vl_body *body = vl_body_at(world, slot);
    vl_interpolated seen = {
        .id = vl_id_at(world, index),
        .serial = entity->serial,
        .properties = &entity->archetype->properties,
        .pose = body->pose,
        .velocity = body->velocity,
        .asleep = vl_body_asleep(world, slot),
    };
    if (time >= world->dt || vl_body_has_jumped(world, slot)) return seen;
    vl_segment still;
    const vl_segment *segment = time < 0 ? vl_past_after(world, seen.id, time) : NULL;
    if (!segment) segment = vl_path_segment(vl_body_path(world, slot, &still), vl_max(time, 0));
    time = vl_max(time, segment->begin);
    seen.pose = vl_segment_pose(segment, time);
    seen.velocity = vl_arc_velocity(&segment->centre, time - segment->begin);
    return seen;
}
