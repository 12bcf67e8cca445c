// Rows as penalties. Each is a stiff damper about an estimate of its impulse: at an error e it
// gives estimate - penalty * e, brought within its bounds. That is an augmented Lagrangian. Moving
// the estimates to the impulses, step after step, takes the give away.
#include "world/constraints/newton.h"

double vl_trial_impulse(const vl_row *group, unsigned i)
{
    return group[i].estimate -
           group->penalty * (group[i].error + group->compliance * group[i].estimate);
}

bool vl_trial_is_clamped(const vl_row *group)
{
    double impulses[VL_MAX_GROUP] = {0};
    for (unsigned i = 0; i < group->size; i++)
        impulses[i] = vl_trial_impulse(group, i);
    return vl_project_impulses(group, group->radius, impulses);
}

void vl_update_estimates(vl_row *group, double share)
{
    double impulses[VL_MAX_GROUP] = {0};
    for (unsigned i = 0; i < group->size; i++)
        impulses[i] = group[i].impulse * share;
    group->radius = group->size > 1 ? vl_friction_limit(group) : 0;
    vl_project_impulses(group, group->radius, impulses);
    for (unsigned i = 0; i < group->size; i++)
        group[i].estimate = impulses[i];
}

// Friction that slips gives its limit along the trial impulse, and is stiff only across that. The
// old weight and direction stand while they are near enough, which saves a factorisation.
static bool model_slip(vl_row *group, double *impulses)
{
    double square = 0, along = 0;
    for (unsigned i = 0; i < group->size; i++) {
        square += impulses[i] * impulses[i];
        along += impulses[i] * group[i].direction;
    }
    const double inverse = square > 0 ? 1 / sqrt(square) : 0;
    const double weight = group->penalty * vl_min(group->radius * inverse, 1);
    const double mass = 1 / group->inverse_mass, turned = 1 - along * along * inverse * inverse;
    const bool changed = fabs(weight - group->weight) > (group->weight + mass) / 4 ||
                         group->weight * turned > mass / 10;
    if (changed) group->weight = weight;
    for (unsigned i = 0; i < group->size; i++) {
        if (changed) group[i].direction = impulses[i] * inverse;
        impulses[i] *= inverse * group->radius;
    }
    return changed;
}

// Returns whether its part of the matrix has changed.
static bool model(vl_row *group)
{
    double impulses[VL_MAX_GROUP] = {0};
    for (unsigned i = 0; i < group->size; i++)
        impulses[i] = vl_trial_impulse(group, i);
    bool changed = false;
    if (group->clamped && group->size > 1) {
        changed = model_slip(group, impulses);
    } else {
        const double weight = group->clamped ? 0 : group->penalty;
        changed = weight != group->weight;
        group->weight = weight;
        for (unsigned i = 0; i < group->size; i++) {
            changed |= group[i].direction != 0;
            group[i].direction = 0;
        }
        if (group->clamped) {
            const double near = impulses[0];
            impulses[0] = near - group->lower < group->upper - near ? group->lower : group->upper;
        }
    }
    for (unsigned i = 0; i < group->size; i++)
        group[i].change = impulses[i] - group[i].impulse;
    return changed;
}

void vl_step_penalties(vl_system *system, bool stale)
{
    VL_EACH_GROUP (system, group)
        stale |= model(group);
    if (stale) vl_newton_factor(system);
    vl_newton_step(system);
}
