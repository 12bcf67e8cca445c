#include "world/ccd/stacks.h"

#include "world/ccd/impulses.h"

enum { MOST_BODIES = 1024 };

// Whether the contact is on its far side from the blow, and square to that.
static bool is_behind(const vl_world *world, uint32_t slot, const vl_contact *contact)
{
    static const double SQUARE = 0.999; // The cosine of 2.6 degrees.
    if (!contact->touching) return false;
    const double sign = contact->bodies[0] == slot ? 1 : -1;
    const vl_contact_manifold *manifolds = vl_manifolds_of((vl_contact *)contact);
    for (unsigned i = 0; i < contact->manifold_count; i++)
        if (sign * vl_dot(vl_vec3_of(manifolds[i].normal), world->ccd->island->blow) > SQUARE)
            return true;
    return false;
}

static vl_link_choice down_stack(vl_world *world, uint32_t slot, uint32_t other,
                                 const vl_contact *contact)
{
    return contact && is_behind(world, slot, contact) && vl_is_movable(world, other)
               ? VL_FOLLOW_LINK
               : VL_SKIP_LINK;
}

static bool is_backed(const vl_world *world, uint32_t slot)
{
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
        if (is_behind(world, slot, w.contact)) return true;
    return false;
}

static void open_stack(vl_world *world, uint32_t constraint, int side)
{
    static const double STILL = 0.02;     // rad/s
    static const double LEAST_MASS = 0.2; // Of the striker, to that of what it strikes.
    vl_toi_island *island = world->ccd->island;
    const vl_toi_constraint *c = &island->constraints.items[constraint];
    const uint32_t striker_index = c->bodies[!side];
    const vl_toi_body *struck = vl_toi_body_at(island, c, side),
                      *striker = vl_toi_body_at(island, c, !side);
    if (struck->slot == VL_NONE || !struck->movable || !striker->movable ||
        vl_length(struck->spin) > STILL ||
        struck->inverse_mass < LEAST_MASS * striker->inverse_mass)
        return;
    island->blow = vl_scale(vl_rows_of(island, c)->linear, side ? 1 : -1);
    if (!is_backed(world, struck->slot)) return;
    const vl_indices *group = vl_group_begin(world);
    vl_group_add(world, struck->slot);
    if (!vl_group_grow(world, down_stack, MOST_BODIES)) return;
    for (uint32_t i = 0; i < group->count; i++)
        vl_toi_open_body(world, vl_toi_add_body(world, group->items[i]));
    vl_toi_open_body(world, striker_index);
    island->has_stack = true;
}

void vl_open_stacks(vl_world *world, uint32_t constraint)
{
    const vl_toi_island *island = world->ccd->island;
    if (vl_toi_closing_speed(island, &island->constraints.items[constraint]) < VL_JOLT_SPEED ||
        !vl_may_solve_stack(world))
        return;
    for (int side = 0; side < 2; side++)
        open_stack(world, constraint, side);
}
