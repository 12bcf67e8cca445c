// Brings one contact up to date. Most have hardly moved since their manifolds were made, and are
// recycled: the gaps follow to first order from how each body has shifted and turned.
#include <string.h>

#include "world/bodies/approach.h"
#include "world/bodies/narrow_phase.h"
#include "world/bodies/self_overlap.h"

enum { MAX_ITERATIONS = 6 };

// These two are in min extents of the smaller body.
static const double SPARE_MARGIN = 0.04; // For speed that the solver may yet give.
static const double MAX_DRIFT = 0.02;

static const double MAX_SPARE_MARGIN = 0.02; // m

/// Two bodies, and how they have moved since their contact was measured.
typedef struct pair {
    vl_contact *contact;
    const vl_start_state *a, *b;
    vl_start_state still[2];
    uint32_t solver_indices[2];
    bool serial; ///< No other thread is at work, so other contacts may be read.
    bool is_new; ///< Or one body has jumped or changed.
    double min_extent;
    double travel; ///< How far one surface can move against the other in this step.
    vl_approach approach;
    vl_vec3 shift, turns[2];
    double drift; ///< The most that those can have moved one surface against the other.
} pair;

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
                                            pair *p, unsigned side)
{
    const uint32_t slot = p->contact->bodies[side];
    const uint32_t solver_index = p->solver_indices[side] =
        solver_index_of(world, slot, entry->dense_indices[side]);
    if (solver_index > 0) return &world->body_work->start_states.items[solver_index - 1];
    vl_start_state_set(&p->still[side], world, vl_body_at(world, slot));
    return &p->still[side];
}

// A bounce off a net matters only to a body that is lighter than the part that it hits.
static bool is_absorbed(const vl_world *world, const pair *p)
{
    const vl_contact *contact = p->contact;
    if (!p->a->in_net && !p->b->in_net)
        return contact->touching && contact->restitution == 0 && (p->a->in_pile || p->b->in_pile) &&
               !p->a->jointed && !p->b->jointed;
    if (contact->restitution == 0 || p->a->in_net == p->b->in_net) return true;
    return vl_body_at(world, contact->bodies[p->a->in_net])->inverse_mass <
           vl_body_at(world, contact->bodies[p->b->in_net])->inverse_mass;
}

static void load_pair(const vl_world *world, const vl_active_contact *entry, pair *p)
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

static inline double turning_drift(const vl_world *world, const pair *p, unsigned side)
{
    const vl_start_state *s = side ? p->b : p->a;
    if (!s->slender) return vl_length(p->turns[side]) * s->angular_extent; // Spares a cache miss.
    return vl_turning_travel(vl_body_at(world, p->contact->bodies[side]), s->start.rotation,
                             p->turns[side]);
}

static void find_drift(const vl_world *world, pair *p)
{
    const vl_contact *contact = p->contact;
    p->shift = vl_sub(vl_sub(p->b->start.centre, p->a->start.centre), contact->offset);
    p->turns[0] = turn_since(contact->rotations[0], p->a);
    p->turns[1] = p->b->motion == VL_STATIC ? VL_ZERO : turn_since(contact->rotations[1], p->b);
    p->drift = vl_length(p->shift) + turning_drift(world, p, 0) + turning_drift(world, p, 1);
}

// How much each point of the manifold opens when the second body moves by `shift` against the
// first, and the two turn by these small angles. Given velocities instead, it is a rate.
static vl_f32x4 opening(const vl_contact_manifold *manifold, vl_vec3 shift, vl_vec3 first,
                        vl_vec3 second)
{
    const vl_vec3 normal = vl_vec3_of(manifold->normal);
    const vl_vec3 slope = vl_cross(normal, vl_sub(second, first));
    const double level =
        vl_dot(normal, vl_sub(shift, vl_cross(second, vl_vec3_of(manifold->offset))));
    return (float)level + manifold->anchors[0] * (float)slope.x +
           manifold->anchors[1] * (float)slope.y + manifold->anchors[2] * (float)slope.z;
}

static vl_f32x4 opening_speed(const pair *p, const vl_contact_manifold *manifold)
{
    const vl_body_state *a = &p->a->start, *b = &p->b->start;
    return opening(manifold, vl_sub(b->velocity, a->velocity), a->spin, b->spin);
}

// Returns VL_CONTACT_REVISIT if other contacts must be read, which only the serial pass may do.
static unsigned limit_force(const vl_world *world, const pair *p, vl_contact_manifold *manifold)
{
    manifold->max_force = INFINITY;
    // A pile gives, so there a crush can wait until it shows.
    const double sinking = (p->a->in_pile ? 0 : p->approach.closing * world->dt) - p->approach.gap;
    if (p->b->motion != VL_KINEMATIC || sinking < VL_TOUCH_GAP || p->a->ungrounded) return 0;
    if (!p->serial) return VL_CONTACT_REVISIT;
    const vl_vec3 direction = vl_neg(vl_vec3_of(manifold->normal));
    manifold->max_force =
        vl_crushing_force(world, p->contact->bodies[0], direction) / manifold->count;
    return 0;
}

// Other threads may be raising the same one.
static void raise_to(uint8_t *level, uint8_t wanted)
{
    uint8_t now = __atomic_load_n(level, __ATOMIC_RELAXED);
    while (now < wanted && !__atomic_compare_exchange_n(level, &now, wanted, false,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static void leave_to_ccd(const vl_world *world, const pair *p)
{
    p->contact->needs_ccd = true;
    if (p->a->awake) raise_to(&vl_body_at(world, p->contact->bodies[0])->ccd.needed, true);
    if (p->b->awake) raise_to(&vl_body_at(world, p->contact->bodies[1])->ccd.needed, true);
}

static void track_initial_overlap(const vl_world *world, const pair *p, double gap)
{
    vl_contact *contact = p->contact;
    if (p->b->motion != VL_DYNAMIC || contact->manifold_count == 0) {
        contact->initial_overlap = false;
        return;
    }
    const unsigned near =
        p->a->depenetration > p->b->depenetration ? p->a->depenetration : p->b->depenetration;
    const bool put_inside = p->is_new && gap < -MAX_DRIFT * p->min_extent;
    contact->initial_overlap = gap < -VL_TOUCH_GAP && (contact->initial_overlap || put_inside ||
                                                       near == VL_IN_INITIAL_OVERLAP);
    for (unsigned side = 0; side < 2 && (contact->initial_overlap || near > 1); side++)
        if ((side ? p->b : p->a)->awake)
            raise_to(&vl_body_at(world, contact->bodies[side])->solver.depenetration,
                     contact->initial_overlap ? VL_IN_INITIAL_OVERLAP : near - 1);
}

static void recycle_manifolds(pair *p)
{
    vl_contact_manifold *manifold = vl_manifolds_of(p->contact);
    for (unsigned i = 0; i < p->contact->manifold_count; i++, manifold++)
        manifold->gaps =
            manifold->separations + opening(manifold, p->shift, p->turns[0], p->turns[1]);
}

// A speculative contact is a plane, which would stop two bodies that were going to pass each other.
// So the manifold of a future touch is made at its time of impact, found by Newton's method along
// the straight paths. The gap is convex in time, so that never overshoots. A pair that will miss
// gets none; but a net may yet be pulled into the way, so there it gets that of the nearest
// approach.
static void measure_at_impact(const vl_world *world, pair *p, double margin)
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

// The lower of the two bodies' partitions if they are neighbours, or else the overflow partition.
static unsigned partition_of(const vl_world *world, const pair *p)
{
    const unsigned a = p->a->partition, b = p->b->awake ? p->b->partition : a;
    if (a > b + 1 || b > a + 1) return world->state->bodies->partition_count;
    return a < b ? a : b;
}

static bool touches_later(const vl_world *world, const vl_contact *contact, const vl_body_state *a,
                          const vl_body_state *b, double gap)
{
    vl_part_manifolds found;
    vl_collide_bodies(world, contact, a, b, (vl_margin){.most = vl_max(gap, 0) + VL_TOUCH_GAP / 8},
                      &(vl_manifold_cache){0}, &found);
    return found.count > 0;
}

// Whether a contact changes too suddenly for the soft solver, which would let a jolt ring, and bear
// a body past an edge to the end of the step. Returns VL_CONTACT_REVISIT if other contacts must be
// read: one of those may take the body over.
static unsigned check_abrupt(const vl_world *world, const pair *p, double gap, bool *abrupt)
{
    vl_contact *contact = p->contact;
    if (contact->manifold_count != 1) return 0;
    const vl_contact_manifold *manifold = vl_manifolds_of(contact);
    *abrupt = p->approach.closing >
                  vl_max(VL_JOLT_SPEED, (gap - world->body_work->fall / 2) / world->dt) &&
              manifold->max_force == INFINITY;
    if (p->a->speculative || p->b->speculative || !contact->touching) return 0;
    const vl_vec3 slide =
        vl_reject(vl_scale(vl_sub(p->a->start.velocity, p->b->start.velocity), world->dt),
                  vl_vec3_of(manifold->normal));
    vl_body_state later = p->a->start;
    later.centre = vl_add(later.centre, slide);
    if (p->b->curved || vl_length(slide) < VL_PART_GAP ||
        touches_later(world, contact, &later, &p->b->start, gap))
        return 0;
    if (!p->serial) return VL_CONTACT_REVISIT;
    for (vl_contact_walk w = vl_contacts_of(world, contact->bodies[0]);
         vl_next_contact(world, &w);) {
        if (w.contact == contact || vl_body_at(world, w.other)->motion == VL_DYNAMIC) continue;
        const vl_body_state other = vl_body_start(world, w.other);
        if (w.contact->friction == contact->friction && !w.contact->conveyed &&
            !contact->conveyed && touches_later(world, w.contact, &later, &other, gap))
            return 0;
    }
    *abrupt = true;
    return 0;
}

// Whether the contact's load is all on surfaces that face another way.
static bool is_other_surface(vl_contact *contact, const vl_contact_manifold *manifold)
{
    bool loaded = false;
    for (unsigned i = 0; i < contact->manifold_count; i++) {
        const vl_contact_manifold *other = &vl_manifolds_of(contact)[i];
        if (vl_row_min(-other->forces) >= 0) continue;
        if (vl_dot(vl_vec3_of(other->normal), vl_vec3_of(manifold->normal)) > VL_SAME_SURFACE)
            return false;
        loaded = true;
    }
    return loaded;
}

// As on a turntable.
static bool turn_together(const pair *p)
{
    static const double LEAST = 0.02, ALIKE = 0.1; // rad/s, and a share of that.
    const vl_vec3 spin = p->b->start.spin, apart = vl_sub(p->a->start.spin, spin);
    const double square = vl_dot(spin, spin);
    return square > LEAST * LEAST && vl_dot(apart, apart) < ALIKE * ALIKE * square;
}

// Sorts the manifolds into those for the solver and those for CCD.
static unsigned classify(const vl_world *world, pair *p, vl_contact_constraint *constraint)
{
    static const float SLIPPERY = 0.15F;
    vl_contact *contact = p->contact;
    const bool sleeper = !p->a->awake || (p->b->motion == VL_DYNAMIC && !p->b->awake);
    const bool active = p->a->active || p->b->active;
    double least = INFINITY;
    unsigned deferred = 0;
    for (unsigned i = 0; i < contact->manifold_count; i++) {
        vl_contact_manifold *manifold = &vl_manifolds_of(contact)[i];
        const vl_f32x4 speeds = opening_speed(p, manifold);
        const double gap = p->approach.gap = vl_row_min(manifold->gaps);
        p->approach.closing = -vl_row_min(speeds);
        p->approach.touching = contact->touching && gap <= VL_PART_GAP;
        least = vl_min(least, gap);
        if (active && vl_contact_is_swept(world, &p->approach)) {
            leave_to_ccd(world, p);
            if (!sleeper) vl_forget_forces(manifold);
            constraint->linked |= !sleeper && p->approach.touching;
        } else if (sleeper) {
            const double soon = vl_min(gap, vl_row_min(manifold->gaps + speeds * (float)world->dt));
            const bool touches = soon <= VL_TOUCH_GAP || p->approach.touching;
            if (touches && (active || !contact->touching)) deferred |= VL_CONTACT_WAKE;
        } else {
            const double threshold = world->state->settings.bounce_threshold;
            manifold->anew = contact->manifold_count > 1 && contact->touching &&
                             p->approach.closing > VL_NEW_HIT_SPEED &&
                             is_other_surface(contact, manifold);
            manifold->closed = gap <= VL_TOUCH_GAP && !manifold->anew;
            manifold->pending =
                manifold->anew ||
                (!contact->touching && (gap > VL_TOUCH_GAP || p->approach.closing >= -threshold));
            deferred |= limit_force(world, p, manifold);
            constraint->solved |= 1U << i;
            manifold->conveyed = contact->conveyed || turn_together(p);
            if (manifold->conveyed)
                memcpy(manifold->bodies, contact->bodies, sizeof contact->bodies);
            constraint->extended |= manifold->rolling_radius > 0 ||
                                    manifold->max_force < INFINITY || manifold->conveyed;
            constraint->multipoint |= (unsigned)(manifold->count > 1) << i;
        }
    }
    if (least > VL_PART_GAP) contact->touching = false;
    track_initial_overlap(world, p, least);
    if (constraint->solved || constraint->linked) {
        constraint->linked = true;
        constraint->curved = p->b->curved;
        constraint->driven = contact->conveyed || (p->b->motion == VL_KINEMATIC && p->b->active);
        constraint->slippery = contact->friction < SLIPPERY;
        constraint->costly = contact->costly;
        bool abrupt = false;
        deferred |= check_abrupt(world, p, least, &abrupt);
        constraint->jolted = contact->jolted;
        constraint->abrupt = abrupt || contact->jolted;
        constraint->manifolds = vl_manifolds_of(contact);
        constraint->bodies[0] = p->solver_indices[0];
        constraint->bodies[1] = p->b->active ? p->solver_indices[1] : 0;
        constraint->against = p->b->motion;
        constraint->partition = partition_of(world, p);
        constraint->deep = least < -p->min_extent / 2;
    }
    if (!(deferred & VL_CONTACT_REVISIT)) contact->jolted = false;
    return deferred | (active ? 0 : VL_CONTACT_STILL);
}

// Makes the gaps of the contact's manifolds those of this step.
static unsigned refresh(const vl_world *world, pair *p)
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
                   (contact->manifold_count == 0 || p->drift <= MAX_DRIFT * p->min_extent);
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
            (p->is_new && p->a->jointed && p->b->jointed && p->b->motion == VL_DYNAMIC))
            vl_contact_check_passing(world, contact, MAX_DRIFT * p->min_extent);
        if (contact->passing) return 0;
        if (p->b->motion != VL_DYNAMIC && vl_contact_may_be_seam(world, contact, p->a, p->b))
            deferred = VL_CONTACT_REVISIT;
    }
    if (!swept && !contact->touching && contact->manifold_count == 1 &&
        (p->approach.absorbed || (p->approach.speculative && contact->restitution == 0)))
        measure_at_impact(world, p, speculative + spare);
    if (swept && contact->manifold_count == 0 && contact->clearance - p->drift < p->travel)
        leave_to_ccd(world, p);
    return deferred;
}

static bool fat_aabbs_parted(const vl_world *world, const pair *p, const vl_active_contact *entry)
{
    const vl_body *all = world->state->bodies->all.items;
    return (p->a->moved || p->b->moved || !p->contact->measured) &&
           !vl_aabb_overlaps(all[entry->dense_indices[0]].fat_aabb,
                             all[entry->dense_indices[1]].fat_aabb);
}

// A pair that is well apart is skipped until its bodies have together moved as far as the
// clearance.
static void schedule_recheck(const vl_world *world, const pair *p, vl_active_contact *entry)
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
    pair p;
    load_pair(world, entry, &p);
    p.serial = serial;
    *constraint = (vl_contact_constraint){.contact = entry->contact};
    if (serial) {
        vl_contact_smooth_seams(world, p.contact);
        return classify(world, &p, constraint);
    }
    p.contact->needs_ccd = false;
    entry->recheck_at = 0;
    if (fat_aabbs_parted(world, &p, entry)) return VL_CONTACT_REMOVE;
    const unsigned deferred = refresh(world, &p);
    if (deferred) return deferred;
    schedule_recheck(world, &p, entry);
    return classify(world, &p, constraint);
}
