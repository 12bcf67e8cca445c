// Reading and changing how an entity moves: check, then hand over to its body or projectile.
#include "world/bodies/bodies.h"
#include "world/ccd/edits.h"
#include "world/ccd/present.h"
#include "world/entity.h"
#include "world/projectiles/projectiles.h"
#include "world/steering.h"

bool vl_entity_asleep(const vl_world *world, vl_id id)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    return vl_is_projectile(e) ? vl_projectile_asleep(world, e->slot)
                               : vl_body_asleep(world, e->slot);
}

vl_vec3 vl_entity_position(const vl_world *world, vl_id id)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    return vl_is_projectile(e) ? vl_projectile_position(world, e->slot)
                               : vl_body_pose(world, e->slot).position;
}

vl_quat vl_entity_rotation(const vl_world *world, vl_id id)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    return vl_is_projectile(e) ? vl_projectile_rotation(world, e->slot)
                               : vl_body_pose(world, e->slot).rotation;
}

vl_vec3 vl_entity_centre_velocity(const vl_world *world, vl_id id)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    return vl_is_projectile(e) ? vl_projectile_velocity(world, e->slot)
                               : vl_body_velocity(world, e->slot);
}

vl_vec3 vl_entity_velocity(const vl_world *world, vl_id id)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    if (e->archetype->properties.motion != VL_DYNAMIC) return vl_entity_centre_velocity(world, id);
    const vl_body_state state = vl_present_state(world, e->slot);
    return vl_own_velocity(world, e->slot, &state);
}

vl_vec3 vl_entity_spin(const vl_world *world, vl_id id)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    return vl_is_projectile(e) ? vl_projectile_spin(world, e->slot) : vl_body_spin(world, e->slot);
}

vl_vec3 vl_entity_velocity_at(const vl_world *world, vl_id id, vl_vec3 point)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    const vl_vec3 centre = vl_is_projectile(e) ? vl_projectile_position(world, e->slot)
                                               : vl_body_centre(world, e->slot);
    return vl_add(vl_entity_centre_velocity(world, id),
                  vl_cross(vl_entity_spin(world, id), vl_sub(point, centre)));
}

/// The entity, ready to be changed.
static const vl_entity *edit(vl_world *world, vl_id id, vl_edit_kind kind)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    if (!vl_is_projectile(e)) vl_ccd_edit(world, e->slot, kind);
    return e;
}

bool vl_entity_set_position(vl_world *world, vl_id id, vl_vec3 position, vl_error *error)
{
    if (!vl_check_position(position, "position", error)) return false;
    vl_steering_note(world, id, VL_STEERED_BY_POSITION, VL_ZERO);
    const vl_entity *e = edit(world, id, VL_EDIT_BODY);
    if (vl_is_projectile(e))
        vl_projectile_set_position(world, e->slot, position);
    else
        vl_body_set_pose(world, e->slot, (vl_pose){position, vl_entity_rotation(world, id)});
    return true;
}

bool vl_entity_set_rotation(vl_world *world, vl_id id, vl_quat rotation, vl_error *error)
{
    if (!vl_check_rotation(rotation, error)) return false;
    const vl_entity *e = edit(world, id, VL_EDIT_BODY);
    const vl_quat unit = vl_quat_normalized(rotation);
    if (vl_is_projectile(e))
        vl_projectile_set_rotation(world, e->slot, unit);
    else
        vl_body_set_pose(world, e->slot, (vl_pose){vl_entity_position(world, id), unit});
    return true;
}

/// How much faster the body's own centre of mass goes than the one that it shares with what is
/// stuck in it.
static vl_vec3 own_excess(const vl_world *world, uint32_t slot)
{
    vl_body_state state = vl_present_state(world, slot);
    state.velocity = VL_ZERO;
    return vl_own_velocity(world, slot, &state);
}

bool vl_entity_set_velocity(vl_world *world, vl_id id, vl_vec3 velocity, vl_error *error)
{
    if (!vl_check_velocity(velocity, "velocity", error)) return false;
    vl_steering_note(world, id, VL_STEERED_BY_VELOCITY, VL_ZERO);
    const vl_entity *e = edit(world, id, VL_EDIT_VELOCITY);
    if (vl_is_projectile(e))
        vl_projectile_set_velocity(world, e->slot, velocity);
    else
        vl_body_set_velocity(world, e->slot, vl_sub(velocity, own_excess(world, e->slot)));
    return true;
}

bool vl_entity_set_spin(vl_world *world, vl_id id, vl_vec3 spin, vl_error *error)
{
    if (!vl_check_velocity(spin, "angular_velocity", error)) return false;
    const vl_entity *e = edit(world, id, VL_EDIT_SPIN);
    if (vl_is_projectile(e)) {
        vl_projectile_set_spin(world, e->slot, spin);
        return true;
    }
    const vl_vec3 before = own_excess(world, e->slot);
    vl_body_set_spin(world, e->slot, spin);
    const vl_vec3 gain = vl_sub(before, own_excess(world, e->slot));
    if (!vl_is_zero(gain))
        vl_body_set_velocity(world, e->slot, vl_add(vl_body_velocity(world, e->slot), gain));
    return true;
}

static bool can_be_pushed(const vl_entity *e)
{
    return vl_is_projectile(e) || e->archetype->properties.motion == VL_DYNAMIC;
}

/// Zero for a projectile, which a push does not turn.
static vl_vec3 offset_to(const vl_world *world, const vl_entity *e, const vl_vec3 *point)
{
    return point && !vl_is_projectile(e) ? vl_sub(*point, vl_body_centre(world, e->slot)) : VL_ZERO;
}

/// Refuses an impulse that would take the point where it acts past the limit on speed.
static bool check_push(const vl_world *world, const vl_entity *e, vl_vec3 impulse,
                       const vl_vec3 *point, const char *what, vl_error *error)
{
    if (point && !vl_check_position(*point, "point", error)) return false;
    vl_vec3 gain = vl_scale(impulse, 0); // NaN unless the impulse is finite.
    if (vl_is_projectile(e))
        gain = vl_scale(impulse, 1 / e->archetype->mass);
    else if (can_be_pushed(e))
        gain = vl_body_velocity_change(world, e->slot, impulse, offset_to(world, e, point));
    return vl_check_velocity(gain, what, error);
}

bool vl_entity_apply_impulse(vl_world *world, vl_id id, vl_vec3 impulse, const vl_vec3 *point,
                             vl_error *error)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    if (!check_push(world, e, impulse, point, "the velocity from this impulse", error))
        return false;
    if (can_be_pushed(e)) vl_steering_note(world, id, VL_STEERED_BY_VELOCITY, VL_ZERO);
    if (vl_is_projectile(e))
        vl_projectile_kick(world, e->slot, vl_scale(impulse, 1 / e->archetype->mass));
    else if (can_be_pushed(e))
        vl_body_apply_impulse(world, edit(world, id, VL_EDIT_IMPULSE)->slot, impulse,
                              offset_to(world, e, point));
    return true;
}

bool vl_entity_apply_force(vl_world *world, vl_id id, vl_vec3 force, const vl_vec3 *point,
                           vl_error *error)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    if (!check_push(world, e, vl_scale(force, vl_tick_length(world)), point,
                    "the velocity from this force", error))
        return false;
    if (can_be_pushed(e))
        vl_steering_note(world, id, VL_STEERED_BY_FORCE, vl_scale(force, 1 / e->archetype->mass));
    if (vl_is_projectile(e))
        vl_projectile_push(world, e->slot, vl_scale(force, 1 / e->archetype->mass));
    else if (can_be_pushed(e))
        vl_ccd_apply_load(world, e->slot, force, vl_cross(offset_to(world, e, point), force));
    return true;
}

bool vl_entity_apply_torque(vl_world *world, vl_id id, vl_vec3 torque, vl_error *error)
{
    const vl_entity *e = vl_entity_at(world, id.index);
    const vl_archetype *archetype = e->archetype;
    // Exact for a ball; for other bodies, near enough to refuse the absurd.
    const double inertia = (archetype->properties.hollow ? 2.0 / 3 : 0.4) * archetype->mass *
                           archetype->max_extent * archetype->max_extent;
    const bool turns = can_be_pushed(e) && inertia > 0;
    const vl_vec3 gain = vl_scale(torque, turns ? vl_tick_length(world) / inertia : 0);
    if (!vl_check_velocity(gain, "the spin from this torque", error)) return false;
    if (turns && vl_is_projectile(e))
        vl_projectile_set_spin(world, e->slot, vl_add(vl_entity_spin(world, id), gain));
    else if (turns)
        vl_ccd_apply_load(world, e->slot, VL_ZERO, torque);
    return true;
}
