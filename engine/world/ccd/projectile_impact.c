#include "world/ccd/projectile_impact.h"

#include "world/bodies/joint_set.h"
#include "world/ccd/edits.h"
#include "world/ccd/impulses.h"
#include "world/ccd/propagation.h"
#include "world/ccd/stacks.h"
#include "world/ccd/toi_events.h"

/// m. Pushes that would together move a body less than this in a step leave its path as it is. Each
/// new path has every shot near it flown again, and a mechanism solved again, so this doubles with
/// every so many. A mechanism's first few are followed however faint, for its joints' loads.
#define FAINT 0.0001
#define HOP_SECONDS 0.04F ///< Longer than a step and a hop.
enum { PATHS_PER_DOUBLING = 16 };

// Swaps what handlers have made of the edited bodies with what they found.
static void swap_edits(vl_world *world)
{
    for (uint32_t i = 0; i < world->ccd->edits.count; i++) {
        vl_edit *edit = &world->ccd->edits.items[i];
        vl_body *body = vl_body_at(world, edit->slot);
        const vl_placed_motion other = edit->found;
        edit->found = (vl_placed_motion){body->pose, body->velocity, body->spin};
        vl_body_set_state(body, other.pose, other.velocity, other.spin);
    }
}

static bool is_hop(const vl_projectile_impact *impact)
{
    return impact->kind == VL_PROJECTILE_PRESSES && impact->pressing->until > 0;
}

// A body that kept its path would run into a projectile that hops on it, and a mechanism's next
// substep must end with the hop.
static bool is_faint(const vl_world *world, const vl_toi_body *toi_body, bool hops)
{
    const vl_ccd_body *ccd_body = vl_ccd_body_find(world, toi_body->slot);
    const uint32_t paths = hops ? 0 : ccd_body->version;
    const double gain = vl_toi_surface_gain(world, toi_body);
    const bool needs_path = hops && toi_body->movable &&
                            (ccd_body->version == 0 || ccd_body->since < world->moment ||
                             ccd_body->until > world->ccd->island->horizon + 2 * VL_INSTANT);
    if ((gain > 0 || needs_path) && vl_body_at(world, toi_body->slot)->first_joint != VL_NONE &&
        paths < PATHS_PER_DOUBLING)
        return false;
    return (ccd_body->nudged + gain) * world->dt <= ldexp(FAINT, (int)paths / PATHS_PER_DOUBLING);
}

// A body of a net would fly on alone, so it keeps its path unless it must get out of the way.
static bool is_held_back(const vl_world *world, const vl_projectile_impact *impact)
{
    const vl_body *body = vl_body_at(world, impact->body);
    return vl_is_in_net(body) &&
           (impact->kind == VL_PROJECTILE_PUSHES || impact->kind == VL_PROJECTILE_LOCKS ||
            impact->mass * body->inverse_mass < 1);
}

static bool must_be_followed(const vl_world *world, const vl_projectile_impact *impact)
{
    const vl_toi_island *island = world->ccd->island;
    for (const vl_toi_body *b = island->bodies.items;
         b < island->bodies.items + island->bodies.count; b++)
        if (b->slot != VL_NONE && !is_faint(world, b, is_hop(impact)))
            return !is_held_back(world, impact);
    return false;
}

static void push(vl_toi_body *toi_body, vl_vec3 point, vl_vec3 impulse)
{
    const vl_vec3 turn = vl_cross(vl_sub(point, toi_body->before.centre), impulse);
    toi_body->push = (vl_joint_impulse){impulse, turn};
    vl_toi_restart_body(toi_body);
}

// For the latest constraint, whose first body is the projectile.
static void add_rows(vl_world *world, vl_vec3 point, vl_vec3 outward, bool locks)
{
    const vl_vec3 normal = vl_neg(outward), tangent = vl_perpendicular(normal);
    const vl_vec3 axes[3] = {normal, tangent, vl_cross(normal, tangent)},
                  points[2] = {point, point};
    for (int i = 0; i < 3; i++)
        vl_toi_add_row(world, axes[i], points, VL_ZERO)->least = locks ? -INFINITY : 0;
}

static void add_backing(vl_world *world, uint32_t projectile, const vl_backing *backing)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_constraint *constraint =
        vl_toi_link(world, projectile, vl_toi_add_body(world, backing->body));
    constraint->friction = backing->friction;
    add_rows(world, backing->point, backing->normal, false);
    vl_toi_row *rows = vl_rows_of(island, constraint);
    rows[0].slack = -backing->parting;
    for (int i = 1; i < 3; i++)
        rows[i].slack = vl_dot(backing->belt, rows[i].linear);
    vl_toi_prepare_constraint(island, constraint);
}

static void add_struck(vl_world *world, uint32_t projectile, const vl_projectile_impact *impact)
{
    vl_toi_constraint *constraint =
        vl_toi_link(world, projectile, vl_toi_add_body(world, impact->body));
    add_rows(world, impact->point, impact->normal, impact->kind == VL_PROJECTILE_LOCKS);
    if (impact->kind == VL_PROJECTILE_LOCKS) {
        constraint->joint = VL_PROJECTILE_LOCK;
    } else {
        constraint->friction = impact->material.friction;
        constraint->restitution = impact->material.restitution;
        constraint->threshold = vl_bounce_threshold(world);
    }
    vl_toi_prepare_constraint(world->ccd->island, constraint);
}

// The projectile is a point mass with no slot. It counts as open, so that nothing tries to open it.
static void add_projectile(vl_world *world, const vl_projectile_impact *impact)
{
    vl_toi_island *island = world->ccd->island;
    const uint32_t index = vl_toi_add_body(world, VL_NONE);
    vl_toi_body *projectile = &island->bodies.items[index];
    projectile->movable = projectile->opened = island->has_projectile = true;
    projectile->inverse_mass = 1 / impact->mass;
    projectile->before.centre = impact->point;
    projectile->velocity = projectile->before.velocity = impact->velocity;
    if (impact->kind != VL_PROJECTILE_PRESSES) add_struck(world, index, impact);
    for (unsigned i = 0; impact->kind != VL_PROJECTILE_LOCKS && i < impact->pressing->count; i++)
        add_backing(world, index, &impact->pressing->backings[i]);
    if (is_hop(impact)) island->horizon = impact->pressing->until;
}

// As if nothing held the body.
static void solve_alone(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_toi_constraint *constraint = island->constraints.items;
    vl_choose_constraints(world, true);
    vl_solve_chosen(world,
                    constraint->restitution > 0 &&
                        vl_toi_closing_speed(island, constraint) > constraint->threshold,
                    0);
}

// Returns what it has gained.
static vl_vec3 remove_projectile(vl_toi_island *island)
{
    vl_toi_constraint *constraint = island->constraints.items;
    vl_toi_body *projectile = vl_toi_body_at(island, constraint, 0);
    for (vl_toi_constraint *c = constraint;
         c < constraint + island->constraints.count && c->bodies[0] == constraint->bodies[0]; c++) {
        c->broken = true;
        c->row_count = 0;
    }
    projectile->movable = projectile->opened = island->has_projectile = false;
    return vl_sub(projectile->velocity, projectile->before.velocity);
}

vl_impact_gains vl_ccd_try_impact(vl_world *world, const vl_projectile_impact *impact)
{
    vl_toi_island *island = world->ccd->island;
    swap_edits(world);
    vl_toi_island_begin(world, world->moment);
    const uint32_t struck = vl_toi_add_body(world, impact->body);
    const bool pushes = impact->kind == VL_PROJECTILE_PUSHES;
    if (pushes) {
        push(&island->bodies.items[struck], impact->point, impact->impulse);
    } else {
        add_projectile(world, impact);
        solve_alone(world);
    }
    const uint32_t touched = island->bodies.count;
    if (must_be_followed(world, impact)) {
        vl_toi_start_over(island);
        for (uint32_t i = 0; i < touched; i++)
            vl_toi_open_body(world, i);
        if (!pushes && impact->kind != VL_PROJECTILE_PRESSES) vl_open_stacks(world, 0);
        vl_propagate_impact(world);
    }
    swap_edits(world);
    island->is_provisional = true;
    island->joint_serial = world->state->bodies->joints->last_serial;

    const vl_toi_body *body = &island->bodies.items[struck];
    const vl_body_state gain = {body->before.centre, VL_NO_ROTATION,
                                vl_sub(body->velocity, body->before.velocity),
                                vl_sub(body->spin, body->before.spin)};
    return (vl_impact_gains){pushes ? vl_scale(impact->impulse, -1 / impact->mass)
                                    : remove_projectile(island),
                             vl_velocity_at(&gain, impact->point)};
}

// The island may be out of date, so its outcome becomes edits like those that the handlers made.
static void accept_as_edits(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < world->ccd->edits.count; i++) {
        vl_edit *edit = &world->ccd->edits.items[i];
        const vl_toi_body *b = vl_provisional_body(world, edit->slot);
        const vl_velocities gain = b ? vl_toi_gain(b) : (vl_velocities){VL_ZERO, VL_ZERO};
        vl_edit_add(world, edit, vl_sub(gain.velocity, edit->provisional.velocity),
                    vl_sub(gain.spin, edit->provisional.spin));
    }
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        const vl_toi_body *b = &island->bodies.items[i];
        if (!b->movable || vl_ccd_body_find(world, b->slot)->absent ||
            vl_ccd_edit_of(world, b->slot))
            continue;
        const vl_velocities gain = vl_toi_gain(b);
        if (b->opened)
            vl_ccd_edit(world, b->slot, VL_EDIT_IMPULSE);
        else if (vl_toi_surface_gain(world, b) > 0)
            vl_ccd_nudge(world, b->slot, world->moment, gain.velocity, gain.spin);
    }
    vl_toi_settle_joints(world);
}

void vl_ccd_accept_impact(vl_world *world)
{
    vl_ccd *work = world->ccd;
    bool is_current = work->edits.count + work->disturbed.count == 0;
    for (uint32_t i = 0; i < work->island->bodies.count; i++) {
        const uint32_t slot = work->island->bodies.items[i].slot;
        is_current &= slot == VL_NONE || !vl_ccd_body_find(world, slot)->absent;
    }
    if (!is_current) accept_as_edits(world);
    work->island->is_provisional = false;
    if (!is_current) return;
    vl_toi_island_finish(world);
    vl_toi_sweep_island(world);
    for (uint32_t i = 0; i < work->island->bodies.count && work->island->horizon > 0; i++)
        if (work->island->bodies.items[i].movable)
            vl_body_at(world, work->island->bodies.items[i].slot)->shaken = HOP_SECONDS;
}
