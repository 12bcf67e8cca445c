// The manifolds of shapes on meshes, held against the plain gap of every triangle.
#include "base/tolerances.h"
#include "geometry/collide/shape_pairs.h"
#include "geometry/shapes/bends.h"
#include "shapes.h"

#ifndef TRIALS
#define TRIALS 200
#endif

#define MARGIN 0.02
#define UP ((vl_vec3){0, 1, 0})

enum { SIDE = 41 };

/// What the manifolds say of the gap after a small move of the shape.
typedef struct forecast {
    vl_vec3 centre, shift, turn;
    double now, then, most_lean;
    uint32_t points;
} forecast;

static void add_manifold(void *context, const vl_manifold *m, const uint32_t parts[2])
{
    (void)parts;
    forecast *f = context;
    assert_near(vl_length(m->normal), 1, 1e-9);
    f->most_lean = fmax(f->most_lean, vl_length(vl_cross(m->normal, UP)));
    f->points += m->count;
    for (const vl_manifold_point *p = m->points; p < m->points + m->count; p++) {
        const vl_vec3 move = vl_add(f->shift, vl_cross(f->turn, vl_sub(p->position, f->centre)));
        assert_true(p->separation <= MARGIN);
        f->now = fmin(f->now, p->separation);
        f->then = fmin(f->then, p->separation - vl_dot(move, m->normal));
    }
}

static forecast forecast_of(const vl_shape *shape, vl_pose pose, const vl_shape *ground,
                            vl_vec3 shift, vl_vec3 turn)
{
    forecast f = {pose.position, shift, turn, INFINITY, INFINITY, 0, 0};
    vl_collide_shapes(shape, pose, ground, VL_NO_POSE, MARGIN, NULL, add_manifold, &f);
    return f;
}

static double gap_of(const vl_shape *shape, vl_pose pose, const vl_shape *ground)
{
    vl_gap gap;
    return vl_shapes_gap(shape, pose, ground, VL_NO_POSE, 0.3, &gap) ? gap.distance : 0.3;
}

/// Waves that bend by up to `bend` radians from one cell to the next.
static vl_shape waves(vl_shape_store *store, double bend, double spacing)
{
    static double heights[SIDE * SIDE];
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            heights[row * SIDE + column] =
                bend * spacing * 4 * vl_cos(row / 2.0) * vl_cos(column / 3.0);
    vl_shape ground;
    assert_true(vl_make_heightfield(store, heights, SIDE, SIDE, spacing, &ground, &(vl_error){0}));
    return ground;
}

/// Brings it from above or below, `side`, to that gap.
static vl_pose lowered(const vl_shape *shape, vl_pose pose, const vl_shape *ground, double side,
                       double gap)
{
    pose.position.y = 4 * side;
    for (int i = 0; i < 40; i++) {
        const double excess = gap_of(shape, pose, ground) - gap;
        if (excess < 1e-5) break;
        pose.position.y -= side * excess;
    }
    return pose;
}

TEST(terrain_manifolds_show_the_true_gap_and_what_a_small_move_makes_of_it)
{
    static const double bends[] = {0.003, 0.015, 0.08, 0.2, 0.4}, spacings[] = {0.25, 0.6};
    dice d = {12};
    vl_shape_store *store = new_store();
    int checked = 0;
    for (int trial = 0; trial < 3 * TRIALS; trial++) {
        const vl_shape ground = waves(store, bends[roll_index(&d, 5)], spacings[roll_index(&d, 2)]);
        const vl_shape shape = roll_convex(&d, store, trial % TRIANGLE);
        if (vl_shape_max_extent(&shape) > 1.5 || vl_shape_min_extent(&shape) < 0.01) continue;
        // Upright, along the grid's lines or anyhow.
        const vl_quat rotations[] = {
            VL_NO_ROTATION, vl_quat_axis_angle((vl_vec3){1, 0, 0}, VL_PI / 2), roll_rotation(&d)};
        vl_pose pose = {roll_point(&d, 3), rotations[trial % 3]};
        if (trial % 4 == 0) pose.position.x = 3 * rint(pose.position.x / 3);
        pose = lowered(&shape, pose, &ground, trial % 7 ? 1 : -1, roll(&d, 0, 0.002));

        const vl_vec3 shift = roll_point(&d, 3e-4), turn = roll_point(&d, 3e-4);
        const vl_pose moved = {vl_add(pose.position, shift), vl_quat_spun(pose.rotation, turn, 1)};
        const forecast f = forecast_of(&shape, pose, &ground, shift, turn);
        // A lid is a polygon, which lies inside the rim by up to 2% of the radius.
        const double lid = shape.type == VL_CYLINDER ? 0.02 * shape.radius * VL_SMOOTH_ANGLE : 0;
        assert_near(f.now, gap_of(&shape, pose, &ground), 1e-4 + lid);
        assert_near(f.then, gap_of(&shape, moved, &ground), 2e-4 + lid);
        checked++;
    }
    assert_true(checked > TRIALS);
    vl_shape_store_destroy(store);
}

TEST(terrain_gives_a_flat_base_only_its_corners_however_fine_the_mesh)
{
    dice d = {13};
    vl_shape_store *store = new_store();
    const vl_shape ground = waves(store, 0, 0.05);
    const vl_shape shapes[] = {vl_box(1, 1, 1),
                               box_hull(store, (vl_vec3){0.5, 0.5, 0.5}, VL_NO_POSE)};
    for (int trial = 0; trial < 20; trial++) {
        vl_pose pose = {roll_point(&d, 0.2), vl_quat_axis_angle(UP, roll(&d, 0, 6))};
        pose.position.y = 0.4999;
        const forecast f = forecast_of(&shapes[trial % 2], pose, &ground, VL_ZERO, VL_ZERO);
        assert_in_range(f.points, 4, 6); // One may be on a seam.
        assert_near(f.now, -1e-4, 1e-12);
        assert_near(f.most_lean, 0, 1e-12);
    }
    vl_shape_store_destroy(store);
}

TEST(terrain_holds_a_shape_that_has_sunk_into_it)
{
    dice d = {14};
    vl_shape_store *store = new_store();
    for (int trial = 0; trial < TRIALS; trial++) {
        const vl_shape ground = waves(store, trial % 2 ? 0.01 : 0.1, 0.4);
        const vl_shape shape = roll_convex(&d, store, trial % TRIANGLE);
        if (vl_shape_max_extent(&shape) > 1.5 || vl_shape_min_extent(&shape) < 0.03) continue;
        const double depth = roll(&d, 1e-3, 0.02);
        vl_pose pose =
            lowered(&shape, (vl_pose){roll_point(&d, 3), roll_rotation(&d)}, &ground, 1, 0);
        pose.position.y -= depth;
        const forecast f = forecast_of(&shape, pose, &ground, VL_ZERO, VL_ZERO);
        assert_near(fmax(f.now, -depth), -depth, depth / 2);
    }
    vl_shape_store_destroy(store);
}

TEST(bends_tell_peaks_from_saddles_and_hollows)
{
    static const double curvatures[][2] = {{-1, -1}, {1, 1}, {-1, 1}, {-1, 0}};
    vl_shape_store *store = new_store();
    for (size_t i = 0; i < vl_count_of(curvatures); i++) {
        double heights[25];
        for (int k = 0; k < 25; k++) {
            const int x = k % 5 - 2, z = k / 5 - 2;
            heights[k] = 0.02 * (curvatures[i][0] * x * x + curvatures[i][1] * z * z);
        }
        vl_shape ground;
        assert_true(vl_make_heightfield(store, heights, 5, 5, 1, &ground, &(vl_error){0}));
        int peaks[2] = {0}, gentle = 0;
        for (uint32_t t = 0; t < ground.mesh->triangle_count; t++) {
            gentle += ground.mesh->bends[t].spread != VL_SHARP;
            for (int back = 0; back < 2; back++)
                peaks[back] += __builtin_popcount(ground.mesh->bends[t].own_peaks[back]);
        }
        assert_int_equal(gentle, 8); // Those with no corner on the border.
        assert_int_equal(peaks[0], i == 0 ? 9 : 0);
        assert_int_equal(peaks[1], i == 1 ? 9 : 0);
    }
    vl_shape_store_destroy(store);
}

TEST(terrain_manifolds_of_a_compound_move_with_the_pair)
{
    enum { CHILDREN = 70 };
    dice d = {15};
    vl_shape_store *store = new_store();
    const vl_shape ground = waves(store, 0.08, 0.6);
    vl_child children[CHILDREN];
    for (int i = 0; i < CHILDREN; i++)
        children[i] = (vl_child){i % 2 ? vl_box(0.3, 0.2, 0.4) : vl_capsule(0.1, 0.3),
                                 {{0.1 * i - 3.5, 0, 0}, roll_rotation(&d)}};
    vl_shape trunk;
    assert_true(vl_make_compound(store, children, CHILDREN, &trunk, &(vl_error){0}));
    uint32_t left_out = 0;
    for (int trial = 0; trial < TRIALS / 10; trial++) {
        const vl_pose start = {roll_point(&d, 3),
                               vl_quat_spun(VL_NO_ROTATION, roll_point(&d, 0.2), 1)};
        const vl_pose pose = lowered(&trunk, start, &ground, 1, 0.001);
        const vl_vec3 shift = roll_point(&d, 3e-4), turn = roll_point(&d, 1e-4);
        const forecast here = forecast_of(&trunk, pose, &ground, shift, turn);
        assert_near(here.now, gap_of(&trunk, pose, &ground), 1e-4);

        const vl_pose frame = {roll_point(&d, 1e4), roll_rotation(&d)},
                      moved = vl_pose_mul(frame, pose);
        forecast there = {moved.position,
                          vl_rotate(frame.rotation, shift),
                          vl_rotate(frame.rotation, turn),
                          INFINITY,
                          INFINITY,
                          0,
                          0};
        vl_collide_shapes(&trunk, moved, &ground, frame, MARGIN, NULL, add_manifold, &there);
        assert_near(there.then, here.then, 1e-7);

        // Told of the motion, it leaves out only what that cannot bring first.
        const vl_coming_motion motion = {vl_scale(shift, 4), vl_scale(turn, 20), 0.002};
        forecast told = {pose.position, motion.shift, motion.turn, INFINITY, INFINITY, 0, 0};
        const forecast untold = forecast_of(&trunk, pose, &ground, motion.shift, motion.turn);
        vl_collide_shapes(&trunk, pose, &ground, VL_NO_POSE, MARGIN, &motion, add_manifold, &told);
        assert_near(fmin(told.then, motion.least), fmin(untold.then, motion.least), 1e-6);
        left_out += untold.points - told.points;
    }
    assert_true(left_out > 0);
    vl_shape_store_destroy(store);
}
