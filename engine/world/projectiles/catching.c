#include "world/projectiles/catching.h"

#include "geometry/collide/distance.h"
#include "world/bodies/bodies.h"
#include "world/bodies/caught_shot.h"
#include "world/bodies/joint_set.h"
#include "world/ccd/present.h"
#include "world/core/events.h"
#include "world/projectiles/halts.h"
#include "world/projectiles/stuck.h"

// It rests in a net that sleeps while it is slower than this, m/s, and is borne to within this,
// m/s^2.
static const double REST_SPEED = 0.01, REST_ACCELERATION = 0.5;

void vl_catch_in_net(vl_world *world, uint32_t slot, uint32_t body)
{
    const vl_body *knot = vl_body_at(world, body);
    if (!vl_is_knot(knot) || vl_projectile_archetype(world, slot)->mass * knot->inverse_mass < 1)
        return;
    vl_extras *extras = vl_need_extras(world, slot);
    if (extras->net.is_listed) return;
    extras->net.is_listed = true;
    *vl_array_push(world->arena, &world->state->bodies->joints->caught) =
        (vl_caught_shot){.id = vl_id_at(world, vl_projectile_entity(world, slot)),
                         .contact_count = 1,
                         .contacts = {{.knot = vl_id_at(world, knot->entity), .touching = true}}};
}

typedef struct knot_search {
    const vl_world *world;
    const vl_extras *extras;
    const vl_caught_shot *before;
    vl_caught_shot *shot;
    vl_vec3 position;
    double radius, margin;
} knot_search;

// The order is that in which they are solved, so it must not be the broad phase's.
static void insert_by_gap(vl_caught_shot *shot, const vl_knot_contact *contact)
{
    vl_knot_contact *all = shot->contacts;
    uint32_t place = shot->contact_count;
    shot->contact_count += place < VL_MAX_KNOT_CONTACTS;
    for (; place > 0 &&
           (all[place - 1].gap > contact->gap || (all[place - 1].gap == contact->gap &&
                                                  all[place - 1].knot.index > contact->knot.index));
         place--)
        if (place < VL_MAX_KNOT_CONTACTS) all[place] = all[place - 1];
    if (place < VL_MAX_KNOT_CONTACTS) all[place] = *contact;
}

static void carry_over(const vl_caught_shot *before, vl_knot_contact *contact)
{
    for (uint32_t i = 0; i < before->contact_count; i++) {
        const vl_knot_contact *old = &before->contacts[i];
        if (!vl_id_equal(old->knot, contact->knot)) continue;
        contact->force = old->force;
        contact->sliding = vl_reject(old->sliding, contact->normal);
        contact->touching = old->touching && contact->gap <= VL_PART_GAP;
    }
}

static bool add_knot(void *context, uint32_t slot)
{
    const knot_search *s = context;
    const vl_world *world = s->world;
    const vl_body *knot = vl_body_at(world, slot);
    const uint32_t entity = s->shot->id.index;
    if (!vl_is_knot(knot) || knot->is_sensor || !vl_entities_meet(world, entity, knot->entity))
        return true;
    if (vl_overlap_with(s->extras, vl_id_at(world, knot->entity)) == VL_PIERCING) return true;
    const vl_properties *own = &vl_entity_at(world, entity)->archetype->properties;
    const vl_shape ball = {.type = VL_SPHERE, .radius = s->radius};
    vl_gap gap;
    if (!vl_shapes_gap(&ball, (vl_pose){s->position, VL_NO_ROTATION}, &knot->shape, knot->pose,
                       s->margin, &gap))
        return true;
    vl_knot_contact contact = {.knot = vl_id_at(world, knot->entity),
                               .normal = vl_neg(gap.normal),
                               .arm = vl_sub(gap.on_b, vl_centre_of(knot)),
                               .gap = gap.distance,
                               .friction =
                                   vl_world_mix(world, own, &knot->archetype->properties).friction};
    carry_over(s->before, &contact);
    insert_by_gap(s->shot, &contact);
    return true;
}

static void find_contacts(vl_world *world, uint32_t slot, vl_caught_shot *shot)
{
    const vl_caught_shot before = *shot;
    const vl_archetype *archetype = vl_projectile_archetype(world, slot);
    const vl_extras *extras = vl_extras_of(world, slot);
    const vl_flight_state state = vl_projectile_state(world, slot);
    shot->mass = archetype->mass;
    shot->velocity = state.velocity;
    shot->acceleration = vl_add_scaled(world->step == 0 ? extras->next_push : extras->step.push,
                                       world->air.gravity, archetype->properties.gravity_scale);
    shot->contact_count = 0;
    const double radius = archetype->max_extent, dt = world->dt;
    const double travel = (vl_length(state.velocity) + vl_length(shot->acceleration) * dt) * dt;
    knot_search search = {world,
                          extras,
                          &before,
                          shot,
                          state.position,
                          radius,
                          radius / 2 + 2 * travel + VL_PART_GAP};
    vl_bodies_index(world);
    vl_bodies_in_box(
        world, vl_aabb_grown((vl_aabb){state.position, state.position}, radius + search.margin),
        add_knot, &search);
}

// The solver sets the pull afresh if the net is awake.
static void rest_or_wake(vl_world *world, vl_caught_shot *shot)
{
    const bool rests = vl_length(shot->velocity) < REST_SPEED &&
                       vl_length(vl_add(shot->pull, shot->acceleration)) < REST_ACCELERATION;
    shot->pull =
        rests ? vl_add_scaled(vl_neg(shot->acceleration), shot->velocity, -1 / world->dt) : VL_ZERO;
    for (uint32_t i = 0; i < shot->contact_count && !rests; i++)
        vl_body_wake(world, vl_entity_at(world, shot->contacts[i].knot.index)->slot);
}

// False once the net has let it go.
static bool begin_step(vl_world *world, vl_caught_shot *shot)
{
    if (!vl_entity_alive(world, shot->id)) return false;
    const uint32_t slot = vl_entity_at(world, shot->id.index)->slot;
    vl_extras *extras = vl_extras_of(world, slot);
    const bool bounces = vl_projectile_archetype(world, slot)->properties.response == VL_BOUNCE;
    if (bounces && !vl_is_stuck(extras))
        find_contacts(world, slot, shot);
    else
        shot->contact_count = 0;
    rest_or_wake(world, shot);
    for (uint32_t i = 0; i < shot->contact_count; i++)
        if (vl_overlap_with(extras, shot->contacts[i].knot) == VL_TOUCHING)
            vl_set_overlap(world, slot, (vl_shot_overlap){.other = shot->contacts[i].knot});
    extras->net.is_listed = extras->net.is_held = shot->contact_count > 0;
    extras->net.pull = VL_ZERO;
    vl_update_lane_flags(world, slot);
    return extras->net.is_held;
}

void vl_catching_begin_step(vl_world *world)
{
    vl_joints *joints = world->state->bodies->joints;
    for (uint32_t i = joints->caught.count; i-- > 0;)
        if (!begin_step(world, &joints->caught.items[i])) vl_array_swap_remove(&joints->caught, i);
}

// It is timed within the step by how fast the gap was closing.
static vl_hit hit_of(const vl_world *world, const vl_caught_shot *shot, const vl_knot_contact *c)
{
    const vl_body_state knot = vl_body_start(world, vl_entity_at(world, c->knot.index)->slot);
    const vl_vec3 point = vl_add(knot.centre, c->arm), surface = vl_velocity_at(&knot, point);
    const double closing = vl_dot(vl_sub(surface, shot->velocity), c->normal);
    const double time = closing > 0 ? vl_clamp(c->gap / closing, 0, world->dt) : 0;
    return (vl_hit){.entity = shot->id,
                    .other = c->knot,
                    .time = time,
                    .point = vl_add_scaled(point, surface, time),
                    .normal = c->normal,
                    .velocity = shot->velocity,
                    .other_velocity = knot.velocity,
                    .impulse = c->impulse};
}

// The solver has already shared out this step's momentum, so a reply only says what comes next.
static void follow_reply(vl_world *world, const vl_hit *hit, vl_reply reply)
{
    const uint32_t slot = vl_entity_at(world, hit->entity.index)->slot;
    if (reply.response == VL_DESTROY) {
        vl_notify_ending(world, hit->entity, VL_ENDED_BY_HIT);
        return;
    }
    if (reply.has_velocity) vl_projectile_set_velocity(world, slot, reply.velocity);
    if (reply.response == VL_BOUNCE || !vl_entity_alive(world, hit->other)) return;
    vl_halt_now(world, slot);
    if (reply.response == VL_PIERCE) {
        vl_set_overlap(world, slot, (vl_shot_overlap){.other = hit->other, .kind = VL_PIERCING});
        return;
    }
    const vl_pose host = vl_body_pose(world, vl_entity_at(world, hit->other.index)->slot);
    vl_stick(world, slot, hit->other, vl_unrotate(host.rotation, vl_neg(hit->normal)));
}

static void handle_touch(vl_world *world, uint32_t number)
{
    const vl_caught_shot *shot =
        &world->state->bodies->joints->caught.items[number / VL_MAX_KNOT_CONTACTS];
    const vl_knot_contact *contact = &shot->contacts[number % VL_MAX_KNOT_CONTACTS];
    if (!vl_entity_alive(world, shot->id) || !vl_entity_alive(world, contact->knot) ||
        vl_is_stuck(vl_extras_of(world, vl_entity_at(world, shot->id.index)->slot)))
        return;
    const vl_hit hit = hit_of(world, shot, contact);
    vl_reply replies[2] = {{.response = VL_BOUNCE}};
    world->state->counts.hits++;
    vl_notify_hit(world, hit, replies);
    if (vl_entity_alive(world, hit.entity)) follow_reply(world, &hit, replies[0]);
}

void vl_catching_apply(vl_world *world)
{
    const vl_joints *joints = world->state->bodies->joints;
    for (uint32_t i = 0; i < joints->caught.count; i++) {
        vl_caught_shot *shot = &joints->caught.items[i];
        vl_extras_of(world, vl_entity_at(world, shot->id.index)->slot)->net.pull = shot->pull;
        for (uint32_t k = 0; k < shot->contact_count; k++) {
            vl_knot_contact *c = &shot->contacts[k];
            if (c->touching || c->impulse == 0) continue;
            c->touching = true;
            const vl_heap_item key = {
                hit_of(world, shot, c).time, vl_entity_serial(world, shot->id),
                vl_entity_serial(world, c->knot), i * VL_MAX_KNOT_CONTACTS + k};
            vl_schedule(world, key, handle_touch);
        }
    }
}
