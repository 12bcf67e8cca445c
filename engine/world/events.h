// What happened in a step, told to the listener in order of time.
#pragma once

#include "world/state.h"

// The bodies' phase reports through these, on the stepping thread and in any order. In a vl_hit
// given here, `time` is in seconds into the step. An event is dropped if either entity has ended
// by the time that its turn comes.

/// Counts the hit, and queues it if anybody listens.
void vl_report_hit(vl_world *world, const vl_hit *hit);
void vl_report_crossing(vl_world *world, const vl_hit *hit, bool entering);
/// At the end of the step.
void vl_report_joint_broke(vl_world *world, vl_id joint);
/// The world ends the entity `time` seconds into the step.
void vl_report_ending(vl_world *world, vl_id entity, double time, vl_ending reason);
