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
#include "world/projectiles/halts.h"

static const double LOWEST_HOP = 2.5e-5, HIGHEST_HOP = 4e-4; // m
static const double RECOVERY = 0.5;                          // Of its depth, in one hop.
static const double DAMPED_HOP = 1.8;    // Time constants. Past 2, a substep is not exact.
static const double DAMPED_SPEED = 2e-3; // m/s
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
    const bool is_due = next > now || all->any_gives || has_left_pressed(shot->extras);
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

/// How fast the dampers of its own joints would slow the body if it were free, 1/s.
static double damping_rate(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    const vl_mat3 inverse = vl_body_inverse_inertia(body, VL_NO_ROTATION);
    const double turning = vl_max(inverse.x.x, vl_max(inverse.y.y, inverse.z.z));
    double rate = 0;
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);) {
        vl_joint_term terms[VL_MAX_JOINT_TERMS];
        const unsigned count = vl_joint_terms(w.joint, terms);
        for (const vl_joint_term *t = terms; t < terms + count; t++)
            rate = vl_max(rate, t->damping * (vl_term_is_linear(t) ? body->inverse_mass : turning));
    }
    return rate;
}

// Hops rise as a body's paths grow many, to stay within the bound on those. But a damper must not
// stop the body within one, unless it is as good as still.
static double hop_time(const vl_world *world, const vl_support *s)
{
    if (!(s->load > 0)) return VL_LONGEST_SLIDE;
    const double rises = (double)vl_ccd_path_version(world, s->body) / PATHS_PER_RISE;
    const double time = sqrt(8 * vl_min(LOWEST_HOP * (1 + rises), HIGHEST_HOP) / s->load);
    const double rate = damping_rate(world, s->body);
    const bool is_moving = s->load > DAMPED_SPEED * rate || s->closing > DAMPED_SPEED;
    return is_moving ? vl_min(time, DAMPED_HOP / rate) : time;
}

/// It parts no faster than it came, which would make energy, unless it has sunk in.
static double parting_speed(const vl_world *world, const vl_shot_event *event, const vl_support *s,
                            double hop, double usual_hop)
{
    const vl_body_state body = vl_state_at(world, s->body, event->at.time);
    const double closing =
        vl_dot(vl_sub(vl_velocity_at(&body, event->at.position), event->at.velocity), s->normal);
    if (closing > vl_bounce_threshold(world) + 3 * s->load * usual_hop &&
        s->material.restitution > 0)
        return s->material.restitution * closing;
    if (!s->gives && !s->squeezes) return 0;
    // With nothing behind it, a shot would keep any speed that the load does not take back.
    const double lift = -RECOVERY * s->gap;
    const double recovery =
        s->squeezes ? lift / VL_LONGEST_SLIDE : vl_min(lift / usual_hop, s->load * usual_hop / 2);
    return vl_clamp(s->load * hop / 2 + recovery, 0, vl_max(closing, 0) + vl_max(recovery, 0));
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

bool vl_press(vl_world *world, const vl_shot_event *event)
{
    vl_supports all;
    vl_find_supports(world, event->slot, &event->at, &all);
    vl_extras *extras = vl_extras_of(world, event->slot);
    if (has_left_pressed(extras)) vl_end_pressing(world, extras);
    const bool is_hit = event->cast.kind == VL_SHOT_HIT;
    if (is_hit ? !is_dynamic(world, event->cast.body) && !is_squeezed(world, &event->cast, &all)
               : !all.any_gives)
        return false;
    if (is_hit) add_struck(world, event, &all);

    const double mass = vl_entity_at(world, event->entity)->archetype->mass;
    double usual_hop = VL_LONGEST_SLIDE;
    for (int i = 0; i < all.count; i++)
        usual_hop = vl_min(usual_hop, hop_time(world, &all.items[i]));
    // The last hop ends with the step, whose end is that of a substep too.
    const double rest = world->dt - event->at.time;
    const double hops = vl_max(ceil(rest / usual_hop - 1e-6), 1);
    extras->step.next_press = hops > 1 ? event->at.time + rest / hops : world->dt;
    extras->step.pressed = VL_ZERO;
    extras->step.depth = 0;
    vl_pressing pressing = {.until = all.any_gives ? extras->step.next_press : 0};
    for (const vl_support *s = all.items; s < all.items + all.count; s++) {
        vl_backing *backing = &pressing.backings[pressing.count++];
        *backing = backing_of(world, event, s);
        backing->parting = parting_speed(world, event, s, rest / hops, usual_hop);
        extras->step.depth = vl_max(extras->step.depth, -s->gap);
        if (!s->gives) continue;
        extras->step.pressed = vl_add(extras->step.pressed, s->normal);
        extras->pressed_body = vl_id_at(world, vl_body_entity(world, s->body));
    }
    if (!all.any_gives) extras->step.next_press = -1;

    const vl_projectile_impact impact = {.kind = VL_PROJECTILE_PRESSES,
                                         .body = all.items[0].body,
                                         .mass = mass,
                                         .velocity = event->at.velocity,
                                         .pressing = &pressing};
    vl_vec3 shown = event->at.velocity;
    const vl_vec3 gain = vl_ccd_try_impact(world, &impact).projectile;
    vl_set_outcome(world, event->slot, &shown, vl_add(event->at.velocity, gain));
    vl_ccd_accept_impact(world);
    return true;
}
