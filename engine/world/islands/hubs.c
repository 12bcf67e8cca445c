#include "world/islands/hubs.h"

#include "world/islands/loan_slips.h"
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
    *vl_array_push(world->scratch, &search->lenders) = (vl_lender){w->other, body->velocity};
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

// From the hub's centre to where it has a lender's mass: at that one's centre, but no further aside
// than the hub reaches.
static vl_vec3 arm_for(const vl_world *world, const vl_body *hub, const vl_body *lender)
{
    const vl_vec3 centre = vl_centre_of(hub), down = vl_direction_or(world->air.gravity, VL_ZERO);
    const vl_vec3 arm = vl_sub(vl_centre_of(lender), centre), aside = vl_reject(arm, down);
    const vl_aabb box = vl_box_of(hub);
    const vl_vec3 within = vl_lowest(vl_highest(vl_add(centre, aside), box.low), box.high);
    return vl_add(vl_sub(arm, aside), vl_sub(within, centre));
}

// The soft solver does not know that joints hold a hub up, and would let a pile rock on it. So such
// a one borrows from all that it bears.
static void list_lenders(const vl_world *world, vl_island_search *search, const vl_body *hub)
{
    const bool is_jointed = hub->first_joint != VL_NONE;
    const uint32_t first = search->lenders.count;
    for (vl_contact_walk w = vl_contacts_of(world, hub->slot); vl_next_contact(world, &w);)
        if (!is_jointed || is_borne(world, &w)) list_lender(world, search, &w);
    for (uint32_t i = first; is_jointed && i < search->lenders.count; i++) {
        for (vl_contact_walk w = vl_contacts_of(world, search->lenders.items[i].slot);
             vl_next_contact(world, &w);)
            if (is_borne(world, &w)) list_lender(world, search, &w);
    }
}

// One that outweighs the rest is no part of a crowd. Its loan would be large, and far from where it
// is.
static void drop_dominant_lender(const vl_world *world, vl_island_search *search, uint32_t first)
{
    double total = 0;
    for (uint32_t i = first; i < search->lenders.count; i++)
        total += 1 / vl_body_at(world, search->lenders.items[i].slot)->inverse_mass;
    for (uint32_t i = first; i < search->lenders.count; i++) {
        const uint32_t slot = search->lenders.items[i].slot;
        if (total * vl_body_at(world, slot)->inverse_mass >= 2) continue;
        search->loans.items[vl_solver_index(world, slot)].scale = 1;
        vl_array_swap_remove(&search->lenders, i);
        return;
    }
}

// A point mass's moments about the hub's axes, over the hub's own.
static vl_vec3 relative_moments(const vl_mat3 *root, vl_vec3 arm)
{
    const vl_vec3 x = vl_cross(root->x, arm), y = vl_cross(root->y, arm),
                  z = vl_cross(root->z, arm);
    return (vl_vec3){vl_dot(x, x), vl_dot(y, y), vl_dot(z, z)};
}

static vl_vec3 inverse_roots(vl_vec3 v)
{
    return (vl_vec3){1 / sqrt(v.x), 1 / sqrt(v.y), 1 / sqrt(v.z)};
}

static void borrow(const vl_world *world, vl_island_search *search, uint32_t index)
{
    const vl_body *hub = vl_listed_body(world, index);
    const uint32_t first = search->lenders.count;
    vl_loan *loans = search->loans.items;
    loans[index].scale = 0;
    list_lenders(world, search, hub);
    drop_dominant_lender(world, search, first);
    const vl_mat3 root = vl_body_inertia_root(hub, hub->pose.rotation);
    double others = 0;
    vl_vec3 moment = VL_ZERO, inertia = VL_ZERO;
    for (uint32_t i = first; i < search->lenders.count; i++) {
        const vl_body *lender = vl_body_at(world, search->lenders.items[i].slot);
        const double mass = 1 / lender->inverse_mass;
        const vl_vec3 arm = arm_for(world, hub, lender);
        others += mass;
        moment = vl_add_scaled(moment, arm, mass);
        inertia = vl_add_scaled(inertia, relative_moments(&root, arm), mass);
    }
    const double excess = others - MOST_RATIO / hub->inverse_mass;
    const double share = excess > 0 ? excess / ((1 + MOST_RATIO) * others) : 0;
    const vl_vec3 ones = {1, 1, 1};
    for (uint32_t i = first; i < search->lenders.count; i++)
        loans[vl_solver_index(world, search->lenders.items[i].slot)] =
            (vl_loan){1 - share, vl_scale(ones, 1 / sqrt(1 - share)), VL_ZERO};
    loans[index] = (vl_loan){1 + share * others * hub->inverse_mass,
                             inverse_roots(vl_add_scaled(ones, inertia, share)),
                             vl_scale(vl_cross(moment, world->air.gravity), share)};
    if (share == 0) return;
    const vl_borrower borrower = {hub->slot, first, search->lenders.count - first, share};
    *vl_array_push(world->scratch, &search->borrowers) = borrower;
    vl_make_up_slip(world, &borrower, &loans[index]);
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

void vl_end_loan(const vl_world *world, uint32_t slot)
{
    vl_island_search *search = world->body_work->island_search;
    const uint32_t index = vl_solver_index(world, slot);
    if (vl_loan_of(world, index).scale == 1) return;
    search->loans.items[index] = VL_NO_LOAN;
    for (uint32_t i = 0; i < search->borrowers.count; i++)
        if (search->borrowers.items[i].slot == slot) search->borrowers.items[i].share = 0;
}

vl_loan vl_loan_of(const vl_world *world, uint32_t index)
{
    const vl_island_search *search = world->body_work->island_search;
    return index < search->loans.count ? search->loans.items[index] : VL_NO_LOAN;
}
