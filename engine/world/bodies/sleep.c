// Islands are the groups of dynamic bodies that contacts and joints hold together. They sleep and
// wake as one. They are found only when some body is ready to sleep, and kept only while asleep.
#include "base/union_find.h"
#include "world/bodies/contact.h"
#include "world/bodies/joint_set.h"

// A body is at rest while no point of it moves faster than the lesser of these.
static const double REST_SPEED = 0.01; // m/s
static const double REST_RATE = 0.2;   // Times its max extent, 1/s.
// m/s^2. A long pendulum is slow for a while at each end of its swing, but is not at rest.
static const double REST_ACCELERATION = 0.005;
static const double STILL = 0.01; // Of that speed: under it a body does not keep going.
static const float SLEEP_SECONDS = 0.5F;
// One moving body keeps its whole island awake, so most searches for islands find nothing to do.
static const double SEARCHES_PER_SECOND = 10;

void vl_body_set_awake(vl_world *world, uint32_t slot, bool awake)
{
    VL_ASSERT(!awake || vl_body_at(world, slot)->motion == VL_DYNAMIC);
    vl_indices *list = &world->state->bodies->awake;
    vl_body *body = vl_body_at(world, slot);
    if (awake == vl_body_is_awake(body)) return;
    body->solver.constrained = false;
    body->ccd.needed = body->solver.depenetration = 0;
    body->sleep.time = 0;
    if (awake) {
        body->sleep.awake_index = list->count;
        *vl_array_push(world->arena, list) = slot;
    } else {
        vl_body_at(world, list->items[list->count - 1])->sleep.awake_index =
            body->sleep.awake_index;
        vl_array_swap_remove(list, body->sleep.awake_index);
        body->sleep.awake_index = VL_NONE;
    }
}

void vl_body_wake(vl_world *world, uint32_t slot)
{
    while (vl_body_asleep(world, slot)) {
        vl_body_set_awake(world, slot, true);
        vl_body_set_moving(world, slot, true);
        for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
            vl_contact_set_active(world, w.index, true);
        slot = vl_body_at(world, slot)->sleep.next;
    }
}

void vl_bodies_wake_all(vl_world *world)
{
    for (uint32_t slot = 0; slot < world->state->bodies->all.count; slot++) {
        vl_body *body = vl_body_at(world, slot);
        if (world->state->bodies->dynamic_count == 0) return;
        if (body->entity == VL_NONE || body->motion != VL_DYNAMIC) continue;
        vl_body_wake(world, slot);
        body->sleep.time = 0;
        vl_contacts_invalidate(world, slot);
    }
}

double vl_distance_gone(const vl_body *body, const vl_body_state *start)
{
    const vl_quat turn = vl_quat_mul(body->pose.rotation, vl_quat_inverse(start->rotation));
    return vl_distance(vl_centre_of(body), start->centre) +
           2 * vl_turning_travel(body, start->rotation, (vl_vec3){turn.x, turn.y, turn.z});
}

static double rest_speed(const vl_body *body)
{
    return vl_min(REST_SPEED, REST_RATE * body->max_extent);
}

static double surface_speed(const vl_body *body, vl_vec3 velocity, vl_vec3 spin)
{
    return vl_length(velocity) + vl_length(spin) * body->max_extent;
}

// A body that drifts with nothing to hold it never rests, however slowly it goes.
static bool is_resting(const vl_world *world, const vl_body *body, const vl_body_state *start)
{
    if (!body->may_sleep) return false;
    if (!body->solver.constrained && body->shaken <= 0)
        return vl_is_zero(body->velocity) && vl_is_zero(body->spin);
    const double most = rest_speed(body);
    if (body->shaken > 0)
        return vl_distance_gone(body, start) <= most * world->dt + 2 * VL_CONTACT_SLOP;
    if (body->first_joint != VL_NONE && body->solver.island == VL_IN_ISLAND &&
        vl_distance(body->velocity, start->velocity) > REST_ACCELERATION * world->dt &&
        vl_length(body->velocity) > most / 10)
        return false;
    return surface_speed(body, body->velocity, body->spin) <= most &&
           vl_distance(vl_centre_of(body), start->centre) <= most * world->dt;
}

// Points of contact resist no twist, so a box that is held between two in line with its centre
// could turn for ever.
static bool turns_between_points(const vl_world *world, const vl_body *body)
{
    if (body->first_joint != VL_NONE || body->rolling_radius > 0 ||
        vl_length(body->velocity) > STILL * rest_speed(body))
        return false;
    unsigned count = 0;
    for (vl_contact_walk w = vl_contacts_of(world, body->slot); vl_next_contact(world, &w);)
        count += w.contact->touching && w.contact->friction > 0;
    return count >= 2;
}

// Whether it is slowing too little to stop near where it is, like a door that coasts or a pole that
// has begun to fall. If it slows in proportion to its speed, it has v^2 / a to go. The creep of a
// pile or of a taut loop does not count.
static bool keeps_going(const vl_world *world, const vl_body *body, const vl_body_state *start)
{
    if (body->solver.in_pile || body->shaken > 0) return false;
    if (body->solver.island == VL_IN_ISLAND && body->solver.strained) return false;
    const double speed = surface_speed(body, body->velocity, body->spin);
    const double slowing = (surface_speed(body, start->velocity, start->spin) - speed) / world->dt;
    return vl_min(speed, vl_distance_gone(body, start) / world->dt) > STILL * rest_speed(body) &&
           speed * speed > slowing * rest_speed(body) * SLEEP_SECONDS &&
           !turns_between_points(world, body);
}

bool vl_body_check_rest(const vl_world *world, vl_body *body)
{
    const vl_body_state start = vl_body_start(world, body->slot);
    if (!is_resting(world, body, &start))
        body->sleep.time = 0;
    else if (keeps_going(world, body, &start))
        body->sleep.time = fmaxf(body->sleep.time - (float)world->dt, 0);
    return body->sleep.time >= SLEEP_SECONDS;
}

// Islands are a disjoint-set forest over the awake list. Its last entry is the island of all that
// must stay awake, and since the greater root wins, that stays a root.
static void link_to(const vl_world *world, const vl_body *body, uint32_t other_slot)
{
    const vl_indices *islands = &world->body_work->islands;
    const vl_body *other = vl_body_at(world, other_slot);
    if (vl_body_is_active(other))
        vl_unite(islands->items, body->sleep.awake_index,
                 vl_body_is_awake(other) ? other->sleep.awake_index : islands->count - 1);
}

static bool is_driven(const vl_joint *joint)
{
    const vl_joint_settings *settings = &joint->settings;
    return settings->has_motor && settings->motor.speed != 0 && settings->motor.max_force > 0;
}

static void find_islands(vl_world *world)
{
    const vl_indices *awake = &world->state->bodies->awake;
    vl_indices *islands = &world->body_work->islands;
    const uint32_t awake_root = awake->count;
    vl_array_resize(world->scratch, islands, awake_root + 1);
    islands->items[awake_root] = awake_root;
    for (uint32_t i = 0; i < awake->count; i++)
        islands->items[i] =
            vl_body_at(world, awake->items[i])->sleep.time < SLEEP_SECONDS ? awake_root : i;
    for (uint32_t i = 0; i < awake->count; i++) {
        const uint32_t slot = awake->items[i];
        const vl_body *body = vl_body_at(world, slot);
        if (body->sleep.time < SLEEP_SECONDS) continue;
        for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
            if (w.contact->touching) link_to(world, body, w.other);
        for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);) {
            if (w.other != VL_NONE) link_to(world, body, w.other);
            if (is_driven(w.joint)) vl_unite(islands->items, i, awake_root);
        }
    }
}

void vl_islands_sleep(vl_world *world)
{
    const vl_bodies *bodies = world->state->bodies;
    // Only as a tick ends, so that a joint is left with the load of a whole one.
    const uint64_t ticks = (uint64_t)ceil(1 / (SEARCHES_PER_SECOND * vl_tick_length(world)) - 1e-6);
    if (!vl_is_last_step(world) || (world->state->tick + 1) % ticks != 0) return;
    find_islands(world);
    uint32_t *parents = world->body_work->islands.items;
    const uint32_t count = bodies->awake.count;

    // From the top down, each root comes before the rest of its island.
    for (uint32_t i = count; i-- > 0;) {
        const uint32_t root = vl_find_root(parents, i), slot = bodies->awake.items[i];
        if (root == count) continue;
        vl_body *first = vl_body_at(world, bodies->awake.items[root]);
        vl_body_at(world, slot)->sleep.next = first->sleep.next;
        first->sleep.next = slot;
    }
    for (uint32_t i = count; i-- > 0;) {
        if (vl_find_root(parents, i) == count) continue;
        vl_body *body = vl_body_at(world, bodies->awake.items[i]);
        body->velocity = body->spin = VL_ZERO;
        vl_body_set_awake(world, bodies->awake.items[i], false);
    }
}
