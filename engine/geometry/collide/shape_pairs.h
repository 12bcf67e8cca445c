// The manifolds of two whole shapes.
#pragma once

#include "geometry/collide/manifold.h"

/// The manifold has points, and lasts only for the call. `parts` are the indices of the two.
typedef void vl_manifold_visitor(void *context, const vl_manifold *manifold,
                                 const uint32_t parts[2]);

/// How the first shape is about to move against the second, in the world's axes. The parts of a
/// compound on a mesh that move less than the rest need not look as far ahead.
typedef struct vl_coming_motion {
    vl_vec3 shift, turn; ///< Of its frame, m and rad.
    double least;        ///< The margin of a part that stands still, m.
} vl_coming_motion;

/// Visits manifolds that hold every point that could touch first, among those whose separation is
/// at most `margin`, in an order that depends only on the arguments. `a` is neither a mesh nor a
/// heightfield. `motion` may be NULL. Returns how many pairs of parts came near enough to be
/// measured.
unsigned vl_collide_shapes(const vl_shape *a, vl_pose pose_a, const vl_shape *b, vl_pose pose_b,
                           double margin, const vl_coming_motion *motion,
                           vl_manifold_visitor *visit, void *context);
