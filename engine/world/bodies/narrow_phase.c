// Workers each take a stretch of the active contacts, do all that concerns one contact alone, and
// leave the rest as chores for one thread.
#include "world/bodies/narrow_phase.h"

#include <string.h>

enum { WAKING_ROUNDS = 8, PREFETCH_AHEAD = 4, WORTH_A_WORKER = 64 };

static bool is_due(const double *horizons, const vl_watch *watch)
{
    const double a = horizons[watch->homes[0]], b = horizons[watch->homes[1]];
    return (fabs(a) + fabs(b) >= watch->due) | ((signbit(a) != 0) & (signbit(b) != 0));
}

VL_PREFETCHING void prefetch_contact(const vl_world *world, const vl_watch *watch)
{
    const vl_contact *contact = vl_contact_at(world, watch->contact);
    vl_prefetch_to_write(contact->bodies, sizeof *contact - sizeof contact->one);
    // One that was put off has no patch to read.
    const bool patched = watch->due == 0;
    vl_prefetch_to_write(patched ? (const void *)contact : contact->bodies,
                         offsetof(vl_patch, normal));
    __builtin_prefetch(patched ? (const void *)contact->one.normal : contact->bodies);
    const vl_body_work *work = world->body_work;
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t home = watch->homes[side];
        vl_prefetch(&world->state->bodies->all.items[home], offsetof(vl_body, bounds));
        // Tidying has made its home its index on the moving list, unless that has changed since.
        if (home >= work->stances.count) continue;
        vl_prefetch(&work->stances.items[home], sizeof(vl_stance));
        __builtin_prefetch(&work->odometers.items[home + 1]);
    }
}

static void file_finding(vl_stretch *stretch, uint32_t index, const vl_finding *finding)
{
    if (finding->solved) {
        stretch->slabs[finding->against] |= (uint64_t)1 << finding->slab;
        stretch->patch_counts[finding->slab] += 32 - __builtin_clz(finding->solved);
    }
    vl_finding *kept = &stretch->findings[index];
    if (index < stretch->finding_count && kept->contact == finding->contact &&
        kept->solved == finding->solved && kept->patches == finding->patches &&
        kept->broad == finding->broad && kept->against == finding->against &&
        kept->deep == finding->deep && kept->elaborate == finding->elaborate &&
        kept->slab == finding->slab && kept->bodies[0] == finding->bodies[0] &&
        kept->bodies[1] == finding->bodies[1])
        return;
    *kept = *finding;
    stretch->changed = true;
}

static void update_stretch(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    const vl_world *world = context;
    vl_watch *watches = &world->state->bodies->contacts->active.items[begin];
    vl_stretch *stretch = &world->body_work->narrow_phase->stretches.items[begin / VL_STRETCH];
    const double *horizons = world->state->bodies->horizons.items;
    uint8_t due[VL_STRETCH] = {0};
    uint32_t due_count = 0, found = 0;
    for (uint32_t i = 0; i < end - begin; i++) {
        due[due_count] = i;
        due_count += is_due(horizons, &watches[i]);
    }
    for (uint32_t i = 0; i < PREFETCH_AHEAD && i < due_count; i++)
        prefetch_contact(world, &watches[due[i]]);

    stretch->chore_count = 0;
    memset(stretch->slabs, 0, sizeof stretch->slabs);
    memset(stretch->patch_counts, 0, sizeof stretch->patch_counts);
    for (uint32_t i = 0; i < due_count; i++) {
        if (i + PREFETCH_AHEAD < due_count)
            prefetch_contact(world, &watches[due[i + PREFETCH_AHEAD]]);
        vl_finding finding;
        const unsigned chores = vl_contact_update(world, &watches[due[i]], false, &finding);
        if (chores)
            stretch->chores[stretch->chore_count++] = (vl_contact_chores){chores, due[i], found};
        if (finding.solved || (chores & (VL_CHORE_GROW | VL_CHORE_REVISIT)))
            file_finding(stretch, found++, &finding);
    }
    stretch->changed |= found != stretch->finding_count;
    stretch->finding_count = found;
}

static void update_later_stretch(void *context, uint32_t begin, uint32_t end, int worker)
{
    const uint32_t early = ((const vl_world *)context)->body_work->narrow_phase->early;
    update_stretch(context, early + begin, early + end, worker);
}

static void grow_patches(vl_world *world, vl_contact *contact)
{
    const uint32_t capacity = contact->many ? VL_MAX_PATCHES : VL_MAX_PATCHES / 4;
    vl_patch *many = vl_arena_new(world->arena, capacity * sizeof *many);
    memcpy(many, vl_patches_of(contact), contact->patch_count * sizeof *many);
    vl_arena_free(world->arena, contact->many);
    contact->many = many;
    contact->capacity = capacity;
}

static void do_chores(vl_world *world, vl_stretch *stretch, vl_contact_chores job, vl_watch *watch)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    unsigned chores = job.chores;
    if (chores & (VL_CHORE_GROW | VL_CHORE_REVISIT)) {
        vl_finding finding = {0};
        while (chores & VL_CHORE_GROW) {
            grow_patches(world, vl_contact_at(world, watch->contact));
            chores = vl_contact_update(world, watch, false, &finding);
        }
        if (chores & VL_CHORE_REVISIT) chores = vl_contact_update(world, watch, true, &finding);
        file_finding(stretch, job.finding, &finding);
    }
    if (chores & VL_CHORE_REMOVE) *vl_array_push(world->scratch, &phase->removed) = watch->contact;
    if (chores & VL_CHORE_STILL) *vl_array_push(world->scratch, &phase->stilled) = watch->contact;
    if (chores & VL_CHORE_WAKE) *vl_array_push(world->scratch, &phase->woken) = watch->contact;
}

static void set_stretch_count(vl_world *world, uint32_t count)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const uint32_t known = phase->stretches.count;
    vl_array_resize(world->scratch, &phase->stretches, count);
    for (uint32_t i = known; i < count; i++)
        phase->stretches.items[i].finding_count = phase->stretches.items[i].changed = 0;
    phase->changed |= count != known;
}

void vl_narrow_phase_start(vl_world *world)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const vl_bodies *bodies = world->state->bodies;
    const uint32_t count =
        bodies->searching.count ? bodies->contacts->active.count / VL_STRETCH : 0;
    if (count > phase->stretches.count) set_stretch_count(world, count);
    phase->early = count * VL_STRETCH;
    vl_pool_start(world->pool, phase->early, VL_STRETCH, update_stretch, world);
}

static void run_round(vl_world *world)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const vl_contacts *contacts = world->state->bodies->contacts;
    const uint32_t count = (contacts->active.count + VL_STRETCH - 1) / VL_STRETCH;
    vl_pool_finish(world->pool);
    set_stretch_count(world, count);
    vl_pool_run(world->pool, contacts->active.count - phase->early, VL_STRETCH,
                update_later_stretch, world);
    phase->early = phase->removed.count = phase->stilled.count = phase->woken.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        vl_stretch *stretch = &phase->stretches.items[i];
        for (uint32_t k = 0; k < stretch->chore_count; k++)
            do_chores(world, stretch, stretch->chores[k],
                      &contacts->active.items[i * VL_STRETCH + stretch->chores[k].watch]);
        phase->changed |= stretch->changed;
        if (stretch->changed) stretch->changed = false;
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
        vl_stances_catch_up(world, awake_count);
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
