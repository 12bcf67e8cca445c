#include "world/ccd/group.h"

#include "world/bodies/joint_set.h"
#include "world/ccd/ccd_body.h"

const vl_indices *vl_group_begin(vl_world *world)
{
    vl_body_group *group = &world->ccd->group;
    group->slots.count = 0;
    return &group->slots;
}

bool vl_group_has(const vl_world *world, uint32_t slot)
{
    const vl_body_group *group = &world->ccd->group;
    const uint32_t place = group->places.items[slot];
    return place < group->slots.count && group->slots.items[place] == slot;
}

void vl_group_add(vl_world *world, uint32_t slot)
{
    vl_body_group *group = &world->ccd->group;
    if (vl_group_has(world, slot)) return;
    group->places.items[slot] = group->slots.count;
    *vl_array_push(world->scratch, &group->slots) = slot;
}

static bool visit(vl_world *world, vl_link_chooser *choose, uint32_t slot, uint32_t other,
                  const vl_contact *contact)
{
    if (other == VL_NONE || vl_group_has(world, other)) return true;
    const vl_link_choice choice = choose(world, slot, other, contact);
    if (choice == VL_FOLLOW_LINK) vl_group_add(world, other);
    return choice != VL_GIVE_UP;
}

bool vl_group_grow(vl_world *world, vl_link_chooser *choose, uint32_t most)
{
    const vl_indices *slots = &world->ccd->group.slots;
    for (uint32_t i = 0; i < slots->count; i++) {
        if (slots->count > most) return false;
        const uint32_t slot = slots->items[i];
        for (vl_joint_walk w = vl_joints_of(world, slot); vl_next_joint(world, &w);)
            if (!visit(world, choose, slot, w.other, NULL)) return false;
        for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
            if (!visit(world, choose, slot, w.other, w.contact)) return false;
    }
    return true;
}
