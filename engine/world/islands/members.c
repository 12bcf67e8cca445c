// An island's structures. Each has a body of its own, after all the others, which the substeps
// move. Its members only follow that, and hand it whatever acts on them.
#include "world/islands/solution.h"

static vl_island_body *body_of(const vl_island *island, const vl_member *member)
{
    return vl_island_body_at(island, member->tag);
}

static vl_island_body *whole_of(const vl_island *island, const vl_structure *structure)
{
    return vl_island_body_at(island, island->first_structure +
                                         (uint32_t)(structure - island->structures.all.items));
}

static void offer(vl_island *island, uint32_t index)
{
    const vl_island_joint *j = vl_island_any_joint(island, index);
    uint32_t tags[2];
    for (unsigned side = 0; side < 2; side++)
        tags[side] =
            vl_has_path(vl_island_body_at(island, j->ends[side])) ? j->ends[side] : VL_NONE;
    const bool has_rows = index < island->joints.count;
    if (j->broken || (has_rows && ((tags[0] != VL_NONE && tags[1] != VL_NONE) ||
                                   !vl_is_rigid_weld(island->world, j->joint))))
        return;
    vl_structures_offer(&island->structures, j->index, index, tags);
}

void vl_island_find_structures(vl_island *island)
{
    vl_structures_begin(&island->structures, island->arena, island->bodies.count);
    for (uint32_t i = 0; i < vl_island_joint_total(island); i++) {
        vl_island_any_joint(island, i)->in_structure = false;
        offer(island, i);
    }
    vl_structures_find(&island->structures, island->world);
    for (uint32_t i = 0; i < island->structures.welds.count; i++)
        vl_island_any_joint(island, island->structures.welds.items[i].tag)->in_structure = true;
}

static void give_node(vl_island *island, vl_island_body *body)
{
    const double inverse_mass = body->body->inverse_mass / body->loan.scale;
    body->node = vl_system_add_body(&island->system, inverse_mass);
    body->linear_root = sqrt(inverse_mass);
    body->gyroscopic = vl_body_gyroscopic(body->body);
    body->start_root = vl_root_with_loan(body->body, &body->loan, body->start.rotation);
    body->scaled = vl_scaled_velocities(body, &body->start);
}

// Its members are put exactly in place. They keep their velocities, in case a push breaks a weld.
static void add_structure(vl_island *island, vl_structure *structure)
{
    vl_structures *set = &island->structures;
    VL_EACH_MEMBER (set, structure, m) {
        m->state = body_of(island, m)->start;
        m->loan = body_of(island, m)->loan;
    }
    const vl_body_state state = vl_structure_weigh(set, structure);
    vl_structure_make_frame(set, structure, state.rotation);
    vl_island_body *whole = vl_island_append_body(island, &structure->whole, VL_NONE, &state);
    whole->role = VL_BODY_STRUCTURE;
    whole->loan = VL_NO_LOAN;
    give_node(island, whole);
    VL_EACH_MEMBER (set, structure, m) {
        vl_island_body *body = body_of(island, m);
        const vl_body_state placed = vl_member_state(m, &state);
        body->start.centre = placed.centre;
        body->start.rotation = placed.rotation;
        body->end = body->start;
        body->rigid = whole->rigid;
    }
}

void vl_island_make_nodes(vl_island *island)
{
    vl_structures *set = &island->structures;
    // However they break up, so that no body moves in memory from now on.
    vl_array_reserve(island->arena, &island->bodies,
                     island->first_structure + set->members.count / 2);
    island->bodies.count = island->first_structure;
    const uint64_t work = island->system.work;
    vl_system_begin(&island->system);
    island->system.work = work;
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        body->rigid = i;
        body->node = 0;
        if (body->role != VL_BODY_FIXED && !vl_member_of(set, i)) give_node(island, body);
    }
    for (uint32_t i = 0; i < set->all.count; i++)
        add_structure(island, &set->all.items[i]);
    for (uint32_t i = 0; i < island->joints.count; i++)
        vl_attach_joint(island, &island->joints.items[i]);
}

void vl_carry_members(vl_island *island)
{
    const vl_structures *set = &island->structures;
    for (const vl_structure *s = set->all.items; s < set->all.items + set->all.count; s++) {
        const vl_island_body *whole = whole_of(island, s);
        const vl_vec3 middle = vl_lerp(whole->start.centre, whole->end.centre, 0.5);
        VL_EACH_MEMBER (set, s, m) {
            vl_island_body *body = body_of(island, m);
            body->end = vl_member_state(m, &whole->end);
            const vl_vec3 arm = vl_sub(vl_lerp(body->start.centre, body->end.centre, 0.5), middle);
            body->mean_velocity = vl_add(whole->mean_velocity, vl_cross(whole->mean_spin, arm));
            body->mean_spin = whole->mean_spin;
        }
    }
}

void vl_gather_pushed_members(vl_island *island)
{
    const vl_structures *set = &island->structures;
    for (const vl_structure *s = set->all.items; s < set->all.items + set->all.count; s++) {
        VL_EACH_MEMBER (set, s, m)
            m->state = body_of(island, m)->end;
        vl_structure_gather_momentum(set, s, &whole_of(island, s)->end);
    }
}

void vl_gather_moves(vl_island *island)
{
    const vl_structures *set = &island->structures;
    for (const vl_structure *s = set->all.items; s < set->all.items + set->all.count; s++) {
        VL_EACH_MEMBER (set, s, m) {
            m->state.velocity = vl_vec6_linear(&body_of(island, m)->move);
            m->state.spin = vl_vec6_angular(&body_of(island, m)->move);
        }
        vl_body_state moved = whole_of(island, s)->end;
        vl_structure_gather_momentum(set, s, &moved);
        whole_of(island, s)->move = vl_vec6_of(moved.velocity, moved.spin);
    }
}

// A resistance r slows the structure's spin about a principal axis by r times the member's share of
// that moment. The columns of `root` are those axes, over the roots of the moments.
static void add_resistance(vl_vec6 *sum, const vl_island_body *whole, const vl_member *member,
                           const vl_external_load *load)
{
    const vl_mat3 root = vl_body_inertia_root(whole->body, VL_NO_ROTATION);
    const vl_vec3 axes[3] = {root.x, root.y, root.z};
    for (unsigned k = 0; k < 3; k++) {
        const vl_vec3 across = vl_cross(axes[k], member->arm);
        sum->e[k] += load->resistance * member->mass * whole->body->inverse_mass;
        sum->e[3 + k] +=
            load->resistance * member->mass * vl_dot(across, across) +
            load->angular_resistance * vl_dot(axes[k], vl_mat3_apply(&member->inertia, axes[k]));
    }
}

vl_joint_impulse vl_load_on_members(const vl_island *island, vl_island_body *whole)
{
    const vl_structures *set = &island->structures;
    vl_joint_impulse sum = {0};
    whole->resistance = (vl_vec6){0};
    VL_EACH_MEMBER (set, &set->all.items[whole->rigid - island->first_structure], m) {
        vl_island_body *body = body_of(island, m);
        const vl_external_load load = vl_island_external_load(island, body);
        body->load = (vl_joint_impulse){vl_scale(load.acceleration, m->mass), vl_torque_on(body)};
        if (load.resistance + load.angular_resistance > 0) {
            add_resistance(&whole->resistance, whole, m, &load);
            const vl_vec3 spinning =
                vl_member_momentum(m, whole->start.rotation, &body->start).angular;
            body->load.angular =
                vl_add_scaled(body->load.angular, spinning, -load.angular_resistance);
        }
        const vl_vec3 arm =
            vl_sub(vl_lerp(body->start.centre, body->end.centre, 0.5), whole->centre);
        vl_joint_impulse_add(&sum, &body->load, 1);
        sum.angular = vl_add(sum.angular, vl_cross(arm, body->load.linear));
    }
    return sum;
}

// Of an impulse on a body, at that arm: its welds need not give it that.
static void discount(const vl_island *island, uint32_t body, vl_vec3 arm,
                     const vl_joint_impulse *impulse, double scale)
{
    vl_member *member = vl_member_of(&island->structures, body);
    if (!member) return;
    const vl_joint_impulse about_centre = {
        impulse->linear, vl_add(impulse->angular, vl_cross(arm, impulse->linear))};
    vl_joint_impulse_add(&member->impulse, &about_centre, -scale);
}

static void discount_joint(const vl_island *island, const vl_island_joint *joint)
{
    const vl_vec3 anchor = vl_lerp(joint->start[0].anchor, joint->end[0].anchor, 0.5);
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *body = vl_island_body_at(island, joint->ends[side]);
        const vl_vec3 arm = vl_sub(anchor, vl_lerp(body->start.centre, body->end.centre, 0.5));
        discount(island, joint->ends[side], arm, &joint->impulse, side ? -1 : 1);
    }
}

// Each point takes its share of the friction.
static void discount_manifold(const vl_island *island, const vl_island_pair *pair,
                              const vl_island_manifold *m)
{
    const double force = vl_manifold_force(m);
    if (force == 0) return;
    const vl_joint_impulse load = {
        vl_add_scaled(m->sliding, m->middle_normal, force),
        vl_add_scaled(m->rolling, m->middle_normal, m->twisting + m->spinning)};
    for (const vl_island_point *p = m->points; p < m->points + m->count; p++)
        for (unsigned side = 0; side < 2; side++)
            discount(island, pair->bodies[side], p->middle_arms[side], &load,
                     (side ? 1 : -1) * island->h * p->force / force);
}

static void note_gains(const vl_island *island, const vl_structure *structure)
{
    const vl_island_body *whole = whole_of(island, structure);
    VL_EACH_MEMBER (&island->structures, structure, m) {
        const vl_island_body *body = body_of(island, m);
        const vl_joint_impulse before = vl_member_momentum(m, whole->start.rotation, &body->start);
        m->impulse = vl_member_momentum(m, whole->end.rotation, &body->end);
        vl_joint_impulse_add(&m->impulse, &before, -1);
        vl_joint_impulse_add(&m->impulse, &body->load, -island->h);
    }
}

void vl_find_weld_loads(vl_island *island)
{
    vl_structures *set = &island->structures;
    if (set->all.count == 0 || island->held) return;
    for (uint32_t i = 0; i < set->all.count; i++)
        note_gains(island, &set->all.items[i]);
    for (const vl_island_joint *j = island->joints.items;
         j < island->joints.items + island->joints.count; j++)
        if (!j->in_structure) discount_joint(island, j);
    for (const vl_island_pair *pair = island->pairs.items;
         pair < island->pairs.items + island->pairs.count; pair++)
        for (uint32_t k = 0; k < pair->end.count; k++)
            discount_manifold(island, pair, &island->end_manifolds.items[pair->end.first + k]);
    for (const vl_structure *s = set->all.items; s < set->all.items + set->all.count; s++) {
        const vl_island_body *whole = whole_of(island, s);
        const vl_quat middle =
            vl_cayley(whole->start.rotation, vl_scale(whole->mean_spin, island->h / 2));
        vl_structure_find_loads(set, s, &island->worker->frames, middle, island->h);
    }
    for (const vl_weld *w = set->welds.items; w < set->welds.items + set->welds.count; w++)
        vl_island_any_joint(island, w->tag)->impulse = w->impulse;
    island->system.work += VL_WELD_WORK * (uint64_t)set->welds.count;
}

void vl_store_structures(const vl_island *island)
{
    const vl_structures *set = &island->structures;
    for (const vl_structure *s = set->all.items; s < set->all.items + set->all.count; s++)
        if (!island->held) vl_structure_store_forces(set, s, whole_of(island, s)->start.rotation);
}
