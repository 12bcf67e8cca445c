// The common pairs have closed forms; the rest go to GJK.
#include "geometry/collide/distance.h"

#include "geometry/collide/closed_forms.h"
#include "geometry/collide/part_bound.h"
#include "geometry/shapes/features.h"

/// Nearer than this, two points give no direction, m.
#define APART 1e-8

// Each of these gives the gap between cores, or returns false to leave it to GJK.

static bool to_point(const vl_solid *solid, vl_vec3 point, vl_gap *gap)
{
    const vl_vec3 local = vl_solid_local(solid, point);
    const vl_nearest nearest = solid->shape ? vl_convex_nearest(solid->shape, local)
                                            : vl_part_nearest(solid->triangle, local);
    const vl_vec3 normal = vl_mat3_apply(&solid->axes, nearest.normal);
    const double distance = nearest.distance + vl_rounding(solid);
    *gap = (vl_gap){distance, normal, vl_add_scaled(point, normal, -distance), point};
    return true;
}

static bool between_points(vl_vec3 on_a, vl_vec3 on_b, vl_gap *gap)
{
    const double distance = vl_distance(on_a, on_b);
    if (distance < APART) return false;
    *gap = (vl_gap){distance, vl_scale(vl_sub(on_b, on_a), 1 / distance), on_a, on_b};
    return true;
}

static bool capsule_to_capsule(const vl_solid *a, const vl_solid *b, vl_gap *gap)
{
    vl_vec3 ends_a[2], ends_b[2], on_a, on_b;
    vl_axis_ends(a, ends_a);
    vl_axis_ends(b, ends_b);
    vl_nearest_of_edges(ends_a, ends_b, &on_a, &on_b);
    return between_points(on_a, on_b, gap);
}

static vl_vec3 into_box(vl_vec3 point, vl_vec3 half)
{
    return vl_lowest(vl_highest(point, vl_neg(half)), half);
}

/// The slope of half the squared distance from a box, at a point that moves along `axis`.
static double slope_at(vl_vec3 point, vl_vec3 axis, vl_vec3 half)
{
    return vl_dot(vl_sub(point, into_box(point, half)), axis);
}

// That slope rises along the capsule's axis, in straight pieces that bend where the axis crosses
// the plane of a face. So its zero is found exactly, between the two bends around it.
static bool box_to_capsule(const vl_solid *box, const vl_solid *capsule, vl_gap *gap)
{
    const vl_vec3 half = box->shape->half, centre = vl_solid_local(box, capsule->position);
    const vl_vec3 axis = vl_mat3_apply_transposed(&box->axes, capsule->axes.y);
    double low = -capsule->shape->half.y, high = -low;
    double at_low = slope_at(vl_add_scaled(centre, axis, low), axis, half);
    double at_high = slope_at(vl_add_scaled(centre, axis, high), axis, half);
    double t = at_low >= 0 ? low : high;
    if (at_low < 0 && at_high > 0) {
#pragma GCC unroll 6
        for (int plane = 0; plane < 6; plane++) {
            const double side = vl_component(plane % 2 ? half : vl_neg(half), plane / 2);
            t = (side - vl_component(centre, plane / 2)) / vl_component(axis, plane / 2);
            if (!(t > low && t < high)) continue;
            const double slope = slope_at(vl_add_scaled(centre, axis, t), axis, half);
            if (slope < 0)
                low = t, at_low = slope;
            else
                high = t, at_high = slope;
        }
        t = low + (high - low) * at_low / (at_low - at_high);
    }
    const vl_vec3 point = vl_add_scaled(centre, axis, t);
    if (!between_points(into_box(point, half), point, gap)) return false;
    *gap = (vl_gap){gap->distance, vl_mat3_apply(&box->axes, gap->normal),
                    vl_solid_point(box, gap->on_a), vl_solid_point(box, point)};
    return true;
}

/// The face of a box or hull whose plane a point is furthest above.
static vl_hull_face highest_face(const vl_shape *shape, vl_vec3 point)
{
    if (shape->type == VL_HULL) return *vl_hull_highest_face(shape->hull, point);
    const vl_vec3 over = vl_sub(vl_abs(point), shape->half);
    const int axis = over.y >= vl_max(over.x, over.z) ? 1 : (over.x >= over.z ? 0 : 2);
    const vl_vec3 normal = {axis == 0, axis == 1, axis == 2};
    return (vl_hull_face){.normal = vl_scale(normal, copysign(1, vl_component(point, axis))),
                          .offset = vl_component(shape->half, axis)};
}

// Something on a floor or against a wall: if the face that is under its centre is also nearest its
// deepest point, that point's distance is both a separation and a bound on the distance.
static bool over_face(const vl_solid *own, const vl_solid *other, double enough, vl_gap *gap)
{
    const vl_hull_face face = highest_face(own->shape, vl_solid_local(own, vl_solid_centre(other)));
    const vl_vec3 normal = vl_mat3_apply(&own->axes, face.normal);
    const vl_vec3 deepest = vl_add(other->position, vl_core_support(other, vl_neg(normal)));
    const vl_vec3 local = vl_solid_local(own, deepest);
    const double distance = vl_dot(face.normal, local) - face.offset;
    *gap = (vl_gap){distance, normal, vl_add_scaled(deepest, normal, -distance), deepest};
    return distance > enough ||
           vl_distance(vl_convex_nearest(own->shape, local).normal, face.normal) < 1e-14;
}

// Between hulls of one size the nearest point is seldom over a face, and looking would be wasted.
static bool is_like_floor(const vl_shape *shape, const vl_shape *other)
{
    return shape->type == VL_BOX || (shape->type == VL_HULL && other &&
                                     vl_shape_max_extent(shape) > 4 * vl_shape_max_extent(other));
}

static bool closed_form(const vl_solid *a, const vl_solid *b, double enough, vl_gap *gap)
{
    if (vl_solid_is(b, VL_SPHERE)) return to_point(a, b->position, gap);
    if (!a->shape) return false;
    const bool is_capsule = b->shape && b->shape->type == VL_CAPSULE;
    if (a->shape->type == VL_BOX && is_capsule) return box_to_capsule(a, b, gap);
    if (is_like_floor(a->shape, b->shape)) return over_face(a, b, enough, gap);
    return a->shape->type == VL_CAPSULE && is_capsule && capsule_to_capsule(a, b, gap);
}

static vl_gap between_cores(const vl_solid *a, const vl_solid *b, vl_vec3 hint, double enough)
{
    vl_gap gap;
    if (vl_solid_is(a, VL_BOX) && vl_solid_is(b, VL_BOX))
        return vl_boxes_gap(a, b, enough, &gap) ? gap : vl_cores_gap(a, b, gap.normal, enough);
    if (vl_solid_is(a, VL_CYLINDER) && vl_solid_is(b, VL_CYLINDER))
        return vl_cylinders_gap(a, b, enough, &gap) ? gap : vl_cores_gap(a, b, gap.normal, enough);
    if (closed_form(a, b, enough, &gap)) return gap;
    return closed_form(b, a, enough, &gap) ? vl_gap_flipped(gap) : vl_cores_gap(a, b, hint, enough);
}

vl_gap vl_solids_gap_within(const vl_solid *a, const vl_solid *b, vl_vec3 hint, double margin)
{
    const double rounding_a = vl_rounding(a), rounding_b = vl_rounding(b);
    vl_gap gap = between_cores(a, b, hint, margin + rounding_a + rounding_b);
    gap.distance -= rounding_a + rounding_b;
    gap.on_a = vl_add_scaled(gap.on_a, gap.normal, rounding_a);
    gap.on_b = vl_add_scaled(gap.on_b, gap.normal, -rounding_b);
    return gap;
}

vl_gap vl_solids_gap(const vl_solid *a, const vl_solid *b, vl_vec3 hint)
{
    return vl_solids_gap_within(a, b, hint, INFINITY);
}

/// The parts of the shape that has fewer are taken in turn, and each searches the other's tree.
typedef struct pair_search {
    const vl_shape *many;
    vl_pose few_in_many;
    double margin;
    const vl_part *part; ///< Of the few.
    vl_part_bound bound; ///< Of that part, unless it is a triangle.
    bool swapped, ended;
    vl_part_pair_visitor *visit;
    void *context;
} pair_search;

static bool visit_pair(void *context, const vl_part *other)
{
    pair_search *s = context;
    if (s->part->shape && vl_part_bound_excludes(&s->bound, other)) return true;
    s->ended = !s->visit(s->context, s->swapped ? other : s->part, s->swapped ? s->part : other);
    return !s->ended;
}

static bool search_many(void *context, const vl_part *part)
{
    pair_search *s = context;
    s->part = part;
    if (part->shape && s->many->type >= VL_MESH)
        vl_part_bound_set(&s->bound, part, &s->few_in_many, 1, s->margin);
    vl_parts_in_box(s->many, vl_aabb_grown(vl_part_bounds(part, s->few_in_many), s->margin),
                    visit_pair, s);
    return !s->ended;
}

void vl_part_pairs(const vl_shape *a, vl_pose pose_a, const vl_shape *b, vl_pose pose_b,
                   double margin, vl_part_pair_visitor *visit, void *context)
{
    if (vl_shape_is_convex(a) && vl_shape_is_convex(b)) {
        const vl_part first = vl_part_at(a, 0), second = vl_part_at(b, 0);
        visit(context, &first, &second);
        return;
    }
    const bool swapped = vl_part_count(b) < vl_part_count(a);
    const vl_pose few = swapped ? pose_b : pose_a, many = swapped ? pose_a : pose_b;
    pair_search s = {.many = swapped ? a : b,
                     .few_in_many = vl_pose_relative(many, few),
                     .margin = margin,
                     .swapped = swapped,
                     .visit = visit,
                     .context = context};
    const vl_aabb bounds = vl_shape_bounds(s.many, vl_pose_relative(few, many));
    vl_parts_in_box(swapped ? b : a, vl_aabb_grown(bounds, margin), search_many, &s);
}

typedef struct least_gap {
    vl_pose pose_a, pose_b;
    vl_gap gap;
} least_gap;

static bool keep_least(void *context, const vl_part *part_a, const vl_part *part_b)
{
    least_gap *least = context;
    const vl_solid a = vl_solid_of_part(part_a, least->pose_a);
    const vl_solid b = vl_solid_of_part(part_b, least->pose_b);
    const vl_gap gap = vl_solids_gap(&a, &b, VL_ZERO);
    if (gap.distance < least->gap.distance) least->gap = gap;
    return true;
}

bool vl_shapes_gap(const vl_shape *a, vl_pose pose_a, const vl_shape *b, vl_pose pose_b,
                   double margin, vl_gap *gap)
{
    least_gap least = {pose_a, pose_b, {.distance = INFINITY}};
    vl_part_pairs(a, pose_a, b, pose_b, vl_max(margin, 0), keep_least, &least);
    *gap = least.gap;
    return gap->distance <= margin && gap->distance < INFINITY;
}
