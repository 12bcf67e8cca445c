// Joints: each holds body `a` to body `b`, or to the world.
//
// A joint has one position: how far `a` has turned about a hinge's axis (right-handed) or moved
// along a slider's, the angle by which a ball's axis has swung, or a distance joint's length. All
// but the last are 0 when it is made. Limits, motor and spring act on that position.
#pragma once

#include "world/entity.h"

#define VL_MAX_JOINTS 1000000

typedef enum vl_joint_type { VL_HINGE, VL_SLIDER, VL_BALL, VL_DISTANCE, VL_WELD } vl_joint_type;

typedef struct vl_motor {
    double speed;     ///< rad/s or m/s. A ball's motor turns it about its axis.
    double max_force; ///< N m or N; may be INFINITY.
} vl_motor;

/// Given by its frequency if that is above 0, and otherwise by its stiffness.
typedef struct vl_spring {
    double frequency, damping_ratio; ///< Hz; 1 is critical damping.
    double stiffness, damping;       ///< N/m and N s/m, or the same for each radian.
    double rest;                     ///< The position that it pulls towards.
} vl_spring;

/// What may be changed in a joint's life.
typedef struct vl_joint_settings {
    vl_joint_type type; ///< Except this.
    bool has_limits, has_motor, has_spring;
    bool collide; ///< Whether its two bodies block each other. Default: false.
    double lower, upper;
    vl_motor motor;
    vl_spring spring;
    double length; ///< What a distance joint keeps to, if it has no limits, motor or spring.
    double break_force, break_torque; ///< N and N m. Default: INFINITY.
} vl_joint_settings;

/// Start from vl_default_joint_def().
typedef struct vl_joint_def {
    vl_joint_settings settings;
    vl_id a, b;         ///< No `b` means the world.
    vl_vec3 anchors[2]; ///< World points on `a` and on `b`, which the joint brings together.
    vl_vec3 axis;       ///< In the world; normalised on use. Default: up.
} vl_joint_def;

typedef struct vl_joint_state {
    uint64_t serial; ///< Counts joints from 1.
    vl_id a, b;
    vl_vec3 anchors[2], axis; ///< In the world, now.
    double position, speed;
    vl_vec3 force, torque; ///< On `a` at its anchor, over the last step in which it was awake.
} vl_joint_state;

vl_joint_def vl_default_joint_def(vl_joint_type type);

/// It lasts until it breaks, or it or either body is destroyed. On failure returns VL_NO_ID.
vl_id vl_joint_create(vl_world *world, const vl_joint_def *def, vl_error *error);
/// Does nothing for an id that is not alive.
void vl_joint_destroy(vl_world *world, vl_id id);
bool vl_joint_alive(const vl_world *world, vl_id id);

/// It must not change the world.
typedef void vl_joint_visitor(void *context, vl_id joint);

/// Visits the living joints of a living entity or, for VL_NO_ID, all of them.
void vl_world_joints(const vl_world *world, vl_id entity, vl_joint_visitor *visit, void *context);

// These take only a living joint.

vl_joint_settings vl_joint_get(const vl_world *world, vl_id id);
bool vl_joint_set(vl_world *world, vl_id id, const vl_joint_settings *settings, vl_error *error);
vl_joint_state vl_joint_read(const vl_world *world, vl_id id);
