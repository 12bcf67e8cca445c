// Finds the impulses that stop a TOI island's constraints from closing, or make them rebound.
#pragma once

#include "world/ccd/toi_island.h"

/// Of the fastest closing, the change of rate at which passes stop, unless they are to be fine.
#define VL_ROUGH_TOLERANCE 1e-3

static inline vl_toi_row *vl_rows_of(const vl_toi_island *island,
                                     const vl_toi_constraint *constraint)
{
    return &island->rows.items[constraint->first_row];
}

static inline vl_toi_constraint *vl_chosen_constraint(const vl_toi_island *island, uint32_t i)
{
    return &island->constraints.items[island->chosen.items[i]];
}

static inline double vl_row_rate_at(const vl_toi_row *row, vl_velocities a, vl_velocities b)
{
    return vl_dot(row->linear, vl_sub(b.velocity, a.velocity)) + vl_dot(row->angular[1], b.spin) -
           vl_dot(row->angular[0], a.spin);
}

static inline double vl_row_rate(const vl_toi_island *island, const vl_toi_constraint *constraint,
                                 const vl_toi_row *row)
{
    const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                      *b = vl_toi_body_at(island, constraint, 1);
    return vl_row_rate_at(row, (vl_velocities){a->velocity, a->spin},
                          (vl_velocities){b->velocity, b->spin});
}

/// Works out what follows from the rows and the bodies' masses.
void vl_toi_prepare_constraint(vl_toi_island *island, const vl_toi_constraint *constraint);
/// How fast the worst of its rows is being violated, or 0.
double vl_toi_closing_speed(const vl_toi_island *island, const vl_toi_constraint *constraint);

// A solution is any number of pushes on the rows of the chosen constraints. Ending it scales them
// back if they have added kinetic energy that no kinematic body put in, and adds them to the
// constraints' totals.
void vl_begin_solution(vl_toi_island *island);
void vl_row_apply_impulse(vl_toi_island *island, const vl_toi_constraint *constraint,
                          vl_toi_row *row, double impulse);
void vl_end_solution(vl_toi_island *island);

/// A whole solution for the chosen constraints together. If `bounce`, contacts rebound by their
/// restitution. Closing speeds under `tolerance` may be left; with 0 it is as fine as the island
/// is.
void vl_solve_chosen(const vl_world *world, bool bounce, double tolerance);

/// Solves the chosen constraints again from their totals, which the velocities must include, and
/// which it may take back. It leaves those totals alone.
void vl_revise_solution(const vl_world *world);

/// Takes the bodies' velocities for moves, and finds those that undo up to `most` of each depth of
/// the chosen constraints: but at least half of one in a wall, and all of a joint's error. It
/// leaves the constraints' totals alone.
void vl_solve_overlaps(const vl_world *world, double most);

/// Whether it has left too much unfinished in this step to be worth trying on contacts alone. It
/// seldom finishes a tangle of them, such as fallen coins make.
static inline bool vl_direct_solver_fails(const vl_world *world)
{
    enum { MOST_UNFINISHED = 1 << 14 }; // Rows visited.
    return world->ccd->unfinished_work > MOST_UNFINISHED;
}

/// Whether this step can afford to solve more impacts on stacks exactly.
static inline bool vl_may_solve_stack(const vl_world *world)
{
    enum { BUDGET = 1 << 20 }; // Rows visited by the direct solver, in about 0.1 s.
    return !world->ccd->island->is_rough && world->ccd->stack_work < BUDGET;
}

/// Adds it to the direct solver's latest constraint, as an equality.
vl_row *vl_add_direct_row(vl_toi_island *island, const vl_toi_constraint *constraint,
                          const vl_toi_row *from);
/// Carries a solution on with the direct solver. One for `moves` has no friction. False if that
/// could not finish it.
bool vl_solve_directly(const vl_world *world, bool moves);
