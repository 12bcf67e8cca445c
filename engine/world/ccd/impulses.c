// Projected Gauss-Seidel on rigid rows, with Poisson's restitution: the impulse that ends the
// compression is given again, times e, as the bodies spring apart. Unlike a target velocity, that
// stays right when friction, joints and several points share one impact.
#include "world/ccd/impulses.h"

enum { ROUGH_PASSES = 8, FINE_PASSES = 64, MAX_PASSES = 512, MAX_ROW_VISITS = 1 << 15 };
enum { PASSES_PER_SEARCH = 8, WALL_PASSES = 16 };
enum { MOST_DIRECT = 128 }; // Bodies.

// Of the fastest closing, the change of rate at which passes stop.
#define FINE_TOLERANCE 1e-9
#define ROUGH_TOLERANCE 1e-3
#define OVERLAP_TOLERANCE 1e-6 ///< m
#define MAX_SEARCH_STEP 1e6

static bool is_friction(const vl_toi_constraint *constraint, uint32_t row)
{
    return constraint->joint == VL_NONE && row % 3 != 0;
}

// The change in the rate of `b` from a unit impulse along `a`.
static double coupling(const vl_toi_row *a, const vl_toi_row *b, double inverse_mass)
{
    return inverse_mass * vl_dot(a->linear, b->linear) + vl_dot(a->turn[0], b->angular[0]) +
           vl_dot(a->turn[1], b->angular[1]);
}

void vl_toi_prepare_constraint(vl_toi_island *island, const vl_toi_constraint *constraint)
{
    const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                      *b = vl_toi_body_at(island, constraint, 1);
    const double inverse_mass = a->inverse_mass + b->inverse_mass;
    vl_toi_row *rows = vl_rows_of(island, constraint);
    for (uint32_t i = 0; i < constraint->row_count; i++) {
        rows[i].turn[0] = vl_mat3_apply(&a->inverse_inertia, rows[i].angular[0]);
        rows[i].turn[1] = vl_mat3_apply(&b->inverse_inertia, rows[i].angular[1]);
        double inverse_effective_mass = coupling(&rows[i], &rows[i], inverse_mass);
        if (is_friction(constraint, i) && i % 3 == 2) {
            // The two share the least mass of any direction, so that friction opposes the slip.
            const double first = coupling(&rows[i - 1], &rows[i - 1], inverse_mass);
            const double cross = coupling(&rows[i - 1], &rows[i], inverse_mass);
            const double spread = (first - inverse_effective_mass) / 2;
            inverse_effective_mass =
                (first + inverse_effective_mass) / 2 + sqrt(spread * spread + cross * cross);
            rows[i - 1].mass = inverse_effective_mass > 0 ? 1 / inverse_effective_mass : 0;
        }
        rows[i].mass = inverse_effective_mass > 1e-200 ? 1 / inverse_effective_mass : 0;
    }
}

/// What passes work on, apart from the bodies so that it can stay in registers.
typedef struct motion {
    vl_vec3 velocity, spin;
    double inverse_mass;
} motion;

static inline motion motion_of(const vl_toi_body *toi_body)
{
    return (motion){toi_body->velocity, toi_body->spin, toi_body->inverse_mass};
}

static inline void put_back(vl_toi_body *toi_body, const motion *m)
{
    toi_body->velocity = m->velocity;
    toi_body->spin = m->spin;
}

static inline double rate_of(const motion *a, const motion *b, const vl_toi_row *row)
{
    return vl_dot(row->linear, vl_sub(b->velocity, a->velocity)) +
           vl_dot(row->angular[1], b->spin) - vl_dot(row->angular[0], a->spin);
}

double vl_row_rate(const vl_toi_island *island, const vl_toi_constraint *constraint,
                   const vl_toi_row *row)
{
    const motion a = motion_of(vl_toi_body_at(island, constraint, 0)),
                 b = motion_of(vl_toi_body_at(island, constraint, 1));
    return rate_of(&a, &b, row);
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

static inline void apply_impulse(motion *a, motion *b, vl_toi_row *row, double impulse)
{
    row->impulse += impulse;
    a->velocity = vl_add_scaled(a->velocity, row->linear, -impulse * a->inverse_mass);
    b->velocity = vl_add_scaled(b->velocity, row->linear, impulse * b->inverse_mass);
    a->spin = vl_add_scaled(a->spin, row->turn[0], -impulse);
    b->spin = vl_add_scaled(b->spin, row->turn[1], impulse);
}

void vl_row_apply_impulse(vl_toi_island *island, const vl_toi_constraint *constraint,
                          vl_toi_row *row, double impulse)
{
    if (impulse == 0) return;
    motion a = motion_of(vl_toi_body_at(island, constraint, 0)),
           b = motion_of(vl_toi_body_at(island, constraint, 1));
    apply_impulse(&a, &b, row, impulse);
    put_back(vl_toi_body_at(island, constraint, 0), &a);
    put_back(vl_toi_body_at(island, constraint, 1), &b);
}

// These return whether they changed a rate by more than `tolerance`.

static inline bool relax_row(motion *a, motion *b, vl_toi_row *row, double tolerance)
{
    const double wanted = row->impulse - (rate_of(a, b, row) + row->slack) * row->mass;
    row->change = vl_max(wanted, row->least) - row->impulse;
    if (row->change == 0) return false;
    apply_impulse(a, b, row, row->change);
    return fabs(row->change) > tolerance * row->mass;
}

static inline bool relax_friction(motion *a, motion *b, vl_toi_row rows[2], double most,
                                  double tolerance)
{
    rows[0].change = rows[1].change = 0;
    if (most == 0 && rows[0].impulse == 0 && rows[1].impulse == 0) return false;
    double wanted[2];
    for (int i = 0; i < 2; i++)
        wanted[i] = rows[i].impulse - (rate_of(a, b, &rows[i]) + rows[i].slack) * rows[i].mass;
    const double square = wanted[0] * wanted[0] + wanted[1] * wanted[1];
    const double scale = square > most * most ? most / sqrt(square) : 1;
    for (int i = 0; i < 2; i++) {
        rows[i].slipping = scale < 1;
        rows[i].change = wanted[i] * scale - rows[i].impulse;
        apply_impulse(a, b, &rows[i], rows[i].change);
    }
    return fabs(rows[0].change) + fabs(rows[1].change) > tolerance * rows[0].mass;
}

static bool relax_constraint(vl_toi_island *island, const vl_toi_constraint *constraint,
                             bool with_friction, double tolerance)
{
    motion a = motion_of(vl_toi_body_at(island, constraint, 0)),
           b = motion_of(vl_toi_body_at(island, constraint, 1));
    vl_toi_row *rows = vl_rows_of(island, constraint);
    const uint32_t stride = constraint->joint == VL_NONE ? 3 : 1;
    bool changed = false;
    for (uint32_t i = 0; i < constraint->row_count && with_friction && constraint->friction > 0;
         i += 3)
        changed |=
            relax_friction(&a, &b, &rows[i + 1], constraint->friction * rows[i].impulse, tolerance);
    for (uint32_t i = 0; i < constraint->row_count; i += stride)
        changed |= relax_row(&a, &b, &rows[i], tolerance);
    put_back(vl_toi_body_at(island, constraint, 0), &a);
    put_back(vl_toi_body_at(island, constraint, 1), &b);
    return changed;
}

static bool relax_chosen(vl_toi_island *island, bool with_friction, double tolerance)
{
    bool changed = false;
    for (uint32_t i = 0; i < island->chosen.count; i++)
        changed |=
            relax_constraint(island, vl_chosen_constraint(island, i), with_friction, tolerance);
    return changed;
}

static bool is_wall(const vl_toi_island *island, const vl_toi_constraint *constraint)
{
    return constraint->joint == VL_NONE && !(vl_toi_body_at(island, constraint, 0)->movable &&
                                             vl_toi_body_at(island, constraint, 1)->movable);
}

// If not all can be met, walls come first: better into another body than out of the world.
static void favour_walls(vl_toi_island *island, double tolerance)
{
    bool changed = true;
    for (int pass = 0; pass < WALL_PASSES && changed; pass++) {
        changed = false;
        for (uint32_t i = 0; i < island->chosen.count; i++) {
            const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
            if (is_wall(island, constraint))
                changed |= relax_constraint(island, constraint, false, tolerance);
        }
    }
}

// Loads all the closing points of a contact alike, so that a flat landing starts no spin.
static void share_out(vl_toi_island *island, const vl_toi_constraint *constraint)
{
    if (constraint->joint != VL_NONE || constraint->row_count <= 3) return;
    vl_toi_row *rows = vl_rows_of(island, constraint), sum = {0};
    double wanted = 0;
    for (uint32_t i = 0; i < constraint->row_count; i += 3) {
        const double share = vl_max(-vl_row_rate(island, constraint, &rows[i]) - rows[i].slack, 0);
        rows[i].change = share;
        wanted += share * share;
        sum.linear = vl_add_scaled(sum.linear, rows[i].linear, share);
        for (int side = 0; side < 2; side++) {
            sum.angular[side] = vl_add_scaled(sum.angular[side], rows[i].angular[side], share);
            sum.turn[side] = vl_add_scaled(sum.turn[side], rows[i].turn[side], share);
        }
    }
    const double inverse_effective_mass =
        coupling(&sum, &sum,
                 vl_toi_body_at(island, constraint, 0)->inverse_mass +
                     vl_toi_body_at(island, constraint, 1)->inverse_mass);
    if (!(inverse_effective_mass * MAX_SEARCH_STEP * rows[0].mass > wanted)) return;
    for (uint32_t i = 0; i < constraint->row_count; i += 3)
        vl_row_apply_impulse(island, constraint, &rows[i],
                             rows[i].change * wanted / inverse_effective_mass);
}

// How the energy changes as the latest pass is repeated.
static double slope_of_pass(const vl_toi_island *island)
{
    double slope = 0;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        const vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            if (rows[k].change != 0 && !rows[k].slipping)
                slope +=
                    rows[k].change * (vl_row_rate(island, constraint, &rows[k]) + rows[k].slack);
    }
    return slope;
}

static void repeat_pass(vl_toi_island *island, double times)
{
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            vl_row_apply_impulse(island, constraint, &rows[k], rows[k].change * times);
    }
}

// A heavy body that lands on a light one is slowed by the same little in every pass. A line search
// along the latest pass does all of those at once.
static void line_search(vl_toi_island *island)
{
    double longest = MAX_SEARCH_STEP;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        const vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            if (rows[k].change < 0 && !is_friction(constraint, k))
                longest = vl_min(longest, (rows[k].least - rows[k].impulse) / rows[k].change);
    }
    if (longest < 1) return;
    const double slope = slope_of_pass(island);
    if (!(slope < 0)) return;
    repeat_pass(island, 1);
    const double curvature = slope_of_pass(island) - slope;
    const bool has_end = curvature * MAX_SEARCH_STEP > -slope;
    repeat_pass(island, (has_end ? vl_min(-slope / curvature, longest) : 0) - 1);
}

static bool has_chosen_joint(const vl_toi_island *island)
{
    for (uint32_t i = 0; i < island->chosen.count && island->joints.count > 0; i++)
        if (vl_chosen_constraint(island, i)->joint != VL_NONE) return true;
    return false;
}

static bool suits_direct_solver(const vl_toi_island *island)
{
    return island->is_whole ||
           (!island->in_pile && !island->is_rough && island->bodies.count <= MOST_DIRECT);
}

// Passes are quickest for a few contacts, and for a pile. If the usual ones do not
// finish it, the direct solver does; but in a pile, only what is still far out is worth more work.
static void relax(const vl_world *world, double closing, bool fine)
{
    vl_toi_island *island = world->ccd->island;
    const bool jointed = has_chosen_joint(island);
    fine &= !island->is_rough;
    if (jointed && vl_solve_directly(world, true)) return;
    uint32_t rows = 0;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        share_out(island, vl_chosen_constraint(island, i));
        rows += vl_chosen_constraint(island, i)->row_count;
    }
    const int usual = fine ? FINE_PASSES : ROUGH_PASSES;
    const int most = (int)vl_max(usual, vl_min(MAX_PASSES, (double)MAX_ROW_VISITS / rows));
    const double early = closing * (fine ? FINE_TOLERANCE : ROUGH_TOLERANCE);
    const double late = vl_max(closing * ROUGH_TOLERANCE, island->negligible);
    for (int pass = 1; pass <= most; pass++) {
        const double tolerance = pass < usual ? early : late;
        island->work += rows;
        if (!relax_chosen(island, true, tolerance) && pass > 1) break;
        if (pass == usual - 1 && !jointed && suits_direct_solver(island) &&
            vl_solve_directly(world, true))
            break;
        if (pass % PASSES_PER_SEARCH == 0 && pass + PASSES_PER_SEARCH <= most) line_search(island);
    }
    if (island->chosen.count > 1) favour_walls(island, early);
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
            // What a motor puts in is no gain either, nor a parting that was asked for.
            const bool is_driven =
                constraint->joint != VL_NONE || (k % 3 == 0 && rows[k].slack < 0);
            linear += rows[k].impulse * (rows[k].initial + (is_driven ? rows[k].slack : 0));
            quadratic +=
                rows[k].impulse * (vl_row_rate(island, constraint, &rows[k]) - rows[k].initial);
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
        if (vl_is_zero(row->linear))
            constraint->twist = vl_add_scaled(constraint->twist, row->angular[1], row->impulse);
        constraint->impulse = vl_add_scaled(constraint->impulse, row->linear, row->impulse);
        if (constraint->joint == VL_NONE) row->least = 0;
    }
}

void vl_begin_solution(vl_toi_island *island)
{
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++) {
            rows[k].impulse = rows[k].change = 0;
            rows[k].initial = vl_row_rate(island, constraint, &rows[k]);
        }
    }
}

void vl_end_solution(vl_toi_island *island)
{
    const double scale = harmless_scale(island);
    for (uint32_t i = 0; i < island->chosen.count; i++)
        finish(island, vl_chosen_constraint(island, i), scale);
}

void vl_solve_chosen(const vl_world *world, bool bounce)
{
    vl_toi_island *island = world->ccd->island;
    double closing = 0;
    for (uint32_t i = 0; i < island->chosen.count; i++)
        closing = vl_max(closing, vl_toi_closing_speed(island, vl_chosen_constraint(island, i)));
    if (closing == 0) return;
    vl_begin_solution(island);
    relax(world, closing,
          bounce || (island->has_projectile && (!island->in_pile || island->horizon > 0)));
    if (bounce) {
        spring_apart(island);
        relax(world, closing, bounce);
    }
    vl_end_solution(island);
}

void vl_solve_overlaps(const vl_world *world, double most)
{
    vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        const double share =
            constraint->joint != VL_NONE ? 1 : (is_wall(island, constraint) ? 0.5 : 0);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            rows[k].slack = -vl_min(rows[k].depth, vl_max(most, rows[k].depth * share));
    }
    vl_begin_solution(island);
    if (has_chosen_joint(island) && vl_solve_directly(world, false)) return;
    for (int pass = 0; pass < ROUGH_PASSES; pass++)
        if (!relax_chosen(island, false, OVERLAP_TOLERANCE)) return;
    favour_walls(island, OVERLAP_TOLERANCE);
}
