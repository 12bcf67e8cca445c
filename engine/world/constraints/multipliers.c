// The method of multipliers, for when many contacts stick, slip or part at once.
//
// With its estimates held, the velocities minimise a convex function, and a step of Newton's method
// with a line search cannot make that worse. Stiff penalties would give it so many sharp bends that
// each step passed only one. So a row is only as stiff as makes its load give by a share of the
// present residual. The penalties stiffen as the solution nears, and wherever it stops, it is that
// of slightly soft contacts.
#include "world/constraints/newton.h"

enum { MAX_STEPS = 16, LINE_SEARCH_STEPS = 16 };

// A penalty is the first of these times the row's own mass, plus the second times its load over the
// residual. Friction is softer, since it makes most of the bends.
static const double BOUND_PENALTY[2] = {5, 6}, FRICTION_PENALTY[2] = {1, 1};

static void set_penalty(vl_row *group, double residual)
{
    vl_update_estimates(group, 1);
    const bool is_friction = group->size > 1;
    if (is_friction || group->lower > -INFINITY || group->upper < INFINITY) {
        const double *factors = is_friction ? FRICTION_PENALTY : BOUND_PENALTY;
        const double load = is_friction ? group->radius : fabs(group->estimate);
        group->penalty = vl_min(factors[0] / group->inverse_mass + factors[1] * load / residual,
                                group->stiffest);
    }
    group->clamped = vl_trial_is_clamped(group);
}

// Of the function being minimised, a fraction of the way along the step.
static double derivative_at(const vl_system *system, double fraction, double step_square)
{
    double sum = fraction * step_square;
    VL_EACH_GROUP (system, group) {
        double impulses[VL_MAX_GROUP] = {0};
        for (unsigned i = 0; i < group->size; i++)
            impulses[i] = vl_trial_impulse(group, i) - group->penalty * fraction * group[i].slope;
        vl_project_impulses(group, group->radius, impulses);
        for (unsigned i = 0; i < group->size; i++)
            sum += (group[i].impulse - impulses[i]) * group[i].slope;
    }
    return sum;
}

// The derivative rises, steeply wherever a penalty sets in. False position, with a bisection at
// every other turn, ends just past its zero, so that the next step sees that penalty.
static double line_search(const vl_system *system)
{
    double square = 0;
    for (uint32_t i = 1; i < system->steps.count; i++)
        square += vl_vec6_dot(&system->steps.items[i], &system->steps.items[i]);
    double low = 0, high = 1, at_high = derivative_at(system, 1, square);
    double at_low = at_high > 0 ? derivative_at(system, 0, square) : 0;
    const double enough = -at_low / 20;
    for (int i = 0; i < LINE_SEARCH_STEPS && at_low < 0 && at_high > enough; i++) {
        const double share = i % 2 ? 0.5 : at_low / (at_low - at_high);
        const double middle = low + (high - low) * share;
        const double value = derivative_at(system, middle, square);
        *(value < 0 ? &low : &high) = middle;
        *(value < 0 ? &at_low : &at_high) = value;
    }
    return high;
}

bool vl_solve_multipliers(vl_system *system, double tolerance, double residual)
{
    vl_newton_go_back(system);
    for (int step = 0; step < MAX_STEPS; step++) {
        VL_EACH_GROUP (system, group)
            set_penalty(group, residual);
        vl_step_penalties(system, step == 0);
        vl_newton_move(system, line_search(system));
        const double left = vl_newton_residual(system);
        if (left <= tolerance) return true;
        residual = vl_max(left, residual / 4);
    }
    return false;
}
