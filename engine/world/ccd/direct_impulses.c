// Hands the chosen constraints of a TOI island to the direct solver. Its unknowns are the changes
// of velocity, from wherever the solution has got to.
#include <string.h>

#include "world/ccd/impulses.h"
#include "world/ccd/toi_structures.h"

// For a block or a stack that is too dense for that: m/s, and visits to rows, of about 10 ns each.
static const double BLOCK_TOLERANCE = 5e-3;
enum { BLOCK_WORK = 1 << 23 };
enum { PASSES_PER_VISIT = 8 }; // How many of those cost as much as one by the direct solver.

vl_row *vl_add_direct_row(vl_toi_island *island, const vl_toi_constraint *constraint,
                          const vl_toi_row *from)
{
    vl_row *row = vl_system_add_row(&island->system);
    for (int side = 0; side < 2; side++) {
        const vl_toi_node *node = &island->nodes.items[constraint->bodies[side]];
        const double sign = side ? 1 : -1;
        const vl_vec3 torque = vl_add(from->angular[side], vl_cross(node->arm, from->linear));
        row->jacobians[side] =
            vl_vec6_of(vl_scale(from->linear, sign * node->linear_root),
                       vl_mat3_apply_transposed(&node->root, vl_scale(torque, sign)));
    }
    row->target = -vl_row_rate(island, constraint, from) - from->slack;
    row->impulse = from->impulse;
    return row;
}

static uint32_t node_of(const vl_toi_island *island, const vl_toi_constraint *constraint, int side)
{
    return island->nodes.items[constraint->bodies[side]].index;
}

// Within one rigid body, it can move nothing.
static bool is_inner(const vl_toi_island *island, const vl_toi_constraint *constraint)
{
    return node_of(island, constraint, 0) == node_of(island, constraint, 1);
}

static void add_constraint(const vl_world *world, const vl_toi_constraint *constraint, bool moves)
{
    vl_toi_island *island = world->ccd->island;
    const bool is_joint = constraint->joint != VL_NONE;
    vl_system_constrain(&island->system, node_of(island, constraint, 0),
                        node_of(island, constraint, 1), is_joint);
    for (uint32_t k = 0; k < constraint->row_count; k++) {
        const vl_toi_row *from = &vl_rows_of(island, constraint)[k];
        vl_row *row = vl_add_direct_row(island, constraint, from);
        if (is_joint || k % 3 == 0) {
            row->lower = from->least;
        } else if (k % 3 == 1) {
            row->size = 2;
            row->friction = moves ? 0 : constraint->friction;
            row->normal_count = row->normal_back = 1;
        }
    }
    if (moves && is_joint && constraint->joint != VL_PROJECTILE_LOCK)
        vl_toi_add_resistances(world, constraint);
}

// A structure's anchors get their impulses with its other welds.
static void take_impulses(const vl_toi_island *island)
{
    const vl_constraint *solved = island->system.constraints.items;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        if (is_inner(island, constraint)) continue;
        const vl_row *from = vl_first_row(&island->system, solved++);
        vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count && !constraint->in_structure; k++) {
            vl_toi_discount(island, constraint, &rows[k], from[k].impulse - rows[k].impulse);
            rows[k].impulse = from[k].impulse;
        }
    }
}

static void take_velocities(const vl_toi_island *island)
{
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        vl_toi_body *b = &island->bodies.items[i];
        const vl_toi_node *node = &island->nodes.items[i];
        const vl_vec6 *change = &island->system.velocities.items[node->index];
        const vl_vec3 spin = vl_mat3_apply(&node->root, vl_vec6_angular(change));
        b->velocity = vl_add(vl_add_scaled(b->velocity, vl_vec6_linear(change), node->linear_root),
                             vl_cross(spin, node->arm));
        b->spin = vl_add(b->spin, spin);
    }
}

static bool has_moving_joint(const vl_toi_island *island)
{
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        if (constraint->joint != VL_NONE && !constraint->in_structure) return true;
    }
    return false;
}

static void add_constraints(const vl_world *world, bool moves)
{
    vl_toi_island *island = world->ccd->island;
    vl_system *system = &island->system;
    vl_system_clear(system);
    memset(system->velocities.items, 0, system->velocities.count * sizeof(vl_vec6));
    for (uint32_t i = 0; i < island->chosen.count; i++)
        if (!is_inner(island, vl_chosen_constraint(island, i)))
            add_constraint(world, vl_chosen_constraint(island, i), moves);
}

// The kinetic energy that the system's solution would add.
static double energy_gain(const vl_toi_island *island)
{
    const vl_system *system = &island->system;
    double gain = vl_system_energy(system, system->velocities.items);
    const vl_constraint *solved = system->constraints.items;
    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        if (is_inner(island, constraint)) continue;
        const vl_row *from = vl_first_row(system, solved++);
        const vl_toi_row *rows = vl_rows_of(island, constraint);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            gain += (from[k].impulse - rows[k].impulse) * vl_row_rate(island, constraint, &rows[k]);
    }
    return gain;
}

// Rubble, in which the direct solver keeps failing, gets only passes.
static bool solve_system(const vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    vl_system *system = &island->system;
    if (island->structures.all.count > 0 && !has_moving_joint(island) &&
        vl_direct_solver_fails(world))
        system->method = VL_ITERATIVE;
    vl_system_plan(system);
    if ((island->has_block || island->has_stack) && system->method != VL_DIRECT)
        return vl_system_converge(system, BLOCK_TOLERANCE, BLOCK_WORK) != VL_UNFINISHED;
    return system->method != VL_ITERATIVE && vl_system_solve(system) != VL_UNFINISHED;
}

// The island's own passes would bend a structure, so it gets them here. They are too few to undo a
// solution that has gone wild, as one for wedged bodies can.
static void finish_structures(const vl_world *world, bool moves)
{
    vl_system *system = &world->ccd->island->system;
    if (!(energy_gain(world->ccd->island) <= 0)) add_constraints(world, moves);
    system->method = VL_ITERATIVE;
    vl_gauss_seidel(system);
}

bool vl_solve_directly(const vl_world *world, bool moves)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_make_nodes(world);
    add_constraints(world, moves);
    const bool solved = solve_system(world);
    if (!solved && !world->ccd->in_trial) world->ccd->unfinished_work += island->system.work;
    if (!solved && island->structures.all.count > 0) finish_structures(world, moves);
    island->work += island->system.work;
    if (island->has_stack && !world->ccd->in_trial)
        world->ccd->stack_work +=
            island->system.work / (island->system.method == VL_DIRECT ? 1 : PASSES_PER_VISIT);
    take_impulses(island);
    take_velocities(island);
    if (!moves) vl_toi_find_weld_loads(world);
    return solved;
}
