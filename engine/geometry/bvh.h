// A tree of boxes, built in one go, for finding the few of many things that are near a place.
#pragma once

#include "base/array.h"
#include "base/vec.h"

/// All zeroes is an empty tree. Any number of threads may search one.
typedef struct vl_bvh {
    vl_array(struct vl_bvh_node) nodes;
    vl_array(uint64_t) keys; ///< Room for sorting, kept so that the next build allocates nothing.
} vl_bvh;

/// `item` is an index into the boxes that the tree was built from. Returns false to end the search.
typedef bool vl_item_visitor(void *context, uint32_t item);

/// A line segment with a margin around it.
typedef struct vl_chord {
    vl_vec3 from, to;
    double margin;
} vl_chord;

enum { VL_MAX_CHORDS = 64 };

/// `chord` is an index into the chords that are being searched along.
typedef void vl_chord_visitor(void *context, uint32_t chord, uint32_t item);

/// Replaces what the tree held, reusing its memory. Keeps no pointer to `boxes`.
void vl_bvh_build(vl_bvh *tree, vl_arena *arena, const vl_aabb *boxes, uint32_t count);
/// Gives back the memory that only another build would use.
void vl_bvh_trim(vl_bvh *tree, vl_arena *arena);
/// Leaves an empty tree.
void vl_bvh_free(vl_bvh *tree, vl_arena *arena);

/// Visits once every item whose box touches `box`, and perhaps a few that just miss it.
void vl_bvh_in_box(const vl_bvh *tree, vl_aabb box, vl_item_visitor *visit, void *context);
/// Likewise, for the boxes within `margin` of a line segment.
void vl_bvh_along(const vl_bvh *tree, vl_vec3 from, vl_vec3 to, double margin,
                  vl_item_visitor *visit, void *context);
/// The same for up to VL_MAX_CHORDS at once. In a tree too large for the cache that is quicker,
/// since each search goes on while the others wait for memory.
void vl_bvh_along_all(const vl_bvh *tree, const vl_chord *chords, uint32_t count,
                      vl_chord_visitor *visit, void *context);

typedef void vl_box_visitor(void *context, vl_aabb box);

/// Visits boxes that together hold every item. Each is one item's, or at most `size` long.
void vl_bvh_cover(const vl_bvh *tree, double size, vl_box_visitor *visit, void *context);
