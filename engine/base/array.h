// Growable arrays in an arena. All zeroes is an empty array.
//
// Each macro takes a pointer to the array and may evaluate it more than once. Growing moves the
// items, so hold indices, not pointers, across a push. Memory is kept when the count drops, which
// is why a steady step allocates nothing.
#pragma once

#include <stdint.h>

#include "base/arena.h"

#define vl_array(type)                                                                             \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        uint32_t count, capacity;                                                                  \
    }

/// Makes room for `wanted` items in all.
#define vl_array_reserve(arena, array, wanted)                                                     \
    ((wanted) <= (array)->capacity                                                                 \
         ? (void)0                                                                                 \
         : (void)((array)->items = vl_array_grow(arena, (array)->items, &(array)->capacity,        \
                                                 wanted, sizeof(__typeof__(*(array)->items)))))

/// Sets the count. New items hold whatever was there.
#define vl_array_resize(arena, array, wanted)                                                      \
    (vl_array_reserve(arena, array, wanted), (void)((array)->count = (wanted)))

/// A pointer to one more item, to be filled in: `*vl_array_push(arena, &list) = item`.
#define vl_array_push(arena, array)                                                                \
    (vl_array_reserve(arena, array, (array)->count + 1), &(array)->items[(array)->count++])

/// Fills the gap with the last item.
#define vl_array_swap_remove(array, index)                                                         \
    ((array)->count--, (void)((array)->items[index] = (array)->items[(array)->count]))

#define vl_array_free(arena, array)                                                                \
    (vl_arena_free(arena, (array)->items), (array)->items = NULL,                                  \
     (void)((array)->count = (array)->capacity = 0))

/// The length of a C array.
#define vl_count_of(items) (sizeof(items) / sizeof((items)[0]))

typedef vl_array(uint32_t) vl_indices;

void *vl_array_grow(vl_arena *arena, void *items, uint32_t *capacity, size_t wanted, size_t size);
