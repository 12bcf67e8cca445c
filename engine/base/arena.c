// An arena's blocks, in the runs of arena_runs.h.
#include <string.h>

#include "base/arena_runs.h"
#include "base/assert.h"
#include "base/error.h"

enum {
    SMALL_LIMIT = VL_SLAB_CAPACITY / 2,
    RETURNED_PAGES = 1024, ///< A block of so many goes back to the system when it is freed.
};

static uint32_t pages_for(size_t size)
{
    return (uint32_t)((size + VL_RUN_HEADER + VL_ARENA_PAGE - 1) / VL_ARENA_PAGE);
}

/// Coarse blocks are as large as they can be without fewer of them fitting a slab.
static uint32_t block_size_for(size_t size)
{
    const uint32_t rounded =
        (uint32_t)(size + VL_BLOCK_GRAIN - 1) / VL_BLOCK_GRAIN * VL_BLOCK_GRAIN;
    return rounded <= VL_FINE_LIMIT
               ? rounded
               : VL_SLAB_CAPACITY / (VL_SLAB_CAPACITY / rounded) / VL_BLOCK_GRAIN * VL_BLOCK_GRAIN;
}

static vl_page_run **slabs_for(vl_arena *arena, uint32_t block_size)
{
    const bool fine = block_size <= VL_FINE_LIMIT;
    return &arena->slabs[fine ? block_size / VL_BLOCK_GRAIN - 1
                              : VL_FINE_CLASSES + VL_SLAB_CAPACITY / block_size];
}

static bool is_full(const vl_page_run *slab)
{
    return !slab->spare && slab->untouched + slab->block_size > VL_ARENA_PAGE;
}

// Lua makes and frees millions of small blocks a second, so what is rare is kept out of their way.
__attribute__((noinline)) static vl_page_run *add_slab(vl_arena *arena, uint32_t block_size)
{
    vl_page_run *slab = vl_allocate_run(arena, 1);
    if (!slab) return NULL;
    slab->block_size = block_size;
    slab->untouched = VL_RUN_HEADER;
    vl_link_run(slabs_for(arena, block_size), slab);
    return slab;
}

static inline void *allocate_small(vl_arena *arena, uint32_t block_size)
{
    vl_page_run **list = slabs_for(arena, block_size);
    vl_page_run *slab = *list ? *list : add_slab(arena, block_size);
    if (!slab) return NULL;
    void *block = slab->spare;
    if (block) {
        ASAN_UNPOISON_MEMORY_REGION(block, sizeof block);
        slab->spare = *(void **)block;
        __builtin_prefetch(slab->spare);
    } else {
        block = (char *)slab + slab->untouched;
        slab->untouched += block_size;
    }
    slab->live++;
    if (is_full(slab)) vl_unlink_run(list, slab);
    return block;
}

static void free_small(vl_arena *arena, vl_page_run *slab, void *block)
{
    if (is_full(slab)) vl_link_run(slabs_for(arena, slab->block_size), slab);
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof block);
    *(void **)block = slab->spare;
    ASAN_POISON_MEMORY_REGION(block, slab->block_size);
    slab->spare = block;
    if (--slab->live == 0) {
        vl_unlink_run(slabs_for(arena, slab->block_size), slab);
        vl_release_run(arena, slab);
    }
}

static size_t capacity_of(const vl_page_run *r)
{
    return r->block_size ? r->block_size : (size_t)r->pages * VL_ARENA_PAGE - VL_RUN_HEADER;
}

/// Lets AddressSanitizer see an overrun of the block. Returns the block.
static void *fence(void *block, size_t size)
{
    ASAN_POISON_MEMORY_REGION(block, capacity_of(vl_run_of(block)));
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    (void)size;
    return block;
}

__attribute__((noinline)) static void *allocate_large(vl_arena *arena, size_t size)
{
    if (size > (size_t)arena->page_limit * VL_ARENA_PAGE) return NULL;
    vl_page_run *r = vl_allocate_run(arena, pages_for(size));
    return r ? (char *)r + VL_RUN_HEADER : NULL;
}

void *vl_arena_allocate(vl_arena *arena, size_t size)
{
    arena->allocations++;
    void *block = size <= SMALL_LIMIT ? allocate_small(arena, block_size_for(size))
                                      : allocate_large(arena, size);
    return block ? fence(block, size) : NULL;
}

/// Whether it is a live block of this arena, as far as the header of its run can tell.
static bool owns(const vl_arena *arena, void *block)
{
    const size_t offset = (uintptr_t)block - (uintptr_t)arena;
    if (offset < VL_ARENA_PAGE || offset >= vl_arena_extent(arena)) return false;
    const vl_page_run *r = vl_run_of(block);
    return !r->free && vl_arena_block_of(block) == block && (r->block_size == 0 || r->live > 0);
}

__attribute__((noinline)) static void free_large(vl_arena *arena, vl_page_run *r, void *block)
{
    fence(block, 0);
    // Otherwise a large array would keep the memory of every size that it has outgrown.
    if (r->pages >= RETURNED_PAGES)
        vl_os_discard_pages(vl_run_at(r, 1), (size_t)(r->pages - 1) * VL_ARENA_PAGE);
    vl_release_run(arena, r);
}

void vl_arena_free(vl_arena *arena, void *block)
{
    if (!block) return;
    VL_ASSERT(owns(arena, block));
    vl_page_run *r = vl_run_of(block);
    if (r->block_size)
        free_small(arena, r, block);
    else
        free_large(arena, r, block);
}

void *vl_arena_block_of(const void *inside)
{
    vl_page_run *r = vl_run_of((void *)inside);
    const uint32_t offset = (uint32_t)((uintptr_t)inside % VL_ARENA_PAGE) - VL_RUN_HEADER;
    return (char *)r + VL_RUN_HEADER + (r->block_size ? offset - offset % r->block_size : 0);
}

// The links between spare blocks are poisoned.
__attribute__((no_sanitize("address"))) static void
visit_slab(const vl_page_run *slab, vl_block_visitor *visit, void *context)
{
    bool is_spare[VL_ARENA_PAGE / VL_BLOCK_GRAIN] = {false};
    for (void *const *block = slab->spare; block; block = *block)
        is_spare[(uintptr_t)block % VL_ARENA_PAGE / VL_BLOCK_GRAIN] = true;
    for (uint32_t offset = VL_RUN_HEADER; offset < slab->untouched; offset += slab->block_size)
        if (!is_spare[offset / VL_BLOCK_GRAIN])
            visit(context, (const char *)slab + offset, slab->block_size);
}

void vl_arena_visit_blocks(const vl_arena *arena, vl_block_visitor *visit, void *context)
{
    for (uint32_t page = 1; page < arena->top;) {
        const vl_page_run *r = vl_run_at((void *)arena, page);
        if (!r->free && r->block_size) visit_slab(r, visit, context);
        if (!r->free && !r->block_size)
            visit(context, (const char *)r + VL_RUN_HEADER, capacity_of(r));
        page += r->pages;
    }
}

void *vl_arena_resize(vl_arena *arena, void *block, size_t size)
{
    if (size == 0) {
        vl_arena_free(arena, block);
        return NULL;
    }
    if (!block) return vl_arena_allocate(arena, size);
    if (size > (size_t)arena->page_limit * VL_ARENA_PAGE) return NULL;

    VL_ASSERT(owns(arena, block));
    vl_page_run *r = vl_run_of(block);
    const size_t capacity = capacity_of(r);
    const bool stays = size <= SMALL_LIMIT
                           ? r->block_size == block_size_for(size)
                           : !r->block_size && vl_resize_run_in_place(arena, r, pages_for(size));
    arena->allocations += stays;
    if (stays) return fence(block, size);
    void *moved = vl_arena_allocate(arena, size);
    if (!moved) return size <= capacity ? fence(block, size) : NULL;
    memcpy(moved, fence(block, capacity), size < capacity ? size : capacity);
    vl_arena_free(arena, block);
    return moved;
}

void *vl_arena_new(vl_arena *arena, size_t size)
{
    void *block = vl_arena_resize(arena, NULL, size ? size : 1);
    if (!block) vl_out_of_memory();
    return memset(block, 0, size);
}

void *vl_arena_copy(vl_arena *arena, const void *data, size_t size)
{
    char *copy = vl_arena_new(arena, size + 1);
    return size ? memcpy(copy, data, size) : copy;
}

vl_arena *vl_arena_create(size_t limit)
{
    if (limit / VL_ARENA_PAGE >= INT32_MAX) return NULL;
    const uint32_t pages = (uint32_t)(limit / VL_ARENA_PAGE) + 1;
    vl_region region;
    if (!vl_region_reserve(&region, (size_t)pages * VL_ARENA_PAGE)) return NULL;
    vl_arena *arena = (vl_arena *)region.start;
    *arena = (vl_arena){.region = region, .page_limit = pages, .top = 1, .peak = 1};
    return arena;
}

vl_arena *vl_arena_reserve(size_t wanted)
{
    enum { LEAST = 16 << 20 };
    vl_arena *arena;
    while (!(arena = vl_arena_create(wanted)))
        if ((wanted /= 4) < LEAST) vl_out_of_memory();
    return arena;
}

void vl_arena_destroy(vl_arena *arena)
{
    if (!arena) return;
    ASAN_UNPOISON_MEMORY_REGION(arena, (size_t)arena->peak * VL_ARENA_PAGE);
    vl_region_release(arena->region);
}

uint64_t vl_arena_allocations(const vl_arena *arena)
{
    return arena->allocations;
}

size_t vl_arena_extent(const vl_arena *arena)
{
    return (size_t)arena->top * VL_ARENA_PAGE;
}
