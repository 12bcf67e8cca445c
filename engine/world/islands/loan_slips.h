// A step keeps the momentum of the masses as they are lent to a hub, which is the true one less the
// slip. So when that changes between steps, as lenders come and go or are pushed, the hub makes it
// up.
#pragma once

#include "world/islands/hubs.h"

/// How much more momentum the borrowed mass has with its owners than it would with the hub.
typedef struct vl_loan_slip {
    uint64_t serial;         ///< Of the hub.
    vl_vec3 linear, angular; ///< About its centre.
} vl_loan_slip;

/// Changes the velocities with which the hub begins the step.
void vl_make_up_slip(const vl_world *world, const vl_borrower *borrower, const vl_loan *loan);
/// Once the bodies have their first paths.
void vl_note_lender_velocities(const vl_world *world);
/// At the end of the step.
void vl_note_loan_slips(const vl_world *world);
