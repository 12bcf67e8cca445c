#include "world/projectiles/rebound.h"

// Solves slip + K change = 0 by Cramer's rule, where K is vl_slip_gained().
static vl_vec3 stick(const vl_clash *clash)
{
    const vl_vec3 x = vl_slip_gained(clash, (vl_vec3){1, 0, 0});
    const vl_vec3 y = vl_slip_gained(clash, (vl_vec3){0, 1, 0});
    const vl_vec3 z = vl_slip_gained(clash, (vl_vec3){0, 0, 1});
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
    case VL_BOUNCE: return vl_bounce(clash);
    default: return VL_ZERO;
    }
}
