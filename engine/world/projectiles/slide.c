// A projectile that is too slow to bounce slides along what it touches, and comes to rest.
//
// It stays outside the solver. Each segment is bent to respect the surfaces at hand, and then swept
// like any other, so a mistake here costs another segment and never lets the projectile through.
//
// A surface feels nothing of that. So while it slips on a body that it could move, or that body
// drives into it, it is left to impacts, on which it hops. One that lies still is carried.
#include "world/bodies/bodies.h"
#include "world/ccd/present.h"
#include "world/projectiles/shot.h"

enum { MAX_SUPPORTS = 8, ITERATIONS = 32 };

// It rides this far off a surface, m, which allows for the surface to curve or jitter.
static const double HOVER = 5e-5;
static const double SUPPORT_GAP = 3e-4; // m. Nearer than this, a surface bears its weight.
static const double ESCAPE_SPEED = 1;   // m/s, out of a body that it is sunk in.
static const double STILL = 1e-6;       // m/s
static const double ROUNDING = 1e-9;    // m/s
static const double MAX_TURN = 0.05;    // rad, of a support during one segment.
static const double NARROWEST = 0.005;  // rad. A narrower wedge crushes, and does not squeeze out.
static const double FELT_MASS = 0.04;   // Of a body's. A lighter projectile is carried for nothing.

static const double FELT_SPEED = 0.01, FELT_ACCELERATION = 0.2; // m/s and m/s^2
static const double OPPOSED = -0.1; // The cosine between two surfaces that squeeze it.
static const double LONGEST_SLIDE = 1.0 / 240, SHORTEST_SEGMENT = 1e-5; // s

typedef struct support {
    vl_vec3 normal;
    vl_vec3 velocity, acceleration; ///< Of the surface.
    vl_vec3 spin;
    double gap, friction;
    uint32_t body;
    bool gives; ///< It is left to impacts.
} support;

typedef struct supports {
    support items[MAX_SUPPORTS];
    int count;
} supports;

typedef struct support_search {
    supports *found;
    support body;            ///< All but the normal and the gap.
    vl_vec3 local, velocity; ///< The shot's.
    vl_quat rotation;
    const vl_properties *properties; ///< The body's.
    double radius;
    bool near;
} support_search;

static bool add_part_support(void *context, const vl_part *part)
{
    support_search *s = context;
    const vl_nearest nearest = vl_part_nearest(part, s->local);
    support found = s->body;
    found.gap = nearest.distance - s->radius;
    found.normal = vl_rotate(s->rotation, nearest.normal);
    if (vl_properties_is_conveyor(s->properties))
        found.velocity =
            vl_add(found.velocity, vl_belt_velocity(s->properties, s->rotation, found.normal));
    found.gives &= vl_distance(s->velocity, found.velocity) > FELT_SPEED ||
                   vl_dot(found.acceleration, found.normal) > FELT_ACCELERATION;
    s->near |= found.gap <= VL_PART_GAP;
    if (found.gap > SUPPORT_GAP) return true;

    // A flush neighbour of the face underneath shows a slightly tilted normal. It lies behind the
    // plane of that face, so only the nearer of two such supports counts.
    for (int i = 0; i < s->found->count; i++) {
        support *other = &s->found->items[i];
        const double cosine = vl_dot(found.normal, other->normal);
        const double far = vl_max(found.gap, other->gap) + s->radius;
        const double near = vl_min(found.gap, other->gap) + s->radius;
        if (cosine > 0 && far * cosine >= near - 1e-9) {
            if (found.gap < other->gap) *other = found;
            return true;
        }
    }
    if (s->found->count < MAX_SUPPORTS) s->found->items[s->found->count++] = found;
    return true;
}

static bool gives_to(const vl_world *world, uint32_t slot, double mass)
{
    const vl_body *body = vl_body_at(world, slot);
    return vl_body_is_awake(body) && mass * body->inverse_mass > FELT_MASS;
}

/// Adds the body's parts that support the shot. False if the two have parted.
static bool add_body_supports(const vl_world *world, uint32_t slot, const vl_progress *now,
                              vl_id id, supports *found)
{
    const vl_entity *body = vl_entity_at(world, id.index);
    const uint32_t entity = vl_projectile_entity(world, slot);
    const vl_archetype *archetype = vl_entity_at(world, entity)->archetype;
    const vl_properties *properties = &body->archetype->properties, *own = &archetype->properties;
    if (vl_properties_is_sensor(properties) || !vl_entities_meet(world, entity, id.index))
        return false;
    vl_segment still;
    const vl_segment *segment = vl_path_segment(vl_body_path(world, body->slot, &still), now->time);
    const vl_pose pose = vl_segment_pose(segment, now->time);
    const vl_arc centre = vl_arc_from(&segment->centre, now->time - segment->begin);
    const vl_vec3 rim_velocity = vl_cross(segment->spin, vl_sub(now->position, centre.position));
    const vl_material material = vl_world_mix(world, own, properties);
    support_search s = {
        .found = found,
        .body = {.velocity = vl_add(centre.velocity, rim_velocity),
                 .acceleration = vl_add(centre.acceleration, vl_cross(segment->spin, rim_velocity)),
                 .spin = segment->spin,
                 .friction = material.friction + material.rolling_resistance,
                 .body = body->slot,
                 .gives = gives_to(world, body->slot, archetype->mass)},
        .local = vl_to_local(pose, now->position),
        .velocity = now->velocity,
        .rotation = pose.rotation,
        .properties = properties,
        .radius = own->shape.radius,
    };
    const vl_aabb around = vl_aabb_grown((vl_aabb){s.local, s.local}, s.radius + VL_PART_GAP);
    vl_parts_in_box(&properties->shape, around, add_part_support, &s);
    return s.near;
}

/// Adds the supports of all that the shot touches, but for what it hits. True if it touches that.
static bool find_other_supports(const vl_world *world, const vl_shot_event *event, supports *all)
{
    const vl_extras *extras = vl_extras_of(world, event->slot);
    bool touches = false;
    for (uint32_t i = 0; i < extras->overlaps.count; i++) {
        const vl_shot_overlap overlap = extras->overlaps.items[i];
        if (overlap.kind != VL_TOUCHING || !vl_entity_alive(world, overlap.other)) continue;
        if (overlap.other.index == event->cast.other)
            touches = true;
        else
            add_body_supports(world, event->slot, &event->at, overlap.other, all);
    }
    return touches;
}

/// The support that most opposes the hit, if a dynamic body is among those that squeeze the shot.
static const support *find_squeeze(const vl_world *world, const vl_shot_event *event,
                                   const supports *all)
{
    const support *opposite = NULL;
    double least = OPPOSED;
    bool dynamic = vl_body_at(world, event->cast.body)->motion == VL_DYNAMIC;
    for (const support *s = all->items; s < all->items + all->count; s++) {
        dynamic |= vl_body_at(world, s->body)->motion == VL_DYNAMIC;
        const double cosine = vl_dot(s->normal, event->cast.hit.normal);
        if (cosine < least) opposite = s, least = cosine;
    }
    return dynamic ? opposite : NULL;
}

// A run of inelastic impacts would lose energy at each. Elastic ones lose none, and stand for a
// steady push as long as their hops are low. One of height d at an acceleration a begins at a speed
// of sqrt(2 a d).
vl_pressing vl_pressing_at(const vl_world *world, const vl_shot_event *event, vl_vec3 point,
                           vl_vec3 slip)
{
    supports all = {.count = 0};
    const bool touches = find_other_supports(world, event, &all);
    const support *opposite = find_squeeze(world, event, &all);
    vl_pressing pressing = {0};
    for (const support *s = all.items; opposite && s < all.items + all.count; s++)
        if (pressing.count < VL_MAX_BACKINGS)
            pressing.backings[pressing.count++] = (vl_backing){s->body, s->normal, s->friction};

    const vl_archetype *archetype = vl_entity_at(world, event->entity)->archetype;
    if (!touches || !(opposite || gives_to(world, event->cast.body, archetype->mass)))
        return pressing;
    const vl_vec3 normal = event->cast.hit.normal;
    const vl_vec3 surface = vl_body_acceleration_at(world, event->cast.body, point);
    if (!opposite && vl_length(vl_reject(slip, normal)) <= FELT_SPEED &&
        vl_dot(surface, normal) <= FELT_ACCELERATION)
        return pressing;
    const vl_vec3 own = opposite
                            ? vl_body_acceleration_at(world, opposite->body, point)
                            : vl_scale(world->air.gravity, archetype->properties.gravity_scale);
    // They rise as they grow many, short of a gap that would end the touch.
    const double height = HOVER * vl_min(1 + event->at.segments / 32.0, 8);
    pressing.hop = sqrt(2 * height * vl_max(vl_dot(vl_sub(surface, own), normal), 0));
    return pressing;
}

/// Two supports that nearly face each other undo one another's work, so they are solved together.
static void project_on_crease(const supports *all, const double *least, int i, int j, vl_vec3 *v,
                              double *pushes)
{
    const vl_vec3 a = all->items[i].normal, b = all->items[j].normal;
    const double cosine = vl_dot(a, b), sine_square = 1 - cosine * cosine;
    if (cosine > -0.5 || sine_square < NARROWEST * NARROWEST) return;
    const double short_a = least[i] - vl_dot(*v, a), short_b = least[j] - vl_dot(*v, b);
    const double more_a = (short_a - cosine * short_b) / sine_square;
    const double more_b = (short_b - cosine * short_a) / sine_square;
    if (pushes[i] + more_a < 0 || pushes[j] + more_b < 0) return;
    pushes[i] += more_a;
    pushes[j] += more_b;
    *v = vl_add_scaled(vl_add_scaled(*v, a, more_a), b, more_b);
}

/// The vector nearest to `v` that has at least `least[i]` along each support's normal, by projected
/// Gauss-Seidel. `pushes` gets how much each support added. False if they cannot all be met.
static bool project(const supports *all, const double *least, vl_vec3 *v, double *pushes)
{
    for (int i = 0; i < all->count; i++)
        pushes[i] = 0;
    for (int round = 0; round < ITERATIONS; round++) {
        double worst = 0;
        for (int i = 0; i < all->count; i++) {
            const vl_vec3 normal = all->items[i].normal;
            const double more = vl_max(least[i] - vl_dot(*v, normal), -pushes[i]);
            pushes[i] += more;
            *v = vl_add_scaled(*v, normal, more);
            worst = vl_max(worst, fabs(more));
        }
        if (worst <= 1e-13 * (1 + vl_length(*v))) return true;
        for (int i = 0; i < all->count; i++)
            for (int j = 0; j < i; j++)
                project_on_crease(all, least, i, j, v, pushes);
    }
    return false;
}

/// Takes away the velocity into the supports: into all, or those that would not feel it.
static vl_vec3 settle_velocity(supports *all, vl_vec3 velocity, bool unfelt_only)
{
    double least[MAX_SUPPORTS] = {0}, pushes[MAX_SUPPORTS];
    for (int i = 0; i < all->count; i++) {
        const support *s = &all->items[i];
        least[i] = vl_dot(s->velocity, s->normal);
        if (unfelt_only && s->gives) least[i] = -INFINITY;
    }
    project(all, least, &velocity, pushes);
    for (int i = 0; i < all->count; i++) { // Or it would drift off too slowly ever to fall back.
        const double parting = vl_dot(velocity, all->items[i].normal) - least[i];
        if (parting > 0 && parting <= STILL)
            velocity = vl_add_scaled(velocity, all->items[i].normal, -parting);
    }
    return velocity;
}

static bool is_leaving(const support *s, vl_vec3 velocity)
{
    return vl_dot(vl_sub(velocity, s->velocity), s->normal) > STILL;
}

/// Coulomb friction against the support with the greatest load. May shorten the segment, to the
/// moment when the sliding stops.
static void apply_friction(const support *main, double max_friction, vl_arc *arc, double *duration)
{
    const vl_vec3 slip = vl_reject(vl_sub(arc->velocity, main->velocity), main->normal);
    const double speed = vl_length(slip);
    if (speed > vl_max(max_friction * SHORTEST_SEGMENT, STILL)) {
        const vl_vec3 along = vl_scale(slip, 1 / speed);
        arc->acceleration = vl_add_scaled(arc->acceleration, along, -max_friction);
        const double slowing = -vl_dot(vl_sub(arc->acceleration, main->acceleration), along);
        if (slowing > 0) *duration = vl_min(*duration, vl_max(speed / slowing, SHORTEST_SEGMENT));
        return;
    }
    const vl_vec3 pull = vl_reject(vl_sub(arc->acceleration, main->acceleration), main->normal);
    const double strength = vl_length(pull);
    if (strength <= max_friction) arc->velocity = vl_sub(arc->velocity, slip);
    if (strength > 0)
        arc->acceleration =
            vl_add_scaled(arc->acceleration, pull, -vl_min(max_friction / strength, 1));
}

static void apply_supports(const supports *all, vl_arc *arc, double *duration)
{
    double least[MAX_SUPPORTS] = {0}, loads[MAX_SUPPORTS];
    for (int i = 0; i < all->count; i++) {
        const support *s = &all->items[i];
        const vl_vec3 coriolis = vl_scale(vl_cross(s->spin, vl_sub(arc->velocity, s->velocity)), 2);
        least[i] = s->gives || is_leaving(s, arc->velocity)
                       ? -INFINITY
                       : vl_dot(vl_add(s->acceleration, coriolis), s->normal);
    }
    const vl_vec3 free = arc->acceleration;
    project(all, least, &arc->acceleration, loads);
    double max_friction = 0;
    int main = 0;
    for (int i = 0; i < all->count; i++) {
        max_friction += all->items[i].friction * loads[i];
        if (loads[i] > loads[main]) main = i;
    }
    if (max_friction > 0) apply_friction(&all->items[main], max_friction, arc, duration);
    // The surface's push turns with the surface.
    arc->jerk = vl_cross(all->items[main].spin, vl_sub(arc->acceleration, free));
}

/// The velocity that brings the shot to its hover by the end of the segment, unless it is wedged.
static vl_vec3 hover_velocity(const supports *all, vl_vec3 own, double duration)
{
    double least[MAX_SUPPORTS] = {0}, pushes[MAX_SUPPORTS];
    for (int i = 0; i < all->count; i++) {
        const support *s = &all->items[i];
        const double hop = s->gives ? vl_dot(vl_sub(own, s->velocity), s->normal) : 0;
        least[i] = vl_clamp((HOVER - s->gap) / duration - vl_max(hop, 0), 0, ESCAPE_SPEED);
    }
    vl_vec3 velocity = VL_ZERO;
    return project(all, least, &velocity, pushes) ? velocity : VL_ZERO;
}

static double longest_segment(const supports *all, vl_vec3 velocity)
{
    double longest = INFINITY;
    for (int i = 0; i < all->count; i++) {
        const support *s = &all->items[i];
        if (vl_distance(velocity, s->velocity) > STILL) longest = vl_min(longest, LONGEST_SLIDE);
        longest = vl_min(longest, MAX_TURN / vl_length(s->spin));
    }
    return vl_max(longest, SHORTEST_SEGMENT);
}

void vl_plan_slide(const vl_world *world, vl_shot *shot)
{
    vl_extras *extras = shot->extras;
    supports all = {.count = 0};
    for (uint32_t i = extras->overlaps.count; i-- > 0;) {
        const vl_shot_overlap overlap = extras->overlaps.items[i];
        if (overlap.kind == VL_TOUCHING &&
            !add_body_supports(world, shot->slot, &shot->now, overlap.other, &all))
            vl_remove_overlap(extras, i);
    }
    vl_planned_segment *segment = &shot->segment;
    const vl_progress *now = &shot->now;
    const double planned = segment->sweep.end - now->time;
    if (all.count == 0 || !(planned > 0)) return;

    vl_arc arc = {
        .position = now->position,
        .velocity = settle_velocity(&all, now->velocity, true),
        .acceleration = vl_scale(vl_sub(segment->after.velocity, now->velocity), 1 / planned),
    };
    double duration = vl_min(planned, longest_segment(&all, arc.velocity));
    apply_supports(&all, &arc, &duration);
    if (duration < planned * (1 - 1e-9)) segment->sweep.end = now->time + duration;

    segment->after.velocity = vl_arc_velocity(&arc, duration);
    segment->after.spin = vl_lerp(extras->spin, segment->after.spin, duration / planned);
    segment->bias = hover_velocity(&all, arc.velocity, vl_max(duration, SHORTEST_SEGMENT));
    // An impact may find the two parting where the body's path, which has only means, does not.
    if (now->stalls > 0)
        segment->bias =
            vl_add(segment->bias, vl_sub(settle_velocity(&all, arc.velocity, false), arc.velocity));
    arc.velocity = vl_add(arc.velocity, segment->bias);
    // Rounding alone must not keep it creeping, or it would never count as resting.
    if (vl_longest_side(arc.velocity) + vl_longest_side(arc.acceleration) * duration < ROUNDING &&
        vl_longest_side(segment->bias) < ROUNDING) {
        arc = (vl_arc){.position = now->position};
        segment->after.velocity = segment->bias = VL_ZERO;
    }
    segment->after.position = vl_arc_position(&arc, segment->sweep.end - now->time);
    segment->sweep.arc = arc;
}
