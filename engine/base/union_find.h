// Disjoint sets of indices, as a forest of parents.
#pragma once

#include <stdbool.h>

#include "base/array.h"

/// Makes each of so many indices a set of its own.
static inline void vl_separate_all(vl_arena *arena, vl_indices *parents, uint32_t count)
{
    vl_array_resize(arena, parents, count);
    for (uint32_t i = 0; i < count; i++)
        parents->items[i] = i;
}

static inline uint32_t vl_find_root(uint32_t *parents, uint32_t i)
{
    while (parents[i] != i)
        i = parents[i] = parents[parents[i]];
    return i;
}

/// False if the two were in one set already. A set's root is its greatest index. This is Rem's
/// algorithm: it climbs from both at once, stops where they meet, and splices as it goes.
static inline bool vl_unite(uint32_t *parents, uint32_t a, uint32_t b)
{
    while (parents[a] != parents[b]) {
        const uint32_t low = parents[a] < parents[b] ? a : b, next = parents[low];
        b = a + b - low;
        parents[low] = parents[b];
        if (next == low) return true;
        a = next;
    }
    return false;
}
