// The time of impact (TOI) and the time of separation of two shapes, at any speed and spin. At most
// one is a mesh or heightfield.
#pragma once

#include "geometry/collide/distance.h"
#include "geometry/sweep/sphere_sweep.h"

typedef struct vl_moving_shape {
    const vl_shape *shape;
    vl_path path;
} vl_moving_shape;

/// What counts as an impact. All zeroes is the first touch, however light. Lengths are in metres.
///
/// Parts that are apart meet when their gap closes, provided that they would go on to overlap by
/// `graze`: so nothing catches on a flush seam. Parts that already touch are swept like shrunken
/// cores: they meet again when they have sunk in by `sink`, provided that they would go on to sink
/// by `allowance`, or to lie `deepest` in one another.
typedef struct vl_impact_rules {
    bool touching;   ///< The shapes touch, wherever two parts are within `part_gap` at the start.
    double part_gap; ///< Parts that get further apart than this have stopped touching.
    double graze, sink, allowance, deepest;
    /// m/s. While the shapes touch, a part of a compound that moves more slowly is not swept.
    double slowest;
} vl_impact_rules;

typedef enum vl_impact_kind {
    VL_NO_IMPACT,
    VL_IMPACT_FRESH,     ///< Of parts that were apart.
    VL_IMPACT_PRESSING,  ///< Of parts that were touching.
    VL_IMPACT_UNDECIDED, ///< A bound ran out. Nothing happens before `time`.
} vl_impact_kind;

typedef struct vl_impact {
    vl_impact_kind kind;
    double time; ///< Seconds into the step.
    vl_gap gap;  ///< Of the two parts, then. Its normal takes no notice of a mesh's seams.
    uint32_t part_a, part_b;
    /// For shapes that were touching: a time by which they had parted, or INFINITY if they were not
    /// seen to. Set for VL_NO_IMPACT too.
    double parted;
} vl_impact;

/// The first impact from `from` up to `to`, which both paths cover.
vl_impact vl_time_of_impact(const vl_moving_shape *a, const vl_moving_shape *b, double from,
                            double to, const vl_impact_rules *rules);

/// For shapes that overlap at `from`: the first time up to `to` at which they do not, and the gap
/// of the last two parts to separate. False if they never part.
bool vl_time_of_separation(const vl_moving_shape *a, const vl_moving_shape *b, double from,
                           double to, double *time, vl_gap *gap);
/// The same for a sphere that starts in touch with the shape, to the precision of a sphere cast. It
/// ends clear by more than the skin, so that leaving does not count as the next hit.
bool vl_sweep_exit(const vl_sweep *sweep, const vl_shape *shape, vl_path path, vl_sweep_hit *hit);
