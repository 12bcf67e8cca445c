// The state of each moving body as the step began, which contacts, joints and CCD read.
#include "world/bodies/body.h"

// Field by field: a compound literal is built on the stack, and its copy stalls on the square
// roots.
void vl_start_state_set(vl_start_state *start_state, const vl_world *world, const vl_body *body)
{
    const double dt = world->dt;
    const double turning = vl_turning_travel(body, body->pose.rotation, body->spin) * dt;
    start_state->start.centre = vl_centre_of(body);
    start_state->start.rotation = body->pose.rotation;
    start_state->start.velocity = body->velocity;
    start_state->start.spin = body->spin;
    start_state->angular_extent = (float)body->angular_extent;
    start_state->min_extent = (float)body->min_extent;
    start_state->turning = (float)turning;
    start_state->travel = (float)(vl_length(body->velocity) * dt + turning + vl_knot_leeway(body));
    start_state->motion = body->motion;
    start_state->partition = 0;
    start_state->depenetration = body->solver.depenetration;
    start_state->awake = vl_body_is_awake(body);
    start_state->active = vl_body_is_active(body);
    start_state->slender = body->slender;
    start_state->curved = body->shape.type != VL_BOX;
    start_state->speculative =
        (body->solver.in_pile && (body->solver.constrained || start_state->awake)) ||
        !body->continuous;
    start_state->in_pile = vl_is_in_pile(body);
    start_state->off_centre = !vl_is_zero(body->local_centre);
    start_state->jointed = body->first_joint != VL_NONE;
    start_state->carried = vl_is_carried(body);
    start_state->ungrounded = vl_is_in_pile(body) && body->solver.ungrounded;
    start_state->in_net = vl_is_in_net(body);
    start_state->moved = true;
}

vl_start_state *vl_body_record_start(const vl_world *world, const vl_body *body)
{
    VL_ASSERT(body->moving && body->list_index < world->body_work->start_states.count);
    const vl_body_work *work = world->body_work;
    vl_start_state *start_state = &work->start_states.items[body->list_index];
    vl_start_state_set(start_state, world, body);
    start_state->moved = body->proxy.in_move_buffer;
    const vl_bodies *bodies = world->state->bodies;
    for (unsigned partition = 1; partition < bodies->partition_count; partition++)
        start_state->partition += bodies->partition_starts[partition] <= body->list_index + 1;
    work->start_travelled.items[body->list_index + 1] = body->travelled;
    bodies->motion_bounds.items[body - bodies->all.items] =
        start_state->active ? body->travelled + start_state->travel + work->fall : -body->travelled;
    return start_state;
}

void vl_record_woken_starts(vl_world *world, uint32_t awake_count)
{
    const vl_bodies *bodies = world->state->bodies;
    vl_body_work *work = world->body_work;
    vl_array_resize(world->scratch, &work->start_states, bodies->moving.count);
    vl_array_resize(world->scratch, &work->start_travelled, bodies->moving.count + 1);
    for (uint32_t i = awake_count; i < bodies->awake.count; i++) {
        const uint32_t slot = bodies->awake.items[i];
        const vl_body *body = vl_body_at(world, slot);
        vl_body_record_start(world, body);
        vl_body_reserve_path(world, slot, 1);
        if (body->first_joint != VL_NONE) *vl_array_push(world->scratch, &work->jointed) = slot;
    }
}

vl_body_state vl_body_start(const vl_world *world, uint32_t slot)
{
    VL_ASSERT(world->listener);
    const vl_body *body = vl_body_at(world, slot);
    const vl_body_work *work = world->body_work;
    if (body->moving && body->list_index < work->start_states.count)
        return work->start_states.items[body->list_index].start;
    vl_segment still;
    const vl_segment *first = vl_body_path(world, slot, &still).segments;
    return (vl_body_state){.centre = first->centre.position, .rotation = first->rotation};
}
