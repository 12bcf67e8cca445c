// The timeline of one step. Every path and flight is a prediction until its time has come. The
// earliest event is handled, and whatever was predicted from what that changed is predicted again.
#include "world/bodies/bodies.h"
#include "world/ccd/ccd.h"
#include "world/ccd/edits.h"
#include "world/core/events.h"
#include "world/core/lifetime.h"
#include "world/projectiles/projectiles.h"
#include "world/step.h"

// So many generations of entities may spawn one another within one of so many slices of a step.
enum { MAX_GENERATIONS = 64, SLICES = 1024 };

/// Spawning that takes no time, which would never end if each entity's handler spawned the next.
typedef struct spawn_chain {
    double since;
    uint64_t serial; ///< The last of the older generations.
    int generations;
} spawn_chain;

static void limit_chain(vl_world *world, spawn_chain *chain, const vl_heap_item *event)
{
    const uint64_t last = world->state->last_serial;
    const uint64_t younger =
        event->second > event->first && event->second <= last ? event->second : event->first;
    if (younger <= chain->serial || younger > last) return;
    chain->serial = last;
    if (event->time - chain->since > world->dt / SLICES)
        *chain = (spawn_chain){event->time, last, 0};
    if (++chain->generations != MAX_GENERATIONS) return;
    world->step_serial = last;
    for (uint32_t i = 0; i < world->state->entities.count; i++)
        if (vl_entity_at(world, i)->serial == younger) vl_report_bound(world, i, VL_BOUND_SPAWNS);
}

// Impacts come first, so that a handler finds the world just after all those of its instant.
void vl_timeline_run(vl_world *world)
{
    spawn_chain chain = {.serial = world->state->last_serial};
    vl_events_sort(world);
    for (;;) {
        vl_pool_poll(world->pool);
        const vl_heap_item *event = vl_next_event(world);
        const double impact_time = vl_ccd_next_time(world);
        const bool follows_press = vl_projectiles_press_now(world);
        if (event && event->time < impact_time) {
            const vl_heap_item key = *event;
            limit_chain(world, &chain, &key);
            vl_handle_next_event(world);
            if (world->step_serial == UINT64_MAX) vl_lifetimes_step(world, vl_projectile_expiring);
            vl_ccd_apply_edits(world);
        } else if (impact_time < INFINITY) {
            vl_ccd_advance(world);
        } else {
            return;
        }
        vl_changed_paths *changed = vl_ccd_changed_paths(world);
        // Or each of the shots on one body would fly again for each of the others.
        if (follows_press && vl_projectiles_press_now(world)) continue;
        vl_projectiles_fly_again(world, changed->slots.items, changed->boxes.items,
                                 changed->slots.count);
        changed->slots.count = changed->boxes.count = 0;
    }
}

void vl_timeline_note_ending(vl_world *world, const vl_entity *entity)
{
    vl_projectiles_note_ending(world, entity);
    if (vl_is_projectile(entity) || !world->mid_step) return;
    vl_ccd_note_ending(world, entity->slot);
    vl_body_detach(world, entity->slot);
}
