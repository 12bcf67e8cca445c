#include "world/projectiles/storage.h"

#include <string.h>

uint32_t vl_projectile_count(const vl_world *world)
{
    return world->state->projectiles->count;
}

const vl_archetype *vl_projectile_archetype(const vl_world *world, uint32_t slot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    return lane.block->archetype[lane.i];
}

uint32_t vl_projectile_entity(const vl_world *world, uint32_t slot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    return lane.block->entity[lane.i];
}

vl_extras *vl_need_extras(vl_world *world, uint32_t slot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    vl_extras **extras = &lane.block->extras[lane.i];
    if (!*extras) {
        *extras = vl_arena_new(world->arena, sizeof **extras);
        (*extras)->rotation = VL_NO_ROTATION;
        vl_update_lane_flags(world, slot);
    }
    return *extras;
}

void vl_remove_overlap(vl_extras *extras, uint32_t place)
{
    vl_shot_overlap *at = &extras->overlaps.items[place];
    memmove(at, at + 1, (--extras->overlaps.count - place) * sizeof *at);
}

void vl_set_overlap(vl_world *world, uint32_t slot, vl_shot_overlap overlap)
{
    vl_extras *extras = vl_need_extras(world, slot);
    const uint32_t place = vl_overlap_place(extras, overlap.other.index);
    const uint32_t later = extras->overlaps.count - place;
    // One with the same index is with this entity, or with one that has ended.
    if (later == 0 || extras->overlaps.items[place].other.index != overlap.other.index) {
        *vl_array_push(world->arena, &extras->overlaps) = overlap;
        vl_shot_overlap *at = &extras->overlaps.items[place];
        memmove(at + 1, at, later * sizeof *at);
    }
    extras->overlaps.items[place] = overlap;
    if (overlap.kind == VL_NO_OVERLAP) vl_remove_overlap(extras, place);
    vl_update_lane_flags(world, slot);
}

static bool is_busy(const vl_extras *extras)
{
    return extras->overlaps.count > 0 || extras->has_destination || extras->net.is_held ||
           vl_id_is_set(extras->stuck.host) || !vl_is_zero(extras->spin) ||
           !vl_is_zero(extras->next_push) || !vl_is_zero(extras->step.push);
}

void vl_update_lane_flags(const vl_world *world, uint32_t slot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    const vl_archetype *archetype = lane.block->archetype[lane.i];
    const vl_extras *extras = lane.block->extras[lane.i];
    const vl_entity *entity = vl_entity_at(world, lane.block->entity[lane.i]);
    const bool delayed = entity->delay > 0 && entity->started > vl_step_start(world);
    uint8_t flags = lane.block->flags[lane.i] & VL_OWNED;
    if (!vl_flight_is_ballistic(&archetype->aero, &(vl_air){0})) flags |= VL_IN_AIR;
    if (!archetype->is_plain) flags |= VL_FILTERED;
    if (extras || archetype->properties.look.trail) flags |= VL_TRACED;
    if (delayed || !archetype->properties.continuous || (extras && is_busy(extras)))
        flags |= VL_SCALAR;
    if (extras && (vl_id_is_set(extras->seek.target) || vl_has_overlap(extras, VL_PARTNER)))
        flags |= VL_SCALAR | VL_READS_OTHERS;
    lane.block->flags[lane.i] = flags;
    lane.block->summarised = false;
}

void vl_summarise_block(vl_block *block, uint32_t count)
{
    if (block->summarised) return;
    uint8_t flags = 0, common = UINT8_MAX;
    uintptr_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        flags |= block->flags[i];
        common &= block->flags[i];
        differences |= (uintptr_t)block->archetype[i] ^ (uintptr_t)block->archetype[0];
    }
    block->any_flags = flags;
    block->alike = differences == 0;
    block->all_resting = common & VL_RESTING;
    block->resting_bounds = VL_EMPTY_AABB;
    block->widest = 0;
    for (uint32_t i = 0; block->all_resting && i < count; i++) {
        if (vl_is_stuck(block->extras[i])) continue;
        const vl_vec3 position = vl_gather(block->position, i);
        block->resting_bounds = vl_aabb_union(
            block->resting_bounds, vl_aabb_grown((vl_aabb){position, position}, block->radius[i]));
        block->widest = vl_max(block->widest, block->radius[i]);
    }
    block->summarised = true;
}

void vl_take_archetype(vl_world *world, uint32_t slot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    const vl_archetype *before = lane.block->archetype[lane.i];
    const vl_archetype *archetype = vl_entity_at(world, lane.block->entity[lane.i])->archetype;
    world->state->projectiles->colliders +=
        archetype->properties.hits_projectiles - (before && before->properties.hits_projectiles);
    lane.block->archetype[lane.i] = archetype;
    lane.block->gravity_scale[lane.i] = archetype->properties.gravity_scale;
    lane.block->radius[lane.i] = archetype->max_extent;
    vl_update_lane_flags(world, slot);
}

uint32_t vl_add_lane(vl_world *world, uint32_t entity, const vl_entity_def *def)
{
    vl_projectiles *all = world->state->projectiles;
    if (all->count == all->blocks.count * VL_BLOCK) {
        vl_block *block = vl_arena_new(world->arena, sizeof *block);
        *vl_array_push(world->arena, &all->blocks) = block;
    }
    const uint32_t slot = all->count++;
    const vl_lane lane = vl_lane_of(world, slot);
    vl_scatter(lane.block->position, lane.i, def->pose.position);
    vl_scatter(lane.block->velocity, lane.i, def->velocity);
    lane.block->entity[lane.i] = entity;
    vl_take_archetype(world, slot);
    return slot;
}

/// `replaced` is the archetype that `to` has, whose three rows need seldom be touched.
static void move_lane(vl_lane to, const vl_archetype *replaced, const vl_block *from, uint32_t i)
{
    vl_scatter(to.block->position, to.i, vl_gather(from->position, i));
    vl_scatter(to.block->velocity, to.i, vl_gather(from->velocity, i));
    if (from->archetype[i] != replaced) {
        to.block->archetype[to.i] = from->archetype[i];
        to.block->gravity_scale[to.i] = from->gravity_scale[i];
        to.block->radius[to.i] = from->radius[i];
    }
    to.block->flags[to.i] = from->flags[i];
    to.block->entity[to.i] = from->entity[i];
    to.block->extras[to.i] = from->extras[i];
    to.block->summarised = false;
}

void vl_projectile_prefetch_removal(const vl_world *world, uint32_t slot)
{
    enum { AHEAD = 8 };
    const vl_lane lane = vl_lane_of(world, slot);
    for (int a = 0; a < 3; a++) {
        __builtin_prefetch(&lane.block->position[a][lane.i]);
        __builtin_prefetch(&lane.block->velocity[a][lane.i]);
    }
    __builtin_prefetch(&lane.block->entity[lane.i]);
    __builtin_prefetch(&lane.block->extras[lane.i]);
    __builtin_prefetch(&lane.block->flags[lane.i]);
    const uint32_t count = vl_projectile_count(world);
    if (count > AHEAD) // One of those that will fill the gaps.
        __builtin_prefetch(vl_entity_at(world, vl_projectile_entity(world, count - AHEAD)));
}

void vl_projectile_remove(vl_world *world, uint32_t slot)
{
    static const vl_block empty;
    VL_ASSERT(!world->mid_step && slot < vl_projectile_count(world));
    vl_projectiles *all = world->state->projectiles;
    const vl_lane gap = vl_lane_of(world, slot), last = vl_lane_of(world, --all->count);
    vl_extras *extras = gap.block->extras[gap.i];
    if (extras) {
        vl_array_free(world->arena, &extras->overlaps);
        vl_arena_free(world->arena, extras);
    }
    const vl_archetype *archetype = vl_entity_at(world, gap.block->entity[gap.i])->archetype;
    all->colliders -= archetype->properties.hits_projectiles;

    move_lane(gap, archetype, last.block, last.i);
    vl_entity_at(world, gap.block->entity[gap.i])->slot = slot;
    move_lane(last, last.block->archetype[last.i], &empty, 0);
    // One spare block stays, so that a count that hovers at a boundary allocates nothing.
    if (all->blocks.count > all->count / VL_BLOCK + 2)
        vl_arena_free(world->arena, all->blocks.items[--all->blocks.count]);
}

void vl_projectile_expiring(vl_world *world, uint32_t slot)
{
    const vl_lane lane = vl_lane_of(world, slot);
    lane.block->flags[lane.i] = (lane.block->flags[lane.i] | VL_SCALAR) & ~VL_RESTING;
    lane.block->summarised = false;
}

void vl_projectiles_wake_all(vl_world *world)
{
    const vl_projectiles *all = world->state->projectiles;
    for (uint32_t b = 0; b < all->blocks.count; b++) {
        vl_block *block = all->blocks.items[b];
        if (block->summarised && !(block->any_flags & VL_RESTING)) continue;
        for (uint32_t i = 0; i < VL_BLOCK; i++)
            block->flags[i] &= ~VL_RESTING;
        block->summarised = false;
    }
}
