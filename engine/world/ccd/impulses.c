// Rigid rows, with Poisson's restitution: the impulse that ends the compression is given again,
// times e, as the bodies spring apart. Unlike a target velocity, that stays right when friction,
// joints and several points share one impact.
#include "world/ccd/impulses.h"

#include "world/ccd/passes.h"

void vl_toi_prepare_constraint(vl_toi_island *island, const vl_toi_constraint *constraint)
{
    const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                      *b = vl_toi_body_at(island, constraint, 1);
    const double inverse_mass = a->inverse_mass + b->inverse_mass;
    vl_toi_row *rows = vl_rows_of(island, constraint);
    for (uint32_t i = 0; i < constraint->row_count; i++) {
        rows[i].turn[0] = vl_mat3_apply(&a->inverse_inertia, rows[i].angular[0]);
        rows[i].turn[1] = vl_mat3_apply(&b->inverse_inertia, rows[i].angular[1]);
        double inverse_effective_mass = vl_row_coupling(&rows[i], &rows[i], inverse_mass);
        if (vl_is_friction_row(constraint, i) && i % 3 == 2) {
            // The two share the least mass of any direction, so that friction opposes the slip.
            const double first = vl_row_coupling(&rows[i - 1], &rows[i - 1], inverse_mass);
            const double cross = vl_row_coupling(&rows[i - 1], &rows[i], inverse_mass);
            const double spread = (first - inverse_effective_mass) / 2;
            inverse_effective_mass =
                (first + inverse_effective_mass) / 2 + sqrt(spread * spread + cross * cross);
            rows[i - 1].mass = inverse_effective_mass > 0 ? 1 / inverse_effective_mass : 0;
        }
        rows[i].mass = inverse_effective_mass > 1e-200 ? 1 / inverse_effective_mass : 0;
    }
}

double vl_toi_closing_speed(const vl_toi_island *island, const vl_toi_constraint *constraint)
{
    const vl_toi_row *rows = vl_rows_of(island, constraint);
    double closing = 0;
    for (uint32_t i = 0; i < constraint->row_count && !constraint->broken;
         i += constraint->joint == VL_NONE ? 3 : 1) {
        const double rate = vl_row_rate(island, constraint, &rows[i]) + rows[i].slack;
        closing = vl_max(closing, rows[i].least == -INFINITY ? fabs(rate) : -rate);
    }
    return closing;
}

// Gives each contact its impulse again, times its restitution, and lets no pass take that back.
static void spring_apart(vl_toi_island *island)
{
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count && constraint->joint == VL_NONE; k += 3) {
            vl_row_apply_impulse(island, constraint, &rows[k],
                                 rows[k].impulse * constraint->restitution);
            rows[k].least = rows[k].impulse;
        }
    }
}

// Impulses P that take the rates from u to u + du do work s P . u + s^2 P . du / 2 when scaled by
// s. Friction and unfinished passes can make that positive; this is the greatest s at which not.
static double harmless_scale(const vl_toi_island *island)
{
    double linear = 0, quadratic = 0;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        const vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++) {
            if (rows[k].impulse == 0) continue;
            const double initial =
                vl_row_rate_at(&rows[k], vl_toi_body_at(island, constraint, 0)->initial,
                               vl_toi_body_at(island, constraint, 1)->initial);
            // What a motor puts in is no gain either, nor a parting that was asked for.
            const bool is_driven =
                constraint->joint != VL_NONE || (k % 3 == 0 && rows[k].slack < 0);
            linear += rows[k].impulse * (initial + (is_driven ? rows[k].slack : 0));
            quadratic += rows[k].impulse * (vl_row_rate(island, constraint, &rows[k]) - initial);
        }
    }
    return quadratic > 0 ? vl_clamp(-2 * linear / quadratic, 0, 1) : 1;
}

static void finish(vl_toi_island *island, vl_toi_constraint *constraint, double scale)
{
    vl_toi_row *rows = vl_rows_of(island, constraint);
    for (uint32_t k = 0; k < constraint->row_count; k++) {
        vl_toi_row *row = &rows[k];
        vl_row_apply_impulse(island, constraint, row, row->impulse * (scale - 1));
        row->total += row->impulse;
        if (vl_is_zero(row->linear))
            constraint->twist = vl_add_scaled(constraint->twist, row->angular[1], row->impulse);
        constraint->impulse = vl_add_scaled(constraint->impulse, row->linear, row->impulse);
        if (constraint->joint == VL_NONE) row->least = 0;
    }
}

static void note_initial_motion(vl_toi_island *island, const vl_toi_constraint *constraint)
{
    for (int side = 0; side < 2; side++) {
        vl_toi_body *toi_body = vl_toi_body_at(island, constraint, side);
        toi_body->initial = (vl_velocities){toi_body->velocity, toi_body->spin};
    }
}

void vl_begin_solution(vl_toi_island *island)
{
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        note_initial_motion(island, vl_chosen_constraint(island, i));
        vl_clear_impulses(island, vl_chosen_constraint(island, i));
    }
}

// A large island is solved again whenever it grows at its rim. So the constraints that hardly close
// wait, and cost nothing unless the impulses reach them.
static void set_aside_slow(vl_toi_island *island, double tolerance)
{
    const uint32_t count = island->chosen.count;
    island->chosen.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        if (vl_toi_closing_speed(island, constraint) > tolerance) {
            island->chosen.items[island->chosen.count++] = island->chosen.items[i];
            continue;
        }
        constraint->waits_in = island->solution;
        note_initial_motion(island, constraint);
        for (int side = 0; side < 2; side++) {
            vl_toi_body *toi_body = vl_toi_body_at(island, constraint, side);
            toi_body->has_waiting = toi_body->movable;
        }
    }
}

void vl_end_solution(vl_toi_island *island)
{
    const double scale = harmless_scale(island);
    for (uint32_t i = 0; i < island->chosen.count; i++)
        finish(island, vl_chosen_constraint(island, i), scale);
}

void vl_solve_chosen(const vl_world *world, bool bounce, double tolerance)
{
    vl_toi_island *island = world->ccd->island;
    island->solution++;
    if (tolerance > 0 && !bounce && island->joints.count == 0) set_aside_slow(island, tolerance);
    double closing = 0;
    for (uint32_t i = 0; i < island->chosen.count; i++)
        closing = vl_max(closing, vl_toi_closing_speed(island, vl_chosen_constraint(island, i)));
    if (closing == 0) return;
    if (bounce) island->speed = vl_max(island->speed, closing);
    closing = vl_max(closing, tolerance / VL_ROUGH_TOLERANCE);
    vl_begin_solution(island);
    vl_relax(world, closing,
             bounce || (island->has_projectile && (!island->in_pile || island->horizon > 0)));
    if (bounce) {
        spring_apart(island);
        vl_relax(world, closing, bounce);
    }
    vl_end_solution(island);
}

static bool may_take_back(const vl_toi_constraint *constraint, const vl_toi_row *rows, uint32_t k)
{
    return rows[k].total != 0 && (constraint->joint != VL_NONE || rows[k - k % 3].least <= 0);
}

// Makes each impulse that may be taken back that share of its total.
static void keep_share(vl_toi_island *island, double share)
{
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            if (may_take_back(constraint, rows, k))
                vl_row_apply_impulse(island, constraint, &rows[k],
                                     share * rows[k].total - rows[k].impulse);
    }
}

// The product of those totals with their rows' rates. It is positive if they have overshot.
static double overshoot_of(const vl_toi_island *island)
{
    double sum = 0;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        const vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            if (may_take_back(constraint, rows, k))
                sum += rows[k].total * (vl_row_rate(island, constraint, &rows[k]) +
                                        (constraint->joint == VL_NONE ? 0 : rows[k].slack));
    }
    return sum;
}

void vl_revise_solution(const vl_world *world)
{
    static const double FINENESS = 0.01; // Of what is negligible.
    vl_toi_island *island = world->ccd->island;
    island->solution++;
    for (uint32_t i = 0; i < island->rows.count; i++) {
        island->rows.items[i].impulse = island->rows.items[i].total;
        island->rows.items[i].change = 0;
    }
    const double with_all = overshoot_of(island);
    if (with_all > 0) {
        keep_share(island, 0);
        const double with_none = overshoot_of(island);
        if (with_none < 0) keep_share(island, with_none / (with_none - with_all));
    }
    vl_relax(world, island->negligible * FINENESS / VL_ROUGH_TOLERANCE, false);
}

void vl_solve_overlaps(const vl_world *world, double most)
{
    vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        const double share =
            constraint->joint != VL_NONE ? 1 : (vl_is_wall(island, constraint) ? 0.5 : 0);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            rows[k].slack = -vl_min(rows[k].depth, vl_max(most, rows[k].depth * share));
    }
    island->solution++;
    vl_begin_solution(island);
    vl_relax_overlaps(world);
}
