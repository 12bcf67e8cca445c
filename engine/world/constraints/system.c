#include "world/constraints/system.h"

#include <string.h>

#include "base/union_find.h"

// What a factorisation may cost, in products of blocks, of which one takes about 50 ns. Contacts
// get less than joints, because they change their minds and so need several for each solution.
enum { BUDGET_PER_BODY = 8, CONTACT_BUDGET = 8000, JOINT_BUDGET = 40000 };

void vl_system_begin(vl_system *system)
{
    system->velocities.count = system->inverse_masses.count = 0;
    system->mass = 0;
    system->work = 0;
    system->fineness = 1;
    system->method = VL_DIRECT;
    system->has_loops = false;
    vl_system_add_body(system, 0);
    vl_system_clear(system);
}

uint32_t vl_system_add_body(vl_system *system, double inverse_mass)
{
    *vl_array_push(system->arena, &system->velocities) = (vl_vec6){0};
    *vl_array_push(system->arena, &system->inverse_masses) = inverse_mass;
    if (inverse_mass > 0) system->mass += 1 / inverse_mass;
    system->planned = false;
    return system->velocities.count - 1;
}

void vl_system_clear(vl_system *system)
{
    system->constraints.count = system->rows.count = 0;
    system->has_joints = false;
}

vl_constraint *vl_system_constrain(vl_system *system, uint32_t a, uint32_t b, bool is_joint)
{
    vl_constraint *added = vl_array_push(system->arena, &system->constraints);
    *added = (vl_constraint){{a, b}, system->rows.count, .is_joint = is_joint};
    system->has_joints |= is_joint;
    return added;
}

vl_row *vl_system_add_row(vl_system *system)
{
    system->constraints.items[system->constraints.count - 1].row_count++;
    vl_row *row = vl_array_push(system->arena, &system->rows);
    row->target = row->compliance = row->impulse = 0;
    row->lower = -INFINITY;
    row->upper = INFINITY;
    row->size = 1;
    row->normal_count = 0;
    return row;
}

void vl_system_add_impulses(const vl_system *system, vl_vec6 *velocities)
{
    for (uint32_t i = 0; i < system->constraints.count; i++) {
        const vl_constraint *c = &system->constraints.items[i];
        vl_vec6 *a = &velocities[c->bodies[0]], *b = &velocities[c->bodies[1]];
        const vl_row *rows = vl_first_row(system, c);
        for (uint32_t k = 0; k < c->row_count; k++)
            vl_row_push(&rows[k], a, b, rows[k].impulse);
    }
}

// Along a multiple s of the impulses, the energy that a solution minimises is s b + s^2 a / 2.
static double best_share(const vl_system *system)
{
    const vl_vec6 *velocities = system->velocities.items, *gains = system->steps.items;
    double a = 0, b = 0;
    for (uint32_t i = 1; i < system->velocities.count; i++) {
        a += vl_vec6_dot(&gains[i], &gains[i]);
        b += vl_vec6_dot(&gains[i], &velocities[i]);
    }
    for (const vl_row *row = system->rows.items; row < system->rows.items + system->rows.count;
         row++) {
        a += row->compliance * row->impulse * row->impulse;
        b -= row->target * row->impulse;
    }
    return -b < a / 2 ? vl_max(-b / a, 0) : 1;
}

void vl_system_warm_start(vl_system *system)
{
    vl_array_resize(system->arena, &system->steps, system->velocities.count);
    memset(system->steps.items, 0, system->steps.count * sizeof(vl_vec6));
    vl_system_add_impulses(system, system->steps.items);
    const double share = best_share(system);
    for (uint32_t i = 0; i < system->rows.count && share < 1; i++)
        system->rows.items[i].impulse *= share;
    for (uint32_t i = 1; i < system->velocities.count; i++)
        vl_vec6_add(&system->velocities.items[i], &system->steps.items[i], share);
}

static bool joints_have_loops(vl_system *system)
{
    vl_separate_all(system->arena, &system->roots, system->velocities.count);
    for (uint32_t i = 0; i < system->constraints.count; i++) {
        const vl_constraint *c = &system->constraints.items[i];
        if (c->is_joint && c->bodies[0] != c->bodies[1] &&
            !vl_unite(system->roots.items, c->bodies[0], c->bodies[1]))
            return true;
    }
    return false;
}

uint64_t vl_direct_budget(uint32_t body_count, bool with_contacts)
{
    return (with_contacts ? CONTACT_BUDGET : JOINT_BUDGET) + (uint64_t)BUDGET_PER_BODY * body_count;
}

// What a mechanism with many loops would cost anyway is not counted against its contacts.
bool vl_order_with_joints(const vl_cholesky *matrix, vl_pattern_orderer *order, void *context,
                          uint32_t body_count, uint64_t budget)
{
    if (order(context, false, budget)) return true;
    return order(context, true, vl_direct_budget(body_count, false)) && matrix->cost > budget / 4 &&
           order(context, false, budget + 2 * matrix->cost);
}

static bool order_matrix(void *context, bool joints_only, uint64_t budget)
{
    vl_system *system = context;
    vl_cholesky_begin(&system->matrix, system->arena, system->velocities.count);
    for (uint32_t i = 0; i < system->constraints.count; i++) {
        const vl_constraint *c = &system->constraints.items[i];
        if (c->is_joint || !joints_only)
            vl_cholesky_join(&system->matrix, system->arena, c->bodies[0], c->bodies[1]);
    }
    return vl_cholesky_order(&system->matrix, system->arena, budget);
}

static bool order_for_method(vl_system *system)
{
    const uint32_t count = system->velocities.count;
    if (system->method == VL_DIRECT_JOINTS)
        return order_matrix(system, true, vl_direct_budget(count, false));
    // Contacts alone have nothing to fall back on but Gauss-Seidel, and the caller has chosen this.
    if (!system->has_joints) return order_matrix(system, false, vl_direct_budget(count, false));
    return vl_order_with_joints(&system->matrix, order_matrix, system, count,
                                vl_direct_budget(count, true));
}

void vl_system_plan(vl_system *system)
{
    while (system->method != VL_ITERATIVE && !order_for_method(system))
        system->method++;
    system->has_loops = system->method != VL_ITERATIVE && joints_have_loops(system);
    system->planned = true;
}

static bool fits_plan(const vl_system *system, const vl_constraint *c)
{
    const uint32_t a = c->bodies[0] ? c->bodies[0] : c->bodies[1];
    const uint32_t b = c->bodies[1] ? c->bodies[1] : a;
    return a == 0 || vl_cholesky_find(&system->matrix, a, b) != VL_NONE ||
           vl_cholesky_find(&system->matrix, b, a) != VL_NONE;
}

vl_outcome vl_system_solve(vl_system *system)
{
    if (system->rows.count == 0) return VL_SOLVED;
    for (uint32_t i = 0; i < system->constraints.count; i++) {
        const vl_constraint *c = &system->constraints.items[i];
        if (system->planned && vl_is_direct(system, c) && !fits_plan(system, c))
            system->planned = false;
    }
    if (!system->planned) vl_system_plan(system);
    if (system->method == VL_DIRECT) return vl_newton_solve(system);
    vl_gauss_seidel(system);
    if (system->method == VL_DIRECT_JOINTS) vl_newton_solve(system);
    return VL_UNFINISHED;
}
