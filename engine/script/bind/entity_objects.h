// Which Lua object stands for each living entity.
//
// Most projectiles are spawned and never thought of again. Were their objects kept, each would grow
// old and cost the collector more than its whole flight. So an object that holds no Lua value is
// only weakly held, and if the entity is needed once that has been collected, an equal one is made,
// with the same place in the order of `pairs`. No script can tell. Any other object is pinned: held
// until its entity ends.
#pragma once

#include "script/bind/fields.h"

struct vl_entity_object;

/// The ints are references into the registry.
typedef struct vl_entity_objects {
    int pinned; ///< By the index of the entity's id plus 1.
    /// Takes the place of that while the host has a reload's scratch world, where all are pinned.
    int scratch;
    bool in_scratch_world;
    /// The others, as a ring with weak values. One that is still there when its place comes round
    /// again is evidently in use, and is pinned.
    int recent;
    uint32_t ring_size, last_place, lap;
    struct vl_entity_record *records; ///< By index: what it takes to make an object again.
    uint32_t record_count;
} vl_entity_objects;

void vl_open_entity_objects(lua_State *L);

/// The table of pinned objects for the host's present world.
static inline int vl_pinned_table(const vl_entity_objects *objects)
{
    return objects->in_scratch_world ? objects->scratch : objects->pinned;
}

// In these, `self` is the stack index of an entity, and must not be negative.

/// Makes room for one more entity. Call it before the world creates that.
void vl_reserve_entity_object(lua_State *L);
/// Makes it the object of the entity whose id it has just been given.
void vl_register_entity_object(lua_State *L, int self, struct vl_entity_object *entity);
/// For an entity that is ending.
void vl_unregister_entity_object(lua_State *L, const struct vl_entity_object *entity);
/// For an object that could not be made again as it now is. It need not have its id yet.
void vl_pin_entity_object(lua_State *L, int self);
/// Sets which fields are the entity's own.
void vl_set_own_fields(lua_State *L, struct vl_entity_object *entity, vl_field_set own);
/// Those of a living entity of the running world, without the cache misses of finding its object.
vl_field_set vl_own_fields_of(lua_State *L, vl_id id);

/// Like vl_push_entity(), and returns the object or NULL.
struct vl_entity_object *vl_push_living(lua_State *L, vl_id id);
/// For a living entity: pushes its object if it has one now. Otherwise it pushes nothing.
struct vl_entity_object *vl_push_existing_object(lua_State *L, vl_id id);
/// For an entity whose object will soon be looked for.
void vl_prefetch_entity_object(lua_State *L, uint32_t index);
