// A memory allocator in one range of addresses, with all of its bookkeeping inside.
//
// Copying its bytes out is a snapshot, and copying them back is a rewind: every pointer into the
// arena is good again. So what lives in one may point only into it or at things that never change.
// An arena serves one thread at a time.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct vl_arena vl_arena;

/// Reserves address space for `limit` bytes; memory is taken only as it is used. NULL on failure.
vl_arena *vl_arena_create(size_t limit);
/// For an arena whose limit is only a generous guess: it takes less if the system refuses so much.
/// Never NULL.
vl_arena *vl_arena_reserve(size_t wanted);
/// Frees the arena with everything in it. Takes NULL.
void vl_arena_destroy(vl_arena *arena);

/// Like realloc: a NULL `block` allocates, and a `size` of 0 frees. At the limit it returns NULL
/// and leaves the block alone; shrinking never fails. Blocks are aligned to 16 bytes, and those of
/// 4 KB or more to 64.
void *vl_arena_resize(vl_arena *arena, void *block, size_t size);
/// The same for a new block, whose `size` is above 0.
void *vl_arena_allocate(vl_arena *arena, size_t size);
/// Zeroed memory, for callers whose own limits keep them far from the arena's. Never NULL.
void *vl_arena_new(vl_arena *arena, size_t size);
/// A copy with a NUL after it. Never NULL, likewise.
void *vl_arena_copy(vl_arena *arena, const void *data, size_t size);
/// Takes NULL.
void vl_arena_free(vl_arena *arena, void *block);
/// The start of the block that an address is in, given one within its first 4 KB.
void *vl_arena_block_of(const void *inside);

typedef void vl_block_visitor(void *context, const void *block, size_t size);
/// Visits the blocks that are in use, each with any padding that it has.
void vl_arena_visit_blocks(const vl_arena *arena, vl_block_visitor *visit, void *context);

/// How many times a block has been made or resized.
uint64_t vl_arena_allocations(const vl_arena *arena);
/// Bytes from its start to the end of its last block.
size_t vl_arena_extent(const vl_arena *arena);
/// That without the free memory in between.
size_t vl_arena_snapshot_size(const vl_arena *arena);
/// Writes so many bytes, and returns their number. `snapshot` is aligned to 16.
size_t vl_arena_save(const vl_arena *arena, void *snapshot);
/// Takes only a snapshot of this same arena, and returns its size.
size_t vl_arena_restore(vl_arena *arena, const void *snapshot);
