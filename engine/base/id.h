#pragma once

#include <stdbool.h>
#include <stdint.h>

/// Names something that a world owns. All zeroes names nothing. Destroying a thing advances its
/// slot's generation, so an old id is refused, in every build, even once the slot is reused.
typedef struct vl_id {
    uint32_t index, generation;
} vl_id;

#define VL_NO_ID ((vl_id){0, 0})

/// In place of an index into an array.
#define VL_NONE UINT32_MAX

static inline bool vl_id_equal(vl_id a, vl_id b)
{
    return a.index == b.index && a.generation == b.generation;
}

static inline bool vl_id_is_set(vl_id id)
{
    return id.generation != 0;
}
