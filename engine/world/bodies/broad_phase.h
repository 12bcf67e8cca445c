// Finds bodies by place. All of it is a cache, brought up to date by vl_bodies_index().
#pragma once

#include "world/bodies/body.h"

enum { VL_ANY_MOTION = 1 << VL_STATIC | 1 << VL_KINEMATIC | 1 << VL_DYNAMIC };

void vl_broad_phase_create(vl_world *world);
/// Starts again from the state.
void vl_broad_phase_reset(vl_world *world);
/// The body is new or gone, or has another room or another motion.
void vl_broad_phase_note(vl_world *world, uint32_t slot);
/// Takes note of a path from vl_body_set_path(), if it needs to.
void vl_broad_phase_note_path(vl_world *world, uint32_t slot);

/// Visits, in no fixed order, the bodies whose rooms overlap `box`. `motions` has a bit for each
/// vl_motion that is wanted.
void vl_rooms_in_box(const vl_world *world, vl_aabb box, unsigned motions, vl_item_visitor *visit,
                     void *context);

/// Makes the contacts that the searching bodies have gained. The pool may have been started on
/// those that they had.
void vl_contacts_find_new(vl_world *world);

/// Whether the body's room still suits it, given the box that it may need in this step.
bool vl_room_fits(const vl_body *body, const vl_aabb *needed);
/// A room that holds `needed`, and is likely to do for some steps to come.
vl_aabb vl_room_for(const vl_body *body, vl_aabb needed, double dt);
/// Has the body look for new contacts before the next step's solver.
void vl_body_search(vl_world *world, uint32_t slot);
/// The part of that which a worker can do. True if the body must then go on the searching list.
bool vl_body_begin_search(const vl_world *world, vl_body *body);
void vl_body_set_room(vl_world *world, uint32_t slot, vl_aabb room);
