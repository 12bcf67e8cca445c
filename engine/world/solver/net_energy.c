// Corrects the energy of nets after each step. One from which nothing should take any keeps it, and
// its angular momentum.
//
// When a net whips, rigid joints pass the energy of its swing on to the flutter of its knots. Soft
// ones damp what passes through them, and a hundred times the substeps would not stop that. So each
// step's error is measured, against the work done from outside, and put right by scaling the
// flutter: a projection on to the states of the right energy. Spins are not scaled, or one that no
// joint resists would gather it all.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "world/islands/summary.h"
#include "world/solver/net_motion.h"
#include "world/solver/solver.h"

// For so many substeps after an impact, the joints may still be taking what it is meant to lose.
enum { RINGING = 256 };
// A net that sags on its joints releases two or three times their `stretching`, which rigid ones
// would not. So nothing is given back to one that has never had so many times that.
static const double LEAST_ENERGY = 4;
// That is a mean over up to so many seconds, since a slack net may snap.
static const double MEAN_SECONDS = 2;
// A taut one falls freely at first, for up to this share of its radius of gyration.
static const double FIRST_FALL = 0.25;
// How much of the flutter's scaling the swing gets. A heavy load, or a stiff sheet, has too little
// flutter to hold what it loses. With all of it, the swing would never turn into flutter.
static const double SWING_SHARE = 0.1;
static const double MOST_GROWTH = 3, MOST_FALL = 0.5; // Of the flutter's speed, in a step.

typedef struct vl_net_balance {
    bool is_lossy;
    uint64_t first_signature; ///< As in its ledger, as the step began.
    double gain;              ///< Of kinetic energy in the step, less the work done on it, J.
    vl_vec3 mislaid;          ///< The angular momentum that its knots' spins have lost.
    double friction;          ///< As in vl_awake_joint.
    vl_net_ledger ledger;
    vl_net_motion motion;
    bool is_corrected;
    vl_vec3 added_spin;
    double growth; ///< Of the flutter's speed.
} vl_net_balance;

static vl_net_balance *net_of(const vl_solver *solver, uint32_t index)
{
    const vl_island_search *search = solver->world->body_work->island_search;
    if (!(search->settings.items[index] & VL_IN_NET)) return NULL;
    return &solver->nets.items[solver->net_at.items[search->mechanisms.items[index]]];
}

static void list_nets(vl_solver *solver)
{
    const vl_world *world = solver->world;
    const vl_island_search *search = world->body_work->island_search;
    vl_array_resize(world->scratch, &solver->net_at, search->settings.count);
    solver->nets.count = 0;
    for (uint32_t i = 1; i < search->settings.count; i++) {
        if (!(search->settings.items[i] & VL_IN_NET) || search->mechanisms.items[i] != i) continue;
        const vl_body *body = vl_listed_body(world, i);
        solver->net_at.items[i] = solver->nets.count;
        *vl_array_push(world->scratch, &solver->nets) =
            (vl_net_balance){.motion = {.origin = vl_centre_of(body), .drift = body->velocity}};
    }
}

static void note_contact(const vl_solver *solver, uint32_t index)
{
    vl_net_balance *net = net_of(solver, index);
    if (net) net->is_lossy = true;
}

static bool has_pushed(const vl_contact_constraint *contact)
{
    for (unsigned solved = contact->solved; solved; solved &= solved - 1)
        if (contact->manifolds[__builtin_ctz(solved)].total > 0) return true;
    return false;
}

static void add_contacts(const vl_solver *solver)
{
    const vl_narrow_phase *phase = solver->world->body_work->narrow_phase;
    for (uint32_t i = 0; i < phase->chunks.count; i++) {
        const vl_contact_chunk *chunk = &phase->chunks.items[i];
        for (uint32_t k = 0; k < chunk->constraint_count; k++) {
            const uint32_t *bodies = chunk->constraints[k].bodies;
            if ((net_of(solver, bodies[0]) || net_of(solver, bodies[1])) &&
                has_pushed(&chunk->constraints[k]))
                note_contact(solver, bodies[0]), note_contact(solver, bodies[1]);
        }
    }
    for (uint32_t i = 0; i < solver->shot_contacts.count; i++)
        note_contact(solver, vl_caught_index(solver, i));
}

static void note_anchor(const vl_world *world, const vl_awake_joint *awake, vl_net_motion *motion)
{
    const vl_joint *joint = vl_joint_at(world, awake->index);
    const unsigned side = awake->bodies[0] != 0;
    const uint32_t slot = joint->link.bodies[side];
    const vl_vec3 anchor = joint->frames[side].position;
    motion->origin = slot == VL_NONE ? anchor : vl_to_world(vl_body_at(world, slot)->pose, anchor);
    motion->drift = VL_ZERO;
    motion->down = vl_direction_or(world->air.gravity, VL_ZERO);
}

static void add_joints(const vl_solver *solver)
{
    const vl_awake_joints *joints = &solver->world->body_work->island_search->soft_joints;
    for (const vl_awake_joint *j = joints->items; j < joints->items + joints->count; j++) {
        vl_net_balance *net = net_of(solver, j->bodies[j->bodies[0] == 0]);
        if (!net) continue;
        net->is_lossy |= (j->traits & VL_JOINT_LOSSY) || j->is_dragged || j->is_broken;
        if (!j->bodies[0] || !j->bodies[1]) note_anchor(solver->world, j, &net->motion);
        net->ledger.stretching += j->stretching;
        net->friction += j->friction;
        net->ledger.springs += j->spring_energy;
        net->first_signature += j->revision;
        net->ledger.signature += j->revision;
    }
}

static double kinetic_energy(const vl_body *body, const vl_body_state *state, vl_vec3 drift)
{
    const vl_vec3 velocity = vl_sub(state->velocity, drift);
    const double linear = vl_dot(velocity, velocity) / body->inverse_mass;
    return (linear + vl_body_spin_energy(body, state->rotation, state->spin)) / 2;
}

// For a spin of M u, where M is a root of the inverse inertia.
static vl_vec3 spin_momentum(const vl_mat3 *root, vl_vec3 u)
{
    const vl_vec3 x = vl_scale(root->x, u.x / vl_dot(root->x, root->x));
    const vl_vec3 y = vl_scale(root->y, u.y / vl_dot(root->y, root->y));
    return vl_add_scaled(vl_add(x, y), root->z, u.z / vl_dot(root->z, root->z));
}

// The solver held its inertia fixed while it turned.
static vl_vec3 mislaid_momentum(const vl_solver *solver, uint32_t index, const vl_body *body)
{
    if (vl_is_zero(vl_body_gyroscopic(body))) return VL_ZERO;
    const vl_mat3 held = vl_solver_inertia_root(&solver->masses.items[index]);
    const vl_mat3 root = vl_body_inertia_root(body, body->pose.rotation);
    const vl_vec3 u = vl_sub(vl_angular_part(&solver->bodies.items[index].velocity),
                             vl_early_precession(solver, index));
    return vl_sub(spin_momentum(&held, u), spin_momentum(&root, vl_scaled_spin(&root, body->spin)));
}

static void add_knot(const vl_solver *solver, uint32_t index, vl_net_balance *net)
{
    const vl_body *body = vl_listed_body(solver->world, index);
    const vl_body_state *start = &solver->world->body_work->start_states.items[index - 1].start;
    const vl_body_state end = vl_state_of(body);
    net->is_lossy |=
        solver->roles.items[index] != VL_ROLE_DYNAMIC || body->solver.depenetration > 0;
    vl_net_motion_add(&net->motion, 1 / body->inverse_mass, &end);
    if (net->friction > 0) return; // damp_ringing() needs no more.
    net->first_signature += XXH3_64bits(start, sizeof *start);
    const vl_vec3 drift = net->motion.drift; // Or a fast flight would magnify rounding.
    net->gain += kinetic_energy(body, &end, drift) - kinetic_energy(body, start, drift) -
                 vl_solver_outside_work(solver, index, drift);
    net->mislaid = vl_add(net->mislaid, mislaid_momentum(solver, index, body));
}

// NULL if anything has been done to the net since the last step's solution.
static const vl_net_ledger *last_ledger(const vl_world *world, const vl_net_balance *net)
{
    const vl_joints *joints = world->state->bodies->joints;
    for (uint32_t i = 0; i < joints->ledgers.count && !net->is_lossy; i++)
        if (joints->ledgers.items[i].signature == net->first_signature)
            return &joints->ledgers.items[i];
    return NULL;
}

// The flutter and the swing are at right angles, so a growth g adds a g^2 + 2 b g of energy.
static void choose_growth(vl_net_balance *net, bool may_grow)
{
    const double flutter = net->motion.flutter_energy, swing = net->motion.swing_energy;
    const double a = flutter + SWING_SHARE * SWING_SHARE * swing, b = flutter + SWING_SHARE * swing;
    const double wanted = (sqrt(vl_max(b * b + a * net->ledger.lost, 0)) - b) / a;
    net->growth = vl_clamp(wanted, -MOST_FALL, may_grow ? MOST_GROWTH : 0);
    net->ledger.lost -= net->growth * (a * net->growth + 2 * b);
}

static bool is_lively(const vl_world *world, const vl_net_balance *net)
{
    const vl_mat3 *m = &net->motion.inertia;
    const double radius = sqrt((m->x.x + m->y.y + m->z.z) / 2 / net->motion.mass);
    const double fall =
        vl_length(world->air.gravity) * net->ledger.seconds * net->ledger.seconds / 2;
    return net->ledger.peak > LEAST_ENERGY * net->ledger.stretching &&
           (vl_is_zero(net->motion.down) || fall > FIRST_FALL * radius);
}

static void balance(const vl_solver *solver, vl_net_balance *net)
{
    const vl_world *world = solver->world;
    const vl_net_ledger *last = last_ledger(world, net);
    vl_net_ledger *ledger = &net->ledger;
    ledger->seconds = last ? last->seconds + world->dt : 0;
    ledger->substeps = solver->substeps + (last ? last->substeps : 0);
    if (!last || last->substeps < RINGING) return;
    vl_net_motion *motion = &net->motion;
    vl_net_motion_split(motion);
    net->is_corrected = motion->flutter_energy > 0;
    if (!net->is_corrected) return;
    net->added_spin = vl_mat3_solve(&motion->inertia, net->mislaid);
    net->gain += vl_dot(net->mislaid, vl_add_scaled(motion->rigid.spin, net->added_spin, 0.5));
    ledger->lost = last->lost - net->gain - (ledger->springs - last->springs);
    const double share = ledger->seconds < MEAN_SECONDS ? world->dt / ledger->seconds : 0;
    ledger->stretching = last->stretching + (ledger->stretching - last->stretching) * share;
    ledger->peak = vl_max(last->peak, motion->energy + ledger->lost);
    choose_growth(net, is_lively(world, net));
}

// Joints that friction holds are undamped springs to the soft solver, and would ring for ever. So
// flutter that their friction would stop at once is damped.
static void damp_ringing(const vl_solver *solver, vl_net_balance *net)
{
    static const double SLIP = 1e-4, RATE = 30; // m or rad, and 1/s.
    vl_net_motion_split(&net->motion);
    net->motion.swing = (vl_body_state){0};
    net->is_corrected = net->motion.flutter_energy < SLIP * net->friction;
    net->growth = -RATE * solver->world->dt;
}

static void correct_knot(vl_body *body, vl_net_balance *net)
{
    vl_body_state end = vl_state_of(body);
    if (net->is_corrected) {
        const vl_net_motion *motion = &net->motion;
        const vl_vec3 flutter = vl_sub(end.velocity, vl_velocity_at(&motion->rigid, end.centre));
        const vl_vec3 scaled =
            vl_add_scaled(flutter, vl_velocity_at(&motion->swing, end.centre), SWING_SHARE);
        const vl_vec3 turning = vl_cross(net->added_spin, vl_sub(end.centre, motion->rigid.centre));
        end.velocity = vl_add(end.velocity, vl_add_scaled(turning, scaled, net->growth));
        body->velocity = end.velocity;
    }
    net->ledger.signature += XXH3_64bits(&end, sizeof end);
}

void vl_solver_keep_net_energy(vl_solver *solver)
{
    vl_world *world = solver->world;
    list_nets(solver);
    add_contacts(solver);
    add_joints(solver);
    for (uint32_t i = 1; i < solver->net_at.count; i++) {
        vl_net_balance *net = net_of(solver, i);
        if (net && (!net->is_lossy || net->friction > 0)) add_knot(solver, i, net);
    }
    for (vl_net_balance *net = solver->nets.items; net < solver->nets.items + solver->nets.count;
         net++)
        (net->friction > 0 ? damp_ringing : balance)(solver, net);
    for (uint32_t i = 1; i < solver->net_at.count; i++) {
        vl_net_balance *net = net_of(solver, i);
        if (net && (!net->is_lossy || net->is_corrected))
            correct_knot(vl_listed_body(world, i), net);
    }
    vl_joints *joints = world->state->bodies->joints;
    vl_array_resize(world->arena, &joints->ledgers, solver->nets.count);
    for (uint32_t k = 0; k < solver->nets.count; k++)
        joints->ledgers.items[k] = solver->nets.items[k].ledger;
}
