// A bounding volume hierarchy (BVH) of AABBs. It is built in one go and never edited.
#pragma once

#include "base/array.h"
#include "base/vec.h"

/// All zeroes is an empty tree. Any number of threads may search one.
typedef struct vl_bvh {
    vl_array(struct vl_bvh_node) nodes;
    vl_array(
        uint64_t) keys; ///< Scratch for sorting, kept so that the next build allocates nothing.
} vl_bvh;

/// `item` is an index into the boxes that the tree was built from. Returns false to end the search.
typedef bool vl_item_visitor(void *context, uint32_t item);

/// Replaces what the tree held, reusing its memory. Keeps no pointer to `boxes`.
void vl_bvh_build(vl_bvh *tree, vl_arena *arena, const vl_aabb *boxes, uint32_t count);
/// Gives back the memory that only another build would use.
void vl_bvh_trim(vl_bvh *tree, vl_arena *arena);

/// Visits once every item whose box touches `box`, and perhaps a few that just miss it.
void vl_bvh_in_box(const vl_bvh *tree, vl_aabb box, vl_item_visitor *visit, void *context);
/// Likewise, for the boxes within `margin` of a line segment.
void vl_bvh_along(const vl_bvh *tree, vl_vec3 from, vl_vec3 to, double margin,
                  vl_item_visitor *visit, void *context);

/// How far an item is from the point of a search.
typedef double vl_item_distance(void *context, uint32_t item);

/// The distance of the nearest item from a point, or `enough`, less rounding. If `distance_of` is
/// NULL the items are their boxes, and the result may be short by a fifth.
double vl_bvh_clearance(const vl_bvh *tree, vl_vec3 point, double enough,
                        vl_item_distance *distance_of, void *context);

enum { VL_MAX_LINES = 256, VL_MAX_NEAR_ITEMS = 1024 };

/// A line segment and all that is within `margin` of it.
typedef struct vl_padded_line {
    vl_vec3 from, to;
    double margin;
} vl_padded_line;

typedef struct vl_near_item {
    uint32_t line, item;
} vl_near_item;

/// Is given 1 to VL_MAX_NEAR_ITEMS. Returns false to end the search.
typedef bool vl_near_items_visitor(void *context, const vl_near_item *pairs, uint32_t count);

/// vl_bvh_along() for up to VL_MAX_LINES at once, each in its own tree, which is much quicker
/// when the trees outgrow the cache. No tree may be empty.
void vl_bvh_along_many(const vl_bvh *const *trees, const vl_padded_line *lines, uint32_t count,
                       vl_near_items_visitor *visit, void *context);

typedef void vl_box_visitor(void *context, vl_aabb box);

/// Visits boxes that together hold every item. Each is one item's, or at most `size` long.
void vl_bvh_cover(const vl_bvh *tree, double size, vl_box_visitor *visit, void *context);
