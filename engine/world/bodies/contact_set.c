// Keeps the contacts: by index, by pair, by body, and those that are active.
#include <string.h>

#include "world/bodies/contact.h"

typedef struct vl_pair_entry {
    uint32_t low, high; ///< Slots. Both are 0 in an empty entry, and `high` in no other.
    uint32_t contact;
} vl_pair_entry;

static uint32_t home_of(const vl_contacts *contacts, vl_pair_entry entry)
{
    const uint64_t mixed = ((uint64_t)entry.low << 32 | entry.high) * 0x9E3779B97F4A7C15U;
    return (uint32_t)((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9U >> 32) &
           (contacts->table.count - 1);
}

static vl_pair_entry key_of(uint32_t a, uint32_t b)
{
    return a < b ? (vl_pair_entry){a, b, VL_NONE} : (vl_pair_entry){b, a, VL_NONE};
}

// Where the pair is, or would go.
static vl_pair_entry *probe(const vl_contacts *contacts, vl_pair_entry key)
{
    for (uint32_t i = home_of(contacts, key);; i = (i + 1) & (contacts->table.count - 1)) {
        vl_pair_entry *entry = &contacts->table.items[i];
        if (entry->high == 0 || (entry->low == key.low && entry->high == key.high)) return entry;
    }
}

static void grow_table(vl_arena *arena, vl_contacts *contacts)
{
    vl_pair_entry *old = contacts->table.items;
    const uint32_t old_count = contacts->table.count, count = old_count ? 2 * old_count : 64;
    contacts->table.items = vl_arena_new(arena, count * sizeof *old);
    contacts->table.count = contacts->table.capacity = count;
    for (uint32_t i = 0; i < old_count; i++)
        if (old[i].high != 0) *probe(contacts, old[i]) = old[i];
    vl_arena_free(arena, old);
}

// Closes the gap with later entries of the same run, so that the table needs no tombstones.
static void erase(vl_contacts *contacts, vl_pair_entry key)
{
    vl_pair_entry *entries = contacts->table.items;
    const uint32_t mask = contacts->table.count - 1;
    uint32_t gap = (uint32_t)(probe(contacts, key) - entries);
    for (uint32_t i = (gap + 1) & mask; entries[i].high != 0; i = (i + 1) & mask) {
        if (((i - home_of(contacts, entries[i])) & mask) < ((i - gap) & mask)) continue;
        entries[gap] = entries[i];
        gap = i;
    }
    entries[gap] = (vl_pair_entry){0};
}

uint32_t vl_contact_find(const vl_world *world, uint32_t a, uint32_t b)
{
    const vl_contacts *contacts = world->state->bodies->contacts;
    if (contacts->table.count == 0) return VL_NONE;
    const vl_pair_entry *entry = probe(contacts, key_of(a, b));
    return entry->high != 0 ? entry->contact : VL_NONE;
}

static vl_links links_of(const vl_contacts *contacts)
{
    return (vl_links){contacts->all.items, sizeof(vl_contact)};
}

uint32_t vl_contact_add(vl_world *world, uint32_t a, uint32_t b)
{
    vl_contacts *contacts = world->state->bodies->contacts;
    if (contacts->free.count == 0) {
        if (2 * contacts->all.count >= contacts->table.count) grow_table(world->arena, contacts);
        *vl_array_push(world->arena, &contacts->free) = contacts->all.count;
        vl_array_resize(world->arena, &contacts->all, contacts->all.count + 1);
    }
    const uint32_t index = contacts->free.items[--contacts->free.count];
    vl_pair_entry entry = key_of(a, b);
    entry.contact = index;
    *probe(contacts, entry) = entry;

    const bool in_order = vl_body_at(world, entry.low)->motion == VL_DYNAMIC;
    vl_contact *contact = vl_contact_at(world, index);
    memset(contact, 0, offsetof(vl_contact, one));
    contact->capacity = 1;
    contact->link.bodies[!in_order] = entry.low;
    contact->link.bodies[in_order] = entry.high;
    for (unsigned side = 0; side < 2; side++) {
        vl_body *body = vl_body_at(world, contact->link.bodies[side]);
        vl_link_insert(links_of(contacts), &body->first_contact, 2 * index + side);
    }
    contact->active_index = VL_NONE;
    vl_contact_set_active(world, index, true);
    return index;
}

void vl_contact_remove(vl_world *world, uint32_t index)
{
    vl_contacts *contacts = world->state->bodies->contacts;
    vl_contact *contact = vl_contact_at(world, index);
    vl_contact_set_active(world, index, false);
    erase(contacts, key_of(contact->link.bodies[0], contact->link.bodies[1]));
    for (unsigned side = 0; side < 2; side++) {
        vl_body *body = vl_body_at(world, contact->link.bodies[side]);
        vl_link_remove(links_of(contacts), &body->first_contact, 2 * index + side);
    }
    vl_arena_free(world->arena, contact->many);
    contact->many = NULL;
    contact->touching = false;
    *vl_array_push(world->arena, &contacts->free) = index;
}

void vl_contact_set_active(vl_world *world, uint32_t index, bool active)
{
    vl_contacts *contacts = world->state->bodies->contacts;
    vl_contact *contact = vl_contact_at(world, index);
    const uint32_t place = contact->active_index, *slots = contact->link.bodies;
    contacts->churn += active == (place == VL_NONE);
    if (active && place != VL_NONE) {
        contacts->active.items[place].due = 0;
    } else if (active) {
        contact->active_index = contacts->active.count;
        *vl_array_push(world->arena, &contacts->active) =
            (vl_watch){0, index, {slots[0], slots[1]}};
    } else if (place != VL_NONE) {
        vl_contact_at(world, contacts->active.items[contacts->active.count - 1].contact)
            ->active_index = place;
        vl_array_swap_remove(&contacts->active, place);
        contact->active_index = VL_NONE;
        contact->withheld = false;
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

void vl_contacts_disturb(vl_world *world, uint32_t slot)
{
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);) {
        w.contact->measured = false;
        vl_contact_set_active(world, w.index, true);
        if (w.contact->patch_count > 0) vl_body_wake(world, w.other);
    }
}
