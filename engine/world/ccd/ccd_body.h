// The state of CCD within one step. None of it outlasts the step.
#pragma once

#include "geometry/sweep/time_of_impact.h"
#include "world/bodies/approach.h"
#include "world/bodies/free_flight.h"
#include "world/bodies/sensors.h"
#include "world/ccd/ccd.h"
#include "world/ccd/edits.h"
#include "world/ccd/escaped_proxies.h"
#include "world/ccd/group.h"
#include "world/ccd/swept_bound.h"
#include "world/islands/island.h"

typedef struct vl_velocities {
    vl_vec3 velocity, spin;
} vl_velocities;

/// The state of a body that CCD has dealt with in this step.
typedef struct vl_ccd_body {
    uint32_t slot;
    uint32_t version; ///< Counts its new paths.
    uint32_t crossings;
    uint32_t carrier,
        carriers; ///< If it is held: a kinematic body or VL_NONE, and how many it has had.
    uint64_t work;
    uint32_t first_contact;
    uint32_t toi_body; ///< Its index in the latest TOI island that it was in.
    uint32_t edit;     ///< Its index in vl_ccd.edits, or VL_NONE.
    bool absent;       ///< It has ended, or waits for the next step to begin.
    bool unswept;      ///< It has a new path, for which there are no TOI events yet.
    bool flying;       ///< It is unconstrained, so its path gives its velocities.
    bool unsupported;  ///< It is flying, or was until it was nudged.
    bool substepped;   ///< Its path since `since` has a solver's substeps, and gives them too.
    bool grounded;     ///< Its group was found to be no small and floating one.
    bool held; ///< It has spent its budget, and until the step ends only `carrier` moves it.
    /// Otherwise its velocities run evenly from those of `start` to those that it ends
    /// with.
    double since;
    double until; ///< When it has those. If that is within the step, it is then solved again.
    vl_body_state start;
    double first_cut; ///< When it left its first path, if it has.
    double nudged;    ///< The most that its surface has gained since its path was made, m/s.
    /// Of its latest impact, in case a handler has that resolved again. Negative if there is none.
    double impact_time;
    vl_velocities impact_gain;
} vl_ccd_body;

typedef struct vl_placed_motion {
    vl_pose pose;
    vl_vec3 velocity, spin;
} vl_placed_motion;

/// A body that has been put back to the present moment. See edits.h.
typedef struct vl_edit {
    uint32_t slot;
    uint8_t motion; ///< The vl_motion that it had.
    uint8_t kinds;  ///< Of vl_edit_kind.
    bool changed;
    vl_placed_motion found, end; ///< Where its path has it now, and at the end of the step.
    vl_velocities provisional;   ///< What it was shown to have gained besides.
} vl_edit;

typedef struct vl_waiting_load {
    vl_id id;
    vl_vec3 force, torque;
} vl_waiting_load;

/// A touch that CCD has begun, ended or pressed on in this step.
typedef struct vl_ccd_contact {
    uint32_t slots[2];
    uint32_t next;    ///< In the list of the first body, which is dynamic.
    uint32_t presses; ///< Impacts since it began.
    double parted;    ///< When it ends, as the paths now stand; or INFINITY.
    bool crushing;    ///< The body has nowhere to go, and lets the kinematic one in.
} vl_ccd_contact;

typedef enum vl_toi_event_kind {
    VL_EVENT_IMPACT,     ///< Found by a sweep.
    VL_EVENT_CONTACT,    ///< The two are in contact and closing as the step begins.
    VL_EVENT_SEPARATION, ///< Only `impact.parted` is used.
    VL_EVENT_RELEASE,    ///< One comes clear of the other, which is its owner.
    VL_EVENT_RESWEEP,    ///< A body, named twice, needs a new path and new TOI events.
    VL_EVENT_NOTICE,     ///< From the island solver.
    VL_EVENT_ENTRY,
    VL_EVENT_EXIT,
} vl_toi_event_kind;

/// What will happen to two bodies, unless either gets a new path first.
typedef struct vl_toi_event {
    vl_toi_event_kind kind;
    uint32_t slots[2]; ///< From vl_pair_of(), or the visitor and the sensor.
    uint32_t versions[2];
    vl_impact impact;
    uint32_t notice; ///< Its index in vl_ccd.notices.
    double sink;     ///< As in the rules by which it was swept.
} vl_toi_event;

typedef vl_array(vl_toi_event) vl_toi_events;

/// A range of one worker's TOI events.
typedef struct vl_event_range {
    uint32_t worker, first, count;
} vl_event_range;

/// A body that is near one with a new path, and has yet to be swept against it.
typedef struct vl_candidate_pair {
    uint32_t query, other;
    const struct vl_contact *contact; ///< Theirs, if it is known.
    vl_event_range found;
} vl_candidate_pair;

typedef vl_array(vl_candidate_pair) vl_candidate_pairs;

typedef struct vl_ccd_worker {
    vl_toi_events events;
    char apart[64]; ///< Keeps two workers off one cache line.
} vl_ccd_worker;

typedef vl_array(char) vl_bytes;

static inline void vl_bytes_append(vl_arena *arena, vl_bytes *bytes, const void *data, size_t size)
{
    if (size == 0) return;
    vl_array_reserve(arena, bytes, bytes->count + size);
    memcpy(&bytes->items[bytes->count], data, size);
    bytes->count += size;
}

typedef struct vl_saved_place {
    void *address;
    uint32_t size;
} vl_saved_place;

/// See undo_log.h.
typedef struct vl_undo_log {
    vl_array(vl_saved_place) places;
    vl_bytes bytes;                        ///< What they held.
    vl_array(vl_ccd_contact) old_contacts; ///< These may move, so they are found by their slots.
} vl_undo_log;

typedef struct vl_ccd {
    vl_array(vl_ccd_body) bodies;
    vl_indices body_by_slot;      ///< VL_NONE for all, between steps.
    vl_indices structure_by_slot; ///< For those that are `welded`: a number for each structure.
    uint32_t structure_count;     ///< Of the numbers that have been given out.
    vl_array(vl_ccd_contact) contacts;
    vl_escaped_proxies escaped;
    vl_sweepers sweepers;
    vl_toi_events events;
    vl_island_notices notices;
    uint64_t found_count;     ///< Of the TOI events for new paths in this step, kept or not.
    uint64_t island_work;     ///< Of the island solver, likewise.
    uint64_t stack_work;      ///< Of the direct solver, on impacts on stacks.
    uint64_t unfinished_work; ///< Of the direct solver, on impacts that it could not finish.
    uint32_t searched;        ///< Bodies of piles that have been checked for support in this step.
    vl_heap queue;            ///< Of indices into `events`.
    vl_segments segments;
    vl_array(struct vl_ccd_query) queries; ///< Of the present instant.
    vl_candidate_pairs candidates;         ///< Theirs, in the same order.
    struct vl_toi_island *island;
    vl_indices rerouted; ///< Bodies that need a new path in the present instant, impact or not.
    vl_toi_events unresolvable; ///< Of the present instant: those whose bodies must be held.
    vl_array(vl_edit) edits;
    vl_indices disturbed; ///< Dynamic bodies whose paths depended on one that has been edited.
    vl_indices driven;    ///< Edited bodies that no impulse moves.
    vl_array(vl_waiting_load) loads;
    bool was_edited; ///< Any body, in this step.
    vl_changed_paths changed;
    vl_body_group group;
    struct vl_speculation *speculation;
    bool in_trial; ///< The impact in `island` is being tried ahead of its time.
    vl_undo_log undo;
    vl_ccd_worker workers[VL_MAX_WORKERS];
} vl_ccd;

typedef struct vl_pair {
    uint32_t a, b;
} vl_pair;

/// Two bodies that collide, in the one order that is used for them. The first is dynamic.
static inline vl_pair vl_pair_of(const vl_world *world, uint32_t a, uint32_t b)
{
    const bool both = vl_body_at(world, a)->motion == vl_body_at(world, b)->motion;
    const bool in_order = both ? a < b : vl_body_at(world, a)->motion == VL_DYNAMIC;
    return in_order ? (vl_pair){a, b} : (vl_pair){b, a};
}

/// Whether the first body has yet to come clear of its owner, and that is the second.
static inline bool vl_is_leaving(const vl_world *world, uint32_t slot, uint32_t owner)
{
    const vl_body *body = vl_body_at(world, slot);
    return body->leaving_owner &&
           vl_id_equal(body->owner, vl_id_at(world, vl_body_at(world, owner)->entity));
}

/// `still` is as for vl_body_path().
static inline vl_moving_shape vl_moving_shape_of(const vl_world *world, uint32_t slot,
                                                 vl_segment *still)
{
    return (vl_moving_shape){&vl_body_at(world, slot)->shape, vl_body_path(world, slot, still)};
}

/// The measure of how deep two bodies may sink into each other, m.
static inline double vl_pair_min_extent(const vl_world *world, vl_pair pair)
{
    const vl_body *a = vl_body_at(world, pair.a), *b = vl_body_at(world, pair.b);
    return b->motion == VL_DYNAMIC ? vl_min(a->min_extent, b->min_extent) : a->min_extent;
}

/// Whether this step has foreseen so many TOI events that each is resolved less finely: to a
/// thousandth of its speed, and with the give of a pile.
static inline bool vl_ccd_is_busy(const vl_world *world)
{
    enum { MANY = 512 };
    return world->ccd->events.count > MANY;
}

/// False if no two bodies can bounce off each other.
static inline bool vl_may_be_bouncy(const vl_world *world)
{
    return world->state->bodies->has_restitution || world->state->contact_rules.count > 0;
}

/// NULL if it has none. The pointer is valid until another is made.
static inline vl_ccd_body *vl_ccd_body_find(const vl_world *world, uint32_t slot)
{
    const vl_ccd *work = world->ccd;
    const uint32_t index = work->body_by_slot.items[slot];
    return index == VL_NONE ? NULL : &work->bodies.items[index];
}

/// NULL unless it is being edited. The pointer is valid until another body is.
static inline vl_edit *vl_ccd_edit_of(const vl_world *world, uint32_t slot)
{
    const vl_ccd_body *ccd_body = world->ccd->edits.count ? vl_ccd_body_find(world, slot) : NULL;
    return ccd_body && ccd_body->edit != VL_NONE ? &world->ccd->edits.items[ccd_body->edit] : NULL;
}

/// Adds to a dynamic body's velocities, unless a handler has assigned them.
static inline void vl_edit_add(const vl_world *world, const vl_edit *edit, vl_vec3 velocity,
                               vl_vec3 spin)
{
    vl_body *body = vl_body_at(world, edit->slot);
    if (body->motion != VL_DYNAMIC) return;
    if (!(edit->kinds & VL_EDIT_VELOCITY)) body->velocity = vl_add(body->velocity, velocity);
    if (!(edit->kinds & VL_EDIT_SPIN)) body->spin = vl_add(body->spin, spin);
}

static inline uint32_t vl_ccd_path_version(const vl_world *world, uint32_t slot)
{
    const vl_ccd_body *ccd_body = vl_ccd_body_find(world, slot);
    return ccd_body ? ccd_body->version : 0;
}

static inline bool vl_ccd_is_held(const vl_world *world, uint32_t slot)
{
    const vl_ccd_body *ccd_body = vl_ccd_body_find(world, slot);
    return ccd_body && ccd_body->held;
}

/// Whether an impulse would move it.
static inline bool vl_is_movable(const vl_world *world, uint32_t slot)
{
    return vl_body_at(world, slot)->motion == VL_DYNAMIC && !vl_ccd_is_held(world, slot);
}

/// Whether the first is held, and would ride on the second or be stopped by it if they met. It
/// changes carriers only so often: after that it is being crushed.
static inline bool vl_may_change_carrier(const vl_world *world, uint32_t slot, uint32_t other)
{
    enum { MAX_CARRIERS = 8 };
    const vl_ccd_body *held = vl_ccd_body_find(world, slot);
    const vl_body *body = vl_body_at(world, other);
    return held && held->held && held->carrier != other && held->carriers < MAX_CARRIERS &&
           body->motion != VL_DYNAMIC && (held->carrier != VL_NONE || body->segment_count > 0);
}

/// Makes room for every body that there is.
void vl_ccd_bodies_reserve(vl_world *world);
/// Tells the broad phase and the list of escaped proxies of a new path.
void vl_ccd_note_path(vl_world *world, uint32_t slot);
/// Likewise for one that replaces a path with those bounds.
void vl_ccd_note_change(vl_world *world, uint32_t slot, vl_aabb old_bounds);
/// Makes it if it must.
vl_ccd_body *vl_ccd_body_of(vl_world *world, uint32_t slot);

/// Where a body is and how it moves, `time` seconds into the step. Threads may call this together.
vl_body_state vl_state_at(const vl_world *world, uint32_t slot, double time);

// Each of these wakes a dynamic body and changes what is left of its step, from `time` on.

/// It flies freely from that state.
void vl_ccd_fly(vl_world *world, uint32_t slot, double time, const vl_body_state *state);
/// Its velocities change evenly from those of that state to the given ones.
void vl_ccd_glide(vl_world *world, uint32_t slot, double time, const vl_body_state *state,
                  vl_vec3 final_velocity, vl_vec3 final_spin);
/// It sets off in the state `start`, along the island solver's path, from where that begins.
void vl_ccd_follow(vl_world *world, uint32_t slot, const vl_body_state *start, vl_path path,
                   const vl_body_state *end);
/// It stands still, or if `carrier` is a slot rides on that body. It keeps its velocities for the
/// next step.
void vl_ccd_hold(vl_world *world, uint32_t slot, double time, const vl_body_state *state,
                 uint32_t carrier);
/// Likewise for a body that is not dynamic: it keeps the velocities of that state.
void vl_ccd_drive(vl_world *world, uint32_t slot, double time, const vl_body_state *state);
/// It keeps its path, and gains these velocities.
void vl_ccd_nudge(vl_world *world, uint32_t slot, double time, vl_vec3 velocity, vl_vec3 spin);

/// NULL if there is none. The pointer is valid until another is made.
vl_ccd_contact *vl_ccd_contact_find(const vl_world *world, vl_pair pair);
/// Makes it if it must, as one that has ended.
vl_ccd_contact *vl_ccd_contact_of(vl_world *world, vl_pair pair);
/// By the CCD contact if there is one, and otherwise by the persistent contact.
bool vl_is_touching(const vl_world *world, vl_pair pair, double time);
