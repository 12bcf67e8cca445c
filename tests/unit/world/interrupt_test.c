// A step that is abandoned, at whichever cancellation point, leaves no trace once it is restored.
#include <stdatomic.h>
#include <stdlib.h>

#include "base/os.h"
#include "unit.h"
#include "world/entity.h"

typedef struct countdown {
    vl_world *world;
    uint32_t polls_left;
    atomic_bool is_over;
} countdown;

static bool count_poll(void *context)
{
    countdown *c = context;
    vl_world_interrupt(c->world); // So that the next cancellation point asks too.
    return c->polls_left-- == 0;
}

/// An interrupt counts only during a step.
static void *keep_interrupting(void *context)
{
    countdown *c = context;
    while (!c->is_over) {
        vl_world_interrupt(c->world);
        vl_os_sleep(1e-5);
    }
    return NULL;
}

static vl_world *make_pile(int threads)
{
    dice d = {3};
    vl_error error;
    vl_world *world = vl_world_create(threads, &error);
    vl_entity_def def = vl_default_entity_def(VL_STATIC);
    def.properties.shape = vl_box(50, 1, 50);
    vl_entity_create(world, &def, &error);
    for (int i = 0; i < 1500; i++) {
        def = vl_default_entity_def(i < 300 ? VL_DYNAMIC : VL_PROJECTILE);
        if (i < 300) def.properties.shape = i % 2 ? vl_box(0.4, 0.4, 0.4) : vl_sphere(0.2);
        def.properties.response = i % 3 ? VL_BOUNCE : VL_DESTROY;
        def.pose.position = vl_add(roll_point(&d, 3), (vl_vec3){0, 3.8, 0});
        def.velocity = roll_point(&d, i % 10 ? 3 : 100);
        assert_true(vl_id_is_set(vl_entity_create(world, &def, &error)));
    }
    return world;
}

static void check_interrupts(int threads)
{
    enum { STEPS = 12, LEAST_ABANDONED = 4 };
    vl_world *truth = make_pile(1);
    countdown c = {.world = make_pile(threads)};
    vl_arena *arena = vl_world_arena(c.world);
    vl_thread interrupter;
    assert_true(vl_thread_start(&interrupter, keep_interrupting, &c));
    dice d = {5};
    bool is_same = true;
    for (int step = 0, abandoned = 0; is_same && (step < STEPS || abandoned < LEAST_ABANDONED);
         step++) {
        void *snapshot = malloc(vl_arena_snapshot_size(arena));
        vl_arena_save(arena, snapshot);
        for (c.polls_left = roll_index(&d, 4);
             !vl_world_step(c.world, &(vl_listener){.context = &c, .should_stop = count_poll});
             c.polls_left = roll_index(&d, 4U << abandoned++ % 16)) {
            vl_arena_restore(arena, snapshot);
            vl_world_restored(c.world);
        }
        free(snapshot);
        vl_world_step(truth, NULL);
        is_same = vl_world_hash(c.world) == vl_world_hash(truth) &&
                  vl_world_counts(c.world).hits == vl_world_counts(truth).hits;
    }
    c.is_over = true;
    vl_thread_join(interrupter);
    vl_world_destroy(c.world);
    vl_world_destroy(truth);
    assert_true(is_same);
}

TEST(interrupt_at_any_point_leaves_no_trace)
{
    check_interrupts(1);
    check_interrupts(3);
}
