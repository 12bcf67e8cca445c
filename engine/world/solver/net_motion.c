#include "world/solver/net_motion.h"

void vl_net_motion_add(vl_net_motion *m, double mass, const vl_body_state *state)
{
    const vl_vec3 arm = vl_sub(state->centre, m->origin);
    const vl_vec3 velocity = vl_sub(state->velocity, m->drift);
    m->mass += mass;
    m->energy += mass * vl_dot(velocity, velocity) / 2;
    m->moment = vl_add_scaled(m->moment, arm, mass);
    m->momentum = vl_add_scaled(m->momentum, velocity, mass);
    m->angular_momentum = vl_add_scaled(m->angular_momentum, vl_cross(arm, velocity), mass);
    vl_add_point_inertia(&m->inertia, arm, mass);
}

void vl_net_motion_split(vl_net_motion *m)
{
    const double yaw_inertia = vl_dot(m->down, vl_mat3_apply(&m->inertia, m->down));
    const vl_vec3 arm = vl_scale(m->moment, 1 / m->mass);
    const vl_vec3 velocity = vl_scale(m->momentum, 1 / m->mass);
    const vl_vec3 turning = vl_sub(m->angular_momentum, vl_cross(arm, m->momentum));
    vl_add_point_inertia(&m->inertia, arm, -m->mass);
    const vl_vec3 spin = vl_mat3_solve(&m->inertia, turning);
    const double rigid_energy = (vl_dot(m->momentum, velocity) + vl_dot(turning, spin)) / 2;
    m->rigid =
        (vl_body_state){vl_add(m->origin, arm), VL_NO_ROTATION, vl_add(m->drift, velocity), spin};
    m->flutter_energy = m->energy - rigid_energy;
    if (yaw_inertia == 0) return;
    const vl_vec3 yaw = vl_scale(m->down, vl_dot(m->down, m->angular_momentum) / yaw_inertia);
    m->swing = (vl_body_state){m->rigid.centre, VL_NO_ROTATION,
                               vl_sub(velocity, vl_cross(yaw, arm)), vl_sub(spin, yaw)};
    m->swing_energy = rigid_energy - vl_dot(yaw, m->angular_momentum) / 2;
}
