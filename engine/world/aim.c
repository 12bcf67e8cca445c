#include "world/aim.h"

#include "world/bodies/body.h"
#include "world/query.h"

/// m: how far below a ball its floor is looked for.
#define DEEPEST_FLOOR 1e4
/// m: something this near below a body holds it up.
#define SUPPORT_GAP 0.005
/// s: a ball that stays up for longer is given no floor.
#define LONGEST_FALL 60

static vl_vec3 down_for(const vl_mover *mover)
{
    return vl_direction_or(vl_flight_pull(&mover->flyer, &mover->air), (vl_vec3){0, -1, 0});
}

static double height_of(const vl_mover *mover)
{
    return vl_dot(vl_sub(mover->start.position, mover->floor.point), mover->floor.normal);
}

static bool is_ball(const vl_traits *traits)
{
    if (traits->motion == VL_PROJECTILE) return traits->response == VL_BOUNCE;
    return traits->shape.type == VL_SPHERE && !traits->upright;
}

static bool blocks(const vl_world *world, vl_id other, const vl_traits *traits, vl_id self)
{
    return !vl_id_equal(other, self) &&
           vl_filter_admits(&vl_entity_traits(world, other)->filter, traits->layer, self);
}

static vl_vec3 surface_velocity(const vl_world *world, const vl_find *find)
{
    const uint32_t slot = vl_entity_at(world, find->other.index)->slot;
    const vl_vec3 arm = vl_sub(find->point, vl_body_centre(world, slot));
    return vl_add(vl_body_velocity(world, slot), vl_cross(vl_body_spin(world, slot), arm));
}

// The ray starts above the ball, in case its place was given as one on the ground. So it passes
// over whatever shares that place: a kicker, or the very ball that is to be kicked.
static bool find_floor(vl_world *world, const vl_traits *traits, vl_id self, vl_vec3 centre,
                       vl_vec3 down, vl_find *floor)
{
    const double radius = vl_shape_inner_radius(&traits->shape), lift = radius + SUPPORT_GAP;
    const vl_cast ray = {vl_add_scaled(centre, down, -lift),
                         vl_add_scaled(centre, down, DEEPEST_FLOOR), .all = true};
    vl_finds finds;
    vl_error error;
    if (!vl_world_cast(world, &ray, &(vl_query){.filter = traits->filter}, &finds, &error))
        return false;
    for (uint32_t i = 0; i < finds.count; i++) {
        *floor = finds.items[i];
        const double facing = -vl_dot(floor->normal, down);
        const double height = (floor->distance - lift) * facing;
        const bool loose = vl_entity_traits(world, floor->other)->motion == VL_DYNAMIC;
        if (floor->distance > 0 && facing > 0.1 && blocks(world, floor->other, traits, self) &&
            (!loose || fabs(height - radius) <= SUPPORT_GAP))
            return true;
    }
    return false;
}

static bool put_floor_under(vl_world *world, const vl_traits *traits, vl_id self, vl_mover *mover,
                            vl_id *other)
{
    vl_find find;
    if (!find_floor(world, traits, self, mover->start.position, down_for(mover), &find))
        return false;
    const vl_material material = vl_world_mix(world, traits, vl_entity_traits(world, find.other));
    const double radius = vl_shape_inner_radius(&traits->shape);
    const bool turns = traits->motion == VL_DYNAMIC && is_ball(traits);
    *other = find.other;
    mover->has_floor = true;
    mover->floor = (vl_floor){
        .point = vl_add_scaled(find.point, find.normal, radius),
        .normal = find.normal,
        .velocity = surface_velocity(world, &find),
        .friction = material.friction,
        .restitution = material.restitution,
        .rolling_resistance = turns ? material.rolling_resistance : 0,
        .bounce_threshold = vl_world_settings(world)->bounce_threshold,
        .radius = radius,
        .give = turns ? (traits->hollow ? 1.5 : 2.5) : 0,
    };
    return true;
}

bool vl_predict_floor(vl_world *world, const vl_traits *traits, vl_mover *mover, vl_id *floor)
{
    if (!put_floor_under(world, traits, VL_NO_ID, mover, floor)) return false;
    const vl_vec3 normal = mover->floor.normal, down = down_for(mover);
    const double depth = -height_of(mover);
    if (depth > 0)
        mover->start.position =
            vl_add_scaled(mover->start.position, down, depth / vl_dot(down, normal));
    return true;
}

bool vl_predict_ground(vl_world *world, const vl_traits *traits, vl_mover *mover)
{
    vl_id floor;
    if (vl_flight_pull(&mover->flyer, &mover->air).y != 0)
        return vl_predict_floor(world, traits, mover, &floor) && mover->floor.normal.y > 0.1;
    mover->has_floor = true;
    mover->floor = (vl_floor){.point = mover->start.position, .normal = {0, 1, 0}};
    return true;
}

// A ball that flies off a ledge comes down where the plane of that ledge is no floor. It is then
// given whatever is under that place, until one is found that is really there when it lands.
static void find_landing(vl_world *world, const vl_traits *traits, vl_id self, vl_mover *mover)
{
    for (int tries = 0; tries < 4; tries++) {
        vl_route route;
        vl_route_start(&route, mover, LONGEST_FALL);
        while (!route.lands && vl_route_next(&route))
            continue;
        if (!route.lands) break;

        vl_mover there = *mover;
        there.start.position =
            vl_add_scaled(route.state.position, mover->floor.velocity, -route.end);
        vl_id other;
        if (!put_floor_under(world, traits, self, &there, &other)) break;
        mover->floor = there.floor;
        if (fabs(height_of(&there)) <= SUPPORT_GAP) return;
    }
    mover->has_floor = false;
}

static bool is_held_up(vl_world *world, const vl_traits *traits, vl_id self, vl_pose pose,
                       const vl_mover *mover)
{
    const vl_vec3 down = down_for(mover);
    pose.position = vl_add_scaled(pose.position, down, SUPPORT_GAP);
    vl_finds finds;
    vl_error error;
    if (!vl_world_overlap(world, &traits->shape, pose, &(vl_query){.filter = traits->filter},
                          &finds, &error))
        return false;
    for (uint32_t i = 0; i < finds.count; i++) {
        const vl_find *find = &finds.items[i];
        const double parting =
            vl_dot(vl_sub(mover->start.velocity, surface_velocity(world, find)), find->normal);
        if (vl_dot(find->normal, down) < -0.1 && fabs(parting) < 0.5 &&
            blocks(world, find->other, traits, self))
            return true;
    }
    return false;
}

// Takes a mover in free flight, and allows for what is under it.
static vl_mover among_bodies(vl_world *world, const vl_traits *traits, vl_id self, vl_pose pose,
                             vl_mover mover)
{
    if (traits->motion < VL_DYNAMIC || vl_traits_is_sensor(traits)) return mover;
    vl_id floor;
    const bool has_floor = is_ball(traits) && put_floor_under(world, traits, self, &mover, &floor);
    if (vl_mover_is_down(&mover)) return mover;
    const bool is_landing = has_floor && height_of(&mover) <= 2 * SUPPORT_GAP;
    if (traits->motion == VL_DYNAMIC && !is_landing &&
        is_held_up(world, traits, self, pose, &mover))
        return (vl_mover){.start = mover.start};
    if (has_floor) find_landing(world, traits, self, &mover);
    return mover;
}

vl_mover vl_predict_flight(const vl_world *world, const vl_entity_def *def)
{
    const vl_traits *traits = &def->traits;
    vl_mover mover = {.start = {def->pose.position, def->velocity, def->spin},
                      .air = vl_world_settings(world)->air};
    if (traits->motion >= VL_DYNAMIC && !def->orders.has_destination)
        mover.flyer = vl_traits_flyer(traits);
    return mover;
}

vl_mover vl_predict_spawn(vl_world *world, const vl_entity_def *def)
{
    const vl_mover mover = vl_predict_flight(world, def);
    return def->orders.has_destination
               ? mover
               : among_bodies(world, &def->traits, VL_NO_ID, def->pose, mover);
}

vl_mover vl_predict_entity(vl_world *world, vl_id id)
{
    const vl_entity *entity = vl_entity_at(world, id.index);
    const vl_traits *traits = &entity->profile->traits;
    vl_mover mover = {.start = {vl_entity_position(world, id), vl_entity_velocity(world, id),
                                vl_entity_spin(world, id)}};
    const vl_pose pose = {mover.start.position, vl_entity_rotation(world, id)};
    if (vl_is_projectile(entity)) {
        const double now = (double)(vl_world_tick(world) + (world->listener != NULL)) /
                           vl_world_settings(world)->hz;
        mover.wait = vl_max(entity->started - now, 0);
        if (vl_entity_orders(world, id).has_destination) return mover;
    } else {
        mover.start.position = vl_body_centre(world, entity->slot);
        if (traits->motion != VL_DYNAMIC || vl_body_at(world, entity->slot)->first_joint != VL_NONE)
            return mover;
    }
    if (vl_entity_asleep(world, id)) return mover;
    mover.flyer = entity->profile->flyer;
    mover.air = vl_world_settings(world)->air;
    return among_bodies(world, traits, id, pose, mover);
}
