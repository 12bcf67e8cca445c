// The file of --events: a line of JSON for each hit.
//
// To turn a hit's numbers into text takes longer than to find the hit. So a step only copies its
// hits into a batch. Other threads format that during the next step, after which it is written.
#pragma once

#include "base/pool.h"
#include "io/output.h"
#include "timeline/track/track_frame.h"

typedef struct vl_hit_batch {
    vl_array(struct vl_hit_chunk *) chunks; ///< As many as it has ever needed.
    uint32_t count;                         ///< Of hits.
} vl_hit_batch;

/// All zeroes is a closed one. It stays where it was opened.
typedef struct vl_hit_log {
    vl_output output;
    vl_arena *arena;
    vl_pool *pool;
    vl_hit_batch filling, formatting;
    uint32_t confirmed; ///< Of those in `filling`. The rest count only if their step succeeds.
} vl_hit_log;

/// `threads` format the lines, and at least one does besides the caller.
bool vl_hit_log_open(vl_hit_log *log, const char *path, int threads, vl_error *error);
/// `tick` is the one that its step began at.
void vl_hit_log_add(vl_hit_log *log, uint64_t tick, const vl_hit_record *hit);

// These take a closed one too.

/// Helps to format the hits of earlier steps, until that is done.
void vl_hit_log_catch_up(vl_hit_log *log);
/// After a step.
void vl_hit_log_end_step(vl_hit_log *log, bool succeeded);
/// Between steps: gives the output all the lines so far.
void vl_hit_log_flush(vl_hit_log *log);
/// Discards the output, if that is still open.
void vl_hit_log_free(vl_hit_log *log);
