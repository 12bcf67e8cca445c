// Hands the chosen constraints of a TOI island to the direct solver. Its unknowns are the changes
// of velocity, from wherever the solution has got to.
#include "world/ccd/impulses.h"

// For a block that is too dense for that: m/s, and visits to rows, of about 10 ns each.
static const double BLOCK_TOLERANCE = 5e-3;
enum { BLOCK_WORK = 1 << 23 };

static void add_bodies(vl_toi_island *island)
{
    vl_system_begin(&island->system);
    for (vl_toi_body *b = island->bodies.items; b < island->bodies.items + island->bodies.count;
         b++)
        b->node = b->movable ? vl_system_add_body(&island->system, b->inverse_mass) : 0;
}

vl_row *vl_add_direct_row(vl_toi_island *island, const vl_toi_constraint *constraint,
                          const vl_toi_row *from)
{
    vl_row *row = vl_system_add_row(&island->system);
    for (int side = 0; side < 2; side++) {
        const vl_toi_body *body = vl_toi_body_at(island, constraint, side);
        const double sign = side ? 1 : -1;
        row->jacobians[side] =
            vl_vec6_of(vl_scale(from->linear, sign * sqrt(body->inverse_mass)),
                       vl_mat3_apply_transposed(&body->root, vl_scale(from->angular[side], sign)));
    }
    row->target = -vl_row_rate(island, constraint, from) - from->slack;
    row->impulse = from->impulse;
    return row;
}

static void add_constraint(const vl_world *world, const vl_toi_constraint *constraint, bool moves)
{
    vl_toi_island *island = world->ccd->island;
    const bool is_joint = constraint->joint != VL_NONE;
    vl_constraint *added =
        vl_system_constrain(&island->system, vl_toi_body_at(island, constraint, 0)->node,
                            vl_toi_body_at(island, constraint, 1)->node, is_joint);
    added->is_unbreakable = is_joint && constraint->joint != VL_PROJECTILE_LOCK &&
                            vl_is_unbreakable_weld(vl_joint_at(world, constraint->joint)->traits);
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

bool vl_solve_directly(const vl_world *world, bool moves)
{
    vl_toi_island *island = world->ccd->island;
    vl_system *system = &island->system;
    add_bodies(island);
    for (uint32_t i = 0; i < island->chosen.count; i++)
        add_constraint(world, vl_chosen_constraint(island, i), moves);
    vl_system_plan(system);
    const bool iterates = island->has_block && system->method != VL_DIRECT;
    if (system->method == VL_ITERATIVE && !iterates) return false;
    const bool solved = (iterates ? vl_system_converge(system, BLOCK_TOLERANCE, BLOCK_WORK)
                                  : vl_system_solve(system)) != VL_UNFINISHED;
    island->work += system->work;
    if (!solved && !world->ccd->in_trial) world->ccd->unfinished_work += system->work;

    for (uint32_t i = 0; i < island->chosen.count; i++) {
        const vl_toi_constraint *constraint = vl_chosen_constraint(island, i);
        const vl_row *rows = vl_first_row(system, &system->constraints.items[i]);
        for (uint32_t k = 0; k < constraint->row_count; k++)
            vl_rows_of(island, constraint)[k].impulse = rows[k].impulse;
    }
    for (vl_toi_body *b = island->bodies.items; b < island->bodies.items + island->bodies.count;
         b++) {
        const vl_vec6 *change = &system->velocities.items[b->node];
        b->velocity = vl_add_scaled(b->velocity, vl_vec6_linear(change), sqrt(b->inverse_mass));
        b->spin = vl_add(b->spin, vl_mat3_apply(&b->root, vl_vec6_angular(change)));
    }
    return solved;
}
