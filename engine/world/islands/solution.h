// One solution of an island's system, for any stage.
#pragma once

#include "world/islands/stages.h"

/// Scaled velocities, or in VL_STAGE_MEND displacements.
static inline vl_vec6 *vl_unknowns_of(const vl_island *island, const vl_island_body *body)
{
    return &island->system.velocities.items[body->node];
}

static inline vl_quat vl_cayley(vl_quat rotation, vl_vec3 turn)
{
    const vl_quat half = {turn.x / 2, turn.y / 2, turn.z / 2, 1};
    return vl_quat_normalized(vl_quat_mul(half, rotation));
}

/// Has the rows find the body where it ends; if not `moving`, at rest there.
void vl_see_at_end(vl_island_body *body, bool moving);
/// Whether any is to be mended.
bool vl_place_constraints(vl_island *island, bool measure);
/// False if some error is too large to be mended in one substep.
bool vl_island_solve_stage(vl_island *island, vl_stage stage);
/// If any is not finite, as masses far apart enough can make it, the island is held where it is.
void vl_take_end_velocities(vl_island *island);
/// Solves for them from the unknowns as they are, and takes them. No force changes.
void vl_project_end_velocities(vl_island *island);
/// Closes joints and undoes overlaps by the least displacement, which gives no body any speed.
void vl_island_mend(vl_island *island);
