// What a joint has borne lately, by which it breaks.
#pragma once

#include <stdint.h>

#include "base/vec.h"

/// A joint breaks on its mean load over this many seconds, whatever the tick rate.
#define VL_LOAD_SECONDS (1.0 / 60)

enum { VL_LOAD_BINS = 8 };

/// On a joint's first body, at its anchor.
typedef struct vl_joint_impulse {
    vl_vec3 linear, angular; ///< N s and N m s.
} vl_joint_impulse;

/// The sizes of impulses, added up. As vectors, those of a pull that turns would cancel.
typedef struct vl_load {
    double linear, angular;
} vl_load;

/// Loads by the world's time, in a ring of bins that covers one bin more than VL_LOAD_SECONDS.
/// All zeroes is an empty one.
typedef struct vl_load_history {
    int64_t last_bin;
    vl_load bins[VL_LOAD_BINS + 1];
} vl_load_history;

static inline void vl_joint_impulse_add(vl_joint_impulse *sum, const vl_joint_impulse *more,
                                        double share)
{
    sum->linear = vl_add_scaled(sum->linear, more->linear, share);
    sum->angular = vl_add_scaled(sum->angular, more->angular, share);
}

/// An impulse that was given evenly between two times, which may be the same. They never go back.
void vl_load_add(vl_load_history *history, double from, double to, const vl_joint_impulse *impulse);
/// The whole load of the VL_LOAD_SECONDS up to `time`, which is the last time that was added.
vl_load vl_load_recent(const vl_load_history *history, double time);
