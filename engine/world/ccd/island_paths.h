// Paths that come from the island solver: those with which a step begins, and those after an
// impact.
#pragma once

#include "world/ccd/toi_island.h"

/// Stores what the workers' islands made. Their notices are queued with the first TOI events.
void vl_ccd_take_first_islands(vl_world *world);

/// Marks the open bodies that need the island solver for the rest of the step, opens those that it
/// should move with them, and marks them for its jobs. False if there are none.
bool vl_toi_choose_substepped(vl_world *world);
/// Gives those their paths.
void vl_toi_advance_island(vl_world *world);

/// Reports the touch, or breaks the joint.
void vl_ccd_apply_notice(vl_world *world, const vl_toi_event *event);
