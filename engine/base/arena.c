// The arena is a row of runs, each a whole number of pages behind one header. A run is free, or
// holds one large block, or is a single page of equal small blocks (a slab). So any block's header
// is at the start of its page. Free runs merge with their neighbours, an empty slab becomes a free
// run, and a free run at the top is given back: memory that one size of block has let go of serves
// any other. A snapshot is the arena's bytes, with only the header of each free run.
#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/assert.h"
#include "base/error.h"
#include "base/os.h"

enum {
    PAGE = 8192,
    HEADER = 64,
    GRAIN = 16,
    FINE_CLASSES = 32, ///< One for each multiple of GRAIN; the rest are named by blocks per slab.
    FINE_LIMIT = FINE_CLASSES * GRAIN,
    SLAB_CAPACITY = PAGE - HEADER,
    SMALL_LIMIT = SLAB_CAPACITY / 2,
    CLASSES = FINE_CLASSES + SLAB_CAPACITY / FINE_LIMIT + 1,
    BINS = 32,
    RETURNED_PAGES = 1024, ///< A block of so many goes back to the system when it is freed.
};

typedef struct run {
    struct run *next, *previous; ///< Among the free runs of a bin, or the slabs with room.
    void *spare;                 ///< A slab's freed blocks, each holding the address of the next.
    uint32_t pages, pages_below; ///< Of this run and of the one under it.
    uint32_t block_size;         ///< A slab's; otherwise 0.
    uint32_t live, untouched;    ///< A slab's blocks in use, and the offset of its unused rest.
    bool free;
} run;

struct vl_arena {
    vl_region region;
    uint32_t page_limit, top; ///< Pages reserved and in use. This struct has the first.
    uint32_t top_run_pages;   ///< Of the run that ends at `top`; 0 if there is none.
    uint32_t peak;            ///< The highest that `top` has been, rewinds included.
    uint32_t free_pages, free_runs;
    uint64_t allocations;
    run *bins[BINS]; ///< Free runs, by the logarithm of their size.
    run *slabs[CLASSES];
};

_Static_assert(sizeof(run) <= HEADER && sizeof(vl_arena) <= PAGE, "headers fit their places");

static void link_run(run **list, run *r)
{
    r->previous = NULL;
    r->next = *list;
    if (*list) (*list)->previous = r;
    *list = r;
}

static void unlink_run(run **list, const run *r)
{
    *(r->previous ? &r->previous->next : list) = r->next;
    if (r->next) r->next->previous = r->previous;
}

static int bin_of(uint32_t pages)
{
    return 31 - __builtin_clz(pages);
}

static void add_to_bin(vl_arena *arena, run *r)
{
    link_run(&arena->bins[bin_of(r->pages)], r);
    arena->free_pages += r->pages;
    arena->free_runs++;
}

static void take_from_bin(vl_arena *arena, const run *r)
{
    unlink_run(&arena->bins[bin_of(r->pages)], r);
    arena->free_pages -= r->pages;
    arena->free_runs--;
}

static run *run_at(void *from, ptrdiff_t pages)
{
    return (run *)((char *)from + pages * PAGE);
}

static run *run_of(void *block)
{
    return (run *)((char *)block - (uintptr_t)block % PAGE);
}

/// NULL at the top.
static run *run_above(vl_arena *arena, run *r)
{
    run *above = run_at(r, r->pages);
    return above == run_at(arena, arena->top) ? NULL : above;
}

static void set_pages(vl_arena *arena, run *r, uint32_t pages)
{
    r->pages = pages;
    run *above = run_above(arena, r);
    *(above ? &above->pages_below : &arena->top_run_pages) = pages;
}

static bool can_raise_top(vl_arena *arena, uint32_t pages)
{
    return pages <= arena->page_limit - arena->top &&
           vl_region_extend(&arena->region, ((size_t)arena->top + pages) * PAGE);
}

/// Lengthens the topmost run.
static void raise_top(vl_arena *arena, run *r, uint32_t pages)
{
    arena->top += pages;
    if (arena->top > arena->peak) arena->peak = arena->top;
    set_pages(arena, r, r->pages + pages);
}

static run *start_run(run *r, uint32_t pages_below)
{
    ASAN_UNPOISON_MEMORY_REGION(r, HEADER);
    *r = (run){.pages_below = pages_below};
    return r;
}

static void absorb_above(vl_arena *arena, run *r, const run *above)
{
    take_from_bin(arena, above);
    set_pages(arena, r, r->pages + above->pages);
}

static void release_run(vl_arena *arena, run *r)
{
    const run *above = run_above(arena, r);
    if (above && above->free) absorb_above(arena, r, above);
    run *below = run_at(r, -(ptrdiff_t)r->pages_below);
    if (below != r && below->free) {
        take_from_bin(arena, below);
        set_pages(arena, below, below->pages + r->pages);
        r = below;
    }
    if (run_above(arena, r)) {
        r->free = true;
        add_to_bin(arena, r);
    } else {
        arena->top -= r->pages;
        arena->top_run_pages = r->pages_below;
    }
}

static void trim_run(vl_arena *arena, run *r, uint32_t pages)
{
    if (r->pages == pages) return;
    run *rest = start_run(run_at(r, pages), pages);
    set_pages(arena, rest, r->pages - pages);
    r->pages = pages;
    release_run(arena, rest);
}

static run *find_free_run(const vl_arena *arena, uint32_t pages)
{
    enum { TRIES = 8 }; // Only the first bin can hold runs that are too short.
    for (int bin = bin_of(pages); bin < BINS; bin++) {
        int tries = 0;
        for (run *r = arena->bins[bin]; r && tries < TRIES; r = r->next, tries++)
            if (r->pages >= pages) return r;
    }
    return NULL;
}

static run *allocate_run(vl_arena *arena, uint32_t pages)
{
    run *r = find_free_run(arena, pages);
    if (r) {
        take_from_bin(arena, r);
        *r = (run){.pages = r->pages, .pages_below = r->pages_below};
        trim_run(arena, r, pages);
        return r;
    }
    if (!can_raise_top(arena, pages)) return NULL;
    r = start_run(run_at(arena, arena->top), arena->top_run_pages);
    raise_top(arena, r, pages);
    return r;
}

static bool resize_run_in_place(vl_arena *arena, run *r, uint32_t pages)
{
    if (pages > r->pages) {
        const run *above = run_above(arena, r);
        const uint32_t more = pages - r->pages;
        if (above && above->free && above->pages >= more) {
            absorb_above(arena, r, above);
        } else if (!above && can_raise_top(arena, more)) {
            raise_top(arena, r, more);
        } else {
            return false;
        }
    }
    trim_run(arena, r, pages);
    return true;
}

static uint32_t pages_for(size_t size)
{
    return (uint32_t)((size + HEADER + PAGE - 1) / PAGE);
}

/// Coarse blocks are as large as they can be without fewer of them fitting a slab.
static uint32_t block_size_for(size_t size)
{
    const uint32_t rounded = (uint32_t)(size + GRAIN - 1) / GRAIN * GRAIN;
    return rounded <= FINE_LIMIT ? rounded
                                 : SLAB_CAPACITY / (SLAB_CAPACITY / rounded) / GRAIN * GRAIN;
}

static run **slabs_for(vl_arena *arena, uint32_t block_size)
{
    const bool fine = block_size <= FINE_LIMIT;
    return &arena->slabs[fine ? block_size / GRAIN - 1 : FINE_CLASSES + SLAB_CAPACITY / block_size];
}

static bool is_full(const run *slab)
{
    return !slab->spare && slab->untouched + slab->block_size > PAGE;
}

// Lua makes and frees millions of small blocks a second, so what is rare is kept out of their way.
__attribute__((noinline)) static run *add_slab(vl_arena *arena, uint32_t block_size)
{
    run *slab = allocate_run(arena, 1);
    if (!slab) return NULL;
    slab->block_size = block_size;
    slab->untouched = HEADER;
    link_run(slabs_for(arena, block_size), slab);
    return slab;
}

static inline void *allocate_small(vl_arena *arena, uint32_t block_size)
{
    run **list = slabs_for(arena, block_size);
    run *slab = *list ? *list : add_slab(arena, block_size);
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
    if (is_full(slab)) unlink_run(list, slab);
    return block;
}

static void free_small(vl_arena *arena, run *slab, void *block)
{
    if (is_full(slab)) link_run(slabs_for(arena, slab->block_size), slab);
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof block);
    *(void **)block = slab->spare;
    ASAN_POISON_MEMORY_REGION(block, slab->block_size);
    slab->spare = block;
    if (--slab->live == 0) {
        unlink_run(slabs_for(arena, slab->block_size), slab);
        release_run(arena, slab);
    }
}

static size_t capacity_of(const run *r)
{
    return r->block_size ? r->block_size : (size_t)r->pages * PAGE - HEADER;
}

/// Lets AddressSanitizer see an overrun of the block. Returns the block.
static void *fence(void *block, size_t size)
{
    ASAN_POISON_MEMORY_REGION(block, capacity_of(run_of(block)));
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    (void)size;
    return block;
}

__attribute__((noinline)) static void *allocate_large(vl_arena *arena, size_t size)
{
    if (size > (size_t)arena->page_limit * PAGE) return NULL;
    run *r = allocate_run(arena, pages_for(size));
    return r ? (char *)r + HEADER : NULL;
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
    if (offset < PAGE || offset >= vl_arena_extent(arena)) return false;
    const run *r = run_of(block);
    return !r->free && vl_arena_block_of(block) == block && (r->block_size == 0 || r->live > 0);
}

__attribute__((noinline)) static void free_large(vl_arena *arena, run *r, void *block)
{
    fence(block, 0);
    // Otherwise a large array would keep the memory of every size that it has outgrown.
    if (r->pages >= RETURNED_PAGES)
        vl_os_discard_pages(run_at(r, 1), (size_t)(r->pages - 1) * PAGE);
    release_run(arena, r);
}

void vl_arena_free(vl_arena *arena, void *block)
{
    if (!block) return;
    VL_ASSERT(owns(arena, block));
    run *r = run_of(block);
    if (r->block_size)
        free_small(arena, r, block);
    else
        free_large(arena, r, block);
}

void *vl_arena_block_of(const void *inside)
{
    run *r = run_of((void *)inside);
    const uint32_t offset = (uint32_t)((uintptr_t)inside % PAGE) - HEADER;
    return (char *)r + HEADER + (r->block_size ? offset - offset % r->block_size : 0);
}

// The links between spare blocks are poisoned.
__attribute__((no_sanitize("address"))) static void
visit_slab(const run *slab, vl_block_visitor *visit, void *context)
{
    bool is_spare[PAGE / GRAIN] = {false};
    for (void *const *block = slab->spare; block; block = *block)
        is_spare[(uintptr_t)block % PAGE / GRAIN] = true;
    for (uint32_t offset = HEADER; offset < slab->untouched; offset += slab->block_size)
        if (!is_spare[offset / GRAIN])
            visit(context, (const char *)slab + offset, slab->block_size);
}

void vl_arena_visit_blocks(const vl_arena *arena, vl_block_visitor *visit, void *context)
{
    for (uint32_t page = 1; page < arena->top;) {
        const run *r = run_at((void *)arena, page);
        if (!r->free && r->block_size) visit_slab(r, visit, context);
        if (!r->free && !r->block_size) visit(context, (const char *)r + HEADER, capacity_of(r));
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
    if (size > (size_t)arena->page_limit * PAGE) return NULL;

    VL_ASSERT(owns(arena, block));
    run *r = run_of(block);
    const size_t capacity = capacity_of(r);
    const bool stays = size <= SMALL_LIMIT
                           ? r->block_size == block_size_for(size)
                           : !r->block_size && resize_run_in_place(arena, r, pages_for(size));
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
    if (limit / PAGE >= INT32_MAX) return NULL;
    const uint32_t pages = (uint32_t)(limit / PAGE) + 1;
    vl_region region;
    if (!vl_region_reserve(&region, (size_t)pages * PAGE)) return NULL;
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
    ASAN_UNPOISON_MEMORY_REGION(arena, (size_t)arena->peak * PAGE);
    vl_region_release(arena->region);
}

uint64_t vl_arena_allocations(const vl_arena *arena)
{
    return arena->allocations;
}

size_t vl_arena_extent(const vl_arena *arena)
{
    return (size_t)arena->top * PAGE;
}

size_t vl_arena_snapshot_size(const vl_arena *arena)
{
    return (size_t)(arena->top - arena->free_pages) * PAGE + (size_t)arena->free_runs * HEADER;
}

size_t vl_arena_save(const vl_arena *arena, void *snapshot)
{
    ASAN_UNPOISON_MEMORY_REGION(arena, vl_arena_extent(arena));
    const char *from = (const char *)arena;
    char *to = snapshot;
    size_t stretch = PAGE; // In use, and not yet copied.
    for (uint32_t page = 1; page < arena->top;) {
        const run *r = (const run *)(from + stretch);
        page += r->pages;
        if (r->free) {
            to = mempcpy(to, from, stretch + HEADER);
            from = (const char *)arena + (size_t)page * PAGE;
            stretch = 0;
        } else {
            stretch += (size_t)r->pages * PAGE;
        }
    }
    to = mempcpy(to, from, stretch);
    VL_ASSERT(to == (char *)snapshot + vl_arena_snapshot_size(arena));
    return (size_t)(to - (char *)snapshot);
}

size_t vl_arena_restore(vl_arena *arena, const void *snapshot)
{
    const vl_arena *saved = snapshot;
    const vl_region region = arena->region;
    const uint32_t peak = arena->peak;
    VL_ASSERT(saved->region.start == region.start && vl_arena_extent(saved) <= region.usable);
    ASAN_UNPOISON_MEMORY_REGION(arena, vl_arena_extent(saved));
    const char *from = snapshot;
    char *to = (char *)arena;
    size_t stretch = PAGE;
    for (uint32_t page = 1; page < saved->top;) {
        const run *r = (const run *)(from + stretch);
        page += r->pages;
        if (r->free) {
            memcpy(to, from, stretch + HEADER);
            from += stretch + HEADER;
            to = (char *)arena + (size_t)page * PAGE;
            stretch = 0;
        } else {
            stretch += (size_t)r->pages * PAGE;
        }
    }
    memcpy(to, from, stretch);
    arena->region = region;
    arena->peak = peak;
    return vl_arena_snapshot_size(arena);
}
