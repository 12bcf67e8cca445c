// How finely a net must be stepped, for what it bears and what comes at it.
#pragma once

#include "world/islands/island_search.h"

/// For an island with a net, whose list of bodies begins with `first`: notes where the net is, and
/// returns the substeps a second that it needs.
double vl_survey_net(const vl_world *world, const vl_island_search *search, uint32_t first);

/// Between steps, for a projectile that flies on so for `seconds`: the steps a second that any net
/// in its way needs, or 0.
double vl_net_step_rate(vl_world *world, double mass, double radius, vl_vec3 position,
                        vl_vec3 velocity, double seconds);
