#include "world/projectiles/supports.h"

#include "world/bodies/bodies.h"
#include "world/bodies/contact.h"
#include "world/ccd/present.h"

static const double SUPPORT_GAP = 3e-4; // m. Nearer than this, a surface bears its weight.
static const double OPPOSED = -0.1;     // The cosine between two surfaces that squeeze it.

// A firm body feels a projectile if they slip or it accelerates by more than these, m/s and m/s^2.
// To carry a shot for nothing is then about as wrong as to let it hop.
static const double FELT_SPEED = 0.01, FELT_ACCELERATION = 0.2;
// m/s. A wedge that closes more slowly squeezes the shot out, and feels nothing.
static const double FELT_SQUEEZE = 1e-3;

typedef struct support_search {
    vl_supports *found;
    vl_support body; ///< All that its parts have in common.
    vl_vec3 local;   ///< The shot's position.
    vl_quat rotation;
    const vl_properties *properties; ///< The body's.
    double radius;
    bool near;
} support_search;

static bool add_part_support(void *context, const vl_part *part)
{
    support_search *s = context;
    const vl_nearest nearest = vl_part_nearest(part, s->local);
    vl_support found = s->body;
    found.gap = nearest.distance - s->radius;
    found.normal = vl_rotate(s->rotation, nearest.normal);
    if (vl_properties_is_conveyor(s->properties)) {
        found.belt = vl_belt_velocity(s->properties, s->rotation, found.normal);
        found.velocity = vl_add(found.velocity, found.belt);
    }
    s->near |= found.gap <= VL_PART_GAP;
    if (found.gap > SUPPORT_GAP) return true;

    // A flush neighbour of the face underneath shows a slightly tilted normal. It lies behind the
    // plane of that face, so only the nearer of two such supports counts.
    for (int i = 0; i < s->found->count; i++) {
        vl_support *other = &s->found->items[i];
        const double cosine = vl_dot(found.normal, other->normal);
        const double far = vl_max(found.gap, other->gap) + s->radius;
        const double near = vl_min(found.gap, other->gap) + s->radius;
        if (cosine > 0 && far * cosine >= near - 1e-9) {
            if (found.gap < other->gap) *other = found;
            return true;
        }
    }
    if (s->found->count < VL_MAX_SUPPORTS) s->found->items[s->found->count++] = found;
    return true;
}

/// False if the two have parted.
static bool add_body_supports(const vl_world *world, uint32_t entity, const vl_progress *now,
                              vl_shot_overlap touch, vl_supports *found)
{
    const vl_id id = touch.other;
    if (!vl_entity_alive(world, id)) return false;
    const vl_entity *body = vl_entity_at(world, id.index);
    const vl_properties *properties = &body->archetype->properties;
    const vl_properties *own = &vl_entity_at(world, entity)->archetype->properties;
    if (vl_properties_is_sensor(properties) || !vl_entities_meet(world, entity, id.index))
        return false;
    vl_segment still;
    const vl_segment *segment = vl_path_segment(vl_body_path(world, body->slot, &still), now->time);
    const vl_pose pose = vl_segment_pose(segment, now->time);
    const vl_arc centre = vl_arc_from(&segment->centre, now->time - segment->begin);
    const vl_vec3 rim_velocity = vl_cross(segment->spin, vl_sub(now->position, centre.position));
    support_search s = {
        .found = found,
        .body = {.velocity = vl_add(centre.velocity, rim_velocity),
                 .acceleration = vl_add(centre.acceleration, vl_cross(segment->spin, rim_velocity)),
                 .spin = segment->spin,
                 .until = segment->end,
                 .material = vl_world_mix(world, own, properties),
                 .body = body->slot,
                 .is_firm = touch.is_firm,
                 .is_loose = properties->motion == VL_DYNAMIC &&
                             vl_body_is_awake(vl_body_at(world, body->slot))},
        .local = vl_to_local(pose, now->position),
        .rotation = pose.rotation,
        .properties = properties,
        .radius = own->shape.radius,
    };
    s.body.drive = s.body.is_loose
                       ? vl_body_acceleration_at(world, body->slot, now->time, now->position)
                       : s.body.acceleration;
    const vl_aabb around = vl_aabb_grown((vl_aabb){s.local, s.local}, s.radius + VL_PART_GAP);
    vl_parts_in_box(&properties->shape, around, add_part_support, &s);
    return s.near;
}

const vl_support *vl_opposite_support(const vl_supports *all, vl_vec3 normal)
{
    const vl_support *opposite = NULL;
    double least = OPPOSED;
    for (const vl_support *s = all->items; s < all->items + all->count; s++) {
        const double cosine = vl_dot(s->normal, normal);
        if (cosine < least) opposite = s, least = cosine;
    }
    return opposite;
}

// The weighing functions return whether the support needs presses.

/// Where both sides are loose, each is given half of the load.
static bool weigh_squeeze(vl_support *s, const vl_support *opposite)
{
    const vl_vec3 across = vl_scale(vl_sub(s->normal, opposite->normal), 0.5);
    const double load = vl_dot(vl_sub(s->drive, opposite->drive), across);
    if (load <= FELT_ACCELERATION &&
        vl_dot(vl_sub(s->velocity, opposite->velocity), across) <= FELT_SQUEEZE)
        return false;
    s->gives = true;
    s->load = vl_max(opposite->is_loose ? load / 2 : load, 0);
    return true;
}

/// A press reaches only part of a heap, which therefore never seems firm.
static bool is_in_heap(const vl_world *world, uint32_t slot)
{
    if (vl_body_at(world, slot)->first_joint != VL_NONE) return false;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
        if (w.contact->touching && vl_body_at(world, w.other)->motion == VL_DYNAMIC) return true;
    return false;
}

/// One that only closes is stopped, and then carried. A heap's jitter does not count, since hops
/// would keep it up.
static bool weigh_shot(vl_support *s, bool in_heap, vl_vec3 velocity, vl_vec3 pull)
{
    const vl_vec3 slip = vl_sub(velocity, s->velocity);
    const bool only_jitters = in_heap && vl_length(s->velocity) < VL_JITTER_SPEED;
    const double felt = only_jitters ? VL_JITTER_SPEED : FELT_SPEED;
    const bool is_driven = fabs(vl_dot(s->drive, s->normal)) > FELT_ACCELERATION && !only_jitters;
    s->gives =
        vl_length(vl_reject(slip, s->normal)) > felt || is_driven || !(s->is_firm || in_heap);
    const vl_vec3 coriolis = vl_scale(vl_cross(s->spin, slip), 2);
    if (s->gives) s->load = vl_max(vl_dot(vl_sub(vl_add(s->drive, coriolis), pull), s->normal), 0);
    s->closing = -vl_dot(slip, s->normal) - fabs(vl_dot(pull, s->normal)) * VL_LONGEST_SLIDE;
    s->gives |= s->closing > felt;
    return s->load > 0 || s->closing > felt;
}

void vl_find_supports(const vl_world *world, uint32_t slot, const vl_progress *now,
                      vl_supports *found)
{
    vl_extras *extras = vl_extras_of(world, slot);
    const uint32_t entity = vl_projectile_entity(world, slot);
    found->count = 0;
    found->needs_press = found->any_parts = false;
    for (uint32_t i = extras->overlaps.count; i-- > 0;) {
        const vl_shot_overlap overlap = extras->overlaps.items[i];
        if (overlap.kind != VL_TOUCHING || add_body_supports(world, entity, now, overlap, found))
            continue;
        if (now->time > world->moment && vl_entity_alive(world, overlap.other) &&
            vl_entity_properties(world, overlap.other)->motion == VL_DYNAMIC)
            found->any_parts = true;
        else
            vl_remove_overlap(extras, i);
    }
    const vl_archetype *own = vl_entity_at(world, entity)->archetype;
    for (vl_support *s = found->items; s < found->items + found->count; s++) {
        if (!s->is_loose) continue;
        const vl_support *opposite = vl_opposite_support(found, s->normal);
        const vl_body *body = vl_body_at(world, s->body);
        s->squeezes = opposite;
        if (opposite) found->needs_press |= weigh_squeeze(s, opposite);
        if (!s->gives && own->mass * body->inverse_mass > VL_FELT_MASS)
            found->needs_press |= weigh_shot(s, is_in_heap(world, s->body), now->velocity,
                                             vl_add_scaled(extras->step.push, world->air.gravity,
                                                           own->properties.gravity_scale));
    }
}
