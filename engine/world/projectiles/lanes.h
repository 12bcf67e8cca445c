// The first leg of every projectile in a block, side by side. For most it is the only one.
#pragma once

#include "world/projectiles/grid.h"

/// How the lanes' arcs bend, where that is not by gravity alone.
typedef struct vl_bends {
    bool in_air; ///< False if no lane is; then nothing below is filled in.
    double acceleration[3][VL_BLOCK + 4], jerk[3][VL_BLOCK + 4];
    uint8_t too_curved[VL_BLOCK + 4];
} vl_bends;

/// All the flags of the block's lanes together.
uint8_t vl_block_flags(const vl_block *block);

/// Plans one leg for the whole step in each of `count` lanes.
void vl_plan_lanes(const vl_world *world, const vl_block *block, uint32_t count, vl_vec3 origin,
                   vl_bends *bends, vl_chords *chords);
/// Moves each lane to the end of that leg. False if some lane may be past VL_MAX_DISTANCE.
bool vl_advance_lanes(const vl_world *world, vl_block *block, uint32_t count,
                      const vl_bends *bends);

static inline vl_arc vl_lane_arc(const vl_world *world, const vl_block *block,
                                 const vl_bends *bends, uint32_t i)
{
    vl_arc arc = {.position = vl_gather(block->position, i),
                  .velocity = vl_gather(block->velocity, i)};
    if (bends->in_air) {
        arc.acceleration = (vl_vec3){bends->acceleration[0][i], bends->acceleration[1][i],
                                     bends->acceleration[2][i]};
        arc.jerk = (vl_vec3){bends->jerk[0][i], bends->jerk[1][i], bends->jerk[2][i]};
    } else {
        arc.acceleration = vl_scale(world->air.gravity, block->gravity_scale[i]);
    }
    return arc;
}
