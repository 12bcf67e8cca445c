// Decides what is to become of a contact in this step, once its gaps are known.
#include <string.h>

#include "world/bodies/contact_pair.h"

static vl_f32x4 opening_speed(const vl_contact_pair *p, const vl_contact_manifold *manifold)
{
    const vl_body_state *a = &p->a->start, *b = &p->b->start;
    return vl_manifold_opening(manifold, vl_sub(b->velocity, a->velocity), a->spin, b->spin);
}

// Returns VL_CONTACT_REVISIT if other contacts must be read, which only the serial pass may do.
static unsigned limit_force(const vl_world *world, const vl_contact_pair *p,
                            vl_contact_manifold *manifold)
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

void vl_leave_to_ccd(const vl_world *world, const vl_contact_pair *p)
{
    p->contact->needs_ccd = true;
    if (p->a->awake) raise_to(&vl_body_at(world, p->contact->bodies[0])->ccd.needed, true);
    if (p->b->awake) raise_to(&vl_body_at(world, p->contact->bodies[1])->ccd.needed, true);
}

static void track_initial_overlap(const vl_world *world, const vl_contact_pair *p, double gap)
{
    vl_contact *contact = p->contact;
    if (p->b->motion != VL_DYNAMIC || contact->manifold_count == 0) {
        contact->initial_overlap = false;
        return;
    }
    const unsigned near =
        p->a->depenetration > p->b->depenetration ? p->a->depenetration : p->b->depenetration;
    const bool put_inside = p->is_new && gap < -VL_MAX_DRIFT * p->min_extent;
    contact->initial_overlap = gap < -VL_TOUCH_GAP && (contact->initial_overlap || put_inside ||
                                                       near == VL_IN_INITIAL_OVERLAP);
    for (unsigned side = 0; side < 2 && (contact->initial_overlap || near > 1); side++)
        if ((side ? p->b : p->a)->awake)
            raise_to(&vl_body_at(world, contact->bodies[side])->solver.depenetration,
                     contact->initial_overlap ? VL_IN_INITIAL_OVERLAP : near - 1);
}

// The lower of the two bodies' partitions if they are neighbours, or else the overflow partition.
static unsigned partition_of(const vl_world *world, const vl_contact_pair *p)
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
static unsigned check_abrupt(const vl_world *world, const vl_contact_pair *p, double gap,
                             bool *abrupt)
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
static bool turn_together(const vl_contact_pair *p)
{
    static const double LEAST = 0.02, ALIKE = 0.1; // rad/s, and a share of that.
    const vl_vec3 spin = p->b->start.spin, apart = vl_sub(p->a->start.spin, spin);
    const double square = vl_dot(spin, spin);
    return square > LEAST * LEAST && vl_dot(apart, apart) < ALIKE * ALIKE * square;
}

// The squared cosine of a slope is then neither near 0 nor near 1.
static bool is_askew(const vl_world *world, const vl_contact_manifold *manifold, double gap)
{
    static const double LEAST = 0.1; // rad from level or upright.
    const vl_vec3 gravity = world->air.gravity;
    const double along = vl_dot(gravity, vl_vec3_of(manifold->normal));
    const double whole = vl_dot(gravity, gravity);
    unsigned near = 0;
    for (unsigned i = 0; i < VL_MAX_MANIFOLD_POINTS; i++)
        near += manifold->gaps[i] <= VL_PART_GAP;
    return (gap <= VL_TOUCH_GAP) & (near < 3) &
           (fabs(along * along - whole / 2) < whole * (0.5 - LEAST * LEAST));
}

// What the choice of a solver, and the colouring, need to know. `gap` is its least.
static unsigned describe(const vl_world *world, const vl_contact_pair *p, double gap,
                         vl_contact_constraint *constraint)
{
    static const float SLIPPERY = 0.15F;
    const vl_contact *contact = p->contact;
    bool abrupt = false;
    const unsigned deferred = check_abrupt(world, p, gap, &abrupt);
    constraint->linked = true;
    constraint->curved = p->b->curved;
    constraint->driven = contact->conveyed || (p->b->motion == VL_KINEMATIC && p->b->active);
    constraint->slippery = contact->friction < SLIPPERY;
    constraint->costly = contact->costly;
    constraint->jolted = contact->jolted;
    constraint->abrupt = abrupt || contact->jolted;
    constraint->manifolds = vl_manifolds_of(p->contact);
    constraint->askew = is_askew(world, constraint->manifolds, gap);
    constraint->bodies[0] = p->solver_indices[0];
    constraint->bodies[1] = p->b->active ? p->solver_indices[1] : 0;
    constraint->against = p->b->motion;
    constraint->partition = partition_of(world, p);
    constraint->deep = gap < -p->min_extent / 2;
    return deferred;
}

unsigned vl_contact_classify(const vl_world *world, vl_contact_pair *p,
                             vl_contact_constraint *constraint)
{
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
            vl_leave_to_ccd(world, p);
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
    if (constraint->solved || constraint->linked) deferred |= describe(world, p, least, constraint);
    if (!(deferred & VL_CONTACT_REVISIT)) contact->jolted = false;
    return deferred | (active ? 0 : VL_CONTACT_STILL);
}
