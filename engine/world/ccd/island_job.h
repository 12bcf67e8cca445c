// What a TOI island leaves to the island solver: one job for each of its connected parts.
#pragma once

#include "world/ccd/toi_island.h"

/// Lists the jobs of the TOI island, whose substepped bodies have been chosen.
void vl_toi_list_jobs(vl_world *world);

// Threads may do these together for jobs that share no body.

/// Runs the island solver, up to vl_island_finish(). The island's bodies are in the job's order.
void vl_job_solve(const vl_island_job *job, vl_island *island, vl_island_worker *worker);
/// Writes out all that its solution depends on and that can change within a step. False if that
/// reaches beyond its own contacts and joints.
bool vl_job_inputs(const vl_world *world, const vl_island_job *job, vl_arena *arena,
                   vl_bytes *inputs);
