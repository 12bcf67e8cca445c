// Whether two solid bodies are swept against each other, and by what rules.
#pragma once

#include "world/bodies/contact.h"
#include "world/ccd/ccd_body.h"

/// One body that is being swept against all that is near it.
typedef struct vl_ccd_query {
    const vl_world *world;
    uint32_t slot;
    double time;
    bool impacts, crossings; ///< What to look for.
    bool first;              ///< As the step begins, when other bodies have queries of their own.
    vl_swept_bound bound;
    vl_arena *arena;
    vl_toi_events *found;
    vl_candidate_pairs *later; ///< If set, the solid bodies that are near are only listed there.
} vl_ccd_query;

/// Whether a body starts any sweep as the step begins. At least one of each swept pair does.
bool vl_starts_sweeps(const vl_world *world, uint32_t slot);

/// For the first queries, which find the answer in vl_ccd.sweepers.
static inline bool vl_is_sweeper(const vl_world *world, uint32_t slot)
{
    return world->ccd->sweepers.members.items[vl_solver_index(world, slot)];
}

/// Of any body, from the query's time on.
static inline vl_swept_bound vl_query_bound_of(const vl_ccd_query *query, uint32_t slot)
{
    const vl_world *world = query->world;
    return query->first && vl_is_sweeper(world, slot)
               ? world->ccd->sweepers.bounds.items[vl_solver_index(world, slot)]
               : vl_swept_bound_of(world, slot, query->time);
}

/// Adds what would happen between the query's body and another. `contact` is theirs, or NULL
/// to have it looked up.
void vl_ccd_sweep_candidate(const vl_ccd_query *query, uint32_t other, const vl_contact *contact);
