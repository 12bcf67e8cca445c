// A serial number takes the first 8 bytes of its object's block. The arena aligns blocks to 16 and
// Lua needs only 8, so an address tells whether it has one in front. Stacks have an empty prefix,
// by which they are recognised.
#include "script/vm/allocator.h"

#include <string.h>

#include "base/assert.h"
#include "script/vm/failure.h"
#include "script/vm/values.h"

enum { DEEP_STACK = 4096 }; // Bytes.

static bool is_numbered(size_t type)
{
    return type == LUA_TTABLE || type == LUA_TFUNCTION || type == LUA_TUSERDATA ||
           type == LUA_TTHREAD;
}

/// Lua usually collects and asks again. If that fails too, the call ends: were a script to catch
/// the error, its course would depend on the garbage that drawing has left.
///
/// Lua unwinds without calling a handler, so this is the last chance to see where the script was.
/// But from Lua 5.4.5 a stack holds offsets in place of pointers while it is resized, and cannot be
/// walked. For that case the hook has noted where a stack last grew.
static void *refuse(vl_script *script, size_t size, bool is_stack)
{
    if (script->running && !script->refused_size) {
        script->refused_size = size;
        if (!is_stack) vl_record_traceback(script, NULL, &script->abort_trace);
        vl_watchdog_interrupt(script);
    }
    return NULL;
}

static char *start_of(void *block)
{
    return (char *)block - (uintptr_t)block % 16;
}

// A thread's stack comes right after the thread.
__attribute__((noinline)) static void *make_block(vl_script *script, size_t type, size_t size)
{
    const bool numbered = is_numbered(type);
    const size_t prefix = numbered || script->stack_is_next ? sizeof(uint64_t) : 0;
    char *made = vl_arena_allocate(script->arena, prefix + size);
    if (!made) return refuse(script, size, false);
    if (size == script->refused_size) script->refused_size = 0;
    script->stack_is_next = type == LUA_TTHREAD;
    if (numbered) {
        *(uint64_t *)made = script->vm->next_serial;
        script->vm->next_serial += 2; // The one between is for vl_number_after().
    }
    return made + prefix;
}

// A stack is the only block with a prefix that is ever resized.
__attribute__((noinline)) static void *resize_block(vl_script *script, char *block, size_t old_size,
                                                    size_t size)
{
    const size_t prefix = (size_t)(block - start_of(block));
    char *made = vl_arena_resize(script->arena, start_of(block), prefix + size);
    if (!made) return refuse(script, size, prefix > 0);
    if (size == script->refused_size) script->refused_size = 0;
    if (prefix > 0 && size > old_size && size >= DEEP_STACK && script->running) {
        script->stack_has_grown = true;
        vl_watchdog_interrupt(script);
    }
    return made + prefix;
}

__attribute__((noinline)) static void *free_block(const vl_script *script, void *block, size_t size)
{
    // A shape's address must not linger in a block's padding; see bind/shape_collector.c.
    if (start_of(block) != block && size >= sizeof(vl_shape) + 2 * sizeof(void *))
        memset(block, 0, size);
    vl_arena_free(script->arena, start_of(block));
    return NULL;
}

// For a new object, Lua gives its type in place of the old size. It frees NULL for every part that
// a table does not have.
void *vl_lua_allocate(void *context, void *block, size_t old_size, size_t size)
{
    if (!block) return size > 0 ? make_block(context, old_size, size) : NULL;
    return size > 0 ? resize_block(context, block, old_size, size)
                    : free_block(context, block, old_size);
}

void *vl_resize_uncounted(lua_State *L, void *block, size_t size)
{
    vl_script *script = vl_script_of(L);
    void *resized = vl_arena_resize(script->arena, block, size);
    if (resized) return resized;
    lua_gc(L, LUA_GCCOLLECT);
    if ((resized = vl_arena_resize(script->arena, block, size))) return resized;
    refuse(script, size, false);
    vl_raise(L, "not enough memory");
}

uint64_t *vl_serial_slot(lua_State *L, int index)
{
    if (!is_numbered((size_t)lua_type(L, index))) return NULL;
    if (lua_iscfunction(L, index)) {
        if (!lua_getupvalue(L, index, 1)) return NULL;
        lua_pop(L, 1);
    }
    return vl_arena_block_of(lua_topointer(L, index));
}

uint64_t vl_serial_of(lua_State *L, int index)
{
    const uint64_t *slot = vl_serial_slot(L, index);
    return slot ? *slot & ~VL_WALK_MARK : 0;
}

void vl_number_after(lua_State *L, int index, int earlier)
{
    VL_ASSERT(lua_istable(L, index) && vl_serial_of(L, earlier) != 0);
    *(uint64_t *)vl_arena_block_of(lua_topointer(L, index)) = vl_serial_of(L, earlier) + 1;
}
