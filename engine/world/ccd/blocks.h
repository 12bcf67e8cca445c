// A block is many touching bodies that move as one, like a stack that falls or a load that slides.
#pragma once

#include "world/ccd/toi_island.h"

/// The fewest that make one.
enum { VL_BLOCK_BODIES = 32 };

/// Opens the whole of each block that the TOI island's impacts will stop or start as a whole. An
/// impact that spread through it a layer at a time would leave most of it to the next step.
/// False if there is none.
bool vl_open_blocks(vl_world *world);
