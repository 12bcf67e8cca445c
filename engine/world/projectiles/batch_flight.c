// Flying a block of projectiles, round by round. The first round is one segment for each of them,
// which for most is the whole step. Those whose bounce has no handler and moves no body make up the
// batch of the next round.
#include <string.h>

#include "world/bodies/bodies.h"
#include "world/projectiles/batch.h"
#include "world/projectiles/response.h"
#include "world/projectiles/work.h"

void vl_create_batches(vl_projectile_worker *worker)
{
    worker->batches = vl_arena_new(worker->arena, 2 * sizeof(vl_shot_batch));
}

/// In air, a bounce leaves its surface behind only if the new arc does not curve back to it.
static void check_clearances(const vl_world *world, vl_shot_batch *batch)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        const vl_arc arc = vl_batch_sweep(world, batch, i, true).arc;
        const double bend = vl_least_bend(&arc, batch->away[i], 0, world->dt);
        if (!(1 + bend * world->dt > 0)) batch->clear_of[i] = VL_NONE;
    }
}

static void drop_bodies_left_behind(const vl_shot_batch *batch, vl_candidates *found)
{
    vl_candidate *items = found->list.items;
    uint32_t kept = 0;
    for (uint32_t k = 0, count = found->list.count; k < count; k++) {
        const vl_candidate candidate = items[kept] = items[k];
        kept += candidate.body != batch->clear_of[candidate.lane];
    }
    found->list.count = kept;
}

/// Wakes the resting lanes that have a moving body near, and drops the candidates of all scalar
/// lanes.
static void wake_near_moving_bodies(const vl_world *world, vl_block *block, vl_candidates *found)
{
    uint32_t kept = 0;
    for (uint32_t k = 0; k < found->list.count; k++) {
        const vl_candidate candidate = found->list.items[k];
        uint8_t *flags = &block->flags[candidate.lane];
        if (!(*flags & VL_SCALAR))
            found->list.items[kept++] = candidate;
        else if ((*flags & VL_RESTING) && !vl_body_is_listed_still(world, candidate.body))
            *flags &= ~VL_RESTING;
    }
    found->list.count = kept;
}

static void find_first_hits(vl_world *world, vl_projectile_worker *worker, vl_shot_batch *batch)
{
    vl_grid *grid = &world->projectile_work->grid;
    vl_lane_set left = {{0}};
    worker->candidates.list.count = 0;
    vl_batch_plan(world, grid, batch);
    if (grid->in_use)
        vl_grid_search(grid, &batch->places, batch->count, &worker->candidates, &left);
    for (uint32_t i = 0; !grid->in_use && i < batch->count; i++)
        vl_lane_set_add(&left, i);
    vl_for_each_lane (i, &left) {
        const vl_sweep sweep = vl_batch_sweep(world, batch, i, batch->kind == VL_FLYING);
        if (!vl_batch_skips(batch, i) || (batch->block->flags[i] & VL_RESTING))
            vl_grid_search_one(world, grid, &sweep, i, &worker->candidates);
    }
    if (batch->block->any_flags & VL_SCALAR)
        wake_near_moving_bodies(world, batch->block, &worker->candidates);
    if (batch->segments > 0 && batch->kind == VL_FLYING) check_clearances(world, batch);
    if (batch->segments > 0) drop_bodies_left_behind(batch, &worker->candidates);
    vl_batch_cast(world, grid, &worker->candidates, batch);
}

static vl_vec3 surface_velocity(const vl_world *world, const vl_cast_hit *cast, vl_vec3 centre,
                                double radius)
{
    const vl_sweep_hit *hit = &cast->hit;
    vl_segment still;
    const vl_path path = vl_body_path(world, cast->body, &still);
    return vl_segment_velocity(vl_path_segment(path, hit->time), hit->time,
                               vl_sweep_hit_point(hit, centre, radius));
}

VL_LANES_INLINE bool keeps_only_bounces(const vl_world *world, const vl_shot_batch *batch,
                                        uint32_t i)
{
    const vl_projectile_work *work = world->projectile_work;
    return work->retracing && work->undisturbed && vl_can_retrace(batch->block->flags[i]);
}

static void record_lane(const vl_world *world, vl_projectile_worker *worker,
                        const vl_shot_batch *batch, uint32_t i)
{
    vl_shot shot;
    vl_batch_shot(world, batch, i, &shot);
    const double end = vl_lane_set_has(&batch->has_hit, i) ? batch->first[i].hit.time : world->dt;
    vl_flown_segment *flown = vl_record_flown(world, worker, &shot, end);
    flown->is_first = batch->segments == 0;
    flown->follows_bounce = batch->segments > 0;
}

/// Puts a lane that has bounced into the next batch.
VL_LANES_INLINE void fly_next(const vl_world *world, const vl_shot_batch *batch, uint32_t i,
                              const vl_progress *from, vl_shot_batch *next)
{
    const vl_block *block = batch->block;
    VL_ASSERT(next->count < batch->count);
    const uint32_t k = next->count++;
    vl_scatter(next->spare.position, k, from->position);
    vl_scatter(next->spare.velocity, k, from->velocity);
    next->spare.gravity_scale[k] = block->gravity_scale[i & batch->own];
    next->spare.radius[k] = block->radius[i & batch->own];
    next->spare.flags[k] = block->flags[i] & ~VL_OWNED;
    next->spare.archetype[k] = block->archetype[i & batch->own];
    next->duration[k] = world->dt - from->time;
    next->home_lane[k] = vl_batch_slot(batch, i) % VL_BLOCK;
}

/// Bounces a lane at once, if its hit changes nothing but its own velocity.
VL_LANES_INLINE bool bounce_in_batch(const vl_world *world, vl_projectile_worker *worker,
                                     const vl_shot_batch *batch, uint32_t i, vl_shot_batch *next)
{
    const vl_cast_hit *cast = &batch->first[i];
    const vl_sweep_hit *hit = &cast->hit;
    const vl_archetype *archetype = batch->block->archetype[i & batch->own];
    if (cast->kind != VL_SHOT_HIT || archetype->properties.response != VL_BOUNCE) return false;
    vl_obstacle spare;
    const vl_obstacle *body =
        vl_obstacle_at(world, &world->projectile_work->grid, cast->body, &spare);

    const vl_sweep sweep = vl_batch_sweep(world, batch, i, batch->kind == VL_FLYING);
    const double t = hit->time - sweep.begin;
    if (!body->ignores_hits || (archetype->properties.listens & VL_LISTENS_HIT) || !(t > 0) ||
        hit->gap < -VL_OVERLAP_SLOP || next->segments == VL_MAX_SHOT_SEGMENTS)
        return false;

    vl_progress at = {vl_arc_position(&sweep.arc, t),
                      vl_arc_velocity(&sweep.arc, t),
                      hit->time,
                      next->segments,
                      0,
                      batch->block->flags[i] & VL_OWNED};
    const bool is_uniform = body->is_linear || body->is_terrain;
    const vl_vec3 surface =
        is_uniform ? body->velocity : surface_velocity(world, cast, at.position, sweep.radius);
    const vl_material material =
        world->state->contact_rules.count > 0
            ? vl_world_mix(world, &archetype->properties, &body->archetype->properties)
            : vl_default_mix(archetype->properties.material,
                             (vl_material){body->friction, body->restitution, 0});
    const vl_hit_contact contact = vl_static_hit_contact(world, archetype->mass, material,
                                                         hit->normal, vl_sub(at.velocity, surface));
    const vl_vec3 change = vl_bounce_change(&contact);
    const double parting = vl_dot(vl_add(contact.slip, change), contact.normal);
    if (parting <= VL_PARTING_SPEED) return false;

    if (keeps_only_bounces(world, batch, i))
        *vl_array_push(worker->arena, &worker->past_bounces) = (vl_past_bounce){
            at.velocity, at.time, .entity = vl_projectile_entity(world, vl_batch_slot(batch, i))};
    if (world->projectile_work->undisturbed && at.time > worker->watched_until) {
        worker->sure_bounces++;
    } else {
        vl_shot_event *bounce = vl_array_push(worker->arena, &worker->bounces);
        const uint32_t slot = vl_batch_slot(batch, i);
        *bounce = (vl_shot_event){at, *cast, slot, .entity = vl_projectile_entity(world, slot)};
        bounce->cast.kind = VL_SHOT_BOUNCE;
    }
    at.velocity = vl_add(at.velocity, change);
    // A segment that never turns back towards the plane that it bounced off cannot hit that convex
    // body, or that triangle, again.
    const bool in_air = batch->kind == VL_FLYING;
    const double pull = vl_dot(sweep.arc.acceleration, contact.normal);
    const bool clear = is_uniform && (in_air || parting + pull * world->dt > 0);
    next->clear_of[next->count] =
        clear ? cast->body + (body->is_terrain ? VL_ONE_TRIANGLE : 0) : VL_NONE;
    next->clear_triangle[next->count] = hit->part;
    if (in_air) next->away[next->count] = vl_scale(contact.normal, 1 / parting);
    fly_next(world, batch, i, &at, next);
    return true;
}

static void queue_lane_event(const vl_world *world, vl_projectile_worker *worker,
                             vl_shot_batch *batch, uint32_t i)
{
    if (keeps_only_bounces(world, batch, i)) record_lane(world, worker, batch, i);
    vl_shot shot;
    vl_batch_shot(world, batch, i, &shot);
    shot.first = batch->first[i];
    shot.now = vl_progress_at_hit(world, &shot);
    shot.now.segments++;
    vl_queue_shot_event(world, worker, &shot,
                        shot.now.segments >= VL_MAX_SHOT_SEGMENTS ? VL_SHOT_HELD : shot.first.kind);
    batch->duration[i] = 0;
}

VL_LANES_INLINE void respond_lanes(const vl_world *world, vl_projectile_worker *worker,
                                   vl_shot_batch *batch, vl_shot_batch *next)
{
    vl_for_each_lane (i, &batch->has_hit) {
        vl_batch_fetch_upcoming(batch, 2);
        if (!bounce_in_batch(world, worker, batch, i, next))
            queue_lane_event(world, worker, batch, i);
    }
}

VL_LANES_DISPATCH(respond, respond_lanes,
                  (const vl_world *world, vl_projectile_worker *worker, vl_shot_batch *batch,
                   vl_shot_batch *next),
                  (world, worker, batch, next))

static void record_flown(const vl_world *world, vl_projectile_worker *worker,
                         const vl_shot_batch *batch)
{
    const vl_projectile_work *work = world->projectile_work;
    const bool skips_hits = work->retracing && work->undisturbed;
    const bool skips_misses = skips_hits || (work->retracing && batch->segments == 0);
    vl_lane_set wanted = skips_hits ? (vl_lane_set){{0}} : batch->has_hit;
    const bool is_all_retraced =
        skips_misses && !(batch->block->any_flags & (VL_IN_AIR | VL_TRACED));
    for (uint32_t first = 0; first < batch->count && !is_all_retraced; first += 8) {
        uint64_t eight;
        memcpy(&eight, &batch->block->flags[first], sizeof eight);
        if (skips_misses && !(eight & 0x0101010101010101U * (VL_IN_AIR | VL_TRACED))) continue;
        for (uint32_t i = first; i < first + 8 && i < batch->count; i++)
            if (!skips_misses || !vl_can_retrace(batch->block->flags[i]))
                vl_lane_set_add(&wanted, i);
    }
    vl_for_each_lane (i, &wanted) {
        if (!vl_batch_skips(batch, i)) record_lane(world, worker, batch, i);
    }
}

/// A lane's entity and extras lie anywhere in memory.
VL_LANES_INLINE void fetch_lane(const vl_world *world, const vl_block *block, uint32_t i)
{
    if ((block->flags[i] & (VL_SCALAR | VL_RESTING)) != VL_SCALAR) return;
    __builtin_prefetch(vl_entity_at(world, block->entity[i]));
    if (block->extras[i]) vl_prefetch(block->extras[i], sizeof(vl_extras));
}

/// Gives the lanes that the batch skips to the scalar path, and adds them to `done`.
static void fly_skipped(vl_world *world, vl_projectile_worker *worker, vl_shot_batch *batch,
                        vl_lane_set *done)
{
    enum { AHEAD = 4 };
    const bool too_curved = batch->kind == VL_FLYING && memchr(batch->too_curved, 1, batch->count);
    if (!too_curved && !(batch->block->any_flags & VL_SCALAR)) return;
    for (uint32_t i = 0; i < batch->count; i++) {
        if (i + AHEAD < batch->count) fetch_lane(world, batch->block, i + AHEAD);
        if (!vl_batch_skips(batch, i)) continue;
        if (batch->segments == 0) {
            if (!(batch->block->flags[i] & VL_RESTING))
                vl_fly_scalar(world, worker, batch->base + i);
        } else {
            vl_shot shot;
            vl_batch_shot(world, batch, i, &shot);
            vl_fly_on(world, worker, shot.slot, &shot.now);
        }
        batch->duration[i] = 0;
        vl_lane_set_add(done, i);
    }
}

static void write_back(const vl_world *world, const vl_shot_batch *batch, const vl_lane_set *done)
{
    vl_block *home = vl_lane_of(world, batch->base).block;
    for (uint32_t i = 0; i < batch->count; i++) {
        if (vl_lane_set_has(done, i)) continue;
        vl_scatter(home->position, batch->home_lane[i], vl_gather(batch->spare.position, i));
        vl_scatter(home->velocity, batch->home_lane[i], vl_gather(batch->spare.velocity, i));
        home->flags[batch->home_lane[i]] = batch->spare.flags[i];
    }
}

static void queue_escapes(const vl_world *world, vl_projectile_worker *worker,
                          const vl_shot_batch *batch, const vl_lane_set *done)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        vl_shot shot;
        vl_batch_shot(world, batch, i, &shot);
        shot.now.time = world->dt;
        if (!vl_lane_set_has(done, i) && !vl_is_in_bounds(shot.now.position))
            vl_queue_shot_event(world, worker, &shot, VL_SHOT_ESCAPE);
    }
}

static void fly_round(vl_world *world, vl_projectile_worker *worker, vl_shot_batch *batch,
                      vl_shot_batch *next)
{
    next->block = &next->spare;
    next->spare.alike = batch->block->alike;
    next->spare.any_flags = batch->block->any_flags & ~VL_SCALAR;
    next->count = 0;
    next->base = batch->base;
    next->segments = batch->segments + 1;
    next->fetched = SIZE_MAX;
    find_first_hits(world, worker, batch);
    const vl_projectile_work *work = world->projectile_work;
    if (work->recording || (batch->segments > 0 && !work->undisturbed))
        record_flown(world, worker, batch);
    vl_lane_set done = batch->has_hit;
    fly_skipped(world, worker, batch, &done);
    respond(world, worker, batch, next);
    const bool inside = vl_batch_advance(world, batch);
    if (batch->segments > 0) write_back(world, batch, &done);
    if (!inside) queue_escapes(world, worker, batch, &done);
}

void vl_fly_block(vl_world *world, vl_projectile_worker *worker, uint32_t block)
{
    const vl_projectiles *all = world->state->projectiles;
    vl_shot_batch *first = &worker->batches[0];
    first->block = all->blocks.items[block];
    first->base = block * VL_BLOCK;
    first->count = vl_lanes_in_use(world, first->base);
    first->segments = 0;
    first->upcoming = all->blocks.items[block + 1 < all->blocks.count ? block + 1 : block];
    first->fetched = 0;
    // When all are alike, this is as much of these rows as is read.
    __builtin_prefetch(first->upcoming->gravity_scale);
    __builtin_prefetch(first->upcoming->radius);
    __builtin_prefetch(first->upcoming->archetype);
    __builtin_prefetch(&first->upcoming->alike);
    if (world->projectile_work->retracing)
        vl_prefetch(first->upcoming->entity, sizeof first->upcoming->entity);
    const double dt = world->dt;
#pragma GCC unroll 16
    for (size_t i = 0; i < VL_BLOCK; i++)
        first->duration[i] = dt;
    for (int current = 0; worker->batches[current].count > 0; current = !current)
        fly_round(world, worker, &worker->batches[current], &worker->batches[!current]);
}
