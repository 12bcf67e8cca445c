#include "world/constraints/cholesky.h"

#include "base/assert.h"

static const vl_mat6 ZERO;
static const vl_mat6 IDENTITY = {
    {{.e[0] = 1}, {.e[1] = 1}, {.e[2] = 1}, {.e[3] = 1}, {.e[4] = 1}, {.e[5] = 1}}};

static vl_cholesky_node *node_of_rank(const vl_cholesky *matrix, uint32_t rank)
{
    return &matrix->nodes.items[matrix->order.items[rank]];
}

static void resize(vl_blocks *blocks, vl_arena *arena, uint32_t count)
{
    vl_array_resize(arena, &blocks->values, count);
    vl_array_resize(arena, &blocks->room, count);
}

void vl_cholesky_clear(vl_cholesky *matrix, vl_arena *arena)
{
    resize(&matrix->base, arena, matrix->columns.count);
    resize(&matrix->blocks, arena, matrix->columns.count);
    for (uint32_t i = 0; i < matrix->columns.count; i++)
        matrix->base.values.items[i] = &ZERO;
    for (uint32_t rank = 0; rank < matrix->order.count; rank++)
        matrix->base.values.items[node_of_rank(matrix, rank)->first] = &IDENTITY;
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
        for (uint32_t i = node->first; i < node->first + node->count; i++)
            matrix->blocks.values.items[i] = matrix->base.values.items[i];
    }
}

// Finds the row operations that make a diagonal block upper triangular. Inverting it instead would
// lose every digit that a stiff constraint takes up. It leaves -1 over each pivot in the pivot's
// place, and below that the multiples of its row that are added to the later ones. No true pivot is
// under 1, so rounding may not make one so. The two blocks may be the same.
VL_LANES_INLINE void reduce_diagonal(vl_mat6 *to, const vl_mat6 *from)
{
    double upper[6][6];
    VL_UNROLLED (p, 0, 6) {
        VL_UNROLLED (q, p, 6) {
            upper[p][q] = from->rows[p].e[q];
            VL_UNROLLED (k, 0, p)
                upper[p][q] += upper[k][q] * to->rows[p].e[k];
        }
        const double inverse = to->rows[p].e[p] = -1 / vl_max(upper[p][p], 1);
        VL_UNROLLED (q, p + 1, 6)
            to->rows[q].e[p] = upper[p][q] * inverse;
    }
}

// Those operations are done on the rest of the row of blocks.
VL_LANES_INLINE void reduce_row(vl_blocks *blocks, uint32_t first, uint32_t end, bool is_wide)
{
    const vl_mat6 *whole = blocks->values.items[first];
    vl_mat6 *pivots = vl_blocks_replace(blocks, first);
    reduce_diagonal(pivots, whole);
    for (uint32_t i = first + 1; i < end; i++) {
        if (blocks->values.items[i] == &ZERO) continue;
        vl_block_sum sum;
        vl_block_load(&sum, blocks->values.items[i]);
        VL_UNROLLED (q, 1, 6)
            VL_UNROLLED (p, 0, q)
                sum.rows[q] = vl_wide6_add(sum.rows[q], sum.rows[p], pivots->rows[q].e[p]);
        vl_block_store(vl_blocks_replace(blocks, i), &sum, false, is_wide);
    }
}

// target -= left^T D^-1 right, where D holds the pivots.
VL_LANES_INLINE void subtract_product(vl_blocks *blocks, uint32_t target, const vl_mat6 *left,
                                      const vl_mat6 *pivots, const vl_mat6 *right, bool is_diagonal,
                                      bool is_wide)
{
    vl_block_sum sum;
    vl_block_load(&sum, blocks->values.items[target]);
#pragma GCC unroll 1 // Unrolled, its products are all made first, and do not fit in the registers.
    for (int p = 0; p < 6; p++)
        vl_block_add(&sum, &left->rows[p], &right->rows[p], pivots->rows[p].e[p]);
    vl_block_store(vl_blocks_replace(blocks, target), &sum, is_diagonal, is_wide);
}

VL_LANES_INLINE void factor_lanes(vl_cholesky *matrix, bool is_wide)
{
    const uint32_t *columns = matrix->columns.items;
    vl_blocks blocks = matrix->blocks;
    const vl_mat6 *const *values = blocks.values.items;
    for (uint32_t rank = 0; rank < matrix->order.count; rank++) {
        vl_cholesky_node *node = node_of_rank(matrix, rank);
        const uint32_t first = node->first, end = first + node->count;
        if (node->is_stale) reduce_row(&blocks, first, end, is_wide);
        node->is_stale = false;
        for (uint32_t i = first + 1; i < end; i++) {
            const vl_cholesky_node *later = &matrix->nodes.items[columns[i]];
            if (!later->is_stale || values[i] == &ZERO) continue;
            uint32_t target = later->first;
            subtract_product(&blocks, target, values[i], values[first], values[i], true, is_wide);
            for (uint32_t j = i + 1; j < end; j++) {
                if (values[j] == &ZERO) continue;
                while (columns[target] != columns[j])
                    target++;
                VL_ASSERT(target < matrix->columns.count);
                subtract_product(&blocks, target, values[i], values[first], values[j], false,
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

// Leaves the node's own part divided by its pivots, and negated.
VL_LANES_INLINE void substitute_forward(const vl_mat6 *const *row, const uint32_t *columns,
                                        uint32_t count, vl_vec6 *x, bool is_wide)
{
    const vl_mat6 *pivots = row[0];
    double *shares = x[columns[0]].e, own[6];
    VL_UNROLLED (p, 0, 6) {
        own[p] = shares[p];
        VL_UNROLLED (k, 0, p)
            own[p] += pivots->rows[p].e[k] * own[k];
        shares[p] = own[p] * pivots->rows[p].e[p];
    }
    for (uint32_t i = 1; i < count; i++) {
        if (row[i] == &ZERO) continue;
        vl_wide6 sum = vl_wide6_load(&x[columns[i]]);
        VL_UNROLLED (p, 0, 6)
            sum = vl_wide6_add(sum, vl_wide6_load(&row[i]->rows[p]), shares[p]);
        vl_wide6_store(&x[columns[i]], sum, is_wide);
    }
}

VL_LANES_INLINE void substitute_back(const vl_mat6 *const *row, const uint32_t *columns,
                                     uint32_t count, vl_vec6 *x, bool is_wide)
{
    vl_f64x2 known[6] = {0};
    for (uint32_t i = 1; i < count; i++) {
        if (row[i] == &ZERO) continue;
        const vl_wide6 later = vl_wide6_load(&x[columns[i]]);
        VL_UNROLLED (p, 0, 6)
            known[p] +=
                vl_wide6_fold(vl_wide6_multiply(vl_wide6_load(&row[i]->rows[p]), later), is_wide);
    }
    const vl_mat6 *pivots = row[0];
    double own[6];
    VL_UNROLLED (k, 0, 6) {
        const int p = 5 - k;
        own[p] = (known[p][0] + known[p][1]) * pivots->rows[p].e[p] - x[columns[0]].e[p];
        VL_UNROLLED (j, 0, k)
            own[p] += pivots->rows[5 - j].e[p] * own[5 - j];
    }
    vl_wide6_store(&x[columns[0]], vl_wide6_of(own), is_wide);
}

VL_LANES_INLINE void solve_lanes(const vl_cholesky *matrix, vl_vec6 *x, bool is_wide)
{
    const vl_mat6 *const *values = matrix->blocks.values.items;
    const uint32_t *columns = matrix->columns.items;
    for (uint32_t rank = 0; rank < matrix->order.count; rank++) {
        const vl_cholesky_node *node = node_of_rank(matrix, rank);
        substitute_forward(&values[node->first], &columns[node->first], node->count, x, is_wide);
    }
    for (uint32_t rank = matrix->order.count; rank-- > 0;) {
        const vl_cholesky_node *node = node_of_rank(matrix, rank);
        substitute_back(&values[node->first], &columns[node->first], node->count, x, is_wide);
    }
}

VL_BLOCK_DISPATCH(solve, solve_lanes, (const vl_cholesky *matrix, vl_vec6 *x), (matrix, x))

void vl_cholesky_solve(const vl_cholesky *matrix, vl_vec6 *x)
{
    solve(matrix, x);
}
