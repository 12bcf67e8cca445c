// The soft solver is ten or twenty times cheaper for each body, and is right for a pile of like
// bodies that are large beside its give. The island solver takes any island that the soft solver
// would get visibly wrong, as long as it can afford to. Of the others, it takes the mechanisms.
#include "world/islands/island_search.h"

#include <string.h>

#include "base/union_find.h"
#include "world/bodies/narrow_phase.h"

// These count the bodies besides its largest mechanism. Up to the first, an island is taken for the
// least reason, and past the second never. Nor while more than so many tumble, since contacts that
// keep changing cost the direct solver ten times as much.
enum { FEW_BODIES = 8, MANY_BODIES = 400, MANY_TUMBLING = 12 };

// While more than so many loose bodies tumble in the whole world, those that stir are not taken.
// A contact is measured again in every substep, so one on a fine mesh counts as so many.
enum { CROWD = 64, COSTLY = 4 };
// Nor are they round the largest island while so many are awake, since it will soon gather them up.
enum { MANY_AWAKE = 2000 };

// What the soft solver can bear at rest, and while more than a few bodies stir, when it shows less:
// a ratio of masses, and how far a stack gives in all, in min extents of its thinnest body.
enum { FEW_STIRRING = 3 };
static const double MASS_RATIO[2] = {4, 50}, SAG[2] = {0.02, 0.25};
static const double TURNING = 0.05, STIRRING = 0.2, TUMBLING = 2; // rad/s

typedef struct vl_island_summary {
    uint32_t first, first_link; ///< The heads of its lists.
    uint32_t count, stirring, tumbling;
    uint32_t link_count;                ///< In its list.
    uint32_t mechanism, mechanism_size; ///< Its largest that the soft solver cannot take.
    bool has_soft_joints, has_net, is_grounded;
    bool was_soft; ///< The soft solver has had one of its bodies where it is now.
    bool leans;    ///< Two of its bodies meet at a slope.
    bool was_taken, turns, on_curve, on_turntable, is_abrupt, is_costly;
    double mass, lightest, heaviest, low, high;
    double thickness; ///< Of all its bodies together, m.
    double weakest;   ///< The least product of mass and min extent.
} vl_island_summary;

static vl_body *body_at(const vl_world *world, uint32_t index)
{
    return vl_body_at(world, world->state->bodies->moving.items[index - 1]);
}

static uint32_t others_in(const vl_island_summary *s)
{
    return s->count - s->mechanism_size;
}

static vl_island_summary *summary_of(vl_world *world, vl_island_search *search, uint32_t index)
{
    uint32_t *place = &search->summary_of.items[vl_find_root(search->islands.items, index)];
    if (*place == VL_NONE) {
        *place = search->summaries.count;
        *vl_array_push(world->scratch, &search->summaries) =
            (vl_island_summary){.first_link = VL_NONE,
                                .lightest = INFINITY,
                                .weakest = INFINITY,
                                .low = INFINITY,
                                .high = -INFINITY};
    }
    return &search->summaries.items[*place];
}

typedef void link_visitor(vl_world *world, vl_island_search *search,
                          const vl_contact_constraint *link);

static inline void each_contact(vl_world *world, vl_island_search *search, link_visitor *visit)
{
    const vl_narrow_phase *phase = world->body_work->narrow_phase;
    for (uint32_t i = 0; i < phase->chunks.count; i++) {
        const vl_contact_chunk *chunk = &phase->chunks.items[i];
        for (uint32_t k = 0; k < chunk->constraint_count; k++)
            if (chunk->constraints[k].linked) visit(world, search, &chunk->constraints[k]);
    }
}

// As contact constraints: against a dynamic body if they join two that are awake.
static inline void each_joint(vl_world *world, vl_island_search *search, link_visitor *visit)
{
    for (uint32_t i = 0; i < search->joints.count; i++) {
        const uint32_t *bodies = search->joints.items[i].bodies, first = bodies[0] == 0;
        visit(world, search,
              &(vl_contact_constraint){.bodies = {bodies[first], bodies[!first]},
                                       .against = bodies[!first] ? VL_DYNAMIC : VL_STATIC});
    }
}

// For now, `next` marks the bodies that have any link, and `places` those with one to a static
// body.
static void join(vl_world *world, vl_island_search *search, const vl_contact_constraint *link)
{
    (void)world;
    search->next.items[link->bodies[0]] = true;
    if (link->against == VL_STATIC) search->places.items[link->bodies[0]] = true;
    if (link->against != VL_DYNAMIC) return;
    search->next.items[link->bodies[1]] = true;
    vl_unite(search->islands.items, link->bodies[0], link->bodies[1]);
}

static void list_bodies(vl_world *world, vl_island_search *search)
{
    for (uint32_t i = search->next.count; i-- > 1;) {
        if (!search->next.items[i]) continue;
        vl_island_summary *s = summary_of(world, search, i);
        search->next.items[i] = s->first;
        s->is_grounded |= search->places.items[i];
        search->places.items[i] = ++s->count;
        s->first = i;
        if (search->sizes.items[i] == 0) continue;
        if (vl_mechanism_is_soft(search, i)) {
            s->has_soft_joints = true;
            s->has_net |= vl_mechanism_is_net(search, i);
            continue;
        }
        if (search->sizes.items[i] <= s->mechanism_size) continue;
        s->mechanism = i;
        s->mechanism_size = search->sizes.items[i];
    }
}

static void weigh(const vl_world *world, const vl_island_search *search, vl_island_summary *s)
{
    for (uint32_t i = s->first; i > 0; i = search->next.items[i]) {
        const vl_body *body = body_at(world, i);
        const double mass = 1 / body->inverse_mass;
        const double spin = body->angular_extent > 0 ? vl_length(body->spin) : 0;
        const double height = vl_dot(body->pose.position, world->air.gravity);
        s->mass += mass;
        s->lightest = vl_min(s->lightest, mass);
        s->heaviest = vl_max(s->heaviest, mass);
        s->thickness += 2 * body->min_extent;
        s->weakest = vl_min(s->weakest, mass * body->min_extent);
        s->low = vl_min(s->low, height);
        s->high = vl_max(s->high, height);
        s->turns |= spin > TURNING;
        s->was_taken |= body->solver.island != VL_SOFT;
        s->was_soft |= body->solver.island == VL_SOFT &&
                       body->jumped_after + 1 != (uint32_t)world->state->bodies->steps;
        if (s->mechanism && search->mechanisms.items[i] == s->mechanism) continue;
        s->stirring += spin > STIRRING;
        s->tumbling += spin > TUMBLING;
    }
}

static bool is_sloped(const vl_world *world, const vl_contact_manifold *manifold)
{
    static const double LEAST = 0.01; // rad from level or upright.
    const vl_vec3 down = vl_direction_or(world->air.gravity, VL_ZERO);
    const double cosine = fabs(vl_dot(down, vl_vec3_of(manifold->normal)));
    return cosine > LEAST && cosine < 1 - LEAST * LEAST / 2;
}

static void note_link(vl_world *world, vl_island_search *search, const vl_contact_constraint *link)
{
    if (link->against == VL_STATIC && !link->curved && !link->abrupt && !link->costly) return;
    vl_island_summary *s = summary_of(world, search, link->bodies[0]);
    if (others_in(s) > MANY_BODIES) return;
    s->on_curve |= link->curved;
    s->is_abrupt |= link->abrupt;
    s->is_costly |= link->costly;
    if (link->against == VL_KINEMATIC && link->bodies[1] > 0)
        s->on_turntable |= !vl_is_zero(body_at(world, link->bodies[1])->spin);
    if (link->against != VL_DYNAMIC || others_in(s) <= FEW_BODIES) return;
    s->leans = s->leans || (!s->was_soft && link->solved && is_sloped(world, link->manifolds));
    *vl_array_push(world->scratch, &search->links) =
        (vl_island_link){{link->bodies[0], link->bodies[1]}, s->first_link};
    s->first_link = search->links.count - 1;
    s->link_count++;
}

// A soft contact gives by about g h^2 for each of its lighter body's weights that it bears. This
// takes one for each layer, and the weakest body to bear a whole column and the heaviest.
static double sag_of(const vl_world *world, const vl_island_summary *s)
{
    const double g = vl_length(world->air.gravity), h = 1 / VL_SOFT_RATE;
    if (g == 0) return 0;
    const double layers = vl_min(1 + (s->high - s->low) * s->count / (s->thickness * g), s->count);
    const double load = vl_min(s->mass, (layers - 1) * s->mass / s->count + s->heaviest);
    return g * h * h * load * layers / s->weakest;
}

// Half of the budget is left for the contacts that it will gain.
static bool is_affordable(vl_world *world, vl_island_search *search, const vl_island_summary *s)
{
    if (others_in(s) <= FEW_BODIES) return true;
    vl_cholesky_begin(&search->pattern, world->scratch, s->count + 1);
    for (uint32_t i = s->first_link; i != VL_NONE; i = search->links.items[i].next) {
        const vl_island_link *link = &search->links.items[i];
        vl_cholesky_join(&search->pattern, world->scratch, search->places.items[link->bodies[0]],
                         search->places.items[link->bodies[1]]);
    }
    return vl_cholesky_order(&search->pattern, world->scratch,
                             vl_direct_budget(s->count, true) / 2);
}

// A few bodies that the soft solver would get badly wrong. While there are not many such, they are
// taken even in a crowd.
static bool is_needy(const vl_island_summary *s)
{
    return others_in(s) <= FEW_BODIES &&
           (s->on_turntable || s->heaviest > MASS_RATIO[1] * s->lightest);
}

static vl_aabb space_round(const vl_world *world, const vl_island_search *search,
                           const vl_island_summary *s)
{
    vl_aabb bounds = VL_EMPTY_AABB;
    for (uint32_t i = s->first; i > 0; i = search->next.items[i]) {
        const vl_vec3 centre = world->body_work->start_states.items[i - 1].start.centre;
        bounds = vl_aabb_union(bounds, (vl_aabb){centre, centre});
    }
    return vl_aabb_grown(bounds, vl_distance(bounds.low, bounds.high));
}

static void judge_crowding(const vl_world *world, vl_island_search *search)
{
    const vl_island_summary *all = search->summaries.items, *largest = NULL;
    size_t load = 0, needy = 0;
    for (const vl_island_summary *s = all; s < all + search->summaries.count; s++) {
        load += s->tumbling + (s->is_costly && !s->mechanism ? COSTLY : 0);
        needy += is_needy(s) ? others_in(s) : 0;
        if (!largest || s->count > largest->count) largest = s;
    }
    search->has_room = needy <= CROWD;
    if (load > CROWD)
        search->crowd = vl_aabb_grown((vl_aabb){VL_ZERO, VL_ZERO}, INFINITY);
    else if (world->state->bodies->awake.count > MANY_AWAKE && largest &&
             largest->count > VL_PILE_BODIES)
        search->crowd = space_round(world, search, largest);
}

static bool is_taken_whole(vl_world *world, vl_island_search *search, const vl_island_summary *s)
{
    if (s->has_net || (s->has_soft_joints && !s->mechanism)) return false;
    if (others_in(s) > MANY_BODIES || s->tumbling > MANY_TUMBLING) return false;
    const bool is_crowded = vl_is_in_crowd(search, body_at(world, s->first));
    if (search->has_room && is_needy(s)) return true;
    if (is_crowded && s->stirring > 0 && !s->mechanism) return false;
    const bool is_delicate = s->was_taken || s->turns || s->on_curve || s->is_abrupt;
    if (others_in(s) <= FEW_BODIES && (s->mechanism || (is_delicate && !is_crowded))) return true;
    const bool stirred = s->stirring > FEW_STIRRING;
    // Like a row of dominoes, one with no loop costs the direct solver little.
    const bool topples = (s->turns || s->is_abrupt) && s->link_count < s->count;
    // A jolt would ring through the soft contacts of what stands in order.
    const bool is_jolted = s->is_abrupt && !stirred && !is_crowded;
    // What was built to stand by its thrust, like an arch, would slip on soft contacts.
    const bool is_arch = s->leans && !stirred && !is_crowded;
    return (s->mechanism || topples || is_jolted || is_arch || s->on_turntable ||
            s->heaviest > MASS_RATIO[stirred] * s->lightest || sag_of(world, s) > SAG[stirred]) &&
           is_affordable(world, search, s);
}

// A soft contact's give goes with the square of the substep, so small bodies need shorter ones to
// give no greater share of their size. A sample of the island tells its size.
static double soft_rate_for(const vl_world *world, const vl_island_search *search,
                            const vl_island_summary *s)
{
    enum { SAMPLE = 32, MOST_TIMES = 6 };
    static const double USUAL_EXTENT = 0.1; // m
    double sum = 0;
    int count = 0;
    for (uint32_t i = s->first; i > 0 && count < SAMPLE; i = search->next.items[i], count++)
        sum += body_at(world, i)->min_extent;
    return VL_SOFT_RATE * vl_clamp(floor(sqrt(USUAL_EXTENT * count / sum)), 1, MOST_TIMES);
}

// The lists go in order of index, so a mechanism's root comes last. `places` holds their heads.
static void list_mechanisms(vl_world *world, vl_island_search *search, const vl_island_summary *s)
{
    for (uint32_t i = s->first; i > 0; i = search->next.items[i])
        search->places.items[i] = 0;
    for (uint32_t i = s->first, next; i > 0; i = next) {
        next = search->next.items[i];
        const uint32_t root = search->mechanisms.items[i];
        if (root == 0 || vl_mechanism_is_soft(search, root)) continue;
        search->next.items[i] = search->places.items[root];
        search->places.items[root] = i;
        if (i == root) *vl_array_push(world->scratch, &search->embedded) = root;
    }
}

// A net opens by about what a body that it catches travels in a substep, and sags under one by
// g h^2 for each knot's weight. Shorter substeps do not take back what it has already given, so one
// that is small enough has short ones from the start.
static double net_rate_for(const vl_world *world, const vl_island_search *search,
                           const vl_island_summary *s)
{
    static const double TRAVEL = 0.25;    // In min extents of the net's bodies.
    static const double AFFORDABLE = 1e6; // Knots times substeps a second.
    double fastest = 0, heaviest = 0;
    const vl_body *knot = NULL;
    for (uint32_t i = s->first; i > 0; i = search->next.items[i]) {
        const vl_body *body = body_at(world, i);
        if (search->settings.items[i] & VL_IN_NET) {
            knot = body;
            continue;
        }
        fastest = vl_max(fastest, vl_length(body->velocity));
        heaviest = vl_max(heaviest, 1 / body->inverse_mass);
    }
    if (!knot) return 0;
    const double load = vl_length(world->air.gravity) * heaviest * knot->inverse_mass;
    const double needed = vl_max(fastest / (TRAVEL * knot->min_extent), sqrt(load / VL_PART_GAP));
    return vl_max(needed, vl_min(AFFORDABLE / world->body_work->jointed.count, 8 * VL_SOFT_RATE));
}

static void note_settings(vl_island_search *search, const vl_island_summary *s)
{
    const bool is_pile = s->count > (s->has_soft_joints ? VL_EXACT_BODIES : VL_PILE_BODIES);
    if (is_pile && s->is_grounded && !s->has_soft_joints) return;
    for (uint32_t i = s->first; i > 0; i = search->next.items[i]) {
        const uint32_t root = search->mechanisms.items[i];
        const bool in_net = root > 0 && vl_mechanism_is_net(search, root);
        search->settings.items[i] =
            VL_IN_PILE * is_pile | VL_UNGROUNDED * (is_pile && !s->is_grounded) |
            VL_AMONG_JOINTS * s->has_soft_joints | VL_WITH_NET * s->has_net | VL_IN_NET * in_net;
    }
}

static void start_search(vl_world *world, vl_island_search *search)
{
    const uint32_t count = world->state->bodies->moving.count + 1;
    vl_indices *const arrays[] = {&search->islands, &search->mechanisms, &search->summary_of,
                                  &search->sizes,   &search->places,     &search->next};
    for (unsigned i = 0; i < vl_count_of(arrays); i++)
        vl_array_resize(world->scratch, arrays[i], count);
    for (uint32_t i = 0; i < count; i++) {
        search->islands.items[i] = i;
        search->summary_of.items[i] = VL_NONE;
        search->mechanisms.items[i] = search->sizes.items[i] = 0;
        search->next.items[i] = search->places.items[i] = 0;
    }
    search->summaries.count = search->links.count = 0;
    search->whole.count = search->embedded.count = 0;
}

// The soft solver keeps its colouring unless they change. `sizes` is free to make them in.
static void set_groups(vl_world *world, vl_island_search *search)
{
    const vl_indices old = search->groups;
    search->groups = search->sizes;
    search->sizes = old;
    uint32_t *groups = search->groups.items;
    memset(groups, 0, search->groups.count * sizeof *groups);
    const vl_indices *const lists[] = {&search->whole, &search->embedded};
    for (unsigned list = 0; list < vl_count_of(lists); list++)
        for (uint32_t k = 0; k < lists[list]->count; k++)
            for (uint32_t i = lists[list]->items[k]; i > 0; i = search->next.items[i])
                groups[i] = lists[list]->items[k];
    world->body_work->narrow_phase->changed |=
        old.count != search->groups.count ||
        memcmp(old.items, groups, old.count * sizeof *groups) != 0;
}

void vl_islands_find(vl_world *world)
{
    vl_island_search *search = world->body_work->island_search;
    start_search(world, search);
    vl_mechanisms_find(world, search);
    each_contact(world, search, join);
    list_bodies(world, search);
    vl_island_summary *all = search->summaries.items, *end = all + search->summaries.count;
    bool any_in_doubt = false;
    for (vl_island_summary *s = all; s < end; s++) {
        if (others_in(s) == 0 || others_in(s) > MANY_BODIES || s->has_net) continue;
        weigh(world, search, s);
        any_in_doubt = true;
    }
    if (any_in_doubt) {
        each_contact(world, search, note_link);
        each_joint(world, search, note_link);
    }
    judge_crowding(world, search);
    search->soft_rate = VL_SOFT_RATE;
    search->has_net = false;
    vl_array_resize(world->scratch, &search->settings, search->next.count);
    memset(search->settings.items, VL_IN_PILE, search->settings.count);
    for (const vl_island_summary *s = all; s < end; s++) {
        note_settings(search, s);
        search->has_net |= s->has_net;
        if (is_taken_whole(world, search, s)) {
            *vl_array_push(world->scratch, &search->whole) = s->first;
            continue;
        }
        if (s->has_net)
            search->soft_rate = vl_max(search->soft_rate, net_rate_for(world, search, s));
        if (s->count > FEW_BODIES && !s->has_soft_joints)
            search->soft_rate = vl_max(search->soft_rate, soft_rate_for(world, search, s));
        if (s->mechanism) list_mechanisms(world, search, s);
    }
    set_groups(world, search);
    vl_list_soft_joints(world, search);
}
