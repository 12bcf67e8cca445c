// What only a window asks of a run: frames, events from `draw`, scrubbing and saving.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/output.h"
#include "timeline/keyframes.h"
#include "timeline/run.h"
#include "unit.h"
#include "world/interpolation.h"

typedef struct bench {
    char script[32], recording[32];
    vl_run_options options;
    vl_run *run;
} bench;

static void say_nothing(vl_notice_kind kind, const char *text)
{
    (void)kind, (void)text;
}

static void save_script(const bench *b, const char *source)
{
    vl_error error;
    assert_true(vl_write_file(b->script, source, strlen(source), &error));
}

static void open_run(bench *b)
{
    vl_error error;
    b->run = vl_run_open(&b->options, &(vl_observer){0}, &error);
    assert_non_null(b->run);
}

static void start(bench *b, const char *source)
{
    *b = (bench){"/tmp/volley-XXXXXX.lua", "/tmp/volley-XXXXXX", vl_default_run_options(), NULL};
    close(mkstemps(b->script, 4));
    close(mkstemp(b->recording));
    save_script(b, source);
    b->options.scenario = b->script;
    b->options.threads = 1;
    b->options.interactive = true;
    b->options.tell = say_nothing;
    open_run(b);
}

static void finish(bench *b)
{
    assert_int_equal(vl_run_close(b->run), 0);
    unlink(b->script);
    unlink(b->recording);
}

static void expect(const bench *b, const char *condition)
{
    char line[256];
    snprintf(line, sizeof line, "assert(%s)", condition);
    if (!vl_run_evaluate(b->run, line)) fail_msg("%s is false", condition);
}

static void steps(const bench *b, int count)
{
    for (int i = 0; i < count; i++)
        assert_true(vl_run_step(b->run));
}

static void tap(const bench *b, const char *name)
{
    const int key = vl_key_named(name, &(vl_error){""});
    vl_controls_key(vl_run_controls(b->run), key, true);
    vl_controls_key(vl_run_controls(b->run), key, false);
}

static void note_x(void *context, const vl_interpolated *sighting)
{
    *(double *)context = sighting->pose.position.x;
}

static double x_in_frame(const bench *b, double seconds)
{
    double x = NAN;
    vl_run_advance(b->run, seconds);
    vl_world_interpolate(vl_run_world(b->run), vl_run_state(b->run).fraction, note_x, &x);
    return x;
}

TEST(timeline_frames_are_evenly_spaced_and_a_stall_is_let_go)
{
    bench b;
    start(&b, "volley.world.gravity = { 0, 0, 0 } volley.on('load', function()"
              "   volley.spawn { shape = volley.sphere(1), velocity = { 6, 0, 0 } } end)");
    for (int frame = 1; frame <= 300; frame++)
        assert_near(x_in_frame(&b, 1.0 / 144), frame * 6.0 / 144, 1e-6);
    const uint64_t before = vl_run_state(b.run).tick;
    const double after_stall = x_in_frame(&b, 5);
    assert_in_range(vl_run_state(b.run).tick - before, 1, 16);
    assert_near(x_in_frame(&b, 1.0 / 144) - after_stall, 6.0 / 144, 1e-6);

    vl_run_set_speed(b.run, 0.001);
    const double slowed = x_in_frame(&b, 0);
    assert_near(x_in_frame(&b, 0.1) - slowed, 6 * 0.1 * 0.001, 1e-6);
    vl_run_pause(b.run, true);
    assert_near(x_in_frame(&b, 0.2) - slowed, 6 * 0.1 * 0.001, 1e-6);
    finish(&b);
}

static const char counts_taps[] =
    "taps, moved = '', 0 volley.on('update', function()"
    "   moved = moved + volley.input.axis('mouse_x')"
    "   if volley.input.pressed('a') then taps = taps .. volley.tick .. ' ' end "
    "end)";

TEST(timeline_taps_and_movement_are_seen_once_at_any_frame_rate)
{
    const double rates[] = {5, 30, 60, 144, 1000};
    for (size_t i = 0; i < vl_count_of(rates); i++) {
        bench b;
        start(&b, counts_taps);
        for (int frame = 0; frame < 10; frame++) {
            tap(&b, "a");
            vl_controls_axis(vl_run_controls(b.run), VL_AXIS_MOUSE_X, 3);
            vl_run_advance(b.run, 1 / rates[i]);
        }
        steps(&b, 10);
        expect(&b, "select(2, taps:gsub(' ', '')) == 10 and moved == 30");
        finish(&b);
    }
}

TEST(timeline_playing_on_repeats_the_input_until_a_key_is_active)
{
    bench b;
    start(&b, counts_taps);
    for (int i = 0; i < 3; i++) {
        steps(&b, 10);
        tap(&b, "a");
    }
    steps(&b, 10);
    assert_true(vl_run_goto(b.run, 5));
    steps(&b, 10);
    assert_true(vl_run_goto(b.run, 2)); // The taps at 20 and 30 are no longer in the history.
    steps(&b, 23);
    expect(&b, "taps == '10 20 '");
    tap(&b, "a");
    steps(&b, 15);
    expect(&b, "taps == '10 20 25 '");
    finish(&b);
}

TEST(timeline_events_from_draw_rewind_and_are_saved)
{
    bench b;
    start(&b, "volley.on('a.drop', function(at) volley.spawn { shape = volley.sphere(1), position "
              "= at } end)"
              "volley.on('draw', function() volley.emit_next_tick('a.drop', vec3(volley.tick, 0, "
              "0)) end)");
    uint64_t hashes[4];
    for (int i = 0; i < 4; i++) {
        vl_run_draw(b.run);
        steps(&b, 40);
        hashes[i] = vl_world_hash(vl_run_world(b.run));
    }
    assert_true(vl_run_goto(b.run, 40));
    expect(&b, "volley.count() == 1");
    assert_true(vl_run_save(b.run, b.recording));
    assert_int_equal(vl_run_close(b.run), 0);

    b.options.replay = b.recording;
    open_run(&b);
    steps(&b, 120);
    assert_true(vl_run_goto(b.run, 40));
    assert_false(vl_run_evaluate(b.run, "x = 1"));
    for (int i = 1; i < 4; i++) {
        vl_run_draw(b.run);
        steps(&b, 40);
        assert_true(vl_world_hash(vl_run_world(b.run)) == hashes[i]);
    }
    assert_true(vl_run_state(b.run).ended);
    finish(&b);
}

static const char falling[] =
    "volley.world.gravity = { 0, -8, 0 }"
    "volley.on('load', function() ball = volley.spawn { shape = volley.sphere(1) } end)"
    "volley.on('draw', function() if volley.tick == 20 then ball_is_seen = true end end)"
    "volley.on('update', function() if volley.tick == 30 then print(ball_is_seen) end end)";

static void note_height(void *height, const vl_interpolated *entity)
{
    *(double *)height = entity->pose.position.y;
}

static void assert_shows_the_fall_at(const bench *b, uint64_t tick)
{
    double height = NAN;
    vl_run_visit(b->run, note_height, &height);
    assert_int_equal(vl_run_state(b->run).tick, tick);
    assert_near(vl_run_state(b->run).time, tick / 60.0, 1e-12);
    assert_near(height, -4 * (tick / 60.0) * (tick / 60.0), 1e-4);
}

/// With `draws`, what the script prints depends on `draw`, which the replay does not run.
static void replay_a_fall(bench *b, bool draws)
{
    start(b, falling);
    steps(b, 20);
    if (draws) vl_run_draw(b->run);
    steps(b, 580);
    assert_true(vl_run_save(b->run, b->recording));
    assert_int_equal(vl_run_close(b->run), 0);
    b->options.replay = b->recording;
    open_run(b);
    vl_run_pause(b->run, true);
}

TEST(timeline_a_replay_can_be_scrubbed_from_the_start_and_its_scripts_catch_up)
{
    bench b;
    replay_a_fall(&b, false);
    assert_int_equal(vl_run_state(b.run).last_tick, 600);
    for (const uint64_t *tick = (const uint64_t[]){600, 3, 299, 300, 0}; *tick; tick++) {
        assert_true(vl_run_goto(b.run, *tick));
        assert_shows_the_fall_at(&b, *tick);
        while (vl_run_state(b.run).shows_track)
            vl_run_advance(b.run, 0);
        assert_int_equal(vl_world_tick(vl_run_world(b.run)), *tick);
        assert_false(vl_run_state(b.run).ended);
    }
    finish(&b);
}

TEST(timeline_a_replay_that_differs_shows_its_track_until_a_resim)
{
    bench b;
    replay_a_fall(&b, true);
    steps(&b, 30);
    assert_false(vl_run_state(b.run).shows_track);
    steps(&b, 1);
    for (const uint64_t *tick = (const uint64_t[]){500, 10, 257, 0}; *tick; tick++) {
        assert_true(vl_run_goto(b.run, *tick) && vl_run_state(b.run).shows_track);
        assert_shows_the_fall_at(&b, *tick);
    }
    assert_true(vl_run_resim(b.run));
    assert_false(vl_run_state(b.run).shows_track);
    assert_shows_the_fall_at(&b, 257);
    steps(&b, 343);
    assert_true(vl_run_state(b.run).ended);
    assert_int_equal(vl_run_close(b.run), 1);
    unlink(b.script);
    unlink(b.recording);
}

TEST(timeline_an_error_in_draw_pauses_until_it_is_mended)
{
    bench b;
    start(&b, "x = 1 volley.on('draw', function() x = 2 error('no') end)");
    steps(&b, 3);
    vl_run_draw(b.run);
    vl_run_draw(b.run);
    assert_true(vl_run_state(b.run).paused);
    assert_contains(vl_run_state(b.run).failure->message, ":1: no");
    assert_int_equal(vl_run_notice_count(b.run), 1);
    expect(&b, "x == 1 and volley.tick == 3");
    save_script(&b, "x = 1");
    assert_true(vl_run_reload(b.run));
    assert_false(vl_run_state(b.run).paused);
    assert_null(vl_run_state(b.run).failure);
    finish(&b);
}

TEST(timeline_marks_show_hits_and_reloads)
{
    bench b;
    // The shot meets the ball 9 / 100 s from the start, in the step from tick 5.
    start(&b,
          "volley.on('load', function()"
          "   volley.spawn { motion = 'static', shape = volley.sphere(1), position = { 10, 0, 0 } }"
          "   volley.spawn { motion = 'projectile', velocity = { 100, 0, 0 } } end)");
    steps(&b, 8);
    assert_true(vl_run_reload(b.run));
    steps(&b, 2);
    for (uint64_t tick = 0; tick < 10; tick++) {
        assert_int_equal(vl_run_activity(b.run, tick, tick + 1).hits, tick == 5);
        assert_int_equal(vl_run_activity(b.run, tick, tick + 1).reloads, tick == 8);
    }
    finish(&b);
}

/// Offers a keyframe every second of a run at 60 Hz, each of them due.
static vl_keyframes keyframes_of_long_run(vl_arena *arena, const vl_snapshot_source *saved,
                                          size_t budget, uint64_t end)
{
    vl_keyframes keyframes = {.arena = arena, .budget = budget};
    for (uint64_t tick = 0; tick <= end; tick += 60) {
        const vl_run_progress progress = {.tick = tick, .work = (double)tick};
        vl_keyframes_offer(&keyframes, saved, &progress, 60);
        assert_true(keyframes.bytes <= budget);
    }
    return keyframes;
}

TEST(timeline_large_keyframes_come_back_whole_as_the_state_grows_and_shrinks)
{
    enum { MB = 1 << 20, STEPS = 12 };
    static const size_t megabytes[STEPS] = {5, 5, 6, 5, 9, 5, 5, 7, 1, 5, 8, 5};
    vl_arena *arena = vl_arena_create(MB), *empty = vl_arena_create(MB);
    vl_arena *saved = vl_arena_create((size_t)64 * MB);
    const vl_snapshot_source source = {{saved, empty}, vl_shape_store_create(MB)};
    vl_keyframes keyframes = {.arena = arena, .budget = (size_t)30 * MB};
    char *blocks[STEPS];
    for (int i = 0; i < STEPS; i++) {
        blocks[i] = memset(vl_arena_allocate(saved, megabytes[i] * MB), i + 1, megabytes[i] * MB);
        vl_keyframes_offer(&keyframes, &source, &(vl_run_progress){.tick = i, .work = i}, 60);
        assert_int_equal(vl_keyframes_find(&keyframes, i)->progress.tick, i);
        assert_true(keyframes.bytes + keyframes.spare.capacity <= keyframes.budget);
        vl_arena_free(saved, blocks[i]);
    }
    assert_true(keyframes.list.count >= 4);
    for (uint32_t k = 0; k < keyframes.list.count; k++) {
        const uint64_t i = keyframes.list.items[k].progress.tick;
        vl_snapshot_restore(&keyframes.list.items[k], &source);
        assert_int_equal(blocks[i][0], i + 1);
        assert_int_equal(memcmp(blocks[i], blocks[i] + 1, megabytes[i] * MB - 1), 0);
    }
    vl_keyframes_free(&keyframes);
    vl_shape_store_destroy(source.shapes);
    vl_arena_destroy(saved);
    vl_arena_destroy(empty);
    vl_arena_destroy(arena);
}

TEST(timeline_keyframes_thin_with_age_and_keep_their_budget)
{
    const uint64_t minute = 3600, end = 60 * minute;
    vl_arena *arena = vl_arena_create(1 << 20), *saved = vl_arena_create(1 << 20);
    const vl_snapshot_source source = {{saved, saved}, vl_shape_store_create(1 << 20)};
    vl_keyframes ample = keyframes_of_long_run(arena, &source, SIZE_MAX, end);
    vl_keyframes tight =
        keyframes_of_long_run(arena, &source, 2 * vl_arena_extent(saved) * 30, end);
    assert_int_equal(ample.list.count, 16 + 61);
    assert_int_equal(tight.list.count, 31);
    for (uint64_t tick = 0; tick <= end; tick += 7) {
        const uint64_t age = end - tick, recent = age <= minute;
        assert_true(tick - vl_keyframes_find(&ample, tick)->progress.tick <=
                    (recent ? 60 : 2 * age));
        assert_true(tick - vl_keyframes_find(&tight, tick)->progress.tick <=
                    (recent ? minute / 4 : tick));
    }
    vl_keyframes_free(&ample);
    vl_keyframes_free(&tight);
    vl_shape_store_destroy(source.shapes);
    vl_arena_destroy(saved);
    vl_arena_destroy(arena);
}
