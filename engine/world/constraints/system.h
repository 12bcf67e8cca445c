// A system of constraints on velocities: to find impulses, each within its bounds, that bring the
// rows to their targets. It knows nothing of time, shapes or joints.
//
// Velocities are scaled by the roots of mass and inertia, so that the kinetic energy is |u|^2 / 2
// and the mass matrix is the identity. One vector then serves both to measure a row and to apply
// its impulse. Body 0 stands for all that cannot be moved.
#pragma once

#include "world/constraints/cholesky.h"
#include "world/constraints/wide_row.h"

/// Its rate is the sum, over its two bodies, of the Jacobian times the velocity. Within its bounds,
/// its impulse makes that `target` - `compliance` * impulse.
///
/// Friction is a group of rows whose impulses, as a vector, are no longer than `friction` times the
/// sum of the impulses of some normal rows. The first row of the group says so.
typedef struct vl_row {
    vl_vec6 jacobians[2];
    double target, compliance;
    double lower, upper;
    double impulse; ///< A guess, which the velocities include; then the solution.
    double friction;
    uint8_t size;         ///< Of the group that it begins: 1 for a row on its own.
    uint8_t normal_count; ///< The normal rows are so many,
    uint8_t normal_back;  ///< from this far before it.

    // The solvers' own.
    bool is_equality;    ///< It is on its own, and has no bounds.
    uint8_t lane;        ///< Its place in `wide`.
    vl_wide_row *wide;   ///< Where the direct solver has its state.
    double inverse_mass; ///< Of the group that it begins, or 0. For Gauss-Seidel.
} vl_row;

/// Rows that act on one pair of bodies.
typedef struct vl_constraint {
    uint32_t bodies[2];
    uint32_t first_row, row_count;
    bool is_joint;
} vl_constraint;

typedef struct vl_friction {
    vl_row *group;
    const vl_constraint *constraint;
} vl_friction;

typedef struct vl_weighted_row {
    const vl_vec6 *jacobians;
    double weight;
} vl_weighted_row;

/// The best that a system's pattern allows. What is not solved directly gets Gauss-Seidel.
typedef enum vl_method { VL_DIRECT, VL_DIRECT_JOINTS, VL_ITERATIVE } vl_method;

typedef enum vl_outcome {
    VL_SOLVED,     ///< To about a micrometre a second.
    VL_NEAR,       ///< To under a hundredth of how far it was out.
    VL_UNFINISHED, ///< As by Gauss-Seidel, or where the rows contradict each other.
} vl_outcome;

/// All zeroes but the arena is an empty one.
typedef struct vl_system {
    vl_arena *arena;
    vl_array(vl_vec6) velocities, steps;
    vl_array(double) inverse_masses;
    vl_array(vl_constraint) constraints;
    vl_array(vl_row) rows;
    double mass;     ///< Of all its bodies, kg.
    double fineness; ///< The direct solver's tolerance is so many times finer than usual.
    vl_method method;
    bool planned, has_joints, has_loops;
    vl_indices roots; ///< For finding loops.
    uint64_t work;    ///< Rows visited since it began.

    vl_array(double) earlier_impulses; ///< Before the last pass, as `steps` is for the velocities.

    // The direct solver's own.
    vl_cholesky matrix;
    vl_array(vl_constraint) direct;     ///< Its constraints, but for those that can move nothing.
    vl_array(vl_wide_row) wide_rows;    ///< Rows on their own, and then groups of friction.
    vl_wide_row *first_friction;        ///< Where those begin.
    vl_array(vl_friction) frictions;    ///< The same groups, one by one.
    vl_array(vl_weighted_row) weighted; ///< Room for those of one constraint,
    vl_array(vl_vec6) slips;            ///< and for the Jacobians along which its friction slips.
    vl_array(vl_vec6) first_velocities; ///< With which the solution began.
} vl_system;

/// Leaves it with body 0 alone.
void vl_system_begin(vl_system *system);
/// Returns its index. Its velocity is zero.
uint32_t vl_system_add_body(vl_system *system, double inverse_mass);
/// Drops the constraints, and keeps the bodies.
void vl_system_clear(vl_system *system);
/// Begins a constraint, to which the following rows belong.
vl_constraint *vl_system_constrain(vl_system *system, uint32_t a, uint32_t b, bool is_joint);
/// An equality with no target and no impulse, whose Jacobians are to be filled in. The pointer
/// lasts until the next row is added.
vl_row *vl_system_add_row(vl_system *system);

/// Adds the rows' impulses to those velocities, of which there is one for each body.
void vl_system_add_impulses(const vl_system *system, vl_vec6 *velocities);
/// Adds them to its own. A guess that is over twice too strong, as that of a jolt is for the
/// substep after it, is first scaled down.
void vl_system_warm_start(vl_system *system);
/// For vl_cholesky_order(): the most that a system of that size spends on being solved directly.
uint64_t vl_direct_budget(uint32_t body_count, bool with_contacts);
/// Makes a matrix's pattern, and returns as vl_cholesky_order().
typedef bool vl_pattern_orderer(void *context, bool joints_only, uint64_t budget);
/// Has it make the whole pattern, given a budget for its contacts.
bool vl_order_with_joints(const vl_cholesky *matrix, vl_pattern_orderer *order, void *context,
                          uint32_t body_count, uint64_t budget);
/// Chooses the method for the present constraints, which is never better than the last.
void vl_system_plan(vl_system *system);
vl_outcome vl_system_solve(vl_system *system);
/// For any pattern: iterates until the bodies are within about `tolerance`, m/s, of the solution,
/// or it has visited that many rows.
vl_outcome vl_system_converge(vl_system *system, double tolerance, uint64_t most_work);

/// The kinetic energy of those velocities, of which there is one for each body.
static inline double vl_system_energy(const vl_system *system, const vl_vec6 *velocities)
{
    double sum = 0;
    for (uint32_t i = 1; i < system->velocities.count; i++)
        sum += vl_vec6_dot(&velocities[i], &velocities[i]);
    return sum / 2;
}

// For the solvers.

static inline bool vl_is_direct(const vl_system *system, const vl_constraint *constraint)
{
    return system->method == VL_DIRECT ||
           (system->method == VL_DIRECT_JOINTS && constraint->is_joint);
}

static inline vl_row *vl_first_row(const vl_system *system, const vl_constraint *constraint)
{
    return &system->rows.items[constraint->first_row];
}

static inline double vl_row_apply(const vl_row *row, const vl_vec6 *a, const vl_vec6 *b)
{
    return vl_vec6_dot(&row->jacobians[0], a) + vl_vec6_dot(&row->jacobians[1], b);
}

static inline void vl_row_push(const vl_row *row, vl_vec6 *a, vl_vec6 *b, double impulse)
{
    vl_vec6_add(a, &row->jacobians[0], impulse);
    vl_vec6_add(b, &row->jacobians[1], impulse);
}

/// The most that a group of friction rows may give under its normal rows' present impulses.
static inline double vl_friction_limit(const vl_row *group)
{
    double load = 0;
    for (unsigned i = 0; i < group->normal_count; i++)
        load += vl_max(group[(int)i - group->normal_back].impulse, 0);
    return group->friction * load;
}

/// Moves `impulses` to the nearest that the group allows, with `radius` for the limit of friction.
/// False if they were allowed already.
static inline bool vl_project_impulses(const vl_row *group, double radius, double *impulses)
{
    if (group->size == 1) {
        const double wanted = impulses[0];
        impulses[0] = vl_clamp(wanted, group->lower, group->upper);
        return impulses[0] != wanted;
    }
    double square = 0;
    for (unsigned i = 0; i < group->size; i++)
        square += impulses[i] * impulses[i];
    if (square <= radius * radius) return false;
    const double scale = radius / sqrt(square);
    for (unsigned i = 0; i < group->size; i++)
        impulses[i] *= scale;
    return true;
}

/// Makes a few passes over the constraints that are not direct.
void vl_gauss_seidel(vl_system *system);
/// Solves the direct constraints, and leaves the others' impulses as they are.
vl_outcome vl_newton_solve(vl_system *system);
