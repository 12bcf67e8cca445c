// Piles whose contacts are rigid for a step.
//
// With one pass in a substep, a pile is an elastic solid, and rings when it is jolted. Here the
// passes go on until no contact closes.
#include "world/constraints/momentum.h"
#include "world/islands/island_search.h"
#include "world/solver/wide_contact_solve.h"
#include "world/solver/wide_contact_store.h"

// Passes times batches in a step, each of about 0.3 microseconds. A solution may use half of what
// is left.
static const double BUDGET = 3e5;

// What a solution may leave undone, as an acceleration of the whole pile, m/s^2.
static const double TOLERANCE = 1;

// An impact takes two solutions: one closes its gap, and the next stops it.
enum { JOLTS_IN_A_ROW = 2 };

enum { MOST_IMPULSES = VL_MAX_MANIFOLD_POINTS + 5 };

typedef struct vl_rigid_batch {
    vl_wide_contact *contact;
    wide *impulses[MOST_IMPULSES];
    unsigned count;
    wide first[MOST_IMPULSES], previous[MOST_IMPULSES]; ///< Before the solution, and the last pass.
    wide closings[VL_MAX_MANIFOLD_POINTS];              ///< What each point is allowed, m/s.
    wide slop;                                          ///< vl_contact_slop()
} vl_rigid_batch;

/// Its velocities, at the same two moments.
typedef struct vl_rigid_body {
    vl_f32x8 first, previous;
    vl_f32x8 *velocity;
    uint32_t index;
} vl_rigid_body;

static vl_rigid_batch *batches_end(const vl_rigid_piles *piles)
{
    return piles->batches.items + piles->batches.count;
}

static vl_rigid_body *bodies_end(const vl_rigid_piles *piles)
{
    return piles->bodies.items + piles->bodies.count;
}

static const vl_indices *indices_of(const vl_solver *solver)
{
    return &solver->world->body_work->island_search->rigid;
}

void vl_rigid_reserve(vl_solver *solver)
{
    vl_arena *arena = solver->world->scratch;
    vl_array_resize(arena, &solver->rigid.batches, vl_rigid_partition(solver)->batches.count);
    vl_array_resize(arena, &solver->rigid.bodies, indices_of(solver)->count);
    solver->rigid.jolts = 0;
}

static void list_impulses(vl_rigid_batch *b, vl_wide_contact *c)
{
    b->contact = c;
    b->count = 0;
    for (unsigned i = 0; i < c->point_count; i++)
        b->impulses[b->count++] = &c->points[i].impulse;
    for (unsigned k = 0; k < 2; k++) {
        b->impulses[b->count++] = &c->sliding.impulses[k];
        if (c->rolls) b->impulses[b->count++] = &c->rolling.impulses[k];
    }
    if (wide_twists(c)) b->impulses[b->count++] = &c->twist_impulse;
}

static void make_rigid(const vl_solver *solver, const vl_batch *batch, vl_rigid_batch *b)
{
    const vl_start_state *states = solver->world->body_work->start_states.items;
    for (unsigned lane = 0; lane < VL_LANES; lane++) {
        const unsigned from = lane < batch->count ? lane : 0;
        batch->manifolds[from]->sag_offset = batch->manifolds[from]->frequency = 0;
        b->slop[lane] = (float)vl_contact_slop(states[batch->bodies[0][from] - 1].min_extent);
    }
}

void vl_rigid_prepare(vl_solver *solver)
{
    vl_rigid_piles *piles = &solver->rigid;
    vl_partition *partition = vl_rigid_partition(solver);
    if (piles->batches.count == 0) return;
    for (uint32_t i = 0; i < piles->batches.count; i++)
        make_rigid(solver, vl_batch_at(partition, i), &piles->batches.items[i]);
    vl_partition_prepare(solver, partition);
    vl_wide_contact *c = partition->wides;
    for (uint32_t i = 0; i < piles->batches.count; i++, c = wide_after(c))
        list_impulses(&piles->batches.items[i], c);
    piles->mass = 0;
    piles->bodies.count = 0;
    for (uint32_t i = 0; i < indices_of(solver)->count; i++) {
        const uint32_t index = indices_of(solver)->items[i];
        if (solver->roles.items[index] == VL_ROLE_NONE) continue;
        piles->bodies.items[piles->bodies.count++] =
            (vl_rigid_body){.velocity = &solver->bodies.items[index].velocity, .index = index};
        piles->mass += 1 / solver->masses.items[index].inverse_mass;
    }
    piles->passes_left = (uint32_t)vl_min(solver->world->body_work->island_search->rigid_passes,
                                          BUDGET / piles->batches.count);
}

// Along the normal.
VL_LANES_INLINE wide load_of(const vl_wide_contact *c)
{
    wide load = c->points[0].impulse;
    for (unsigned i = 1; i < c->point_count; i++)
        load += c->points[i].impulse;
    return load;
}

VL_LANES_INLINE void visit_points(const vl_rigid_batch *b, unsigned count)
{
    vl_wide_contact *c = b->contact;
    wide_pair pair = wide_load_pair(c, VELOCITY);
    normal_block p;
    WIDE_EACH(i, count) p.speeds[i] = b->closings[i];
    solve_friction(c, &pair, solve_normal(c, &pair, &p, count, false));
    wide_store_pair(c, VELOCITY, &pair);
}

VL_LANES_INLINE void visit(const vl_rigid_batch *b)
{
    b->contact->point_count == 1 ? visit_points(b, 1) : visit_points(b, VL_MAX_MANIFOLD_POINTS);
}

// Velocities are linear in the impulses, so the same momentum keeps the two in step.
VL_LANES_INLINE vl_pass_sums pass(const vl_rigid_piles *piles, float momentum)
{
    for (vl_rigid_body *body = piles->bodies.items; body < bodies_end(piles); body++) {
        const vl_f32x8 now = *body->velocity;
        *body->velocity += (now - body->previous) * momentum;
        body->previous = now;
    }
    wide residual = wide_of(0), slope = wide_of(0);
    for (vl_rigid_batch *b = piles->batches.items; b < batches_end(piles); b++) {
        const vl_wide_contact *c = b->contact;
        const wide previous = load_of(c);
        for (unsigned k = 0; k < b->count; k++) {
            const wide now = *b->impulses[k];
            *b->impulses[k] += (now - b->previous[k]) * momentum;
            b->previous[k] = now;
        }
        const wide guess = load_of(c);
        visit(b);
        const wide load = load_of(c);
        const wide speed = (load - guess) * (c->inverse_masses[0] + c->inverse_masses[1]);
        residual += speed * (load - guess);
        slope += speed * (load - previous);
    }
    for (uint32_t i = piles->batches.count; i-- > 0;)
        visit(&piles->batches.items[i]);
    return (vl_pass_sums){wide_sum(residual), wide_sum(slope)};
}

VL_LANES_INLINE void converge(vl_rigid_piles *piles, float h, uint32_t spare_passes)
{
    for (vl_momentum m = {0};; piles->passes_left--) {
        const vl_pass_sums made = pass(piles, (float)m.share);
        vl_momentum_update(&m, made);
        if (vl_has_converged(&m, made, piles->mass, TOLERANCE * h) ||
            piles->passes_left <= spare_passes)
            return;
    }
}

// Rounding would set points against each other, so a gap of a fraction of the slop counts as none.
VL_LANES_INLINE void begin_solution(const vl_solver *solver, bool last)
{
    const vl_rigid_piles *piles = &solver->rigid;
    for (vl_rigid_batch *b = piles->batches.items; b < batches_end(piles); b++) {
        vl_wide_contact *c = b->contact;
        if (c->conveys && !last) advance_belts(c, solver->h);
        for (unsigned k = 0; k < b->count; k++)
            b->first[k] = b->previous[k] = *b->impulses[k];
        for (unsigned i = 0; i < c->point_count; i++) {
            const wide gap = c->points[i].gap;
            b->closings[i] =
                allowed_closing(wide_if_less(gap, b->slop / 4, wide_of(0), gap), solver->h, last);
        }
    }
    for (vl_rigid_body *body = piles->bodies.items; body < bodies_end(piles); body++)
        body->first = body->previous = *body->velocity;
}

// Whether the solution has stopped far more than the pile's weight would call for.
VL_LANES_INLINE bool is_jolt(const vl_solver *solver)
{
    const vl_rigid_piles *piles = &solver->rigid;
    wide growth = wide_of(0), most = wide_of(0);
    for (vl_rigid_batch *b = piles->batches.items; b < batches_end(piles); b++) {
        for (unsigned i = 0; i < b->contact->point_count; i++)
            growth += *b->impulses[i] - 1.5F * b->first[i];
    }
    for (vl_rigid_body *body = piles->bodies.items; body < bodies_end(piles); body++) {
        most = wide_max(most, wide_abs(*body->velocity - body->first));
    }
    const double fall = vl_length(solver->world->air.gravity) * solver->h;
    return wide_sum(growth) > 0 &&
           vl_length(vl_linear_part(&most)) > VL_JOLT_SPEED / 2 + 1.5 * fall;
}

// The impulses from before a jolt are a far better start for the next substep than its own.
VL_LANES_INLINE void forget_jolt(const vl_solver *solver)
{
    const vl_rigid_piles *piles = &solver->rigid;
    for (vl_rigid_batch *b = piles->batches.items; b < batches_end(piles); b++) {
        b->contact->total += load_of(b->contact);
        for (unsigned k = 0; k < b->count; k++)
            *b->impulses[k] = b->first[k];
        b->contact->total -= load_of(b->contact);
    }
    for (vl_rigid_body *body = piles->bodies.items; body < bodies_end(piles); body++) {
        const vl_f32x8 gain = *body->velocity - body->first;
        vl_solver_discount(solver, body->index, &gain);
    }
}

// The `last` is for the velocities with which the step ends.
VL_LANES_INLINE void solve_piles(vl_solver *solver, bool last)
{
    vl_rigid_piles *piles = &solver->rigid;
    begin_solution(solver, last);
    converge(piles, solver->h, last ? 0 : piles->passes_left / 2);
    piles->jolts =
        (last || piles->jolts < JOLTS_IN_A_ROW) && is_jolt(solver) ? piles->jolts + 1 : 0;
    if (piles->jolts > 0) forget_jolt(solver);
}

VL_LANES_DISPATCH(solve, solve_piles, (vl_solver * solver, bool last), (solver, last))

// Overlaps are undone by moving the bodies, which gives them no speed.
VL_LANES_INLINE void mend(vl_rigid_batch *b, float h)
{
    vl_wide_contact *c = b->contact;
    wide_pair shifts = wide_load_pair(c, SHIFT);
    follow_gaps(c, &shifts, c->point_count);
    normal_block p;
    wide least = wide_of(0), sum = wide_of(0);
    for (unsigned i = 0; i < c->point_count; i++) {
        p.speeds[i] =
            wide_max(c->points[i].gap + b->slop, wide_of(-VL_MAX_DEPENETRATION_SPEED * h));
        p.impulses[i] = wide_of(0);
        least = wide_min(least, p.speeds[i]);
    }
    if (c->crushes || !vl_sign_bits(&least)) return;
    if (c->point_count == 1)
        p.impulses[0] = impulse_alone(c, &p, 0, false);
    else
        descend(c, &p, false);
    for (unsigned i = 0; i < c->point_count; i++) {
        wide_apply_angular(&shifts, &c->points[i].jacobian, p.impulses[i]);
        sum += p.impulses[i];
    }
    wide_apply_linear(&shifts, c, wide_scale(c->normal, sum));
    wide_store_pair(c, SHIFT, &shifts);
    follow_gaps(c, &shifts, c->point_count);
    c->biased_total += sum;
}

VL_LANES_INLINE void relax_piles(vl_solver *solver, bool last)
{
    const vl_rigid_piles *piles = &solver->rigid;
    for (vl_rigid_batch *b = piles->batches.items; b < batches_end(piles); b++)
        mend(b, solver->h);
    if (last) solve(solver, true);
    for (vl_rigid_batch *b = piles->batches.items; b < batches_end(piles); b++)
        b->contact->total += load_of(b->contact);
}

VL_LANES_DISPATCH(relax, relax_piles, (vl_solver * solver, bool last), (solver, last))

void vl_rigid_solve(vl_solver *solver)
{
    if (solver->rigid.batches.count > 0) solve(solver, false);
}

void vl_rigid_relax(vl_solver *solver, bool last)
{
    if (solver->rigid.batches.count > 0) relax(solver, last);
}

void vl_rigid_store(vl_solver *solver)
{
    for (uint32_t i = 0; i < solver->rigid.batches.count; i++)
        store_batch(solver, vl_rigid_partition(solver), i, solver->rigid.batches.items[i].contact,
                    true);
}
