// Brings one contact up to date. Most have hardly moved since their manifolds were made, and are
// recycled: the gaps follow to first order from how each body has shifted and turned.
#include "world/bodies/contact_pair.h"
#include "world/bodies/self_overlap.h"

enum { MAX_ITERATIONS = 6 };

// For speed that the solver may yet give, in min extents of the smaller body.
static const double SPARE_MARGIN = 0.04;
static const double MAX_SPARE_MARGIN = 0.02; // m

// After the spatial sort, a body's dense index is its position on the moving list. While that
// holds, this saves a cache miss in the table of indices.
static uint32_t solver_index_of(const vl_world *world, uint32_t slot, uint32_t dense_index)
{
    const vl_indices *moving = &world->state->bodies->moving;
    return dense_index < moving->count && moving->items[dense_index] == slot
               ? dense_index + 1
               : vl_solver_index(world, slot);
}

static const vl_start_state *start_state_of(const vl_world *world, const vl_active_contact *entry,
                                            vl_contact_pair *p, unsigned side)
{
    const uint32_t slot = p->contact->bodies[side];
    const uint32_t solver_index = p->solver_indices[side] =
        solver_index_of(world, slot, entry->dense_indices[side]);
    if (solver_index > 0) return &world->body_work->start_states.items[solver_index - 1];
    vl_start_state_set(&p->still[side], world, vl_body_at(world, slot));
    return &p->still[side];
}

// A bounce off a net matters only to a body that is lighter than the part that it hits.
static bool is_absorbed(const vl_world *world, const vl_contact_pair *p)
{
    const vl_contact *contact = p->contact;
    if (!p->a->in_net && !p->b->in_net)
        return contact->touching && contact->restitution == 0 && (p->a->in_pile || p->b->in_pile) &&
               !p->a->jointed && !p->b->jointed;
    if (contact->restitution == 0 || p->a->in_net == p->b->in_net) return true;
    return vl_body_at(world, contact->bodies[p->a->in_net])->inverse_mass <
           vl_body_at(world, contact->bodies[p->b->in_net])->inverse_mass;
}

static void load_pair(const vl_world *world, const vl_active_contact *entry, vl_contact_pair *p)
{
    vl_contact *contact = p->contact = vl_contact_at(world, entry->contact);
    const vl_start_state *a = p->a = start_state_of(world, entry, p, 0);
    const vl_start_state *b = p->b = start_state_of(world, entry, p, 1);

    p->min_extent = b->motion == VL_DYNAMIC ? vl_min(a->min_extent, b->min_extent) : a->min_extent;
    p->travel = vl_distance(a->start.velocity, b->start.velocity) * world->dt + a->turning +
                b->turning + world->body_work->fall;
    // A net that moves along with a body may be pulled up short.
    if (a->in_net != b->in_net) p->travel = vl_max(p->travel, a->travel + b->travel);
    p->is_new = !contact->measured && !contact->touching;
    if (!contact->measured) {
        const vl_material material =
            vl_world_mix(world, &vl_body_at(world, contact->bodies[0])->archetype->properties,
                         &vl_body_at(world, contact->bodies[1])->archetype->properties);
        contact->conveyed = vl_either_conveys(vl_body_at(world, contact->bodies[0]),
                                              vl_body_at(world, contact->bodies[1]));
        contact->friction = (float)material.friction;
        contact->restitution = (float)material.restitution;
        contact->rolling_resistance = (float)material.rolling_resistance;
    }
    p->approach =
        (vl_approach){.travel = a->carried && b->carried ? p->travel : vl_max(a->travel, b->travel),
                      .min_extent = p->min_extent,
                      .restitution = contact->restitution,
                      .speculative = contact->touching || a->speculative || b->speculative,
                      .absorbed = is_absorbed(world, p)};
}

// The rotation vector from `then` to now, to first order. A sphere's turning moves nothing.
static inline vl_vec3 turn_since(const float *then, const vl_start_state *start_state)
{
    if (start_state->angular_extent == 0) return VL_ZERO;
    const vl_quat q =
        vl_quat_mul(start_state->start.rotation, (vl_quat){-then[0], -then[1], -then[2], then[3]});
    return vl_scale((vl_vec3){q.x, q.y, q.z}, q.w < 0 ? -2 : 2);
}

static inline double turning_drift(const vl_world *world, const vl_contact_pair *p, unsigned side)
{
    const vl_start_state *s = side ? p->b : p->a;
    if (!s->slender) return vl_length(p->turns[side]) * s->angular_extent; // Spares a cache miss.
    return vl_turning_travel(vl_body_at(world, p->contact->bodies[side]), s->start.rotation,
                             p->turns[side]);
}

static void find_drift(const vl_world *world, vl_contact_pair *p)
{
    const vl_contact *contact = p->contact;
    p->shift = vl_sub(vl_sub(p->b->start.centre, p->a->start.centre), contact->offset);
    p->turns[0] = turn_since(contact->rotations[0], p->a);
    p->turns[1] = p->b->motion == VL_STATIC ? VL_ZERO : turn_since(contact->rotations[1], p->b);
    p->drift = vl_length(p->shift) + turning_drift(world, p, 0) + turning_drift(world, p, 1);
}

static void recycle_manifolds(vl_contact_pair *p)
{
    vl_contact_manifold *manifold = vl_manifolds_of(p->contact);
    for (unsigned i = 0; i < p->contact->manifold_count; i++, manifold++)
        manifold->gaps = manifold->separations +
                         vl_manifold_opening(manifold, p->shift, p->turns[0], p->turns[1]);
}

// A speculative contact is a plane, which would stop two bodies that were going to pass each other.
// So the manifold of a future touch is made at its time of impact, found by Newton's method along
// the straight paths. The gap is convex in time, so that never overshoots. A pair that will miss
// gets none; but a net may yet be pulled into the way, so there it gets that of the nearest
// approach.
static void measure_at_impact(const vl_world *world, vl_contact_pair *p, double margin)
{
    vl_contact *contact = p->contact;
    const vl_contact_manifold *manifold = vl_manifolds_of(contact);
    const vl_vec3 velocity = vl_sub(p->a->start.velocity, p->b->start.velocity);
    vl_start_state later = *p->a;
    double time = 0, times[2] = {0}, closings[2] = {0}; // On either side of the nearest approach.
    for (unsigned iteration = 1; contact->manifold_count == 1; iteration++) {
        const double gap = vl_row_min(manifold->gaps);
        const double closing = vl_dot(velocity, vl_vec3_of(manifold->normal));
        times[closing <= 0] = time;
        closings[closing <= 0] = closing;
        const bool is_clear =
            gap + closing * time >= 0 && closing * (world->dt - time) <= gap - VL_TOUCH_GAP;
        const double aside =
            (vl_dot(velocity, velocity) - closing * closing) * world->dt * world->dt;
        if (is_clear || iteration > MAX_ITERATIONS || aside < p->min_extent * VL_TOUCH_GAP ||
            (times[1] > 0 ? !p->approach.absorbed : gap <= VL_TOUCH_GAP || closing <= 0))
            break;
        time = times[1] == 0
                   ? time + gap / closing
                   : times[0] + (times[1] - times[0]) * closings[0] / (closings[0] - closings[1]);
        later.start.centre = vl_add_scaled(p->a->start.centre, velocity, time);
        vl_contact_measure(world, contact, &later, p->b, (vl_margin){.most = margin});
    }
    if (time == 0) return;
    if (times[1] > 0 && !p->approach.absorbed) contact->manifold_count = 0;
    contact->clearance = 0;
    find_drift(world, p);
    recycle_manifolds(p);
}

// Makes the gaps of the contact's manifolds those of this step.
static unsigned refresh(const vl_world *world, vl_contact_pair *p)
{
    vl_contact *contact = p->contact;
    // A fast pair that is apart is left to CCD, which needs no manifolds.
    const bool swept = !p->approach.absorbed && !contact->touching &&
                       vl_is_fast(p->approach.travel, p->min_extent);
    const bool with_net = p->approach.absorbed && (p->a->in_net || p->b->in_net);
    const double reach = with_net ? p->travel : vl_min(p->travel, p->min_extent);
    const double speculative = VL_PART_GAP + (swept ? 0 : reach);
    const double spare = vl_min(SPARE_MARGIN * p->min_extent, MAX_SPARE_MARGIN);
    unsigned deferred = 0;
    bool recycled = false;
    if (contact->measured) {
        find_drift(world, p);
        recycled = contact->clearance - p->drift >= speculative &&
                   (contact->manifold_count == 0 || p->drift <= VL_MAX_DRIFT * p->min_extent);
    }
    if (recycled) {
        recycle_manifolds(p);
    } else {
        const vl_margin margin = {speculative + spare, VL_PART_GAP + world->body_work->fall + spare,
                                  world->dt};
        if (vl_contact_measure(world, contact, p->a, p->b, margin) > contact->capacity)
            return VL_CONTACT_GROW;
        p->drift = 0;
        if (contact->passing ||
            (p->is_new && p->a->jointed &&
             (p->b->motion == VL_DYNAMIC ? p->b->jointed : p->b->motion == VL_STATIC)))
            vl_contact_check_passing(world, contact, VL_MAX_DRIFT * p->min_extent);
        if (contact->passing) return 0;
        if (p->b->motion != VL_DYNAMIC && vl_contact_may_be_seam(world, contact, p->a, p->b))
            deferred = VL_CONTACT_REVISIT;
    }
    if (!swept && !contact->touching && contact->manifold_count == 1 &&
        (p->approach.absorbed || (p->approach.speculative && contact->restitution == 0)))
        measure_at_impact(world, p, speculative + spare);
    if (swept && contact->manifold_count == 0 && contact->clearance - p->drift < p->travel)
        vl_leave_to_ccd(world, p);
    return deferred;
}

static bool fat_aabbs_parted(const vl_world *world, const vl_contact_pair *p,
                             const vl_active_contact *entry)
{
    const vl_body *all = world->state->bodies->all.items;
    return (p->a->moved || p->b->moved || !p->contact->measured) &&
           !vl_aabb_overlaps(all[entry->dense_indices[0]].fat_aabb,
                             all[entry->dense_indices[1]].fat_aabb);
}

// A pair that is well apart is skipped until its bodies have together moved as far as the
// clearance.
static void schedule_recheck(const vl_world *world, const vl_contact_pair *p,
                             vl_active_contact *entry)
{
    const double *start_travelled = world->body_work->start_travelled.items;
    const vl_contact *contact = p->contact;
    if (contact->manifold_count == 0 && !contact->needs_ccd)
        entry->recheck_at = start_travelled[p->solver_indices[0]] +
                            start_travelled[p->solver_indices[1]] + contact->clearance - p->drift -
                            VL_PART_GAP;
}

unsigned vl_contact_update(const vl_world *world, vl_active_contact *entry, bool serial,
                           vl_contact_constraint *constraint)
{
    vl_contact_pair p;
    load_pair(world, entry, &p);
    p.serial = serial;
    *constraint = (vl_contact_constraint){.contact = entry->contact};
    if (serial) {
        vl_contact_smooth_seams(world, p.contact);
        return vl_contact_classify(world, &p, constraint);
    }
    p.contact->needs_ccd = false;
    entry->recheck_at = 0;
    if (fat_aabbs_parted(world, &p, entry)) return VL_CONTACT_REMOVE;
    const unsigned deferred = refresh(world, &p);
    if (deferred) return deferred;
    schedule_recheck(world, &p, entry);
    return vl_contact_classify(world, &p, constraint);
}
