// Passing over a block whose projectiles are all at rest, unless a moving body comes near one.
#include "world/bodies/bodies.h"
#include "world/projectiles/work.h"

/// With more bodies than these to look at, the usual search is quicker.
enum { MOST_VISITORS = 64, MOST_VISITORS_OF_BLOCK = 4 };

/// A resting projectile is within VL_PART_GAP of whatever it lies on.
#define MARGIN (2 * VL_PART_GAP)

void vl_find_visitors(vl_world *world)
{
    vl_projectile_work *work = world->projectile_work;
    const vl_projectiles *all = world->state->projectiles;
    vl_aabb bounds = VL_EMPTY_AABB;
    for (uint32_t base = 0; base < all->count; base += VL_BLOCK)
        bounds = vl_aabb_union(bounds, all->blocks.items[base / VL_BLOCK]->resting_bounds);
    work->visitors.count = 0;
    if (bounds.low.x == INFINITY) return;
    const vl_body_lists bodies = vl_bodies_list(world);
    for (uint32_t i = 0; i < bodies.moving_count && work->visitors.count <= MOST_VISITORS; i++) {
        const vl_aabb box = vl_aabb_grown(vl_body_bounds(world, bodies.moving[i]), MARGIN);
        if (vl_aabb_overlaps(bounds, box)) *vl_array_push(world->scratch, &work->visitors) = box;
    }
}

static bool has_lane_in(const vl_block *block, uint32_t count, vl_aabb box)
{
    box = vl_aabb_grown(box, block->widest);
    for (uint32_t i = 0; i < count; i++) {
        const double x = block->position[0][i];
        if (x < box.low.x || x > box.high.x) continue;
        const vl_vec3 position = vl_gather(block->position, i);
        if (vl_aabb_overlaps(box, (vl_aabb){position, position})) return true;
    }
    return false;
}

bool vl_block_stays_at_rest(const vl_world *world, uint32_t index)
{
    const vl_projectile_work *work = world->projectile_work;
    const vl_block *block = world->state->projectiles->blocks.items[index];
    if (!block->all_resting) return false;
    if (work->visitors.count > MOST_VISITORS) return block->resting_bounds.low.x == INFINITY;
    const uint32_t count = vl_lanes_in_use(world, index * VL_BLOCK);
    for (uint32_t i = 0, near = 0; i < work->visitors.count; i++) {
        const vl_aabb box = work->visitors.items[i];
        if (vl_aabb_overlaps(block->resting_bounds, box) &&
            (++near > MOST_VISITORS_OF_BLOCK || has_lane_in(block, count, box)))
            return false;
    }
    return true;
}

uint32_t vl_skip_resting_projectiles(const vl_world *world, uint32_t slot, vl_aabb box)
{
    const vl_projectiles *all = world->state->projectiles;
    for (; slot % VL_BLOCK == 0 && slot < all->count; slot += VL_BLOCK) {
        const vl_block *block = all->blocks.items[slot / VL_BLOCK];
        if (!block->summarised || !block->all_resting) break;
        if (vl_aabb_overlaps(block->resting_bounds, vl_aabb_grown(box, MARGIN))) break;
    }
    return slot;
}
