#include "world/islands/loan_slips.h"

#include "world/islands/summary.h"

static bool is_as_it_began(const vl_world *world, uint32_t slot)
{
    const uint64_t serial = vl_body_serial(world, slot);
    return serial != 0 && serial <= world->step_serial &&
           vl_body_at(world, slot)->motion == VL_DYNAMIC;
}

static vl_loan_slip slip_of(const vl_world *world, const vl_borrower *borrower)
{
    const vl_lender *lenders = &world->body_work->island_search->lenders.items[borrower->first];
    const vl_body_state hub = vl_state_of(vl_body_at(world, borrower->slot));
    vl_loan_slip slip = {.serial = vl_body_serial(world, borrower->slot)};
    for (uint32_t i = 0; i < borrower->count; i++) {
        if (!is_as_it_began(world, lenders[i].slot)) continue;
        const vl_body *lender = vl_body_at(world, lenders[i].slot);
        const vl_vec3 centre = vl_centre_of(lender);
        const vl_vec3 momentum = vl_scale(vl_sub(lenders[i].velocity, vl_velocity_at(&hub, centre)),
                                          borrower->share / lender->inverse_mass);
        slip.linear = vl_add(slip.linear, momentum);
        slip.angular = vl_add(slip.angular, vl_cross(vl_sub(centre, hub.centre), momentum));
    }
    return slip;
}

void vl_make_up_slip(const vl_world *world, const vl_borrower *borrower, const vl_loan *loan)
{
    const vl_bodies *bodies = world->state->bodies;
    vl_loan_slip change = slip_of(world, borrower);
    for (uint32_t i = 0; i < bodies->loan_slips.count; i++) {
        const vl_loan_slip *old = &bodies->loan_slips.items[i];
        if (old->serial != change.serial) continue;
        change.linear = vl_sub(change.linear, old->linear);
        change.angular = vl_sub(change.angular, old->angular);
    }
    vl_body *hub = vl_body_at(world, borrower->slot);
    const vl_mat3 root = vl_root_with_loan(hub, loan, hub->pose.rotation);
    vl_body_state *start = &world->body_work->start_states.items[hub->list_index].start;
    start->velocity = hub->velocity =
        vl_add_scaled(hub->velocity, change.linear, hub->inverse_mass / loan->scale);
    start->spin = hub->spin =
        vl_add(hub->spin, vl_mat3_apply(&root, vl_mat3_apply_transposed(&root, change.angular)));
}

void vl_note_lender_velocities(const vl_world *world)
{
    vl_island_search *search = world->body_work->island_search;
    for (vl_lender *l = search->lenders.items; l < search->lenders.items + search->lenders.count;
         l++)
        l->velocity = vl_body_at(world, l->slot)->velocity;
}

void vl_note_loan_slips(const vl_world *world)
{
    vl_island_search *search = world->body_work->island_search;
    vl_bodies *bodies = world->state->bodies;
    bodies->loan_slips.count = 0;
    for (uint32_t i = 0; i < search->borrowers.count; i++)
        if (is_as_it_began(world, search->borrowers.items[i].slot))
            *vl_array_push(world->arena, &bodies->loan_slips) =
                slip_of(world, &search->borrowers.items[i]);
}
