// Handling a projectile's event: halt it there, respond, and call the listener.
#include "world/bodies/bodies.h"
#include "world/ccd/present.h"
#include "world/ccd/speculation.h"
#include "world/core/events.h"
#include "world/core/lifetime.h"
#include "world/projectiles/catching.h"
#include "world/projectiles/halts.h"
#include "world/projectiles/press.h"
#include "world/projectiles/response.h"
#include "world/projectiles/stuck.h"

/// An event at a body, with all that its response needs.
typedef struct body_hit {
    const vl_shot_event *event;
    const vl_archetype *archetype;
    const vl_properties *properties; ///< The body's, before any handler.
    uint32_t body;
    vl_pose pose; ///< Likewise.
    vl_vec3 belt; ///< The velocity of a conveyor's surface.
    vl_hit_contact contact;
    vl_pressing pressing;
    vl_hit hit;

    // The outcome so far.
    bool moves_body; ///< So it is provisional until it is accepted.
    vl_vec3 change;  ///< In the projectile's velocity.
    vl_vec3 pushed;  ///< In that of the body's surface.
    vl_vec3 shown;   ///< For vl_set_outcome().
} body_hit;

static void measure_hit(const vl_world *world, const vl_shot_event *event, body_hit *e)
{
    const vl_entity *body = vl_entity_at(world, event->cast.other);
    const vl_sweep_hit *sweep_hit = &event->cast.hit;
    e->event = event;
    e->archetype = vl_entity_at(world, event->entity)->archetype;
    e->properties = &body->archetype->properties;
    e->body = body->slot;
    e->pose = vl_body_pose(world, e->body);
    const vl_body_state state = vl_present_state(world, e->body);
    e->hit = (vl_hit){
        .entity = vl_id_at(world, event->entity),
        .other = vl_id_at(world, event->cast.other),
        .time = sweep_hit->time,
        .point = vl_sweep_hit_point(sweep_hit, event->at.position, e->archetype->max_extent),
        .normal = sweep_hit->normal,
        .velocity = event->at.velocity,
        .other_velocity = vl_own_velocity(world, e->body, &state),
        .impulse = 0,
        .thickness = 0,
    };
    e->belt = vl_properties_is_conveyor(e->properties)
                  ? vl_belt_velocity(e->properties, e->pose.rotation, e->hit.normal)
                  : VL_ZERO;
    const vl_vec3 surface = vl_add(vl_velocity_at(&state, e->hit.point), e->belt);
    e->contact = vl_static_hit_contact(
        world, e->archetype->mass, vl_world_mix(world, &e->archetype->properties, e->properties),
        sweep_hit->normal, vl_sub(event->at.velocity, surface));
    e->pressing.until = e->pressing.count = 0;
    e->moves_body = false;
    e->pushed = VL_ZERO;
    e->shown = event->at.velocity;
}

static vl_vec3 local_heading(const body_hit *e)
{
    return vl_unrotate(e->pose.rotation, vl_direction_or(e->contact.slip, vl_neg(e->hit.normal)));
}

static double thickness_ahead(const body_hit *e)
{
    return vl_shape_thickness(&e->properties->shape, vl_to_local(e->pose, e->event->at.position),
                              local_heading(e));
}

static bool is_steered(vl_reply reply)
{
    return reply.has_velocity && (reply.response == VL_BOUNCE || reply.response == VL_PIERCE);
}

static bool is_dynamic(const vl_world *world, const body_hit *e)
{
    return vl_entity_properties(world, e->hit.other)->motion == VL_DYNAMIC;
}

// One that vanishes leaves all of its momentum behind, unless that would send the surface off
// faster than the projectile came, which would make energy.
static void move_body(vl_world *world, body_hit *e, vl_reply reply)
{
    vl_projectile_impact impact = {VL_PROJECTILE_PUSHES, e->body,
                                   e->hit.point,         e->hit.normal,
                                   e->archetype->mass,   e->hit.velocity,
                                   e->contact.material,  vl_scale(e->change, -e->archetype->mass),
                                   &e->pressing};
    if (reply.response == VL_STICK) {
        impact.kind = VL_PROJECTILE_LOCKS;
        impact.point = e->event->at.position;
    } else if (reply.response == VL_BOUNCE && !is_steered(reply)) {
        impact.kind = VL_PROJECTILE_BOUNCES;
        impact.velocity = vl_sub(impact.velocity, e->belt);
    }
    vl_impact_gains gains = vl_ccd_try_impact(world, &impact);
    const vl_vec3 slip = e->contact.slip;
    const double overshoot = vl_dot(gains.surface, slip) / vl_dot(slip, slip);
    if (reply.response == VL_DESTROY && overshoot > 1) {
        impact.impulse = vl_scale(impact.impulse, 1 / overshoot);
        gains = vl_ccd_try_impact(world, &impact);
    }
    e->moves_body = true;
    e->change = gains.projectile;
    e->pushed = gains.surface;
}

/// Works the outcome out, from just before the hit. One that is destroyed has no velocity after it,
/// and keeps the one that it came with.
static void resolve(vl_world *world, body_hit *e, vl_reply reply)
{
    const vl_vec3 before = e->hit.velocity;
    e->change = is_steered(reply) ? vl_sub(reply.velocity, before)
                                  : vl_response_change(&e->contact, reply.response);
    const bool is_squeezed =
        reply.response == VL_BOUNCE && !is_steered(reply) && e->pressing.count > 0;
    if (e->moves_body || is_squeezed || is_dynamic(world, e)) move_body(world, e, reply);
    const vl_vec3 after = is_steered(reply) ? reply.velocity : vl_add(before, e->change);
    vl_set_outcome(world, e->event->slot, &e->shown, reply.response == VL_DESTROY ? before : after);
}

/// Gives the hit to the listener, and returns what the projectile is to do.
static vl_reply dispatch_hit(vl_world *world, body_hit *e)
{
    vl_reply replies[2] = {{.response = e->archetype->properties.response}};
    world->state->counts.hits++;
    uint32_t *to_watch = &world->projectile_work->hits_to_watch;
    if (*to_watch > 0)
        --*to_watch;
    else if (!vl_hit_is_handled(world, e->hit.entity, e->hit.other))
        return replies[0];
    e->hit.impulse = e->archetype->mass * vl_length(e->change);
    e->hit.thickness = thickness_ahead(e);
    vl_notify_hit(world, e->hit, replies);
    return replies[0];
}

// A dynamic body's path has only the mean velocity of each substep, so a slow parting is not sure.
static void part_from_body(vl_world *world, const body_hit *e)
{
    const double parting =
        vl_dot(vl_sub(vl_add(e->contact.slip, e->change), e->pushed), e->hit.normal);
    if (parting <= (e->moves_body ? e->contact.threshold : VL_PARTING_SPEED) ||
        e->event->cast.hit.gap < -VL_OVERLAP_SLOP || (e->moves_body && e->event->at.stalls > 1))
        vl_set_overlap(world, e->event->slot,
                       (vl_shot_overlap){.other = e->hit.other, .kind = VL_TOUCHING});
    vl_disown(world, e->event->slot);
    if (e->moves_body) vl_catch_in_net(world, e->event->slot, e->body);
}

static void pierce(vl_world *world, const body_hit *e, bool entering)
{
    const bool far_face_due =
        entering && e->properties->shape.type >= VL_MESH && thickness_ahead(e) > 0;
    vl_set_overlap(world, e->event->slot,
                   (vl_shot_overlap){e->hit.other, VL_PIERCING, .far_face_due = far_face_due});
}

/// In a narrow wedge it would bounce from side to side without end, in no time. It is left touching
/// both sides instead, and goes on along them.
static bool is_wedged(const body_hit *e)
{
    enum { STALLS = 4 };
    return e->event->at.stalls >= STALLS && e->archetype->properties.response == VL_BOUNCE;
}

/// False if this only continues a contact that has already been reported.
static bool is_new_hit(const vl_world *world, const body_hit *e, vl_response *response)
{
    if (is_wedged(e)) return false;
    const vl_shot_overlap_kind kind =
        vl_overlap_with(vl_extras_of(world, e->event->slot), e->hit.other);
    if (kind == VL_TOUCHING && (-vl_dot(e->contact.slip, e->hit.normal) < e->contact.threshold ||
                                vl_is_pressing_on(world, e->event)))
        *response = VL_BOUNCE;
    else if (kind == VL_TUNNELING && e->event->cast.hit.from_behind)
        *response = VL_PIERCE;
    else
        return true;
    return false;
}

static void finish_hit(vl_world *world, const body_hit *e, vl_response response, bool is_new)
{
    const uint32_t slot = e->event->slot;
    if (e->moves_body) vl_ccd_accept_impact(world);
    if (!vl_entity_alive(world, e->hit.entity)) return;
    if (response == VL_DESTROY)
        vl_notify_ending(world, e->hit.entity, VL_ENDED_BY_HIT);
    else if (response == VL_PIERCE)
        pierce(world, e, is_new);
    else if (response == VL_BOUNCE)
        part_from_body(world, e);
    else if (vl_entity_alive(world, e->hit.other) && !vl_halt_of(world, slot)->is_set_free)
        vl_stick(world, slot, e->hit.other, local_heading(e));
}

static void handle_hit(vl_world *world, const vl_shot_event *event)
{
    body_hit e;
    measure_hit(world, event, &e);
    vl_reply own = {.response = e.archetype->properties.response};
    const bool is_new = is_new_hit(world, &e, &own.response);
    vl_extras *extras = vl_extras_of(world, event->slot);
    if (vl_has_overlap(extras, VL_TOUCHING)) {
        if (vl_overlap_with(extras, e.hit.other) == VL_TOUCHING && !is_new &&
            vl_press(world, event))
            return;
        extras->step.next_press = -1;
        vl_find_backings(world, event, &e.pressing);
    }
    if (is_wedged(&e)) e.contact.material.restitution = 0;
    resolve(world, &e, own);
    const vl_reply reply = is_new ? dispatch_hit(world, &e) : own;
    if (is_steered(reply) || reply.response != own.response ||
        (is_new && !e.moves_body && is_dynamic(world, &e)))
        resolve(world, &e, reply);
    finish_hit(world, &e, reply.response, is_new);
}

static bool is_every_hit_wanted(const vl_world *world)
{
    return world->listener->every_hit || world->projectile_work->hits_to_watch > 0;
}

/// The flight has gone on from this bounce, which stands unless the listener frees the body.
static void review_bounce(vl_world *world, const vl_shot_event *event)
{
    if (!is_every_hit_wanted(world)) {
        world->state->counts.hits++;
        return;
    }
    body_hit e;
    measure_hit(world, event, &e);
    e.change = vl_bounce_change(&e.contact);
    dispatch_hit(world, &e);
    if (!is_dynamic(world, &e) || !vl_entity_alive(world, e.hit.entity)) return;
    e.shown = vl_add(e.hit.velocity, e.change);
    vl_halt_now(world, event->slot);
    resolve(world, &e, (vl_reply){.response = VL_BOUNCE});
    finish_hit(world, &e, VL_BOUNCE, true);
}

void vl_try_shot_event(vl_world *world, const vl_shot_event *event)
{
    if (event->cast.kind != VL_SHOT_HIT) return;
    const vl_entity *body = vl_entity_at(world, event->cast.other);
    if (body->serial == 0 || !vl_trial_begin(world, body->slot, event->at.time)) return;
    body_hit e;
    measure_hit(world, event, &e);
    const vl_reply own = {.response = e.archetype->properties.response};
    e.change = vl_response_change(&e.contact, own.response);
    move_body(world, &e, own);
    vl_trial_end(world);
}

static void handle_crossing(vl_world *world, const vl_shot_event *event)
{
    body_hit e;
    measure_hit(world, event, &e);
    vl_hit hit = e.hit;
    const vl_id self = hit.entity;
    const bool entering = event->cast.kind == VL_SHOT_ENTER;
    const vl_shot_overlap *overlap = vl_find_overlap(vl_extras_of(world, event->slot), hit.other);
    const bool sensed = entering || (overlap && overlap->kind == VL_SENSED);
    const vl_shot_overlap_kind outside =
        overlap && overlap->far_face_due ? VL_TUNNELING : VL_NO_OVERLAP;
    vl_set_overlap(world, event->slot,
                   (vl_shot_overlap){.other = hit.other, .kind = entering ? VL_SENSED : outside});
    if (sensed && !vl_properties_is_sensor(vl_entity_properties(world, hit.other)) &&
        vl_entity_properties(world, self)->sensor)
        hit = (vl_hit){hit.other,          self,         hit.time, hit.point, vl_neg(hit.normal),
                       hit.other_velocity, hit.velocity, 0,        0};
    if (sensed) vl_notify_crossing(world, hit, entering);
}

static void handle_hold(vl_world *world, vl_halt *halt, vl_id id)
{
    halt->is_held = true;
    vl_report_bound(world, id.index, VL_BOUND_FLIGHT);
    const double expiry = vl_lifetime_end(world, vl_entity_at(world, id.index));
    if (expiry < INFINITY) vl_report_ending(world, id, expiry, VL_ENDED_BY_LIFETIME);
}

/// Whether the body neither feels nor hears a projectile's hit.
static bool is_unnoticed(const vl_world *world, const vl_shot_event *event)
{
    const vl_properties *body = &vl_entity_at(world, event->cast.other)->archetype->properties;
    return body->motion != VL_DYNAMIC && !(body->listens & VL_LISTENS_HIT) &&
           !is_every_hit_wanted(world);
}

void vl_handle_shot_event(vl_world *world, const vl_shot_event *event)
{
    const vl_shot_event_kind kind = event->cast.kind;
    const vl_id id = vl_id_at(world, event->entity);
    // A body that ends has the flights near it predicted again. But a shot may be far away when it
    // is found to have left a sensor, if either was moved there.
    const bool is_body_gone =
        kind <= VL_SHOT_LEAVE && vl_entity_at(world, event->cast.other)->serial == 0;
    VL_ASSERT(!is_body_gone || kind == VL_SHOT_LEAVE);
    if (kind == VL_SHOT_BOUNCE) {
        review_bounce(world, event);
        return;
    }
    vl_halt *halt = vl_halt_in_place(world, event->slot, &event->at);
    if (is_body_gone) return;
    if (event->is_plain_end && is_unnoticed(world, event)) {
        world->state->counts.hits++;
        vl_notify_ending(world, id, VL_ENDED_BY_HIT);
        return;
    }
    switch (kind) {
    case VL_SHOT_HIT: handle_hit(world, event); break;
    case VL_SHOT_ENTER:
    case VL_SHOT_LEAVE: handle_crossing(world, event); break;
    case VL_SHOT_PRESS: vl_press(world, event); break;
    case VL_SHOT_ARRIVAL: vl_notify_ending(world, id, VL_ENDED_BY_ARRIVAL); break;
    case VL_SHOT_ESCAPE: vl_notify_ending(world, id, VL_ENDED_OUT_OF_BOUNDS); break;
    case VL_SHOT_HELD: handle_hold(world, halt, id); break;
    default: vl_notify_ending(world, id, VL_ENDED_BY_LIFETIME); break;
    }
}
