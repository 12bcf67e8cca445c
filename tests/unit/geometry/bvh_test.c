#include <stdlib.h>

#include "geometry/bvh/bvh.h"
#include "unit.h"

enum { BOXES = 3000 };

typedef struct crowd {
    vl_aabb boxes[BOXES];
    uint8_t visits[BOXES];
} crowd;

static bool count_visit(void *context, uint32_t item)
{
    ((crowd *)context)->visits[item]++;
    return true;
}

static bool segment_touches(vl_aabb box, vl_vec3 from, vl_vec3 to)
{
    double first = 0, last = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double start = vl_component(from, axis), travel = vl_component(to, axis) - start;
        const double low = vl_component(box.low, axis), high = vl_component(box.high, axis);
        if (travel == 0 && (start < low || start > high)) return false;
        if (travel == 0) continue;
        first = fmax(first, fmin((low - start) / travel, (high - start) / travel));
        last = fmin(last, fmax((low - start) / travel, (high - start) / travel));
    }
    return first <= last;
}

static void check_clearance(const vl_bvh *tree, const crowd *c, uint32_t count, vl_vec3 point)
{
    const double enough = 15;
    double least = enough;
    for (const vl_aabb *box = c->boxes; box < c->boxes + count; box++)
        least = fmin(least, vl_distance(point, vl_lowest(vl_highest(point, box->low), box->high)));
    const double clearance = vl_bvh_clearance(tree, point, enough, NULL, NULL);
    assert_true(clearance <= least && clearance >= 0.799 * least - 1e-6 * (1 + vl_length(point)));
}

/// Searches begin exactly on corners of boxes, where rounding the wrong way would show.
static void compare_with_brute_force(crowd *c, uint32_t count, dice *d)
{
    vl_arena *arena = vl_arena_create(1 << 24);
    vl_bvh tree = {0};
    vl_bvh_build(&tree, arena, c->boxes, count);
    vl_bvh_trim(&tree, arena);
    for (int trial = 0; trial < 60; trial++) {
        const vl_vec3 from = c->boxes[roll_index(d, count)].high;
        vl_vec3 to = vl_add(from, roll_point(d, trial % 5 ? 20 : 0));
        if (trial % 3 == 0) to.y = from.y;
        const double margin = trial % 4 < 2 ? 0 : 0.5, near = 0.02 + 1e-5 * vl_length(from);
        const vl_aabb region = vl_aabb_between(from, to);
        memset(c->visits, 0, sizeof c->visits);
        if (trial % 2)
            vl_bvh_in_box(&tree, region, count_visit, c);
        else
            vl_bvh_along(&tree, from, to, margin, count_visit, c);
        check_clearance(&tree, c, count, to);
        for (uint32_t i = 0; i < count; i++) {
            const vl_aabb box = vl_aabb_grown(c->boxes[i], trial % 2 ? 0 : margin);
            const vl_aabb loose = vl_aabb_grown(box, near);
            assert_in_range(
                c->visits[i],
                trial % 2 ? vl_aabb_overlaps(box, region) : segment_touches(box, from, to),
                trial % 2 ? vl_aabb_overlaps(loose, region) : segment_touches(loose, from, to));
        }
    }
    vl_arena_destroy(arena);
}

TEST(bvh_finds_what_brute_force_does)
{
    dice d = {1};
    crowd *c = malloc(sizeof *c);
    const uint32_t counts[] = {1, 2, 8, 9, 17, 65, 500, BOXES};
    for (size_t k = 0; k < vl_count_of(counts); k++) {
        const vl_vec3 middle = {k % 2 ? 10000.1 : 0, 0, 0};
        for (uint32_t i = 0; i < counts[k]; i++)
            c->boxes[i] = vl_aabb_around(vl_add(middle, roll_point(&d, 50)),
                                         vl_abs(roll_point(&d, i % 100 ? 2 : 80)));
        compare_with_brute_force(c, counts[k], &d);
    }
    free(c);
}

TEST(bvh_takes_equal_boxes_and_crowds_at_every_scale)
{
    dice d = {2};
    crowd *c = malloc(sizeof *c);
    for (uint32_t i = 0; i < BOXES; i++)
        c->boxes[i] = (vl_aabb){{1, 2, 3}, {2, 2, 4}};
    compare_with_brute_force(c, BOXES, &d);
    for (uint32_t i = 0; i < BOXES; i++)
        c->boxes[i] = vl_aabb_around(roll_point(&d, ldexp(1e6, -(int)i / 4)), VL_ZERO);
    compare_with_brute_force(c, BOXES, &d);
    free(c);
}

static bool stop_at_once(void *context, uint32_t item)
{
    (void)item;
    ++*(int *)context;
    return false;
}

TEST(bvh_search_ends_when_told_and_an_empty_tree_holds_nothing)
{
    vl_arena *arena = vl_arena_create(1 << 20);
    const vl_aabb boxes[20] = {0}, everywhere = vl_aabb_grown(boxes[0], INFINITY);
    vl_bvh tree = {0};
    int visits = 0;
    vl_bvh_build(&tree, arena, boxes, 20);
    vl_bvh_in_box(&tree, everywhere, stop_at_once, &visits);
    assert_int_equal(visits, 1);
    vl_bvh_build(&tree, arena, boxes, 0);
    vl_bvh_in_box(&tree, everywhere, stop_at_once, &visits);
    assert_int_equal(visits, 1);
    vl_arena_destroy(arena);
}
