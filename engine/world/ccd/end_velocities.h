// The velocities with which a TOI island's open bodies end the step, if they rest on something.
// Each way marks those bodies as `supported`, and leaves that in their `velocity` and `spin`.
#pragma once

#include "world/ccd/toi_island.h"

/// Whether any point of a contact is left parting so slowly that it may rest.
bool vl_toi_is_resting(const vl_world *world, const vl_toi_constraint *constraint);

/// Solves their contacts afresh. The ground must take up what that does to their momentum.
void vl_toi_find_supports(vl_world *world);
/// Keeps the forces that the solvers foresaw, and adds only impulses that are equal and opposite.
/// So it keeps momentum, but a body that has lost its support falls only from the next step.
void vl_toi_revise_forces(vl_world *world);
