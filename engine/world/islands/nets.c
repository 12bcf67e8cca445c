#include "world/islands/nets.h"

#include "world/bodies/broad_phase.h"
#include "world/bodies/caught_shot.h"
#include "world/islands/summary.h"

static const double TRAVEL = 0.25; // Of a knot's min extent, what may come nearer in a substep.
// Shorter substeps do not take back what a net has already given, so a small one has short ones
// from the start: up to so many a second, and so many times its knots.
static const double EARLY_RATE = 8 * VL_SOFT_RATE, EARLY_BUDGET = 4e6;

// Contacts are found once in a step, a knot answers an impact alone until the step ends,
// and a projectile that is caught has one force in each. So a knot may go this far in a step, in
// its min extents: if it is struck, or else if it may meet something.
static const double LONE_FLIGHT = 0.5, FLIGHT = 1;

static double affordable(const vl_world *world, double rate)
{
    static const double ALWAYS = 1920, MOST = 16 * ALWAYS; // Steps a second.
    static const double BUDGET = 2e6;                      // Bodies times those.
    return vl_min(rate, vl_clamp(BUDGET / (world->state->bodies->awake.count + 1), ALWAYS, MOST));
}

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
    joints->thinnest_knot = vl_min(joints->thinnest_knot, thinnest);
    const double early = vl_min(EARLY_BUDGET / world->body_work->jointed.count, EARLY_RATE);
    return vl_max(fastest / (TRAVEL * thinnest), early);
}

static bool is_knot(const vl_nets *nets, const vl_body *body)
{
    return body->motion == VL_DYNAMIC && body->first_joint != VL_NONE &&
           (vl_is_in_net(body) || nets->may_be_new);
}

static double surface_speed_of(const vl_body *body)
{
    const vl_body_state state = vl_state_of(body);
    return vl_surface_speed(body, &state);
}

vl_nets vl_nets_so_far(const vl_world *world, double seconds)
{
    const vl_bodies *bodies = world->state->bodies;
    const vl_joints *joints = bodies->joints;
    vl_nets nets = {joints->net_bounds, VL_EMPTY_AABB, joints->lightest_knot, joints->thinnest_knot,
                    .may_be_new =
                        joints->last_serial - joints->earlier_serials[1] >= VL_LEAST_NET_JOINTS};
    for (uint32_t i = 0; (nets.may_be_new || vl_has_had_net(world)) && i < bodies->awake.count;
         i++) {
        const vl_body *body = vl_body_at(world, bodies->awake.items[i]);
        if (!is_knot(&nets, body)) continue;
        const double speed = vl_is_in_net(body) ? surface_speed_of(body) : 0;
        nets.reach = vl_aabb_union(nets.reach, vl_aabb_grown(vl_box_of(body), speed * seconds));
        nets.lightest_knot = vl_min(nets.lightest_knot, 1 / body->inverse_mass);
        nets.thinnest_knot = vl_min(nets.thinnest_knot, body->min_extent);
        nets.speed = vl_max(nets.speed, speed);
        if (speed <= nets.rate * FLIGHT * body->min_extent) continue;
        nets.rate = speed / (FLIGHT * body->min_extent);
        nets.fastest_knot = body->slot;
    }
    nets.bounds = vl_aabb_union(nets.bounds, nets.reach);
    return nets;
}

typedef struct search {
    const vl_world *world;
    const vl_nets *nets;
    bool found;
} search;

static bool find_knot(void *context, uint32_t slot)
{
    search *s = context;
    s->found = is_knot(s->nets, vl_body_at(s->world, slot));
    return !s->found;
}

double vl_net_step_rate(vl_world *world, const vl_nets *nets, const vl_net_approach *a,
                        double seconds)
{
    const double ratio = vl_min(a->mass / nets->lightest_knot, 1);
    const double closing = vl_length(a->velocity) + a->turning + nets->speed;
    const double knot_speed = closing * 2 * ratio / (1 + ratio);
    const double rate = knot_speed / (LONE_FLIGHT * nets->thinnest_knot);
    if (rate * seconds <= 1) return 0;
    const vl_vec3 start = a->position, end = vl_add_scaled(start, a->velocity, seconds);
    const double margin =
        a->radius + vl_length(world->air.gravity) * seconds * seconds + VL_PART_GAP;
    if (!vl_aabb_overlaps(vl_aabb_grown(vl_aabb_between(start, end), margin), nets->bounds))
        return 0;
    search s = {world, nets, false};
    vl_bodies_index(world);
    vl_bodies_along(world, start, end, margin + nets->speed * seconds, find_knot, &s);
    return s.found ? affordable(world, rate) : 0;
}

// One knot's filter stands for those of the others.
static bool find_obstacle(void *context, uint32_t slot)
{
    search *s = context;
    const vl_body *body = vl_body_at(s->world, slot);
    s->found = vl_is_in_net(body) ? vl_bodies_collide(s->world, s->nets->fastest_knot, slot)
                                  : !body->is_sensor;
    return !s->found;
}

static double rate_for_knots(vl_world *world, const vl_nets *nets)
{
    if (nets->rate <= VL_SLOWEST_STEPS) return 0;
    search s = {world, nets, false};
    vl_bodies_index(world);
    vl_fat_aabbs_in_box(world, nets->reach, VL_ANY_MOTION, find_obstacle, &s);
    return s.found ? affordable(world, nets->rate) : 0;
}

double vl_net_rate_for_bodies(vl_world *world, const vl_nets *nets, double seconds)
{
    double rate = rate_for_knots(world, nets);
    const vl_indices *moving = &world->state->bodies->moving;
    for (uint32_t i = 0; i < moving->count; i++) {
        const vl_body *body = vl_body_at(world, moving->items[i]);
        if (!vl_body_is_active(body) || body->is_sensor || is_knot(nets, body)) continue;
        const vl_net_approach approach = {1 / body->inverse_mass, body->max_extent,
                                          body->pose.position, body->velocity,
                                          vl_turning_travel(body, body->pose.rotation, body->spin)};
        rate = vl_max(rate, vl_net_step_rate(world, nets, &approach, seconds));
    }
    return rate;
}
