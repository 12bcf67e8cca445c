#include "base/arena_runs.h"

static int bin_of(uint32_t pages)
{
    return 31 - __builtin_clz(pages);
}

static void add_to_bin(vl_arena *arena, vl_page_run *r)
{
    vl_link_run(&arena->bins[bin_of(r->pages)], r);
    arena->free_pages += r->pages;
    arena->free_runs++;
}

static void take_from_bin(vl_arena *arena, const vl_page_run *r)
{
    vl_unlink_run(&arena->bins[bin_of(r->pages)], r);
    arena->free_pages -= r->pages;
    arena->free_runs--;
}

/// NULL at the top.
static vl_page_run *run_above(vl_arena *arena, vl_page_run *r)
{
    vl_page_run *above = vl_run_at(r, r->pages);
    return above == vl_run_at(arena, arena->top) ? NULL : above;
}

static void set_pages(vl_arena *arena, vl_page_run *r, uint32_t pages)
{
    r->pages = pages;
    vl_page_run *above = run_above(arena, r);
    *(above ? &above->pages_below : &arena->top_run_pages) = pages;
}

static bool can_raise_top(vl_arena *arena, uint32_t pages)
{
    return pages <= arena->page_limit - arena->top &&
           vl_region_extend(&arena->region, ((size_t)arena->top + pages) * VL_ARENA_PAGE);
}

/// Lengthens the topmost run.
static void raise_top(vl_arena *arena, vl_page_run *r, uint32_t pages)
{
    arena->top += pages;
    if (arena->top > arena->peak) arena->peak = arena->top;
    set_pages(arena, r, r->pages + pages);
}

static vl_page_run *start_run(vl_page_run *r, uint32_t pages_below)
{
    ASAN_UNPOISON_MEMORY_REGION(r, VL_RUN_HEADER);
    *r = (vl_page_run){.pages_below = pages_below};
    return r;
}

static void absorb_above(vl_arena *arena, vl_page_run *r, const vl_page_run *above)
{
    take_from_bin(arena, above);
    set_pages(arena, r, r->pages + above->pages);
}

void vl_release_run(vl_arena *arena, vl_page_run *r)
{
    const vl_page_run *above = run_above(arena, r);
    if (above && above->free) absorb_above(arena, r, above);
    vl_page_run *below = vl_run_at(r, -(ptrdiff_t)r->pages_below);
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

static void trim_run(vl_arena *arena, vl_page_run *r, uint32_t pages)
{
    if (r->pages == pages) return;
    vl_page_run *rest = start_run(vl_run_at(r, pages), pages);
    set_pages(arena, rest, r->pages - pages);
    r->pages = pages;
    vl_release_run(arena, rest);
}

static vl_page_run *find_free_run(const vl_arena *arena, uint32_t pages)
{
    enum { TRIES = 8 }; // Only the first bin can hold runs that are too short.
    for (int bin = bin_of(pages); bin < VL_RUN_BINS; bin++) {
        int tries = 0;
        for (vl_page_run *r = arena->bins[bin]; r && tries < TRIES; r = r->next, tries++)
            if (r->pages >= pages) return r;
    }
    return NULL;
}

vl_page_run *vl_allocate_run(vl_arena *arena, uint32_t pages)
{
    vl_page_run *r = find_free_run(arena, pages);
    if (r) {
        take_from_bin(arena, r);
        *r = (vl_page_run){.pages = r->pages, .pages_below = r->pages_below};
        trim_run(arena, r, pages);
        return r;
    }
    if (!can_raise_top(arena, pages)) return NULL;
    r = start_run(vl_run_at(arena, arena->top), arena->top_run_pages);
    raise_top(arena, r, pages);
    return r;
}

bool vl_resize_run_in_place(vl_arena *arena, vl_page_run *r, uint32_t pages)
{
    if (pages > r->pages) {
        const vl_page_run *above = run_above(arena, r);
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
