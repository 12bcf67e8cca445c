// How bodies begin and end a step. Workers do what concerns one body alone. Whatever writes to a
// shared list is deferred to one thread, which does it in a fixed order.
#include "world/bodies/attachments.h"
#include "world/bodies/broad_phase.h"
#include "world/bodies/free_flight.h"
#include "world/ccd/toi_events.h"
#include "world/core/events.h"
#include "world/islands/island_search.h"
#include "world/islands/loan_slips.h"
#include "world/solver/solver.h"
#include "world/step.h"

enum { GRAIN = 64, AHEAD = 2 };
enum deferred_work {
    NEW_FAT_AABB = 1,
    JOINTED = 2,
    IDLE = 4,
    OUT_OF_BOUNDS = 8,
    MOVED = 16,
    SLEEPY = 32,
    KINEMATIC = 64,
    ESCAPED = 128,   ///< Its path leaves its fat AABB, or has yet to be stored and may.
    CCD_QUERY = 256, ///< It may have a TOI event.
    REVISITED = 512,
};

// How long a body that has stopped stays on the moving list, in case it starts again.
static const float IDLE_SECONDS = 0.5F;

void vl_bodies_create(vl_world *world)
{
    vl_bodies *bodies = world->state->bodies = vl_arena_new(world->arena, sizeof *bodies);
    bodies->contacts = vl_arena_new(world->arena, sizeof(vl_contacts));
    bodies->joints = vl_arena_new(world->arena, sizeof(vl_joints));
    bodies->joints->lightest_knot = bodies->joints->thinnest_knot = INFINITY;
    bodies->joints->net_bounds = VL_EMPTY_AABB;
    bodies->sensors = vl_arena_new(world->arena, sizeof(vl_sensors));
    bodies->attachments = vl_arena_new(world->arena, sizeof(vl_attachments));
    bodies->smallest_extent = INFINITY;
    vl_body_work *work = world->body_work = vl_arena_new(world->scratch, sizeof *work);
    work->narrow_phase = vl_arena_new(world->scratch, sizeof(vl_narrow_phase));
    work->solver = vl_arena_new(world->scratch, sizeof(vl_solver));
    work->solver->world = world;
    work->flights = vl_arena_new(world->scratch, VL_MAX_WORKERS * sizeof(vl_worker_flights));
    work->island_search = vl_arena_new(world->scratch, sizeof(vl_island_search));
    vl_island_workers_create(world);
    vl_broad_phase_create(world);
    vl_ccd_create(world);
}

void vl_bodies_restored(vl_world *world)
{
    vl_broad_phase_reset(world);
}

static bool overlaps_owner(const vl_world *world, const vl_body *body)
{
    if (!vl_entity_alive(world, body->owner)) return false;
    const vl_entity *entity = vl_entity_at(world, body->owner.index);
    if (vl_is_projectile(entity)) return false;
    const vl_body *owner = vl_body_at(world, entity->slot);
    // Only a dynamic body is sure not to be a mesh, and without one the two cannot collide.
    const vl_body *a = body->motion == VL_DYNAMIC ? body : owner, *b = a == body ? owner : body;
    vl_gap gap;
    return a->motion == VL_DYNAMIC &&
           vl_shapes_gap(&a->shape, a->pose, &b->shape, b->pose, VL_PART_GAP, &gap);
}

static void release_from_owners(vl_world *world)
{
    vl_indices *leaving = &world->state->bodies->leaving;
    for (uint32_t i = leaving->count; i-- > 0;) {
        vl_body *body = vl_body_at(world, leaving->items[i]);
        if (body->leaving_owner && overlaps_owner(world, body)) continue;
        body->leaving_owner = false;
        vl_buffer_move(world, leaving->items[i]);
        vl_array_swap_remove(leaving, i);
    }
}

static unsigned out_of_bounds(const vl_body *body)
{
    const vl_vec3 at = vl_abs(body->pose.position);
    return vl_max(at.x, vl_max(at.y, at.z)) > VL_MAX_DISTANCE ? OUT_OF_BOUNDS : 0;
}

// Where a dynamic body is likely to go in this step. Motion past its own size is left to CCD, but
// what meets a net must have its contacts beforehand.
static vl_aabb predicted_bounds(const vl_world *world, const vl_body *body,
                                const vl_start_state *start_state)
{
    const double dt = world->dt;
    const bool may_be_caught = vl_has_had_net(world) && !vl_is_in_net(body);
    const double most = vl_max(2 * body->max_extent, may_be_caught ? VL_FASTEST_CATCH * dt : 0);
    const vl_vec3 fall = vl_scale(world->air.gravity, body->gravity_scale * dt);
    vl_vec3 step = vl_scale(vl_add(body->velocity, fall), dt);
    if (vl_dot(step, step) > most * most) step = vl_scale(step, most / vl_length(step));
    const vl_aabb now = vl_box_of(body), next = {vl_add(now.low, step), vl_add(now.high, step)};
    const double turning = vl_min(start_state->turning, body->angular_extent / 2);
    return vl_aabb_grown(vl_aabb_union(now, next), VL_PART_GAP + turning + vl_knot_leeway(body));
}

static unsigned fit_fat_aabb(const vl_world *world, vl_body *body, vl_start_state *start_state,
                             const vl_aabb *needed)
{
    if (vl_fat_aabb_fits(body, needed)) return 0;
    body->fat_aabb = vl_fat_aabb_for(body, *needed, world->dt);
    start_state->moved = true;
    return NEW_FAT_AABB | (vl_mark_moved(world, body) ? MOVED : 0);
}

static unsigned begin_body(vl_world *world, vl_body *body)
{
    vl_start_state *start_state = vl_body_record_start(world, body);
    body->first_segment = body->list_index;
    body->segment_count = 0;
    body->segment_capacity = 1;
    body->solver.constrained = body->solver.welded = false;
    body->ccd.needed = false;
    if (body->shaken > 0) body->shaken -= (float)world->dt;
    body->solver.depenetration -= body->solver.depenetration > 0;
    body->bounds = vl_box_of(body);
    if (!start_state->active) {
        body->sleep.time += (float)world->dt;
        return body->sleep.time > IDLE_SECONDS ? IDLE : 0;
    }
    const unsigned deferred = body->first_joint != VL_NONE ? JOINTED : 0;
    if (start_state->awake) {
        body->solver.island = body->solver.island == VL_IN_ISLAND ? VL_LEFT_ISLAND : VL_SOFT;
        const vl_aabb needed = predicted_bounds(world, body, start_state);
        return deferred | fit_fat_aabb(world, body, start_state, &needed);
    }
    body->sleep.time = 0;
    body->travelled += start_state->travel;
    vl_body_move_kinematic(world, body);
    return deferred | out_of_bounds(body) |
           (world->state->bodies->dynamic_count > 0 ? KINEMATIC : 0) |
           fit_fat_aabb(world, body, start_state, &body->bounds);
}

static void begin_bodies(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    vl_world *world = context;
    const vl_body_work *work = world->body_work;
    for (uint32_t i = begin; i < end; i++) {
        if (i + AHEAD < end)
            vl_prefetch_to_write(&work->start_states.items[i + AHEAD], sizeof(vl_start_state));
        vl_body *body = vl_body_in_list(world, &world->state->bodies->moving, i);
        work->deferred.items[i] = begin_body(world, body);
    }
}

// Doing this twice overstates `travelled`, which only makes a contact be rechecked sooner.
static unsigned end_body(const vl_world *world, vl_body *body)
{
    const vl_body_state start = vl_body_start(world, body->slot);
    body->travelled += vl_distance_gone(body, &start);
    return vl_body_check_rest(world, body) ? SLEEPY : 0;
}

static bool has_load(const vl_body *body)
{
    return !vl_is_zero(body->force) || !vl_is_zero(body->torque);
}

// Most bodies keep this path, and so end their step here, while they are in the cache.
static unsigned make_path(vl_world *world, vl_body *body, int worker)
{
    if (!vl_body_is_awake(body)) return vl_ccd_needs_query(world, body) ? CCD_QUERY : 0;
    const vl_solver *solver = world->body_work->solver;
    const uint32_t index = body->list_index + 1;
    const vl_island_search *search = world->body_work->island_search;
    body->solver.in_pile =
        body->solver.island < VL_EMBEDDED && (search->settings.items[index] & VL_IN_PILE);
    body->solver.jolted = solver->rigid.jolts > 0 && search->groups.items[index] == VL_RIGID_GROUP;
    const bool stored =
        !body->solver.constrained &&
        (vl_solver_has_moved(solver, index) ? vl_solver_store_body(solver, index, worker)
                                            : vl_fly_free_body(world, body, worker));
    body->sleep.time += (float)world->dt;
    // CCD may need its force and torque again. Only the presses to come show if a shaken one rests.
    body->ccd.revisit = !stored || out_of_bounds(body) || has_load(body) || body->shaken > 0;
    const unsigned deferred = body->ccd.revisit ? REVISITED : end_body(world, body);
    if (!stored) return deferred | ESCAPED | CCD_QUERY;
    return deferred | (body->proxy.escaped ? ESCAPED : 0) |
           (vl_ccd_needs_query(world, body) ? CCD_QUERY : 0);
}

static void make_paths(void *context, uint32_t begin, uint32_t end, int worker)
{
    vl_world *world = context;
    for (uint32_t i = begin; i < end; i++) {
        if (i + AHEAD < end) {
            vl_prefetch(&world->body_work->start_states.items[i + AHEAD], sizeof(vl_start_state));
            vl_prefetch_to_write(&world->state->bodies->segments.items[i + AHEAD],
                                 sizeof(vl_segment));
        }
        world->body_work->deferred.items[i] =
            make_path(world, vl_body_in_list(world, &world->state->bodies->moving, i), worker);
    }
}

// For those whose paths changed after they were made, or that had more to be done.
static void revisit_bodies(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    const vl_world *world = context;
    vl_body_work *work = world->body_work;
    for (uint32_t i = begin; i < end; i++) {
        vl_body *body = vl_body_in_list(world, &work->revisited, i);
        body->ccd.revisit = false;
        if (vl_is_last_step(world)) body->force = body->torque = VL_ZERO;
        if (has_load(body)) body->sleep.time = 0;
        work->deferred.items[i] = out_of_bounds(body) | end_body(world, body);
    }
}

// Runs the task on the workers, and then its deferred work. Returns the union of all the flags.
static unsigned for_each_body(vl_world *world, const vl_indices *list, vl_task *task)
{
    vl_body_work *work = world->body_work;
    vl_array_resize(world->scratch, &work->deferred, list->count);
    vl_pool_run(world->pool, list->count, GRAIN, task, world);
    unsigned all = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const unsigned deferred = work->deferred.items[i];
        if (deferred == 0) continue;
        all |= deferred;
        const uint32_t slot = list->items[i];
        if (deferred & NEW_FAT_AABB) vl_proxy_invalidate(world, slot);
        if (deferred & MOVED)
            *vl_array_push(world->arena, &world->state->bodies->move_buffer) = slot;
        if (deferred & ESCAPED) *vl_array_push(world->scratch, &work->escaped) = slot;
        if (deferred & CCD_QUERY) *vl_array_push(world->scratch, &work->ccd_queried) = slot;
        if (deferred & REVISITED) *vl_array_push(world->scratch, &work->revisited) = slot;
        if (deferred & JOINTED) *vl_array_push(world->scratch, &work->jointed) = slot;
        if (deferred & KINEMATIC) *vl_array_push(world->scratch, &work->kinematic) = slot;
        if (deferred & IDLE) *vl_array_push(world->scratch, &work->idle) = slot;
        if (deferred & OUT_OF_BOUNDS)
            vl_report_ending(world, vl_id_at(world, vl_body_entity(world, slot)), world->dt,
                             VL_ENDED_OUT_OF_BOUNDS);
    }
    return all;
}

// A kinematic body that moves drags along whatever is jointed to it.
static void wake_dragged_bodies(vl_world *world)
{
    const uint32_t awake_count = world->state->bodies->awake.count;
    const vl_indices *jointed = &world->body_work->jointed;
    for (uint32_t i = 0; i < jointed->count; i++) {
        if (vl_body_at(world, jointed->items[i])->motion != VL_KINEMATIC) continue;
        for (vl_joint_walk w = vl_joints_of(world, jointed->items[i]); vl_next_joint(world, &w);)
            if (w.other != VL_NONE) vl_body_wake(world, w.other);
    }
    vl_record_woken_starts(world, awake_count);
}

static void retire_idle_bodies(vl_world *world)
{
    const vl_indices *idle = &world->body_work->idle;
    for (uint32_t i = 0; i < idle->count; i++) {
        vl_body *body = vl_body_at(world, idle->items[i]);
        if (vl_body_is_active(body) || body->segment_count > 0) continue;
        body->segment_capacity = 0;
        body->travelled = 0;
        for (vl_contact_walk w = vl_contacts_of(world, idle->items[i]); vl_next_contact(world, &w);)
            if (w.contact->active_index != VL_NONE) vl_contact_set_active(world, w.index, true);
        vl_body_set_moving(world, idle->items[i], false);
    }
}

void vl_bodies_begin_step(vl_world *world)
{
    vl_bodies *bodies = world->state->bodies;
    vl_body_work *work = world->body_work;
    bodies->steps++;
    work->jointed.count = work->kinematic.count = work->idle.count = 0;
    work->escaped.count = work->ccd_queried.count = work->revisited.count = 0;
    vl_array_resize(world->arena, &bodies->segments, bodies->moving.count);
    vl_array_resize(world->scratch, &work->start_states, bodies->moving.count);

    vl_array_resize(world->scratch, &work->start_travelled, bodies->moving.count + 1);
    work->start_travelled.items[0] = 0;
    work->fall = vl_length(world->air.gravity) * world->dt * world->dt;

    vl_island_workers_reserve(world);
    vl_spatial_sort(world);
    vl_joints_clear_broken(world);
    release_from_owners(world);
    for_each_body(world, &bodies->moving, begin_bodies);
    wake_dragged_bodies(world);
    vl_narrow_phase_start(world);
    vl_contacts_find_new(world);
    vl_narrow_phase_run(world);
    vl_narrow_phase_start_pruning(world);
    const bool solving = bodies->awake.count > 0;
    work->island_search->crowd = VL_EMPTY_AABB;
    work->solver->embedded.count = work->island_search->loans.count = 0;
    work->island_search->borrowers.count = work->island_search->lenders.count = 0;
    if (solving) {
        vl_islands_find(world);
        vl_solver_run(world);
    }
    vl_pool_finish(world->pool);
    if (solving) vl_islands_solve(world);
    work->has_sleepy =
        vl_ccd_has_work(world) && (for_each_body(world, &bodies->moving, make_paths) & SLEEPY);
    vl_store_long_paths(world);
    if (solving) vl_solver_finish(world);
    vl_ccd_begin(world);
    vl_note_lender_velocities(world);
}

void vl_bodies_end_step(vl_world *world)
{
    vl_body_work *work = world->body_work;
    vl_ccd_end(world);
    vl_joints_end_step(world);
    vl_note_loan_slips(world);
    const unsigned deferred = for_each_body(world, &work->revisited, revisit_bodies);
    if (work->has_sleepy || (deferred & SLEEPY)) vl_islands_sleep(world);
    work->start_states.count = 0;
    vl_attachments_settle(world);
    retire_idle_bodies(world);
}
