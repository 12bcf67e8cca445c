// A quick bound on the time of impact of two convex shapes, from an axis that has separated them.
// It needs no gap, and costs a fifth of the simplest sweep.
#pragma once

#include "geometry/sweep/time_of_impact.h"

/// Until when, from `from` on, `b` surely lies beyond `a` along the unit vector `axis` by more than
/// `level`, which is negative for a depth. INFINITY if it does up to `to`. Any axis gives a true
/// answer, and a poor one gives `from`.
double vl_separated_until(const vl_moving_shape *a, const vl_moving_shape *b, vl_vec3 axis,
                          double level, double from, double to);
