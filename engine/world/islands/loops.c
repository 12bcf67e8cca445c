// The two ways in which a loop of joints calls for infinite forces. Near either, no solution
// converges and no substep is short enough.
//
// A chain that is stretched straight between two fixed points, as a bridge is usually built, could
// bear no load. So its joints yield, as a real one's would, by far less than their tolerance.
//
// A linkage passes a dead centre in an instant, so a substep goes across it. One that is open by d
// loses energy, or takes another branch, within sqrt(d L) of it, so it is solved more exactly.
#include "world/islands/stages.h"

// A loop's leverage is its tension over the net forces of the joints on all of its bodies, which is
// the inverse of the sum of its bends, in rad. It yields above the first of these. Below the second
// a set goes again, in about so many seconds.
static const double TAUT = 40, SLACK = 2, RECOVERY_SECONDS = 0.5;
// Of its link, how far a joint opens in a substep under an unchanging tension. A chain that is
// longer than its span by a share e bends by sqrt(24 e), so it is no longer taut after some thirty.
static const double STRAIN = 1e-6;
// Of how far a force would move the whole island in a substep, the most that it opens a joint by.
// So one that had almost no tension still stops a blow.
static const double MOST_GIVE = 0.01;
static const double LEAST_SET = 1e-9, MOST_SET = 5e-4; // m, and a share of the link.
// How many times more exactly a linkage is closed, and the most leverage that it is then solved
// for. Together they leave it open by a picometre, which is near the rounding of its place.
static const double EXACTNESS = 1e3, MOST_LEVERAGE = 1e3;

// From the first body's centre to the second's. An anchor stands for a body that is fixed.
static vl_vec3 link_of(const vl_island *island, const vl_island_joint *joint)
{
    vl_vec3 ends[2];
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *body = vl_island_body_at(island, joint->bodies[side]);
        ends[side] = body->node > 0 ? body->start.centre : joint->start[side].anchor;
    }
    return vl_sub(ends[1], ends[0]);
}

// On the first body. A spring or a motor is left out, and so counts as a load, since it can pay
// out.
static vl_vec3 rigid_force(const vl_island *island, const vl_island_joint *joint)
{
    const vl_island_term *terms = &island->terms.items[joint->first_term];
    vl_vec3 force = VL_ZERO;
    for (const vl_island_term *t = terms; t < terms + joint->term_count && !joint->broken; t++)
        if (vl_may_yield(&t->term)) force = vl_add_scaled(force, t->direction.linear, t->force);
    return force;
}

// Adds it to the bodies' net forces, and returns its tension.
static double add_force(const vl_island *island, const vl_island_joint *joint, vl_vec3 force)
{
    const vl_vec3 along = vl_direction_or(link_of(island, joint), VL_ZERO);
    const double tension = vl_dot(force, along);
    const vl_vec3 pull = joint->set > 0 ? vl_scale(along, tension) : force;
    for (unsigned side = 0; side < 2; side++) {
        vl_island_body *body = vl_island_body_at(island, joint->bodies[side]);
        body->net_force = vl_add_scaled(body->net_force, force, side ? -1 : 1);
        body->net_pull = vl_add_scaled(body->net_pull, pull, side ? -1 : 1);
    }
    return tension;
}

// Of either body, unless that is much the heavier: it may be a frame that holds the loop.
static double compression_of(const vl_island *island, const vl_island_joint *joint, vl_vec3 force)
{
    double most = 0;
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *body = vl_island_body_at(island, joint->bodies[side]);
        if (2 * body->linear_root < vl_island_body_at(island, joint->bodies[!side])->linear_root)
            continue;
        const vl_vec3 arm = vl_sub(joint->start[!side].anchor, body->start.centre);
        most = vl_max(most, vl_dot(force, vl_direction_or(arm, VL_ZERO)) * (side ? 1 : -1));
    }
    return most;
}

// Whether it is turning, with no contacts to make an exact solution costly.
static bool runs_freely(const vl_island *island)
{
    static const double LEAST_TURN = 3e-4; // rad
    for (uint32_t i = 1; i < island->bodies.count && island->start_manifolds.count == 0; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        const double rate =
            vl_length(body->mean_spin) + vl_length(body->mean_velocity) / body->tether;
        if (rate * island->horizon > LEAST_TURN) return true;
    }
    return false;
}

void vl_island_judge_loops(vl_island *island)
{
    island->fluidity = 0;
    island->is_strained = island->at_dead_centre = false;
    island->leverage = island->exactness = 1;
    if (!island->system.has_loops) return;
    // An over-braced sheet stays at its dead centre, where exactness would only build up stress.
    const bool is_free = runs_freely(island) && vl_island_has_work_to_spare(island);
    if (is_free) island->exactness = EXACTNESS;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        vl_island_body_at(island, i)->net_force = vl_island_body_at(island, i)->net_pull = VL_ZERO;
    const vl_island_joint *tightest = NULL;
    double tension = 0, compression = 0, load = 0;
    for (const vl_island_joint *j = island->joints.items;
         j < island->joints.items + island->joints.count; j++) {
        const vl_vec3 force = rigid_force(island, j);
        const double own = add_force(island, j, force);
        compression = vl_max(compression, compression_of(island, j, force));
        if (own > tension) tightest = j, tension = own;
    }
    if (!tightest) return;
    // The net force says too much where dampers bear a part of the load, and the net pull where the
    // anchors are off the line of the centres.
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        if (body->node > 0) load += vl_min(vl_length(body->net_force), vl_length(body->net_pull));
    }
    const double leverage = tension / load;
    const bool is_linkage = compression > tension / 4;
    island->at_dead_centre = is_linkage && is_free && leverage > TAUT;
    island->is_strained = !is_linkage && leverage > (tightest->set > 0 ? SLACK : TAUT);
    island->leverage = vl_clamp(leverage, 1, island->at_dead_centre ? MOST_LEVERAGE : TAUT);
    if (island->is_strained) island->exactness = 1;
    island->exactness *= island->leverage;
    if (island->is_strained && leverage > TAUT)
        island->fluidity = vl_min(STRAIN * vl_length(link_of(island, tightest)) / tension,
                                  MOST_GIVE * island->h * island->h / island->mass);
}

double vl_joint_leeway(const vl_island *island, const vl_island_joint *joint)
{
    if (island->fluidity == 0) return joint->set;
    return vl_max(MOST_SET * vl_length(link_of(island, joint)), LEAST_SET);
}

void vl_joint_take_set(const vl_island *island, vl_island_joint *joint)
{
    if (island->fluidity == 0 && joint->set == 0) return;
    const vl_island_term *terms = &island->terms.items[joint->first_term];
    double error = 0;
    for (const vl_island_term *t = terms; t < terms + joint->term_count; t++)
        if (vl_may_yield(&t->term)) error = vl_max(error, vl_term_error(&t->term, t->position));
    joint->set = vl_min(error, vl_joint_leeway(island, joint));
    if (!island->is_strained) joint->set *= 1 - island->h / RECOVERY_SECONDS;
    if (joint->set < LEAST_SET) joint->set = 0;
}
