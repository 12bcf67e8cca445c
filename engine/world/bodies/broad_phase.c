// Bodies are filed on a stack of shelves, each a tree that is built once and never edited. A body
// that outgrows its entry goes on a new shelf, which absorbs those under it that are not much
// larger. So each shelf is under half the size of the one beneath, and filing one body takes
// logarithmic time on average (Bentley and Saxe's method). Each kind of motion has its own stack.
#include "world/bodies/broad_phase.h"

#include <string.h>

enum { MAX_SHELVES = 32, UNFILED = UINT8_MAX, LARGE_SHELF = 1 << 16 };
enum { STACK_COUNT = VL_DYNAMIC + 1, AT_ONCE = 16, AHEAD = 8 };

typedef struct shelf {
    vl_bvh tree;
    vl_indices slots;
    uint32_t live; ///< How many of `slots` have not since been filed elsewhere.
} shelf;

typedef struct filing {
    uint8_t shelf; ///< Its stack times MAX_SHELVES, plus its height; or UNFILED.
    bool noted;
} filing;

typedef struct vl_broad_phase {
    shelf shelves[STACK_COUNT * MAX_SHELVES];
    unsigned heights[STACK_COUNT];
    vl_array(filing) filings;
    vl_indices noted, batch;
    vl_array(vl_aabb) boxes;
} vl_broad_phase;

void vl_broad_phase_create(vl_world *world)
{
    world->body_work->broad_phase = vl_arena_new(world->scratch, sizeof(vl_broad_phase));
}

void vl_broad_phase_reset(vl_world *world)
{
    vl_broad_phase *index = world->body_work->broad_phase;
    memset(index->heights, 0, sizeof index->heights);
    index->filings.count = index->noted.count = 0;
    for (uint32_t slot = 0; slot < world->state->bodies->all.count; slot++)
        vl_broad_phase_note(world, slot);
}

void vl_broad_phase_note(vl_world *world, uint32_t slot)
{
    vl_broad_phase *index = world->body_work->broad_phase;
    while (index->filings.count <= slot)
        *vl_array_push(world->scratch, &index->filings) = (filing){UNFILED, false};
    filing *entry = &index->filings.items[slot];
    if (entry->noted) return;
    if (entry->shelf != UNFILED) index->shelves[entry->shelf].live--;
    *entry = (filing){UNFILED, true};
    *vl_array_push(world->scratch, &index->noted) = slot;
}

void vl_broad_phase_note_path(vl_world *world, uint32_t slot)
{
    vl_body *body = vl_body_at(world, slot);
    if (!body->strayed) return;
    body->strayed = false;
    vl_broad_phase_note(world, slot);
}

static void absorb_top(vl_world *world, unsigned stack)
{
    vl_broad_phase *index = world->body_work->broad_phase;
    const unsigned number = stack * MAX_SHELVES + --index->heights[stack];
    const vl_indices *slots = &index->shelves[number].slots;
    for (uint32_t i = 0; i < slots->count; i++)
        if (index->filings.items[slots->items[i]].shelf == number)
            *vl_array_push(world->scratch, &index->batch) = slots->items[i];
}

static void shelve_batch(vl_world *world, unsigned stack)
{
    vl_broad_phase *index = world->body_work->broad_phase;
    const unsigned number = stack * MAX_SHELVES + index->heights[stack]++;
    const uint32_t count = index->batch.count;
    shelf *top = &index->shelves[number];
    vl_array_resize(world->scratch, &top->slots, count);
    vl_array_resize(world->scratch, &index->boxes, count);
    for (uint32_t i = 0; i < count; i++) {
        if (i + AHEAD < count) {
            const vl_body *later = vl_body_at(world, index->batch.items[i + AHEAD]);
            __builtin_prefetch(&later->room);
            __builtin_prefetch(&later->bounds);
        }
        const uint32_t slot = top->slots.items[i] = index->batch.items[i];
        const vl_body *body = vl_body_at(world, slot);
        index->boxes.items[i] = vl_aabb_union(body->room, body->bounds);
        index->filings.items[slot] = (filing){number, false};
    }
    top->live = count;
    vl_bvh_build(&top->tree, world->scratch, index->boxes.items, count);
    if (stack == VL_STATIC && count > LARGE_SHELF) {
        vl_bvh_trim(&top->tree, world->scratch);
        vl_array_free(world->scratch, &index->boxes);
    }
}

static void update_stack(vl_world *world, unsigned stack)
{
    vl_broad_phase *index = world->body_work->broad_phase;
    index->batch.count = 0;
    for (uint32_t i = 0; i < index->noted.count; i++) {
        const uint32_t slot = index->noted.items[i];
        const vl_body *body = vl_body_at(world, slot);
        if (body->entity == VL_NONE)
            index->filings.items[slot].noted = false;
        else if (body->motion == stack)
            *vl_array_push(world->scratch, &index->batch) = slot;
    }

    const shelf *shelves = &index->shelves[stack * MAX_SHELVES];
    const unsigned *height = &index->heights[stack];
    unsigned sound = 0;
    while (sound < *height && 2 * shelves[sound].live > shelves[sound].slots.count)
        sound++;
    while (*height > sound || (*height > 0 && shelves[*height - 1].live <= 2 * index->batch.count))
        absorb_top(world, stack);
    if (index->batch.count > 0) shelve_batch(world, stack);
}

void vl_bodies_index(vl_world *world)
{
    vl_broad_phase *index = world->body_work->broad_phase;
    if (index->noted.count == 0) return;
    for (unsigned stack = 0; stack < STACK_COUNT; stack++)
        update_stack(world, stack);
    index->noted.count = 0;
}

typedef enum search_kind { BOUNDS_IN_BOX, ROOMS_IN_BOX, BOUNDS_ALONG } search_kind;

typedef struct search {
    const vl_world *world;
    search_kind kind;
    vl_aabb box;
    vl_vec3 from, to;
    double margin;
    vl_item_visitor *visit;
    void *context;

    unsigned shelf;
    bool ended;
    uint32_t waiting, slots[AT_ONCE]; ///< Found in the trees, and on their way from memory.
} search;

static const vl_aabb *box_of(const search *s, uint32_t slot)
{
    const vl_body *body = vl_body_at(s->world, slot);
    return s->kind == ROOMS_IN_BOX ? &body->room : &body->bounds;
}

static void visit_waiting(search *s)
{
    for (uint32_t i = 0; i < s->waiting && !s->ended; i++)
        if (vl_aabb_overlaps(s->box, *box_of(s, s->slots[i])))
            s->ended = !s->visit(s->context, s->slots[i]);
    s->waiting = 0;
}

static bool visit_entry(void *context, uint32_t item)
{
    search *s = context;
    const vl_broad_phase *index = s->world->body_work->broad_phase;
    const uint32_t slot = index->shelves[s->shelf].slots.items[item];
    if (index->filings.items[slot].shelf != s->shelf) return true;
    __builtin_prefetch(box_of(s, slot));
    s->slots[s->waiting++] = slot;
    if (s->waiting == AT_ONCE) visit_waiting(s);
    return !s->ended;
}

static void run_search(search *s, unsigned motions)
{
    const vl_broad_phase *index = s->world->body_work->broad_phase;
    for (unsigned stack = 0; stack < STACK_COUNT; stack++) {
        if (!(motions >> stack & 1)) continue;
        for (unsigned level = 0; level < index->heights[stack] && !s->ended; level++) {
            s->shelf = stack * MAX_SHELVES + level;
            const vl_bvh *tree = &index->shelves[s->shelf].tree;
            if (s->kind == BOUNDS_ALONG)
                vl_bvh_along(tree, s->from, s->to, s->margin, visit_entry, s);
            else
                vl_bvh_in_box(tree, s->box, visit_entry, s);
        }
    }
    visit_waiting(s);
}

void vl_bodies_in_box(const vl_world *world, vl_aabb box, vl_item_visitor *visit, void *context)
{
    search s = {world, BOUNDS_IN_BOX, box, .visit = visit, .context = context};
    run_search(&s, VL_ANY_MOTION);
}

void vl_bodies_along(const vl_world *world, vl_vec3 from, vl_vec3 to, double margin,
                     vl_item_visitor *visit, void *context)
{
    const vl_aabb box = vl_aabb_grown(vl_aabb_between(from, to), margin);
    search s = {world, BOUNDS_ALONG, box, from, to, margin, .visit = visit, .context = context};
    run_search(&s, VL_ANY_MOTION);
}

void vl_rooms_in_box(const vl_world *world, vl_aabb box, unsigned motions, vl_item_visitor *visit,
                     void *context)
{
    search s = {world, ROOMS_IN_BOX, box, .visit = visit, .context = context};
    run_search(&s, motions);
}
