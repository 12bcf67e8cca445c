#include "world/ccd/island_paths.h"

#include "world/ccd/end_velocities.h"
#include "world/ccd/island_job.h"
#include "world/ccd/speculation.h"
#include "world/ccd/toi_events.h"
#include "world/ccd/undo_log.h"
#include "world/core/events.h"
#include "world/islands/summary.h"
#include "world/solver/solver.h"

enum { FEW_BODIES = 8 };
/// Any load that the island solver takes, and as large a mechanism.
enum { MOST_SOLVED_AGAIN = 2 * VL_MANY_BODIES };

/// s. In less, joints cannot open. The island solver would find forces to mend their errors in that
/// time, far too large for the next step to start from.
#define SHORTEST_JOB 1e-5

// Once its paths have been given.
static void take_structures(vl_world *world, vl_island_output *output)
{
    vl_ccd *ccd = world->ccd;
    if (output->structure_count == 0) return;
    vl_array_resize(world->scratch, &ccd->structure_by_slot, world->state->bodies->all.count);
    for (const vl_long_path *path = output->paths.items;
         path < output->paths.items + output->paths.count; path++) {
        vl_body_at(world, path->slot)->solver.welded = path->structure > 0;
        ccd->structure_by_slot.items[path->slot] = ccd->structure_count + path->structure;
    }
    ccd->structure_count += output->structure_count;
    output->structure_count = 0;
}

static void take_output(vl_world *world, vl_island_output *output)
{
    take_structures(world, output);
    for (uint32_t i = 0; i < output->requests.count; i++) {
        const vl_ccd_request *request = &output->requests.items[i];
        request->contact->needs_ccd = request->needed;
        vl_body_at(world, request->contact->bodies[0])->ccd.needed |= request->needed;
    }
    for (uint32_t i = 0; i < output->notices.count; i++)
        vl_ccd_queue_notice(world, &output->notices.items[i]);
    output->requests.count = output->notices.count = 0;
    output->paths.count = output->segments.count = 0;
}

static vl_path path_in(const vl_island_output *output, const vl_long_path *path)
{
    return (vl_path){&output->segments.items[path->first], path->count};
}

static void report_if_held(vl_world *world, const vl_long_path *path)
{
    if (path->held) vl_report_bound(world, vl_body_entity(world, path->slot), VL_BOUND_SUBSTEPS);
}

void vl_ccd_take_first_islands(vl_world *world)
{
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++) {
        vl_island_output *output = &world->body_work->island_workers[worker].output;
        for (uint32_t i = 0; i < output->paths.count; i++) {
            const vl_long_path *path = &output->paths.items[i];
            vl_body_set_path(world, path->slot, path_in(output, path), &path->end);
            report_if_held(world, path);
        }
        take_output(world, output);
    }
}

// Once it has visited so many rows for the impacts of one step, it is kept for bodies with joints.
// So too in a busy step, where most of its solutions would be cut short, which loses momentum.
static bool is_solver_spent(const vl_world *world)
{
    enum { MOST_WORK = 1 << 21 };
    return vl_ccd_is_busy(world) || world->ccd->island_work > MOST_WORK;
}

static bool is_island_body(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    if (vl_is_in_net(body)) return false;
    return body->first_joint != VL_NONE ||
           (body->solver.island == VL_IN_ISLAND && !is_solver_spent(world));
}

// So few that rest on nothing else get the island solver, whatever they are. Those that have sunk
// in do not: in something thin, only the sweep knows which way is out.
static bool is_small_and_resting(const vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    if (island->open_count > FEW_BODIES || is_solver_spent(world)) return false;
    for (uint32_t i = 0; i < island->impacts.count; i++)
        if (island->impacts.items[i].event.impact.kind == VL_IMPACT_PRESSING) return false;
    for (const vl_toi_body *b = island->bodies.items;
         b < island->bodies.items + island->bodies.count; b++) {
        if (!b->movable) continue;
        const vl_body *body = vl_body_at(world, b->slot);
        if (!b->opened || vl_is_in_net(body) ||
            vl_is_in_crowd(world->body_work->island_search, body))
            return false;
    }
    for (uint32_t i = 0; i < island->constraints.count; i++)
        if (vl_toi_is_resting(world, &island->constraints.items[i])) return true;
    return false;
}

// What the island solver had together, and what it touches that nothing else holds. On the
// boundary, such a body would keep the whole push of a solution that is then cut short.
static vl_link_choice through_island(vl_world *world, uint32_t slot, uint32_t other,
                                     const vl_contact *contact)
{
    if (!vl_is_movable(world, other)) return VL_SKIP_LINK;
    if (!contact) return VL_FOLLOW_LINK;
    if (is_solver_spent(world) || vl_is_foreseen(world, slot, other)) return VL_SKIP_LINK;
    const vl_body *body = vl_body_at(world, other);
    const bool solved_with = vl_body_at(world, slot)->solver.island == VL_IN_ISLAND &&
                             contact->manifold_count > 0 && !contact->needs_ccd &&
                             vl_body_is_awake(body);
    const bool was_with = body->solver.island == VL_IN_ISLAND && (contact->touching || solved_with);
    const bool is_loose = contact->touching && vl_ccd_body_of(world, other)->unsupported &&
                          !vl_is_in_crowd(world->body_work->island_search, body);
    return was_with || is_loose ? VL_FOLLOW_LINK : VL_SKIP_LINK;
}

// The island solver must know of all that its bodies touch.
static void add_boundary(vl_world *world, uint32_t slot)
{
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
        if (w.contact->touching && vl_body_at(world, w.other)->motion == VL_DYNAMIC)
            vl_toi_add_body(world, w.other);
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
        vl_toi_add_body(world, w.other);
}

static vl_link_choice through_joints(vl_world *world, uint32_t slot, uint32_t other,
                                     const vl_contact *contact)
{
    (void)slot;
    const bool follows = !contact && vl_is_movable(world, other) && is_island_body(world, other);
    return follows ? VL_FOLLOW_LINK : VL_SKIP_LINK;
}

static const vl_indices *group_of_substepped(vl_world *world)
{
    const vl_toi_island *toi = world->ccd->island;
    const vl_indices *group = vl_group_begin(world);
    for (const vl_toi_body *b = toi->bodies.items; b < toi->bodies.items + toi->bodies.count; b++)
        if (b->substepped) vl_group_add(world, b->slot);
    return group;
}

// Of one that is too large for that, only the mechanisms that the impact has reached are solved
// again. Those go whole, since a joint would open if only one of its bodies got a new path.
static void open_whole_island(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    const uint32_t known = island->bodies.count;
    const vl_indices *group = group_of_substepped(world);
    if (!vl_group_grow(world, through_island, MOST_SOLVED_AGAIN)) {
        group = group_of_substepped(world);
        vl_group_grow(world, through_joints, UINT32_MAX);
    }
    for (uint32_t i = 0; i < group->count; i++) {
        const uint32_t index = vl_toi_add_body(world, group->items[i]);
        vl_toi_body *toi_body = &island->bodies.items[index];
        island->open_count += !toi_body->opened;
        toi_body->opened = toi_body->substepped = true;
        add_boundary(world, group->items[i]);
    }
    for (uint32_t i = known; i < island->bodies.count; i++)
        island->bodies.items[i].after = island->bodies.items[i].before;
}

static bool has_embedded(const vl_world *world)
{
    const vl_toi_island *toi = world->ccd->island;
    for (const vl_toi_body *b = toi->bodies.items; b < toi->bodies.items + toi->bodies.count; b++)
        if (b->substepped && vl_is_embedded(world->body_work->solver, b->slot)) return true;
    return false;
}

// The pile round an embedded mechanism is left out: its forces stand in for it. Once the solver is
// spent, all of the boundary is: it would keep the whole push of each solution that is cut short.
static bool is_left_out(const vl_world *world, const vl_toi_body *b, bool embedded)
{
    if (b->substepped || !b->movable) return false;
    return is_solver_spent(world) || (embedded && !is_island_body(world, b->slot)) ||
           (world->ccd->island->is_carried && vl_is_carried(vl_body_at(world, b->slot)));
}

static void mark_for_jobs(const vl_world *world)
{
    const vl_toi_island *toi = world->ccd->island;
    const bool embedded = has_embedded(world);
    for (vl_toi_body *b = toi->bodies.items; b < toi->bodies.items + toi->bodies.count; b++)
        b->needs_job = b->slot != VL_NONE && vl_body_at(world, b->slot)->motion == VL_DYNAMIC &&
                       !is_left_out(world, b, embedded);
}

bool vl_toi_choose_substepped(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    vl_toi_body *all = island->bodies.items, *end = all + island->bodies.count;
    if (world->dt - island->time < SHORTEST_JOB) return false;
    uint32_t count = 0;
    for (vl_toi_body *b = all; b < end; b++)
        count += b->substepped = b->opened && is_island_body(world, b->slot);
    if (count == 0 && (island->is_carried || !is_small_and_resting(world))) return false;
    bool in_pile =
        island->is_carried || island->open_count - count > FEW_BODIES || has_embedded(world);
    for (const vl_toi_body *b = all; b < end; b++)
        in_pile |= b->movable && (b->opened ? vl_is_in_net(vl_body_at(world, b->slot))
                                            : !is_island_body(world, b->slot));
    for (vl_toi_body *b = all; b < end && !in_pile; b++)
        b->substepped = b->opened;
    open_whole_island(world);
    mark_for_jobs(world);
    return true;
}

// It keeps the momentum that it was given, unless it has a glide to come that allows for that.
static void nudge(vl_world *world, const vl_island_body *body, const vl_job_body *before)
{
    if (body->constrained && !before->opened)
        vl_ccd_nudge(world, body->slot, world->ccd->island->time,
                     vl_sub(body->start.velocity, before->state.velocity),
                     vl_sub(body->start.spin, before->state.spin));
}

static void follow_solution(vl_world *world, const vl_island_job *job, vl_island *island)
{
    vl_island_finish(island);
    world->ccd->island_work += island->system.work;
    world->ccd->island->work += island->system.work / VL_ISLAND_WORK_RATIO;
    vl_island_output *output = &island->worker->output;
    const vl_long_path *path = output->paths.items;
    for (uint32_t i = 0; i < job->count; i++) {
        const vl_island_body *body = &island->bodies.items[i + 1];
        if (body->role == VL_BODY_ON_BOUNDARY) nudge(world, body, &job->bodies[i]);
        if (body->role != VL_BODY_MOVED) continue;
        const uint32_t slot = body->slot;
        if (!body->constrained) {
            vl_ccd_fly(world, slot, job->time, &body->initial);
            continue;
        }
        VL_ASSERT(path->slot == slot);
        vl_ccd_follow(world, slot, &body->initial, path_in(output, path), &path->end);
        report_if_held(world, path++);
        if (vl_ccd_body_find(world, slot)->until < world->dt)
            vl_ccd_queue_resweep(world, slot, island->time);
    }
    take_output(world, output);
}

void vl_toi_advance_island(vl_world *world)
{
    const vl_toi_island *toi = world->ccd->island;
    for (uint32_t i = 0; i < toi->jobs.count; i++)
        follow_solution(world, &toi->jobs.items[i], vl_toi_solve_job(world, i));
}

void vl_ccd_apply_notice(vl_world *world, const vl_toi_event *event)
{
    const vl_island_notice notice = world->ccd->notices.items[event->notice];
    if (notice.joint == VL_NONE) {
        vl_ccd_touch(world, vl_pair_of(world, notice.slots[0], notice.slots[1]));
        vl_report_hit(world, &notice.hit);
    } else if (vl_joint_at(world, notice.joint)->serial != 0) {
        vl_joint_break(world, notice.joint);
    }
}
