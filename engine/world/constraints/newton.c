// The direct solver. An active-set method nearly always finishes in a step or two, from the last
// solution. When it does not, a method of multipliers takes over, which needs about a dozen.
#include "world/constraints/newton.h"

#include <string.h>

// The most that a row may weigh, times its own inverse mass. The greatest leaves six digits to the
// factorisation. Rows that may be redundant get less, times the system's mass over theirs, because
// they turn any disagreement between them into stress. The next step takes up what they give.
static const double STIFFEST = 1e10, TREE_PENALTY = 1e9, LOOP_PENALTY = 1e5, CONTACT_PENALTY = 1e4;

// A row is solved to within this, m/s or rad/s, plus a share of the greatest error at the start. A
// stale guess can make that error far greater than any real speed, so it counts only up to a point.
static const double TOLERANCE = 1e-6, RELATIVE_TOLERANCE = 1e-5, GREATEST_ERROR = 10;
static const double ROUGH_TOLERANCE = 3e-5, ROUGH_RELATIVE_TOLERANCE = 3e-3; // For multipliers.
static const double FRICTION_TOLERANCE = 1e-3;                               // Of its limit.

static double residual_of(const vl_row *group)
{
    const double inverse_mass = group->inverse_mass + group->compliance;
    const double limit = group->size > 1 ? vl_friction_limit(group) : 0;
    double impulses[VL_MAX_GROUP] = {0}, change = 0;
    for (unsigned i = 0; i < group->size; i++)
        impulses[i] = group[i].impulse -
                      (group[i].error + group->compliance * group[i].impulse) / inverse_mass;
    const bool clamped = vl_project_impulses(group, limit, impulses);
    for (unsigned i = 0; i < group->size; i++)
        change = vl_max(change, fabs(impulses[i] - group[i].impulse));
    return (clamped ? change - FRICTION_TOLERANCE * limit : change) * inverse_mass;
}

double vl_newton_residual(const vl_system *system)
{
    double greatest = 0;
    VL_EACH_GROUP (system, group)
        greatest = vl_max(greatest, residual_of(group));
    return greatest;
}

void vl_newton_measure(vl_system *system)
{
    const vl_vec6 *velocities = system->velocities.items;
    VL_EACH_GROUP (system, group) {
        const uint32_t *bodies = group->constraint->bodies;
        for (vl_row *row = group; row < group + group->size; row++)
            row->error =
                vl_row_apply(row, &velocities[bodies[0]], &velocities[bodies[1]]) - row->target;
    }
}

void vl_newton_go_back(vl_system *system)
{
    vl_vec6 *velocities = system->velocities.items;
    VL_EACH_GROUP (system, group)
        for (vl_row *row = group; row < group + group->size; row++) {
            vl_row_push(row, &velocities[group->constraint->bodies[0]],
                        &velocities[group->constraint->bodies[1]],
                        row->first_impulse - row->impulse);
            row->impulse = row->first_impulse;
        }
    vl_newton_measure(system);
}

// Rows and columns before `first` are zero, and only the upper triangle of a diagonal block is
// read.
static inline void add_outer_product(vl_mat6 *block, const vl_vec6 *left, const vl_vec6 *right,
                                     double weight, int first, bool is_diagonal)
{
#pragma GCC unroll 6
    for (int r = first; r < 6; r++)
        for (int pair = (is_diagonal ? r : first) / 2; pair < 3; pair++)
            block->rows[r].pairs[pair] += right->pairs[pair] * (left->e[r] * weight);
}

// Adds weight * J^T J for one row to a constraint's blocks: of the earlier body, of the later, and
// between them. Those of body 0 are NULL.
static inline void add_row(vl_mat6 *const blocks[3], const vl_vec6 *early, const vl_vec6 *late,
                           double weight, int first)
{
    const vl_vec6 a = *early, b = *late;
    add_outer_product(blocks[0], &a, &a, weight, first, true);
    if (!blocks[1]) return;
    add_outer_product(blocks[1], &b, &b, weight, first, true);
    add_outer_product(blocks[2], &a, &b, weight, first, false);
}

static void add_group(vl_mat6 *const blocks[3], const vl_row *group, unsigned early)
{
    const bool directed = group->size > 1 && (group->direction != 0 || group[1].direction != 0 ||
                                              group[group->size - 1].direction != 0);
    vl_vec6 along[2] = {0};
    for (const vl_row *row = group; row < group + group->size; row++) {
        if (row->is_angular)
            add_row(blocks, &row->jacobians[early], &row->jacobians[!early], group->weight, 3);
        else
            add_row(blocks, &row->jacobians[early], &row->jacobians[!early], group->weight, 0);
        if (directed) vl_row_push(row, &along[0], &along[1], row->direction);
    }
    if (directed) add_row(blocks, &along[early], &along[!early], -group->weight, 0);
}

void vl_newton_factor(vl_system *system)
{
    vl_cholesky *matrix = &system->matrix;
    vl_cholesky_set_identity(matrix);
    const vl_constraint *c = NULL;
    vl_mat6 *blocks[3] = {0};
    unsigned early = 0;
    VL_EACH_GROUP (system, group) {
        if (group->weight == 0) continue;
        if (!c || c != group->constraint) {
            c = group->constraint;
            early = matrix->nodes.items[c->bodies[1]].rank < matrix->nodes.items[c->bodies[0]].rank;
            const uint32_t a = c->bodies[early], b = c->bodies[!early];
            blocks[0] = vl_cholesky_block(matrix, a, a);
            blocks[1] = vl_cholesky_block(matrix, b, b);
            blocks[2] = vl_cholesky_block(matrix, a, b);
        }
        add_group(blocks, group, early);
    }
    vl_cholesky_factor(matrix);
}

void vl_newton_step(vl_system *system)
{
    vl_vec6 *steps = system->steps.items;
    memset(steps, 0, system->steps.count * sizeof *steps);
    VL_EACH_GROUP (system, group)
        for (const vl_row *row = group; row < group + group->size; row++)
            vl_row_push(row, &steps[group->constraint->bodies[0]],
                        &steps[group->constraint->bodies[1]], row->change);
    vl_cholesky_solve(&system->matrix, steps);
    VL_EACH_GROUP (system, group) {
        double along = 0;
        for (vl_row *row = group; row < group + group->size; row++) {
            row->slope = vl_row_apply(row, &steps[group->constraint->bodies[0]],
                                      &steps[group->constraint->bodies[1]]);
            along += row->slope * row->direction;
        }
        for (vl_row *row = group; row < group + group->size; row++)
            row->change -= group->weight * (row->slope - along * row->direction);
    }
    system->work += system->rows.count;
}

void vl_newton_move(vl_system *system, double fraction)
{
    for (uint32_t i = 1; i < system->steps.count; i++)
        vl_vec6_add(&system->velocities.items[i], &system->steps.items[i], fraction);
    VL_EACH_GROUP (system, group)
        for (vl_row *row = group; row < group + group->size; row++) {
            row->error += fraction * row->slope;
            row->impulse += fraction * row->change;
        }
}

static void find_stiffest(const vl_system *system, vl_row *group)
{
    const vl_constraint *c = group->constraint;
    const double *inverse_masses = system->inverse_masses.items;
    const double ratio =
        system->mass * (inverse_masses[c->bodies[0]] + inverse_masses[c->bodies[1]]);
    double stiffness = vl_min(ratio * (c->is_joint ? LOOP_PENALTY : CONTACT_PENALTY), STIFFEST);
    if (c->is_joint && !system->has_loops && group->lower == -INFINITY && group->upper == INFINITY)
        stiffness = TREE_PENALTY;
    group->stiffest = 1 / (group->inverse_mass / stiffness + group->compliance);
}

static void list_groups(vl_system *system)
{
    system->groups.count = 0;
    for (uint32_t i = 0; i < system->constraints.count; i++) {
        const vl_constraint *c = &system->constraints.items[i];
        if (!vl_is_direct(system, c)) continue;
        vl_row *rows = vl_first_row(system, c);
        for (vl_row *group = rows; group < rows + c->row_count; group += group->size) {
            group->constraint = c;
            if (group->inverse_mass > 0) *vl_array_push(system->arena, &system->groups) = group;
        }
    }
    *vl_array_push(system->arena, &system->groups) = NULL;
}

vl_outcome vl_newton_solve(vl_system *system)
{
    list_groups(system);
    vl_newton_measure(system);
    system->work += system->rows.count;
    const double residual = vl_newton_residual(system);
    if (residual <= TOLERANCE) return VL_SOLVED;
    if (!isfinite(residual)) return VL_UNFINISHED;
    const double error = vl_min(residual, GREATEST_ERROR);
    const double tolerance = TOLERANCE + error * RELATIVE_TOLERANCE;
    vl_array_resize(system->arena, &system->steps, system->velocities.count);
    VL_EACH_GROUP (system, group)
        find_stiffest(system, group);
    if (vl_solve_active_set(system, tolerance, residual)) return VL_SOLVED;
    const double rough = ROUGH_TOLERANCE + error * ROUGH_RELATIVE_TOLERANCE;
    return vl_solve_multipliers(system, rough, residual) ? VL_NEAR : VL_UNFINISHED;
}
