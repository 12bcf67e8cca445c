// What follows from a TOI island's impacts: hits, and new paths for the rest of the step.
#include "world/ccd/end_velocities.h"
#include "world/ccd/impulses.h"
#include "world/ccd/island_job.h"
#include "world/ccd/island_paths.h"
#include "world/ccd/propagation.h"
#include "world/core/events.h"

/// For one body in one step. Its work is its share of its TOI islands'. One of those has bounds of
/// its own, and may reach them in an ordinary scene, as when a light body rattles under a heavy
/// one.
enum { MAX_PATHS = 1024, MAX_WORK = 1 << 18, MAX_WORK_AT_ONCE = MAX_WORK / 32 };
/// For the whole of one step.
enum { MAX_EVENTS = 1 << 20, MAX_EVENTS_PER_BODY = 64 };

/// Of its min extent, the most that a body is moved back, unless it is deeper than that in a
/// wall. The move is not swept.
#define WIDEST_MOVE 0.5
#define AS_NEAR 1e-6 ///< m

static vl_gap gap_of_impact(const vl_world *world, const vl_toi_impact *toi_impact)
{
    if (toi_impact->event.kind == VL_EVENT_IMPACT) return toi_impact->event.impact.gap;
    const vl_body *a = vl_body_at(world, toi_impact->event.slots[0]);
    const vl_body *b = vl_body_at(world, toi_impact->event.slots[1]);
    const vl_toi_island *island = world->ccd->island;
    const vl_toi_constraint *constraint = &island->constraints.items[toi_impact->constraint];
    vl_gap gap = {.normal = island->rows.items[constraint->first_row].linear};
    vl_shapes_gap(&a->shape, vl_toi_body_pose(world, vl_toi_body_at(island, constraint, 0)),
                  &b->shape, vl_toi_body_pose(world, vl_toi_body_at(island, constraint, 1)),
                  VL_PART_GAP, &gap);
    return gap;
}

// Two faces that meet flat have no nearest point, and the sweep finds a corner. Moves it to the
// middle of all the points that are as near.
static void centre_gap(const vl_world *world, const vl_toi_constraint *constraint, vl_gap *gap)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_toi_body *a = vl_toi_body_at(island, constraint, 0);
    if (!vl_shape_is_convex(&vl_body_at(world, a->slot)->shape) ||
        !vl_shape_is_convex(&vl_body_at(world, vl_toi_body_at(island, constraint, 1)->slot)->shape))
        return;
    vl_vec3 sum = VL_ZERO;
    int count = 0;
    for (uint32_t k = 0; k < constraint->row_count; k += 3) {
        const vl_toi_row *row = &vl_rows_of(island, constraint)[k];
        if (-row->depth > gap->distance + AS_NEAR) continue;
        sum = vl_add(sum, vl_cross(row->linear, row->angular[0])); // Its arm, across the normal.
        count++;
    }
    if (count < 2) return;
    const vl_vec3 middle = vl_add_scaled(a->before.centre, sum, 1.0 / count);
    const vl_vec3 shift = vl_reject(vl_sub(middle, gap->on_a), gap->normal);
    gap->on_a = vl_add(gap->on_a, shift);
    gap->on_b = vl_add(gap->on_b, shift);
}

static void report(vl_world *world, const vl_toi_impact *toi_impact)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_toi_constraint *constraint = &island->constraints.items[toi_impact->constraint];
    const uint32_t *slots = toi_impact->event.slots;
    const int younger = vl_body_serial(world, slots[1]) > vl_body_serial(world, slots[0]);
    vl_gap gap = gap_of_impact(world, toi_impact);
    centre_gap(world, constraint, &gap);
    const vl_hit hit = {
        .entity = vl_id_at(world, vl_body_at(world, slots[younger])->entity),
        .other = vl_id_at(world, vl_body_at(world, slots[!younger])->entity),
        .time = island->time,
        .point = younger ? gap.on_a : gap.on_b,
        .normal = younger ? gap.normal : vl_neg(gap.normal),
        .velocity = vl_own_velocity(world, slots[younger],
                                    &vl_toi_body_at(island, constraint, younger)->before),
        .other_velocity = vl_own_velocity(world, slots[!younger],
                                          &vl_toi_body_at(island, constraint, !younger)->before),
        .impulse = vl_length(constraint->impulse)};
    vl_report_hit(world, &hit);
}

// A tapered edge can be far into a corner of a mesh while it is hardly into any one triangle.
static double depth_in_walls(const vl_toi_island *island, uint32_t toi_body)
{
    double depth = 0;
    for (uint32_t i = island->bodies.items[toi_body].first_constraint; i != VL_NONE;
         i = vl_toi_next_constraint(island, i, toi_body)) {
        const vl_toi_constraint *constraint = &island->constraints.items[i];
        if (constraint->joint != VL_NONE || constraint->broken ||
            vl_toi_body_at(island, constraint, 1)->movable)
            continue;
        for (uint32_t k = 0; k < constraint->row_count; k += 3)
            depth = vl_max(depth, vl_rows_of(island, constraint)[k].depth);
    }
    return depth;
}

// How much of its move a body may make.
static double share_of_move(const vl_world *world, uint32_t index)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_toi_body *toi_body = &island->bodies.items[index];
    const vl_body *body = vl_body_at(world, toi_body->slot);
    const double move =
        vl_surface_travel(toi_body->velocity, toi_body->spin, body->angular_extent, 1);
    const double widest = vl_max(body->min_extent * WIDEST_MOVE, depth_in_walls(island, index));
    return move > widest ? widest / move : 1;
}

static bool is_jointed(const vl_world *world, const vl_toi_body *b)
{
    return b->opened && b->slot != VL_NONE && vl_body_at(world, b->slot)->first_joint != VL_NONE;
}

// Bodies that press on each other have sunk in a little to be found. Moving them back keeps a long
// run of such impacts from working one through another, and adds no speed. The bodies' velocities
// stand for their moves meanwhile.
static void undo_sinking(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    double sunk = 0;
    for (uint32_t i = 0; i < island->impacts.count; i++) {
        const vl_toi_event *event = &island->impacts.items[i].event;
        if (event->impact.kind == VL_IMPACT_PRESSING) sunk = vl_max(sunk, event->sink);
    }
    if (sunk == 0) return;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        vl_toi_set_velocities(&island->bodies.items[i], VL_ZERO, VL_ZERO);
    vl_choose_constraints(world, true);
    vl_solve_overlaps(world, 1.5 * sunk);
    double common = 1; // Unlike shares would open joints.
    for (uint32_t i = 0; i < island->bodies.count; i++)
        if (is_jointed(world, &island->bodies.items[i]))
            common = vl_min(common, share_of_move(world, i));
    for (uint32_t i = 0; i < island->bodies.count; i++) {
        vl_toi_body *toi_body = &island->bodies.items[i];
        vl_body_state *state = &toi_body->after;
        if (toi_body->opened) {
            const vl_body *body = vl_body_at(world, toi_body->slot);
            const double share = is_jointed(world, toi_body) ? common : share_of_move(world, i);
            const vl_quat turned = vl_quat_spun(state->rotation, toi_body->spin, share);
            state->centre = vl_add_scaled(state->centre, toi_body->velocity, share);
            state->spin = vl_body_carry_spin(body, state->rotation, turned, state->spin);
            state->rotation = turned;
        }
        vl_toi_set_velocities(toi_body, state->velocity, state->spin);
    }
}

static void set_outcome(vl_toi_body *toi_body)
{
    toi_body->after = vl_toi_body_state(toi_body);
    vl_limit_speeds(&toi_body->after);
}

static void note_outcome(vl_world *world, vl_toi_body *toi_body)
{
    set_outcome(toi_body);
    const vl_vec3 velocity = vl_sub(toi_body->after.velocity, toi_body->before.velocity);
    const vl_vec3 spin = vl_sub(toi_body->after.spin, toi_body->before.spin);
    if (!toi_body->movable || (vl_is_zero(velocity) && vl_is_zero(spin))) return;
    const vl_toi_island *island = world->ccd->island;
    vl_ccd_body *ccd_body = vl_ccd_body_find(world, toi_body->slot);
    ccd_body->impact_time = island->impacts.count > 0 ? island->time : -1;
    ccd_body->impact_gain = (vl_velocities){velocity, spin};
    if (!toi_body->opened) vl_ccd_nudge(world, toi_body->slot, island->time, velocity, spin);
}

// Thousands of bodies that all converge would each be swept against all, after every impact.
static bool is_overrun(const vl_world *world)
{
    return world->ccd->found_count >
           MAX_EVENTS + (uint64_t)MAX_EVENTS_PER_BODY * world->state->bodies->awake.count;
}

// Each impact on a cup that is being filled involves all that is in it, so that gets more.
static bool is_spent(const vl_world *world, const vl_toi_body *toi_body)
{
    const vl_ccd_body *ccd_body = vl_ccd_body_find(world, toi_body->slot);
    enum { USUAL_CONTACTS = 32, MOST_TIMES = 8 };
    const uint32_t contacts = vl_body_at(world, toi_body->slot)->neighbours.count;
    const double times = vl_clamp((double)contacts / USUAL_CONTACTS, 1, MOST_TIMES);
    return ccd_body->version >= MAX_PATHS || ccd_body->work >= MAX_WORK * times ||
           is_overrun(world);
}

static void send_on(vl_world *world, const vl_toi_body *toi_body, bool held)
{
    const double time = world->ccd->island->time;
    if (held)
        vl_ccd_hold(world, toi_body->slot, time, &toi_body->after, VL_NONE);
    else if (toi_body->supported)
        vl_ccd_glide(world, toi_body->slot, time, &toi_body->after, toi_body->velocity,
                     toi_body->spin);
    else
        vl_ccd_fly(world, toi_body->slot, time, &toi_body->after);
}

// What the island solver has is held together, or not at all.
static void give_paths(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    const bool any_substepped = vl_toi_choose_substepped(world);
    const vl_toi_body *all = island->bodies.items, *end = all + island->bodies.count;
    bool all_substepped = true, island_spent = false;
    for (const vl_toi_body *b = all; b < end; b++) {
        all_substepped &= b->substepped || !b->opened;
        island_spent |= b->substepped && is_spent(world, b);
    }
    if (island->is_carried)
        vl_toi_revise_forces(world);
    else if (!all_substepped)
        vl_toi_find_supports(world);
    if (any_substepped) vl_toi_list_jobs(world);
    if (any_substepped && !island_spent) vl_toi_advance_island(world);
    for (const vl_toi_body *b = all; b < end; b++) {
        if (!b->opened) continue;
        vl_ccd_body_find(world, b->slot)->work +=
            (uint32_t)vl_min((double)island->work / island->open_count, MAX_WORK_AT_ONCE);
        if (!b->substepped || island_spent) send_on(world, b, b->substepped || is_spent(world, b));
    }
}

// A knot that was opened would fly on alone, and open its joints. So it keeps its path, unless the
// other would otherwise sink deep into it.
static bool may_stay_on_boundary(const vl_body *body, const vl_toi_impact *toi_impact)
{
    if (vl_is_in_net(body)) return toi_impact->event.impact.kind != VL_IMPACT_PRESSING;
    return toi_impact->in_pile && body->solver.island < VL_EMBEDDED;
}

static void involve(vl_world *world, const vl_toi_impact *toi_impact)
{
    const vl_toi_island *island = world->ccd->island;
    for (int side = 0; side < 2; side++) {
        const uint32_t toi_body = island->constraints.items[toi_impact->constraint].bodies[side];
        if (may_stay_on_boundary(vl_body_at(world, island->bodies.items[toi_body].slot),
                                 toi_impact))
            island->bodies.items[toi_body].in_pile = true;
        else
            vl_toi_open_body(world, toi_body);
    }
}

void vl_toi_island_solve(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->impacts.count; i++)
        involve(world, &island->impacts.items[i]);
    vl_propagate_impact(world);
}

void vl_toi_island_finish(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_settle_joints(world);
    for (uint32_t i = 0; i < island->bodies.count; i++)
        note_outcome(world, &island->bodies.items[i]);
    for (uint32_t i = 0; i < island->impacts.count; i++)
        if (island->impacts.items[i].reported) report(world, &island->impacts.items[i]);
    undo_sinking(world);
    if (island->open_count > 0) give_paths(world);
}

bool vl_toi_island_finish_trial(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->joints.count; i++)
        if (island->constraints.items[island->joints.items[i]].broken) return false;
    vl_toi_settle_joints(world);
    for (uint32_t i = 0; i < island->bodies.count; i++)
        set_outcome(&island->bodies.items[i]);
    undo_sinking(world);
    if (island->open_count == 0 || island->is_carried || !vl_toi_choose_substepped(world))
        return false;
    vl_toi_list_jobs(world);
    return true;
}
