// The soft solver is ten or twenty times cheaper for each body, and is right for a pile of like
// bodies that are large beside its give. The island solver takes any island that the soft solver
// would get visibly wrong, as long as it can afford to. Of the others, it takes the mechanisms.
#include "world/islands/solver_choice.h"

#include "world/islands/nets.h"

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

static vl_body *body_at(const vl_world *world, uint32_t index)
{
    return vl_body_at(world, world->state->bodies->moving.items[index - 1]);
}

static uint32_t others_in(const vl_island_summary *s)
{
    return s->count - s->mechanism_size;
}

bool vl_summarise_bodies(const vl_world *world, const vl_island_search *search,
                         vl_island_summary *s)
{
    if (others_in(s) == 0 || others_in(s) > MANY_BODIES || s->has_net) return false;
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
        s->is_astir |=
            vl_distance(body->velocity, body_at(world, s->first)->velocity) > VL_JOLT_SPEED;
        s->was_taken |= body->solver.island != VL_SOFT;
        s->was_soft =
            s->was_soft || (body->solver.island == VL_SOFT &&
                            body->jumped_after + 1 != (uint32_t)world->state->bodies->steps);
        if (s->mechanism && search->mechanisms.items[i] == s->mechanism) continue;
        s->stirring += spin > STIRRING;
        s->tumbling += spin > TUMBLING;
    }
    return true;
}

static bool is_sloped(const vl_world *world, const vl_contact_manifold *manifold)
{
    static const double LEAST = 0.01; // rad from level or upright.
    const vl_vec3 down = vl_direction_or(world->air.gravity, VL_ZERO);
    const double cosine = fabs(vl_dot(down, vl_vec3_of(manifold->normal)));
    return cosine > LEAST && cosine < 1 - LEAST * LEAST / 2;
}

void vl_summarise_link(vl_world *world, vl_island_search *search, vl_island_summary *s,
                       const vl_contact_constraint *link)
{
    if (others_in(s) > MANY_BODIES) return;
    s->on_curve |= link->curved;
    s->is_abrupt |= link->abrupt;
    s->is_costly |= link->costly;
    if (link->against != VL_DYNAMIC || others_in(s) <= FEW_BODIES) return;
    s->leans = s->leans || (!s->was_soft && link->solved && is_sloped(world, link->manifolds));
    *vl_array_push(world->scratch, &search->links) =
        (vl_island_link){{link->bodies[0], link->bodies[1]}, s->first_link};
    s->first_link = search->links.count - 1;
    s->link_count++;
}

static double layers_of(const vl_world *world, const vl_island_summary *s)
{
    const double g = vl_length(world->air.gravity);
    return g > 0 ? vl_min(1 + (s->high - s->low) * s->count / (s->thickness * g), s->count) : 1;
}

// A soft contact gives by about g h^2 for each of its lighter body's weights that it bears. This
// takes one for each layer, and the weakest body to bear a whole column and the heaviest.
static double sag_of(const vl_world *world, const vl_island_summary *s)
{
    const double g = vl_length(world->air.gravity), h = 1 / VL_SOFT_RATE;
    const double layers = layers_of(world, s);
    const double load = vl_min(s->mass, (layers - 1) * s->mass / s->count + s->heaviest);
    return g * h * h * load * layers / s->weakest;
}

// Whether a light body, like a pallet, bears many columns. It would shake on soft contacts, which
// are only as stiff as their lighter body is heavy.
static bool has_light_hub(const vl_world *world, const vl_island_search *search,
                          const vl_island_summary *s)
{
    enum { MOST_NEIGHBOURS = 14, MOST_WEIGHTS = 30 }; // In a pile of like bodies; that it may bear.
    if (s->mass < MOST_WEIGHTS * s->lightest) return false;
    VL_ASSERT(s->count <= MANY_BODIES);
    uint16_t neighbours[MANY_BODIES + 1] = {0};
    const double column = layers_of(world, s) * s->mass / s->count;
    for (uint32_t i = s->first_link; i != VL_NONE; i = search->links.items[i].next) {
        for (unsigned side = 0; side < 2; side++) {
            const uint32_t index = search->links.items[i].bodies[side];
            const unsigned count = ++neighbours[search->places.items[index]];
            if (count > MOST_NEIGHBOURS &&
                count * column * body_at(world, index)->inverse_mass > MOST_WEIGHTS)
                return true;
        }
    }
    return false;
}

// Half of the budget is left for the contacts that it will gain. A block that is jolted as a whole
// gains none, and needs the solver for a step or two, so it gets as much as joints do.
static bool is_affordable(vl_world *world, vl_island_search *search, const vl_island_summary *s)
{
    if (others_in(s) <= FEW_BODIES) return true;
    vl_cholesky_begin(&search->pattern, world->scratch, s->count + 1);
    for (uint32_t i = s->first_link; i != VL_NONE; i = search->links.items[i].next) {
        const vl_island_link *link = &search->links.items[i];
        vl_cholesky_join(&search->pattern, world->scratch, search->places.items[link->bodies[0]],
                         search->places.items[link->bodies[1]]);
    }
    const bool is_brief = s->is_abrupt && !s->is_astir && !s->mechanism;
    return vl_cholesky_order(&search->pattern, world->scratch,
                             is_brief ? vl_direct_budget(s->count, false)
                                      : vl_direct_budget(s->count, true) / 2);
}

// A few bodies that the soft solver would get badly wrong. While there are not many such, they are
// taken even in a crowd.
static bool is_needy(const vl_island_summary *s)
{
    return others_in(s) <= FEW_BODIES && s->heaviest > MASS_RATIO[1] * s->lightest;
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

bool vl_is_taken_whole(vl_world *world, vl_island_search *search, const vl_island_summary *s)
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
    // A jolt would ring through the soft contacts of what stands in order. A large pile is worth
    // the cost only when all of it is stopped or started.
    const bool is_jolted = s->is_abrupt && s->tumbling <= FEW_STIRRING && !is_crowded &&
                           (s->count <= VL_PILE_BODIES || !s->is_astir);
    // What was built to stand by its thrust, like an arch, would slip on soft contacts.
    const bool is_arch = s->leans && !stirred && !is_crowded;
    return (s->mechanism || topples || is_jolted || is_arch ||
            s->heaviest > MASS_RATIO[stirred] * s->lightest || sag_of(world, s) > SAG[stirred] ||
            (!stirred && has_light_hub(world, search, s))) &&
           is_affordable(world, search, s);
}

// A soft contact's give goes with the square of the substep, so small bodies need shorter ones to
// give no greater share of their size. A sample of the island tells its size.
static double pile_rate_for(const vl_world *world, const vl_island_search *search,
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

double vl_soft_rate_for(const vl_world *world, const vl_island_search *search,
                        const vl_island_summary *s)
{
    if (s->has_net) return vl_survey_net(world, search, s->first);
    return s->count > FEW_BODIES && !s->has_soft_joints ? pile_rate_for(world, search, s) : 0;
}
