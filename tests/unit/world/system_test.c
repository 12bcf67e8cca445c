// The direct solver on random systems, against the conditions that define a solution.
#include "unit.h"
#include "world/constraints/system.h"

enum { MOST_BODIES = 14, SYSTEMS = 400 };

static vl_row *roll_row(dice *d, vl_system *system, bool is_idle)
{
    const vl_constraint *c = &system->constraints.items[system->constraints.count - 1];
    vl_row *row = vl_system_add_row(system);
    for (int side = 0; side < 2; side++) {
        const double size = is_idle || c->bodies[side] == 0 ? 0 : 1;
        row->jacobians[side] = vl_vec6_of(roll_point(d, size), roll_point(d, size));
    }
    return row;
}

// Springs, limits and motors, and now and then a row that can move nothing.
static void roll_joint(dice *d, vl_system *system)
{
    for (uint32_t count = 1 + roll_index(d, 5); count-- > 0;) {
        vl_row *row = roll_row(d, system, roll_index(d, 20) == 0);
        row->target = roll(d, -0.1, 0.1);
        row->compliance = roll(d, 0.5, 2);
        const uint32_t kind = roll_index(d, 3);
        if (kind == 1) row->lower = 0;
        if (kind == 2) row->lower = -(row->upper = 0.02);
    }
}

// Half are open, so that blocks of the matrix stay zero.
static void roll_contact(dice *d, vl_system *system)
{
    vl_row *normal = roll_row(d, system, false);
    normal->lower = 0;
    normal->target = roll_index(d, 2) ? -5 : 0;
    const uint32_t first = system->rows.count, size = 2 + roll_index(d, 2);
    for (uint32_t i = 0; i < size; i++)
        roll_row(d, system, false);
    vl_row *group = &system->rows.items[first];
    group->size = size;
    group->friction = 0.2;
    group->normal_count = group->normal_back = 1;
}

static void roll_system(dice *d, vl_system *system)
{
    vl_system_begin(system);
    const uint32_t count = 1 + roll_index(d, MOST_BODIES);
    for (uint32_t i = 1; i <= count; i++) {
        vl_system_add_body(system, 1);
        system->velocities.items[i] = vl_vec6_of(roll_point(d, 0.1), roll_point(d, 0.1));
        for (int k = 0; k < 2; k++) {
            vl_system_constrain(system, i, roll_index(d, i), k == 0);
            (k == 0 ? roll_joint : roll_contact)(d, system);
        }
    }
}

// One projected step from its impulses goes nowhere.
static void check_group(const vl_system *system, const vl_constraint *c, const vl_row *group)
{
    if (vl_row_apply(group, &group->jacobians[0], &group->jacobians[1]) == 0) {
        assert_near(group->impulse, 0, 0);
        return;
    }
    const vl_vec6 *v = system->velocities.items;
    double wanted[VL_MAX_GROUP] = {0};
    for (unsigned i = 0; i < group->size; i++) {
        const vl_row *row = &group[i];
        const double rate = vl_row_apply(row, &v[c->bodies[0]], &v[c->bodies[1]]);
        wanted[i] = row->impulse - (rate - row->target + row->compliance * row->impulse) / 10;
    }
    const double limit = group->size > 1 ? vl_friction_limit(group) : 0;
    vl_project_impulses(group, limit, wanted);
    for (unsigned i = 0; i < group->size; i++)
        assert_near(group[i].impulse, wanted[i], 1e-4 + 2e-3 * limit);
}

TEST(system_solutions_keep_momentum_and_satisfy_every_row)
{
    dice d = {5};
    vl_system system = {.arena = vl_arena_create(1 << 24)};
    int solved = 0;
    for (int trial = 0; trial < SYSTEMS; trial++) {
        roll_system(&d, &system);
        vl_vec6 expected[MOST_BODIES + 1];
        memcpy(expected, system.velocities.items, system.velocities.count * sizeof *expected);
        const vl_outcome outcome = vl_system_solve(&system);
        vl_system_add_impulses(&system, expected);
        for (uint32_t i = 0; i < system.velocities.count; i++)
            for (int k = 0; k < 6; k++)
                assert_near(system.velocities.items[i].e[k], expected[i].e[k], 1e-8);
        if (outcome != VL_SOLVED) continue;
        solved++;
        for (uint32_t i = 0; i < system.constraints.count; i++) {
            const vl_constraint *c = &system.constraints.items[i];
            const vl_row *rows = vl_first_row(&system, c);
            for (const vl_row *group = rows; group < rows + c->row_count; group += group->size)
                check_group(&system, c, group);
        }
    }
    assert_in_range(solved, SYSTEMS * 3 / 4, SYSTEMS);
    vl_arena_destroy(system.arena);
}
