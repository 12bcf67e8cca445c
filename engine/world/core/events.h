// What happened in a step, passed to the listener in order of time.
#pragma once

#include "world/core/state.h"

// Bodies report through these, on the stepping thread and in any order. In a vl_hit
// given here, `time` is in seconds into the step. An event is dropped if either entity has ended
// before it is handled.

/// Counts the hit, queues it if anybody listens, and notes the touch if anybody listens for its
/// end.
void vl_report_hit(vl_world *world, const vl_hit *hit);
void vl_report_crossing(vl_world *world, const vl_hit *hit, bool entering);
/// At the end of the step, like the next.
void vl_report_separation(vl_world *world, vl_touch touch);
void vl_report_joint_broke(vl_world *world, vl_id joint);
/// The world ends the entity `time` seconds into the step.
void vl_report_ending(vl_world *world, vl_id entity, double time, vl_ending reason);

/// Work that would otherwise have no end.
typedef enum vl_bound {
    VL_BOUND_IMPACTS,
    VL_BOUND_SUBSTEPS,
    VL_BOUND_CROSSINGS,
    VL_BOUND_CROWD,
    VL_BOUND_FLIGHT,
    VL_BOUND_SPAWNS,
} vl_bound;

/// The entity at that index has reached one. Counts that as `held`.
void vl_report_bound(vl_world *world, uint32_t entity, vl_bound bound);

typedef void vl_event_handler(vl_world *world, uint32_t value);

/// Has `handle` called with `key.value` in the order of `key`. Handlers may schedule more.
void vl_schedule(vl_world *world, vl_heap_item key, vl_event_handler *handle);

/// Sorts the events so far, once in a step, as its timeline begins. Most are known by then, and in
/// a sorted list it is cheap both to take the next and to look ahead.
void vl_events_sort(vl_world *world);
/// For prefetching: the value of the sorted event so many places after the next, if it is one for
/// `handle`; otherwise VL_NONE.
uint32_t vl_peek_event(const vl_world *world, uint32_t ahead, vl_event_handler *handle);
/// Likewise for the very next event, if no time passes before it.
uint32_t vl_event_due_now(const vl_world *world, vl_event_handler *handle);
/// Visits, in order, most of the next few hundred events that are for that handler. They stay
/// queued.
void vl_visit_coming_events(vl_world *world, vl_event_handler *handle, vl_event_handler *visit);

/// Whether an event with that time and first serial number would have been handled by now.
bool vl_event_is_past(const vl_world *world, vl_heap_item key);

// These call the listener now, if it wants to know. `time` is again in seconds into the step.

/// False if no hit needs more than to be counted.
bool vl_any_hit_is_heard(const vl_world *world);
/// Whether a hit between them goes to a callback that may do more than watch.
bool vl_hit_is_handled(const vl_world *world, vl_id entity, vl_id other);
void vl_notify_hit(vl_world *world, vl_hit hit, vl_reply replies[2]);
void vl_notify_crossing(vl_world *world, vl_hit hit, bool entering);
/// Then destroys the entity.
void vl_notify_ending(vl_world *world, vl_id entity, vl_ending reason);

void vl_events_create(vl_world *world);
/// Once a step is over, or has been abandoned.
void vl_events_clear(vl_world *world);
/// The key of the earliest event, or NULL.
const vl_heap_item *vl_next_event(const vl_world *world);
/// Takes that one out, brings `world->moment` up to it, and handles it.
void vl_handle_next_event(vl_world *world);
