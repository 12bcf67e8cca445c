// The projectiles' scratch memory, and the parts of their phase that share it.
#pragma once

#include "world/projectiles/grid.h"
#include "world/projectiles/shot.h"

/// A segment as it was flown. See flight_log.h.
typedef struct vl_flown_segment {
    vl_arc arc;
    vl_vec3 bias, spin;
    double begin, end;
    const vl_archetype *archetype;
    uint64_t serial;
    vl_id id;
    uint32_t previous; ///< Of the same projectile, or VL_NONE.
    uint16_t segments;
    bool owned;
    bool live;           ///< It can hit things, and its flight has not been cut.
    bool is_free;        ///< Nothing but gravity and the world's air shaped it.
    bool is_first;       ///< The first batch of its block flew it.
    bool follows_bounce; ///< A speculative one.
} vl_flown_segment;

/// All that is kept of a bounce in a flight that is retraced.
typedef struct vl_past_bounce {
    vl_vec3 velocity; ///< Just before.
    double time;
    uint32_t entity;
    uint32_t previous; ///< Once they are linked: of the same projectile, or VL_NONE.
} vl_past_bounce;

/// A worker's context. No other thread touches it while the workers run.
typedef struct vl_projectile_worker {
    vl_arena *arena;
    vl_array(vl_shot_event) events, bounces;
    uint32_t sure_bounces; ///< Those that are only counted, because the step is undisturbed.
    double watched_until;  ///< In such a step, they are those later than this.
    uint32_t bounces_kept; ///< By the last vl_drop_unwatched_bounces().
    vl_array(uint64_t) keys;
    vl_array(vl_flown_segment) flown_segments;
    vl_array(vl_past_bounce) past_bounces;
    vl_candidates candidates;
    struct vl_shot_batch *batches; ///< Two, used alternately.
} vl_projectile_worker;

/// For each entity index.
typedef struct vl_flight {
    uint32_t number;     ///< Counts cuts. An event from an earlier flight is stale.
    uint32_t last_flown; ///< Good only if that segment has the entity's serial number.
    uint32_t halt;       ///< Good only if that halt has the projectile's slot.
    uint32_t cut_in;     ///< The latest of vl_projectile_work.steps in which it was cut.
} vl_flight;

/// For each entity index, as far as any has been a seeker's target. See seekers.h.
typedef struct vl_sought {
    uint32_t step;   ///< The latest of vl_projectile_work.steps in which it was one.
    uint32_t seeker; ///< Its last vl_seeker in that step.
} vl_sought;

typedef struct vl_seeker {
    uint32_t entity;
    uint32_t next;  ///< With the same target, or VL_NONE.
    uint32_t halts; ///< For that target's sake.
} vl_seeker;

/// See halts.h. The first few are as in vl_progress.
typedef struct vl_halt {
    uint32_t slot;
    double time;
    uint16_t segments;
    uint8_t stalls;
    bool is_held;      ///< It has used up a bound, and does not fly on in this step.
    bool is_set_free;  ///< A handler has moved or pushed it, so it does not stick.
    bool has_velocity; ///< One that a handler assigned, which no response replaces.
} vl_halt;

typedef struct vl_projectile_work {
    vl_grid grid;
    vl_projectile_worker *workers[VL_MAX_WORKERS];
    vl_array(vl_shot_event) events; ///< Those that have been scheduled.
    vl_array(vl_flown_segment) flown_segments;
    vl_array(vl_flight) flights;
    vl_array(vl_halt) halts;
    vl_array(vl_aabb) visitors; ///< The paths of the moving bodies near resting blocks.
    vl_array(vl_sought) sought;
    vl_array(vl_seeker) seekers;
    /// The workers' own, linked when they are first drawn, and by entity index the last of them.
    vl_array(vl_past_bounce) past_bounces;
    vl_indices last_bounces;
    bool are_bounces_linked;
    uint32_t steps;
    uint32_t hits_to_watch; ///< What is left of vl_listener.watched_hits in this step.
    struct vl_flight_log *log;
    struct vl_pairs *pairs;
    bool seeks_projectiles; ///< Some seeker's target is one.
    bool pairing;           ///< Projectiles may hit each other in this step.
    bool recording;         ///< Every segment is kept, for that or for drawing.
    /// Those that vl_can_retrace() are recorded only if they hit something. In an undisturbed step,
    /// a speculative bounce of one leaves no more than a vl_past_bounce.
    bool retracing;
    bool reviewing; ///< Bounces, too, go through the event queue.
    /// No script will run in this step, and no path will change, so every prediction stands.
    bool undisturbed;
} vl_projectile_work;

// batch_flight.c

void vl_create_batches(vl_projectile_worker *worker);
/// Flies a block's projectiles until each has finished the step or queued an event.
void vl_fly_block(vl_world *world, vl_projectile_worker *worker, uint32_t block);

// scalar_flight.c

/// Flies a VL_SCALAR projectile from the start of the step, to its end or to an event.
void vl_fly_scalar(vl_world *world, vl_projectile_worker *worker, uint32_t slot);
/// Likewise for any projectile, from the middle of the step, or from when its delay is over.
void vl_fly_on(vl_world *world, vl_projectile_worker *worker, uint32_t slot,
               const vl_progress *from);
/// Notes the shot's segment, as flown until `end`.
vl_flown_segment *vl_record_flown(const vl_world *world, vl_projectile_worker *worker,
                                  const vl_shot *shot, double end);
/// Leaves the projectile at `shot->now`, to wait for that event.
void vl_queue_shot_event(const vl_world *world, vl_projectile_worker *worker, const vl_shot *shot,
                         vl_shot_event_kind kind);

// phase.c

/// Gives every entity a vl_flight.
void vl_reserve_flights(vl_world *world);
bool vl_needs_pairing(const vl_world *world);
/// From now on, speculative bounces go through the event queue.
void vl_review_bounces(vl_world *world);
/// Flies the projectile on from there, and schedules whatever that brings.
void vl_resume_flight(vl_world *world, uint32_t slot, const vl_progress *from);

// resting_blocks.c

/// Fills in `visitors`, once the blocks are summarised.
void vl_find_visitors(vl_world *world);
/// Whether the block can be left unflown in this step.
bool vl_block_stays_at_rest(const vl_world *world, uint32_t index);

// watched_bounces.c

/// Moves the worker's earliest bounces, at least so many of them, to the front. Returns how many.
uint32_t vl_gather_watched_bounces(vl_projectile_worker *worker, uint32_t wanted);
/// In an undisturbed step: once it has twice as many as it needs, only counts the later ones.
void vl_drop_unwatched_bounces(vl_projectile_worker *worker, uint32_t wanted);

// shot_events.c

/// Called when the event queue reaches it, on the stepping thread.
void vl_handle_shot_event(vl_world *world, const vl_shot_event *event);
/// If it is a hit on a mechanism, tries its impact ahead of its time. See ccd/speculation.h.
void vl_try_shot_event(vl_world *world, const vl_shot_event *event);

// pairs.c

void vl_pairs_create(vl_world *world);
/// Schedules the first hit of each segment with another projectile.
void vl_pairs_find(vl_world *world);
/// Likewise for the segments from `first` on, which were flown since.
void vl_pairs_find_new(vl_world *world, uint32_t first);

// pair_response.c

/// Two projectiles hit. `a` is the younger, and the normal points to it.
void vl_collide_projectiles(vl_world *world, const vl_flown_segment *a, const vl_flown_segment *b,
                            const vl_sweep_hit *sweep_hit);

/// Whether the free flight of a lane with those flags can be drawn from how it ended.
static inline bool vl_can_retrace(uint8_t flags)
{
    return !(flags & (VL_IN_AIR | VL_SCALAR | VL_TRACED));
}

/// The index of the projectile's latest segment in this step, or VL_NONE.
static inline uint32_t vl_last_flown(const vl_projectile_work *work, uint32_t entity,
                                     uint64_t serial)
{
    const uint32_t last =
        entity < work->flights.count ? work->flights.items[entity].last_flown : VL_NONE;
    return last < work->flown_segments.count && work->flown_segments.items[last].serial == serial
               ? last
               : VL_NONE;
}

/// NULL unless the projectile is halted.
static inline vl_halt *vl_halt_of(const vl_world *world, uint32_t slot)
{
    const vl_projectile_work *work = world->projectile_work;
    const uint32_t entity = vl_projectile_entity(world, slot);
    const uint32_t halt = entity < work->flights.count ? work->flights.items[entity].halt : VL_NONE;
    return halt < work->halts.count && work->halts.items[halt].slot == slot
               ? &work->halts.items[halt]
               : NULL;
}
