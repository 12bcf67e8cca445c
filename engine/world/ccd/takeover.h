// A carried pile keeps the forces that the soft solver foresaw, and an impact only adds to them.
// That needs the mechanism under it to answer linearly. One that whips does not, and would gain
// energy from them. So the island solver then takes the pile over for the rest of the step.
#pragma once

#include "world/ccd/toi_island.h"

/// Once the TOI island has been solved. True if it must be again, since its masses have changed.
bool vl_take_over_pile(vl_world *world);
