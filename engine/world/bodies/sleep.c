// Islands are the groups of dynamic bodies that contacts and joints hold together. They sleep and
// wake as one. They are found only when some body is ready to sleep, and kept only while asleep.
#include "world/bodies/contact.h"
#include "world/bodies/joint_set.h"

void vl_body_set_awake(vl_world *world, uint32_t slot, bool awake)
{
    vl_indices *list = &world->state->bodies->awake;
    vl_body *body = vl_body_at(world, slot);
    if (awake == vl_body_is_awake(body)) return;
    body->pushed = body->withheld = false;
    body->rest = 0;
    if (awake) {
        body->awake_index = list->count;
        *vl_array_push(world->arena, list) = slot;
    } else {
        vl_body_at(world, list->items[list->count - 1])->awake_index = body->awake_index;
        vl_array_swap_remove(list, body->awake_index);
        body->awake_index = VL_NONE;
    }
}

void vl_body_wake(vl_world *world, uint32_t slot)
{
    while (vl_body_asleep(world, slot)) {
        vl_body_set_awake(world, slot, true);
        vl_body_enlist(world, slot, true);
        for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
            vl_contact_set_active(world, w.index, true);
        slot = vl_body_at(world, slot)->next_asleep;
    }
}

void vl_bodies_wake_all(vl_world *world)
{
    for (uint32_t slot = 0; slot < world->state->bodies->all.count; slot++) {
        vl_body *body = vl_body_at(world, slot);
        if (world->state->bodies->dynamic_count == 0) return;
        if (body->entity == VL_NONE || body->motion != VL_DYNAMIC) continue;
        vl_body_wake(world, slot);
        body->rest = 0;
        vl_contacts_disturb(world, slot);
    }
}
