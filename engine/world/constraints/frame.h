// The loads in a frame of rigid links. Links that form loops could share a load in many ways. The
// one that is found is that of elastic links, in the limit as they stiffen, by the displacement
// method: K x = f, for the small moves x of the nodes.
#pragma once

#include "world/constraints/cholesky.h"

typedef struct vl_frame_link {
    uint32_t nodes[2];
    vl_vec3 arms[2];     ///< From each node to the point at which it acts.
    double stiffness[2]; ///< Against a shift and a turn. Only their ratios matter.
} vl_frame_link;

/// Node 0 is fixed. The first links are a spanning tree: link i joins node i + 1 to an earlier one.
/// A load is a force and then a torque. A link's is on its first node, and at its own point.
typedef struct vl_frame {
    const vl_frame_link *links;
    uint32_t node_count, link_count;
    uint32_t hash; ///< Any number that tells it from most others of its size.
} vl_frame;

typedef struct vl_frame_factor {
    vl_array(vl_frame_link) links; ///< For which it was made.
    vl_cholesky matrix;
    bool is_exact; ///< Otherwise K was too dense, and this is of its diagonal blocks.
} vl_frame_factor;

enum { VL_FRAME_SIZES = 32, VL_FRAMES_OF_A_SIZE = 4 };

/// For one thread. All zeroes but the arena is a new one.
typedef struct vl_frame_solver {
    vl_arena *arena;
    /// A cache, since a frame's K is the same until a link breaks.
    vl_frame_factor *factors[VL_FRAME_SIZES][VL_FRAMES_OF_A_SIZE];
    vl_array(vl_vec6) residual, moves, direction, strains;
} vl_frame_solver;

/// Finds the links' `loads` that give each node but the first what it `needs`. They always do,
/// since the tree takes up whatever is left.
///
/// A frame that is too dense to factor is iterated from `guess`. That is left as the result without
/// the tree's part, which would otherwise stay in it as a stress for good.
void vl_frame_solve(vl_frame_solver *solver, const vl_frame *frame, const vl_vec6 *needs,
                    vl_vec6 *guess, vl_vec6 *loads);
