// Preconditioned conjugate gradients, which with an exact factor take one iteration.
#include "world/constraints/frame.h"

#include <string.h>

// Products of blocks: enough for a slab of 50 by 50 by 2, or a cube of 12 a side.
enum { FACTOR_BUDGET = 12000000 };
enum { REFINEMENTS = 2, MAX_ITERATIONS = 1000 }; // With an exact factor, and without.
static const double TOLERANCE = 1e-4;            // Of the residual, as a share of the needs.
static const double RIGID = 1e30; // Scales K, so that a vl_cholesky's identity is nothing to it.

static vl_vec6 at_node(const vl_frame_link *link, unsigned side, const vl_vec6 *load)
{
    const vl_vec3 force = vl_vec6_linear(load);
    return vl_vec6_of(force, vl_add(vl_vec6_angular(load), vl_cross(link->arms[side], force)));
}

static void subtract_load(const vl_frame_link *link, const vl_vec6 *load, double share,
                          vl_vec6 *residual)
{
    for (unsigned side = 0; side < 2; side++) {
        const vl_vec6 given = at_node(link, side, load);
        vl_vec6_add(&residual[link->nodes[side]], &given, side ? share : -share);
    }
}

// The load that those moves give it. Adds twice its energy to `energy`.
static vl_vec6 strain_link(const vl_frame_link *link, const vl_vec6 *moves, double *energy)
{
    const vl_vec6 *a = &moves[link->nodes[0]], *b = &moves[link->nodes[1]];
    const vl_vec3 shift =
        vl_sub(vl_add(vl_vec6_linear(a), vl_cross(vl_vec6_angular(a), link->arms[0])),
               vl_add(vl_vec6_linear(b), vl_cross(vl_vec6_angular(b), link->arms[1])));
    const vl_vec3 turn = vl_sub(vl_vec6_angular(a), vl_vec6_angular(b));
    const vl_vec3 force = vl_scale(shift, link->stiffness[0]);
    const vl_vec3 torque = vl_scale(turn, link->stiffness[1]);
    *energy += vl_dot(force, shift) + vl_dot(torque, turn);
    return vl_vec6_of(force, torque);
}

// Adds the link's part of K that has one side's node for its rows, and another's for its columns.
static void add_block(vl_cholesky *matrix, const vl_frame_link *link, unsigned left, unsigned right)
{
    const uint32_t row = link->nodes[left], column = link->nodes[right];
    const uint32_t index = row > 0 && column > 0 ? vl_cholesky_find(matrix, row, column) : VL_NONE;
    if (index == VL_NONE) return;
    vl_block_sum sum;
    vl_block_load(&sum, matrix->base.values.items[index]);
    for (unsigned k = 0; k < 6; k++) {
        vl_vec6 unit = {0};
        unit.e[k] = 1;
        const vl_vec6 a = at_node(link, left, &unit), b = at_node(link, right, &unit);
        vl_block_add(&sum, &a, &b, (left == right ? RIGID : -RIGID) * link->stiffness[k / 3]);
    }
    vl_block_store(vl_blocks_replace(&matrix->base, index), &sum, false, false);
}

static bool order_nodes(vl_cholesky *matrix, vl_arena *arena, const vl_frame *frame, bool joined)
{
    vl_cholesky_begin(matrix, arena, frame->node_count);
    for (uint32_t i = 1; i < frame->node_count; i++)
        vl_cholesky_join(matrix, arena, i, 0);
    for (uint32_t i = 0; i < frame->link_count && joined; i++)
        vl_cholesky_join(matrix, arena, frame->links[i].nodes[0], frame->links[i].nodes[1]);
    return vl_cholesky_order(matrix, arena, FACTOR_BUDGET);
}

static void make_factor(vl_frame_factor *factor, vl_arena *arena, const vl_frame *frame)
{
    vl_cholesky *matrix = &factor->matrix;
    factor->is_exact = order_nodes(matrix, arena, frame, true);
    if (!factor->is_exact) order_nodes(matrix, arena, frame, false);
    vl_cholesky_clear(matrix, arena);
    for (uint32_t i = 0; i < frame->link_count; i++)
        for (unsigned sides = 0; sides < 4; sides++)
            add_block(matrix, &frame->links[i], sides / 2, sides % 2);
    vl_cholesky_reset(matrix, true);
    vl_cholesky_factor(matrix);
    vl_array_resize(arena, &factor->links, frame->link_count);
    memcpy(factor->links.items, frame->links, frame->link_count * sizeof *frame->links);
}

static const vl_frame_factor *factor_of(vl_frame_solver *solver, const vl_frame *frame)
{
    vl_frame_factor **place =
        &solver->factors[__builtin_clz(frame->link_count)][frame->hash % VL_FRAMES_OF_A_SIZE];
    if (!*place) *place = vl_arena_new(solver->arena, sizeof **place);
    // NOLINTBEGIN(bugprone-suspicious-memory-comparison): only the same bits give the same factor.
    if ((*place)->links.count != frame->link_count ||
        memcmp((*place)->links.items, frame->links, frame->link_count * sizeof *frame->links) != 0)
        make_factor(*place, solver->arena, frame);
    // NOLINTEND(bugprone-suspicious-memory-comparison)
    return *place;
}

// Each node's link in the tree makes a force and a torque comparable.
static double squared_size(const vl_frame *frame, const vl_vec6 *loads)
{
    double sum = 0;
    for (uint32_t i = 1; i < frame->node_count; i++) {
        const double *stiffness = frame->links[i - 1].stiffness;
        const vl_vec3 force = vl_vec6_linear(&loads[i]), torque = vl_vec6_angular(&loads[i]);
        sum += vl_dot(force, force) + vl_dot(torque, torque) * stiffness[0] / stiffness[1];
    }
    return sum;
}

// False if the guess is worse than none.
static bool start_from(vl_frame_solver *solver, const vl_frame *frame, const vl_vec6 *guess,
                       double size)
{
    for (uint32_t i = 0; i < frame->link_count; i++)
        subtract_load(&frame->links[i], &guess[i], 1, solver->residual.items);
    return squared_size(frame, solver->residual.items) < size;
}

// Returns the residual's product with the moves that the factor gives for it.
static double choose_direction(vl_frame_solver *solver, const vl_cholesky *matrix, double last)
{
    vl_vec6 *moves = solver->moves.items, *direction = solver->direction.items;
    const uint32_t count = solver->moves.count;
    memcpy(moves, solver->residual.items, count * sizeof *moves);
    moves[0] = (vl_vec6){0};
    vl_cholesky_solve(matrix, moves);
    double product = 0;
    for (uint32_t i = 1; i < count; i++)
        product += vl_vec6_dot(&moves[i], &solver->residual.items[i]);
    for (uint32_t i = 0; i < count; i++) {
        if (last > 0) vl_vec6_add(&moves[i], &direction[i], product / last);
        direction[i] = moves[i];
    }
    return product;
}

static void share_elastically(vl_frame_solver *solver, const vl_frame *frame, const vl_vec6 *needs,
                              vl_vec6 *loads)
{
    const vl_frame_factor *factor = factor_of(solver, frame);
    vl_array_resize(solver->arena, &solver->moves, frame->node_count);
    vl_array_resize(solver->arena, &solver->direction, frame->node_count);
    vl_array_resize(solver->arena, &solver->strains, frame->link_count);
    vl_vec6 *residual = solver->residual.items, *strains = solver->strains.items;
    const double size = squared_size(frame, needs);
    if (factor->is_exact || !start_from(solver, frame, loads, size)) {
        memset(loads, 0, frame->link_count * sizeof *loads);
        memcpy(residual, needs, frame->node_count * sizeof *needs);
    }
    double product = 0;
    for (unsigned left = factor->is_exact ? REFINEMENTS : MAX_ITERATIONS;
         left > 0 && squared_size(frame, residual) > TOLERANCE * TOLERANCE * size; left--) {
        product = choose_direction(solver, &factor->matrix, product);
        double energy = 0;
        for (uint32_t i = 0; i < frame->link_count; i++)
            strains[i] = strain_link(&frame->links[i], solver->direction.items, &energy);
        if (!(energy > 0)) return;
        for (uint32_t i = 0; i < frame->link_count; i++) {
            vl_vec6_add(&loads[i], &strains[i], product / energy);
            subtract_load(&frame->links[i], &strains[i], product / energy, residual);
        }
    }
}

// From the leaves in, each link takes what its node still needs.
static void pass_down_tree(const vl_frame *frame, vl_vec6 *residual, vl_vec6 *loads)
{
    for (uint32_t node = frame->node_count; node-- > 1;) {
        const vl_frame_link *link = &frame->links[node - 1];
        const unsigned side = link->nodes[1] == node;
        const vl_vec3 force = vl_vec6_linear(&residual[node]);
        const vl_vec6 load = vl_vec6_of(
            force, vl_sub(vl_vec6_angular(&residual[node]), vl_cross(link->arms[side], force)));
        vl_vec6_add(&loads[node - 1], &load, side ? -1 : 1);
        subtract_load(link, &load, side ? -1 : 1, residual);
    }
}

void vl_frame_solve(vl_frame_solver *solver, const vl_frame *frame, const vl_vec6 *needs,
                    vl_vec6 *guess, vl_vec6 *loads)
{
    vl_array_resize(solver->arena, &solver->residual, frame->node_count);
    memcpy(solver->residual.items, needs, frame->node_count * sizeof *needs);
    if (frame->link_count < frame->node_count) {
        memset(loads, 0, frame->link_count * sizeof *loads);
        pass_down_tree(frame, solver->residual.items, loads);
        memcpy(guess, loads, frame->link_count * sizeof *loads);
        return;
    }
    share_elastically(solver, frame, needs, guess);
    memcpy(loads, guess, frame->link_count * sizeof *loads);
    pass_down_tree(frame, solver->residual.items, loads);
}
