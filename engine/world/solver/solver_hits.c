// Reports the touches that began in the solver.
#include "world/core/events.h"
#include "world/solver/solver.h"

// A slow touch is timed within its step by how fast the gap was closing.
static void report_touch(vl_world *world, vl_contact *contact, const vl_contact_manifold *manifold)
{
    const uint32_t *slots = contact->bodies;
    const vl_body_state a = vl_body_start(world, slots[0]), b = vl_body_start(world, slots[1]);
    const double gap = vl_row_min(manifold->gaps);
    vl_vec3 r = VL_ZERO;
    unsigned count = 0;
    for (unsigned i = 0; i < manifold->count; i++) {
        if (manifold->gaps[i] > gap + VL_TOUCH_GAP) continue;
        r = vl_lerp(r, vl_manifold_anchor(manifold, i), 1.0 / ++count);
    }
    const vl_vec3 normal = vl_vec3_of(manifold->normal), point = vl_add(a.centre, r);
    const vl_vec3 first = vl_add(a.velocity, vl_cross(a.spin, r));
    const vl_vec3 second = vl_add(b.velocity, vl_cross(b.spin, vl_sub(point, b.centre)));
    const double closing = vl_dot(vl_sub(first, second), normal);

    const uint32_t entities[2] = {vl_body_entity(world, slots[0]), vl_body_entity(world, slots[1])};
    const bool swap =
        vl_entity_at(world, entities[1])->serial > vl_entity_at(world, entities[0])->serial;
    vl_hit hit = {.entity = vl_id_at(world, entities[swap]),
                  .other = vl_id_at(world, entities[!swap]),
                  .normal = vl_direction_or(swap ? normal : vl_neg(normal), normal),
                  .velocity = vl_own_velocity(world, slots[swap], swap ? &b : &a),
                  .other_velocity = vl_own_velocity(world, slots[!swap], swap ? &a : &b)};
    if (gap > 0 && closing * world->dt > gap)
        hit.time = gap / closing;
    else if (gap > VL_TOUCH_GAP)
        hit.time = world->dt;
    hit.point = vl_add_scaled(vl_add_scaled(point, normal, -vl_row_min(manifold->separations) / 2),
                              a.velocity, hit.time);
    for (unsigned i = 0; i < contact->manifold_count; i++)
        if (!manifold->anew || vl_manifolds_of(contact)[i].anew)
            hit.impulse += vl_manifolds_of(contact)[i].total;
    vl_report_hit(world, &hit);
}

void vl_partition_report_hits(vl_world *world, vl_partition *partition)
{
    const bool heard = vl_any_hit_is_heard(world);
    for (uint32_t i = 0; i < partition->begun.count; i++) {
        const vl_batch *batch = vl_batch_at(partition, partition->begun.items[i] / VL_LANES);
        const unsigned lane = partition->begun.items[i] % VL_LANES;
        vl_contact *contact = vl_contact_at(world, batch->contacts[lane]);
        if (contact->touching && !batch->manifolds[lane]->anew) continue;
        if (heard)
            report_touch(world, contact, batch->manifolds[lane]);
        else
            world->state->counts.hits++;
        contact->touching = true;
        for (unsigned k = 0; k < contact->manifold_count; k++)
            vl_manifolds_of(contact)[k].anew = false;
    }
    partition->begun.count = 0;
}
