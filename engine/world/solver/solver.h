// The sub-stepped soft solver, after Erin Catto's "Solver2D" and Macklin et al.'s "Small Steps".
//
// Each substep integrates velocities, solves the constraints with a bias that closes their errors,
// integrates positions, and relaxes: solves without the bias, so that the correction leaves no
// speed.
//
// Inertia is held fixed through a step. With M M^T for its inverse, the solver keeps a spin w as u,
// where w = M u. One vector, M^T times a constraint's angular Jacobian, then serves both to measure
// the constraint and to apply its impulse, which halves what a pass must read.
#pragma once

#include "world/bodies/free_flight.h"
#include "world/bodies/narrow_phase.h"
#include "world/islands/island.h"

enum { VL_LANES = 8, VL_COLOURS = 64 };

/// Linear in lanes 0 to 2, and angular, as u, in lanes 4 to 6.
typedef struct vl_solver_body {
    vl_f32x8 velocity;
    vl_f32x8 shift; ///< Since the step began.
} vl_solver_body;

/// The inverse mass and the columns of M, in rows of four floats. A kinematic body has M =
/// identity.
typedef struct vl_solver_mass {
    float x[3], inverse_mass;
    float y[3], is_dynamic; ///< 1 or 0.
    float z[3];
    uint32_t held_axes; ///< A bit for each axis of the world along which it may not move.
} vl_solver_mass;

/// What a body asks of the springs of its contacts. Of two, the greater of each counts.
typedef struct vl_solver_springs {
    float rate;         ///< vl_spring_rate()
    float inverse_size; ///< One over its min extent, 1/m.
    float in_heap;      ///< 1 if it has VL_ASKEW_LINK, or else 0.
    float max_push;     ///< The fastest that an overlap is undone, m/s.
} vl_solver_springs;

/// A contact is an implicit spring and damper; see Catto, "Soft Constraints", GDC 2011. Its pace is
/// its frequency times the substep. At any more than these, one pass a substep would no longer damp
/// a tall stack or a heavy load.
static const float VL_PACE_BETWEEN_DYNAMIC = 0.85F, VL_PACE_AGAINST_FIXED = 1.7F;
static const float VL_CONTACT_DAMPING = 10; ///< A ratio.

/// Up to eight manifolds that share no dynamic body.
typedef struct vl_batch {
    vl_contact_manifold *manifolds[VL_LANES];
    uint32_t bodies[2][VL_LANES];
    uint32_t contacts[VL_LANES];
    uint8_t count, colour;
    bool multipoint, extended; ///< As in vl_contact_constraint.
    char padding[28];          ///< To whole cache lines.
} vl_batch;

/// Up to eight joints that share no dynamic body.
typedef struct vl_joint_batch {
    uint32_t joints[VL_LANES]; ///< Indices into vl_island_search.soft_joints.
    uint8_t count;
    uint8_t row_count; ///< The most that any has, besides those of a pin.
    bool is_tether, can_break;
} vl_joint_batch;

typedef enum vl_role {
    VL_ROLE_NONE,
    VL_ROLE_DYNAMIC,
    VL_ROLE_EMBEDDED, ///< Dynamic, with forces that the island solver gives it.
    VL_ROLE_DAMPED,   ///< Dynamic, with drag or damping.
    VL_ROLE_BLOWN,    ///< Dynamic, with lift or strong drag, which change within a step.
    VL_ROLE_MASKED,   ///< Dynamic, with `held_axes`, and perhaps damped.
} vl_role;

typedef enum vl_contact_kind {
    VL_AGAINST_FIXED = 1,
    VL_AGAINST_DYNAMIC = 2,
    VL_AGAINST_TURNTABLE = 4,
} vl_contact_kind;

typedef struct vl_body_colours {
    uint64_t colours;      ///< Those that a body has been given.
    uint8_t contact_kinds; ///< A set of vl_contact_kind.
} vl_body_colours;

/// The manifolds of a range of the moving list, and those that join it to the next range. One
/// thread solves them, colour by colour. Partitions that are not neighbours share no dynamic body,
/// so the even and the odd ones take turns, in a wavefront. One more, the overflow partition, holds
/// the manifolds that span further, and is solved alone. So is the rigid partition, after that.
typedef struct vl_partition {
    vl_array(vl_batch) batches;
    vl_indices order;              ///< Of the batches, by colour.
    struct vl_wide_contact *wides; ///< The first of a run that is beside `order`.
    size_t wides_size;             ///< Bytes.
    vl_indices begun; ///< New touches, as VL_LANES times the position in `order`, plus the lane.
    uint32_t first_joint_batch, joint_batch_count;
    struct vl_wide_joint *wide_joints;
    float joint_rate;   ///< Substeps a second that its joints' latest loads call for.
    float joint_excess; ///< How many times too far a net's joints have opened, or springs swung.
    bool was_open;      ///< It has had to move bodies to close its joints at the end.
    char own_cache_line[64];
    vl_solver_body sink; ///< Stands in for a body that must not change. What it holds is unused.
    char next_cache_line[64];
} vl_partition;

/// What the rigid partition needs besides.
typedef struct vl_rigid_piles {
    vl_array(struct vl_rigid_batch) batches;
    vl_array(struct vl_rigid_body) bodies;
    float mass;           ///< Of all those, kg.
    uint32_t passes_left; ///< In this step.
    unsigned jolts;       ///< How many of its latest solutions were.
} vl_rigid_piles;

/// The arrays of bodies are by solver index.
typedef struct vl_solver {
    vl_world *world;
    unsigned substeps;
    unsigned stride;    ///< Substeps in each row of the traces. It divides their number.
    bool is_trial;      ///< The step may be taken again, so its last pass stores nothing.
    float highest_rate; ///< The most substeps a second that a net can keep up.
    float last_excess;  ///< The greatest `joint_excess` in the last try at this step.
    float h;            ///< The length of a substep, s.
    float lengthening;  ///< That over the last step's.
    float least_rate;   ///< The fewest substeps a second that the tick rate allows.
    float sag_share;    ///< Of the way to its sag, how far a contact's offset goes in this step.
    uint32_t partition_count;
    uint64_t against_kinematic;           ///< A bit for each partition that has such a manifold.
    uint64_t dragged;                     ///< Likewise for such a joint.
    vl_array(char) wides;                 ///< Those of every partition.
    vl_array(vl_body_colours) colours[3]; ///< For the overflow, even and odd partitions.
    vl_array(vl_joint_batch) joint_batches;
    vl_array(char) wide_joints;
    vl_array(uint64_t) joint_colours;
    vl_indices joint_order; ///< By partition.
    uint32_t first_sample;  ///< Of the joints' loads.
    vl_array(vl_solver_body) bodies;
    vl_array(vl_solver_body) traces; ///< A row for each stride, if there are joints.
    vl_array(vl_f32x8) warm_starts;  ///< Likewise only then.
    vl_array(vl_solver_mass) masses;
    vl_array(vl_solver_springs) springs;
    vl_array(struct vl_solver_forces) forces;
    vl_array(struct vl_solver_extras) extras;
    vl_array(uint8_t) constrained;
    vl_array(uint8_t) roles;                 ///< Each a vl_role.
    vl_array(struct vl_island *) mechanisms; ///< Embedded ones, and spares.
    vl_array(struct vl_embedded_body) embedded;
    vl_indices embedded_at; ///< Its place among those; right only where that has the index.
    vl_array(struct vl_embedded_push) pushes; ///< For each of those, in each substep.
    vl_array(struct vl_solver_shot) shots;    ///< Those that nets have caught.
    vl_array(struct vl_shot_contact) shot_contacts;
    vl_array(struct vl_net_balance) nets;
    vl_indices net_at; ///< For the root of a net: its place among those.
    vl_rigid_piles rigid;
    vl_partition partitions[VL_MAX_PARTITIONS + 2];
} vl_solver;

/// Now and then, as a step begins, sorts the moving bodies and their contacts by where they are.
void vl_spatial_sort(vl_world *world);
/// Solves the contacts and joints that the island solver has not. Some body must be awake.
void vl_solver_run(vl_world *world);
/// False if no constraint moved the body.
static inline bool vl_solver_has_moved(const vl_solver *solver, uint32_t index)
{
    return index < solver->constrained.count && solver->constrained.items[index];
}

/// Gives such a body its path. It returns, and may be called, as vl_fly_free_body().
bool vl_solver_store_body(const vl_solver *solver, uint32_t index, int worker);
/// Once the bodies have their paths: reports the hits of new touches, and corrects nets' energy.
void vl_solver_finish(vl_world *world);
/// The second of those. It changes knots' velocities.
void vl_solver_keep_net_energy(vl_solver *solver);

void vl_solver_reserve(vl_solver *solver);

/// Once the joints are in batches.
void vl_substeps_choose(vl_solver *solver);
/// After a try at the step. False if that is to stand.
bool vl_substeps_shorten(vl_solver *solver);
void vl_substeps_plan_next(const vl_solver *solver);

// These work on the dynamic bodies whose solver indices are from `begin` up to `end`.

void vl_solver_load_bodies(const vl_solver *solver, uint32_t begin, uint32_t end);
/// Adds a substep's external forces, and warm starts.
void vl_solver_integrate_velocities(const vl_solver *solver, uint32_t begin, uint32_t end,
                                    bool last);
void vl_solver_integrate_positions(const vl_solver *solver, uint32_t begin, uint32_t end);

/// For a body that has just been loaded: it starts at `velocity`, and is driven by its warm start
/// alone, which is given `gain`.
void vl_solver_replace_forces(const vl_solver *solver, uint32_t index, vl_f32x8 velocity,
                              vl_f32x8 gain);

/// That much of its velocity is not to be gained again by the next warm start.
void vl_solver_discount(const vl_solver *solver, uint32_t index, const vl_f32x8 *gain);

/// What precession gives a knot's spin before the first substep, as in its lanes.
vl_vec3 vl_early_precession(const vl_solver *solver, uint32_t index);
/// After the last substep: the work of an undamped body's gravity, force and torque, J, in a frame
/// that moves at `drift`.
double vl_solver_outside_work(const vl_solver *solver, uint32_t index, vl_vec3 drift);

// These are for after the last substep, and are in the lanes of a body's velocity.

/// What its contacts have added to that in the step.
vl_f32x8 vl_solver_total_push(const vl_solver *solver, uint32_t index);
/// Likewise for a body of an embedded mechanism, if its joints had not answered.
vl_f32x8 vl_embedded_total_push(const vl_solver *solver, uint32_t index);
/// Finds what they make of that, for vl_embedded_response().
void vl_embedded_try_pushes(const vl_solver *solver);
vl_f32x8 vl_embedded_response(const vl_solver *solver, uint32_t index);
/// Takes back the speed with which heaps spring apart.
void vl_solver_stop_rebounds(const vl_solver *solver);

// Traces, of the bodies that are VL_AMONG_JOINTS.

void vl_traces_reserve(vl_solver *solver);
/// Before the bodies move in that substep, which counts from 0.
void vl_traces_record(const vl_solver *solver, uint32_t begin, uint32_t end, unsigned substep);
/// `extent` is the body's angular extent.
bool vl_trace_is_curved(const vl_solver *solver, uint32_t index, const vl_mat3 *root,
                        double extent);
/// Adds a segment for each stride, and takes `state` along them. They go further by `correction`.
void vl_trace_segments(const vl_solver *solver, uint32_t index, const vl_body *body,
                       vl_vec3 correction, vl_arena *arena, vl_segments *segments,
                       vl_body_state *state);

// Mechanisms that are embedded in the soft solver's islands. One thread sees to them all.

void vl_embedded_start(vl_solver *solver);
/// The solver index of one of their bodies.
uint32_t vl_embedded_index(const vl_solver *solver, uint32_t i);
/// Once their bodies have been loaded.
void vl_embedded_prepare(const vl_solver *solver);
/// Once their bodies have been moved in that substep, which counts from 1.
void vl_embedded_advance(const vl_solver *solver, unsigned substep);
void vl_embedded_finish(const vl_solver *solver);
/// In this step, unless its pile has been taken over.
bool vl_is_embedded(const vl_solver *solver, uint32_t slot);
/// For such a body that is solved again from `time`: adds the mean force of its pile from then on.
void vl_embedded_push_after(const vl_solver *solver, double time, vl_island_body *body);

// Projectiles that nets have caught. One thread sees to them all, with the overflow partition.

/// Once the bodies have their roles.
void vl_caught_start(vl_solver *solver);
/// The solver index of the knot in one of their contacts.
uint32_t vl_caught_index(const vl_solver *solver, uint32_t i);
void vl_caught_prepare(const vl_solver *solver);
void vl_caught_solve(const vl_solver *solver);
void vl_caught_relax(const vl_solver *solver, bool last);
void vl_caught_store(const vl_solver *solver);

// Piles whose contacts are rigid in this step. One thread sees to them all.

void vl_rigid_reserve(vl_solver *solver);
void vl_rigid_prepare(vl_solver *solver);
void vl_rigid_solve(vl_solver *solver);
/// Once their bodies have moved.
void vl_rigid_relax(vl_solver *solver, bool last);
void vl_rigid_store(vl_solver *solver);

// Any partition may read a kinematic body, so one thread sees to them all.

void vl_solver_load_kinematic_bodies(const vl_solver *solver);
void vl_solver_integrate_kinematic_bodies(const vl_solver *solver);

/// Sorts the contact constraints into batches.
void vl_colour_contacts(vl_solver *solver);

/// The force and torque on its second body from which a manifold starts, about a point from which
/// the first body's centre is `offset`.
vl_joint_impulse vl_manifold_load(const vl_contact_manifold *manifold, vl_vec3 offset);
/// Lays out the lanes of every partition's batches.
void vl_partitions_reserve(vl_solver *solver);
/// Turns manifolds into lanes, and applies their last impulses.
void vl_partition_prepare(const vl_solver *solver, vl_partition *partition);
void vl_partition_solve(const vl_solver *solver, vl_partition *partition);
/// The `last` stores as it goes, unless this is a trial.
void vl_partition_relax(const vl_solver *solver, vl_partition *partition, bool last);
/// Writes the impulses back to the manifolds.
void vl_partition_store(const vl_solver *solver, vl_partition *partition);

// The same for joints, whose passes come before those of the contacts.

/// After the contacts.
void vl_colour_joints(vl_solver *solver);
void vl_partition_prepare_joints(const vl_solver *solver, vl_partition *partition);
void vl_partition_solve_joints(const vl_solver *solver, vl_partition *partition);
/// `substep` counts from 1.
void vl_partition_relax_joints(const vl_solver *solver, vl_partition *partition, unsigned substep);
/// After the last substep: closes what is left of the gaps of those that are not in a net.
void vl_partition_close_joints(const vl_solver *solver, vl_partition *partition);
/// After them all: closes the joints that one has opened in another, as it closed its own.
void vl_solver_close_joints(vl_solver *solver);
/// Sets `joint_rate` and `joint_excess`.
void vl_partition_judge_joints(const vl_solver *solver, vl_partition *partition);
void vl_partition_store_joints(const vl_solver *solver, vl_partition *partition);

/// After both relaxing passes.
void vl_partition_sum_warm_starts(const vl_solver *solver, vl_partition *partition);

void vl_partition_report_hits(vl_world *world, vl_partition *partition);

/// It is the last.
static inline vl_partition *vl_rigid_partition(vl_solver *solver)
{
    return &solver->partitions[solver->partition_count + 1];
}

static inline const vl_batch *vl_batch_at(const vl_partition *partition, uint32_t solver_index)
{
    return &partition->batches.items[partition->order.items[solver_index]];
}

static inline vl_mat3 vl_solver_inertia_root(const vl_solver_mass *mass)
{
    return (vl_mat3){vl_vec3_of(mass->x), vl_vec3_of(mass->y), vl_vec3_of(mass->z)};
}

static inline vl_vec3 vl_linear_part(const vl_f32x8 *lanes)
{
    return (vl_vec3){(*lanes)[0], (*lanes)[1], (*lanes)[2]};
}

static inline vl_vec3 vl_angular_part(const vl_f32x8 *lanes)
{
    return (vl_vec3){(*lanes)[4], (*lanes)[5], (*lanes)[6]};
}

static inline void vl_add_parts(vl_f32x8 *lanes, vl_vec3 linear, vl_vec3 angular)
{
    *lanes += (vl_f32x8){linear.x, linear.y, linear.z, 0, angular.x, angular.y, angular.z, 0};
}
