// Bouncy contacts rebound one after another, the fastest-closing first, which is how a wave runs
// through a row of hard balls. Those that close equally fast rebound together, which keeps a
// symmetric break symmetric. The rest are then stopped all at once.
#include "world/ccd/propagation.h"

#include "world/bodies/contact.h"
#include "world/ccd/impulses.h"
#include "world/ccd/multi_impact.h"
#include "world/ccd/takeover.h"

enum {
    MAX_ROUNDS = 32,
    DEEP_ROUND = 6,
    MAX_PRESSES = 16,
    BOUNCES = 256,
    BOUNCES_PER_CONSTRAINT = 16,
    HEAP = 64, ///< Constraints. More cannot be stopped exactly in a few passes, so none is tried.
};

/// Of its min extent, how far a pile's body on the boundary may lag behind its new velocity.
#define LAG 0.125
/// Of a kinematic body's speed, what is still closing after an impact if it was a crush.
#define UNSOLVED 0.05
/// Of the fastest bounce in a rough island: a slower one holds under a thousandth of its energy.
#define FAINT_BOUNCE 0.03
#define SAME_SPEED (1 - 1e-6)

static bool touches_bouncy(const vl_world *world, uint32_t slot)
{
    if (!vl_may_be_bouncy(world)) return false;
    for (vl_contact_walk w = vl_contacts_of(world, slot); vl_next_contact(world, &w);)
        if (w.contact->touching && w.contact->restitution > 0) return true;
    return false;
}

static bool needs_opening(const vl_world *world, const vl_toi_body *toi_body)
{
    if (toi_body->opened || !toi_body->movable) return false;
    const vl_body *body = vl_body_at(world, toi_body->slot);
    const double gain = vl_toi_surface_gain(world, toi_body);
    if (gain == 0) return false;
    const double rest = world->dt - world->ccd->island->time;
    if (vl_is_in_net(body)) return gain * rest > body->min_extent; // See post_solve.c.
    if (gain * rest > body->min_extent * LAG) return true;
    if (world->ccd->island->is_rough) return false;
    if (gain * rest > VL_TOUCH_GAP && !vl_is_in_pile(body)) return true;
    return (vl_ccd_body_find(world, toi_body->slot)->flying && !toi_body->in_pile) ||
           (gain > vl_bounce_threshold(world) && touches_bouncy(world, toi_body->slot));
}

static void follow_joints(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    for (uint32_t i = 0; i < island->joints.count; i++)
        for (int side = 0; side < 2; side++)
            vl_toi_open_body(world,
                             island->constraints.items[island->joints.items[i]].bodies[side]);
}

static bool open_if_needed(vl_world *world, uint32_t toi_body)
{
    if (!needs_opening(world, &world->ccd->island->bodies.items[toi_body])) return false;
    vl_toi_open_body(world, toi_body);
    follow_joints(world);
    return true;
}

static void queue_bounce(vl_world *world, uint32_t index)
{
    vl_toi_island *island = world->ccd->island;
    vl_toi_constraint *constraint = &island->constraints.items[index];
    if (constraint->restitution == 0) return;
    const double closing = vl_toi_closing_speed(island, constraint);
    constraint->stamp++;
    const double faintest = island->is_rough ? island->speed * FAINT_BOUNCE : 0;
    if (closing > vl_max(constraint->threshold, faintest))
        vl_heap_push(world->scratch, &island->bounces,
                     (vl_heap_item){-closing, index, constraint->stamp, index});
}

// Adds the joints that the chosen constraints lead to. A joint's stamp says whether it has been.
static void choose_mechanisms(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    const uint32_t stamp = island->solution + 1;
    for (uint32_t k = 0; k < 2 * island->chosen.count && island->joints.count > 0; k++) {
        const uint32_t toi_body = vl_chosen_constraint(island, k / 2)->bodies[k % 2];
        if (!island->bodies.items[toi_body].movable) continue;
        for (uint32_t i = island->bodies.items[toi_body].first_constraint; i != VL_NONE;
             i = vl_toi_next_constraint(island, i, toi_body)) {
            vl_toi_constraint *constraint = &island->constraints.items[i];
            if (constraint->joint == VL_NONE || constraint->broken || constraint->stamp == stamp)
                continue;
            constraint->stamp = stamp;
            *vl_array_push(world->scratch, &island->chosen) = i;
        }
    }
}

static bool choose_fastest(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    double least = 0;
    island->chosen.count = 0;
    while (island->bounces.count > 0 && -island->bounces.items[0].time >= least) {
        const vl_heap_item next = vl_heap_pop(&island->bounces);
        if (next.second != island->constraints.items[next.value].stamp) continue;
        least = vl_max(least, -next.time * SAME_SPEED);
        *vl_array_push(world->scratch, &island->chosen) = next.value;
    }
    choose_mechanisms(world);
    return island->chosen.count > 0;
}

static void pass_on(vl_world *world, uint32_t toi_body)
{
    const vl_toi_island *island = world->ccd->island;
    if (!island->bodies.items[toi_body].movable) return;
    open_if_needed(world, toi_body);
    for (uint32_t i = island->bodies.items[toi_body].first_constraint; i != VL_NONE;
         i = vl_toi_next_constraint(island, i, toi_body))
        queue_bounce(world, i);
}

static double tolerance_of(const vl_toi_island *island)
{
    return island->is_rough ? vl_min(island->speed * VL_ROUGH_TOLERANCE, island->negligible) : 0;
}

// `spent` counts the bounces of the whole TOI island. False if there was none to make.
static bool bounce_all(vl_world *world, uint32_t *spent)
{
    vl_toi_island *island = world->ccd->island;
    const uint32_t before = *spent;
    island->bounces.count = 0;
    for (uint32_t i = 0; i < island->constraints.count; i++)
        queue_bounce(world, i);
    while (*spent < BOUNCES + BOUNCES_PER_CONSTRAINT * island->constraints.count &&
           choose_fastest(world)) {
        vl_solve_chosen(world, true, tolerance_of(island));
        *spent += island->chosen.count;
        for (uint32_t i = 0; i < island->chosen.count; i++)
            for (int side = 0; side < 2; side++)
                pass_on(world, island->constraints.items[island->chosen.items[i]].bodies[side]);
    }
    return *spent > before;
}

enum { DYNAMIC, KINEMATIC, FIXED };

static int firmness(const vl_world *world, const vl_toi_constraint *constraint)
{
    const vl_toi_island *island = world->ccd->island;
    const vl_toi_body *a = vl_toi_body_at(island, constraint, 0),
                      *b = vl_toi_body_at(island, constraint, 1);
    if (a->inverse_mass > 0 && b->inverse_mass > 0) return DYNAMIC;
    return b->slot != VL_NONE && vl_body_at(world, b->slot)->motion == VL_KINEMATIC ? KINEMATIC
                                                                                    : FIXED;
}

void vl_choose_constraints(vl_world *world, bool bouncy_too)
{
    vl_toi_island *island = world->ccd->island;
    island->chosen.count = 0;
    for (int rank = DYNAMIC; rank <= FIXED; rank++) {
        for (uint32_t i = 0; i < island->constraints.count; i++) {
            const vl_toi_constraint *constraint = &island->constraints.items[i];
            if (!constraint->broken && constraint->row_count > 0 &&
                (bouncy_too || constraint->restitution == 0) && firmness(world, constraint) == rank)
                *vl_array_push(world->scratch, &island->chosen) = i;
        }
    }
}

// True if that has opened more bodies.
static bool stop_closing(vl_world *world, bool bouncy_too)
{
    vl_toi_island *island = world->ccd->island;
    vl_choose_constraints(world, bouncy_too);
    const bool is_heap = island->is_rough && !island->has_block && island->chosen.count > HEAP;
    vl_solve_chosen(world, false, is_heap ? island->negligible : tolerance_of(island));
    bool opened = false;
    for (uint32_t i = 0; i < island->bodies.count; i++)
        opened |= open_if_needed(world, i);
    return opened;
}

static bool has_bouncy_constraint(const vl_toi_island *island)
{
    for (uint32_t i = 0; i < island->constraints.count; i++)
        if (island->constraints.items[i].restitution > 0) return true;
    return false;
}

static bool is_involved(const vl_toi_body *b)
{
    return b->slot != VL_NONE && (b->opened || (b->in_pile && b->movable));
}

// Opens all that those links lead to from such bodies. False, with none opened, if too many.
static bool open_group(vl_world *world, vl_link_chooser *choose)
{
    enum { MOST = 256 };
    const vl_toi_island *island = world->ccd->island;
    const vl_indices *group = vl_group_begin(world);
    for (const vl_toi_body *b = island->bodies.items;
         b < island->bodies.items + island->bodies.count; b++)
        if (is_involved(b)) vl_group_add(world, b->slot);
    if (!vl_group_grow(world, choose, MOST)) return false;
    for (uint32_t i = 0; i < group->count; i++)
        vl_toi_open_body(world, vl_toi_add_body(world, group->items[i]));
    return true;
}

static vl_link_choice through_touches(vl_world *world, uint32_t slot, uint32_t other,
                                      const vl_contact *contact)
{
    (void)slot;
    return contact && contact->touching && vl_is_movable(world, other) ? VL_FOLLOW_LINK
                                                                       : VL_SKIP_LINK;
}

// Each round opens one more layer. What still has not faded after several runs along something
// built in order, such as a long row, and will reach all of it.
static void propagate(vl_world *world)
{
    vl_toi_island *island = world->ccd->island;
    uint32_t spent = 0;
    vl_solve_multi_impact(world);
    bounce_all(world, &spent);
    for (int round = 1; round <= MAX_ROUNDS; round++) {
        const bool opened = stop_closing(world, round == MAX_ROUNDS);
        if (round == DEEP_ROUND && opened && !island->is_rough &&
            open_group(world, through_touches))
            island->is_whole = true;
        if (round == MAX_ROUNDS || bounce_all(world, &spent) || opened) continue;
        if (!has_bouncy_constraint(island) || !stop_closing(world, true)) return;
    }
}

void vl_toi_start_over(vl_toi_island *island)
{
    for (uint32_t i = 0; i < island->bodies.count; i++)
        vl_toi_restart_body(&island->bodies.items[i]);
    for (uint32_t i = 0; i < island->constraints.count; i++)
        island->constraints.items[i].impulse = island->constraints.items[i].twist = VL_ZERO;
    for (uint32_t i = 0; i < island->rows.count; i++)
        island->rows.items[i].total = 0;
}

// A crush has no solution: passes only pile up impulses on the constraints at its two ends. Returns
// the constraint of the kinematic body that closes fastest among those, or NULL if nothing is being
// crushed.
static vl_toi_constraint *find_press(const vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    double greatest = 0, unsolved = 0, fastest = 0;
    for (uint32_t i = 0; i < island->constraints.count; i++)
        greatest = vl_max(greatest, vl_length(island->constraints.items[i].impulse));
    vl_toi_constraint *press = NULL;
    int ends = 0;
    for (uint32_t i = 0; i < island->constraints.count; i++) {
        vl_toi_constraint *constraint = &island->constraints.items[i];
        if (firmness(world, constraint) == DYNAMIC ||
            vl_length(constraint->impulse) <= greatest / 8)
            continue;
        ends++;
        const vl_body_state *pusher = &vl_toi_body_at(island, constraint, 1)->before;
        const vl_toi_row *row = vl_rows_of(island, constraint);
        const double speed =
            -vl_dot(row->linear, pusher->velocity) - vl_dot(row->angular[1], pusher->spin);
        if (constraint->joint == VL_NONE && speed > fastest &&
            vl_toi_body_at(island, constraint, 0)->slot != VL_NONE) {
            fastest = speed;
            press = constraint;
        }
    }
    for (uint32_t i = 0; i < island->constraints.count && press; i++)
        unsolved = vl_max(unsolved, vl_toi_closing_speed(island, &island->constraints.items[i]));
    return ends >= 2 && unsolved > vl_max(fastest * UNSOLVED, island->negligible) ? press : NULL;
}

static bool let_press_in(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    vl_toi_constraint *press = world->ccd->in_trial ? NULL : find_press(world);
    if (!press) return false;
    press->broken = true;
    const vl_pair pair = {vl_toi_body_at(island, press, 0)->slot,
                          vl_toi_body_at(island, press, 1)->slot};
    vl_ccd_contact *ccd_contact = vl_ccd_contact_of(world, pair);
    ccd_contact->parted = INFINITY;
    ccd_contact->crushing = true;
    return true;
}

static vl_link_choice through_floating(vl_world *world, uint32_t slot, uint32_t other,
                                       const vl_contact *contact)
{
    if (!contact || vl_ccd_body_of(world, slot)->flying ||
        (!contact->touching && (contact->manifold_count == 0 || contact->needs_ccd)))
        return VL_SKIP_LINK;
    if (!vl_is_movable(world, other)) return VL_GIVE_UP;
    const vl_ccd_body *next = vl_ccd_body_of(world, other);
    return next->flying ? VL_SKIP_LINK : (next->grounded ? VL_GIVE_UP : VL_FOLLOW_LINK);
}

// A body on the boundary keeps a path that counted on the old ones of its neighbours, which loses
// momentum. The ground would take that up, but a group that floats has no boundary. A busy step
// does not search the same large or grounded group again for each impact on it.
static void open_floating_group(vl_world *world)
{
    const vl_ccd *work = world->ccd;
    if (open_group(world, through_floating) || !work->island->is_rough || work->in_trial) return;
    for (uint32_t i = 0; i < work->group.slots.count; i++)
        vl_ccd_body_of(world, work->group.slots.items[i])->grounded = true;
}

void vl_propagate_impact(vl_world *world)
{
    const vl_toi_island *island = world->ccd->island;
    if (!island->in_pile && !island->is_carried) open_floating_group(world);
    follow_joints(world);
    propagate(world);
    vl_breakage breakage = {0};
    for (int i = 0; vl_toi_release_motors(world->ccd->island) ||
                    vl_toi_break_joints(world, &breakage) ||
                    (i++ < MAX_PRESSES && let_press_in(world)) || vl_take_over_pile(world);) {
        vl_pool_poll(world->pool);
        vl_toi_start_over(world->ccd->island);
        propagate(world);
    }
}
