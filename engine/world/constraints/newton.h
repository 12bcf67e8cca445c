// The direct solver's linear algebra, which its two methods share.
//
// Each method makes a model of every group of rows: its impulses change by `change`, less W times
// the change in its rates, where W = weight (I - direction direction^T). The velocities then change
// by the inverse of I + J^T W J times J^T change. That matrix has a block for each pair of bodies,
// however many rows they share, and is never singular, however redundant those are.
#pragma once

#include "world/constraints/system.h"

/// Goes through the groups that are solved directly.
// NOLINTBEGIN(bugprone-macro-parentheses): `group` is a name.
#define VL_EACH_GROUP(system, group)                                                               \
    for (vl_row **next = (system)->groups.items, *group = *next; group; group = *++next)
// NOLINTEND(bugprone-macro-parentheses)

/// Sets each row's `error`: its rate, less its target.
void vl_newton_measure(vl_system *system);
/// To the impulses with which the solution began.
void vl_newton_go_back(vl_system *system);
/// How far the rows are from a solution: the most that Gauss-Seidel would change a rate.
double vl_newton_residual(const vl_system *system);
/// Factors the matrix for the present weights.
void vl_newton_factor(vl_system *system);
/// Solves for the step. Sets each row's `slope` to the change in its rate, and `change` to the
/// whole change in its impulse.
void vl_newton_step(vl_system *system);
/// The velocities always follow the impulses, so momentum is kept wherever a method stops.
void vl_newton_move(vl_system *system, double fraction);

/// What a row's penalty would give, with no bounds.
double vl_trial_impulse(const vl_row *group, unsigned i);
/// Whether that is outside of the bounds.
bool vl_trial_is_clamped(const vl_row *group);
/// Sets them to a share of its impulses, within bounds, and its `radius` to the limit of friction.
void vl_update_estimates(vl_row *group, double share);
/// Finds the step that brings each group to what its penalty gives, at its bound if it is
/// `clamped`. `stale` says that the matrix must be factored even if no weight has changed.
void vl_step_penalties(vl_system *system, bool stale);

/// True if it has brought that residual under `tolerance`, or as near as the rows agree.
bool vl_solve_active_set(vl_system *system, double tolerance, double residual);
/// Starts again from the impulses that the active-set method began with, which had that residual.
bool vl_solve_multipliers(vl_system *system, double tolerance, double residual);
