#include "world/ccd/end_velocities.h"

#include "world/bodies/contact.h"
#include "world/ccd/impulses.h"
#include "world/ccd/propagation.h"

enum { MAX_FLIGHT_ARCS = 64 };

#define LEAVING (1e3 * VL_MAX_SPEED) ///< The slack of a point that is.

// Sets a body's velocities to those with which it would end the step if nothing held it.
static void let_fall(const vl_world *world, vl_toi_body *toi_body, double rest)
{
    const vl_body *body = vl_body_at(world, toi_body->slot);
    vl_aero_params plain;
    const vl_aero_params *aero = vl_aero_params_of(body, &plain);
    vl_air air = vl_body_air(world, toi_body->slot);
    air.push = vl_add_scaled(air.push, body->force, body->inverse_mass);
    vl_flight_state flight = {VL_ZERO, toi_body->velocity, toi_body->spin};
    flight.spin =
        vl_add_scaled(flight.spin, vl_mat3_apply(&toi_body->inverse_inertia, body->torque), rest);
    vl_arc arc;
    for (int i = 0; i < MAX_FLIGHT_ARCS && rest > 0; i++)
        rest -= vl_flight_advance(aero, &air, &flight, rest, &arc);
    vl_toi_set_velocities(toi_body, flight.velocity, flight.spin);
}

// A point that is parting slowly may fall back, but no further than to where it is. One that is
// leaving is left to CCD when it returns. False if all of them are. Two loose bodies that
// still close may go on doing so: what stopping them did to the boundary would be lost.
static bool set_slack(vl_toi_island *island, const vl_toi_constraint *constraint, double rest)
{
    const bool loose = vl_toi_body_at(island, constraint, 0)->movable &&
                       vl_toi_body_at(island, constraint, 1)->movable;
    bool resting = false;
    for (uint32_t k = 0; k < constraint->row_count; k += 3) {
        vl_toi_row *row = &island->rows.items[constraint->first_row + k];
        const double rate = vl_row_rate(island, constraint, row);
        const bool leaves = rate * rest > VL_PART_GAP;
        row->slack = leaves ? LEAVING : (loose ? fabs(rate) : vl_max(rate, 0));
        resting |= !leaves;
    }
    return resting;
}

bool vl_toi_is_resting(const vl_world *world, const vl_toi_constraint *constraint)
{
    vl_toi_island *island = world->ccd->island;
    return !constraint->broken && constraint->joint == VL_NONE &&
           set_slack(island, constraint, world->dt - island->time);
}

// What falls freely needs no support, and a glide that is cut short would lose momentum.
static bool falls_freely(const vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    for (const vl_toi_body *b = island->bodies.items;
         b < island->bodies.items + island->bodies.count; b++)
        if (b->slot != VL_NONE && !vl_ccd_body_find(world, b->slot)->unsupported) return false;
    return true;
}

// What this does to the bodies on the boundary is forgotten: they are held up by constraints that
// the TOI island lacks.
static void find_supports(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    const double rest = world->dt - island->time;
    bool resting = false;
    for (uint32_t i = 0; i < island->constraints.count; i++) {
        vl_toi_constraint *constraint = &island->constraints.items[i];
        constraint->broken = !vl_toi_is_resting(world, constraint);
        constraint->impulse = constraint->twist = VL_ZERO;
        resting |= !constraint->broken;
    }
    if (!resting || falls_freely(world)) return;
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        vl_toi_body *toi_body = &island->bodies.items[i];
        if (!toi_body->movable) continue;
        const vl_body *body = vl_body_at(world, toi_body->slot);
        if (toi_body->substepped)
            vl_toi_set_velocities(toi_body, toi_body->after.velocity, toi_body->after.spin);
        else if (toi_body->opened)
            let_fall(world, toi_body, rest);
        else
            vl_toi_set_velocities(toi_body, body->velocity, body->spin);
    }
    vl_choose_constraints(world, true);
    vl_solve_chosen(world, false, 0);
    for (uint32_t i = 0; i < island->constraints.count; i++) {
        const vl_toi_constraint *constraint = &island->constraints.items[i];
        if (vl_is_zero(constraint->impulse) && vl_is_zero(constraint->twist)) continue;
        vl_toi_body_at(island, constraint, 0)->supported =
            vl_toi_body_at(island, constraint, 1)->supported = true;
    }
}

/// Whether a manifold's `total` impulse in the step says nothing of the next.
typedef bool staleness(const vl_world *world, double total, double impulse);

// The solver would start from such loads, and spring their bodies apart.
static void forget_loads(const vl_world *world, staleness *is_stale)
{
    const vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->constraints.count; i++) {
        const vl_toi_constraint *constraint = &island->constraints.items[i];
        const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                          *b = vl_toi_body_at(island, constraint, 1);
        // The island solver keeps the forces of its own contacts.
        const bool is_soft = island->is_carried ? !a->substepped || !b->substepped
                                                : !a->substepped && !b->substepped;
        if (!a->opened || !b->opened || a->slot == VL_NONE || !is_soft) continue;
        const uint32_t index = vl_contact_find(world, a->slot, b->slot);
        if (index == VL_NONE) continue;
        vl_contact *contact = vl_contact_at(world, index);
        for (unsigned k = 0; k < contact->manifold_count; k++) {
            vl_contact_manifold *manifold = &vl_manifolds_of(contact)[k];
            if (is_stale(world, manifold->total, vl_length(constraint->impulse)))
                vl_forget_forces(manifold);
        }
    }
}

// By the impulse with which it now supports, over the rest of the step.
static bool is_lifted(const vl_world *world, double total, double impulse)
{
    static const double LIFTED = 0.1; // What is left of it.
    return impulse * world->dt <= LIFTED * total * (world->dt - world->ccd->island->time);
}

void vl_toi_find_supports(vl_world *world)
{
    find_supports(world);
    forget_loads(world, is_lifted);
}

// The soft solver has had the same blow as the impact, and is left with its force.
static bool is_same_blow(const vl_world *world, double total, double impulse)
{
    (void)world;
    return total < 4 * impulse && impulse < 4 * total;
}

// One on the boundary has been nudged already. One that is only jostled off its supports goes on
// being borne, since they go on bearing it.
static void foresee_end(const vl_world *world, vl_toi_body *b)
{
    const vl_body *body = vl_body_at(world, b->slot);
    const bool was_free = vl_ccd_body_find(world, b->slot)->unsupported;
    b->supported |= !was_free && vl_toi_surface_gain(world, b) * world->dt < body->min_extent;
    if (!b->opened)
        vl_toi_set_velocities(b, body->velocity, body->spin);
    else if (!b->substepped && was_free)
        let_fall(world, b, world->dt - world->ccd->island->time);
    else
        vl_toi_set_velocities(b,
                              vl_add(body->velocity, vl_sub(b->after.velocity, b->before.velocity)),
                              vl_add(body->spin, vl_sub(b->after.spin, b->before.spin)));
    b->initial = (vl_velocities){b->velocity, b->spin};
}

// What has made two bodies part is not to be taken back.
static void keep_contact(const vl_world *world, vl_toi_constraint *constraint)
{
    vl_toi_island *island = world->ccd->island;
    constraint->broken = !vl_toi_is_resting(world, constraint);
    if (constraint->broken) return;
    vl_toi_body_at(island, constraint, 0)->supported =
        vl_toi_body_at(island, constraint, 1)->supported = true;
    vl_toi_row *rows = vl_rows_of(island, constraint);
    for (uint32_t k = 0; k < constraint->row_count; k += 3)
        if (constraint->restitution > 0 || rows[k].slack == LEAVING) rows[k].least = rows[k].total;
}

// Its rows are those of the present, which the velocities at the end do not fit.
static void keep_joint(const vl_toi_island *island, const vl_toi_constraint *constraint)
{
    vl_toi_row *rows = vl_rows_of(island, constraint);
    for (uint32_t k = 0; k < constraint->row_count; k++)
        rows[k].slack = -vl_row_rate(island, constraint, &rows[k]);
}

// A body that gets no glide has its share at once.
static void take_revision(vl_world *world, vl_toi_body *b)
{
    const vl_vec3 velocity = vl_sub(b->velocity, b->initial.velocity);
    const vl_vec3 spin = vl_sub(b->spin, b->initial.spin);
    if (b->substepped) {
        b->after.velocity = vl_add(b->after.velocity, velocity);
        b->after.spin = vl_add(b->after.spin, spin);
    } else if (!b->opened && !(vl_is_zero(velocity) && vl_is_zero(spin))) {
        vl_ccd_nudge(world, b->slot, world->ccd->island->time, velocity, spin);
    }
}

// The impacts may have stopped what the solver was going to stop anyway, so their impulses are
// solved again at the end's velocities.
void vl_toi_revise_forces(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    if (island->has_stack || island->has_block) forget_loads(world, is_same_blow);
    vl_toi_constraint *first = island->constraints.items, *end = first + island->constraints.count;
    for (vl_toi_constraint *c = first; c < end; c++)
        if (c->joint == VL_NONE) keep_contact(world, c);
    for (uint32_t i = 0; i < island->bodies.count; i++)
        if (island->bodies.items[i].movable) foresee_end(world, &island->bodies.items[i]);
    for (const vl_toi_constraint *c = first; c < end; c++)
        if (c->joint != VL_NONE) keep_joint(island, c);
    vl_choose_constraints(world, true);
    vl_revise_solution(world);
    for (uint32_t i = 0; i < island->bodies.count; i++)
        if (island->bodies.items[i].movable) take_revision(world, &island->bodies.items[i]);
}
