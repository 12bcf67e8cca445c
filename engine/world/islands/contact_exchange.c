// What an island's contacts take from the world's and give back: forces, touches and hits.
#include "world/islands/stages.h"

static vl_island_manifold from_contact(const vl_contact_manifold *kept)
{
    vl_island_manifold m = {vl_vec3_of(kept->normal), .count = kept->count, .part = kept->parts[1]};
    for (unsigned i = 0; i < m.count; i++) {
        m.points[i].arms[0] = vl_manifold_anchor(kept, i);
        m.points[i].gap = kept->gaps[i];
    }
    return m;
}

static void end_becomes_start(vl_island *island)
{
    const vl_island_manifolds spare = island->start_manifolds;
    island->start_manifolds = island->end_manifolds;
    island->end_manifolds = spare;
    for (uint32_t i = 0; i < island->pairs.count; i++)
        island->pairs.items[i].start = island->pairs.items[i].end;
}

void vl_load_contacts(vl_island *island)
{
    vl_place_contacts(island);
    for (uint32_t i = 0; i < island->pairs.count; i++) {
        const vl_island_pair *pair = &island->pairs.items[i];
        for (unsigned k = 0; k < pair->contact->manifold_count && pair->end.count > 0; k++) {
            const vl_contact_manifold *kept = &vl_manifolds_of(pair->contact)[k];
            vl_island_manifold old = from_contact(kept);
            for (unsigned p = 0; p < old.count; p++)
                old.points[p].force = kept->forces[p];
            old.sliding = vl_vec3_of(kept->sliding);
            old.rolling = vl_reject(vl_vec3_of(kept->rolling), old.normal);
            old.spinning = vl_dot(vl_vec3_of(kept->rolling), old.normal);
            old.twisting = kept->twisting;
            old.impulse = kept->total * island->time / island->world->dt;
            vl_pass_on_forces(&old, &island->end_manifolds.items[pair->end.first], pair->end.count);
        }
    }
    end_becomes_start(island);
}

static void store_forces(const vl_island *island, const vl_island_pair *pair)
{
    vl_island_manifold all[VL_MAX_MANIFOLDS];
    vl_contact_manifold *kept = vl_manifolds_of(pair->contact);
    const unsigned count = pair->contact->manifold_count;
    for (unsigned k = 0; k < count; k++)
        all[k] = from_contact(&kept[k]);
    for (uint32_t k = 0; k < pair->start.count && !island->held; k++)
        vl_pass_on_forces(&island->start_manifolds.items[pair->start.first + k], all, count);
    for (unsigned k = 0; k < count; k++) {
        for (unsigned p = 0; p < VL_MAX_MANIFOLD_POINTS; p++)
            kept[k].forces[p] = (float)all[k].points[p].force;
        vl_floats_set(kept[k].sliding, all[k].sliding);
        vl_floats_set(kept[k].rolling,
                      vl_add_scaled(all[k].rolling, all[k].normal, all[k].spinning));
        kept[k].twisting = (float)all[k].twisting;
        kept[k].total = (float)all[k].impulse;
        kept[k].sag_offset = kept[k].frequency = 0;
    }
}

void vl_store_contacts(vl_island *island)
{
    for (uint32_t i = 0; i < island->pairs.count; i++) {
        const vl_island_pair *pair = &island->pairs.items[i];
        store_forces(island, pair);
        pair->contact->jolted = pair->jolted;
        if (pair->needs_ccd != pair->contact->needs_ccd)
            *vl_array_push(island->arena, &island->worker->output.requests) =
                (vl_ccd_request){pair->contact, pair->needs_ccd};
    }
}

// It is timed within its substep by how fast the gap was closing.
static void notice_touch(vl_island *island, vl_island_pair *pair, const vl_island_manifold *m,
                         double gap, double closing)
{
    const vl_world *world = island->world;
    const vl_island_body *bodies[2] = {vl_island_body_at(island, pair->bodies[0]),
                                       vl_island_body_at(island, pair->bodies[1])};
    const unsigned younger =
        vl_body_serial(world, bodies[1]->slot) > vl_body_serial(world, bodies[0]->slot);
    double share = gap > VL_TOUCH_GAP ? 1 : 0;
    if (gap > 0 && closing * island->h > gap) share = gap / (closing * island->h);
    vl_vec3 arm = VL_ZERO;
    unsigned count = 0;
    for (const vl_island_point *p = m->points; p < m->points + m->count; p++)
        if (vl_start_gap(island, pair, m, p) <= gap + VL_TOUCH_GAP)
            arm = vl_lerp(arm, vl_lerp(p->middle_arms[!younger], p->arms[!younger], 2 * share - 1),
                          1.0 / ++count);
    const vl_island_body *entity = bodies[younger], *other = bodies[!younger];
    vl_hit hit = {.entity = vl_id_at(world, entity->body->entity),
                  .other = vl_id_at(world, other->body->entity),
                  .time = vl_min(island->time + share * island->h, world->dt),
                  .point = vl_add(vl_lerp(other->start.centre, other->end.centre, share), arm),
                  .normal = younger ? m->normal : vl_neg(m->normal),
                  .velocity = vl_own_velocity(world, entity->slot, &entity->start),
                  .other_velocity = vl_own_velocity(world, other->slot, &other->start)};
    if (pair->touching)
        hit.impulse = vl_manifold_force(m) * island->h;
    else
        pair->notice = island->worker->output.notices.count;
    pair->touching = true;
    *vl_array_push(island->arena, &island->worker->output.notices) =
        (vl_island_notice){{bodies[0]->slot, bodies[1]->slot}, VL_NONE, hit};
}

// Whether the pair's load, as the substep began, was all on surfaces that face another way.
static bool is_other_surface(const vl_island *island, const vl_island_pair *pair,
                             const vl_island_manifold *m)
{
    bool loaded = false;
    for (uint32_t i = 0; i < pair->start.count; i++) {
        const vl_island_manifold *old = &island->start_manifolds.items[pair->start.first + i];
        if (vl_manifold_force(old) == 0) continue;
        if (vl_dot(old->normal, m->normal) > VL_SAME_SURFACE) return false;
        loaded = true;
    }
    return loaded;
}

// Bodies that are put together while they already part fast do not touch. True if it finds one.
static bool look_for_touch(vl_island *island, vl_island_pair *pair, const vl_island_manifold *m)
{
    const vl_body_state *a = &vl_island_body_at(island, pair->bodies[0])->start;
    const vl_body_state *b = &vl_island_body_at(island, pair->bodies[1])->start;
    double least = INFINITY, closing = 0;
    bool pushed = false;
    for (const vl_island_point *p = m->points; p < m->points + m->count; p++) {
        const double gap = vl_start_gap(island, pair, m, p);
        pushed |= p->force > 0;
        if (!p->solved || gap >= least) continue;
        least = gap;
        closing =
            -vl_opening_speed(m->middle_normal, p->middle_arms,
                              (vl_vec3[]){a->velocity, b->velocity}, (vl_vec3[]){a->spin, b->spin});
    }
    const bool begins = pair->touching ? pushed && closing > VL_NEW_HIT_SPEED
                                       : pushed || (least <= VL_TOUCH_GAP &&
                                                    closing >= -vl_bounce_threshold(island->world));
    if (begins) notice_touch(island, pair, m, least, closing);
    return begins;
}

// Whether that impulse is far more than the pair's forces at the start would have given.
static bool is_jolt(const vl_island *island, const vl_island_pair *pair, double impulse)
{
    double force = 0;
    for (uint32_t i = 0; i < pair->start.count; i++)
        force += vl_manifold_force(&island->start_manifolds.items[pair->start.first + i]);
    return (impulse - 2 * force * island->h) * vl_pair_inverse_mass(island, pair) > VL_JOLT_SPEED;
}

static void accept_pair(vl_island *island, vl_island_pair *pair)
{
    double least = INFINITY, impulse = 0;
    bool noticed = false;
    for (uint32_t i = 0; i < pair->end.count; i++) {
        vl_island_manifold *m = &island->end_manifolds.items[pair->end.first + i];
        if (!noticed &&
            (!pair->touching || (pair->end.count > 1 && is_other_surface(island, pair, m))))
            noticed = look_for_touch(island, pair, m);
        least = vl_min(least, vl_least_gap(m));
        for (const vl_island_point *p = m->points; p < m->points + m->count; p++) {
            m->impulse += p->force * island->h;
            impulse += p->force * island->h;
        }
    }
    pair->jolted = is_jolt(island, pair, impulse);
    for (unsigned side = 0; side < 2; side++)
        vl_island_body_at(island, pair->bodies[side])->constrained |= impulse > 0 || pair->mended;
    if (pair->notice != VL_NONE)
        island->worker->output.notices.items[pair->notice].hit.impulse += impulse;
    if (least <= VL_PART_GAP) return;
    pair->touching = false;
    pair->notice = VL_NONE;
}

void vl_accept_contacts(vl_island *island)
{
    for (uint32_t i = 0; i < island->pairs.count; i++)
        accept_pair(island, &island->pairs.items[i]);
    end_becomes_start(island);
}
