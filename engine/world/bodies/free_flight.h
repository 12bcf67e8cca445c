// Unconstrained bodies follow the flight model, as projectiles and the aiming solvers do.
#pragma once

#include "world/bodies/body.h"

typedef vl_array(vl_segment) vl_segments;

/// A path of several segments. A worker cannot store it, because that may grow a shared array.
typedef struct vl_long_path {
    uint32_t slot, first, count;
    vl_body_state end;
    bool held;
    uint32_t structure; ///< From the island solver: one number for the members of each, or 0.
} vl_long_path;

typedef struct vl_worker_flights {
    vl_segments segments;
    vl_array(vl_long_path) paths;
    char apart[64]; ///< Keeps two workers off one cache line.
} vl_worker_flights;

/// Gives a path to an awake body that no constraint moved. Threads may call this together. False if
/// the path has several segments, and so waits for vl_store_long_paths().
bool vl_fly_free_body(vl_world *world, const vl_body *body, int worker);
void vl_store_long_paths(vl_world *world);

/// Flies `state` from `time` to the end of the step, adding at least one segment. False if the
/// bound on arcs ran out, so that it stands still for the last of the way.
bool vl_fly(const vl_world *world, uint32_t slot, double time, vl_body_state *state,
            vl_arena *arena, vl_segments *segments);

/// A segment in which the body stands where `state` has it, from `time` to the end of the step.
vl_segment vl_standstill(const vl_world *world, uint32_t slot, double time,
                         const vl_body_state *state);

/// Keeps the velocities within the world's limits.
void vl_limit_speeds(vl_body_state *state);

/// What acts on a body besides its constraints and its torque, for a solver's substep.
typedef struct vl_external_load {
    vl_vec3 acceleration;
    double resistance;         ///< How fast that falls off as the body gains speed, 1/s.
    double angular_resistance; ///< Its spin decays at this rate, 1/s.
} vl_external_load;

/// At that velocity and spin. Threads may call this together.
vl_external_load vl_body_external_load(const vl_world *world, const vl_body *body, vl_vec3 velocity,
                                       vl_vec3 spin);

/// For how long, in effect, an acceleration acts in `time` if it falls off at that rate. It is
/// close to (1 - exp(-rate time)) / rate, and never above 1 / rate.
static inline double vl_faded_time(double rate, double time)
{
    const double x = rate * time;
    return time * (1 + x / 2) / (1 + x + x * x / 2);
}
