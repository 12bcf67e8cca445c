// Projected Gauss-Seidel, for what is too dense to be solved directly.
#include <string.h>

#include "world/constraints/momentum.h"
#include "world/constraints/system.h"

// A rough solution makes as many passes as this many rows allow, and at least one.
enum { ITERATED_ROWS = 16000, MAX_PASSES = 8 };

// A group has one inverse mass for all directions, so that at its limit friction is exactly against
// the slip. The trace is no less than any of them.
static void weigh(vl_row *rows, uint32_t count)
{
    for (vl_row *group = rows; group < rows + count; group += group->size) {
        for (vl_row *row = group; row < group + group->size; row++) {
            row->inverse_mass = 0;
            group->inverse_mass += vl_row_apply(row, &row->jacobians[0], &row->jacobians[1]);
        }
    }
}

static void relax_group(vl_row *group, vl_vec6 *a, vl_vec6 *b)
{
    if (group->inverse_mass == 0) return;
    const double mass = 1 / (group->inverse_mass + group->compliance);
    double impulses[VL_MAX_GROUP] = {0};
    for (unsigned i = 0; i < group->size; i++) {
        const vl_row *row = &group[i];
        const double error = vl_row_apply(row, a, b) - row->target;
        impulses[i] = row->impulse - (error + row->compliance * row->impulse) * mass;
    }
    vl_project_impulses(group, group->size > 1 ? vl_friction_limit(group) : 0, impulses);
    for (unsigned i = 0; i < group->size; i++) {
        vl_row_push(&group[i], a, b, impulses[i] - group[i].impulse);
        group[i].impulse = impulses[i];
    }
}

static void relax(vl_system *system, const vl_constraint *c, bool backwards)
{
    vl_vec6 a = system->velocities.items[c->bodies[0]], b = system->velocities.items[c->bodies[1]];
    vl_row *rows = vl_first_row(system, c);
    for (uint32_t k = 0; k < c->row_count; k++)
        relax_group(&rows[backwards ? c->row_count - 1 - k : k], &a, &b);
    system->velocities.items[c->bodies[0]] = a;
    system->velocities.items[c->bodies[1]] = b;
}

void vl_gauss_seidel(vl_system *system)
{
    const uint32_t count = system->constraints.count;
    const int passes = (int)vl_clamp((double)ITERATED_ROWS / system->rows.count, 1, MAX_PASSES);
    for (uint32_t i = 0; i < count; i++) {
        const vl_constraint *c = &system->constraints.items[i];
        if (!vl_is_direct(system, c)) weigh(vl_first_row(system, c), c->row_count);
    }
    for (int pass = 0; pass < passes; pass++) {
        for (uint32_t i = 0; i < count; i++) {
            const vl_constraint *c = &system->constraints.items[pass % 2 ? count - 1 - i : i];
            if (!vl_is_direct(system, c)) relax(system, c, false);
        }
        system->work += system->rows.count;
    }
}

// Velocities are linear in the impulses, so the same share keeps the two in step.
static void extrapolate(vl_system *system, double share)
{
    for (uint32_t i = 1; i < system->velocities.count; i++) {
        vl_vec6 *velocity = &system->velocities.items[i], step = *velocity;
        vl_vec6_add(&step, &system->steps.items[i], -1);
        system->steps.items[i] = *velocity;
        vl_vec6_add(velocity, &step, share);
    }
}

// What a constraint's rows that have bounds of their own add up to.
static double load_of(const vl_row *rows, uint32_t count)
{
    double load = 0;
    for (const vl_row *group = rows; group < rows + count; group += group->size)
        if (group->size == 1) load += group->impulse;
    return load;
}

static vl_pass_sums pass(vl_system *system, double share)
{
    extrapolate(system, share);
    vl_pass_sums made = {0};
    const vl_constraint *first = system->constraints.items,
                        *end = first + system->constraints.count;
    for (const vl_constraint *c = first; c < end; c++) {
        vl_row *rows = vl_first_row(system, c);
        double *earlier = &system->earlier_impulses.items[c->first_row];
        const double before = load_of(rows, c->row_count);
        for (uint32_t k = 0; k < c->row_count; k++) {
            const double step = rows[k].impulse - earlier[k];
            earlier[k] = rows[k].impulse;
            rows[k].impulse += step * share;
        }
        const double guess = load_of(rows, c->row_count);
        relax(system, c, false);
        const double load = load_of(rows, c->row_count);
        const double speed = (load - guess) * (system->inverse_masses.items[c->bodies[0]] +
                                               system->inverse_masses.items[c->bodies[1]]);
        made.residual += speed * (load - guess);
        made.slope += speed * (load - before);
    }
    for (const vl_constraint *c = end; c-- > first;)
        relax(system, c, true);
    system->work += 2 * (uint64_t)system->rows.count;
    return made;
}

vl_outcome vl_system_converge(vl_system *system, double tolerance, uint64_t most_work)
{
    for (uint32_t i = 0; i < system->constraints.count; i++) {
        const vl_constraint *c = &system->constraints.items[i];
        weigh(vl_first_row(system, c), c->row_count);
    }
    vl_array_resize(system->arena, &system->steps, system->velocities.count);
    vl_array_resize(system->arena, &system->earlier_impulses, system->rows.count);
    memset(system->steps.items, 0, system->steps.count * sizeof(vl_vec6));
    memset(system->earlier_impulses.items, 0, system->rows.count * sizeof(double));
    const uint64_t limit = system->work + most_work;
    for (vl_momentum m = {0}; system->work < limit;) {
        const vl_pass_sums made = pass(system, m.share);
        vl_momentum_update(&m, made);
        if (vl_has_converged(&m, made, system->mass, tolerance)) return VL_NEAR;
    }
    return VL_UNFINISHED;
}
