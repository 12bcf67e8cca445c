// One pass over batches of contacts: the inner loop of the solver.
#include "world/solver/wide_contact.h"

enum { DESCENTS = 2 };

// Bodies that overlap are moved apart no faster than this, m/s.
static const float MAX_DEPENETRATION_SPEED = 2;
static const float SAG_SECONDS = 0.3F;
static const float MAX_SAG_OFFSET = 0.1F; // m
static const float TINY = 1e-30F;

/// The points of eight manifolds, as a problem of their own: to find impulses, none negative, at
/// which each point that has one is left with a speed of zero.
typedef struct normal_block {
    wide speeds[VL_MAX_MANIFOLD_POINTS]; ///< Of opening, with the bias.
    wide shares[VL_MAX_MANIFOLD_POINTS]; ///< As in vl_softness.
    wide impulses[VL_MAX_MANIFOLD_POINTS];
} normal_block;

// What the point's impulse would become if it were the only one to change.
VL_LANES_INLINE wide impulse_alone(const vl_wide_contact *c, const normal_block *p, unsigned i,
                                   bool soft)
{
    wide wanted = p->impulses[i] - c->points[i].mass * p->speeds[i];
    if (soft) wanted *= p->shares[i];
    wanted = wide_max(wanted, wide_of(0));
    return c->crushes ? wide_min(wanted, c->max_impulse) : wanted;
}

// Every point moves towards what it would want alone, all by the one fraction that does most good:
// a step of projected steepest descent. Taking the points in turn would favour the first of them,
// and so spin a box that lands flat and walk a stack sideways.
VL_LANES_INLINE void descend(const vl_wide_contact *c, normal_block *p, bool soft)
{
    wide steps[VL_MAX_MANIFOLD_POINTS], responses[VL_MAX_MANIFOLD_POINTS];
    wide fall = wide_of(0), curvature = wide_of(TINY);
    WIDE_EACH(i, VL_MAX_MANIFOLD_POINTS)
    {
        steps[i] = impulse_alone(c, p, i, soft) - p->impulses[i];
        responses[i] = c->points[i].inverse_mass * steps[i];
        fall -= steps[i] * p->speeds[i];
        if (!soft) continue;
        const wide compliance = responses[i] * (1 / p->shares[i] - 1);
        fall -= compliance * p->impulses[i];
        curvature += compliance * steps[i];
    }
    WIDE_EACH(i, VL_MAX_MANIFOLD_POINTS)
    {
        WIDE_EACH(j, VL_MAX_MANIFOLD_POINTS)
        {
            if (i != j) responses[i] += c->couplings[wide_pair_index(i, j)] * steps[j];
        }
        curvature += responses[i] * steps[i];
    }
    const wide fraction =
        wide_min(wide_max(fall / wide_max(curvature, wide_of(TINY)), wide_of(0)), wide_of(1));
    WIDE_EACH(i, VL_MAX_MANIFOLD_POINTS)
    {
        p->impulses[i] += fraction * steps[i];
        p->speeds[i] += fraction * responses[i];
    }
}

// `p` comes with each point's bias for its speed. Returns the sum of the impulses.
VL_LANES_INLINE wide solve_normal(vl_wide_contact *c, wide_pair *pair, normal_block *p,
                                  unsigned count, bool soft)
{
    wide linear = wide_dot(c->normal, wide_sub(pair->b.linear, pair->a.linear));
    if (c->conveys) linear += c->belt_slip[2];
    WIDE_EACH(i, count)
    {
        p->speeds[i] += linear + wide_angular_speed(&c->points[i].jacobian, &pair->a, &pair->b);
        p->impulses[i] = c->points[i].impulse;
    }
    if (count == 1)
        p->impulses[0] = impulse_alone(c, p, 0, soft);
    else
        WIDE_EACH(round, DESCENTS) descend(c, p, soft);
    wide sum = wide_of(0), change = wide_of(0);
    WIDE_EACH(i, count)
    {
        wide_point *point = &c->points[i];
        wide_apply_angular(pair, &point->jacobian, p->impulses[i] - point->impulse);
        change += p->impulses[i] - point->impulse;
        sum += point->impulse = p->impulses[i];
    }
    wide_apply_linear(pair, c, wide_scale(c->normal, change));
    return sum;
}

VL_LANES_INLINE wide by_side(const vl_wide_contact *c, float dynamic, float fixed)
{
    return fixed + c->is_dynamic * (dynamic - fixed);
}

// A point that is apart may close its gap in this substep, and no more. One that is not is a stiff
// spring.
VL_LANES_INLINE wide solve_biased(const vl_solver *solver, vl_wide_contact *c, wide_pair *pair,
                                  unsigned count)
{
    const vl_softness *dynamic = &solver->between_dynamic, *fixed = &solver->against_fixed;
    const wide zero = wide_of(0), rate = by_side(c, dynamic->rate, fixed->rate);
    const wide share = by_side(c, dynamic->share, fixed->share), at_once = wide_of(1 / solver->h);
    normal_block p;
    WIDE_EACH(i, count)
    {
        const wide gap = c->points[i].gap;
        p.speeds[i] = wide_max(gap * wide_if_less(gap, zero, rate, at_once),
                               wide_of(-MAX_DEPENETRATION_SPEED));
        p.shares[i] = wide_if_less(gap, zero, share, wide_of(1));
    }
    return solve_normal(c, pair, &p, count, true);
}

// The gaps follow the bodies to first order. Unlike rotating the anchors, that is right for
// whatever rolls, however fast.
VL_LANES_INLINE wide solve_relaxed(const vl_solver *solver, vl_wide_contact *c, wide_pair *pair,
                                   unsigned count, bool last)
{
    const wide_motion a = wide_load(c->bodies[0], offsetof(vl_solver_body, shift));
    const wide_motion b = wide_load(c->bodies[1], offsetof(vl_solver_body, shift));
    const wide opened = wide_dot(c->normal, wide_sub(b.linear, a.linear));
    const float at_once = 1 / solver->h;
    normal_block p;
    WIDE_EACH(i, count)
    {
        wide_point *point = &c->points[i];
        point->gap = point->first_gap + opened + wide_angular_speed(&point->jacobian, &a, &b);
        p.speeds[i] = wide_max(point->gap, wide_of(0)) * at_once;
        // A point that is still apart when the step ends gets no impulse; the next step remeasures
        // it.
        if (last)
            p.speeds[i] =
                wide_if_less(point->gap, wide_of(VL_TOUCH_GAP), p.speeds[i], wide_of(VL_NO_POINT));
    }
    return solve_normal(c, pair, &p, count, false);
}

// Stops the two `speeds` with an impulse of at most `limit`, and turns the bodies by its `changes`.
// Returns how much of the impulse that was needed it could give, up to 1.
VL_LANES_INLINE wide solve_disc(wide_disc *disc, wide_pair *pair, const wide speeds[2], wide limit,
                                wide changes[2])
{
    wide wanted[2];
    for (unsigned k = 0; k < 2; k++) {
        const wide speed = speeds[k] + wide_angular_speed(&disc->jacobian[k], &pair->a, &pair->b);
        wanted[k] = disc->impulses[k] - disc->mass * speed;
    }
    const wide size = wide_sqrt(wanted[0] * wanted[0] + wanted[1] * wanted[1]) + TINY;
    const wide share = wide_min(limit, size) / size;
    for (unsigned k = 0; k < 2; k++) {
        changes[k] = wanted[k] * share - disc->impulses[k];
        disc->impulses[k] = wanted[k] * share;
        wide_apply_angular(pair, &disc->jacobian[k], changes[k]);
    }
    return share;
}

VL_LANES_INLINE void solve_twist(vl_wide_contact *c, wide_pair *pair, wide limit)
{
    const wide speed = wide_angular_speed(&c->twist, &pair->a, &pair->b);
    const wide impulse =
        wide_min(wide_max(c->twist_impulse - c->twist_mass * speed, -limit), limit);
    wide_apply_angular(pair, &c->twist, impulse - c->twist_impulse);
    c->twist_impulse = impulse;
}

VL_LANES_INLINE void solve_friction(vl_wide_contact *c, wide_pair *pair, wide normal_impulse)
{
    const wide zero = wide_of(0), one = wide_of(1);
    const wide3 slip = wide_sub(pair->b.linear, pair->a.linear);
    wide speeds[2] = {wide_dot(slip, c->tangents[0]), wide_dot(slip, c->tangents[1])};
    if (c->conveys) speeds[0] += c->belt_slip[0], speeds[1] += c->belt_slip[1];
    wide changes[2];
    const wide held = solve_disc(&c->sliding, pair, speeds, c->friction * normal_impulse, changes);
    wide_apply_linear(pair, c, wide_mix(c->tangents[0], changes[0], c->tangents[1], changes[1]));
    if (!wide_twists(c)) return;
    wide twist_limit = c->twist_radius * normal_impulse;
    if (c->rolls) {
        // A ball meets rolling resistance once it has stopped slipping, and once it has stopped
        // rolling too, the same torque wears down its spin on the spot.
        const wide limit = wide_if_less(held, one, zero, c->rolling_radius * normal_impulse);
        const wide stopped = solve_disc(&c->rolling, pair, (wide[2]){zero, zero}, limit, changes);
        twist_limit += wide_if_less(stopped, one, zero, limit);
    }
    solve_twist(c, pair, twist_limit);
}

VL_LANES_INLINE void advance_belts(vl_wide_contact *c, float h)
{
    WIDE_EACH(k, 3) c->belt_slip[k] += c->belt_gain[k];
    for (unsigned i = 0; i < c->point_count; i++)
        c->points[i].first_gap += c->belt_slip[2] * h;
}

// Friction waits for the relaxing pass, where the load is real and not that of pushing apart.
VL_LANES_INLINE void solve_batches(const vl_solver *solver, vl_partition *partition)
{
    vl_wide_contact *c = partition->wides;
    for (uint32_t position = 0; position < partition->batches.count;
         position++, c = wide_after(c)) {
        wide_prefetch_quarter(c, 0);
        wide_pair pair = wide_load_pair(c);
        wide_prefetch_quarter(c, 1);
        if (c->conveys) advance_belts(c, solver->h);
        c->biased_total += c->point_count == 1
                               ? solve_biased(solver, c, &pair, 1)
                               : solve_biased(solver, c, &pair, VL_MAX_MANIFOLD_POINTS);
        wide_prefetch_quarter(c, 2);
        wide_store_pair(c, &pair);
        wide_prefetch_quarter(c, 3);
    }
}

static void mark_constrained(const vl_solver *solver, uint32_t body)
{
    if (solver->masses.items[body].is_dynamic > 0 && !solver->constrained.items[body])
        solver->constrained.items[body] = true;
}

// How far the springs of a manifold give under its present load, weighted by what each point bears.
VL_LANES_INLINE wide sag_of(const vl_solver *solver, const vl_wide_contact *c)
{
    const vl_softness *dynamic = &solver->between_dynamic, *fixed = &solver->against_fixed;
    wide speeds = wide_of(0), load = wide_of(TINY);
    for (unsigned i = 0; i < c->point_count; i++) {
        const wide_point *point = &c->points[i];
        speeds += point->impulse * (point->impulse * point->inverse_mass);
        load += point->impulse;
    }
    return speeds / load *
           by_side(c, (1 / dynamic->share - 1) / dynamic->rate,
                   (1 / fixed->share - 1) / fixed->rate);
}

// A light body under a heavy one would sink by centimetres. The offset follows the sag slowly, and
// is the same at every point, so that it takes no part in how a stack sways.
VL_LANES_INLINE wide next_sag_offset(const vl_solver *solver, const vl_wide_contact *c,
                                     wide sag_offset)
{
    const float dt = solver->h * (float)solver->substeps;
    const wide sag = sag_of(solver, c);
    const wide next =
        wide_min(sag_offset + (sag - sag_offset) * (dt / (dt + SAG_SECONDS)), 2 * sag);
    return wide_min(next, wide_of(MAX_SAG_OFFSET));
}

VL_LANES_INLINE void store_batch(const vl_solver *solver, vl_partition *partition,
                                 uint32_t position, const vl_wide_contact *c)
{
    const vl_batch *batch = vl_batch_at(partition, position);
    char *manifolds[VL_LANES];

    for (unsigned lane = 0; lane < VL_LANES; lane++)
        manifolds[lane] = (char *)batch->manifolds[lane < batch->count ? lane : 0];
    const wide sag_offset = next_sag_offset(
        solver, c, wide_gather(manifolds, offsetof(vl_contact_manifold, total)).v.y);
    for (unsigned lane = 0; lane < batch->count; lane++) {
        vl_contact_manifold *manifold = batch->manifolds[lane];
        const bool constrained = c->biased_total[lane] + c->total[lane] > 0;
        manifold->total = c->total[lane];
        manifold->sag_offset = sag_offset[lane];
        if (manifold->pending & (constrained | manifold->closed))
            partition->begun.items[partition->begun.count++] = position * VL_LANES + lane;
        if (!constrained) continue;
        mark_constrained(solver, batch->bodies[0][lane]);
        mark_constrained(solver, batch->bodies[1][lane]);
    }

    const float rate = 1 / solver->h;
    wide forces[VL_MAX_MANIFOLD_POINTS] = {0};
    for (unsigned i = 0; i < c->point_count; i++)
        forces[i] = c->points[i].impulse * rate;
    wide_scatter(manifolds, offsetof(vl_contact_manifold, forces),
                 (wide3){forces[0], forces[1], forces[2]}, forces[3]);
    const wide *sliding = c->sliding.impulses, *rolling = c->rolling.impulses;
    wide_scatter(manifolds, offsetof(vl_contact_manifold, sliding),
                 wide_mix(c->tangents[0], sliding[0] * rate, c->tangents[1], sliding[1] * rate),
                 (wide_twists(c) ? c->twist_impulse : wide_of(0)) * rate);
    if (c->rolls)
        wide_scatter(manifolds, offsetof(vl_contact_manifold, rolling),
                     wide_mix(c->tangents[0], rolling[0] * rate, c->tangents[1], rolling[1] * rate),
                     wide_of(0));
}

VL_LANES_INLINE void relax_batches(const vl_solver *solver, vl_partition *partition, bool last)
{
    vl_wide_contact *c = partition->wides;
    for (uint32_t position = 0; position < partition->batches.count;
         position++, c = wide_after(c)) {
        wide_prefetch_quarter(c, 0);
        if (last)
            wide_prefetch_manifolds(partition, position, offsetof(vl_contact_manifold, forces),
                                    offsetof(vl_contact_manifold, normal));
        wide_pair pair = wide_load_pair(c);
        wide_prefetch_quarter(c, 1);
        const wide normal_impulse =
            c->point_count == 1 ? solve_relaxed(solver, c, &pair, 1, last)
                                : solve_relaxed(solver, c, &pair, VL_MAX_MANIFOLD_POINTS, last);
        c->total += normal_impulse;
        wide_prefetch_quarter(c, 2);
        solve_friction(c, &pair, normal_impulse);
        wide_prefetch_quarter(c, 3);
        wide_store_pair(c, &pair);
        if (last) store_batch(solver, partition, position, c);
    }
}

VL_LANES_DISPATCH(solve, solve_batches, (const vl_solver *solver, vl_partition *partition),
                  (solver, partition))
VL_LANES_DISPATCH(relax, relax_batches,
                  (const vl_solver *solver, vl_partition *partition, bool last),
                  (solver, partition, last))

void vl_partition_solve(const vl_solver *solver, vl_partition *partition)
{
    solve(solver, partition);
}

void vl_partition_relax(const vl_solver *solver, vl_partition *partition)
{
    relax(solver, partition, false);
}

void vl_partition_finish(const vl_solver *solver, vl_partition *partition)
{
    relax(solver, partition, true);
}
