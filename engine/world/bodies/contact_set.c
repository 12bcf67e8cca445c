// Keeps the contacts: by index, by body, and those that are active.
#include <string.h>

#include "world/bodies/contact.h"

enum { FEW_NEIGHBOURS = 32 };

// A floor has a contact with everything on it, but each of those has few.
uint32_t vl_contact_find(const vl_world *world, uint32_t a, uint32_t b)
{
    const vl_body *body = vl_body_at(world, a);
    if (body->neighbours.count > FEW_NEIGHBOURS &&
        vl_body_at(world, b)->neighbours.count < body->neighbours.count) {
        body = vl_body_at(world, b);
        b = a;
    }
    for (uint32_t i = 0; i < body->neighbours.count; i++)
        if (body->neighbours.items[i].slot == b) return body->neighbours.items[i].end >> 1;
    return VL_NONE;
}

bool vl_contacts_have_capacity(const vl_world *world, uint32_t more)
{
    const vl_contacts *contacts = world->state->bodies->contacts;
    return contacts->active.count + more <= contacts->active.capacity &&
           contacts->count + more <=
               contacts->blocks.capacity * VL_CONTACTS_PER_BLOCK + contacts->free.count;
}

uint32_t vl_contact_add(vl_world *world, uint32_t a, uint32_t b)
{
    VL_ASSERT(a != b && vl_contact_find(world, a, b) == VL_NONE);
    VL_ASSERT(vl_body_at(world, a)->motion == VL_DYNAMIC ||
              vl_body_at(world, b)->motion == VL_DYNAMIC);
    vl_contacts *contacts = world->state->bodies->contacts;
    if (contacts->free.count == 0) {
        if (contacts->count % VL_CONTACTS_PER_BLOCK == 0)
            *vl_array_push(world->arena, &contacts->blocks) =
                vl_arena_new(world->arena, VL_CONTACTS_PER_BLOCK * sizeof(vl_contact));
        *vl_array_push(world->arena, &contacts->free) = contacts->count++;
    }
    const uint32_t index = contacts->free.items[--contacts->free.count];
    if (contacts->free.count > 0)
        vl_prefetch_contact(vl_contact_at(world, contacts->free.items[contacts->free.count - 1]));
    const uint32_t low = a < b ? a : b, high = a < b ? b : a;
    const bool in_order = vl_body_at(world, low)->motion == VL_DYNAMIC;
    vl_contact *contact = vl_contact_at(world, index);
    memset(contact->bodies, 0, sizeof *contact - sizeof contact->one);
    contact->capacity = 1;
    contact->bodies[!in_order] = low;
    contact->bodies[in_order] = high;
    for (unsigned side = 0; side < 2; side++) {
        vl_body *body = vl_body_at(world, contact->bodies[side]);
        contact->listed[side] = body->neighbours.count;
        *vl_array_push(world->arena, &body->neighbours) =
            (vl_neighbour){contact->bodies[!side], 2 * index + side};
    }
    contact->active_index = VL_NONE;
    vl_contact_set_active(world, index, true);
    return index;
}

void vl_contact_remove(vl_world *world, uint32_t index)
{
    VL_ASSERT(vl_contact_at(world, index)->bodies[0] != VL_NONE);
    vl_contacts *contacts = world->state->bodies->contacts;
    vl_contact *contact = vl_contact_at(world, index);
    vl_contact_set_active(world, index, false);
    for (unsigned side = 0; side < 2; side++) {
        vl_body *body = vl_body_at(world, contact->bodies[side]);
        const uint32_t gap = contact->listed[side];
        const uint32_t last = body->neighbours.items[body->neighbours.count - 1].end;
        vl_contact_at(world, last >> 1)->listed[last & 1] = gap;
        vl_array_swap_remove(&body->neighbours, gap);
    }
    vl_arena_free(world->arena, contact->many);
    contact->many = NULL;
    contact->touching = false;
    contact->bodies[0] = contact->bodies[1] = VL_NONE;
    contact->active_index = contacts->free.count;
    *vl_array_push(world->arena, &contacts->free) = index;
}

// Each prefetch needs what the one before it has fetched.
void vl_contacts_remove(vl_world *world, const uint32_t *indices, uint32_t count)
{
    const vl_active_contact *entries = world->state->bodies->contacts->active.items;
    for (uint32_t i = 0; i < count; i++) {
        if (i + 6 < count) vl_prefetch_contact(vl_contact_at(world, indices[i + 6]));
        for (unsigned side = 0; side < 2 && i + 4 < count; side++) {
            const vl_contact *later = vl_contact_at(world, indices[i + 4]);
            const vl_contact *sooner = vl_contact_at(world, indices[i + 2]);
            const vl_body *body = vl_body_at(world, sooner->bodies[side]);
            __builtin_prefetch(&vl_body_at(world, later->bodies[side])->neighbours);
            __builtin_prefetch(&entries[later->active_index]);
            __builtin_prefetch(&body->neighbours.items[sooner->listed[side]]);
            __builtin_prefetch(&body->neighbours.items[body->neighbours.count - 1]);
        }
        vl_contact_remove(world, indices[i]);
    }
}

static vl_active_contact entry_for(const vl_world *world, uint32_t index, double recheck_at)
{
    const uint32_t *slots = vl_contact_at(world, index)->bodies;
    return (vl_active_contact){
        recheck_at, index, {vl_dense_index(world, slots[0]), vl_dense_index(world, slots[1])}};
}

void vl_contact_moved(vl_world *world, uint32_t index)
{
    const vl_contacts *contacts = world->state->bodies->contacts;
    const vl_contact *contact = vl_contact_at(world, index);
    if (contact->bodies[0] == VL_NONE) {
        contacts->free.items[contact->active_index] = index;
        return;
    }
    if (contact->active_index != VL_NONE) {
        vl_active_contact *entry = &contacts->active.items[contact->active_index];
        *entry = entry_for(world, index, entry->recheck_at);
    }
    for (unsigned side = 0; side < 2; side++)
        vl_body_at(world, contact->bodies[side])->neighbours.items[contact->listed[side]].end =
            2 * index + side;
}

void vl_contact_set_active(vl_world *world, uint32_t index, bool active)
{
    vl_contacts *contacts = world->state->bodies->contacts;
    vl_contact *contact = vl_contact_at(world, index);
    const uint32_t position = contact->active_index;
    contacts->churn += active == (position == VL_NONE);
    if (active && position != VL_NONE) {
        contacts->active.items[position].recheck_at = 0;
    } else if (active) {
        contact->active_index = contacts->active.count;
        *vl_array_push(world->arena, &contacts->active) = entry_for(world, index, 0);
    } else if (position != VL_NONE) {
        vl_contact_at(world, contacts->active.items[contacts->active.count - 1].contact)
            ->active_index = position;
        vl_array_swap_remove(&contacts->active, position);
        contact->active_index = VL_NONE;
        contact->needs_ccd = false;
    }
}

void vl_contact_set_touching(vl_world *world, uint32_t a, uint32_t b, bool touching)
{
    uint32_t index = vl_contact_find(world, a, b);
    if (index == VL_NONE && touching) index = vl_contact_add(world, a, b);
    if (index == VL_NONE) return;
    vl_contact_at(world, index)->touching = touching;
    vl_contact_set_active(world, index, true);
}

void vl_contacts_invalidate(vl_world *world, uint32_t slot)
{
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        w.contact->measured = false;
        vl_contact_set_active(world, w.index, true);
        if (w.contact->manifold_count > 0) vl_body_wake(world, w.other);
    }
}
