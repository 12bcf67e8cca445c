// The law of flight, and the power series in time that solves it.
//
// With u the velocity through the air and s its length,
//
//     du/dt = pull - (damping + (base + slope s) s) u + turn x u
//
// on any one piece of the drag curve. Every operation there has a recurrence for power series, so
// each term of u(t) follows from those before it, with one square root for them all. The last term
// says how long the series holds before a step is taken, and it gives every moment of that step.
#pragma once

#include "base/lanes.h"
#include "flight/drag.h"

enum { VL_SERIES_ORDER = 8 };

/// How far an arc may stray from the flight between its ends, m.
#define VL_ARC_TOLERANCE 2e-5

/// One flyer in one air.
typedef struct vl_law {
    vl_vec3 pull; ///< m/s^2
    vl_vec3 wind;
    double damping, angular_damping; ///< 1/s
    double turn_per_spin;            ///< Lift turns the velocity at this times the spin.
    vl_drag_curve drag;
} vl_law;

vl_law vl_law_of(const vl_flyer *flyer, const vl_air *air);
/// The rate at which lift turns the velocity through the air, rad/s.
vl_vec3 vl_law_turn(const vl_law *law, vl_vec3 spin);
/// Damping and drag together, as a rate: 1/s.
double vl_law_resistance(const vl_law *law, double airspeed);
vl_vec3 vl_law_acceleration(const vl_law *law, vl_vec3 velocity, vl_vec3 spin);

static inline vl_vec3 vl_spin_after(vl_vec3 spin, double angular_damping, double time)
{
    if (angular_damping == 0 || vl_is_zero(spin)) return spin;
    return vl_scale(spin, vl_exp(-angular_damping * time));
}

/// Four vectors side by side.
typedef struct vl_vec3x4 {
    vl_f64x4 x, y, z;
} vl_vec3x4;

typedef struct vl_drag_pieces {
    vl_f64x4 low, high, base, slope;
} vl_drag_pieces;

/// Four flights. Term n multiplies time to the power n.
typedef struct vl_series {
    vl_vec3x4 velocity[VL_SERIES_ORDER + 1]; ///< Through the air.
    vl_f64x4 speed[VL_SERIES_ORDER];
} vl_series;

VL_LANES_INLINE vl_f64x4 vl_x4_of(double a)
{
    return (vl_f64x4){a, a, a, a};
}

VL_LANES_INLINE vl_f64x4 vl_x4_abs(vl_f64x4 a)
{
    return (vl_f64x4)((vl_i64x4)a & INT64_MAX);
}

VL_LANES_INLINE vl_vec3x4 vl_vec3x4_of(vl_vec3 a)
{
    return (vl_vec3x4){vl_x4_of(a.x), vl_x4_of(a.y), vl_x4_of(a.z)};
}

VL_LANES_INLINE vl_vec3 vl_vec3x4_lane(const vl_vec3x4 *a, int lane)
{
    return (vl_vec3){a->x[lane], a->y[lane], a->z[lane]};
}

VL_LANES_INLINE void vl_vec3x4_set_lane(vl_vec3x4 *a, int lane, vl_vec3 value)
{
    a->x[lane] = value.x;
    a->y[lane] = value.y;
    a->z[lane] = value.z;
}

VL_LANES_INLINE vl_vec3x4 vl_vec3x4_add(vl_vec3x4 a, vl_vec3x4 b)
{
    return (vl_vec3x4){a.x + b.x, a.y + b.y, a.z + b.z};
}

VL_LANES_INLINE vl_vec3x4 vl_vec3x4_scale(vl_vec3x4 a, vl_f64x4 k)
{
    return (vl_vec3x4){a.x * k, a.y * k, a.z * k};
}

VL_LANES_INLINE vl_vec3x4 vl_vec3x4_add_scaled(vl_vec3x4 a, vl_vec3x4 b, vl_f64x4 k)
{
    return vl_vec3x4_add(a, vl_vec3x4_scale(b, k));
}

VL_LANES_INLINE vl_f64x4 vl_vec3x4_dot(vl_vec3x4 a, vl_vec3x4 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/// At least the length, and cheaper.
VL_LANES_INLINE vl_f64x4 vl_vec3x4_size(vl_vec3x4 a)
{
    return vl_x4_abs(a.x) + vl_x4_abs(a.y) + vl_x4_abs(a.z);
}

/// Sets the constant terms.
VL_LANES_INLINE void vl_series_begin(vl_series *series, const vl_law *law, vl_vec3x4 velocity)
{
    const vl_vec3x4 u = vl_vec3x4_add(velocity, vl_vec3x4_of(vl_neg(law->wind)));
    const vl_f64x4 square = vl_vec3x4_dot(u, u) + 1e-18; // The recurrence divides by the speed.
    series->velocity[0] = u;
    series->speed[0] =
        (vl_f64x4){sqrt(square[0]), sqrt(square[1]), sqrt(square[2]), sqrt(square[3])};
}

/// Term n of turn(t) x u(t), where the turn dies away with the spin.
VL_LANES_INLINE vl_vec3x4 vl_series_lift(const vl_series *series, const vl_law *law, vl_vec3 turn,
                                         int n)
{
    vl_vec3x4 u = series->velocity[n];
    double decay = 1;
    for (int i = 1; i <= n && law->angular_damping > 0; i++) {
        decay *= -law->angular_damping / i;
        u = vl_vec3x4_add_scaled(u, series->velocity[n - i], vl_x4_of(decay));
    }
    return (vl_vec3x4){turn.y * u.z - turn.z * u.y, turn.z * u.x - turn.x * u.z,
                       turn.x * u.y - turn.y * u.x};
}

/// Fills in the velocity up to term `order`, a constant, and the speed up to the term before.
VL_LANES_INLINE void vl_series_expand(vl_series *series, const vl_law *law,
                                      const vl_drag_pieces *drag, vl_vec3 turn, int order)
{
    vl_vec3x4 *u = series->velocity;
    vl_f64x4 *s = series->speed;
    vl_f64x4 loss[VL_SERIES_ORDER]; // The series of minus the resistance.
    const vl_f64x4 per_speed = 1 / s[0];
    loss[0] = -law->damping - (drag->base + drag->slope * s[0]) * s[0];

#pragma GCC unroll 8
    for (int n = 0; n < order; n++) {
        if (n > 0) { // Term n of u . u = s s, halved, with the pairs of each side folded together.
            vl_f64x4 square = vl_vec3x4_dot(u[0], u[n]), known = {0};
#pragma GCC unroll 4
            for (int i = 1; 2 * i <= n; i++) {
                const double share = 2 * i == n ? 0.5 : 1;
                square += vl_vec3x4_dot(u[i], u[n - i]) * share;
                known += s[i] * s[n - i] * share;
            }
            s[n] = (square - known) * per_speed;
            loss[n] = -drag->base * s[n] - 2 * drag->slope * square;
        }
        vl_vec3x4 change = vl_vec3x4_scale(u[n], loss[0]);
        if (n == 0) change = vl_vec3x4_add(change, vl_vec3x4_of(law->pull));
        if (!vl_is_zero(turn)) change = vl_vec3x4_add(change, vl_series_lift(series, law, turn, n));
#pragma GCC unroll 8
        for (int i = 1; i <= n; i++)
            change = vl_vec3x4_add_scaled(change, u[n - i], loss[i]);
        u[n + 1] = vl_vec3x4_scale(change, vl_x4_of(1.0 / (n + 1)));
    }
}
