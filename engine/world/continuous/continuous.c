#include "world/continuous/free_flight.h"
#include "world/continuous/sensors.h"

void vl_continuous_create(vl_world *world)
{
    world->state->continuous = vl_arena_new(world->arena, sizeof(vl_continuous));
    world->state->continuous->least_inner = INFINITY;
    world->continuous_work = vl_arena_new(world->scratch, sizeof(vl_continuous_work));
}

void vl_continuous_admit(vl_world *world, uint32_t slot)
{
    vl_continuous *continuous = world->state->continuous;
    const vl_body *body = vl_body_at(world, slot);
    if (body->motion == VL_DYNAMIC)
        continuous->least_inner = vl_min(continuous->least_inner, body->inner);
    continuous->has_restitution |= body->profile->traits.material.restitution > 0;
    vl_sensors_admit(world, slot);
}

void vl_continuous_step(vl_world *world)
{
    vl_fly_free_bodies(world);
}
