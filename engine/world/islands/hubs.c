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

// Lists the other body of the walk's contact, if it is loose, touches and has not lent yet. A scale
// of 0 marks it.
static bool list_lender(const vl_world *world, vl_island_search *search, const vl_contact_walk *w)
{
    const vl_body *body = vl_body_at(world, w->other);
    if (w->contact->manifold_count == 0 || w->contact->needs_ccd || !vl_body_is_awake(body) ||
        body->first_joint != VL_NONE || vl_row_min(vl_manifolds_of(w->contact)->gaps) > VL_PART_GAP)
        return false;
    const uint32_t index = vl_solver_index(world, w->other);
    if (search->loans.items[index].scale != 1) return false;
    search->loans.items[index].scale = 0;
    *vl_array_push(world->scratch, &search->lenders) = index;
    return true;
}

// Whether the other body lies on this one, at under 60 degrees.
static bool is_borne(const vl_world *world, const vl_contact_walk *w)
{
    if (w->contact->manifold_count == 0) return false;
    const vl_vec3 normal = vl_vec3_of(vl_manifolds_of(w->contact)->normal),
                  down = world->air.gravity;
    return (w->contact->bodies[0] == w->other ? 2 : -2) * vl_dot(normal, down) > vl_length(down);
}

// From the hub's centre to where a lender's weight is to act on it: straight under that one's
// centre, or as near as the hub reaches.
static vl_vec3 arm_for(const vl_world *world, uint32_t index, uint32_t lender)
{
    const vl_vec3 centre = centre_of(world, index),
                  down = vl_direction_or(world->air.gravity, VL_ZERO);
    const vl_aabb box = vl_box_of(vl_listed_body(world, index));
    const vl_vec3 under = vl_add(centre, vl_reject(vl_sub(centre_of(world, lender), centre), down));
    return vl_sub(vl_lowest(vl_highest(under, box.low), box.high), centre);
}

// The borrowed mass has not had the push that a script has given the hub.
static void share_push(const vl_world *world, const vl_indices *lenders, uint32_t index,
                       double mass)
{
    vl_body *hub = vl_listed_body(world, index);
    vl_vec3 velocity = VL_ZERO, spin = VL_ZERO;
    for (uint32_t i = 0; i < lenders->count; i++) {
        const vl_body *lender = vl_listed_body(world, lenders->items[i]);
        const vl_vec3 arm = vl_sub(centre_of(world, index), centre_of(world, lenders->items[i]));
        const double share = 1 / (lender->inverse_mass * mass);
        velocity =
            vl_add_scaled(velocity, vl_add(lender->velocity, vl_cross(lender->spin, arm)), share);
        spin = vl_add_scaled(spin, lender->spin, share);
    }
    const double own = 1 / vl_loan_of(world, index).scale;
    vl_body_state *start = &world->body_work->start_states.items[index - 1].start;
    start->velocity = hub->velocity = vl_lerp(velocity, hub->velocity, own);
    start->spin = hub->spin = vl_lerp(spin, hub->spin, own);
}

// The soft solver does not know that joints hold a hub up, and would let a pile rock on it. So such
// a one borrows from all that it bears.
static void list_lenders(const vl_world *world, vl_island_search *search, const vl_body *hub)
{
    const bool is_jointed = hub->first_joint != VL_NONE;
    search->lenders.count = 0;
    for (vl_contact_walk w = vl_contacts_of(world, hub->slot); vl_next_contact(world, &w);)
        if (!is_jointed || is_borne(world, &w)) list_lender(world, search, &w);
    for (uint32_t i = 0; is_jointed && i < search->lenders.count; i++) {
        const uint32_t slot = vl_listed_body(world, search->lenders.items[i])->slot;
        for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
            if (is_borne(world, &w)) list_lender(world, search, &w);
    }
}

static void borrow(const vl_world *world, vl_island_search *search, uint32_t index)
{
    const vl_body *hub = vl_listed_body(world, index);
    const vl_indices *lenders = &search->lenders;
    vl_loan *loans = search->loans.items;
    loans[index].scale = 0;
    list_lenders(world, search, hub);
    double others = 0;
    vl_vec3 moment = VL_ZERO;
    for (uint32_t i = 0; i < lenders->count; i++) {
        const double mass = 1 / vl_listed_body(world, lenders->items[i])->inverse_mass;
        others += mass;
        moment = vl_add_scaled(moment, arm_for(world, index, lenders->items[i]), mass);
    }
    const double excess = others - MOST_RATIO / hub->inverse_mass;
    const double share = excess > 0 ? excess / ((1 + MOST_RATIO) * others) : 0;
    for (uint32_t i = 0; i < lenders->count; i++)
        loans[lenders->items[i]].scale = 1 - share;
    loans[index] = (vl_loan){1 + share * others * hub->inverse_mass,
                             vl_scale(vl_cross(moment, world->air.gravity), share)};
    if (hub->solver.pushed && share > 0) share_push(world, lenders, index, others);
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
