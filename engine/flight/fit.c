// The hot path of flight: one arc for each of many projectiles, four at a time.
//
// Without lift, the velocity through the air stays in the plane of its first value and the pull:
// u(t) = kept(t) u(0) + pulled(t) pull. So the power series of flight/series.h can be found in
// plain numbers. With f the resistance, q = u . u and p = u . pull,
//
//     kept' = -f kept,   pulled' = 1 - f pulled,   q' = 2 p - 2 f q,   p' = pull . pull - f p.
#include "flight/law.h"
#include "flight/x4.h"

enum { ORDER = 5, BATCH = 32 };

/// m/s: the most that the last term may add in a step.
#define LAST_TERM 3e-6
/// m/s: the largest correction for a knot, which is good to a few parts in 10,000.
#define LARGEST_KINK 0.02

typedef struct pieces {
    vl_f64x4 low, high, base, slope;
} pieces;

/// Four flights as their step begins.
typedef struct start {
    vl_vec3x4 u;
    vl_f64x4 speed, per_speed;
    pieces drag;
} start;

/// So much of u(0) and so much of the pull.
typedef struct mix {
    vl_f64x4 kept, pulled;
} mix;

/// In these series time is counted in steps, so a sum of terms is a value at the end of the step.
typedef struct series {
    mix u[ORDER + 1];
    vl_f64x4 speed[ORDER];
} series;

/// What a step adds to a flight.
typedef struct step {
    mix gain;       ///< To the velocity.
    mix lead;       ///< To the mean velocity.
    vl_i64x4 sound; ///< All ones where these are within the model's accuracy.
} step;

VL_LANES_INLINE vl_f64x4 choose(vl_i64x4 mask, vl_f64x4 yes, vl_f64x4 no)
{
    return (vl_f64x4)(((vl_i64x4)yes & mask) | ((vl_i64x4)no & ~mask));
}

VL_LANES_INLINE mix mix_plus(mix a, mix b, vl_f64x4 k)
{
    return (mix){a.kept + b.kept * k, a.pulled + b.pulled * k};
}

// As vl_drag_piece_at(). One load fetches both ends of a lane's piece.
VL_LANES_INLINE pieces pieces_at(const vl_drag_curve *curve, vl_f64x4 airspeed)
{
    const vl_f64x4 zero = {0}, endless = vl_x4_of(INFINITY);
    if (curve->count == 0)
        return (pieces){zero, endless, vl_x4_of(curve->scale * curve->level), zero};
    const vl_f64x4 speed = airspeed * curve->per_unit,
                   top = vl_x4_of(curve->points[curve->count - 1].speed);
    const vl_i64x4 below = speed < curve->points[0].speed, above = ~(speed < top);
    const vl_f64x4 inside = choose(above, top, speed);
    vl_f64x4 ends[4];
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++)
        ends[lane] = *(const vl_f64x4 *)&curve->points[vl_drag_point_below(curve, inside[lane])];
    const vl_f64x4 speeds_ab = __builtin_shufflevector(ends[0], ends[1], 0, 4, 2, 6);
    const vl_f64x4 speeds_cd = __builtin_shufflevector(ends[2], ends[3], 0, 4, 2, 6);
    const vl_f64x4 cds_ab = __builtin_shufflevector(ends[0], ends[1], 1, 5, 3, 7);
    const vl_f64x4 cds_cd = __builtin_shufflevector(ends[2], ends[3], 1, 5, 3, 7);
    const vl_f64x4 low = __builtin_shufflevector(speeds_ab, speeds_cd, 0, 1, 4, 5) * curve->unit;
    const vl_f64x4 high = __builtin_shufflevector(speeds_ab, speeds_cd, 2, 3, 6, 7) * curve->unit;
    const vl_f64x4 at_low = __builtin_shufflevector(cds_ab, cds_cd, 0, 1, 4, 5) * curve->scale;
    const vl_f64x4 at_high = __builtin_shufflevector(cds_ab, cds_cd, 2, 3, 6, 7) * curve->scale;
    const vl_f64x4 slope = choose(below | above, zero, (at_high - at_low) / (high - low));
    return (pieces){choose(below, zero, choose(above, high, low)),
                    choose(below, low, choose(above, endless, high)),
                    choose(above, at_high, at_low) - slope * low, slope};
}

VL_LANES_INLINE void expand(const start *from, const vl_law *law, double h, series *out)
{
    const vl_f64x4 base = from->drag.base * -h, slope = from->drag.slope * -h, s0 = from->speed;
    const vl_f64x4 half_per_speed = from->per_speed * 0.5;
    vl_f64x4 *s = out->speed, q[ORDER] = {s0 * s0};
    vl_f64x4 p[ORDER] = {vl_vec3x4_dot(from->u, vl_vec3x4_of(vl_scale(law->pull, h)))};
    vl_f64x4 loss[ORDER] = {base * s0 + slope * q[0] - law->damping * h}; // -f h
    s[0] = s0;
    q[1] = 2 * (p[0] + loss[0] * q[0]);
    p[1] = vl_dot(law->pull, law->pull) * h * h + loss[0] * p[0];
    out->u[1] = (mix){loss[0], vl_x4_of(h)};

#pragma GCC unroll 4
    for (int n = 1; n < ORDER; n++) {
        vl_f64x4 rest = q[n];
#pragma GCC unroll 2
        for (int i = 1; 2 * i <= n; i++)
            rest -= s[i] * (2 * i == n ? 1.0 : 2.0) * s[n - i];
        s[n] = rest * half_per_speed;
        loss[n] = base * s[n] + slope * q[n];

        mix du = {out->u[n].kept * loss[0], out->u[n].pulled * loss[0]};
        vl_f64x4 dq = p[n] + loss[0] * q[n], dp = loss[0] * p[n];
#pragma GCC unroll 4
        for (int i = 1; i <= n; i++) {
            if (i < n) du = mix_plus(du, out->u[n - i], loss[i]);
            dq += loss[i] * q[n - i];
            dp += loss[i] * p[n - i];
        }
        out->u[n + 1] = (mix){(du.kept + loss[n]) * (1.0 / (n + 1)), du.pulled * (1.0 / (n + 1))};
        if (n + 1 == ORDER) break;
        q[n + 1] = dq * (2.0 / (n + 1));
        p[n + 1] = dp * (1.0 / (n + 1));
    }
}

VL_LANES_INLINE vl_f64x4 size_of(mix a, vl_f64x4 speed, double pull)
{
    return vl_x4_abs(a.kept) * speed + vl_x4_abs(a.pulled) * pull;
}

VL_LANES_INLINE step sum_terms(const series *terms, double pull, double h)
{
    const mix *u = terms->u;
    step sum = {.gain = u[1], .lead = {u[1].kept * 0.5, u[1].pulled * 0.5}};
#pragma GCC unroll 4
    for (int n = 2; n <= ORDER; n++) {
        sum.gain.kept += u[n].kept;
        sum.gain.pulled += u[n].pulled;
        sum.lead.kept += u[n].kept * (1.0 / (n + 1));
        sum.lead.pulled += u[n].pulled * (1.0 / (n + 1));
    }
    // The snap is 6 u[3] / h^3, and the arc strays by snap h^4 / 384.
    sum.sound = (size_of(u[ORDER], terms->speed[0], pull) <= LAST_TERM) &
                (size_of(u[3], terms->speed[0], pull) <= 64 * VL_ARC_TOLERANCE / h);
    return sum;
}

// A bullet passes a knot of its drag table every few steps, too often to leave to the slow path.
// For the last `late` of such a step the series has missed a drag of (change of slope) (s - knot) s
// u. That grows steadily from nothing, so it acts as if a third of `late` from the end.
VL_LANES_INLINE void correct_for_knots(step *sum, const series *terms, const vl_law *law,
                                       const pieces *drag, double h)
{
    const vl_f64x4 *s = terms->speed, zero = {0};
    const vl_f64x4 final = s[0] + s[1] + (s[2] + s[3] + s[4]);
    const vl_f64x4 bend = 2 * s[2] + 6 * s[3], bulge = vl_x4_abs(bend) * (1.0 / 8);
    const vl_i64x4 near = (final - bulge < drag->low) | (final + bulge > drag->high);
    if (!(near[0] | near[1] | near[2] | near[3])) return;

    const vl_f64x4 rate = s[1] + 2 * s[2] + 3 * s[3] + 4 * s[4];
    sum->sound &=
        ~near | (8 * vl_x4_abs(bend) < vl_x4_abs(rate)); // Not where the speed turns round.
    const vl_i64x4 below = final < drag->low, crossed = sum->sound & (below | (final > drag->high));
    const pieces next = pieces_at(&law->drag, choose(crossed, final, s[0]));
    const vl_f64x4 knot = choose(below, drag->low, drag->high), excess = final - knot;
    const vl_f64x4 late = excess * rate / (rate * rate - bend * excess * 0.5);
    const vl_f64x4 area = late * h * (excess * 0.5 - bend * late * late * (1.0 / 12));
    const vl_f64x4 third = late * (1.0 / 3), t = 1 - third, speed = final - rate * third;
    const vl_f64x4 fading = (law->damping + (2 * next.base + 3 * next.slope * speed) * speed) * h;
    const vl_f64x4 loss = (drag->slope - next.slope) * area * speed * (1 - fading * third);

    const mix then = mix_plus((mix){vl_x4_of(1), zero}, mix_plus(terms->u[1], terms->u[2], t), t);
    const mix kink = {choose(crossed, then.kept * loss, zero),
                      choose(crossed, then.pulled * loss, zero)};
    sum->gain = (mix){sum->gain.kept + kink.kept, sum->gain.pulled + kink.pulled};
    sum->lead = mix_plus(sum->lead, kink, choose(crossed, third, zero));
    const vl_i64x4 adjacent = choose(below, next.high, next.low) == knot;
    sum->sound &= ~crossed | (adjacent & (vl_x4_abs(loss * speed) <= LARGEST_KINK) &
                              (vl_x4_abs(fading * late) <= 0.1));
}

// Adding zero drops the sign of a zero, which could tell whether a neighbour had met a knot.
VL_LANES_INLINE void store(double *const arrays[3], uint32_t at, const step *sum, double gain,
                           double lead, vl_vec3x4 u, vl_vec3 pull)
{
    const vl_f64x4 kept = sum->gain.kept * gain + sum->lead.kept * lead + 0.0;
    const vl_f64x4 pulled = sum->gain.pulled * gain + sum->lead.pulled * lead + 0.0;
    *(vl_f64x4 *)(arrays[0] + at) = u.x * kept + pull.x * pulled;
    *(vl_f64x4 *)(arrays[1] + at) = u.y * kept + pull.y * pulled;
    *(vl_f64x4 *)(arrays[2] + at) = u.z * kept + pull.z * pulled;
}

// Each stage is a long chain of dependent operations. In a short loop of its own, the processor can
// work on several groups at once.
VL_LANES_INLINE void fit_batch(const vl_law *law, double h, const vl_flight_lanes *lanes,
                               uint32_t first, uint32_t groups)
{
    _Alignas(32) start starts[BATCH];
    for (uint32_t g = 0, i = first; g < groups; g++, i += 4) {
        const vl_vec3x4 u = {*(const vl_f64x4 *)(lanes->velocity[0] + i) - law->wind.x,
                             *(const vl_f64x4 *)(lanes->velocity[1] + i) - law->wind.y,
                             *(const vl_f64x4 *)(lanes->velocity[2] + i) - law->wind.z};
        starts[g].u = u;
        starts[g].speed = vl_x4_sqrt(vl_vec3x4_dot(u, u) + 1e-18);
        starts[g].per_speed = 1 / starts[g].speed;
    }
    for (uint32_t g = 0; g < groups; g++)
        starts[g].drag = pieces_at(&law->drag, starts[g].speed);
    _Alignas(32) series terms[BATCH];
    for (uint32_t g = 0; g < groups; g++)
        expand(&starts[g], law, h, &terms[g]);

    const double pull = vl_length(law->pull);
    for (uint32_t g = 0, i = first; g < groups; g++, i += 4) {
        step sum = sum_terms(&terms[g], pull, h);
        if (law->drag.scale > 0) correct_for_knots(&sum, &terms[g], law, &starts[g].drag, h);
        // As in vl_arc_through().
        store(lanes->acceleration, i, &sum, -2 / h, 6 / h, starts[g].u, law->pull);
        store(lanes->jerk, i, &sum, 6 / (h * h), -12 / (h * h), starts[g].u, law->pull);
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++)
            lanes->too_curved[i + lane] = (uint8_t)(sum.sound[lane] + 1);
    }
}

VL_LANES_INLINE void fit_lanes(const vl_law *shared, double h, const vl_flight_lanes *given,
                               uint32_t count)
{
    // Copies, which the stores cannot be taken to change.
    const vl_law law = *shared;
    const vl_flight_lanes lanes = *given;
    for (uint32_t first = 0; first < count; first += 4 * BATCH) {
        const uint32_t groups = (count - first + 3) / 4;
        fit_batch(&law, h, &lanes, first, groups < BATCH ? groups : BATCH);
    }
}

VL_LANES_DISPATCH(fit, fit_lanes,
                  (const vl_law *law, double h, const vl_flight_lanes *lanes, uint32_t count),
                  (law, h, lanes, count))

void vl_flight_fit_lanes(const vl_flyer *flyer, const vl_air *air, double duration,
                         const vl_flight_lanes *lanes, uint32_t count)
{
    if (vl_flight_is_ballistic(flyer, air)) {
        const vl_vec3 pull = vl_flight_pull(flyer, air);
        for (uint32_t i = 0; i < count; i++) {
            for (int axis = 0; axis < 3; axis++) {
                lanes->acceleration[axis][i] = vl_component(pull, axis);
                lanes->jerk[axis][i] = 0;
            }
            lanes->too_curved[i] = 0;
        }
        return;
    }
    const vl_law law = vl_law_of(flyer, air);
    fit(&law, duration, lanes, count);
}
