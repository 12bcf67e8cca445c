// A fat AABB is a loose box round a body. Fat AABBs are part of the state, because they decide
// which contacts exist and in what order; the BVHs that search them are not.
#include "world/bodies/broad_phase.h"

static const double MARGIN = 0.2;      // To spare on every side, in min extents.
static const double MIN_MARGIN = 2e-3; // m
static const int STEPS_AHEAD = 4;

static double margin_of(const vl_body *body)
{
    return MIN_MARGIN + MARGIN * body->min_extent;
}

// Looking further ahead than its own radius would bring a body more idle contacts than it saves,
// and part of a step saves none.
static vl_vec3 predicted_displacement(const vl_body *body, double dt)
{
    const double step = vl_length(body->velocity) * dt, most = body->max_extent;
    const int steps = STEPS_AHEAD * step > most ? (int)(most / step) : STEPS_AHEAD;
    return vl_scale(body->velocity, steps * dt);
}

bool vl_fat_aabb_fits(const vl_body *body, const vl_aabb *needed)
{
    if (!vl_aabb_contains(body->fat_aabb, *needed)) return false;
    const vl_vec3 spare =
        vl_sub(vl_sub(body->fat_aabb.high, body->fat_aabb.low), vl_sub(needed->high, needed->low));
    const vl_vec3 rate = vl_abs(body->velocity);
    // One that was made at speed is too large once the body has stopped.
    return spare.x + spare.y + spare.z <= 12 * margin_of(body) + (rate.x + rate.y + rate.z) / 4;
}

vl_aabb vl_fat_aabb_for(const vl_body *body, vl_aabb needed, double dt)
{
    if (body->motion == VL_STATIC) return needed;
    const vl_vec3 displacement = predicted_displacement(body, dt);
    const vl_aabb ahead = {vl_add(needed.low, displacement), vl_add(needed.high, displacement)};
    return vl_aabb_grown(vl_aabb_union(needed, ahead), margin_of(body));
}

bool vl_mark_moved(const vl_world *world, vl_body *body)
{
    // With no dynamic body there can be no pair. The first one to be added finds its own.
    if (body->proxy.in_move_buffer || world->state->bodies->dynamic_count == 0) return false;
    return body->proxy.in_move_buffer = true;
}

void vl_buffer_move(vl_world *world, uint32_t slot)
{
    if (vl_mark_moved(world, vl_body_at(world, slot)))
        *vl_array_push(world->arena, &world->state->bodies->move_buffer) = slot;
}

void vl_body_set_fat_aabb(vl_world *world, uint32_t slot, vl_aabb fat_aabb)
{
    vl_body_at(world, slot)->fat_aabb = fat_aabb;
    vl_proxy_invalidate(world, slot);
    vl_buffer_move(world, slot);
}
