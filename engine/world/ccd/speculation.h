// Lets separate mechanisms be solved side by side, though their impacts are taken in order of time.
//
// Nearly all the cost of an impact on a mechanism is the island solver's job. When one is due, the
// impacts that are queued on other mechanisms are tried ahead of their time and taken back, and all
// their jobs are solved together. Each solution is kept with its inputs, and is used only for a job
// that turns out to have the very same. So this is a cache, on which no result depends, and
// handlers may change anything in between. One thread does without it.
#pragma once

#include "world/ccd/toi_island.h"

/// Tries the coming impacts of projectiles, in order of time, with the two functions at the end.
typedef void vl_shot_trials(vl_world *world);

void vl_speculation_create(vl_world *world);
void vl_speculation_set_shot_trials(vl_world *world, vl_shot_trials *trials);
/// As a step ends.
void vl_speculation_clear(vl_world *world);

/// The solution of that job of the TOI island, as from vl_job_solve(). It lasts until the next.
vl_island *vl_toi_solve_job(vl_world *world, uint32_t index);

/// Whether an impact on that body then is worth trying. If so, that is the world's moment.
bool vl_trial_begin(vl_world *world, uint32_t slot, double time);
/// Once the impact has spread through the TOI island.
void vl_trial_end(vl_world *world);
