#include "geometry/collide/clip.h"

#include "geometry/shapes/features.h"

// Smaller differences are ties, which then fall the same way at each step.
#define DEEPER 2e-5 ///< m
#define LARGER 1.01

void vl_clip_to_plane(const vl_clip_polygon *polygon, vl_vec3 normal, double offset, uint32_t line,
                      vl_clip_polygon *clipped)
{
    uint32_t count = 0;
    const vl_manifold_point *from = &polygon->points[polygon->count ? polygon->count - 1 : 0];
    double from_height = polygon->count ? vl_dot(from->position, normal) - offset : 0;
    for (uint32_t i = 0; i < polygon->count && count + 2 < VL_MAX_CLIP_POINTS; i++) {
        const vl_manifold_point *to = &polygon->points[i];
        const double height = vl_dot(to->position, normal) - offset;
        if ((height > 0) != (from_height > 0) && (i > 0 || polygon->count > 2)) {
            const uint32_t edge = to->feature & 0xff;
            clipped->points[count++] =
                (vl_manifold_point){.position = vl_lerp(from->position, to->position,
                                                        from_height / (from_height - height)),
                                    .feature = height > 0 ? vl_corner_feature(edge, line)
                                                          : vl_corner_feature(line, edge)};
        }
        if (height <= 0) clipped->points[count++] = *to;
        from = to;
        from_height = height;
    }
    clipped->count = count;
}

/// Of the deepest points, the one furthest from the middle. On a face that is plainly tilted they
/// must be nearer a tie, or a rim would rock on the corners beside its lowest point.
static uint32_t deepest(const vl_clip_polygon *polygon)
{
    vl_aabb box = VL_EMPTY_AABB;
    double least = INFINITY, highest = -INFINITY, most = -1;
    for (uint32_t i = 0; i < polygon->count; i++) {
        box =
            vl_aabb_union(box, (vl_aabb){polygon->points[i].position, polygon->points[i].position});
        least = vl_min(least, polygon->points[i].separation);
        highest = vl_max(highest, polygon->points[i].separation);
    }
    const double tie = highest - least > 10 * DEEPER ? DEEPER / 100 : DEEPER;
    const vl_vec3 middle = vl_lerp(box.low, box.high, 0.5);
    uint32_t best = 0;
    for (uint32_t i = 0; i < polygon->count; i++) {
        const vl_vec3 out = vl_sub(polygon->points[i].position, middle);
        if (polygon->points[i].separation <= least + tie && vl_dot(out, out) > most * LARGER)
            best = i, most = vl_dot(out, out);
    }
    return best;
}

/// How far a point lies outside the polygon of those already chosen, as an area.
static double added_area(const vl_manifold *chosen, vl_vec3 point)
{
    const vl_vec3 a = chosen->points[0].position;
    if (chosen->count == 1) return vl_dot(vl_sub(point, a), vl_sub(point, a));
    const vl_vec3 b = chosen->points[1].position;
    const double beside = fabs(vl_dot(vl_triangle_cross(a, b, point), chosen->normal));
    if (chosen->count == 2) return beside;
    const vl_vec3 c = chosen->points[2].position;
    return beside + fabs(vl_dot(vl_triangle_cross(b, c, point), chosen->normal)) +
           fabs(vl_dot(vl_triangle_cross(c, a, point), chosen->normal));
}

static uint32_t widest(const vl_clip_polygon *polygon, const vl_manifold *chosen)
{
    uint32_t best = 0;
    double most = -1;
    for (uint32_t i = 0; i < polygon->count; i++) {
        const double area = added_area(chosen, polygon->points[i].position);
        if (area > most * LARGER) best = i, most = area;
    }
    return best;
}

void vl_reduce_to_manifold(vl_clip_polygon *polygon, double margin, vl_manifold *manifold)
{
    _Static_assert(VL_MAX_CLIP_POINTS <= 64, "each point has a bit");
    uint64_t near = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < polygon->count; i++) {
        const bool is_near = polygon->points[i].separation <= margin;
        near |= (uint64_t)is_near << i;
        count += is_near;
    }
    const bool all_fit = count <= VL_MAX_MANIFOLD_POINTS;
    for (vl_manifold_point *kept = all_fit ? manifold->points : polygon->points; near;
         near &= near - 1)
        *kept++ = polygon->points[__builtin_ctzll(near)];
    manifold->count = polygon->count = count;
    if (all_fit) return;
    for (manifold->count = 0; manifold->count < VL_MAX_MANIFOLD_POINTS; manifold->count++) {
        const uint32_t pick = manifold->count ? widest(polygon, manifold) : deepest(polygon);
        manifold->points[manifold->count] = polygon->points[pick];
        polygon->points[pick] = polygon->points[--polygon->count];
    }
}
