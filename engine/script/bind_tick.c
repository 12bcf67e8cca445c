// One tick: the scripts' turn, then the world's step with the handlers that it calls.
#include <string.h>

#include "script/bind_world.h"
#include "script/roster.h"

/// A callback's two entities stay at these places on the stack, whatever handlers do to them.
enum { ENTITY = 1, OTHER = 2 };

static bool quitting(lua_State *L)
{
    return vl_host_of(L)->quitting;
}

/// Pushes a handler and then the entity, ready for more arguments. If it has no such handler, or
/// has ended, pushes nothing and returns false.
static bool push_handler(lua_State *L, int self, vl_field field)
{
    const vl_entity_object *entity = lua_touserdata(L, self);
    if (!entity || entity->life != VL_LIVING || quitting(L)) return false;
    if (vl_push_kept(L, self, field) == LUA_TNIL) {
        lua_pop(L, 1);
        return false;
    }
    vl_charge(L, lua_gettop(L));
    lua_pushvalue(L, self);
    return true;
}

/// Pushes the table, for the entities at those indices.
static void push_hit(lua_State *L, const vl_hit *hit, int entity, int other, bool projectile)
{
    lua_createtable(L, 0, projectile ? 9 : 8);
    lua_pushvalue(L, entity);
    lua_setfield(L, -2, "entity");
    lua_pushvalue(L, other);
    lua_setfield(L, -2, "other");
    vl_set_number(L, "time", hit->time);
    vl_set_vec3(L, "point", hit->point);
    vl_set_vec3(L, "normal", hit->normal);
    vl_set_vec3(L, "velocity", hit->velocity);
    vl_set_vec3(L, "other_velocity", hit->other_velocity);
    vl_set_number(L, "impulse", hit->impulse);
    if (projectile) vl_set_number(L, "thickness", hit->thickness);
}

static bool is_projectile(const vl_world *world, vl_id id)
{
    return vl_entity_alive(world, id) && vl_entity_traits(world, id)->motion == VL_PROJECTILE;
}

void vl_push_hit(lua_State *L, const vl_hit *hit)
{
    const vl_world *world = vl_world_of(L);
    vl_push_entity(L, hit->entity);
    vl_push_entity(L, hit->other);
    const int other = lua_gettop(L);
    push_hit(L, hit, other - 1, other,
             !vl_id_is_set(hit->entity) || is_projectile(world, hit->entity));
    lua_replace(L, other - 1);
    lua_pop(L, 1);
}

/// A hit from both sides, worked out before any handler can change the entities.
typedef struct meeting {
    vl_hit sides[2];
    bool projectile[2];
    int table; ///< The stack index of the first side's Lua value, or 0 until someone asks for it.
} meeting;

static meeting meet(lua_State *L, const vl_hit *hit)
{
    const vl_world *world = vl_world_of(L);
    meeting m = {
        {*hit, *hit}, {is_projectile(world, hit->entity), is_projectile(world, hit->other)}, 0};
    vl_hit *back = &m.sides[1];
    back->normal = vl_neg(hit->normal);
    back->velocity = hit->other_velocity;
    back->other_velocity = hit->velocity;
    if (m.projectile[0] && m.projectile[1]) { // The chord of a sphere, entered at this angle.
        const vl_vec3 line = vl_direction_or(vl_sub(hit->velocity, hit->other_velocity), VL_ZERO);
        back->thickness = 2 * vl_entity_traits(world, hit->entity)->shape.radius *
                          fabs(vl_dot(line, hit->normal));
    }
    vl_push_entity(L, hit->entity);
    vl_push_entity(L, hit->other);
    lua_pushnil(L); // The place of `table`.
    vl_bindings_of(L)->moment = hit->time - vl_world_time(world);
    return m;
}

static void push_side(lua_State *L, meeting *m, int side)
{
    if (side == 0 && m->table) {
        lua_pushvalue(L, m->table);
        return;
    }
    push_hit(L, &m->sides[side], ENTITY + side, OTHER - side, m->projectile[side]);
    if (side == 0) lua_copy(L, -1, m->table = OTHER + 1);
}

static void end_callback(lua_State *L)
{
    lua_settop(L, 0);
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

static void tell_tap(lua_State *L, const vl_hit_tap *tap, const vl_hit *hit)
{
    const char *kinds[2] = {NULL}, *names[2] = {NULL};
    for (int side = 0; side < 2 && tap->wants_names; side++) {
        if (!vl_push_living(L, side ? hit->other : hit->entity)) continue;
        const int self = lua_gettop(L);
        vl_push_kept(L, self, VL_FIELD_KIND);
        vl_push_kept(L, self, VL_FIELD_NAME);
        kinds[side] = lua_tostring(L, -2);
        names[side] = lua_tostring(L, -1);
    }
    tap->hit(tap->context, hit, tap->wants_names ? kinds : NULL, tap->wants_names ? names : NULL);
    lua_settop(L, 0);
}

/// What the listener's callbacks are given.
typedef struct step {
    lua_State *L;
    bool hits_heard; ///< As the step began, so that the tap changes nothing that scripts see.
} step;

static bool listens_for_hits(const vl_world *world, vl_id id)
{
    return vl_entity_alive(world, id) && (vl_entity_traits(world, id)->listens & VL_LISTENS_HIT);
}

static void on_hit(void *context, const vl_hit *hit, vl_reply replies[2])
{
    const step *s = context;
    lua_State *L = s->L;
    const vl_host *host = vl_host_of(L);
    if (host->def->tap.hit) {
        tell_tap(L, &host->def->tap, hit);
        if (!s->hits_heard && !listens_for_hits(host->world, hit->entity) &&
            !listens_for_hits(host->world, hit->other))
            return;
    }
    meeting m = meet(L, hit);
    const int handler = lua_gettop(L) + 1;
    for (int side = 0; side < 2; side++) {
        if (!push_handler(L, ENTITY + side, VL_FIELD_ON_HIT)) continue;
        lua_pushvalue(L, handler);
        lua_insert(L, handler);
        push_side(L, &m, side);
        lua_call(L, 2, 2);
        if (m.projectile[side]) read_reply(L, handler, &replies[side]);
        lua_settop(L, handler - 1);
    }
    if (s->hits_heard) {
        lua_rawgeti(L, LUA_REGISTRYINDEX, host->bindings->dispatch);
        lua_pushliteral(L, "hit");
        push_side(L, &m, 0);
        lua_call(L, 2, 0);
    }
    end_callback(L);
}

static void on_crossing(void *context, const vl_hit *hit, bool entering)
{
    lua_State *L = ((const step *)context)->L;
    meeting m = meet(L, hit);
    for (int side = 0; side < 2; side++) {
        if (!push_handler(L, ENTITY + side, entering ? VL_FIELD_ON_ENTER : VL_FIELD_ON_LEAVE))
            continue;
        push_side(L, &m, side);
        lua_call(L, 2, 0);
    }
    end_callback(L);
}

static void on_ending(void *context, vl_id id, vl_ending reason)
{
    static const char *const reasons[] = {"hit", "lifetime", "arrived", "out_of_bounds"};
    lua_State *L = ((const step *)context)->L;
    const vl_entity_object *entity = vl_push_living(L, id);
    const bool heard = entity && (vl_entity_traits(vl_world_of(L), id)->listens & VL_LISTENS_END);
    if (heard && reason == VL_ENDED_BY_ARRIVAL && push_handler(L, ENTITY, VL_FIELD_ON_ARRIVE))
        lua_call(L, 1, 0);
    const bool parts = heard && push_handler(L, ENTITY, VL_FIELD_ON_DESTROY); // It is charged.
    if (entity && entity->life == VL_LIVING) vl_end_entity(L, ENTITY, reasons[reason], parts);
    lua_settop(L, 0);
    if (heard) vl_charge_engine(L);
}

/// Those that gain on_update meanwhile start with the next tick.
static void update_entities(lua_State *L, double dt)
{
    enum { LIST = 1, SELF = 2 };
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->updated);
    const lua_Integer count = (lua_Integer)lua_rawlen(L, LIST);
    lua_Integer kept = 0, i = 1;
    for (; lua_rawgeti(L, LIST, i) != LUA_TNIL; i++) {
        vl_entity_object *entity = lua_touserdata(L, SELF);
        if (i <= count && push_handler(L, SELF, VL_FIELD_ON_UPDATE)) {
            lua_pushnumber(L, dt);
            lua_call(L, 2, 0);
        } else if (i <= count && !quitting(L)) {
            entity->updated = false;
        }
        if (entity->updated && ++kept < i) lua_rawseti(L, LIST, kept);
        lua_settop(L, LIST);
    }
    while (--i > kept) {
        lua_pushnil(L);
        lua_rawseti(L, LIST, i);
    }
    lua_settop(L, 0);
}

static void call_native(lua_State *L, const char *name)
{
    vl_push_native(L, name);
    lua_call(L, 0, 0);
}

int vl_run_tick(lua_State *L)
{
    const vl_host *host = vl_host_of(L);
    const double dt = 1 / vl_world_settings(host->world)->hz;
    lua_settop(L, 0);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    call_native(L, "run_timers");
    lua_pushliteral(L, "update");
    lua_pushnumber(L, dt);
    vl_run_event(L);
    update_entities(L, dt);
    call_native(L, "run_timers"); // For those just set that fall due in this very step.
    vl_finish_partings(L);
    if (host->quitting) return 0;

    step context = {L, host->bindings->hits_heard};
    const vl_listener listener = {.context = &context,
                                  .every_hit = context.hits_heard || host->def->tap.hit,
                                  .hit = on_hit,
                                  .crossing = on_crossing,
                                  .ending = on_ending};
    vl_charge_engine(L);
    vl_world_step(host->world, &listener);
    return 0;
}

int vl_run_event(lua_State *L)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, vl_bindings_of(L)->dispatch);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 0);
    return 0;
}

// (dispatch)
static int l_set_dispatch(lua_State *L)
{
    lua_settop(L, 1);
    vl_bindings_of(L)->dispatch = luaL_ref(L, LUA_REGISTRYINDEX);
    return 0;
}

// (heard)
static int l_hear_hits(lua_State *L)
{
    vl_bindings_of(L)->hits_heard = lua_toboolean(L, 1);
    return 0;
}

// (fn): charges the time from now on to its script, and returns whether the run goes on.
static int l_may_run(lua_State *L)
{
    vl_charge(L, 1);
    lua_pushboolean(L, !quitting(L));
    return 1;
}

// (): the tick, the tick rate, and the seconds into the step of the hit that is being handled.
static int l_clock(lua_State *L)
{
    const vl_world *world = vl_world_of(L);
    lua_pushinteger(L, (lua_Integer)vl_world_tick(world));
    lua_pushnumber(L, vl_world_settings(world)->hz);
    lua_pushnumber(L, vl_bindings_of(L)->moment);
    return 3;
}

void vl_open_tick(lua_State *L)
{
    static const luaL_Reg natives[] = {
        {"set_dispatch", l_set_dispatch},
        {"hear_hits", l_hear_hits},
        {"may_run", l_may_run},
        {"tick_clock", l_clock},
        {NULL, NULL},
    };
    lua_pushvalue(L, VL_NATIVE_INDEX);
    luaL_setfuncs(L, natives, 0);
}
