// Decides which of an island's points of contact are left to CCD.
#include "world/bodies/approach.h"
#include "world/bodies/narrow_phase.h"
#include "world/islands/stages.h"

// A compound that is already in touch is judged where this manifold is: the foot of a falling tree
// is slow.
static double passing_speed(const vl_island *island, const vl_island_pair *pair,
                            const vl_island_manifold *m)
{
    const vl_island_body *a = vl_pair_body(island, pair, 0), *b = vl_pair_body(island, pair, 1);
    const double whole =
        vl_max(vl_surface_speed(a->body, &a->start), vl_surface_speed(b->body, &b->start));
    if (!pair->touching || vl_shape_is_convex(&a->body->shape)) return whole;
    double speed = 0;
    for (const vl_island_point *p = m->points; p < m->points + m->count; p++) {
        const vl_vec3 point = vl_add(a->start.centre, p->arms[0]);
        speed = vl_max(
            speed, vl_distance(vl_velocity_at(&a->start, point), vl_velocity_at(&b->start, point)));
    }
    return vl_min(whole, speed);
}

// As vl_contact_is_swept(), but a manifold that has been resting stays with the island however fast
// it moves, and one point of it may bounce while the others rest.
void vl_choose_points(const vl_island *island, vl_island_pair *pair, vl_island_manifold *m)
{
    const vl_world *world = island->world;
    const vl_island_body *a = vl_pair_body(island, pair, 0), *b = vl_pair_body(island, pair, 1);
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
    const double travel = passing_speed(island, pair, m) * ahead;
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

// The share of the substep at which the first point that is left to CCD arrives, or INFINITY.
static double first_swept_arrival(const vl_island *island)
{
    double first = INFINITY;
    for (const vl_island_pair *pair = island->pairs.items;
         pair < island->pairs.items + island->pairs.count; pair++) {
        const vl_island_manifold *all = &island->end_manifolds.items[pair->end.first];
        for (const vl_island_manifold *m = all; pair->needs_ccd && m < all + pair->end.count; m++) {
            for (const vl_island_point *p = m->points; p < m->points + m->count; p++) {
                if (p->solved || m->buried || p->gap >= 0) continue;
                const double gap = vl_start_gap(island, pair, m, p);
                if (gap > 0) first = vl_min(first, gap / (gap - p->gap));
            }
        }
    }
    return first;
}

// Points that land together, as along an edge, are one impact. If CCD has one of them, it would
// find the bodies halfway through an impact on the others alone. So it gets those too.
static void join_swept_impact(vl_island *island, vl_island_pair *pair, double arrival)
{
    vl_island_manifold *all = &island->end_manifolds.items[pair->end.first];
    for (vl_island_manifold *m = all; m < all + pair->end.count; m++) {
        for (vl_island_point *p = m->points; p < m->points + m->count; p++) {
            const double gap = vl_start_gap(island, pair, m, p), closed = gap - p->gap;
            if (!p->solved || p->force > 0 || closed < VL_JOLT_SPEED * island->h ||
                gap - closed * arrival < -VL_PART_GAP)
                continue;
            p->solved = false;
            pair->needs_ccd = true;
        }
    }
}

void vl_join_swept_impacts(vl_island *island)
{
    const double arrival = island->in_crowd ? INFINITY : first_swept_arrival(island);
    for (uint32_t i = 0; arrival < INFINITY && i < island->pairs.count; i++)
        join_swept_impact(island, &island->pairs.items[i], arrival);
}
