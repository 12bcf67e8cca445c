#include "world/constraints/cholesky.h"

#include <string.h>

#include "base/assert.h"

static vl_cholesky_node *node_of_rank(const vl_cholesky *matrix, uint32_t rank)
{
    return &matrix->nodes.items[matrix->order.items[rank]];
}

void vl_cholesky_clear(vl_cholesky *matrix, vl_arena *arena)
{
    vl_array_resize(arena, &matrix->base, matrix->columns.count);
    vl_array_resize(arena, &matrix->blocks, matrix->columns.count);
    memset(matrix->base.items, 0, matrix->base.count * sizeof(vl_mat6));
    for (uint32_t rank = 0; rank < matrix->order.count; rank++)
        for (int k = 0; k < 6; k++)
            matrix->base.items[node_of_rank(matrix, rank)->first].rows[k].e[k] = 1;
}

// A row's first column after the diagonal is its parent in the elimination tree, and the others are
// ancestors of that.
void vl_cholesky_reset(vl_cholesky *matrix, bool all)
{
    for (uint32_t rank = 0; rank < matrix->order.count; rank++) {
        vl_cholesky_node *node = node_of_rank(matrix, rank);
        node->is_stale |= all;
        if (!node->is_stale) continue;
        if (node->count > 1)
            matrix->nodes.items[matrix->columns.items[node->first + 1]].is_stale = true;
        memcpy(&matrix->blocks.items[node->first], &matrix->base.items[node->first],
               node->count * sizeof(vl_mat6));
    }
}

// Makes the diagonal block upper triangular by row operations on the whole row of blocks, and
// leaves each pivot's inverse, negated, in its place. Inverting the block instead would lose every
// digit that a stiff constraint takes up. No true pivot is under 1, so rounding may not make one
// so.
VL_LANES_INLINE void reduce_row(vl_mat6 *row, uint32_t count, bool is_wide)
{
    double factors[6][6];
    VL_UNROLLED (p, 0, 6) {
        double *own = row->rows[p].e;
        VL_UNROLLED (k, 0, p)
            VL_UNROLLED (q, p, 6)
                own[q] += row->rows[k].e[q] * factors[p][k];
        own[p] = -1 / vl_max(own[p], 1);
        VL_UNROLLED (q, p + 1, 6)
            factors[q][p] = own[q] * own[p];
    }
    for (vl_mat6 *block = row + 1; block < row + count; block++) {
        vl_block_sum sum;
        vl_block_load(&sum, block);
        VL_UNROLLED (q, 1, 6)
            VL_UNROLLED (p, 0, q)
                sum.rows[q] = vl_wide6_add(sum.rows[q], sum.rows[p], factors[q][p]);
        vl_block_store(block, &sum, false, is_wide);
    }
}

// target -= left^T D^-1 right, where D holds the pivots.
VL_LANES_INLINE void subtract_product(vl_mat6 *target, const vl_mat6 *left, const vl_mat6 *pivots,
                                      const vl_mat6 *right, bool is_diagonal, bool is_wide)
{
    vl_block_sum sum;
    vl_block_load(&sum, target);
#pragma GCC unroll 1 // Unrolled, its products are all made first, and do not fit in the registers.
    for (int p = 0; p < 6; p++)
        vl_block_add(&sum, &left->rows[p], &right->rows[p], pivots->rows[p].e[p]);
    vl_block_store(target, &sum, is_diagonal, is_wide);
}

VL_LANES_INLINE void factor_lanes(vl_cholesky *matrix, bool is_wide)
{
    const uint32_t *columns = matrix->columns.items;
    vl_mat6 *blocks = matrix->blocks.items;
    for (uint32_t rank = 0; rank < matrix->order.count; rank++) {
        vl_cholesky_node *node = node_of_rank(matrix, rank);
        const uint32_t first = node->first, end = first + node->count;
        if (node->is_stale) reduce_row(&blocks[first], node->count, is_wide);
        node->is_stale = false;
        for (uint32_t i = first + 1; i < end; i++) {
            const vl_cholesky_node *later = &matrix->nodes.items[columns[i]];
            if (!later->is_stale) continue;
            uint32_t target = later->first;
            subtract_product(&blocks[target], &blocks[i], &blocks[first], &blocks[i], true,
                             is_wide);
            for (uint32_t j = i + 1; j < end; j++) {
                while (columns[target] != columns[j])
                    target++;
                VL_ASSERT(target < matrix->blocks.count);
                subtract_product(&blocks[target], &blocks[i], &blocks[first], &blocks[j], false,
                                 is_wide);
            }
        }
    }
}

VL_BLOCK_DISPATCH(factor, factor_lanes, (vl_cholesky * matrix), (matrix))

void vl_cholesky_factor(vl_cholesky *matrix)
{
    factor(matrix);
}

VL_LANES_INLINE void substitute_forward(const vl_mat6 *row, const uint32_t *columns, uint32_t count,
                                        vl_vec6 *x, bool is_wide)
{
    double *own = x[columns[0]].e, shares[6];
    VL_UNROLLED (p, 0, 6) {
        double sum = own[p];
        VL_UNROLLED (k, 0, p)
            sum += row->rows[k].e[p] * shares[k];
        shares[p] = sum * row->rows[p].e[p];
        own[p] = sum;
    }
    for (uint32_t i = 1; i < count; i++) {
        vl_wide6 sum = vl_wide6_load(&x[columns[i]]);
        VL_UNROLLED (p, 0, 6)
            sum = vl_wide6_add(sum, vl_wide6_load(&row[i].rows[p]), shares[p]);
        vl_wide6_store(&x[columns[i]], sum, is_wide);
    }
}

VL_LANES_INLINE void substitute_back(const vl_mat6 *row, const uint32_t *columns, uint32_t count,
                                     vl_vec6 *x, bool is_wide)
{
    vl_f64x2 known[6] = {0};
    for (uint32_t i = 1; i < count; i++) {
        const vl_wide6 later = vl_wide6_load(&x[columns[i]]);
        VL_UNROLLED (p, 0, 6)
            known[p] +=
                vl_wide6_fold(vl_wide6_multiply(vl_wide6_load(&row[i].rows[p]), later), is_wide);
    }
    double own[6];
    VL_UNROLLED (k, 0, 6) {
        const int p = 5 - k;
        double sum = known[p][0] + known[p][1] - x[columns[0]].e[p];
        VL_UNROLLED (j, 0, k)
            sum += row->rows[p].e[5 - j] * own[5 - j];
        own[p] = sum * row->rows[p].e[p];
    }
    const vl_wide6 solved = {{own[0], own[1]},
                             {own[2], own[3], own[4], own[5]},
                             {own[0], own[1]},
                             {own[2], own[3]},
                             {own[4], own[5]}};
    vl_wide6_store(&x[columns[0]], solved, is_wide);
}

VL_LANES_INLINE void solve_lanes(const vl_cholesky *matrix, vl_vec6 *x, bool is_wide)
{
    for (uint32_t rank = 0; rank < matrix->order.count; rank++) {
        const vl_cholesky_node *node = node_of_rank(matrix, rank);
        substitute_forward(&matrix->blocks.items[node->first], &matrix->columns.items[node->first],
                           node->count, x, is_wide);
    }
    for (uint32_t rank = matrix->order.count; rank-- > 0;) {
        const vl_cholesky_node *node = node_of_rank(matrix, rank);
        substitute_back(&matrix->blocks.items[node->first], &matrix->columns.items[node->first],
                        node->count, x, is_wide);
    }
}

VL_BLOCK_DISPATCH(solve, solve_lanes, (const vl_cholesky *matrix, vl_vec6 *x), (matrix, x))

void vl_cholesky_solve(const vl_cholesky *matrix, vl_vec6 *x)
{
    solve(matrix, x);
}
