// Conservative advancement, to second order.
//
// Along any axis n, the separation s of two convex parts is at most their gap, so time in which s
// stays above a level is safe to skip. s is the least of n . (q - p) over points p and q of the
// parts. If each of those has a second derivative under A, then between t0 and t1, s lies no
// further below its chord than
//
//     A (t - t0) (t1 - t) / 2.
//
// So two support points at t1 prove a whole interval clear, and a graze takes steps of sqrt(gap /
// A) where a bound on speed would take gap / speed. The axis turns with one of the parts, so that
// it stays on that part's face. The normal of two crossed edges turns with neither, so that axis
// turns as it was last seen to.
#include "geometry/sweep/safe_advance.h"

#include "geometry/collide/core.h"

enum { MAX_HALVINGS = 12 };

/// The separation function: an axis along which the separation of the two parts is measured. Its
/// times are in seconds after the query's.
typedef struct separating_axis {
    const vl_toi_query *query;
    vl_vec3 axis; ///< From the first part towards the second.
    vl_vec3 spin; ///< Of the axis.
    double rate;  ///< The size of that.
    int fixed_in; ///< The part with which it turns, or -1.
    int round;    ///< A part that is taken for its bounding sphere, or -1.
} separating_axis;

// How far a part reaches from its centre of mass towards the other. `axis` is as it is at `time`.
static inline double height_of(const separating_axis *f, int side, vl_vec3 axis, double time)
{
    const vl_moving_part *moving = &f->query->parts[side];
    if (side == f->round) return moving->max_extent;
    if (side == f->fixed_in)
        axis = f->axis;
    else if (moving->rate > 0)
        axis = vl_spun(axis, moving->spin, moving->rate, -time);
    const vl_vec3 local = vl_mat3_apply_transposed(&moving->solid.axes, side ? vl_neg(axis) : axis);
    return vl_dot(moving->offset, local) + vl_solid_height(&moving->solid, local);
}

static double separation(const separating_axis *f, double time)
{
    const vl_vec3 axis = f->rate > 0 ? vl_spun(f->axis, f->spin, f->rate, time) : f->axis;
    return vl_dot(axis, vl_arc_position(&f->query->centres, time)) - height_of(f, 0, axis, time) -
           height_of(f, 1, axis, time);
}

// Bounds (n . r)'' = n'' . r + 2 n' . r' + n . r'' for the offsets r of a part, while the axis n
// swings at |n'| = `swing` and |n''| = `swerve`. A round part may be taken to turn without its
// axial spin, which leaves |r''| under tilt_rate (tilt_rate + axial spin) |r|.
static inline double spin_bend(const vl_moving_part *moving, vl_vec3 axis, double swing,
                               double swerve, double span)
{
    const double rate = moving->rate, tilt_rate = moving->tilt_rate;
    const double across = vl_length(vl_cross(moving->spin, axis)) + rate * swing * span;
    const double round = tilt_rate * (2 * swing + tilt_rate + moving->axial_rate);
    return moving->radius * swerve +
           vl_min(moving->radius * round, moving->spin_radius * rate * (2 * swing + across));
}

// The A above, for the next `span` seconds.
static inline double bend(const separating_axis *f, double swing, double span)
{
    const vl_arc *centres = &f->query->centres;
    const double swerve = swing * f->rate;
    double sum =
        fabs(vl_dot(f->axis, centres->acceleration)) + fabs(vl_dot(f->axis, centres->jerk)) * span;
    if (swing > 0) {
        const double pull = vl_length(centres->acceleration) + vl_length(centres->jerk) * span;
        const double speed = vl_length(centres->velocity) + pull * span;
        const double distance = vl_length(centres->position) + speed * span;
        sum += swerve * distance + swing * (2 * speed + pull * span);
    }
    for (int side = 0; side < 2; side++) {
        const vl_moving_part *moving = &f->query->parts[side];
        if (side != f->fixed_in && side != f->round && (swing > 0 || moving->rate > 0))
            sum += spin_bend(moving, f->axis, swing, swerve, span);
    }
    return sum;
}

// Seconds, up to `rest`, for which the separation surely stays above `level`. It is now `clearance`
// above it and shrinking at about `closing`.
static double advance_along(const separating_axis *f, double level, double clearance,
                            double closing, double rest)
{
    double span = closing * rest > clearance ? vl_min(clearance / closing * 1.01, rest) : rest;
    const double swing = f->rate > 0 ? vl_length(vl_cross(f->spin, f->axis)) : 0;
    if (swing * span > 1) span = 1 / swing;
    const double curvature = bend(f, swing, span);
    if (curvature * span * span > 7 * clearance)
        span = vl_min(span, (sqrt(7 * clearance * curvature) + vl_max(-closing, 0)) / curvature);

    double best = 0;
    for (int i = 0; i < MAX_HALVINGS && best < span * 0.4; i++) {
        if (i > 0) span *= 0.4;
        const double final = separation(f, span) - level;
        best = vl_max(best, span * vl_safe_fraction(clearance, final, curvature * span * span / 2));
    }
    return best;
}

// For an axis along which the separation is not yet known.
static double advance_on_new_axis(const separating_axis *f, double level, double rest)
{
    const double clearance = separation(f, 0) - level;
    return clearance > 0 ? advance_along(f, level, clearance, 0, rest) : 0;
}

static separating_axis axis_fixed_in(const vl_toi_query *query, int side)
{
    const vl_moving_part *own = &query->parts[side];
    if (own->tilt_rate > own->rate / 2)
        return (separating_axis){query, query->gap.normal, own->spin, own->rate, side, -1};
    return (separating_axis){query, query->gap.normal, VL_ZERO, 0, -1, -1};
}

// A part that spins fast stays inside its bounding sphere, and between two planes across its axis.
// Those skip whole revolutions of a blade that passes near.
static double advance_past_spin(const vl_toi_query *query, int side, double level, double rest)
{
    const vl_arc *arc = &query->centres;
    separating_axis f = axis_fixed_in(query, !side);
    f.round = side;
    double best = advance_on_new_axis(&f, level, rest);
    if (best >= rest) return best;

    const double clearance =
        vl_length(arc->position) - query->parts[0].max_extent - query->parts[1].max_extent - level;
    if (clearance > 0) {
        const vl_vec3 apart = vl_direction_or(arc->position, f.axis);
        const double pull = vl_length(arc->acceleration) + vl_length(arc->jerk) * rest;
        const double speed = vl_max(-vl_dot(apart, arc->velocity), 0) + pull * rest;
        best = vl_max(best, speed * rest > clearance ? clearance / speed : rest);
    }
    const vl_vec3 spin = vl_direction_or(query->parts[side].spin, f.axis);
    f.round = -1;
    f.axis = vl_dot(spin, f.axis) < 0 ? vl_neg(spin) : spin;
    return best < rest ? vl_max(best, advance_on_new_axis(&f, level, rest)) : best;
}

// To first order, along an axis that stays still, which needs no support point.
static bool stays_clear(const vl_toi_query *query, double clearance, double rest)
{
    const vl_vec3 normal = query->gap.normal;
    const vl_arc *arc = &query->centres;
    double closing = -vl_dot(normal, arc->velocity) +
                     vl_max(-vl_dot(normal, arc->acceleration), 0) * rest / 2 +
                     vl_max(-vl_dot(normal, arc->jerk), 0) * rest * rest / 6;
    for (const vl_moving_part *m = query->parts; m < query->parts + 2; m++)
        closing +=
            vl_min(vl_length(vl_cross(m->spin, normal)) * m->spin_radius, m->tilt_rate * m->radius);
    return closing * rest < clearance;
}

double vl_safe_advance(const vl_toi_query *query, vl_vec3 trend, double level, double rest)
{
    const double clearance = query->gap.distance - level;
    if (stays_clear(query, clearance, rest)) return rest;
    const double closing = vl_toi_query_closing(query);
    // The normal is most likely that of a face of the larger part.
    const int larger = query->parts[1].radius >= query->parts[0].radius;
    const separating_axis first = axis_fixed_in(query, larger);
    double best = advance_along(&first, level, clearance, closing, rest);
    const double enough = closing * rest > clearance ? clearance / closing * 0.8 : rest;
    if (best < enough) {
        const separating_axis second = axis_fixed_in(query, !larger);
        if (first.fixed_in != second.fixed_in)
            best = vl_max(best, advance_along(&second, level, clearance, closing, rest));
    }
    if (best < enough && !vl_is_zero(trend)) {
        const separating_axis edges = {query, query->gap.normal, trend, vl_length(trend), -1, -1};
        best = vl_max(best, advance_along(&edges, level, clearance, closing, rest));
    }
    for (int side = 0; side < 2 && best < rest; side++)
        if (query->parts[side].tilt_rate * rest > 2 * VL_PI)
            best = vl_max(best, advance_past_spin(query, side, level, rest));
    return best;
}
