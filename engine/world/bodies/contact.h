// Contacts: one for each pair of bodies that collide and whose rooms overlap.
#pragma once

#include "geometry/manifold.h"
#include "world/bodies/body.h"
#include "world/bodies/links.h"

typedef struct vl_patch_point {
    float arm[3];     ///< From the centre of the first body, in the world's axes.
    float separation; ///< When the patch was made.
} vl_patch_point;

/// A manifold, with the impulses of the last substep, N s, from which the next step starts.
typedef struct vl_patch {
    vl_patch_point points[VL_MAX_MANIFOLD_POINTS];
    float normal[3]; ///< From the first body towards the second.
    uint32_t count;
    float impulses[VL_MAX_MANIFOLD_POINTS];
    float friction[3], twist; ///< On the second body.
    float rolling[3];
    float total; ///< Along the normal, over the whole of the last step.
    uint32_t features[VL_MAX_MANIFOLD_POINTS];
    uint32_t parts[2];
} vl_patch;

typedef struct vl_contact {
    vl_link link;          ///< The first body is dynamic.
    uint32_t active_index; ///< VL_NONE while neither body moves.
    uint16_t patch_count;
    bool touching : 1; ///< Its touch has begun, and has not ended.
    bool withheld : 1; ///< The solver leaves it to the sweeps in this step.
    bool solved : 1;   ///< The solver takes it in this step.
    bool measured : 1; ///< What follows is set.
    vl_manifold_cache cache;

    // How the two stood when the patches were made. Small moves from there are followed linearly.
    vl_vec3 offset; ///< From the first centre to the second.
    float rotations[2][4];
    float clearance; ///< What is not in a patch was at least this far apart.
    float friction, restitution, rolling_resistance;

    uint32_t capacity; ///< Of `many`.
    vl_patch *many;    ///< In place of `one`, once that has not been enough.
    vl_patch one;
} vl_contact;

typedef struct vl_contacts {
    vl_array(vl_contact) all;
    vl_indices free, active;
    vl_array(struct vl_pair_entry) table; ///< By pair of slots, with linear probing.
} vl_contacts;

static inline vl_contact *vl_contact_at(const vl_world *world, uint32_t index)
{
    return &world->state->bodies->contacts->all.items[index];
}

static inline vl_patch *vl_patches_of(vl_contact *contact)
{
    return contact->many ? contact->many : &contact->one;
}

/// Goes through a body's contacts, of which none may be removed meanwhile:
///
///     for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
typedef struct vl_contact_walk {
    uint32_t next, index, other;
    vl_contact *contact; ///< Lasts until a contact is added.
} vl_contact_walk;

static inline vl_contact_walk vl_contacts_of(const vl_world *world, uint32_t slot)
{
    return (vl_contact_walk){.next = vl_body_at(world, slot)->first_contact};
}

static inline bool vl_next_contact(const vl_world *world, vl_contact_walk *walk)
{
    if (walk->next == VL_NONE) return false;
    const unsigned side = walk->next & 1;
    walk->index = walk->next >> 1;
    walk->contact = vl_contact_at(world, walk->index);
    walk->other = walk->contact->link.bodies[!side];
    walk->next = walk->contact->link.next[side];
    return true;
}

/// Its index, or VL_NONE. The slots may come in either order.
uint32_t vl_contact_find(const vl_world *world, uint32_t a, uint32_t b);
/// For a pair that has none, and of which one is dynamic. Returns its index.
uint32_t vl_contact_add(vl_world *world, uint32_t a, uint32_t b);
void vl_contact_remove(vl_world *world, uint32_t index);
/// Only the active contacts are looked at in a step.
void vl_contact_set_active(vl_world *world, uint32_t index, bool active);
/// Makes the contact if it must. Reports nothing.
void vl_contact_set_touching(vl_world *world, uint32_t a, uint32_t b, bool touching);
/// The body has changed: wakes whatever is close to it, and has its contacts measured afresh.
void vl_contacts_disturb(vl_world *world, uint32_t slot);
