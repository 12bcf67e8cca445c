// Gathers an island, and takes it through its substeps.
#include "world/islands/stages.h"

void vl_island_workers_create(vl_world *world)
{
    const int count = vl_pool_workers(world->pool);
    vl_island_worker *workers = vl_arena_new(world->scratch, count * sizeof *workers);
    for (int i = 0; i < count; i++) {
        workers[i].world = world;
        workers[i].index = i;
        workers[i].frames.arena = world->worker_scratch[i];
    }
    world->body_work->island_workers = workers;
}

void vl_island_workers_reserve(vl_world *world)
{
    for (int i = 0; i < vl_pool_workers(world->pool); i++) {
        vl_indices *by_slot = &world->body_work->island_workers[i].body_by_slot;
        while (by_slot->count < world->state->bodies->all.count)
            *vl_array_push(world->worker_scratch[i], by_slot) = VL_NONE;
    }
}

void vl_island_begin(vl_island *island, vl_island_worker *worker, double time)
{
    const vl_world *world = island->world = worker->world;
    island->arena = island->system.arena = world->worker_scratch[worker->index];
    island->worker = worker;
    island->time = island->began = time;
    island->h = island->mass = island->keeping = island->fluidity = 0;
    island->held = island->is_strained = island->at_dead_centre = island->may_bounce = false;
    island->is_trying = island->was_jolted = island->is_moved = false;
    island->highest_frequency = INFINITY;
    island->leverage = island->exactness = 1;
    island->substeps = island->segments_each = island->samples.count = 0;
    island->breakage = (vl_breakage){0};
    island->bodies.count = island->joints.count = island->welds.count = island->terms.count = 0;
    island->histories.count = island->segments.count = 0;
    island->pairs.count = island->inner_contacts.count = 0;
    island->start_manifolds.count = island->end_manifolds.count = 0;
    // A handler may have spawned some. find_body() checks what it reads.
    vl_array_resize(island->arena, &worker->body_by_slot, world->state->bodies->all.count);
    island->system.work = 0;
    vl_island_append_body(island, NULL, VL_NONE, &(vl_body_state){.rotation = VL_NO_ROTATION});
}

static uint32_t find_body(const vl_island *island, uint32_t slot)
{
    const uint32_t index = slot == VL_NONE ? 0 : island->worker->body_by_slot.items[slot];
    return index < island->bodies.count && island->bodies.items[index].slot == slot ? index
                                                                                    : VL_NONE;
}

vl_island_body *vl_island_append_body(vl_island *island, const vl_body *body, uint32_t slot,
                                      const vl_body_state *state)
{
    const uint32_t index = island->bodies.count;
    if (slot != VL_NONE) {
        VL_ASSERT(find_body(island, slot) == VL_NONE);
        island->worker->body_by_slot.items[slot] = index;
    }
    vl_island_body *added = vl_array_push(island->arena, &island->bodies);
    *added = (vl_island_body){body,
                              slot,
                              .rigid = index,
                              .first_pair = VL_NONE,
                              .start = *state,
                              .end = *state,
                              .mean_velocity = state->velocity,
                              .mean_spin = state->spin,
                              .tether = INFINITY};
    return added;
}

void vl_island_add_body(vl_island *island, uint32_t slot, const vl_body_state *state,
                        vl_island_role role)
{
    const vl_body *body = vl_body_at(island->world, slot);
    vl_island_body *added = vl_island_append_body(island, body, slot, state);
    if (role == VL_BODY_FIXED) return;
    // A lender that an impact brings here has left its hub.
    added->loan = body->first_joint != VL_NONE
                      ? vl_loan_of(island->world, vl_solver_index(island->world, slot))
                      : VL_NO_LOAN;
    island->mass += added->loan.scale / body->inverse_mass;
    added->role = role;
    added->isotropic = body->angular_extent == 0 && body->first_joint == VL_NONE;
    added->constrained = body->first_joint != VL_NONE;
}

uint32_t vl_island_reach_body(vl_island *island, uint32_t slot)
{
    const uint32_t index = find_body(island, slot);
    if (index != VL_NONE || vl_body_at(island->world, slot)->motion == VL_DYNAMIC) return index;
    const vl_body_state state = vl_path_state(island->world, slot, island->time);
    vl_island_append_body(island, vl_body_at(island->world, slot), slot, &state);
    return island->bodies.count - 1;
}

vl_constraint *vl_island_constrain(vl_island *island, const uint32_t bodies[2], bool is_joint)
{
    const uint32_t a = vl_rigid_body_at(island, bodies[0])->node,
                   b = vl_rigid_body_at(island, bodies[1])->node;
    return vl_system_constrain(&island->system, a == b ? 0 : a, a == b ? 0 : b, is_joint);
}

double vl_island_jacobians(const vl_island *island, const uint32_t bodies[2], const vl_vec3 arms[2],
                           vl_term_direction direction, vl_vec6 jacobians[2])
{
    double known = 0;
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *own = vl_island_body_at(island, bodies[side]);
        const vl_island_body *body = vl_island_body_at(island, own->rigid);
        const vl_vec3 arm =
            body == own ? arms[side] : vl_add(arms[side], vl_sub(own->centre, body->centre));
        const double sign = side ? -1 : 1;
        const vl_vec3 torque =
            vl_scale(vl_add(vl_cross(arm, direction.linear), direction.angular), sign);
        if (body->node > 0) {
            jacobians[side] = vl_vec6_of(vl_scale(direction.linear, sign * body->linear_root),
                                         vl_mat3_apply_transposed(&body->root, torque));
        } else {
            jacobians[side] = (vl_vec6){0};
            known += sign * vl_dot(direction.linear, body->known_velocity) +
                     vl_dot(torque, body->known_spin);
        }
    }
    return known;
}

vl_row *vl_island_add_row(vl_island *island, const uint32_t bodies[2], const vl_vec3 arms[2],
                          vl_term_direction direction, double rate)
{
    vl_row *row = vl_system_add_row(&island->system);
    row->target = rate - vl_island_jacobians(island, bodies, arms, direction, row->jacobians);
    return row;
}

// A link between two bodies that both get paths is taken from the side of the first.
static bool takes_link(const vl_island *island, uint32_t other, bool is_first)
{
    const uint32_t index = find_body(island, other);
    if (index == VL_NONE) return vl_body_at(island->world, other)->motion != VL_DYNAMIC;
    return is_first || !vl_has_path(vl_island_body_at(island, index));
}

static bool are_one_structure(const vl_island *island, const vl_contact *contact)
{
    const vl_member *members[2];
    for (unsigned side = 0; side < 2; side++) {
        members[side] = vl_member_of(&island->structures, find_body(island, contact->bodies[side]));
        if (!members[side]) return false;
    }
    return members[0]->structure == members[1]->structure;
}

// Whether it may have a touch to begin, or forces to give up.
static bool is_unsettled(vl_contact *contact, bool touching)
{
    for (unsigned k = 0; k < contact->manifold_count; k++)
        if (!touching || vl_manifolds_of(contact)[k].total != 0) return true;
    return false;
}

// Most contacts of a large structure are between its members.
static void add_contact(vl_island *island, vl_contact *contact, bool touching)
{
    if (are_one_structure(island, contact) && !is_unsettled(contact, touching))
        *vl_array_push(island->arena, &island->inner_contacts) =
            (vl_inner_contact){contact, touching};
    else
        vl_island_add_pair(island, contact, touching);
}

void vl_island_split_structures(vl_island *island)
{
    vl_island_find_structures(island);
    vl_island_make_nodes(island);
    const uint32_t count = island->inner_contacts.count;
    island->inner_contacts.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const vl_inner_contact inner = island->inner_contacts.items[i];
        add_contact(island, inner.contact, inner.touching);
    }
}

static void gather_joints(vl_island *island, uint32_t count)
{
    const vl_world *world = island->world;
    for (uint32_t i = 1; i < count; i++) {
        const uint32_t slot = vl_island_body_at(island, i)->slot;
        if (!vl_has_path(vl_island_body_at(island, i))) continue;
        for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
            if (takes_link(island, w.other, w.joint->link.bodies[0] == slot))
                vl_island_add_joint(island, w.index);
    }
}

static void gather(vl_island *island, vl_pair_filter *filter)
{
    const vl_world *world = island->world;
    const uint32_t count = island->bodies.count;
    gather_joints(island, count);
    vl_island_find_structures(island);
    vl_aabb bounds = VL_EMPTY_AABB;
    for (uint32_t i = 1; i < count; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        const vl_aabb centre = {body->start.centre, body->start.centre};
        bounds = vl_aabb_union(bounds, vl_aabb_grown(centre, body->body->max_extent));
        if (!vl_has_path(body)) continue;
        const uint32_t slot = body->slot;
        for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
            if (w.contact->passing) continue;
            island->may_bounce |= w.contact->needs_ccd && w.contact->restitution > 0 &&
                                  !are_one_structure(island, w.contact);
            bool touching;
            if (takes_link(island, w.other, w.contact->bodies[0] == slot) &&
                filter(world, w.contact, island->time, &touching))
                add_contact(island, w.contact, touching);
        }
    }
    island->first_structure = island->bodies.count;
    vl_island_make_nodes(island);
    island->size = vl_distance(bounds.low, bounds.high);
    island->in_crowd =
        island->joints.count > 0 && island->welds.count == 0 && vl_has_many_jointed(world);
    for (uint32_t i = 0; i < island->joints.count && island->in_crowd; i++)
        island->in_crowd = !(island->joints.items[i].joint->traits & VL_JOINT_LIVELY);
}

// What mending adds is negligible, unless it has been asked for.
static vl_vec3 turn_of(const vl_island *island, const vl_island_body *body)
{
    if (!island->is_moved) return vl_scale(body->mean_spin, island->h);
    return vl_rotation_vector(
        vl_quat_mul(body->end.rotation, vl_quat_inverse(body->start.rotation)));
}

static void accept_substep(vl_island *island)
{
    const bool is_last = island->until - island->time <= island->h * (1 + 1e-9);
    const double end = is_last ? island->until : island->time + island->h;
    vl_accept_contacts(island);
    vl_add_segments(island, end);
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        body->turned = vl_add(body->turned, turn_of(island, body));
        body->start = body->end;
        body->start_root = body->root;
        body->scaled = island->system.velocities.items[body->node];
    }
    island->time = end;
    island->substeps++;
    island->is_moved = false;
    vl_accept_joints(island);
}

void vl_island_start(vl_island *island, vl_pair_filter *filter)
{
    gather(island, filter);
    vl_island_set_off(island);
    for (uint32_t i = 1; i < island->bodies.count; i++)
        vl_island_body_at(island, i)->initial = vl_island_body_at(island, i)->start;
    vl_accept_joints(island);
}

void vl_island_run(vl_island *island, double until)
{
    island->until = until;
    for (bool done = true; island->time < until && !island->held;) {
        vl_pool_poll(island->world->pool);
        if (done) vl_island_choose_step(island);
        done = vl_island_substep(island);
        if (!done || island->held) continue;
        accept_substep(island);
    }
}

void vl_island_finish(vl_island *island)
{
    vl_store_paths(island);
    vl_store_joints(island);
    vl_store_structures(island);
    vl_store_contacts(island);
}
