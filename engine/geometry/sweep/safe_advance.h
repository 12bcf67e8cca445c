// How far a TOI query can go on without passing over an impact.
#pragma once

#include "geometry/sweep/toi_query.h"

/// Seconds, up to `rest`, for which the gap surely stays above `level`, as it is now. `trend` is
/// the spin that the normal has lately had, or zero.
double vl_safe_advance(const vl_toi_query *query, vl_vec3 trend, double level, double rest);

/// The first root in u of clearance + (final - clearance) u - sag u (1 - u), or 1 if none comes
/// sooner.
static inline double vl_safe_fraction(double clearance, double final, double sag)
{
    const double slope = final - clearance - sag,
                 discriminant = slope * slope - 4 * sag * clearance;
    if (slope >= 0 || discriminant < 0) return 1;
    return vl_min(2 * clearance / (sqrt(discriminant) - slope), 1);
}

/// `v` after turning at `spin`, whose size is `rate`, for `time`.
static inline vl_vec3 vl_spun(vl_vec3 v, vl_vec3 spin, double rate, double time)
{
    const double x = rate * rate * time * time, y = x * x;
    if (x > 1) return vl_rotate(vl_quat_spun(VL_NO_ROTATION, spin, time), v);
    // Rodrigues' formula. Its sin(a) / a and (1 - cos(a)) / a^2, in x = a^2, are good to 1e-12.
    const double sine = 1 - x * (1.0 / 6) + y * (1.0 / 120 - x * (1.0 / 5040)) +
                        y * y * (1.0 / 362880 - x * (1.0 / 39916800) + y * (1.0 / 6227020800));
    const double versine =
        0.5 - x * (1.0 / 24) + y * (1.0 / 720 - x * (1.0 / 40320)) +
        y * y * (1.0 / 3628800 - x * (1.0 / 479001600) + y * (1.0 / 87178291200));
    const vl_vec3 across = vl_cross(spin, v);
    return vl_add_scaled(vl_add_scaled(v, across, sine * time), vl_cross(spin, across),
                         versine * time * time);
}
