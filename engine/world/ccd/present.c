#include "world/ccd/present.h"

#include "world/bodies/attachments.h"
#include "world/ccd/toi_island.h"

vl_body_state vl_present_state(const vl_world *world, uint32_t slot)
{
    if (!world->mid_step || vl_ccd_edit_of(world, slot))
        return vl_state_of(vl_body_at(world, slot));
    vl_body_state state = vl_state_at(world, slot, world->moment);
    const vl_toi_body *struck = vl_provisional_body(world, vl_root_of(world, slot));
    if (struck) state.velocity = struck->velocity, state.spin = struck->spin;
    return state;
}

vl_pose vl_body_pose(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    if (!world->mid_step || body->segment_count == 0 || vl_ccd_edit_of(world, slot))
        return body->pose;
    vl_segment still;
    const vl_path path = vl_body_path(world, slot, &still);
    return vl_segment_pose(vl_path_segment(path, world->moment), world->moment);
}

vl_vec3 vl_body_centre(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    const vl_pose pose = vl_body_pose(world, slot);
    if (body->motion != VL_DYNAMIC || vl_is_zero(body->local_centre)) return pose.position;
    return vl_to_world(pose, body->local_centre);
}

vl_vec3 vl_body_velocity(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    const vl_body_state state = vl_present_state(world, slot);
    if (body->motion == VL_DYNAMIC || vl_is_zero(body->local_centre)) return state.velocity;
    return vl_velocity_at(&state, vl_body_pose(world, slot).position);
}

vl_vec3 vl_body_spin(const vl_world *world, uint32_t slot)
{
    return vl_present_state(world, slot).spin;
}

vl_vec3 vl_body_acceleration_at(const vl_world *world, uint32_t slot, double time, vl_vec3 point)
{
    static const double SPAN = 1e-7; // s
    const vl_ccd_body *ccd_body = vl_ccd_body_find(world, slot);
    const double span = time + SPAN < (ccd_body ? ccd_body->until : world->dt) ? SPAN : -SPAN;
    const vl_body_state now = vl_state_at(world, slot, time),
                        next = vl_state_at(world, slot, time + span);
    const vl_vec3 velocity = vl_velocity_at(&now, point);
    return vl_scale(vl_sub(vl_velocity_at(&next, vl_add_scaled(point, velocity, span)), velocity),
                    1 / span);
}

vl_vec3 vl_body_velocity_change(const vl_world *world, uint32_t slot, vl_vec3 impulse, vl_vec3 r)
{
    const vl_body *body = vl_body_at(world, slot);
    const vl_mat3 inverse = vl_body_inverse_inertia(body, vl_body_pose(world, slot).rotation);
    const vl_vec3 spin = vl_mat3_apply(&inverse, vl_cross(r, impulse));
    return vl_add_scaled(vl_cross(spin, r), impulse, body->inverse_mass);
}
