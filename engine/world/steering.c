// Motion is judged from positions at the start of ticks. Unlike velocities, those do not depend on
// whether a script has yet had its turn in this tick. Four of them give two accelerations: one to
// go on with, and one to tell whether it is steady.
#include "world/steering.h"

#include "world/bodies/body.h"
#include "world/ccd/present.h"
#include "world/entity.h"

/// s between coarse samples, over which the solver's jitter evens out.
#define COARSE_PERIOD (1.0 / 15)
/// 1/s: the share of itself by which an acceleration may change in a second, and be steady.
#define EXACT_DRIFT 1e-3
#define FINE_DRIFT 0.5
#define COARSE_DRIFT 2.0
/// m/s^2. Less than this is uniform motion.
#define LEAST_ACCELERATION 1e-4

typedef struct samples {
    vl_vec3 points[4]; ///< The latest first.
    uint64_t tick;     ///< Of the latest.
    uint32_t count;
    uint32_t steady_count; ///< How many of the latest samples fit a steady motion.
} samples;

typedef struct track {
    vl_id id;
    uint8_t steered, next_steered; ///< Sets of vl_steer, for the last tick and the coming one.
    bool push_changed;
    vl_vec3 push, next_push;
    samples fine;   ///< At each tick, while it is steered.
    samples coarse; ///< About every COARSE_PERIOD.
} track;

typedef struct vl_tracks {
    vl_array(track) all;
    vl_indices by_entity; ///< Good only if that track has the entity's id.
} vl_tracks;

void vl_steering_create(vl_world *world)
{
    world->state->tracks = vl_arena_new(world->arena, sizeof(vl_tracks));
}

static track *find_track(const vl_world *world, vl_id id)
{
    const vl_tracks *tracks = world->state->tracks;
    const uint32_t i = id.index < tracks->by_entity.count ? tracks->by_entity.items[id.index] : 0;
    return i < tracks->all.count && vl_id_equal(tracks->all.items[i].id, id) ? &tracks->all.items[i]
                                                                             : NULL;
}

static track *need_track(vl_world *world, vl_id id)
{
    vl_tracks *tracks = world->state->tracks;
    track *found = find_track(world, id);
    if (found) return found;
    while (tracks->by_entity.count <= id.index)
        *vl_array_push(world->arena, &tracks->by_entity) = VL_NONE;
    tracks->by_entity.items[id.index] = tracks->all.count;
    found = vl_array_push(world->arena, &tracks->all);
    *found = (track){.id = id};
    return found;
}

void vl_steering_note(vl_world *world, vl_id id, vl_steer how, vl_vec3 push)
{
    track *t = need_track(world, id);
    t->next_steered |= how;
    t->next_push = vl_add(t->next_push, push);
}

static vl_vec3 centre_of(const vl_world *world, vl_id id)
{
    const vl_entity *entity = vl_entity_at(world, id.index);
    return vl_is_projectile(entity) ? vl_entity_position(world, id)
                                    : vl_body_centre(world, entity->slot);
}

static uint64_t coarse_ticks(const vl_world *world)
{
    return (uint64_t)ceil(COARSE_PERIOD / vl_tick_length(world) - 1e-9);
}

/// The mean velocities between the samples, and the accelerations between those.
typedef struct differences {
    vl_vec3 velocity[3], acceleration[2];
} differences;

static inline vl_vec3 rate(vl_vec3 after, vl_vec3 before, double period)
{
    return vl_scale(vl_sub(after, before), 1 / period);
}

static inline differences differences_of(const samples *s, double period)
{
    const vl_vec3 v0 = rate(s->points[0], s->points[1], period);
    const vl_vec3 v1 = rate(s->points[1], s->points[2], period);
    const vl_vec3 v2 = rate(s->points[2], s->points[3], period);
    return (differences){{v0, v1, v2}, {rate(v0, v1, period), rate(v1, v2, period)}};
}

typedef enum pattern {
    UNSTEADY,
    UNIFORM,
    EXACT,    ///< The acceleration keeps its size, and turns steadily: a parabola, circle or helix.
    CORNERING ///< The velocity turns steadily, and its size changes steadily.
} pattern;

static inline pattern pattern_of(const differences *d, double period, double drift)
{
    const double size = vl_length(d->acceleration[0]), before = vl_length(d->acceleration[1]);
    if (vl_max(size, before) < LEAST_ACCELERATION) return UNIFORM;
    if (fabs(size - before) <= EXACT_DRIFT * period * size &&
        vl_distance(d->acceleration[0], d->acceleration[1]) <= size / 2)
        return EXACT;
    const double speeds[3] = {vl_length(d->velocity[0]), vl_length(d->velocity[1]),
                              vl_length(d->velocity[2])};
    if (!(speeds[0] * speeds[1] * speeds[2] > 0)) return UNSTEADY;
    const double sideways =
        vl_distance(vl_scale(vl_cross(d->velocity[1], d->velocity[0]), 1 / speeds[0]),
                    vl_scale(vl_cross(d->velocity[2], d->velocity[1]), 1 / speeds[2]));
    const double forwards = fabs(speeds[0] - 2 * speeds[1] + speeds[2]);
    return sideways + forwards <= drift * period * period * size &&
                   vl_dot(d->velocity[0], d->velocity[1]) > 0
               ? CORNERING
               : UNSTEADY;
}

static void add_sample(const vl_world *world, samples *s, vl_vec3 point, uint64_t ticks,
                       double drift)
{
    if (s->tick + ticks != world->state->tick) s->count = 0;
    s->points[3] = s->points[2];
    s->points[2] = s->points[1];
    s->points[1] = s->points[0];
    s->points[0] = point;
    s->tick = world->state->tick;
    s->count += s->count < 4;
    const double period = (double)ticks * vl_tick_length(world);
    const differences d = differences_of(s, period);
    const bool is_steady = s->count == 4 && pattern_of(&d, period, drift) != UNSTEADY;
    s->steady_count = is_steady ? (s->steady_count ? s->steady_count + 1 : 4) : 0;
}

static void add_coarse_sample(const vl_world *world, track *t)
{
    if (t->coarse.count == 0 || t->coarse.tick != world->state->tick)
        add_sample(world, &t->coarse, centre_of(world, t->id), coarse_ticks(world), COARSE_DRIFT);
}

static void sample_jointed_bodies(vl_world *world)
{
    const vl_body_lists lists = vl_bodies_list(world);
    for (uint32_t i = 0; i < lists.moving_count; i++) {
        const vl_body *body = vl_body_at(world, lists.moving[i]);
        if (body->first_joint != VL_NONE || vl_body_parent(world, body->slot, NULL) != VL_NONE)
            add_coarse_sample(world, need_track(world, vl_id_at(world, body->entity)));
    }
}

/// False once there is no more to follow.
static bool step_track(const vl_world *world, track *t, bool is_coarse)
{
    if (!vl_entity_alive(world, t->id)) return false;
    if (!t->next_steered && !t->steered)
        return t->coarse.count > 0 && t->coarse.tick + coarse_ticks(world) > world->state->tick;
    t->push_changed = t->steered && vl_distance(t->push, t->next_push) > LEAST_ACCELERATION / 100;
    t->steered = t->next_steered;
    t->push = t->next_push;
    t->next_steered = 0;
    t->next_push = VL_ZERO;
    t->fine.steady_count *= t->steered != 0;
    if (t->steered) add_sample(world, &t->fine, centre_of(world, t->id), 1, FINE_DRIFT);
    if (t->steered && is_coarse) add_coarse_sample(world, t);
    return true;
}

void vl_steering_step(vl_world *world)
{
    vl_tracks *tracks = world->state->tracks;
    const bool is_coarse = world->state->tick % coarse_ticks(world) == 0;
    if (is_coarse) sample_jointed_bodies(world);
    for (uint32_t i = tracks->all.count; i-- > 0;) {
        if (step_track(world, &tracks->all.items[i], is_coarse)) continue;
        vl_array_swap_remove(&tracks->all, i);
        if (i < tracks->all.count && vl_entity_alive(world, tracks->all.items[i].id))
            tracks->by_entity.items[tracks->all.items[i].id.index] = i;
    }
}

/// The rate of turn that takes one direction to the other in `period`. `chord` gets the ratio of a
/// chord to its arc over that angle, by which a finite difference falls short.
static vl_vec3 turn_between(vl_vec3 from, vl_vec3 to, double period, double *chord)
{
    const vl_vec3 axis = vl_cross(from, to);
    const double angle = vl_atan2(vl_length(axis), vl_dot(from, to));
    *chord = angle > 1e-6 ? vl_sin(angle / 2) / (angle / 2) : 1;
    return vl_scale(vl_direction_or(axis, VL_ZERO), angle / period);
}

/// The motion as of one sample before the latest.
static vl_turning fit_exact(const samples *s, const differences *d, double period)
{
    double chord;
    const vl_vec3 turn = turn_between(d->acceleration[1], d->acceleration[0], period, &chord);
    const vl_vec3 acceleration = vl_scale(d->acceleration[0], 1 / (chord * chord));
    // From rest it would get this far. The rest of the way is its velocity's doing.
    const vl_turning from_rest = {.turn = turn, .acceleration = acceleration};
    const vl_vec3 velocity =
        vl_add_scaled(d->velocity[0], vl_turning_after(&from_rest, period).position, -1 / period);
    return (vl_turning){s->points[1], velocity, turn,
                        vl_sub(acceleration, vl_cross(turn, velocity)), VL_ZERO};
}

/// Likewise.
static vl_turning fit_cornering(const samples *s, const differences *d, double period)
{
    double chord;
    const vl_vec3 turn = turn_between(d->velocity[1], d->velocity[0], period, &chord);
    const double speed = vl_length(d->velocity[0]), before = vl_length(d->velocity[1]);
    const vl_vec3 heading = vl_direction_or(
        vl_add_scaled(vl_scale(d->velocity[0], 1 / speed), d->velocity[1], 1 / before), VL_ZERO);
    return (vl_turning){s->points[1], vl_scale(heading, (speed + before) / (2 * chord)), turn,
                        VL_ZERO, vl_scale(heading, (speed - before) / (period * chord))};
}

/// Extrapolates the samples to now. False unless they are steady, and the entity still keeps to
/// them.
static bool extrapolate(const vl_world *world, const track *t, const samples *s, double now,
                        double steady_for, vl_turning *motion)
{
    const bool is_fine = s == &t->fine, is_placed = t->steered & VL_STEERED_BY_POSITION;
    const double dt = vl_tick_length(world),
                 period = is_fine ? dt : (double)coarse_ticks(world) * dt;
    if (s->steady_count == 0) return false;
    const differences d = differences_of(s, period);
    const pattern found = pattern_of(&d, period, is_fine ? FINE_DRIFT : COARSE_DRIFT);
    const double age = now - (double)s->tick * dt;
    if (found != UNIFORM && (s->steady_count - 1) * period + age < steady_for - 1e-9) return false;
    *motion = found == UNIFORM ? (vl_turning){s->points[1], .velocity = d.velocity[0]}
              : found == EXACT ? fit_exact(s, &d, period)
                               : fit_cornering(s, &d, period);
    *motion = vl_turning_after(motion, period + age);

    // Its velocity may be that of the last tick or of the next, and gravity may have had a tick's
    // worth of it. Anything more is a change of course.
    const vl_vec3 position = centre_of(world, t->id),
                  velocity = vl_entity_centre_velocity(world, t->id);
    const bool falls = vl_entity_properties(world, t->id)->motion >= VL_DYNAMIC;
    const double speed = vl_length(motion->velocity);
    const double slack =
        (vl_length(d.acceleration[0]) + (falls ? vl_length(world->air.gravity) : 0)) *
        (is_fine ? dt : period);
    if (vl_distance(position, motion->position) > 1.5 * (speed + slack) * dt) return false;
    if (is_placed) return true;
    if (vl_distance(velocity, motion->velocity) > slack) return false;
    motion->position = position;
    return true;
}

vl_observed_motion vl_observe_motion(const vl_world *world, vl_id id, double now, double steady_for)
{
    const track *t = find_track(world, id);
    if (!t) return (vl_observed_motion){0};
    vl_observed_motion observed = {
        .push = t->steered & VL_STEERED_BY_FORCE ? t->push : t->next_push,
        .by_constant_force =
            !((t->steered | t->next_steered) & ~VL_STEERED_BY_FORCE) && !t->push_changed,
    };
    observed.is_steady = extrapolate(world, t, &t->fine, now, steady_for, &observed.motion) ||
                         extrapolate(world, t, &t->coarse, now, steady_for, &observed.motion);
    return observed;
}
