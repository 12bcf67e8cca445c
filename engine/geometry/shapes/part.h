// Every shape as convex parts, so that sweeps and contacts are written once for all shapes.
#pragma once

#include "geometry/shapes/shape.h"

/// A convex shape, a child of a compound, or one triangle, in the frame of the whole shape.
typedef struct vl_part {
    const vl_shape *shape;      ///< Convex; NULL for a triangle.
    vl_pose pose;               ///< Of `shape`.
    vl_vec3 corners[3];         ///< Of a triangle, which is solid from both sides.
    const struct vl_mesh *mesh; ///< That a triangle is from, if any: it knows the neighbours.
    uint32_t index;             ///< Among the parts of the whole.
} vl_part;

/// The surface as seen from a point. The whole part lies behind the plane that is `distance` from
/// the point against `normal`.
typedef struct vl_nearest {
    double distance; ///< Negative inside.
    vl_vec3 normal;  ///< Outward, and of unit length even for a point on the surface or an axis.
} vl_nearest;

/// Where on a triangle an outward normal belongs. A ridge is an active edge; the two others are
/// internal edges, which would give ghost collisions.
typedef enum vl_seam {
    VL_FACE,
    VL_RIDGE,       ///< An edge or corner that really faces that way, or any part but a mesh's.
    VL_SMOOTH_SEAM, ///< One that is hidden by a neighbour in much the same plane.
    VL_CREASE,      ///< One that is hidden by a neighbour at an angle of 30 degrees or more.
} vl_seam;

/// Returns false to end the search. `part` lasts only for the call.
typedef bool vl_part_visitor(void *context, const vl_part *part);

/// 1 for a convex shape.
uint32_t vl_part_count(const vl_shape *shape);
/// The part points into `shape`, or into its store.
vl_part vl_part_at(const vl_shape *shape, uint32_t index);
/// With the whole shape at `pose`.
vl_aabb vl_part_bounds(const vl_part *part, vl_pose pose);

/// Returns the radius of a sphere that holds a part which is no triangle. A hull may be far from
/// its own origin.
double vl_part_bounding_sphere(const vl_part *part, vl_vec3 *centre);

/// Exact, to rounding. `shape` is convex and `point` is in its frame.
vl_nearest vl_convex_nearest(const vl_shape *shape, vl_vec3 point);
/// The face whose plane a point in the hull's frame is furthest above.
const struct vl_hull_face *vl_hull_highest_face(const struct vl_hull *hull, vl_vec3 point);
/// `point` and the normal are in the frame of the whole shape.
vl_nearest vl_part_nearest(const vl_part *part, vl_vec3 point);
/// A triangle's edges are mostly seams in a larger surface, and nothing should catch on those.
/// `normal` points out of the part, in the frame of the whole shape.
vl_seam vl_part_seam(const vl_part *part, vl_vec3 normal);
/// Returns `normal` at a VL_RIDGE, and otherwise the normal of the face, on the same side.
vl_vec3 vl_part_surface_normal(const vl_part *part, vl_vec3 normal);

/// Visits once every part that touches `box`, and perhaps a few more, in an order that depends
/// only on the arguments.
void vl_parts_in_box(const vl_shape *shape, vl_aabb box, vl_part_visitor *visit, void *context);
/// Likewise, for the parts within `margin` of a line segment.
void vl_parts_along(const vl_shape *shape, vl_vec3 from, vl_vec3 to, double margin,
                    vl_part_visitor *visit, void *context);
/// A quick bound from below, of up to `enough`, on the distance of a point from a shape that is not
/// convex. For a compound it is exact but for rounding.
double vl_parts_clearance(const vl_shape *shape, vl_vec3 point, double enough);
