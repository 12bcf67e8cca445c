// Puts a system's rows in the direct solver's lanes, and takes their impulses back.
#include <string.h>

#include "base/assert.h"
#include "world/constraints/newton.h"

// The most that a row may weigh, times its own inverse mass. The greatest leaves six digits to the
// factorisation. Rows that may be redundant get less, times the system's mass over theirs, because
// they turn any disagreement between them into stress. The next step takes up what they give.
static const double STIFFEST = 1e10, TREE_PENALTY = 1e9, LOOP_PENALTY = 1e5, CONTACT_PENALTY = 1e4;
// A finer solution has stiffer loops, up to so many times, or steps would not reach it.
static const double MOST_STIFFENING = 100;

static double stiffness_of(const vl_system *system, const vl_constraint *c)
{
    const double *inverse_masses = system->inverse_masses.items;
    const double ratio =
        system->mass * (inverse_masses[c->bodies[0]] + inverse_masses[c->bodies[1]]);
    const double loop_penalty = LOOP_PENALTY * vl_min(system->fineness, MOST_STIFFENING);
    return vl_min(ratio * (c->is_joint ? loop_penalty : CONTACT_PENALTY), STIFFEST);
}

VL_LANES_INLINE vl_wide_row *add_wide_rows(vl_system *system, unsigned count)
{
    vl_wide_row *first = &system->wide_rows.items[system->wide_rows.count];
    system->wide_rows.count += count;
    VL_ASSERT(system->wide_rows.count <= system->wide_rows.capacity);
    for (vl_wide_row *wide = first; wide < first + count; wide++)
        wide->error = wide->impulse = wide->slope = vl_x4_of(0);
    first->compliance = first->stiffest = first->lower = first->upper = first->limit = vl_x4_of(0);
    first->inverse_mass = vl_x4_of(1);
    first->may_be_redundant = (vl_i64x4){0};
    return first;
}

// Returns its inverse mass.
VL_LANES_INLINE double load_row(const vl_system *system, const vl_constraint *c, vl_row *row,
                                vl_wide_row *wide, unsigned lane, bool is_wide)
{
    const vl_vec6 *velocities = system->velocities.items;
    const vl_wide6 a = vl_wide6_load(&row->jacobians[0]), b = vl_wide6_load(&row->jacobians[1]);
    const double rate = vl_wide6_dot_both(a, vl_wide6_load(&velocities[c->bodies[0]]), b,
                                          vl_wide6_load(&velocities[c->bodies[1]]), is_wide);
    row->wide = wide;
    row->lane = lane;
    wide->error[lane] = rate - row->target;
    wide->impulse[lane] = row->impulse;
    return vl_wide6_dot_both(a, a, b, b, is_wide);
}

// A group that can move nothing is given no stiffness and no error. A row on its own keeps its
// impulse, and friction gets none, which any limit allows.
static void make_idle(vl_row *group)
{
    for (vl_row *row = group; row < group + group->size; row++) {
        row->jacobians[0] = row->jacobians[1] = (vl_vec6){0};
        row->wide->error[row->lane] = 0;
        if (group->size > 1) row->wide->impulse[row->lane] = 0;
    }
    group->wide->lower[group->lane] = group->wide->upper[group->lane] = group->impulse;
}

// It has one inverse mass for all directions, as in Gauss-Seidel. For now `stiffest` is a
// stiffness.
VL_LANES_INLINE void load_group(const vl_system *system, const vl_constraint *c, vl_row *group,
                                unsigned size, double stiffness, vl_wide_row *wide, unsigned lane,
                                bool is_wide)
{
    double inverse_mass = 0;
    for (unsigned i = 0; i < size; i++)
        inverse_mass += load_row(system, c, &group[i], &wide[i], lane, is_wide);
    memcpy(wide->bodies[lane], c->bodies, sizeof c->bodies);
    if (!(inverse_mass > 0)) {
        make_idle(group);
        return;
    }
    wide->inverse_mass[lane] = inverse_mass;
    wide->compliance[lane] = group->compliance;
    wide->lower[lane] = group->lower;
    wide->upper[lane] = group->upper;
    wide->stiffest[lane] = stiffness;
    wide->may_be_redundant[lane] = -(c->is_joint ? system->has_loops : system->has_joints);
}

// Lists the groups of friction, which come after these.
VL_LANES_INLINE void load_singles(vl_system *system, bool is_wide)
{
    vl_wide_row *wide = NULL;
    unsigned count = 0;
    for (uint32_t i = 0; i < system->direct.count; i++) {
        const vl_constraint c = system->direct.items[i];
        const double stiffness = stiffness_of(system, &c);
        const double of_equality = c.is_joint && !system->has_loops ? TREE_PENALTY : stiffness;
        vl_row *rows = vl_first_row(system, &c);
        for (uint32_t k = 0; k < c.row_count; k++) {
            vl_row *row = &rows[k];
            if (row->size > 1) {
                *vl_array_push(system->arena, &system->frictions) =
                    (vl_friction){row, &system->direct.items[i]};
                k += row->size - 1;
                continue;
            }
            row->is_equality = row->lower == -INFINITY && row->upper == INFINITY;
            if (count % 4 == 0) wide = add_wide_rows(system, 1);
            load_group(system, &c, row, 1, row->is_equality ? of_equality : stiffness, wide,
                       count++ % 4, is_wide);
        }
    }
}

VL_LANES_INLINE void load_frictions(vl_system *system, bool is_wide)
{
    vl_wide_row *wide = NULL;
    for (uint32_t i = 0; i < system->frictions.count; i++) {
        const vl_friction *f = &system->frictions.items[i];
        for (unsigned k = 0; k < f->group->size; k++)
            f->group[k].is_equality = false;
        if (i % 4 == 0) wide = add_wide_rows(system, VL_MAX_GROUP);
        load_group(system, f->constraint, f->group, f->group->size,
                   stiffness_of(system, f->constraint), wide, i % 4, is_wide);
    }
}

VL_LANES_INLINE void find_stiffest(vl_wide_row *group)
{
    group->stiffest = 1 / (group->inverse_mass / group->stiffest + group->compliance);
}

VL_LANES_INLINE void load_lanes(vl_system *system, bool is_wide)
{
    load_singles(system, is_wide);
    system->first_friction = &system->wide_rows.items[system->wide_rows.count];
    load_frictions(system, is_wide);
    VL_EACH_SINGLE (system, row)
        find_stiffest(row);
    VL_EACH_FRICTION (system, group)
        find_stiffest(group);
    VL_EACH_ROW (system, row) {
        row->first_error = row->error;
        row->first_impulse = row->impulse;
    }
}

VL_BLOCK_DISPATCH(load, load_lanes, (vl_system * system), (system))

void vl_newton_load(vl_system *system)
{
    system->direct.count = system->wide_rows.count = system->frictions.count = 0;
    uint32_t most_rows = 0;
    for (uint32_t i = 0; i < system->constraints.count; i++) {
        const vl_constraint *c = &system->constraints.items[i];
        if (!vl_is_direct(system, c) || c->bodies[0] + c->bodies[1] == 0) continue;
        *vl_array_push(system->arena, &system->direct) = *c;
        if (c->row_count > most_rows) most_rows = c->row_count;
    }
    vl_array_reserve(system->arena, &system->weighted, most_rows * 3 / 2);
    vl_array_reserve(system->arena, &system->slips, most_rows);
    // The most go to groups of two, of which four take three. The last of each kind may not be
    // full.
    vl_array_reserve(system->arena, &system->wide_rows, system->rows.count * 3 / 8 + 5);
    load(system);
    vl_newton_find_limits(system);
}

void vl_newton_find_limits(vl_system *system)
{
    for (uint32_t i = 0; i < system->frictions.count; i++) {
        const vl_row *group = system->frictions.items[i].group;
        const vl_row *normals = group - group->normal_back;
        double sum = 0;
        for (const vl_row *row = normals; row < normals + group->normal_count; row++)
            sum += vl_max(row->wide->impulse[row->lane], 0);
        group->wide->limit[group->lane] = group->friction * sum;
    }
}

void vl_newton_store(vl_system *system)
{
    for (uint32_t i = 0; i < system->direct.count; i++) {
        const vl_constraint *c = &system->direct.items[i];
        vl_row *rows = vl_first_row(system, c);
        for (vl_row *row = rows; row < rows + c->row_count; row++)
            row->impulse = row->wide->impulse[row->lane];
    }
}
