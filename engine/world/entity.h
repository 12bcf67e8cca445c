// Entities: making, reading, changing and ending them.
//
// Only vl_entity_alive() and vl_entity_destroy() take an id that may be stale; check before calling
// the rest. Inside a step's callbacks, the projectile concerned reads as at the moment of the event
// and everything else as at the end of the step; writes read back at once and move from the next.
#pragma once

#include "world/core/entity_def.h"
#include "world/world.h"

vl_entity_def vl_default_entity_def(vl_motion motion);

/// Copies `def`. On failure returns VL_NO_ID.
vl_id vl_entity_create(vl_world *world, const vl_entity_def *def, vl_error *error);
/// Does nothing for an id that is not alive. Calls no listener.
void vl_entity_destroy(vl_world *world, vl_id id);
/// The index of the id that the next entity will get.
uint32_t vl_entity_next_index(const vl_world *world);

/// Seconds since it started.
double vl_entity_age(const vl_world *world, vl_id id);
/// A sleeping body, or a projectile that has stuck or come to rest.
bool vl_entity_asleep(const vl_world *world, vl_id id);
vl_guidance vl_entity_guidance(const vl_world *world, vl_id id);
vl_vec3 vl_entity_position(const vl_world *world, vl_id id);
vl_quat vl_entity_rotation(const vl_world *world, vl_id id);
vl_vec3 vl_entity_velocity(const vl_world *world, vl_id id);
/// Of vl_body_centre(), for a body: that allows for the projectiles that are stuck in it.
vl_vec3 vl_entity_centre_velocity(const vl_world *world, vl_id id);
vl_vec3 vl_entity_spin(const vl_world *world, vl_id id);
/// Of a world point that moves with it.
vl_vec3 vl_entity_velocity_at(const vl_world *world, vl_id id, vl_vec3 point);

/// Nothing becomes or ceases to be a projectile.
bool vl_entity_set_properties(vl_world *world, vl_id id, const vl_properties *properties,
                              vl_error *error);
/// With a new parent, the entity stays where it is in the world.
bool vl_entity_set_guidance(vl_world *world, vl_id id, const vl_guidance *guidance,
                            vl_error *error);
/// Teleports, with no sweep.
bool vl_entity_set_position(vl_world *world, vl_id id, vl_vec3 position, vl_error *error);
bool vl_entity_set_rotation(vl_world *world, vl_id id, vl_quat rotation, vl_error *error);
bool vl_entity_set_velocity(vl_world *world, vl_id id, vl_vec3 velocity, vl_error *error);
bool vl_entity_set_spin(vl_world *world, vl_id id, vl_vec3 spin, vl_error *error);

/// N s, at a world point or, given NULL, the centre of mass. Like forces and torques, it does
/// nothing to a static or kinematic entity.
bool vl_entity_apply_impulse(vl_world *world, vl_id id, vl_vec3 impulse, const vl_vec3 *point,
                             vl_error *error);
/// N, for one step: the velocity changes by force / mass * dt.
bool vl_entity_apply_force(vl_world *world, vl_id id, vl_vec3 force, const vl_vec3 *point,
                           vl_error *error);
/// N m, for one step.
bool vl_entity_apply_torque(vl_world *world, vl_id id, vl_vec3 torque, vl_error *error);

/// In place of a kind: all of them.
#define VL_ANY_KIND UINT32_MAX

typedef struct vl_id_list {
    const vl_id *ids;
    uint32_t count;
} vl_id_list;

uint32_t vl_entity_count(const vl_world *world, uint32_t kind);
/// All that ride on an entity, parents first. Those that are not destroyed with it are set free.
/// The list is like the next.
vl_id_list vl_entity_descendants(vl_world *world, vl_id id);
/// By serial number. The world owns the list, which lasts until the next call.
vl_id_list vl_entity_list(vl_world *world, uint32_t kind);
