// Bodies as they are now: in the middle of a step, that is at `world->moment`.
#pragma once

#include "world/bodies/body.h"

vl_body_state vl_present_state(const vl_world *world, uint32_t slot);
vl_pose vl_body_pose(const vl_world *world, uint32_t slot);
/// Its centre of mass in the world; for a body that is not dynamic, its origin.
vl_vec3 vl_body_centre(const vl_world *world, uint32_t slot);
/// Of that point.
vl_vec3 vl_body_velocity(const vl_world *world, uint32_t slot);
vl_vec3 vl_body_spin(const vl_world *world, uint32_t slot);
/// The velocity that an impulse would add at `r` from the centre, if nothing held the body.
vl_vec3 vl_body_velocity_change(const vl_world *world, uint32_t slot, vl_vec3 impulse, vl_vec3 r);
/// Of the point of a body that is there so many seconds into the step, on its present path.
vl_vec3 vl_body_acceleration_at(const vl_world *world, uint32_t slot, double time, vl_vec3 point);
