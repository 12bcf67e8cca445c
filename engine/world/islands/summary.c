#include "world/islands/summary.h"

static const double TURNING = 0.05, STIRRING = 0.2, TUMBLING = 2; // rad/s
enum { MOST_NEIGHBOURS = 14 };                                    // In a heap of like bodies.

static bool was_soft(const vl_world *world, const vl_body *body)
{
    return body->solver.island == VL_SOFT &&
           body->jumped_after + 1 != (uint32_t)world->state->bodies->steps;
}

static void note_velocity(vl_island_summary *s, vl_vec3 velocity, double mass)
{
    unsigned i = 0;
    while (i < s->block_count && vl_distance(velocity, s->blocks[i].velocity) > VL_JOLT_SPEED)
        i++;
    if (i == vl_count_of(s->blocks)) {
        s->astray++;
        return;
    }
    if (i == s->block_count) s->blocks[s->block_count++].velocity = velocity;
    s->blocks[i].mass += mass;
}

// As the load of a centrifuge does. One body stands for the mechanism.
static bool turns_with_mechanism(const vl_world *world, const vl_island_summary *s,
                                 const vl_body *body)
{
    return s->mechanism &&
           vl_distance(body->spin, vl_listed_body(world, s->mechanism)->spin) < STIRRING;
}

bool vl_summarise_bodies(const vl_world *world, const vl_island_search *search,
                         vl_island_summary *s)
{
    if (vl_others_in(s) == 0 || s->has_net) return false;
    const bool is_large = vl_others_in(s) > VL_MANY_BODIES;
    for (uint32_t i = s->first; i > 0; i = search->next.items[i]) {
        const vl_body *body = vl_listed_body(world, i);
        const double mass = 1 / body->inverse_mass;
        const double spin = body->angular_extent > 0 ? vl_length(body->spin) : 0;
        const double height = vl_dot(body->pose.position, world->air.gravity);
        s->mass += mass;
        s->lightest = vl_min(s->lightest, mass);
        s->heaviest = vl_max(s->heaviest, mass);
        s->thickness += 2 * body->min_extent;
        s->weakest = vl_min(s->weakest, mass * body->min_extent);
        if (!(search->link_kinds.items[i] & VL_ASKEW_LINK))
            s->weakest_stacked = vl_min(s->weakest_stacked, mass * body->min_extent);
        s->low = vl_min(s->low, height);
        s->high = vl_max(s->high, height);
        s->turns |= spin > TURNING;
        note_velocity(s, body->velocity, mass);
        s->bounds = vl_aabb_union(s->bounds, (vl_aabb){body->pose.position, body->pose.position});
        s->was_taken |= body->solver.island != VL_SOFT;
        s->was_soft |= was_soft(world, body);
        s->was_jolted |= body->solver.jolted;
        s->is_deep |= body->solver.depenetration > 0;
        if (search->link_counts.items[i] > MOST_NEIGHBOURS)
            s->busiest = vl_max(s->busiest, search->link_counts.items[i] * body->inverse_mass);
        const uint32_t root = search->mechanisms.items[i];
        if (root > 0 &&
            (root == s->mechanism || (vl_has_few_machines(s) && vl_is_machine(search, root))))
            continue;
        s->stirring += spin > STIRRING;
        s->tumbling += spin > TUMBLING && !turns_with_mechanism(world, s, body);
        if (s->count > VL_LARGEST_HEAP && !vl_stands(s)) return false;
    }
    return !is_large || (s->is_abrupt && vl_stands(s));
}

// Of a link between two dynamic bodies that the solvers have.
static void note_slope(const vl_world *world, vl_island_summary *s,
                       const vl_contact_constraint *link)
{
    static const double LEAST = 0.01; // rad from level or upright.
    const vl_vec3 down = vl_direction_or(world->air.gravity, VL_ZERO);
    const double cosine = vl_dot(down, vl_vec3_of(link->manifolds->normal));
    if (fabs(cosine) <= LEAST) return;
    s->sloped_count += fabs(cosine) < 1 - LEAST * LEAST / 2;
    const vl_body *upper = vl_listed_body(world, link->bodies[cosine < 0]);
    s->heaviest_borne = vl_max(s->heaviest_borne, 1 / upper->inverse_mass);
}

// Whether more than a little of its mass moves against the rest.
static bool is_divided(const vl_island_summary *s)
{
    static const double LITTLE = 0.02;
    for (unsigned i = 0; i < s->block_count; i++)
        if (s->blocks[i].mass > (1 - LITTLE) * s->mass) return false;
    return true;
}

// Twice the energy with which the heavier body runs into the other.
static double jolt_of(const vl_world *world, const vl_contact_constraint *link)
{
    const vl_body *a = vl_listed_body(world, link->bodies[0]);
    const vl_body *b = link->bodies[1] ? vl_listed_body(world, link->bodies[1]) : NULL;
    const double closing =
        vl_dot(vl_sub(a->velocity, b ? b->velocity : VL_ZERO), vl_vec3_of(link->manifolds->normal));
    const bool is_heavier = b && b->motion == VL_DYNAMIC && b->inverse_mass < a->inverse_mass;
    return closing > 0 ? closing * closing / (is_heavier ? b : a)->inverse_mass : 0;
}

void vl_summarise_link(vl_world *world, vl_island_search *search, vl_island_summary *s,
                       const vl_contact_constraint *link)
{
    if (link->abrupt && (link->against != VL_DYNAMIC || is_divided(s)))
        s->jolt += jolt_of(world, link);
    if (vl_others_in(s) > VL_MANY_BODIES) return;
    s->on_curve |= link->curved;
    s->is_costly |= link->costly;
    if (link->against != VL_DYNAMIC || vl_others_in(s) <= VL_FEW_BODIES) return;
    if (link->solved && (!s->was_soft || s->mechanism)) note_slope(world, s, link);
    *vl_array_push(world->scratch, &search->links) = (vl_island_link){
        {link->bodies[0], link->bodies[1]}, s->first_link, !link->manifolds, link->welded};
    s->first_link = search->links.count - 1;
    s->link_count++;
}

double vl_layers_of(const vl_world *world, const vl_island_summary *s)
{
    const double g = vl_length(world->air.gravity);
    return g > 0 ? vl_min(1 + (s->high - s->low) * s->count / (s->thickness * g), s->count) : 1;
}

// A soft contact gives by about g h^2 for each of its lighter body's weights that it bears. This
// takes one for each layer, and the weakest body to bear a whole column and the heaviest.
double vl_sag_of(const vl_world *world, const vl_island_summary *s)
{
    const double g = vl_length(world->air.gravity), h = 1 / VL_SOFT_RATE;
    const double layers = vl_layers_of(world, s);
    const double load = vl_min(s->mass, (layers - 1) * s->mass / s->count + s->heaviest);
    return g * h * h * load * layers / s->weakest;
}
