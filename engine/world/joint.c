#include "world/joint.h"

#include <string.h>

#include "world/bodies/joint_geometry.h"
#include "world/ccd/edits.h"
#include "world/ccd/present.h"

static const double MAX_FREQUENCY = 1e6; // Hz
static const double MAX_STIFFNESS = 1e20;
static const double MAX_CAMBER = 0.99; // The cosine between a wheel's axle and its axis.

vl_joint_def vl_default_joint_def(vl_joint_type type)
{
    return (vl_joint_def){
        .settings = {.type = type, .break_force = INFINITY, .break_torque = INFINITY},
        .axis = {0, 1, 0},
        .axle = {1, 0, 0}};
}

static bool check_load(double load, const char *what, vl_error *error)
{
    return load >= 0 || vl_fail(error, "%s is %g; expected 0 or more", what, load);
}

static bool check_limits(const vl_joint_settings *s, vl_error *error)
{
    if (s->type == VL_WELD) return vl_fail(error, "a weld has no limits; use a hinge or a slider");
    if (!(s->lower <= s->upper) || s->lower == INFINITY || s->upper == -INFINITY)
        return vl_fail(error, "limits are {%g, %g}; expected the lower one first", s->lower,
                       s->upper);
    if ((s->type == VL_BALL || s->type == VL_DISTANCE) && s->upper < 0)
        return vl_fail(error, "the upper limit is %g; expected 0 or more for a %s joint", s->upper,
                       s->type == VL_BALL ? "ball" : "distance");
    return true;
}

static bool check_motor(const vl_joint_settings *s, vl_error *error)
{
    if (s->type == VL_WELD) return vl_fail(error, "a weld has no motor; use a hinge or a slider");
    return vl_check_range(s->motor.speed, -VL_MAX_SPEED, VL_MAX_SPEED, "motor.speed", "", error) &&
           check_load(s->motor.max_force, "the motor's greatest force", error);
}

static bool check_spring(const vl_spring *s, vl_error *error)
{
    return vl_check_range(s->frequency, 0, MAX_FREQUENCY, "spring.frequency", "Hz", error) &&
           vl_check_range(s->damping_ratio, 0, 1e6, "spring.damping_ratio", "", error) &&
           vl_check_range(s->stiffness, 0, MAX_STIFFNESS, "spring.stiffness", "", error) &&
           vl_check_range(s->damping, 0, MAX_STIFFNESS, "spring.damping", "", error) &&
           vl_check_range(s->rest, -VL_MAX_DISTANCE, VL_MAX_DISTANCE, "spring.rest", "", error);
}

static bool check_twist(const vl_joint_settings *s, vl_error *error)
{
    if (s->type != VL_BALL) return vl_fail(error, "twist is set; expected it only on a ball joint");
    if (s->twist_lower <= s->twist_upper && s->twist_lower < INFINITY && s->twist_upper > -INFINITY)
        return true;
    return vl_fail(error, "twist is {%g, %g}; expected the lower limit first", s->twist_lower,
                   s->twist_upper);
}

static bool check_wheel(const vl_joint_settings *s, vl_error *error)
{
    if (s->type != VL_WHEEL && (s->steering != 0 || s->brake != 0))
        return vl_fail(error, "%s is set; expected it only on a wheel joint",
                       s->brake != 0 ? "brake" : "steering");
    return vl_check_range(s->steering, -VL_PI / 2, VL_PI / 2, "steering", "rad", error) &&
           check_load(s->brake, "brake", error);
}

static bool check_settings(const vl_joint_settings *s, vl_error *error)
{
    return (!s->has_limits || check_limits(s, error)) && (!s->has_motor || check_motor(s, error)) &&
           (!s->has_spring || check_spring(&s->spring, error)) &&
           (!s->has_twist || check_twist(s, error)) && check_wheel(s, error) &&
           vl_check_range(s->length, 0, 4 * VL_MAX_DISTANCE, "length", "m", error) &&
           check_load(s->break_force, "break_force", error) &&
           check_load(s->break_torque, "break_torque", error);
}

static bool check_body(const vl_world *world, vl_id id, const char *what, vl_error *error)
{
    if (!vl_entity_alive(world, id)) return vl_fail(error, "%s was destroyed", what);
    return !vl_is_projectile(vl_entity_at(world, id.index)) ||
           vl_fail(error, "%s is a projectile; expected a static, kinematic or dynamic entity",
                   what);
}

static bool check_direction(vl_vec3 v, const char *what, vl_error *error)
{
    const double length = vl_length(v);
    return (length > 0 && length < INFINITY) ||
           vl_fail(error, "%s is (%g, %g, %g); expected a direction", what, v.x, v.y, v.z);
}

static double camber_of(const vl_joint_def *def)
{
    return vl_dot(vl_direction_or(def->axis, VL_ZERO), vl_direction_or(def->axle, VL_ZERO));
}

static bool check_def(const vl_world *world, const vl_joint_def *def, vl_error *error)
{
    const vl_joints *joints = world->state->bodies->joints;
    if (joints->all.count - joints->free.count >= VL_MAX_JOINTS)
        return vl_fail(error, "there are already %d joints, which is the limit", VL_MAX_JOINTS);
    if (!check_body(world, def->a, "a", error) ||
        (vl_id_is_set(def->b) && !check_body(world, def->b, "b", error)))
        return false;
    if (vl_id_equal(def->a, def->b))
        return vl_fail(error, "a and b are the same entity; leave out b to hold on to the world");
    if (!check_direction(def->axis, "axis", error) || !check_direction(def->axle, "axle", error))
        return false;
    if (def->settings.type == VL_WHEEL && fabs(camber_of(def)) > MAX_CAMBER)
        return vl_fail(error, "axle is along the axis; expected it across the suspension");
    return vl_check_position(def->anchors[0], "anchor", error) &&
           vl_check_position(def->anchors[1], "anchor_b", error) &&
           check_settings(&def->settings, error);
}

// The least rotation that takes X to the unit vector `axis`.
static vl_quat facing(vl_vec3 axis)
{
    if (axis.x < -1 + 1e-12) return (vl_quat){0, 1, 0, 0};
    return vl_quat_normalized((vl_quat){0, -axis.z, axis.y, 1 + axis.x});
}

static void edit_bodies(vl_world *world, const vl_joint *joint)
{
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t slot = joint->link.bodies[side];
        if (slot != VL_NONE && vl_body_at(world, slot)->motion == VL_DYNAMIC)
            vl_ccd_edit(world, slot, VL_EDIT_BODY);
    }
}

static vl_pose pose_of(const vl_world *world, uint32_t slot)
{
    return slot == VL_NONE ? VL_NO_POSE : vl_body_pose(world, slot);
}

// In the world. See vl_joint.frames.
static vl_quat frame_rotation(const vl_joint_def *def, unsigned side)
{
    const vl_quat along = facing(vl_direction_or(def->axis, VL_ZERO));
    if (def->settings.type != VL_WHEEL) return along;
    const vl_vec3 axle = vl_unrotate(along, def->axle);
    const double lean = side == 0 ? vl_atan2(axle.x, sqrt(axle.y * axle.y + axle.z * axle.z)) : 0;
    const vl_quat across = vl_quat_axis_angle((vl_vec3){1, 0, 0}, vl_atan2(-axle.y, axle.z));
    return vl_quat_mul(along, vl_quat_mul(across, vl_quat_axis_angle((vl_vec3){0, 1, 0}, lean)));
}

static vl_id add_joint(vl_world *world, const vl_joint_def *def, uint64_t serial)
{
    vl_joints *joints = world->state->bodies->joints;
    if (joints->free.count == 0) {
        *vl_array_push(world->arena, &joints->free) = joints->all.count;
        *vl_array_push(world->arena, &joints->all) = (vl_joint){.generation = 1};
    }
    const uint32_t index = joints->free.items[--joints->free.count];
    vl_joint *joint = vl_joint_at(world, index);
    *joint = (vl_joint){.serial = serial,
                        .generation = joint->generation,
                        .settings = def->settings,
                        .camber = camber_of(def)};
    for (unsigned side = 0; side < 2; side++) {
        const vl_id id = side ? def->b : def->a;
        const uint32_t slot = vl_id_is_set(id) ? vl_entity_at(world, id.index)->slot : VL_NONE;
        joint->link.bodies[side] = slot;
        const vl_pose frame = {def->anchors[side], frame_rotation(def, side)};
        joint->frames[side] = vl_pose_relative(pose_of(world, slot), frame);
    }
    edit_bodies(world, joint);
    vl_joint_link(world, index);
    return (vl_id){index, joint->generation};
}

vl_id vl_joint_create(vl_world *world, const vl_joint_def *def, vl_error *error)
{
    VL_ASSERT(def->settings.type != VL_AXIS_LOCK);
    if (!check_def(world, def, error)) return VL_NO_ID;
    return add_joint(world, def, ++world->state->bodies->joints->last_serial);
}

void vl_axis_lock_update(vl_world *world, vl_id entity)
{
    const uint32_t slot = vl_entity_at(world, entity.index)->slot;
    const vl_properties *properties = vl_entity_properties(world, entity);
    const unsigned axes = properties->motion == VL_DYNAMIC ? properties->locked_axes : 0;
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);) {
        if (w.joint->settings.type != VL_AXIS_LOCK) continue;
        if (w.joint->settings.locked_axes == axes) return;
        vl_joint_remove(world, w.index);
    }
    if (axes == 0) return;
    vl_joint_def def = vl_default_joint_def(VL_AXIS_LOCK);
    def.settings.locked_axes = axes;
    def.a = entity;
    def.axis = (vl_vec3){1, 0, 0};
    // Its serial number is far from those that scripts see, which thus have no gaps.
    add_joint(world, &def, UINT64_MAX - vl_entity_serial(world, entity));
}

static vl_id entity_of(const vl_world *world, uint32_t slot)
{
    return slot == VL_NONE ? VL_NO_ID : vl_id_at(world, vl_body_entity(world, slot));
}

// A body that ends at the end of a step keeps its slot and its joints until the step is over.
static bool has_ended(const vl_world *world, uint32_t slot)
{
    return slot != VL_NONE && vl_entity_at(world, vl_body_entity(world, slot))->serial == 0;
}

bool vl_joint_alive(const vl_world *world, vl_id id)
{
    if (id.index >= world->state->bodies->joints->all.count) return false;
    const vl_joint *joint = vl_joint_at(world, id.index);
    return joint->serial != 0 && joint->generation == id.generation &&
           !has_ended(world, joint->link.bodies[0]) && !has_ended(world, joint->link.bodies[1]);
}

void vl_joint_destroy(vl_world *world, vl_id id)
{
    if (!vl_joint_alive(world, id)) return;
    edit_bodies(world, vl_joint_at(world, id.index));
    vl_joint_remove(world, id.index);
}

static void visit_if_alive(const vl_world *world, uint32_t index, vl_joint_visitor *visit,
                           void *context)
{
    const vl_id id = {index, vl_joint_at(world, index)->generation};
    if (vl_joint_alive(world, id) && vl_joint_at(world, index)->settings.type != VL_AXIS_LOCK)
        visit(context, id);
}

void vl_world_joints(const vl_world *world, vl_id entity, vl_joint_visitor *visit, void *context)
{
    if (!vl_id_is_set(entity)) {
        for (uint32_t index = 0; index < world->state->bodies->joints->all.count; index++)
            visit_if_alive(world, index, visit, context);
    } else if (!vl_is_projectile(vl_entity_at(world, entity.index))) {
        const uint32_t slot = vl_entity_at(world, entity.index)->slot;
        for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
            visit_if_alive(world, w.index, visit, context);
    }
}

vl_joint_settings vl_joint_get(const vl_world *world, vl_id id)
{
    return vl_joint_at(world, id.index)->settings;
}

// A motor that changes its speed at once jolts what its bodies carry.
static void note_lurch(const vl_world *world, const vl_joint *joint, const vl_joint_settings *next)
{
    const vl_joint_settings *old = &joint->settings;
    if (!next->has_motor ||
        (old->has_motor && fabs(next->motor.speed - old->motor.speed) <= VL_JOLT_SPEED))
        return;
    for (unsigned side = 0; side < 2; side++)
        if (joint->link.bodies[side] != VL_NONE)
            vl_body_at(world, joint->link.bodies[side])->solver.jolted = true;
}

bool vl_joint_set(vl_world *world, vl_id id, const vl_joint_settings *settings, vl_error *error)
{
    vl_joint *joint = vl_joint_at(world, id.index);
    if (settings->type != joint->settings.type)
        return vl_fail(error, "a joint's type cannot change; destroy it and make another");
    if (!check_settings(settings, error)) return false;
    edit_bodies(world, joint);
    const vl_joint_settings *old = &joint->settings;
    const vl_spring *spring = &settings->spring, *was = &old->spring;
    joint->tuned &= spring->frequency == was->frequency && spring->stiffness == was->stiffness &&
                    spring->damping_ratio == was->damping_ratio &&
                    spring->damping == was->damping && old->has_spring;
    joint->is_reeled |= settings->length != old->length || settings->lower != old->lower ||
                        settings->upper != old->upper;
    note_lurch(world, joint, settings);
    vl_joint_term terms[VL_MAX_JOINT_TERMS];
    const unsigned count = vl_joint_terms(joint, terms);
    joint->settings = *settings;
    if (vl_joint_terms(joint, terms) != count) memset(joint->forces, 0, sizeof joint->forces);
    vl_joint_refresh(world, joint);
    return true;
}

vl_joint_state vl_joint_read(const vl_world *world, vl_id id)
{
    const vl_joint *joint = vl_joint_at(world, id.index);
    vl_body_state bodies[2] = {{.rotation = VL_NO_ROTATION}, {.rotation = VL_NO_ROTATION}};
    vl_joint_frame frames[2];
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t slot = joint->link.bodies[side];
        if (slot != VL_NONE) bodies[side] = vl_present_state(world, slot);
        frames[side] = vl_joint_frame_of(world, joint, side, &bodies[side]);
    }
    const vl_joint_type type = joint->settings.type;
    vl_joint_term freedom = vl_joint_freedom(joint);
    vl_joint_state state = {
        .serial = joint->serial,
        .a = entity_of(world, joint->link.bodies[0]),
        .b = entity_of(world, joint->link.bodies[1]),
        .anchors = {frames[0].anchor, frames[1].anchor},
        .axis =
            type == VL_DISTANCE ? vl_term_direction_of(&freedom, frames).linear : frames[1].axes.x,
        .axle = frames[0].axes.z,
        .position = type == VL_WELD ? 0 : vl_term_position(&freedom, frames, joint->twist),
        .force = joint->load.linear,
        .torque = joint->load.angular};
    if (type == VL_WHEEL) freedom.coordinate = VL_ROLL;
    if (type == VL_BALL || type == VL_WELD) freedom.coordinate = VL_TURN;
    state.speed = vl_term_rate(&freedom, frames, &bodies[0], &bodies[1]);
    return state;
}
