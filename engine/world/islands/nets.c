#include "world/islands/nets.h"

#include "world/bodies/caught_shot.h"

// A joint is a spring of about m / h^2, for a knot of mass m. So a mass M that it stops from a
// speed v opens it by some v h sqrt(M / m), and one that it bears by some g h^2 M / m. These
// factors are measured; the second is large because a taut net multiplies its load.
static const double CATCHING = 0.25, BEARING = 16;
static const double TRAVEL = 0.25; // Of a knot's min extent, what may come nearer in a substep.
// Shorter substeps do not take back what a net has already given, so a small one has short ones
// from the start: up to so many a second, and so many times its knots.
static const double EARLY_RATE = 8 * VL_SOFT_RATE, EARLY_BUDGET = 1e6;

// A knot that a projectile strikes flies on alone until the step ends, and the projectile then has
// one force in each step. It may go this far in one, in the knot's min extents, up to so many steps
// a second.
static const double LONE_FLIGHT = 0.5, FASTEST_STEPS = 1920;

double vl_survey_net(const vl_world *world, const vl_island_search *search, uint32_t first)
{
    vl_joints *joints = world->state->bodies->joints;
    double fastest = 0, heaviest = 0, lightest = INFINITY, thinnest = INFINITY;
    for (uint32_t i = first; i > 0; i = search->next.items[i]) {
        const vl_body *body = vl_body_at(world, world->state->bodies->moving.items[i - 1]);
        if (search->settings.items[i] & VL_IN_NET) {
            lightest = vl_min(lightest, 1 / body->inverse_mass);
            thinnest = vl_min(thinnest, body->min_extent);
            joints->net_bounds = vl_aabb_union(joints->net_bounds, body->fat_aabb);
        } else {
            fastest = vl_max(fastest, vl_length(body->velocity));
            heaviest = vl_max(heaviest, 1 / body->inverse_mass);
        }
    }
    for (uint32_t i = 0; i < joints->caught.count; i++) {
        fastest = vl_max(fastest, vl_length(joints->caught.items[i].velocity));
        heaviest = vl_max(heaviest, joints->caught.items[i].mass);
    }
    joints->lightest_knot = vl_min(joints->lightest_knot, lightest);
    const double ratio = heaviest / lightest;
    const double catching =
        fastest * vl_max(1 / (TRAVEL * thinnest), CATCHING * sqrt(ratio) / VL_PART_GAP);
    const double bearing = sqrt(BEARING * vl_length(world->air.gravity) * ratio / VL_PART_GAP);
    const double early = vl_min(EARLY_BUDGET / world->body_work->jointed.count, EARLY_RATE);
    return vl_max(vl_max(catching, bearing), early);
}

typedef struct approach {
    const vl_world *world;
    double mass;
    vl_vec3 velocity;
    double rate;
} approach;

// A lighter projectile bounces off, and does not drive the knot before it.
static bool note_knot(void *context, uint32_t slot)
{
    approach *a = context;
    const vl_body *body = vl_body_at(a->world, slot);
    if (!vl_is_in_net(body) || a->mass * body->inverse_mass < 1) return true;
    const double speed = vl_max(vl_length(a->velocity), vl_distance(a->velocity, body->velocity));
    a->rate = vl_max(a->rate, speed / (LONE_FLIGHT * body->min_extent));
    return true;
}

double vl_net_step_rate(vl_world *world, double mass, double radius, vl_vec3 position,
                        vl_vec3 velocity, double seconds)
{
    const vl_joints *joints = world->state->bodies->joints;
    const vl_vec3 end = vl_add_scaled(position, velocity, seconds);
    const double margin = radius + vl_length(world->air.gravity) * seconds * seconds + VL_PART_GAP;
    const vl_aabb swept = vl_aabb_union((vl_aabb){position, position}, (vl_aabb){end, end});
    if (!vl_aabb_overlaps(vl_aabb_grown(swept, margin), joints->net_bounds)) return 0;
    approach a = {world, mass, velocity, 0};
    vl_bodies_index(world);
    vl_bodies_along(world, position, end, margin, note_knot, &a);
    return vl_min(a.rate, FASTEST_STEPS);
}
