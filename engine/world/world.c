#include "world/world.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/os.h"
#include "world/bodies/bodies.h"
#include "world/ccd/edits.h"
#include "world/core/archetype.h"
#include "world/core/events.h"
#include "world/core/lifetime.h"
#include "world/core/past_steps.h"
#include "world/core/scratch.h"
#include "world/entity.h"
#include "world/islands/nets.h"
#include "world/projectiles/catching.h"
#include "world/projectiles/projectiles.h"
#include "world/steering.h"
#include "world/step.h"

static const vl_settings DEFAULT_SETTINGS = {
    .air = {.gravity = {0, -9.81, 0}, .density = 1.225, .sound_speed = 340.29},
    .bounce_threshold = 0.2,
    .hz = 60,
};

static void divide_tick(vl_world *world, uint32_t steps)
{
    world->state->steps_in_tick = steps;
    world->dt = 1 / (world->state->settings.hz * steps);
}

static void reserve_arenas(vl_world *world)
{
    const int workers = vl_pool_workers(world->pool);
    world->arena = vl_arena_reserve((size_t)32 << 30);
    world->scratch = vl_arena_reserve((size_t)32 << 30);
    for (int i = 0; i < workers; i++)
        world->worker_scratch[i] = vl_arena_reserve((size_t)16 << 30);
}

static vl_world *allocate_shell(void)
{
    vl_world *world = calloc(1, sizeof *world);
    if (!world) vl_out_of_memory();
    return world;
}

static void set_up(vl_world *world, vl_pool *pool)
{
    world->pool = pool;
    reserve_arenas(world);
    world->state = vl_arena_new(world->arena, sizeof(vl_state));
    world->state->settings = DEFAULT_SETTINGS;
    divide_tick(world, 1);
    world->past = vl_arena_new(world->scratch, sizeof(vl_past_steps));
    world->air = DEFAULT_SETTINGS.air;
    vl_world_layer(world, "default", &(uint8_t){0}, &(vl_error){0});
    vl_events_create(world);
    vl_bodies_create(world);
    vl_projectiles_create(world);
    vl_steering_create(world);
    world->before_end = vl_timeline_note_ending;
    vl_scratch_remember(world);
}

bool vl_world_create_at(vl_world **world, int threads, vl_error *error)
{
    if (!vl_check_range(threads, 1, VL_MAX_WORKERS, "the number of threads", "", error))
        return false;
    *world = allocate_shell();
    set_up(*world, vl_pool_create(threads));
    return true;
}

vl_world *vl_world_create(int threads, vl_error *error)
{
    vl_world *world = NULL;
    vl_world_create_at(&world, threads, error);
    return world;
}

vl_world *vl_world_twin(vl_world *world)
{
    if (!world->twin) {
        vl_world *twin = world->twin = allocate_shell();
        set_up(twin, world->pool);
        vl_arena_destroy(twin->arena);
        twin->arena = world->arena;
        twin->state = world->state;
    }
    vl_world_restored(world->twin);
    return world->twin;
}

/// Frees all that a twin does not share.
static void free_shell(vl_world *world)
{
    if (!world) return;
    free_shell(world->twin);
    for (size_t i = 0; i < vl_count_of(world->dry_worlds); i++)
        vl_world_destroy(world->dry_worlds[i]);
    for (int i = 0; i < VL_MAX_WORKERS; i++)
        vl_arena_destroy(world->worker_scratch[i]);
    vl_arena_destroy(world->scratch);
    free(world->blank);
    free(world);
}

void vl_world_destroy(vl_world *world)
{
    if (!world) return;
    vl_pool_destroy(world->pool);
    vl_arena_destroy(world->arena);
    free_shell(world);
}

const vl_settings *vl_world_settings(const vl_world *world)
{
    return &world->state->settings;
}

vl_settings vl_default_settings(void)
{
    return DEFAULT_SETTINGS;
}

bool vl_check_settings(const vl_settings *settings, vl_error *error)
{
    const vl_air *air = &settings->air;
    return vl_check_velocity(air->gravity, "gravity", error) &&
           vl_check_velocity(air->wind, "wind", error) &&
           vl_check_range(air->density, 0, 1e5, "air_density", "kg/m^3", error) &&
           vl_check_range(air->sound_speed, 1, VL_MAX_SPEED, "sound_speed", "m/s", error) &&
           vl_check_range(settings->bounce_threshold, 0, VL_MAX_SPEED, "bounce_threshold", "m/s",
                          error) &&
           vl_check_range(settings->hz, VL_MIN_HZ, VL_MAX_HZ, "hz", "steps a second", error);
}

static bool same_air(const vl_air *a, const vl_air *b)
{
    return vl_is_zero(vl_sub(a->gravity, b->gravity)) && vl_is_zero(vl_sub(a->wind, b->wind)) &&
           a->density == b->density;
}

bool vl_world_configure(vl_world *world, const vl_settings *settings, vl_error *error)
{
    vl_state *state = world->state;
    if (!vl_check_settings(settings, error)) return false;
    if (settings->hz != state->settings.hz && (state->tick > 0 || world->listener))
        return vl_fail(error, "hz is %g, but this run began at %g; restart to change it",
                       settings->hz, state->settings.hz);
    state->settings = *settings;
    divide_tick(world, state->steps_in_tick);
    return true;
}

/// A dry run is not timed: to read the clock would be a twentieth of its step.
static double read_clock(const vl_world *world)
{
    return world->dry_run ? 0 : vl_real_time();
}

static void end_phase(vl_world *world, vl_phase phase, double *began)
{
    const double now = read_clock(world);
    world->phase_seconds[phase] += now - *began;
    *began = now;
}

static uint64_t digest_contacts(const vl_state *state)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < state->contact_rules.count; i++) {
        const vl_contact_rule *rule = &state->contact_rules.items[i];
        sum += XXH3_64bits_withSeed(&rule->material, sizeof rule->material,
                                    (1U << 8) * rule->a + rule->b);
    }
    return sum;
}

static void take_settings(vl_world *world)
{
    world->air = world->state->settings.air;
    const uint64_t contacts = digest_contacts(world->state);
    if (!same_air(&world->air, &world->state->last_air) ||
        contacts != world->state->last_contacts) {
        vl_bodies_wake_all(world);
        vl_projectiles_wake_all(world);
    }
    world->state->last_contacts = contacts;
    world->state->last_air = world->air;
}

static void run_step(vl_world *world)
{
    double began = read_clock(world);
    take_settings(world);
    world->step_serial = UINT64_MAX;
    vl_lifetimes_step(world, vl_projectile_expiring);
    vl_catching_begin_step(world);
    vl_bodies_begin_step(world);
    end_phase(world, VL_PHASE_BODIES, &began);
    vl_catching_apply(world);
    vl_projectiles_fly(world);
    end_phase(world, VL_PHASE_PROJECTILES, &began);
    world->mid_step = true;
    vl_timeline_run(world);
    world->mid_step = false;
    vl_projectiles_end_step(world);
    end_phase(world, VL_PHASE_EVENTS, &began);
    vl_bodies_end_step(world);
    vl_touches_step(world);
    end_phase(world, VL_PHASE_BODIES, &began);

    // What is left happens at the end of the step, where handlers act as they would between steps.
    world->moment = world->dt;
    while (vl_next_event(world))
        vl_handle_next_event(world);
    vl_events_clear(world);
    if (world->keeps_paths && !vl_is_last_step(world)) vl_keep_paths(world);
    vl_entities_clear_ended(world);
    end_phase(world, VL_PHASE_EVENTS, &began);
}

// A net answers an impact only as the next step begins.
static double rate_for_nets(vl_world *world, double tick)
{
    const vl_nets nets = vl_nets_so_far(world, tick);
    if (nets.lightest_knot == INFINITY) return 0;
    double rate = vl_net_rate_for_bodies(world, &nets, tick);
    for (uint32_t slot = vl_skip_resting_projectiles(world, 0, nets.bounds);
         slot < vl_projectile_count(world);
         slot = vl_skip_resting_projectiles(world, slot + 1, nets.bounds)) {
        const vl_archetype *archetype = vl_projectile_archetype(world, slot);
        const vl_flight_state state = vl_projectile_state(world, slot);
        const vl_net_approach shot = {archetype->mass, archetype->max_extent, state.position,
                                      state.velocity, 0};
        rate = vl_max(rate, vl_net_step_rate(world, &nets, &shot, tick));
    }
    return rate;
}

// Flights are exact over any length of time, so only dynamic bodies make a tick several steps.
static uint32_t steps_needed(vl_world *world)
{
    if (vl_bodies_list(world).dynamic_count == 0) return 1;
    const double tick = vl_tick_length(world);
    const double rate = rate_for_nets(world, tick);
    return (uint32_t)vl_max(vl_steps_in_tick(world->state->settings.hz), ceil(rate * tick));
}

static void run_tick(void *context)
{
    vl_world *world = context;
    vl_state *state = world->state;
    memset(world->phase_seconds, 0, sizeof world->phase_seconds);
    world->past->segments.count = 0;
    vl_archetypes_collect(world);
    vl_steering_step(world);
    divide_tick(world, steps_needed(world));
    vl_joints *joints = state->bodies->joints;
    joints->earlier_serials[1] = joints->earlier_serials[0];
    joints->earlier_serials[0] = joints->last_serial;
    for (; world->step < state->steps_in_tick; world->step++)
        run_step(world);
    world->step = 0;
    world->listener = NULL;
    state->tick++;
    vl_ccd_release_loads(world);
}

static bool should_stop(void *context)
{
    const vl_listener *listener = ((const vl_world *)context)->listener;
    return listener && (!listener->should_stop || listener->should_stop(listener->context));
}

static void forget_step(vl_world *world)
{
    vl_scratch_reset(world);
    world->mid_step = false;
    world->step = 0;
}

bool vl_world_step(vl_world *world, const vl_listener *listener)
{
    VL_ASSERT(!world->listener);
    static const vl_listener nobody = {0};
    world->listener = listener ? listener : &nobody;
    if (vl_pool_try(world->pool, &(vl_cancellable){run_tick, should_stop, world})) return true;
    forget_step(world);
    return false;
}

void vl_world_interrupt(vl_world *world)
{
    vl_pool_interrupt(world->pool);
}

vl_counts vl_world_counts(const vl_world *world)
{
    return world->state->counts;
}

double vl_world_phase_seconds(const vl_world *world, vl_phase phase)
{
    return world->phase_seconds[phase];
}

// A sum of the entities' hashes, so that the order of their slots does not matter.
uint64_t vl_world_hash(const vl_world *world)
{
    const vl_state *state = world->state;
    uint64_t sum = XXH3_64bits(&state->tick, sizeof state->tick);
    for (uint32_t i = 0; i < state->entities.count; i++) {
        const vl_id id = vl_id_at(world, i);
        if (!vl_entity_alive(world, id)) continue;
        const struct {
            uint64_t serial;
            vl_pose pose;
            vl_vec3 velocity, spin;
        } seen = {vl_entity_serial(world, id),
                  {vl_entity_position(world, id), vl_entity_rotation(world, id)},
                  vl_entity_velocity(world, id),
                  vl_entity_spin(world, id)};
        sum += XXH3_64bits(&seen, sizeof seen);
    }
    return sum;
}

vl_pool *vl_world_pool(vl_world *world)
{
    return world->pool;
}

vl_arena *vl_world_arena(vl_world *world)
{
    return world->arena;
}

void vl_world_restored(vl_world *world)
{
    vl_pool_forget_try(world->pool);
    if (world->listener) forget_step(world);
    world->listener = NULL;
    world->step = world->past->segments.count = 0;
    divide_tick(world, world->state->steps_in_tick);
    world->air = world->state->settings.air;
    vl_events_clear(world);
    vl_bodies_restored(world);
    vl_projectiles_restored(world);
}
