// Finds one body's candidates: among its contacts if it stays in its fat AABB, or else in the BVHs.
#include "world/ccd/ccd_query.h"

#include "world/ccd/sensor_events.h"

enum { NEIGHBOURS_AT_ONCE = 32, MANY_ESCAPED = 256 };

bool vl_sensors_are_few(const vl_world *world)
{
    return vl_sensor_count(world) * 8 < world->state->bodies->moving.count;
}

static bool seeks_crossings(const vl_world *world, uint32_t slot)
{
    const vl_body *body = vl_body_at(world, slot);
    if (vl_sensor_count(world) == 0) return false;
    return vl_sensors_are_few(world) ? body->is_sensor : body->moving;
}

// False if neither moves, or if the other's query covers the pair.
static bool checks_crossing(const vl_ccd_query *s, uint32_t other)
{
    if (!s->first) return true;
    const bool moves = vl_body_at(s->world, s->slot)->moving || vl_body_at(s->world, other)->moving;
    return moves && !(other < s->slot && seeks_crossings(s->world, other));
}

// One that is unswept will make its own query.
static bool is_passed_over(const vl_world *world, uint32_t slot)
{
    const vl_ccd_body *ccd_body = vl_ccd_body_find(world, slot);
    return ccd_body && (ccd_body->unswept || ccd_body->absent);
}

// Of two that both start sweeps as the step begins, the earlier on the moving list sweeps the pair:
// the spatial sort has stored their contact beside that one's others.
static bool is_left_to(const vl_ccd_query *s, uint32_t other)
{
    if (!s->first) return false;
    const bool is_earlier = vl_solver_index(s->world, other) < vl_solver_index(s->world, s->slot);
    return is_earlier & vl_is_sweeper(s->world, other);
}

static void add_candidate(const vl_ccd_query *s, uint32_t other, const vl_contact *contact)
{
    if (s->later)
        *vl_array_push(s->arena, s->later) =
            (vl_candidate_pair){.other = other, .contact = contact};
    else
        vl_ccd_sweep_candidate(s, other, contact);
}

static bool visit_neighbour(void *context, uint32_t other)
{
    const vl_ccd_query *s = context;
    const vl_world *world = s->world;
    if (other == s->slot || is_passed_over(world, other)) return true;
    vl_toi_event entry;
    if (!vl_body_at(world, s->slot)->is_sensor && !vl_body_at(world, other)->is_sensor) {
        if (s->impacts && !is_left_to(s, other)) add_candidate(s, other, NULL);
    } else if (s->crossings && checks_crossing(s, other) &&
               vl_ccd_find_entry(world, s->slot, other, s->time, &entry)) {
        *vl_array_push(s->arena, s->found) = entry;
    }
    return true;
}

// Picks out the near ones first, with no branch, so that they all come from memory together.
static void query_neighbours(vl_ccd_query *s, vl_aabb bounds, const vl_neighbour *all,
                             uint32_t count)
{
    const vl_world *world = s->world;
    uint32_t own = 0, near = 0; // A bit for each.
    for (uint32_t i = 0; i < count; i++)
        own |= (uint32_t)!is_left_to(s, all[i].slot) << i;
    for (; own; own &= own - 1) {
        const int i = __builtin_ctz(own);
        near |= (uint32_t)vl_aabb_overlaps(bounds, vl_body_at(world, all[i].slot)->bounds) << i;
    }
    for (uint32_t left = near; left; left &= left - 1) {
        const vl_neighbour n = all[__builtin_ctz(left)];
        vl_prefetch_contact(vl_contact_at(world, n.end >> 1));
        vl_prefetch(vl_body_at(world, n.slot), offsetof(vl_body, bounds));
        vl_prefetch_path(world, n.slot);
    }
    for (; near; near &= near - 1) {
        const vl_neighbour n = all[__builtin_ctz(near)];
        if (!is_passed_over(world, n.slot))
            add_candidate(s, n.slot, vl_contact_at(world, n.end >> 1));
    }
}

static bool visit_escaped(void *context, uint32_t index)
{
    vl_ccd_query *s = context;
    const vl_escaped_proxy proxy = s->world->ccd->escaped.paths.items[index];
    if (proxy.version == vl_ccd_path_version(s->world, proxy.slot) &&
        vl_contact_find(s->world, s->slot, proxy.slot) == VL_NONE)
        visit_neighbour(s, proxy.slot);
    return true;
}

// A body that stays in its fat AABB can meet only those it has contacts with, and escaped proxies.
static void query_contacts(vl_ccd_query *s, vl_aabb bounds)
{
    const vl_world *world = s->world;
    const vl_body *body = vl_body_at(world, s->slot);
    for (uint32_t i = 0; i < body->neighbours.count; i += NEIGHBOURS_AT_ONCE)
        query_neighbours(s, bounds, body->neighbours.items + i,
                         vl_min(body->neighbours.count - i, NEIGHBOURS_AT_ONCE));
    vl_escaped_in_box(&world->ccd->escaped, bounds, visit_escaped, s);
}

// A tree of the escaped proxies would be no quicker than that of all bodies.
static bool many_have_escaped(const vl_world *world)
{
    return world->ccd->escaped.paths.count > MANY_ESCAPED + world->state->bodies->moving.count / 4;
}

static bool needs_tree(const vl_world *world, uint32_t slot, bool crossings)
{
    const vl_body *body = vl_body_at(world, slot);
    return (crossings && vl_sensor_count(world) > 0) || world->state->bodies->leaving.count > 0 ||
           many_have_escaped(world) || body->proxy.in_move_buffer ||
           !vl_aabb_contains(body->fat_aabb, body->bounds);
}

void vl_ccd_query_prepare(vl_world *world, uint32_t slot)
{
    if (slot == VL_NONE || needs_tree(world, slot, true)) vl_bodies_index(world);
    if (!many_have_escaped(world)) vl_escaped_index(&world->ccd->escaped, world->scratch);
}

void vl_ccd_query_around(vl_ccd_query *s)
{
    const vl_world *world = s->world;
    s->bound = vl_query_bound_of(s, s->slot);
    const vl_aabb bounds = vl_aabb_grown(vl_body_bounds(world, s->slot), VL_PART_GAP);
    const double margin = s->bound.deviation + s->bound.radius + VL_PART_GAP;
    if (!needs_tree(world, s->slot, s->crossings))
        query_contacts(s, bounds);
    else if (s->bound.travel < 2 * margin)
        vl_bodies_in_box(world, bounds, visit_neighbour, s);
    else
        vl_bodies_along(world, s->bound.from, s->bound.to, margin, visit_neighbour, s);
}

void vl_ccd_query_one(vl_ccd_query *s, uint32_t other)
{
    s->bound = vl_query_bound_of(s, s->slot);
    visit_neighbour(s, other);
}

void vl_ccd_query_exits(const vl_ccd_query *s)
{
    vl_toi_event exit;
    for (vl_overlap_walk w = vl_overlaps_of(s->world, s->slot); vl_next_overlap(s->world, &w);)
        if (checks_crossing(s, w.other) && vl_ccd_find_exit(s->world, w.overlap, s->time, &exit))
            *vl_array_push(s->arena, s->found) = exit;
}

// Each of these needs what the one before it has fetched, so they are made one query apart.
void vl_prefetch_ccd_queries(const vl_world *world, const uint32_t *next, uint32_t left)
{
    if (left > 3) vl_prefetch_indices(world, next[3]);
    if (left > 2) vl_prefetch(vl_body_at(world, next[2]), offsetof(vl_body, velocity));
    if (left > 1) {
        vl_prefetch_neighbours(vl_body_at(world, next[1]));
        vl_prefetch_path(world, next[1]);
    }
    if (left > 0) {
        const vl_body *body = vl_body_at(world, next[0]);
        for (uint32_t i = 0; i < body->neighbours.count && i < NEIGHBOURS_AT_ONCE; i++)
            __builtin_prefetch(&vl_body_at(world, body->neighbours.items[i].slot)->bounds);
    }
}
