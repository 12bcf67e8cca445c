// Without a limit on address space, a region is mapped whole. Under one, that would share the limit
// out in advance among dozens of arenas, most of which stay nearly empty. So a region is then
// mapped as it grows, at an address so far from any other mapping that nothing comes to lie in its
// way.
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/os.h"

#define ALIGNMENT ((size_t)64 << 10)
#define GROWTH ((size_t)2 << 20) ///< A huge page.
/// Huge pages spare faults and TLB misses, which show only past this size. Below it they would make
/// steps stall, since a virtual machine can take 4 ms to supply one.
#define HUGE_FROM ((size_t)32 << 20)
#define WIDEST_SPACING ((size_t)512 << 30)

enum { MOST_PLACES = 4096 };

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static char *map(char *address, size_t size, int flags)
{
    char *start =
        mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static bool map_at(char *address, size_t size)
{
    char *start = map(address, size, MAP_NORESERVE | MAP_FIXED_NOREPLACE);
    if (start && start != address) munmap(start, size); // Before Linux 4.17 it is only a hint.
    return start == address;
}

static bool reserve_whole(vl_region *region)
{
    char *mapping = map(NULL, region->size + ALIGNMENT, MAP_NORESERVE);
    if (!mapping) return false;
    const size_t skipped = round_up((uintptr_t)mapping, ALIGNMENT) - (uintptr_t)mapping;
    region->start = mapping + skipped;
    region->usable = region->size;
    if (skipped > 0) munmap(mapping, skipped);
    munmap(region->start + region->size, ALIGNMENT - skipped);
    if (region->size > HUGE_FROM)
        madvise(region->start + HUGE_FROM, region->size - HUGE_FROM, MADV_HUGEPAGE);
    return true;
}

// The kernel places its own mappings downwards from the stack, and they add up to less than the
// limit. Below them, places that are a whole limit apart are free; a region claims one by mapping
// its first bytes.
static bool reserve_sparse(vl_region *region, size_t limit)
{
    size_t spacing = GROWTH;
    while (spacing < limit && spacing < WIDEST_SPACING)
        spacing *= 2;
    char *top = map(NULL, ALIGNMENT, MAP_NORESERVE);
    if (!top) return false;
    munmap(top, ALIGNMENT);
    top -= (uintptr_t)top % spacing;
    for (size_t place = 4; place < MOST_PLACES && place < (uintptr_t)top / spacing; place++) {
        region->start = top - place * spacing;
        region->usable = ALIGNMENT;
        if (map_at(region->start, ALIGNMENT)) return true;
    }
    return false;
}

bool vl_region_reserve(vl_region *region, size_t size)
{
    struct rlimit space;
    *region = (vl_region){.size = round_up(size, ALIGNMENT)};
    if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur == RLIM_INFINITY)
        return reserve_whole(region);
    return reserve_sparse(region, space.rlim_cur);
}

bool vl_region_extend(vl_region *region, size_t usable)
{
    if (usable <= region->usable) return true;
    if (usable > region->size) return false;
    usable = round_up(usable, GROWTH) < region->size ? round_up(usable, GROWTH) : region->size;
    char *end = region->start + region->usable;
    if (!map_at(end, usable - region->usable)) return false;
    if (region->usable >= HUGE_FROM) madvise(end, usable - region->usable, MADV_HUGEPAGE);
    region->usable = usable;
    return true;
}

void vl_region_release(vl_region region)
{
    munmap(region.start, region.usable);
}

void vl_os_discard_pages(void *start, size_t size)
{
    madvise(start, size, MADV_DONTNEED);
}

void *vl_os_allocate_pages(size_t size)
{
    if (size < 2 * GROWTH) return map(NULL, size, MAP_POPULATE);
    char *start = map(NULL, size, 0);
    if (start && size >= HUGE_FROM) madvise(start, size, MADV_HUGEPAGE);
    return start;
}

void *vl_os_resize_pages(void *start, size_t size, size_t new_size)
{
    void *moved = mremap(start, size, new_size, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) return NULL;
    if (new_size >= HUGE_FROM) madvise(moved, new_size, MADV_HUGEPAGE);
    return moved;
}

void vl_os_free_pages(void *start, size_t size)
{
    munmap(start, size);
}
