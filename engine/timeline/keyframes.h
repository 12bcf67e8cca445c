// Snapshots of the world and the scripts, spread along a history so that any tick is soon reached.
//
// They are spaced by the work that it takes to run from one to the next, which is what a rewind has
// to do again. Where they fall changes how long a rewind takes, and never what it gives.
#pragma once

#include "base/array.h"
#include "base/pool.h"
#include "geometry/shapes/shape_store.h"
#include "scene/input.h"

/// Where a run is in its history, and the little of its state that is in neither arena.
typedef struct vl_run_progress {
    uint64_t tick;
    uint32_t cursor;  ///< How many entries of the history have been applied.
    uint32_t version; ///< In force.
    double work;      ///< Real seconds that it took to get here from the start.
    vl_input input;   ///< What the last step saw.
} vl_run_progress;

enum { VL_SNAPSHOT_ARENAS = 2 };

/// What a snapshot is of. The shapes are not copied, but pinned.
typedef struct vl_snapshot_source {
    vl_arena *arenas[VL_SNAPSHOT_ARENAS];
    vl_shape_store *shapes;
} vl_snapshot_source;

/// All zeroes is an empty one.
typedef struct vl_snapshot {
    vl_run_progress progress;
    char *bytes;
    size_t capacity;
    vl_shape_store *shapes;
    vl_shape_pin pin;
} vl_snapshot;

/// Reuses its memory if it can. False if the machine has too little. With `is_optional`, the shapes
/// that only it keeps count against the budget of the keyframes.
bool vl_snapshot_save(vl_snapshot *snapshot, const vl_snapshot_source *source,
                      const vl_run_progress *progress, bool is_optional);
void vl_snapshot_restore(const vl_snapshot *snapshot, const vl_snapshot_source *source);
/// Lets go of its shapes, and keeps its memory for the next save.
void vl_snapshot_unpin(vl_snapshot *snapshot);
void vl_snapshot_free(vl_snapshot *snapshot);

/// Start with `{.arena = arena, .budget = bytes}`.
typedef struct vl_keyframes {
    vl_arena *arena; ///< For the list; the snapshots have memory of their own.
    size_t budget;   ///< For all but the first, which is never dropped.
    /// Keeps only the latest, and takes it seldom: just enough to undo an interrupted step.
    bool is_checkpoint;
    size_t bytes;
    vl_array(vl_snapshot) list; ///< In order of time.
    vl_snapshot spare;          ///< Memory for the next, which `pool` may be touching.
    vl_pool *pool;
} vl_keyframes;

/// Takes a keyframe if one is due, and thins out the older ones. `progress` is the latest so far.
void vl_keyframes_offer(vl_keyframes *keyframes, const vl_snapshot_source *source,
                        const vl_run_progress *progress, double hz);
/// The last one at or before that tick.
const vl_snapshot *vl_keyframes_find(const vl_keyframes *keyframes, uint64_t tick);
void vl_keyframes_drop_after(vl_keyframes *keyframes, uint64_t tick);
void vl_keyframes_free(vl_keyframes *keyframes);
