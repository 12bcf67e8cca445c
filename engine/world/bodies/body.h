// The inside of a body, for bodies/, solver/ and ccd/.
//
// A body has three numbers. Its slot never changes, and is what other structures store. Its dense
// index is its position in vl_bodies.all, which the spatial sort changes. Its solver index is one
// more than its position on the moving list, or 0 for a still body. A pointer to a body is valid
// until a body is added or the next step begins.
#pragma once

#include "base/cache.h"
#include "world/bodies/bodies.h"

enum { VL_MAX_PARTITIONS = 60, VL_IN_INITIAL_OVERLAP = 16 };

/// Where a body is and how it moves, at one moment.
typedef struct vl_body_state {
    vl_vec3 centre; ///< Of mass.
    vl_quat rotation;
    vl_vec3 velocity, spin;
} vl_body_state;

/// Of its material at a point of the world.
static inline vl_vec3 vl_velocity_at(const vl_body_state *state, vl_vec3 point)
{
    return vl_add(state->velocity, vl_cross(state->spin, vl_sub(point, state->centre)));
}

/// A body with which another has a contact.
typedef struct vl_neighbour {
    uint32_t slot;
    uint32_t end; ///< Twice the contact's index, plus the side that the owner of the list is on.
} vl_neighbour;

/// What the broad phase notes about a body.
typedef struct vl_proxy_flags {
    bool in_move_buffer;
    bool escaped; ///< Its new path leaves its fat AABB, and its proxy has yet to be updated.
} vl_proxy_flags;

/// Which solver has a body.
typedef enum vl_island_mark {
    VL_SOFT,
    VL_LEFT_ISLAND, ///< The island solver had it in the last step, and has not yet in this.
    VL_EMBEDDED,    ///< The island solver has its mechanism, in an island of the soft solver's.
    VL_IN_ISLAND,   ///< In this step, or in the last in which it was awake.
} vl_island_mark;

/// What the narrow phase and the solver note about a body in each step.
typedef struct vl_solver_flags {
    bool constrained;    ///< A contact or a joint has moved it.
    bool in_pile : 1;    ///< If awake: it is in a large island of the soft solver's.
    bool ungrounded : 1; ///< If constrained: in one that is near nothing static.
    bool carried : 1;    ///< Likewise, in one whose support can move: see VL_CARRIED.
    bool with_net : 1;   ///< Likewise, in one that has a net.
    bool in_net : 1;     ///< If it has joints: it is in a net, and so the soft solver has those.
    bool jolted : 1;     ///< A jolt has left its pile's forces unknown, or a motor is about to.
    bool strained : 1;   ///< If the island solver has it: it is with a loop that has yielded.
    bool welded : 1;     ///< Its present path in this step is that of a member of a structure.
    /// VL_IN_INITIAL_OVERLAP if one of its contacts is one, and one less for each step or contact
    /// away from that. While this is above 0, being pushed apart leaves the body no speed.
    uint8_t depenetration;
    uint8_t island; ///< A vl_island_mark.
} vl_solver_flags;

typedef struct vl_ccd_flags {
    uint8_t needed; ///< One of its contacts was left to CCD. Workers set this atomically.
    bool revisit;   ///< It is on vl_body_work.revisited, which is empty between steps.
} vl_ccd_flags;

typedef struct vl_sleep {
    uint32_t awake_index; ///< In vl_bodies.awake. VL_NONE unless the body is dynamic and awake.
    uint32_t next;        ///< The next slot in the ring of its sleeping island.
    float time;           ///< Seconds for which it has hardly moved.
} vl_sleep;

/// Ordered for the cache: first what its neighbours read, then what only its own passes do. Some
/// fields are copied from the archetype, because each body of a pile may have a different one.
typedef struct vl_body {
    vl_aabb fat_aabb;   ///< Seldom changes. Two bodies have a contact while theirs overlap.
    uint32_t entity;    ///< VL_NONE while the slot is free.
    uint8_t motion;     ///< A vl_motion.
    bool moving;        ///< It is on the moving list, not the still one.
    bool leaving_owner; ///< It has not yet been clear of `owner`.
    bool is_sensor : 1, continuous : 1, upright : 1, may_sleep : 1;
    bool feels_air : 1; ///< It has drag, lift or damping of its own.
    bool plain : 1;     ///< vl_properties_is_plain()
    bool slender : 1;   ///< A turn about its length moves its surface far less than one across it.
    vl_proxy_flags proxy;
    vl_solver_flags solver;
    vl_ccd_flags ccd;

    vl_shape shape;
    double min_extent;     ///< vl_shape_min_extent()
    double angular_extent; ///< How far its spin can move its surface, m/rad: 0 for a sphere.
    vl_vec3 local_centre;  ///< What it turns about: zero unless it is dynamic, or a child.
    double inverse_mass;   ///< 0 unless it is dynamic.
    double max_extent;     ///< vl_shape_max_extent()
    const vl_archetype *archetype; ///< The entity's.
    double travel; ///< vl_segment_travel() of the fastest part of its path, if it has one.
    uint32_t first_segment, segment_count;

    vl_aabb bounds; ///< vl_body_bounds()
    vl_array(vl_neighbour) neighbours;
    uint32_t segment_capacity;
    uint32_t slot, list_index;
    uint32_t first_joint; ///< The head of its list of links, or VL_NONE.
    vl_sleep sleep;
    float rolling_radius; ///< Rolling resistance is a torque of this times the load, m.

    vl_pose pose;
    vl_vec3 velocity, spin;       ///< Zero for a static or sleeping body.
    vl_aabb relative_bounds;      ///< Of the shape as it is turned now, from its position.
    vl_vec3 inverse_root_moments; ///< 1 / sqrt(I) for each principal moment; zero unless dynamic.
    vl_quat principal;            ///< Turns the principal axes into the shape's frame.
    vl_vec3 force, torque;        ///< For the coming tick.
    double gravity_scale;
    double travelled; ///< How far its surface has gone since it was last on the still list, m.
    uint32_t
        jumped_after; ///< The low bits of the number of steps begun when it was last teleported.
    float shaken;     ///< Seconds for which a projectile's hop may yet show in its velocities.
    vl_id owner;
} vl_body;

_Static_assert(sizeof(vl_body) % VL_CACHE_LINE == 0, "bodies do not straddle cache lines");

/// The other two numbers of the body in a slot.
typedef struct vl_body_indices {
    /// In vl_bodies.all.
    uint32_t dense_index;
    uint32_t solver_index; ///< vl_solver_index()
} vl_body_indices;

/// The point masses that are fixed to a body, about the origin of its shape.
typedef struct vl_added_mass {
    uint32_t count;
    double mass;     ///< kg
    vl_vec3 moment;  ///< kg m
    vl_mat3 inertia; ///< kg m^2
} vl_added_mass;

typedef struct vl_bodies {
    vl_array(vl_body) all;
    /// By dense index: the most that `travelled` can reach in this step, which is enough to tell
    /// that two bodies cannot have come close. Negated unless the body is active: -0 for a still
    /// one.
    vl_array(double) motion_bounds;
    vl_array(vl_body_indices) indices; ///< By slot.
    vl_indices free, still, moving;
    vl_indices awake;       ///< Dynamic bodies, all of which are among the moving.
    vl_indices move_buffer; ///< Those with a new fat AABB, which may have gained contacts.
    vl_indices leaving;     ///< Those that may be leaving their owners.
    vl_array(vl_segment) segments;
    vl_array(vl_added_mass) added_masses;     ///< By slot, and no longer than it has had to be.
    vl_array(struct vl_loan_slip) loan_slips; ///< Of the hubs of the last step.
    uint64_t steps, still_version;
    uint32_t dynamic_count;
    uint32_t partition_count, partition_starts[VL_MAX_PARTITIONS]; ///< Solver indices.
    struct vl_contacts *contacts;
    struct vl_joints *joints;
    struct vl_sensors *sensors;
    struct vl_attachments *attachments;

    // These two only ever widen. They spare CCD work, and change no result.
    double smallest_extent; ///< Of any dynamic body.
    bool has_restitution;
} vl_bodies;

/// A body as this step began, gathered into two cache lines for its contacts to read.
typedef struct vl_start_state {
    vl_body_state start;
    float angular_extent, min_extent;
    float turning; ///< How far its spin moves its surface in this step, m.
    float travel;  ///< Likewise for all of its motion.
    uint8_t motion;
    uint8_t partition; ///< Set only for a body on the moving list.
    uint8_t depenetration;
    bool awake, active;
    bool slender : 1;     ///< As in vl_body.
    bool curved : 1;      ///< Its shape is no box.
    bool speculative : 1; ///< As in vl_approach.
    bool in_pile : 1, ungrounded : 1, carried : 1, in_net : 1, jointed : 1;
    bool off_centre : 1; ///< Its `local_centre` is not zero.
    bool moved; ///< It is in the move buffer. Always true of a still body, which may be new.
} vl_start_state;

typedef struct vl_body_work {
    double fall;                           ///< What gravity can add to any travel in this step, m.
    vl_array(double) start_travelled;      ///< By solver index, as this step began.
    vl_array(vl_start_state) start_states; ///< Beside the moving list. Empty between steps.
    vl_array(
        uint16_t) deferred; ///< For each body, the work that a parallel pass leaves for one thread.
    /// Slots, by the kind of work that was deferred in this step.
    vl_indices jointed, kinematic, idle, escaped, ccd_queried, revisited;
    bool has_sleepy; ///< Some body was ready to sleep at the end of its first path.
    vl_indices islands;
    vl_array(uint64_t) keys; ///< For sorting.
    vl_array(struct vl_active_contact) entries;
    vl_indices owners; ///< Slots, beside the active contacts.
    struct vl_broad_phase *broad_phase;
    struct vl_pair_search *pair_search;
    struct vl_narrow_phase *narrow_phase;
    struct vl_worker_flights *flights; ///< One for each worker.
    struct vl_solver *solver;
    struct vl_island_search *island_search;
    struct vl_island_worker *island_workers; ///< One for each worker.
} vl_body_work;

static inline vl_body *vl_body_at(const vl_world *world, uint32_t slot)
{
    VL_ASSERT(slot < world->state->bodies->indices.count);
    const vl_bodies *bodies = world->state->bodies;
    return &bodies->all.items[bodies->indices.items[slot].dense_index];
}

/// Call this well before prefetching the body, which needs its dense index.
VL_PREFETCHING void vl_prefetch_indices(const vl_world *world, uint32_t slot)
{
    __builtin_prefetch(&world->state->bodies->indices.items[slot]);
}

/// The body at that index of a list that is read in order. Prefetches those ahead.
static inline vl_body *vl_body_in_list(const vl_world *world, const vl_indices *list,
                                       uint32_t index)
{
    enum { AHEAD = 4 };
    if (index + 2 * AHEAD < list->count) vl_prefetch_indices(world, list->items[index + 2 * AHEAD]);
    if (index + AHEAD < list->count)
        vl_prefetch_to_write(vl_body_at(world, list->items[index + AHEAD]), sizeof(vl_body));
    return vl_body_at(world, list->items[index]);
}

static inline uint32_t vl_dense_index(const vl_world *world, uint32_t slot)
{
    return world->state->bodies->indices.items[slot].dense_index;
}

/// One more than its index on the moving list, or 0 for any body on the still list.
static inline uint32_t vl_solver_index(const vl_world *world, uint32_t slot)
{
    return world->state->bodies->indices.items[slot].solver_index;
}

/// Prefetches the first segment of this step's path, without reading the body.
VL_PREFETCHING void vl_prefetch_path(const vl_world *world, uint32_t slot)
{
    const vl_bodies *bodies = world->state->bodies;
    const uint32_t index = vl_solver_index(world, slot) - 1;
    if (index < bodies->segments.count)
        vl_prefetch(&bodies->segments.items[index], sizeof(vl_segment));
}

/// The list, or the start of a long one.
VL_PREFETCHING void vl_prefetch_neighbours(const vl_body *body)
{
    enum { MOST = 32, PER_LINE = VL_CACHE_LINE / sizeof(vl_neighbour) };
    for (uint32_t i = 0; i < body->neighbours.count && i < MOST; i += PER_LINE)
        __builtin_prefetch(&body->neighbours.items[i]);
}

static inline bool vl_body_is_awake(const vl_body *body)
{
    return body->sleep.awake_index != VL_NONE;
}

/// An awake dynamic body, or a kinematic one that has a velocity or a spin.
static inline bool vl_body_is_active(const vl_body *body)
{
    return vl_body_is_awake(body) || !vl_is_zero(body->velocity) || !vl_is_zero(body->spin);
}

static inline uint64_t vl_body_serial(const vl_world *world, uint32_t slot)
{
    return vl_entity_at(world, vl_body_at(world, slot)->entity)->serial;
}

static inline bool vl_is_in_pile(const vl_body *body)
{
    return body->solver.constrained && body->solver.in_pile;
}

static inline bool vl_is_carried(const vl_body *body)
{
    return body->solver.constrained && body->solver.carried;
}

static inline bool vl_is_in_net(const vl_body *body)
{
    return body->solver.in_net && body->first_joint != VL_NONE;
}

/// How far its net may pull a knot off its course within a step, m. Its contacts allow for that.
static inline double vl_knot_leeway(const vl_body *body)
{
    return vl_is_in_net(body) ? body->min_extent : 0;
}

static inline vl_vec3 vl_centre_of(const vl_body *body)
{
    if (vl_is_zero(body->local_centre)) return body->pose.position;
    return vl_to_world(body->pose, body->local_centre);
}

static inline vl_body_state vl_state_of(const vl_body *body)
{
    return (vl_body_state){vl_centre_of(body), body->pose.rotation, body->velocity, body->spin};
}

/// vl_turning_travel(), for a turn in its own axes.
double vl_slender_turning_travel(const vl_body *body, const vl_vec3 *local_turn);

/// A bound on how far the surface of a body with that rotation moves when it turns about its centre
/// by `turn`, a rotation vector in the world's axes. Given a spin instead, it is a speed.
static inline double vl_turning_travel(const vl_body *body, vl_quat rotation, vl_vec3 turn)
{
    if (!body->slender) return vl_length(turn) * body->angular_extent;
    const vl_vec3 local_turn = vl_unrotate(rotation, turn);
    return vl_slender_turning_travel(body, &local_turn);
}

/// A bound on the speed of any of its surface, m/s.
static inline double vl_surface_speed(const vl_body *body, const vl_body_state *state)
{
    return vl_length(state->velocity) + vl_turning_travel(body, state->rotation, state->spin);
}

/// Its AABB at its present pose.
static inline vl_aabb vl_box_of(const vl_body *body)
{
    return (vl_aabb){vl_add(body->pose.position, body->relative_bounds.low),
                     vl_add(body->pose.position, body->relative_bounds.high)};
}

/// Returns the archetype's parameters, or `plain` filled in for a body that ignores the air.
static inline const vl_aero_params *vl_aero_params_of(const vl_body *body, vl_aero_params *plain)
{
    if (body->feels_air) return &body->archetype->aero;
    *plain = (vl_aero_params){.gravity_scale = body->gravity_scale};
    return plain;
}

/// `axes` has a bit for each, as vl_properties.locked_axes begins.
static inline vl_vec3 vl_without_axes(vl_vec3 v, unsigned axes)
{
    return (vl_vec3){axes & 1 ? 0 : v.x, axes & 2 ? 0 : v.y, axes & 4 ? 0 : v.z};
}

/// What conveyors add to the slip of the second body's surface over the first's, m/s.
static inline vl_vec3 vl_belt_slip(const vl_body *a, vl_quat a_rotation, const vl_body *b,
                                   vl_quat b_rotation, vl_vec3 normal)
{
    return vl_sub(vl_belt_velocity(&b->archetype->properties, b_rotation, normal),
                  vl_belt_velocity(&a->archetype->properties, a_rotation, normal));
}

static inline bool vl_either_conveys(const vl_body *a, const vl_body *b)
{
    return vl_properties_is_conveyor(&a->archetype->properties) ||
           vl_properties_is_conveyor(&b->archetype->properties);
}

// Mass.

/// Fills in all that follows from the body's archetype and its added mass.
void vl_body_update_mass(const vl_world *world, vl_body *body);
/// To `scale` times that tensor, in the frame of its shape. Returns the least moment.
double vl_body_set_inertia(vl_body *body, const vl_mat3 *inertia, double scale);
/// Adds `scale` times the inertia of a unit mass at `r`.
void vl_add_point_inertia(vl_mat3 *inertia, vl_vec3 r, double scale);
void vl_added_mass_add(vl_added_mass *added, double mass, vl_vec3 point);
/// That of the body's own centre of mass, which point masses that are fixed to it do not move.
vl_vec3 vl_own_velocity(const vl_world *world, uint32_t slot, const vl_body_state *state);
/// Sets the point that it turns about, and the angular extent that follows.
void vl_body_set_centre(vl_body *body, vl_vec3 local_centre);
/// The part of that which no contact depends on.
void vl_body_copy_flight(vl_body *body);
/// A matrix M for which M M^T is the inverse inertia in the world, at that rotation.
vl_mat3 vl_body_inertia_root(const vl_body *body, vl_quat rotation);
/// In the world, at that rotation. An upright body has only the term for yaw.
vl_mat3 vl_body_inverse_inertia(const vl_body *body, vl_quat rotation);
/// M M^T.
vl_mat3 vl_inverse_inertia_of(const vl_mat3 *root);
/// The u for which M u is that spin, given vl_body_inertia_root(). Its square is twice the energy.
vl_vec3 vl_scaled_spin(const vl_mat3 *root, vl_vec3 spin);
/// The g of vl_gyroscopic_rate(). It is zero for a body that turns alike about every axis.
vl_vec3 vl_body_gyroscopic(const vl_body *body);

/// Euler's equations: how fast such a u changes, with no torque.
static inline vl_vec3 vl_gyroscopic_rate(vl_vec3 g, vl_vec3 u)
{
    return (vl_vec3){g.x * u.y * u.z, g.y * u.z * u.x, g.z * u.x * u.y};
}

/// Twice its kinetic energy of rotation, J.
double vl_body_spin_energy(const vl_body *body, vl_quat rotation, vl_vec3 spin);
/// A spin that was worked out at rotation `from`, slowed if at `to` it would hold more energy.
vl_vec3 vl_body_carry_spin(const vl_body *body, vl_quat from, vl_quat to, vl_vec3 spin);
/// The spin after `time` of gyroscopic motion with the rotation held. Its energy stays the same.
/// Half of a step of this, a steady turn and then the other half are accurate to second order.
vl_vec3 vl_body_precess(const vl_body *body, vl_quat rotation, vl_vec3 spin, double time);

// Paths.

/// As this step began. Only during the step.
vl_body_state vl_body_start(const vl_world *world, uint32_t slot);
/// Where its path has it `time` seconds into the step, with the velocities of that segment.
vl_body_state vl_path_state(const vl_world *world, uint32_t slot, double time);
/// The same, given the segment.
vl_body_state vl_segment_state(const vl_segment *segment, double time);
/// Copies the whole of this step's path, and puts the body in the state in which that ends.
/// Threads may call this together for paths of one segment, if the solver saw their bodies awake.
void vl_body_set_path(vl_world *world, uint32_t slot, vl_path path, const vl_body_state *end);
/// Puts the body in a state that its path passes through.
void vl_body_set_state(vl_body *body, vl_pose pose, vl_vec3 velocity, vl_vec3 spin);
/// The vl_surface_travel() of a whole step, at the greatest speed that the body has on the segment.
double vl_segment_travel(const vl_world *world, const vl_body *body, const vl_segment *segment);
/// Reserves that many segments. If the path has to move in memory, it is emptied.
void vl_body_reserve_path(vl_world *world, uint32_t slot, uint32_t count);
/// Marks an awake body whose path or velocities CCD changes, so that its step is finished again.
void vl_body_revisit(vl_world *world, uint32_t slot);
/// Moves a kinematic body through the step. One segment must be reserved.
void vl_body_move_kinematic(vl_world *world, vl_body *body);
void vl_start_state_set(vl_start_state *start_state, const vl_world *world, const vl_body *body);
/// Records the start state and the motion bound of a body on the moving list.
vl_start_state *vl_body_record_start(const vl_world *world, const vl_body *body);
/// Records the start state of each body that has woken since `awake_count` were awake, and reserves
/// its path.
void vl_record_woken_starts(vl_world *world, uint32_t awake_count);

// These change one body, and leave its descendants to the caller.

void vl_body_teleport(vl_world *world, uint32_t slot, vl_pose pose);
/// `velocity` is of the point that it turns about.
void vl_body_drive(vl_world *world, uint32_t slot, vl_vec3 velocity, vl_vec3 spin);
/// vl_bodies_collide() may have changed for any pair that it is in.
void vl_body_refilter(vl_world *world, uint32_t slot);

// Lists and sleep.

void vl_body_set_moving(vl_world *world, uint32_t slot, bool moving);
/// Wakes its whole island, if it is asleep. Their paths stand still until they are given others.
void vl_body_wake(vl_world *world, uint32_t slot);
/// Only puts a dynamic body on the awake list or takes it off. See vl_body_wake().
void vl_body_set_awake(vl_world *world, uint32_t slot, bool awake);
/// Resets its sleep timer if it has moved in this step. True once it is ready to sleep.
bool vl_body_check_rest(const vl_world *world, vl_body *body);
/// Puts to sleep each island whose bodies are all ready.
void vl_islands_sleep(vl_world *world);
/// No point of the body is further than this from where it was in that state.
double vl_distance_gone(const vl_body *body, const vl_body_state *start);

/// Whether two bodies block each other: neither is a sensor, one is dynamic, and no filter, owner,
/// joint or attachment keeps them apart.
bool vl_bodies_collide(const vl_world *world, uint32_t a, uint32_t b);
