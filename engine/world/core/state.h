// The inside of a world, for the files under engine/world.
//
// A vl_world is a fixed shell around two kinds of memory. `state` and all that it points to are in
// `arena`, which snapshots copy. The rest is in `scratch`: buffers and caches that are rebuilt on
// demand, and on which no result may depend.
#pragma once

#include "base/assert.h"
#include "base/heap.h"
#include "base/pool.h"
#include "base/tolerances.h"
#include "world/core/entity_def.h"
#include "world/core/layers.h"
#include "world/core/limits.h"
#include "world/core/listener.h"

/// One shared copy of some properties, with what follows from them.
typedef struct vl_archetype {
    vl_properties properties;
    vl_aero_params aero;
    double mass;               ///< kg
    double max_extent;         ///< vl_shape_max_extent()
    uint64_t hash;             ///< Of `properties`.
    struct vl_archetype *next; ///< In the same bucket.
    uint32_t users;
    bool is_plain; ///< vl_properties_is_plain()
} vl_archetype;

typedef struct vl_entity {
    uint64_t serial;         ///< 0 while the slot is free.
    vl_archetype *archetype; ///< Stays readable until the tick after the entity ends.
    uint32_t generation;
    uint32_t slot; ///< Its index among the bodies or the projectiles.
    vl_id owner;
    double started, delay;          ///< World seconds; seconds.
    double lifetime, lifetime_from; ///< Seconds; the world time that they count from.
} vl_entity;

typedef struct vl_contact_rule {
    uint8_t a, b;
    vl_material material;
} vl_contact_rule;

/// Two bodies whose touch has begun, and whose separation somebody listens for.
typedef struct vl_touch {
    vl_id entity, other; ///< The younger first.
} vl_touch;

typedef struct vl_state {
    vl_settings settings;
    vl_air last_air; ///< Of the last step. A change that is undone before the next wakes nothing.
    uint64_t last_contacts; ///< Likewise, a digest of its contact rules.
    uint64_t tick, last_serial;
    uint32_t steps_in_tick; ///< Of the present tick, or else of the last.
    vl_counts counts;
    vl_array(vl_entity) entities;
    vl_indices free_entities;
    vl_indices ended;       ///< Entities that ended in this step and still hold their slots.
    vl_indices kind_counts; ///< Living entities, by kind.
    uint32_t living;
    uint32_t bounds_reached; ///< A bit for each vl_bound that has been reported.
    vl_array(char *) layer_names;
    vl_array(vl_contact_rule) contact_rules;
    vl_array(vl_archetype *) archetypes; ///< Hash buckets.
    /// By kind, modulo their number: the last that was acquired, which the next is likely to be.
    vl_archetype *recent_archetypes[16];
    uint32_t archetype_count, listening_archetypes;
    vl_array(vl_archetype *) released; ///< Each has one user fewer once the next tick begins.
    vl_heap expiries;                  ///< Of entity indices. Stale items are skipped.
    vl_array(vl_touch) touches;
    uint32_t sorted_touches; ///< So many are in order, and each there once.
    struct vl_bodies *bodies;
    struct vl_projectiles *projectiles;
    struct vl_tracks *tracks;
} vl_state;

struct vl_world {
    vl_arena *arena;
    vl_state *state;
    vl_pool *pool;
    vl_arena *scratch;
    vl_arena *worker_scratch[VL_MAX_WORKERS]; ///< For a task that must grow an array.
    double dt;                                ///< The length of each of `steps_in_tick`, s.
    uint32_t step;                            ///< Which of those is under way, from 0; otherwise 0.
    vl_air air;                               ///< As it was when this step began.
    const vl_listener *listener;              ///< Set exactly while a tick is under way.
    /// The step's timeline is running: paths from `moment` on are only predictions.
    bool mid_step;
    double moment;        ///< Seconds into the step of the event being handled; otherwise 0.
    uint64_t step_serial; ///< An entity with a later serial number waits for the next step.
    double phase_seconds[VL_PHASE_COUNT];
    bool keeps_paths; ///< This and the next: see vl_world_record_paths().
    uint32_t most_paths;
    char *blank; ///< See scratch.h, which also empties the arrays below.
    struct vl_body_work *body_work;
    struct vl_ccd *ccd;
    struct vl_projectile_work *projectile_work;
    struct vl_events *events;
    struct vl_past_steps *past;
    /// Called when an entity is about to end.
    void (*before_end)(vl_world *world, const vl_entity *entity);
    vl_array(struct vl_query_hit) query_hits;
    vl_array(vl_id) listed;
    vl_world *dry_worlds[2];    ///< For its dry runs, by vl_dry_run_role. NULL until needed.
    struct vl_dry_run *dry_run; ///< Set if this is such a world.
    vl_world *twin;             ///< NULL until vl_world_twin() is first called.
};

static inline vl_entity *vl_entity_at(const vl_world *world, uint32_t index)
{
    VL_ASSERT(index < world->state->entities.count);
    return &world->state->entities.items[index];
}

/// Among dynamic bodies.
static inline uint32_t vl_steps_in_tick(double hz)
{
    return (uint32_t)ceil(VL_SLOWEST_STEPS / hz - 1e-9);
}

/// s
static inline double vl_tick_length(const vl_world *world)
{
    return 1 / world->state->settings.hz;
}

/// The world's time once so many steps of the present tick are done, s.
static inline double vl_time_after(const vl_world *world, uint32_t steps)
{
    const vl_state *state = world->state;
    return ((double)state->tick + (double)steps / state->steps_in_tick) / state->settings.hz;
}

/// The world's time as the present step began, or between ticks as the next will.
static inline double vl_step_start(const vl_world *world)
{
    return vl_time_after(world, world->step);
}

static inline bool vl_is_last_step(const vl_world *world)
{
    return world->step + 1 == world->state->steps_in_tick;
}

static inline vl_id vl_id_at(const vl_world *world, uint32_t index)
{
    return (vl_id){index, vl_entity_at(world, index)->generation};
}

static inline bool vl_is_projectile(const vl_entity *entity)
{
    return entity->archetype->properties.motion == VL_PROJECTILE;
}

/// Whether layers and filters let two entities meet. Owners and sensors are the caller's business.
static inline bool vl_entities_meet(const vl_world *world, uint32_t a, uint32_t b)
{
    const vl_properties *first = &vl_entity_at(world, a)->archetype->properties;
    const vl_properties *second = &vl_entity_at(world, b)->archetype->properties;
    return vl_filter_admits(&first->filter, second->layer, vl_id_at(world, b)) &&
           vl_filter_admits(&second->filter, first->layer, vl_id_at(world, a));
}

/// m/s
static inline double vl_bounce_threshold(const vl_world *world)
{
    return vl_max(world->state->settings.bounce_threshold, VL_MIN_BOUNCE_SPEED);
}

/// Adds `change` to the count of living entities of the archetype's kind.
void vl_count_kind(vl_world *world, const vl_archetype *archetype, int change);
/// Marks a living entity as ended. It keeps its slots until the step is over.
void vl_entity_end(vl_world *world, vl_id id);
