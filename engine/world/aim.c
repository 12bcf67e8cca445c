#include "world/aim.h"

#include "world/bodies/body.h"
#include "world/ccd/present.h"
#include "world/core/lifetime.h"
#include "world/query.h"
#include "world/steering.h"

/// m: how far below a ball its floor is looked for.
#define DEEPEST_FLOOR 1e4
/// m: something this near below a body holds it up.
#define SUPPORT_GAP 0.005
/// s: a ball that stays up for longer is given no floor.
#define LONGEST_FALL 60

static vl_vec3 down_for(const vl_prediction_def *mover)
{
    return vl_direction_or(vl_flight_pull(&mover->aero, &mover->air), (vl_vec3){0, -1, 0});
}

static double height_of(const vl_prediction_def *mover)
{
    return vl_dot(vl_sub(mover->start.position, mover->floor.point), mover->floor.normal);
}

static bool is_ball(const vl_properties *properties)
{
    if (properties->motion == VL_PROJECTILE) return properties->response == VL_BOUNCE;
    return properties->shape.type == VL_SPHERE && !properties->upright &&
           vl_is_zero(vl_properties_centre(properties));
}

static bool blocks(const vl_world *world, vl_id other, const vl_properties *properties, vl_id self)
{
    return !vl_id_equal(other, self) &&
           vl_filter_admits(&vl_entity_properties(world, other)->filter, properties->layer, self);
}

// The ray starts above the ball, in case its place was given as one on the ground. So it passes
// over whatever shares that place: a kicker, or the very ball that is to be kicked.
static bool find_floor(vl_world *world, const vl_properties *properties, vl_id self, vl_vec3 centre,
                       vl_vec3 down, vl_query_hit *floor)
{
    const double radius = vl_shape_min_extent(&properties->shape), rise = radius + SUPPORT_GAP;
    const vl_cast ray = {vl_add_scaled(centre, down, -rise),
                         vl_add_scaled(centre, down, DEEPEST_FLOOR), .all = true};
    vl_query_hits hits;
    vl_error error;
    if (!vl_world_cast(world, &ray, &(vl_query){.filter = properties->filter}, &hits, &error))
        return false;
    for (uint32_t i = 0; i < hits.count; i++) {
        *floor = hits.items[i];
        const double facing = -vl_dot(floor->normal, down);
        const double height = (floor->distance - rise) * facing;
        const bool loose = vl_entity_properties(world, floor->other)->motion == VL_DYNAMIC;
        if (floor->distance > 0 && facing > 0.1 && blocks(world, floor->other, properties, self) &&
            (!loose || fabs(height - radius) <= SUPPORT_GAP))
            return true;
    }
    return false;
}

static bool put_floor_under(vl_world *world, const vl_properties *properties, vl_id self,
                            vl_prediction_def *mover)
{
    vl_query_hit hit;
    if (!find_floor(world, properties, self, mover->start.position, down_for(mover), &hit))
        return false;
    const vl_material material =
        vl_world_mix(world, properties, vl_entity_properties(world, hit.other));
    const double radius = vl_shape_min_extent(&properties->shape);
    const bool turns = properties->motion == VL_DYNAMIC && is_ball(properties);
    mover->has_floor = true;
    mover->floor = (vl_floor){
        .point = vl_add_scaled(hit.point, hit.normal, radius),
        .normal = hit.normal,
        .velocity = vl_entity_velocity_at(world, hit.other, hit.point),
        .friction = material.friction,
        .restitution = material.restitution,
        .rolling_resistance = turns ? material.rolling_resistance : 0,
        .bounce_threshold = vl_world_settings(world)->bounce_threshold,
        .radius = radius,
        .inertia_ratio = turns ? (properties->hollow ? 1.5 : 2.5) : 0,
    };
    return true;
}

bool vl_predict_floor(vl_world *world, const vl_properties *properties, vl_prediction_def *mover)
{
    if (!put_floor_under(world, properties, VL_NO_ID, mover)) return false;
    const vl_vec3 normal = mover->floor.normal, down = down_for(mover);
    const double depth = -height_of(mover);
    if (depth > 0)
        mover->start.position =
            vl_add_scaled(mover->start.position, down, depth / vl_dot(down, normal));
    return true;
}

bool vl_predict_ground(vl_world *world, const vl_properties *properties, vl_prediction_def *mover)
{
    if (vl_flight_pull(&mover->aero, &mover->air).y != 0)
        return vl_predict_floor(world, properties, mover) && mover->floor.normal.y > 0.1;
    mover->has_floor = true;
    mover->floor = (vl_floor){.point = mover->start.position, .normal = {0, 1, 0}};
    return true;
}

// A ball that flies off a ledge comes down where the plane of that ledge is no floor. It is then
// given whatever is under that place, until one is found that is really there when it lands.
static void find_landing(vl_world *world, const vl_properties *properties, vl_id self,
                         vl_prediction_def *mover)
{
    for (int tries = 0; tries < 4; tries++) {
        vl_prediction prediction;
        vl_prediction_start(&prediction, mover, LONGEST_FALL);
        while (!prediction.lands && vl_prediction_next(&prediction))
            continue;
        if (!prediction.lands) break;

        vl_prediction_def there = *mover;
        there.start.position =
            vl_add_scaled(prediction.state.position, mover->floor.velocity, -prediction.end);
        if (!put_floor_under(world, properties, self, &there)) break;
        mover->floor = there.floor;
        if (fabs(height_of(&there)) <= SUPPORT_GAP) return;
    }
    mover->has_floor = false;
}

static bool has_wall_between(vl_world *world, const vl_properties *properties, vl_id self,
                             const vl_prediction_def *mover, vl_vec3 to)
{
    const vl_cast ray = {mover->start.position, to, .all = true};
    vl_query_hits hits;
    if (!vl_world_cast(world, &ray, &(vl_query){.filter = properties->filter}, &hits,
                       &(vl_error){0}))
        return false;
    for (uint32_t i = 0; i < hits.count; i++) {
        const vl_query_hit *hit = &hits.items[i];
        if (hit->distance > 0 && fabs(vl_dot(hit->normal, mover->floor.normal)) < 0.5 &&
            vl_entity_properties(world, hit->other)->motion == VL_STATIC &&
            blocks(world, hit->other, properties, self))
            return true;
    }
    return false;
}

bool vl_floor_holds(vl_world *world, const vl_properties *properties, vl_id self,
                    const vl_prediction_def *mover, double time)
{
    enum { CHECKS = 3 };
    if (!mover->has_floor || time <= mover->wait) return true;
    vl_prediction prediction;
    vl_prediction_start(&prediction, mover, time);
    bool has_landed = vl_starts_on_floor(mover);
    for (int i = 1; i <= CHECKS; i++) {
        const double then = vl_min(time * i / CHECKS, time);
        while (prediction.end < then) {
            has_landed |= prediction.lands;
            if (!vl_prediction_next(&prediction)) return true;
        }
        if (!has_landed) continue;
        vl_prediction_def there = *mover;
        there.start.position = vl_add_scaled(vl_prediction_arc_from(&prediction, then).position,
                                             mover->floor.velocity, -then);
        const double expected = height_of(&there);
        if (!put_floor_under(world, properties, self, &there) ||
            fabs(height_of(&there) - expected) > VL_PART_GAP ||
            vl_distance(there.floor.normal, mover->floor.normal) > 1e-3)
            return has_wall_between(world, properties, self, mover, there.start.position);
    }
    return true;
}

static bool is_held_up(vl_world *world, const vl_properties *properties, vl_id self, vl_pose pose,
                       const vl_prediction_def *mover)
{
    const vl_vec3 down = down_for(mover);
    pose.position = vl_add_scaled(pose.position, down, SUPPORT_GAP);
    vl_query_hits hits;
    vl_error error;
    if (!vl_world_overlap(world, &properties->shape, pose,
                          &(vl_query){.filter = properties->filter}, &hits, &error))
        return false;
    for (uint32_t i = 0; i < hits.count; i++) {
        const vl_query_hit *hit = &hits.items[i];
        const double parting = vl_dot(
            vl_sub(mover->start.velocity, vl_entity_velocity_at(world, hit->other, hit->point)),
            hit->normal);
        if (vl_dot(hit->normal, down) < -0.1 && fabs(parting) < 0.5 &&
            blocks(world, hit->other, properties, self))
            return true;
    }
    return false;
}

// Takes a mover in free flight, and allows for what is under it.
static vl_prediction_def among_bodies(vl_world *world, const vl_properties *properties, vl_id self,
                                      vl_pose pose, vl_prediction_def mover)
{
    if (properties->motion < VL_DYNAMIC || vl_properties_is_sensor(properties)) return mover;
    const bool has_floor = is_ball(properties) && put_floor_under(world, properties, self, &mover);
    if (vl_starts_on_floor(&mover)) return mover;
    const bool is_landing = has_floor && height_of(&mover) <= 2 * SUPPORT_GAP;
    if (properties->motion == VL_DYNAMIC && !is_landing &&
        is_held_up(world, properties, self, pose, &mover))
        return (vl_prediction_def){.start = mover.start};
    if (has_floor) find_landing(world, properties, self, &mover);
    return mover;
}

vl_prediction_def vl_predict_flight(const vl_world *world, const vl_entity_def *def)
{
    return vl_predict_in_air(&vl_world_settings(world)->air, def);
}

vl_prediction_def vl_predict_in_air(const vl_air *air, const vl_entity_def *def)
{
    const vl_properties *properties = &def->properties;
    vl_prediction_def mover = {.start = {def->pose.position, def->velocity, def->spin},
                               .air = *air};
    if (properties->motion == VL_DYNAMIC && properties->shape.type >= VL_HULL) {
        const vl_pose pose = {def->pose.position, vl_quat_normalized(def->pose.rotation)};
        mover.start.position = vl_to_world(pose, vl_properties_centre(properties));
    }
    if (properties->motion >= VL_DYNAMIC && !def->guidance.has_destination)
        mover.aero = vl_properties_aero_params(properties);
    return mover;
}

vl_prediction_def vl_predict_spawn(vl_world *world, const vl_entity_def *def)
{
    const vl_prediction_def mover = vl_predict_flight(world, def);
    return def->guidance.has_destination
               ? mover
               : among_bodies(world, &def->properties, VL_NO_ID, def->pose, mover);
}

/// What the laws of motion say, with that steady push on it.
static vl_prediction_def predict_unsteered(vl_world *world, vl_id id, vl_vec3 push)
{
    const vl_entity *entity = vl_entity_at(world, id.index);
    const vl_properties *properties = &entity->archetype->properties;
    vl_prediction_def mover = {.start = {vl_entity_position(world, id),
                                         vl_entity_centre_velocity(world, id),
                                         vl_entity_spin(world, id)}};
    const vl_pose pose = {mover.start.position, vl_entity_rotation(world, id)};
    if (vl_is_projectile(entity)) {
        mover.wait = vl_max(entity->started - vl_present(world), 0);
        if (vl_entity_guidance(world, id).has_destination) return mover;
    } else {
        mover.start.position = vl_body_centre(world, entity->slot);
        if (!vl_is_loose(world, id)) return mover;
    }
    if (vl_entity_asleep(world, id)) return mover;
    mover.aero = entity->archetype->aero;
    mover.air = vl_world_settings(world)->air;
    mover.air.push = push;
    return among_bodies(world, properties, id, pose, mover);
}

vl_prediction_def vl_predict_entity(vl_world *world, vl_id id, double steady_for)
{
    const vl_observed_motion observed = vl_observe_motion(world, id, vl_present(world), steady_for);
    vl_prediction_def mover = predict_unsteered(world, id, observed.push);
    // The flight model also knows how drag will change, so it is the better wherever it holds.
    if (!observed.is_steady || (observed.by_constant_force && vl_is_in_air(&mover))) return mover;
    const vl_vec3 spin = mover.start.spin;
    mover = vl_turning_mover(&observed.motion);
    mover.start.spin = spin;
    return mover;
}

vl_entity_def vl_entity_as_def(const vl_world *world, vl_id id)
{
    const vl_properties *properties = vl_entity_properties(world, id);
    vl_entity_def def = vl_default_entity_def(properties->motion);
    def.properties = *properties;
    def.guidance.owner = vl_entity_at(world, id.index)->owner;
    def.pose = (vl_pose){vl_entity_position(world, id), vl_entity_rotation(world, id)};
    def.velocity = vl_entity_velocity(world, id);
    def.spin = vl_entity_spin(world, id);
    return def;
}

bool vl_would_meet(const vl_world *world, const vl_entity_def *def, vl_id body)
{
    const vl_properties *own = &def->properties, *other = vl_entity_properties(world, body);
    const bool is_itself = own->kind != 0 && other->kind == own->kind &&
                           vl_distance(vl_entity_position(world, body), def->pose.position) < 1e-3;
    return !is_itself && !vl_id_equal(body, def->guidance.owner) &&
           (other->is_force_field || !other->sensor) &&
           vl_filter_admits(&own->filter, other->layer, body) &&
           vl_filter_admits(&other->filter, own->layer, VL_NO_ID);
}

bool vl_is_on_the_move(const vl_world *world, vl_id body)
{
    return vl_body_is_active(vl_body_at(world, vl_entity_at(world, body.index)->slot));
}

bool vl_is_loose(const vl_world *world, vl_id body)
{
    const vl_entity *entity = vl_entity_at(world, body.index);
    return entity->archetype->properties.motion == VL_DYNAMIC &&
           vl_body_at(world, entity->slot)->first_joint == VL_NONE;
}
