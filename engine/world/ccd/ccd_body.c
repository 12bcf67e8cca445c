#include "world/ccd/ccd_body.h"

#include "world/bodies/broad_phase.h"
#include "world/bodies/contact.h"
#include "world/ccd/children.h"
#include "world/ccd/speculation.h"
#include "world/core/events.h"

void vl_ccd_bodies_reserve(vl_world *world)
{
    vl_indices *by_slot = &world->ccd->body_by_slot;
    while (by_slot->count < world->state->bodies->all.count) {
        *vl_array_push(world->scratch, by_slot) = VL_NONE;
        *vl_array_push(world->scratch, &world->ccd->group.places) = VL_NONE;
    }
}

static bool still_collide(const vl_world *world, const uint32_t slots[2])
{
    return !world->ccd->was_edited ||
           (vl_body_serial(world, slots[0]) != 0 && vl_body_serial(world, slots[1]) != 0 &&
            vl_bodies_collide(world, slots[0], slots[1]));
}

void vl_ccd_end(vl_world *world)
{
    vl_ccd *work = world->ccd;
    for (uint32_t i = 0; i < work->contacts.count; i++) {
        const vl_ccd_contact *ccd_contact = &work->contacts.items[i];
        if (still_collide(world, ccd_contact->slots))
            vl_contact_set_touching(world, ccd_contact->slots[0], ccd_contact->slots[1],
                                    ccd_contact->parted > world->dt);
    }
    for (uint32_t i = 0; i < work->bodies.count; i++)
        work->body_by_slot.items[work->bodies.items[i].slot] = VL_NONE;
    work->bodies.count = work->contacts.count = work->events.count = work->notices.count = 0;
    work->stack_work = work->found_count = work->island_work = work->unfinished_work =
        work->searched = 0;
    work->was_edited = false;
    vl_escaped_clear(&work->escaped);
    vl_speculation_clear(world);
}

static vl_ccd_body initial_ccd_body(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    vl_ccd_body ccd_body = {.slot = slot,
                            .first_contact = VL_NONE,
                            .toi_body = VL_NONE,
                            .edit = VL_NONE,
                            .until = world->dt,
                            .impact_time = -1};
    ccd_body.flying = ccd_body.unsupported = body->segment_count > 0 && !body->solver.constrained;
    ccd_body.substepped =
        body->solver.constrained && body->segment_count > (body->solver.island < VL_EMBEDDED);
    ccd_body.start = body->solver.constrained ? vl_body_start(world, slot) : vl_state_of(body);
    return ccd_body;
}

vl_ccd_body *vl_ccd_body_of(vl_world *world, uint32_t slot)
{
    vl_ccd *work = world->ccd;
    if (work->body_by_slot.items[slot] == VL_NONE) {
        work->body_by_slot.items[slot] = work->bodies.count;
        *vl_array_push(world->scratch, &work->bodies) = initial_ccd_body(world, slot);
    }
    return vl_ccd_body_find(world, slot);
}

// With no more energy than the ends have, though the body has turned meanwhile.
static vl_vec3 spin_between(const vl_body *body, const vl_ccd_body *ccd_body, vl_quat rotation,
                            double fraction)
{
    const vl_vec3 spin = vl_lerp(ccd_body->start.spin, body->spin, fraction);
    const double energy = vl_body_spin_energy(body, rotation, spin);
    const double most =
        vl_body_spin_energy(body, ccd_body->start.rotation, ccd_body->start.spin) * (1 - fraction) +
        vl_body_spin_energy(body, body->pose.rotation, body->spin) * fraction;
    return energy > most ? vl_scale(spin, sqrt(most / energy)) : spin;
}

/// Velocities at a moment.
typedef struct knot {
    double time;
    vl_vec3 velocity, spin;
} knot;

static knot middle_of(const vl_segment *segment)
{
    const double half = (segment->end - segment->begin) / 2;
    return (knot){segment->begin + half, vl_arc_velocity(&segment->centre, half), segment->spin};
}

// A substep has its mean velocities in the middle, and they run evenly from there to the next.
static void interpolate_substeps(const vl_world *world, const vl_ccd_body *ccd_body,
                                 const vl_segment *segment, double time, vl_body_state *state)
{
    const vl_body *body = vl_body_at(world, ccd_body->slot);
    if (time >= ccd_body->until) {
        *state = vl_state_of(body);
        return;
    }
    const knot own = middle_of(segment);
    knot other = {ccd_body->until, body->velocity, body->spin};
    if (time < own.time)
        other = segment->begin > ccd_body->since
                    ? middle_of(segment - 1)
                    : (knot){ccd_body->since, ccd_body->start.velocity, ccd_body->start.spin};
    else if (segment->end < ccd_body->until)
        other = middle_of(segment + 1);
    const double share = other.time != own.time ? (time - other.time) / (own.time - other.time) : 0;
    state->velocity = vl_lerp(other.velocity, own.velocity, share);
    state->spin = vl_lerp(other.spin, own.spin, share);
}

vl_body_state vl_state_at(const vl_world *world, uint32_t slot, double time)
{
    const vl_body *body = vl_body_at(world, slot);
    const vl_ccd_body *found = vl_ccd_body_find(world, slot);
    if (found && found->edit != VL_NONE) return vl_state_of(body);
    if (body->motion != VL_DYNAMIC && body->segment_count == 0) return vl_state_of(body);
    vl_segment still;
    const vl_segment *segment = vl_path_segment(vl_body_path(world, slot, &still), time);
    vl_body_state state = vl_segment_state(segment, time);
    if (body->motion != VL_DYNAMIC) return state;
    const vl_ccd_body ccd_body = found ? *found : initial_ccd_body(world, slot);
    if (ccd_body.held) return state;
    if (ccd_body.flying) {
        // A segment has the spin of its middle, from which that of a tumbling body wanders.
        state.spin = vl_body_precess(body, state.rotation, state.spin,
                                     time - (segment->begin + segment->end) / 2);
        return state;
    }
    if (ccd_body.substepped) {
        interpolate_substeps(world, &ccd_body, segment, time, &state);
        return state;
    }
    const double span = ccd_body.until - ccd_body.since;
    const double fraction = span > 0 ? (time - ccd_body.since) / span : 1;
    state.velocity = vl_lerp(ccd_body.start.velocity, body->velocity, fraction);
    state.spin = spin_between(body, &ccd_body, state.rotation, fraction);
    return state;
}

// Wakes the body, and leaves the path that it has followed until `time` in the work's segments.
static vl_ccd_body *cut_path(vl_world *world, uint32_t slot, double time)
{
    VL_ASSERT(time >= 0 && time <= world->dt);
    VL_ASSERT(world->ccd->candidates.count == 0);
    vl_segments *segments = &world->ccd->segments;
    vl_ccd_body *ccd_body = vl_ccd_body_of(world, slot);
    vl_body_wake(world, slot);
    if (vl_body_at(world, slot)->motion == VL_DYNAMIC) vl_body_revisit(world, slot);
    vl_segment still;
    const vl_path path = vl_body_path(world, slot, &still);
    segments->count = 0;
    for (unsigned i = 0; i < path.count && path.segments[i].begin < time; i++) {
        vl_segment *kept = vl_array_push(world->scratch, segments);
        *kept = path.segments[i];
        kept->end = vl_min(kept->end, time);
    }
    if (ccd_body->version++ == 0) ccd_body->first_cut = time;
    ccd_body->until = world->dt;
    ccd_body->flying = ccd_body->unsupported = ccd_body->substepped = false;
    ccd_body->unswept = true;
    ccd_body->nudged = 0;
    return ccd_body;
}

void vl_ccd_note_path(vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    if (!body->proxy.escaped && !body->proxy.in_move_buffer) return;
    const vl_escaped_proxy proxy = {slot, vl_ccd_path_version(world, slot)};
    vl_escaped_add(&world->ccd->escaped, world->scratch, proxy, body->bounds);
    vl_proxy_follow_path(world, slot);
}

void vl_ccd_note_change(vl_world *world, uint32_t slot, vl_aabb old_bounds)
{
    vl_ccd_note_path(world, slot);
    *vl_array_push(world->scratch, &world->ccd->changed.slots) = slot;
    *vl_array_push(world->scratch, &world->ccd->changed.boxes) =
        vl_aabb_union(old_bounds, vl_body_bounds(world, slot));
}

// `end` is NULL for a body that stands still throughout, and so needs no segments.
static void store_path(vl_world *world, uint32_t slot, const vl_body_state *end)
{
    const vl_segments *segments = &world->ccd->segments;
    const vl_aabb old_bounds = vl_body_bounds(world, slot);
    if (end) vl_body_set_path(world, slot, (vl_path){segments->items, segments->count}, end);
    vl_ccd_note_change(world, slot, old_bounds);
    vl_ccd_reroute_children(world, slot);
}

void vl_ccd_fly(vl_world *world, uint32_t slot, double time, const vl_body_state *state)
{
    vl_ccd_body *ccd_body = cut_path(world, slot, time);
    ccd_body->flying = ccd_body->unsupported = true;
    vl_body_state end = *state;
    if (!vl_fly(world, slot, time, &end, world->scratch, &world->ccd->segments))
        vl_report_bound(world, vl_body_entity(world, slot), VL_BOUND_SUBSTEPS);
    store_path(world, slot, &end);
}

void vl_ccd_glide(vl_world *world, uint32_t slot, double time, const vl_body_state *state,
                  vl_vec3 final_velocity, vl_vec3 final_spin)
{
    vl_ccd_body *ccd_body = cut_path(world, slot, time);
    ccd_body->since = time;
    ccd_body->start = *state;

    const double rest = world->dt - time;
    vl_segment segment = vl_standstill(world, slot, time, state);
    segment.centre.velocity = state->velocity;
    if (rest > 1e-12)
        segment.centre.acceleration = vl_scale(vl_sub(final_velocity, state->velocity), 1 / rest);
    segment.spin = vl_lerp(state->spin, final_spin, 0.5);
    *vl_array_push(world->scratch, &world->ccd->segments) = segment;

    vl_body_state end = {vl_arc_position(&segment.centre, rest),
                         vl_quat_spun(state->rotation, segment.spin, rest), final_velocity,
                         final_spin};
    end.spin = vl_body_carry_spin(vl_body_at(world, slot), state->rotation, end.rotation, end.spin);
    vl_limit_speeds(&end);
    store_path(world, slot, &end);
}

void vl_ccd_follow(vl_world *world, uint32_t slot, const vl_body_state *start, vl_path path,
                   const vl_body_state *end)
{
    vl_ccd_body *ccd_body = cut_path(world, slot, path.segments[0].begin);
    ccd_body->substepped = true;
    ccd_body->since = path.segments[0].begin;
    ccd_body->start = *start;
    for (unsigned i = 0; i < path.count; i++)
        *vl_array_push(world->scratch, &world->ccd->segments) = path.segments[i];
    const double until = ccd_body->until = path.segments[path.count - 1].end;
    if (until < world->dt)
        *vl_array_push(world->scratch, &world->ccd->segments) =
            vl_standstill(world, slot, until, end);
    store_path(world, slot, end);
    vl_solver_flags *flags = &vl_body_at(world, slot)->solver;
    flags->constrained = true;
    flags->in_pile = false;
    if (flags->island != VL_EMBEDDED) flags->island = VL_IN_ISLAND;
}

// Its centre is on a cubic through where it truly is at each end of a piece.
static void ride(vl_world *world, uint32_t slot, uint32_t carrier, double time,
                 vl_body_state *state)
{
    enum { MAX_PIECES = 64 };
    static const double TURN = 0.25; // rad in a piece.
    vl_body_state from = vl_path_state(world, carrier, time);
    const vl_pose local = vl_pose_relative((vl_pose){from.centre, from.rotation},
                                           (vl_pose){state->centre, state->rotation});
    const double rest = world->dt - time;
    const int pieces = (int)vl_clamp(ceil(vl_length(from.spin) * rest / TURN), 1, MAX_PIECES);
    for (int i = 1; i <= pieces; i++) {
        vl_segment segment = vl_standstill(world, slot, time, state);
        segment.end = time = i == pieces ? world->dt : time + rest / pieces;
        const vl_body_state to = vl_path_state(world, carrier, time);
        const vl_pose pose = vl_pose_mul((vl_pose){to.centre, to.rotation}, local);
        if (segment.end - segment.begin > 1e-12)
            segment.centre =
                vl_arc_through(state->centre, vl_velocity_at(&from, state->centre), pose.position,
                               vl_velocity_at(&to, pose.position), segment.end - segment.begin);
        segment.spin = from.spin;
        *vl_array_push(world->scratch, &world->ccd->segments) = segment;
        state->spin = vl_body_carry_spin(vl_body_at(world, slot), state->rotation, pose.rotation,
                                         state->spin);
        state->centre = pose.position;
        state->rotation = vl_quat_normalized(pose.rotation);
        from = to;
    }
}

void vl_ccd_hold(vl_world *world, uint32_t slot, double time, const vl_body_state *state,
                 uint32_t carrier)
{
    vl_ccd_body *ccd_body = cut_path(world, slot, time);
    if (!ccd_body->held) vl_report_bound(world, vl_body_entity(world, slot), VL_BOUND_IMPACTS);
    ccd_body->held = true;
    ccd_body->carrier = carrier;
    ccd_body->carriers++;
    vl_body_state end = *state;
    if (carrier == VL_NONE)
        *vl_array_push(world->scratch, &world->ccd->segments) =
            vl_standstill(world, slot, time, state);
    else
        ride(world, slot, carrier, time, &end);
    store_path(world, slot, &end);
}

void vl_ccd_drive(vl_world *world, uint32_t slot, double time, const vl_body_state *state)
{
    cut_path(world, slot, time);
    vl_body *body = vl_body_at(world, slot);
    if (body->segment_count == 0 && !vl_body_is_active(body)) {
        store_path(world, slot, NULL);
        return;
    }
    vl_segment segment = vl_standstill(world, slot, time, state);
    segment.centre.velocity = state->velocity;
    segment.spin = state->spin;
    *vl_array_push(world->scratch, &world->ccd->segments) = segment;
    vl_body_state end = *state;
    end.centre = vl_add_scaled(end.centre, end.velocity, world->dt - time);
    end.rotation = vl_quat_spun(end.rotation, end.spin, world->dt - time);
    store_path(world, slot, &end);
    body->travelled += body->travel;
}

void vl_ccd_nudge(vl_world *world, uint32_t slot, double time, vl_vec3 velocity, vl_vec3 spin)
{
    vl_ccd_body *ccd_body = vl_ccd_body_of(world, slot);
    vl_body_wake(world, slot);
    vl_body_revisit(world, slot);
    if (ccd_body->flying || ccd_body->substepped) {
        ccd_body->start = vl_state_at(world, slot, time);
        ccd_body->since = time;
        ccd_body->flying = ccd_body->substepped = false;
    }
    vl_body *body = vl_body_at(world, slot);
    ccd_body->nudged += vl_surface_travel(velocity, spin, body->angular_extent, 1);
    ccd_body->start.velocity = vl_add(ccd_body->start.velocity, velocity);
    ccd_body->start.spin = vl_add(ccd_body->start.spin, spin);
    body->velocity = vl_add(body->velocity, velocity);
    body->spin = vl_add(body->spin, spin);
}

vl_ccd_contact *vl_ccd_contact_find(const vl_world *world, vl_pair pair)
{
    const vl_ccd_body *ccd_body = vl_ccd_body_find(world, pair.a);
    vl_ccd_contact *contacts = world->ccd->contacts.items;
    for (uint32_t i = ccd_body ? ccd_body->first_contact : VL_NONE; i != VL_NONE;
         i = contacts[i].next)
        if (contacts[i].slots[1] == pair.b) return &contacts[i];
    return NULL;
}

vl_ccd_contact *vl_ccd_contact_of(vl_world *world, vl_pair pair)
{
    VL_ASSERT(vl_body_at(world, pair.a)->motion == VL_DYNAMIC);
    vl_ccd_contact *ccd_contact = vl_ccd_contact_find(world, pair);
    if (ccd_contact) return ccd_contact;
    vl_ccd *work = world->ccd;
    vl_ccd_body *ccd_body = vl_ccd_body_of(world, pair.a);
    ccd_contact = vl_array_push(world->scratch, &work->contacts);
    *ccd_contact = (vl_ccd_contact){{pair.a, pair.b}, ccd_body->first_contact, .parted = 0};
    ccd_body->first_contact = work->contacts.count - 1;
    return ccd_contact;
}

bool vl_is_touching(const vl_world *world, vl_pair pair, double time)
{
    const vl_ccd_contact *ccd_contact = vl_ccd_contact_find(world, pair);
    if (ccd_contact) return time < ccd_contact->parted;
    const uint32_t contact = vl_contact_find(world, pair.a, pair.b);
    return contact != VL_NONE && vl_contact_at(world, contact)->touching;
}
