// Brings the active contacts up to date, and decides which manifolds the solver takes.
#pragma once

#include "world/bodies/contact.h"

enum { VL_CHUNK_SIZE = 256 };

typedef enum vl_contact_work {
    VL_CONTACT_REMOVE = 1,
    VL_CONTACT_STILL = 2,    ///< Neither body moves.
    VL_CONTACT_WAKE = 4,     ///< One body is asleep, and is run into.
    VL_CONTACT_GROW = 8,     ///< It needs capacity for more manifolds, and then another update.
    VL_CONTACT_REVISIT = 16, ///< It needs an update that may look at other contacts.
} vl_contact_work;

/// The solver's input for one contact.
typedef struct vl_contact_constraint {
    vl_contact_manifold *manifolds;
    uint32_t contact;
    uint32_t bodies[2];  ///< Solver indices; 0 for a body that is not active.
    uint16_t solved;     ///< A bit for each manifold that the solver takes.
    uint16_t multipoint; ///< Likewise: it has several points.
    bool extended : 1; ///< Some manifold resists rolling, is conveyed, or has a limit to its force.
    bool linked : 1;   ///< Its bodies are awake, and touch or may come to: they share an island.
    bool curved : 1;   ///< Its normal may turn as its bodies slide.
    bool driven : 1;   ///< By a kinematic body that moves, or a conveyor.
    bool abrupt : 1;   ///< One of its bodies is jolted by the other in this step, or slides off it.
    bool jolted : 1;   ///< As in its contact. It is then abrupt.
    bool costly : 1;   ///< It takes many pairs of parts to measure.
    bool deep : 1;     ///< They overlap by far more than any load would make them.
    bool slippery : 1; ///< It has next to no friction.
    bool askew : 1;    ///< It touches on a slope, and not face to face.
    bool welded : 1;   ///< It stands for a joint that is a rigid weld.
    uint8_t partition;
    uint8_t against; ///< The second body's vl_motion.
} vl_contact_constraint;

typedef struct vl_deferred_contact {
    uint8_t deferred, entry, constraint;
} vl_deferred_contact;

/// The results for one chunk of the active list.
typedef struct vl_contact_chunk {
    uint32_t constraint_count, deferred_count;
    bool changed;
    uint64_t partitions[VL_DYNAMIC + 1]; ///< By `against`: a bit for each one used here.
    uint16_t manifold_counts[VL_MAX_PARTITIONS + 1];
    vl_deferred_contact deferred[VL_CHUNK_SIZE];
    vl_contact_constraint constraints[VL_CHUNK_SIZE];
} vl_contact_chunk;

typedef struct vl_narrow_phase {
    vl_array(vl_contact_chunk) chunks;
    vl_indices removed, stilled, woken; ///< Contacts.
    uint32_t early; ///< How many active contacts vl_narrow_phase_start() handed out.
    bool changed;   ///< The contact constraints need a new colouring. The solver clears this.
} vl_narrow_phase;

/// How far apart two bodies may be at a point of their manifolds, m.
typedef struct vl_margin {
    double most;
    /// If `time` is above 0, a part of a compound on a mesh has only `least`, and as much more as
    /// it moves in so many seconds.
    double least, time;
} vl_margin;

/// Starts the workers on the existing contacts, so that new ones can be found meanwhile.
void vl_narrow_phase_start(vl_world *world);
/// Does all the rest. Wakes the bodies that are run into, and gives them start states.
void vl_narrow_phase_run(vl_world *world);
/// Starts a worker on dropping the contacts that have separated or come to rest. Until the pool has
/// finished, the caller must not allocate from the world's arena, nor touch any contact except
/// through a constraint's manifolds.
void vl_narrow_phase_start_pruning(vl_world *world);

/// Returns a set of vl_contact_work. `serial` makes the visit that VL_CONTACT_REVISIT asked for.
unsigned vl_contact_update(const vl_world *world, vl_active_contact *entry, bool serial,
                           vl_contact_constraint *constraint);

/// Of one pair of parts, or of several that lie in one plane.
typedef struct vl_part_manifold {
    vl_manifold manifold;
    double gap;
    uint32_t parts[2]; ///< VL_NONE where it spans several.
} vl_part_manifold;

typedef struct vl_part_manifolds {
    unsigned count;
    unsigned tried;   ///< Pairs of parts.
    double clearance; ///< What is in none of them is at least this far apart.
    vl_part_manifold items[VL_MAX_MANIFOLDS];
} vl_part_manifolds;

/// Finds the manifolds, out to `margin`, that the bodies of a contact would have in those states.
void vl_collide_bodies(const vl_world *world, const vl_contact *contact, const vl_body_state *a,
                       const vl_body_state *b, vl_margin margin, vl_manifold_cache *cache,
                       vl_part_manifolds *found);
/// Makes the contact's manifolds afresh, out to `margin`, and hands them the old forces. If it
/// returns more than the contact's capacity, that is how many it needs, and nothing has changed.
unsigned vl_contact_measure(const vl_world *world, vl_contact *contact, const vl_start_state *a,
                            const vl_start_state *b, vl_margin margin);

/// The plane of a manifold on which a body stands.
typedef struct vl_seam_floor {
    vl_vec3 down;
    double surface; ///< Along `down`, from the body's centre, m.
    double sunk;    ///< How deep the body lies in it, m.
} vl_seam_floor;

/// Whether a manifold with that normal, and points at those arms from the body's centre, is against
/// a part that lies wholly under the floor.
bool vl_is_buried(const vl_seam_floor *floor, vl_vec3 normal, const vl_vec3 *arms, unsigned count,
                  const vl_solid *part, vl_vec3 centre);
/// Whether a manifold that has just been made might be against a seam. Threads may ask together.
bool vl_contact_may_be_seam(const vl_world *world, vl_contact *contact, const vl_start_state *a,
                            const vl_start_state *b);
/// Drops the manifolds that are against the buried edges of flush, immovable bodies.
void vl_contact_smooth_seams(const vl_world *world, vl_contact *contact);

/// The most that a kinematic body may push that dynamic one with along the unit vector `direction`,
/// N: INFINITY unless it is trapped, perhaps behind others, against something static.
double vl_crushing_force(const vl_world *world, uint32_t slot, vl_vec3 direction);

/// The pose of a body's shape as the step began.
static inline vl_pose vl_start_pose(const vl_body *body, const vl_body_state *start)
{
    if (vl_is_zero(body->local_centre)) return (vl_pose){start->centre, start->rotation};
    return (vl_pose){vl_sub(start->centre, vl_rotate(start->rotation, body->local_centre)),
                     start->rotation};
}
