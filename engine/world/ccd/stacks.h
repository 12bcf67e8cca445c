// A stack is bodies at rest that lie squarely behind one another in the line of a blow.
// Passes would hand that on too slowly, and leave the striker to sink in and spring out again.
#pragma once

#include "world/ccd/toi_island.h"

/// Opens any that the impact of that constraint strikes, for the direct solver. In a heap that
/// would be slow, and would seldom finish.
void vl_open_stacks(vl_world *world, uint32_t constraint);
