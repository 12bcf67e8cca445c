// The broad phase for sweeps: from many legs at once to the few bodies that each might touch.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "world/projectiles/obstacle.h"
#include "world/projectiles/store.h"

/// Legs as thick line segments, in floats, measured from the grid's origin. Each array is filled
/// to a multiple of 8.
typedef struct vl_chords {
    float middle[3][VL_BLOCK], half[3][VL_BLOCK]; ///< The ends are at middle +- half.
    float margin[VL_BLOCK];                       ///< The sphere stays within this of the line.
    float middle_time[VL_BLOCK], half_time[VL_BLOCK];
} vl_chords;

typedef struct vl_candidate {
    uint32_t chord;
    uint32_t body; ///< A slot.
} vl_candidate;

typedef vl_array(vl_candidate) vl_candidates;

enum {
    VL_CELL = 128,           ///< A cell's width, in the grid's units.
    VL_PAGE = 16,            ///< Entries on one page of a cell's list.
    VL_LINK = 15,            ///< The entry that, when there is a next page, matches everything.
    VL_CROWDED = UINT16_MAX, ///< The cell has more than its pages list.
};

/// Each body that a chord starting in the cell could reach, as a box of bytes from the cell's
/// corner: the low x, y, z, then 255 minus the high x, y, z. An empty entry is all 255.
typedef struct vl_page {
    uint8_t bounds[6][VL_PAGE];
    uint16_t entries[VL_PAGE]; ///< Slots. At VL_LINK, which overflow page is next, or VL_CROWDED.
} vl_page;

typedef float vl_f32x4 __attribute__((vector_size(16)));

/// A box round a body that moves in a straight line through the step, measured in its own axes.
typedef struct vl_target {
    vl_f32x4 from_x, from_y, from_z; ///< The world's axes.
    vl_f32x4 centre, velocity, half; ///< The centre is from the grid's origin, at time 0.
} vl_target;

/// All zeroes, with the lock initialised, is an empty grid.
typedef struct vl_grid {
    vl_vec3 origin;
    bool in_use; ///< Otherwise every chord searches the bodies' own trees.
    float scale; ///< Units to the metre.
    int32_t cells[3];
    vl_array(vl_page) pages; ///< First one for each cell, then their overflow.
    vl_array(struct vl_cell) lists;
    vl_array(vl_target) targets;     ///< By slot.
    vl_array(vl_obstacle) obstacles; ///< By slot.
    vl_array(struct vl_mover) movers;
    uint64_t still_version;
    int age; ///< Steps since it was built.

    atomic_bool trees_ready;
    pthread_mutex_t trees_lock;
} vl_grid;

/// Makes the grid good for this step's paths, or decides to do without it.
void vl_grid_prepare(vl_world *world, vl_grid *grid);

/// Replaces `found` with the candidates of the first `count` chords, in the order of the chords.
void vl_grid_search(vl_world *world, vl_grid *grid, const vl_chords *chords, uint32_t count,
                    vl_arena *arena, vl_candidates *found);

/// Floats are good to 6e-8 of their size. Bounds are grown by this, which covers any sum of them.
#define VL_FLOAT_SLACK 2e-6
