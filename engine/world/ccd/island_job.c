#include "world/ccd/island_job.h"

#include "world/ccd/undo_log.h"
#include "world/solver/solver.h"

// NULL unless it is in the TOI island, and waits for a job.
static vl_toi_body *waiting_body(const vl_world *world, uint32_t slot)
{
    vl_toi_body *toi_body = vl_toi_find_body(world, slot);
    return toi_body && toi_body->needs_job ? toi_body : NULL;
}

static vl_link_choice through_job(vl_world *world, uint32_t slot, uint32_t other,
                                  const vl_contact *contact)
{
    if (contact && vl_is_foreseen(world, slot, other)) return VL_SKIP_LINK;
    const vl_toi_body *to = waiting_body(world, other);
    return to && (to->substepped || waiting_body(world, slot)->substepped) ? VL_FOLLOW_LINK
                                                                           : VL_SKIP_LINK;
}

// Where impacts follow one another closely, most of a solution to the end of the step would be
// thrown away. So it looks only a few times as far ahead as the last one has lasted.
static double horizon_of(const vl_world *world, const vl_island_job *job)
{
    static const double GROWTH = 3, SHORTEST = 5e-4; // Times, and s.
    const double known = world->ccd->island->horizon;
    if (known > 0) return vl_min(known + VL_INSTANT, world->dt);
    if (world->ccd->island->is_carried) return world->dt; // Its end's velocities will be needed.
    double lasted = 0;
    for (const vl_job_body *b = job->bodies; b < job->bodies + job->count; b++) {
        if (b->role != VL_BODY_MOVED) continue;
        const vl_ccd_body *ccd_body = vl_ccd_body_find(world, b->slot);
        lasted = vl_max(lasted, ccd_body->version == 0 ? INFINITY : job->time - ccd_body->since);
    }
    const double span = vl_max(GROWTH * lasted, SHORTEST);
    return job->time + 1.5 * span < world->dt ? job->time + span : world->dt;
}

// Its joints catch up here, so that solving it writes nothing to them.
static void add_job(vl_world *world, const vl_indices *slots)
{
    vl_toi_island *toi = world->ccd->island;
    vl_job_body *bodies = &toi->job_bodies.items[toi->job_bodies.count];
    vl_island_job job = {toi->time, .bodies = bodies, .count = slots->count};
    toi->job_bodies.count += job.count;
    for (uint32_t i = 0; i < job.count; i++) {
        vl_toi_body *b = waiting_body(world, slots->items[i]);
        const vl_island_role role = b->substepped ? VL_BODY_MOVED : VL_BODY_ON_BOUNDARY;
        const vl_ccd_body *ccd_body = vl_ccd_body_find(world, b->slot);
        bodies[i] =
            (vl_job_body){b->slot, b->movable ? role : VL_BODY_FIXED, b->after,
                          ccd_body->version > 0 ? ccd_body->first_cut : job.time, b->opened};
        b->needs_job = false;
        for (vl_joint_walk w = vl_joints_of(world, b->slot);
             b->substepped && vl_next_joint(world, &w);) {
            job.has_joints = true;
            vl_ccd_catch_up(world, w.joint, job.time);
        }
    }
    job.until = horizon_of(world, &job);
    *vl_array_push(world->scratch, &toi->jobs) = job;
}

void vl_toi_list_jobs(vl_world *world)
{
    vl_toi_island *toi = world->ccd->island;
    toi->jobs.count = toi->job_bodies.count = 0;
    vl_array_reserve(world->scratch, &toi->job_bodies, toi->bodies.count);
    for (const vl_toi_body *b = toi->bodies.items; b < toi->bodies.items + toi->bodies.count; b++) {
        if (!b->substepped || !b->needs_job) continue;
        const vl_indices *group = vl_group_begin(world);
        vl_group_add(world, b->slot);
        vl_group_grow(world, through_job, UINT32_MAX);
        add_job(world, group);
    }
}

static bool is_in_contact(const vl_world *world, const vl_contact *contact, double time,
                          bool *touching)
{
    const vl_pair pair = vl_pair_of(world, contact->bodies[0], contact->bodies[1]);
    const vl_ccd_contact *ccd_contact = vl_ccd_contact_find(world, pair);
    *touching = ccd_contact ? time < ccd_contact->parted : contact->touching;
    return !ccd_contact || !ccd_contact->crushing;
}

// A mechanism in a pile goes on bearing the forces that the soft solver foresaw, since the pile's
// paths count on their reactions. Every job gets the same mean, so that they add up to the whole.
void vl_job_solve(const vl_island_job *job, vl_island *island, vl_island_worker *worker)
{
    const vl_solver *solver = worker->world->body_work->solver;
    vl_island_begin(island, worker, job->time);
    for (const vl_job_body *b = job->bodies; b < job->bodies + job->count; b++) {
        vl_island_add_body(island, b->slot, &b->state, b->role);
        if (b->role == VL_BODY_MOVED && vl_is_embedded(solver, b->slot))
            vl_embedded_push_after(solver, b->first_cut,
                                   &island->bodies.items[island->bodies.count - 1]);
    }
    vl_island_start(island, is_in_contact);
    vl_island_run(island, job->until);
}

typedef struct writer {
    const vl_world *world;
    vl_arena *arena;
    vl_bytes *bytes;
} writer;

static void put(const writer *w, const void *data, size_t size)
{
    vl_bytes_append(w->arena, w->bytes, data, size);
}

// Any physical change to a body in mid-step gives it a new path.
static void put_version(const writer *w, uint32_t slot)
{
    const vl_body *body = vl_body_at(w->world, slot);
    const uintptr_t words[] = {(uintptr_t)body, (uintptr_t)body->archetype,
                               vl_ccd_path_version(w->world, slot), vl_is_carried(body)};
    put(w, words, sizeof words);
}

static void put_other(const writer *w, uint32_t slot)
{
    if (slot != VL_NONE && vl_body_at(w->world, slot)->motion != VL_DYNAMIC) put_version(w, slot);
}

// Their addresses count too, since the solution points to them.
static void put_joints(const writer *w, uint32_t slot)
{
    for (vl_joint_walk j = vl_joints_of(w->world, slot); vl_next_joint(w->world, &j);) {
        put(w, &(uintptr_t){(uintptr_t)j.joint}, sizeof(uintptr_t));
        put(w, j.joint, sizeof *j.joint);
        if (j.joint->history) put(w, j.joint->history, sizeof *j.joint->history);
        put_other(w, j.other);
    }
}

// The force of a kinematic body depends on all that it may be crushing.
static bool put_contacts(const writer *w, uint32_t slot, double time)
{
    for (vl_contact_walk c = vl_contacts_of(w->world, slot); vl_next_contact(w->world, &c);) {
        if (vl_body_at(w->world, c.other)->motion == VL_KINEMATIC) return false;
        bool touching;
        const bool counts = is_in_contact(w->world, c.contact, time, &touching);
        const uint32_t words[] = {c.index, counts, touching};
        put(w, words, sizeof words);
        put(w, c.contact, sizeof *c.contact);
        if (c.contact->many)
            put(w, c.contact->many, c.contact->manifold_count * sizeof(vl_contact_manifold));
        put_other(w, c.other);
    }
    return true;
}

bool vl_job_inputs(const vl_world *world, const vl_island_job *job, vl_arena *arena,
                   vl_bytes *inputs)
{
    const writer w = {world, arena, inputs};
    const vl_state *state = world->state;
    const double numbers[] = {job->time, job->until, job->count, state->contact_rules.count};
    inputs->count = 0;
    put(&w, numbers, sizeof numbers);
    put(&w, &state->settings, sizeof state->settings);
    put(&w, state->contact_rules.items, state->contact_rules.count * sizeof(vl_contact_rule));
    for (const vl_job_body *b = job->bodies; b < job->bodies + job->count; b++) {
        put(&w, &b->role, sizeof b->role);
        put(&w, &b->state, sizeof b->state);
        put_version(&w, b->slot);
        if (b->role != VL_BODY_MOVED) continue;
        const vl_air air = vl_body_air(world, b->slot);
        put(&w, &air, sizeof air);
        put_joints(&w, b->slot);
        if (!put_contacts(&w, b->slot, job->time)) return false;
    }
    return true;
}
