#include <string.h>

#include "base/assert.h"
#include "script/bind/registry.h"
#include "script/vm/allocator.h"
#include "world/world.h"

enum {
    SMALLEST_RING = 256,
    /// The collector runs when the heap has grown by half, and an object takes 96 bytes. So with a
    /// place for so many bytes of heap, it runs at least once in each lap of the ring.
    HEAP_BYTES_PER_PLACE = 192,
};

typedef struct vl_entity_record {
    vl_field_set own;
    uint64_t serial;     ///< Of its Lua object.
    uint32_t place, lap; ///< Where and when that was last put in the ring. Place 0: it is pinned.
} vl_entity_record;

static vl_entity_objects *objects_of(lua_State *L)
{
    return &vl_bindings_of(L)->objects;
}

void vl_open_entity_objects(lua_State *L)
{
    vl_entity_objects *objects = objects_of(L);
    lua_newtable(L);
    objects->pinned = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_newtable(L);
    objects->scratch = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_createtable(L, SMALLEST_RING, 0);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    objects->recent = luaL_ref(L, LUA_REGISTRYINDEX);
    objects->ring_size = SMALLEST_RING;
}

void vl_reserve_entity_object(lua_State *L)
{
    vl_entity_objects *objects = objects_of(L);
    const uint32_t index = vl_entity_next_index(vl_world_of(L));
    if (index < objects->record_count) {
        __builtin_prefetch(&objects->records[index], 1);
        return;
    }
    const uint32_t count = index + index / 2 + SMALLEST_RING;
    objects->records = vl_resize_uncounted(L, objects->records, count * sizeof *objects->records);
    objects->record_count = count;
}

static void pin(lua_State *L, int index, int table)
{
    vl_entity_object *entity = lua_touserdata(L, index);
    const vl_entity_objects *objects = objects_of(L);
    entity->pinned = true;
    if (table == objects->pinned) objects->records[entity->id.index].place = 0;
    lua_pushvalue(L, index);
    vl_set_entry(L, table, (lua_Integer)entity->id.index + 1);
}

/// Replaces the ring on top of the stack with a larger one, if the heap has outgrown it.
static void grow_ring(lua_State *L, vl_entity_objects *objects)
{
    const uint64_t wanted = (uint64_t)lua_gc(L, LUA_GCCOUNT) * 1024 / HEAP_BYTES_PER_PLACE;
    if (wanted <= objects->ring_size) return;
    const uint32_t size = (uint32_t)vl_min(1.5 * (double)wanted, VL_MAX_ENTITIES);
    if (size <= objects->ring_size) return;
    lua_createtable(L, (int)size, 0);
    for (uint32_t place = 1; place <= objects->ring_size; place++) {
        lua_rawgeti(L, -2, place);
        lua_rawseti(L, -2, place);
    }
    lua_getmetatable(L, -2);
    lua_setmetatable(L, -2);
    lua_copy(L, -1, -2);
    lua_rawseti(L, LUA_REGISTRYINDEX, objects->recent);
    objects->ring_size = size;
}

static void put_in_ring(lua_State *L, int self, vl_entity_record *record)
{
    vl_entity_objects *objects = objects_of(L);
    lua_rawgeti(L, LUA_REGISTRYINDEX, objects->recent);
    if (objects->last_place == objects->ring_size) grow_ring(L, objects);
    if (objects->last_place == objects->ring_size) objects->last_place = 0, objects->lap++;
    const uint32_t place = record->place = ++objects->last_place;
    record->lap = objects->lap;
    if (lua_rawgeti(L, -1, place) != LUA_TNIL) pin(L, -1, objects->pinned);
    lua_copy(L, self, -1);
    lua_rawseti(L, -2, place);
    lua_pop(L, 1);
}

void vl_register_entity_object(lua_State *L, int self, vl_entity_object *entity)
{
    vl_entity_objects *objects = objects_of(L);
    if (objects->in_scratch_world) {
        pin(L, self, objects->scratch);
        return;
    }
    VL_ASSERT(entity->id.index < objects->record_count);
    vl_entity_record *record = &objects->records[entity->id.index];
    record->own = entity->own;
    record->serial = *vl_serial_in(entity);
    if (entity->pinned || vl_host_of(L)->recording)
        pin(L, self, objects->pinned);
    else
        put_in_ring(L, self, record);
}

static void take_from_ring(lua_State *L, const vl_entity_object *entity)
{
    const vl_entity_objects *objects = objects_of(L);
    lua_pushnil(L);
    vl_set_entry(L, objects->recent, objects->records[entity->id.index].place);
}

void vl_unregister_entity_object(lua_State *L, const vl_entity_object *entity)
{
    if (!entity->pinned) {
        take_from_ring(L, entity);
        return;
    }
    lua_pushnil(L);
    vl_set_entry(L, vl_pinned_table(objects_of(L)), (lua_Integer)entity->id.index + 1);
}

void vl_pin_entity_object(lua_State *L, int self)
{
    vl_entity_object *entity = lua_touserdata(L, self);
    if (entity->pinned) return;
    entity->pinned = true;
    if (entity->life != VL_ALIVE || !vl_id_is_set(entity->id)) return;
    take_from_ring(L, entity);
    pin(L, self, objects_of(L)->pinned);
}

void vl_set_own_fields(lua_State *L, vl_entity_object *entity, vl_field_set own)
{
    if (own == entity->own) return;
    entity->own = own;
    const vl_entity_objects *objects = objects_of(L);
    if (entity->life == VL_ALIVE && vl_id_is_set(entity->id) && !objects->in_scratch_world)
        objects->records[entity->id.index].own = own;
}

vl_field_set vl_own_fields_of(lua_State *L, vl_id id)
{
    VL_ASSERT(!objects_of(L)->in_scratch_world);
    return objects_of(L)->records[id.index].own;
}

vl_entity_object *vl_push_existing_object(lua_State *L, vl_id id)
{
    const vl_entity_objects *objects = objects_of(L);
    const vl_entity_record *record = &objects->records[id.index];
    if (objects->in_scratch_world || record->place == 0)
        vl_push_entry(L, vl_pinned_table(objects), (lua_Integer)id.index + 1);
    else if (record->lap + (record->place > objects->last_place) == objects->lap)
        vl_push_entry(L, objects->recent, record->place);
    else
        return NULL; // Its place has come round since.
    vl_entity_object *entity = lua_touserdata(L, -1);
    VL_ASSERT(!entity || vl_id_equal(entity->id, id));
    if (!entity) lua_pop(L, 1);
    return entity;
}

vl_entity_object *vl_push_living(lua_State *L, vl_id id)
{
    const vl_world *world = vl_world_of(L);
    if (!vl_entity_alive(world, id)) {
        lua_pushnil(L);
        return NULL;
    }
    vl_entity_object *entity = vl_push_existing_object(L, id);
    if (entity) return entity;

    vl_entity_record *record = &objects_of(L)->records[id.index];
    luaL_checkstack(L, 8, NULL);
    entity = vl_push_object(L, &vl_entity_type, sizeof *entity, 1);
    *entity = (vl_entity_object){&vl_entity_type, id, record->own,
                                 .kind = vl_entity_properties(world, id)->kind};
    *vl_serial_in(entity) = record->serial;
    put_in_ring(L, lua_gettop(L), record);
    return entity;
}

void vl_prefetch_entity_object(lua_State *L, uint32_t index)
{
    __builtin_prefetch(&objects_of(L)->records[index]);
}
