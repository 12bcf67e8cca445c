#include "world/ccd/candidate_pair.h"

#include "geometry/sweep/fixed_axis.h"
#include "world/ccd/sensor_events.h"

enum { PRESSES_PER_DOUBLING = 16 };

// Lengths in metres, for vl_impact_rules. Small bodies get less, in proportion.
#define GRAZE 0.0002
#define SINK 0.0002
/// The most that resting in the floor adds to a graze.
#define MAX_SUNK 0.005
/// Of the min extent, how far two bodies that touch and do not bounce may sink in a step.
#define ALLOWANCE 0.25

// Whether two bodies that each travel that far can close fast enough.
static bool could_bounce(const vl_world *world, double travel)
{
    return 2 * travel > vl_bounce_threshold(world) * world->dt;
}

bool vl_starts_sweeps(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    if (body->ccd.needed) return true;
    if (body->segment_count == 0 || world->state->bodies->dynamic_count == 0) return false;
    const double travel = body->travel;
    const bool energetic = vl_is_fast(travel, world->state->bodies->smallest_extent) ||
                           (could_bounce(world, travel) && vl_may_be_bouncy(world));
    return energetic && body->continuous && !body->is_sensor;
}

// How far the solver has let the body sink into what it rests on. It must not catch on the next
// tile of the same floor.
static double sunk_depth(const vl_world *world, uint32_t slot)
{
    double depth = 0;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        if (vl_body_at(world, w.other)->motion == VL_DYNAMIC || !w.contact->touching) continue;
        const vl_contact_manifold *manifolds = vl_manifolds_of(w.contact);
        for (uint32_t i = 0; i < w.contact->manifold_count; i++)
            depth = vl_max(depth, -vl_row_min(manifolds[i].gaps));
    }
    return vl_min(depth, MAX_SUNK);
}

// A pair that keeps pressing, like a blade that carries a ball, sinks further between impacts.
static vl_impact_rules rules_for(const vl_world *world, vl_pair pair, bool touching, bool bouncy)
{
    const double min_extent = vl_pair_min_extent(world, pair);
    const vl_ccd_contact *ccd_contact = vl_ccd_contact_find(world, pair);
    const int doublings =
        ccd_contact ? (int)vl_min(ccd_contact->presses, 256) / PRESSES_PER_DOUBLING : 0;
    const bool fixed = vl_body_at(world, pair.b)->motion != VL_DYNAMIC;
    const bool gives = !bouncy || (!fixed && vl_ccd_is_busy(world));
    // A knot that has been struck keeps its path.
    const bool with_knot = !fixed && (vl_is_in_net(vl_body_at(world, pair.a)) ||
                                      vl_is_in_net(vl_body_at(world, pair.b)));
    const double allowance = with_knot ? VL_MAX_DEPTH_SHARE : (gives ? ALLOWANCE : 0);
    return (vl_impact_rules){
        .touching = touching,
        .part_gap = VL_PART_GAP,
        .graze = vl_min(GRAZE, min_extent / 8) + (fixed ? sunk_depth(world, pair.a) : 0),
        .sink = vl_min(vl_min(SINK, min_extent / 16) * (1 << doublings), min_extent / 8),
        .allowance = min_extent * allowance,
        .deepest = min_extent * VL_MAX_DEPTH_SHARE};
}

// Two dynamic bodies that lie deep in each other and have no contact were spawned in a crowd too
// dense for the solver. It separates them as space comes free.
static bool is_lost_in_crowd(const vl_world *world, vl_pair pair, const vl_impact *impact,
                             const vl_impact_rules *rules)
{
    return -impact->gap.distance > rules->deepest &&
           vl_body_at(world, pair.b)->motion == VL_DYNAMIC &&
           vl_contact_find(world, pair.a, pair.b) == VL_NONE;
}

static void add_event(const vl_ccd_query *s, vl_pair pair, vl_toi_event_kind kind,
                      const vl_impact *impact, double sink)
{
    *vl_array_push(s->arena, s->found) = (vl_toi_event){
        .kind = kind,
        .slots = {pair.a, pair.b},
        .versions = {vl_ccd_path_version(s->world, pair.a), vl_ccd_path_version(s->world, pair.b)},
        .impact = *impact,
        .sink = sink};
}

// The axis that last separated two convex bodies mostly goes on doing so.
static double earliest_at(const vl_ccd_query *s, const vl_moving_shape shapes[2],
                          const vl_contact *contact, double gap)
{
    const vl_moving_shape *a = &shapes[0], *b = &shapes[1];
    if (!contact || !vl_shape_is_convex(a->shape) || !vl_shape_is_convex(b->shape)) return s->time;
    const vl_vec3 axis = vl_direction_or(vl_cached_normal(&contact->cache), (vl_vec3){0, 1, 0});
    return vl_separated_until(a, b, axis, gap, s->time, s->world->dt);
}

// In a pile, or in a busy step, it does not matter just when such a pair parts.
static bool stays_shallow(const vl_ccd_query *s, vl_pair pair, const vl_moving_shape shapes[2],
                          const vl_contact *contact, double allowance)
{
    return allowance > 0 &&
           (vl_ccd_is_busy(s->world) || vl_is_in_pile(vl_body_at(s->world, pair.a))) &&
           earliest_at(s, shapes, contact, -allowance) == INFINITY;
}

static void sweep_pair(const vl_ccd_query *s, vl_pair pair, const vl_contact *contact,
                       bool touching, bool bouncy)
{
    vl_segment stills[2];
    const vl_moving_shape shapes[2] = {vl_moving_shape_of(s->world, pair.a, &stills[0]),
                                       vl_moving_shape_of(s->world, pair.b, &stills[1])};
    const double from = touching ? s->time : earliest_at(s, shapes, contact, 0);
    if (from == INFINITY) return;
    vl_impact_rules rules = rules_for(s->world, pair, touching, bouncy);
    if (touching && stays_shallow(s, pair, shapes, contact, rules.allowance)) return;
    // Where a solver has taken every point, slow parts are left to it as slow bodies are.
    if (s->first && !bouncy && contact && !contact->needs_ccd &&
        !vl_shape_is_convex(shapes[0].shape))
        rules.slowest = rules.allowance / s->world->dt;
    const vl_impact impact = vl_time_of_impact(&shapes[0], &shapes[1], from, s->world->dt, &rules);
    if (impact.kind != VL_NO_IMPACT && !is_lost_in_crowd(s->world, pair, &impact, &rules))
        add_event(s, pair, VL_EVENT_IMPACT, &impact, rules.sink);
    if (impact.parted < INFINITY) add_event(s, pair, VL_EVENT_SEPARATION, &impact, rules.sink);
}

// After an impact a knot would fly on alone, and open its joints. So where the solver has had its
// contact, a sweep only keeps it from passing through, as if the two touched from the start.
static bool is_solved_with_net(const vl_ccd_query *s, vl_pair pair, const vl_contact *contact)
{
    return s->first && contact && !contact->needs_ccd && contact->manifold_count > 0 &&
           (vl_is_in_net(vl_body_at(s->world, pair.a)) ||
            vl_is_in_net(vl_body_at(s->world, pair.b)));
}

static void sweep_cores(const vl_ccd_query *s, vl_pair pair, double travel)
{
    vl_segment stills[2];
    const vl_moving_shape a = vl_moving_shape_of(s->world, pair.a, &stills[0]);
    const vl_moving_shape b = vl_moving_shape_of(s->world, pair.b, &stills[1]);
    vl_impact_rules rules = rules_for(s->world, pair, true, false);
    rules.part_gap = 2 * travel;
    rules.allowance = rules.deepest;
    const vl_impact impact = vl_time_of_impact(&a, &b, s->time, s->world->dt, &rules);
    if (impact.kind != VL_NO_IMPACT) add_event(s, pair, VL_EVENT_IMPACT, &impact, rules.sink);
}

static void predict_impact(const vl_ccd_query *s, vl_pair pair, const vl_swept_bound *other,
                           const vl_contact *contact)
{
    const vl_world *world = s->world;
    const vl_ccd_contact *ccd_contact = vl_ccd_contact_find(world, pair);
    if ((ccd_contact && ccd_contact->crushing) || (contact && contact->passing)) return;
    const bool touching =
        ccd_contact ? s->time < ccd_contact->parted : contact && contact->touching;
    const bool needs_ccd = contact && contact->needs_ccd;
    const vl_body *a = vl_body_at(world, pair.a), *b = vl_body_at(world, pair.b);
    if (s->first && needs_ccd && (touching || !a->continuous || !b->continuous))
        add_event(s, pair, VL_EVENT_CONTACT, &(vl_impact){0}, 0);

    const double travel = vl_is_carried(a) && vl_is_carried(b)
                              ? vl_swept_bounds_slip(&s->bound, other)
                              : vl_max(s->bound.travel, other->travel);
    const double min_extent = vl_pair_min_extent(world, pair);
    const bool bouncy =
        vl_may_be_bouncy(world) &&
        vl_world_mix(world, &a->archetype->properties, &b->archetype->properties).restitution > 0;
    const bool energetic = bouncy && could_bounce(world, travel) && !(touching && s->first);
    // No solver has looked at what a new path comes near.
    const bool unseen = !s->first && !touching && !vl_is_in_pile(a) && !vl_is_in_pile(b);
    if (!needs_ccd && !energetic && !unseen && !vl_is_fast(travel, min_extent)) return;
    if (touching && !bouncy && vl_swept_bounds_slip(&s->bound, other) < min_extent * ALLOWANCE)
        return;
    if (!a->continuous || !b->continuous) return;
    if (is_solved_with_net(s, pair, contact)) {
        if (travel > 2 * min_extent) sweep_cores(s, pair, travel);
        return;
    }
    if (s->first && contact && !touching &&
        vl_swept_bounds_slip(&s->bound, other) < vl_contact_leeway(world, contact))
        return;
    sweep_pair(s, pair, contact, touching, bouncy);
}

// A fast body can leave its owner and be back within the step. A slow one is checked once a step.
static void predict_release(const vl_ccd_query *s, vl_pair pair)
{
    vl_segment stills[2];
    const vl_moving_shape a = vl_moving_shape_of(s->world, pair.a, &stills[0]);
    const vl_moving_shape b = vl_moving_shape_of(s->world, pair.b, &stills[1]);
    vl_impact release = {0};
    if (vl_time_of_separation(&a, &b, s->time, s->world->dt, &release.time, &release.gap))
        add_event(s, pair, VL_EVENT_RELEASE, &release, 0);
}

// The solver has shared out the momentum of a body and the net that it is in, to the end of the
// step. A new path for either would count some of that twice.
static bool is_caught(const vl_world *world, uint32_t slot, uint32_t net)
{
    const vl_body *body = vl_body_at(world, slot);
    return body->solver.constrained && body->solver.with_net &&
           vl_is_in_net(vl_body_at(world, net)) && vl_ccd_path_version(world, slot) == 0;
}

// Each follows a curve of its own between substeps, so a sweep might even find that they meet.
static bool move_as_one(const vl_world *world, uint32_t a, uint32_t b)
{
    const uint32_t *structures = world->ccd->structure_by_slot.items;
    return vl_body_at(world, a)->solver.welded && vl_body_at(world, b)->solver.welded &&
           structures[a] == structures[b];
}

void vl_ccd_sweep_candidate(const vl_ccd_query *s, uint32_t other, const vl_contact *contact)
{
    const vl_world *world = s->world;
    if (move_as_one(world, s->slot, other)) return;
    const vl_swept_bound bound = vl_query_bound_of(s, other);
    if (!vl_swept_bounds_meet(&s->bound, &bound)) return;
    if (!vl_is_movable(world, s->slot) && !vl_is_movable(world, other) &&
        !vl_may_change_carrier(world, s->slot, other) &&
        !vl_may_change_carrier(world, other, s->slot))
        return;
    if (is_caught(world, s->slot, other) || is_caught(world, other, s->slot)) return;
    const vl_pair pair = vl_pair_of(world, s->slot, other);
    const uint32_t index = contact ? VL_NONE : vl_contact_find(world, s->slot, other);
    if (index != VL_NONE) contact = vl_contact_at(world, index);
    if (contact || vl_bodies_collide(world, pair.a, pair.b))
        predict_impact(s, pair, &bound, contact);
    else if ((vl_is_leaving(world, pair.a, pair.b) || vl_is_leaving(world, pair.b, pair.a)) &&
             vl_is_fast(vl_max(s->bound.travel, bound.travel), vl_pair_min_extent(world, pair)))
        predict_release(s, pair);
}
