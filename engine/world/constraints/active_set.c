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
    for (unsigned i = 0; i < group->normal_count; i++)
        if (!group[(int)i - group->normal_back].clamped) return group->friction > 0;
    return group->radius > 0;
}

// A row stays as it was in the last solution, unless its error pulls it off a bound.
static bool first_guess(const vl_row *group, double tolerance)
{
    if (group->size == 1)
        return (group->impulse <= group->lower && group->error > tolerance) ||
               (group->impulse >= group->upper && group->error < -tolerance) ||
               group->lower == group->upper;
    double square = 0, resistance = 0;
    for (unsigned i = 0; i < group->size; i++) {
        square += group[i].impulse * group[i].impulse;
        resistance -= group[i].impulse * group[i].error;
    }
    return !is_pressed(group) || (square > 0.99 * group->radius * group->radius && resistance > 0);
}

// It is slow to change, so that it does not dither over nothing. A row that is thrown from one side
// of its bounds to the other is taken to belong between them.
static bool next_guess(const vl_row *group, double tolerance)
{
    double trial[VL_MAX_GROUP] = {0}, impulses[VL_MAX_GROUP] = {0}, excess = 0, error = 0,
           agreement = 0;
    for (unsigned i = 0; i < group->size; i++)
        impulses[i] = trial[i] = group->clamped ? vl_trial_impulse(group, i) : group[i].impulse;
    const bool outside =
        vl_project_impulses(group, group->size > 1 ? vl_friction_limit(group) : 0, impulses);
    for (unsigned i = 0; i < group->size; i++) {
        excess = vl_max(excess, fabs(trial[i] - impulses[i]));
        error = vl_max(error, fabs(group[i].error));
        agreement += impulses[i] * group[i].impulse;
    }
    if (!group->clamped) return excess * group->inverse_mass > tolerance / 2;
    return error <= tolerance / 2 || (outside && agreement >= 0);
}

static void begin(vl_system *system, double tolerance)
{
    VL_EACH_GROUP (system, group) {
        group->weight = 0;
        group->penalty = group->stiffest;
        for (vl_row *row = group; row < group + group->size; row++) {
            row->direction = 0;
            row->first_impulse = row->impulse;
        }
        const bool may_be_redundant = group->constraint->is_joint
                                          ? system->has_loops
                                          : system->has_joints && group->size == 1;
        vl_update_estimates(group, may_be_redundant ? MEMORY : 1);
        group->clamped = first_guess(group, tolerance);
    }
}

// Returns whether any guess has changed. A group with no penalty keeps its impulses.
static bool guess_again(vl_system *system, double tolerance)
{
    bool changed = false;
    VL_EACH_GROUP (system, group) {
        if (group->penalty == 0) continue;
        const bool clamped = next_guess(group, tolerance);
        changed |= clamped != group->clamped;
        group->clamped = clamped;
        vl_update_estimates(group, 1);
    }
    return changed;
}

static bool is_friction(const vl_row *group)
{
    return group->size > 1 || (group->lower > -INFINITY && group->upper < INFINITY);
}

// Solves the rest with friction as it was. What friction could not then stop by itself slips.
static void guess_slips(vl_system *system, double tolerance)
{
    VL_EACH_GROUP (system, group) {
        if (!is_friction(group)) continue;
        group->penalty = 0;
        group->clamped = false;
    }
    for (int step = 0; step < FRICTIONLESS_STEPS; step++) {
        vl_step_penalties(system, step == 0);
        vl_newton_move(system, 1);
        if (!guess_again(system, tolerance)) break;
    }
    VL_EACH_GROUP (system, group) {
        if (!is_friction(group)) continue;
        vl_update_estimates(group, 1);
        group->penalty = 1 / group->inverse_mass;
        group->clamped = vl_trial_is_clamped(group);
        group->penalty = group->stiffest;
    }
}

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
