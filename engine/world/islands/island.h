// The island solver: takes a group of bodies, with their joints and contacts, from some time in the
// step to its end, in substeps of its own choosing. Joints and contacts are rigid.
//
// Each substep is the energy-momentum midpoint rule of Simo and Wong (1991), followed by a
// projection of the velocities, as in RATTLE. See substep.c.
//
// What it makes is a prediction, since an impact may yet cut the paths short. So it changes nothing
// in the world but the forces from which the next solution starts, and puts the rest in `output`.
#pragma once

#include "world/bodies/contact.h"
#include "world/bodies/free_flight.h"
#include "world/bodies/joint_geometry.h"
#include "world/constraints/system.h"
#include "world/core/listener.h"
#include "world/islands/breakage.h"
#include "world/islands/structure.h"

/// In an island of up to so many, every first touch is left to CCD. Each has the whole island
/// solved again, so a larger one begins its slow touches itself, to within a substep.
enum { VL_EXACT_BODIES = 12 };

/// Damped mechanisms, such as ragdolls, are then solved less finely.
static inline bool vl_has_many_jointed(const vl_world *world)
{
    enum { MANY = 512 };
    return world->body_work->jointed.count > MANY;
}

typedef enum vl_island_role {
    VL_BODY_FIXED, ///< It follows a path of its own.
    /// It takes part with its mass alone. What holds it up is unknown, so it is given no weight,
    /// and no path.
    VL_BODY_ON_BOUNDARY,
    VL_BODY_MOVED,
    VL_BODY_STRUCTURE, ///< It is its members as one, and only they have slots and paths.
} vl_island_role;

typedef struct vl_island_body {
    const vl_body *body; ///< NULL for the world, at the far end of a joint.
    uint32_t slot;
    uint32_t node;       ///< In the system; 0 if it is fixed, or a member of a structure.
    uint32_t rigid;      ///< The index of that structure's body, or else its own.
    uint32_t first_pair; ///< Twice its index plus this body's side, or VL_NONE. Not if it is fixed.
    vl_island_role role;
    bool isotropic;   ///< A sphere with no joints, which is the same however it is turned.
    bool constrained; ///< A contact or a joint has acted on it.
    vl_loan loan;
    double linear_root; ///< Of its inverse mass.
    vl_vec3 gyroscopic; ///< The coefficients of Euler's equations, for its scaled spin.

    vl_body_state initial;    ///< As it sets off, in agreement with its joints.
    vl_body_state start, end; ///< Of the substep.
    vl_mat3 start_root;       ///< vl_body_inertia_root()
    vl_vec6 scaled,
        scaled_mean; ///< Its velocities as the system has them: at `start`, and the mean.
    vl_vec3 mean_velocity, mean_spin;
    vl_vec3 push, push_torque; ///< From outside: an acceleration, and N m.
    vl_vec6 move;          ///< From outside too: a shift and a turn for the next substep to add.
    vl_vec3 turned;        ///< The sum of its turns so far.
    double tether;         ///< The shortest distance joint that it has, m, or INFINITY.
    vl_joint_impulse load; ///< Of a member: all that is on it from outside, N and N m.
    vl_vec6 resistance;    ///< How fast the air changes each scaled velocity, 1/s.
    vl_vec6 unconstrained; ///< Its mean velocities, scaled, if nothing held it.
    double stiffness;      ///< The squared frequency at which tension would swing it, 1/s^2.
    double damping;        ///< Of that swing, times the duration of a solution: kg m^2.
    vl_vec3 net_force;     ///< Of its joints, if those form loops.
    vl_vec3 net_pull;      ///< The same, but only along the links that have a set.

    // As the rows that are being built see it.
    vl_mat3 root;
    vl_vec3 centre;
    vl_vec3 known_velocity, known_spin; ///< Zero unless it is fixed.
} vl_island_body;

typedef struct vl_island_term {
    vl_joint_term term;
    vl_term_direction direction;
    double position, end_position, force;
    double inverse_mass; ///< Of a spring, with its joint's locks held.
    uint32_t row;        ///< Or VL_NONE.
    bool rings; ///< Substeps follow its spring. Otherwise that is a lock that gives a little.
} vl_island_term;

typedef struct vl_island_joint {
    vl_joint *joint;
    uint32_t index, ends[2]; ///< The bodies that it is on,
    uint32_t bodies[2];      ///< and their `rigid` ones.
    uint32_t first_term, term_count;
    uint32_t history;         ///< Its copy among the island's, or VL_NONE if it cannot break.
    bool broken, was_broken;  ///< By now, and before this substep.
    bool in_structure;        ///< It is one of the vl_welds, from which it gets its `impulse`.
    vl_joint_impulse impulse; ///< So far in this substep.
    double twist;
    double set;     ///< As vl_joint.permanent_set.
    double damping; ///< Of its swing as a tether, times the duration of a solution: kg.
    vl_joint_frame start[2], end[2];
    vl_joint_term terms[VL_MAX_JOINT_TERMS];
} vl_island_joint;

typedef struct vl_island_point {
    vl_vec3 arms[2], middle_arms[2]; ///< From each centre to its own surface.
    double separation;               ///< When it was found.
    double gap, force;
    double share; ///< Of its manifold's load, as friction takes that to lie.
    uint32_t row; ///< Or VL_NONE.
    bool solved;  ///< Otherwise it is left to CCD.
} vl_island_point;

/// Its friction acts once, at its centre of pressure. Forces are on the second body.
typedef struct vl_island_manifold {
    vl_vec3 normal, middle_normal; ///< From the first body towards the second.
    vl_island_point points[VL_MAX_MANIFOLD_POINTS];
    uint32_t count;
    uint32_t part; ///< Of the second body, or VL_NONE where it spans several.
    vl_vec3 sliding, rolling;
    double twisting, spinning; ///< Torques about the normal, of friction and rolling resistance.
    double twist_radius;
    double rim_rate;                    ///< How fast it runs round the rim of a cylinder, rad/s.
    uint32_t friction_row, rolling_row; ///< Or VL_NONE.
    bool continuing; ///< Its surface was touched, and solved, as the substep began.
    bool buried;     ///< It is against a seam.
    double impulse;  ///< Along the normal, since the island began.
} vl_island_manifold;

/// How a pair stands at one moment.
typedef struct vl_pair_shape {
    uint32_t first, count; ///< Its manifolds.
    vl_pose poses[2];      ///< Centres and rotations, when those were found.
    double clearance;      ///< All else was at least this far apart then.
} vl_pair_shape;

/// Two bodies that have a contact.
typedef struct vl_island_pair {
    vl_contact *contact;
    uint32_t bodies[2];
    vl_material material;
    double min_extent, rolling_radius;
    double max_force; ///< With which a kinematic body may crush the other.
    uint32_t next[2]; ///< In the list of each body.
    bool touching, needs_ccd;
    bool chosen, crush_checked, mended;
    bool jolted;     ///< In the last substep.
    uint32_t notice; ///< Of the touch that it has begun, or VL_NONE.
    vl_manifold_cache cache;
    vl_pair_shape start, end;
} vl_island_pair;

/// A contact between members of one structure, which is left out for as long as they are.
typedef struct vl_inner_contact {
    vl_contact *contact;
    bool touching;
} vl_inner_contact;

/// A touch that begins, or a joint that breaks, unless either body gets a new path first.
typedef struct vl_island_notice {
    uint32_t slots[2];
    uint32_t joint; ///< Or VL_NONE.
    vl_hit hit;     ///< Its time is in seconds into the step.
} vl_island_notice;

typedef vl_array(vl_island_notice) vl_island_notices;

/// A joint at the end of a substep, with its impulse in that substep.
typedef struct vl_joint_sample {
    double time, twist;
    vl_joint_impulse impulse;
} vl_joint_sample;

/// Whether CCD must sweep a pair, now that the island has solved what it could of it.
typedef struct vl_ccd_request {
    vl_contact *contact;
    bool needed;
} vl_ccd_request;

/// It gathers from one island to the next, until the step's thread takes it.
typedef struct vl_island_output {
    vl_segments segments;
    vl_array(vl_long_path) paths; ///< Of the bodies that were constrained.
    uint32_t structure_count;     ///< Among those.
    vl_island_notices notices;
    vl_array(vl_ccd_request) requests;
    vl_array(vl_joint_sample) samples; ///< Kept until the step ends.
    vl_indices sampled_joints;         ///< Likewise.
} vl_island_output;

typedef vl_array(vl_island_manifold) vl_island_manifolds;

typedef struct vl_island {
    const vl_world *world;
    vl_arena *arena;
    struct vl_island_worker *worker;
    double began, until; ///< Seconds into the step.
    uint32_t substeps, segments_each;
    bool was_jolted;          ///< Some pair was, in the last substep.
    bool held;                ///< It has run out of work or overflowed, and goes no further.
    double time, h;           ///< The substep: when it begins, and its length.
    double horizon;           ///< The longest that the next could be.
    double keeping;           ///< Substeps a second at which the last would have kept its energy.
    double stable_rate;       ///< Substeps a second at which its means are sure to settle.
    double highest_frequency; ///< Of the swings that it follows, rad/s, or INFINITY for all.
    double fluidity;  ///< How far its joints open in a substep, m/N. It is 0 unless a loop is taut.
    double leverage;  ///< How many times its loops magnify an error of a joint, from 1.
    double exactness; ///< Its joints are closed to so many times less than their usual slop.
    bool is_trying;   ///< In vl_island_try_push().
    bool keeps_pressures;    ///< The next solution takes its points' `share` as it is.
    bool is_moved;           ///< Some body has a `move`.
    bool mends_joints_alone; ///< The next displacement ignores contacts.
    bool mends_stiffly;      ///< Its links resist being turned by the next displacement.
    bool is_strained;        ///< A loop has yielded, and is not yet slack.
    bool at_dead_centre;     ///< It is a linkage that is passing one.
    double mass;             ///< Of all that it moves, kg.
    bool may_bounce;         ///< A bouncy contact of one of its bodies is left to CCD.
    bool in_crowd;           ///< It has joints, all of them damped, and vl_has_many_jointed().
    double size;             ///< Across all of its bodies, m.
    vl_system system;
    vl_array(vl_vec6) first_velocities; ///< From which a solution may have to start again.
    vl_outcome outcome;                 ///< Of its last solution.
    vl_array(vl_island_body) bodies;
    uint32_t first_structure; ///< Among the bodies.
    vl_structures structures;
    vl_array(vl_island_joint) joints;
    vl_array(vl_island_joint) welds; ///< Between members. They have no terms and no frames.
    vl_breakage breakage;            ///< In this substep.
    vl_array(vl_island_term) terms;
    vl_array(vl_load_history) histories;
    vl_array(vl_island_pair) pairs;
    vl_array(vl_inner_contact) inner_contacts;
    vl_island_manifolds start_manifolds, end_manifolds;
    vl_segments segments;              ///< A substep at a time, for each body that moves.
    vl_array(vl_joint_sample) samples; ///< Likewise, for each joint.
} vl_island;

typedef struct vl_island_worker {
    const vl_world *world;
    int index;
    vl_island island;
    vl_indices body_by_slot; ///< For the latest island; right only where that body has the slot.
    vl_island_output output;
    vl_frame_solver frames;
    char apart[VL_CACHE_LINE];
} vl_island_worker;

/// Sets up `world->body_work->island_workers`.
void vl_island_workers_create(vl_world *world);
/// As a step begins, so that a large level pays for this memory at once, not at its first impact.
void vl_island_workers_reserve(vl_world *world);

/// Empties the island, which is to start `time` seconds into the step.
void vl_island_begin(vl_island *island, vl_island_worker *worker, double time);
/// For a dynamic body, in the state that it has then.
void vl_island_add_body(vl_island *island, uint32_t slot, const vl_body_state *state,
                        vl_island_role role);

/// Says whether the two bodies of a contact touch as the island starts. False leaves them out.
typedef bool vl_pair_filter(const vl_world *world, const vl_contact *contact, double time,
                            bool *touching);

// Threads may do these together for islands that share no dynamic body.

/// Adds the joints and contacts of the bodies that it is to move. Those with a dynamic body that
/// was not added are left out.
void vl_island_start(vl_island *island, vl_pair_filter *filter);
/// Takes it on to that many seconds into the step.
void vl_island_run(vl_island *island, double until);
/// Sets the velocities of its bodies' `end` to what they would be after `h`, if they stayed where
/// they are. It keeps the forces that it had.
void vl_island_foresee(vl_island *island, double h);
/// Once it has been run, and its bodies' `end` velocities have been pushed: sets those to what its
/// joints and contacts would leave, with what their forces could do in `h`. It keeps those.
void vl_island_answer_push(vl_island *island, double h);
/// The same, but only `end` changes, contacts that are near count as closed, and springs give way.
void vl_island_try_push(vl_island *island, double h);
/// Once it has been run: puts the paths in the worker's output.
void vl_island_finish(vl_island *island);

/// Makes a row of a displacement that of a motor or a spring. Bodies that are moved apart would
/// otherwise slip every brake, since the lightest part gives way first.
void vl_resist_displacement(vl_row *row, const vl_joint_term *term);

/// Makes room for so many of the following. Returns the number of the first sample.
uint32_t vl_joints_reserve_samples(const vl_world *world, uint32_t count);
/// Predicts an impulse that is spread over the whole step. Threads may call this together.
void vl_joint_foresee(const vl_world *world, vl_joint *joint, uint32_t sample,
                      const vl_joint_impulse *impulse);
/// The same for a joint that is never solved again, which counts it at once.
void vl_joint_take_step(const vl_world *world, vl_joint *joint, const vl_joint_impulse *impulse);
/// Counts what the joint has borne up to `time` seconds into the step.
void vl_joint_catch_up(const vl_world *world, vl_joint *joint, double time);
/// Counts an impulse that it was given at an instant, to which it has caught up.
void vl_joint_take_impulse(const vl_world *world, vl_joint *joint, double time,
                           const vl_joint_impulse *impulse);
/// Its recent load, with one more impulse, as a share of what would break it.
double vl_joint_overload(const vl_world *world, const vl_joint *joint, double time,
                         const vl_joint_impulse *more);
/// Has every joint catch up with the end of the step.
void vl_joints_end_step(vl_world *world);
