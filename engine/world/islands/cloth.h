// Tells a cloth, or a jelly of springs, from a truss or a stiff sheet, which soft joints would let
// sag.
#pragma once

#include "world/islands/island_search.h"

/// For the root of a mechanism, once `search` has its joints and its size.
bool vl_is_cloth(const vl_world *world, const vl_island_search *search, uint32_t root);
