// Which solver an island needs, from a summary of it.
#pragma once

#include "world/bodies/narrow_phase.h"
#include "world/islands/island_search.h"

typedef struct vl_island_summary {
    uint32_t first, first_link; ///< The heads of its lists.
    uint32_t count, stirring, tumbling;
    uint32_t link_count;                ///< In its list.
    uint32_t mechanism, mechanism_size; ///< Its largest that the soft solver cannot take.
    bool has_soft_joints, has_net, is_grounded;
    bool was_soft; ///< The soft solver has had one of its bodies where it is now.
    bool leans;    ///< Two of its bodies meet at a slope.
    bool is_astir; ///< Its bodies do not all move as one.
    bool was_taken, turns, on_curve, is_abrupt, is_costly;
    double mass, lightest, heaviest, low, high;
    double thickness; ///< Of all its bodies together, m.
    double weakest;   ///< The least product of mass and min extent.
} vl_island_summary;

/// Adds what its bodies tell. False if the choice is already clear, and its links need not be
/// added.
bool vl_summarise_bodies(const vl_world *world, const vl_island_search *search,
                         vl_island_summary *s);
void vl_summarise_link(vl_world *world, vl_island_search *search, vl_island_summary *s,
                       const vl_contact_constraint *link);
/// Once every island is summarised: sets `crowd` and `has_room`.
void vl_judge_crowding(const vl_world *world, vl_island_search *search);
/// Whether the island solver is to have all of it.
bool vl_is_taken_whole(vl_world *world, vl_island_search *search, const vl_island_summary *s);
/// For one that is not: the substeps a second that the soft solver needs for it.
double vl_soft_rate_for(const vl_world *world, const vl_island_search *search,
                        const vl_island_summary *s);
