// Resolves the TOI events, or the edits, of one instant.
#include "world/bodies/joint_set.h"
#include "world/ccd/blocks.h"
#include "world/ccd/children.h"
#include "world/ccd/island_paths.h"
#include "world/ccd/sensor_events.h"
#include "world/ccd/speculation.h"
#include "world/ccd/stacks.h"
#include "world/ccd/toi_events.h"
#include "world/ccd/toi_island.h"

/// Impacts in a row that leave two bodies deep in each other, before they are given up.
enum { PRESSES_TO_HOLD = 64 };

void vl_ccd_create(vl_world *world)
{
    world->ccd = vl_arena_new(world->scratch, sizeof(vl_ccd));
    world->ccd->island = vl_arena_new(world->scratch, sizeof(vl_toi_island));
    world->ccd->island->system.arena = world->scratch;
    vl_speculation_create(world);
}

static vl_link_choice along_joints(vl_world *world, uint32_t slot, uint32_t other,
                                   const vl_contact *contact)
{
    (void)other;
    return contact || !vl_is_movable(world, slot) ? VL_SKIP_LINK : VL_FOLLOW_LINK;
}

// Without a carrier, the rest of its mechanism is held too, or its joints would open.
static void hold_body(vl_world *world, uint32_t slot, double time, uint32_t carrier)
{
    const vl_indices *group = vl_group_begin(world);
    vl_group_add(world, slot);
    if (carrier == VL_NONE && !vl_is_in_net(vl_body_at(world, slot)))
        vl_group_grow(world, along_joints, UINT32_MAX);
    for (const uint32_t *s = group->items; s < group->items + group->count; s++) {
        if (*s != slot && !vl_is_movable(world, *s)) continue;
        const vl_body *body = vl_body_at(world, *s);
        vl_body_state state = vl_state_at(world, *s, time);
        if (vl_ccd_is_held(world, *s)) state.velocity = body->velocity, state.spin = body->spin;
        vl_ccd_hold(world, *s, time, &state, carrier);
    }
    for (const uint32_t *s = group->items; s < group->items + group->count; s++)
        if (vl_ccd_is_held(world, *s)) vl_ccd_sweep_body(world, *s, time);
    vl_ccd_flush_sweeps(world);
}

static void hold(vl_world *world, const vl_toi_event *event, double time)
{
    for (int side = 0; side < 2; side++) {
        const uint32_t slot = event->slots[side], other = event->slots[!side];
        if (!vl_is_movable(world, slot) && !vl_may_change_carrier(world, slot, other)) continue;
        const vl_body *carrier = vl_body_at(world, other);
        const bool carries = carrier->motion == VL_KINEMATIC && carrier->segment_count > 0;
        hold_body(world, slot, time, carries ? other : VL_NONE);
    }
}

static bool is_unresolvable(const vl_world *world, const vl_toi_event *event)
{
    const vl_pair pair = {event->slots[0], event->slots[1]};
    if (!vl_is_movable(world, pair.a) && !vl_is_movable(world, pair.b)) return true;
    if (event->impact.kind != VL_IMPACT_PRESSING) return event->impact.kind == VL_IMPACT_UNDECIDED;
    const vl_ccd_contact *ccd_contact = vl_ccd_contact_find(world, pair);
    return ccd_contact && ccd_contact->presses >= PRESSES_TO_HOLD &&
           -event->impact.gap.distance >= vl_pair_min_extent(world, pair) * VL_MAX_DEPTH_SHARE;
}

static void release(vl_world *world, vl_pair pair)
{
    vl_body_at(world, vl_is_leaving(world, pair.a, pair.b) ? pair.a : pair.b)->leaving_owner =
        false;
    *vl_array_push(world->scratch, &world->ccd->rerouted) = pair.a;
}

static void apply_event(vl_world *world, const vl_toi_event *event)
{
    const vl_pair pair = {event->slots[0], event->slots[1]};
    if (event->kind == VL_EVENT_ENTRY || event->kind == VL_EVENT_EXIT) {
        if (vl_cross_sensor(world, event))
            *vl_array_push(world->scratch, &world->ccd->rerouted) = pair.a;
        else
            vl_ccd_sweep_after_crossing(world, event);
    } else if (event->kind == VL_EVENT_RESWEEP) {
        *vl_array_push(world->scratch, &world->ccd->rerouted) = pair.a;
    } else if (event->kind == VL_EVENT_NOTICE) {
        vl_ccd_apply_notice(world, event);
    } else if (event->kind == VL_EVENT_RELEASE) {
        release(world, pair);
    } else if (is_unresolvable(world, event)) {
        *vl_array_push(world->scratch, &world->ccd->unresolvable) = *event;
    } else {
        vl_toi_add_impact(world, event);
    }
}

void vl_toi_sweep_island(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        if (island->bodies.items[i].opened)
            vl_ccd_sweep_body(world, island->bodies.items[i].slot, island->time);
    for (uint32_t i = 0; i < island->impacts.count; i++) {
        const vl_toi_constraint *constraint =
            &island->constraints.items[island->impacts.items[i].constraint];
        const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                          *b = vl_toi_body_at(island, constraint, 1);
        if (!a->opened && !b->opened)
            vl_ccd_sweep_pair(world, (vl_pair){a->slot, b->slot}, island->time);
    }
    vl_ccd_flush_sweeps(world);
}

// What is likely to be next.
VL_PREFETCHING void prefetch_next(const vl_world *world, bool whole)
{
    const vl_ccd *work = world->ccd;
    if (work->queue.count == 0) return;
    const uint32_t *slots = work->events.items[work->queue.items[0].value].slots;
    for (int side = 0; side < 2; side++) {
        if (whole)
            vl_prefetch_toi_body(world, slots[side]);
        else
            vl_prefetch(vl_body_at(world, slots[side]), offsetof(vl_body, pose));
    }
}

static void resolve_island(vl_world *world)
{
    const vl_ccd *work = world->ccd;
    for (uint32_t i = 0; i < work->rerouted.count; i++)
        vl_toi_open_body(world, vl_toi_add_body(world, work->rerouted.items[i]));
    prefetch_next(world, false);
    vl_toi_island_solve(world);
    vl_toi_island_finish(world);
    prefetch_next(world, true);
    vl_toi_sweep_island(world);
}

static bool are_jointed(vl_world *world, uint32_t first, uint32_t second)
{
    enum { MOST = 64 };
    if (vl_body_at(world, first)->first_joint == VL_NONE) return false;
    vl_group_begin(world);
    vl_group_add(world, first);
    return vl_group_grow(world, along_joints, MOST) && vl_group_has(world, second);
}

static bool stops_same_body(const vl_world *world, const vl_toi_impact *first,
                            const vl_toi_event *next)
{
    if (world->ccd->island->constraints.items[first->constraint].restitution > 0) return false;
    for (int side = 0; side < 2; side++) {
        const uint32_t slot = first->event.slots[side];
        const vl_toi_body *struck = vl_toi_find_body(world, next->slots[side]);
        if ((struck && struck->in_block) ||
            (vl_is_movable(world, slot) && (slot == next->slots[0] || slot == next->slots[1])))
            return true;
    }
    return false;
}

// Two wheels of a car meet a ramp together, and a slab meets all of its supports, though their
// sweeps differ by a hair. Taken in turn, they would make it veer or rock.
bool vl_ccd_is_simultaneous(vl_world *world)
{
    const double later = vl_ccd_next_time(world) - world->ccd->island->time;
    if (later <= VL_INSTANT) return true;
    const vl_ccd *work = world->ccd;
    if (later >= vl_tie_seconds(world, 0) || work->island->impacts.count == 0) return false;
    const vl_toi_event *next = &work->events.items[work->queue.items[0].value];
    const vl_toi_impact *first = work->island->impacts.items;
    const double travel = vl_max(vl_body_at(world, next->slots[0])->travel,
                                 vl_body_at(world, next->slots[1])->travel);
    return next->kind == VL_EVENT_IMPACT && later < vl_tie_seconds(world, travel) &&
           (stops_same_body(world, first, next) ||
            are_jointed(world, first->event.slots[0], next->slots[0]));
}

static void take_simultaneous(vl_world *world)
{
    while (vl_ccd_is_simultaneous(world)) {
        const vl_toi_event event = vl_take_toi_event(world);
        apply_event(world, &event);
    }
}

void vl_ccd_advance(vl_world *world)
{
    vl_ccd *work = world->ccd;
    const double time = world->moment = vl_max(vl_ccd_next_time(world), world->moment);
    vl_toi_island_begin(world, time);
    work->rerouted.count = work->unresolvable.count = 0;
    take_simultaneous(world);
    if (vl_open_blocks(world)) take_simultaneous(world);
    for (uint32_t i = 0; i < work->island->impacts.count; i++)
        vl_open_stacks(world, work->island->impacts.items[i].constraint);
    resolve_island(world);
    for (uint32_t i = 0; i < work->unresolvable.count; i++)
        hold(world, &work->unresolvable.items[i], time);
}

void vl_ccd_apply_edits(vl_world *world)
{
    const vl_ccd *work = world->ccd;
    if (work->edits.count + work->disturbed.count == 0) return;
    vl_ccd_take_edits(world);
    resolve_island(world);
    for (uint32_t i = 0; i < work->driven.count; i++)
        vl_ccd_sweep_body(world, work->driven.items[i], world->moment);
    vl_ccd_flush_sweeps(world);
}

vl_changed_paths *vl_ccd_changed_paths(const vl_world *world)
{
    return &world->ccd->changed;
}

bool vl_ccd_has_work(const vl_world *world)
{
    return world->state->bodies->dynamic_count > 0 || vl_sensor_count(world) > 0;
}

void vl_ccd_begin(vl_world *world)
{
    VL_ASSERT(world->ccd->bodies.count == 0 && world->ccd->queue.count == 0);
    vl_ccd_bodies_reserve(world);
    world->ccd->island->speed = 0;
    if (!vl_ccd_has_work(world)) return;
    const vl_indices *escaped = &world->body_work->escaped;
    vl_ccd_take_first_islands(world);
    for (uint32_t i = 0; i < escaped->count; i++)
        vl_ccd_note_path(world, escaped->items[i]);
    vl_ccd_route_children(world);
    vl_ccd_sweep_all(world);
}
