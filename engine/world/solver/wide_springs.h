// The springs of eight manifolds: how stiff they are, and the offsets that make up for their sag.
#pragma once

#include "world/solver/wide_contact.h"

static const float MAX_SAG_OFFSET = 0.1F; // m

VL_LANES_INLINE wide damped_pace(const vl_wide_contact *c)
{
    return 2 * VL_CONTACT_DAMPING + c->pace;
}

/// The speed that a spring asks for, for each metre by which it is pressed in, 1/s.
VL_LANES_INLINE wide bias_rate(const vl_solver *solver, const vl_wide_contact *c)
{
    return c->pace / (damped_pace(c) * solver->h);
}

/// How far a point's spring gives for each m/s by which its impulse would open it, s.
VL_LANES_INLINE wide give_of(const vl_solver *solver, const vl_wide_contact *c)
{
    return solver->h / (c->pace * c->pace);
}

/// How far the springs of a manifold give under its present load, weighted by what each point
/// bears.
VL_LANES_INLINE wide sag_of(const vl_solver *solver, const vl_wide_contact *c)
{
    wide speeds = wide_of(0), load = wide_of(TINY);
    for (unsigned i = 0; i < c->point_count; i++) {
        const wide_point *point = &c->points[i];
        speeds += point->impulse * (point->impulse * point->inverse_mass);
        load += point->impulse;
    }
    return speeds / load * give_of(solver, c);
}

// They are as stiff as their own bodies need, whatever substeps others have asked for.
VL_LANES_INLINE wide pace_for(const vl_solver *solver, const vl_wide_contact *c, wide rate)
{
    const wide most =
        VL_PACE_AGAINST_FIXED + c->is_dynamic * (VL_PACE_BETWEEN_DYNAMIC - VL_PACE_AGAINST_FIXED);
    return most * wide_min(wide_max(rate, wide_of(solver->least_rate)) * solver->h, wide_of(1));
}

// A spring that grew stiffer while it was compressed would gain energy, so it keeps its force. One
// that grows softer keeps its steady force.
VL_LANES_INLINE wide refit_sag_offset(const vl_wide_contact *c, wide offset, const wide4 *gaps,
                                      wide last_pace)
{
    const wide ratio = wide_if_less(wide_of(0), last_pace, last_pace / c->pace, wide_of(1));
    const wide least = wide_min(wide_min(gaps->v.x, gaps->v.y), wide_min(gaps->v.z, gaps->w));
    const wide sag = wide_if_less(ratio, wide_of(1), offset - least, offset);
    return offset + (ratio * ratio - 1) * wide_max(sag, wide_of(0));
}

// In a heap the gaps cannot all close. Offsets that tried would wind its forces up until it
// slipped, again and again.
VL_LANES_INLINE wide leeway_in_heap(wide inverse_size, wide sag)
{
    static const float MOST = 4e-4F; // m
    static const float OF_SIZE = 4e-3F, OF_SAG = 0.2F;
    return wide_min(OF_SIZE / inverse_size, wide_of(MOST)) + OF_SAG * sag;
}

/// `asked` is a vl_solver_springs, and `last` the manifold's `total`, `sag_offset` and `frequency`.
VL_LANES_INLINE void prepare_springs(const vl_solver *solver, vl_wide_contact *c,
                                     const wide4 *asked, const wide4 *gaps, wide3 last)
{
    c->pace = pace_for(solver, c, asked->v.x);
    const wide sag = sag_of(solver, c);
    c->sag_offset = wide_min(refit_sag_offset(c, last.y, gaps, last.z * solver->h), 2 * sag);
    c->leeway = asked->v.z * leeway_in_heap(asked->v.y, sag);
    // The limit on its push must leave it able to bear its load.
    c->max_push =
        wide_min(asked->w + 2 * sag * bias_rate(solver, c), wide_of(VL_MAX_DEPENETRATION_SPEED));
}

// A light body under a heavy one would sink by centimetres. The offset follows the sag slowly, and
// is the same at every point, so that it takes no part in how a stack sways.
VL_LANES_INLINE wide next_sag_offset(const vl_solver *solver, const vl_wide_contact *c)
{
    const wide sag = sag_of(solver, c), depth = sag - c->sag_offset;
    const wide excess = depth - wide_clamp(depth, -c->leeway, c->leeway);
    const wide next = wide_min(c->sag_offset + excess * solver->sag_share, 2 * sag);
    return wide_min(next, wide_of(MAX_SAG_OFFSET));
}

// With this, the springs bear their load just where a rigid solution has left the bodies. That may
// have loaded some of the points that touch, but springs will share it among them all.
VL_LANES_INLINE wide balanced_sag_offset(const vl_solver *solver, const vl_wide_contact *c)
{
    wide least = c->points[0].gap, load = wide_of(0), mass = wide_of(TINY), gaps = wide_of(0);
    for (unsigned i = 1; i < c->point_count; i++)
        least = wide_min(least, c->points[i].gap);
    for (unsigned i = 0; i < c->point_count; i++) {
        const wide_point *point = &c->points[i];
        const wide touching =
            wide_if_less(point->gap - least, wide_of(VL_CONTACT_SLOP), point->mass, wide_of(0));
        load += point->impulse;
        mass += touching;
        gaps += touching * point->gap;
    }
    const wide offset = (load * give_of(solver, c) + gaps) / mass;
    return wide_min(offset, wide_if_less(wide_of(0), load, wide_of(MAX_SAG_OFFSET), wide_of(0)));
}
