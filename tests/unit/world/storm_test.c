// Many projectiles in a closed room of obstacles: whatever the broad phase, the threads and the
// listener do, the same things happen.
#include "unit.h"

#include <stdlib.h>
#include <xxhash.h>

#include "geometry/shapes/shape_store.h"
#include "geometry/sweep/sphere_sweep.h"
#include "world/entity.h"
#include "world/interpolation.h"

enum { OBSTACLES = 150, SHOTS = 1200, STEPS = 20 };

typedef struct room {
    vl_world *world;
    double size; ///< Half its width, m.
    vl_id bodies[OBSTACLES + 6], shots[SHOTS];
    int hits;
    double last_time;
} room;

typedef struct recipe {
    uint64_t seed;
    int threads;
    double size;
    bool clumped, hunters, mixed;
} recipe;

static vl_id spawn(vl_world *world, const vl_entity_def *def)
{
    vl_error error = {""};
    const vl_id id = vl_entity_create(world, def, &error);
    assert_string_equal(error.message, "");
    return id;
}

static void build_walls(room *r)
{
    for (int i = 0; i < 6; i++) {
        const vl_vec3 axis = {i / 2 == 0, i / 2 == 1, i / 2 == 2};
        vl_entity_def def = vl_default_entity_def(VL_STATIC);
        const vl_vec3 size = vl_scale(vl_add_scaled((vl_vec3){3, 3, 3}, axis, -2.9999), r->size);
        def.properties.shape = vl_box(size.x, size.y, size.z);
        def.pose.position = vl_scale(axis, i % 2 ? r->size : -r->size);
        r->bodies[OBSTACLES + i] = spawn(r->world, &def);
    }
}

static void build_obstacles(room *r, dice *d, bool clumped)
{
    for (int i = 0; i < OBSTACLES; i++) {
        vl_entity_def def = vl_default_entity_def(i % 3 == 0 ? VL_STATIC : VL_KINEMATIC);
        const double size = r->size * roll(d, 0.02, 0.08);
        const vl_shape shapes[] = {vl_sphere(size), vl_box(size, 2 * size, size / 9),
                                   vl_capsule(size / 3, size), vl_cylinder(size, size)};
        def.properties.shape = shapes[roll_index(d, 4)];
        def.pose.position = roll_point(d, r->size * (clumped ? 0.1 : 0.6));
        def.pose.rotation = roll_rotation(d);
        if (i % 3 != 0) def.velocity = roll_point(d, r->size * 0.4);
        if (i % 6 == 1) def.spin = roll_point(d, 20);
        r->bodies[i] = spawn(r->world, &def);
    }
}

static room *build(recipe how)
{
    room *r = calloc(1, sizeof *r);
    dice d = {how.seed};
    r->world = vl_world_create(how.threads, &(vl_error){""});
    r->size = how.size;
    build_walls(r);
    build_obstacles(r, &d, how.clumped);
    for (int i = 0; i < SHOTS; i++) {
        vl_entity_def def = vl_default_entity_def(VL_PROJECTILE);
        def.properties.shape = vl_sphere(i % 5 == 0 ? 0 : r->size * roll(&d, 0, 0.01));
        def.properties.response = how.mixed ? (vl_response)(i % 4) : VL_BOUNCE;
        def.properties.material.restitution = how.mixed ? roll(&d, 0, 1) : 1;
        def.properties.hits_projectiles = how.hunters && i % 3 == 0;
        def.properties.listens = how.mixed && i % 7 == 0 ? VL_LISTENS_HIT : 0;
        if (how.mixed && i % 11 == 0) def.properties.damping = 2;
        def.pose.position = roll_point(&d, r->size * 0.95);
        def.pose.position.y = r->size * roll(&d, 0.85, 0.95); // Above the obstacles.
        // A few are far too fast for the grid's cells.
        def.velocity =
            vl_scale(roll_direction(&d), r->size * (i % 150 == 0 ? 300 : roll(&d, 1, 9)));
        r->shots[i] = spawn(r->world, &def);
    }
    return r;
}

/// Returns the world's hash, with the count of hits mixed in.
static uint64_t demolish(room *r)
{
    const uint64_t hash = vl_world_hash(r->world) + vl_world_counts(r->world).hits;
    vl_world_destroy(r->world);
    free(r);
    return hash;
}

static void assert_trace_misses_every_body(void *context, const vl_path_record *trace)
{
    const room *r = context;
    if (trace->properties->motion != VL_PROJECTILE) return;
    const double now = vl_world_time(r->world);
    const vl_sweep sweep = {trace->arc, trace->begin, trace->end, trace->properties->shape.radius,
                            true};
    const vl_aabb bounds =
        vl_aabb_grown(vl_arc_bounds(&trace->arc, trace->end - trace->begin), r->size * 0.15);
    for (int i = 0; i < OBSTACLES + 6; i++) {
        const vl_id id = r->bodies[i];
        const vl_vec3 at = vl_entity_position(r->world, id);
        if (i < OBSTACLES && !vl_aabb_overlaps(bounds, (vl_aabb){at, at})) continue;
        // Bodies keep their velocities, so their paths run back from where they are now.
        const vl_segment segment = {
            .begin = now,
            .end = now,
            .rotation = vl_entity_rotation(r->world, id),
            .centre = {at, vl_entity_velocity(r->world, id), VL_ZERO, VL_ZERO},
            .spin = vl_entity_spin(r->world, id)};
        vl_sweep_hit touch;
        if (vl_sweep_sphere(&sweep, &vl_entity_properties(r->world, id)->shape,
                            (vl_path){&segment, 1}, &touch))
            assert_near(touch.time, trace->end, 1e-7);
    }
}

TEST(storm_misses_no_obstacle_at_any_scale_or_density)
{
    const recipe recipes[] = {
        {.seed = 1, .size = 100}, {.seed = 2, .size = 1}, {.seed = 3, .size = 3000}};
    for (int i = 0; i < 3; i++) {
        recipe how = recipes[i];
        how.threads = 2;
        room *r = build(how);
        vl_world_record_paths(r->world, true, UINT32_MAX);
        for (int step = 0; step < STEPS; step++) {
            vl_world_step(r->world, NULL);
            vl_world_path_records(r->world, assert_trace_misses_every_body, r);
        }
        assert_true(vl_world_counts(r->world).hits > SHOTS);
        assert_int_equal(vl_world_counts(r->world).held, 0);
        demolish(r);
    }
}

typedef struct duel {
    double speed, gravity_scale, damping, target_speed, target_radius;
} duel;

// Each shot sets off on a line that is wide of where its target is in the middle of the step.
static void assert_wide_shots_hit(duel how)
{
    enum { PAIRS = 100 };
    const double dt = 1.0 / 60;
    vl_world *world = vl_world_create(1, &(vl_error){""});
    dice d = {11};
    for (int i = 0; i < PAIRS; i++) {
        const double time = dt * roll(&d, 0.8, 0.99);
        vl_entity_def shot = vl_default_entity_def(VL_PROJECTILE);
        shot.properties.gravity_scale = how.gravity_scale;
        shot.properties.damping = how.damping;
        shot.pose.position = (vl_vec3){0, 10 * i, 0};
        shot.velocity = (vl_vec3){how.speed, 0, 0};
        spawn(world, &shot);

        vl_entity_def target = vl_default_entity_def(VL_KINEMATIC);
        target.properties.shape = vl_sphere(how.target_radius);
        target.velocity = (vl_vec3){0, 0, how.target_speed};
        const vl_vec3 fall =
            vl_scale(vl_world_settings(world)->air.gravity, how.gravity_scale * time / 2);
        const vl_vec3 closing = vl_sub(vl_add(shot.velocity, fall), target.velocity);
        target.pose.position = vl_add_scaled(shot.pose.position, closing, time);
        spawn(world, &target);
    }
    vl_world_step(world, NULL);
    assert_int_equal(vl_world_counts(world).hits, PAIRS);
    vl_world_destroy(world);
}

TEST(storm_hits_what_it_falls_onto_and_what_crosses_its_line)
{
    assert_wide_shots_hit((duel){.speed = 100, .gravity_scale = 100, .target_radius = 0.01});
    // In air, which holds it back by only 14 um.
    assert_wide_shots_hit(
        (duel){.speed = 100, .gravity_scale = -100, .damping = 1e-3, .target_radius = 0.01});
    assert_wide_shots_hit((duel){.speed = 100, .target_speed = 100, .target_radius = 0.01});
    // Damping brings a shot to a speed whose square is 0.
    assert_wide_shots_hit((duel){.speed = 1e-162, .target_speed = 300, .target_radius = 3});
}

TEST(storm_allocates_nothing_once_it_is_steady)
{
    room *r = build((recipe){.seed = 4, .threads = 1, .size = 100});
    for (int i = 0; i < OBSTACLES; i++)
        assert_true(vl_entity_set_velocity(r->world, r->bodies[i], VL_ZERO, &(vl_error){""}));
    for (int step = 0; step < 5 * STEPS; step++)
        vl_world_step(r->world, NULL);
    const uint64_t before = allocations_of(r->world), hits = vl_world_counts(r->world).hits;
    assert_true(before > 0);
    for (int step = 0; step < 5 * STEPS; step++)
        vl_world_step(r->world, NULL);
    assert_true(vl_world_counts(r->world).hits > hits + SHOTS);
    assert_int_equal(allocations_of(r->world), before);
    demolish(r);
}

TEST(storm_stays_inside_paper_walls_even_when_crushed)
{
    room *r =
        build((recipe){.seed = 4, .threads = 2, .size = 10, .clumped = true, .hunters = true});
    for (int step = 0; step < 2 * STEPS; step++)
        vl_world_step(r->world, NULL);
    for (int i = 0; i < SHOTS; i++) {
        const vl_vec3 p = vl_abs(vl_entity_position(r->world, r->shots[i]));
        assert_true(p.x < r->size && p.y < r->size && p.z < r->size);
    }
    demolish(r);
}

/// Only a shot that listens acts, so hearing of the other hits too must change nothing.
static void wreck(void *context, const vl_hit *hit, vl_reply replies[2])
{
    room *r = context;
    assert_true(hit->time >= r->last_time);
    r->last_time = hit->time;
    r->hits++;
    if (!(vl_entity_properties(r->world, hit->entity)->listens & VL_LISTENS_HIT)) return;
    const uint64_t serial = vl_entity_serial(r->world, hit->entity);
    if (serial % 3 == 0) replies[0].response = VL_BOUNCE;
    vl_entity_destroy(r->world, r->bodies[serial % OBSTACLES]);
    vl_entity_destroy(r->world, r->shots[serial * 31 % SHOTS]);
}

static uint64_t outcome(recipe how, bool every_hit, bool traces)
{
    room *r = build(how);
    const vl_listener listener = {.context = r, .every_hit = every_hit, .hit = wreck};
    vl_world_record_paths(r->world, traces, UINT32_MAX);
    for (int step = 0; step < STEPS; step++)
        vl_world_step(r->world, &listener);
    assert_true(r->hits > 50);
    if (every_hit) assert_int_equal(r->hits, vl_world_counts(r->world).hits);
    return demolish(r);
}

enum { WATCHED = 25 };

typedef struct first_hits {
    vl_hit items[WATCHED];
    uint32_t count;
} first_hits;

static void watch(void *context, const vl_hit *hit, vl_reply replies[2])
{
    (void)replies;
    first_hits *first = context;
    if (first->count < WATCHED) first->items[first->count] = *hit;
    first->count++;
}

TEST(storm_gives_a_watcher_the_earliest_hits_and_is_the_same_for_it)
{
    for (int variant = 0; variant < 4; variant++) {
        const recipe how = {
            .seed = 5, .threads = 1 + variant % 2 * 2, .size = 6, .mixed = variant > 1};
        room *heard = build(how), *watched = build(how);
        for (int step = 0; step < 5; step++) {
            first_hits all = {0}, some = {0};
            vl_world_step(heard->world, &(vl_listener){&all, .every_hit = true, .hit = watch});
            vl_world_step(watched->world,
                          &(vl_listener){&some, .watched_hits = WATCHED, .hit = watch});
            assert_true(all.count > 2 * WATCHED && some.count < all.count);
            assert_memory_equal(all.items, some.items, sizeof all.items);
        }
        assert_int_equal(vl_world_counts(heard->world).hits, vl_world_counts(watched->world).hits);
        assert_int_equal(demolish(heard), demolish(watched));
    }
}

TEST(storm_looks_the_same_when_free_falls_are_retraced)
{
    const recipe how = {.seed = 3, .threads = 1, .size = 20};
    room *rooms[2] = {build(how), build(how)};
    for (int k = 0; k < 2; k++) {
        vl_world_record_paths(rooms[k]->world, true, k ? 0 : UINT32_MAX);
        vl_world_step(rooms[k]->world, NULL);
    }
    for (int i = 0; i < SHOTS; i++) {
        vl_interpolated seen[2];
        for (int k = 0; k < 2; k++)
            assert_true(vl_entity_interpolate(rooms[k]->world, rooms[k]->shots[i], 0.3, &seen[k]));
        assert_near(vl_distance(seen[0].pose.position, seen[1].pose.position), 0, 1e-12);
        assert_near(vl_distance(seen[0].velocity, seen[1].velocity), 0, 1e-12);
    }
    assert_int_equal(demolish(rooms[0]), demolish(rooms[1]));
}

static room *build_with_ball(double hz, uint32_t most_paths, vl_id *ball)
{
    room *r = build((recipe){.seed = 4, .threads = 1, .size = 20, .mixed = true});
    vl_settings settings = vl_default_settings();
    settings.hz = hz;
    assert_true(vl_world_configure(r->world, &settings, &(vl_error){""}));
    vl_world_record_paths(r->world, true, most_paths);
    vl_entity_def def = vl_default_entity_def(VL_DYNAMIC);
    def.properties.shape = vl_sphere(0.3);
    def.properties.material.restitution = 1;
    def.pose.position.y = -19;
    def.velocity.y = -30;
    *ball = spawn(r->world, &def);
    return r;
}

typedef struct census {
    const vl_world *survivors; ///< If it is set, only what is alive there counts.
    int count;
    vl_vec3 sum;
} census;

static void count_in(void *context, const vl_interpolated *seen)
{
    census *c = context;
    if (c->survivors && !vl_entity_alive(c->survivors, seen->id)) return;
    c->count++;
    c->sum = vl_add(c->sum, seen->pose.position);
}

TEST(storm_looks_the_same_through_a_long_tick_as_through_short_ones)
{
    for (int retraces = 0; retraces < 2; retraces++) {
        vl_id ball;
        room *slow = build_with_ball(10, retraces ? 0 : UINT32_MAX, &ball),
             *fast = build_with_ball(60, UINT32_MAX, &ball);
        vl_world_step(slow->world, NULL);
        for (int step = 0; step < 6; step++) {
            vl_world_step(fast->world, NULL);
            census seen = {.survivors = retraces ? slow->world : NULL}, expected = seen;
            vl_world_interpolate(slow->world, (step + 0.4) / 6, count_in, &seen);
            vl_world_interpolate(fast->world, 0.4, count_in, &expected);
            assert_int_equal(seen.count, expected.count);
            assert_near(vl_distance(seen.sum, expected.sum), 0, 1e-6);
        }
        assert_true(vl_entity_velocity(slow->world, ball).y > 0);
        assert_near(vl_entity_position(slow->world, ball).y,
                    vl_entity_position(fast->world, ball).y, 0);
        demolish(slow);
        demolish(fast);
    }
}

TEST(storm_ends_the_same_for_any_threads_listener_and_traces)
{
    for (int variant = 0; variant < 4; variant++) {
        recipe how = {.seed = 5 + variant,
                      .threads = 1,
                      .size = 20,
                      .mixed = true,
                      .hunters = variant & 1,
                      .clumped = variant & 2};
        const uint64_t expected = outcome(how, false, false);
        assert_int_equal(outcome(how, true, false), expected);
        how.threads = 3;
        assert_int_equal(outcome(how, false, true), expected);
    }
}

TEST(storm_restored_from_a_snapshot_plays_the_same_steps)
{
    room *r = build((recipe){.seed = 9, .threads = 2, .size = 20, .mixed = true, .hunters = true});
    for (int step = 0; step < 5; step++)
        vl_world_step(r->world, NULL);
    vl_arena *arena = vl_world_arena(r->world);
    void *snapshot = malloc(vl_arena_snapshot_size(arena));
    vl_arena_save(arena, snapshot);

    uint64_t hashes[2];
    for (int pass = 0; pass < 2; pass++) {
        for (int step = 0; step < STEPS; step++)
            vl_world_step(r->world, NULL);
        hashes[pass] = vl_world_hash(r->world);
        vl_arena_restore(arena, snapshot);
        vl_world_restored(r->world);
    }
    assert_int_equal(hashes[0], hashes[1]);
    assert_int_not_equal(hashes[0], vl_world_hash(r->world));
    free(snapshot);
    demolish(r);
}

typedef struct traces {
    vl_path_record items[4 * SHOTS];
    int count;
} traces;

static void keep_trace(void *context, const vl_path_record *trace)
{
    traces *all = context;
    assert_true(all->count < 4 * SHOTS);
    if (trace->properties->motion == VL_PROJECTILE) all->items[all->count++] = *trace;
}

/// How deep two traces overlap. All fall alike, so their relative motion is a straight line.
static double overlap_of(const vl_path_record *a, const vl_path_record *b)
{
    const double begin = vl_max(a->begin, b->begin), span = vl_min(a->end, b->end) - begin;
    if (span <= 0) return 0;
    const vl_arc one = vl_arc_from(&a->arc, begin - a->begin),
                 two = vl_arc_from(&b->arc, begin - b->begin);
    const vl_vec3 p = vl_sub(one.position, two.position), v = vl_sub(one.velocity, two.velocity);
    const double nearest = vl_clamp(-vl_dot(p, v) / vl_dot(v, v), 0, span);
    return a->properties->shape.radius + b->properties->shape.radius -
           vl_length(vl_add_scaled(p, v, nearest));
}

TEST(storm_of_hunters_is_an_ideal_gas)
{
    enum { SIDE = 8 };
    room r = {.world = vl_world_create(2, &(vl_error){""}), .size = 1};
    build_walls(&r);
    dice d = {10};
    double energy = 0;
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        vl_entity_def def = vl_default_entity_def(VL_PROJECTILE);
        def.properties.shape = vl_sphere(0.03);
        def.properties.response = VL_BOUNCE;
        def.properties.material.restitution = def.properties.hits_projectiles = true;
        def.properties.gravity_scale = 0;
        def.properties.mass = 1 + i % 3;
        const div_t row = div(i, SIDE), layer = div(row.quot, SIDE);
        def.pose.position =
            (vl_vec3){row.rem * 0.2 - 0.7, layer.rem * 0.2 - 0.7, layer.quot * 0.2 - 0.7};
        def.velocity = roll_point(&d, 40);
        energy += def.properties.mass * vl_dot(def.velocity, def.velocity);
        r.shots[i] = spawn(r.world, &def);
    }
    vl_settings settings = *vl_world_settings(r.world);
    settings.bounce_threshold = 0;
    assert_true(vl_world_configure(r.world, &settings, &(vl_error){""}));

    traces *all = malloc(sizeof *all);
    for (int step = 0; step < 5; step++) {
        vl_world_step(r.world, NULL);
        all->count = 0;
        vl_world_path_records(r.world, keep_trace, all);
        int overlaps = 0;
        for (int a = 0; a < all->count; a++)
            for (int b = 0; b < a; b++)
                overlaps += all->items[a].serial != all->items[b].serial &&
                            !(overlap_of(&all->items[a], &all->items[b]) < 1e-9);
        assert_int_equal(overlaps, 0);
        assert_true(all->count > 2 * SIDE * SIDE * SIDE);
    }
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        const vl_vec3 v = vl_entity_velocity(r.world, r.shots[i]);
        energy -= (1 + i % 3) * vl_dot(v, v);
    }
    assert_near(energy, 0, 1e-5);
    free(all);
    vl_world_destroy(r.world);
}

static double hill(double x, double z)
{
    return 3 * vl_sin(x / 5) * vl_cos(z / 7);
}

TEST(storm_over_a_turned_landscape_stays_above_it)
{
    enum { SIDE = 41 };
    vl_shape_store *store = vl_shape_store_create(16 << 20);
    room r = {.world = vl_world_create(2, &(vl_error){""}), .size = 20};
    build_walls(&r);
    double heights[SIDE][SIDE];
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            heights[row][column] = hill(1.5 * column - 30, 1.5 * row - 30);
    vl_entity_def land = vl_default_entity_def(VL_STATIC);
    land.pose.rotation = vl_quat_axis_angle((vl_vec3){0, 1, 0}, 0.6);
    assert_true(vl_make_heightfield(store, heights[0], SIDE, SIDE, 1.5, &land.properties.shape,
                                    &(vl_error){""}));
    spawn(r.world, &land);

    dice d = {11};
    for (int i = 0; i < SHOTS; i++) {
        vl_entity_def def = vl_default_entity_def(VL_PROJECTILE);
        def.properties.response = VL_BOUNCE;
        def.properties.material.restitution = 1;
        def.pose.position = (vl_vec3){roll(&d, -19, 19), roll(&d, 3.1, 6), roll(&d, -19, 19)};
        def.velocity = roll_point(&d, 90);
        r.shots[i] = spawn(r.world, &def);
    }
    for (int step = 0; step < 2 * STEPS; step++) {
        vl_world_step(r.world, NULL);
        for (int i = 0; i < SHOTS; i++) {
            const vl_vec3 p = vl_to_local(land.pose, vl_entity_position(r.world, r.shots[i]));
            assert_true(p.y >
                        hill(p.x, p.z) - 0.1); // Flat triangles stray that far from the curve.
        }
    }
    assert_true(vl_world_counts(r.world).hits > SHOTS);
    vl_world_destroy(r.world);
    vl_shape_store_destroy(store);
}

/// Two rough sheets that cross, one of them rising. Their edges and corners make many ties.
static uint64_t outcome_on_terrain(vl_shape_store *store, bool choosy, int threads)
{
    enum { SIDE = 21 };
    room *r = calloc(1, sizeof *r);
    *r = (room){.world = vl_world_create(threads, &(vl_error){""}), .size = 10};
    build_walls(r);
    dice d = {12};
    for (int sheet = 0; sheet < 2; sheet++) {
        double heights[SIDE * SIDE];
        for (int i = 0; i < SIDE * SIDE; i++)
            heights[i] = roll(&d, -3, -2);
        vl_entity_def land = vl_default_entity_def(sheet ? VL_KINEMATIC : VL_STATIC);
        land.pose =
            (vl_pose){roll_point(&d, 1), vl_quat_axis_angle((vl_vec3){0, 0, 1}, 0.2 * sheet)};
        land.velocity.y = sheet;
        assert_true(vl_make_heightfield(store, heights, SIDE, SIDE, 1.5, &land.properties.shape,
                                        &(vl_error){""}));
        spawn(r->world, &land);
    }
    for (int i = 0; i < SHOTS; i++) {
        vl_entity_def def = vl_default_entity_def(VL_PROJECTILE);
        def.properties.shape = vl_sphere(i % 3 * 0.2);
        def.properties.response = VL_BOUNCE;
        def.properties.material.restitution = 1;
        def.properties.damping = i < SHOTS / 2 ? 0 : 0.1;
        def.properties.filter.ignored_layers = (uint64_t)choosy << 63; // Nothing is on that layer.
        def.pose.position = (vl_vec3){roll(&d, -9, 9), roll(&d, 2, 4), roll(&d, -9, 9)};
        def.velocity = roll_point(&d, 90);
        r->shots[i] = spawn(r->world, &def);
    }
    for (int step = 0; step < STEPS; step++)
        vl_world_step(r->world, NULL);
    assert_true(vl_world_counts(r->world).hits > SHOTS);
    vl_vec3 ends[SHOTS];
    for (int i = 0; i < SHOTS; i++)
        ends[i] = vl_entity_position(r->world, r->shots[i]);
    demolish(r);
    return XXH3_64bits(ends, sizeof ends);
}

TEST(storm_meets_terrain_together_as_it_would_one_by_one)
{
    vl_shape_store *store = vl_shape_store_create(16 << 20);
    assert_int_equal(outcome_on_terrain(store, false, 2), outcome_on_terrain(store, true, 1));
    vl_shape_store_destroy(store);
}

TEST(storm_of_mixed_weapons_flies_each_shot_as_it_would_fly_alone)
{
    enum { WEAPONS = 90, COUNT = 300 };
    vl_world *shared = vl_world_create(1, &(vl_error){""});
    vl_id shots[COUNT];
    vl_entity_def defs[COUNT];
    dice d = {13};
    for (int i = 0; i < COUNT; i++) {
        defs[i] = vl_default_entity_def(VL_PROJECTILE);
        const uint32_t weapon = i % 2 ? roll_index(&d, WEAPONS) : (uint32_t)i % 3;
        if (weapon > 0) defs[i].properties.drag = (vl_drag){VL_DRAG_G7, .bc = 0.1 + weapon * 0.01};
        defs[i].velocity = roll_point(&d, 700);
        shots[i] = spawn(shared, &defs[i]);
    }
    vl_world_step(shared, NULL);
    for (int i = 0; i < COUNT; i += 7) {
        vl_world *own = vl_world_create(1, &(vl_error){""});
        const vl_id alone = spawn(own, &defs[i]);
        vl_world_step(own, NULL);
        assert_vec_near(vl_entity_velocity(shared, shots[i]), vl_entity_velocity(own, alone), 0);
        vl_world_destroy(own);
    }
    vl_world_destroy(shared);
}
