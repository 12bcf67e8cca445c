// Ear clipping: a corner that bulges, with no other inside its triangle, can be cut off. What has
// no such corner crosses itself or has no area, and is cut as a fan.
#include "io/polygon.h"

#include <string.h>

/// How many corners may be tested for each one that a polygon has, which keeps reading linear.
enum { TESTS_FOR_CORNER = 2048 };

typedef struct outline {
    const vl_vec3 *positions;
    vl_obj_corner *corners;
    uint32_t count;
    vl_vec3 normal;
} outline;

static vl_vec3 corner_at(const outline *o, uint32_t i)
{
    return o->positions[o->corners[i % o->count].position];
}

/// Above 0 if `point` is on the inner side of the line.
static double side(const outline *o, vl_vec3 from, vl_vec3 to, vl_vec3 point)
{
    return vl_dot(vl_cross(vl_sub(to, from), vl_sub(point, from)), o->normal);
}

static double bulge(const outline *o, uint32_t i)
{
    return side(o, corner_at(o, i + o->count - 1), corner_at(o, i), corner_at(o, i + 1));
}

static bool is_convex(const outline *o)
{
    for (uint32_t i = 0; i < o->count; i++)
        if (bulge(o, i) <= 0) return false;
    return true;
}

static bool is_ear(const outline *o, uint32_t i)
{
    if (bulge(o, i) <= 0) return false;
    const vl_vec3 a = corner_at(o, i + o->count - 1), b = corner_at(o, i), c = corner_at(o, i + 1);
    for (uint32_t k = 2; k < o->count - 1; k++) {
        // A polygon with a hole passes some of its corners twice.
        const vl_vec3 p = corner_at(o, i + k);
        if (vl_is_zero(vl_sub(p, a)) || vl_is_zero(vl_sub(p, b)) || vl_is_zero(vl_sub(p, c)))
            continue;
        if (side(o, a, b, p) >= 0 && side(o, b, c, p) >= 0 && side(o, c, a, p) >= 0) return false;
    }
    return true;
}

static void add_triangle(vl_obj *obj, const outline *o, uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t picks[] = {a, b, c};
    for (int k = 0; k < 3; k++)
        *vl_array_push(obj->arena, &obj->corners) = o->corners[picks[k] % o->count];
}

static void clip_ears(vl_obj *obj, outline *o)
{
    int64_t tests_left = (int64_t)o->count * TESTS_FOR_CORNER;
    for (uint32_t i = 0, misses = 0; o->count > 3 && misses < o->count && tests_left > 0;) {
        tests_left -= o->count;
        if (is_ear(o, i)) {
            add_triangle(obj, o, i + o->count - 1, i, i + 1);
            o->count--;
            memmove(&o->corners[i], &o->corners[i + 1], (o->count - i) * sizeof *o->corners);
            misses = 0;
        } else {
            misses++;
        }
        i = (i + 1) % o->count;
    }
}

void vl_cut_polygon(vl_obj *obj, vl_obj_corner *corners, uint32_t count)
{
    outline o = {obj->positions.items, corners, count, VL_ZERO};
    for (uint32_t i = 1; i + 1 < count; i++)
        o.normal = vl_add(o.normal, vl_cross(vl_sub(corner_at(&o, i), corner_at(&o, 0)),
                                             vl_sub(corner_at(&o, i + 1), corner_at(&o, 0))));
    if (count > 3 && !is_convex(&o)) clip_ears(obj, &o);
    for (uint32_t i = 1; i + 1 < o.count; i++)
        add_triangle(obj, &o, 0, i, i + 1);
}
