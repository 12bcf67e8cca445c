#include "world/core/scratch.h"

#include <stdlib.h>
#include <string.h>

static vl_arena *scratch_arena(const vl_world *world, int number)
{
    return number == 0 ? world->scratch : world->worker_scratch[number - 1];
}

void vl_scratch_remember(vl_world *world)
{
    size_t size = vl_arena_snapshot_size(world->scratch);
    for (int i = 0; i < vl_pool_workers(world->pool); i++)
        size += vl_arena_snapshot_size(world->worker_scratch[i]);
    char *snapshot = world->blank = malloc(size);
    if (!snapshot) vl_out_of_memory();
    for (int i = 0; i <= vl_pool_workers(world->pool); i++)
        snapshot += vl_arena_save(scratch_arena(world, i), snapshot);
}

void vl_scratch_reset(vl_world *world)
{
    memset(&world->query_hits, 0, sizeof world->query_hits);
    memset(&world->listed, 0, sizeof world->listed);
    const char *snapshot = world->blank;
    for (int i = 0; i <= vl_pool_workers(world->pool); i++)
        snapshot += vl_arena_restore(scratch_arena(world, i), snapshot);
}
