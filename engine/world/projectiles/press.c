// No solver has the projectile, so its steady push is given as a row of impulses, called presses.
// Each is a TOI island with all of its supports. Between two, it hops: with a load a, it leaves at
// a t / 2 and is back after t, having risen by a t^2 / 8. Hops lose no energy, as a row of
// inelastic impacts would.
//
// A press sets the time of the next, and the island solver ends a substep there. Within a substep
// its velocities are only interpolated, and that error would add up over hundreds of hops.
//
// What was not foreseen is left to the sweep, which lets the shot sink in a little first. So time
// always passes between two presses, even where a body's path closes and its velocity does not.
#include "world/projectiles/press.h"

#include "world/bodies/bodies.h"
#include "world/bodies/joint_geometry.h"
#include "world/ccd/ccd_body.h"
#include "world/ccd/present.h"
#include "world/projectiles/halts.h"

static const double LOWEST_HOP = 2.5e-5, HIGHEST_HOP = 4e-4; // m
static const double RECOVERY = 0.5;                          // Of its depth, in one hop.
static const double FASTEST_LIFT = 0.25;                     // m/s
static const double DAMPED_HOP = 1.8;    // Time constants. Past 2, a substep is not exact.
static const double SPRUNG_HOP = 0.5;    // rad
static const double STILL = 4e-3;        // m/s
static const double FIRM_PARTING = 0.05; // m/s. That is enough for a hop under gravity.
// Of the speed of a slow hop. Or many shots on one body would keep one another hopping.
static const double SLOW_KEPT = 0.8;
enum { PATHS_PER_RISE = 16 };

static bool has_left_pressed(const vl_extras *extras)
{
    return vl_id_is_set(extras->pressed_body) &&
           vl_overlap_with(extras, extras->pressed_body) != VL_TOUCHING;
}

void vl_end_pressing(vl_world *world, vl_extras *extras)
{
    const vl_id id = extras->pressed_body;
    extras->pressed_body = VL_NO_ID;
    if (!vl_entity_alive(world, id)) return;
    const uint32_t slot = vl_entity_at(world, id.index)->slot;
    if (!vl_body_asleep(world, slot)) return;
    if (world->mid_step)
        vl_ccd_nudge(world, slot, world->moment, VL_ZERO, VL_ZERO);
    else
        vl_body_wake(world, slot);
}

void vl_plan_press(vl_shot *shot, const vl_supports *all, double dt)
{
    const double next = shot->extras->step.next_press, now = shot->now.time;
    vl_planned_segment *segment = &shot->segment;
    const double time = vl_max(next, now), begin = segment->sweep.begin;
    const bool is_due =
        next > now || all->needs_press || all->any_parts || has_left_pressed(shot->extras);
    if (!is_due || time > segment->sweep.end || time >= dt) return;
    if (time < segment->sweep.end) {
        const vl_arc *arc = &segment->sweep.arc;
        segment->after =
            (vl_flight_state){vl_arc_position(arc, time - begin),
                              vl_sub(vl_arc_velocity(arc, time - begin), segment->bias),
                              vl_lerp(shot->extras->spin, segment->after.spin,
                                      (time - begin) / (segment->sweep.end - begin))};
        segment->sweep.end = time;
    }
    shot->at_end = VL_SHOT_PRESS;
}

double vl_allowed_sink(const vl_shot *shot, const vl_shape *shape)
{
    const double half_way = (shot->archetype->max_extent + vl_shape_min_extent(shape)) / 2;
    return vl_min(shot->extras->step.depth + VL_CONTACT_SLOP, half_way);
}

bool vl_is_pressing_on(const vl_world *world, const vl_shot_event *event)
{
    const vl_extras *extras = vl_extras_of(world, event->slot);
    if (vl_id_equal(extras->pressed_body, vl_id_at(world, event->cast.other)) &&
        vl_shape_is_convex(&vl_body_at(world, event->cast.body)->shape))
        return true;
    return event->at.time <= extras->step.next_press &&
           vl_dot(extras->step.pressed, event->cast.hit.normal) > 0.5;
}

static vl_backing backing_of(const vl_world *world, const vl_shot_event *event, const vl_support *s)
{
    const double radius = vl_entity_at(world, event->entity)->archetype->max_extent;
    return (vl_backing){.body = s->body,
                        .point = vl_add_scaled(event->at.position, s->normal, -radius - s->gap),
                        .normal = s->normal,
                        .belt = s->belt,
                        .friction = s->material.friction};
}

static bool is_dynamic(const vl_world *world, uint32_t body)
{
    return vl_body_at(world, body)->motion == VL_DYNAMIC;
}

static bool is_squeezed(const vl_world *world, const vl_cast_hit *cast, const vl_supports *all)
{
    bool dynamic = is_dynamic(world, cast->body);
    for (int i = 0; i < all->count; i++)
        dynamic |= is_dynamic(world, all->items[i].body);
    return dynamic && vl_opposite_support(all, cast->hit.normal);
}

static bool is_struck(const vl_support *s, const vl_cast_hit *cast)
{
    return s->body == cast->body && vl_dot(s->normal, cast->hit.normal) > 0.999;
}

void vl_find_backings(const vl_world *world, const vl_shot_event *event, vl_pressing *pressing)
{
    vl_supports all;
    vl_find_supports(world, event->slot, &event->at, &all);
    if (!is_squeezed(world, &event->cast, &all)) return;
    for (const vl_support *s = all.items; s < all.items + all.count; s++)
        if (!is_struck(s, &event->cast))
            pressing->backings[pressing->count++] = backing_of(world, event, s);
}

/// How fast its own joints would act on the body if it were free, 1/s.
typedef struct joint_rates {
    double damping, frequency;
} joint_rates;

static joint_rates joint_rates_of(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    const vl_mat3 inverse = vl_body_inverse_inertia(body, VL_NO_ROTATION);
    const double turning = vl_max(inverse.x.x, vl_max(inverse.y.y, inverse.z.z));
    joint_rates rates = {0, 0};
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);) {
        vl_joint_term terms[VL_MAX_JOINT_TERMS];
        const unsigned count = vl_joint_terms(w.joint, terms);
        for (const vl_joint_term *t = terms; t < terms + count; t++) {
            if (t->kind != VL_TERM_SPRING) continue;
            const double inverse_mass = vl_term_is_linear(t) ? body->inverse_mass : turning;
            rates.damping = vl_max(rates.damping, t->damping * inverse_mass);
            rates.frequency = vl_max(rates.frequency, sqrt(t->strength * inverse_mass));
        }
    }
    return rates;
}

// Hops rise as a body's paths grow many, to stay within the bound on those. But unless it is as
// good as still, a damper must not stop the body within one, nor a spring outgrow the load that it
// starts from.
static double hop_time(const vl_world *world, const vl_support *s)
{
    if (!(s->load > 0)) return VL_LONGEST_SLIDE;
    const double rise = 1 + (double)vl_ccd_path_version(world, s->body) / PATHS_PER_RISE;
    const double time = sqrt(8 * vl_min(LOWEST_HOP * rise, HIGHEST_HOP) / s->load);
    const joint_rates rates = joint_rates_of(world, s->body);
    const double rate = vl_max(rates.damping / DAMPED_HOP, rates.frequency / (SPRUNG_HOP * rise));
    const bool is_moving = s->load > STILL * rate || s->closing > STILL;
    return is_moving ? vl_min(time, 1 / rate) : time;
}

/// By the body's velocity, which its path has only roughly.
static double closing_speed(const vl_world *world, const vl_shot_event *event, const vl_support *s)
{
    const vl_body_state body = vl_state_at(world, s->body, event->at.time);
    return vl_dot(vl_sub(vl_velocity_at(&body, event->at.position), event->at.velocity), s->normal);
}

/// It parts no faster than it came, which would make energy. But nothing else lifts a body off a
/// shot that it squeezes.
static double parting_speed(const vl_world *world, const vl_shot_event *event, const vl_support *s,
                            double hop, double usual_hop)
{
    const double closing = closing_speed(world, event, s);
    if (closing > vl_bounce_threshold(world) + 3 * s->load * usual_hop &&
        s->material.restitution > 0)
        return s->material.restitution * closing;
    if (!s->gives && !s->squeezes) return 0;
    const double recovery = s->squeezes
                                ? vl_min(-RECOVERY * s->gap / VL_LONGEST_SLIDE, FASTEST_LIFT)
                                : -RECOVERY * s->gap / usual_hop;
    const double kept = closing < VL_JITTER_SPEED ? SLOW_KEPT : 1;
    const double most = kept * vl_max(closing, 0) + (s->squeezes ? vl_max(recovery, 0) : 0);
    return vl_clamp(s->load * hop / 2 + recovery, 0, most);
}

/// The search for supports leaves out a surface that is flush with a nearer one.
static void add_struck(const vl_world *world, const vl_shot_event *event, vl_supports *all)
{
    for (int i = 0; i < all->count; i++)
        if (is_struck(&all->items[i], &event->cast)) return;
    all->count -= all->count == VL_MAX_SUPPORTS;
    all->items[all->count++] = (vl_support){
        .normal = event->cast.hit.normal,
        .gap = event->cast.hit.gap,
        .material = vl_world_mix(world, &vl_entity_at(world, event->entity)->archetype->properties,
                                 &vl_entity_at(world, event->cast.other)->archetype->properties),
        .body = event->cast.body};
}

/// The last hop ends with the step, and the shots on one body press together. Both are where a
/// substep ends anyway.
static double next_press(const vl_world *world, const vl_supports *all, double usual_hop)
{
    const double now = world->moment, rest = world->dt - now, hops = ceil(rest / usual_hop - 1e-6);
    double next = hops > 1 ? now + rest / hops : world->dt;
    for (const vl_support *s = all->items; s < all->items + all->count; s++) {
        const vl_ccd_body *body = s->gives ? vl_ccd_body_find(world, s->body) : NULL;
        if (body && body->until > now + usual_hop / 4 && body->until < next)
            next = body->until - VL_INSTANT;
    }
    return next;
}

/// Sets the time of the next press, and returns what this one asks of each support.
static vl_pressing plan_hop(const vl_world *world, const vl_shot_event *event,
                            const vl_supports *all)
{
    double usual_hop = VL_LONGEST_SLIDE;
    for (int i = 0; i < all->count; i++)
        usual_hop = vl_min(usual_hop, hop_time(world, &all->items[i]));
    const double next = next_press(world, all, usual_hop);

    vl_extras *extras = vl_extras_of(world, event->slot);
    extras->step.next_press = all->needs_press ? next : -1;
    extras->step.pressed = VL_ZERO;
    extras->step.depth = 0;
    vl_pressing pressing = {.until = all->needs_press ? next : 0};
    for (const vl_support *s = all->items; s < all->items + all->count; s++) {
        vl_backing *backing = &pressing.backings[pressing.count++];
        *backing = backing_of(world, event, s);
        backing->parting = parting_speed(world, event, s, next - event->at.time, usual_hop);
        extras->step.depth = vl_max(extras->step.depth, -s->gap);
        if (!s->gives) continue;
        extras->step.pressed = vl_add(extras->step.pressed, s->normal);
        extras->pressed_body = vl_id_at(world, vl_body_entity(world, s->body));
    }
    return pressing;
}

// A surface and the shot gain speed in the inverse ratio of their effective masses.
static bool note_firmness(const vl_world *world, vl_extras *extras, const vl_backing *backing,
                          vl_vec3 gain)
{
    const double own = vl_dot(gain, backing->normal);
    vl_shot_overlap *touch =
        vl_find_overlap(extras, vl_id_at(world, vl_body_entity(world, backing->body)));
    if (!touch || !(own > VL_PARTING_SPEED)) return false;
    const vl_body_state before = vl_state_at(world, backing->body, world->moment),
                        after = vl_present_state(world, backing->body);
    const vl_vec3 yield =
        vl_sub(vl_velocity_at(&before, backing->point), vl_velocity_at(&after, backing->point));
    return touch->is_firm = vl_dot(yield, backing->normal) < VL_FELT_MASS / 4 * own;
}

/// A body that has just met a stop shows a great load, but its hop would be a bounce of the shot's.
/// False if no parting speed had to be lowered.
static bool limit_on_firm(const vl_world *world, const vl_shot_event *event, const vl_supports *all,
                          vl_vec3 gain, vl_pressing *pressing)
{
    bool is_lowered = false;
    for (int i = 0; i < all->count; i++) {
        vl_backing *backing = &pressing->backings[i];
        const vl_support *s = &all->items[i];
        if (!note_firmness(world, vl_extras_of(world, event->slot), backing, gain) || s->squeezes)
            continue;
        const double most =
            vl_max(s->material.restitution * closing_speed(world, event, s), FIRM_PARTING);
        is_lowered |= backing->parting > most;
        backing->parting = vl_min(backing->parting, most);
    }
    return is_lowered;
}

/// Returns what the shot gains.
static vl_vec3 try_press(vl_world *world, const vl_shot_event *event, const vl_pressing *pressing)
{
    const double mass = vl_entity_at(world, event->entity)->archetype->mass;
    const vl_projectile_impact impact = {VL_PROJECTILE_PRESSES, pressing->backings[0].body,
                                         .mass = mass, .velocity = event->at.velocity,
                                         .pressing = pressing};
    return vl_ccd_try_impact(world, &impact).projectile;
}

static void set_velocity(const vl_world *world, const vl_shot_event *event, vl_vec3 velocity)
{
    vl_vec3 shown = event->at.velocity;
    vl_set_outcome(world, event->slot, &shown, velocity);
}

/// The last hop on a body that has fallen asleep meanwhile just ends, or that would wake again.
static bool settles(vl_world *world, const vl_shot_event *event)
{
    const vl_sweep_hit *hit = &event->cast.hit;
    const double closing = -vl_dot(event->at.velocity, hit->normal);
    if (!vl_body_asleep(world, event->cast.body) || closing > VL_JITTER_SPEED) return false;
    vl_extras_of(world, event->slot)->step.depth = -hit->gap;
    set_velocity(world, event, vl_reject(event->at.velocity, hit->normal));
    return true;
}

bool vl_press(vl_world *world, const vl_shot_event *event)
{
    vl_supports all;
    vl_find_supports(world, event->slot, &event->at, &all);
    vl_extras *extras = vl_extras_of(world, event->slot);
    if (has_left_pressed(extras)) vl_end_pressing(world, extras);
    const bool is_hit = event->cast.kind == VL_SHOT_HIT;
    if (is_hit ? !is_dynamic(world, event->cast.body) && !is_squeezed(world, &event->cast, &all)
               : !all.needs_press)
        return false;
    if (is_hit && !is_squeezed(world, &event->cast, &all) && settles(world, event)) return true;
    if (is_hit) add_struck(world, event, &all);

    vl_pressing pressing = plan_hop(world, event, &all);
    vl_vec3 gain = try_press(world, event, &pressing);
    if (limit_on_firm(world, event, &all, gain, &pressing))
        gain = try_press(world, event, &pressing);
    set_velocity(world, event, vl_add(event->at.velocity, gain));
    vl_ccd_accept_impact(world);
    return true;
}
