#include "geometry/sweep/fixed_axis.h"
#include "shapes.h"

#define STEP (1.0 / 60)

/// Two segments, of which the second sets off afresh from where the first ends.
static void roll_path(dice *d, vl_vec3 position, vl_segment segments[2])
{
    vl_segment s = {.centre.position = position, .rotation = roll_rotation(d)};
    s.local_centre = roll_point(d, roll_index(d, 2));
    for (int i = 0; i < 2; i++) {
        s.end = i == 0 ? roll(d, 0, STEP) : STEP;
        s.centre = (vl_arc){s.centre.position, roll_point(d, 30), roll_point(d, 3e3),
                            roll_point(d, 3e5 * roll_index(d, 2))};
        s.spin = roll_point(d, 150 * roll_index(d, 3));
        segments[i] = s;
        s.centre.position = vl_arc_position(&s.centre, s.end);
        s.rotation = vl_quat_spun(s.rotation, s.spin, s.end);
        s.begin = s.end;
    }
}

TEST(fixed_axis_separates_for_as_long_as_is_claimed)
{
    enum { TRIALS = 1500, SAMPLES = 40 };
    dice d = {23};
    vl_shape_store *store = new_store();
    int clear = 0, cut_short = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const vl_vec3 axis = roll_direction(&d);
        sample both[2];
        vl_segment segments[2][2];
        vl_moving_shape shapes[2];
        for (int i = 0; i < 2; i++) {
            roll_sample(&d, store, (int)roll_index(&d, TRIANGLE), VL_NO_POSE, &both[i]);
            roll_path(&d, vl_scale(axis, i * roll(&d, 1, 3)), segments[i]);
            shapes[i] = (vl_moving_shape){&both[i].shape, {segments[i], 2}};
        }
        const double from = roll(&d, 0, STEP / 2), level = trial % 2 * roll(&d, -0.2, 0);
        const double until = vl_separated_until(&shapes[0], &shapes[1], axis, level, from, STEP);
        assert_true(until >= from);
        clear += until == INFINITY;
        cut_short += until > from && until < STEP;
        for (int k = 0; k <= SAMPLES && until > from; k++) {
            const double time = from + (fmin(until, STEP) - from) * k / SAMPLES;
            for (int i = 0; i < 2; i++)
                place_sample(&both[i],
                             vl_segment_pose(vl_path_segment(shapes[i].path, time), time));
            assert_true(extent_along(&both[0], axis) + extent_along(&both[1], vl_neg(axis)) <
                        -level);
        }
    }
    assert_true(clear > TRIALS / 10 && cut_short > TRIALS / 10);
    vl_shape_store_destroy(store);
}
