// One substep of an island.
//
// A body moves by h times its mean velocity, and turns by the Cayley rotation of h times its mean
// spin. Every point of it then moves by exactly h (v + w x r), where r is the mean of its arm at
// the two ends. So a constraint whose Jacobian is taken from those mean arms, and which holds for
// the mean velocities, both keeps its position and does no work: energy, momentum and angular
// momentum are kept at any h. The means are not known beforehand, so the solution is repeated until
// they settle.
//
// That leaves a velocity that ran into a constraint reflected. A last solution, at the end, finds
// the substep's whole impulses afresh, so that nothing is left closing and nothing has bounced. It
// is a projection, and can only lose energy: of order h^6 where the motion is smooth.
#include "world/bodies/sensors.h"
#include "world/islands/solution.h"

enum { MAX_ITERATIONS = 6 };
// In an island of up to so many bodies, a substep in which a contact changes is halved, down to
// this share of the usual.
enum { SPLIT_BODIES = 32, FINEST_SPLIT = 16 };

// The means have settled once a solution turns no body by more than this from the last, rad.
static const double SETTLED = 3e-5, SETTLED_IN_CROWD = 3e-3, ROUGHLY_SETTLED = 0.01;
// How much longer than what suits it a substep may turn out to be, and still stand.
static const double OVERSTEP = 1.5;

// With R for the rotation at the start, R + (h / 2) w x R is the inverse transpose of the mean of
// the two rotations. It takes a mean spin out of the body's frame, and by its transpose brings a
// torque in, so that angular momentum is kept exactly.
static void see_in_middle(vl_island_body *body, double h)
{
    body->centre = vl_lerp(body->start.centre, body->end.centre, 0.5);
    body->known_velocity = body->mean_velocity;
    body->known_spin = body->mean_spin;
    const vl_vec3 half = body->isotropic ? VL_ZERO : vl_scale(body->mean_spin, h / 2);
    const vl_mat3 *m = &body->start_root;
    body->root = (vl_mat3){vl_add(m->x, vl_cross(half, m->x)), vl_add(m->y, vl_cross(half, m->y)),
                           vl_add(m->z, vl_cross(half, m->z))};
}

// A push that breaks a joint is not passed on by it.
static void agree_with_joints(vl_island *island)
{
    do {
        for (uint32_t i = 1; i < island->bodies.count; i++) {
            vl_island_body *body = vl_island_body_at(island, i);
            vl_see_at_end(body, true);
            *vl_unknowns_of(island, body) = body->scaled;
        }
        vl_place_joints(island, true);
        vl_weigh_springs(island);
        vl_island_solve_stage(island, VL_STAGE_START);
        vl_take_end_velocities(island);
        vl_find_weld_loads(island);
    } while (!island->held && vl_break_joints(island));
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        body->start = body->end;
        if (!island->held) body->scaled = *vl_unknowns_of(island, body);
    }
}

void vl_island_set_off(vl_island *island)
{
    if (vl_island_joint_total(island) > 0) agree_with_joints(island);
    island->horizon = vl_island_smooth_step(island, false);
    vl_load_contacts(island);
}

static vl_vec3 gyroscopic_rate(const vl_island_body *body)
{
    return vl_gyroscopic_rate(body->gyroscopic, vl_vec6_angular(&body->scaled_mean));
}

// How fast its scaled velocities change under what acts from outside. Sets its `resistance`.
static vl_vec6 external_rate(const vl_island *island, vl_island_body *body)
{
    if (body->role == VL_BODY_STRUCTURE) {
        const vl_joint_impulse load = vl_load_on_members(island, body);
        return vl_vec6_of(vl_scale(load.linear, body->linear_root),
                          vl_mat3_apply_transposed(&body->root, load.angular));
    }
    if (!vl_has_path(body)) return (vl_vec6){0};
    const vl_external_load load = vl_island_external_load(island, body);
    for (unsigned k = 0; k < 6; k++)
        body->resistance.e[k] = k < 3 ? load.resistance : load.angular_resistance;
    return vl_vec6_of(vl_scale(load.acceleration, 1 / body->linear_root),
                      vl_add_scaled(vl_mat3_apply_transposed(&body->root, vl_torque_on(body)),
                                    vl_vec6_angular(&body->scaled), -load.angular_resistance));
}

// Its mean velocities, scaled, if nothing constrained it.
static vl_vec6 unconstrained_mean(const vl_island *island, vl_island_body *body)
{
    const double h = island->h;
    const vl_vec6 rate = external_rate(island, body);
    const vl_vec6 gyroscopic = vl_vec6_of(VL_ZERO, gyroscopic_rate(body));
    vl_vec6 mean = body->scaled;
    vl_vec6_add(&mean, &gyroscopic, h / 2);
    for (unsigned k = 0; k < 6; k++) {
        const double resistance = body->resistance.e[k];
        mean.e[k] += rate.e[k] * (resistance == 0 ? h : vl_faded_time(resistance, h)) / 2;
    }
    return mean;
}

// The mean spin is its own axis, so it is the same in the frame at either end.
static void move_body(vl_island_body *body, double h)
{
    body->mean_velocity = vl_scale(vl_vec6_linear(&body->scaled_mean), body->linear_root);
    body->mean_spin = vl_mat3_apply(&body->start_root, vl_vec6_angular(&body->scaled_mean));
    body->end.centre = vl_add_scaled(body->start.centre, body->mean_velocity, h);
    body->end.rotation = body->isotropic
                             ? vl_quat_spun(body->start.rotation, body->mean_spin, h)
                             : vl_cayley(body->start.rotation, vl_scale(body->mean_spin, h));
}

static void follow_path(const vl_island *island, vl_island_body *body)
{
    if (body->body->segment_count == 0) return;
    body->end = vl_path_state(island->world, body->slot, island->time + island->h);
    const vl_quat q = vl_quat_mul(body->end.rotation, vl_quat_inverse(body->start.rotation));
    body->mean_velocity = vl_scale(vl_sub(body->end.centre, body->start.centre), 1 / island->h);
    body->mean_spin = fabs(q.w) > 0.5 && vl_length(body->end.spin) * island->h < 2
                          ? vl_scale((vl_vec3){q.x, q.y, q.z}, 2 / (q.w * island->h))
                          : body->end.spin;
}

static void guess_means(vl_island *island)
{
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        if (body->role == VL_BODY_FIXED) follow_path(island, body);
        if (body->node == 0) continue;
        body->scaled_mean = body->scaled;
        const vl_vec6 rate = vl_vec6_of(VL_ZERO, gyroscopic_rate(body));
        vl_vec6_add(&body->scaled_mean, &rate, island->h / 2);
        move_body(body, island->h);
    }
    vl_carry_members(island);
}

// Solves for the means, with the last ones in the Jacobians. Returns how far that has changed any
// direction that those depend on, rad.
static double improve_means(vl_island *island)
{
    const double h = island->h;
    // Then where a body is decides how its support moves.
    bool on_turntable = vl_has_turntable(island);
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        see_in_middle(body, h);
        if (body->node > 0)
            *vl_unknowns_of(island, body) = body->unconstrained = unconstrained_mean(island, body);
        on_turntable |= body->role == VL_BODY_FIXED && !vl_is_zero(body->mean_spin);
    }
    vl_island_solve_stage(island, VL_STAGE_MEAN);
    double change = 0;
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        if (body->node == 0) continue;
        const vl_vec3 velocity = body->mean_velocity, spin = body->mean_spin;
        // The gyroscopic term was that of the last means. Bringing it up to date makes the energy
        // right to one more order.
        const vl_vec3 old = gyroscopic_rate(body);
        body->scaled_mean = *vl_unknowns_of(island, body);
        const vl_vec6 correction = vl_vec6_of(VL_ZERO, vl_sub(gyroscopic_rate(body), old));
        vl_vec6_add(&body->scaled_mean, &correction, h / 2);
        move_body(body, h);
        if (!body->isotropic) change = vl_max(change, vl_distance(spin, body->mean_spin) * h);
        const double arm =
            on_turntable ? vl_min(body->tether, body->body->max_extent) : body->tether;
        if (arm < INFINITY)
            change = vl_max(change, vl_distance(velocity, body->mean_velocity) * h / arm);
    }
    vl_carry_members(island);
    return change;
}

static vl_vec6 end_from_mean(const vl_island_body *body, vl_vec6 mean)
{
    vl_vec6 end = mean;
    vl_vec6_add(&end, &mean, 1);
    vl_vec6_add(&end, &body->scaled, -1);
    return end;
}

// False if the projection has lost too much energy.
static bool find_end_velocities(vl_island *island)
{
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        vl_see_at_end(body, true);
        if (body->node == 0) continue;
        *vl_unknowns_of(island, body) = end_from_mean(body, body->scaled_mean);
    }
    vl_island_solve_stage(island, VL_STAGE_END);
    vl_take_end_velocities(island);
    double loss = 0, energy = 0;
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        const vl_island_body *body = vl_island_body_at(island, i);
        if (body->node == 0) continue;
        vl_vec6 change = end_from_mean(body, body->scaled_mean);
        vl_vec6_add(&change, vl_unknowns_of(island, body), -1);
        loss += vl_vec6_dot(&change, &change) / 2;
        energy += vl_vec6_dot(vl_unknowns_of(island, body), vl_unknowns_of(island, body)) / 2;
    }
    return !island->held && vl_island_keeps_energy(island, loss, energy);
}

void vl_island_foresee(vl_island *island, double h)
{
    island->h = h;
    vl_begin_contacts(island);
    for (uint32_t i = 1; i < island->bodies.count; i++) {
        vl_island_body *body = vl_island_body_at(island, i);
        vl_see_at_end(body, true);
        if (body->node == 0) continue;
        body->scaled_mean = body->scaled;
        *vl_unknowns_of(island, body) = end_from_mean(body, unconstrained_mean(island, body));
    }
    vl_system_clear(&island->system);
    vl_add_joint_rows(island, VL_STAGE_MEAN);
    vl_add_contact_rows(island, VL_STAGE_MEAN);
    for (int half = 0; half < 2; half++)
        vl_system_add_impulses(&island->system, island->system.velocities.items);
    vl_project_end_velocities(island);
}

static bool follows_contacts(vl_island *island, bool solved)
{
    if (island->h <= island->horizon / FINEST_SPLIT || island->bodies.count > SPLIT_BODIES ||
        !vl_contacts_change(island, solved))
        return true;
    island->h /= 2;
    return false;
}

bool vl_island_substep(vl_island *island)
{
    vl_island_judge_loops(island);
    guess_means(island);
    vl_begin_contacts(island);
    const double settled = island->in_crowd ? SETTLED_IN_CROWD : SETTLED;
    double change = INFINITY;
    for (int iteration = 0; iteration < MAX_ITERATIONS && change > settled; iteration++) {
        vl_place_constraints(island, false);
        if (iteration == 0 && !follows_contacts(island, false)) return false;
        change = improve_means(island);
        const double suited = vl_island_smooth_step(island, true);
        if (!(island->h <= suited * OVERSTEP)) {
            island->h = vl_max(suited, island->h / 16);
            return false;
        }
        // Each inexact solution is a little different, so those would never settle.
        if (island->outcome != VL_SOLVED && change < ROUGHLY_SETTLED) break;
    }
    if (!vl_island_is_stable(island, change < ROUGHLY_SETTLED)) return false;
    vl_island_mend(island);
    if (!find_end_velocities(island) || !(island->in_crowd || follows_contacts(island, true)) ||
        !vl_island_follows_brakes(island))
        return false;
    vl_find_weld_loads(island);
    return !vl_break_joints(island);
}
