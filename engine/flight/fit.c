// The hot path of flight: one arc for each of many projectiles, four at a time.
#include "flight/law.h"

enum { ORDER = 5 };

/// m/s: the most that the last term may add in a step.
#define LAST_TERM 3e-6
/// m/s: the largest correction for a knot, which is good to a few parts in 10,000.
#define LARGEST_KINK 0.02

/// What a step adds to a flight.
typedef struct step {
    vl_vec3x4 gain; ///< To the velocity.
    vl_vec3x4 lead; ///< To the mean velocity.
    vl_i64x4 sound; ///< All ones where these are within the model's accuracy.
} step;

VL_LANES_INLINE vl_f64x4 choose(vl_i64x4 mask, vl_f64x4 yes, vl_f64x4 no)
{
    return (vl_f64x4)(((vl_i64x4)yes & mask) | ((vl_i64x4)no & ~mask));
}

VL_LANES_INLINE vl_vec3x4 choose_vector(vl_i64x4 mask, vl_vec3x4 yes, vl_vec3x4 no)
{
    return (vl_vec3x4){choose(mask, yes.x, no.x), choose(mask, yes.y, no.y),
                       choose(mask, yes.z, no.z)};
}

VL_LANES_INLINE vl_drag_pieces pieces_at(const vl_drag_curve *curve, vl_f64x4 speed)
{
    const vl_drag_piece a = vl_drag_piece_at(curve, speed[0]),
                        b = vl_drag_piece_at(curve, speed[1]);
    const vl_drag_piece c = vl_drag_piece_at(curve, speed[2]),
                        d = vl_drag_piece_at(curve, speed[3]);
    return (vl_drag_pieces){{a.low, b.low, c.low, d.low},
                            {a.high, b.high, c.high, d.high},
                            {a.base, b.base, c.base, d.base},
                            {a.slope, b.slope, c.slope, d.slope}};
}

VL_LANES_INLINE step sum_series(const vl_series *series, double h)
{
    const vl_vec3x4 *u = series->velocity;
    step sum = {vl_vec3x4_scale(u[1], vl_x4_of(h)), vl_vec3x4_scale(u[1], vl_x4_of(h / 2)), {0}};
    double power = h;
#pragma GCC unroll 4
    for (int n = 2; n <= ORDER; n++) {
        power *= h;
        sum.gain = vl_vec3x4_add_scaled(sum.gain, u[n], vl_x4_of(power));
        sum.lead = vl_vec3x4_add_scaled(sum.lead, u[n], vl_x4_of(power / (n + 1)));
    }
    // The snap is 6 u[3], and the arc strays by snap h^4 / 384.
    sum.sound = (vl_vec3x4_size(u[ORDER]) * power <= LAST_TERM) &
                (vl_vec3x4_size(u[3]) * (h * h * h * h / 64) <= VL_ARC_TOLERANCE);
    return sum;
}

// A bullet passes a knot of its drag table every few steps, too often to leave to the slow path.
// For the last `late` seconds of such a step the series has missed a drag of (change of slope)
// (s - knot) s u. That grows steadily from nothing, so it acts as if a third of `late` from the
// end.
VL_LANES_INLINE void correct_for_knots(step *sum, const vl_series *series, const vl_law *law,
                                       const vl_drag_pieces *drag, double h)
{
    const vl_f64x4 *s = series->speed;
    const vl_f64x4 final = s[0] + h * (s[1] + h * (s[2] + h * (s[3] + h * s[4])));
    const vl_f64x4 bend = 2 * s[2] + 6 * h * s[3], bulge = vl_x4_abs(bend) * (h * h / 8);
    const vl_i64x4 below = final < drag->low, crossed = below | (final > drag->high);
    const vl_f64x4 rate = s[1] + h * (2 * s[2] + h * (3 * s[3] + 4 * h * s[4]));
    const vl_i64x4 turning = vl_x4_abs(bend) * (8 * h) > vl_x4_abs(rate);
    const vl_i64x4 grazes = (final - bulge < drag->low) | (final + bulge > drag->high);
    sum->sound &= ~(turning & grazes);
    if (!(crossed[0] | crossed[1] | crossed[2] | crossed[3])) return;

    const vl_drag_pieces next = pieces_at(&law->drag, choose(crossed & sum->sound, final, s[0]));
    const vl_f64x4 knot = choose(below, drag->low, drag->high), excess = final - knot;
    const vl_f64x4 late = excess * rate / (rate * rate - bend * excess / 2);
    const vl_f64x4 area = late * (excess / 2 - bend * late * late * (1.0 / 12));
    const vl_f64x4 third = late * (1.0 / 3), t = h - third, speed = final - rate * third;
    const vl_f64x4 fading = law->damping + (2 * next.base + 3 * next.slope * speed) * speed;
    const vl_f64x4 loss = (drag->slope - next.slope) * area * speed * (1 - fading * third);

    const vl_vec3x4 *u = series->velocity;
    const vl_vec3x4 then = vl_vec3x4_add_scaled(u[0], vl_vec3x4_add_scaled(u[1], u[2], t), t);
    sum->gain = choose_vector(crossed, vl_vec3x4_add_scaled(sum->gain, then, loss), sum->gain);
    sum->lead = choose_vector(
        crossed, vl_vec3x4_add_scaled(sum->lead, then, loss * third * (1 / h)), sum->lead);
    const vl_i64x4 adjacent = choose(below, next.high, next.low) == knot;
    sum->sound &= ~crossed | (adjacent & (vl_x4_abs(loss * speed) <= LARGEST_KINK) &
                              (vl_x4_abs(fading * late) <= 0.1));
}

VL_LANES_INLINE void store(double *const arrays[3], uint32_t at, vl_vec3x4 value)
{
    *(vl_f64x4 *)(arrays[0] + at) = value.x;
    *(vl_f64x4 *)(arrays[1] + at) = value.y;
    *(vl_f64x4 *)(arrays[2] + at) = value.z;
}

VL_LANES_INLINE void fit_lanes(const vl_law *shared, double h, const vl_flight_lanes *given,
                               uint32_t count)
{
    // Copies, which the stores below cannot be taken to change.
    const vl_law law = *shared;
    const vl_flight_lanes lanes = *given;
    for (uint32_t i = 0; i < count; i += 4) {
        vl_series series;
        vl_series_begin(&series, &law,
                        (vl_vec3x4){*(const vl_f64x4 *)(lanes.velocity[0] + i),
                                    *(const vl_f64x4 *)(lanes.velocity[1] + i),
                                    *(const vl_f64x4 *)(lanes.velocity[2] + i)});
        const vl_drag_pieces drag = pieces_at(&law.drag, series.speed[0]);
        vl_series_expand(&series, &law, &drag, VL_ZERO, ORDER);
        step sum = sum_series(&series, h);
        if (law.drag.scale > 0) correct_for_knots(&sum, &series, &law, &drag, h);

        // As in vl_arc_through().
        store(lanes.acceleration, i,
              vl_vec3x4_add_scaled(vl_vec3x4_scale(sum.lead, vl_x4_of(6 / h)), sum.gain,
                                   vl_x4_of(-2 / h)));
        store(lanes.jerk, i,
              vl_vec3x4_scale(vl_vec3x4_add_scaled(sum.gain, sum.lead, vl_x4_of(-2)),
                              vl_x4_of(6 / (h * h))));
        for (int lane = 0; lane < 4; lane++)
            lanes.too_curved[i + lane] = !sum.sound[lane];
    }
}

VL_LANES_DISPATCH(fit, fit_lanes,
                  (const vl_law *law, double h, const vl_flight_lanes *lanes, uint32_t count),
                  (law, h, lanes, count))

void vl_flight_fit_lanes(const vl_flyer *flyer, const vl_air *air, double duration,
                         const vl_flight_lanes *lanes, uint32_t count)
{
    const vl_law law = vl_law_of(flyer, air);
    fit(&law, duration, lanes, count);
}
