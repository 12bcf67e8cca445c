// The soft solver is ten or twenty times cheaper for each body, and is right for a pile of like
// bodies that are large beside its give. The island solver takes any island that the soft solver
// would get visibly wrong, as long as it can afford to. Of the others, it takes the mechanisms.
#include "world/islands/solver_choice.h"

#include "base/union_find.h"

// It takes none in which more tumble, since contacts that keep changing cost the direct solver ten
// times as much.
enum { MANY_TUMBLING = 12 };

// While more than so many loose bodies tumble in the whole world, those that stir are not taken.
// A contact is measured again in every substep, so one on a fine mesh counts as so many.
enum { CROWD = 64, COSTLY = 4 };
// Nor are they round the largest island while so many are awake, since it will soon gather them up.
enum { MANY_AWAKE = 2000 };

// What the soft solver can bear at rest, and while more than a few bodies stir, when it shows less:
// a ratio of masses, and vl_sag_of().
static const double MASS_RATIO[2] = {4, 50}, SAG[2] = {0.02, 0.25};

// Whether a light body, like a pallet, bears many columns. It would shake on soft contacts, which
// are only as stiff as their lighter body is heavy.
static bool has_light_hub(const vl_world *world, const vl_island_summary *s)
{
    enum { MOST_WEIGHTS = 30 };
    return s->mass >= MOST_WEIGHTS * s->lightest &&
           s->busiest * vl_layers_of(world, s) * s->mass / s->count > MOST_WEIGHTS;
}

typedef struct candidate {
    vl_arena *arena;
    vl_island_search *search;
    const vl_island_summary *summary;
} candidate;

static void find_structures(const candidate *c)
{
    vl_island_search *search = c->search;
    vl_separate_all(c->arena, &search->welded, c->summary->count + 1);
    for (uint32_t i = c->summary->first_link; i != VL_NONE; i = search->links.items[i].next) {
        const vl_island_link *link = &search->links.items[i];
        if (link->is_weld)
            vl_unite(search->welded.items, search->places.items[link->bodies[0]],
                     search->places.items[link->bodies[1]]);
    }
}

static bool order_links(void *context, bool joints_only, uint64_t budget)
{
    const candidate *c = context;
    vl_island_search *search = c->search;
    vl_cholesky_begin(&search->pattern, c->arena, c->summary->count + 1);
    for (uint32_t i = c->summary->first_link; i != VL_NONE; i = search->links.items[i].next) {
        const vl_island_link *link = &search->links.items[i];
        const uint32_t a = search->places.items[link->bodies[0]],
                       b = search->places.items[link->bodies[1]];
        if (link->is_joint || !joints_only)
            vl_cholesky_join(&search->pattern, c->arena, vl_find_root(search->welded.items, a),
                             vl_find_root(search->welded.items, b));
    }
    return vl_cholesky_order(&search->pattern, c->arena, budget);
}

// Half of the budget is left for the contacts that it will gain. A block that is jolted as a whole
// gains none, and needs the solver for a step or two, so it gets as much as joints do.
static bool is_affordable(vl_world *world, vl_island_search *search, const vl_island_summary *s)
{
    if (vl_others_in(s) <= VL_FEW_BODIES) return true;
    candidate c = {world->scratch, search, s};
    find_structures(&c);
    const uint64_t half = vl_direct_budget(s->count, true) / 2,
                   whole = vl_direct_budget(s->count, false);
    if (!s->mechanism)
        return order_links(&c, false, s->is_abrupt && vl_moves_as_one(s) ? whole : half);
    return vl_order_with_joints(&search->pattern, order_links, &c, s->count, half);
}

// A few bodies that the soft solver would get badly wrong. While there are not many such, they are
// taken even in a crowd.
static bool is_needy(const vl_island_summary *s)
{
    return vl_others_in(s) <= VL_FEW_BODIES && s->heaviest > MASS_RATIO[1] * s->lightest;
}

// A load that lies anyhow has far more contacts than it needs, which makes the direct solver slow.
static bool is_heap_on_mechanism(const vl_island_summary *s)
{
    const bool has_machines = s->machine_bodies > s->mechanism_size && vl_has_few_machines(s);
    const uint32_t load = has_machines ? s->count - s->machine_bodies : vl_others_in(s);
    return s->mechanism && load > VL_PILE_BODIES && 4 * s->sloped_count > s->link_count &&
           s->heaviest_borne <= MASS_RATIO[1] * s->lightest;
}

// Whether a mechanism, such as a bridge, bends quickly under its load. Its light links
// would be thrown about by that, or add energy with the mass that they borrowed from it.
static bool whips_under_load(const vl_world *world, const vl_island_search *search,
                             const vl_island_summary *s)
{
    static const double WHIPPING = 2; // rad/s
    if (!s->is_on_mechanism) return false;
    const uint32_t *loads = search->link_counts.items;
    for (uint32_t i = s->first_link; i != VL_NONE; i = search->links.items[i].next) {
        const uint32_t *bodies = search->links.items[i].bodies;
        if (search->links.items[i].is_joint && loads[bodies[0]] > 0 && loads[bodies[1]] > 0 &&
            search->mechanisms.items[bodies[0]] == s->mechanism &&
            vl_distance(vl_listed_body(world, bodies[0])->spin,
                        vl_listed_body(world, bodies[1])->spin) > WHIPPING)
            return true;
    }
    return false;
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

void vl_judge_crowding(const vl_world *world, vl_island_search *search)
{
    const vl_island_summary *all = search->summaries.items, *largest = NULL;
    size_t load = 0, needy = 0;
    for (const vl_island_summary *s = all; s < all + search->summaries.count; s++) {
        load += (vl_others_in(s) <= VL_MANY_BODIES ? s->tumbling : 0) +
                (s->is_costly && !s->mechanism ? COSTLY : 0);
        needy += is_needy(s) ? vl_others_in(s) : 0;
        if (!largest || s->count > largest->count) largest = s;
    }
    search->has_room = needy <= CROWD;
    if (load > CROWD)
        search->crowd = vl_aabb_grown((vl_aabb){VL_ZERO, VL_ZERO}, INFINITY);
    else if (world->state->bodies->awake.count > MANY_AWAKE && largest &&
             largest->count > VL_PILE_BODIES)
        search->crowd = space_round(world, search, largest);
}

bool vl_is_taken_whole(vl_world *world, vl_island_search *search, const vl_island_summary *s)
{
    if (s->has_net || (s->has_soft_joints && !s->mechanism)) return false;
    if (vl_others_in(s) > VL_MANY_BODIES) return false;
    if (whips_under_load(world, search, s)) return is_affordable(world, search, s);
    if (s->tumbling > MANY_TUMBLING || is_heap_on_mechanism(s)) return false;
    const bool is_crowded = vl_is_in_crowd(search, vl_listed_body(world, s->first));
    if (search->has_room && is_needy(s)) return true;
    if (is_crowded && s->stirring > 0 && !s->mechanism) return false;
    const bool is_delicate = s->was_taken || s->turns || s->on_curve || s->is_abrupt;
    if (vl_others_in(s) <= VL_FEW_BODIES && (s->mechanism || (is_delicate && !is_crowded)))
        return true;
    const bool stirred = s->stirring > VL_FEW_STIRRING;
    // Like a row of dominoes, one with no loop costs the direct solver little.
    const bool topples = (s->turns || s->is_abrupt) && s->link_count < s->count;
    // A jolt would ring through the soft contacts of what stands in order. A large pile is worth
    // the cost only when all of it is stopped or started.
    const bool is_jolted = s->is_abrupt && s->tumbling <= VL_FEW_STIRRING && !is_crowded &&
                           (s->count <= VL_PILE_BODIES || vl_moves_as_one(s));
    // What was built to stand by its thrust, like an arch, would slip on soft contacts.
    const bool is_arch = s->sloped_count > 0 && !s->was_soft && !stirred && !is_crowded;
    return (s->mechanism || topples || is_jolted || is_arch ||
            s->heaviest > MASS_RATIO[stirred] * s->lightest || vl_sag_of(world, s) > SAG[stirred] ||
            (!stirred && has_light_hub(world, s))) &&
           is_affordable(world, search, s);
}
