// An island's manifolds: finds them where each substep ends, and matches them with those of its
// start.
#include "world/bodies/narrow_phase.h"
#include "world/islands/stages.h"

// These two are in min extents of the smaller body.
static const double SPARE_MARGIN = 0.04;
static const double MAX_DRIFT = 0.002; // For a manifold to be kept, and followed to first order.

// m/s. On a turntable, friction whose arms are out by d creeps at half of d times the spin.
static const double MAX_CREEP = 1e-6;

// What a contact that ends within a substep would have given in it matters if it is over this, m/s,
// plus a share of the pair's speed.
static const double LOST_SPEED = 0.005, LOST_SHARE = 0.0001;

// Cosines between one normal and the next: of 0.06, 0.045 and 0.005 rad.
static const double BENT = 0.998, SWUNG = 0.999, UNSWUNG = 0.99999;

typedef struct manifold_range {
    const vl_island_manifold *first;
    uint32_t count;
} manifold_range;

void vl_island_add_pair(vl_island *island, vl_contact *contact, bool touching)
{
    const vl_world *world = island->world;
    const vl_body *a = vl_body_at(world, contact->bodies[0]);
    const vl_body *b = vl_body_at(world, contact->bodies[1]);
    const vl_material material =
        vl_world_mix(world, &a->archetype->properties, &b->archetype->properties);
    vl_island_pair pair = {
        .contact = contact,
        .bodies = {vl_island_reach_body(island, a->slot), vl_island_reach_body(island, b->slot)},
        .material = material,
        .min_extent =
            b->motion == VL_DYNAMIC ? vl_min(a->min_extent, b->min_extent) : a->min_extent,
        .rolling_radius =
            material.rolling_resistance * vl_max(a->rolling_radius, b->rolling_radius),
        .max_force = INFINITY,
        .touching = touching,
        .notice = VL_NONE,
        .cache = contact->cache,
        .start.clearance = -INFINITY,
        .end.clearance = -INFINITY};
    for (unsigned side = 0; side < 2; side++) {
        vl_island_body *body = vl_island_body_at(island, pair.bodies[side]);
        pair.next[side] = body->first_pair;
        if (body->role != VL_BODY_FIXED) body->first_pair = 2 * island->pairs.count + side;
    }
    *vl_array_push(island->arena, &island->pairs) = pair;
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

// From 0 towards 1: how far the one's deepest point is from any of the other's.
static double remoteness(const vl_island_manifold *manifold, const vl_island_manifold *other)
{
    const vl_island_point *deepest = manifold->points;
    for (const vl_island_point *p = deepest; p < manifold->points + manifold->count; p++)
        if (p->gap < deepest->gap) deepest = p;
    const vl_vec3 arm = deepest->arms[0];
    const double distance = vl_distance(arm, other->points[nearest_point(other, arm, 0)].arms[0]);
    return distance / (distance + vl_length(arm) + VL_MIN_SIZE);
}

// By normal and part, and then by place, since a compound may have several on one floor.
static const vl_island_manifold *most_alike(const vl_island_manifold *manifold, manifold_range all)
{
    const vl_island_manifold *match = NULL;
    double best = VL_SAME_SURFACE;
    for (const vl_island_manifold *m = all.first; m < all.first + all.count; m++) {
        if (m->buried) continue;
        double likeness = vl_dot(manifold->normal, m->normal) + (manifold->part == m->part) * 1e-3;
        if (all.count > 1 && likeness > best) likeness -= remoteness(manifold, m) * 1e-4;
        if (likeness > best) match = m;
        best = vl_max(best, likeness);
    }
    return match;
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

// A point that is further than `reach` from any at the start is new. It is taken to have been
// carried round by the turn that both bodies have made, which `back` undoes.
static void find_middle(vl_island_manifold *manifold, manifold_range start, double reach,
                        vl_quat back)
{
    const vl_island_manifold *old = most_alike(manifold, start);
    if (!old) return;
    for (uint32_t i = 0; i < start.count; i++)
        manifold->continuing |= is_resting(&start.first[i]) &&
                                vl_dot(manifold->normal, start.first[i].normal) > VL_SAME_SURFACE;
    manifold->middle_normal = vl_direction_or(vl_add(manifold->normal, old->normal), old->normal);
    for (vl_island_point *p = manifold->points; p < manifold->points + manifold->count; p++) {
        const vl_island_point *was = &old->points[nearest_point(old, p->arms[0], 0)];
        const bool is_new = vl_distance(was->arms[0], p->arms[0]) > reach;
        for (unsigned side = 0; side < 2; side++) {
            const vl_vec3 arm = p->arms[side];
            const vl_vec3 first = is_new ? vl_rotate(back, arm) : was->arms[side];
            p->middle_arms[side] = vl_lerp(first, arm, 0.5);
        }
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

// The lowest point of a rim runs round it as its axis precesses about the normal, which in a coin
// that has almost settled is far faster than it turns. Returns that point's speed, m/s.
static double follow_rim(const vl_island *island, const vl_island_pair *pair, unsigned side,
                         uint32_t part, vl_island_manifold *m)
{
    const vl_island_body *body = vl_pair_body(island, pair, side);
    const vl_shape *whole = &body->body->shape;
    if (whole->type != VL_CYLINDER && (whole->type != VL_COMPOUND || part == VL_NONE)) return 0;
    const vl_part found = vl_part_at(whole, part);
    if (found.shape->type != VL_CYLINDER) return 0;
    const vl_vec3 axis =
        vl_rotate(body->end.rotation, vl_rotate(found.pose.rotation, (vl_vec3){0, 1, 0}));
    const vl_vec3 spin = vl_sub(body->mean_spin, vl_pair_body(island, pair, !side)->mean_spin);
    const vl_vec3 across = vl_cross(m->normal, axis);
    const double flat = vl_pair_slop(pair) / found.shape->radius; // All of the rim then touches.
    const double rate =
        fabs(vl_dot(vl_cross(spin, axis), across)) / (vl_dot(across, across) + flat * flat);
    m->rim_rate = vl_max(m->rim_rate, rate);
    return rate * found.shape->radius;
}

// How fast one surface moves against the other, at most, by its straight and its turning part.
static double relative_speed(const vl_island *island, const vl_island_pair *pair, double *turning)
{
    const vl_island_body *a = vl_pair_body(island, pair, 0), *b = vl_pair_body(island, pair, 1);
    *turning = vl_turning_travel(a->body, a->start.rotation, a->mean_spin) +
               vl_turning_travel(b->body, b->start.rotation, b->mean_spin);
    return vl_distance(a->mean_velocity, b->mean_velocity);
}

// Zero unless the two turn alike, as on a turntable.
static vl_vec3 shared_spin(const vl_island *island, const vl_island_pair *pair)
{
    const vl_vec3 a = vl_pair_body(island, pair, 0)->mean_spin,
                  b = vl_pair_body(island, pair, 1)->mean_spin;
    return 10 * vl_distance(a, b) < vl_length(b) ? b : VL_ZERO;
}

bool vl_has_turntable(const vl_island *island)
{
    for (const vl_island_pair *p = island->pairs.items;
         p < island->pairs.items + island->pairs.count; p++)
        if (p->end.count > 0 && !vl_is_zero(shared_spin(island, p))) return true;
    return false;
}

static double still_margin(const vl_island *island)
{
    return VL_PART_GAP + vl_length(island->world->air.gravity) * island->horizon * island->horizon;
}

// It holds all that could arrive in the next substep. What comes from further than a body's size is
// fast, and CCD finds it.
static double margin_of(const vl_island *island, const vl_island_pair *pair)
{
    double turning;
    const double h = island->horizon, speed = relative_speed(island, pair, &turning);
    return vl_min(still_margin(island) + speed * h, 2 * pair->min_extent + VL_PART_GAP / 2) +
           vl_min(turning * h, vl_pair_body(island, pair, 0)->body->max_extent / 4);
}

static void measure(vl_island *island, vl_island_pair *pair, double needed)
{
    const double h = island->horizon, spare = SPARE_MARGIN * vl_min(pair->min_extent, 0.5);
    const vl_margin margin = {needed + spare, still_margin(island) + spare, h};
    vl_body_state states[2];
    for (unsigned side = 0; side < 2; side++) {
        const vl_island_body *body = vl_pair_body(island, pair, side);
        states[side] = (vl_body_state){body->end.centre, body->end.rotation, body->mean_velocity,
                                       body->mean_spin};
    }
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
    const vl_vec3 turn = vl_scale(shared_spin(island, pair), island->h);
    const vl_quat back = vl_is_zero(turn) ? VL_NO_ROTATION : vl_quat_spun(VL_NO_ROTATION, turn, -1);
    vl_island_manifold *made = &all->items[pair->end.first];
    for (unsigned i = 0; i < found.count; i++) {
        fill(&made[i], &found.items[i], states);
        double travel = speed + turning;
        for (unsigned side = 0; side < 2; side++)
            travel += follow_rim(island, pair, side, found.items[i].parts[side], &made[i]);
        if (pair->start.count == 0) continue;
        const double reach = 1.5 * travel * island->h + vl_pair_slop(pair);
        find_middle(
            &made[i],
            (manifold_range){&island->start_manifolds.items[pair->start.first], pair->start.count},
            reach, back);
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
        const vl_island_body *body = vl_pair_body(island, pair, side);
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
    if (pair->end.count > 0 && drift * vl_length(shared_spin(island, pair)) > MAX_CREEP)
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

// Points that hover are brought down before any drifts out of the skin, and loses its load.
static bool is_astray(const vl_island_pair *pair, const vl_island_point *point)
{
    return point->solved && pair->max_force == INFINITY &&
           (point->gap < -vl_pair_slop(pair) ||
            (vl_hovers(pair, point) && point->gap > vl_pair_skin(pair) / 2));
}

bool vl_place_contacts(vl_island *island)
{
    vl_island_pair *first = island->pairs.items;
    for (vl_island_pair *pair = first; pair < first + island->pairs.count; pair++) {
        const double margin = margin_of(island, pair);
        if (recycle(island, pair, margin)) continue;
        measure(island, pair, margin);
        pair->chosen = false;
    }
    bool astray = false;
    for (vl_island_pair *pair = first; pair < first + island->pairs.count; pair++) {
        for (uint32_t i = 0; i < pair->end.count; i++) {
            vl_island_manifold *m = &island->end_manifolds.items[pair->end.first + i];
            if (!pair->chosen) {
                m->continuing |= island->h == 0 && vl_least_gap(m) <= VL_PART_GAP;
                vl_smooth_seams(island, pair, m);
                if (!m->buried) vl_choose_points(island, pair, m);
            }
            for (const vl_island_point *p = m->points; p < m->points + m->count; p++)
                astray |= is_astray(pair, p) && !vl_pair_is_inner(island, pair);
        }
        pair->chosen = true;
    }
    vl_join_swept_impacts(island);
    return astray;
}

// Past an edge a body is still near, but the normal swings round, and the gap opens or the load
// goes. In a tight bend it swings round as the gap closes.
static bool goes_on(const vl_island_pair *pair, const vl_island_manifold *m,
                    const vl_island_manifold *next, bool solved)
{
    if (!next) return false;
    const double cosine = vl_dot(next->normal, m->normal);
    if (solved) return cosine > UNSWUNG || vl_manifold_force(next) > 0;
    return cosine > SWUNG || vl_least_gap(next) <= vl_pair_skin(pair);
}

static bool runs_into_bend(const vl_island_manifold *m, const vl_island_manifold *next)
{
    return next && is_resting(m) && vl_dot(next->normal, m->normal) < BENT &&
           vl_least_gap(next) < -VL_PART_GAP;
}

static bool changes(const vl_island *island, const vl_island_pair *pair,
                    const vl_island_manifold *m, bool solved)
{
    const vl_island_manifold *next =
        pair->end.count == 0
            ? NULL
            : most_alike(m, (manifold_range){&island->end_manifolds.items[pair->end.first],
                                             pair->end.count});
    if (!island->in_crowd && runs_into_bend(m, next)) return true;
    if (goes_on(pair, m, next, solved)) return false;
    double turning;
    return vl_manifold_force(m) * vl_pair_inverse_mass(island, pair) * island->h >
           LOST_SHARE * relative_speed(island, pair, &turning) + LOST_SPEED;
}

bool vl_contacts_change(const vl_island *island, bool solved)
{
    for (const vl_island_pair *pair = island->pairs.items;
         pair < island->pairs.items + island->pairs.count; pair++)
        for (uint32_t i = 0; i < pair->start.count; i++)
            if (changes(island, pair, &island->start_manifolds.items[pair->start.first + i],
                        solved))
                return true;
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
