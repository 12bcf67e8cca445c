// Blocks of six by six, and their rows as kernels keep them in registers.
//
// With AVX2 a row takes two registers, and otherwise three. Left to split the wide
// ones itself, GCC keeps them in memory, at several times the cost. So each kernel is told which it
// has, by `is_wide`. Both do the same arithmetic in the same order.
#pragma once

#include "flight/x4.h"
#include "world/constraints/vec6.h"

/// As VL_LANES_DISPATCH, for a kernel that takes `is_wide` after its `arguments`.
#define VL_BLOCK_DISPATCH(name, kernel, parameters, arguments)                                     \
    VL_DISPATCH(name, parameters, arguments, kernel(VL_LISTED arguments, true),                    \
                kernel(VL_LISTED arguments, false))
#define VL_LISTED(...) __VA_ARGS__

/// Half `h` of four lanes.
#if defined(__clang__) || __GNUC__ >= 12
#define VL_PAIR(v, h) __builtin_shufflevector(v, v, 2 * (h), 2 * (h) + 1)
#else
#define VL_PAIR(v, h) ((vl_f64x2){(v)[2 * (h)], (v)[2 * (h) + 1]})
#endif

/// A short loop, unrolled so that its arrays can live in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `i`.
#define VL_UNROLLED(i, from, to) _Pragma("GCC unroll 6") for (int i = (from); (i) < (to); (i)++)

typedef struct vl_mat6 {
    vl_vec6 rows[6];
} vl_mat6;

/// A vl_vec6 in both forms. The one that is not read again costs nothing.
typedef struct vl_wide6 {
    vl_f64x2 head; ///< The short one is first, so most rows of an upper triangle can do without it.
    vl_f64x4 tail;
    vl_f64x2 first, second, third;
} vl_wide6;

VL_LANES_INLINE vl_wide6 vl_wide6_load(const vl_vec6 *a)
{
    return (vl_wide6){a->pairs[0], *(const vl_f64x4 *)&a->pairs[1], a->pairs[0], a->pairs[1],
                      a->pairs[2]};
}

VL_LANES_INLINE vl_wide6 vl_wide6_of(const double e[6])
{
    return (vl_wide6){
        {e[0], e[1]}, {e[2], e[3], e[4], e[5]}, {e[0], e[1]}, {e[2], e[3]}, {e[4], e[5]}};
}

/// It may leave out the elements before `from`.
VL_LANES_INLINE void vl_wide6_store_from(vl_vec6 *to, vl_wide6 a, int from, bool is_wide)
{
    if (from < 2) to->pairs[0] = is_wide ? a.head : a.first;
    if (is_wide) {
        *(vl_f64x4 *)&to->pairs[1] = a.tail;
    } else {
        if (from < 4) to->pairs[1] = a.second;
        to->pairs[2] = a.third;
    }
}

VL_LANES_INLINE void vl_wide6_store(vl_vec6 *to, vl_wide6 a, bool is_wide)
{
    vl_wide6_store_from(to, a, 0, is_wide);
}

VL_LANES_INLINE vl_wide6 vl_wide6_scale(vl_wide6 a, double k)
{
    // Of vl_x4_of() GCC would make two pairs here, and join them.
    const vl_f64x4 one = {k}, all = VL_SHUFFLE(one, one, 0, 0, 0, 0);
    return (vl_wide6){a.head * VL_PAIR(all, 0), a.tail * all, a.first * k, a.second * k,
                      a.third * k};
}

/// a + b k
VL_LANES_INLINE vl_wide6 vl_wide6_add(vl_wide6 a, vl_wide6 b, double k)
{
    const vl_wide6 c = vl_wide6_scale(b, k);
    return (vl_wide6){a.head + c.head, a.tail + c.tail, a.first + c.first, a.second + c.second,
                      a.third + c.third};
}

VL_LANES_INLINE vl_wide6 vl_wide6_multiply(vl_wide6 a, vl_wide6 b)
{
    return (vl_wide6){a.head * b.head, a.tail * b.tail, a.first * b.first, a.second * b.second,
                      a.third * b.third};
}

/// Two numbers that add up to what its six do.
VL_LANES_INLINE vl_f64x2 vl_wide6_fold(vl_wide6 a, bool is_wide)
{
    return is_wide ? a.head + (VL_PAIR(a.tail, 0) + VL_PAIR(a.tail, 1))
                   : a.first + (a.second + a.third);
}

/// a . b + c . d
VL_LANES_INLINE double vl_wide6_dot_both(vl_wide6 a, vl_wide6 b, vl_wide6 c, vl_wide6 d,
                                         bool is_wide)
{
    const vl_f64x2 sums =
        vl_wide6_fold(vl_wide6_add(vl_wide6_multiply(a, b), vl_wide6_multiply(c, d), 1), is_wide);
    return sums[0] + sums[1];
}

/// A block in registers.
typedef struct vl_block_sum {
    vl_wide6 rows[6];
} vl_block_sum;

VL_LANES_INLINE void vl_block_load(vl_block_sum *sum, const vl_mat6 *block)
{
    VL_UNROLLED (r, 0, 6)
        sum->rows[r] = vl_wide6_load(&block->rows[r]);
}

/// sum += weight left right^T
VL_LANES_INLINE void vl_block_add(vl_block_sum *sum, const vl_vec6 *left, const vl_vec6 *right,
                                  double weight)
{
    const vl_wide6 scaled = vl_wide6_scale(vl_wide6_load(right), weight);
    VL_UNROLLED (r, 0, 6)
        sum->rows[r] = vl_wide6_add(sum->rows[r], scaled, left->e[r]);
}

/// Only the upper triangle of a diagonal block is ever read, so the rest need not be worked out.
VL_LANES_INLINE void vl_block_store(vl_mat6 *block, const vl_block_sum *sum, bool is_diagonal,
                                    bool is_wide)
{
    VL_UNROLLED (r, 0, 6)
        vl_wide6_store_from(&block->rows[r], sum->rows[r], is_diagonal ? r : 0, is_wide);
}
