#include "world/dry_run.h"

#include "world/bodies/bodies.h"
#include "world/ccd/present.h"
#include "world/interpolation.h"
#include "world/surroundings.h"

enum { MAX_STEPS = 60000 };

/// Above this, a tick rate adds more cost than accuracy.
#define HIGHEST_HZ 1000.0
/// The cosine of the steepest slope that counts as ground.
#define STEEPEST_GROUND 0.7

typedef struct pose_state {
    vl_flight_state state;
    vl_vec3 centre;
} pose_state;

struct vl_dry_run {
    vl_world *world; ///< The small one. The arrays are in its arena, so a reset frees them.
    void *blank;     ///< A snapshot of that, from when it was new.
    vl_id id;
    vl_vec3 force, up;
    bool rolls, is_over, at_rest;
    vl_surroundings surroundings;
    vl_array(pose_state) states;   ///< At the start, and after each step.
    vl_array(vl_segment) segments; ///< Their times count from the start.
    vl_array(vl_hit) hits;
};

static vl_dry_run *need_run(vl_world **place)
{
    if (*place && (*place)->dry_run) return (*place)->dry_run;
    vl_world_destroy(*place); // Memory ran out while it was being made.
    *place = NULL;
    vl_world_create_at(place, 1, &(vl_error){0});
    vl_world *world = *place;
    vl_world_record_paths(world, true, UINT32_MAX);
    vl_dry_run *run = vl_arena_new(world->scratch, sizeof *run);
    run->world = world;
    run->blank = vl_arena_new(world->scratch, vl_arena_snapshot_size(world->arena));
    vl_arena_save(world->arena, run->blank);
    return world->dry_run = run;
}

static void copy_rules(vl_world *to, const vl_world *from, const vl_air *air)
{
    vl_error error;
    vl_settings settings = *vl_world_settings(from);
    settings.air = *air;
    settings.air.push = VL_ZERO;
    settings.hz = vl_min(settings.hz * vl_steps_in_tick(settings.hz), HIGHEST_HZ);
    vl_world_configure(to, &settings, &error);
    for (unsigned layer = 1; vl_world_layer_name(from, layer); layer++)
        vl_world_layer(to, vl_world_layer_name(from, layer), &(uint8_t){0}, &error);
    for (uint32_t i = 0; i < from->state->contact_rules.count; i++)
        *vl_array_push(to->arena, &to->state->contact_rules) = from->state->contact_rules.items[i];
}

static void record_state(vl_dry_run *run)
{
    const vl_world *world = run->world;
    const vl_entity *entity = vl_entity_at(world, run->id.index);
    const vl_vec3 position = vl_entity_position(world, run->id);
    *vl_array_push(world->arena, &run->states) =
        (pose_state){{position, vl_entity_velocity(world, run->id), vl_entity_spin(world, run->id)},
                     vl_is_projectile(entity) ? position : vl_body_centre(world, entity->slot)};
}

vl_dry_run *vl_dry_run_begin(vl_world *real, vl_dry_run_role role, const vl_dry_run_def *def)
{
    vl_dry_run *run = need_run(&real->dry_worlds[role]);
    vl_world *world = run->world;
    vl_arena_restore(world->arena, run->blank);
    vl_world_restored(world);
    copy_rules(world, real, &def->air);

    const vl_entity_def copy = vl_detached_def(&def->entity);
    *run = (vl_dry_run){
        .world = world,
        .blank = run->blank,
        .id = vl_entity_create(world, &copy, &(vl_error){0}),
        .force = vl_scale(def->air.push, vl_properties_mass(&copy.properties)),
        .up = vl_direction_or(vl_neg(def->air.gravity), VL_ZERO),
        .rolls = def->rolls,
    };
    if (!vl_id_is_set(run->id)) return NULL;
    vl_surroundings_begin(&run->surroundings, real, world, run->id, def);
    record_state(run);
    return run;
}

static void on_hit(void *context, const vl_hit *given, vl_reply replies[2])
{
    (void)replies;
    vl_dry_run *run = context;
    vl_hit hit = *given;
    if (vl_id_equal(hit.other, run->id)) {
        hit.other = given->entity;
        hit.normal = vl_neg(given->normal);
        hit.velocity = given->other_velocity;
        hit.other_velocity = given->velocity;
    } else if (!vl_id_equal(hit.entity, run->id)) {
        return;
    }
    const vl_properties *own = vl_entity_properties(run->world, run->id);
    const double closing = vl_dot(vl_sub(hit.other_velocity, hit.velocity), hit.normal);
    if (own->motion == VL_DYNAMIC && (run->rolls || vl_world_tick(run->world) == 0) &&
        vl_dot(hit.normal, run->up) > STEEPEST_GROUND &&
        closing <= vl_bounce_threshold(run->world)) {
        run->rolls = true;
        return;
    }
    hit.entity = VL_NO_ID;
    hit.other = vl_surroundings_original(&run->surroundings, hit.other);
    *vl_array_push(run->world->arena, &run->hits) = hit;
    run->is_over |= own->motion == VL_PROJECTILE && own->response <= VL_STICK;
}

static void record_flight(void *context, const vl_path_record *record)
{
    vl_dry_run *run = context;
    if (record->properties->motion != VL_PROJECTILE) return;
    *vl_array_push(run->world->arena, &run->segments) =
        (vl_segment){record->begin, record->end, record->arc, .rotation = VL_NO_ROTATION};
}

static void record_path(vl_dry_run *run, double begin)
{
    vl_segment still;
    const vl_path path =
        vl_body_path(run->world, vl_entity_at(run->world, run->id.index)->slot, &still);
    for (unsigned i = 0; i < path.count; i++) {
        vl_segment *segment = vl_array_push(run->world->arena, &run->segments);
        *segment = path.segments[i];
        segment->begin += begin;
        segment->end += begin;
    }
}

static void step(vl_dry_run *run)
{
    vl_world *world = run->world;
    const double begin = vl_world_time(world);
    const bool is_body = !vl_is_projectile(vl_entity_at(world, run->id.index));
    vl_surroundings_update(&run->surroundings);
    if (!vl_is_zero(run->force))
        vl_entity_apply_force(world, run->id, run->force, NULL, &(vl_error){0});
    vl_world_step(world, &(vl_listener){.context = run, .every_hit = true, .hit = on_hit});
    if (!is_body) vl_world_path_records(world, record_flight, run);
    if (!vl_entity_alive(world, run->id)) {
        run->is_over = true;
        return;
    }
    if (is_body) record_path(run, begin);
    record_state(run);
    const bool is_last = vl_world_tick(world) == MAX_STEPS;
    run->at_rest = !run->is_over && vl_entity_asleep(world, run->id) &&
                   (is_last || vl_surroundings_are_still(&run->surroundings));
    run->is_over |= is_last || run->at_rest;
}

static double time_reached(const vl_dry_run *run)
{
    if (run->at_rest) return INFINITY;
    const double flown = run->segments.count ? run->segments.items[run->segments.count - 1].end : 0;
    return vl_max(flown, (run->states.count - 1) * run->world->dt);
}

double vl_dry_run_until(vl_dry_run *run, double time, uint32_t hit_count)
{
    while (!run->is_over && time_reached(run) < time && run->hits.count < hit_count)
        step(run);
    return vl_min(time_reached(run), time);
}

const vl_hit *vl_dry_run_hits(const vl_dry_run *run, uint32_t *count)
{
    *count = run->hits.count;
    return run->hits.items;
}

/// The first that ends at `time` or later, or else the last.
static const vl_segment *segment_at(const vl_dry_run *run, double time)
{
    const vl_segment *first = run->segments.items;
    for (uint32_t left = run->segments.count; left > 1; left -= left / 2)
        first += first[left / 2 - 1].end < time ? left / 2 : 0;
    return first;
}

vl_flight_state vl_dry_run_state(const vl_dry_run *run, double time, vl_vec3 *centre)
{
    const uint32_t last = run->states.count - 1;
    const double steps = time / run->world->dt, nearest = rint(steps);
    if (run->segments.count == 0 || (run->at_rest && steps > last) ||
        (nearest <= last && fabs(steps - nearest) < 1e-9)) {
        const pose_state *exact = &run->states.items[(uint32_t)vl_min(nearest, last)];
        *centre = exact->centre;
        return exact->state;
    }
    const vl_segment *segment = segment_at(run, time);
    const vl_arc arc = vl_arc_from(&segment->centre, time - segment->begin);
    *centre = arc.position;
    // A projectile's segments have no spin, but no hit changes its spin either.
    const vl_vec3 spin = run->surroundings.subject_is_body
                             ? segment->spin
                             : run->states.items[(uint32_t)vl_min(steps, last)].state.spin;
    return (vl_flight_state){vl_segment_pose(segment, time).position, arc.velocity, spin};
}
