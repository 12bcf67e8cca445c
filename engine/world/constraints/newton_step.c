// The linear algebra of a step: all that takes the rows' Jacobians.
#include <string.h>

#include "world/constraints/newton.h"

VL_LANES_INLINE void add_to_block(vl_blocks *blocks, uint32_t index, const vl_weighted_row *rows,
                                  uint32_t count, unsigned left, unsigned right, bool is_diagonal,
                                  bool is_wide)
{
    vl_block_sum sum;
    vl_block_load(&sum, blocks->values.items[index]);
    for (const vl_weighted_row *row = rows; row < rows + count; row++)
        vl_block_add(&sum, &row->jacobians[left], &row->jacobians[right], row->weight);
    vl_block_store(vl_blocks_replace(blocks, index), &sum, is_diagonal, is_wide);
}

// Adds weight * J^T J for so many of the system's `weighted`. A factor keeps its rows that are not
// stale. The body that is eliminated later may be body 0, and otherwise is stale if the first is.
VL_LANES_INLINE void add_rows(vl_system *system, const vl_constraint *c, uint32_t count,
                              bool to_base, bool is_wide)
{
    if (count == 0) return;
    vl_cholesky *matrix = &system->matrix;
    vl_blocks *blocks = to_base ? &matrix->base : &matrix->blocks;
    const vl_weighted_row *rows = system->weighted.items;
    const vl_cholesky_node *nodes = matrix->nodes.items;
    const unsigned early = nodes[c->bodies[1]].rank < nodes[c->bodies[0]].rank, late = !early;
    const uint32_t a = c->bodies[early], b = c->bodies[late];
    if (to_base || nodes[a].is_stale) {
        add_to_block(blocks, nodes[a].first, rows, count, early, early, true, is_wide);
        if (b > 0)
            add_to_block(blocks, vl_cholesky_find(matrix, a, b), rows, count, early, late, false,
                         is_wide);
    }
    if (b > 0) add_to_block(blocks, nodes[b].first, rows, count, late, late, true, is_wide);
}

VL_LANES_INLINE void assemble_lanes(vl_system *system, bool is_wide)
{
    vl_weighted_row *weighted = system->weighted.items;
    for (uint32_t i = 0; i < system->direct.count; i++) {
        const vl_constraint *c = &system->direct.items[i];
        const vl_row *rows = vl_first_row(system, c);
        uint32_t count = 0;
        for (const vl_row *row = rows; row < rows + c->row_count; row++)
            if (row->is_equality)
                weighted[count++] =
                    (vl_weighted_row){row->jacobians, row->wide->stiffest[row->lane]};
        add_rows(system, c, count, true, is_wide);
    }
}

VL_BLOCK_DISPATCH(assemble, assemble_lanes, (vl_system * system), (system))

void vl_newton_assemble(vl_system *system)
{
    vl_cholesky_clear(&system->matrix, system->arena);
    assemble(system);
}

// False if the group of friction sticks. Otherwise finds its Jacobians along its direction.
VL_LANES_INLINE bool find_slip(const vl_row *group, vl_vec6 along[2], bool is_wide)
{
    const vl_wide_row *wide = group->wide;
    const unsigned lane = group->lane;
    if (wide[0].direction[lane] == 0 && wide[1].direction[lane] == 0 &&
        wide[2].direction[lane] == 0)
        return false;
    vl_wide6 a = {0}, b = {0};
    for (unsigned i = 0; i < group->size; i++) {
        a = vl_wide6_add(a, vl_wide6_load(&group[i].jacobians[0]), wide[i].direction[lane]);
        b = vl_wide6_add(b, vl_wide6_load(&group[i].jacobians[1]), wide[i].direction[lane]);
    }
    vl_wide6_store(&along[0], a, is_wide);
    vl_wide6_store(&along[1], b, is_wide);
    return true;
}

// Returns how many it has put in `weighted`. Friction that slips has no weight along its direction,
// so that is taken off again.
VL_LANES_INLINE uint32_t list_inequalities(vl_system *system, const vl_constraint *c, bool is_wide)
{
    vl_weighted_row *weighted = system->weighted.items;
    const vl_row *rows = vl_first_row(system, c), *end = rows + c->row_count;
    uint32_t count = 0;
    for (const vl_row *group = rows; group < end; group++) {
        if (group->is_equality) continue;
        const double weight = group->wide->weight[group->lane];
        weighted[count] = (vl_weighted_row){group->jacobians, weight};
        count += weight != 0;
        if (group->size == 1) continue;
        if (weight != 0) {
            for (unsigned k = 1; k < group->size; k++)
                weighted[count++] = (vl_weighted_row){group[k].jacobians, weight};
            vl_vec6 *along = &system->slips.items[group - rows];
            if (find_slip(group, along, is_wide))
                weighted[count++] = (vl_weighted_row){along, -weight};
        }
        group += group->size - 1;
    }
    return count;
}

VL_LANES_INLINE void add_inequalities_lanes(vl_system *system, bool is_wide)
{
    vl_cholesky_node *nodes = system->matrix.nodes.items;
    nodes[0].is_stale = false;
    for (uint32_t i = 0; i < system->direct.count; i++) {
        const vl_constraint *c = &system->direct.items[i];
        if (nodes[c->bodies[0]].is_stale | nodes[c->bodies[1]].is_stale)
            add_rows(system, c, list_inequalities(system, c, is_wide), false, is_wide);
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
