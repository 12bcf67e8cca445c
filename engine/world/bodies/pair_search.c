// Finds the pairs whose rooms have come to overlap. Workers search the trees, in whatever order
// those give; sorting each body's finds makes the order of the new contacts a matter of state
// alone.
#include <stdlib.h>

#include "world/bodies/broad_phase.h"
#include "world/bodies/contact.h"

enum { GRAIN = 32, SHORT_LIST = 24 };

// A body is in a crowd if its room overlaps this many rooms of dynamic bodies that are not much
// smaller. Pairing them all would take quadratic time and memory, so it takes a few at a time.
enum { CROWD = 400, CROWD_PARTNERS = 4 };
static const double MUCH_SMALLER = 0.25;

/// The bodies that one searcher found, in one worker's list.
typedef struct finds {
    uint32_t first, count;
    int worker;
    bool crowded;
} finds;

typedef struct vl_pair_search {
    struct {
        vl_indices list;
        char own_cache_line[112];
    } found[VL_MAX_WORKERS];
    vl_array(finds) by_searcher;
} vl_pair_search;

typedef struct searcher {
    const vl_world *world;
    uint32_t slot;
    vl_arena *arena;
    vl_indices *found;
    uint32_t peers;
} searcher;

static bool take(void *context, uint32_t other)
{
    const searcher *s = context;
    if (vl_contact_find(s->world, s->slot, other) == VL_NONE &&
        vl_bodies_collide(s->world, s->slot, other))
        *vl_array_push(s->arena, s->found) = other;
    return true;
}

static double width_of(vl_aabb room)
{
    return vl_longest_side(vl_sub(room.high, room.low));
}

static bool consider(void *context, uint32_t other)
{
    searcher *s = context;
    const vl_body *own = vl_body_at(s->world, s->slot), *body = vl_body_at(s->world, other);
    if (own->motion != VL_DYNAMIC || body->motion != VL_DYNAMIC) return take(s, other);
    s->peers += width_of(body->room) >= MUCH_SMALLER * width_of(own->room);
    // Of two that are both searching, one leaves the pair to the other.
    if (other > s->slot || !body->searching) take(s, other);
    return s->peers < CROWD;
}

// Which of a crowd the trees came to first is no matter of state, but the searching list is.
static void search_in_crowd(searcher *s, uint32_t index)
{
    const vl_indices *searching = &s->world->state->bodies->searching;
    const vl_aabb room = vl_body_at(s->world, s->slot)->room;
    vl_rooms_in_box(s->world, room, 1 << VL_STATIC | 1 << VL_KINEMATIC, take, s);
    for (uint32_t i = index + 1; i <= index + CROWD_PARTNERS && i < searching->count; i++) {
        const vl_body *body = vl_body_at(s->world, searching->items[i]);
        if (body->entity != VL_NONE && vl_aabb_overlaps(room, body->room))
            take(s, searching->items[i]);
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

VL_PREFETCHING void prefetch_searchers(const vl_world *world, const uint32_t *next, uint32_t left)
{
    if (left > 2) vl_prefetch_address(world, next[2]);
    if (left > 1) vl_prefetch(vl_body_at(world, next[1]), offsetof(vl_body, velocity));
    if (left > 0) vl_prefetch_neighbours(vl_body_at(world, next[0]));
}

static void search_rooms(void *context, uint32_t begin, uint32_t end, int worker)
{
    const vl_world *world = context;
    vl_pair_search *search = world->body_work->pair_search;
    const vl_indices *searching = &world->state->bodies->searching;
    searcher s = {world, 0, world->worker_scratch[worker], &search->found[worker].list, 0};
    for (uint32_t i = begin; i < end; i++) {
        s.slot = searching->items[i];
        prefetch_searchers(world, &searching->items[i + 1], searching->count - i - 1);
        const vl_body *body = vl_body_at(world, s.slot);
        const uint32_t first = s.found->count;
        const unsigned motions = body->motion == VL_DYNAMIC ? VL_ANY_MOTION : 1 << VL_DYNAMIC;
        s.peers = 0;
        if (body->entity != VL_NONE && !body->is_sensor)
            vl_rooms_in_box(world, body->room, motions, consider, &s);
        if (s.peers >= CROWD) {
            s.found->count = first;
            search_in_crowd(&s, i);
        }
        const uint32_t count = s.found->count - first;
        if (count > 1) sort_slots(s.found->items + first, count);
        search->by_searcher.items[i] = (finds){first, count, worker, s.peers >= CROWD};
    }
}

VL_PREFETCHING void prefetch_finds(const vl_world *world, finds next)
{
    const uint32_t *slots = world->body_work->pair_search->found[next.worker].list.items;
    for (uint32_t k = next.first; k < next.first + next.count; k++)
        __builtin_prefetch(&vl_body_at(world, slots[k])->neighbours);
}

void vl_contacts_find_new(vl_world *world)
{
    vl_indices *searching = &world->state->bodies->searching;
    if (searching->count == 0) return;
    vl_body_work *work = world->body_work;
    if (!work->pair_search)
        work->pair_search = vl_arena_new(world->scratch, sizeof(vl_pair_search));
    vl_pair_search *search = work->pair_search;
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++)
        search->found[worker].list.count = 0;
    vl_array_resize(world->scratch, &search->by_searcher, searching->count);
    vl_bodies_index(world);
    vl_pool_run(world->pool, searching->count, GRAIN, search_rooms, world);

    uint32_t found = 0, crowded = 0;
    for (int worker = 0; worker < vl_pool_workers(world->pool); worker++)
        found += search->found[worker].list.count;
    if (!vl_contacts_have_room(world, found)) vl_pool_finish(world->pool);
    for (uint32_t i = 0; i < searching->count; i++) {
        const uint32_t slot = searching->items[i];
        prefetch_searchers(world, &searching->items[i + 1], searching->count - i - 1);
        if (i + 1 < searching->count) prefetch_finds(world, search->by_searcher.items[i + 1]);
        const finds mine = search->by_searcher.items[i];
        for (uint32_t k = mine.first; k < mine.first + mine.count; k++) {
            const uint32_t other = search->found[mine.worker].list.items[k];
            if (vl_contact_find(world, slot, other) == VL_NONE) vl_contact_add(world, slot, other);
        }
        vl_body_at(world, slot)->searching = mine.crowded;
        if (mine.crowded) searching->items[crowded++] = slot;
    }
    world->state->counts.held += crowded;
    searching->count = crowded;
}
