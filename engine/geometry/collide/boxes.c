// The manifold and the gap of two boxes, by the separating axis test (SAT). The axis along which
// they overlap least is a face's normal, and then the other box's nearest face is clipped to that
// face, or it crosses one edge of each.
#include "base/tolerances.h"
#include "geometry/collide/clip.h"
#include "geometry/collide/closed_forms.h"
#include "geometry/shapes/features.h"

/// A box as seen from the other.
typedef struct view {
    const vl_solid *own;
    double half[3], other_half[3];
    double centre[3];  ///< Of the other box.
    double axes[3][3]; ///< The other's axis j along our axis i is axes[i][j].
} view;

typedef struct axis_query {
    double separation;
    int axis, other_axis; ///< Only edges have the second.
} axis_query;

static vl_vec3 axis_of(const vl_solid *box, int axis)
{
    const vl_vec3 *axes[] = {&box->axes.x, &box->axes.y, &box->axes.z};
    return *axes[axis];
}

static void to_array(vl_vec3 v, double *components)
{
    components[0] = v.x, components[1] = v.y, components[2] = v.z;
}

static void make_views(const vl_solid *a, const vl_solid *b, view views[2])
{
    views[0].own = a, views[1].own = b;
    to_array(a->shape->half, views[0].half), to_array(a->shape->half, views[1].other_half);
    to_array(b->shape->half, views[1].half), to_array(b->shape->half, views[0].other_half);
    to_array(vl_solid_local(a, b->position), views[0].centre);
    to_array(vl_solid_local(b, a->position), views[1].centre);
#pragma GCC unroll 9
    for (int k = 0; k < 9; k++)
        views[0].axes[k / 3][k % 3] = views[1].axes[k % 3][k / 3] =
            vl_dot(axis_of(a, k / 3), axis_of(b, k % 3));
}

static axis_query best_face(const view *v)
{
    axis_query best = {.separation = -INFINITY};
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const double *along = v->axes[i], *h = v->other_half;
        const double projection =
            fabs(along[0]) * h[0] + fabs(along[1]) * h[1] + fabs(along[2]) * h[2];
        const double separation = fabs(v->centre[i]) - v->half[i] - projection;
        best.axis = separation > best.separation ? i : best.axis;
        best.separation = vl_max(separation, best.separation);
    }
    return best;
}

/// Looks only for a separation above `least`, and otherwise returns that, with an axis of -1. Edges
/// whose angle has a sine under `parallel` are left out.
static axis_query best_edges(const view *v, double least, double parallel)
{
    axis_query best = {least, -1, -1};
    const double(*r)[3] = v->axes;
#pragma GCC unroll 9
    for (int k = 0; k < 9; k++) {
        const int i = k / 3, i1 = (i + 1) % 3, i2 = (i + 2) % 3;
        const int j = k % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
        const double square = r[i1][j] * r[i1][j] + r[i2][j] * r[i2][j]; // Of the cross product.
        const double gap =
            fabs(v->centre[i2] * r[i1][j] - v->centre[i1] * r[i2][j]) -
            (v->half[i1] * fabs(r[i2][j]) + v->half[i2] * fabs(r[i1][j])) -
            (v->other_half[j1] * fabs(r[i][j2]) + v->other_half[j2] * fabs(r[i][j1]));
        if (square > parallel * parallel &&
            gap * fabs(gap) > best.separation * fabs(best.separation) * square)
            best = (axis_query){gap / sqrt(square), i, j};
    }
    return best;
}

/// The incident face: the other box's face that is most nearly opposed to ours, with our face's two
/// axes as x and y and its normal as z. Returns that face's number.
static uint32_t incident_face(const view *v, int axis, double sign, vl_clip_polygon *polygon)
{
    const int x = (axis + 1) % 3, y = (axis + 2) % 3;
    const double *facing = v->axes[axis];
    int across = fabs(facing[1]) > fabs(facing[0]);
    across = fabs(facing[2]) > fabs(facing[across]) ? 2 : across;
    vl_vec3 half_axes[3];
    for (int k = 0; k < 3; k++) {
        const int j = (across + k) % 3;
        half_axes[k] =
            vl_scale((vl_vec3){v->axes[x][j], v->axes[y][j], sign * facing[j]}, v->other_half[j]);
    }
    const bool back = half_axes[0].z > 0;
    const vl_vec3 centre = {v->centre[x], v->centre[y], sign * v->centre[axis] - v->half[axis]};
    const vl_vec3 middle = vl_add_scaled(centre, half_axes[0], back ? -1 : 1);
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++) {
        const vl_vec3 side = i < 2 ? vl_add(middle, half_axes[1]) : vl_sub(middle, half_axes[1]);
        polygon->points[i].position =
            i % 3 ? vl_add(side, half_axes[2]) : vl_sub(side, half_axes[2]);
        polygon->points[i].feature = vl_corner_feature((i + 3) % 4, i);
    }
    polygon->count = 4;
    return 2 * across + back;
}

/// Returns whichever of the two polygons holds the result, or NULL if the faces only graze.
static vl_clip_polygon *clip_to_face(vl_clip_polygon polygons[2], double half_x, double half_y,
                                     double graze)
{
    static const vl_vec3 sides[] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}};
    const vl_manifold_point *p = polygons[0].points;
    const vl_aabb box = vl_aabb_union(vl_aabb_between(p[0].position, p[1].position),
                                      vl_aabb_between(p[2].position, p[3].position));
    const double extents[] = {box.high.x, -box.low.x, box.high.y, -box.low.y};
    if (vl_min(vl_min(extents[0], extents[1]) + half_x, vl_min(extents[2], extents[3]) + half_y) <
        graze)
        return NULL;
    int now = 0;
    for (uint32_t i = 0; i < 4; i++) {
        // With this slack, equal boxes in a stack keep their own corners from step to step.
        const double limit = i < 2 ? half_x : half_y;
        if (extents[i] <= limit + graze) continue;
        vl_clip_to_plane(&polygons[now], sides[i], limit, VL_FIRST_CLIP_LINE + i, &polygons[!now]);
        now = !now;
    }
    return &polygons[now];
}

/// False if the boxes only graze.
static bool face_manifold(const view *v, int axis, bool is_b, double margin, double graze,
                          vl_manifold *manifold)
{
    const int x = (axis + 1) % 3, y = (axis + 2) % 3;
    const double sign = copysign(1, v->centre[axis]);
    vl_clip_polygon polygons[2];
    const uint32_t faces = incident_face(v, axis, sign, &polygons[0]) | (2 * axis + (sign < 0))
                                                                            << 3;
    vl_clip_polygon *polygon = clip_to_face(polygons, v->half[x], v->half[y], graze);
    if (!polygon) return false;
    for (uint32_t i = 0; i < polygon->count; i++)
        polygon->points[i].separation = polygon->points[i].position.z;
    manifold->normal = (vl_vec3){0, 0, 1};
    vl_reduce_to_manifold(polygon, margin, manifold);

    const vl_mat3 frame = {axis_of(v->own, x), axis_of(v->own, y),
                           vl_scale(axis_of(v->own, axis), sign)};
    manifold->normal = is_b ? vl_neg(frame.z) : frame.z;
    for (vl_manifold_point *p = manifold->points; p < manifold->points + manifold->count; p++) {
        p->position.z = v->half[axis] + p->separation / 2;
        p->position = vl_add(v->own->position, vl_mat3_apply(&frame, p->position));
        p->feature |= (faces | is_b << 6) << 16;
    }
    return true;
}

/// The edge along `axis` that lies furthest along `direction`. Returns its number.
static uint32_t furthest_edge(const view *v, int axis, vl_vec3 direction, vl_vec3 ends[2])
{
    vl_vec3 middle = v->own->position;
    uint32_t number = axis;
    for (int k = 1; k < 3; k++) {
        const vl_vec3 half_axis =
            vl_scale(axis_of(v->own, (axis + k) % 3), v->half[(axis + k) % 3]);
        const bool back = vl_dot(half_axis, direction) < 0;
        middle = vl_add_scaled(middle, half_axis, back ? -1 : 1);
        number = 2 * number + back;
    }
    ends[0] = vl_add_scaled(middle, axis_of(v->own, axis), -v->half[axis]);
    ends[1] = vl_add_scaled(middle, axis_of(v->own, axis), v->half[axis]);
    return number;
}

static vl_vec3 normal_of_face(const view *v, int axis, bool is_b)
{
    return vl_scale(axis_of(v->own, axis), copysign(1, is_b ? -v->centre[axis] : v->centre[axis]));
}

static vl_vec3 normal_of_edges(const vl_solid *a, const vl_solid *b, axis_query edges)
{
    const vl_vec3 across = vl_cross(axis_of(a, edges.axis), axis_of(b, edges.other_axis));
    return vl_scale(
        across, copysign(1 / vl_length(across), vl_dot(across, vl_sub(b->position, a->position))));
}

static void edge_manifold(const view views[2], axis_query edges, vl_vec3 normal, double margin,
                          vl_manifold *manifold)
{
    enum { EDGES = 1 << 23 };
    vl_vec3 edge_a[2], edge_b[2], on_a, on_b;
    const uint32_t numbers = furthest_edge(&views[0], edges.axis, normal, edge_a) |
                             furthest_edge(&views[1], edges.other_axis, vl_neg(normal), edge_b)
                                 << 8;
    vl_nearest_of_edges(edge_a, edge_b, &on_a, &on_b);
    // Boxes that are apart may be nearest at a corner, and further apart than along any axis.
    const double separation = edges.separation > 0 ? vl_distance(on_a, on_b) : edges.separation;
    manifold->normal = normal;
    manifold->points[0] =
        (vl_manifold_point){vl_lerp(on_a, on_b, 0.5), separation, EDGES | numbers};
    manifold->count = separation <= margin;
}

void vl_collide_boxes(const vl_solid *a, const vl_solid *b, double margin, vl_manifold *manifold)
{
    view views[2];
    make_views(a, b, views);
    const axis_query faces[] = {best_face(&views[0]), best_face(&views[1])};
    const bool b_is_best = faces[1].separation > faces[0].separation;
    const double best = manifold->gap = faces[b_is_best].separation;
    manifold->normal = normal_of_face(&views[b_is_best], faces[b_is_best].axis, b_is_best);
    if (best > margin) return;
    const vl_vec3 thinner = vl_lowest(a->shape->half, b->shape->half);
    const double graze =
        vl_min(VL_GRAZE_DEPTH, vl_min(thinner.x, vl_min(thinner.y, thinner.z)) / 8);
    const axis_query edges = best_edges(&views[0], best + graze / 8, 1e-4);
    if (edges.axis >= 0) {
        manifold->gap = edges.separation;
        manifold->normal = normal_of_edges(a, b, edges);
    }
    if (manifold->gap > margin) return;

    const double bias = vl_is_floor_for(b->shape, a->shape) ? -graze / 8 : graze / 8;
    const bool is_b = faces[1].separation > faces[0].separation + bias;
    const int axis = faces[is_b].axis;
    const vl_vec3 normal = manifold->normal;
    // Edges that cross almost in the plane of a face are better held by that whole face.
    if (edges.axis < 0 || fabs(vl_dot(normal, axis_of(views[is_b].own, axis))) > 0.995) {
        if (!face_manifold(&views[is_b], axis, is_b, margin, graze, manifold)) return;
        if (manifold->count > 0 || edges.axis < 0) return;
    }
    edge_manifold(views, edges, normal, margin, manifold);
}

// The gap is the separation along the best axis, if two points of the boxes are that far apart.

#define EXACT 1e-9 ///< m

/// From our face to the lowest point of the other box, if that is over it.
static bool face_gap(const view *v, axis_query face, vl_gap *gap)
{
    const int axis = face.axis, x = (axis + 1) % 3, y = (axis + 2) % 3;
    const double sign = copysign(1, v->centre[axis]);
    const vl_mat3 frame = {axis_of(v->own, x), axis_of(v->own, y),
                           vl_scale(axis_of(v->own, axis), sign)};
    gap->normal = frame.z;
    vl_vec3 lowest = {v->centre[x], v->centre[y], v->half[axis] + face.separation};
    double least_rise = INFINITY;
#pragma GCC unroll 3
    for (int j = 0; j < 3; j++) {
        const double rise = sign * v->axes[axis][j], run = copysign(v->other_half[j], -rise);
        lowest.x += v->axes[x][j] * run;
        lowest.y += v->axes[y][j] * run;
        least_rise = vl_min(least_rise, fabs(rise * run));
    }
    if (fabs(lowest.x) > v->half[x] || fabs(lowest.y) > v->half[y]) {
        if (least_rise > EXACT) return false; // Otherwise a whole edge or face is as low.
        vl_clip_polygon polygons[2];
        incident_face(v, axis, sign, &polygons[0]);
        const vl_clip_polygon *polygon = clip_to_face(polygons, v->half[x], v->half[y], 0);
        uint32_t i = 0, count = polygon ? polygon->count : 0;
        while (i < count && polygon->points[i].position.z > face.separation + EXACT)
            i++;
        if (i == count) return false;
        lowest.x = polygon->points[i].position.x;
        lowest.y = polygon->points[i].position.y;
    }
    gap->distance = face.separation;
    gap->on_b = vl_add(v->own->position, vl_mat3_apply(&frame, lowest));
    gap->on_a = vl_add_scaled(gap->on_b, frame.z, -face.separation);
    return true;
}

static bool edge_gap(const view views[2], axis_query edges, vl_gap *gap)
{
    vl_vec3 edge_a[2], edge_b[2];
    gap->distance = edges.separation;
    gap->normal = normal_of_edges(views[0].own, views[1].own, edges);
    furthest_edge(&views[0], edges.axis, gap->normal, edge_a);
    furthest_edge(&views[1], edges.other_axis, vl_neg(gap->normal), edge_b);
    vl_nearest_of_edges(edge_a, edge_b, &gap->on_a, &gap->on_b);
    const vl_vec3 miss = vl_sub(vl_add_scaled(gap->on_a, gap->normal, gap->distance), gap->on_b);
    return vl_dot(miss, miss) <= EXACT * EXACT;
}

bool vl_boxes_gap(const vl_solid *a, const vl_solid *b, double enough, vl_gap *gap)
{
    view views[2];
    make_views(a, b, views);
    const axis_query faces[] = {best_face(&views[0]), best_face(&views[1])};
    const bool is_b = faces[1].separation > faces[0].separation;
    const double best = faces[is_b].separation;
    *gap = (vl_gap){.distance = best};
    const bool over_face = face_gap(&views[is_b], faces[is_b], gap);
    if (is_b) *gap = vl_gap_flipped(*gap);
    if (best > enough || (over_face && best >= 0)) return true;
    const axis_query edges = best_edges(&views[0], best + EXACT, 1e-7);
    return edges.axis < 0 ? over_face : edge_gap(views, edges, gap) || gap->distance > enough;
}
