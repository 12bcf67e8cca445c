// Keeps the bodies, and applies what scripts do to them.
#include "world/bodies/attachments.h"
#include "world/bodies/broad_phase.h"
#include "world/bodies/contact.h"
#include "world/bodies/joint_set.h"
#include "world/bodies/sensors.h"

static vl_indices *list_of(vl_bodies *bodies, bool moving)
{
    if (!moving) bodies->still_version++;
    return moving ? &bodies->moving : &bodies->still;
}

static void join_list(vl_world *world, uint32_t slot, bool moving)
{
    vl_indices *list = list_of(world->state->bodies, moving);
    vl_body *body = vl_body_at(world, slot);
    body->moving = moving;
    body->list_index = list->count;
    *vl_array_push(world->arena, list) = slot;
    world->state->bodies->indices.items[slot].solver_index = moving ? list->count : 0;
    world->state->bodies->motion_bounds.items[vl_dense_index(world, slot)] = -0.0;
}

static void leave_list(vl_world *world, const vl_body *body)
{
    vl_indices *list = list_of(world->state->bodies, body->moving);
    const uint32_t index = body->list_index;
    VL_ASSERT(list->items[index] == body->slot);
    const uint32_t last = list->items[list->count - 1];
    vl_body_at(world, last)->list_index = index;
    if (body->moving) world->state->bodies->indices.items[last].solver_index = index + 1;
    vl_array_swap_remove(list, index);
}

void vl_body_set_moving(vl_world *world, uint32_t slot, bool moving)
{
    const vl_body *body = vl_body_at(world, slot);
    if (body->moving == moving) return;
    leave_list(world, body);
    join_list(world, slot, moving);
}

vl_body_lists vl_bodies_list(const vl_world *world)
{
    const vl_bodies *bodies = world->state->bodies;
    return (vl_body_lists){bodies->still.items,  bodies->moving.items,  bodies->still.count,
                           bodies->moving.count, bodies->dynamic_count, bodies->all.count,
                           bodies->still_version};
}

bool vl_body_is_listed_still(const vl_world *world, uint32_t slot)
{
    return !vl_body_at(world, slot)->moving;
}

// Drops whatever motion the body may not have.
static void constrain_motion(vl_body *body)
{
    if (body->motion == VL_STATIC) body->velocity = body->spin = VL_ZERO;
    if (body->upright) body->spin = (vl_vec3){0, body->spin.y, 0};
    const unsigned locked =
        body->motion == VL_DYNAMIC ? body->archetype->properties.locked_axes : 0;
    body->velocity = vl_without_axes(body->velocity, locked);
    body->spin = vl_without_axes(body->spin, locked >> 3);
}

// After a change of pose or shape. During a step the bounds must still contain the old path.
static void update_bounds(vl_world *world, uint32_t slot)
{
    vl_body *body = vl_body_at(world, slot);
    const vl_shape *shape = &body->shape;
    body->relative_bounds = vl_shape_bounds(shape, (vl_pose){VL_ZERO, body->pose.rotation});
    const vl_aabb box = vl_box_of(body);
    body->bounds = world->listener ? vl_aabb_union(body->bounds, box) : box;
    vl_body_set_fat_aabb(world, slot, vl_fat_aabb_for(body, box, world->dt));
}

static void adopt_owner(vl_world *world, uint32_t slot)
{
    vl_body *body = vl_body_at(world, slot);
    const vl_id owner = vl_entity_at(world, body->entity)->owner;
    if (vl_id_equal(owner, body->owner)) return;
    if (!body->leaving_owner) *vl_array_push(world->arena, &world->state->bodies->leaving) = slot;
    body->owner = owner;
    body->leaving_owner = true;
}

// The body is new, or has a new archetype.
static void admit(vl_world *world, uint32_t slot)
{
    vl_bodies *bodies = world->state->bodies;
    const vl_body *body = vl_body_at(world, slot);
    if (body->motion == VL_DYNAMIC)
        bodies->smallest_extent = vl_min(bodies->smallest_extent, body->min_extent);
    bodies->has_restitution |= body->archetype->properties.material.restitution > 0;
    vl_sensors_admit(world, slot);
}

uint32_t vl_body_add(vl_world *world, uint32_t entity, const vl_entity_def *def)
{
    vl_bodies *bodies = world->state->bodies;
    const bool reused = bodies->free.count > 0;
    const uint32_t slot = reused ? bodies->free.items[--bodies->free.count] : bodies->all.count;
    if (!reused) {
        *vl_array_push(world->arena, &bodies->indices) = (vl_body_indices){.dense_index = slot};
        vl_array_resize(world->arena, &bodies->all, slot + 1);
        vl_array_resize(world->arena, &bodies->motion_bounds, slot + 1);
    }
    vl_body *body = vl_body_at(world, slot);
    const bool in_move_buffer = reused && body->proxy.in_move_buffer;
    *body = (vl_body){.pose = {def->pose.position, vl_quat_normalized(def->pose.rotation)},
                      .velocity = def->velocity,
                      .spin = def->spin,
                      .archetype = vl_entity_at(world, entity)->archetype,
                      .entity = entity,
                      .sleep.awake_index = VL_NONE,
                      .proxy.in_move_buffer = in_move_buffer,
                      .bounds = VL_EMPTY_AABB,
                      .slot = slot,
                      .first_joint = VL_NONE,
                      .jumped_after = (uint32_t)bodies->steps};
    vl_body_update_mass(world, body);
    constrain_motion(body);
    if (body->motion == VL_DYNAMIC) {
        bodies->dynamic_count++;
        vl_body_set_awake(world, slot, true);
    }
    join_list(world, slot, vl_body_is_active(body));
    update_bounds(world, slot);
    adopt_owner(world, slot);
    admit(world, slot);
    return slot;
}

void vl_body_detach(vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    vl_sensors_forget(world, slot);
    vl_body_wake(world, slot);
    vl_contacts_invalidate(world, slot);
    while (body->first_joint != VL_NONE)
        vl_joint_remove(world, body->first_joint >> 1);
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
        vl_contact_remove(world, w.index);
}

void vl_body_remove(vl_world *world, uint32_t slot)
{
    VL_ASSERT(!world->mid_step);
    VL_ASSERT(vl_entity_at(world, vl_body_entity(world, slot))->serial == 0);
    vl_bodies *bodies = world->state->bodies;
    vl_body *body = vl_body_at(world, slot);
    vl_attachments_forget(world, slot);
    vl_body_detach(world, slot);
    vl_array_free(world->arena, &body->neighbours);
    vl_body_set_awake(world, slot, false);
    leave_list(world, body);
    bodies->dynamic_count -= body->motion == VL_DYNAMIC;
    body->entity = VL_NONE;
    body->archetype = NULL;
    body->leaving_owner = false;
    vl_proxy_invalidate(world, slot);
    *vl_array_push(world->arena, &bodies->free) = slot;
}

// Before a change that its neighbours would feel. A body that scripts keep teleporting stays on the
// moving list, so that caches of the still bodies stay valid.
static void wake_neighbours(vl_world *world, uint32_t slot)
{
    vl_body_wake(world, slot);
    vl_body_set_moving(world, slot, true);
    vl_body_at(world, slot)->sleep.time = 0;
    vl_contacts_invalidate(world, slot);
    for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
        if (w.other != VL_NONE) vl_body_wake(world, w.other);
}

// Contacts that are still wanted are kept, so that their touches do not begin again.
static void refilter_contacts(vl_world *world, uint32_t slot)
{
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        const bool wanted = vl_bodies_collide(world, slot, w.other);
        const bool touching = w.contact->touching;
        if (wanted && vl_body_at(world, w.contact->bodies[0])->motion == VL_DYNAMIC) continue;
        vl_contact_remove(world, w.index);
        if (wanted) vl_contact_set_touching(world, slot, w.other, touching);
    }
}

void vl_body_refilter(vl_world *world, uint32_t slot)
{
    wake_neighbours(world, slot);
    refilter_contacts(world, slot);
    vl_buffer_move(world, slot);
}

static bool same_filter(const vl_filter *a, const vl_filter *b)
{
    if (a->ignored_layers != b->ignored_layers || a->has_only != b->has_only ||
        a->only_layers != b->only_layers || a->ignored_count != b->ignored_count)
        return false;
    for (uint32_t i = 0; i < a->ignored_count; i++)
        if (!vl_id_equal(a->ignored[i], b->ignored[i])) return false;
    return true;
}

// False if anything that a contact depends on differs.
static bool collides_alike(const vl_archetype *before, const vl_archetype *after)
{
    const vl_properties *a = &before->properties, *b = &after->properties;
    return a->motion == b->motion && vl_shape_equal(&a->shape, &b->shape) &&
           before->mass == after->mass && a->hollow == b->hollow && a->upright == b->upright &&
           a->has_centre == b->has_centre && vl_is_zero(vl_sub(a->centre, b->centre)) &&
           a->locked_axes == b->locked_axes &&
           vl_is_zero(vl_sub(a->surface_velocity, b->surface_velocity)) && a->layer == b->layer &&
           same_filter(&a->filter, &b->filter) &&
           vl_properties_is_sensor(a) == vl_properties_is_sensor(b) &&
           a->material.friction == b->material.friction &&
           a->material.restitution == b->material.restitution &&
           a->material.rolling_resistance == b->material.rolling_resistance;
}

static bool flies_alike(const vl_properties *a, const vl_properties *b)
{
    return a->sleep == b->sleep && a->gravity_scale == b->gravity_scale &&
           a->damping == b->damping && a->drag.model == b->drag.model && a->drag.cd == b->drag.cd;
}

bool vl_body_change_is_physical(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    const vl_entity *entity = vl_entity_at(world, body->entity);
    const vl_properties *before = &body->archetype->properties,
                        *after = &entity->archetype->properties;
    return !collides_alike(body->archetype, entity->archetype) || !flies_alike(before, after) ||
           !vl_id_equal(entity->owner, body->owner) ||
           (body->is_sensor && body->archetype != entity->archetype);
}

void vl_body_changed(vl_world *world, uint32_t slot, const vl_archetype *before)
{
    vl_bodies *bodies = world->state->bodies;
    vl_body *body = vl_body_at(world, slot);
    const vl_entity *entity = vl_entity_at(world, body->entity);
    body->archetype = entity->archetype;
    if (!body->moving) bodies->still_version++;
    if (!collides_alike(before, body->archetype) || !vl_id_equal(entity->owner, body->owner)) {
        wake_neighbours(world, slot);
        bodies->dynamic_count -= body->motion == VL_DYNAMIC;
        vl_body_update_mass(world, body);
        bodies->dynamic_count += body->motion == VL_DYNAMIC;
        vl_body_set_awake(world, slot, body->motion == VL_DYNAMIC);
        if (body->motion != VL_DYNAMIC) body->force = body->torque = VL_ZERO;
        for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
            w.joint->tuned = false;
        constrain_motion(body);
        update_bounds(world, slot);
        adopt_owner(world, slot);
        refilter_contacts(world, slot);
        vl_attachments_teleport(world, slot);
    } else if (!flies_alike(&before->properties, &body->archetype->properties)) {
        vl_body_wake(world, slot);
    }
    vl_body_copy_flight(body);
    admit(world, slot);
}

void vl_body_add_mass(vl_world *world, uint32_t slot, double mass, vl_vec3 point)
{
    vl_bodies *bodies = world->state->bodies;
    while (bodies->added_masses.count <= slot)
        *vl_array_push(world->arena, &bodies->added_masses) = (vl_added_mass){0};
    vl_added_mass_add(&bodies->added_masses.items[slot], mass, point);
    vl_body *body = vl_body_at(world, slot);
    if (body->motion != VL_DYNAMIC) return;
    const vl_body_state before = vl_state_of(body);
    wake_neighbours(world, slot);
    vl_body_update_mass(world, body);
    body->velocity = vl_velocity_at(&before, vl_centre_of(body));
    vl_attachments_teleport(world, slot);
}

vl_vec3 vl_own_velocity(const vl_world *world, uint32_t slot, const vl_body_state *state)
{
    const vl_bodies *bodies = world->state->bodies;
    if (slot >= bodies->added_masses.count || bodies->added_masses.items[slot].count == 0)
        return state->velocity;
    const vl_body *body = vl_body_at(world, slot);
    if (body->motion != VL_DYNAMIC) return state->velocity;
    const vl_vec3 arm =
        vl_sub(vl_properties_centre(&body->archetype->properties), body->local_centre);
    return vl_add(state->velocity, vl_cross(state->spin, vl_rotate(state->rotation, arm)));
}

static bool is_leaving(const vl_world *world, const vl_body *body, const vl_body *other)
{
    return body->leaving_owner && vl_id_equal(body->owner, vl_id_at(world, other->entity));
}

bool vl_bodies_collide(const vl_world *world, uint32_t a, uint32_t b)
{
    const vl_body *first = vl_body_at(world, a), *second = vl_body_at(world, b);
    if (a == b || (first->motion != VL_DYNAMIC && second->motion != VL_DYNAMIC) ||
        first->is_sensor || second->is_sensor ||
        !((first->plain && second->plain) ||
          vl_entities_meet(world, first->entity, second->entity)) ||
        is_leaving(world, first, second) || is_leaving(world, second, first) ||
        vl_share_tree(world, a, b))
        return false;
    if (first->first_joint == VL_NONE || second->first_joint == VL_NONE) return true;
    const uint32_t own = first->motion == VL_DYNAMIC ? a : b, other = own == a ? b : a;
    for (vl_joint_walk w = vl_joints_of(world, own); vl_next_joint(world, &w);)
        if (w.other == other && !w.joint->settings.collide) return false;
    return true;
}

uint32_t vl_body_entity(const vl_world *world, uint32_t slot)
{
    return vl_body_at(world, slot)->entity;
}

bool vl_body_asleep(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    return body->motion == VL_DYNAMIC && !vl_body_is_awake(body);
}

void vl_body_teleport(vl_world *world, uint32_t slot, vl_pose pose)
{
    vl_bodies *bodies = world->state->bodies;
    vl_body *body = vl_body_at(world, slot);
    wake_neighbours(world, slot);
    if (world->listener && body->segment_count == 0) {
        // Its path must go on saying where it was earlier in this step.
        vl_segment still;
        vl_body_path(world, slot, &still);
        vl_body_reserve_path(world, slot, 1);
        bodies->segments.items[body->first_segment] = still;
        body->segment_count = 1;
    }
    body->pose = pose;
    body->jumped_after = (uint32_t)bodies->steps;
    update_bounds(world, slot);
}

void vl_body_set_pose(vl_world *world, uint32_t slot, vl_pose pose)
{
    const uint32_t parent = vl_body_parent(world, slot, NULL);
    if (parent != VL_NONE) {
        vl_body_attach(world, slot, parent,
                       vl_pose_relative(vl_body_at(world, parent)->pose, pose));
    } else {
        vl_body_teleport(world, slot, pose);
        vl_attachments_teleport(world, slot);
    }
}

void vl_body_drive(vl_world *world, uint32_t slot, vl_vec3 velocity, vl_vec3 spin)
{
    vl_body *body = vl_body_at(world, slot);
    if (body->motion == VL_STATIC) return;
    const bool moves = !vl_is_zero(velocity) || !vl_is_zero(spin);
    if (moves && !vl_body_is_active(body)) {
        if (body->motion == VL_DYNAMIC)
            vl_body_wake(world, slot);
        else
            wake_neighbours(world, slot);
    }
    body->velocity = velocity;
    body->spin = spin;
    constrain_motion(body);
}

static void set_motion(vl_world *world, uint32_t slot, vl_vec3 velocity, vl_vec3 spin)
{
    if (vl_is_child(world, slot)) return;
    vl_body_drive(world, slot, velocity, spin);
    vl_attachments_pass_motion(world, slot);
}

void vl_body_set_velocity(vl_world *world, uint32_t slot, vl_vec3 velocity)
{
    set_motion(world, slot, velocity, vl_body_at(world, slot)->spin);
}

void vl_body_set_spin(vl_world *world, uint32_t slot, vl_vec3 spin)
{
    set_motion(world, slot, vl_body_at(world, slot)->velocity, spin);
}

static vl_vec3 spin_from(const vl_body *body, vl_vec3 impulse, vl_vec3 r)
{
    const vl_mat3 root = vl_body_inertia_root(body, body->pose.rotation);
    return vl_mat3_apply(&root, vl_mat3_apply_transposed(&root, vl_cross(r, impulse)));
}

void vl_body_apply_impulse(vl_world *world, uint32_t slot, vl_vec3 impulse, vl_vec3 r)
{
    vl_body *body = vl_body_at(world, slot);
    if (body->motion != VL_DYNAMIC || vl_is_zero(impulse)) return;
    body->sleep.time = 0;
    set_motion(world, slot, vl_add_scaled(body->velocity, impulse, body->inverse_mass),
               vl_add(body->spin, spin_from(body, impulse, r)));
}

void vl_body_apply_load(vl_world *world, uint32_t slot, vl_vec3 force, vl_vec3 torque)
{
    vl_body *body = vl_body_at(world, slot);
    if (body->motion != VL_DYNAMIC || (vl_is_zero(force) && vl_is_zero(torque))) return;
    vl_body_wake(world, slot);
    body->sleep.time = 0;
    body->force = vl_add(body->force, force);
    body->torque = vl_add(body->torque, torque);
}
