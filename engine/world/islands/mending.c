// Puts right the errors of position with which a substep ends.
#include "world/islands/solution.h"

enum { MENDING_ROUNDS = 3 };
static const double MAX_MENDING_TURN = 0.2; // rad

static void displace_bodies(vl_island *island)
{
    double widest = 0;
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        const vl_vec3 turn =
            vl_mat3_apply(&body->root, vl_vec6_angular(vl_unknowns_of(island, body)));
        if (body->node > 0 && !body->isotropic) widest = vl_max(widest, vl_length(turn));
    }
    const double share = widest > MAX_MENDING_TURN ? MAX_MENDING_TURN / widest : 1;
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        if (body->node == 0) continue;
        const vl_vec6 *move = vl_unknowns_of(island, body);
        body->end.centre =
            vl_add_scaled(body->end.centre, vl_vec6_linear(move), share * body->linear_root);
        const vl_vec3 turn = vl_mat3_apply(&body->root, vl_vec6_angular(move));
        if (!body->isotropic)
            body->end.rotation = vl_cayley(body->end.rotation, vl_scale(turn, share));
    }
    vl_carry_members(island);
}

// It finds the nearest displacement to none, or if `is_moved` to the bodies' moves.
static bool solve_errors(vl_island *island, bool is_moved)
{
    if (is_moved) vl_gather_moves(island);
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        vl_see_at_end(body, false);
        *vl_unknowns_of(island, body) =
            is_moved && body->node > 0
                ? vl_vec6_of(vl_scale(vl_vec6_linear(&body->move), 1 / body->linear_root),
                             vl_scaled_spin(&body->root, vl_vec6_angular(&body->move)))
                : (vl_vec6){0};
    }
    return vl_island_solve_stage(island, VL_STAGE_MEND);
}

// Where an overlap cannot be undone without opening a joint, the joint holds.
static void mend_joints_alone(vl_island *island)
{
    if (island->system.method != VL_DIRECT || !vl_place_joints(island, true)) return;
    island->mends_joints_alone = true;
    solve_errors(island, false);
    island->mends_joints_alone = false;
    displace_bodies(island);
}

void vl_island_mend(vl_island *island)
{
    const int rounds = island->system.method == VL_DIRECT ? MENDING_ROUNDS : 1;
    bool whole = true;
    island->mends_stiffly = false;
    for (int round = 0;; round++) {
        const bool is_moved = island->is_moved && round == 0;
        if (!(vl_place_constraints(island, true) || is_moved) || !whole || round == rounds) return;
        whole = solve_errors(island, is_moved);
        if (!island->mends_stiffly && vl_mending_overshoots(island)) {
            island->mends_stiffly = true;
            solve_errors(island, is_moved);
        }
        vl_reel_joints(island);
        displace_bodies(island);
        if (island->outcome == VL_UNFINISHED) mend_joints_alone(island);
    }
}
