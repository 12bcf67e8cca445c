#include "geometry/part.h"

#include "geometry/features.h"
#include "geometry/store.h"

uint32_t vl_part_count(const vl_shape *shape)
{
    if (vl_shape_is_convex(shape)) return 1;
    return shape->type == VL_COMPOUND ? shape->compound->count : shape->mesh->triangle_count;
}

vl_part vl_part_at(const vl_shape *shape, uint32_t index)
{
    if (vl_shape_is_convex(shape)) return (vl_part){.shape = shape, .pose = VL_NO_POSE};
    if (shape->type == VL_COMPOUND) {
        const vl_child *child = &shape->compound->children[index];
        return (vl_part){.shape = &child->shape, .pose = child->pose, .index = index};
    }
    const vl_vec3 *points = shape->mesh->points;
    const uint32_t *corners = shape->mesh->triangles[index].corners;
    return (vl_part){.pose = VL_NO_POSE,
                     .corners = {points[corners[0]], points[corners[1]], points[corners[2]]},
                     .mesh = shape->mesh,
                     .index = index};
}

vl_aabb vl_part_bounds(const vl_part *part, vl_pose pose)
{
    if (part->shape) return vl_shape_bounds(part->shape, vl_pose_mul(pose, part->pose));
    const vl_vec3 *c = part->corners;
    return vl_triangle_bounds(vl_to_world(pose, c[0]), vl_to_world(pose, c[1]),
                              vl_to_world(pose, c[2]));
}

/// The sine of the angle by which `to` rises above `from`, seen along `normal`.
static double rise(vl_vec3 from, vl_vec3 to, vl_vec3 normal)
{
    return vl_dot(vl_direction_or(vl_sub(to, from), VL_ZERO), normal);
}

/// Slopes below this count as level. It is well above the error of any normal that we find.
#define LEVEL 1e-3

/// The surface faces along `normal` at a point, or along the edge from there to `other`, if none of
/// the triangles that meet there rises any further that way.
static vl_seam seam_at(const vl_mesh *mesh, uint32_t point, uint32_t other, vl_vec3 normal,
                       vl_vec3 face)
{
    enum { LARGEST_FAN = 256 };
    const uint32_t first = mesh->fan_starts[point], end = mesh->fan_starts[point + 1];
    const vl_vec3 top = mesh->points[point];
    const vl_vec3 edge = vl_direction_or(vl_sub(mesh->points[other], top), VL_ZERO);
    vl_seam seam = VL_RIDGE;
    for (uint32_t i = first; i < end && (seam == VL_RIDGE || i < first + LARGEST_FAN); i++) {
        const uint32_t *corners = mesh->triangles[mesh->fans[i]].corners;
        if (corners[0] != other && corners[1] != other && corners[2] != other) continue;
        for (int k = 0; k < 3; k++) {
            if (corners[k] == point || corners[k] == other) continue;
            const vl_vec3 out = vl_reject(vl_sub(mesh->points[corners[k]], top), edge);
            const double length = vl_length(out);
            if (vl_dot(out, normal) <= LEVEL / 2 * length) continue;
            if (fabs(vl_dot(out, face)) > length / 2) return VL_CREASE;
            seam = VL_SMOOTH_SEAM;
        }
    }
    return seam;
}

vl_seam vl_part_seam(const vl_part *part, vl_vec3 normal)
{
    if (!part->mesh) return VL_RIDGE;
    const vl_vec3 face = vl_triangle_normal(part->corners);
    if (vl_length(vl_cross(face, normal)) < LEVEL) return VL_FACE;

    const unsigned top = vl_furthest(part->corners, 3, normal);
    unsigned other = top;
    double highest = -LEVEL;
    for (unsigned i = 0; i < 3; i++) {
        const double slope = rise(part->corners[top], part->corners[i], normal);
        if (i != top && slope > highest) other = i, highest = slope;
    }
    const uint32_t *corners = part->mesh->triangles[part->index].corners;
    return seam_at(part->mesh, corners[top], corners[other], normal, face);
}

vl_vec3 vl_part_surface_normal(const vl_part *part, vl_vec3 normal)
{
    if (vl_part_seam(part, normal) == VL_RIDGE) return normal;
    const vl_vec3 face = vl_triangle_normal(part->corners);
    return vl_dot(face, normal) < 0 ? vl_neg(face) : face;
}

typedef struct part_search {
    const vl_shape *shape;
    vl_part_visitor *visit;
    void *context;
} part_search;

static bool visit_item(void *context, uint32_t item)
{
    const part_search *search = context;
    const vl_part part = vl_part_at(search->shape, item);
    return search->visit(search->context, &part);
}

static const vl_bvh *tree_of(const vl_shape *shape)
{
    return shape->type == VL_COMPOUND ? &shape->compound->tree : &shape->mesh->tree;
}

void vl_parts_in_box(const vl_shape *shape, vl_aabb box, vl_part_visitor *visit, void *context)
{
    part_search search = {shape, visit, context};
    if (vl_shape_is_convex(shape))
        visit_item(&search, 0);
    else
        vl_bvh_in_box(tree_of(shape), box, visit_item, &search);
}

/// Whether `gap`, which is measured in lengths of `axis`, is more than the margin.
static bool is_clear(double gap, vl_vec3 axis, double margin)
{
    return gap * fabs(gap) > margin * margin * vl_dot(axis, axis);
}

/// Most triangles whose boxes a chord meets are clear of it. This shows that by separating axes:
/// the face's normal, and those across the chord and an edge.
static bool misses_triangle(const vl_chord *chord, const vl_mesh *mesh, uint32_t index)
{
    const vl_vec3 travel = vl_sub(chord->to, chord->from);
    const double margin = chord->margin + VL_MIN_SIZE; // Room for rounding.
    vl_vec3 c[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        c[i] = vl_sub(mesh->points[mesh->triangles[index].corners[i]], chord->from);
    const vl_vec3 normal = vl_triangle_cross(c[0], c[1], c[2]);
    const double start = -vl_dot(normal, c[0]), end = start + vl_dot(normal, travel);
    if (is_clear(vl_max(vl_min(start, end), -vl_max(start, end)), normal, margin)) return true;
    bool misses = false;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const vl_vec3 axis = vl_cross(vl_sub(c[(i + 1) % 3], c[i]), travel);
        const double edge = vl_dot(axis, c[i]), corner = vl_dot(axis, c[(i + 2) % 3]);
        misses |= is_clear(vl_max(vl_min(edge, corner), -vl_max(edge, corner)), axis, margin);
    }
    return misses;
}

typedef struct chord_search {
    part_search parts;
    vl_chord chord;
} chord_search;

static bool visit_triangle(void *context, uint32_t item)
{
    chord_search *s = context;
    return misses_triangle(&s->chord, s->parts.shape->mesh, item) || visit_item(&s->parts, item);
}

void vl_parts_along(const vl_shape *shape, vl_vec3 from, vl_vec3 to, double margin,
                    vl_part_visitor *visit, void *context)
{
    chord_search search = {{shape, visit, context}, {from, to, margin}};
    if (vl_shape_is_convex(shape))
        visit_item(&search.parts, 0);
    else if (shape->type == VL_COMPOUND)
        vl_bvh_along(tree_of(shape), from, to, margin, visit_item, &search.parts);
    else
        vl_bvh_along(tree_of(shape), from, to, margin, visit_triangle, &search);
}

/// Triangles wait here while their corners are fetched, since those of a large mesh are seldom in
/// the cache.
typedef struct triangle_queue {
    const vl_mesh *mesh;
    const vl_chord *chords;
    uint64_t met;
    uint32_t count;
    struct {
        uint32_t chord, triangle;
    } waiting[128];
} triangle_queue;

static void test_queue(triangle_queue *q)
{
    for (uint32_t i = 0; i < q->count; i++)
        for (int k = 0; k < 3; k++)
            __builtin_prefetch(
                &q->mesh->points[q->mesh->triangles[q->waiting[i].triangle].corners[k]]);
    for (uint32_t i = 0; i < q->count; i++) {
        const uint32_t chord = q->waiting[i].chord;
        if (!(q->met >> chord & 1) &&
            !misses_triangle(&q->chords[chord], q->mesh, q->waiting[i].triangle))
            q->met |= (uint64_t)1 << chord;
    }
    q->count = 0;
}

static void queue_triangle(void *context, uint32_t chord, uint32_t item)
{
    triangle_queue *q = context;
    __builtin_prefetch(&q->mesh->triangles[item]);
    q->waiting[q->count].chord = chord;
    q->waiting[q->count++].triangle = item;
    if (q->count == vl_count_of(q->waiting)) test_queue(q);
}

uint64_t vl_mesh_meets_chords(const vl_mesh *mesh, const vl_chord *chords, uint32_t count)
{
    triangle_queue q;
    q.mesh = mesh, q.chords = chords, q.met = q.count = 0;
    vl_bvh_along_all(&mesh->tree, chords, count, queue_triangle, &q);
    test_queue(&q);
    return q.met;
}
