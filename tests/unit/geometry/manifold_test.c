#include "geometry/collide/manifold.h"
#include "shapes.h"

#ifndef TRIALS
#define TRIALS 200
#endif

#define MARGIN 0.02
#define UP ((vl_vec3){0, 1, 0})

static vl_manifold collide(const vl_shape *a, vl_pose pose_a, const vl_shape *b, vl_pose pose_b)
{
    const vl_solid one = vl_solid_of(a, pose_a), two = vl_solid_of(b, pose_b);
    vl_manifold_cache cache = {0};
    vl_manifold manifold;
    vl_collide(&one, &two, MARGIN, &cache, &manifold);
    return manifold;
}

static void check_points(const sample *a, const sample *b, const vl_manifold *m, double distance)
{
    double least = INFINITY;
    assert_near(vl_length(m->normal), 1, 1e-9);
    for (uint32_t i = 0; i < m->count; i++) {
        const vl_manifold_point *p = &m->points[i];
        const double room = fabs(p->separation) / 2 + 1e-3;
        assert_true(p->separation <= MARGIN);
        assert_true(distance_to(a, p->position) <= room && distance_to(b, p->position) <= room);
        for (uint32_t k = 0; k < i; k++)
            assert_int_not_equal(p->feature, m->points[k].feature);
        least = fmin(least, p->separation);
    }
    // No overlap is missed, and none is made up.
    assert_near(fmin(least, 0), fmin(distance, 0), 1e-3);
}

TEST(manifold_points_lie_between_the_surfaces_and_show_the_true_depth)
{
    dice d = {6};
    vl_shape_store *store = new_store();
    for (int trial = 0; trial < TRIALS * PART_KINDS * TRIANGLE; trial++) {
        sample both[2], *a = &both[roll_index(&d, 2)], *b = a == both ? both + 1 : both;
        const vl_quat turn = roll_rotation(&d);
        const vl_quat nearly = vl_quat_spun(turn, roll_point(&d, 0.02), roll_index(&d, 2));
        roll_sample(&d, store, trial % PART_KINDS, (vl_pose){VL_ZERO, turn}, a);
        const vl_pose pose = {roll_point(&d, 0.6), roll_index(&d, 2) ? nearly : roll_rotation(&d)};
        roll_sample(&d, store, trial / PART_KINDS % TRIANGLE, pose, b);
        a = both, b = both + 1;
        vl_gap gap = vl_solids_gap(&a->solid, &b->solid, VL_ZERO);
        const double shift = roll(&d, -0.005, 0.03) - gap.distance;
        place_sample(
            b, (vl_pose){vl_add_scaled(b->pose.position, gap.normal, shift), b->pose.rotation});
        gap = vl_solids_gap(&a->solid, &b->solid, VL_ZERO);

        vl_manifold_cache cache = {0};
        vl_manifold m;
        vl_collide(&a->solid, &b->solid, MARGIN, &cache, &m);
        assert_true(m.gap <= gap.distance + 1e-6);
        if (m.gap > MARGIN && a->part.shape && b->part.shape) {
            const vl_vec3 axis = vl_direction_or(vl_cached_normal(&cache), VL_ZERO);
            assert_near(-extent_along(b, vl_neg(axis)) - extent_along(a, axis), m.gap, 1e-3);
        }
        if (m.count == 0) {
            const bool boxes = a->part.shape && b->part.shape && a->shape.type == VL_BOX &&
                               b->shape.type == VL_BOX; // These may graze.
            assert_true(gap.distance > (boxes ? -1e-3 : MARGIN));
            continue;
        }
        check_points(a, b, &m, gap.distance);
        assert_true(vl_dot(m.normal, gap.normal) > (gap.distance > 0 ? 0 : 0.9) ||
                    -extent_along(b, vl_neg(m.normal)) - extent_along(a, m.normal) >
                        gap.distance - 1e-3);
    }
    vl_shape_store_destroy(store);
}

/// Whether the points surround the vertical line through `centre`, by at least `room`.
static bool surrounds(const vl_manifold *m, vl_vec3 centre, double room)
{
    for (int i = 0; i < 32; i++) {
        const vl_vec3 way = {cos(i * VL_PI / 16), 0, sin(i * VL_PI / 16)};
        double reach = -INFINITY;
        for (uint32_t k = 0; k < m->count; k++)
            reach = fmax(reach, vl_dot(vl_sub(m->points[k].position, centre), way));
        if (!(reach >= room)) return false;
    }
    return true;
}

TEST(manifold_of_a_flat_base_surrounds_it_and_keeps_its_features)
{
    dice d = {7};
    vl_shape_store *store = new_store();
    const vl_shape shapes[] = {vl_box(1, 1, 1), vl_cylinder(0.5, 1),
                               box_hull(store, (vl_vec3){0.5, 0.5, 0.5}, VL_NO_POSE)};
    for (int trial = 0; trial < 90; trial++) {
        const vl_shape *lower = &shapes[trial % 3], *upper = &shapes[trial / 3 % 3];
        const vl_pose pose = {{0, 0.999, 0},
                              vl_quat_axis_angle(UP, trial < 9 ? 0 : roll(&d, 0.05, 0.3))};
        const vl_manifold m = collide(lower, VL_NO_POSE, upper, pose);
        assert_int_equal(m.count, 4);
        assert_vec_near(m.normal, UP, 1e-9);
        assert_true(surrounds(&m, VL_ZERO, 0.3));
        const vl_pose shaken = {vl_add(pose.position, roll_point(&d, 1e-6)),
                                vl_quat_spun(pose.rotation, roll_point(&d, 1e-6), 1)};
        const vl_manifold again = collide(lower, VL_NO_POSE, upper, shaken);
        for (int i = 0; i < 4; i++) {
            assert_near(m.points[i].separation, -0.001, 1e-9);
            assert_int_equal(again.points[i].feature, m.points[i].feature);
        }
    }
    vl_shape_store_destroy(store);
}

TEST(manifold_of_a_lying_cylinder_or_capsule_is_the_same_at_every_angle)
{
    const vl_shape floor = vl_box(200, 2, 200),
                   rollers[] = {vl_cylinder(0.3, 2), vl_capsule(0.3, 2)};
    const vl_quat lying = vl_quat_axis_angle((vl_vec3){1, 0, 0}, VL_PI / 2);
    for (int i = 0; i < 200; i++) {
        const vl_pose pose = {{i * 0.1, 1.299, 0},
                              vl_quat_spun(lying, (vl_vec3){0, 0, 1}, i * 0.1)};
        const vl_manifold m = collide(&floor, VL_NO_POSE, &rollers[i % 2], pose);
        assert_int_equal(m.count, 2);
        assert_vec_near(m.normal, UP, 1e-12);
        for (int k = 0; k < 2; k++)
            assert_vec_near(m.points[k].position, ((vl_vec3){i * 0.1, 0.9995, k ? 1 : -1}), 1e-9);
    }
}

TEST(manifold_of_parallel_rollers_has_a_point_at_each_end_of_what_they_share)
{
    const vl_shape rollers[] = {vl_cylinder(0.3, 2), vl_capsule(0.3, 2)};
    for (int i = 0; i < 4; i++) {
        const vl_pose beside = {{0.599, 0.5, 0}, VL_NO_ROTATION};
        const vl_manifold m = collide(&rollers[i % 2], VL_NO_POSE, &rollers[i / 2], beside);
        assert_int_equal(m.count, 2);
        assert_vec_near(m.points[0].position, ((vl_vec3){0.2995, -0.5, 0}), 1e-4);
        assert_vec_near(m.points[1].position, ((vl_vec3){0.2995, 1, 0}), 1e-4);
    }
}

TEST(manifold_is_empty_for_a_box_that_slides_up_to_the_next_tile)
{
    const vl_shape box = vl_box(1, 1, 1);
    const vl_pose before = {{-1.01, 0.9997, 0.2}, VL_NO_ROTATION};
    const vl_pose over = {{-0.9, 0.9997, 0.2}, VL_NO_ROTATION};
    assert_int_equal(collide(&box, VL_NO_POSE, &box, before).count, 0);
    assert_vec_near(collide(&box, VL_NO_POSE, &box, over).normal, UP, 0);
}

/// Every contact of a shape that stands on a mesh.
typedef struct footing {
    vl_solid solid;
    uint32_t points;
    double deepest, most_lean;
} footing;

static bool add_footing(void *context, const vl_part *triangle)
{
    footing *f = context;
    const vl_solid ground = vl_solid_of_part(triangle, VL_NO_POSE);
    vl_manifold_cache cache = {0};
    vl_manifold m;
    vl_collide(&ground, &f->solid, MARGIN, &cache, &m);
    f->points += m.count;
    for (uint32_t i = 0; i < m.count; i++) {
        f->deepest = fmin(f->deepest, m.points[i].separation);
        f->most_lean = fmax(f->most_lean, vl_distance(m.normal, UP));
    }
    return true;
}

static footing stand(const vl_shape *mesh, const vl_shape *shape, vl_pose pose)
{
    footing f = {.solid = vl_solid_of(shape, pose), .deepest = INFINITY};
    vl_parts_in_box(mesh, vl_aabb_grown(vl_shape_bounds(shape, pose), MARGIN), add_footing, &f);
    return f;
}

TEST(manifold_normals_on_a_flat_mesh_never_lean_at_a_seam)
{
    dice d = {8};
    vl_shape_store *store = new_store();
    static const double flat[31 * 31];
    vl_shape ground;
    vl_error error;
    assert_true(vl_make_heightfield(store, flat, 31, 31, 0.5, &ground, &error));
    for (int trial = 0; trial < 5 * TRIALS; trial++) {
        const vl_shape shape = roll_convex(&d, store, trial % TRIANGLE);
        if (vl_shape_max_extent(&shape) > 2 || vl_shape_min_extent(&shape) < 0.01) continue;
        vl_pose pose = {roll_point(&d, 2), trial % 2 ? roll_rotation(&d) : VL_NO_ROTATION};
        if (trial % 3 == 0) pose.position.z = 0;
        const double height = trial % 4 ? roll(&d, -0.005, 0.01) : 0;
        pose.position.y += height - vl_shape_bounds(&shape, pose).low.y;
        const footing f = stand(&ground, &shape, pose);
        // A corner that is through the sheet may lie under a triangle that it does not touch.
        assert_near(f.deepest, vl_clamp(f.deepest, height, fmax(height, height / 2)), 1e-4);
        assert_near(f.most_lean, 0, 1e-9);
    }
    vl_shape_store_destroy(store);
}

TEST(manifold_holds_a_ball_on_a_ridge_and_a_plank_over_a_ledge)
{
    vl_shape_store *store = new_store();
    vl_shape roof, ledge;
    vl_error error;
    assert_true(
        vl_make_heightfield(store, (double[]){-1, 0, -1, -1, 0, -1}, 2, 3, 1, &roof, &error));
    const vl_shape ball = vl_sphere(0.2), plank = vl_box(1, 0.1, 0.3);
    footing f = stand(&roof, &ball, (vl_pose){{0, 0.199, 0.1}, VL_NO_ROTATION});
    assert_near(f.deepest, -0.001, 1e-9);
    assert_near(f.most_lean, 0, 1e-9);

    const vl_vec3 points[] = {{-2, 0, -1}, {-2, 0, 1},  {0, 0, -1},
                              {0, 0, 1},   {0, -2, -1}, {0, -2, 1}};
    const vl_triangle triangles[] = {{{0, 1, 2}}, {{2, 1, 3}}, {{2, 3, 4}}, {{4, 3, 5}}};
    assert_true(vl_make_mesh(store, points, 6, triangles, 4, &ledge, &error));
    for (int i = -21; i <= 21; i++) {
        const vl_quat tilt = vl_quat_axis_angle((vl_vec3){0, 0, 1}, i * 3e-4);
        f = stand(&ledge, &plank, (vl_pose){{i % 2 ? -0.45 : -0.2, 0.049, 0}, tilt});
        assert_near(f.deepest, -0.004, 0.004);
        assert_near(f.most_lean, 0, 0.011);
    }
    vl_shape_store_destroy(store);
}
