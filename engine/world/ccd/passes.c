#include "world/ccd/passes.h"

#include "world/ccd/blocks.h"

enum { ROUGH_PASSES = 8, FINE_PASSES = 64, MAX_PASSES = 512, MAX_ROW_VISITS = 1 << 15 };
enum { PASSES_PER_SEARCH = 8, WALL_PASSES = 16 };
enum { MOST_DIRECT = 128 }; // Bodies.

#define FINE_TOLERANCE 1e-9    ///< As VL_ROUGH_TOLERANCE.
#define OVERLAP_TOLERANCE 1e-6 ///< m
#define MAX_SEARCH_STEP 1e6

/// One number for each of a constraint's two bodies.
typedef double both __attribute__((vector_size(16)));

typedef struct both3 {
    both x, y, z;
} both3;

/// What passes work on, apart from the bodies so that it can stay in registers. The first body's
/// velocities are negated, so that a row treats the two alike.
typedef struct motion {
    both3 velocity, spin;
    both inverse_mass;
} motion;

static inline both3 pair_up(vl_vec3 first, vl_vec3 second)
{
    return (both3){{first.x, second.x}, {first.y, second.y}, {first.z, second.z}};
}

static inline vl_vec3 side_of(both3 v, int side)
{
    return (vl_vec3){v.x[side], v.y[side], v.z[side]};
}

static inline both dot(both3 a, both3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline both3 add_scaled(both3 a, both3 b, both scale)
{
    return (both3){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

static inline motion motion_of(const vl_toi_island *island, const vl_toi_constraint *constraint)
{
    const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                      *b = vl_toi_body_at(island, constraint, 1);
    return (motion){pair_up(vl_neg(a->velocity), b->velocity),
                    pair_up(vl_neg(a->spin), b->spin),
                    {a->inverse_mass, b->inverse_mass}};
}

static inline void put_back(vl_toi_island *island, const vl_toi_constraint *constraint,
                            const motion *m)
{
    vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                *b = vl_toi_body_at(island, constraint, 1);
    a->velocity = vl_neg(side_of(m->velocity, 0));
    a->spin = vl_neg(side_of(m->spin, 0));
    b->velocity = side_of(m->velocity, 1);
    b->spin = side_of(m->spin, 1);
}

static inline double rate_of(const motion *m, const vl_toi_row *row)
{
    const both rate = dot(pair_up(row->linear, row->linear), m->velocity) +
                      dot(pair_up(row->angular[0], row->angular[1]), m->spin);
    return rate[0] + rate[1];
}

static inline void apply_impulse(motion *m, vl_toi_row *row, double impulse)
{
    row->impulse += impulse;
    m->velocity =
        add_scaled(m->velocity, pair_up(row->linear, row->linear), m->inverse_mass * impulse);
    m->spin = add_scaled(m->spin, pair_up(row->turn[0], row->turn[1]), (both){impulse, impulse});
}

void vl_row_apply_impulse(vl_toi_island *island, const vl_toi_constraint *constraint,
                          vl_toi_row *row, double impulse)
{
    if (impulse == 0) return;
    motion m = motion_of(island, constraint);
    apply_impulse(&m, row, impulse);
    put_back(island, constraint, &m);
}

// These return whether they changed a rate by more than `tolerance`.

static inline bool relax_row(motion *m, vl_toi_row *row, double tolerance)
{
    const double wanted = row->impulse - (rate_of(m, row) + row->slack) * row->mass;
    row->change = vl_max(wanted, row->least) - row->impulse;
    if (row->change == 0) return false;
    apply_impulse(m, row, row->change);
    return fabs(row->change) > tolerance * row->mass;
}

static inline bool relax_friction(motion *m, vl_toi_row rows[2], double most, double tolerance)
{
    rows[0].change = rows[1].change = 0;
    if (most == 0 && rows[0].impulse == 0 && rows[1].impulse == 0) return false;
    double wanted[2];
    for (int i = 0; i < 2; i++)
        wanted[i] = rows[i].impulse - (rate_of(m, &rows[i]) + rows[i].slack) * rows[i].mass;
    const double square = wanted[0] * wanted[0] + wanted[1] * wanted[1];
    const double scale = square > most * most ? most / sqrt(square) : 1;
    for (int i = 0; i < 2; i++) {
        rows[i].slipping = scale < 1;
        rows[i].change = wanted[i] * scale - rows[i].impulse;
        apply_impulse(m, &rows[i], rows[i].change);
    }
    return fabs(rows[0].change) + fabs(rows[1].change) > tolerance * rows[0].mass;
}

static bool relax_constraint(vl_toi_island *island, const vl_toi_constraint *constraint,
                             bool with_friction, double tolerance)
{
    motion m = motion_of(island, constraint);
    vl_toi_row *rows = vl_rows_of(island, constraint);
    const uint32_t stride = constraint->joint == VL_NONE ? 3 : 1;
    bool changed = false;
    for (uint32_t i = 0; i < constraint->row_count && with_friction && constraint->friction > 0;
         i += 3)
        changed |=
            relax_friction(&m, &rows[i + 1], constraint->friction * rows[i].impulse, tolerance);
    for (uint32_t i = 0; i < constraint->row_count; i += stride)
        changed |= relax_row(&m, &rows[i], tolerance);
    put_back(island, constraint, &m);
    return changed;
}

// Chooses those of its constraints that wait. `chosen` has room for them.
static void wake_constraints(vl_toi_island *island, uint32_t toi_body)
{
    vl_toi_body *body = &island->bodies.items[toi_body];
    if (!body->has_waiting) return;
    body->has_waiting = false;
    for (uint32_t i = body->first_constraint; i != VL_NONE;
         i = vl_toi_next_constraint(island, i, toi_body)) {
        vl_toi_constraint *constraint = &island->constraints.items[i];
        if (constraint->waits_in != island->solution) continue;
        constraint->waits_in = 0;
        vl_clear_impulses(island, constraint);
        VL_ASSERT(island->chosen.count < island->chosen.capacity);
        island->chosen.items[island->chosen.count++] = i;
    }
}

static bool relax_chosen(vl_toi_island *island, bool with_friction, double tolerance)
{
    bool changed = false;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        island->work += constraint->row_count;
        if (!relax_constraint(island, constraint, with_friction, tolerance)) continue;
        changed = true;
        wake_constraints(island, constraint->bodies[0]);
        wake_constraints(island, constraint->bodies[1]);
    }
    return changed;
}

// If not all can be met, walls come first: better into another body than out of the world.
static void favour_walls(vl_toi_island *island, double tolerance)
{
    bool changed = true;
    for (int pass = 0; pass < WALL_PASSES && changed; pass++) {
        changed = false;
        for (uint32_t i = 0; i < island->chosen.count; i++) {
            const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
            if (vl_is_wall(island, constraint))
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
        vl_row_coupling(&sum, &sum,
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
        const motion m = motion_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            if (rows[k].change != 0 && !rows[k].slipping)
                slope += rows[k].change * (rate_of(&m, &rows[k]) + rows[k].slack);
    }
    return slope;
}

static void repeat_pass(vl_toi_island *island, double times)
{
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        motion m = motion_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            if (rows[k].change != 0) apply_impulse(&m, &rows[k], rows[k].change * times);
        put_back(island, constraint, &m);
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
            if (rows[k].change < 0 && !vl_is_friction_row(constraint, k))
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

static bool suits_direct_solver(const vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    if (island->has_stack && vl_may_solve_stack(world)) return true;
    if (vl_direct_solver_fails(world)) return false;
    return island->is_whole ||
           (!island->in_pile && !island->is_rough && island->bodies.count <= MOST_DIRECT);
}

// If the usual passes do not finish it, the direct solver does; but in a pile, only what is still
// far out is worth more work.
static void make_passes(const vl_world *world, double closing, bool fine, bool jointed)
{
    vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->chosen.count; i++)
        share_out(island, vl_chosen_constraint(island, i));
    const int usual = fine ? FINE_PASSES : ROUGH_PASSES;
    const double early = closing * (fine ? FINE_TOLERANCE : VL_ROUGH_TOLERANCE);
    const double late = vl_max(closing * VL_ROUGH_TOLERANCE, island->negligible);
    for (int pass = 1, most = usual; pass <= most; pass++) {
        const uint64_t work = island->work;
        if (!relax_chosen(island, true, pass < usual ? early : late) && pass > 1) break;
        const double rows = (double)(island->work - work); // They grow as constraints wake.
        most = (int)vl_clamp(MAX_ROW_VISITS / rows, usual, MAX_PASSES);
        if (pass == usual - 1 && !jointed && suits_direct_solver(world) &&
            vl_solve_directly(world, false))
            break;
        if (pass % PASSES_PER_SEARCH == 0 && pass + PASSES_PER_SEARCH <= most) line_search(island);
    }
}

// Passes are quickest for a few contacts, and for a pile.
void vl_relax(const vl_world *world, double closing, bool fine)
{
    vl_toi_island *island = world->ccd->island;
    const bool jointed = has_chosen_joint(island);
    fine &= !island->is_rough;
    const bool is_block = island->has_block && island->chosen.count >= VL_BLOCK_BODIES;
    if ((jointed || is_block) && vl_solve_directly(world, false)) return;
    if (!jointed || island->structures.all.count == 0) make_passes(world, closing, fine, jointed);
    if (island->chosen.count > 1)
        favour_walls(island, closing * (fine ? FINE_TOLERANCE : VL_ROUGH_TOLERANCE));
}

void vl_relax_overlaps(const vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    if (has_chosen_joint(island) && vl_solve_directly(world, true)) return;
    for (int pass = 0; pass < ROUGH_PASSES; pass++)
        if (!relax_chosen(island, false, OVERLAP_TOLERANCE)) return;
    favour_walls(island, OVERLAP_TOLERANCE);
}
