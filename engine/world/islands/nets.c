#include "world/islands/nets.h"

#include "world/bodies/caught_shot.h"
#include "world/islands/summary.h"

static const double TRAVEL = 0.25; // Of a knot's min extent, what may come nearer in a substep.
// Shorter substeps do not take back what a net has already given, so a small one has short ones
// from the start: up to so many a second, and so many times its knots.
static const double EARLY_RATE = 8 * VL_SOFT_RATE, EARLY_BUDGET = 4e6;

// A knot that has an impact flies on alone until the step ends, and a projectile that is caught has
// one force in each step. It may go this far in one, in the knot's min extents, up to so many steps
// a second.
static const double LONE_FLIGHT = 0.5, FASTEST_STEPS = 1920;

double vl_survey_net(const vl_world *world, const vl_island_search *search, uint32_t first)
{
    vl_joints *joints = world->state->bodies->joints;
    double fastest = 0, lightest = INFINITY, thinnest = INFINITY;
    for (uint32_t i = first; i > 0; i = search->next.items[i]) {
        const vl_body *body = vl_listed_body(world, i);
        if (search->settings.items[i] & VL_IN_NET) {
            lightest = vl_min(lightest, 1 / body->inverse_mass);
            thinnest = vl_min(thinnest, body->min_extent);
            joints->net_bounds = vl_aabb_union(joints->net_bounds, body->fat_aabb);
        } else {
            fastest = vl_max(fastest, vl_length(body->velocity));
        }
    }
    for (uint32_t i = 0; i < joints->caught.count; i++)
        fastest = vl_max(fastest, vl_length(joints->caught.items[i].velocity));
    joints->lightest_knot = vl_min(joints->lightest_knot, lightest);
    const double early = vl_min(EARLY_BUDGET / world->body_work->jointed.count, EARLY_RATE);
    return vl_max(fastest / (TRAVEL * thinnest), early);
}

vl_nets vl_nets_so_far(const vl_world *world)
{
    const vl_bodies *bodies = world->state->bodies;
    const vl_joints *joints = bodies->joints;
    vl_nets nets = {joints->net_bounds, joints->lightest_knot,
                    .may_be_new =
                        joints->last_serial - joints->surveyed_serial >= VL_LEAST_NET_JOINTS};
    for (uint32_t i = 0; nets.may_be_new && i < bodies->awake.count; i++) {
        const vl_body *body = vl_body_at(world, bodies->awake.items[i]);
        if (body->first_joint == VL_NONE) continue;
        nets.bounds = vl_aabb_union(nets.bounds, vl_box_of(body));
        nets.lightest_knot = vl_min(nets.lightest_knot, 1 / body->inverse_mass);
    }
    return nets;
}

typedef struct knot_search {
    const vl_world *world;
    const vl_nets *nets;
    const vl_net_approach *approach;
    double rate;
} knot_search;

static bool note_knot(void *context, uint32_t slot)
{
    knot_search *s = context;
    const vl_net_approach *a = s->approach;
    const vl_body *body = vl_body_at(s->world, slot);
    if (body->first_joint == VL_NONE || body->motion != VL_DYNAMIC) return true;
    if (!vl_is_in_net(body) && !s->nets->may_be_new) return true;
    const double ratio = a->mass * body->inverse_mass;
    const double speed = vl_max(vl_length(a->velocity), vl_distance(a->velocity, body->velocity));
    const double knot_speed = speed * vl_min(2 * ratio / (1 + ratio), 1);
    s->rate = vl_max(s->rate, knot_speed / (LONE_FLIGHT * body->min_extent));
    return true;
}

// The solver catches a body, if it has made the contacts beforehand.
static bool is_caught(const vl_nets *nets, const vl_net_approach *a)
{
    return !a->is_projectile && !nets->may_be_new && a->mass >= nets->lightest_knot &&
           vl_length(a->velocity) <= VL_FASTEST_CATCH;
}

double vl_net_step_rate(vl_world *world, const vl_nets *nets, const vl_net_approach *a,
                        double seconds)
{
    if (is_caught(nets, a)) return 0;
    const vl_vec3 start = a->position, end = vl_add_scaled(start, a->velocity, seconds);
    const double margin =
        a->radius + vl_length(world->air.gravity) * seconds * seconds + VL_PART_GAP;
    const vl_aabb swept = vl_aabb_union((vl_aabb){start, start}, (vl_aabb){end, end});
    if (!vl_aabb_overlaps(vl_aabb_grown(swept, margin), nets->bounds)) return 0;
    knot_search search = {world, nets, a, 0};
    vl_bodies_index(world);
    vl_bodies_along(world, start, end, margin, note_knot, &search);
    return vl_min(search.rate, FASTEST_STEPS);
}
