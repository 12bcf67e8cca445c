// Which solver an island needs.
#pragma once

#include "world/islands/summary.h"

/// Once every island is summarised: sets `crowd` and `has_room`.
void vl_judge_crowding(const vl_world *world, vl_island_search *search);
/// Whether the island solver is to have all of it.
bool vl_is_taken_whole(vl_world *world, vl_island_search *search, const vl_island_summary *s);
