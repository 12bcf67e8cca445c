// What a joint constrains, for the solver, for impacts and for reading it.
//
// A joint is a list of terms. Each acts on one coordinate of the first body's frame against the
// second's: it locks it, limits it, drives it or pulls on it. A coordinate's rate is
//
//     linear . (v0 - v1) + angular . (w0 - w1)
//
// for the two bodies' velocities at the first anchor, and their spins.
#pragma once

#include "world/bodies/joint_set.h"

typedef enum vl_coordinate {
    VL_OFFSET, ///< From the second anchor to the first, along an axis of the world.
    VL_SHIFT,  ///< Likewise, along an axis of the second frame.
    VL_LENGTH, ///< The distance between the anchors.
    VL_TURN,   ///< About an axis of the second frame. Its position holds only near 0.
    VL_BEND,   ///< A component of the rotation vector from the second frame to the first.
    VL_TILT,   ///< The first frame's X, along the second's Y or Z.
    VL_TWIST,  ///< The angle about X that is left once the swing is undone.
    VL_SWING,  ///< The angle between the two frames' X.
    VL_CAMBER, ///< A wheel's axle, which is the first frame's Z, along the second's X.
    VL_STEER,  ///< The axle's angle about the second frame's X.
    VL_ROLL,   ///< About the axle. It has a rate, and no position.
} vl_coordinate;

typedef enum vl_term_kind {
    VL_TERM_LOCK,   ///< The position is `value`.
    VL_TERM_HOLD,   ///< The rate is 0.
    VL_TERM_LOWER,  ///< The position is at least `value`.
    VL_TERM_UPPER,  ///< The position is at most `value`.
    VL_TERM_MOTOR,  ///< The rate is `value`, as far as a force of `strength` can make it.
    VL_TERM_SPRING, ///< It is pulled to `value`, with a stiffness of `strength`.
} vl_term_kind;

typedef struct vl_joint_term {
    uint8_t kind, coordinate, axis;
    double value, strength, damping;
} vl_joint_term;

/// One end of a joint, in the world.
typedef struct vl_joint_frame {
    vl_vec3 anchor;
    vl_quat rotation;
    vl_mat3 axes;
} vl_joint_frame;

typedef struct vl_term_direction {
    vl_vec3 linear, angular;
} vl_term_direction;

/// A joint that holds two anchors together begins with so many terms for that.
enum { VL_PIN_TERMS = 3 };

/// Returns how many. Their order changes only with which parts the joint has.
unsigned vl_joint_terms(const vl_joint *joint, vl_joint_term terms[VL_MAX_JOINT_TERMS]);
/// The coordinate that is the joint's position.
vl_joint_term vl_joint_freedom(const vl_joint *joint);

/// From the centre of mass of a body with that rotation and `local_centre` to its anchor.
static inline vl_vec3 vl_joint_arm(const vl_joint *joint, unsigned side, vl_quat rotation,
                                   vl_vec3 local_centre)
{
    return vl_rotate(rotation, vl_sub(joint->frames[side].position, local_centre));
}

/// For a body at that centre of mass and rotation. The world is at the origin, unturned.
vl_joint_frame vl_joint_frame_of(const vl_world *world, const vl_joint *joint, unsigned side,
                                 const vl_body_state *state);
/// The mean of the two, whose axes are a little short. For bodies that turn by a Cayley rotation,
/// the directions there turn mean velocities into the exact change of every lock.
vl_joint_frame vl_joint_frame_between(const vl_joint_frame *from, const vl_joint_frame *to);

/// Of a twist's many angles, it gives the nearest to `twist`.
double vl_term_position(const vl_joint_term *term, const vl_joint_frame frames[2], double twist);
vl_term_direction vl_term_direction_of(const vl_joint_term *term, const vl_joint_frame frames[2]);
/// These two do the same for all the terms of a joint, and share what those have in common.
void vl_terms_positions(const vl_joint_term *terms, unsigned count, const vl_joint_frame frames[2],
                        double twist, double *positions);
void vl_terms_directions(const vl_joint_term *terms, unsigned count, const vl_joint_frame frames[2],
                         vl_term_direction *directions);
/// A hinge's angle, with the whole turns that bring it nearest to `twist`. Otherwise `twist`.
double vl_joint_twist(const vl_joint *joint, const vl_joint_frame frames[2], double twist);

/// For bodies in those states.
double vl_term_rate(const vl_joint_term *term, const vl_joint_frame frames[2],
                    const vl_body_state *a, const vl_body_state *b);

/// How fast they go against any of the joint's locks and limits, m/s.
double vl_joint_tearing_speed(const vl_world *world, const vl_joint *joint, const vl_body_state *a,
                              const vl_body_state *b);

static inline bool vl_term_is_linear(const vl_joint_term *term)
{
    return term->coordinate <= VL_LENGTH;
}

/// Whether it pushes, where the others hold.
static inline bool vl_is_force(const vl_joint_term *term)
{
    return term->kind == VL_TERM_MOTOR || term->kind == VL_TERM_SPRING;
}

static inline bool vl_is_limit(const vl_joint_term *term)
{
    return term->kind == VL_TERM_LOWER || term->kind == VL_TERM_UPPER;
}

/// How far a limit is from being reached; negative past it.
static inline double vl_limit_gap(const vl_joint_term *term, double position)
{
    return term->kind == VL_TERM_LOWER ? position - term->value : term->value - position;
}

/// By how much a term's position is wrong, if it has one that it must keep to.
static inline double vl_term_error(const vl_joint_term *term, double position)
{
    if (term->kind == VL_TERM_LOCK) return fabs(position - term->value);
    return vl_is_limit(term) ? -vl_limit_gap(term, position) : 0;
}
