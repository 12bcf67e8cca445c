// A snapshot is the arena's bytes, with only the header of each free run.
#include <string.h>

#include "base/arena_runs.h"
#include "base/assert.h"

size_t vl_arena_snapshot_size(const vl_arena *arena)
{
    return (size_t)(arena->top - arena->free_pages) * VL_ARENA_PAGE +
           (size_t)arena->free_runs * VL_RUN_HEADER;
}

/// From an arena to its snapshot, or the other way. Runs in use are copied in as few pieces as can
/// be.
static void copy_runs(char *to, const char *from, bool saving)
{
    const uint32_t top = ((const vl_arena *)from)->top;
    size_t stretch = VL_ARENA_PAGE; // In use, and not yet copied.
    for (uint32_t page = 1; page < top;) {
        const vl_page_run *r = (const vl_page_run *)(from + stretch);
        const size_t size = (size_t)r->pages * VL_ARENA_PAGE;
        page += r->pages;
        if (!r->free) {
            stretch += size;
            continue;
        }
        memcpy(to, from, stretch + VL_RUN_HEADER);
        from += stretch + (saving ? size : VL_RUN_HEADER);
        to += stretch + (saving ? VL_RUN_HEADER : size);
        stretch = 0;
    }
    memcpy(to, from, stretch);
}

size_t vl_arena_save(const vl_arena *arena, void *snapshot)
{
    ASAN_UNPOISON_MEMORY_REGION(arena, vl_arena_extent(arena));
    copy_runs(snapshot, (const char *)arena, true);
    return vl_arena_snapshot_size(arena);
}

size_t vl_arena_restore(vl_arena *arena, const void *snapshot)
{
    const vl_arena *saved = snapshot;
    const vl_region region = arena->region;
    const uint32_t peak = arena->peak;
    VL_ASSERT(saved->region.start == region.start && vl_arena_extent(saved) <= region.usable);
    ASAN_UNPOISON_MEMORY_REGION(arena, vl_arena_extent(saved));
    copy_runs((char *)arena, snapshot, false);
    arena->region = region;
    arena->peak = peak;
    return vl_arena_snapshot_size(arena);
}
