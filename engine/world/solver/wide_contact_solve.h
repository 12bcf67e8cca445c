// One visit to a batch of manifolds: their normal impulses, and then their friction.
#pragma once

#include "world/solver/wide_contact.h"

enum { DESCENTS = 2 };

/// The points of eight manifolds, as a problem of their own: to find impulses, none negative, at
/// which each point that has one is left with a speed of zero.
typedef struct normal_block {
    wide speeds[VL_MAX_MANIFOLD_POINTS]; ///< Of opening, with the bias.
    wide shares[VL_MAX_MANIFOLD_POINTS]; ///< What a spring gives of a rigid impulse.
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
        wide_clamp(fall / wide_max(curvature, wide_of(TINY)), wide_of(0), wide_of(1));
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

// The gaps follow the bodies to first order. Unlike rotating the anchors, that is right for
// whatever rolls, however fast.
VL_LANES_INLINE void follow_gaps(vl_wide_contact *c, const wide_pair *shifts, unsigned count)
{
    const wide opened = wide_dot(c->normal, wide_sub(shifts->b.linear, shifts->a.linear));
    WIDE_EACH(i, count)
    {
        wide_point *point = &c->points[i];
        point->gap = point->first_gap + opened +
                     wide_angular_speed(&point->jacobian, &shifts->a, &shifts->b);
    }
}

// How fast a point may close. One that is still apart when the step ends gets no impulse; the next
// step remeasures it.
VL_LANES_INLINE wide allowed_closing(wide gap, float h, bool last)
{
    const wide speed = wide_max(gap, wide_of(0)) * (1 / h);
    return last ? wide_if_less(gap, wide_of(VL_TOUCH_GAP), speed, wide_of(VL_NO_POINT)) : speed;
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
    const wide impulse = wide_clamp(c->twist_impulse - c->twist_mass * speed, -limit, limit);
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
