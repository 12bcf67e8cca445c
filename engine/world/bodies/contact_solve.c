// One pass over batches of contacts: the inner loop of the solver.
#include "world/bodies/wide_contact.h"
#include "world/continuous/continuous.h"

// Bodies that overlap are moved apart no faster than this, m/s.
static const float MOST_PUSH = 2;
static const float TINY = 1e-30F;

/// What the points of a patch have in common as they are solved in turn.
typedef struct pressing {
    wide speed;  ///< Along the normal, from the linear velocities alone.
    wide give;   ///< What a unit impulse adds to that.
    wide change; ///< Of the impulses, so far.
    wide sum;    ///< Of the impulses.
} pressing;

VL_LANES_INLINE pressing begin_pressing(const vl_wide_contact *c, const wide_pair *pair)
{
    return (pressing){.speed = wide_dot(c->normal, wide_sub(pair->b.linear, pair->a.linear)),
                      .give = c->inverse_masses[0] + c->inverse_masses[1]};
}

VL_LANES_INLINE void press(const vl_wide_contact *c, wide_point *point, wide_pair *pair,
                           pressing *p, wide wanted)
{
    wide impulse = wide_max(wanted, wide_of(0));
    if (c->crushes) impulse = wide_min(impulse, c->most_impulse);
    const wide change = impulse - point->impulse;
    point->impulse = impulse;
    wide_turn(pair, &point->levers, change);
    p->speed += p->give * change;
    p->change += change;
    p->sum += impulse;
}

VL_LANES_INLINE wide by_side(const vl_wide_contact *c, float dynamic, float fixed)
{
    return fixed + c->yields * (dynamic - fixed);
}

// A point that is apart may close its gap in this substep, and no more. One that is not is a stiff
// spring. Returns the sum of the impulses.
VL_LANES_INLINE wide push_apart(const vl_solver *solver, vl_wide_contact *c, wide_pair *pair)
{
    const vl_softness *dynamic = &solver->between_dynamic, *fixed = &solver->against_fixed;
    const wide zero = wide_of(0), one = wide_of(1), rate = by_side(c, dynamic->rate, fixed->rate);
    const wide soft = by_side(c, dynamic->share, fixed->share);
    const float per_second = 1 / solver->h;
    pressing p = begin_pressing(c, pair);
    for (unsigned i = 0; i < c->point_count; i++) {
        wide_point *point = &c->points[i];
        const wide bias =
            wide_max(point->gap * wide_if_less(point->gap, zero, rate, wide_of(per_second)),
                     wide_of(-MOST_PUSH));
        const wide share = wide_if_less(point->gap, zero, soft, one);
        const wide speed = p.speed + bias + wide_turning(&point->levers, &pair->a, &pair->b);
        press(c, point, pair, &p, share * point->impulse - share * point->mass * speed);
    }
    wide_shove(pair, c, wide_scale(c->normal, p.change));
    return p.sum;
}

// The gaps follow the bodies to first order, which unlike turning the arms is right for whatever
// rolls, however fast.
VL_LANES_INLINE wide hold_apart(const vl_solver *solver, vl_wide_contact *c, wide_pair *pair)
{
    const wide_motion a = wide_load(c->movers[0], offsetof(vl_solver_body, shift));
    const wide_motion b = wide_load(c->movers[1], offsetof(vl_solver_body, shift));
    const wide opened = wide_dot(c->normal, wide_sub(b.linear, a.linear));
    const float per_second = 1 / solver->h;
    pressing p = begin_pressing(c, pair);
    for (unsigned i = 0; i < c->point_count; i++) {
        wide_point *point = &c->points[i];
        point->gap = point->first_gap + opened + wide_turning(&point->levers, &a, &b);
        const wide bias = wide_max(point->gap, wide_of(0)) * per_second;
        const wide speed = p.speed + bias + wide_turning(&point->levers, &pair->a, &pair->b);
        press(c, point, pair, &p, point->impulse - point->mass * speed);
    }
    wide_shove(pair, c, wide_scale(c->normal, p.change));
    return p.sum;
}

// Stops the two `speeds` with an impulse of at most `limit`, and turns the bodies by its `changes`.
// Returns how much of the impulse that was needed it could give, up to 1.
VL_LANES_INLINE wide grip(wide_disc *disc, wide_pair *pair, const wide speeds[2], wide limit,
                          wide changes[2])
{
    wide wanted[2];
    for (unsigned k = 0; k < 2; k++) {
        const wide speed = speeds[k] + wide_turning(&disc->levers[k], &pair->a, &pair->b);
        wanted[k] = disc->impulses[k] - disc->mass * speed;
    }
    const wide size = wide_sqrt(wanted[0] * wanted[0] + wanted[1] * wanted[1]) + TINY;
    const wide share = wide_min(limit, size) / size;
    for (unsigned k = 0; k < 2; k++) {
        changes[k] = wanted[k] * share - disc->impulses[k];
        disc->impulses[k] = wanted[k] * share;
        wide_turn(pair, &disc->levers[k], changes[k]);
    }
    return share;
}

VL_LANES_INLINE void resist_twisting(vl_wide_contact *c, wide_pair *pair, wide limit)
{
    const wide speed = wide_turning(&c->twist, &pair->a, &pair->b);
    const wide impulse =
        wide_min(wide_max(c->twist_impulse - c->twist_mass * speed, -limit), limit);
    wide_turn(pair, &c->twist, impulse - c->twist_impulse);
    c->twist_impulse = impulse;
}

VL_LANES_INLINE void rub(vl_wide_contact *c, wide_pair *pair, wide pressure)
{
    const wide zero = wide_of(0), one = wide_of(1);
    const wide3 slip = wide_sub(pair->b.linear, pair->a.linear);
    const wide speeds[2] = {wide_dot(slip, c->tangents[0]), wide_dot(slip, c->tangents[1])};
    wide changes[2];
    const wide held = grip(&c->sliding, pair, speeds, c->friction * pressure, changes);
    wide_shove(pair, c, wide_mix(c->tangents[0], changes[0], c->tangents[1], changes[1]));
    wide twist_limit = c->twist_arm * pressure;
    if (c->rolls) {
        // A ball meets rolling resistance once it has stopped slipping, and once it has stopped
        // rolling too, the same torque wears down its spin on the spot.
        const wide limit = wide_if_less(held, one, zero, c->roll_arm * pressure);
        const wide stopped = grip(&c->rolling, pair, (wide[2]){zero, zero}, limit, changes);
        twist_limit += wide_if_less(stopped, one, zero, limit);
    }
    if (wide_twists(c)) resist_twisting(c, pair, twist_limit);
}

VL_LANES_INLINE void push_batches(vl_solver *solver, uint32_t begin, uint32_t end)
{
    for (vl_wide_contact *c = solver->wides.items + begin; c < solver->wides.items + end; c++) {
        wide_pair pair = wide_load_pair(c);
        const wide pressure = push_apart(solver, c, &pair);
        c->pushed += pressure;
        rub(c, &pair, pressure);
        wide_store_pair(c, &pair);
    }
}

static void mark_pushed(vl_solver *solver, uint32_t body)
{
    if (solver->hefts.items[body].yields > 0 && !solver->pushed.items[body])
        solver->pushed.items[body] = true;
}

VL_LANES_INLINE void store_batch(vl_solver *solver, uint32_t place)
{
    const vl_wide_contact *c = &solver->wides.items[place];
    const vl_batch *batch = &solver->colouring.batches.items[solver->colouring.order.items[place]];
    char *patches[VL_LANES];
    unsigned begun = 0;
    for (unsigned lane = 0; lane < VL_LANES; lane++)
        patches[lane] = (char *)batch->patches[lane < batch->count ? lane : 0];
    for (unsigned lane = 0; lane < batch->count; lane++) {
        vl_patch *patch = batch->patches[lane];
        const bool pushed = c->pushed[lane] + c->total[lane] > 0;
        patch->total = c->total[lane];
        if (patch->awaited && (pushed || vl_least_of(patch->gaps) <= VL_TOUCH_GAP))
            begun |= 1U << lane;
        if (!pushed) continue;
        mark_pushed(solver, batch->bodies[0][lane]);
        mark_pushed(solver, batch->bodies[1][lane]);
    }
    solver->begun.items[place] = begun;

    wide impulses[VL_MAX_MANIFOLD_POINTS] = {0};
    for (unsigned i = 0; i < c->point_count; i++)
        impulses[i] = c->points[i].impulse;
    wide_scatter(patches, offsetof(vl_patch, impulses),
                 (wide3){impulses[0], impulses[1], impulses[2]}, impulses[3]);
    const wide *sliding = c->sliding.impulses, *rolling = c->rolling.impulses;
    wide_scatter(patches, offsetof(vl_patch, sliding),
                 wide_mix(c->tangents[0], sliding[0], c->tangents[1], sliding[1]),
                 wide_twists(c) ? c->twist_impulse : wide_of(0));
    if (c->rolls)
        wide_scatter(patches, offsetof(vl_patch, rolling),
                     wide_mix(c->tangents[0], rolling[0], c->tangents[1], rolling[1]), wide_of(0));
}

VL_LANES_INLINE void relax_batches(vl_solver *solver, uint32_t begin, uint32_t end, bool last)
{
    for (uint32_t place = begin; place < end; place++) {
        vl_wide_contact *c = &solver->wides.items[place];
        wide_pair pair = wide_load_pair(c);
        const wide pressure = hold_apart(solver, c, &pair);
        c->total += pressure;
        rub(c, &pair, pressure);
        wide_store_pair(c, &pair);
        if (last) store_batch(solver, place);
    }
}

VL_LANES_DISPATCH(push, push_batches, (vl_solver * solver, uint32_t begin, uint32_t end),
                  (solver, begin, end))
VL_LANES_DISPATCH(relax, relax_batches,
                  (vl_solver * solver, uint32_t begin, uint32_t end, bool last),
                  (solver, begin, end, last))

void vl_contacts_push(vl_solver *solver, uint32_t begin, uint32_t end)
{
    push(solver, begin, end);
}

void vl_contacts_relax(vl_solver *solver, uint32_t begin, uint32_t end)
{
    relax(solver, begin, end, false);
}

void vl_contacts_finish(vl_solver *solver, uint32_t begin, uint32_t end)
{
    relax(solver, begin, end, true);
}
