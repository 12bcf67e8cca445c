// Divides the awake bodies between the two solvers, an island at a time.
#pragma once

#include "world/islands/island.h"

/// An island of more is a pile.
enum { VL_PILE_BODIES = 32 };

/// A contact or joint within an island that may cost too much.
typedef struct vl_island_link {
    uint32_t bodies[2], next;
    bool is_joint, is_weld;
} vl_island_link;

/// In place of a first body, for the loose bodies of a rigid pile.
#define VL_RIGID_GROUP VL_NONE

/// What a body has, of contacts and joints.
enum vl_link_kind {
    VL_ANY_LINK = 1,
    VL_STATIC_LINK = 2,
    VL_ABRUPT_LINK = 4,
    VL_DEEP_LINK = 8,
    VL_DRIVEN_LINK = 16,
    VL_JOLTED_LINK = 32,
    VL_GRIPPING_LINK = 64, ///< Static, and not slippery.
    VL_MASKED_LINK = 128,  ///< Its only joint locks axes, which the soft solver does with a mask.
    VL_ASKEW_LINK = 256,   ///< It lies as in a heap, and not as in a stack.
};

/// What kind of island a body is in.
enum vl_setting {
    VL_IN_PILE = 1,      ///< One too large for an impact to be solved across it.
    VL_UNGROUNDED = 2,   ///< A pile that is near nothing static, and so cannot be crushed.
    VL_AMONG_JOINTS = 4, ///< One in which the soft solver has joints.
    VL_WITH_NET = 8,     ///< One with a net,
    VL_IN_NET = 16,      ///< of which it is a part.
    /// One that is afloat, or on ice, a hub or a mechanism, so that no ground takes up an error in
    /// its momentum.
    VL_CARRIED = 32,
    VL_ON_MECHANISM = 64, ///< One that a mechanism bears, more than the ground does.
};

/// A joint of a body that is awake.
typedef struct vl_awake_joint {
    uint32_t index, generation;
    uint32_t bodies[2]; ///< Solver indices, or 0 for one that is not an awake dynamic body.
    float force;        ///< Its latest, N, or 0 in a net.
    uint8_t traits, term_count, density;
    bool is_dragged; ///< That one is kinematic, and moves.
    bool in_net;
    bool is_broken; ///< By the soft solver, in this step.
    // The soft solver sets these too, in a net.
    uint16_t revision;
    float spring_energy; ///< J
    float stretching;    ///< Its load times its gap, J.
    float friction;      ///< The most that its brakes can give, all added up: N or N m.
} vl_awake_joint;

typedef vl_array(vl_awake_joint) vl_awake_joints;

/// Arrays by body are indexed by solver index. A mechanism is a set of bodies that joints join.
typedef struct vl_island_search {
    vl_indices islands, mechanisms; ///< Union-find forests.
    vl_array(uint16_t) link_kinds;  ///< Sets of vl_link_kind.
    vl_indices link_counts;         ///< Its contacts with other dynamic bodies.
    vl_indices summary_of;          ///< If it has links: its island's index in `summaries`.
    vl_indices sizes;               ///< For a mechanism's root: how many bodies it has.
    vl_indices places;              ///< Its number within its island, from 1.
    vl_indices next;                ///< The next body of the same list, or 0.
    vl_array(struct vl_island_summary) summaries;
    vl_array(vl_island_link) links;
    vl_cholesky pattern;
    vl_array(struct vl_mechanism) by_root;
    vl_array(struct vl_joint_list) lists;
    struct {
        vl_awake_joints joints;
        char apart[VL_CACHE_LINE];
    } found[VL_MAX_WORKERS];
    vl_awake_joints joints, soft_joints; ///< All, and those that the soft solver has.

    /// The first bodies of what the island solver has: whole islands, and the mechanisms that are
    /// embedded in the soft solver's.
    vl_indices whole, embedded;
    vl_indices rigid;  ///< The bodies of the piles whose contacts the soft solver makes rigid.
    vl_indices hubs;   ///< The bodies in its piles that bear many others, alone or as a deck.
    vl_indices welded; ///< A union-find forest of the structures in what is being judged.
    /// For each heap that may rebound: its `driver`, its bodies, and a 0.
    vl_indices heaps;
    vl_array(vl_loan) loans; ///< Empty if there is no hub.
    vl_array(vl_borrower) borrowers;
    vl_array(vl_lender) lenders;
    vl_indices groups;          ///< The first body of the list that it is in, VL_RIGID_GROUP, or 0.
    vl_array(uint8_t) settings; ///< Sets of vl_setting.
    vl_aabb crowd;  ///< Where, in this step, loose bodies get the island solver only if they must.
    bool has_room;  ///< Few must.
    bool has_masks; ///< Some body may have VL_MASKED_LINK.
    bool has_net;   ///< Some net is awake in this step.
    double rigid_passes;   ///< The most that are worth making over the rigid piles in this step.
    uint32_t largest_pile; ///< The bodies of the largest island that the soft solver has.
    double soft_rate;      ///< Substeps a second that the soft solver needs in this step.
} vl_island_search;

/// After the narrow phase. It reads the contact constraints, and no contact.
void vl_islands_find(vl_world *world);

static inline bool vl_is_in_crowd(const vl_island_search *search, const vl_body *body)
{
    return vl_aabb_overlaps(search->crowd, body->fat_aabb);
}

// Parts of that.

/// Fills `joints`, and joins their bodies in `islands`. Gives each such body its root in
/// `mechanisms`, and VL_ANY_LINK.
void vl_mechanisms_find(vl_world *world, vl_island_search *search);
/// Once the islands are joined: a body in a pile whose only joint locks axes is no mechanism.
void vl_mask_axis_locks(vl_world *world, vl_island_search *search);
/// Whether the soft solver may have its joints.
bool vl_mechanism_is_soft(const vl_island_search *search, uint32_t root);
bool vl_mechanism_is_net(const vl_island_search *search, uint32_t root);
/// Whether it is more than a ragdoll or a hinged piece of debris: it is larger, or is anchored or
/// closed, like a roller or a track. It needs exact contacts, however its parts turn.
bool vl_is_machine(const vl_island_search *search, uint32_t root);
/// Whether it has more joints than bodies, as when it is fixed at two places.
bool vl_mechanism_has_loops(const vl_island_search *search, uint32_t root);
/// Once the groups are known.
void vl_list_soft_joints(vl_world *world, vl_island_search *search);

/// Whether the island solver has a contact between those solver indices.
static inline bool vl_is_within_island(const uint32_t *groups, const uint32_t bodies[2],
                                       bool both_dynamic)
{
    return groups[bodies[0]] != 0 && (!both_dynamic || groups[bodies[0]] == groups[bodies[1]]);
}

/// Starts `island` on the list of bodies that begins with `first`, as the step begins.
void vl_island_start_step(vl_island *island, vl_island_worker *worker, uint32_t first);
/// Finishes it, and marks its bodies. They are `constrained` if they get a path, which waits in the
/// worker's output.
void vl_island_finish_step(vl_island *island, vl_island_mark mark);
/// Does both for every whole island, on all threads.
void vl_islands_solve(vl_world *world);
