#include "world/ccd/undo_log.h"

static void save(vl_world *world, void *address, uint32_t size)
{
    vl_undo_log *log = &world->ccd->undo;
    *vl_array_push(world->scratch, &log->places) = (vl_saved_place){address, size};
    vl_bytes_append(world->scratch, &log->bytes, address, size);
}

vl_undo_mark vl_undo_mark_now(const vl_world *world)
{
    const vl_ccd *work = world->ccd;
    return (vl_undo_mark){work->undo.places.count, work->undo.old_contacts.count,
                          work->bodies.count, work->contacts.count};
}

void vl_undo_to(vl_world *world, vl_undo_mark mark)
{
    vl_ccd *work = world->ccd;
    vl_undo_log *log = &work->undo;
    while (log->places.count > mark.places) {
        const vl_saved_place place = log->places.items[--log->places.count];
        log->bytes.count -= place.size;
        memcpy(place.address, &log->bytes.items[log->bytes.count], place.size);
    }
    while (log->old_contacts.count > mark.old_contacts) {
        const vl_ccd_contact *old = &log->old_contacts.items[--log->old_contacts.count];
        *vl_ccd_contact_find(world, (vl_pair){old->slots[0], old->slots[1]}) = *old;
    }
    while (work->contacts.count > mark.contacts) {
        const vl_ccd_contact *added = &work->contacts.items[--work->contacts.count];
        vl_ccd_body_find(world, added->slots[0])->first_contact = added->next;
    }
    while (work->bodies.count > mark.bodies)
        work->body_by_slot.items[work->bodies.items[--work->bodies.count].slot] = VL_NONE;
}

void vl_ccd_catch_up(vl_world *world, vl_joint *joint, double time)
{
    if (world->ccd->in_trial) {
        const vl_pending_samples *pending = &joint->pending;
        const vl_island_output *output = &world->body_work->island_workers[pending->worker].output;
        save(world, joint, sizeof *joint);
        if (joint->history) save(world, joint->history, sizeof *joint->history);
        if (pending->count > 0)
            save(world, &output->samples.items[pending->first],
                 pending->count * sizeof(vl_joint_sample));
    }
    vl_joint_catch_up(world, joint, time);
}

vl_ccd_contact *vl_ccd_touch(vl_world *world, vl_pair pair)
{
    vl_ccd_contact *ccd_contact = vl_ccd_contact_of(world, pair);
    if (world->ccd->in_trial) {
        vl_contact *contact = vl_contact_at(world, vl_contact_find(world, pair.a, pair.b));
        *vl_array_push(world->scratch, &world->ccd->undo.old_contacts) = *ccd_contact;
        save(world, contact, sizeof *contact);
        contact->touching = true;
    } else {
        vl_contact_set_touching(world, pair.a, pair.b, true);
    }
    ccd_contact->parted = INFINITY;
    return ccd_contact;
}
