// Bodies that rigid welds hold together are one rigid body: a structure. The island solver and
// impacts move it as one, and have no rows for the welds between its members. What those bear is
// found afterwards, from what each member needed in order to keep up with the rest.
#pragma once

#include "world/bodies/joint_set.h"
#include "world/constraints/frame.h"
#include "world/islands/hubs.h"

typedef struct vl_member {
    const vl_body *body;
    uint32_t tag;       ///< The caller's number for the body.
    uint32_t structure; ///< Its index.
    double mass;
    // In the structure's axes, which are those of its first member.
    vl_pose pose; ///< Of its shape, from the first member's.
    vl_vec3 arm;  ///< From the structure's centre of mass to its own.
    vl_mat3 inertia;

    // The caller's to set: for vl_structure_weigh(), and for vl_structure_find_loads().
    vl_body_state state;
    vl_loan loan;
    vl_joint_impulse impulse; ///< What its welds must have given it, about its own centre.
} vl_member;

/// One between two members, or one that anchors a member to something fixed.
typedef struct vl_weld {
    vl_joint *joint;
    uint32_t tag;        ///< The caller's number for it.
    uint32_t members[2]; ///< Their indices, or VL_NONE for what is fixed.
    vl_joint_impulse impulse;
} vl_weld;

typedef struct vl_structure {
    vl_body whole; ///< Only its mass and its extents are set.
    uint32_t first_member, member_count;
    uint32_t first_weld, weld_count; ///< Also of its frame's links.
    uint32_t first_joint;            ///< The index of its first weld's.
    bool is_anchored;
} vl_structure;

typedef struct vl_structures {
    vl_arena *arena;
    vl_array(vl_structure) all;
    vl_array(vl_member) members;
    vl_array(vl_weld) welds;
    vl_indices member_by_tag; ///< Or VL_NONE.

    // For their loads. All are in a structure's axes.
    vl_array(vl_frame_link) links;
    vl_array(vl_vec6) guesses; ///< For each weld: N and N m.
    vl_array(vl_vec6) needs, loads;

    // While they are found.
    vl_array(struct vl_offered_weld) offered;
    vl_array(uint64_t) keys;
    vl_indices first_links, loops;
} vl_structures;

/// Whether the joint is a weld with no spring, on bodies that are free to turn.
bool vl_is_rigid_weld(const vl_world *world, const vl_joint *joint);
/// Whether such a weld is near enough closed to be taken as exact, for bodies in those states.
bool vl_weld_is_closed(const vl_world *world, const vl_joint *joint, const vl_body_state *a,
                       const vl_body_state *b);

/// Leaves it with none. The tags of bodies are under `tag_count`.
void vl_structures_begin(vl_structures *set, vl_arena *arena, uint32_t tag_count);
/// For a rigid weld that is closed, or one that has VL_NONE for a body, which is then fixed.
void vl_structures_offer(vl_structures *set, uint32_t joint, uint32_t tag,
                         const uint32_t body_tags[2]);
/// They do not depend on the order in which the welds were offered. A body that is welded only to
/// what is fixed is in none.
void vl_structures_find(vl_structures *set, const vl_world *world);

/// NULL unless the body is one.
static inline vl_member *vl_member_of(const vl_structures *set, uint32_t tag)
{
    if (set->all.count == 0 || tag >= set->member_by_tag.count) return NULL;
    const uint32_t index = set->member_by_tag.items[tag];
    return index == VL_NONE ? NULL : &set->members.items[index];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `m` and `w` are names.
#define VL_EACH_MEMBER(set, structure, m)                                                          \
    for (vl_member *m = (set)->members.items + (structure)->first_member,                          \
                   *m##_end = m + (structure)->member_count;                                       \
         m < m##_end; m++)
#define VL_EACH_WELD(set, structure, w)                                                            \
    for (vl_weld *w = (set)->welds.items + (structure)->first_weld,                                \
                 *w##_end = w + (structure)->weld_count;                                           \
         w < w##_end; w++)
// NOLINTEND(bugprone-macro-parentheses)

// Motion.

/// Sets the mass of `whole`, and returns its state: where its members are, with their momentum.
vl_body_state vl_structure_weigh(const vl_structures *set, vl_structure *structure);
/// Gives `whole` the velocities at which it has the momentum of its members' `state`.
void vl_structure_gather_momentum(const vl_structures *set, const vl_structure *structure,
                                  vl_body_state *whole);

/// For a structure in that state.
static inline vl_body_state vl_member_state(const vl_member *member, const vl_body_state *whole)
{
    const vl_vec3 arm = vl_rotate(whole->rotation, member->arm);
    return (vl_body_state){vl_add(whole->centre, arm),
                           vl_quat_mul(whole->rotation, member->pose.rotation),
                           vl_add(whole->velocity, vl_cross(whole->spin, arm)), whole->spin};
}

/// At the velocities of `state`, about its own centre, in a structure with that rotation.
static inline vl_joint_impulse vl_member_momentum(const vl_member *member, vl_quat rotation,
                                                  const vl_body_state *state)
{
    const vl_vec3 angular = vl_mat3_apply(&member->inertia, vl_unrotate(rotation, state->spin));
    return (vl_joint_impulse){vl_scale(state->velocity, member->mass),
                              vl_rotate(rotation, angular)};
}

// Loads.

/// Once it has been weighed, for a structure with that rotation.
void vl_structure_make_frame(vl_structures *set, const vl_structure *structure, vl_quat rotation);
/// Sets its welds' impulses from its members', which were given over `duration`, or with 0 in an
/// instant.
void vl_structure_find_loads(vl_structures *set, const vl_structure *structure,
                             vl_frame_solver *solver, vl_quat rotation, double duration);
/// Leaves the welds between its members with the `forces` from which to start next time.
void vl_structure_store_forces(const vl_structures *set, const vl_structure *structure,
                               vl_quat rotation);
