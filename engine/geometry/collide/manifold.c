// The gap between two solids gives the normal. Looking along it, the facets that they show each
// other overlap in a polygon, whose corners are the points of contact.
#include "geometry/collide/manifold.h"

#include "base/assert.h"
#include "geometry/collide/core.h"
#include "geometry/collide/facet.h"
#include "geometry/shapes/features.h"

#define SQUARE_ON 0.9998 ///< The cosine within which the normal is taken to be a face's.
#define PARALLEL 0.999   ///< The cosine within which two lines lie along each other.
#define SLACK 1e-4       ///< m: how much shallower than the gap a polygon may be.
#define SHALLOW 5e-4     ///< m: a corner no deeper than this in a face is pushed straight out.

#define NEAREST_POINTS 0xffffffffu ///< The feature of a point that comes straight from the gap.

static vl_manifold_point point_of(const vl_gap *gap)
{
    return (vl_manifold_point){vl_lerp(gap->on_a, gap->on_b, 0.5), gap->distance, NEAREST_POINTS};
}

static void start_polygon(const vl_facet *facet, vl_clip_polygon *polygon)
{
    for (uint32_t i = 0, before = facet->count - 1; i < facet->count; before = i++)
        polygon->points[i] =
            (vl_manifold_point){facet->corners[i], 0, vl_corner_feature(before, i)};
    polygon->count = facet->count;
}

/// The part of `other` that lies over `face`, along the unit vector `out`.
/// Returns whichever of the two polygons holds it.
static vl_clip_polygon *over_facet(const vl_facet *face, const vl_facet *other, vl_vec3 out,
                                   vl_clip_polygon polygons[2])
{
    const vl_vec3 *corners = face->corners;
    const uint32_t third = face->count / 3;
    const vl_vec3 winding = vl_triangle_cross(corners[0], corners[third], corners[2 * third]);
    const vl_vec3 up = vl_dot(winding, out) < 0 ? vl_neg(out) : out;
    int now = 0;
    start_polygon(other, &polygons[0]);
    polygons[1].count = 0;
    for (uint32_t i = 0, before = face->count - 1; i < face->count; before = i++) {
        const vl_vec3 side = vl_cross(vl_sub(corners[i], corners[before]), up);
        const double offset = vl_dot(side, corners[i]);
        double over = 0;
        for (uint32_t k = 0; k < polygons[now].count; k++)
            over = vl_max(over, vl_dot(side, polygons[now].points[k].position) - offset);
        // With this slack, equal faces in a stack keep their own corners from step to step.
        if (over * over <= SLACK * SLACK * vl_dot(side, side)) continue;
        vl_clip_to_plane(&polygons[now], side, offset, VL_FIRST_CLIP_LINE + i, &polygons[!now]);
        now = !now;
    }
    const double slant = 1 / vl_dot(out, face->normal);
    for (uint32_t i = 0; i < polygons[now].count; i++) {
        vl_manifold_point *p = &polygons[now].points[i];
        const double height = vl_dot(vl_sub(p->position, corners[0]), face->normal) * slant;
        p->separation = height - other->rounding;
        p->position = vl_add_scaled(p->position, out, -other->rounding - p->separation / 2);
        p->feature |= (face->number & 0x7f) << 16 | (other->number & 0x7f) << 23;
    }
    return &polygons[now];
}

/// From the surface of a capsule or cylinder, level with one `end` of its axis, to `other`.
static void measure_end(const vl_solid *own, vl_vec3 end, vl_vec3 towards, const vl_solid *other,
                        vl_manifold_point *point)
{
    const vl_vec3 out = vl_direction_or(vl_reject(towards, own->axes.y), own->axes.x);
    const vl_vec3 surface = vl_add_scaled(end, out, own->shape->radius);
    const vl_vec3 local = vl_solid_local(other, surface);
    const double beside = sqrt(local.x * local.x + local.z * local.z) - other->shape->radius;
    const bool is_past = fabs(local.y) > other->shape->half.y + SHALLOW;
    point->separation = is_past ? vl_convex_nearest(other->shape, local).distance : beside;
    point->position = vl_add_scaled(surface, out, point->separation / 2);
}

/// For capsules and cylinders: the ends of the span along which they lie side by side, if any.
static void side_by_side(const vl_solid *a, const vl_solid *b, vl_vec3 normal,
                         vl_clip_polygon polygons[2])
{
    const vl_vec3 axis = a->axes.y;
    if (fabs(vl_dot(axis, b->axes.y)) < PARALLEL) return;
    vl_facet other = {.count = 2};
    vl_axis_ends(b, other.corners);
    start_polygon(&other, &polygons[0]);
    const double middle = vl_dot(axis, a->position), half = a->shape->half.y;
    vl_clip_to_plane(&polygons[0], axis, half + middle, VL_FIRST_CLIP_LINE, &polygons[1]);
    vl_clip_to_plane(&polygons[1], vl_neg(axis), half - middle, VL_FIRST_CLIP_LINE + 1,
                     &polygons[0]);
    uint32_t count = 0;
    for (uint32_t i = 0; i < polygons[0].count; i++) {
        vl_manifold_point p = polygons[0].points[i];
        const vl_vec3 apart = vl_reject(vl_sub(p.position, a->position), axis);
        const bool ends_a = p.feature & vl_corner_feature(VL_FIRST_CLIP_LINE, VL_FIRST_CLIP_LINE);
        if (vl_dot(apart, normal) <= PARALLEL * vl_length(apart)) continue;
        if (ends_a)
            measure_end(a, vl_sub(p.position, apart), apart, b, &p);
        else
            measure_end(b, p.position, vl_neg(apart), a, &p);
        polygons[0].points[count++] = p;
    }
    polygons[0].count = count;
}

static double least_separation(const vl_clip_polygon *polygon)
{
    double least = INFINITY;
    for (uint32_t i = 0; i < polygon->count; i++)
        least = vl_min(least, polygon->points[i].separation);
    return least;
}

// Whether the line on which a capsule or a cylinder would roll along the face lies over it. Just
// past its edge, the face's normal would miss the axis, and jolt a wheel. Sets that `line`.
static bool rolls_on(const vl_facet *face, const vl_solid *round, vl_facet *line)
{
    vl_facet lowest;
    vl_find_facet(round, vl_neg(face->normal), &lowest);
    vl_clip_polygon polygons[2];
    if (over_facet(face, &lowest, face->normal, polygons)->count == 0) return false;
    *line = lowest;
    return true;
}

static void clip_facets(const vl_solid *a, const vl_solid *b, const vl_gap *gap, double margin,
                        vl_manifold *manifold)
{
    vl_facet facets[2];
    vl_find_facet(a, gap->normal, &facets[0]);
    vl_find_facet(b, vl_neg(gap->normal), &facets[1]);
    const double facing[] = {vl_dot(facets[0].normal, gap->normal),
                             -vl_dot(facets[1].normal, gap->normal)};
    const bool is_b = facing[1] > facing[0] + (vl_is_floor_for(b->shape, a->shape) ? -1e-6 : 1e-6);
    const double sign = is_b ? -1 : 1;
    const bool is_square =
        facing[is_b] > SQUARE_ON && (facets[!is_b].count != 2 || facing[is_b] > 1 - 1e-12 ||
                                     rolls_on(&facets[is_b], is_b ? a : b, &facets[!is_b]));
    manifold->normal = is_square ? vl_scale(facets[is_b].normal, sign) : gap->normal;

    vl_clip_polygon polygons[2], *polygon = polygons;
    polygon->count = 0;
    if (facing[is_b] > 0.3) {
        polygon =
            over_facet(&facets[is_b], &facets[!is_b], vl_scale(manifold->normal, sign), polygons);
        for (uint32_t i = 0; i < polygon->count; i++)
            polygon->points[i].feature |= (uint32_t)is_b << 30;
    } else if (facets[0].count == 2 && facets[1].count == 2) {
        side_by_side(a, b, gap->normal, polygons);
    }
    if (least_separation(polygon) > vl_min(gap->distance + SLACK, margin))
        polygon->points[polygon->count++] = point_of(gap);
    vl_reduce_to_manifold(polygon, margin, manifold);
}

/// At the manifold's gap, if that is within `margin`. `out` points at the sphere, and `sign` is 1
/// if that is the second of the pair, or -1 if it is the first.
static void add_sphere_point(const vl_solid *sphere, vl_vec3 out, double sign, double margin,
                             vl_manifold *manifold)
{
    const double gap = manifold->gap;
    manifold->normal = vl_scale(out, sign);
    if (gap > margin) return;
    manifold->points[manifold->count++] =
        (vl_manifold_point){vl_add_scaled(sphere->position, out, -sphere->shape->radius - gap / 2),
                            gap, NEAREST_POINTS};
}

/// `normal` is the face's, on the side of the sphere. Over a seam, a neighbouring triangle is
/// nearer and has the contact.
static void triangle_and_sphere(const vl_solid *triangle, const vl_solid *sphere, vl_vec3 normal,
                                double margin, vl_manifold *manifold)
{
    const vl_nearest nearest =
        vl_part_nearest(triangle->triangle, vl_solid_local(triangle, sphere->position));
    manifold->gap = nearest.distance - sphere->shape->radius;
    if (manifold->gap > margin) return;
    const vl_seam seam = vl_part_seam(triangle->triangle, nearest.normal);
    if (seam == VL_RIDGE) normal = vl_mat3_apply(&triangle->axes, nearest.normal);
    if (seam == VL_RIDGE || seam == VL_FACE) add_sphere_point(sphere, normal, 1, margin, manifold);
}

/// Adds the point, or puts it in place of the last, unless the manifold has one as deep.
static void add_unless_held(vl_vec3 normal, vl_manifold_point point, vl_manifold *manifold)
{
    for (uint32_t i = 0; i < manifold->count; i++)
        if (manifold->points[i].separation < point.separation + SLACK) return;
    if (manifold->count < VL_MAX_MANIFOLD_POINTS) manifold->count++;
    manifold->normal = normal;
    manifold->points[manifold->count - 1] = point;
}

/// A tip that has sunk into both walls of a hollow corner lies over neither face, and would slip
/// out between them. So a face also holds what is just past its seams.
static void close_corner(const vl_solid *triangle, const vl_solid *other, vl_vec3 face,
                         vl_vec3 lowest, double height, vl_manifold *manifold)
{
    const double depth = -height, min_extent = vl_shape_min_extent(other->shape);
    const vl_nearest nearest =
        vl_part_nearest(triangle->triangle, vl_solid_local(triangle, lowest));
    if (nearest.distance * nearest.distance > depth * depth + min_extent * min_extent) return;
    if (manifold->count > 0 && vl_dot(manifold->normal, face) < 0) return;
    add_unless_held(
        face, (vl_manifold_point){vl_add_scaled(lowest, face, depth / 2), height, NEAREST_POINTS},
        manifold);
}

/// The triangle as a facet that faces the solid, with the solid's own facet towards it.
typedef struct facing_pair {
    vl_facet face, facet;
} facing_pair;

/// With what lies over the triangle, unless any of that is below `lowest`.
static void on_face(const facing_pair *p, double lowest, double margin, vl_manifold *manifold)
{
    vl_clip_polygon polygons[2],
        *polygon = over_facet(&p->face, &p->facet, p->face.normal, polygons);
    if (least_separation(polygon) < lowest) return;
    manifold->normal = p->face.normal;
    vl_reduce_to_manifold(polygon, margin, manifold);
}

static void collide_triangle(const vl_solid *triangle, const vl_solid *other, double margin,
                             vl_manifold *manifold)
{
    const vl_part *part = triangle->triangle;
    facing_pair p;
    vl_find_facet(triangle,
                  vl_sub(vl_solid_centre(other), vl_solid_point(triangle, part->corners[0])),
                  &p.face);
    const vl_vec3 face = p.face.normal, down = vl_neg(face);
    if (vl_solid_is(other, VL_SPHERE)) {
        triangle_and_sphere(triangle, other, face, margin, manifold);
        return;
    }
    vl_find_facet(other, down, &p.facet);
    const vl_vec3 lowest = vl_add_scaled(
        p.facet.corners[vl_furthest(p.facet.corners, p.facet.count, down)], down, p.facet.rounding);
    const double height = manifold->gap = vl_dot(face, vl_sub(lowest, p.face.corners[0]));
    if (height > margin) return;
    if (height > -SHALLOW &&
        vl_part_nearest(part, vl_solid_local(triangle, lowest)).distance <= fabs(height) + 1e-12) {
        on_face(&p, -INFINITY, margin, manifold);
        return;
    }
    const vl_gap gap = vl_solids_gap_within(triangle, other, face, margin);
    manifold->gap = gap.distance;
    if (gap.distance > margin) return;
    const double facing = vl_dot(face, gap.normal);
    const vl_seam seam = vl_part_seam(part, vl_mat3_apply_transposed(&triangle->axes, gap.normal));
    if (seam == VL_RIDGE) {
        clip_facets(triangle, other, &gap, margin, manifold);
        return;
    }
    if (facing < -0.5) { // It touches from the side that its centre is not on.
        p.face.normal = down;
        vl_find_facet(other, face, &p.facet);
    }
    if (seam != VL_CREASE || fabs(facing) > 0.9)
        on_face(&p, gap.distance > 0 ? -SLACK : -INFINITY, margin, manifold);
    // Over an edge that is too slight to be a ridge, a round surface may lie over neither face.
    if (seam == VL_FACE && gap.distance > -SHALLOW)
        add_unless_held(p.face.normal, point_of(&gap), manifold);
    // A body whose centre is past the edge lies on a ledge, not in a corner.
    const double past =
        vl_dot(vl_reject(gap.normal, face), vl_sub(vl_solid_centre(other), gap.on_a));
    if (gap.distance < 0 && past <= 1e-9)
        close_corner(triangle, other, face, lowest, height, manifold);
}

static void collide_sphere(const vl_solid *solid, const vl_solid *sphere, double sign,
                           double margin, vl_manifold *manifold)
{
    const vl_nearest nearest =
        vl_convex_nearest(solid->shape, vl_solid_local(solid, sphere->position));
    manifold->gap = nearest.distance - sphere->shape->radius;
    add_sphere_point(sphere, vl_mat3_apply(&solid->axes, nearest.normal), sign, margin, manifold);
}

static void collide_spheres(const vl_solid *a, const vl_solid *b, double margin,
                            vl_manifold *manifold)
{
    const vl_vec3 apart = vl_sub(b->position, a->position);
    manifold->gap = vl_length(apart) - a->shape->radius - b->shape->radius;
    add_sphere_point(b, vl_direction_or(apart, (vl_vec3){0, 1, 0}), 1, margin, manifold);
}

static void collide_by_gap(const vl_solid *a, const vl_solid *b, double margin,
                           const vl_manifold_cache *cache, vl_manifold *manifold)
{
    const vl_gap gap = cache ? vl_solids_gap(a, b, vl_cached_normal(cache))
                             : vl_solids_gap_within(a, b, VL_ZERO, margin);
    manifold->gap = gap.distance;
    manifold->normal = gap.normal;
    if (gap.distance <= margin) clip_facets(a, b, &gap, margin, manifold);
}

void vl_collide(const vl_solid *a, const vl_solid *b, double margin, vl_manifold_cache *cache,
                vl_manifold *manifold)
{
    VL_ASSERT(a->shape || b->shape);
    manifold->count = 0;
    if (!a->shape) {
        collide_triangle(a, b, margin, manifold);
    } else if (!b->shape) {
        collide_triangle(b, a, margin, manifold);
        if (manifold->count) manifold->normal = vl_neg(manifold->normal);
    } else if (a->shape->type == VL_SPHERE) {
        if (b->shape->type == VL_SPHERE)
            collide_spheres(a, b, margin, manifold);
        else
            collide_sphere(b, a, -1, margin, manifold);
    } else if (b->shape->type == VL_SPHERE) {
        collide_sphere(a, b, 1, margin, manifold);
    } else if (a->shape->type == VL_BOX && b->shape->type == VL_BOX) {
        vl_collide_boxes(a, b, margin, manifold);
    } else {
        collide_by_gap(a, b, margin, cache, manifold);
    }
    if (!cache || !a->shape || !b->shape) return;
    for (int axis = 0; axis < 3; axis++)
        cache->normal[axis] = (int16_t)(vl_component(manifold->normal, axis) * INT16_MAX);
}
