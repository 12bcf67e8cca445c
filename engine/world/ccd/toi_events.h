// Sweeps bodies along their paths, and queues what would happen to them in order of time.
#pragma once

#include "world/ccd/ccd_body.h"

/// Whether a body that has its first path is worth a query. Threads may ask together.
bool vl_ccd_needs_query(const vl_world *world, const vl_body *body);
/// For the paths with which the step begins, of the bodies in vl_body_work.ccd_queried.
void vl_ccd_sweep_all(vl_world *world);

// These two leave their sweeps for vl_ccd_flush_sweeps(), and no path may change until then.

/// For a body that has a new path from `time` on.
void vl_ccd_sweep_body(vl_world *world, uint32_t root, double time);
/// For two bodies that have met and kept their paths.
void vl_ccd_sweep_pair(vl_world *world, vl_pair pair, double time);
/// Shares those sweeps among the workers.
void vl_ccd_flush_sweeps(vl_world *world);

/// For two bodies of which one has just entered or left the other.
void vl_ccd_sweep_after_crossing(vl_world *world, const vl_toi_event *crossing);

/// For the paths as they now stand.
void vl_ccd_queue_notice(vl_world *world, const vl_island_notice *notice);

/// Takes out the one whose time vl_ccd_next_time() has just given.
vl_toi_event vl_take_toi_event(vl_world *world);
/// The body is to get a new path then, unless it has by then.
void vl_ccd_queue_resweep(vl_world *world, uint32_t slot, double time);

/// Impacts on one mechanism, or that stop one body or block, are taken together if they are within
/// this time. `travel` is that of the faster body.
static inline double vl_tie_seconds(const vl_world *world, double travel)
{
    static const double DISTANCE = 1e-4, TIME = 1e-4; // m and s
    return vl_min(DISTANCE * world->dt / travel, TIME);
}
