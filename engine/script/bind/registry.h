// The entity registry: the Lua values of entities and kinds, for the files that bind them.
//
// An entity is a small userdata. What the world knows about it is not repeated there, and what it
// shares with its kind is looked up in the kind, so a million plain projectiles cost little and a
// reload has little to do. Only what was set on the entity itself goes into a table of its own.
#pragma once

#include "script/bind/entities.h"
#include "script/bind/entity_objects.h"

typedef enum vl_life {
    VL_ALIVE,
    VL_DESTROYING, ///< Out of the world, but it reads in full until its on_destroy has returned.
    VL_DESTROYED,
} vl_life;

/// Its user value is its own table, by field number, or nil. Until it needs that for some other
/// field, its `data` takes the table's place, which spares the collector a third of its work. Once
/// it has ended, the user value is its vl_tombstone, which has the former one as its own.
typedef struct vl_entity_object {
    const vl_type *type;
    vl_id id;
    /// Set on the entity itself, so it no longer follows its kind. See vl_set_own_fields().
    vl_field_set own;
    uint32_t kind;          ///< 0 for none.
    uint8_t life;           ///< A vl_life.
    bool pinned : 1;        ///< See entity_objects.h.
    bool has_table : 1;     ///< Of its own fields.
    bool updated : 1;       ///< It is in the list of those with on_update.
    bool named : 1;         ///< It is in the index of names.
    bool replaced_data : 1; ///< Its `data` was assigned, so it no longer follows its kind's.
} vl_entity_object;

/// What can still be read of an entity that has been destroyed.
typedef struct vl_tombstone {
    uint64_t serial;
    vl_pose pose;
    vl_vec3 velocity;
} vl_tombstone;

/// The tombstone of an entity with on_destroy, in which all of its fields can be read.
typedef struct vl_full_tombstone {
    vl_tombstone tombstone;
    vl_entity_def def; ///< Its lists are no longer there.
    double age;
    const char *reason;
    bool asleep;
} vl_full_tombstone;

/// A userdata that never changes: a patch makes a new one. Its user values hold its lists.
typedef struct vl_kind {
    vl_entity_def def; ///< First, so that vl_arg_kind() points at the whole.
    vl_field_set given;
    vl_field_set handlers;
    bool nested_data; ///< Its `data` has a table in it, or a metatable.
} vl_kind;

/// How far the present tick has got. It is not on the C stack, so that a copy can go on from there.
typedef struct vl_tick_progress {
    bool under_way;
    bool sent_update;
    uint8_t stage;
    uint32_t messages, messages_sent;
    uint32_t entities, entities_seen, entities_kept; ///< Of the list `updated`.
} vl_tick_progress;

/// The ints are references into the registry.
typedef struct vl_bindings {
    vl_entity_objects objects;
    int updated;     ///< A list of those that have had on_update since it was last gone through.
    int deferred;    ///< A list of those whose on_destroy waits for the stack to unwind.
    int named;       ///< By name: the set of those that have it, with their number at [1].
    int joints;      ///< The latest joint for each slot, by its index plus 1.
    int messages;    ///< A list of the events that wait for the next tick, as bytes.
    int kinds;       ///< Each vl_kind by its number and, while it is defined, by its name.
    int kind_values; ///< By number plus 1: its VL_LUA_FIELDS, and its name as VL_FIELD_KIND.
    int zero;        ///< vec3(0, 0, 0)
    int dispatch;    ///< function(event, ...), which runs an event's handlers.
    int send;        ///< The same, for those of the engine's events that are not part of a step.
    vl_tick_progress tick;
    uint32_t deferred_count, deferred_done; ///< How many are in `deferred`, and have run.
    double moment;        ///< Seconds into the step at which the running hit handler stands.
    bool has_hit_handler; ///< The `hit` event has a handler.
    bool declared;        ///< The top levels have run once.
    bool has_read_ids;    ///< A script has seen the id of some entity.
    vl_field_index fields;
} vl_bindings;

extern const vl_type vl_entity_type;

static inline vl_world *vl_world_of(lua_State *L)
{
    return vl_host_of(L)->world;
}

static inline vl_bindings *vl_bindings_of(lua_State *L)
{
    return vl_host_of(L)->bindings;
}

/// The field that the value names, or VL_FIELD_COUNT.
static inline vl_field vl_to_field(lua_State *L, int index)
{
    const vl_field_index *fields = &vl_bindings_of(L)->fields;
    return (vl_field)fields->fields[vl_field_slot(fields, lua_topointer(L, index))];
}

/// Pushes table[key], for one of the tables of vl_bindings, and returns its type.
static inline int vl_push_entry(lua_State *L, int table, lua_Integer key)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, table);
    const int type = lua_rawgeti(L, -1, key);
    lua_replace(L, -2);
    return type;
}

/// Pops a value into table[key].
static inline void vl_set_entry(lua_State *L, int table, lua_Integer key)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, table);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, key);
    lua_pop(L, 2);
}

// In these, `self` is the stack index of an entity, and must not be negative.

/// For an entity that has ended. While it is VL_DESTROYING, that is a vl_full_tombstone.
const vl_tombstone *vl_tombstone_of(lua_State *L, int self);
/// Its `id` in Lua.
uint64_t vl_serial_at(lua_State *L, int self);
/// Pushes "entity 12", with its name or else its kind, and returns that.
const char *vl_push_title(lua_State *L, int self);
/// `action` follows "cannot", as in "cannot read mass: entity 12 (ball) was destroyed".
_Noreturn void vl_refuse_destroyed(lua_State *L, int self, const char *action);

/// Pushes the entity's own value of one of VL_LUA_FIELDS, or else its kind's, and returns its type.
int vl_push_lua_field(lua_State *L, int self, vl_field field);
/// Pushes the table that a handler is in, the handler, which is charged from now on, and the
/// entity. False if it has no such handler or has ended, or if the run is ending; then too it may
/// have pushed some. The table vl_bindings.kind_values is at `kinds`.
bool vl_push_handler(lua_State *L, int self, vl_field field, int kinds);
/// The same without the entity, which is alive and of that kind. `self` is 0 if it has no object.
bool vl_find_handler(lua_State *L, int self, uint32_t kind, vl_field field, int kinds);
/// Pops a value, and makes it the entity's own.
void vl_set_lua_field(lua_State *L, int self, vl_field field);
/// Pushes the entity's `data`, which in the simple case is made when it is first asked for.
void vl_push_data(lua_State *L, int self);
/// Makes the entity's `data` from its kind's and the table at `extra` (or 0), and pushes it.
void vl_make_data(lua_State *L, int self, int extra);
/// Which handlers it has.
vl_field_set vl_handlers_of(lua_State *L, int self);
/// The vl_listens of an entity with those handlers.
uint8_t vl_listens_for(vl_field_set handlers);
/// Has its on_update run from now on.
void vl_start_updating(lua_State *L, int self);
/// Enters it in the index for volley.find under the name on top of the stack, or takes it out.
/// Pops the name, which may be nil.
void vl_index_name(lua_State *L, int self, bool present);

/// The properties and guidance of a living entity. Its lists last until its properties are set.
vl_entity_def vl_def_of(vl_world *world, vl_id id);
/// Writes those fields of `def` to a living entity.
bool vl_store_fields(vl_world *world, vl_id id, const vl_entity_def *def, vl_field_set fields,
                     vl_error *error);
/// Takes a living entity out of the world, and runs its on_destroy if `has_handler`.
void vl_end_entity(lua_State *L, int self, const char *reason, bool has_handler);
/// Runs each on_destroy that was deferred.
void vl_run_deferred_destroys(lua_State *L);

/// Steps the world, with a listener that runs the handlers. It uses the whole stack.
void vl_step_with_handlers(lua_State *L);

/// Kind 0 is that of entities without one. It lasts until the kind changes.
const vl_kind *vl_kind_at(lua_State *L, uint32_t number);
/// Pushes a list of the living entities of a kind, or of VL_ANY_KIND, by id.
void vl_push_entities(lua_State *L, uint32_t kind);
/// Sets `part` and `material` in the table on top of the stack, for a hit on that part of `self`.
void vl_set_hit_label(lua_State *L, int self, vl_label label);
/// Says something to the user that is no error.
void vl_notify(lua_State *L, const char *text);

// The parts of vl_open_world().
void vl_open_entities(lua_State *L);
void vl_open_spawning(lua_State *L);
void vl_open_kinds(lua_State *L);
void vl_open_queries(lua_State *L);
void vl_open_tick(lua_State *L);
