// Every pass goes down the moving list or the active contacts, and each thread takes the same part
// of them each time. With both in order along one axis, what a thread needs is in its own cache,
// and the list can be cut into slabs that touch only their neighbours.
#include <stdlib.h>
#include <string.h>

#include "world/bodies/contact.h"

enum { FEWEST_CONTACTS = 1024, STEPS_BETWEEN = 8, CHURN_SHARE = 4, LOAD_PER_SLAB = 1000 };

static const double THINNEST_SLAB = 4; // Times the mean reach of a body.

/// How the bodies that the solver last pushed are laid out.
typedef struct spread {
    int axis;     ///< Along which they lie widest.
    double width; ///< Along it, in mean reaches.
    double middle;
} spread;

static spread spread_of(const vl_world *world)
{
    const vl_indices *awake = &world->state->bodies->awake;
    vl_vec3 mean = VL_ZERO, squares = VL_ZERO;
    double count = 0, reaches = 0;
    for (uint32_t i = 0; i < awake->count; i++) {
        const vl_body *body = vl_body_in_turn(world, awake, i);
        if (!body->pushed) continue;
        const vl_vec3 off = vl_sub(body->pose.position, mean);
        count++;
        mean = vl_add_scaled(mean, off, 1 / count);
        squares = vl_add_scaled(squares, (vl_vec3){off.x * off.x, off.y * off.y, off.z * off.z},
                                1 - 1 / count);
        reaches += body->reach;
    }
    if (count == 0) return (spread){0};
    const int axis = squares.y > vl_max(squares.x, squares.z) ? 1 : (squares.z > squares.x ? 2 : 0);
    // An even spread is as wide as the root of twelve times its variance.
    const double width = sqrt(12 * vl_component(squares, axis) / count);
    return (spread){axis, width * count / reaches, vl_component(mean, axis)};
}

// A number that sorts as `x` does.
static uint64_t rank_of(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

static int compare_keys(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void sort_bodies(vl_world *world, spread along)
{
    vl_bodies *bodies = world->state->bodies;
    const uint32_t count = bodies->moving.count;
    vl_array_resize(world->scratch, &world->body_work->keys, count);
    uint64_t *keys = world->body_work->keys.items;
    for (uint32_t i = 0; i < count; i++) {
        const vl_vec3 at = vl_body_at(world, bodies->moving.items[i])->pose.position;
        keys[i] = rank_of((float)(vl_component(at, along.axis) - along.middle)) << 32 |
                  bodies->moving.items[i];
    }
    qsort(keys, count, sizeof *keys, compare_keys);

    bodies->awake.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t slot = bodies->moving.items[i] = (uint32_t)keys[i];
        vl_body *body = vl_body_at(world, slot);
        body->list_index = i;
        bodies->places.items[slot] = i + 1;
        if (!vl_body_is_awake(body)) continue;
        body->awake_index = bodies->awake.count;
        bodies->awake.items[bodies->awake.count++] = slot;
    }
}

// The place of whichever of its dynamic bodies comes first.
static uint32_t home_of(const vl_world *world, const vl_watch *watch)
{
    const uint32_t a = vl_place_of(world, watch->slots[0]), b = vl_place_of(world, watch->slots[1]);
    return b > 0 && b < a && vl_body_at(world, watch->slots[1])->motion == VL_DYNAMIC ? b : a;
}

static void sort_contacts(vl_world *world)
{
    vl_contacts *contacts = world->state->bodies->contacts;
    vl_body_work *work = world->body_work;
    const uint32_t count = contacts->active.count, places = world->state->bodies->moving.count + 1;
    vl_array_resize(world->scratch, &work->watches, count);
    vl_array_resize(world->scratch, &work->keys, places + 1);
    vl_watch *unsorted =
        memcpy(work->watches.items, contacts->active.items, count * sizeof *unsorted);
    uint64_t *starts = memset(work->keys.items, 0, (places + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++)
        starts[home_of(world, &unsorted[i]) + 1]++;
    for (uint32_t place = 0; place < places; place++)
        starts[place + 1] += starts[place];
    for (uint32_t i = 0; i < count; i++)
        contacts->active.items[starts[home_of(world, &unsorted[i])]++] = unsorted[i];
}

// Tells each contact where it is now, and notes how much work it is for the solver.
static void renumber_contacts(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    const vl_world *world = context;
    for (uint32_t i = begin; i < end; i++) {
        vl_contact *contact =
            vl_contact_at(world, world->state->bodies->contacts->active.items[i].contact);
        contact->active_index = i;
        const unsigned count = contact->patch_count;
        world->body_work->keys.items[i] =
            count == 1 && vl_patches_of(contact)->count > 1 ? 2 : count;
    }
}

// Into slabs of equal load. Every other one is solved at once, so they come in fours.
static void cut_slabs(vl_world *world, double width)
{
    vl_bodies *bodies = world->state->bodies;
    const uint32_t count = bodies->contacts->active.count;
    uint64_t *loads = world->body_work->keys.items;
    for (uint32_t i = 1; i < count; i++)
        loads[i] += loads[i - 1];
    const double wanted = vl_min((double)loads[count - 1] / LOAD_PER_SLAB, width / THINNEST_SLAB);
    bodies->slab_count = 4 * (uint32_t)(vl_clamp(wanted, 4, VL_MAX_SLABS) / 4);
    for (uint32_t slab = 1, i = 0; slab < bodies->slab_count; slab++) {
        while (loads[i] * bodies->slab_count < loads[count - 1] * slab)
            i++;
        bodies->slab_starts[slab] = home_of(world, &bodies->contacts->active.items[i]);
    }
}

void vl_bodies_tidy(vl_world *world)
{
    vl_bodies *bodies = world->state->bodies;
    vl_contacts *contacts = bodies->contacts;
    const uint32_t count = contacts->active.count;
    if (count < FEWEST_CONTACTS) {
        bodies->slab_count = 1;
        return;
    }
    if (bodies->steps % STEPS_BETWEEN != 0 || contacts->churn < count / CHURN_SHARE) return;
    contacts->churn = 0;
    const spread along = spread_of(world);
    sort_bodies(world, along);
    sort_contacts(world);
    vl_array_resize(world->scratch, &world->body_work->keys, count);
    vl_pool_run(world->pool, count, FEWEST_CONTACTS, renumber_contacts, world);
    cut_slabs(world, along.width);
}
