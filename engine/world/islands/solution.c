#include "world/islands/solution.h"

#include <string.h>

void vl_see_at_end(vl_island_body *body, bool moving)
{
    body->centre = body->end.centre;
    body->known_velocity = moving ? body->end.velocity : VL_ZERO;
    body->known_spin = moving ? body->end.spin : VL_ZERO;
    if (body->node == 0) return;
    body->root = body->isotropic ? body->start_root
                                 : vl_root_with_loan(body->body, &body->loan, body->end.rotation);
}

bool vl_place_constraints(vl_island *island, bool measure)
{
    const bool open = vl_place_joints(island, measure);
    return vl_place_contacts(island) || open;
}

// The air resists what constraints do to a body as it does any other force, or a parachute would
// bear less than its drag. Their last forces stand for the coming ones. The system does not know of
// that, and would take the forces on a parachute for far too strong a guess.
static void warm_start(vl_island *island)
{
    bool is_resisted = false;
    for (uint32_t i = 1; i < island->bodies.count; i++)
        is_resisted |= vl_island_body_at(island, i)->resistance.e[0] * island->h > 0.5;
    if (is_resisted)
        vl_system_add_impulses(&island->system, island->system.velocities.items);
    else
        vl_system_warm_start(&island->system);
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        if (vl_vec6_dot(&body->resistance, &body->resistance) == 0) continue;
        vl_vec6 *velocity = vl_unknowns_of(island, body);
        for (unsigned k = 0; k < 6; k++) {
            const double share = vl_faded_time(body->resistance.e[k], island->h) / island->h;
            velocity->e[k] += (velocity->e[k] - body->unconstrained.e[k]) * (share - 1);
        }
    }
}

static bool solve_rows(vl_island *island, vl_stage stage)
{
    vl_system_clear(&island->system);
    bool whole = vl_add_joint_rows(island, stage);
    if (stage != VL_STAGE_START && !island->mends_joints_alone)
        whole &= vl_add_contact_rows(island, stage);
    const uint32_t first_damper = island->system.rows.count;
    vl_add_tension_rows(island, stage);
    if (stage == VL_STAGE_MEAN) warm_start(island);
    island->system.fineness = stage == VL_STAGE_MEND ? island->exactness : island->leverage;
    island->outcome = vl_system_solve(&island->system);
    if (stage != VL_STAGE_MEND) vl_keep_dampers_passive(island, first_damper);
    return whole;
}

// Whether the end has more energy than the start or the means, with all that could have driven it.
static bool end_has_gained(const vl_island *island)
{
    static const double MARGIN = 1.02, CALM = 0.1; // m/s
    const vl_system *system = &island->system;
    const double end =
        vl_system_energy(system, system->velocities.items) - system->mass * CALM * CALM / 2;
    double most = vl_system_energy(system, island->first_velocities.items), start = 0;
    if (end <= MARGIN * most) return false;
    for (uint32_t i = 1; i < island->bodies.count; i++)
        start += vl_vec6_dot(&island->bodies.items[i].scaled, &island->bodies.items[i].scaled) / 2;
    most = vl_max(most, start);
    for (const vl_row *row = system->rows.items; row < system->rows.items + system->rows.count;
         row++)
        most += fabs(row->target * row->impulse);
    return end > MARGIN * most;
}

// A corner that lands as the substep ends has borne nothing in its means.
//
// The means of a wedged body have great impulses that nearly cancel. Taken back along rows that
// have turned since, they would fling it. Then they stand, and its velocities are only projected.
static void solve_end(vl_island *island)
{
    enum { MOST_TRIES = 3 };
    vl_system *system = &island->system;
    const size_t size = system->velocities.count * sizeof(vl_vec6);
    vl_array_resize(island->arena, &island->first_velocities, system->velocities.count);
    memcpy(island->first_velocities.items, system->velocities.items, size);
    solve_rows(island, VL_STAGE_END);
    for (int tries = 1; tries < MOST_TRIES && !island->in_crowd && island->outcome == VL_SOLVED &&
                        vl_move_centres_of_pressure(island);
         tries++) {
        memcpy(system->velocities.items, island->first_velocities.items, size);
        island->keeps_pressures = true;
        solve_rows(island, VL_STAGE_END);
        island->keeps_pressures = false;
    }
    if (!end_has_gained(island)) return;
    memcpy(system->velocities.items, island->first_velocities.items, size);
    for (vl_row *row = system->rows.items; row < system->rows.items + system->rows.count; row++)
        row->impulse = vl_clamp(0, row->lower, row->upper);
    island->outcome = vl_system_solve(system);
}

bool vl_island_solve_stage(vl_island *island, vl_stage stage)
{
    if (stage == VL_STAGE_MEND) return solve_rows(island, stage);
    if (stage == VL_STAGE_END)
        solve_end(island);
    else
        solve_rows(island, stage);
    vl_read_joint_rows(island, stage);
    if (stage != VL_STAGE_START) vl_read_contact_rows(island, stage);
    return true;
}

void vl_take_end_velocities(vl_island *island)
{
    for (uint32_t i = 1; i < island->bodies.count && !island->held; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        const vl_vec6 *scaled = vl_unknowns_of(island, body);
        island->held = !isfinite(vl_vec6_dot(scaled, scaled) + body->end.rotation.w) ||
                       !vl_is_finite(body->end.centre);
    }
    if (island->held) return;
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        if (body->node == 0) continue;
        const vl_vec6 *scaled = vl_unknowns_of(island, body);
        body->end.velocity = vl_scale(vl_vec6_linear(scaled), body->linear_root);
        body->end.spin = vl_mat3_apply(&body->root, vl_vec6_angular(scaled));
    }
    vl_carry_members(island);
}

static void begin_answer(vl_island *island, double h)
{
    island->h = h;
    vl_begin_contacts(island);
    vl_gather_pushed_members(island);
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        vl_see_at_end(body, true);
        if (body->node > 0) *vl_unknowns_of(island, body) = vl_scaled_velocities(body, &body->end);
    }
}

void vl_project_end_velocities(vl_island *island)
{
    vl_system_clear(&island->system);
    vl_add_joint_rows(island, VL_STAGE_END);
    vl_add_contact_rows(island, VL_STAGE_END);
    vl_system_solve(&island->system);
    vl_take_end_velocities(island);
}

void vl_island_try_push(vl_island *island, double h)
{
    if (island->held) return;
    begin_answer(island, h);
    island->is_trying = true;
    vl_project_end_velocities(island);
    island->is_trying = false;
}

void vl_island_answer_push(vl_island *island, double h)
{
    if (island->held) return;
    begin_answer(island, h);
    vl_island_solve_stage(island, VL_STAGE_END);
    vl_take_end_velocities(island);
    if (island->held) return;
    for (uint32_t i = 1; i < island->bodies.count; i++)
        vl_island_body_at(island, i)->start = vl_island_body_at(island, i)->end;
    vl_resample_joints(island);
}
