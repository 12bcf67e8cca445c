// Takes back what trying an impact ahead of its time has changed. Outside speculation.c's trials
// nothing is logged.
#pragma once

#include "world/bodies/joint_set.h"
#include "world/ccd/ccd_body.h"

/// A state to come back to.
typedef struct vl_undo_mark {
    uint32_t places, old_contacts; ///< In the log.
    uint32_t bodies, contacts;     ///< CCD's.
} vl_undo_mark;

vl_undo_mark vl_undo_mark_now(const vl_world *world);
void vl_undo_to(vl_world *world, vl_undo_mark mark);

// The only ways in which the first half of an impact changes joints and contacts.

/// vl_joint_catch_up(). Whatever else then changes in the joint is taken back too.
void vl_ccd_catch_up(vl_world *world, vl_joint *joint, double time);
/// Marks the two as touching from now on, and returns their CCD contact. In a trial they must have
/// a persistent one already.
vl_ccd_contact *vl_ccd_touch(vl_world *world, vl_pair pair);
