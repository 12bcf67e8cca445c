// Sparse Cholesky factorisation of the identity plus a positive semi-definite matrix, in blocks of
// six by six. There is a node for each body, and a block for each pair that a constraint joins.
// Nodes are eliminated in order of least degree, so a tree makes no fill-in and takes linear time.
#pragma once

#include "base/heap.h"
#include "base/id.h"
#include "world/constraints/block.h"

typedef struct vl_cholesky_node {
    uint32_t rank;         ///< Its turn to be eliminated, or VL_NONE if it takes no part.
    uint32_t first, count; ///< Its row of the upper triangle, in `blocks`, from the diagonal on.
    uint32_t first_edge, degree, stamp; ///< Used while ordering.
    bool takes_part;
    bool is_stale; ///< Its row must be factored again.
} vl_cholesky_node;

typedef struct vl_cholesky_edge {
    uint32_t to, next;
} vl_cholesky_edge;

/// The blocks of a pattern. Until one is added to, it only points to what it started as. So none is
/// ever cleared or copied, and those that stay zero, as for a contact that is open, can be skipped.
typedef struct vl_blocks {
    vl_array(const vl_mat6 *) values;
    vl_array(vl_mat6) room;
} vl_blocks;

/// Where its new value is to be written.
static inline vl_mat6 *vl_blocks_replace(vl_blocks *blocks, uint32_t index)
{
    blocks->values.items[index] = &blocks->room.items[index];
    return &blocks->room.items[index];
}

/// All zeroes is an empty one.
typedef struct vl_cholesky {
    vl_array(vl_cholesky_node) nodes;
    vl_array(vl_cholesky_edge) edges;
    vl_heap by_degree;
    uint32_t stamp;     ///< The latest that has marked a node's neighbours.
    uint64_t cost;      ///< Of factoring it, in products of blocks.
    vl_indices order;   ///< Nodes, by rank.
    vl_indices columns; ///< The node of each block's columns. A row's are in order of rank.
    vl_blocks base;     ///< The part of the matrix that stays between factorisations.
    vl_blocks blocks;   ///< The whole, and then its factor.
} vl_cholesky;

/// Starts a new pattern, in which no node takes part.
void vl_cholesky_begin(vl_cholesky *matrix, vl_arena *arena, uint32_t node_count);
/// Gives the pattern a block for the two. Node 0 stands for none.
void vl_cholesky_join(vl_cholesky *matrix, vl_arena *arena, uint32_t a, uint32_t b);
/// Ends the pattern. False if factoring it would take more than `budget` products of blocks.
bool vl_cholesky_order(vl_cholesky *matrix, vl_arena *arena, uint64_t budget);

/// Its index in `base` and `blocks`, or VL_NONE if the pattern has none there. Only the upper
/// triangle is kept: `row` must not rank after `column`.
static inline uint32_t vl_cholesky_find(const vl_cholesky *matrix, uint32_t row, uint32_t column)
{
    const vl_cholesky_node *node = &matrix->nodes.items[row];
    for (uint32_t i = node->first; i < node->first + node->count; i++)
        if (matrix->columns.items[i] == column) return i;
    return VL_NONE;
}

/// Makes the base the identity.
void vl_cholesky_clear(vl_cholesky *matrix, vl_arena *arena);
/// Makes stale every node that a stale one is eliminated into, or else `all`, and sets their rows
/// to the base. The rest of those rows is then to be added.
void vl_cholesky_reset(vl_cholesky *matrix, bool all);
/// Factors the stale rows, with the same result as if all were.
void vl_cholesky_factor(vl_cholesky *matrix);
/// Replaces `x`, which is indexed by node, with the matrix's inverse times `x`.
void vl_cholesky_solve(const vl_cholesky *matrix, vl_vec6 *x);
