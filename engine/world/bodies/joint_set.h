// Joints, as they are kept.
#pragma once

#include "world/bodies/body.h"
#include "world/bodies/joint_load.h"
#include "world/bodies/links.h"
#include "world/core/joint_settings.h"

enum { VL_MAX_JOINT_TERMS = 13 };
enum { VL_LEAST_NET_JOINTS = 56 };

#define VL_FASTEST_CATCH 120.0 ///< m/s, at which a body's contacts with a net are made beforehand.

/// What a joint asks of a solver.
enum vl_joint_trait {
    VL_JOINT_TETHERED = 1, ///< All of its terms act on its length.
    VL_JOINT_ANGULAR = 2,  ///< Some act on an angle.
    VL_JOINT_SPRUNG = 4,
    VL_JOINT_LIVELY = 8, ///< It has a motor that drives, or neither friction nor damping.
    VL_JOINT_BREAKABLE = 16,
    VL_JOINT_EXACTING = 32, ///< Only the island solver can take it.
    VL_JOINT_MOVABLE = 64,  ///< It is not a rigid weld.
    VL_JOINT_LOSSY = 128,   ///< It has a limit, a motor or a damper, and so may take energy.
};

/// Whether a joint's mechanism has too many loops to be solved directly.
typedef enum vl_density { VL_UNJUDGED, VL_SPARSE, VL_DENSE } vl_density;

/// Where a joint's samples lie that it has yet to count, among a worker's. All zeroes between
/// steps.
typedef struct vl_pending_samples {
    double since; ///< Seconds into the step at which the first of them begins.
    uint32_t worker, first, count;
} vl_pending_samples;

/// Ordered for the cache: the soft solver needs nothing past the forces of a plain ball joint.
typedef struct vl_joint {
    vl_link link;    ///< The second body is VL_NONE for the world.
    uint64_t serial; ///< 0 while the slot is free.
    uint32_t generation;
    bool tuned; ///< `stiffness` and `damping` are those of its spring and its bodies' masses.
    uint8_t traits, term_count;
    uint8_t density;          ///< A vl_density.
    vl_load_history *history; ///< NULL unless it can break.
    bool is_reeled;           ///< A script has changed its length, which it has yet to reach.
    uint16_t revision;        ///< Counts changes to its settings.
    float permanent_set;      ///< In a net or a taut loop: the part of its gap that stays, m.
    uint64_t loaded_in;
    vl_joint_impulse load; ///< Its mean force and torque in the tick `loaded_in`.
    /// In the frames of the two shapes: at the anchor, with X along the axis. They start out alike,
    /// except that a wheel's first has Z along its axle.
    vl_pose frames[2];
    double forces[VL_MAX_JOINT_TERMS]; ///< Of its terms, from which the next solution starts.
    vl_pending_samples pending;
    vl_joint_settings settings;
    double camber;                   ///< A wheel's: the cosine between its axle and its axis.
    double twist;                    ///< A hinge's angle, with its whole turns.
    double stiffness[3], damping[3]; ///< About or along each axis.
} vl_joint;

/// What is known of a net's energy, from one step to the next.
typedef struct vl_net_ledger {
    uint64_t
        signature; ///< Of its knots' states and its joints' revisions, as a solution left them.
    double seconds, substeps;   ///< For which nothing else has acted on it.
    double lost;                ///< What has yet to be given back, J.
    double springs, stretching; ///< As in vl_awake_joint. The second is a mean.
    double peak;                ///< Its greatest kinetic energy, with what it had lost, J.
} vl_net_ledger;

typedef struct vl_joints {
    vl_array(vl_joint) all;
    vl_indices free;
    vl_indices broken; ///< Not reused until the listener has been told.
    uint64_t last_serial;
    /// What that was as each of the last two ticks began. A net of springs is known only in its
    /// second, since the island solver tunes those.
    uint64_t earlier_serials[2];
    uint32_t soft_count; ///< How many the soft solver had in the last step,
    float soft_h;        ///< how long its substeps were,
    float soft_rate;     ///< and how many a second they needed.
    // Of all the nets that there have been, some of which may be asleep.
    double lightest_knot; ///< kg, or INFINITY.
    double thinnest_knot; ///< Its min extent, m.
    vl_aabb net_bounds;   ///< Round wherever they have been.
    vl_array(struct vl_caught_shot) caught;
    vl_array(vl_net_ledger) ledgers; ///< Of the nets that were last awake.
} vl_joints;

static inline bool vl_has_had_net(const vl_world *world)
{
    return world->state->bodies->joints->lightest_knot < INFINITY;
}

static inline vl_joint *vl_joint_at(const vl_world *world, uint32_t index)
{
    VL_ASSERT(index < world->state->bodies->joints->all.count);
    return &world->state->bodies->joints->all.items[index];
}

/// Goes through a body's joints, as vl_contact_walk does through its contacts.
typedef struct vl_joint_walk {
    uint32_t next, index, other;
    vl_joint *joint;
} vl_joint_walk;

static inline vl_joint_walk vl_joints_of(const vl_world *world, uint32_t slot)
{
    return (vl_joint_walk){.next = vl_body_at(world, slot)->first_joint};
}

static inline bool vl_next_joint(const vl_world *world, vl_joint_walk *walk)
{
    if (walk->next == VL_NONE) return false;
    const unsigned side = walk->next & 1;
    walk->index = walk->next >> 1;
    walk->joint = vl_joint_at(world, walk->index);
    walk->other = walk->joint->link.bodies[!side];
    walk->next = walk->joint->link.next[side];
    return true;
}

/// Adds a new joint to the lists of its bodies, and refreshes it.
void vl_joint_link(vl_world *world, uint32_t index);
/// After its settings have changed. Wakes its bodies, and gives them a contact or takes it away.
void vl_joint_refresh(vl_world *world, vl_joint *joint);
/// Wakes both of its bodies.
void vl_joint_remove(vl_world *world, uint32_t index);
/// Likewise, and reports it.
void vl_joint_break(vl_world *world, uint32_t index);
/// Frees the slots of those that broke in an earlier step.
void vl_joints_clear_broken(vl_world *world);
