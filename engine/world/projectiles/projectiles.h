// Projectiles, as the rest of the world sees them.
//
// A projectile is named by its slot, which is vl_entity.slot and changes when another projectile is
// removed. Values are checked before they get here.
#pragma once

#include "world/core/interpolated.h"
#include "world/core/state.h"

void vl_projectiles_create(vl_world *world);
/// Forgets every cache, because the state has been restored.
void vl_projectiles_restored(vl_world *world);

/// Gravity, the air or a contact rule has changed.
void vl_projectiles_wake_all(vl_world *world);
/// Flies each projectile against the bodies' paths until the step ends or it has an event.
void vl_projectiles_fly(vl_world *world);
/// After each event: flies again the projectiles that it changed, those that pass through any of
/// the boxes, where the paths of those bodies have changed, and those that seek any of them.
void vl_projectiles_fly_again(vl_world *world, const uint32_t *bodies, const vl_aabb *boxes,
                              uint32_t count);
/// Whether the next event is a press at this same instant, which depends on no other flight.
bool vl_projectiles_press_now(const vl_world *world);
/// This entity, of any motion, is about to end.
void vl_projectiles_note_ending(vl_world *world, const vl_entity *entity);
/// A body has changed in the middle of a step.
void vl_projectiles_note_change(vl_world *world);
/// Once no event is left.
void vl_projectiles_end_step(vl_world *world);

/// Returns the slot. The entity at that index is filled in otherwise.
uint32_t vl_projectile_add(vl_world *world, uint32_t entity, const vl_entity_def *def);
/// Outside a step.
void vl_projectile_remove(vl_world *world, uint32_t slot);
/// A few calls before that one.
void vl_projectile_prefetch_removal(const vl_world *world, uint32_t slot);
/// Its entity has a new archetype.
void vl_projectile_changed(vl_world *world, uint32_t slot);
/// Its lifetime ends in the step that is beginning.
void vl_projectile_expiring(vl_world *world, uint32_t slot);
void vl_projectile_set_guidance(vl_world *world, uint32_t slot, const vl_guidance *guidance,
                                bool new_owner);
/// Fills in `seek` and the destination.
void vl_projectile_get_guidance(const vl_world *world, uint32_t slot, vl_guidance *guidance);

/// Slots run from 0 to this. During a step, some may hold projectiles that have ended.
uint32_t vl_projectile_count(const vl_world *world);
uint32_t vl_projectile_entity(const vl_world *world, uint32_t slot);
/// For going through the slots in order: the next from `slot` on, past any whole blocks that are
/// stuck, or at rest outside `box`. It may be past the last.
uint32_t vl_skip_resting_projectiles(const vl_world *world, uint32_t slot, vl_aabb box);
const vl_archetype *vl_projectile_archetype(const vl_world *world, uint32_t slot);

bool vl_projectile_asleep(const vl_world *world, uint32_t slot);
vl_flight_state vl_projectile_state(const vl_world *world, uint32_t slot);
vl_vec3 vl_projectile_position(const vl_world *world, uint32_t slot);
vl_quat vl_projectile_rotation(const vl_world *world, uint32_t slot);
vl_vec3 vl_projectile_velocity(const vl_world *world, uint32_t slot);
vl_vec3 vl_projectile_spin(const vl_world *world, uint32_t slot);

// Setting its position or velocity, or kicking it, frees a projectile that is stuck.

void vl_projectile_set_position(vl_world *world, uint32_t slot, vl_vec3 position);
void vl_projectile_set_rotation(vl_world *world, uint32_t slot, vl_quat rotation);
void vl_projectile_set_velocity(vl_world *world, uint32_t slot, vl_vec3 velocity);
void vl_projectile_set_spin(vl_world *world, uint32_t slot, vl_vec3 spin);
/// Adds to its velocity.
void vl_projectile_kick(vl_world *world, uint32_t slot, vl_vec3 gain);
/// Adds to its acceleration for the next step.
void vl_projectile_push(vl_world *world, uint32_t slot, vl_vec3 acceleration);

// The projectiles' share of world/interpolation.h. `time` is in seconds into the last step, which
// began at the world time `step_time`.
/// False if it had not started yet.
bool vl_projectile_interpolate(const vl_world *world, uint32_t slot, double time,
                               vl_interpolated *out);
void vl_projectiles_path_records(const vl_world *world, double step_time,
                                 vl_path_record_visitor *visit, void *context);
void vl_projectiles_sample(const vl_world *world, uint64_t stride, vl_interpolated_visitor *visit,
                           void *context);
void vl_projectiles_keep_paths(vl_world *world);
void vl_projectiles_interpolate(const vl_world *world, double time, vl_interpolated_visitor *visit,
                                void *context);
