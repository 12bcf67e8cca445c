// The arena is a row of runs, each a whole number of pages behind one header. A run is free, or
// holds one large block, or is a single page of equal small blocks (a slab). So any block's header
// is at the start of its page. Free runs merge with their neighbours, an empty slab becomes a free
// run, and a free run at the top is given back: memory that one size of block has let go of serves
// any other.
#pragma once

#include <sanitizer/asan_interface.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/os.h"

enum {
    VL_ARENA_PAGE = 8192,
    VL_RUN_HEADER = 64,
    VL_BLOCK_GRAIN = 16,
    VL_FINE_CLASSES =
        32, ///< One for each multiple of VL_BLOCK_GRAIN; the rest are named by blocks per slab.
    VL_FINE_LIMIT = VL_FINE_CLASSES * VL_BLOCK_GRAIN,
    VL_SLAB_CAPACITY = VL_ARENA_PAGE - VL_RUN_HEADER,
    VL_SLAB_CLASSES = VL_FINE_CLASSES + VL_SLAB_CAPACITY / VL_FINE_LIMIT + 1,
    VL_RUN_BINS = 32,
};

typedef struct vl_page_run {
    struct vl_page_run *next, *previous; ///< Among the free runs of a bin, or the slabs with room.
    void *spare;                 ///< A slab's freed blocks, each holding the address of the next.
    uint32_t pages, pages_below; ///< Of this run and of the one under it.
    uint32_t block_size;         ///< A slab's; otherwise 0.
    uint32_t live, untouched;    ///< A slab's blocks in use, and the offset of its unused rest.
    bool free;
} vl_page_run;

struct vl_arena {
    vl_region region;
    uint32_t page_limit, top; ///< Pages reserved and in use. This struct has the first.
    uint32_t top_run_pages;   ///< Of the run that ends at `top`; 0 if there is none.
    uint32_t peak;            ///< The highest that `top` has been, rewinds included.
    uint32_t free_pages, free_runs;
    uint64_t allocations;
    vl_page_run *bins[VL_RUN_BINS]; ///< Free runs, by the logarithm of their size.
    vl_page_run *slabs[VL_SLAB_CLASSES];
};

_Static_assert(sizeof(vl_page_run) <= VL_RUN_HEADER && sizeof(vl_arena) <= VL_ARENA_PAGE,
               "headers fit their places");

static inline void vl_link_run(vl_page_run **list, vl_page_run *r)
{
    r->previous = NULL;
    r->next = *list;
    if (*list) (*list)->previous = r;
    *list = r;
}

static inline void vl_unlink_run(vl_page_run **list, const vl_page_run *r)
{
    *(r->previous ? &r->previous->next : list) = r->next;
    if (r->next) r->next->previous = r->previous;
}

static inline vl_page_run *vl_run_at(void *from, ptrdiff_t pages)
{
    return (vl_page_run *)((char *)from + pages * VL_ARENA_PAGE);
}

static inline vl_page_run *vl_run_of(void *block)
{
    return (vl_page_run *)((char *)block - (uintptr_t)block % VL_ARENA_PAGE);
}

/// NULL at the arena's limit.
vl_page_run *vl_allocate_run(vl_arena *arena, uint32_t pages);
void vl_release_run(vl_arena *arena, vl_page_run *r);
/// False if what lies above it is in the way.
bool vl_resize_run_in_place(vl_arena *arena, vl_page_run *r, uint32_t pages);
