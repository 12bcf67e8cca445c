// The world's step, with the handlers that it calls.
#include <string.h>

#include "base/assert.h"
#include "script/bind/hit_table.h"
#include "script/bind/joint.h"
#include "script/bind/registry.h"

/// The stack during a step. Above BASE, it is a callback's, whose two entities stay in their places
/// whatever handlers do to them.
enum { KINDS = VL_HIT_PARTS + 1, BASE = KINDS, ENTITY, OTHER, FIRST_SIDE };

typedef struct step {
    lua_State *L;
    bool has_hit_handler; ///< As the step began, so that the tap changes nothing that scripts see.
    vl_handler_cache handlers;
} step;

/// A hit, and what is needed to report it to either entity after handlers have changed them.
typedef struct hit_pair {
    const vl_hit *hit;
    double radius; ///< Of `entity`, which is a projectile if `other` is.
    bool projectile[2];
    vl_hit_location locations[2]; ///< On `other`, and if it has handlers, on `entity`.
    bool made;                    ///< The first side's table is at FIRST_SIDE.
} hit_pair;

static uint32_t fields_for(bool is_projectile)
{
    return is_projectile ? VL_ANY_USE : ~VL_HIT_BIT(THICKNESS);
}

/// Pushes the two entities, as ENTITY and OTHER. Both are alive.
static hit_pair push_pair(lua_State *L, const vl_hit *hit)
{
    const vl_world *world = vl_world_of(L);
    VL_ASSERT(lua_gettop(L) == BASE);
    const vl_properties *first = vl_entity_properties(world, hit->entity);
    const vl_properties *second = vl_entity_properties(world, hit->other);
    vl_push_living(L, hit->entity);
    vl_push_living(L, hit->other);
    lua_pushnil(L);
    vl_bindings_of(L)->moment = hit->time - vl_world_time(world);
    hit_pair pair = {hit,
                     first->shape.radius,
                     {first->motion == VL_PROJECTILE, second->motion == VL_PROJECTILE},
                     .locations = {vl_hit_locate(world, hit)}};
    if (second->listens)
        pair.locations[1] = vl_hit_locate(world, &(vl_hit){.other = hit->entity,
                                                           .time = hit->time,
                                                           .point = hit->point,
                                                           .normal = vl_neg(hit->normal)});
    return pair;
}

static vl_hit from_other_side(const hit_pair *pair)
{
    const vl_hit *hit = pair->hit;
    const vl_vec3 line = vl_direction_or(vl_sub(hit->velocity, hit->other_velocity), VL_ZERO);
    vl_hit back = *hit;
    back.normal = vl_neg(hit->normal);
    back.velocity = hit->other_velocity;
    back.other_velocity = hit->velocity;
    back.thickness = 2 * pair->radius * fabs(vl_dot(line, hit->normal)); // A chord of the sphere.
    return back;
}

/// The event and the first side's handler share one table.
static void push_side(lua_State *L, hit_pair *pair, int side)
{
    if (side == 1) {
        const vl_hit back = from_other_side(pair);
        vl_push_hit_table(L, &back, &pair->locations[1], OTHER, ENTITY,
                          fields_for(pair->projectile[1]));
    } else if (pair->made) {
        lua_pushvalue(L, FIRST_SIDE);
    } else {
        vl_push_hit_table(L, pair->hit, &pair->locations[0], ENTITY, OTHER,
                          fields_for(pair->projectile[0]));
        lua_copy(L, -1, FIRST_SIDE);
        pair->made = true;
    }
}

static void end_callback(lua_State *L)
{
    lua_settop(L, BASE);
    vl_bindings_of(L)->moment = 0;
    vl_charge_engine(L);
}

/// Raises the error for a bad reply. The handler has returned, so it is placed where that begins.
static void refuse_reply(lua_State *L, int handler)
{
    lua_Debug function;
    lua_pushvalue(L, handler);
    lua_getinfo(L, ">S", &function);
    const char *place =
        function.linedefined > 0 && !vl_is_engine_source(function.source)
            ? lua_pushfstring(L, "%s:%d: ", function.short_src, function.linedefined)
            : "";
    if (lua_toboolean(L, handler + 1))
        vl_arg_choice(L, handler + 1,
                      lua_pushfstring(L, "%sthe response that on_hit returned", place),
                      vl_response_names);
    const char *what = lua_pushfstring(L, "%sthe velocity that on_hit returned", place);
    vl_error error;
    vl_must(L, vl_check_velocity(vl_arg_vec3(L, handler + 2, what), what, &error), &error);
}

/// Takes the response and the velocity that follow the handler on the stack.
static void read_reply(lua_State *L, int handler, vl_reply *reply)
{
    if (lua_toboolean(L, handler + 1)) {
        const char *name =
            lua_type(L, handler + 1) == LUA_TSTRING ? lua_tostring(L, handler + 1) : "";
        int response = VL_DESTROY;
        while (response <= VL_PIERCE && strcmp(name, vl_response_names[response]) != 0)
            response++;
        if (response > VL_PIERCE) refuse_reply(L, handler);
        reply->response = (vl_response)response;
    }
    if (lua_toboolean(L, handler + 2)) {
        vl_error error;
        if (!vl_to_vec3(L, handler + 2, &reply->velocity) ||
            !vl_check_velocity(reply->velocity, "velocity", &error))
            refuse_reply(L, handler);
        reply->has_velocity = true;
    }
}

/// Its kind's name and its own, either of which may be NULL. They last while the stack is left.
static void read_names(lua_State *L, vl_id id, const char **kind, const char **name)
{
    const bool has_own = (vl_own_fields_of(L, id) & VL_FIELD(NAME)) && vl_push_living(L, id);
    const int self = lua_gettop(L);
    lua_rawgeti(L, KINDS, (lua_Integer)vl_entity_properties(vl_world_of(L), id)->kind + 1);
    lua_rawgeti(L, -1, VL_FIELD_KIND);
    if (has_own)
        vl_push_lua_field(L, self, VL_FIELD_NAME);
    else
        lua_rawgeti(L, -2, VL_FIELD_NAME);
    *kind = lua_tostring(L, -2);
    *name = lua_tostring(L, -1);
}

static void call_tap(lua_State *L, const vl_hit_tap *tap, const vl_hit *hit)
{
    const char *kinds[2], *names[2];
    const bool wants_names = *tap->wants_names;
    for (int side = 0; side < 2 && wants_names; side++)
        read_names(L, side ? hit->other : hit->entity, &kinds[side], &names[side]);
    tap->hit(tap->context, hit, wants_names ? kinds : NULL, wants_names ? names : NULL);
    lua_settop(L, BASE);
}

static bool listens_for_hits(const vl_world *world, vl_id id)
{
    return vl_entity_alive(world, id) &&
           (vl_entity_properties(world, id)->listens & VL_LISTENS_HIT);
}

/// For a hit that only the first entity hears. Its handler is given no more than it can see.
static void call_lone_handler(step *s, const vl_hit *hit, vl_reply *reply)
{
    enum { HANDLER = FIRST_SIDE + 1 };
    lua_State *L = s->L;
    const vl_world *world = vl_world_of(L);
    const vl_properties *own = vl_entity_properties(world, hit->entity);
    const bool is_projectile = own->motion == VL_PROJECTILE;
    const vl_entity_object *entity = vl_push_existing_object(L, hit->entity);
    lua_settop(L, OTHER);
    if (!vl_find_handler(L, entity ? ENTITY : 0, own->kind, VL_FIELD_ON_HIT, KINDS)) return;
    const vl_handler_needs needs = vl_needs_of_handler(L, HANDLER, &s->handlers);
    if (!entity && (needs.self || (needs.hit & VL_HIT_BIT(ENTITY)))) {
        vl_push_living(L, hit->entity);
        lua_replace(L, ENTITY);
    }
    if (needs.hit & (VL_HIT_BIT(OTHER) | VL_HIT_LOCATION)) {
        vl_push_living(L, hit->other);
        lua_replace(L, OTHER);
    }
    vl_hit_location location = {0};
    if (needs.hit & VL_HIT_LOCATION) location = vl_hit_locate(world, hit);
    vl_bindings_of(L)->moment = hit->time - vl_world_time(world);
    lua_pushvalue(L, HANDLER); // It stays there, for an error to point at.
    lua_pushvalue(L, ENTITY);
    vl_push_hit_table(L, hit, &location, ENTITY, OTHER, needs.hit & fields_for(is_projectile));
    lua_call(L, 2, 2);
    if (is_projectile) read_reply(L, HANDLER, reply);
}

static void on_hit(void *context, const vl_hit *hit, vl_reply replies[2])
{
    step *s = context;
    lua_State *L = s->L;
    const vl_host *host = vl_host_of(L);
    if (host->def->tap.hit) call_tap(L, &host->def->tap, hit);
    if (!s->has_hit_handler && !listens_for_hits(host->world, hit->other)) {
        if (!listens_for_hits(host->world, hit->entity)) return;
        call_lone_handler(s, hit, &replies[0]);
        end_callback(L);
        return;
    }
    hit_pair pair = push_pair(L, hit);
    for (int side = 0; side < 2; side++) {
        if (!vl_push_handler(L, ENTITY + side, VL_FIELD_ON_HIT, KINDS)) continue;
        const int handler = lua_gettop(L) - 2; // It stays there, for an error to point at.
        lua_copy(L, handler + 1, handler);
        push_side(L, &pair, side);
        lua_call(L, 2, 2);
        if (pair.projectile[side]) read_reply(L, handler, &replies[side]);
    }
    if (s->has_hit_handler) {
        lua_rawgeti(L, LUA_REGISTRYINDEX, host->bindings->dispatch);
        lua_pushliteral(L, "hit");
        push_side(L, &pair, 0);
        lua_call(L, 2, 0);
    }
    end_callback(L);
}

static void on_crossing(void *context, const vl_hit *hit, bool entering)
{
    lua_State *L = ((const step *)context)->L;
    hit_pair pair = push_pair(L, hit);
    for (int side = 0; side < 2; side++) {
        if (!vl_push_handler(L, ENTITY + side, entering ? VL_FIELD_ON_ENTER : VL_FIELD_ON_LEAVE,
                             KINDS))
            continue;
        push_side(L, &pair, side);
        lua_call(L, 2, 0);
    }
    end_callback(L);
}

static void on_separation(void *context, vl_id entity, vl_id other)
{
    lua_State *L = ((const step *)context)->L;
    vl_push_living(L, entity);
    vl_push_living(L, other);
    vl_bindings_of(L)->moment = vl_present(vl_world_of(L)) - vl_world_time(vl_world_of(L));
    for (int side = 0; side < 2; side++) {
        if (!vl_push_handler(L, ENTITY + side, VL_FIELD_ON_SEPARATE, KINDS)) continue;
        lua_pushvalue(L, OTHER - side);
        lua_call(L, 2, 0);
    }
    end_callback(L);
}

static void on_joint_broke(void *context, vl_id joint)
{
    lua_State *L = ((const step *)context)->L;
    vl_run_joint_broke(L, joint);
    end_callback(L);
}

static void on_ending(void *context, vl_id id, vl_ending reason)
{
    static const char *const reasons[] = {"hit", "lifetime", "arrived", "out_of_bounds"};
    lua_State *L = ((const step *)context)->L;
    const vl_properties *properties = vl_entity_properties(vl_world_of(L), id);
    const bool has_handler = properties->listens & VL_LISTENS_END;
    // A projectile has no children, so unless a script holds it there may be nothing to do.
    const vl_entity_object *entity = has_handler || properties->motion != VL_PROJECTILE
                                         ? vl_push_living(L, id)
                                         : vl_push_existing_object(L, id);
    if (!entity) return;
    if (has_handler && reason == VL_ENDED_BY_ARRIVAL &&
        vl_push_handler(L, ENTITY, VL_FIELD_ON_ARRIVE, KINDS))
        lua_call(L, 1, 0);
    const bool has_on_destroy =
        has_handler && vl_push_handler(L, ENTITY, VL_FIELD_ON_DESTROY, KINDS); // It is charged.
    if (entity->life == VL_ALIVE) vl_end_entity(L, ENTITY, reasons[reason], has_on_destroy);
    lua_settop(L, BASE);
    if (has_handler) vl_charge_engine(L);
}

static void on_bound(void *context, vl_id id, const char *what)
{
    lua_State *L = ((const step *)context)->L;
    const char *name = vl_push_living(L, id) ? luaL_tolstring(L, ENTITY, NULL) : "an entity";
    vl_notify(L, lua_pushfstring(L, "warning: in tick %I, %s %s (said only once)",
                                 (lua_Integer)vl_world_tick(vl_world_of(L)), name, what));
    lua_settop(L, BASE);
}

static void on_upcoming(void *context, uint32_t index)
{
    vl_prefetch_entity_object(((const step *)context)->L, index);
}

static bool should_stop(void *context)
{
    const step *s = context;
    return vl_should_stop(s->L);
}

void vl_step_with_handlers(lua_State *L)
{
    const vl_host *host = vl_host_of(L);
    lua_settop(L, 0);
    vl_push_hit_parts(L);
    lua_rawgeti(L, LUA_REGISTRYINDEX, host->bindings->kind_values);
    step context = {L, .has_hit_handler = host->bindings->has_hit_handler};
    const vl_listener listener = {.context = &context,
                                  .every_hit = context.has_hit_handler,
                                  .watched_hits = host->def->tap.hit ? *host->def->tap.wanted : 0,
                                  .should_stop = should_stop,
                                  .hit = on_hit,
                                  .crossing = on_crossing,
                                  .ending = on_ending,
                                  .joint_broke = on_joint_broke,
                                  .separation = on_separation,
                                  .bound = on_bound,
                                  .upcoming = on_upcoming};
    vl_charge_engine(L);
    if (!vl_world_step(host->world, &listener)) vl_abort_as_interrupted(L);
}
