// Mechanisms that lie in a pile. The soft solver has their contacts with other dynamic bodies, and
// takes each of their bodies for a free one. After each of its substeps, the island solver takes
// the mechanism through the same time, with those contacts' impulses as forces, and says where that
// has really left its bodies. The soft solver's warm start then expects the same again.
#include "world/bodies/approach.h"
#include "world/islands/island_search.h"
#include "world/solver/solver.h"

/// A body of a mechanism, in the lanes of vl_solver_body.
typedef struct vl_embedded_body {
    vl_f32x8 velocity; ///< As the island last left it.
    vl_f32x8 shift;    ///< Likewise.
    vl_f32x8 expected; ///< The gain in a substep that is not from the soft solver's contacts.
    vl_f32x8 push;     ///< Of those contacts, so far.
    vl_island *island;
    vl_island_body *body;
    uint32_t index;
} vl_embedded_body;

/// What the soft solver's contacts did to such a body in one substep.
typedef struct vl_embedded_push {
    vl_vec3 acceleration, torque;
} vl_embedded_push;

static vl_embedded_push *pushes_of(const vl_solver *solver, uint32_t i)
{
    return &solver->pushes.items[(size_t)i * solver->substeps];
}

void vl_embedded_start(vl_solver *solver)
{
    vl_world *world = solver->world;
    const vl_indices *firsts = &world->body_work->island_search->embedded;
    solver->embedded.count = 0;
    vl_array_resize(world->scratch, &solver->embedded_at, solver->bodies.count);
    for (uint32_t k = 0; k < firsts->count; k++) {
        if (k == solver->mechanisms.count)
            *vl_array_push(world->scratch, &solver->mechanisms) =
                vl_arena_new(world->scratch, sizeof(vl_island));
        vl_island *island = solver->mechanisms.items[k];
        vl_island_start_step(island, world->body_work->island_workers, firsts->items[k]);
        for (uint32_t i = 1; i < island->bodies.count; i++) {
            vl_island_body *body = &island->bodies.items[i];
            if (body->role != VL_BODY_MOVED) continue;
            const uint32_t index = vl_solver_index(world, body->slot);
            solver->embedded_at.items[index] = solver->embedded.count;
            *vl_array_push(world->scratch, &solver->embedded) =
                (vl_embedded_body){.island = island, .body = body, .index = index};
            solver->roles.items[index] = VL_ROLE_DYNAMIC;
        }
    }
    vl_array_resize(world->scratch, &solver->pushes, solver->embedded.count * solver->substeps);
}

uint32_t vl_embedded_index(const vl_solver *solver, uint32_t i)
{
    return solver->embedded.items[i].index;
}

static uint32_t mechanism_count(const vl_solver *solver)
{
    return solver->world->body_work->island_search->embedded.count;
}

static vl_f32x8 in_lanes(const vl_solver *solver, uint32_t index, vl_vec3 linear, vl_vec3 angular)
{
    const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[index]);
    vl_f32x8 lanes = {0};
    vl_add_parts(&lanes, linear, vl_scaled_spin(&root, angular));
    return lanes;
}

// The forces of its contacts with the pile, from which those start, and their torque.
static vl_joint_impulse first_load_on(const vl_solver *solver, const vl_embedded_body *e)
{
    const vl_world *world = solver->world;
    const uint32_t *groups = world->body_work->island_search->groups.items;
    vl_joint_impulse sum = {0};
    for (vl_contact_walk w = vl_contacts_of(world, e->body->slot); vl_next_contact(world, &w);) {
        const vl_body *other = vl_body_at(world, w.other);
        if (!vl_body_is_awake(other) || groups[vl_solver_index(world, w.other)] == groups[e->index])
            continue;
        const bool is_first = w.contact->bodies[0] == e->body->slot;
        const vl_vec3 apart =
            is_first ? VL_ZERO : vl_sub(vl_centre_of(other), e->body->start.centre);
        const vl_contact_manifold *all = vl_manifolds_of(w.contact);
        for (const vl_contact_manifold *m = all; m < all + w.contact->manifold_count; m++) {
            const vl_joint_impulse load = vl_manifold_load(m, apart);
            vl_joint_impulse_add(&sum, &load, is_first ? -1 : 1);
        }
    }
    return sum;
}

// Its joints' last forces may be those of a jolt. So a mechanism is foreseen by solving it under
// the pile's load, and what that load will do to each body on its own is then taken off.
static vl_f32x8 load_body(const vl_solver *solver, const vl_embedded_body *e)
{
    const vl_joint_impulse load = first_load_on(solver, e);
    const vl_solver_mass *mass = &solver->masses.items[e->index];
    const vl_mat3 root = vl_solver_inertia_root(mass);
    e->body->push = vl_scale(load.linear, mass->inverse_mass);
    e->body->push_torque = load.angular;
    vl_f32x8 rate = {0};
    vl_add_parts(&rate, e->body->push, vl_mat3_apply_transposed(&root, load.angular));
    return rate * solver->h;
}

void vl_embedded_prepare(const vl_solver *solver)
{
    for (uint32_t i = 0; i < solver->embedded.count; i++)
        solver->embedded.items[i].expected = -load_body(solver, &solver->embedded.items[i]);
    for (uint32_t k = 0; k < mechanism_count(solver); k++)
        vl_island_foresee(solver->mechanisms.items[k], solver->h);
    for (uint32_t i = 0; i < solver->embedded.count; i++) {
        vl_embedded_body *e = &solver->embedded.items[i];
        const vl_island_body *body = e->body;
        e->velocity = in_lanes(solver, e->index, body->start.velocity, body->start.spin);
        e->expected += in_lanes(solver, e->index, body->end.velocity, body->end.spin) - e->velocity;
        vl_solver_replace_forces(solver, e->index, e->velocity, e->expected);
    }
}

// A torque T changes u by M^T T, and the columns of M are at right angles.
static vl_vec3 torque_for(const vl_mat3 *root, vl_vec3 change)
{
    const vl_vec3 columns[3] = {root->x, root->y, root->z};
    vl_vec3 torque = VL_ZERO;
    for (int i = 0; i < 3; i++) {
        const double square = vl_dot(columns[i], columns[i]);
        if (square > 0)
            torque = vl_add_scaled(torque, columns[i], vl_component(change, i) / square);
    }
    return torque;
}

// Contacts push bodies out of each other at speeds that the relaxing pass takes back. Without the
// move that those have made, two mechanisms would sink into each other for good.
static void take_move(const vl_solver *solver, const vl_embedded_body *e, const vl_mat3 *root)
{
    static const double LEAST = 1e-7; // m, near the rounding of a shift.
    const vl_solver_body *lanes = &solver->bodies.items[e->index];
    const vl_f32x8 move = lanes->shift - e->shift - lanes->velocity * solver->h;
    const vl_vec3 shift = vl_linear_part(&move), turn = vl_mat3_apply(root, vl_angular_part(&move));
    e->body->move = vl_vec6_of(shift, turn);
    e->island->is_moved |= vl_surface_travel(shift, turn, e->body->body->max_extent, 1) > LEAST;
}

// It answers all that has been applied, relaxing passes too. If it answered those a substep late,
// friction and the mechanism would overshoot by turns.
void vl_embedded_advance(const vl_solver *solver, unsigned substep)
{
    const double dt = solver->world->dt;
    for (uint32_t i = 0; i < solver->embedded.count; i++) {
        vl_embedded_body *e = &solver->embedded.items[i];
        const vl_f32x8 push = solver->bodies.items[e->index].velocity - e->velocity - e->expected;
        const vl_f32x8 pushed = push * (1 / solver->h);
        e->push += push;
        const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[e->index]);
        take_move(solver, e, &root);
        e->body->push = vl_linear_part(&pushed);
        e->body->push_torque = torque_for(&root, vl_angular_part(&pushed));
        pushes_of(solver, i)[substep - 1] = (vl_embedded_push){e->body->push, e->body->push_torque};
    }
    for (uint32_t k = 0; k < mechanism_count(solver); k++)
        vl_island_run(solver->mechanisms.items[k],
                      substep == solver->substeps ? dt : dt * substep / solver->substeps);
    for (uint32_t i = 0; i < solver->embedded.count; i++) {
        vl_embedded_body *e = &solver->embedded.items[i];
        const vl_island_body *body = e->body;
        vl_solver_body *lanes = &solver->bodies.items[e->index];
        e->velocity = in_lanes(solver, e->index, body->start.velocity, body->start.spin);
        e->expected += e->velocity - lanes->velocity;
        lanes->velocity = e->velocity;
        // The soft solver moves a body by its new velocity, and the island by the mean of the old
        // and the new. Without the difference, a contact would answer late and feed a vibration.
        const double half = solver->h / 2;
        const vl_vec3 moved = vl_sub(body->start.centre, body->initial.centre);
        lanes->shift = e->shift = in_lanes(
            solver, e->index,
            vl_add_scaled(moved, vl_sub(body->start.velocity, body->initial.velocity), half),
            vl_add_scaled(body->turned, vl_sub(body->start.spin, body->initial.spin), half));
    }
}

static vl_embedded_body *embedded_at(const vl_solver *solver, uint32_t index)
{
    return &solver->embedded.items[solver->embedded_at.items[index]];
}

vl_f32x8 vl_embedded_total_push(const vl_solver *solver, uint32_t index)
{
    const vl_embedded_body *e = embedded_at(solver, index);
    return e->push + solver->bodies.items[index].velocity - e->velocity;
}

static void push_end(const vl_solver *solver, const vl_embedded_body *e, const vl_f32x8 *change)
{
    const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[e->index]);
    vl_island_body *body = e->body;
    body->end.velocity = vl_add(body->start.velocity, vl_linear_part(change));
    body->end.spin = vl_add(body->start.spin, vl_mat3_apply(&root, vl_angular_part(change)));
}

void vl_embedded_try_pushes(const vl_solver *solver)
{
    for (uint32_t i = 0; i < solver->embedded.count; i++) {
        const vl_f32x8 push = vl_embedded_total_push(solver, solver->embedded.items[i].index);
        push_end(solver, &solver->embedded.items[i], &push);
    }
    for (uint32_t k = 0; k < mechanism_count(solver); k++)
        vl_island_try_push(solver->mechanisms.items[k], solver->world->dt);
}

vl_f32x8 vl_embedded_response(const vl_solver *solver, uint32_t index)
{
    const vl_embedded_body *e = embedded_at(solver, index);
    return in_lanes(solver, index, e->body->end.velocity, e->body->end.spin) - e->velocity;
}

// No substep is left to answer the last relaxing pass, so that is taken as a push at the end.
void vl_embedded_finish(const vl_solver *solver)
{
    for (uint32_t i = 0; i < solver->embedded.count; i++) {
        const vl_embedded_body *e = &solver->embedded.items[i];
        const vl_f32x8 change = solver->bodies.items[e->index].velocity - e->velocity;
        const vl_mat3 root = vl_solver_inertia_root(&solver->masses.items[e->index]);
        vl_embedded_push *last = &pushes_of(solver, i)[solver->substeps - 1];
        last->acceleration =
            vl_add_scaled(last->acceleration, vl_linear_part(&change), 1 / solver->h);
        last->torque =
            vl_add_scaled(last->torque, torque_for(&root, vl_angular_part(&change)), 1 / solver->h);
        push_end(solver, e, &change);
    }
    for (uint32_t k = 0; k < mechanism_count(solver); k++) {
        vl_island_answer_push(solver->mechanisms.items[k], solver->h);
        vl_island_finish_step(solver->mechanisms.items[k], VL_EMBEDDED);
    }
}

bool vl_is_embedded(const vl_solver *solver, uint32_t slot)
{
    const uint32_t index = vl_solver_index(solver->world, slot);
    const uint32_t i =
        index < solver->embedded_at.count ? solver->embedded_at.items[index] : VL_NONE;
    return i < solver->embedded.count && solver->embedded.items[i].index == index &&
           vl_body_at(solver->world, slot)->solver.island == VL_EMBEDDED;
}

void vl_embedded_push_after(const vl_solver *solver, double time, vl_island_body *body)
{
    const uint32_t i = solver->embedded_at.items[vl_solver_index(solver->world, body->slot)];
    const double done = time / solver->world->dt * solver->substeps;
    for (unsigned k = (unsigned)done; k < solver->substeps; k++) {
        const double share = vl_min(k + 1 - done, 1) / (solver->substeps - done);
        body->push = vl_add_scaled(body->push, pushes_of(solver, i)[k].acceleration, share);
        body->push_torque = vl_add_scaled(body->push_torque, pushes_of(solver, i)[k].torque, share);
    }
}
