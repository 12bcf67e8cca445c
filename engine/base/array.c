#include "base/array.h"

#include "base/error.h"

void *vl_array_grow(vl_arena *arena, void *items, uint32_t *capacity, size_t wanted, size_t size)
{
    size_t grown = (size_t)*capacity + *capacity / 2 + 8;
    if (grown < wanted) grown = wanted;
    void *moved = grown <= UINT32_MAX ? vl_arena_resize(arena, items, grown * size) : NULL;
    if (!moved) vl_out_of_memory();
    *capacity = (uint32_t)grown;
    return moved;
}
