// Tension swings the links of a chain about their anchors, as a spring would: it is their geometric
// stiffness. A substep follows that only up to some frequency. Past it the means would not settle,
// and the chain would fly apart, so the swing of those links is damped. The idea is from Andrews,
// Teichmann and Kry, "Geometric Stiffness for Real-time Constrained Multibody Dynamics", 2017.
#include "world/islands/stages.h"

// rad/s. The links of a loop that has yielded are damped above this, so that it comes to rest.
static const double STRAINED_FREQUENCY = 72;

static double squared_across(const vl_mat3 *m, vl_vec3 v)
{
    const vl_vec3 x = vl_cross(v, m->x), y = vl_cross(v, m->y), z = vl_cross(v, m->z);
    return vl_dot(x, x) + vl_dot(y, y) + vl_dot(z, z);
}

static vl_vec3 force_of(const vl_island *island, const vl_island_joint *joint)
{
    const vl_island_term *terms = &island->terms.items[joint->first_term];
    vl_vec3 force = VL_ZERO;
    for (const vl_island_term *t = terms; t < terms + joint->term_count; t++)
        force = vl_add_scaled(force, t->direction.linear, t->force);
    return force;
}

// Of a rod, a rope or a spring between two points, or else INFINITY.
static double tether_of(const vl_island *island, const vl_island_joint *joint)
{
    const vl_island_term *terms = &island->terms.items[joint->first_term];
    for (const vl_island_term *t = terms; t < terms + joint->term_count; t++)
        if (t->term.coordinate == VL_LENGTH) return vl_max(t->position, VL_PART_GAP);
    return INFINITY;
}

// A force F at the end of an arm r resists a turn with a stiffness of up to |r| |F|. A tether of
// length L resists being swung with F / L.
double vl_weigh_tension(const vl_island *island, const vl_island_joint *joint, bool mean)
{
    const vl_vec3 force = force_of(island, joint);
    const double length = tether_of(island, joint);
    vl_vec3 slip = VL_ZERO;
    for (unsigned side = 0; side < 2; side++) {
        vl_island_body *body = vl_island_body_at(island, joint->bodies[side]);
        const vl_vec3 arm =
            vl_sub(joint->start[side && length < INFINITY].anchor, body->start.centre);
        const vl_vec3 velocity = mean ? body->mean_velocity : body->start.velocity;
        const vl_vec3 swing = vl_cross(mean ? body->mean_spin : body->start.spin, arm);
        slip = vl_sub(vl_add(velocity, swing), slip);
        if (body->node == 0) continue;
        body->tether = vl_min(body->tether, length);
        body->stiffness +=
            sqrt(squared_across(&body->start_root, arm) * squared_across(&body->start_root, force));
        if (length < INFINITY)
            body->stiffness += vl_length(force) * body->body->inverse_mass / length;
    }
    if (length == INFINITY || vl_is_zero(force)) return 0;
    return vl_length(vl_reject(slip, vl_direction_or(force, VL_ZERO))) / length;
}

// What the joint's stiffnesses are multiplied by to give its damping, s. With two substeps' worth,
// each solution for the means takes at least two thirds from their error.
static double damping_time(const vl_island *island, const vl_island_joint *joint)
{
    if (joint->broken) return 0;
    const bool is_strained = island->is_strained && (joint->set > 0 || island->fluidity > 0);
    const double frequency = is_strained ? STRAINED_FREQUENCY : island->highest_frequency;
    const double stiffness = vl_max(vl_island_body_at(island, joint->bodies[0])->stiffness,
                                    vl_island_body_at(island, joint->bodies[1])->stiffness);
    if (stiffness <= frequency * frequency) return 0;
    return 2 * VL_WIDEST_PHASE / frequency * (1 - frequency * frequency / stiffness);
}

static vl_vec3 arm_of(const vl_island *island, const vl_island_joint *joint, unsigned side)
{
    return vl_sub(joint->start[side].anchor,
                  vl_island_body_at(island, joint->bodies[side])->start.centre);
}

static vl_vec3 span_of(const vl_island_joint *joint)
{
    return vl_sub(joint->start[0].anchor, joint->start[1].anchor);
}

// Sets the dampers' strengths, and returns the spin that they draw everything to. That is the mean
// of what they damp, so that a chain is free to turn as a whole, and keeps its angular momentum.
static vl_vec3 weigh_dampers(vl_island *island)
{
    for (uint32_t i = 0; i < island->bodies.count; i++)
        vl_island_body_at(island, i)->damping = 0;
    vl_vec3 sum = VL_ZERO;
    double total = 0;
    for (vl_island_joint *j = island->joints.items; j < island->joints.items + island->joints.count;
         j++) {
        const double impulse = damping_time(island, j) * vl_length(force_of(island, j));
        vl_vec3 slip = VL_ZERO;
        for (unsigned side = 0; side < 2; side++) {
            vl_island_body *body = vl_island_body_at(island, j->bodies[side]);
            const vl_vec3 arm = arm_of(island, j, side);
            slip = vl_sub(vl_add(body->mean_velocity, vl_cross(body->mean_spin, arm)), slip);
            const double damping = body->node > 0 ? impulse * vl_length(arm) : 0;
            body->damping += damping;
            total += damping;
            sum = vl_add_scaled(sum, body->mean_spin, damping);
        }
        j->damping = impulse / tether_of(island, j);
        total += j->damping * vl_dot(span_of(j), span_of(j));
        sum = vl_add_scaled(sum, vl_cross(slip, span_of(j)), j->damping);
    }
    return total > 0 ? vl_scale(sum, 1 / total) : VL_ZERO;
}

static void damp_body(vl_island *island, uint32_t index, vl_vec3 spin, double duration)
{
    const uint32_t bodies[2] = {index, 0};
    const vl_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, arms[2] = {VL_ZERO, VL_ZERO};
    vl_island_constrain(island, bodies, false);
    for (unsigned i = 0; i < 3; i++) {
        const vl_term_direction direction = {VL_ZERO, axes[i]};
        vl_row *row = vl_island_add_row(island, bodies, arms, direction, vl_dot(spin, axes[i]));
        row->compliance = 1 / (vl_island_body_at(island, index)->damping * duration);
    }
}

static void damp_tether(vl_island *island, const vl_island_joint *joint, vl_vec3 spin,
                        double duration)
{
    const vl_vec3 arms[2] = {arm_of(island, joint, 0), arm_of(island, joint, 1)};
    const vl_vec3 along = vl_direction_or(force_of(island, joint), VL_ZERO);
    const vl_vec3 across[2] = {vl_perpendicular(along), vl_cross(along, vl_perpendicular(along))};
    const vl_vec3 swing = vl_cross(spin, span_of(joint));
    vl_island_constrain(island, joint->bodies, true);
    for (unsigned i = 0; i < 2; i++) {
        const vl_term_direction direction = {across[i], VL_ZERO};
        vl_row *row =
            vl_island_add_row(island, joint->bodies, arms, direction, vl_dot(swing, across[i]));
        row->compliance = 1 / (joint->damping * duration);
    }
}

void vl_add_tension_rows(vl_island *island, vl_stage stage)
{
    const double duration = vl_stage_duration(island, stage);
    if (!vl_damps_swings(island) || duration == 0) return;
    const vl_vec3 spin = weigh_dampers(island);
    for (uint32_t i = 1; i < island->bodies.count; i++)
        if (vl_island_body_at(island, i)->damping > 0) damp_body(island, i, spin, duration);
    for (uint32_t i = 0; i < island->joints.count; i++)
        if (island->joints.items[i].damping > 0)
            damp_tether(island, &island->joints.items[i], spin, duration);
}
