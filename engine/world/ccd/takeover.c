#include "world/ccd/takeover.h"

#include "world/islands/island_search.h"

// rad in a step, by which an impact or its path changes a body's turning.
static const double WHIP = 0.1;

static bool whips(const vl_world *world, const vl_toi_body *b)
{
    const vl_body *body = vl_body_at(world, b->slot);
    if (!b->opened || body->first_joint == VL_NONE) return false;
    const double struck = vl_turning_travel(body, b->before.rotation, vl_toi_gain(b).spin);
    const double foreseen =
        vl_turning_travel(body, b->before.rotation, vl_sub(body->spin, b->before.spin));
    return vl_max(struck, foreseen) * world->dt > WHIP * body->max_extent;
}

static bool is_on_mechanism(const vl_world *world, uint32_t slot)
{
    const vl_island_search *search = world->body_work->island_search;
    const uint32_t index = vl_solver_index(world, slot);
    return index < search->settings.count && (search->settings.items[index] & VL_ON_MECHANISM);
}

static vl_link_choice through_pile(vl_world *world, uint32_t slot, uint32_t other,
                                   const vl_contact *contact)
{
    (void)slot, (void)contact;
    return vl_is_carried(vl_body_at(world, other)) ? VL_FOLLOW_LINK : VL_SKIP_LINK;
}

static void take_over(vl_world *world, uint32_t slot)
{
    vl_ccd_body_of(world, slot); // It notes which solver has made the present path.
    vl_body *body = vl_body_at(world, slot);
    body->solver.carried = false;
    body->solver.island = VL_IN_ISLAND;
    vl_end_loan(world, slot);
}

bool vl_take_over_pile(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    if (!island->is_carried || world->ccd->in_trial) return false;
    const vl_indices *group = vl_group_begin(world);
    bool any_whips = false, any_borne = false;
    for (const vl_toi_body *b = island->bodies.items;
         b < island->bodies.items + island->bodies.count; b++) {
        if (!b->movable || b->slot == VL_NONE) continue;
        any_whips |= whips(world, b);
        any_borne |= is_on_mechanism(world, b->slot);
        if (vl_is_carried(vl_body_at(world, b->slot))) vl_group_add(world, b->slot);
    }
    if (!any_whips || !any_borne) return false;
    vl_group_grow(world, through_pile, UINT32_MAX);
    for (uint32_t i = 0; i < group->count; i++)
        take_over(world, group->items[i]);
    island->is_carried = false;
    vl_toi_weigh_again(world);
    return true;
}
