// Greedy graph colouring. It depends on the findings alone, so it is kept while they stay the same.
#include <string.h>

#include "world/bodies/solver.h"

enum { BUSY = 8 };

typedef struct painter {
    vl_colouring *colouring;
    vl_arena *arena;
    uint32_t open[VL_COLOURS + 1][2]; ///< The batch being filled, for narrow and broad patches.
} painter;

static void place(painter *p, const vl_finding *finding, unsigned patch, unsigned colour)
{
    vl_colouring *colouring = p->colouring;
    const bool broad = finding->broad >> patch & 1;
    uint32_t *open = &p->open[colour][broad];
    if (*open == VL_NONE) {
        *open = colouring->batches.count;
        *vl_array_push(p->arena, &colouring->batches) =
            (vl_batch){.colour = colour, .broad = broad};
        colouring->starts[colour + 1]++;
    }
    vl_batch *batch = &colouring->batches.items[*open];
    const unsigned lane = batch->count++;
    batch->patches[lane] = &finding->patches[patch];
    batch->contacts[lane] = finding->contact;
    batch->bodies[0][lane] = finding->bodies[0];
    batch->bodies[1][lane] = finding->bodies[1];
    if (batch->count == VL_LANES || colour == VL_COLOURS) *open = VL_NONE;
}

static void paint_between_dynamic(painter *p, const vl_finding *finding, unsigned patch)
{
    uint64_t *a = &p->colouring->colours.items[finding->bodies[0]];
    uint64_t *b = &p->colouring->colours.items[finding->bodies[1]];
    const uint64_t taken = *a | *b, first_free = ~taken & (taken + 1);
    // Hundreds spawned inside one another can wait their turn to be parted.
    if (!first_free && finding->deep && __builtin_popcountll(*a) >= BUSY &&
        __builtin_popcountll(*b) >= BUSY)
        return;
    *a |= first_free;
    *b |= first_free;
    p->colouring->ties.items[finding->bodies[0]] = VL_TIED_TO_DYNAMIC;
    p->colouring->ties.items[finding->bodies[1]] = VL_TIED_TO_DYNAMIC;
    place(p, finding, patch, first_free ? __builtin_ctzll(first_free) : VL_COLOURS);
}

// The colour solved last has the last word, and that should go to what cannot give way:
// kinematic bodies after dynamic ones, and static ones after those.
static void paint_against_fixed(painter *p, const vl_finding *finding, unsigned patch)
{
    uint64_t *taken = &p->colouring->colours.items[finding->bodies[0]];
    const unsigned colour = *taken ? VL_COLOURS - __builtin_clzll(*taken) : 0;
    if (colour < VL_COLOURS) *taken |= (uint64_t)1 << colour;
    p->colouring->ties.items[finding->bodies[0]] |= VL_TIED_TO_FIXED;
    place(p, finding, patch, colour);
}

static void paint_stretch(painter *p, const vl_stretch *stretch)
{
    for (uint32_t i = 0; i < stretch->finding_count; i++) {
        const vl_finding *finding = &stretch->findings[i];
        if (finding->against != VL_DYNAMIC) {
            *vl_array_push(p->arena, &p->colouring->fixed) = finding;
            continue;
        }
        for (unsigned left = finding->solved; left; left &= left - 1)
            paint_between_dynamic(p, finding, __builtin_ctz(left));
    }
}

static void sort_batches(vl_colouring *colouring, vl_arena *arena)
{
    uint32_t next[VL_COLOURS + 1];
    for (unsigned colour = 0; colour <= VL_COLOURS; colour++) {
        next[colour] = colouring->starts[colour];
        colouring->starts[colour + 1] += colouring->starts[colour];
    }
    vl_array_resize(arena, &colouring->order, colouring->batches.count);
    for (uint32_t i = 0; i < colouring->batches.count; i++)
        colouring->order.items[next[colouring->batches.items[i].colour]++] = i;
}

void vl_colour_contacts(vl_solver *solver)
{
    vl_colouring *colouring = &solver->colouring;
    vl_narrow_phase *phase = solver->world->body_work->narrow_phase;
    const uint32_t body_count = solver->world->state->bodies->moving.count + 1;
    if (!phase->changed && colouring->ties.count == body_count) return;
    phase->changed = false;

    painter p = {.colouring = colouring, .arena = solver->world->scratch};
    memset(p.open, 0xFF, sizeof p.open);
    memset(colouring->starts, 0, sizeof colouring->starts);
    colouring->batches.count = colouring->fixed.count = 0;
    vl_array_resize(p.arena, &colouring->colours, body_count);
    vl_array_resize(p.arena, &colouring->ties, body_count);
    memset(colouring->colours.items, 0, body_count * sizeof(uint64_t));
    memset(colouring->ties.items, 0, body_count);

    for (uint32_t i = 0; i < phase->stretches.count; i++)
        paint_stretch(&p, &phase->stretches.items[i]);
    for (unsigned pass = VL_KINEMATIC + 1; pass-- > VL_STATIC;) {
        for (uint32_t i = 0; i < colouring->fixed.count; i++) {
            const vl_finding *finding = colouring->fixed.items[i];
            for (unsigned left = finding->against == pass ? finding->solved : 0; left;
                 left &= left - 1)
                paint_against_fixed(&p, finding, __builtin_ctz(left));
        }
    }
    sort_batches(colouring, p.arena);
}
