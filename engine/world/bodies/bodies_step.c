// The order of the bodies' phase.
#include "world/bodies/broad_phase.h"
#include "world/bodies/contact.h"
#include "world/bodies/joint_set.h"
#include "world/continuous/continuous.h"
#include "world/events.h"

// How long a body that has stopped stays on the moving list, in case it starts again.
static const float IDLE_SECONDS = 0.5F;

void vl_bodies_create(vl_world *world)
{
    vl_bodies *bodies = world->state->bodies = vl_arena_new(world->arena, sizeof *bodies);
    bodies->contacts = vl_arena_new(world->arena, sizeof(vl_contacts));
    bodies->joints = vl_arena_new(world->arena, sizeof(vl_joints));
    world->body_work = vl_arena_new(world->scratch, sizeof(vl_body_work));
    vl_broad_phase_create(world);
    vl_continuous_create(world);
}

void vl_bodies_restored(vl_world *world)
{
    vl_broad_phase_reset(world);
}

static void end_if_out_of_bounds(vl_world *world, const vl_body *body)
{
    const vl_vec3 at = vl_abs(body->pose.position);
    if (vl_max(at.x, vl_max(at.y, at.z)) > VL_MAX_DISTANCE)
        vl_report_ending(world, vl_id_at(world, body->entity), world->dt, VL_ENDED_OUT_OF_BOUNDS);
}

// Forgets the last step's paths, moves the kinematic bodies, and retires what has stopped.
static void move_kinematic_bodies(vl_world *world)
{
    vl_bodies *bodies = world->state->bodies;
    bodies->segments.count = 0;
    for (uint32_t i = 0; i < bodies->moving.count;) {
        const uint32_t slot = bodies->moving.items[i];
        vl_body *body = vl_body_at(world, slot);
        body->segment_count = body->segment_capacity = 0;
        if (vl_body_is_awake(body)) {
            body->pushed = body->withheld = false;
        } else if (vl_body_is_active(body)) {
            body->rest = 0;
            vl_body_coast(world, slot);
            end_if_out_of_bounds(world, body);
        } else {
            body->bounds = vl_box_of(body);
            body->rest += (float)world->dt;
            if (body->rest > IDLE_SECONDS) {
                vl_body_enlist(world, slot, false);
                continue;
            }
        }
        i++;
    }
}

static void note_starts(vl_world *world)
{
    const vl_indices *awake = &world->state->bodies->awake;
    vl_array_resize(world->scratch, &world->body_work->starts, awake->count);
    for (uint32_t i = 0; i < awake->count; i++) {
        vl_body_reserve_path(world, awake->items[i], 1);
        world->body_work->starts.items[i] = vl_state_of(vl_body_at(world, awake->items[i]));
    }
}

static void finish_dynamic_bodies(vl_world *world)
{
    const vl_indices *awake = &world->state->bodies->awake;
    for (uint32_t i = 0; i < awake->count; i++) {
        vl_body *body = vl_body_at(world, awake->items[i]);
        body->force = body->torque = VL_ZERO;
        vl_broad_phase_note_path(world, awake->items[i]);
        end_if_out_of_bounds(world, body);
    }
    world->body_work->starts.count = 0;
}

void vl_bodies_step(vl_world *world)
{
    world->state->bodies->steps++;
    move_kinematic_bodies(world);
    note_starts(world);
    vl_continuous_step(world);
    finish_dynamic_bodies(world);
}
