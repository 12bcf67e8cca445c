// Every pass goes down the moving list or the active contacts, and each thread takes the same part
// of them each time. With neighbours in space kept together, what a thread needs is in its own
// cache.
#include <stdlib.h>
#include <string.h>

#include "world/bodies/contact.h"

enum { FEWEST_CONTACTS = 1024, STEPS_BETWEEN = 8, CHURN_SHARE = 4, BITS = 10 };

// Morton's order, which repeats every 2^BITS cells.
static uint64_t order_of(vl_vec3 cells)
{
    uint64_t order = 0;
    for (int axis = 0; axis < 3; axis++) {
        const uint64_t cell = (uint64_t)(int64_t)floor(vl_component(cells, axis));
        for (int bit = 0; bit < BITS; bit++)
            order |= (cell >> bit & 1) << (3 * bit + 2 - axis);
    }
    return order;
}

static int compare_keys(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void sort_bodies(vl_world *world)
{
    vl_bodies *bodies = world->state->bodies;
    const uint32_t count = bodies->moving.count;
    double reach = 0;
    vl_vec3 low = {INFINITY, INFINITY, INFINITY};
    for (uint32_t i = 0; i < bodies->awake.count; i++) {
        const vl_body *body = vl_body_at(world, bodies->awake.items[i]);
        reach += body->reach / bodies->awake.count;
        low = vl_lowest(low, body->pose.position);
    }
    vl_array_resize(world->scratch, &world->body_work->keys, count);
    uint64_t *keys = world->body_work->keys.items;
    for (uint32_t i = 0; i < count; i++) {
        const vl_vec3 at = vl_sub(vl_body_at(world, bodies->moving.items[i])->pose.position, low);
        keys[i] = order_of(vl_scale(at, 0.5 / reach)) << 32 | bodies->moving.items[i];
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

// A counting sort, by the place of the first body.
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
        starts[vl_place_of(world, unsorted[i].slots[0]) + 1]++;
    for (uint32_t place = 0; place < places; place++)
        starts[place + 1] += starts[place];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = (uint32_t)starts[vl_place_of(world, unsorted[i].slots[0])]++;
        contacts->active.items[index] = unsorted[i];
        vl_contact_at(world, unsorted[i].contact)->active_index = index;
    }
}

void vl_bodies_tidy(vl_world *world)
{
    const vl_bodies *bodies = world->state->bodies;
    vl_contacts *contacts = bodies->contacts;
    if (bodies->steps % STEPS_BETWEEN != 0 || bodies->awake.count == 0 ||
        contacts->active.count < FEWEST_CONTACTS ||
        contacts->churn < contacts->active.count / CHURN_SHARE)
        return;
    contacts->churn = 0;
    sort_bodies(world);
    sort_contacts(world);
}
