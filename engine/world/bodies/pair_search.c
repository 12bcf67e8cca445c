// Finds the new pairs of the bodies in the move buffer. Workers query the BVHs, whose order is not
// part of the state; sorting each body's pairs makes the order of new contacts deterministic.
#include <stdlib.h>

#include "world/bodies/broad_phase.h"
#include "world/bodies/contact.h"
#include "world/core/events.h"

enum { GRAIN = 32, SHORT_LIST = 24 };

// A body is in a crowd if its fat AABB overlaps this many fat AABBs of dynamic bodies that are not
// much smaller. Pairing them all would take quadratic time and memory, so it takes a few at a time.
enum { CROWD = 400, CROWD_PARTNERS = 4 };
static const double MUCH_SMALLER = 0.25;

/// The new pairs of one moved body, as a range of one worker's list.
typedef struct pair_range {
    uint32_t first, count;
    int worker;
    bool crowded;
} pair_range;

typedef struct vl_pair_search {
    struct {
        vl_indices list;
        char own_cache_line[112];
    } found[VL_MAX_WORKERS];
    vl_array(pair_range) ranges;
} vl_pair_search;

typedef struct pair_query {
    const vl_world *world;
    uint32_t slot;
    vl_arena *arena;
    vl_indices *found;
    uint32_t peers;
} pair_query;

static bool add_pair(void *context, uint32_t other)
{
    const pair_query *s = context;
    if (vl_contact_find(s->world, s->slot, other) == VL_NONE &&
        vl_bodies_collide(s->world, s->slot, other))
        *vl_array_push(s->arena, s->found) = other;
    return true;
}

static double width_of(vl_aabb fat_aabb)
{
    return vl_longest_side(vl_sub(fat_aabb.high, fat_aabb.low));
}

// A cloth that passes through itself may bunch up, and must still meet everything else.
static bool is_peer(const pair_query *s, const vl_body *own, const vl_body *body)
{
    if (width_of(body->fat_aabb) < MUCH_SMALLER * width_of(own->fat_aabb)) return false;
    if (vl_is_in_net(body) != vl_is_in_net(own)) return false;
    return !vl_is_in_net(own) || vl_bodies_collide(s->world, own->slot, body->slot);
}

static bool visit_proxy(void *context, uint32_t other)
{
    pair_query *s = context;
    const vl_body *own = vl_body_at(s->world, s->slot), *body = vl_body_at(s->world, other);
    if (own->motion != VL_DYNAMIC || body->motion != VL_DYNAMIC) return add_pair(s, other);
    s->peers += is_peer(s, own, body);
    // If both are in the move buffer, only the lower slot adds the pair.
    if (other > s->slot || !body->proxy.in_move_buffer) add_pair(s, other);
    return s->peers < CROWD;
}

// Partners are taken in the order of the move buffer, which unlike that of the BVHs is state.
static void search_in_crowd(pair_query *s, uint32_t index)
{
    const vl_indices *move_buffer = &s->world->state->bodies->move_buffer;
    const vl_aabb fat_aabb = vl_body_at(s->world, s->slot)->fat_aabb;
    vl_fat_aabbs_in_box(s->world, fat_aabb, 1 << VL_STATIC | 1 << VL_KINEMATIC, add_pair, s);
    for (uint32_t i = index + 1; i <= index + CROWD_PARTNERS && i < move_buffer->count; i++) {
        const vl_body *body = vl_body_at(s->world, move_buffer->items[i]);
        if (body->entity != VL_NONE && vl_aabb_overlaps(fat_aabb, body->fat_aabb))
            add_pair(s, move_buffer->items[i]);
    }
}

static int compare_slots(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void sort_slots(uint32_t *slots, uint32_t count)
{
    if (count > SHORT_LIST) {
        qsort(slots, count, sizeof *slots, compare_slots);
        return;
    }
    for (uint32_t i = 1; i < count; i++) {
        const uint32_t slot = slots[i];
        uint32_t j = i;
        for (; j > 0 && slots[j - 1] > slot; j--)
            slots[j] = slots[j - 1];
        slots[j] = slot;
    }
}

VL_PREFETCHING void prefetch_moved(const vl_world *world, const uint32_t *next, uint32_t left)
{
    if (left > 2) vl_prefetch_indices(world, next[2]);
    if (left > 1) vl_prefetch(vl_body_at(world, next[1]), offsetof(vl_body, velocity));
    if (left > 0) vl_prefetch_neighbours(vl_body_at(world, next[0]));
}

static void query_moved(void *context, uint32_t begin, uint32_t end, int worker)
{
    const vl_world *world = context;
    vl_pair_search *search = world->body_work->pair_search;
    const vl_indices *move_buffer = &world->state->bodies->move_buffer;
    pair_query s = {world, 0, world->worker_scratch[worker], &search->found[worker].list, 0};
    for (uint32_t i = begin; i < end; i++) {
        s.slot = move_buffer->items[i];
        prefetch_moved(world, &move_buffer->items[i + 1], move_buffer->count - i - 1);
        const vl_body *body = vl_body_at(world, s.slot);
        const uint32_t first = s.found->count;
        const unsigned motions = body->motion == VL_DYNAMIC ? VL_ANY_MOTION : 1 << VL_DYNAMIC;
        s.peers = 0;
        if (body->entity != VL_NONE && !body->is_sensor)
            vl_fat_aabbs_in_box(world, body->fat_aabb, motions, visit_proxy, &s);
        if (s.peers >= CROWD) {
            s.found->count = first;
            search_in_crowd(&s, i);
        }
        const uint32_t count = s.found->count - first;
        if (count > 1) sort_slots(s.found->items + first, count);
        search->ranges.items[i] = (pair_range){first, count, worker, s.peers >= CROWD};
    }
}

VL_PREFETCHING void prefetch_pairs(const vl_world *world, pair_range next)
{
    const uint32_t *slots = world->body_work->pair_search->found[next.worker].list.items;
    for (uint32_t k = next.first; k < next.first + next.count; k++)
        __builtin_prefetch(&vl_body_at(world, slots[k])->neighbours);
}

void vl_contacts_find_new(vl_world *world)
{
    vl_indices *move_buffer = &world->state->bodies->move_buffer;
    // A large level is indexed in the first step, not in the one in which a body first appears.
    if (world->state->tick == 0) vl_bodies_index(world);
    if (move_buffer->count == 0) return;
    vl_body_work *work = world->body_work;
    if (!work->pair_search)
        work->pair_search = vl_arena_new(world->scratch, sizeof(vl_pair_search));
    vl_pair_search *search = work->pair_search;
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++)
        search->found[worker].list.count = 0;
    vl_array_resize(world->scratch, &search->ranges, move_buffer->count);
    vl_bodies_index(world);
    vl_pool_run(world->pool, move_buffer->count, GRAIN, query_moved, world);

    uint32_t found = 0, crowded = 0;
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++)
        found += search->found[worker].list.count;
    if (!vl_contacts_have_capacity(world, found)) vl_pool_finish(world->pool);
    for (uint32_t i = 0; i < move_buffer->count; i++) {
        const uint32_t slot = move_buffer->items[i];
        prefetch_moved(world, &move_buffer->items[i + 1], move_buffer->count - i - 1);
        if (i + 1 < move_buffer->count) prefetch_pairs(world, search->ranges.items[i + 1]);
        const pair_range mine = search->ranges.items[i];
        for (uint32_t k = mine.first; k < mine.first + mine.count; k++) {
            const uint32_t other = search->found[mine.worker].list.items[k];
            if (vl_contact_find(world, slot, other) == VL_NONE) vl_contact_add(world, slot, other);
        }
        vl_body_at(world, slot)->proxy.in_move_buffer = mine.crowded;
        if (!mine.crowded) continue;
        move_buffer->items[crowded++] = slot;
        vl_report_bound(world, vl_body_entity(world, slot), VL_BOUND_CROWD);
    }
    move_buffer->count = crowded;
}
