// The parts of the island solver, for each other.
#pragma once

#include "world/islands/island.h"

/// What the unknowns of a solution are.
typedef enum vl_stage {
    VL_STAGE_START, ///< The velocities with which the island sets off.
    VL_STAGE_MEAN,  ///< The mean velocities of a substep.
    VL_STAGE_MEND,  ///< The displacements that put errors of position right.
    VL_STAGE_END,   ///< The velocities with which a substep ends.
} vl_stage;

/// A row's impulse is its force times this. The mean velocity gets half of a substep's impulse.
static inline double vl_stage_duration(const vl_island *island, vl_stage stage)
{
    return stage == VL_STAGE_MEAN ? island->h / 2 : (stage == VL_STAGE_END ? island->h : 0);
}

static inline vl_island_body *vl_island_body_at(const vl_island *island, uint32_t index)
{
    return &island->bodies.items[index];
}

static inline bool vl_has_path(const vl_island_body *body)
{
    return body->role == VL_BODY_MOVED;
}

// Bodies.

/// For a dynamic body that is turned as at its `start`.
static inline vl_vec6 vl_scaled_velocities(const vl_island_body *body, const vl_body_state *state)
{
    return vl_vec6_of(vl_scale(state->velocity, 1 / body->linear_root),
                      vl_scaled_spin(&body->start_root, state->spin));
}

/// The body whose motion it has: its structure's, or itself.
static inline vl_island_body *vl_rigid_body_at(const vl_island *island, uint32_t index)
{
    return vl_island_body_at(island, vl_island_body_at(island, index)->rigid);
}

/// With its `push`, as the substep begins.
static inline vl_external_load vl_island_external_load(const vl_island *island,
                                                       const vl_island_body *body)
{
    vl_external_load load = vl_load_with_loan(island->world, body->body, &body->loan,
                                              body->start.velocity, body->start.spin);
    load.acceleration = vl_add(load.acceleration, body->push);
    return load;
}

static inline vl_vec3 vl_torque_on(const vl_island_body *body)
{
    return vl_add(vl_add(body->body->torque, body->push_torque), body->loan.torque);
}

/// It is fixed until it is given a role.
vl_island_body *vl_island_append_body(vl_island *island, const vl_body *body, uint32_t slot,
                                      const vl_body_state *state);
/// The index of a body that a joint or a contact leads to, which joins if it cannot be moved.
/// VL_NONE for a dynamic body that was not added. The slot of the world is VL_NONE.
uint32_t vl_island_reach_body(vl_island *island, uint32_t slot);
/// Begins a constraint between two of the island's bodies.
vl_constraint *vl_island_constrain(vl_island *island, const uint32_t bodies[2], bool is_joint);
/// For a rate of linear . (v0 - v1) + angular . (w0 - w1), at those arms from the two centres.
/// Returns the part of it that bodies with paths of their own give.
double vl_island_jacobians(const vl_island *island, const uint32_t bodies[2], const vl_vec3 arms[2],
                           vl_term_direction direction, vl_vec6 jacobians[2]);
/// Adds a row that asks for such a rate.
vl_row *vl_island_add_row(vl_island *island, const uint32_t bodies[2], const vl_vec3 arms[2],
                          vl_term_direction direction, double rate);

// Structures.

/// What a weld between members costs in a substep, in visits to rows.
enum { VL_WELD_WORK = 6 };

/// From the joints that have not broken.
void vl_island_find_structures(vl_island *island);
/// Then, once all the other bodies are there: gives the system one for each rigid body.
void vl_island_make_nodes(vl_island *island);
/// Does both again, after a weld has broken.
void vl_island_split_structures(vl_island *island);
/// Sets the members' `end` and means from those of their structures.
void vl_carry_members(vl_island *island);
/// Sets the structures' `end` velocities from those of their members.
void vl_gather_pushed_members(vl_island *island);
/// Likewise their `move`.
void vl_gather_moves(vl_island *island);
/// The force on a structure from outside, and the torque about its `centre`. Sets its `resistance`.
vl_joint_impulse vl_load_on_members(const vl_island *island, vl_island_body *whole);
/// Once the `end` velocities are known: sets the impulses of the structures' welds.
void vl_find_weld_loads(vl_island *island);
/// Hands their forces to the world's joints.
void vl_store_structures(const vl_island *island);

// Substeps.

/// Makes the velocities agree with the joints.
void vl_island_set_off(vl_island *island);
/// Takes the bodies from `start` to `end`. False if it must be tried again, with the `h` that it
/// has set.
bool vl_island_substep(vl_island *island);
/// The longest substep that suits the motion at its start or, if `mean`, that found for it.
double vl_island_smooth_step(vl_island *island, bool mean);
/// Notes that the substep has lost so much of so much kinetic energy. False if it must be shorter.
bool vl_island_keeps_energy(vl_island *island, double loss, double energy);
/// False if it must be shorter, since a motor or a damper has brought a joint to its speed in it.
bool vl_island_follows_brakes(vl_island *island);
/// Once its means have been found. False if it must be shorter, or the island is held.
bool vl_island_is_stable(vl_island *island, bool settled);
/// Whether it has done less than a third of what it may in this step.
bool vl_island_has_work_to_spare(const vl_island *island);
/// Sets `h` and `horizon`.
void vl_island_choose_step(vl_island *island);

// Paths.

/// For the substep that is being accepted, which ends then. Its contacts must have been.
void vl_add_segments(vl_island *island, double end);
/// Puts them in the worker's output.
void vl_store_paths(vl_island *island);

// Joints.

static inline uint32_t vl_island_joint_total(const vl_island *island)
{
    return island->joints.count + island->welds.count;
}

/// The welds between members come after the others.
static inline vl_island_joint *vl_island_any_joint(const vl_island *island, uint32_t i)
{
    return i < island->joints.count ? &island->joints.items[i]
                                    : &island->welds.items[i - island->joints.count];
}

/// Whether it is between members of one structure, and so can move nothing.
static inline bool vl_is_inner(const vl_island_joint *joint)
{
    return joint->bodies[0] == joint->bodies[1];
}

void vl_island_add_joint(vl_island *island, uint32_t index);
/// Sets its `bodies` and its `start`.
void vl_attach_joint(const vl_island *island, vl_island_joint *joint);
/// Moves the joints' `end` frames to where the bodies end. With `measure`, it sets their positions,
/// and returns whether any is to be mended.
bool vl_place_joints(vl_island *island, bool measure);

static inline vl_joint_frame vl_island_end_frame(const vl_island *island,
                                                 const vl_island_joint *joint, unsigned side)
{
    return vl_joint_frame_of(island->world, joint->joint, side,
                             &vl_island_body_at(island, joint->ends[side])->end);
}

/// As the substep begins.
static inline double vl_start_rate(const vl_island *island, const vl_island_joint *joint,
                                   const vl_island_term *term)
{
    return vl_term_rate(&term->term, joint->start,
                        &vl_island_body_at(island, joint->bodies[0])->start,
                        &vl_island_body_at(island, joint->bodies[1])->start);
}

/// Whether a damper would stop its bodies in less than half of the substep.
static inline bool vl_damps_at_once(const vl_island *island, const vl_island_term *term)
{
    return term->term.damping * term->inverse_mass * island->h > 2;
}

/// False if some error is too large to be mended in one substep.
bool vl_add_joint_rows(vl_island *island, vl_stage stage);
void vl_read_joint_rows(vl_island *island, vl_stage stage);
/// Finds the springs' inverse masses, and the constants of those that are given by frequency.
void vl_weigh_springs(vl_island *island);
/// Once errors have been solved for: has the bodies on a rod or a rope that a script has shortened
/// or let out keep their angular momentum.
void vl_reel_joints(vl_island *island);
/// Breaks the joints that this substep overloads most. False if it overloads none.
bool vl_break_joints(vl_island *island);
/// Their `end` becomes their `start`, and each gets a sample.
void vl_accept_joints(vl_island *island);
/// Puts their impulses in their latest samples again.
void vl_resample_joints(vl_island *island);
/// Hands the forces and the samples to the world's joints.
void vl_store_joints(vl_island *island);

// Tension.

/// How far the phase of a swing may go in a substep whose means are to settle, rad.
static const double VL_WIDEST_PHASE = 1.2;

/// Adds the joint's part to its bodies' stiffnesses and `tether`. Returns how fast it swings as a
/// tether, rad/s, at the start of the substep or by its means.
double vl_weigh_tension(const vl_island *island, const vl_island_joint *joint, bool mean);

static inline bool vl_damps_swings(const vl_island *island)
{
    return island->is_strained || island->highest_frequency < INFINITY;
}

/// Once errors have been solved for: whether that would fold links up, where it should move their
/// load. Then they are to be solved for again, with `mends_stiffly`.
bool vl_mending_overshoots(const vl_island *island);
/// The dampers.
void vl_add_tension_rows(vl_island *island, vl_stage stage);
/// Once those rows, which are the last, have been solved: solves again if they have added energy.
void vl_keep_dampers_passive(vl_island *island, uint32_t first_row);

// Taut loops and dead centres.

/// Whether it holds two anchors together, or within reach.
static inline bool vl_may_yield(const vl_joint_term *term)
{
    return vl_term_is_linear(term) && (term->kind == VL_TERM_LOCK || vl_is_limit(term));
}

/// Before a substep: sets `leverage`, and all that follows from it.
void vl_island_judge_loops(vl_island *island);
/// How far such terms of the joint may be out in this substep without being mended, m.
double vl_joint_leeway(const vl_island *island, const vl_island_joint *joint);
/// After the substep.
void vl_joint_take_set(const vl_island *island, vl_island_joint *joint);

// Contacts.

static inline const vl_island_body *vl_pair_body(const vl_island *island,
                                                 const vl_island_pair *pair, unsigned side)
{
    return vl_island_body_at(island, pair->bodies[side]);
}

static inline bool vl_pair_is_inner(const vl_island *island, const vl_island_pair *pair)
{
    return vl_pair_body(island, pair, 0)->rigid == vl_pair_body(island, pair, 1)->rigid;
}

void vl_island_add_pair(vl_island *island, vl_contact *contact, bool touching);
/// Adds a manifold's forces to those of the most alike of `all`.
void vl_pass_on_forces(const vl_island_manifold *old, vl_island_manifold *all, uint32_t count);
/// Finds the manifolds with which the island starts.
void vl_load_contacts(vl_island *island);
/// Starts the `end` manifolds from those of the `start`.
void vl_begin_contacts(vl_island *island);
/// Brings them to where the bodies end. Returns whether any overlap is to be mended.
bool vl_place_contacts(vl_island *island);
/// Sets which points of one of the pair's `end` manifolds are `solved`, and whether it `needs_ccd`.
void vl_choose_points(const vl_island *island, vl_island_pair *pair, vl_island_manifold *m);
/// Once all have been chosen: leaves to CCD those that land with one that it has.
void vl_join_swept_impacts(vl_island *island);
/// Sets whether one of the pair's `end` manifolds is `buried`. Its points are then not solved.
void vl_smooth_seams(const vl_island *island, const vl_island_pair *pair, vl_island_manifold *m);
/// Whether the substep is too long for a contact: one that bore a load is gone by its end, as when
/// a body slides off an edge, or one follows a tight bend. More shows once it has been `solved`.
bool vl_contacts_change(const vl_island *island, bool solved);
/// False if some overlap is too deep to be mended in one substep.
bool vl_add_contact_rows(vl_island *island, vl_stage stage);
/// Once the end's rows have been solved: whether an impact has put some manifold's load far from
/// where its friction acted. Then they are to be solved again, with `keeps_pressures`.
bool vl_move_centres_of_pressure(vl_island *island);
void vl_read_contact_rows(vl_island *island, vl_stage stage);
/// Whether two bodies that are in contact turn alike.
bool vl_has_turntable(const vl_island *island);
/// Notes the touches that have begun, and their `end` becomes their `start`.
void vl_accept_contacts(vl_island *island);
/// Hands the forces to the world's contacts.
void vl_store_contacts(vl_island *island);

/// How fast a point opens, for these velocities and spins of its two bodies.
static inline double vl_opening_speed(vl_vec3 normal, const vl_vec3 arms[2],
                                      const vl_vec3 velocities[2], const vl_vec3 spins[2])
{
    const vl_vec3 first = vl_add(velocities[0], vl_cross(spins[0], arms[0]));
    return vl_dot(normal, vl_sub(vl_add(velocities[1], vl_cross(spins[1], arms[1])), first));
}

/// A point's gap is measured where the present means end. This goes back by them.
static inline double vl_start_gap(const vl_island *island, const vl_island_pair *pair,
                                  const vl_island_manifold *manifold, const vl_island_point *point)
{
    const vl_island_body *a = vl_island_body_at(island, pair->bodies[0]);
    const vl_island_body *b = vl_island_body_at(island, pair->bodies[1]);
    const vl_vec3 velocities[2] = {a->mean_velocity, b->mean_velocity};
    const vl_vec3 spins[2] = {a->mean_spin, b->mean_spin};
    return point->gap - island->h * vl_opening_speed(manifold->middle_normal, point->middle_arms,
                                                     velocities, spins);
}

static inline double vl_pair_inverse_mass(const vl_island *island, const vl_island_pair *pair)
{
    return vl_rigid_body_at(island, pair->bodies[0])->body->inverse_mass +
           vl_rigid_body_at(island, pair->bodies[1])->body->inverse_mass;
}

static inline double vl_manifold_force(const vl_island_manifold *manifold)
{
    double force = 0;
    for (unsigned i = 0; i < manifold->count; i++)
        force += manifold->points[i].force;
    return force;
}

static inline double vl_least_gap(const vl_island_manifold *manifold)
{
    double least = INFINITY;
    for (unsigned i = 0; i < manifold->count; i++)
        least = vl_min(least, manifold->points[i].gap);
    return least;
}

static inline double vl_pair_slop(const vl_island_pair *pair)
{
    return vl_contact_slop(pair->min_extent);
}

/// A gap that counts as none, m. Rounding would otherwise set points against each other, and shift
/// a rigid table's weight on to the two legs that are a micrometre longer.
static inline double vl_pair_skin(const vl_island_pair *pair)
{
    return vl_pair_slop(pair) / 4;
}

/// Whether a point bears load across such a gap.
static inline bool vl_hovers(const vl_island_pair *pair, const vl_island_point *point)
{
    return point->force > 0 && point->gap > 0 && point->gap <= vl_pair_skin(pair);
}
