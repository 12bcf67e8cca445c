// Most contacts have hardly moved since their patches were made, and are recycled: the gaps follow
// to first order from how each body has shifted and turned. Workers do all that concerns one
// contact alone, and leave the rest as chores for one thread.
#include "world/bodies/narrow_phase.h"

#include <stdatomic.h>
#include <string.h>

#include "world/continuous/continuous.h"

enum { GRAIN = 128, WAKING_ROUNDS = 8, MOST_LOOKS = 6, PREFETCH_AHEAD = 6 };
enum chore { REMOVE = 1, STILL = 2, WAKE = 4, GROW = 8, REVISIT = 16 };

// These two are in inner radii of the smaller body.
static const double SPARE_MARGIN = 0.04; // For speed that the solver may yet give.
static const double MOST_DRIFT = 0.02;

static const double MOST_SPARE_MARGIN = 0.02; // m

/// Two bodies, and how they have moved since their contact was measured.
typedef struct pair {
    vl_contact *contact;
    const vl_stance *a, *b;
    vl_stance still[2];
    uint32_t places[2];
    bool alone; ///< No other thread is at work, so other contacts may be read.
    double inner;
    double travel; ///< How far one surface can move against the other in this step.
    vl_approach approach;
    vl_vec3 shift, turns[2];
    double drift; ///< The most that those can have moved one surface against the other.
} pair;

static const vl_stance *stance_for(const vl_world *world, pair *p, unsigned side)
{
    const vl_body *body = vl_body_at(world, p->contact->link.bodies[side]);
    if (body->moving) {
        const vl_stance *stance = &world->body_work->stances.items[body->list_index];
        p->places[side] = stance->active ? body->list_index + 1 : 0;
        return stance;
    }
    p->places[side] = 0;
    p->still[side] = vl_stance_of(world, body);
    p->still[side].searching = true; // It may be new, and it is too late to tell.
    return &p->still[side];
}

static void pair_up(const vl_world *world, vl_contact *contact, pair *p)
{
    p->contact = contact;
    const vl_stance *a = p->a = stance_for(world, p, 0), *b = p->b = stance_for(world, p, 1);
    const double dt = world->dt, fall = vl_length(world->air.gravity) * dt * dt;
    p->inner = b->motion == VL_DYNAMIC ? vl_min(a->inner, b->inner) : a->inner;
    p->travel =
        vl_distance(a->start.velocity, b->start.velocity) * dt + a->turning + b->turning + fall;
    if (!contact->measured) {
        const vl_material material =
            vl_world_mix(world, &vl_body_at(world, contact->link.bodies[0])->profile->traits,
                         &vl_body_at(world, contact->link.bodies[1])->profile->traits);
        contact->friction = (float)material.friction;
        contact->restitution = (float)material.restitution;
        contact->rolling_resistance = (float)material.rolling_resistance;
    }
    p->approach = (vl_approach){.travel = vl_max(a->travel, b->travel),
                                .inner = p->inner,
                                .restitution = contact->restitution};
}

// The rotation vector from `then` to now, to first order. A sphere's turning moves nothing.
static vl_vec3 turn_since(const float *then, const vl_stance *stance)
{
    if (stance->lever == 0) return VL_ZERO;
    const vl_quat q =
        vl_quat_mul(stance->start.rotation, (vl_quat){-then[0], -then[1], -then[2], then[3]});
    return vl_scale((vl_vec3){q.x, q.y, q.z}, q.w < 0 ? -2 : 2);
}

static void find_drift(pair *p)
{
    const vl_contact *contact = p->contact;
    p->shift = vl_sub(vl_sub(p->b->start.centre, p->a->start.centre), contact->offset);
    p->turns[0] = turn_since(contact->rotations[0], p->a);
    p->turns[1] = p->b->motion == VL_STATIC ? VL_ZERO : turn_since(contact->rotations[1], p->b);
    p->drift = vl_length(p->shift) + vl_length(p->turns[0]) * p->a->lever +
               vl_length(p->turns[1]) * p->b->lever;
}

// How much each point of the patch opens when the second body moves by `shift` against the first,
// and the two turn by these small angles. Given velocities instead, it is a rate.
static vl_f32x4 opening(const vl_patch *patch, vl_vec3 shift, vl_vec3 first, vl_vec3 second)
{
    const vl_vec3 normal = vl_vec3_of(patch->normal);
    const vl_vec3 slope = vl_cross(normal, vl_sub(second, first));
    const double level = vl_dot(normal, vl_sub(shift, vl_cross(second, vl_vec3_of(patch->offset))));
    return (float)level + patch->arms[0] * (float)slope.x + patch->arms[1] * (float)slope.y +
           patch->arms[2] * (float)slope.z;
}

static vl_f32x4 opening_speed(const pair *p, const vl_patch *patch)
{
    const vl_body_state *a = &p->a->start, *b = &p->b->start;
    return opening(patch, vl_sub(b->velocity, a->velocity), a->spin, b->spin);
}

static void forget_impulses(vl_patch *patch)
{
    patch->impulses = (vl_f32x4){0};
    memset(patch->sliding, 0, sizeof patch->sliding);
    memset(patch->rolling, 0, sizeof patch->rolling);
    patch->twisting = patch->total = patch->lift = 0;
}

// Returns the chore of a second visit if that is needed to tell.
static unsigned limit_force(const vl_world *world, const pair *p, vl_patch *patch)
{
    patch->most_force = INFINITY;
    const double sinking = p->approach.closing * world->dt - p->approach.gap;
    if (p->b->motion != VL_KINEMATIC || sinking < VL_TOUCH_GAP) return 0;
    if (!p->alone) return REVISIT;
    const vl_vec3 push = vl_neg(vl_vec3_of(patch->normal));
    patch->most_force = vl_crushing_force(world, p->contact->link.bodies[0], push) / patch->count;
    return 0;
}

static void withhold(const vl_world *world, const pair *p)
{
    p->contact->withheld = true;
    for (unsigned side = 0; side < 2; side++) {
        bool *flag = &vl_body_at(world, p->contact->link.bodies[side])->withheld;
        if ((side ? p->b : p->a)->awake && !__atomic_load_n(flag, __ATOMIC_RELAXED))
            __atomic_store_n(flag, true, __ATOMIC_RELAXED);
    }
}

static void follow_drift(pair *p)
{
    vl_patch *patch = vl_patches_of(p->contact);
    for (unsigned i = 0; i < p->contact->patch_count; i++, patch++)
        patch->gaps = patch->separations + opening(patch, p->shift, p->turns[0], p->turns[1]);
}

// A patch is a plane, and where two bodies glance past each other that plane would stop what was
// going to miss. So the patch of a touch that is still to come is made where it will happen, by
// Newton's method along their straight paths. The gap is convex, so that never steps over a touch.
static void look_ahead(const vl_world *world, pair *p, double margin)
{
    vl_contact *contact = p->contact;
    const vl_patch *patch = vl_patches_of(contact);
    const vl_vec3 velocity = vl_sub(p->a->start.velocity, p->b->start.velocity);
    vl_stance later = *p->a;
    double time = 0;
    for (unsigned look = 0; look < MOST_LOOKS && contact->patch_count == 1; look++) {
        const double gap = vl_least_of(patch->gaps),
                     closing = vl_dot(velocity, vl_vec3_of(patch->normal));
        if (time > 0 && closing <= 0) contact->patch_count = 0;
        if (gap <= VL_TOUCH_GAP || closing * (world->dt - time) <= gap) break;
        const double aside =
            (vl_dot(velocity, velocity) - closing * closing) * world->dt * world->dt;
        if (aside < p->inner * VL_TOUCH_GAP) break;
        time += gap / closing;
        later.start.centre = vl_add_scaled(p->a->start.centre, velocity, time);
        vl_contact_measure(world, contact, &later, p->b, margin);
    }
    if (time == 0) return;
    contact->clearance = 0;
    find_drift(p);
    follow_drift(p);
}

// Sorts the patches into those for the solver and those for the sweeps.
static unsigned judge(const vl_world *world, pair *p, vl_finding *finding)
{
    vl_contact *contact = p->contact;
    const bool sleeper = !p->a->awake || (p->b->motion == VL_DYNAMIC && !p->b->awake);
    const bool active = p->a->active || p->b->active;
    double least = INFINITY;
    unsigned chores = 0;
    for (unsigned i = 0; i < contact->patch_count; i++) {
        vl_patch *patch = &vl_patches_of(contact)[i];
        const vl_f32x4 speeds = opening_speed(p, patch);
        const double gap = p->approach.gap = vl_least_of(patch->gaps);
        p->approach.closing = -vl_least_of(speeds);
        p->approach.touching = contact->touching && gap <= VL_PART_GAP;
        least = vl_min(least, gap);
        if (active && vl_contact_is_swept(world, &p->approach)) {
            withhold(world, p);
            if (!sleeper) forget_impulses(patch);
        } else if (sleeper) {
            const double soon = vl_min(gap, vl_least_of(patch->gaps + speeds * (float)world->dt));
            const bool touches = soon <= VL_TOUCH_GAP || p->approach.touching;
            if (touches && (active || !contact->touching)) chores |= WAKE;
        } else {
            const double threshold = world->state->settings.bounce_threshold;
patch->awaited = !contact->touching && (gap > VL_TOUCH_GAP || p->approach.closing >= -threshold);
            chores |= limit_force(world, p, patch);
            finding->solved |= 1U << i;
            finding->broad |= (unsigned)(patch->count > 1) << i;
        }
    }
    if (least > VL_PART_GAP) contact->touching = false;
    if (finding->solved) {
        finding->patches = vl_patches_of(contact);
        finding->bodies[0] = p->places[0];
        finding->bodies[1] = p->places[1];
        finding->against = p->b->motion;
    }
    return chores | (active ? 0 : STILL);
}

// Makes the gaps of the contact's patches those of this step.
static unsigned refresh(const vl_world *world, pair *p)
{
    vl_contact *contact = p->contact;
    // A fast pair that is apart is the business of the sweeps, which need no patches.
    const bool swept = !contact->touching && vl_is_fast(p->approach.travel, p->inner);
    const double reach = swept ? VL_PART_GAP : vl_min(p->travel, p->inner) + VL_PART_GAP;
    const double spare = vl_min(SPARE_MARGIN * p->inner, MOST_SPARE_MARGIN);
    unsigned chores = 0;
    bool recycled = false;
    if (contact->measured) {
        find_drift(p);
        recycled = contact->clearance - p->drift >= reach &&
                   (contact->patch_count == 0 || p->drift <= MOST_DRIFT * p->inner);
    }
    if (recycled) {
        follow_drift(p);
    } else {
        if (vl_contact_measure(world, contact, p->a, p->b, reach + spare) > contact->capacity)
            return GROW;
        p->drift = 0;
        if (p->b->motion != VL_DYNAMIC && vl_contact_may_catch(world, contact, p->a, p->b))
            chores = REVISIT;
    }
    if (!swept && !contact->touching && contact->restitution == 0 && contact->patch_count == 1)
        look_ahead(world, p, reach + spare);
    if (swept && contact->patch_count == 0 && contact->clearance - p->drift < p->travel)
        withhold(world, p);
    return chores;
}

static bool have_parted(const vl_world *world, const pair *p)
{
    const uint32_t *slots = p->contact->link.bodies;
    return (p->a->searching || p->b->searching || !p->contact->measured) &&
           !vl_aabb_overlaps(vl_body_at(world, slots[0])->room, vl_body_at(world, slots[1])->room);
}

static void file_finding(vl_narrow_phase *phase, uint32_t place, const vl_finding *finding)
{
    vl_finding *kept = &phase->findings.items[place];
    if (kept->solved == finding->solved && kept->patches == finding->patches &&
        kept->contact == finding->contact && kept->broad == finding->broad &&
        kept->bodies[0] == finding->bodies[0] && kept->bodies[1] == finding->bodies[1] &&
        kept->against == finding->against)
        return;
    *kept = *finding;
    if (!atomic_load_explicit(&phase->changed, memory_order_relaxed)) phase->changed = true;
}

// A second visit, made `alone`, picks up where the first had to stop.
static void update(vl_world *world, uint32_t place, bool alone)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const uint32_t index = world->state->bodies->contacts->active.items[place];
    pair p;
    pair_up(world, vl_contact_at(world, index), &p);
    p.alone = alone;
    if (!alone) p.contact->withheld = false;
    vl_finding finding = {0};
    unsigned chores = 0;
    if (alone)
        vl_contact_smooth_seams(world, p.contact);
    else
        chores = have_parted(world, &p) ? REMOVE : refresh(world, &p);
    if (chores == 0) chores = judge(world, &p, &finding);
    if (finding.solved) finding.contact = index;
    phase->chores.items[place] = chores;
    file_finding(phase, place, &finding);
}

static void update_range(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    vl_world *world = context;
    const uint32_t *active = world->state->bodies->contacts->active.items;
    for (uint32_t place = begin; place < end; place++) {
        if (place + PREFETCH_AHEAD < end) {
            const char *ahead = (const char *)vl_contact_at(world, active[place + PREFETCH_AHEAD]);
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + 64);
        }
        update(world, place, false);
    }
}

static void grow_patches(vl_world *world, vl_contact *contact)
{
    const uint32_t capacity = contact->many ? VL_MAX_PATCHES : VL_MAX_PATCHES / 4;
    vl_patch *many = vl_arena_new(world->arena, capacity * sizeof *many);
    memcpy(many, vl_patches_of(contact), contact->patch_count * sizeof *many);
    vl_arena_free(world->arena, contact->many);
    contact->many = many;
    contact->capacity = capacity;
}

static void do_chores(vl_world *world, uint32_t place)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const uint32_t index = world->state->bodies->contacts->active.items[place];
    vl_contact *contact = vl_contact_at(world, index);
    const uint8_t *chores = &phase->chores.items[place];
    while (*chores & GROW) {
        grow_patches(world, contact);
        update(world, place, false);
    }
    if (*chores & REVISIT) update(world, place, true);
    if (*chores & REMOVE) *vl_array_push(world->scratch, &phase->removed) = index;
    if (*chores & STILL) *vl_array_push(world->scratch, &phase->stilled) = index;
    if (*chores & WAKE) *vl_array_push(world->scratch, &phase->woken) = index;
}

static void run_round(vl_world *world)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    const uint32_t count = world->state->bodies->contacts->active.count;
    const uint32_t known = phase->findings.count;
    vl_array_resize(world->scratch, &phase->findings, count);
    vl_array_resize(world->scratch, &phase->chores, count);
    if (count > known)
        memset(&phase->findings.items[known], 0, (count - known) * sizeof(vl_finding));
    if (count < known) phase->changed = true;
    phase->removed.count = phase->stilled.count = phase->woken.count = 0;
    vl_pool_run(world->pool, count, GRAIN, update_range, world);
    for (uint32_t place = 0; place < count; place++)
        if (phase->chores.items[place]) do_chores(world, place);
}

void vl_narrow_phase_run(vl_world *world)
{
    vl_narrow_phase *phase = world->body_work->narrow_phase;
    run_round(world);
    for (unsigned round = 0; round < WAKING_ROUNDS && phase->woken.count > 0; round++) {
        const uint32_t awake_count = world->state->bodies->awake.count;
        for (uint32_t i = 0; i < phase->woken.count; i++)
            for (unsigned side = 0; side < 2; side++)
                vl_body_wake(world, vl_contact_at(world, phase->woken.items[i])->link.bodies[side]);
        vl_stances_catch_up(world, awake_count);
        run_round(world);
    }
    for (uint32_t i = 0; i < phase->removed.count; i++)
        vl_contact_remove(world, phase->removed.items[i]);
    for (uint32_t i = 0; i < phase->stilled.count && phase->woken.count == 0; i++)
        vl_contact_set_active(world, phase->stilled.items[i], false);
}
