// Which joints break in one impact or substep. It is solved again after each round of breaks.
//
// The worst overloaded goes first, since that may spare the others. But a blow that breaks a joint
// goes on as if that had not been there, so those that it broke earlier, further off, may never
// have felt it. In the end each that is not being torn apart is spared, and gets one more chance.
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

/// All zeroes is how it starts.
typedef struct vl_breakage {
    uint32_t rounds;
    bool has_spared;
} vl_breakage;

/// The overload above which a joint breaks in this round, given the worst among so many joints.
/// Once rounds have cost too much a structure is shattering, and each takes more with it.
static inline double vl_begin_breaking(vl_breakage *breakage, double worst, uint32_t joint_count)
{
    static const double CAREFUL_WORK = 30000; // Rounds times joints.
    const double haste = vl_max(breakage->rounds++ - CAREFUL_WORK / joint_count, 0);
    // A joint of no strength is overloaded without end.
    return vl_max(0.99 * vl_min(worst, DBL_MAX) / (1 + haste * haste / 4), 1);
}

/// Once none is overloaded: whether it is time for that.
static inline bool vl_begin_sparing(vl_breakage *breakage)
{
    if (breakage->rounds < 2 || breakage->has_spared) return false;
    *breakage = (vl_breakage){.has_spared = true};
    return true;
}

/// Given the fastest vl_joint_tearing_speed() of those that have broken.
static inline bool vl_is_torn(double speed, double fastest)
{
    return speed >= fastest / 10;
}
