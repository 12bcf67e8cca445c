// Each worker updates a chunk of the active contacts. Whatever would write to shared data is
// deferred to one thread, which does it in the order of the list.
#include "world/bodies/narrow_phase.h"

#include <string.h>

enum { WAKING_ROUNDS = 8, PREFETCH_AHEAD = 4, WORTH_A_WORKER = 64 };

static bool is_due(const double *motion_bounds, const vl_active_contact *entry)
{
    const double a = motion_bounds[entry->dense_indices[0]],
                 b = motion_bounds[entry->dense_indices[1]];
    return (fabs(a) + fabs(b) >= entry->recheck_at) | ((signbit(a) != 0) & (signbit(b) != 0));
}

VL_PREFETCHING void prefetch_contact(const vl_world *world, const vl_active_contact *entry)
{
    const vl_contact *contact = vl_contact_at(world, entry->contact);
    vl_prefetch_to_write(contact->bodies, sizeof *contact - sizeof contact->one);
    // A contact with a `recheck_at` has no manifold to read.
    const bool has_manifolds = entry->recheck_at == 0;
    vl_prefetch_to_write(has_manifolds ? (const void *)contact : contact->bodies,
                         offsetof(vl_contact_manifold, normal));
    __builtin_prefetch(has_manifolds ? (const void *)contact->one.normal : contact->bodies);
    const vl_body_work *work = world->body_work;
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t dense_index = entry->dense_indices[side];
        vl_prefetch(&world->state->bodies->all.items[dense_index], offsetof(vl_body, bounds));
        // After the spatial sort, the dense index is usually the position on the moving list.
        if (dense_index >= work->start_states.count) continue;
        vl_prefetch(&work->start_states.items[dense_index], sizeof(vl_start_state));
        __builtin_prefetch(&work->start_travelled.items[dense_index + 1]);
    }
}

static bool are_coloured_alike(const vl_contact_constraint *a, const vl_contact_constraint *b)
{
    return a->contact == b->contact && a->solved == b->solved && a->manifolds == b->manifolds &&
           a->multipoint == b->multipoint && a->against == b->against && a->deep == b->deep &&
           a->extended == b->extended && a->partition == b->partition &&
           a->bodies[0] == b->bodies[0] && a->bodies[1] == b->bodies[1];
}

static void store_constraint(vl_contact_chunk *chunk, uint32_t index,
                             const vl_contact_constraint *constraint)
{
    if (constraint->solved) {
        chunk->partitions[constraint->against] |= (uint64_t)1 << constraint->partition;
        chunk->manifold_counts[constraint->partition] += 32 - __builtin_clz(constraint->solved);
    }
    vl_contact_constraint *kept = &chunk->constraints[index];
    chunk->changed |= index >= chunk->constraint_count || !are_coloured_alike(kept, constraint);
    *kept = *constraint;
}

static void update_chunk(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    const vl_world *world = context;
    vl_active_contact *entries = &world->state->bodies->contacts->active.items[begin];
    vl_contact_chunk *chunk = &world->body_work->narrow_phase->chunks.items[begin / VL_CHUNK_SIZE];
    const double *motion_bounds = world->state->bodies->motion_bounds.items;
    uint8_t due[VL_CHUNK_SIZE] = {0};
    uint32_t due_count = 0, found = 0;
    for (uint32_t i = 0; i < end - begin; i++) {
        due[due_count] = i;
        due_count += is_due(motion_bounds, &entries[i]);
    }
    for (uint32_t i = 0; i < PREFETCH_AHEAD && i < due_count; i++)
        prefetch_contact(world, &entries[due[i]]);

    chunk->deferred_count = 0;
    memset(chunk->partitions, 0, sizeof chunk->partitions);
    memset(chunk->manifold_counts, 0, sizeof chunk->manifold_counts);
    for (uint32_t i = 0; i < due_count; i++) {
        if (i + PREFETCH_AHEAD < due_count)
            prefetch_contact(world, &entries[due[i + PREFETCH_AHEAD]]);
        vl_contact_constraint constraint;
        const unsigned deferred = vl_contact_update(world, &entries[due[i]], false, &constraint);
        if (deferred)
            chunk->deferred[chunk->deferred_count++] =
                (vl_deferred_contact){deferred, due[i], found};
        if (constraint.linked || (deferred & (VL_CONTACT_GROW | VL_CONTACT_REVISIT)))
            store_constraint(chunk, found++, &constraint);
    }
    chunk->changed |= found != chunk->constraint_count;
    chunk->constraint_count = found;
}

static void update_later_chunk(void *context, uint32_t begin, uint32_t end, int worker)
{
    const uint32_t early = ((const vl_world *)context)->body_work->narrow_phase->early;
    update_chunk(context, early + begin, early + end, worker);
}

static void grow_manifolds(vl_world *world, vl_contact *contact)
{
    const uint32_t capacity = contact->many ? VL_MAX_MANIFOLDS : VL_MAX_MANIFOLDS / 4;
    vl_contact_manifold *many = vl_arena_new(world->arena, capacity * sizeof *many);
    memcpy(many, vl_manifolds_of(contact), contact->manifold_count * sizeof *many);
    vl_arena_free(world->arena, contact->many);
    contact->many = many;
    contact->capacity = capacity;
}

static void run_deferred(vl_world *world, vl_contact_chunk *chunk, vl_deferred_contact job,
                         vl_active_contact *entry)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    unsigned deferred = job.deferred;
    if (deferred & (VL_CONTACT_GROW | VL_CONTACT_REVISIT)) {
        vl_contact_constraint constraint = {0};
        while (deferred & VL_CONTACT_GROW) {
            grow_manifolds(world, vl_contact_at(world, entry->contact));
            deferred = vl_contact_update(world, entry, false, &constraint);
        }
        if (deferred & VL_CONTACT_REVISIT)
            deferred = vl_contact_update(world, entry, true, &constraint);
        store_constraint(chunk, job.constraint, &constraint);
    }
    if (deferred & VL_CONTACT_REMOVE)
        *vl_array_push(world->scratch, &phase->removed) = entry->contact;
    if (deferred & VL_CONTACT_STILL)
        *vl_array_push(world->scratch, &phase->stilled) = entry->contact;
    if (deferred & VL_CONTACT_WAKE) *vl_array_push(world->scratch, &phase->woken) = entry->contact;
}

static void set_chunk_count(vl_world *world, uint32_t count)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const uint32_t known = phase->chunks.count;
    vl_array_resize(world->scratch, &phase->chunks, count);
    for (uint32_t i = known; i < count; i++)
        phase->chunks.items[i].constraint_count = phase->chunks.items[i].changed = 0;
    phase->changed |= count != known;
}

void vl_narrow_phase_start(vl_world *world)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const vl_bodies *bodies = world->state->bodies;
    const uint32_t count =
        bodies->move_buffer.count ? bodies->contacts->active.count / VL_CHUNK_SIZE : 0;
    if (count > phase->chunks.count) set_chunk_count(world, count);
    phase->early = count * VL_CHUNK_SIZE;
    vl_pool_start(world->pool, phase->early, VL_CHUNK_SIZE, update_chunk, world);
}

static void run_round(vl_world *world)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const vl_contacts *contacts = world->state->bodies->contacts;
    const uint32_t count = (contacts->active.count + VL_CHUNK_SIZE - 1) / VL_CHUNK_SIZE;
    vl_pool_finish(world->pool);
    set_chunk_count(world, count);
    vl_pool_run(world->pool, contacts->active.count - phase->early, VL_CHUNK_SIZE,
                update_later_chunk, world);
    phase->early = phase->removed.count = phase->stilled.count = phase->woken.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        vl_contact_chunk *chunk = &phase->chunks.items[i];
        for (uint32_t k = 0; k < chunk->deferred_count; k++)
            run_deferred(world, chunk, chunk->deferred[k],
                         &contacts->active.items[i * VL_CHUNK_SIZE + chunk->deferred[k].entry]);
        phase->changed |= chunk->changed;
        if (chunk->changed) chunk->changed = false;
    }
}

void vl_narrow_phase_run(vl_world *world)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    run_round(world);
    for (unsigned round = 0; round < WAKING_ROUNDS && phase->woken.count > 0; round++) {
        const uint32_t awake_count = world->state->bodies->awake.count;
        for (uint32_t i = 0; i < phase->woken.count; i++)
            for (unsigned side = 0; side < 2; side++)
                vl_body_wake(world, vl_contact_at(world, phase->woken.items[i])->bodies[side]);
        vl_record_woken_starts(world, awake_count);
        run_round(world);
    }
}

static void prune(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)begin, (void)end, (void)worker;
    vl_world *world = context;
    const vl_narrow_phase *phase = world->body_work->narrow_phase;
    vl_contacts_remove(world, phase->removed.items, phase->removed.count);
    for (uint32_t i = 0; i < phase->stilled.count && phase->woken.count == 0; i++)
        vl_contact_set_active(world, phase->stilled.items[i], false);
}

void vl_narrow_phase_start_pruning(vl_world *world)
{
    const vl_narrow_phase *phase = world->body_work->narrow_phase;
    if (phase->removed.count + phase->stilled.count < WORTH_A_WORKER)
        prune(world, 0, 1, 0);
    else
        vl_pool_start(world->pool, 1, 1, prune, world);
}
