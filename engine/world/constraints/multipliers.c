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

VL_LANES_INLINE vl_f64x4 penalty_for(const vl_wide_row *group, const double factors[2],
                                     vl_f64x4 load, double residual)
{
    return vl_x4_min(factors[0] / group->inverse_mass + factors[1] * load / vl_x4_of(residual),
                     group->stiffest);
}

VL_LANES_INLINE void set_penalties_lanes(vl_system *system, double residual)
{
    VL_EACH_SINGLE (system, row) {
        row->estimate = vl_within_bounds(row, row->impulse);
        const vl_i64x4 is_bounded = vl_x4_less(vl_x4_of(-INFINITY), row->lower) |
                                    vl_x4_less(row->upper, vl_x4_of(INFINITY));
        row->penalty = vl_x4_select(
            is_bounded, penalty_for(row, BOUND_PENALTY, vl_x4_abs(row->estimate), residual),
            row->stiffest);
        row->clamped = vl_outside_bounds(row, vl_trial_impulse(row));
    }
    VL_EACH_FRICTION (system, group) {
        vl_estimate_friction(group);
        group->penalty = penalty_for(group, FRICTION_PENALTY, group->radius, residual);
        group->clamped = vl_outside_radius(vl_trial_friction(group), group->radius);
    }
}

VL_LANES_DISPATCH(set_penalties, set_penalties_lanes, (vl_system * system, double residual),
                  (system, residual))

VL_LANES_INLINE void add_derivative_lanes(const vl_system *system, double fraction, double *total)
{
    const vl_f64x4 back = vl_x4_of(-fraction);
    vl_f64x4 sum = {0};
    VL_EACH_SINGLE (system, row) {
        const vl_f64x4 trial = vl_trial_impulse(row) + row->penalty * back * row->slope;
        sum += (row->impulse - vl_within_bounds(row, trial)) * row->slope;
    }
    VL_EACH_FRICTION (system, group) {
        const vl_vec3x4 slope = VL_OF_GROUP(group, slope);
        const vl_vec3x4 trial =
            vl_vec3x4_add_scaled(vl_trial_friction(group), slope, group->penalty * back);
        const vl_vec3x4 allowed = vl_within_radius(trial, group->radius);
        sum += vl_vec3x4_dot(vl_vec3x4_sub(VL_OF_GROUP(group, impulse), allowed), slope);
    }
    *total += (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

VL_LANES_DISPATCH(add_derivative, add_derivative_lanes,
                  (const vl_system *system, double fraction, double *total),
                  (system, fraction, total))

// Of the function being minimised, a fraction of the way along the step.
static double derivative_at(const vl_system *system, double fraction, double step_square)
{
    double total = fraction * step_square;
    add_derivative(system, fraction, &total);
    return total;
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
        set_penalties(system, residual);
        vl_step_penalties(system, step == 0);
        vl_newton_move(system, line_search(system));
        const double left = vl_newton_residual(system);
        if (left <= tolerance) return true;
        residual = vl_max(left, residual / 4);
    }
    return false;
}
