// A shot: a projectile in the middle of a step.
//
// Its flight is a row of segments, each one arc. A segment is planned, cast against the bodies near
// it, and finished: at its end, or at its first cast hit. Workers do that side by side. A cast hit
// becomes an event, and the flight waits there until the step's event queue reaches it. The
// listener is then given it as a vl_hit.
#pragma once

#include "world/projectiles/obstacle.h"
#include "world/projectiles/storage.h"

typedef enum vl_shot_event_kind {
    VL_SHOT_NO_EVENT,
    VL_SHOT_HIT,
    VL_SHOT_BOUNCE, ///< A hit that the flight has already gone on from.
    VL_SHOT_ENTER,
    VL_SHOT_LEAVE, ///< A sensor, or something pierced.
    VL_SHOT_PRESS, ///< See press.c.
    VL_SHOT_EXPIRY,
    VL_SHOT_ARRIVAL,
    VL_SHOT_ESCAPE, ///< Past VL_MAX_DISTANCE.
    VL_SHOT_HELD,   ///< A bound is used up, so it stays where it is until the next step.
} vl_shot_event_kind;

// In one step. A shot at 1,000 m/s can rattle between plates 3 mm apart at 60 Hz.
enum { VL_MAX_SHOT_SEGMENTS = 8192 };

/// All the state that is needed to resume a flight.
typedef struct vl_progress {
    vl_vec3 position, velocity;
    double time;       ///< Seconds into the step.
    uint16_t segments; ///< So far in this step.
    uint8_t stalls;    ///< Segments in a row that took no time.
    bool owned;        ///< VL_OWNED
} vl_progress;

/// A sweep hit, with the body that it is on.
typedef struct vl_cast_hit {
    vl_shot_event_kind kind;
    uint32_t other, body; ///< The index of an entity, and the slot of its body.
    vl_sweep_hit hit;
} vl_cast_hit;

typedef struct vl_shot_event {
    vl_progress at; ///< Before any response.
    vl_cast_hit cast;
    uint32_t slot, entity;
    /// Which of the projectile's flights it is on; see vl_cut_flight(). Set when it is scheduled.
    uint32_t flight;
    /// A new hit that destroys a projectile with no handler. Unless the body cares, that is all.
    bool is_plain_end;
} vl_shot_event;

typedef struct vl_planned_segment {
    vl_sweep sweep; ///< In seconds into the step.
    vl_vec3 bias;   ///< The part of the arc's velocity that only steers clear of a surface.
    vl_flight_state after;
} vl_planned_segment;

typedef struct vl_shot {
    uint32_t slot;
    const vl_archetype *archetype;
    vl_extras *extras; ///< NULL if it has none that matter.
    vl_progress now;
    double expiry; ///< Seconds into the step, or INFINITY.
    vl_planned_segment segment;
    vl_shot_event_kind at_end; ///< What the end of this segment is, if nothing comes first.
    vl_cast_hit first;         ///< The earliest found on this segment so far.
} vl_shot;

/// Makes that the projectile's own state.
static inline void vl_commit_progress(const vl_world *world, uint32_t slot,
                                      const vl_progress *progress)
{
    const vl_lane lane = vl_lane_of(world, slot);
    vl_scatter(lane.block->position, lane.i, progress->position);
    vl_scatter(lane.block->velocity, lane.i, progress->velocity);
    if (!progress->owned) lane.block->flags[lane.i] &= ~VL_OWNED;
}

static inline bool vl_is_in_bounds(vl_vec3 position)
{
    return fabs(position.x) <= VL_MAX_DISTANCE && fabs(position.y) <= VL_MAX_DISTANCE &&
           fabs(position.z) <= VL_MAX_DISTANCE;
}

/// Replaces `first` if the hit comes before it.
static inline void vl_keep_first_hit(const vl_world *world, vl_cast_hit *first,
                                     const vl_cast_hit *cast)
{
    if (first->kind == VL_SHOT_NO_EVENT || cast->hit.time < first->hit.time ||
        (cast->hit.time == first->hit.time &&
         vl_entity_at(world, cast->other)->serial < vl_entity_at(world, first->other)->serial))
        *first = *cast;
}

/// Where the shot is at `shot->first`.
vl_progress vl_progress_at_hit(const vl_world *world, const vl_shot *shot);
/// Plans `shot->segment` from `shot->now`.
void vl_plan_segment(const vl_world *world, vl_shot *shot);
/// The part of that for a shot that nothing guides. The segment may stop short of `end`.
void vl_plan_free(vl_shot *shot, const vl_air *air, double end);
/// Likewise for one that seeks a living target.
void vl_plan_seek(const vl_world *world, vl_shot *shot, const vl_air *air, double end);
/// Before it flies: copies what a VL_READS_OTHERS projectile needs of other projectiles, which
/// workers will be changing.
void vl_read_other_projectiles(const vl_world *world, uint32_t slot);

/// Sweeps the segment against one body, and keeps the hit if it is the first.
void vl_cast_against_body(const vl_world *world, vl_shot *shot, const vl_obstacle *obstacle);
/// Likewise for leaving each thing that the shot is inside.
void vl_cast_for_exits(const vl_world *world, vl_shot *shot);

/// Whether `other` is the owner of the projectile in that slot.
static inline bool vl_is_owner(const vl_world *world, uint32_t slot, vl_id other)
{
    return vl_id_equal(vl_entity_at(world, vl_projectile_entity(world, slot))->owner, other);
}
