#include "world/islands/hubs.h"

#include "world/islands/summary.h"

// The lenders are left with up to so many times the hub's mass. They are stable up to about 5.
static const double MOST_RATIO = 4;

// A spring that is given by its frequency or its damping ratio is tuned to the masses that it first
// finds.
static bool awaits_tuning(const vl_world *world, uint32_t slot)
{
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
        if (w.joint->settings.has_spring && !w.joint->tuned &&
            w.joint->settings.spring.frequency + w.joint->settings.spring.damping_ratio > 0)
            return true;
    return false;
}

static vl_vec3 centre_of(const vl_world *world, uint32_t index)
{
    return world->body_work->start_states.items[index - 1].start.centre;
}

// Lists the loose bodies that touch it, or only those `above` it. A scale of 0 marks them.
static void list_lenders(const vl_world *world, vl_island_search *search, uint32_t index,
                         bool above)
{
    for (vl_contact_walk w = vl_contacts_of(world, vl_listed_body(world, index)->slot);
         vl_next_contact(world, &w);) {
        const vl_body *body = vl_body_at(world, w.other);
        if (w.contact->manifold_count == 0 || w.contact->needs_ccd || !vl_body_is_awake(body) ||
            body->first_joint != VL_NONE)
            continue;
        const uint32_t other = vl_solver_index(world, w.other);
        const vl_vec3 rise = vl_sub(centre_of(world, other), centre_of(world, index));
        if (search->loans.items[other].scale != 1 ||
            (above && vl_dot(rise, world->air.gravity) >= 0))
            continue;
        search->loans.items[other].scale = 0;
        *vl_array_push(world->scratch, &search->lenders) = other;
    }
}

// The soft solver does not know that joints hold a hub up, and would let a pile rock on it. So such
// a one borrows from all that it bears.
static void borrow(const vl_world *world, vl_island_search *search, uint32_t index)
{
    const vl_body *hub = vl_listed_body(world, index);
    const vl_indices *lenders = &search->lenders;
    search->lenders.count = 0;
    search->loans.items[index].scale = 0;
    list_lenders(world, search, index, false);
    double others = 0;
    vl_vec3 moment = VL_ZERO;
    for (uint32_t i = 0; i < lenders->count; i++) {
        const uint32_t lender = lenders->items[i];
        const double mass = 1 / vl_listed_body(world, lender)->inverse_mass;
        others += mass;
        moment =
            vl_add_scaled(moment, vl_sub(centre_of(world, lender), centre_of(world, index)), mass);
        if (hub->first_joint != VL_NONE) list_lenders(world, search, lender, true);
    }
    const double excess = others - MOST_RATIO / hub->inverse_mass;
    const double share = excess > 0 ? excess / ((1 + MOST_RATIO) * others) : 0;
    for (uint32_t i = 0; i < lenders->count; i++)
        search->loans.items[lenders->items[i]].scale = 1 - share;
    search->loans.items[index] = (vl_loan){1 + share * others * hub->inverse_mass,
                                           vl_scale(vl_cross(moment, world->air.gravity), share)};
}

void vl_hubs_borrow(const vl_world *world)
{
    vl_island_search *search = world->body_work->island_search;
    vl_array_resize(world->scratch, &search->loans, search->next.count);
    for (uint32_t i = 0; i < search->loans.count; i++)
        search->loans.items[i] = VL_NO_LOAN;
    for (uint32_t i = 0; i < search->hubs.count; i++) {
        const uint32_t index = search->hubs.items[i];
        if (search->loans.items[index].scale == 1 &&
            !awaits_tuning(world, vl_listed_body(world, index)->slot))
            borrow(world, search, index);
    }
}

vl_loan vl_loan_of(const vl_world *world, uint32_t index)
{
    const vl_island_search *search = world->body_work->island_search;
    return index < search->loans.count ? search->loans.items[index] : VL_NO_LOAN;
}
