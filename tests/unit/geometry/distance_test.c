#include "geometry/collide/manifold.h"
#include "shapes.h"

#ifndef TRIALS
#define TRIALS 200
#endif

static double separation_along(const sample *a, const sample *b, vl_vec3 normal)
{
    return -extent_along(b, vl_neg(normal)) - extent_along(a, normal);
}

/// Two points, one on each solid, that are as far apart as a plane parts the solids, prove the
/// distance. An overlap has no such proof, so other ways out are tried.
static void check_gap(dice *d, const sample *a, const sample *b, vl_gap gap)
{
    const bool round = a->shape.type == VL_CYLINDER || b->shape.type == VL_CYLINDER;
    const double exact = 1e-6, depth = round && gap.distance < 0 ? 5e-3 * -gap.distance : 0;
    assert_near(vl_length(gap.normal), 1, 1e-12);
    assert_near(separation_along(a, b, gap.normal), gap.distance, exact);
    assert_near(fmax(distance_to(a, gap.on_a), 0), 0, exact);
    assert_near(fmax(distance_to(b, gap.on_b), 0), 0, exact);
    assert_near(vl_distance(gap.on_a, gap.on_b), fabs(gap.distance), exact + depth);
    for (int i = 0; gap.distance < 0 && i < 40; i++) {
        const vl_vec3 way = vl_add_scaled(gap.normal, roll_direction(d), i % 2 ? 10 : 0.02);
        const double other = separation_along(a, b, vl_direction_or(way, gap.normal));
        assert_near(fmax(other, gap.distance), gap.distance, exact + depth);
    }
}

/// Quarter turns and a coarse grid make faces parallel, and edges and centres coincide.
static vl_pose roll_pose(dice *d, bool square)
{
    if (!square) return (vl_pose){roll_point(d, 0.8), roll_rotation(d)};
    const vl_vec3 p = roll_point(d, 1.5), axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const vl_vec3 axis = axes[roll_index(d, 3)];
    return (vl_pose){{trunc(p.x) / 2, trunc(p.y) / 2, trunc(p.z) / 2},
                     vl_quat_axis_angle(axis, roll_index(d, 4) * VL_PI / 2)};
}

TEST(distance_between_any_two_parts_comes_with_its_proof)
{
    dice d = {3};
    vl_shape_store *store = new_store();
    for (int trial = 0; trial < TRIALS * PART_KINDS * PART_KINDS; trial++) {
        const bool square = roll_index(&d, 3) == 0;
        sample a, b;
        roll_sample(&d, store, trial % PART_KINDS, roll_pose(&d, square), &a);
        roll_sample(&d, store, trial / PART_KINDS % PART_KINDS, roll_pose(&d, square), &b);
        const vl_gap gap = vl_solids_gap(&a.solid, &b.solid, VL_ZERO);
        check_gap(&d, &a, &b, gap);

        // Then just touching, or nearly, and far from the origin.
        static const double gaps[] = {0, 1e-9, -1e-9, 1e-6, -1e-6, 1e-3, -1e-3};
        const double wanted = gaps[roll_index(&d, vl_count_of(gaps))];
        const vl_vec3 far = {trial % 5 ? 0 : 1e4, 0, 0};
        place_sample(&a, (vl_pose){vl_add(a.pose.position, far), a.pose.rotation});
        place_sample(&b, (vl_pose){vl_add_scaled(vl_add(b.pose.position, far), gap.normal,
                                                 wanted - gap.distance),
                                   b.pose.rotation});
        check_gap(&d, &a, &b, vl_solids_gap(&a.solid, &b.solid, roll_point(&d, trial % 2)));
    }
    vl_shape_store_destroy(store);
}

// These pairs have closed forms, which are hardest where edges or rims are all but parallel.
TEST(distance_between_like_shapes_that_nearly_line_up_comes_with_its_proof)
{
    dice d = {17};
    vl_shape_store *store = new_store();
    for (int trial = 0; trial < 20 * TRIALS; trial++) {
        const int kind = trial % 2 ? VL_BOX : VL_CYLINDER;
        const vl_quat turn = roll_rotation(&d);
        const vl_quat nearly = vl_quat_spun(turn, roll_point(&d, 1), pow(10, roll(&d, -7, 0)));
        sample a, b;
        roll_sample(&d, store, kind, (vl_pose){VL_ZERO, turn}, &a);
        roll_sample(&d, store, kind, (vl_pose){roll_point(&d, 0.8), nearly}, &b);
        const vl_gap gap = vl_solids_gap(&a.solid, &b.solid, VL_ZERO);
        const double wanted = pow(10, roll(&d, -6, -1.5)) * (trial % 4 < 2 ? 1 : -1);
        place_sample(
            &b,
            (vl_pose){vl_add_scaled(b.pose.position, gap.normal, wanted - gap.distance), nearly});
        check_gap(&d, &a, &b, vl_solids_gap(&a.solid, &b.solid, VL_ZERO));
    }
    vl_shape_store_destroy(store);
}

// Over a face this has a closed form, which must give way near an edge.
TEST(distance_from_a_much_larger_hull_comes_with_its_proof)
{
    dice d = {19};
    vl_shape_store *store = new_store();
    for (int trial = 0; trial < 5 * TRIALS; trial++) {
        vl_vec3 corners[10];
        for (size_t i = 0; i < vl_count_of(corners); i++)
            corners[i] = vl_scale(roll_direction(&d), 8);
        sample large, small;
        roll_sample(&d, store, VL_HULL, roll_pose(&d, false), &large);
        large.shape = hull_of(store, corners, vl_count_of(corners));
        roll_sample(&d, store, trial % TRIANGLE, (vl_pose){roll_point(&d, 6), roll_rotation(&d)},
                    &small);
        check_gap(&d, &large, &small, vl_solids_gap(&large.solid, &small.solid, VL_ZERO));
        check_gap(&d, &small, &large, vl_solids_gap(&small.solid, &large.solid, VL_ZERO));
    }
    vl_shape_store_destroy(store);
}

TEST(distance_and_contacts_stay_finite_at_the_limits_of_size)
{
    dice d = {16};
    vl_shape_store *store = new_store();
    for (int trial = 0; trial < 15 * TRIALS; trial++) {
        vl_shape shapes[2];
        vl_solid solids[2];
        for (int i = 0; i < 2; i++) {
            const double x = pow(10, roll(&d, -6, 7)), y = pow(10, roll(&d, -6, 7));
            const vl_vec3 half =
                vl_scale((vl_vec3){1, pow(10, roll(&d, -2, 0)), 1}, vl_clamp(x, 1e-3, 1e6));
            const vl_shape kinds[] = {vl_sphere(x), vl_capsule(x, y),
                                      vl_box(x, y, trial % 2 ? x : 1), vl_cylinder(x, y)};
            const uint32_t kind = roll_index(&d, 5);
            shapes[i] = kind < 4 ? kinds[kind] : box_hull(store, half, VL_NO_POSE);
            solids[i] = vl_solid_of(&shapes[i], roll_pose(&d, trial % 3));
        }
        const vl_gap gap = vl_solids_gap(&solids[0], &solids[1], VL_ZERO);
        assert_true(isfinite(gap.distance) && vl_is_finite(gap.on_a) && vl_is_finite(gap.on_b));
        assert_near(vl_length(gap.normal), 1, 1e-9);
        vl_manifold m;
        vl_collide(&solids[0], &solids[1], 0.02, &(vl_manifold_cache){0}, &m);
        for (uint32_t i = 0; i < m.count; i++) {
            assert_true(isfinite(m.points[i].separation) && vl_is_finite(m.points[i].position));
            assert_near(vl_length(m.normal), 1, 1e-9);
        }
    }
    vl_shape_store_destroy(store);
}

TEST(distance_between_whole_shapes_is_the_least_of_their_parts)
{
    dice d = {5};
    vl_shape_store *store = new_store();
    vl_child children[12];
    double heights[36];
    for (int i = 0; i < 12; i++)
        children[i] = (vl_child){roll_convex(&d, store, i % TRIANGLE), roll_pose(&d, false)};
    for (int i = 0; i < 36; i++)
        heights[i] = roll(&d, -1, 1);
    vl_shape compound, ground;
    vl_error error;
    assert_true(vl_make_compound(store, children, 12, &compound, &error));
    assert_true(vl_make_heightfield(store, heights, 6, 6, 2, &ground, &error));
    int near = 0;
    for (int trial = 0; trial < 40; trial++) {
        const vl_shape *other = trial % 2 ? &ground : &compound;
        const vl_pose pose = {roll_point(&d, 5), roll_rotation(&d)}, rest = roll_pose(&d, false);
        double least = INFINITY;
        for (uint32_t i = 0; i < 12 * vl_part_count(other); i++) {
            const vl_part one = vl_part_at(&compound, i % 12), two = vl_part_at(other, i / 12);
            const vl_solid a = vl_solid_of_part(&one, pose), b = vl_solid_of_part(&two, rest);
            least = fmin(least, vl_solids_gap(&a, &b, VL_ZERO).distance);
        }
        vl_gap gap;
        assert_int_equal(vl_shapes_gap(&compound, pose, other, rest, 0.5, &gap), least <= 0.5);
        if (least <= 0.5) assert_near(gap.distance, least, 0);
        near += least <= 0.5;
    }
    assert_in_range(near, 5, 35);
    vl_shape_store_destroy(store);
}

TEST(distance_of_a_point_from_a_compound_is_that_from_its_nearest_child)
{
    enum { CHILDREN = 30 };
    const double enough = 3;
    dice d = {20};
    vl_shape_store *store = new_store();
    vl_child children[CHILDREN];
    for (int i = 0; i < CHILDREN; i++)
        children[i] = (vl_child){roll_convex(&d, store, i % TRIANGLE),
                                 {roll_point(&d, 4), roll_rotation(&d)}};
    vl_shape compound;
    assert_true(vl_make_compound(store, children, CHILDREN, &compound, &(vl_error){0}));
    for (int trial = 0; trial < TRIALS; trial++) {
        const vl_vec3 point = roll_point(&d, 7);
        double least = enough;
        for (uint32_t i = 0; i < CHILDREN; i++) {
            const vl_part part = vl_part_at(&compound, i);
            least = fmin(least, fmax(vl_part_nearest(&part, point).distance, 0));
        }
        const double clearance = vl_parts_clearance(&compound, point, enough);
        assert_true(clearance <= least && clearance >= least - 1e-5);
    }
    vl_shape_store_destroy(store);
}
