// A radix sort. Unlike qsort(), it takes linear time and allocates nothing.
#pragma once

#include <stdint.h>

enum { VL_RANK_SHIFT = 32 };

/// Sorts by rank, which is the high half of a key; the low half comes along. Keys of equal rank
/// keep their order. `spare` has room for as many.
void vl_sort_keys(uint64_t *keys, uint64_t *spare, uint32_t count);
