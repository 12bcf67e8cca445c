#include "world/projectiles/rebound.h"

double vl_bounce_threshold(const vl_world *world)
{
    return vl_max(world->state->settings.bounce_threshold, 1e-3);
}

vl_clash vl_clash_with_body(const vl_world *world, const vl_profile *projectile, vl_vec3 velocity,
                            const vl_traits *body, const vl_segment *segment, const vl_touch *touch,
                            vl_vec3 point)
{
    return (vl_clash){
        .normal = touch->normal,
        .slip = vl_sub(velocity, vl_segment_velocity(segment, touch->time, point)),
        .mass = projectile->mass,
        .material = vl_world_mix(world, &projectile->traits, body),
        .threshold = vl_bounce_threshold(world),
    };
}

/// The change in slip that comes with a change in the projectile's own velocity.
static vl_vec3 slip_gained(const vl_clash *clash, vl_vec3 change)
{
    if (!clash->yields) return change;
    return vl_add_scaled(change, vl_mat3_apply(&clash->give, change), clash->mass);
}

static vl_vec3 bounce(const vl_clash *clash)
{
    const vl_vec3 n = clash->normal;
    const double closing = -vl_dot(clash->slip, n);
    if (closing <= 0) return VL_ZERO;
    const double restitution = closing < clash->threshold ? 0 : clash->material.restitution;
    const double push =
        (1 + restitution) * closing / (clash->yields ? vl_dot(slip_gained(clash, n), n) : 1);
    const vl_vec3 change = vl_scale(n, push);
    if (clash->material.friction == 0) return change;

    const vl_vec3 sliding = vl_reject(vl_add(clash->slip, slip_gained(clash, change)), n);
    const vl_vec3 along = vl_direction_or(sliding, vl_perpendicular(n));
    const double to_stop = vl_length(sliding) / vl_dot(slip_gained(clash, along), along);
    return vl_add_scaled(change, along, -vl_min(to_stop, clash->material.friction * push));
}

// Solves slip + K change = 0 by Cramer's rule, where K is slip_gained().
static vl_vec3 stick(const vl_clash *clash)
{
    const vl_vec3 x = slip_gained(clash, (vl_vec3){1, 0, 0});
    const vl_vec3 y = slip_gained(clash, (vl_vec3){0, 1, 0});
    const vl_vec3 z = slip_gained(clash, (vl_vec3){0, 0, 1});
    const vl_mat3 adjugate = {vl_cross(y, z), vl_cross(z, x), vl_cross(x, y)};
    return vl_scale(vl_mat3_apply_transposed(&adjugate, clash->slip), -1 / vl_dot(x, adjugate.x));
}

// It vanishes, leaving all of its momentum behind, unless that would send the surface off faster
// than the projectile came, which would make energy.
static vl_vec3 vanish(const vl_clash *clash)
{
    const vl_vec3 slip = clash->slip;
    if (!clash->yields || vl_is_zero(slip)) return vl_neg(slip);
    const double overshoot =
        clash->mass * vl_dot(vl_mat3_apply(&clash->give, slip), slip) / vl_dot(slip, slip);
    return vl_scale(slip, -1 / vl_max(overshoot, 1));
}

vl_vec3 vl_rebound(const vl_clash *clash, vl_response response)
{
    switch (response) {
    case VL_DESTROY: return vanish(clash);
    case VL_STICK: return stick(clash);
    case VL_BOUNCE: return bounce(clash);
    default: return VL_ZERO;
    }
}
