// The model that a step takes of each penalty: its weight, and the change in its impulse.
#include "world/constraints/newton.h"

// These return the lanes whose part of the matrix has changed.

VL_LANES_INLINE vl_i64x4 model_single(vl_wide_row *row)
{
    const vl_f64x4 trial = vl_trial_impulse(row);
    const vl_f64x4 bound =
        vl_x4_select(vl_x4_less(trial - row->lower, row->upper - trial), row->lower, row->upper);
    const vl_f64x4 weight = vl_x4_select(row->clamped, vl_x4_of(0), row->penalty);
    const vl_i64x4 changed = vl_x4_differ(weight, row->weight);
    row->weight = weight;
    row->change = vl_x4_select(row->clamped, bound, trial) - row->impulse;
    return changed;
}

// Friction that slips gives its limit along the trial impulse, and is stiff only across that. The
// old weight and direction stand while they are near enough, which saves a factorisation.
VL_LANES_INLINE vl_i64x4 model_friction(vl_wide_row *group)
{
    const vl_f64x4 zero = {0}, old_weight = group->weight, mass = 1 / group->inverse_mass;
    const vl_vec3x4 trial = vl_trial_friction(group), old = VL_OF_GROUP(group, direction);
    const vl_f64x4 square = vl_vec3x4_dot(trial, trial);
    const vl_i64x4 slips = group->clamped;
    const vl_f64x4 inverse =
        vl_x4_select(slips & vl_x4_less(zero, square), 1 / vl_x4_sqrt(square), zero);
    const vl_f64x4 share = vl_x4_select(slips, group->radius * inverse, vl_x4_of(1));
    const vl_f64x4 weight = group->penalty * vl_x4_min(share, vl_x4_of(1));
    const vl_vec3x4 direction = vl_vec3x4_scale(trial, inverse);

    const vl_f64x4 cosine = vl_vec3x4_dot(direction, old);
    const vl_i64x4 if_slipping =
        vl_x4_less((old_weight + mass) / 4, vl_x4_abs(weight - old_weight)) |
        vl_x4_less(mass / 10, old_weight * (1 - cosine * cosine));
    const vl_i64x4 if_sticking =
        vl_x4_differ(weight, old_weight) | vl_x4_differ(vl_vec3x4_size(old), zero);
    const vl_i64x4 changed = (slips & if_slipping) | (~slips & if_sticking);
    group->weight = vl_x4_select(changed, weight, old_weight);
    VL_SET_GROUP(group, direction, vl_vec3x4_select(changed, direction, old));
    VL_SET_GROUP(group, change,
                 vl_vec3x4_sub(vl_vec3x4_scale(trial, share), VL_OF_GROUP(group, impulse)));
    return changed;
}

VL_LANES_INLINE bool mark_stale(vl_system *system, const vl_wide_row *group, vl_i64x4 changed)
{
    if (!vl_x4_any(changed)) return false;
    vl_cholesky_node *nodes = system->matrix.nodes.items;
    for (int lane = 0; lane < 4; lane++)
        for (int side = 0; side < 2; side++)
            nodes[group->bodies[lane][side] & changed[lane]].is_stale = true; // Node 0 is none.
    return true;
}

VL_LANES_INLINE void model_lanes(vl_system *system, bool stale)
{
    bool any = stale;
    VL_EACH_SINGLE (system, row) {
        const vl_i64x4 changed = model_single(row);
        if (!stale) any |= mark_stale(system, row, changed);
    }
    VL_EACH_FRICTION (system, group) {
        const vl_i64x4 changed = model_friction(group);
        if (!stale) any |= mark_stale(system, group, changed);
    }
    if (any) vl_newton_factor(system, stale);
}

VL_LANES_DISPATCH(model, model_lanes, (vl_system * system, bool stale), (system, stale))

void vl_step_penalties(vl_system *system, bool stale)
{
    model(system, stale);
    vl_newton_step(system);
}
