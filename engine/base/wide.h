// Eight of a thing side by side, and the ways between that and rows of four floats.
#pragma once

#include <stddef.h>

#include "base/lanes.h"

typedef vl_f32x8 wide;

typedef struct wide3 {
    wide x, y, z;
} wide3;

/// Eight rows of four floats, as columns.
typedef struct wide4 {
    wide3 v;
    wide w;
} wide4;

/// A short loop, unrolled so that its arrays can live in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `i`.
#define WIDE_EACH(i, count) _Pragma("GCC unroll 4") for (unsigned i = 0; (i) < (count); (i)++)

VL_LANES_INLINE wide wide_of(float x)
{
    // From a list of eight, GCC would build it lane by lane.
    const vl_f32x4 half = {x, x, x, x};
    return VL_JOIN(half, half);
}

// The compiler makes one instruction of each of these loops, or two without AVX2. An operator on
// whole vectors would be taken apart lane by lane there.
#define WIDE_FUNCTION(signature, lane)                                                             \
    VL_LANES_INLINE wide signature                                                                 \
    {                                                                                              \
        wide result;                                                                               \
        _Pragma("GCC unroll 1") for (int i = 0; i < 8; i++) result[i] = (lane);                    \
        return result;                                                                             \
    }

WIDE_FUNCTION(wide_min(wide a, wide b), a[i] < b[i] ? a[i] : b[i])
WIDE_FUNCTION(wide_max(wide a, wide b), a[i] > b[i] ? a[i] : b[i])
WIDE_FUNCTION(wide_sqrt(wide a), __builtin_sqrtf(a[i]))

VL_LANES_INLINE wide wide_clamp(wide x, wide low, wide high)
{
    return wide_min(wide_max(x, low), high);
}

VL_LANES_INLINE wide wide_abs(wide a)
{
    return (wide)((vl_i32x8)a & INT32_MAX);
}

/// `yes` where `a` is less than `b`, and `no` elsewhere.
VL_LANES_INLINE wide wide_if_less(wide a, wide b, wide yes, wide no)
{
    const vl_i32x8 less = (vl_i32x8)(a - b) >> 31;
    return (wide)((less & (vl_i32x8)yes) | (~less & (vl_i32x8)no));
}

/// 1 / `a`, or 0 where `a` is next to nothing.
VL_LANES_INLINE wide wide_inverse(wide a)
{
    return wide_if_less(a, wide_of(1e-36F), wide_of(0), 1 / wide_max(a, wide_of(1e-36F)));
}

/// Of all its lanes, in a fixed order.
VL_LANES_INLINE float wide_sum(wide a)
{
    return ((a[0] + a[1]) + (a[2] + a[3])) + ((a[4] + a[5]) + (a[6] + a[7]));
}

VL_LANES_INLINE wide3 wide_add(wide3 a, wide3 b)
{
    return (wide3){a.x + b.x, a.y + b.y, a.z + b.z};
}

VL_LANES_INLINE wide3 wide_sub(wide3 a, wide3 b)
{
    return (wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}

VL_LANES_INLINE wide3 wide_scale(wide3 a, wide k)
{
    return (wide3){a.x * k, a.y * k, a.z * k};
}

/// a j + b k
VL_LANES_INLINE wide3 wide_mix(wide3 a, wide j, wide3 b, wide k)
{
    return wide_add(wide_scale(a, j), wide_scale(b, k));
}

VL_LANES_INLINE wide wide_dot(wide3 a, wide3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

VL_LANES_INLINE wide3 wide_cross(wide3 a, wide3 b)
{
    return (wide3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Transposes the four by four block in each half.
VL_LANES_INLINE wide4 wide_transpose(wide a, wide b, wide c, wide d)
{
    const wide ab_low = VL_SHUFFLE(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
    const wide ab_high = VL_SHUFFLE(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
    const wide cd_low = VL_SHUFFLE(c, d, 0, 8, 1, 9, 4, 12, 5, 13);
    const wide cd_high = VL_SHUFFLE(c, d, 2, 10, 3, 11, 6, 14, 7, 15);
    return (wide4){{VL_SHUFFLE(ab_low, cd_low, 0, 1, 8, 9, 4, 5, 12, 13),
                    VL_SHUFFLE(ab_low, cd_low, 2, 3, 10, 11, 6, 7, 14, 15),
                    VL_SHUFFLE(ab_high, cd_high, 0, 1, 8, 9, 4, 5, 12, 13)},
                   VL_SHUFFLE(ab_high, cd_high, 2, 3, 10, 11, 6, 7, 14, 15)};
}

VL_LANES_INLINE wide wide_join(const char *low, const char *high)
{
    return VL_JOIN(*(const vl_any_f32x4 *)low, *(const vl_any_f32x4 *)high);
}

/// Reads the row that is `offset` bytes into each of eight things.
VL_LANES_INLINE wide4 wide_gather(char *const things[8], size_t offset)
{
    return wide_transpose(wide_join(things[0] + offset, things[4] + offset),
                          wide_join(things[1] + offset, things[5] + offset),
                          wide_join(things[2] + offset, things[6] + offset),
                          wide_join(things[3] + offset, things[7] + offset));
}

VL_LANES_INLINE void wide_split(char *low, char *high, wide both)
{
    *(vl_any_f32x4 *)low = VL_HALF(both, 0);
    *(vl_any_f32x4 *)high = VL_HALF(both, 1);
}

VL_LANES_INLINE void wide_scatter(char *const things[8], size_t offset, wide3 v, wide w)
{
    const wide4 rows = wide_transpose(v.x, v.y, v.z, w);
    wide_split(things[0] + offset, things[4] + offset, rows.v.x);
    wide_split(things[1] + offset, things[5] + offset, rows.v.y);
    wide_split(things[2] + offset, things[6] + offset, rows.v.z);
    wide_split(things[3] + offset, things[7] + offset, rows.w);
}
