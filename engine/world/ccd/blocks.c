#include "world/ccd/blocks.h"

#include "world/ccd/impulses.h"

enum { MOST_BODIES = 8000 };

// A block is stopped as a whole by what has this share of its mass.
static const double LEAST_SHARE = 0.25;

static bool is_undisturbed(const vl_world *world, uint32_t slot)
{
    return vl_ccd_path_version(world, slot) == 0;
}

// In a heap this soon gives up, which is what makes it cheap to try at each impact.
static vl_link_choice through_block(vl_world *world, uint32_t slot, uint32_t other,
                                    const vl_contact *contact)
{
    if (!contact) return VL_GIVE_UP;
    if (!contact->touching || !vl_is_movable(world, other)) return VL_SKIP_LINK;
    const bool as_one = contact->restitution == 0 && is_undisturbed(world, other) &&
                        vl_distance(vl_body_at(world, slot)->velocity,
                                    vl_body_at(world, other)->velocity) <= VL_JOLT_SPEED;
    if (as_one) return VL_FOLLOW_LINK;
    return vl_toi_find_body(world, other) ? VL_SKIP_LINK : VL_GIVE_UP; // That one strikes it.
}

// Makes it the group. False if it is none, or has more than `most` bodies.
static bool find_block(vl_world *world, uint32_t slot, double most)
{
    const vl_indices *group = vl_group_begin(world);
    vl_group_add(world, slot);
    return is_undisturbed(world, slot) &&
           vl_group_grow(world, through_block, (uint32_t)vl_min(most, MOST_BODIES)) &&
           group->count >= VL_BLOCK_BODIES;
}

// The striker's mass, with all that moves with it, in those of the struck body. A kinematic one
// that does the running reaches only as many as its size suggests.
static double strength_of(vl_world *world, const vl_toi_body *striker, const vl_toi_body *struck)
{
    if (striker->movable) {
        find_block(world, striker->slot, VL_BLOCK_BODIES);
        const bool is_block = world->ccd->group.slots.count > VL_BLOCK_BODIES;
        return is_block ? INFINITY : struck->inverse_mass / striker->inverse_mass;
    }
    if (vl_length(struck->before.velocity) > VL_JOLT_SPEED) return INFINITY;
    const double sizes =
        vl_body_at(world, striker->slot)->max_extent / vl_body_at(world, struck->slot)->max_extent;
    return sizes * sizes * sizes;
}

static void open_block(vl_world *world, uint32_t constraint, int side)
{
    vl_toi_island *island = world->ccd->island;
    const vl_toi_constraint *c = &island->constraints.items[constraint];
    const vl_toi_body *struck = vl_toi_body_at(island, c, side);
    if (!struck->movable || struck->in_block || !is_undisturbed(world, struck->slot)) return;
    const double most = strength_of(world, vl_toi_body_at(island, c, !side), struck) / LEAST_SHARE;
    if (most < VL_BLOCK_BODIES || !find_block(world, struck->slot, most)) return;
    const vl_indices *group = &world->ccd->group.slots;
    for (uint32_t i = 0; i < group->count; i++) {
        const uint32_t index = vl_toi_add_body(world, group->items[i]);
        island->bodies.items[index].in_block = true;
        vl_toi_open_body(world, index);
    }
    island->has_block = island->is_whole = true;
}

bool vl_open_blocks(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->impacts.count; i++) {
        const uint32_t index = island->impacts.items[i].constraint;
        const vl_toi_constraint *constraint = &island->constraints.items[index];
        if (constraint->restitution > 0 || vl_toi_closing_speed(island, constraint) < VL_JOLT_SPEED)
            continue;
        for (int side = 0; side < 2; side++)
            open_block(world, index, side);
    }
    return island->has_block;
}
