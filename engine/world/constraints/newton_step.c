// The linear algebra of a step: all that takes the rows' Jacobians.
#include <string.h>

#include "world/constraints/newton.h"

// A constraint's blocks: of the body that is eliminated earlier, between the two, and of the later.
// Those that are not to be added to are NULL.
typedef struct constraint_blocks {
    vl_mat6 *early, *between, *late;
    unsigned early_side;
} constraint_blocks;

VL_LANES_INLINE constraint_blocks blocks_of(const vl_cholesky *matrix, vl_mat6 *all,
                                            const vl_constraint *c, bool only_stale)
{
    const vl_cholesky_node *nodes = matrix->nodes.items;
    constraint_blocks blocks = {.early_side = nodes[c->bodies[1]].rank < nodes[c->bodies[0]].rank};
    const uint32_t a = c->bodies[blocks.early_side], b = c->bodies[!blocks.early_side];
    if (!only_stale || nodes[a].is_stale) blocks.early = &all[nodes[a].first];
    if (b == 0) return blocks;
    if (blocks.early) blocks.between = &all[vl_cholesky_find(matrix, a, b)];
    if (!only_stale || nodes[b].is_stale) blocks.late = &all[nodes[b].first];
    return blocks;
}

VL_LANES_INLINE void add_to_block(vl_mat6 *block, const vl_weighted_row *rows, uint32_t count,
                                  unsigned left, unsigned right, bool is_diagonal, bool is_wide)
{
    vl_block_sum sum;
    vl_block_load(&sum, block);
    for (const vl_weighted_row *row = rows; row < rows + count; row++)
        vl_block_add(&sum, &row->jacobians[left], &row->jacobians[right], row->weight);
    vl_block_store(block, &sum, is_diagonal, is_wide);
}

// Adds weight * J^T J for each.
VL_LANES_INLINE void add_rows(const constraint_blocks *blocks, const vl_weighted_row *rows,
                              uint32_t count, bool is_wide)
{
    if (count == 0) return;
    const unsigned early = blocks->early_side, late = !early;
    if (blocks->early) add_to_block(blocks->early, rows, count, early, early, true, is_wide);
    if (blocks->between) add_to_block(blocks->between, rows, count, early, late, false, is_wide);
    if (blocks->late) add_to_block(blocks->late, rows, count, late, late, true, is_wide);
}

VL_LANES_INLINE void assemble_lanes(vl_system *system, bool is_wide)
{
    vl_weighted_row *weighted = system->weighted.items;
    for (uint32_t i = 0; i < system->direct.count; i++) {
        const vl_constraint *c = &system->direct.items[i];
        const vl_row *rows = vl_first_row(system, c);
        uint32_t count = 0;
        for (const vl_row *row = rows; row < rows + c->row_count; row += row->size)
            if (vl_is_equality(row))
                weighted[count++] =
                    (vl_weighted_row){row->jacobians, row->wide->stiffest[row->lane]};
        const constraint_blocks blocks =
            blocks_of(&system->matrix, system->matrix.base.items, c, false);
        add_rows(&blocks, weighted, count, is_wide);
    }
}

VL_BLOCK_DISPATCH(assemble, assemble_lanes, (vl_system * system), (system))

void vl_newton_assemble(vl_system *system)
{
    vl_cholesky_clear(&system->matrix, system->arena);
    assemble(system);
}

// Friction that slips has no weight along its direction, so that is taken off again.
VL_LANES_INLINE void subtract_slip(const constraint_blocks *blocks, const vl_row *group,
                                   bool is_wide)
{
    const vl_wide_row *wide = group->wide;
    const unsigned lane = group->lane;
    if (wide[0].direction[lane] == 0 && wide[1].direction[lane] == 0 &&
        wide[2].direction[lane] == 0)
        return;
    vl_vec6 along[2];
    for (unsigned side = 0; side < 2; side++) {
        vl_wide6 sum = {0};
        for (unsigned i = 0; i < group->size; i++)
            sum = vl_wide6_add(sum, vl_wide6_load(&group[i].jacobians[side]),
                               wide[i].direction[lane]);
        vl_wide6_store(&along[side], sum, is_wide);
    }
    add_rows(blocks, &(vl_weighted_row){along, -wide->weight[lane]}, 1, is_wide);
}

VL_LANES_INLINE void add_inequalities_lanes(vl_system *system, bool is_wide)
{
    vl_weighted_row *weighted = system->weighted.items;
    for (uint32_t i = 0; i < system->direct.count; i++) {
        const vl_constraint *c = &system->direct.items[i];
        const constraint_blocks blocks =
            blocks_of(&system->matrix, system->matrix.blocks.items, c, true);
        if (!blocks.early && !blocks.late) continue;
        const vl_row *rows = vl_first_row(system, c);
        uint32_t count = 0;
        for (const vl_row *group = rows; group < rows + c->row_count; group++) {
            if (vl_is_equality(group)) continue;
            const double weight = group->wide->weight[group->lane];
            weighted[count] = (vl_weighted_row){group->jacobians, weight};
            count += weight != 0;
            if (group->size == 1) continue;
            if (weight != 0) {
                for (unsigned k = 1; k < group->size; k++)
                    weighted[count++] = (vl_weighted_row){group[k].jacobians, weight};
                subtract_slip(&blocks, group, is_wide);
            }
            group += group->size - 1;
        }
        add_rows(&blocks, weighted, count, is_wide);
    }
}

VL_BLOCK_DISPATCH(add_inequalities, add_inequalities_lanes, (vl_system * system), (system))

void vl_newton_factor(vl_system *system, bool all)
{
    vl_cholesky_reset(&system->matrix, all);
    add_inequalities(system);
    vl_cholesky_factor(&system->matrix);
}

VL_LANES_INLINE void push_changes(const vl_system *system, const vl_constraint *c, vl_vec6 *steps,
                                  bool is_wide)
{
    vl_wide6 a = vl_wide6_load(&steps[c->bodies[0]]), b = vl_wide6_load(&steps[c->bodies[1]]);
    const vl_row *rows = vl_first_row(system, c), *end = rows + c->row_count;
    for (const vl_row *row = rows; row < end; row++) {
        const double change = row->wide->change[row->lane];
        a = vl_wide6_add(a, vl_wide6_load(&row->jacobians[0]), change);
        b = vl_wide6_add(b, vl_wide6_load(&row->jacobians[1]), change);
    }
    vl_wide6_store(&steps[c->bodies[0]], a, is_wide);
    vl_wide6_store(&steps[c->bodies[1]], b, is_wide);
}

VL_LANES_INLINE void find_slopes(const vl_system *system, const vl_constraint *c,
                                 const vl_vec6 *steps, bool is_wide)
{
    const vl_wide6 a = vl_wide6_load(&steps[c->bodies[0]]), b = vl_wide6_load(&steps[c->bodies[1]]);
    const vl_row *rows = vl_first_row(system, c), *end = rows + c->row_count;
    for (const vl_row *row = rows; row < end; row++)
        row->wide->slope[row->lane] = vl_wide6_dot_both(
            vl_wide6_load(&row->jacobians[0]), a, vl_wide6_load(&row->jacobians[1]), b, is_wide);
}

VL_LANES_INLINE void step_lanes(vl_system *system, bool is_wide)
{
    vl_vec6 *steps = system->steps.items;
    memset(steps, 0, system->steps.count * sizeof *steps);
    for (uint32_t i = 0; i < system->direct.count; i++)
        push_changes(system, &system->direct.items[i], steps, is_wide);
    vl_cholesky_solve(&system->matrix, steps);
    for (uint32_t i = 0; i < system->direct.count; i++)
        find_slopes(system, &system->direct.items[i], steps, is_wide);
    VL_EACH_SINGLE (system, row)
        row->change -= row->weight * row->slope;
    VL_EACH_FRICTION (system, group) {
        const vl_vec3x4 slope = VL_OF_GROUP(group, slope);
        const vl_vec3x4 direction = VL_OF_GROUP(group, direction);
        const vl_vec3x4 across =
            vl_vec3x4_add_scaled(slope, direction, -vl_vec3x4_dot(slope, direction));
        VL_SET_GROUP(group, change,
                     vl_vec3x4_add_scaled(VL_OF_GROUP(group, change), across, -group->weight));
    }
}

VL_BLOCK_DISPATCH(step, step_lanes, (vl_system * system), (system))

void vl_newton_step(vl_system *system)
{
    step(system);
    system->work += system->rows.count;
}
