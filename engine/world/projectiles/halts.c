#include "world/projectiles/halts.h"

#include "world/bodies/bodies.h"
#include "world/projectiles/press.h"
#include "world/projectiles/seekers.h"
#include "world/projectiles/stuck.h"

vl_halt *vl_halt_at(vl_world *world, uint32_t slot, const vl_progress *at)
{
    vl_commit_progress(world, slot, at);
    return vl_halt_in_place(world, slot, at);
}

vl_halt *vl_halt_in_place(vl_world *world, uint32_t slot, const vl_progress *at)
{
    VL_ASSERT(world->mid_step && !vl_halt_of(world, slot));
    vl_projectile_work *work = world->projectile_work;
    vl_cut_flight(world, slot, at->time);
    vl_extras *extras = vl_extras_of(world, slot);
    if (extras && !vl_is_zero(extras->spin))
        extras->rotation = vl_quat_spun(extras->rotation, extras->spin, at->time - world->dt);
    work->flights.items[vl_projectile_entity(world, slot)].halt = work->halts.count;
    vl_halt *halt = vl_array_push(world->scratch, &work->halts);
    *halt = (vl_halt){slot, at->time, at->segments, .stalls = at->stalls};
    return halt;
}

vl_halt *vl_halt_now(vl_world *world, uint32_t slot)
{
    if (!world->mid_step) return NULL;
    vl_reserve_flights(world);
    vl_halt *halt = vl_halt_of(world, slot);
    if (halt) return halt;
    vl_flight_state state;
    const vl_progress now = vl_present_progress(world, slot, &state);
    if (vl_was_flown_in_batch(world, slot)) vl_review_bounces(world);
    const vl_lane lane = vl_lane_of(world, slot);
    if (lane.block->extras[lane.i]) lane.block->extras[lane.i]->spin = state.spin;
    vl_wake_lane(lane);
    if (now.owned) lane.block->flags[lane.i] |= VL_OWNED;
    return vl_halt_at(world, slot, &now);
}

void vl_set_outcome(const vl_world *world, uint32_t slot, vl_vec3 *shown, vl_vec3 velocity)
{
    const vl_lane lane = vl_lane_of(world, slot);
    const vl_vec3 kick = vl_sub(vl_gather(lane.block->velocity, lane.i), *shown);
    if (!vl_halt_of(world, slot)->has_velocity)
        vl_scatter(lane.block->velocity, lane.i, vl_add(velocity, kick));
    *shown = velocity;
}

static void resume(vl_world *world, const vl_halt *halt)
{
    const vl_lane lane = vl_lane_of(world, halt->slot);
    vl_extras *extras = lane.block->extras[lane.i];
    if (extras && !vl_is_zero(extras->spin))
        extras->rotation = vl_quat_spun(extras->rotation, extras->spin, world->dt - halt->time);
    const uint64_t serial = vl_entity_at(world, lane.block->entity[lane.i])->serial;
    if (halt->is_held || serial == 0 || serial > world->step_serial) return;
    const vl_progress from = {vl_gather(lane.block->position, lane.i),
                              vl_gather(lane.block->velocity, lane.i),
                              halt->time,
                              halt->segments,
                              halt->stalls,
                              lane.block->flags[lane.i] & VL_OWNED};
    vl_resume_flight(world, halt->slot, &from);
}

void vl_projectiles_fly_again(vl_world *world, const uint32_t *bodies, const vl_aabb *boxes,
                              uint32_t count)
{
    vl_projectile_work *work = world->projectile_work;
    for (uint32_t i = 0, changed = work->seeks_projectiles ? work->halts.count : 0; i < changed;
         i++)
        vl_halt_seekers(world, vl_projectile_entity(world, work->halts.items[i].slot));
    if (count > 0 && vl_projectile_count(world) > 0) {
        vl_projectiles_note_change(world);
        const vl_indices *near = vl_flights_through(world, boxes, count);
        for (uint32_t i = 0; i < near->count; i++)
            vl_halt_now(world, near->items[i]);
        for (uint32_t i = 0; work->seekers.count > 0 && i < count; i++)
            vl_halt_seekers(world, vl_body_entity(world, bodies[i]));
    }
    if (work->halts.count == 0) return;
    const bool starts_pairing = !work->pairing && vl_needs_pairing(world);
    for (uint32_t slot = 0; starts_pairing && slot < vl_projectile_count(world); slot++)
        vl_halt_now(world, slot);
    for (uint32_t i = 0; i < work->halts.count; i++)
        resume(world, &work->halts.items[i]);
    work->halts.count = 0;
    work->pairing |= starts_pairing;
    if (starts_pairing) vl_pairs_find(world);
}

void vl_projectiles_note_ending(vl_world *world, const vl_entity *entity)
{
    if (vl_is_projectile(entity)) {
        vl_halt_now(world, entity->slot);
        vl_extras *extras = vl_extras_of(world, entity->slot);
        if (extras) vl_end_pressing(world, extras);
        if (vl_is_stuck(extras)) vl_unstick(world, entity->slot);
        return;
    }
    if (world->mid_step) vl_review_bounces(world);
    for (uint32_t slot; (slot = vl_first_stuck(world, entity->slot)) != VL_NONE;) {
        vl_halt_now(world, slot);
        vl_unstick(world, slot);
    }
}
