// The bodies' part in the solver: into its lanes, through each substep, and out again.
#include <string.h>

#include "world/bodies/free_flight.h"
#include "world/bodies/sensors.h"
#include "world/islands/piles.h"
#include "world/solver/solver.h"

static const double WIDE_TURN = 0.25; // rad in a step, past which the inertia has changed much.
static const double MIN_PRECESSION = 1e-4; // rad^2/s: spin squared times dt.

static const float STRONG_DRAG = 0.02F; // Of a body's airspeed, lost in a step.

/// What acts on a body besides its constraints, in the lanes of vl_solver_body.
typedef struct vl_solver_forces {
    vl_f32x8 gain;          ///< In each substep the velocity gains this, less `loss` times itself.
    vl_f32x8 unconstrained; ///< What the velocity would be without this substep's constraints.
} vl_solver_forces;

/// The rest of that, which most substeps do without.
typedef struct vl_solver_extras {
    vl_f32x8 loss;
    vl_f32x8 first, last; ///< The velocity as the step began, and as the last substep did.
} vl_solver_extras;

static const vl_solver_springs FIXED_SPRINGS = {.max_push = VL_MAX_DEPENETRATION_SPEED};

void vl_solver_reserve(vl_solver *solver)
{
    vl_arena *arena = solver->world->scratch;
    const uint32_t count = solver->world->state->bodies->moving.count + 1;
    vl_array_resize(arena, &solver->bodies, count);
    vl_array_resize(arena, &solver->masses, count);
    vl_array_resize(arena, &solver->springs, count);
    vl_array_resize(arena, &solver->forces, count);
    vl_array_resize(arena, &solver->extras, count);
    vl_array_resize(arena, &solver->constrained, count);
    vl_array_resize(arena, &solver->roles, count);
    solver->bodies.items[0] = (vl_solver_body){0};
    solver->masses.items[0] = (vl_solver_mass){0};
    solver->springs.items[0] = FIXED_SPRINGS;
    memset(solver->roles.items, VL_ROLE_NONE, count);
    const vl_awake_joints *joints = &solver->world->body_work->island_search->soft_joints;
    vl_array_resize(arena, &solver->warm_starts, joints->count > 0 ? count : 0);
    for (uint32_t i = 0; i < joints->count; i++)
        for (unsigned side = 0; side < 2; side++)
            solver->roles.items[joints->items[i].bodies[side]] = VL_ROLE_DYNAMIC;
    solver->roles.items[0] = VL_ROLE_NONE;
    const vl_island_search *search = solver->world->body_work->island_search;
    for (uint32_t i = 1; i < count && search->has_masks; i++)
        if ((search->link_kinds.items[i] & VL_MASKED_LINK) &&
            (search->groups.items[i] == 0 || search->groups.items[i] == VL_RIGID_GROUP))
            solver->roles.items[i] = VL_ROLE_DYNAMIC;
    memcpy(solver->constrained.items, solver->roles.items, count);
}

static void set_forces(const vl_solver *solver, uint32_t index, const vl_mat3 *root,
                       vl_vec3 velocity, vl_vec3 spin)
{
    const vl_world *world = solver->world;
    const uint32_t slot = world->state->bodies->moving.items[index - 1];
    const vl_body *body = vl_body_at(world, slot);
    const double h = world->dt / solver->substeps;
    const vl_loan loan = vl_loan_of(world, index);
    const vl_external_load load = vl_load_with_loan(world, body, &loan, velocity, spin);
    const double time = vl_faded_time(load.resistance, h), loss = load.resistance * time;
    const double spin_time = vl_faded_time(load.angular_resistance, h);
    const double spin_loss = load.angular_resistance * spin_time;
    const vl_vec3 turning =
        vl_scale(vl_mat3_apply_transposed(root, vl_add(body->torque, loan.torque)), spin_time);
    vl_solver_forces *forces = &solver->forces.items[index];
    vl_solver_extras *extras = &solver->extras.items[index];
    forces->gain = extras->loss = (vl_f32x8){0};
    vl_add_parts(&forces->gain, vl_add_scaled(vl_scale(load.acceleration, time), velocity, loss),
                 turning);
    vl_add_parts(&extras->loss, (vl_vec3){loss, loss, loss},
                 (vl_vec3){spin_loss, spin_loss, spin_loss});
}

static unsigned contact_kinds_of(const vl_solver *solver, uint32_t index)
{
    const unsigned odd =
        solver->partition_count > 1 ? solver->colours[2].items[index].contact_kinds : 0;
    return solver->colours[0].items[index].contact_kinds |
           solver->colours[1].items[index].contact_kinds | odd;
}

// A vl_properties.locked_axes, unless the island solver sees to them.
static unsigned masked_axes(const vl_world *world, const vl_body *body, uint32_t index)
{
    return world->body_work->island_search->link_kinds.items[index] & VL_MASKED_LINK
               ? body->archetype->properties.locked_axes
               : 0;
}

// For a body that may turn about all of the world's axes, one of them, or none.
static vl_mat3 masked_root(const vl_mat3 *root, unsigned locked)
{
    if (locked >> 3 == 0) return *root;
    const vl_vec3 axis = vl_without_axes((vl_vec3){1, 1, 1}, locked >> 3);
    if (vl_is_zero(axis)) return (vl_mat3){0};
    return (vl_mat3){.x = vl_scale(axis, 1 / vl_length(vl_scaled_spin(root, axis)))};
}

static vl_f32x8 mask_of(const vl_solver *solver, uint32_t index)
{
    const uint32_t held = solver->masses.items[index].held_axes;
    return (vl_f32x8){!(held & 1), !(held & 2), !(held & 4), 0, 1, 1, 1, 0};
}

// Half of it comes before the step and half after, or a net that tumbles would drift in its wobble.
vl_vec3 vl_early_precession(const vl_solver *solver, uint32_t index)
{
    const vl_world *world = solver->world;
    const vl_body_state *start = &world->body_work->start_states.items[index - 1].start;
    const vl_vec3 spin =
        vl_body_precess(vl_listed_body(world, index), start->rotation, start->spin, world->dt / 2);
    const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[index]);
    return vl_scaled_spin(&root, vl_sub(spin, start->spin));
}

// Within a step, small bodies that tumble sink deep into one another. Pushed apart as fast as large
// ones, they would gain more than friction takes.
static vl_solver_springs springs_of(const vl_world *world, const vl_body *body, uint32_t index)
{
    static const double PUSH_RATE = 10; // Max extents a second.
    const vl_island_search *search = world->body_work->island_search;
    return (vl_solver_springs){
        .rate = (float)vl_spring_rate(search, index, body),
        .inverse_size = 1 / (float)body->min_extent,
        .in_heap = (search->link_kinds.items[index] & VL_ASKEW_LINK) != 0,
        .max_push = (float)vl_min(PUSH_RATE * body->max_extent, VL_MAX_DEPENETRATION_SPEED)};
}

static void load_body(const vl_solver *solver, uint32_t index)
{
    const vl_world *world = solver->world;
    const vl_body *body = vl_body_at(world, world->state->bodies->moving.items[index - 1]);
    vl_solver_forces *forces = &solver->forces.items[index];
    vl_solver_extras *extras = &solver->extras.items[index];
    *forces = (vl_solver_forces){0};
    *extras = (vl_solver_extras){0};
    if (solver->warm_starts.count > 0) solver->warm_starts.items[index] = (vl_f32x8){0};
    vl_mat3 m = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const bool is_dynamic = vl_body_is_awake(body);
    const vl_loan loan = vl_loan_of(world, index);
    const unsigned locked = masked_axes(world, body, index);
    if (is_dynamic) {
        m = vl_root_with_loan(body, &loan, body->pose.rotation);
        m = masked_root(&m, locked);
        set_forces(solver, index, &m, body->velocity, body->spin);
    }
    vl_add_parts(&extras->first, body->velocity,
                 is_dynamic ? vl_scaled_spin(&m, body->spin) : body->spin);
    forces->unconstrained = extras->first + (forces->gain - extras->loss * extras->first);
    solver->masses.items[index] =
        (vl_solver_mass){{m.x.x, m.x.y, m.x.z}, is_dynamic ? body->inverse_mass / loan.scale : 0,
                         {m.y.x, m.y.y, m.y.z}, is_dynamic,
                         {m.z.x, m.z.y, m.z.z}, locked & 7};
    if (world->body_work->island_search->settings.items[index] & VL_IN_NET)
        vl_add_parts(&forces->unconstrained, VL_ZERO, vl_early_precession(solver, index));
    solver->bodies.items[index] = (vl_solver_body){.velocity = forces->unconstrained};
    solver->springs.items[index] = is_dynamic ? springs_of(world, body, index) : FIXED_SPRINGS;
    if (!is_dynamic) return;
    const bool varies =
        body->feels_air && (body->archetype->aero.lift != 0 ||
                            extras->loss[0] * (float)solver->substeps > STRONG_DRAG);
    const bool damped =
        !vl_is_zero(vl_linear_part(&extras->loss)) || !vl_is_zero(vl_angular_part(&extras->loss));
    solver->roles.items[index] =
        varies ? VL_ROLE_BLOWN : (damped ? VL_ROLE_DAMPED : VL_ROLE_DYNAMIC);
    if (locked & 7) solver->roles.items[index] = VL_ROLE_MASKED;
}

void vl_solver_replace_forces(const vl_solver *solver, uint32_t index, vl_f32x8 velocity,
                              vl_f32x8 gain)
{
    vl_solver_forces *forces = &solver->forces.items[index];
    solver->bodies.items[index].velocity += velocity + gain - forces->unconstrained;
    *forces = (vl_solver_forces){.unconstrained = velocity};
    solver->roles.items[index] = VL_ROLE_EMBEDDED;
}

void vl_solver_discount(const vl_solver *solver, uint32_t index, const vl_f32x8 *gain)
{
    solver->forces.items[index].unconstrained += *gain;
}

// Nothing reads the lanes of a dynamic body that has no manifolds and no joints.
static bool has_constraints(const vl_solver *solver, uint32_t index)
{
    return solver->roles.items[index] != VL_ROLE_NONE || contact_kinds_of(solver, index);
}

void vl_solver_load_bodies(const vl_solver *solver, uint32_t begin, uint32_t end)
{
    enum { AHEAD = 4 };
    const vl_world *world = solver->world;
    const uint32_t *moving = world->state->bodies->moving.items;
    for (uint32_t index = begin; index < end; index++) {
        if (index + 2 * AHEAD < end) vl_prefetch_indices(world, moving[index + 2 * AHEAD - 1]);
        if (index + AHEAD < end && has_constraints(solver, index + AHEAD))
            vl_prefetch(vl_body_at(world, moving[index + AHEAD - 1]), sizeof(vl_body));
        if (has_constraints(solver, index)) load_body(solver, index);
    }
}

void vl_solver_load_kinematic_bodies(const vl_solver *solver)
{
    const vl_indices *kinematic = &solver->world->body_work->kinematic;
    for (uint32_t i = 0; i < kinematic->count; i++)
        load_body(solver, vl_solver_index(solver->world, kinematic->items[i]));
}

void vl_solver_integrate_positions(const vl_solver *solver, uint32_t begin, uint32_t end)
{
    for (uint32_t index = begin; index < end; index++) {
        vl_solver_body *solver_body = &solver->bodies.items[index];
        if (solver->roles.items[index] == VL_ROLE_MASKED)
            solver_body->velocity *= mask_of(solver, index);
        if (solver->roles.items[index] != VL_ROLE_NONE)
            solver_body->shift += solver_body->velocity * solver->h;
    }
}

void vl_solver_integrate_kinematic_bodies(const vl_solver *solver)
{
    const vl_indices *kinematic = &solver->world->body_work->kinematic;
    for (uint32_t i = 0; i < kinematic->count; i++) {
        vl_solver_body *solver_body =
            &solver->bodies.items[vl_solver_index(solver->world, kinematic->items[i])];
        solver_body->shift += solver_body->velocity * solver->h;
    }
}

static bool has_summed_warm_start(const vl_solver *solver, uint32_t index)
{
    return solver->warm_starts.count > 0 && solver->roles.items[index] != VL_ROLE_EMBEDDED &&
           (solver->world->body_work->island_search->settings.items[index] & VL_AMONG_JOINTS);
}

// Warm starting applies every constraint's last impulse again. What those add up to on a body is
// just what they did to it in the last substep, unless it is among joints (warm_starts.c).
void vl_solver_integrate_velocities(const vl_solver *solver, uint32_t begin, uint32_t end,
                                    bool last)
{
    for (uint32_t index = begin; index < end; index++) {
        const vl_role role = solver->roles.items[index];
        if (role == VL_ROLE_NONE) continue;
        vl_solver_forces *forces = &solver->forces.items[index];
        vl_solver_extras *extras = &solver->extras.items[index];
        const vl_f32x8 velocity = solver->bodies.items[index].velocity;
        vl_f32x8 held = velocity - forces->unconstrained;
        if (has_summed_warm_start(solver, index)) {
            held = solver->warm_starts.items[index];
            solver->warm_starts.items[index] = (vl_f32x8){0};
        }
        if (last) extras->last = velocity;
        if (role == VL_ROLE_BLOWN) {
            const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[index]);
            set_forces(solver, index, &root, vl_linear_part(&velocity),
                       vl_mat3_apply(&root, vl_angular_part(&velocity)));
        }
        vl_f32x8 gain = forces->gain;
        if (role >= VL_ROLE_DAMPED) gain -= extras->loss * velocity;
        forces->unconstrained = velocity + gain;
        solver->bodies.items[index].velocity = forces->unconstrained + held;
    }
}

vl_f32x8 vl_solver_total_push(const vl_solver *solver, uint32_t index)
{
    return solver->bodies.items[index].velocity - solver->extras.items[index].first -
           solver->forces.items[index].gain * (float)solver->substeps;
}

// Its shift is ahead of its velocities by half of a substep.
double vl_solver_outside_work(const vl_solver *solver, uint32_t index, vl_vec3 drift)
{
    const vl_solver_body *body = &solver->bodies.items[index];
    const vl_f32x8 change = body->velocity - solver->extras.items[index].first;
    vl_f32x8 path = body->shift / solver->h - change / 2;
    vl_add_parts(&path, vl_scale(drift, -(double)solver->substeps), VL_ZERO);
    const vl_f32x8 w = solver->forces.items[index].gain * path;
    return (w[0] + w[1] + w[2]) / solver->masses.items[index].inverse_mass + w[4] + w[5] + w[6];
}

// Moving at each substep's final speed puts a body ahead of the truth by half a substep of the
// speed that it gains. If it gains steadily, and touches nothing else that moves, that is undone.
static vl_f32x8 overshoot(const vl_solver *solver, uint32_t index)
{
    const vl_f32x8 velocity = solver->bodies.items[index].velocity;
    const vl_solver_extras *extras = &solver->extras.items[index];
    const vl_f32x8 gain = velocity - extras->first;
    const vl_f32x8 unsteady = gain - (velocity - extras->last) * (float)solver->substeps;
    const bool steady = 4 * vl_length(vl_linear_part(&unsteady)) < vl_length(vl_linear_part(&gain));
    return gain * (steady ? solver->h / 2 : 0);
}

// One relaxing pass cannot take back all the speed with which a crowd was pushed apart. So a body
// near an initial overlap ends no faster than its external forces alone would leave it.
static void clamp_depenetration(const vl_solver *solver, uint32_t index, const vl_mat3 *root,
                                vl_body_state *end)
{
    const vl_solver_forces *forces = &solver->forces.items[index];
    const vl_f32x8 free =
        solver->extras.items[index].first + forces->gain * (float)solver->substeps;
    const double most = vl_length(vl_linear_part(&free)), speed = vl_length(end->velocity);
    const double most_spin = vl_length(vl_mat3_apply(root, vl_angular_part(&free)));
    const double spin = vl_length(end->spin);
    if (speed > most) end->velocity = vl_scale(end->velocity, most / speed);
    if (spin > most_spin) end->spin = vl_scale(end->spin, most_spin / spin);
}

// Of mechanisms and stacks, only one that falls freely gains steadily. For one that vibrates,
// undoing the overshoot would feed the vibration.
static bool may_undo_overshoot(const vl_solver *solver, const vl_body *body, uint32_t index,
                               vl_vec3 gain)
{
    if (body->first_joint == VL_NONE && contact_kinds_of(solver, index) == VL_AGAINST_FIXED)
        return true;
    const vl_vec3 fall =
        vl_scale(solver->world->air.gravity, body->gravity_scale * solver->world->dt);
    return 16 * vl_distance(gain, fall) < vl_length(fall);
}

static void finish_spin(const vl_world *world, const vl_body *body, vl_vec3 turn,
                        vl_body_state *end)
{
    if (body->first_joint != VL_NONE && body->archetype->properties.locked_axes >> 3) return;
    if (vl_dot(turn, turn) > WIDE_TURN * WIDE_TURN)
        end->spin = vl_body_carry_spin(body, body->pose.rotation, end->rotation, end->spin);
    // Last, because until its constraints had acted the spin was one that it could not keep.
    const double time = body->solver.in_net ? world->dt / 2 : world->dt;
    if (vl_dot(end->spin, end->spin) * world->dt > MIN_PRECESSION)
        end->spin = vl_body_precess(body, end->rotation, end->spin, time);
}

bool vl_solver_store_body(const vl_solver *solver, uint32_t index, int worker)
{
    vl_world *world = solver->world;
    const uint32_t slot = world->state->bodies->moving.items[index - 1];
    vl_body *body = vl_body_at(world, slot);
    const vl_solver_body *solver_body = &solver->bodies.items[index];
    const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[index]);
    const vl_body_state start = vl_state_of(body);
    const unsigned setting = world->body_work->island_search->settings.items[index];
    body->solver.constrained = true;
    body->solver.ungrounded = setting & VL_UNGROUNDED;
    body->solver.carried = setting & VL_CARRIED;
    body->solver.with_net = setting & VL_WITH_NET;
    body->solver.in_net = setting & VL_IN_NET;

    // Only the changes come from floats, so what the solver left alone keeps all of its digits.
    const vl_f32x8 change = solver_body->velocity - solver->extras.items[index].first;
    const vl_vec3 gain = vl_linear_part(&change);
    vl_body_state end = {start.centre, start.rotation, vl_add(start.velocity, gain),
                         vl_add(start.spin, vl_mat3_apply(&root, vl_angular_part(&change)))};
    vl_f32x8 moved = solver_body->shift;
    if (may_undo_overshoot(solver, body, index, gain)) moved -= overshoot(solver, index);
    vl_vec3 shift = vl_linear_part(&moved), turn = vl_mat3_apply(&root, vl_angular_part(&moved));
    const unsigned locked = masked_axes(world, body, index);
    if (locked) {
        shift = vl_without_axes(shift, locked);
        end.velocity = vl_without_axes(end.velocity, locked);
        end.spin = vl_without_axes(end.spin, locked >> 3);
    }
    const bool is_finite =
        vl_is_finite(vl_add(vl_add(shift, turn), vl_add(end.velocity, end.spin)));
    if (!is_finite) shift = turn = end.velocity = end.spin = VL_ZERO;
    if (body->solver.depenetration > 0) clamp_depenetration(solver, index, &root, &end);
    vl_limit_speeds(&end);

    if (is_finite && (setting & VL_AMONG_JOINTS) &&
        vl_trace_is_curved(solver, index, &root, body->angular_extent)) {
        vl_arena *arena = world->worker_scratch[worker];
        vl_worker_flights *flights = &world->body_work->flights[worker];
        const uint32_t first = flights->segments.count;
        vl_trace_segments(solver, index, body, vl_sub(shift, vl_linear_part(&solver_body->shift)),
                          arena, &flights->segments, &end);
        finish_spin(world, body, turn, &end);
        *vl_array_push(arena, &flights->paths) =
            (vl_long_path){slot, first, flights->segments.count - first, .end = end};
        return false;
    }
    end.centre = vl_add(start.centre, shift);
    end.rotation = vl_quat_spun(start.rotation, turn, 1);
    finish_spin(world, body, turn, &end);
    const vl_segment segment = {
        .end = world->dt,
        .centre = {.position = start.centre, .velocity = vl_scale(shift, 1 / world->dt)},
        .rotation = start.rotation,
        .spin = vl_scale(turn, 1 / world->dt),
        .local_centre = body->local_centre};
    vl_body_set_path(world, slot, (vl_path){&segment, 1}, &end);
    return true;
}
