// Contacts: one for each pair of bodies that collide and whose fat AABBs overlap.
#pragma once

#include "base/lanes.h"
#include "geometry/collide/manifold.h"
#include "world/bodies/body.h"

enum { VL_MAX_MANIFOLDS = 16 };
enum { VL_WHOLE_ARM = 60000 };       // A half and two thirds of it are whole numbers.
enum { VL_CONTACTS_PER_BLOCK = 51 }; // They fill two pages of an arena.

/// The separation of a point that a manifold does not have, m: too far for any step to close.
#define VL_NO_POINT 1e9F

/// Up to four points that share a normal, in the world's axes, with the forces of the last
/// substep, N. It is laid out in rows of four floats, which the soft solver transposes into SIMD
/// lanes.
typedef struct vl_contact_manifold {
    vl_f32x4 anchors[3]; ///< x, y and z, from the centre of the first body.
    vl_f32x4 gaps;       ///< As this step began.

    // All that the solver writes is in one cache line.
    vl_f32x4 forces;
    float sliding[3], twisting; ///< Friction, on the second body.
    float rolling[3];
    float max_force;   ///< At each point, N.
    float total;       ///< The impulse along the normal over the whole of the last step.
    float sag_offset;  ///< Extra separation that makes up for the softness of the contact, m.
    float frequency;   ///< Of the soft solver's springs, rad/s. 0 if it did not have them last.
    uint16_t mean_arm; ///< vl_mean_arm(), in parts of VL_WHOLE_ARM.
    uint8_t count;
    bool pending : 1;  ///< Its touch has not begun, so no hit has been reported.
    bool closed : 1;   ///< One of its gaps is at most VL_TOUCH_GAP.
    bool conveyed : 1; ///< As in its contact, or its bodies turn together.
    bool anew : 1;     ///< It is pending although its contact touches, since it is another surface.

    float normal[3];      ///< From the first body towards the second.
    float friction;       ///< The coefficient.
    float offset[3];      ///< From the first centre to the second.
    float rolling_radius; ///< Times the rolling resistance, m.
    vl_f32x4 separations; ///< When it was made.
    uint32_t parts[2];    ///< VL_NONE where it spans several.
    uint32_t features[VL_MAX_MANIFOLD_POINTS];
    uint32_t bodies[2]; ///< Its contact's. Set only if it is `conveyed`.
} vl_contact_manifold;

/// Five cache lines, of which a pair that is well apart needs only the last two.
typedef struct vl_contact {
    vl_contact_manifold one;
    uint32_t bodies[2]; ///< Slots. The first is dynamic. Both are VL_NONE while it is free.
    uint32_t listed[2]; ///< Its index among the neighbours of each.
    uint32_t
        active_index; ///< VL_NONE while neither body moves. While free, its index in the free list.
    uint8_t capacity; ///< For manifolds.
    uint8_t manifold_count;
    bool touching : 1;        ///< Its touch has begun, and has not ended.
    bool needs_ccd : 1;       ///< The solver leaves it, or a manifold of it, to CCD in this step.
    bool initial_overlap : 1; ///< Its bodies overlap because some were spawned inside others.
    bool passing : 1;         ///< Its bodies pass through each other; see self_overlap.h.
    bool costly : 1;          ///< It took many pairs of parts to measure.
    bool measured : 1;        ///< The cached pose, manifolds and material are valid.
    bool conveyed : 1;        ///< One of its bodies has a surface velocity.
    bool jolted : 1; ///< The island solver has left it the forces of a jolt, which will not last.
    vl_manifold_cache cache;

    // The relative pose at which the manifolds were made. Small moves from it are linearised.
    vl_vec3 offset; ///< From the first centre to the second.
    float rotations[2][4];
    float clearance; ///< What is not in a manifold was at least this far apart.
    float friction, restitution, rolling_resistance;

    vl_contact_manifold *many; ///< In place of `one`, once that has not been enough.
} vl_contact;

_Static_assert(sizeof(vl_contact) % VL_CACHE_LINE == 0, "contacts do not straddle cache lines");

/// A contact with a body that moves. It holds enough to skip a distant pair without loading it.
typedef struct vl_active_contact {
    double recheck_at; ///< Skip it while the motion bounds of its bodies add up to less.
    uint32_t contact;
    uint32_t dense_indices[2]; ///< Of its bodies.
} vl_active_contact;

typedef struct vl_contacts {
    vl_array(vl_contact *) blocks; ///< Not one array: copying that as it grew would stall a step.
    uint32_t count;                ///< In use or free.
    vl_indices free;
    vl_array(vl_active_contact) active;
    uint32_t churn; ///< Changes to that list since it was put in order.
} vl_contacts;

static inline vl_contact *vl_contact_at(const vl_world *world, uint32_t index)
{
    // Not by their count, which grows on one thread while the narrow phase reads on others.
    VL_ASSERT(index / VL_CONTACTS_PER_BLOCK < world->state->bodies->contacts->blocks.capacity);
    vl_contact *const *blocks = world->state->bodies->contacts->blocks.items;
    return &blocks[index / VL_CONTACTS_PER_BLOCK][index % VL_CONTACTS_PER_BLOCK];
}

/// All but its manifolds.
VL_PREFETCHING void vl_prefetch_contact(const vl_contact *contact)
{
    __builtin_prefetch(&contact->bodies);
    __builtin_prefetch(&contact->many);
}

/// How deep two bodies may rest in each other before they are moved apart, m.
static inline double vl_contact_slop(double min_extent)
{
    return vl_min(VL_CONTACT_SLOP, min_extent * VL_CONTACT_SLOP_SHARE);
}

/// Pressure is spread over a face, not gathered at a manifold's points. This is its mean arm about
/// its middle, as a share of theirs: 2/3 for a disc, 0.541 for a square and 1/2 for a line.
static inline double vl_mean_arm(const vl_body *a, const vl_body *b, unsigned points)
{
    if (points == 2) return 0.5;
    return (a->max_extent <= b->max_extent ? a : b)->shape.type == VL_BOX ? 0.541 : 2.0 / 3;
}

static inline vl_vec3 vl_vec3_of(const float *floats)
{
    return (vl_vec3){floats[0], floats[1], floats[2]};
}

static inline void vl_floats_set(float *floats, vl_vec3 v)
{
    floats[0] = (float)v.x;
    floats[1] = (float)v.y;
    floats[2] = (float)v.z;
}

static inline vl_vec3 vl_manifold_anchor(const vl_contact_manifold *manifold, unsigned point)
{
    return (vl_vec3){manifold->anchors[0][point], manifold->anchors[1][point],
                     manifold->anchors[2][point]};
}

static inline double vl_row_min(vl_f32x4 row)
{
    const float first = row[0] < row[1] ? row[0] : row[1], last = row[2] < row[3] ? row[2] : row[3];
    return first < last ? first : last;
}

static inline vl_contact_manifold *vl_manifolds_of(vl_contact *contact)
{
    return contact->many ? contact->many : &contact->one;
}

static inline void vl_forget_forces(vl_contact_manifold *manifold)
{
    manifold->forces = (vl_f32x4){0};
    memset(manifold->sliding, 0, sizeof manifold->sliding);
    memset(manifold->rolling, 0, sizeof manifold->rolling);
    manifold->twisting = manifold->total = manifold->sag_offset = manifold->frequency = 0;
}

/// Goes through a body's contacts, of which only the present one may be removed meanwhile:
///
///     for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
typedef struct vl_contact_walk {
    const vl_body *body;
    uint32_t left, index, other;
    vl_contact *contact;
} vl_contact_walk;

static inline vl_contact_walk vl_contacts_of(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    return (vl_contact_walk){.body = body, .left = body->neighbours.count};
}

static inline bool vl_next_contact(const vl_world *world, vl_contact_walk *walk)
{
    if (walk->left == 0) return false;
    const vl_neighbour neighbour = walk->body->neighbours.items[--walk->left];
    walk->index = neighbour.end >> 1;
    walk->contact = vl_contact_at(world, walk->index);
    walk->other = neighbour.slot;
    return true;
}

/// After the narrow phase: its bodies stay over VL_PART_GAP apart until they have moved this far
/// against one another, from where they began the step. Not positive if that is not known.
static inline double vl_contact_leeway(const vl_world *world, const vl_contact *contact)
{
    if (contact->active_index == VL_NONE || contact->manifold_count > 0 || contact->needs_ccd)
        return 0;
    const double *travelled = world->body_work->start_travelled.items;
    return world->state->bodies->contacts->active.items[contact->active_index].recheck_at -
           travelled[vl_solver_index(world, contact->bodies[0])] -
           travelled[vl_solver_index(world, contact->bodies[1])];
}

/// Its index, or VL_NONE. The slots may come in either order.
uint32_t vl_contact_find(const vl_world *world, uint32_t a, uint32_t b);
/// Whether so many can be added without moving anything that other threads may be reading.
bool vl_contacts_have_capacity(const vl_world *world, uint32_t more);
/// For a pair that has none, and of which one is dynamic. Returns its index.
uint32_t vl_contact_add(vl_world *world, uint32_t a, uint32_t b);
void vl_contact_remove(vl_world *world, uint32_t index);
/// Quicker than removing them one by one. All must be active.
void vl_contacts_remove(vl_world *world, const uint32_t *indices, uint32_t count);
/// Updates every reference to a contact after it, or one of its bodies, has moved in memory.
void vl_contact_moved(vl_world *world, uint32_t index);
/// A step updates only the active contacts. Activating one also forces its next update.
void vl_contact_set_active(vl_world *world, uint32_t index, bool active);
/// Creates the contact if needed. Reports no hit.
void vl_contact_set_touching(vl_world *world, uint32_t a, uint32_t b, bool touching);
/// The body has changed: wakes whatever is close to it, and has its contacts measured afresh.
void vl_contacts_invalidate(vl_world *world, uint32_t slot);
