// Numbers and vectors, four side by side.
#pragma once

#include "base/lanes.h"
#include "base/vec.h"

/// Four vectors side by side.
typedef struct vl_vec3x4 {
    vl_f64x4 x, y, z;
} vl_vec3x4;

VL_LANES_INLINE vl_f64x4 vl_x4_of(double a)
{
    return a - (vl_f64x4){0}; // GCC makes one broadcast of this, and four stores of {a, a, a, a}.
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

VL_LANES_INLINE vl_f64x4 vl_x4_sqrt(vl_f64x4 a)
{
    vl_f64x4 root;
#pragma GCC unroll 1 // Left as a loop, it becomes one instruction.
    for (int lane = 0; lane < 4; lane++)
        root[lane] = sqrt(a[lane]);
    return root;
}

// The compiler makes one instruction of each of these loops too, or two without AVX2. A comparison
// of whole vectors would be taken apart lane by lane there.
#define VL_X4_FUNCTION(type, signature, value)                                                     \
    VL_LANES_INLINE type signature                                                                 \
    {                                                                                              \
        type result;                                                                               \
        _Pragma("GCC unroll 1") for (int i = 0; i < 4; i++) result[i] = (value);                   \
        return result;                                                                             \
    }

VL_X4_FUNCTION(vl_f64x4, vl_x4_min(vl_f64x4 a, vl_f64x4 b), a[i] < b[i] ? a[i] : b[i])
VL_X4_FUNCTION(vl_f64x4, vl_x4_max(vl_f64x4 a, vl_f64x4 b), a[i] > b[i] ? a[i] : b[i])
// These give masks: all bits are set in the lanes where they hold.
VL_X4_FUNCTION(vl_i64x4, vl_x4_less(vl_f64x4 a, vl_f64x4 b), a[i] < b[i] ? -1 : 0)
VL_X4_FUNCTION(vl_i64x4, vl_x4_differ(vl_f64x4 a, vl_f64x4 b), a[i] != b[i] ? -1 : 0)

VL_LANES_INLINE vl_f64x4 vl_x4_select(vl_i64x4 mask, vl_f64x4 yes, vl_f64x4 no)
{
    return (vl_f64x4)((mask & (vl_i64x4)yes) | (~mask & (vl_i64x4)no));
}

VL_LANES_INLINE bool vl_x4_any(vl_i64x4 mask)
{
    return vl_sign_bits(&mask) != 0;
}

VL_LANES_INLINE vl_vec3x4 vl_vec3x4_sub(vl_vec3x4 a, vl_vec3x4 b)
{
    return (vl_vec3x4){a.x - b.x, a.y - b.y, a.z - b.z};
}

VL_LANES_INLINE vl_vec3x4 vl_vec3x4_select(vl_i64x4 mask, vl_vec3x4 yes, vl_vec3x4 no)
{
    return (vl_vec3x4){vl_x4_select(mask, yes.x, no.x), vl_x4_select(mask, yes.y, no.y),
                       vl_x4_select(mask, yes.z, no.z)};
}

/// The size of the largest component.
VL_LANES_INLINE vl_f64x4 vl_vec3x4_largest(vl_vec3x4 a)
{
    return vl_x4_max(vl_x4_max(vl_x4_abs(a.x), vl_x4_abs(a.y)), vl_x4_abs(a.z));
}
