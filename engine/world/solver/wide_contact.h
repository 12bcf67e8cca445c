// Eight manifolds as the solver works on them. Impulses are on the second body; the first gets the
// opposite. Friction acts once for a whole manifold, at its middle, which is both cheaper than at
// each point and the same in every direction.
#pragma once

#include "base/wide.h"
#include "world/solver/solver.h"

static const size_t VELOCITY = offsetof(vl_solver_body, velocity);
static const size_t SHIFT = offsetof(vl_solver_body, shift);
static const float TINY = 1e-30F;

/// A constraint's angular Jacobian for each body, times M^T.
typedef struct wide_jacobian {
    wide3 a, b;
} wide_jacobian;

typedef struct wide_point {
    wide_jacobian jacobian;
    wide inverse_mass, mass; ///< The speed that a unit impulse gives it, and one over that.
    wide impulse;
    wide first_gap, gap; ///< As the step began, and after the last substep.
} wide_point;

/// Two directions across the normal that share one limit.
typedef struct wide_disc {
    wide_jacobian jacobian[2];
    wide mass, impulses[2];
} wide_disc;

/// Each is cut off after the last member that its batch needs, and the next follows at once.
typedef struct vl_wide_contact {
    char *bodies[2][VL_LANES];
    char *targets[VL_LANES]; ///< Where the second body is written: a sink unless it is dynamic.
    uint32_t size;           ///< Bytes.
    uint32_t point_count;    ///< 1, or all.
    bool rolls, crushes, conveys;
    char padding[21]; ///< Keeps the lanes from straddling cache lines.
    wide total, friction;
    wide sag_offset, leeway; ///< The first stays as it is while it is within the second of the sag.
    wide3 tangents[2];
    wide_disc sliding;

    // What the biased pass reads lies together.
    wide3 normal;
    wide inverse_masses[2], is_dynamic;
    wide max_push;     ///< m/s
    wide pace;         ///< The frequency of its springs times the substep, rad.
    wide biased_total; ///< The sum of the normal impulses of the biased passes; `total` is the
                       ///< relaxed.
    wide_point points[VL_MAX_MANIFOLD_POINTS];
    wide couplings[6]; ///< The speed that a unit impulse at one point gives another.

    wide twist_radius, twist_mass, twist_impulse;
    wide_jacobian twist;

    wide max_impulse, rolling_radius;
    wide_disc rolling;
    /// Along the tangents and the normal: what adds to the slip, and what that gains in a substep.
    wide belt_slip[3], belt_gain[3];
} vl_wide_contact;

static inline uint32_t wide_size_for(const vl_batch *batch)
{
    if (batch->extended) return sizeof(vl_wide_contact);
    return batch->multipoint ? offsetof(vl_wide_contact, max_impulse)
                             : offsetof(vl_wide_contact, points[1]);
}

VL_LANES_INLINE vl_wide_contact *wide_after(vl_wide_contact *c)
{
    return (vl_wide_contact *)((char *)c + c->size);
}

/// Keeps a pass supplied: the processor's own prefetching falls behind once a partition has left
/// L2. It fetches as much as `c` takes up, a quarter at a time, because a burst would stall the
/// work.
VL_LANES_INLINE void wide_prefetch_quarter(const vl_wide_contact *c, size_t quarter)
{
    enum { LEAD = 3072, BURST = 6 * VL_CACHE_LINE }; // Bytes.
    const char *ahead = (const char *)c + LEAD + quarter * (c->size / 4);
    for (size_t offset = 0; offset < c->size / 4; offset += BURST)
        vl_prefetch_to_write(ahead + offset, BURST);
}

typedef struct wide_motion {
    wide3 linear, angular;
} wide_motion;

/// The velocities, or the shifts, of eight pairs of bodies.
typedef struct wide_pair {
    wide_motion a, b;
    wide is_dynamic;
} wide_pair;

/// Where two different points are in `couplings`.
VL_LANES_INLINE unsigned wide_pair_index(unsigned i, unsigned j)
{
    return i > j ? i * (i - 1) / 2 + j : j * (j - 1) / 2 + i;
}

/// From `begin` up to `end` of each manifold, for a batch that is a little after the one at
/// `position`.
VL_LANES_INLINE void wide_prefetch_manifolds(const vl_partition *partition, uint32_t position,
                                             size_t begin, size_t end)
{
    enum { LEAD = 3 };
    if (position + 2 * LEAD < partition->batches.count)
        vl_prefetch(vl_batch_at(partition, position + 2 * LEAD), sizeof(vl_batch));
    if (position + LEAD >= partition->batches.count) return;
    const vl_batch *batch = vl_batch_at(partition, position + LEAD);
    for (unsigned lane = 0; lane < batch->count; lane++)
        vl_prefetch((char *)batch->manifolds[lane] + begin, end - begin);
}

/// A single point has no radius with which to resist twisting.
VL_LANES_INLINE bool wide_twists(const vl_wide_contact *c)
{
    return c->point_count > 1 || c->rolls;
}

/// `offset` is VELOCITY or SHIFT.
VL_LANES_INLINE wide_motion wide_load(char *const bodies[VL_LANES], size_t offset)
{
    return (wide_motion){wide_gather(bodies, offset).v,
                         wide_gather(bodies, offset + sizeof(vl_f32x4)).v};
}

VL_LANES_INLINE void wide_store(char *const bodies[VL_LANES], size_t offset, wide_motion motion)
{
    wide_scatter(bodies, offset, motion.linear, wide_of(0));
    wide_scatter(bodies, offset + sizeof(vl_f32x4), motion.angular, wide_of(0));
}

VL_LANES_INLINE wide_pair wide_load_pair(const vl_wide_contact *c, size_t offset)
{
    return (wide_pair){wide_load(c->bodies[0], offset), wide_load(c->bodies[1], offset),
                       c->is_dynamic};
}

VL_LANES_INLINE void wide_store_pair(const vl_wide_contact *c, size_t offset, const wide_pair *pair)
{
    wide_store(c->bodies[0], offset, pair->a);
    wide_store(c->targets, offset, pair->b);
}

VL_LANES_INLINE wide wide_angular_speed(const wide_jacobian *jacobian, const wide_motion *a,
                                        const wide_motion *b)
{
    return wide_dot(jacobian->b, b->angular) - wide_dot(jacobian->a, a->angular);
}

VL_LANES_INLINE void wide_apply_angular(wide_pair *pair, const wide_jacobian *jacobian,
                                        wide impulse)
{
    pair->a.angular = wide_sub(pair->a.angular, wide_scale(jacobian->a, impulse));
    pair->b.angular =
        wide_add(pair->b.angular, wide_scale(jacobian->b, impulse * pair->is_dynamic));
}

VL_LANES_INLINE void wide_apply_linear(wide_pair *pair, const vl_wide_contact *c, wide3 impulse)
{
    pair->a.linear = wide_sub(pair->a.linear, wide_scale(impulse, c->inverse_masses[0]));
    pair->b.linear = wide_add(pair->b.linear, wide_scale(impulse, c->inverse_masses[1]));
}

/// All of its impulses.
VL_LANES_INLINE void wide_apply_contact(const vl_wide_contact *c, wide_pair *pair)
{
    wide normal_impulse = wide_of(0);
    for (unsigned i = 0; i < c->point_count; i++) {
        wide_apply_angular(pair, &c->points[i].jacobian, c->points[i].impulse);
        normal_impulse += c->points[i].impulse;
    }
    const wide *sliding = c->sliding.impulses;
    wide_apply_linear(pair, c,
                      wide_add(wide_scale(c->normal, normal_impulse),
                               wide_mix(c->tangents[0], sliding[0], c->tangents[1], sliding[1])));
    for (unsigned k = 0; k < 2; k++) {
        wide_apply_angular(pair, &c->sliding.jacobian[k], sliding[k]);
        if (c->rolls) wide_apply_angular(pair, &c->rolling.jacobian[k], c->rolling.impulses[k]);
    }
    if (wide_twists(c)) wide_apply_angular(pair, &c->twist, c->twist_impulse);
}
