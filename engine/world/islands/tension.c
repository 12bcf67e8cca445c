// Tension swings the links of a chain about their anchors, as a spring would: it is their geometric
// stiffness. A substep follows that only up to some frequency. Past it the means would not settle,
// and the chain would fly apart, so the swing of those links is damped. The idea is from Andrews,
// Teichmann and Kry, "Geometric Stiffness for Real-time Constrained Multibody Dynamics", 2017.
#include "world/islands/stages.h"

// The links of a loop that has yielded are damped above this, so that it comes to rest. It is in
// rad/s for a span of 1 m, and a few times that of the slowest swing, sqrt(g / sag).
static const double STRAINED_FREQUENCY = 230;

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
    if (!(joint->joint->traits & VL_JOINT_TETHERED) || joint->term_count == 0) return INFINITY;
    return vl_max(island->terms.items[joint->first_term].position, VL_PART_GAP);
}

// From that side's body. A tether pulls at both anchors, and any other joint at the first.
static vl_vec3 arm_of(const vl_island *island, const vl_island_joint *joint, unsigned side,
                      double tether)
{
    return vl_sub(joint->start[side && tether < INFINITY].anchor,
                  vl_island_body_at(island, joint->bodies[side])->start.centre);
}

// Over the body's inertia. A force F at the end of an arm r resists a turn with a stiffness of up
// to |r| |F|. A tether of length L resists being swung with F / L.
static double stiffness_of(const vl_island_body *body, vl_vec3 arm, vl_vec3 force, double tether)
{
    const vl_mat3 *root = &body->start_root;
    const double turning = sqrt(squared_across(root, arm) * squared_across(root, force));
    if (tether == INFINITY) return turning;
    return turning + vl_length(force) * body->body->inverse_mass / tether;
}

static vl_vec3 velocity_at(const vl_island_body *body, vl_vec3 arm, bool mean)
{
    return mean ? vl_add(body->mean_velocity, vl_cross(body->mean_spin, arm))
                : vl_add(body->start.velocity, vl_cross(body->start.spin, arm));
}

double vl_weigh_tension(const vl_island *island, const vl_island_joint *joint, bool mean)
{
    const vl_vec3 force = force_of(island, joint);
    const double tether = tether_of(island, joint);
    vl_vec3 slip = VL_ZERO;
    for (unsigned side = 0; side < 2; side++) {
        vl_island_body *body = vl_island_body_at(island, joint->bodies[side]);
        const vl_vec3 arm = arm_of(island, joint, side, tether);
        slip = vl_sub(velocity_at(body, arm, mean), slip);
        if (body->node == 0) continue;
        body->tether = vl_min(body->tether, tether);
        body->stiffness += stiffness_of(body, arm, force, tether);
    }
    if (tether == INFINITY || vl_is_zero(force)) return 0;
    return vl_length(vl_reject(slip, vl_direction_or(force, VL_ZERO))) / tether;
}

// The impulses of a displacement turn a link by its bend times their stiffness. So where that is
// over 1, they bend it more the other way. Each link has two joints.
bool vl_mending_overshoots(const vl_island *island)
{
    for (const vl_island_joint *j = island->joints.items;
         j < island->joints.items + island->joints.count; j++) {
        const vl_island_term *terms = &island->terms.items[j->first_term];
        vl_vec3 impulse = VL_ZERO;
        for (const vl_island_term *t = terms; t < terms + j->term_count && !j->broken; t++)
            if (t->row != VL_NONE)
                impulse = vl_add_scaled(impulse, t->direction.linear,
                                        island->system.rows.items[t->row].impulse);
        const double tether = tether_of(island, j);
        for (unsigned side = 0; side < 2; side++) {
            const vl_island_body *body = vl_island_body_at(island, j->bodies[side]);
            if (body->node > 0 &&
                stiffness_of(body, arm_of(island, j, side, tether), impulse, tether) > 0.5)
                return true;
        }
    }
    return false;
}

// What the joint's stiffnesses are multiplied by to give its damping, s. With two substeps' worth,
// each solution for the means takes at least two thirds from their error.
static double damping_time(const vl_island *island, const vl_island_joint *joint)
{
    double frequency = island->highest_frequency;
    if (island->is_strained && (joint->set > 0 || island->fluidity > 0))
        frequency = vl_min(frequency, STRAINED_FREQUENCY / sqrt(island->size));
    const double stiffness = vl_max(vl_island_body_at(island, joint->bodies[0])->stiffness,
                                    vl_island_body_at(island, joint->bodies[1])->stiffness);
    if (stiffness <= frequency * frequency) return 0;
    return 2 * VL_WIDEST_PHASE / frequency * (1 - frequency * frequency / stiffness);
}

/// A joint as a solution sees it.
typedef struct reach {
    vl_vec3 arms[2]; ///< From each centre to its own anchor.
    vl_vec3 span;    ///< From the second anchor to the first.
} reach;

// At that share of the substep.
static reach reach_of(const vl_island *island, const vl_island_joint *joint, double share)
{
    reach r;
    vl_vec3 anchors[2];
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *body = vl_island_body_at(island, joint->bodies[side]);
        anchors[side] = vl_lerp(joint->start[side].anchor, joint->end[side].anchor, share);
        r.arms[side] = vl_sub(anchors[side], vl_lerp(body->start.centre, body->end.centre, share));
    }
    r.span = vl_sub(anchors[0], anchors[1]);
    return r;
}

// The spin that fits best, given the sums over bodies, which are damped about every axis, and over
// tethers, which are not about their own. A line of those that is all but straight can whirl about
// itself only because it has yielded, so there they count as bodies do.
static vl_vec3 fitted_spin(double of_bodies, vl_mat3 m, vl_vec3 momentum)
{
    static const double STRAIGHT = 0.01; // About the square of their angle to the line.
    const double across = (m.x.x + m.y.y + m.z.z) / 2;
    if (of_bodies + across == 0) return VL_ZERO;
    if (vl_mat3_determinant(&m) <= STRAIGHT * across * across * across)
        return vl_scale(momentum, 1 / (of_bodies + across));
    m.x.x += of_bodies, m.y.y += of_bodies, m.z.z += of_bodies;
    return vl_mat3_solve(&m, momentum);
}

// Sets the dampers' strengths, and returns the spin that they draw everything to. That fits what
// they damp, so that a chain is free to turn as a whole, and keeps its angular momentum.
// Against a displacement they are inertia, as of the island's whole mass at each anchor.
static vl_vec3 weigh_dampers(vl_island *island, vl_stage stage)
{
    for (uint32_t i = 0; i < island->bodies.count; i++)
        vl_island_body_at(island, i)->damping = 0;
    vl_vec3 sum = VL_ZERO;
    double total = 0;
    vl_mat3 tethers = {0};
    for (vl_island_joint *j = island->joints.items; j < island->joints.items + island->joints.count;
         j++) {
        j->damping = 0;
        if (j->broken) continue;
        const double tether = tether_of(island, j);
        const double pull = vl_stage_duration(island, stage) * damping_time(island, j) *
                            vl_length(force_of(island, j));
        const double mass = stage == VL_STAGE_MEND ? island->mass : 0;
        const reach r = reach_of(island, j, 0.5);
        vl_vec3 slip = VL_ZERO;
        for (unsigned side = 0; side < 2; side++) {
            vl_island_body *body = vl_island_body_at(island, j->bodies[side]);
            const vl_vec3 arm = r.arms[side];
            slip = vl_sub(velocity_at(body, arm, true), slip);
            if (body->node == 0) continue;
            const double damping = pull * vl_length(arm) + mass * vl_dot(arm, arm);
            body->damping += damping;
            total += damping;
            sum = vl_add_scaled(sum, body->mean_spin, damping);
        }
        if (tether == INFINITY) continue;
        j->damping = pull / tether + mass;
        vl_add_point_inertia(&tethers, r.span, j->damping);
        sum = vl_add_scaled(sum, vl_cross(slip, r.span), j->damping);
    }
    return stage == VL_STAGE_MEND ? VL_ZERO : fitted_spin(total, tethers, sum);
}

static void damp_body(vl_island *island, uint32_t index, vl_vec3 spin)
{
    const uint32_t bodies[2] = {index, 0};
    const vl_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, arms[2] = {VL_ZERO, VL_ZERO};
    vl_island_constrain(island, bodies, false);
    for (unsigned i = 0; i < 3; i++) {
        const vl_term_direction direction = {VL_ZERO, axes[i]};
        vl_row *row = vl_island_add_row(island, bodies, arms, direction, vl_dot(spin, axes[i]));
        row->compliance = 1 / vl_island_body_at(island, index)->damping;
    }
}

static void damp_tether(vl_island *island, const vl_island_joint *joint, vl_stage stage,
                        vl_vec3 spin)
{
    const reach r = reach_of(island, joint, stage == VL_STAGE_MEAN ? 0.5 : 1);
    const vl_vec3 along = vl_direction_or(r.span, (vl_vec3){1, 0, 0});
    const vl_vec3 across[2] = {vl_perpendicular(along), vl_cross(along, vl_perpendicular(along))};
    const vl_vec3 swing = vl_cross(spin, r.span);
    vl_island_constrain(island, joint->bodies, true);
    for (unsigned i = 0; i < 2; i++) {
        const vl_term_direction direction = {across[i], VL_ZERO};
        vl_row *row =
            vl_island_add_row(island, joint->bodies, r.arms, direction, vl_dot(swing, across[i]));
        row->compliance = 1 / joint->damping;
    }
}

// At the end of a substep they stop what the means have only reflected. There they could drive a
// fast chain, whose spin is no longer the mean.
void vl_add_tension_rows(vl_island *island, vl_stage stage)
{
    const bool acts[] = {[VL_STAGE_MEAN] = vl_damps_swings(island),
                         [VL_STAGE_MEND] = island->mends_stiffly,
                         [VL_STAGE_END] = island->is_strained};
    if (!acts[stage]) return;
    const vl_vec3 spin = weigh_dampers(island, stage);
    for (uint32_t i = 1; i < island->bodies.count; i++)
        if (vl_island_body_at(island, i)->damping > 0) damp_body(island, i, spin);
    for (uint32_t i = 0; i < island->joints.count; i++)
        if (island->joints.items[i].damping > 0)
            damp_tether(island, &island->joints.items[i], stage, spin);
}

// What the spin that they draw to has given, J. Their own loss is not counted.
static double spin_work(const vl_row *first, const vl_row *end)
{
    double work = 0;
    for (const vl_row *row = first; row < end; row++)
        work += row->impulse * row->target;
    return work;
}

static bool has_gained(const vl_system *system, const vl_row *first, const vl_row *end)
{
    static const double MOST_GAIN = 1e-7; // Of the kinetic energy.
    double gain = spin_work(first, end);
    for (const vl_row *row = first; row < end; row++)
        gain -= row->compliance * row->impulse * row->impulse;
    return gain > 0 && gain > MOST_GAIN * vl_system_energy(system, system->velocities.items);
}

static void scale_spin(vl_island *island, vl_row *first, const vl_row *end, double factor)
{
    for (vl_row *row = first; row < end; row++)
        row->target *= factor;
    island->outcome = vl_system_solve(&island->system);
}

// Their spin is that of the last solution, so it can act as a flywheel when the bodies slow at
// once. Their torque about it is linear in it, so two solutions give the spin that has none.
void vl_keep_dampers_passive(vl_island *island, uint32_t first_row)
{
    const vl_system *system = &island->system;
    vl_row *first = system->rows.items + first_row, *end = system->rows.items + system->rows.count;
    if (!has_gained(system, first, end)) return;
    const double at_whole = spin_work(first, end);
    scale_spin(island, first, end, 0.5);
    const double at_half = 2 * spin_work(first, end);
    const double factor = at_half < at_whole ? 1 - at_half / (at_whole - at_half) : 0;
    scale_spin(island, first, end, vl_max(factor, 0));
    if (has_gained(system, first, end)) scale_spin(island, first, end, 0);
}
