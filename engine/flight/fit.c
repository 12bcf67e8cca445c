// The hot path of flight: one arc for each of many projectiles, in SIMD lanes.
//
// Without lift, the velocity through the air stays in the plane of its first value and the pull:
// u(t) = kept(t) u(0) + pulled(t) pull. So the power series of flight/series.h can be found in
// plain numbers. With f the resistance, q = u . u and p = u . pull,
//
//     kept' = -f kept,   pulled' = 1 - f pulled,   q' = 2 p - 2 f q,   p' = pull . pull - f p.
//
// The first term is found in doubles, four lanes at a time. The rest add up to about a hundredth of
// it and need only be good to LAST_TERM, so they are found in floats, eight at a time.
#include <string.h>

#include "flight/law.h"
#include "flight/x4.h"

enum { ORDER = 5, BATCH = 8 };

/// m/s: the most that the last term may add in a step.
#define LAST_TERM 3e-6F
/// m/s: the largest correction for a knot, which is good to a few parts in 10,000.
#define LARGEST_KINK 0.02F

typedef struct pieces {
    vl_f64x4 low, high, base, slope;
} pieces;

/// The same in floats, with their ends measured from the first speed.
typedef struct rough_pieces {
    vl_f32x8 low, high, base, slope;
} rough_pieces;

typedef double f64x8 __attribute__((vector_size(64), aligned(8)));

typedef union wide {
    f64x8 all;
    vl_f64x4 halves[2];
} wide;

/// Four flights as their step begins.
typedef struct start {
    vl_vec3x4 u;
    vl_f64x4 speed, resistance;
} start;

/// So much of u(0) and so much of the pull.
typedef struct mix {
    vl_f32x8 kept, pulled;
} mix;

/// Eight flights. Time is counted in steps, so a sum of terms is a value at the end of the step.
typedef struct series {
    vl_f32x8 speed[ORDER];
    vl_f32x8 loss, p; ///< -f h and p h, at the start.
    mix u2;           ///< The second term of u.
    mix gain, lead;   ///< What the terms after the first add to the velocity, and to its mean.
    vl_i32x8 sound;   ///< All ones where those are within the model's accuracy.
    rough_pieces drag, next;
    vl_f32x8 change; ///< In speed, where that crosses a knot into `next`. Elsewhere 0.
    wide wide_change;
} series;

VL_LANES_INLINE vl_f64x4 choose(vl_i64x4 mask, vl_f64x4 yes, vl_f64x4 no)
{
    return (vl_f64x4)(((vl_i64x4)yes & mask) | ((vl_i64x4)no & ~mask));
}

VL_LANES_INLINE vl_f32x8 only(vl_i32x8 mask, vl_f32x8 a)
{
    return (vl_f32x8)((vl_i32x8)a & mask);
}

VL_LANES_INLINE vl_f32x8 either(vl_i32x8 mask, vl_f32x8 yes, vl_f32x8 no)
{
    return (vl_f32x8)(((vl_i32x8)yes & mask) | ((vl_i32x8)no & ~mask));
}

VL_LANES_INLINE vl_f32x8 magnitude(vl_f32x8 a)
{
    return (vl_f32x8)((vl_i32x8)a & INT32_MAX);
}

VL_LANES_INLINE void set_half(vl_f32x8 *eight, size_t half, vl_f64x4 four)
{
    ((vl_f32x4 *)eight)[half] = __builtin_convertvector(four, vl_f32x4);
}

VL_LANES_INLINE wide widen(vl_f32x8 eight)
{
    return (wide){.all = __builtin_convertvector(eight, f64x8)};
}

VL_LANES_INLINE mix mix_plus(mix a, mix b, vl_f32x8 k)
{
    return (mix){a.kept + b.kept * k, a.pulled + b.pulled * k};
}

/// For each lane, the point of the table at which its piece begins, if it is inside the table.
VL_LANES_INLINE void find_points(const vl_drag_curve *curve, const vl_f64x4 *airspeeds,
                                 size_t halves, uint32_t (*points)[4])
{
    if (curve->count == 0) return;
    const double top = curve->points[curve->count - 1].speed;
    for (size_t k = 0; k < halves; k++) {
        const vl_f64x4 speed = airspeeds[k] * curve->per_unit;
        const vl_f64x4 inside = choose(speed < top, speed, vl_x4_of(top));
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++)
            points[k][lane] = vl_drag_point_below(curve, inside[lane]);
    }
}

// As vl_drag_piece_at(). One load fetches both ends of a lane's piece.
VL_LANES_INLINE pieces pieces_at(const vl_drag_curve *curve, vl_f64x4 airspeed,
                                 const uint32_t points[4])
{
    const vl_f64x4 zero = {0}, endless = vl_x4_of(INFINITY);
    if (curve->count == 0)
        return (pieces){zero, endless, vl_x4_of(curve->scale * curve->level), zero};
    const vl_f64x4 speed = airspeed * curve->per_unit;
    const vl_i64x4 below = speed < curve->points[0].speed;
    const vl_i64x4 above = ~(speed < curve->points[curve->count - 1].speed);
    vl_f64x4 ends[4];
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++)
        ends[lane] = *(const vl_f64x4 *)&curve->points[points[lane]];
    const vl_f64x4 speeds_ab = __builtin_shufflevector(ends[0], ends[1], 0, 4, 2, 6);
    const vl_f64x4 speeds_cd = __builtin_shufflevector(ends[2], ends[3], 0, 4, 2, 6);
    const vl_f64x4 cds_ab = __builtin_shufflevector(ends[0], ends[1], 1, 5, 3, 7);
    const vl_f64x4 cds_cd = __builtin_shufflevector(ends[2], ends[3], 1, 5, 3, 7);
    const vl_f64x4 low = __builtin_shufflevector(speeds_ab, speeds_cd, 0, 1, 4, 5) * curve->unit;
    const vl_f64x4 high = __builtin_shufflevector(speeds_ab, speeds_cd, 2, 3, 6, 7) * curve->unit;
    const vl_f64x4 at_low = __builtin_shufflevector(cds_ab, cds_cd, 0, 1, 4, 5) * curve->scale;
    const vl_f64x4 at_high = __builtin_shufflevector(cds_ab, cds_cd, 2, 3, 6, 7) * curve->scale;
    const vl_f64x4 rise = (at_high - at_low) / (high - low);
    const vl_i64x4 outside = below | above;
    if (!(outside[0] | outside[1] | outside[2] | outside[3]))
        return (pieces){low, high, at_low - rise * low, rise};
    const vl_f64x4 slope = choose(outside, zero, rise);
    return (pieces){choose(below, zero, choose(above, high, low)),
                    choose(below, low, choose(above, endless, high)),
                    choose(above, at_high, at_low) - slope * low, slope};
}

VL_LANES_INLINE void set_pieces(rough_pieces *rough, size_t half, pieces exact, vl_f64x4 speed)
{
    set_half(&rough->low, half, exact.low - speed);
    set_half(&rough->high, half, exact.high - speed);
    set_half(&rough->base, half, exact.base);
    set_half(&rough->slope, half, exact.slope);
}

VL_LANES_INLINE void begin_series(start *from, const vl_law *law, double h,
                                  const uint32_t points[4], series *out, size_t half)
{
    const pieces drag = pieces_at(&law->drag, from->speed, points);
    from->resistance = (drag.base + drag.slope * from->speed) * from->speed + law->damping;
    set_pieces(&out->drag, half, drag, from->speed);
    set_half(&out->loss, half, from->resistance * -h);
}

VL_LANES_INLINE vl_f32x8 size_of(mix a, vl_f32x8 speed, float pull)
{
    return magnitude(a.kept) * speed + magnitude(a.pulled) * pull;
}

VL_LANES_INLINE void sum_terms(series *out, const mix *u, float pull, float h)
{
    mix gain = u[2], lead = {u[2].kept * (1.0F / 3), u[2].pulled * (1.0F / 3)};
#pragma GCC unroll 4
    for (int n = 3; n <= ORDER; n++) {
        gain.kept += u[n].kept;
        gain.pulled += u[n].pulled;
        lead.kept += u[n].kept * (1 / (float)(n + 1));
        lead.pulled += u[n].pulled * (1 / (float)(n + 1));
    }
    out->u2 = u[2], out->gain = gain, out->lead = lead;
    // The snap is 6 u[3] / h^3, and the arc strays by snap h^4 / 384.
    out->sound = (size_of(u[ORDER], out->speed[0], pull) <= LAST_TERM) &
                 (size_of(u[3], out->speed[0], pull) <= 64 * (float)VL_ARC_TOLERANCE / h);
}

VL_LANES_INLINE void expand(series *out, float pull, float h)
{
    const vl_f32x8 base = out->drag.base * -h, slope = out->drag.slope * -h;
    vl_f32x8 *s = out->speed, q[ORDER] = {s[0] * s[0]}, p[ORDER] = {out->p},
             loss[ORDER] = {out->loss};
    const vl_f32x8 half_per_speed = 0.5F / s[0];
    mix u[ORDER + 1] = {[1] = {loss[0], {h, h, h, h, h, h, h, h}}};
    q[1] = 2 * (p[0] + loss[0] * q[0]);
    p[1] = pull * pull * h * h + loss[0] * p[0];

#pragma GCC unroll 4
    for (int n = 1; n < ORDER; n++) {
        vl_f32x8 rest = q[n];
#pragma GCC unroll 2
        for (int i = 1; 2 * i <= n; i++)
            rest -= s[i] * (2 * i == n ? 1.0F : 2.0F) * s[n - i];
        s[n] = rest * half_per_speed;
        loss[n] = base * s[n] + slope * q[n];

        mix du = {u[n].kept * loss[0], u[n].pulled * loss[0]};
        vl_f32x8 dq = p[n] + loss[0] * q[n], dp = loss[0] * p[n];
#pragma GCC unroll 4
        for (int i = 1; i <= n; i++) {
            if (i < n) du = mix_plus(du, u[n - i], loss[i]);
            dq += loss[i] * q[n - i];
            dp += loss[i] * p[n - i];
        }
        const float share = 1 / (float)(n + 1);
        u[n + 1] = (mix){(du.kept + loss[n]) * share, du.pulled * share};
        if (n + 1 == ORDER) break;
        q[n + 1] = dq * (2 * share);
        p[n + 1] = dp * share;
    }
    sum_terms(out, u, pull, h);
}

/// The first derivative of the speed at the end of the step.
VL_LANES_INLINE vl_f32x8 rate_of(const vl_f32x8 *s)
{
    return s[1] + 2 * s[2] + 3 * s[3] + 4 * s[4];
}

/// The second.
VL_LANES_INLINE vl_f32x8 bend_of(const vl_f32x8 *s)
{
    return 2 * s[2] + 6 * s[3];
}

/// Sets `change`, and returns all ones where a knot is crossed.
VL_LANES_INLINE vl_i32x8 find_knots(series *terms)
{
    const vl_f32x8 *s = terms->speed, low = terms->drag.low, high = terms->drag.high;
    const vl_f32x8 change = s[1] + (s[2] + s[3] + s[4]), bend = magnitude(bend_of(s));
    const vl_i32x8 near = (change - bend / 8 < low) | (change + bend / 8 > high);
    terms->sound &= ~near | (8 * bend < magnitude(rate_of(s))); // Not where the speed turns round.
    const vl_i32x8 crossed = terms->sound & ((change < low) | (change > high));
    terms->sound &= ~crossed | (change > -s[0]);
    terms->change = only(crossed & terms->sound, change);
    terms->wide_change = widen(terms->change);
    return crossed;
}

// A bullet passes a knot of its drag table every few steps, too often to leave to the slow path.
// For the last `late` of such a step the series has missed a drag of (change of slope) (s - knot) s
// u. That grows steadily from nothing, so it acts as if a third of `late` from the end.
VL_LANES_INLINE void correct_for_knots(series *terms, float damping, float h)
{
    const rough_pieces *drag = &terms->drag, *next = &terms->next;
    const vl_f32x8 *s = terms->speed, change = terms->change, rate = rate_of(s), bend = bend_of(s);
    const vl_i32x8 below = change < drag->low, crossed = change != 0;
    const vl_f32x8 knot = either(below, drag->low, drag->high), excess = change - knot;
    const vl_f32x8 late = excess * rate / (rate * rate - bend * excess * 0.5F);
    const vl_f32x8 area = late * h * (excess * 0.5F - bend * late * late * (1.0F / 12));
    const vl_f32x8 third = late * (1.0F / 3), t = 1 - third, speed = s[0] + change - rate * third;
    const vl_f32x8 fading = (damping + (2 * next->base + 3 * next->slope * speed) * speed) * h;
    const vl_f32x8 loss = (drag->slope - next->slope) * area * speed * (1 - fading * third);

    const mix then = {1 + (terms->loss + terms->u2.kept * t) * t, (h + terms->u2.pulled * t) * t};
    const mix kink = {only(crossed, then.kept * loss), only(crossed, then.pulled * loss)};
    terms->gain = (mix){terms->gain.kept + kink.kept, terms->gain.pulled + kink.pulled};
    terms->lead = mix_plus(terms->lead, kink, only(crossed, third));
    const vl_i32x8 adjacent = either(below, next->high, next->low) == knot;
    terms->sound &= ~crossed | (adjacent & (magnitude(loss * speed) <= LARGEST_KINK) &
                                (magnitude(fading * late) <= 0.1F));
}

VL_LANES_INLINE void pass_knots(const vl_law *law, float h, const start *starts, series *terms,
                                size_t halves)
{
    vl_i32x8 crossed = {0};
    for (size_t g = 0; 2 * g < halves; g++)
        crossed |= find_knots(&terms[g]);
    const vl_i64x4 any = (vl_i64x4)crossed;
    if (!(any[0] | any[1] | any[2] | any[3])) return;
    vl_f64x4 finals[2 * BATCH];
    uint32_t points[2 * BATCH][4];
    for (size_t k = 0; k < halves; k++)
        finals[k] = starts[k].speed + terms[k / 2].wide_change.halves[k % 2];
    find_points(&law->drag, finals, halves, points);
    for (size_t k = 0; k < halves; k++)
        set_pieces(&terms[k / 2].next, k % 2, pieces_at(&law->drag, finals[k], points[k]),
                   starts[k].speed);
    for (size_t g = 0; 2 * g < halves; g++)
        correct_for_knots(&terms[g], (float)law->damping, h);
}

// Adding zero drops the sign of a zero, which could tell whether a neighbour had met a knot.
VL_LANES_INLINE mix blend(const series *terms, float gain, float lead)
{
    return (mix){terms->gain.kept * gain + terms->lead.kept * lead + 0.0F,
                 terms->gain.pulled * gain + terms->lead.pulled * lead + 0.0F};
}

VL_LANES_INLINE void store(double *const arrays[3], size_t at, vl_vec3x4 u, vl_f64x4 kept,
                           vl_vec3 pull, vl_f64x4 pulled)
{
    *(vl_f64x4 *)(arrays[0] + at) = u.x * kept + pull.x * pulled;
    *(vl_f64x4 *)(arrays[1] + at) = u.y * kept + pull.y * pulled;
    *(vl_f64x4 *)(arrays[2] + at) = u.z * kept + pull.z * pulled;
}

/// As in vl_arc_through(). The first term is all acceleration.
VL_LANES_INLINE void store_arcs(const vl_flight_lanes *lanes, size_t first, const start *starts,
                                const series *terms, size_t halves, vl_vec3 pull, double h)
{
    const mix acceleration = blend(terms, (float)(-2 / h), (float)(6 / h));
    const mix jerk = blend(terms, (float)(6 / (h * h)), (float)(-12 / (h * h)));
#pragma GCC unroll 2
    for (size_t k = 0; k < 2; k++) {
        if (k == halves) break;
        const size_t at = first + 4 * k;
        store(lanes->acceleration, at, starts[k].u,
              widen(acceleration.kept).halves[k] - starts[k].resistance, pull,
              widen(acceleration.pulled).halves[k] + 1);
        store(lanes->jerk, at, starts[k].u, widen(jerk.kept).halves[k], pull,
              widen(jerk.pulled).halves[k]);
#pragma GCC unroll 4
        for (size_t lane = 0; lane < 4; lane++)
            lanes->too_curved[at + lane] = (uint8_t)(terms->sound[4 * k + lane] + 1);
    }
}

// Each stage is a long chain of dependent operations. In a short loop of its own, the processor can
// work on several groups at once. `halves` counts groups of four.
VL_LANES_INLINE void fit_batch(const vl_law *law, double h, const vl_flight_lanes *lanes,
                               size_t first, size_t halves)
{
    _Alignas(32) start starts[2 * BATCH];
    _Alignas(32) series terms[BATCH];
    vl_f64x4 speeds[2 * BATCH];
    uint32_t points[2 * BATCH][4];
    if (halves % 2) memset(&terms[halves / 2], 0, sizeof(series));
    for (size_t k = 0, i = first; k < halves; k++, i += 4) {
        const vl_vec3x4 u = {*(const vl_f64x4 *)(lanes->velocity[0] + i) - law->wind.x,
                             *(const vl_f64x4 *)(lanes->velocity[1] + i) - law->wind.y,
                             *(const vl_f64x4 *)(lanes->velocity[2] + i) - law->wind.z};
        starts[k].u = u;
        starts[k].speed = speeds[k] = vl_x4_sqrt(vl_vec3x4_dot(u, u) + 1e-18);
        set_half(&terms[k / 2].speed[0], k % 2, starts[k].speed);
        set_half(&terms[k / 2].p, k % 2, vl_vec3x4_dot(u, vl_vec3x4_of(vl_scale(law->pull, h))));
    }
    find_points(&law->drag, speeds, halves, points);
    for (size_t k = 0; k < halves; k++)
        begin_series(&starts[k], law, h, points[k], &terms[k / 2], k % 2);
    const float pull = (float)vl_length(law->pull);
    for (size_t g = 0; 2 * g < halves; g++)
        expand(&terms[g], pull, (float)h);
    if (law->drag.scale > 0) pass_knots(law, (float)h, starts, terms, halves);
    for (size_t k = 0; k < halves; k += 2)
        store_arcs(lanes, first + 4 * k, &starts[k], &terms[k / 2], halves - k, law->pull, h);
}

VL_LANES_INLINE void fit_lanes(const vl_law *shared, double h, const vl_flight_lanes *given,
                               uint32_t count)
{
    // Copies, which the stores cannot be taken to change.
    const vl_law law = *shared;
    const vl_flight_lanes lanes = *given;
    const size_t most = 2 * (size_t)BATCH;
    for (size_t first = 0; first < count; first += 4 * most) {
        const size_t halves = (count - first + 3) / 4;
        fit_batch(&law, h, &lanes, first, halves < most ? halves : most);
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
