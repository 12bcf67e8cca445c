// Greedy graph colouring, a partition at a time. It depends on the contact constraints alone, so it
// is kept while they stay the same.
#include <string.h>

#include "world/islands/island_search.h"
#include "world/solver/wide_contact.h"

enum { BUSY = 8 };                      // Colours.
enum { RIGID = VL_MAX_PARTITIONS + 1 }; // In place of the number of that partition.

typedef struct colourer {
    vl_partition *partition;
    vl_body_colours *colours;
    const uint32_t *groups;           ///< vl_island_search.groups
    uint32_t open[VL_COLOURS + 1][2]; ///< The batch being filled, by `multipoint`.
    uint32_t starts[VL_COLOURS + 2];
} colourer;

// Past the last colour, each manifold has a batch to itself.
static void add_to_batch(colourer *p, const vl_contact_constraint *constraint, unsigned manifold,
                         unsigned colour)
{
    const bool multipoint = constraint->multipoint >> manifold & 1;
    uint32_t *open = &p->open[colour][multipoint];
    if (*open == VL_NONE) {
        *open = p->partition->batches.count++;
        p->partition->batches.items[*open] = (vl_batch){.colour = colour, .multipoint = multipoint};
        p->starts[colour + 1]++;
    }
    vl_batch *batch = &p->partition->batches.items[*open];
    const unsigned lane = batch->count++;
    batch->manifolds[lane] = &constraint->manifolds[manifold];
    batch->extended |= constraint->extended;
    batch->contacts[lane] = constraint->contact;
    batch->bodies[0][lane] = constraint->bodies[0];
    batch->bodies[1][lane] = constraint->bodies[1];
    if (batch->count == VL_LANES || colour == VL_COLOURS) *open = VL_NONE;
}

static void colour_between_dynamic(colourer *p, const vl_contact_constraint *constraint,
                                   unsigned manifold)
{
    vl_body_colours *a = &p->colours[constraint->bodies[0]],
                    *b = &p->colours[constraint->bodies[1]];
    const uint64_t taken = a->colours | b->colours, first_free = ~taken & (taken + 1);
    // Hundreds spawned inside one another can wait their turn to be parted.
    if (!first_free && constraint->deep && __builtin_popcountll(a->colours) >= BUSY &&
        __builtin_popcountll(b->colours) >= BUSY)
        return;
    a->colours |= first_free;
    b->colours |= first_free;
    a->contact_kinds = b->contact_kinds = VL_AGAINST_DYNAMIC;
    add_to_batch(p, constraint, manifold, first_free ? __builtin_ctzll(first_free) : VL_COLOURS);
}

// Contacts with immovable bodies get the last colours, since what is solved last is met best.
static void colour_against_fixed(colourer *p, const vl_contact_constraint *constraint,
                                 unsigned manifold)
{
    vl_body_colours *a = &p->colours[constraint->bodies[0]];
    const unsigned colour = a->colours ? VL_COLOURS - __builtin_clzll(a->colours) : 0;
    if (colour < VL_COLOURS) a->colours |= (uint64_t)1 << colour;
    const bool may_turn = constraint->against == VL_KINEMATIC && constraint->extended;
    a->contact_kinds |= may_turn ? VL_AGAINST_TURNTABLE : VL_AGAINST_FIXED;
    add_to_batch(p, constraint, manifold, colour);
}

static bool belongs(const colourer *p, const vl_contact_constraint *constraint, unsigned partition)
{
    const uint32_t *bodies = constraint->bodies;
    if (p->groups[bodies[0]] == VL_RIGID_GROUP || p->groups[bodies[1]] == VL_RIGID_GROUP)
        return partition == RIGID;
    return constraint->partition == partition &&
           !vl_is_within_island(p->groups, bodies, constraint->against == VL_DYNAMIC);
}

static void colour_chunk(colourer *p, const vl_contact_chunk *chunk, unsigned partition,
                         vl_motion against)
{
    for (uint32_t i = 0; i < chunk->constraint_count; i++) {
        const vl_contact_constraint *constraint = &chunk->constraints[i];
        if (constraint->against != against || !belongs(p, constraint, partition)) continue;
        for (unsigned left = constraint->solved; left; left &= left - 1) {
            if (against == VL_DYNAMIC)
                colour_between_dynamic(p, constraint, __builtin_ctz(left));
            else
                colour_against_fixed(p, constraint, __builtin_ctz(left));
        }
    }
}

static void sort_batches(colourer *p)
{
    vl_partition *partition = p->partition;
    for (unsigned colour = 0; colour < VL_COLOURS; colour++)
        p->starts[colour + 1] += p->starts[colour];
    partition->wides_size = 0;
    for (uint32_t i = 0; i < partition->batches.count; i++) {
        partition->order.items[p->starts[partition->batches.items[i].colour]++] = i;
        partition->wides_size += wide_size_for(&partition->batches.items[i]);
    }
}

// It can touch the bodies of its own partition and the next, or if it is the last, any at all.
static vl_body_colours *clear_colours(const vl_solver *solver, unsigned partition)
{
    const vl_bodies *bodies = solver->world->state->bodies;
    const unsigned last = bodies->partition_count;
    const uint32_t end = bodies->moving.count + 1;
    vl_body_colours *colours = solver->colours[partition == last ? 0 : 1 + partition % 2].items;
    const uint32_t from =
        partition < 2 || partition == last ? 0 : bodies->partition_starts[partition];
    const uint32_t to =
        partition + 2 >= last ? end : vl_min(bodies->partition_starts[partition + 2], end);
    if (from < to) memset(colours + from, 0, (to - from) * sizeof *colours);
    return colours;
}

static void colour(const vl_solver *solver, vl_partition *partition, unsigned number,
                   vl_body_colours *colours)
{
    const vl_narrow_phase *phase = solver->world->body_work->narrow_phase;
    const vl_island_search *search = solver->world->body_work->island_search;
    const uint64_t wanted =
        number != RIGID ? (uint64_t)1 << number : (search->rigid.count > 0 ? UINT64_MAX : 0);
    colourer p = {partition, colours, .groups = search->groups.items};
    memset(p.open, 0xFF, sizeof p.open);
    partition->batches.count = 0;
    for (unsigned against = VL_DYNAMIC + 1; against-- > VL_STATIC;)
        for (uint32_t i = 0; i < phase->chunks.count; i++)
            if (phase->chunks.items[i].partitions[against] & wanted)
                colour_chunk(&p, &phase->chunks.items[i], number, against);
    sort_batches(&p);
}

static void colour_partition(void *context, uint32_t number, uint32_t end, int worker)
{
    (void)end, (void)worker;
    vl_solver *solver = context;
    colour(solver, &solver->partitions[number], number, clear_colours(solver, number));
}

// Workers cannot grow these, so each partition reserves the most batches that it could need.
static void reserve_batches(vl_solver *solver, const vl_narrow_phase *phase)
{
    uint32_t most[VL_MAX_PARTITIONS + 2] = {0};
    solver->against_kinematic = 0;
    for (uint32_t i = 0; i < phase->chunks.count; i++) {
        const vl_contact_chunk *chunk = &phase->chunks.items[i];
        const uint64_t *partitions = chunk->partitions;
        solver->against_kinematic |= partitions[VL_KINEMATIC];
        for (uint64_t left = partitions[0] | partitions[1] | partitions[2]; left; left &= left - 1)
            most[__builtin_ctzll(left)] += chunk->manifold_counts[__builtin_ctzll(left)];
    }
    const unsigned rigid = solver->partition_count + 1;
    for (unsigned i = 0; i < rigid && solver->world->body_work->island_search->rigid.count > 0; i++)
        most[rigid] += most[i];
    for (unsigned partition = 0; partition <= rigid; partition++) {
        vl_array_reserve(solver->world->scratch, &solver->partitions[partition].batches,
                         most[partition]);
        vl_array_reserve(solver->world->scratch, &solver->partitions[partition].order,
                         most[partition]);
    }
}

void vl_colour_contacts(vl_solver *solver)
{
    vl_world *world = solver->world;
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const vl_bodies *bodies = world->state->bodies;
    if (!phase->changed && solver->colours[0].count == bodies->moving.count + 1 &&
        solver->partition_count == bodies->partition_count)
        return;
    phase->changed = false;
    solver->partition_count = bodies->partition_count;
    for (unsigned i = 0; i < vl_count_of(solver->colours); i++)
        vl_array_resize(world->scratch, &solver->colours[i], bodies->moving.count + 1);
    reserve_batches(solver, phase);
    vl_pool_run(world->pool, solver->partition_count, 1, colour_partition, solver);
    colour_partition(solver, solver->partition_count, 0, 0);
    // It never runs beside the overflow partition.
    colour(solver, vl_rigid_partition(solver), RIGID, solver->colours[0].items);
    vl_partitions_reserve(solver);
}
