// A body as projectiles need it for one step, gathered into one place.
#pragma once

#include "geometry/steady.h"
#include "world/bodies/bodies.h"

typedef struct vl_obstacle {
    vl_steady steady; ///< Counts only if `is_steady`.
    const vl_profile *profile;
    uint32_t slot, entity;
    bool is_steady;
    bool is_plain; ///< Steady, solid and swept, and it passes through nothing.
} vl_obstacle;

static inline void vl_describe_obstacle(const vl_world *world, uint32_t slot, vl_obstacle *obstacle)
{
    vl_segment still;
    obstacle->slot = slot;
    obstacle->entity = vl_body_entity(world, slot);
    obstacle->profile = vl_entity_at(world, obstacle->entity)->profile;
    const vl_traits *traits = &obstacle->profile->traits;
    obstacle->is_steady =
        vl_steady_of(&traits->shape, vl_body_path(world, slot, &still), &obstacle->steady);
    obstacle->is_plain = obstacle->is_steady && obstacle->profile->is_plain;
}
