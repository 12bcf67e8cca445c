// SIMD lanes, written once and compiled twice.
//
// A kernel is an ordinary VL_LANES_INLINE function on these vector types. VL_LANES_DISPATCH wraps
// it in an AVX2 copy and a baseline copy, and picks one at run time. Neither uses FMA and each lane
// is plain IEEE arithmetic, so both give the same bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// A pointer to any of these but the first may point at anything. That one is passed by value in a
// register on aarch64, where GCC 14 fails to compile it with may_alias.
typedef float vl_f32x4 __attribute__((vector_size(16), aligned(4)));
typedef float vl_any_f32x4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef float vl_f32x8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t vl_i32x8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef double vl_f64x4 __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t vl_i64x4 __attribute__((vector_size(32), aligned(8), may_alias));

#define VL_LANES_INLINE static inline __attribute__((always_inline))

#if defined(__x86_64__)
#define VL_AVX2 __attribute__((target("avx2,bmi,popcnt")))
#else
#define VL_AVX2
#endif

// Goes before a loop in which no iteration reads what another writes.
#if defined(__clang__)
#define VL_INDEPENDENT
#else
#define VL_INDEPENDENT _Pragma("GCC ivdep")
#endif

/// VL_SHUFFLE(a, b, i...) is a vector like `a`, of the lanes at those constant indices in `a`
/// followed by `b`. VL_JOIN and VL_HALF go between vl_f32x4 and vl_f32x8; half 0 is the low one.
#if defined(__clang__) || __GNUC__ >= 12
#define VL_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#define VL_JOIN(low, high) __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7)
#define VL_HALF(v, h) __builtin_shufflevector(v, v, 4 * (h), 4 * (h) + 1, 4 * (h) + 2, 4 * (h) + 3)
#else
#define VL_INDICES_OF(a) __typeof__(((a) < (a))[0]) __attribute__((vector_size(sizeof(a))))
#define VL_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (VL_INDICES_OF(a)){__VA_ARGS__})
#define VL_JOIN(low, high)                                                                         \
    ((vl_f32x8){(low)[0], (low)[1], (low)[2], (low)[3], (high)[0], (high)[1], (high)[2], (high)[3]})
#define VL_HALF(v, h)                                                                              \
    ((vl_f32x4){(v)[4 * (h)], (v)[4 * (h) + 1], (v)[4 * (h) + 2], (v)[4 * (h) + 3]})
#endif

/// Rounds up to groups of eight, which spares a vectorised loop its remainder.
static inline size_t vl_whole_lanes(size_t count)
{
    return (count + 7) & ~(size_t)7;
}

/// Of eight 32-bit lanes, with the first as the lowest.
VL_LANES_INLINE unsigned vl_sign_bits(const void *lanes)
{
#if defined(__x86_64__)
    float __attribute__((vector_size(16))) halves[2];
    memcpy(halves, lanes, sizeof halves);
    return __builtin_ia32_movmskps(halves[0]) | __builtin_ia32_movmskps(halves[1]) << 4;
#else
    unsigned bits = 0;
    for (int i = 0; i < 8; i++)
        bits |= (unsigned)((*(const vl_i32x8 *)lanes)[i] < 0) << i;
    return bits;
#endif
}

/// False too when glibc is told to do without: GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2.
bool vl_has_avx2(void);

/// Defines `static void name parameters`, which makes the first call with AVX2, or else the second.
#define VL_DISPATCH(name, parameters, arguments, wide_call, narrow_call)                           \
    VL_AVX2 static void name##_avx2 parameters                                                     \
    {                                                                                              \
        (wide_call);                                                                               \
    }                                                                                              \
    static void name parameters                                                                    \
    {                                                                                              \
        if (vl_has_avx2())                                                                         \
            name##_avx2 arguments;                                                                 \
        else                                                                                       \
            (narrow_call);                                                                         \
    }

/// Likewise, to call `kernel arguments` with the best lanes.
#define VL_LANES_DISPATCH(name, kernel, parameters, arguments)                                     \
    VL_DISPATCH(name, parameters, arguments, kernel arguments, kernel arguments)
