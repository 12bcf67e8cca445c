// How projectiles are kept: in blocks of arrays, which SIMD lanes stream through.
#pragma once

#include "base/assert.h"
#include "world/projectiles/projectiles.h"

enum { VL_BLOCK = 512 };
/// Rows of exactly 4 KB would put all the coordinates of a lane in one set of the cache.
enum { VL_ROW = VL_BLOCK + 8 };

typedef enum vl_lane_flags {
    VL_IN_AIR = 1,       ///< Its acceleration depends on its velocity.
    VL_SCALAR = 2,       ///< A batch cannot fly it: it is guided, sliding, stuck, about to end...
    VL_READS_OTHERS = 4, ///< It reads another entity before each step.
    VL_OWNED = 8,        ///< It still passes through its owner.
    VL_FILTERED = 16,    ///< Its properties are not plain.
    /// Another step among still bodies would leave it just as it is. So it is not flown until it is
    /// changed, the still bodies are, or a moving body comes near. Such a lane is also VL_SCALAR.
    VL_RESTING = 32,
    VL_TRACED = 64, ///< It has a trail or extras, so to draw it takes its segments.
} vl_lane_flags;

/// A persistent overlap with an entity: one that outlasts the hit that began it.
typedef enum vl_shot_overlap_kind {
    VL_NO_OVERLAP,
    VL_TOUCHING,  ///< It slides or rests on that body.
    VL_PIERCING,  ///< It is on its way through that body.
    VL_TUNNELING, ///< It is between the near and far faces of that mesh.
    VL_SENSED,    ///< It is inside that sensor.
    VL_PARTNER,   ///< It has hit that projectile, and they have not parted yet.
} vl_shot_overlap_kind;

typedef struct vl_shot_overlap {
    vl_id other;
    vl_shot_overlap_kind kind;
    bool far_face_due; ///< While piercing a mesh: it is solid here, so a far face follows.
    bool is_firm;      ///< While touching: the last press found that the body does not yield.
} vl_shot_overlap;

/// What few projectiles need, allocated for those that do.
typedef struct vl_extras {
    vl_quat rotation; ///< In the middle of a step, as it will end, unless it is halted.
    vl_vec3 spin;
    vl_array(vl_shot_overlap) overlaps; ///< By rising index of the entity.
    vl_id pressed_body;                 ///< See press.h.
    vl_seek seek;
    bool flying_out; ///< It has put off its turn, until there is room for it.
    bool has_destination;
    vl_vec3 destination;
    vl_vec3 next_push; ///< m/s^2

    struct {
        vl_vec3 push;         ///< As the tick began: a force from a handler waits for the next.
        vl_arc target_motion; ///< The target's motion, if it is a projectile.
        double next_press;    ///< Seconds into the step. None is due once that is past.
        vl_vec3 pressed;      ///< The sum of the normals that the last press was on.
        double depth;         ///< How far it had sunk into a support then, m.
    } step;

    struct {
        bool is_listed; ///< It has been caught. See catching.h.
        bool is_held;   ///< So in this step it is not swept against nets,
        vl_vec3 pull;   ///< and gets this acceleration instead.
    } net;

    struct {
        vl_id host;
        vl_pose pose; ///< This and the next are in the frame of the host.
        vl_vec3 heading;
        double mass;             ///< What it has added to the host's.
        uint32_t next, previous; ///< Indices of the entities that share the host, or VL_NONE.
    } stuck;
} vl_extras;

/// Lanes that hold no projectile are at rest and weightless.
typedef struct vl_block {
    double position[3][VL_ROW], velocity[3][VL_ROW];
    uint8_t flags[VL_BLOCK];
    double gravity_scale[VL_BLOCK], radius[VL_BLOCK];
    const vl_archetype *archetype[VL_BLOCK];
    uint32_t entity[VL_BLOCK];
    vl_extras *extras[VL_BLOCK];

    bool summarised; ///< The rest are up to date.
    bool alike; ///< Every projectile has the same archetype, so the first lane's serves for all.
    uint8_t any_flags;
    bool all_resting;
    /// Of those that are not stuck, if all are resting: their bounds, and their largest radius.
    vl_aabb resting_bounds;
    double widest;
} vl_block;

typedef struct vl_projectiles {
    vl_array(vl_block *) blocks;
    uint32_t count;
    uint32_t colliders;     ///< How many have `hits_projectiles`.
    uint64_t still_version; ///< Of the bodies that VL_RESTING lanes rest among.
    vl_indices first_stuck; ///< By the slot of a body, as far as any has been a host.
} vl_projectiles;

typedef struct vl_lane {
    vl_block *block;
    uint32_t i;
} vl_lane;

static inline vl_lane vl_lane_of(const vl_world *world, uint32_t slot)
{
    VL_ASSERT(slot / VL_BLOCK < world->state->projectiles->blocks.count);
    return (vl_lane){world->state->projectiles->blocks.items[slot / VL_BLOCK], slot % VL_BLOCK};
}

/// How many projectiles the block that starts at that slot holds.
static inline uint32_t vl_lanes_in_use(const vl_world *world, uint32_t base)
{
    const uint32_t rest = world->state->projectiles->count - base;
    return rest < VL_BLOCK ? rest : VL_BLOCK;
}

static inline vl_vec3 vl_gather(const double rows[3][VL_ROW], uint32_t i)
{
    return (vl_vec3){rows[0][i], rows[1][i], rows[2][i]};
}

static inline void vl_scatter(double rows[3][VL_ROW], uint32_t i, vl_vec3 v)
{
    rows[0][i] = v.x;
    rows[1][i] = v.y;
    rows[2][i] = v.z;
}

static inline void vl_wake_lane(vl_lane lane)
{
    lane.block->flags[lane.i] &= ~VL_RESTING;
    lane.block->summarised = false;
}

/// NULL if it has none.
static inline vl_extras *vl_extras_of(const vl_world *world, uint32_t slot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    return lane.block->extras[lane.i];
}

/// Where an overlap with the entity at that index is, or would go.
static inline uint32_t vl_overlap_place(const vl_extras *extras, uint32_t entity)
{
    uint32_t low = 0, high = extras->overlaps.count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (extras->overlaps.items[middle].other.index < entity)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/// NULL if there is none. `extras` may be NULL.
static inline vl_shot_overlap *vl_find_overlap(const vl_extras *extras, vl_id other)
{
    if (!extras) return NULL;
    const uint32_t i = vl_overlap_place(extras, other.index);
    return i < extras->overlaps.count && vl_id_equal(extras->overlaps.items[i].other, other)
               ? &extras->overlaps.items[i]
               : NULL;
}

static inline vl_shot_overlap_kind vl_overlap_with(const vl_extras *extras, vl_id other)
{
    const vl_shot_overlap *overlap = vl_find_overlap(extras, other);
    return overlap ? overlap->kind : VL_NO_OVERLAP;
}

static inline bool vl_has_overlap(const vl_extras *extras, vl_shot_overlap_kind kind)
{
    for (uint32_t i = 0; extras && i < extras->overlaps.count; i++)
        if (extras->overlaps.items[i].kind == kind) return true;
    return false;
}

static inline bool vl_is_stuck(const vl_extras *extras)
{
    return extras && vl_id_is_set(extras->stuck.host);
}

void vl_remove_overlap(vl_extras *extras, uint32_t place);

// The next two allocate, so only the stepping thread may call them.

vl_extras *vl_need_extras(vl_world *world, uint32_t slot);
/// Replaces any earlier overlap with that entity.
void vl_set_overlap(vl_world *world, uint32_t slot, vl_shot_overlap overlap);

/// Brings the summary up to date for a block that holds `count` projectiles.
void vl_summarise_block(vl_block *block, uint32_t count);
/// Sets the flags that follow from its archetype and extras.
void vl_update_lane_flags(const vl_world *world, uint32_t slot);
/// Makes its lane agree with its entity's archetype.
void vl_take_archetype(vl_world *world, uint32_t slot);
/// For a new entity, at the position and velocity of `def`. Returns the slot.
uint32_t vl_add_lane(vl_world *world, uint32_t entity, const vl_entity_def *def);
