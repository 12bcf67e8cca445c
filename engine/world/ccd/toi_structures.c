#include "world/ccd/toi_structures.h"

#include "world/ccd/impulses.h"
#include "world/islands/island.h"

static void offer(const vl_world *world, uint32_t index)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_constraint *constraint = &island->constraints.items[index];
    constraint->in_structure = false;
    if (constraint->joint >= VL_PROJECTILE_LOCK) return;
    const vl_joint *joint = vl_joint_at(world, constraint->joint);
    const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                      *b = vl_toi_body_at(island, constraint, 1);
    if (!(a->movable || b->movable) || !vl_is_rigid_weld(world, joint) ||
        (a->movable && b->movable && !vl_weld_is_closed(world, joint, &a->before, &b->before)))
        return;
    const uint32_t tags[2] = {a->movable ? constraint->bodies[0] : VL_NONE,
                              b->movable ? constraint->bodies[1] : VL_NONE};
    vl_structures_offer(&island->structures, constraint->joint, index, tags);
}

static void add_structure(const vl_world *world, vl_structure *structure)
{
    vl_toi_island *island = world->ccd->island;
    const vl_structures *set = &island->structures;
    VL_EACH_MEMBER (set, structure, m) {
        m->state = vl_toi_body_state(&island->bodies.items[m->tag]);
        m->loan = vl_toi_loan_of(world, m->body->slot);
    }
    const vl_body_state whole = vl_structure_weigh(set, structure);
    const double inverse_mass = structure->whole.inverse_mass;
    vl_toi_node node = {vl_system_add_body(&island->system, inverse_mass), sqrt(inverse_mass),
                        .root = vl_body_inertia_root(&structure->whole, whole.rotation)};
    VL_EACH_MEMBER (set, structure, m) {
        const vl_body_state state = vl_member_state(m, &whole);
        vl_toi_set_velocities(&island->bodies.items[m->tag], state.velocity, state.spin);
        node.arm = vl_rotate(whole.rotation, m->arm);
        island->nodes.items[m->tag] = node;
        m->impulse = (vl_joint_impulse){0};
    }
}

void vl_toi_make_nodes(const vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    vl_structures *set = &island->structures;
    vl_structures_begin(set, world->scratch, island->bodies.count);
    for (uint32_t i = 0; i < island->chosen.count; i++)
        offer(world, island->chosen.items[i]);
    vl_structures_find(set, world);
    for (uint32_t i = 0; i < set->welds.count; i++)
        island->constraints.items[set->welds.items[i].tag].in_structure = true;

    vl_system_begin(&island->system);
    vl_array_resize(world->scratch, &island->nodes, island->bodies.count);
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        const vl_toi_body *b = &island->bodies.items[i];
        if (vl_member_of(set, i)) continue;
        island->nodes.items[i] =
            (vl_toi_node){b->movable ? vl_system_add_body(&island->system, b->inverse_mass) : 0,
                          sqrt(b->inverse_mass), .root = b->root};
    }
    for (uint32_t i = 0; i < set->all.count; i++)
        add_structure(world, &set->all.items[i]);
}

void vl_toi_discount(const vl_toi_island *island, const vl_toi_constraint *constraint,
                     const vl_toi_row *row, double impulse)
{
    for (int side = 0; side < 2; side++) {
        vl_member *member = vl_member_of(&island->structures, constraint->bodies[side]);
        if (member)
            vl_joint_impulse_add(&member->impulse,
                                 &(vl_joint_impulse){row->linear, row->angular[side]},
                                 side ? -impulse : impulse);
    }
}

// A weld's rows are at right angles, and their impulses are on its second body.
static void add_to_rows(const vl_toi_island *island, const vl_weld *weld)
{
    const vl_toi_constraint *constraint = &island->constraints.items[weld->tag];
    vl_toi_row *rows = vl_rows_of(island, constraint);
    for (vl_toi_row *row = rows; row < rows + constraint->row_count; row++)
        row->impulse -= vl_is_zero(row->linear) ? vl_dot(weld->impulse.angular, row->angular[1])
                                                : vl_dot(weld->impulse.linear, row->linear);
}

void vl_toi_find_weld_loads(const vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    vl_structures *set = &island->structures;
    for (const vl_structure *s = set->all.items; s < set->all.items + set->all.count; s++) {
        const vl_quat rotation = set->members.items[s->first_member].state.rotation;
        VL_EACH_MEMBER (set, s, m) {
            const vl_toi_body *body = &island->bodies.items[m->tag];
            const vl_body_state gain = {.velocity = vl_sub(body->velocity, m->state.velocity),
                                        .spin = vl_sub(body->spin, m->state.spin)};
            const vl_joint_impulse gained = vl_member_momentum(m, rotation, &gain);
            vl_joint_impulse_add(&m->impulse, &gained, 1);
        }
        vl_structure_make_frame(set, s, rotation);
        vl_structure_find_loads(set, s, &world->body_work->island_workers->frames, rotation, 0);
        VL_EACH_WELD (set, s, weld)
            add_to_rows(island, weld);
        island->work += s->weld_count;
    }
}
