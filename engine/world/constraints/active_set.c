// A primal-dual active-set method. It guesses which rows are at their bounds, and holds the others
// as equalities, by the stiffest penalties. After each step it guesses again,
// from what that did. It is exact once the guess is right, but may never get there.
#include "world/constraints/newton.h"

// For new guesses that follow a step which made things worse, and for all steps.
enum { MAX_GUESSES = 3, MAX_STEPS = 16 };
enum { FRICTIONLESS_STEPS = 2 };

// Of the impulses in a loop of joints or at a mechanism's points of contact, the share that the
// first step starts from. Stress that no load calls for fades by the rest, so four rigid wheels
// share a weight.
static const double MEMORY = 0.9;
// A step that leaves so many times the first residual has had friction hold what it cannot.
static const double WILD = 300;
// m/s or rad/s. After a greater residual, as in a jolt, the last solution says little of what
// slips.
static const double JOLT = 1;
// Rows that disagree by up to this many tolerances are left at that, once steps no longer help.
static const double DISAGREEMENT = 100;

typedef enum progress { SOLVED, STALLED, GONE_WILD } progress;

static bool is_pressed(const vl_row *group)
{
    const vl_row *normals = group - group->normal_back;
    for (const vl_row *row = normals; row < normals + group->normal_count; row++)
        if (!row->wide->clamped[row->lane]) return group->friction > 0;
    return group->wide->radius[group->lane] > 0;
}

// A row stays as it was in the last solution, unless its error pulls it off a bound.
VL_LANES_INLINE void begin_single(vl_wide_row *row, vl_f64x4 tolerance)
{
    const vl_f64x4 share = vl_x4_select(row->may_be_redundant, vl_x4_of(MEMORY), vl_x4_of(1));
    row->estimate = vl_within_bounds(row, row->impulse * share);
    row->clamped = (~vl_x4_less(row->lower, row->impulse) & vl_x4_less(tolerance, row->error)) |
                   (~vl_x4_less(row->impulse, row->upper) & vl_x4_less(row->error, -tolerance)) |
                   ~vl_x4_differ(row->lower, row->upper);
}

VL_LANES_INLINE void begin_friction(vl_wide_row *group)
{
    VL_SET_GROUP(group, direction, (vl_vec3x4){0});
    const vl_vec3x4 impulse = VL_OF_GROUP(group, impulse);
    vl_estimate_friction(group);
    group->clamped =
        vl_x4_less(0.99 * group->radius * group->radius, vl_vec3x4_dot(impulse, impulse)) &
        vl_x4_less(vl_vec3x4_dot(impulse, VL_OF_GROUP(group, error)), vl_x4_of(0));
}

VL_LANES_INLINE void begin_lanes(vl_system *system, double tolerance)
{
    VL_EACH_SINGLE (system, row) {
        row->weight = vl_x4_of(0);
        row->penalty = row->stiffest;
        begin_single(row, vl_x4_of(tolerance));
    }
    VL_EACH_FRICTION (system, group) {
        group->weight = vl_x4_of(0);
        group->penalty = group->stiffest;
        begin_friction(group);
    }
    for (uint32_t i = 0; i < system->frictions.count; i++) {
        const vl_row *group = system->frictions.items[i].group;
        if (!is_pressed(group)) group->wide->clamped[group->lane] = -1;
    }
}

VL_LANES_DISPATCH(begin, begin_lanes, (vl_system * system, double tolerance), (system, tolerance))

// What the last step says of a group, in a form that suits both kinds.
typedef struct evidence {
    vl_f64x4 excess;    // How far its impulse is beyond what is allowed.
    vl_f64x4 error;     // The size of its error.
    vl_i64x4 outside;   // Its trial impulse is not allowed,
    vl_f64x4 agreement; // and this has the sign of the nearest that is, times its impulse.
} evidence;

// It is slow to change, so that it does not dither over nothing. A row that is thrown from one side
// of its bounds to the other is taken to belong between them. Returns the lanes that have changed.
VL_LANES_INLINE vl_i64x4 next_guess(vl_wide_row *group, vl_i64x4 lanes, evidence e,
                                    double tolerance)
{
    const vl_f64x4 slack = vl_x4_of(tolerance / 2);
    const vl_i64x4 clamps = vl_x4_less(slack, e.excess * group->inverse_mass);
    const vl_i64x4 frees =
        vl_x4_less(slack, e.error) & (~e.outside | vl_x4_less(e.agreement, vl_x4_of(0)));
    const vl_i64x4 changed = lanes & ((group->clamped & frees) | (~group->clamped & clamps));
    group->clamped ^= changed;
    return changed;
}

VL_LANES_INLINE vl_i64x4 guess_single(vl_wide_row *row, double tolerance)
{
    const vl_i64x4 lanes = vl_x4_differ(row->penalty, vl_x4_of(0));
    const vl_f64x4 trial = vl_trial_impulse(row), allowed = vl_within_bounds(row, row->impulse);
    const evidence e = {vl_x4_abs(row->impulse - allowed), vl_x4_abs(row->error),
                        vl_outside_bounds(row, trial), vl_within_bounds(row, trial) * row->impulse};
    row->estimate = vl_x4_select(lanes, allowed, row->estimate);
    return next_guess(row, lanes, e, tolerance);
}

VL_LANES_INLINE vl_i64x4 guess_friction(vl_wide_row *group, double tolerance)
{
    const vl_i64x4 lanes = vl_x4_differ(group->penalty, vl_x4_of(0));
    const vl_vec3x4 trial = vl_trial_friction(group), impulse = VL_OF_GROUP(group, impulse);
    const vl_vec3x4 allowed = vl_within_radius(impulse, group->limit);
    const evidence e = {vl_vec3x4_largest(vl_vec3x4_sub(impulse, allowed)),
                        vl_vec3x4_largest(VL_OF_GROUP(group, error)),
                        vl_outside_radius(trial, group->limit),
                        vl_vec3x4_dot(trial, impulse) * group->limit};
    group->radius = vl_x4_select(lanes, group->limit, group->radius);
    VL_SET_GROUP(group, estimate, vl_vec3x4_select(lanes, allowed, VL_OF_GROUP(group, estimate)));
    return next_guess(group, lanes, e, tolerance);
}

// A group with no penalty keeps its impulses.
VL_LANES_INLINE void guess_all_lanes(vl_system *system, double tolerance, bool *changed)
{
    vl_i64x4 lanes = {0};
    VL_EACH_SINGLE (system, row)
        lanes |= guess_single(row, tolerance);
    VL_EACH_FRICTION (system, group)
        lanes |= guess_friction(group, tolerance);
    *changed = vl_x4_any(lanes);
}

VL_LANES_DISPATCH(guess_all, guess_all_lanes, (vl_system * system, double tolerance, bool *changed),
                  (system, tolerance, changed))

// Returns whether any guess has changed.
static bool guess_again(vl_system *system, double tolerance)
{
    bool changed = false;
    guess_all(system, tolerance, &changed);
    return changed;
}

// A row with both bounds, such as a motor, counts as friction.
VL_LANES_INLINE vl_i64x4 is_friction(const vl_wide_row *row)
{
    return vl_x4_less(vl_x4_of(-INFINITY), row->lower) & vl_x4_less(row->upper, vl_x4_of(INFINITY));
}

// Solves the rest with friction as it was. What friction could not then stop by itself slips.
VL_LANES_INLINE void guess_slips_lanes(vl_system *system, double tolerance)
{
    VL_EACH_SINGLE (system, row) {
        row->penalty = vl_x4_select(is_friction(row), vl_x4_of(0), row->penalty);
        row->clamped &= ~is_friction(row);
    }
    VL_EACH_FRICTION (system, group) {
        group->penalty = vl_x4_of(0);
        group->clamped = (vl_i64x4){0};
    }
    for (int step = 0; step < FRICTIONLESS_STEPS; step++) {
        vl_step_penalties(system, step == 0);
        vl_newton_move(system, 1);
        if (!guess_again(system, tolerance)) break;
    }
    VL_EACH_SINGLE (system, row) {
        row->estimate = vl_within_bounds(row, row->impulse);
        row->penalty = 1 / row->inverse_mass;
        row->clamped |= is_friction(row) & vl_outside_bounds(row, vl_trial_impulse(row));
        row->penalty = row->stiffest;
    }
    VL_EACH_FRICTION (system, group) {
        vl_estimate_friction(group);
        group->penalty = 1 / group->inverse_mass;
        group->clamped = vl_outside_radius(vl_trial_friction(group), group->radius);
        group->penalty = group->stiffest;
    }
}

VL_LANES_DISPATCH(guess_slips, guess_slips_lanes, (vl_system * system, double tolerance),
                  (system, tolerance))

static progress iterate(vl_system *system, double tolerance, double wild)
{
    double before = INFINITY;
    for (int step = 0, guesses = 0; step < MAX_STEPS && guesses < MAX_GUESSES; step++) {
        vl_step_penalties(system, step == 0);
        vl_newton_move(system, 1);
        const double residual = vl_newton_residual(system);
        if (residual <= tolerance) return SOLVED;
        if (residual > wild) return GONE_WILD;
        const bool changed = guess_again(system, tolerance);
        if (!changed && residual > before / 2 && residual <= DISAGREEMENT * tolerance)
            return SOLVED;
        guesses += changed && residual > before;
        before = residual;
    }
    return STALLED;
}

bool vl_solve_active_set(vl_system *system, double tolerance, double residual)
{
    begin(system, tolerance);
    if (residual < JOLT) {
        const progress made = iterate(system, tolerance, WILD * residual);
        if (made != GONE_WILD) return made == SOLVED;
        vl_newton_go_back(system);
        begin(system, tolerance);
    }
    guess_slips(system, tolerance);
    return iterate(system, tolerance, INFINITY) == SOLVED;
}
