// A light body that bears many, like a pallet, is thrown about by each in turn. Passes then
// converge so slowly that warm starting makes them diverge. So, within the soft solver, such a hub
// borrows some mass from each body that touches it. The whole keeps its mass and its weight, so
// this shows only while those bodies speed up or slow down against the hub.
#include "world/islands/island_search.h"
#include "world/solver/solver.h"

// Those bodies are left with up to so many times the hub's mass. They are stable up to about 5.
static const double MOST_RATIO = 4;

// The solver index of the other body, or 0 if it has nothing to lend.
static uint32_t lender_of(const vl_solver *solver, const vl_contact_walk *w)
{
    const vl_body *body = vl_body_at(solver->world, w->other);
    if (w->contact->manifold_count == 0 || w->contact->needs_ccd || !vl_body_is_awake(body) ||
        body->first_joint != VL_NONE)
        return 0;
    const uint32_t index = vl_solver_index(solver->world, w->other);
    return solver->loans.items[index].scale == 1 ? index : 0;
}

static void borrow(const vl_solver *solver, uint32_t index)
{
    const vl_world *world = solver->world;
    const uint32_t slot = world->state->bodies->moving.items[index - 1];
    const vl_start_state *states = world->body_work->start_states.items;
    const double own = 1 / vl_body_at(world, slot)->inverse_mass;
    double others = 0;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
        if (lender_of(solver, &w)) others += 1 / vl_body_at(world, w.other)->inverse_mass;
    if (others <= MOST_RATIO * own) return;

    const double share = (others - MOST_RATIO * own) / ((1 + MOST_RATIO) * others);
    vl_vec3 moment = VL_ZERO;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        const uint32_t lender = lender_of(solver, &w);
        if (lender == 0) continue;
        const vl_vec3 arm = vl_sub(states[lender - 1].start.centre, states[index - 1].start.centre);
        moment = vl_add_scaled(moment, arm, share / vl_body_at(world, w.other)->inverse_mass);
        solver->loans.items[lender].scale = 1 - share;
    }
    solver->loans.items[index] =
        (vl_loan){1 + share * others / own, vl_cross(moment, world->air.gravity)};
}

void vl_hubs_borrow(vl_solver *solver)
{
    const vl_world *world = solver->world;
    const vl_indices *hubs = &world->body_work->island_search->hubs;
    vl_array_resize(world->scratch, &solver->loans, hubs->count > 0 ? solver->bodies.count : 0);
    for (uint32_t i = 0; i < solver->loans.count; i++)
        solver->loans.items[i] = VL_NO_LOAN;
    for (uint32_t i = 0; i < hubs->count; i++)
        if (solver->loans.items[hubs->items[i]].scale == 1) borrow(solver, hubs->items[i]);
}
