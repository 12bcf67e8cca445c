// Flying a block of projectiles, round by round: each round is one leg of every shot still going.
#include "base/lanes.h"
#include "geometry/advance.h"
#include "world/lifetime.h"
#include "world/projectiles/lanes.h"
#include "world/projectiles/rebound.h"
#include "world/projectiles/work.h"

// In one step. A shot at 1,000 m/s can rattle between plates 3 mm apart at 60 Hz; only one that is
// being crushed makes legs that take no time at all.
enum { MAX_LEGS = 8192, MAX_STALLS = 32 };

/// The shots that are still going.
typedef struct squad {
    vl_shot *shots[VL_BLOCK];
    uint32_t count;
} squad;

static void keep_piece(const vl_world *world, vl_crew *crew, const vl_shot *shot, double end)
{
    const uint32_t index = vl_projectile_entity(world, shot->slot);
    *vl_array_push(crew->arena, &crew->pieces) = (vl_piece){
        .arc = shot->leg.sweep.arc,
        .bias = shot->leg.bias,
        .begin = shot->now.time,
        .end = end,
        .profile = shot->profile,
        .serial = vl_entity_at(world, index)->serial,
        .id = vl_id_at(world, index),
        .legs = shot->now.legs,
        .owned = shot->now.owned,
        .live = !(shot->extras && shot->extras->step.bound),
    };
}

static void make_stop(vl_crew *crew, const vl_shot *shot, vl_stop_kind kind)
{
    vl_stop *stop = vl_array_push(crew->arena, &crew->stops);
    *stop = (vl_stop){.at = shot->now, .meeting = shot->first, .slot = shot->slot};
    stop->meeting.kind = kind;
}

/// From the grid if it is in use, and otherwise made in `spare`.
static inline const vl_obstacle *obstacle_at(const vl_world *world, uint32_t slot,
                                             vl_obstacle *spare)
{
    const vl_grid *grid = &world->projectile_work->grid;
    if (grid->in_use && slot < grid->obstacles.count) return &grid->obstacles.items[slot];
    vl_describe_obstacle(world, slot, spare);
    return spare;
}

static vl_vec3 surface_velocity(const vl_world *world, const vl_shot *shot, vl_vec3 centre)
{
    const vl_touch *touch = &shot->first.touch;
    vl_segment still;
    const vl_path path = vl_body_path(world, shot->first_slot, &still);
    return vl_segment_velocity(vl_path_segment(path, touch->time), touch->time,
                               vl_touch_point(touch, centre, shot->profile->reach));
}

/// Bounces at once, if the hit changes nothing but this shot's velocity.
VL_LANES_INLINE bool bounce_quietly(const vl_world *world, vl_crew *crew, vl_shot *shot, vl_progress *now)
{
    const vl_touch *touch = &shot->first.touch;
    vl_obstacle spare;
    const vl_obstacle *body = obstacle_at(world, shot->first_slot, &spare);
    const vl_traits *own = &shot->profile->traits, *other = &body->profile->traits;
    if (shot->extras || own->response != VL_BOUNCE || other->motion == VL_DYNAMIC ||
        ((own->listens | other->listens) & VL_LISTENS_HIT) || touch->gap < -VL_OVERLAP_SLOP)
        return false;

    const vl_vec3 surface = body->is_steady ? body->steady.velocity : surface_velocity(world, shot, now->position);
    const vl_clash clash = vl_clash_of(world, shot->profile, body->profile, touch->normal,
                                       vl_sub(now->velocity, surface));
    const vl_vec3 change = vl_bounce(&clash);
    const double parting = vl_dot(vl_add(clash.slip, change), clash.normal);
    if (parting <= VL_PARTING_SPEED) return false;

    vl_stop *bounce = vl_array_push(crew->arena, &crew->bounces);
    bounce->at = *now;
    bounce->meeting = shot->first;
    bounce->meeting.kind = VL_STOP_BOUNCE;
    bounce->slot = shot->slot;
    now->velocity = vl_add(now->velocity, change);
    now->owned = false;
    shot->parting = body->is_steady ? parting : 0;
    return true;
}

static bool is_in_bounds(vl_vec3 p)
{
    return fabs(p.x) <= VL_MAX_DISTANCE && fabs(p.y) <= VL_MAX_DISTANCE &&
           fabs(p.z) <= VL_MAX_DISTANCE;
}

static inline vl_progress progress_at_meeting(const vl_world *world, const vl_shot *shot)
{
    const vl_leg *leg = &shot->leg;
    const double t = shot->first.touch.time - shot->now.time, whole = leg->sweep.end - shot->now.time;
    const vl_progress at = {.position = vl_arc_position(&leg->sweep.arc, t),
                            .velocity = vl_sub(vl_arc_velocity(&leg->sweep.arc, t), leg->bias),
                            .time = shot->first.touch.time};
    if (shot->first.kind == VL_STOP_HIT && !shot->extras) return at;
    const vl_vec3 velocity = vl_refine_velocity(world, shot, t, at.velocity);
    if (shot->extras && whole > 0)
        shot->extras->spin = vl_lerp(shot->extras->spin, leg->after.spin, t / whole);
    return (vl_progress){.position = at.position, .velocity = velocity, .time = at.time};
}

static inline vl_progress progress_at_end(const vl_shot *shot)
{
    const vl_leg *leg = &shot->leg;
    if (shot->extras) shot->extras->spin = leg->after.spin;
    return (vl_progress){.position = leg->after.position, .velocity = leg->after.velocity, .time = leg->sweep.end};
}

/// True if the shot goes on to another leg.
VL_LANES_INLINE bool finish_leg(const vl_world *world, vl_crew *crew, vl_shot *shot)
{
    const bool met = shot->first.kind != VL_NO_STOP;
    vl_stop_kind stop = met ? shot->first.kind : shot->at_end;
    vl_progress now = met ? progress_at_meeting(world, shot) : progress_at_end(shot);
    if (world->projectile_work->tracing) keep_piece(world, crew, shot, now.time);

    const bool stalled = now.time <= shot->now.time + 1e-12 * world->dt;
    now.stalls = stalled ? shot->now.stalls + (stop == VL_STOP_HIT) : 0;
    now.legs = shot->now.legs + 1;
    now.owned = shot->now.owned;
    if (now.legs >= MAX_LEGS || now.stalls >= MAX_STALLS) stop = VL_STOP_HELD;
    if (!is_in_bounds(now.position)) stop = VL_STOP_ESCAPE;
    const bool goes_on = stop == VL_NO_STOP ? now.time < world->dt
                                            : stop == VL_STOP_HIT && bounce_quietly(world, crew, shot, &now);
    shot->now = now;
    if (goes_on) return true;
    vl_commit(world, shot->slot, &now);
    if (stop != VL_NO_STOP) make_stop(crew, shot, stop);
    return false;
}

static inline void set_chord(vl_chords *chords, uint32_t i, const vl_shot *shot, vl_vec3 origin)
{
    const vl_leg *leg = &shot->leg;
    const double duration = leg->sweep.end - shot->now.time;
    const vl_vec3 half = vl_scale(vl_sub(leg->after.position, leg->sweep.arc.position), 0.5);
    const vl_vec3 middle = vl_add(vl_sub(leg->sweep.arc.position, origin), half);
    const vl_vec3 sag = vl_arc_sag(&leg->sweep.arc, duration);
#pragma GCC unroll 3
    for (int a = 0; a < 3; a++) {
        chords->middle[a][i] = (float)vl_component(middle, a);
        chords->half[a][i] = (float)vl_component(half, a);
    }
    chords->margin[i] = (float)(shot->profile->reach + sag.x + sag.y + sag.z);
    chords->middle_time[i] = (float)(shot->now.time + duration / 2);
    chords->half_time[i] = (float)(duration / 2);
}

/// vl_plan_leg() for a shot that only falls, which after a bounce is nearly all of them.
static inline void plan_fall(const vl_world *world, vl_shot *shot)
{
    vl_leg *leg = &shot->leg;
    const vl_progress *now = &shot->now;
    const vl_vec3 pull = vl_scale(world->air.gravity, shot->profile->flyer.gravity_scale);
    const double duration = world->dt - now->time;
    vl_begin_leg(shot);
    leg->sweep.arc = (vl_arc){now->position, now->velocity, pull, VL_ZERO};
    leg->sweep.end = world->dt;
    leg->bias = VL_ZERO;
    leg->after.position =
        vl_add_scaled(now->position, vl_add_scaled(now->velocity, pull, duration / 2), duration);
    leg->after.velocity = vl_add_scaled(now->velocity, pull, duration);
}

// A leg that never turns back towards the plane that it bounced off cannot meet that body again.
static inline void plan(const vl_world *world, vl_shot *shot)
{
    if (!shot->extras && shot->expiry == INFINITY &&
        vl_flight_is_ballistic(&shot->profile->flyer, &world->air))
        plan_fall(world, shot);
    else
        vl_plan_leg(world, shot);
    if (shot->parting == 0) return;
    const vl_sweep *sweep = &shot->leg.sweep;
    const double duration = sweep->end - sweep->begin;
    if (shot->parting +
            vl_least_bend(&sweep->arc, shot->first.touch.normal, 0, duration) * duration >
        0)
        shot->clear_of = shot->first_slot;
    shot->parting = 0;
}

static void fly_squad(vl_world *world, vl_crew *crew, squad *going)
{
    vl_grid *grid = &world->projectile_work->grid;
    while (going->count > 0) {
        for (uint32_t i = 0; i < going->count; i++) {
            plan(world, going->shots[i]);
            set_chord(&crew->chords, i, going->shots[i], grid->origin);
        }
        vl_grid_search(world, grid, &crew->chords, going->count, crew->arena, &crew->candidates);
        for (uint32_t k = 0; k < crew->candidates.count; k++) {
            const vl_candidate candidate = crew->candidates.items[k];
            vl_shot *shot = going->shots[candidate.chord];
            vl_obstacle spare;
            if (candidate.body != shot->clear_of)
                vl_meet_body(world, shot, obstacle_at(world, candidate.body, &spare));
        }
        uint32_t left = 0;
        for (uint32_t i = 0; i < going->count; i++) {
            vl_shot *shot = going->shots[left] = going->shots[i];
            if (shot->extras) vl_meet_exits(world, shot);
            left += finish_leg(world, crew, shot);
        }
        going->count = left;
    }
}

static inline void take_up(vl_shot *shot, const vl_block *block, uint32_t slot)
{
    const uint32_t i = slot % VL_BLOCK;
    shot->slot = slot;
    shot->profile = block->profile[i];
    shot->extras = NULL;
    shot->now = (vl_progress){.position = vl_gather(block->position, i),
                              .velocity = vl_gather(block->velocity, i),
                              .owned = block->flags[i] & VL_OWNED};
    shot->expiry = INFINITY;
    shot->parting = 0;
    vl_begin_leg(shot);
}

static const vl_entity *take_up_alone(const vl_world *world, vl_shot *shot, uint32_t slot)
{
    const vl_entity *entity = vl_entity_at(world, vl_projectile_entity(world, slot));
    take_up(shot, vl_lane_of(world, slot).block, slot);
    shot->extras = vl_extras_of(world, slot);
    shot->expiry = vl_lifetime_end(world, entity);
    return entity;
}

static void begin_step(const vl_world *world, vl_extras *extras)
{
    extras->step.push = extras->next_push;
    extras->step.seeking = vl_id_is_set(extras->seek.target);
    extras->step.bound = extras->has_destination;
    extras->next_push = extras->lag = VL_ZERO;
    extras->rotation = vl_quat_spun(extras->rotation, extras->spin, world->dt);
    if (!vl_is_stuck(world, extras)) extras->stuck.host = VL_NO_ID;
}

/// Starts a projectile that the lanes cannot fly. False if it sits this step out.
static bool start_alone(const vl_world *world, vl_crew *crew, vl_shot *shot, uint32_t slot)
{
    vl_extras *extras = vl_extras_of(world, slot);
    const bool stuck = vl_is_stuck(world, extras);
    if (stuck) vl_follow_host(world, slot);
    const vl_entity *entity = take_up_alone(world, shot, slot);
    if (extras) begin_step(world, extras);
    vl_classify(world, slot);
    shot->now.time = vl_max(entity->started - vl_world_time(world), 0);
    if (!stuck && shot->now.time < world->dt) return true;
    if (shot->expiry < INFINITY) {
        shot->now.time = shot->expiry;
        make_stop(crew, shot, VL_STOP_EXPIRY);
    }
    return false;
}

/// The first round of one block.
typedef struct first_round {
    vl_world *world;
    vl_crew *crew;
    vl_block *block;
    uint32_t base, count; ///< The slot of its first lane, and its lanes in use.
    vl_bends bends;
    uint32_t shot_count;
    squad met, alone, idle;
} first_round;

static bool flies_alone(const first_round *round, uint32_t lane)
{
    return (round->block->flags[lane] & VL_ALONE) ||
           (round->bends.in_air && round->bends.too_curved[lane]);
}

static inline vl_shot *lane_shot(first_round *round, uint32_t lane)
{
    vl_shot *shot = &round->crew->shots[round->shot_count];
    take_up(shot, round->block, round->base + lane);
    shot->leg.sweep.arc = vl_lane_arc(round->world, round->block, &round->bends, lane);
    shot->leg.sweep.end = round->world->dt;
    shot->leg.bias = VL_ZERO;
    return shot;
}

static void meet_candidates(first_round *round)
{
    const vl_candidates *all = &round->crew->candidates;
    for (uint32_t k = 0; k < all->count; k++)
        __builtin_prefetch(&round->block->profile[all->items[k].chord]);
    for (uint32_t k = 0, next = 0; k < all->count; k = next) {
        const uint32_t lane = all->items[k].chord;
        while (next < all->count && all->items[next].chord == lane)
            next++;
        if (flies_alone(round, lane)) continue;
        vl_shot *shot = lane_shot(round, lane);
        for (vl_obstacle spare; k < next; k++)
            vl_meet_body(round->world, shot, obstacle_at(round->world, all->items[k].body, &spare));
        if (shot->first.kind == VL_NO_STOP) continue;
        round->met.shots[round->met.count++] = shot;
        round->shot_count++;
    }
}

/// Looks at each lane that has met nothing, to start it alone or to keep its piece.
static void sort_out_lanes(first_round *round)
{
    for (uint32_t lane = 0, met = 0; lane < round->count; lane++) {
        if (met < round->met.count && round->met.shots[met]->slot == round->base + lane) {
            met++;
        } else if (flies_alone(round, lane)) {
            vl_shot *shot = &round->crew->shots[round->shot_count++];
            const bool flies = start_alone(round->world, round->crew, shot, round->base + lane);
            squad *to = flies ? &round->alone : &round->idle;
            to->shots[to->count++] = shot;
        } else if (round->world->projectile_work->tracing) {
            keep_piece(round->world, round->crew, lane_shot(round, lane), round->world->dt);
        }
    }
}

static void stop_escapees(first_round *round)
{
    for (uint32_t lane = 0; lane < round->count; lane++) {
        vl_shot shot = {0};
        take_up(&shot, round->block, round->base + lane);
        shot.now.time = round->world->dt;
        if (!is_in_bounds(shot.now.position))
            make_stop(round->crew, &shot, VL_STOP_ESCAPE);
    }
}

static bool any_alone(const first_round *round)
{
    uint8_t too_curved = 0;
    for (uint32_t lane = 0; round->bends.in_air && lane < round->count; lane++)
        too_curved |= round->bends.too_curved[lane];
    return too_curved || (vl_block_flags(round->block) & VL_ALONE);
}

// Every lane is advanced as if it had met nothing. The few that did were taken up as shots before
// that, and overwrite their lanes when they finish.
void vl_fly_block(vl_world *world, vl_crew *crew, uint32_t block)
{
    const vl_projectiles *all = world->state->projectiles;
    vl_grid *grid = &world->projectile_work->grid;
    first_round round; // Not initialised as a whole, because it is large.
    round.world = world;
    round.crew = crew;
    round.block = all->blocks.items[block];
    round.base = block * VL_BLOCK;
    round.count = all->count - round.base < VL_BLOCK ? all->count - round.base : VL_BLOCK;
    round.shot_count = round.met.count = round.alone.count = round.idle.count = 0;

    vl_plan_lanes(world, round.block, round.count, grid->origin, &round.bends, &crew->chords);
    vl_grid_search(world, grid, &crew->chords, round.count, crew->arena, &crew->candidates);
    meet_candidates(&round);
    if (world->projectile_work->tracing || any_alone(&round)) sort_out_lanes(&round);
    const bool inside = vl_advance_lanes(world, round.block, round.count, &round.bends);

    for (uint32_t i = 0; i < round.idle.count; i++)
        vl_commit(world, round.idle.shots[i]->slot, &round.idle.shots[i]->now);
    squad *going = &round.alone;
    for (uint32_t i = 0; i < round.met.count; i++)
        if (finish_leg(world, crew, round.met.shots[i]))
            going->shots[going->count++] = round.met.shots[i];
    fly_squad(world, crew, going);
    if (!inside) stop_escapees(&round);
}

void vl_fly_on(vl_world *world, vl_crew *crew, uint32_t slot, const vl_progress *from)
{
    squad going;
    going.shots[0] = &crew->shots[0];
    going.count = 1;
    take_up_alone(world, going.shots[0], slot);
    going.shots[0]->now = *from;
    fly_squad(world, crew, &going);
}
