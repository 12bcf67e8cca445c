// What joints bear. An island predicts it, as a sample for each substep, and a joint counts those
// only as their time comes, since an impact may replace the rest.
#include "world/islands/island_search.h"
#include "world/islands/stages.h"

static double overload_of(const vl_joint_settings *settings, vl_load recent)
{
    return vl_max(recent.linear / settings->break_force, recent.angular / settings->break_torque) /
           VL_LOAD_SECONDS;
}

double vl_joint_overload(const vl_world *world, const vl_joint *joint, double time,
                         const vl_joint_impulse *more)
{
    if (!joint->history) return 0;
    vl_load_history history = *joint->history;
    const double now = vl_step_start(world) + time;
    vl_load_add(&history, now, now, more);
    return overload_of(&joint->settings, vl_load_recent(&history, now));
}

static double overload_after_substep(const vl_island *island, const vl_island_joint *joint)
{
    if (joint->history == VL_NONE || joint->broken) return 0;
    vl_load_history history = island->histories.items[joint->history];
    const double from = vl_step_start(island->world) + island->time;
    vl_load_add(&history, from, from + island->h, &joint->impulse);
    return overload_of(&joint->joint->settings, vl_load_recent(&history, from + island->h));
}

static bool break_overloaded(vl_island *island)
{
    const uint32_t count = vl_island_joint_total(island);
    double worst = 1;
    for (uint32_t i = 0; i < count; i++)
        worst = vl_max(overload_after_substep(island, vl_island_any_joint(island, i)), worst);
    if (!(worst > 1)) return false;
    const double least = vl_begin_breaking(&island->breakage, worst, count);
    for (uint32_t i = 0; i < count; i++) {
        vl_island_joint *joint = vl_island_any_joint(island, i);
        if (!(overload_after_substep(island, joint) > least)) continue;
        joint->broken = true;
        joint->impulse = (vl_joint_impulse){0};
    }
    return true;
}

// For one that has broken in this substep, and otherwise -1.
static double tearing_speed(const vl_island *island, const vl_island_joint *joint)
{
    if (!joint->broken || joint->was_broken) return -1;
    return vl_joint_tearing_speed(island->world, joint->joint,
                                  &vl_island_body_at(island, joint->ends[0])->end,
                                  &vl_island_body_at(island, joint->ends[1])->end);
}

static bool spare_untorn(vl_island *island)
{
    if (!vl_begin_sparing(&island->breakage)) return false;
    double fastest = 0;
    for (uint32_t i = 0; i < vl_island_joint_total(island); i++)
        fastest = vl_max(fastest, tearing_speed(island, vl_island_any_joint(island, i)));
    bool any = false;
    for (uint32_t i = 0; i < vl_island_joint_total(island); i++) {
        vl_island_joint *joint = vl_island_any_joint(island, i);
        const double speed = tearing_speed(island, joint);
        if (speed < 0 || vl_is_torn(speed, fastest)) continue;
        joint->broken = false;
        any = true;
    }
    return any;
}

bool vl_break_joints(vl_island *island)
{
    if (island->histories.count == 0 || !(break_overloaded(island) || spare_untorn(island)))
        return false;
    if (island->welds.count > 0) vl_island_split_structures(island);
    return true;
}

static void notice_break(vl_island *island, vl_island_joint *joint)
{
    const uint32_t *slots = joint->joint->link.bodies;
    *vl_array_push(island->arena, &island->worker->output.notices) =
        (vl_island_notice){{slots[0], slots[slots[1] != VL_NONE]},
                           joint->index,
                           .hit.time = vl_max(island->time - island->h, island->began)};
    joint->was_broken = true;
}

void vl_accept_joints(vl_island *island)
{
    for (vl_island_joint *j = island->joints.items; j < island->joints.items + island->joints.count;
         j++) {
        j->start[0] = j->end[0];
        j->start[1] = j->end[1];
        vl_island_term *terms = &island->terms.items[j->first_term];
        for (vl_island_term *t = terms; t < terms + j->term_count; t++)
            t->position = t->end_position;
        vl_joint_take_set(island, j);
        j->twist = vl_joint_twist(j->joint, j->end, j->twist);
    }
    const double now = vl_step_start(island->world) + island->time;
    for (uint32_t i = 0; i < vl_island_joint_total(island); i++) {
        vl_island_joint *j = vl_island_any_joint(island, i);
        if (j->broken && !j->was_broken) notice_break(island, j);
        if (j->history != VL_NONE)
            vl_load_add(&island->histories.items[j->history], vl_max(now - island->h, 0), now,
                        &j->impulse);
        *vl_array_push(island->arena, &island->samples) =
            (vl_joint_sample){island->time, j->twist, j->impulse};
    }
    island->breakage = (vl_breakage){0};
}

void vl_resample_joints(vl_island *island)
{
    vl_joint_sample *latest =
        &island->samples.items[island->samples.count - vl_island_joint_total(island)];
    for (uint32_t i = 0; i < island->joints.count; i++)
        latest[i].impulse = island->joints.items[i].impulse;
}

// Its force and torque add up through the tick, from the first that it hears of it.
static void begin_tick(const vl_world *world, vl_joint *joint)
{
    if (joint->loaded_in == world->state->tick) return;
    joint->loaded_in = world->state->tick;
    joint->load = (vl_joint_impulse){0};
}

void vl_store_joints(vl_island *island)
{
    vl_island_output *output = &island->worker->output;
    const uint32_t count = vl_island_joint_total(island);
    for (uint32_t i = 0; i < count; i++) {
        const vl_island_joint *from = vl_island_any_joint(island, i);
        vl_joint *joint = from->joint;
        bool is_open = false;
        for (uint32_t k = 0; k < from->term_count; k++) {
            const vl_island_term *term = &island->terms.items[from->first_term + k];
            joint->forces[k] = island->held ? 0 : term->force;
            is_open |= vl_term_error(&term->term, term->position) > VL_PART_GAP;
        }
        joint->is_reeled &= is_open;
        joint->permanent_set = (float)from->set;
        begin_tick(island->world, joint);
        *vl_array_push(island->arena, &output->sampled_joints) = from->index;
        joint->pending = (vl_pending_samples){island->began, island->worker->index,
                                              output->samples.count, island->substeps + 1};
        for (uint32_t k = i; k < island->samples.count; k += count)
            *vl_array_push(island->arena, &output->samples) = island->samples.items[k];
    }
}

uint32_t vl_joints_reserve_samples(const vl_world *world, uint32_t count)
{
    vl_island_output *output = &world->body_work->island_workers->output;
    vl_array_resize(world->worker_scratch[0], &output->samples, output->samples.count + count);
    return output->samples.count - count;
}

void vl_joint_foresee(const vl_world *world, vl_joint *joint, uint32_t sample,
                      const vl_joint_impulse *impulse)
{
    begin_tick(world, joint);
    joint->pending = (vl_pending_samples){.first = sample, .count = 1};
    world->body_work->island_workers->output.samples.items[sample] =
        (vl_joint_sample){world->dt, joint->twist, *impulse};
}

static void count_impulse(const vl_world *world, vl_joint *joint, double from, double to,
                          const vl_joint_impulse *impulse)
{
    vl_joint_impulse_add(&joint->load, impulse, world->state->settings.hz);
    if (joint->history)
        vl_load_add(joint->history, vl_step_start(world) + from, vl_step_start(world) + to,
                    impulse);
}

void vl_joint_catch_up(const vl_world *world, vl_joint *joint, double time)
{
    vl_pending_samples *pending = &joint->pending;
    for (; pending->count > 0; pending->count--, pending->first++) {
        vl_joint_sample *sample =
            &world->body_work->island_workers[pending->worker].output.samples.items[pending->first];
        const double until = vl_min(sample->time, time), from = pending->since;
        if (until < from || (until == from && sample->time > from)) return;
        vl_joint_impulse part = {0};
        vl_joint_impulse_add(&part, &sample->impulse,
                             until < sample->time ? (until - from) / (sample->time - from) : 1);
        count_impulse(world, joint, from, until, &part);
        joint->twist = sample->twist;
        pending->since = until;
        if (until == sample->time) continue;
        vl_joint_impulse_add(&sample->impulse, &part, -1);
        return;
    }
    *pending = (vl_pending_samples){0};
}

void vl_joint_take_step(const vl_world *world, vl_joint *joint, const vl_joint_impulse *impulse)
{
    begin_tick(world, joint);
    count_impulse(world, joint, 0, world->dt, impulse);
}

void vl_joint_take_impulse(const vl_world *world, vl_joint *joint, double time,
                           const vl_joint_impulse *impulse)
{
    begin_tick(world, joint);
    count_impulse(world, joint, time, time, impulse);
}

void vl_joints_end_step(vl_world *world)
{
    vl_awake_joints *soft = &world->body_work->island_search->soft_joints;
    for (const vl_awake_joint *j = soft->items; j < soft->items + soft->count; j++) {
        vl_joint *joint = vl_joint_at(world, j->index);
        if (!j->in_net) vl_joint_catch_up(world, joint, world->dt);
        if (j->is_broken && joint->generation == j->generation) vl_joint_break(world, j->index);
    }
    soft->count = 0;
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++) {
        const vl_indices *joints = &world->body_work->island_workers[worker].output.sampled_joints;
        for (uint32_t i = 0; i < joints->count; i++)
            vl_joint_catch_up(world, vl_joint_at(world, joints->items[i]), world->dt);
    }
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++) {
        vl_island_output *output = &world->body_work->island_workers[worker].output;
        output->samples.count = output->sampled_joints.count = 0;
    }
}
