// An island's manifolds: finds them where each substep ends, matches them with those of its start,
// and decides which of their points are left to CCD.
#include "world/bodies/approach.h"
#include "world/bodies/narrow_phase.h"
#include "world/islands/stages.h"

// These two are in min extents of the smaller body.
static const double SPARE_MARGIN = 0.04;
static const double MAX_DRIFT = 0.002; // For a manifold to be kept, and followed to first order.

// What a contact that ends within a substep would have given in it matters if it is over this, m/s,
// plus a share of the pair's speed.
static const double LOST_SPEED = 0.005, LOST_SHARE = 0.001;

static const double SWUNG = 0.999; // The cosine between one normal and the next.

typedef struct manifold_range {
    const vl_island_manifold *first;
    uint32_t count;
} manifold_range;

static const vl_island_body *body_of(const vl_island *island, const vl_island_pair *pair,
                                     unsigned side)
{
    return vl_island_body_at(island, pair->bodies[side]);
}

void vl_island_add_pair(vl_island *island, uint32_t owner, vl_contact *contact, bool touching)
{
    const vl_world *world = island->world;
    const vl_body *a = vl_body_at(world, contact->bodies[0]);
    const vl_body *b = vl_body_at(world, contact->bodies[1]);
    const vl_material material =
        vl_world_mix(world, &a->archetype->properties, &b->archetype->properties);
    const vl_island_pair pair = {
        .contact = contact,
        .bodies = {vl_island_reach_body(island, a->slot), vl_island_reach_body(island, b->slot)},
        .material = material,
        .min_extent =
            b->motion == VL_DYNAMIC ? vl_min(a->min_extent, b->min_extent) : a->min_extent,
        .rolling_radius =
            material.rolling_resistance * vl_max(a->rolling_radius, b->rolling_radius),
        .max_force = INFINITY,
        .owner = owner,
        .touching = touching,
        .notice = VL_NONE,
        .cache = contact->cache,
        .end.clearance = -INFINITY};
    *vl_array_push(island->arena, &island->pairs) = pair;
}

static const vl_island_manifold *most_alike(const vl_island_manifold *manifold, manifold_range all)
{
    const vl_island_manifold *match = NULL;
    double best = VL_SAME_SURFACE;
    for (uint32_t i = 0; i < all.count; i++) {
        const double likeness = vl_dot(manifold->normal, all.first[i].normal) +
                                (manifold->part == all.first[i].part ? 1e-3 : 0);
        if (likeness > best) match = &all.first[i];
        best = vl_max(best, likeness);
    }
    return match;
}

// A gap counts for more than a step aside.
static unsigned nearest_point(const vl_island_manifold *manifold, vl_vec3 arm, double gap_weight)
{
    unsigned nearest = 0;
    double least = INFINITY;
    for (unsigned i = 0; i < manifold->count && manifold->count > 1; i++) {
        const vl_island_point *point = &manifold->points[i];
        const double distance = vl_distance(point->arms[0], arm) + gap_weight * point->gap;
        if (distance < least) nearest = i;
        least = vl_min(least, distance);
    }
    return nearest;
}

void vl_pass_on_forces(const vl_island_manifold *old, vl_island_manifold *all, uint32_t count)
{
    const vl_island_manifold *match = most_alike(old, (manifold_range){all, count});
    if (!match) return;
    vl_island_manifold *heir = &all[match - all];
    for (const vl_island_point *p = old->points; p < old->points + old->count; p++)
        if (p->force > 0) heir->points[nearest_point(heir, p->arms[0], 10)].force += p->force;
    heir->sliding = vl_add(heir->sliding, old->sliding);
    heir->rolling = vl_add(heir->rolling, old->rolling);
    heir->twisting += old->twisting;
    heir->spinning += old->spinning;
    heir->impulse += old->impulse;
}

static bool is_resting(const vl_island_manifold *manifold)
{
    for (unsigned i = 0; i < manifold->count; i++)
        if (manifold->points[i].solved && manifold->points[i].gap <= VL_PART_GAP) return true;
    return false;
}

// A point that is further than `reach` from any at the start is new, and keeps its end's arms.
static void find_middle(vl_island_manifold *manifold, manifold_range start, double reach)
{
    const vl_island_manifold *old = most_alike(manifold, start);
    if (!old) return;
    manifold->continuing = is_resting(old);
    manifold->middle_normal = vl_direction_or(vl_add(manifold->normal, old->normal), old->normal);
    for (vl_island_point *p = manifold->points; p < manifold->points + manifold->count; p++) {
        const vl_island_point *was = &old->points[nearest_point(old, p->arms[0], 0)];
        if (vl_distance(was->arms[0], p->arms[0]) > reach) continue;
        for (unsigned side = 0; side < 2; side++)
            p->middle_arms[side] = vl_lerp(was->arms[side], p->arms[side], 0.5);
    }
}

static void fill(vl_island_manifold *manifold, const vl_part_manifold *found,
                 const vl_body_state states[2])
{
    const vl_vec3 normal = found->manifold.normal;
    *manifold = (vl_island_manifold){normal, normal, .count = found->manifold.count,
                                     .part = found->parts[1]};
    for (unsigned i = 0; i < manifold->count; i++) {
        const vl_manifold_point *from = &found->manifold.points[i];
        vl_island_point *point = &manifold->points[i];
        point->separation = point->gap = from->separation;
        for (unsigned side = 0; side < 2; side++)
            point->arms[side] = point->middle_arms[side] =
                vl_add_scaled(vl_sub(from->position, states[side].centre), normal,
                              (side ? 0.5 : -0.5) * from->separation);
    }
}

// How fast one surface moves against the other, at most, by its straight and its turning part.
static double relative_speed(const vl_island *island, const vl_island_pair *pair, double *turning)
{
    const vl_island_body *a = body_of(island, pair, 0), *b = body_of(island, pair, 1);
    *turning = vl_turning_travel(a->body, a->start.rotation, a->mean_spin) +
               vl_turning_travel(b->body, b->start.rotation, b->mean_spin);
    return vl_distance(a->mean_velocity, b->mean_velocity);
}

// It holds all that could arrive in the next substep. What comes from further than a body's size is
// fast, and CCD finds it.
static double margin_of(const vl_island *island, const vl_island_pair *pair)
{
    double turning;
    const double h = island->horizon, speed = relative_speed(island, pair, &turning);
    const double fall = vl_length(island->world->air.gravity) * h * h;
    return vl_min(VL_PART_GAP + fall + speed * h, 2 * pair->min_extent + VL_PART_GAP / 2) +
           vl_min(turning * h, body_of(island, pair, 0)->body->max_extent / 4);
}

static void measure(vl_island *island, vl_island_pair *pair, double margin)
{
    const vl_body_state states[2] = {body_of(island, pair, 0)->end, body_of(island, pair, 1)->end};
    vl_part_manifolds found;
    vl_collide_bodies(island->world, pair->contact, &states[0], &states[1], margin, &pair->cache,
                      &found);
    const vl_pair_shape old = pair->end;
    vl_island_manifolds *all = &island->end_manifolds;
    pair->end = (vl_pair_shape){
        all->count,
        found.count,
        {{states[0].centre, states[0].rotation}, {states[1].centre, states[1].rotation}},
        found.clearance};
    if (found.count == 0) return;
    vl_array_resize(island->arena, all, pair->end.first + found.count);

    double turning;
    const double speed = relative_speed(island, pair, &turning);
    const double reach = 1.5 * (speed + turning) * island->h + vl_pair_slop(pair);
    vl_island_manifold *made = &all->items[pair->end.first];
    for (unsigned i = 0; i < found.count; i++) {
        fill(&made[i], &found.items[i], states);
        if (pair->start.count == 0) continue;
        find_middle(
            &made[i],
            (manifold_range){&island->start_manifolds.items[pair->start.first], pair->start.count},
            reach);
    }
    for (uint32_t i = 0; i < old.count; i++)
        vl_pass_on_forces(&all->items[old.first + i], made, found.count);
}

// Keeps the manifolds if the two have hardly moved since those were found.
static bool recycle(const vl_island *island, const vl_island_pair *pair, double margin)
{
    vl_vec3 shifts[2], turns[2];
    double drift = 0;
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *body = body_of(island, pair, side);
        const vl_pose *then = &pair->end.poses[side];
        const vl_quat q = vl_quat_mul(body->end.rotation, vl_quat_inverse(then->rotation));
        shifts[side] = vl_sub(body->end.centre, then->position);
        turns[side] = body->body->angular_extent > 0
                          ? vl_scale((vl_vec3){q.x, q.y, q.z}, q.w < 0 ? -2 : 2)
                          : VL_ZERO;
        drift += vl_turning_travel(body->body, then->rotation, turns[side]);
    }
    drift += vl_distance(shifts[0], shifts[1]);
    if (pair->end.clearance - drift < margin ||
        (pair->end.count > 0 && drift > MAX_DRIFT * pair->min_extent))
        return false;
    for (uint32_t i = 0; i < pair->end.count; i++) {
        vl_island_manifold *m = &island->end_manifolds.items[pair->end.first + i];
        // A full one may lack corners that are as near, and those would sink unseen.
        if (m->count == VL_MAX_MANIFOLD_POINTS && drift > VL_CONTACT_SLOP / 4) return false;
        for (vl_island_point *p = m->points; p < m->points + m->count; p++)
            p->gap = p->separation + vl_opening_speed(m->normal, p->arms, shifts, turns);
    }
    return true;
}

// As vl_contact_is_swept(), but a manifold that has been resting stays with the island however fast
// it moves, and one point of it may bounce while the others rest.
static void choose_points(const vl_island *island, vl_island_pair *pair, vl_island_manifold *m)
{
    const vl_world *world = island->world;
    const vl_island_body *a = body_of(island, pair, 0), *b = body_of(island, pair, 1);
    const vl_vec3 velocities[2] = {a->start.velocity, b->start.velocity};
    const vl_vec3 spins[2] = {a->start.spin, b->start.spin};
    const double fall = vl_length(world->air.gravity) * island->h;
    bool arrived = false, settled = true;
    double sinking = -INFINITY;
    for (vl_island_point *p = m->points; p < m->points + m->count; p++) {
        const double closing =
            -vl_opening_speed(m->middle_normal, p->middle_arms, velocities, spins);
        const double gap = vl_start_gap(island, pair, m, p);
        const bool near = gap <= VL_TOUCH_GAP;
        p->solved = pair->material.restitution == 0 || (p->force > 0 && island->h > 0) ||
                    closing + (near ? 0 : fall) <= vl_bounce_threshold(world);
        pair->needs_ccd |= !p->solved;
        arrived |= near;
        settled &= !near || closing * world->dt <= VL_PART_GAP;
        sinking = vl_max(sinking, closing * world->dt - gap);
    }
    // Each sweep that finds an impact has the island solved again, which a crowd cannot afford.
    const double ahead = island->in_crowd ? island->horizon / 2 : world->dt;
    const double travel =
        vl_max(vl_surface_speed(a->body, &a->start), vl_surface_speed(b->body, &b->start)) * ahead;
    settled |= !a->body->continuous || !b->body->continuous;
    const bool begins = !pair->touching && !arrived && sinking > 0 && a->body->continuous &&
                        b->body->continuous && island->bodies.count <= VL_EXACT_BODIES &&
                        !vl_is_in_pile(a->body) && !vl_is_in_pile(b->body);
    if (begins || (!(m->continuing && pair->touching) && vl_is_fast(travel, pair->min_extent) &&
                   !(arrived && settled))) {
        for (unsigned i = 0; i < m->count; i++)
            m->points[i].solved = false;
        pair->needs_ccd = true;
    } else if (b->body->motion == VL_KINEMATIC && sinking >= VL_TOUCH_GAP && !pair->crush_checked) {
        pair->max_force = vl_crushing_force(world, a->slot, vl_neg(m->normal));
        pair->crush_checked = true;
    }
}

static bool is_buried(const vl_island *island, const vl_island_pair *pair,
                      const vl_island_manifold *manifold, const vl_island_manifold *floor)
{
    if (manifold->part == VL_NONE) return false;
    vl_seam_floor plane = {
        floor->normal, vl_dot(floor->points[0].arms[0], floor->normal) + floor->points[0].gap, 0};
    for (unsigned i = 0; i < floor->count; i++)
        plane.sunk = vl_max(plane.sunk, -floor->points[i].gap);
    vl_vec3 arms[VL_MAX_MANIFOLD_POINTS];
    for (unsigned i = 0; i < manifold->count; i++)
        arms[i] = vl_add_scaled(manifold->points[i].arms[0], manifold->normal,
                                manifold->points[i].gap / 2);
    const vl_island_body *other = body_of(island, pair, 1);
    const vl_part part = vl_part_at(&other->body->shape, manifold->part);
    const vl_solid solid = vl_solid_of_part(&part, vl_start_pose(other->body, &other->end));
    return vl_is_buried(&plane, manifold->normal, arms, manifold->count, &solid,
                        body_of(island, pair, 0)->end.centre);
}

static bool is_against_fixed(const vl_island *island, const vl_island_pair *pair)
{
    return body_of(island, pair, 1)->body->motion != VL_DYNAMIC;
}

// The pairs of one owner lie together.
static void smooth_seams(const vl_island *island, const vl_island_pair *pair, vl_island_manifold *m)
{
    const vl_shape_type type = body_of(island, pair, 1)->body->shape.type;
    if (!is_against_fixed(island, pair) || type == VL_MESH || type == VL_HEIGHTFIELD) return;
    const vl_island_pair *other = pair, *end = island->pairs.items + island->pairs.count;
    while (other > island->pairs.items && other[-1].owner == pair->owner)
        other--;
    for (; other < end && other->owner == pair->owner; other++) {
        for (uint32_t i = 0; i < other->end.count && is_against_fixed(island, other); i++) {
            const vl_island_manifold *floor = &island->end_manifolds.items[other->end.first + i];
            if (floor == m || floor->buried || !is_buried(island, pair, m, floor)) continue;
            m->buried = true;
            for (unsigned k = 0; k < m->count; k++)
                m->points[k].solved = false;
            return;
        }
    }
}

bool vl_place_contacts(vl_island *island)
{
    vl_island_pair *first = island->pairs.items;
    for (vl_island_pair *pair = first; pair < first + island->pairs.count; pair++) {
        const double margin = margin_of(island, pair);
        if (recycle(island, pair, margin)) continue;
        measure(island, pair, margin + SPARE_MARGIN * vl_min(pair->min_extent, 0.5));
        pair->chosen = false;
    }
    bool deep = false;
    for (vl_island_pair *pair = first; pair < first + island->pairs.count; pair++) {
        for (uint32_t i = 0; i < pair->end.count; i++) {
            vl_island_manifold *m = &island->end_manifolds.items[pair->end.first + i];
            if (!pair->chosen) {
                m->continuing |= island->h == 0 && vl_least_gap(m) <= VL_PART_GAP;
                m->buried = false;
                smooth_seams(island, pair, m);
                if (!m->buried) choose_points(island, pair, m);
            }
            for (const vl_island_point *p = m->points; p < m->points + m->count; p++)
                deep |= p->solved && p->gap < -vl_pair_slop(pair) && pair->max_force == INFINITY;
        }
        pair->chosen = true;
    }
    return deep;
}

// Past an edge a body is still near, but the normal swings round as the gap opens.
static bool goes_on(const vl_island *island, const vl_island_pair *pair,
                    const vl_island_manifold *m)
{
    if (pair->end.count == 0) return false;
    const vl_island_manifold *next = most_alike(
        m, (manifold_range){&island->end_manifolds.items[pair->end.first], pair->end.count});
    return next && (vl_dot(next->normal, m->normal) > SWUNG ||
                    vl_least_gap(next) <= vl_pair_slop(pair) / 4);
}

bool vl_loses_contact(const vl_island *island)
{
    for (const vl_island_pair *pair = island->pairs.items;
         pair < island->pairs.items + island->pairs.count; pair++) {
        const double inverse_mass = body_of(island, pair, 0)->body->inverse_mass +
                                    body_of(island, pair, 1)->body->inverse_mass;
        for (uint32_t i = 0; i < pair->start.count; i++) {
            const vl_island_manifold *m = &island->start_manifolds.items[pair->start.first + i];
            double turning;
            if (goes_on(island, pair, m)) continue;
            const double speed = relative_speed(island, pair, &turning);
            if (vl_manifold_force(m) * inverse_mass * island->h > LOST_SHARE * speed + LOST_SPEED)
                return true;
        }
    }
    return false;
}

void vl_begin_contacts(vl_island *island)
{
    island->end_manifolds.count = 0;
    for (uint32_t i = 0; i < island->pairs.count; i++) {
        vl_island_pair *pair = &island->pairs.items[i];
        pair->end = pair->start;
        pair->end.first = island->end_manifolds.count;
        pair->chosen = false;
        for (uint32_t k = 0; k < pair->start.count; k++) {
            vl_island_manifold *m = vl_array_push(island->arena, &island->end_manifolds);
            *m = island->start_manifolds.items[pair->start.first + k];
            m->continuing = is_resting(m);
            m->middle_normal = m->normal;
            for (vl_island_point *p = m->points; p < m->points + m->count; p++)
                for (unsigned side = 0; side < 2; side++)
                    p->middle_arms[side] = p->arms[side];
        }
    }
}
