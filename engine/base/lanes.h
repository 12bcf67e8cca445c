// SIMD lanes, written once and compiled twice.
//
// A kernel is an ordinary VL_LANES_INLINE function on these vector types. VL_LANES_DISPATCH wraps
// it in an AVX2 copy and a baseline copy, and picks one at run time. Neither uses FMA and each lane
// is plain IEEE arithmetic, so both give the same bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef float vl_f32x4 __attribute__((vector_size(16), aligned(4), may_alias));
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

/// False too when glibc is told to do without: GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2.
bool vl_has_avx2(void);

/// Defines `static void name parameters`, which calls `kernel arguments` with the best lanes.
#define VL_LANES_DISPATCH(name, kernel, parameters, arguments)                                     \
    VL_AVX2 static void name##_avx2 parameters                                                     \
    {                                                                                              \
        kernel arguments;                                                                          \
    }                                                                                              \
    static void name parameters                                                                    \
    {                                                                                              \
        if (vl_has_avx2())                                                                         \
            name##_avx2 arguments;                                                                 \
        else                                                                                       \
            kernel arguments;                                                                      \
    }
