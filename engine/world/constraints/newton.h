// What the direct solver's two methods share.
//
// Each method makes a model of every group of rows: its impulses change by `change`, less W times
// the change in its rates, where W = weight (I - direction direction^T). The velocities then change
// by the inverse of I + J^T W J times J^T change. That matrix has a block for each pair of bodies,
// however many rows they share, and is never singular, however redundant those are.
#pragma once

#include "world/constraints/system.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `row` and `group` are names.
/// These go through the wide rows: all of them, those on their own, and the groups of friction.
#define VL_EACH_ROW(system, row)                                                                   \
    for (vl_wide_row *row = (system)->wide_rows.items, *end = row + (system)->wide_rows.count;     \
         row < end; row++)
#define VL_EACH_SINGLE(system, row)                                                                \
    for (vl_wide_row *row = (system)->wide_rows.items, *end = (system)->first_friction; row < end; \
         row++)
#define VL_EACH_FRICTION(system, group)                                                            \
    for (vl_wide_row *group = (system)->first_friction,                                            \
                     *end = (system)->wide_rows.items + (system)->wide_rows.count;                 \
         group < end; group += VL_MAX_GROUP)
// NOLINTEND(bugprone-macro-parentheses)

/// Lists the direct constraints, and puts their rows in lanes.
void vl_newton_load(vl_system *system);
/// Gives the rows their impulses back.
void vl_newton_store(vl_system *system);
/// Sets each group of friction's `limit`.
void vl_newton_find_limits(vl_system *system);

/// To the impulses with which the solution began.
void vl_newton_go_back(vl_system *system);
/// How far the rows are from a solution: the most that Gauss-Seidel would change a rate.
double vl_newton_residual(const vl_system *system);
/// The velocities always follow the impulses, so momentum is kept wherever a method stops.
void vl_newton_move(vl_system *system, double fraction);

/// Makes the matrix's base from the equalities, whose weights are always their stiffest.
void vl_newton_assemble(vl_system *system);
/// Factors the matrix for the present weights: `all` of it, or from its stale nodes on.
void vl_newton_factor(vl_system *system, bool all);
/// Solves for the step. Sets each row's `slope` to the change in its rate, and `change` to the
/// whole change in its impulse.
void vl_newton_step(vl_system *system);

/// Finds the step that brings each group to what its penalty gives, at its bound if it is
/// `clamped`. `stale` says that the matrix must be factored even if no weight has changed.
void vl_step_penalties(vl_system *system, bool stale);

/// True if it has brought that residual under `tolerance`, or as near as the rows agree.
bool vl_solve_active_set(vl_system *system, double tolerance, double residual);
/// Starts again from the impulses that the active-set method began with, which had that residual.
bool vl_solve_multipliers(vl_system *system, double tolerance, double residual);
