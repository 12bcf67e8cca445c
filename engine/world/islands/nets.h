// How finely a net must be stepped, for what it bears and what comes at it.
#pragma once

#include "world/islands/island_search.h"

/// For an island with a net, whose list of bodies begins with `first`: notes where the net is, and
/// returns the substeps a second that it needs.
double vl_survey_net(const vl_world *world, const vl_island_search *search, uint32_t first);

typedef struct vl_nets {
    vl_aabb bounds;        ///< Round all the knots, asleep or not, and their reach.
    vl_aabb reach;         ///< Where those that are awake may get to.
    double lightest_knot;  ///< kg, or INFINITY if there are none.
    double thinnest_knot;  ///< Its min extent, m.
    double speed;          ///< Of the fastest knot's surface, m/s.
    double rate;           ///< The steps a second that a knot needs if it may meet something,
    uint32_t fastest_knot; ///< and its slot.
    bool may_be_new; ///< Nets are found within a step, so any jointed body is counted as a knot.
} vl_nets;

/// Before a tick of so many seconds.
vl_nets vl_nets_so_far(const vl_world *world, double seconds);

/// A projectile, or a body that is not a knot.
typedef struct vl_net_approach {
    double mass, radius;
    vl_vec3 position, velocity;
    double turning; ///< The most speed that its spin gives its surface, m/s.
} vl_net_approach;

/// For what flies on so for `seconds`: the steps a second that any net in its way needs, or 0.
double vl_net_step_rate(vl_world *world, const vl_nets *nets, const vl_net_approach *approach,
                        double seconds);
/// Likewise for all the bodies that move, knots too.
double vl_net_rate_for_bodies(vl_world *world, const vl_nets *nets, double seconds);
