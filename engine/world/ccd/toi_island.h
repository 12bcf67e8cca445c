// A TOI island: the bodies that share in the impacts of one instant, and their constraints.
//
// It starts with the pairs that meet. A body is opened once it has gained enough speed to matter:
// that adds its contacts and joints, and gives it a new path in the end. The bodies on the boundary
// are only nudged: their velocities change now, and their paths from the next step.
//
// A net is too large to be solved again, so its bodies take part without their joints.
#pragma once

#include "world/ccd/ccd_body.h"
#include "world/islands/breakage.h"
#include "world/islands/structure.h"

/// Of the rows that the island solver visits, so many count as one against a body's budget. It has
/// a budget of its own, and most of its work would have been done without the impact.
enum { VL_ISLAND_WORK_RATIO = 8 };

/// In place of a joint's index, for the constraint of a projectile that sticks.
#define VL_PROJECTILE_LOCK (VL_NONE - 1)

typedef struct vl_toi_body {
    uint32_t slot; ///< VL_NONE for a projectile, or the world at the far end of a joint.
    uint32_t first_constraint;
    bool movable; ///< Dynamic, and not held.
    bool opened, supported;
    bool substepped;  ///< It is open, and gets its path from the island solver.
    bool has_waiting; ///< It can move, and some of its constraints wait for that.
    bool needs_job;   ///< It takes part in that, and is in none of the jobs yet.
    bool in_block;    ///< See blocks.h.
    bool in_pile;     ///< It meets a pile, and may stay on the boundary even if it is flying.
    double inverse_mass;
    vl_mat3 inverse_inertia, root; ///< As vl_body_inertia_root().
    vl_vec3 velocity, spin;        ///< What the impulses work on.
    vl_velocities initial;         ///< Those two before the present solution.
    vl_body_state before, after;
    vl_joint_impulse push; ///< Given to it from outside, about its centre.
} vl_toi_body;

/// The rigid body that the direct solver has for one of those: its structure, or itself.
typedef struct vl_toi_node {
    uint32_t index;     ///< In the system.
    double linear_root; ///< Of its inverse mass.
    vl_vec3 arm;        ///< From its centre to the body's.
    vl_mat3 root;
} vl_toi_node;

/// One way in which a constraint's second body may not move against its first. Its rate is
/// linear . (v1 - v0) + angular[1] . w1 - angular[0] . w0, which is positive for parting.
typedef struct vl_toi_row {
    vl_vec3 linear, angular[2];
    vl_vec3 turn[2]; ///< The spin that each body gains from a unit impulse.
    double mass;     ///< The impulse that changes the rate by 1.
    double depth;    ///< How far it is violated: m, or rad for a turn.
    double slack;    ///< How fast it may close. For friction, what conveyors add to its rate.
    double least;    ///< Of `impulse`.
    double impulse;  ///< In the present solution.
    double total;    ///< In those before it.
    double most;     ///< Of that total, for a motor; otherwise 0.
    double change;   ///< Of `impulse`, in the latest pass.
    bool slipping;
} vl_toi_row;

/// The contact or joint between two bodies. A contact has three rows for each point: the normal,
/// and two for friction.
typedef struct vl_toi_constraint {
    uint32_t bodies[2];
    uint32_t next[2]; ///< In each body's list.
    uint32_t first_row, row_count;
    uint32_t joint;    ///< Its index, or VL_NONE.
    uint32_t stamp;    ///< Counts the times that it has been queued.
    uint32_t waits_in; ///< The latest solution that has left it out until its bodies are pushed.
    double friction, restitution;
    double threshold;       ///< It rebounds only if it closes faster than this, m/s.
    vl_vec3 impulse, twist; ///< So far, on the second body: N s, and N m s from a joint.
    bool broken;            ///< It gives no more impulses.
    bool in_structure;      ///< In the direct solver's latest solution, it is one of the vl_welds.
} vl_toi_constraint;

/// A TOI event that is being resolved.
typedef struct vl_toi_impact {
    vl_toi_event event;
    uint32_t constraint;
    bool reported;
    bool in_pile; ///< A first, inelastic touch in a pile: it need not open its bodies.
} vl_toi_impact;

typedef struct vl_job_body {
    uint32_t slot;
    vl_island_role role;
    vl_body_state state;
    double first_cut; ///< As in vl_ccd_body, or else now.
    bool opened;
} vl_job_body;

/// Bodies that the island solver is to take together from `time` to `until`.
typedef struct vl_island_job {
    double time, until;
    const vl_job_body *bodies; ///< The first is moved.
    uint32_t count;
    bool has_joints;
} vl_island_job;

typedef struct vl_toi_island {
    double time;
    double horizon;    ///< When its next impact is known to come, or 0.
    double negligible; ///< A closing speed that can be left to the contact solver, m/s.
    double speed;      ///< The closing speed of the fastest bounce of this instant, m/s.
    uint64_t work;     ///< Rows that its passes have visited.
    uint32_t solution; ///< The number of the present one, from 1.
    uint32_t open_count;
    bool in_pile;       ///< One of its bodies is.
    bool is_carried;    ///< One of its bodies is VL_CARRIED, and it is not unforeseen.
    bool is_whole;      ///< It has opened all that touches its bodies.
    bool has_block;     ///< It has opened many bodies that moved as one.
    bool has_stack;     ///< See stacks.h.
    bool is_rough;      ///< vl_ccd_is_busy(), as it began.
    bool is_unforeseen; ///< A script has changed what the solvers' forces were found for.
    bool has_projectile;
    bool is_provisional;   ///< It holds a projectile's impact, which has yet to be accepted.
    vl_vec3 blow;          ///< The direction of the one whose stack is being found.
    uint64_t joint_serial; ///< The last one given out when it was solved, if it is.
    vl_array(vl_toi_body) bodies;
    vl_array(vl_toi_constraint) constraints;
    vl_array(vl_toi_row) rows;
    vl_array(vl_toi_impact) impacts;
    vl_indices joints; ///< The constraints that are.
    vl_indices chosen; ///< The constraints being solved.
    vl_heap bounces;   ///< Of constraints, the fastest-closing first.
    vl_system system;
    vl_array(vl_toi_node) nodes; ///< By body.
    vl_structures structures;
    vl_array(vl_island_job) jobs;
    vl_array(vl_job_body) job_bodies;
} vl_toi_island;

static inline vl_toi_body *vl_toi_body_at(const vl_toi_island *island,
                                          const vl_toi_constraint *constraint, int side)
{
    return &island->bodies.items[constraint->bodies[side]];
}

static inline void vl_toi_set_velocities(vl_toi_body *toi_body, vl_vec3 velocity, vl_vec3 spin)
{
    toi_body->velocity = velocity;
    toi_body->spin = spin;
}

/// With the velocities that it has so far.
static inline vl_body_state vl_toi_body_state(const vl_toi_body *toi_body)
{
    return (vl_body_state){toi_body->before.centre, toi_body->before.rotation, toi_body->velocity,
                           toi_body->spin};
}

static inline void vl_toi_restart_body(vl_toi_body *toi_body)
{
    const vl_joint_impulse *push = &toi_body->push;
    toi_body->velocity =
        vl_add_scaled(toi_body->before.velocity, push->linear, toi_body->inverse_mass);
    toi_body->spin =
        vl_add(toi_body->before.spin, vl_mat3_apply(&toi_body->inverse_inertia, push->angular));
}

static inline vl_velocities vl_toi_gain(const vl_toi_body *toi_body)
{
    return (vl_velocities){vl_sub(toi_body->velocity, toi_body->before.velocity),
                           vl_sub(toi_body->spin, toi_body->before.spin)};
}

/// The most that any of its surface has gained, m/s.
static inline double vl_toi_surface_gain(const vl_world *world, const vl_toi_body *toi_body)
{
    const vl_velocities gain = vl_toi_gain(toi_body);
    return vl_surface_travel(gain.velocity, gain.spin,
                             vl_body_at(world, toi_body->slot)->angular_extent, 1);
}

/// NULL unless it is in the TOI island.
static inline vl_toi_body *vl_toi_find_body(const vl_world *world, uint32_t slot)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_ccd_body *ccd_body = vl_ccd_body_find(world, slot);
    if (!ccd_body || ccd_body->toi_body >= island->bodies.count) return NULL;
    vl_toi_body *toi_body = &island->bodies.items[ccd_body->toi_body];
    return toi_body->slot == slot ? toi_body : NULL;
}

/// Whether the forces between two dynamic bodies stay as the soft solver foresaw them, and so are
/// not for the island solver to find again.
static inline bool vl_is_foreseen(const vl_world *world, uint32_t a, uint32_t b)
{
    return !world->ccd->island->is_unforeseen &&
           (vl_is_carried(vl_body_at(world, a)) || vl_is_carried(vl_body_at(world, b)));
}

/// NULL unless a provisional impact moves the body.
static inline const vl_toi_body *vl_provisional_body(const vl_world *world, uint32_t slot)
{
    const vl_toi_body *toi_body =
        world->ccd->island->is_provisional ? vl_toi_find_body(world, slot) : NULL;
    return toi_body && toi_body->movable ? toi_body : NULL;
}

/// The constraint after this one in the list of that body.
static inline uint32_t vl_toi_next_constraint(const vl_toi_island *island, uint32_t constraint,
                                              uint32_t toi_body)
{
    const vl_toi_constraint *t = &island->constraints.items[constraint];
    return t->next[t->bodies[1] == toi_body];
}

/// All that vl_toi_add_body() and a constraint will read. The body itself comes first, if it can.
VL_PREFETCHING void vl_prefetch_toi_body(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    vl_prefetch(body, sizeof *body);
    const uint32_t solver_index = vl_solver_index(world, slot);
    if (solver_index > 0 && solver_index <= world->body_work->start_states.count)
        vl_prefetch(&world->body_work->start_states.items[solver_index - 1],
                    sizeof(vl_start_state));
    vl_prefetch_path(world, slot);
    __builtin_prefetch(&body->archetype->properties.material);
    __builtin_prefetch(&body->archetype->properties.layer);
    __builtin_prefetch(body->neighbours.items);
}

/// Of its shape.
vl_pose vl_toi_body_pose(const vl_world *world, const vl_toi_body *toi_body);

/// A hub that had only its own mass in an impact would pass on many times the momentum that it was
/// given. A lender has all of its own.
static inline vl_loan vl_toi_loan_of(const vl_world *world, uint32_t slot)
{
    const vl_loan loan = vl_loan_of(world, vl_solver_index(world, slot));
    return loan.scale < 1 ? VL_NO_LOAN : loan;
}

/// Empties the work's TOI island.
void vl_toi_island_begin(vl_world *world, double time);
/// The index of the body in the island, which it joins if it must.
uint32_t vl_toi_add_body(vl_world *world, uint32_t slot);
/// After loans have ended.
void vl_toi_weigh_again(const vl_world *world);
/// Adds the constraint of an impact or a contact, and begins its touch if that is new.
void vl_toi_add_impact(vl_world *world, const vl_toi_event *event);
/// Does nothing for a body that is open already or cannot move.
void vl_toi_open_body(vl_world *world, uint32_t toi_body);

/// A constraint with no rows yet. Its rows must be added before the next constraint is.
vl_toi_constraint *vl_toi_add_constraint(vl_world *world, uint32_t a, uint32_t b);
/// The same, given the indices of two bodies of the island in place of their slots.
vl_toi_constraint *vl_toi_link(vl_world *world, uint32_t a, uint32_t b);
/// A row along `linear` between two world points, and about `axis`.
vl_toi_row vl_toi_row_of(const vl_toi_island *island, const vl_toi_constraint *constraint,
                         vl_vec3 linear, const vl_vec3 points[2], vl_vec3 axis);
/// Adds such a row to the latest constraint.
vl_toi_row *vl_toi_add_row(vl_world *world, vl_vec3 linear, const vl_vec3 points[2], vl_vec3 axis);
/// Adds the constraint of a joint.
void vl_toi_add_joint(vl_world *world, uint32_t joint);
/// For moves: adds such a constraint's springs and motors to the direct solver.
void vl_toi_add_resistances(const vl_world *world, const vl_toi_constraint *constraint);
/// Empties the rows of the motors that have given more than they could. False if there were none.
bool vl_toi_release_motors(vl_toi_island *island);
/// Makes one round of changes to which joints are marked as broken. False if there were none.
bool vl_toi_break_joints(const vl_world *world, vl_breakage *breakage);
/// Breaks those, and has the others count what they have borne.
void vl_toi_settle_joints(vl_world *world);

/// Whether the next TOI event belongs to the TOI island's instant.
bool vl_ccd_is_simultaneous(vl_world *world);
/// Spreads the impacts through the TOI island.
void vl_toi_island_solve(vl_world *world);
/// Then reports them, and gives the open bodies new paths.
void vl_toi_island_finish(vl_world *world);
/// In place of that, in a trial: only lists its jobs. False if it has none, or a joint breaks.
bool vl_toi_island_finish_trial(vl_world *world);
/// Then finds the TOI events of those paths.
void vl_toi_sweep_island(vl_world *world);
