// The rigid bodies that the direct solver has for a TOI island: each structure, and each other body
// that can move.
#pragma once

#include "world/ccd/toi_island.h"

/// For the chosen constraints: begins the system with them, and sets `nodes`. Members are given
/// their structure's velocities.
void vl_toi_make_nodes(const vl_world *world);
/// Notes an impulse that the system has given through a row, which no weld need then give.
void vl_toi_discount(const vl_toi_island *island, const vl_toi_constraint *constraint,
                     const vl_toi_row *row, double impulse);
/// Once the bodies have their new velocities: adds what the structures' welds gave to their rows.
void vl_toi_find_weld_loads(const vl_world *world);
