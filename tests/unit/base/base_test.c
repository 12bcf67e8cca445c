#include "unit.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/array.h"
#include "base/pool.h"
#include "base/sort.h"
#include "base/spelling.h"

enum { BLOCKS = 300 };

typedef struct block {
    unsigned char *bytes;
    size_t size;
} block;

static void assert_intact(const block *blocks, uint32_t i, size_t size)
{
    size_t wrong = 0;
    for (size_t k = 0; k < size; k++)
        wrong += blocks[i].bytes[k] != (unsigned char)i;
    assert_int_equal(wrong, 0);
}

static void churn(vl_arena *arena, block *blocks, dice *d, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        const uint32_t i = roll_index(d, BLOCKS);
        const size_t size = roll(d, 0, 1) < 0.3 ? 0 : (size_t)vl_exp(roll(d, 0, 11));
        const size_t kept = size < blocks[i].size ? size : blocks[i].size;
        blocks[i] = (block){vl_arena_resize(arena, blocks[i].bytes, size), size};
        assert_int_equal((uintptr_t)blocks[i].bytes % (size >= 4096 ? 64 : 16), 0);
        assert_intact(blocks, i, kept);
        if (size) memset(blocks[i].bytes, (unsigned char)i, size);
    }
}

TEST(arena_keeps_blocks_apart_and_gives_everything_back)
{
    vl_arena *arena = vl_arena_create(64 << 20);
    const size_t empty = vl_arena_extent(arena);
    block blocks[BLOCKS] = {0};
    churn(arena, blocks, &(dice){1}, 20000);
    for (uint32_t i = 0; i < BLOCKS; i++) {
        assert_intact(blocks, i, blocks[i].size);
        vl_arena_free(arena, blocks[i].bytes);
    }
    assert_int_equal(vl_arena_extent(arena), empty);
    vl_arena_destroy(arena);
}

TEST(arena_restored_repeats_its_allocations)
{
    vl_arena *arena = vl_arena_create(64 << 20);
    block *blocks = vl_arena_new(arena, sizeof(block[BLOCKS]));
    churn(arena, blocks, &(dice){2}, 2000);
    void *snapshot = malloc(vl_arena_snapshot_size(arena));
    vl_arena_save(arena, snapshot);

    block first[BLOCKS];
    churn(arena, blocks, &(dice){3}, 2000);
    memcpy(first, blocks, sizeof first);
    vl_arena_restore(arena, snapshot);
    churn(arena, blocks, &(dice){3}, 2000);
    assert_memory_equal(first, blocks, sizeof first);
    free(snapshot);
    vl_arena_destroy(arena);
}

TEST(arena_snapshot_leaves_out_free_memory)
{
    enum { SIZE = 1 << 20 };
    vl_arena *arena = vl_arena_create(64 << 20);
    char *holes[2], *kept[2];
    for (int i = 0; i < 2; i++) {
        holes[i] = vl_arena_new(arena, SIZE);
        kept[i] = vl_arena_copy(arena, "kept", (size_t)i * 4);
    }
    vl_arena_free(arena, holes[0]);
    vl_arena_free(arena, holes[1]);
    kept[1] = vl_arena_resize(arena, kept[1], 100);
    const size_t size = vl_arena_snapshot_size(arena);
    assert_true(vl_arena_extent(arena) > SIZE && size < SIZE / 10);
    void *snapshot = malloc(size);
    assert_int_equal(vl_arena_save(arena, snapshot), size);

    char *filler = memset(vl_arena_new(arena, SIZE), 0xFF, SIZE);
    kept[1][0] = 'w';
    assert_int_equal(vl_arena_restore(arena, snapshot), size);
    assert_string_equal(kept[1], "kept");
    assert_ptr_equal(vl_arena_new(arena, SIZE), filler);
    free(snapshot);
    vl_arena_destroy(arena);
}

TEST(arena_gives_the_memory_of_a_great_block_back)
{
    enum { SIZE = 16 << 20, SYSTEM_PAGE = 4096 };
    vl_arena *arena = vl_arena_create((size_t)4 * SIZE);
    char *great = memset(vl_arena_new(arena, SIZE), 1, SIZE);
    const char *after = vl_arena_copy(arena, "kept", 4);
    char *middle = great + SIZE / 2 - (uintptr_t)(great + SIZE / 2) % SYSTEM_PAGE;
    unsigned char resident = 0;
    assert_int_equal(mincore(middle, SYSTEM_PAGE, &resident), 0);
    assert_true(resident & 1);
    vl_arena_free(arena, great);
    assert_int_equal(mincore(middle, SYSTEM_PAGE, &resident), 0);
    assert_false(resident & 1);
    assert_string_equal(after, "kept");
    vl_arena_destroy(arena);
}

TEST(arena_at_its_limit_refuses_and_recovers)
{
    vl_arena *arena = vl_arena_create(1 << 20);
    void *large = vl_arena_resize(arena, NULL, (1 << 20) - 64);
    assert_non_null(large);
    assert_null(vl_arena_resize(arena, NULL, 16));
    assert_null(vl_arena_resize(arena, large, SIZE_MAX));
    assert_ptr_equal(vl_arena_resize(arena, large, 16), large);
    vl_arena_free(arena, large);
    assert_non_null(vl_arena_resize(arena, NULL, 16));
    vl_arena_destroy(arena);
}

static void tally(void *context, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    for (uint32_t i = begin; i < end; i++)
        ((int *)context)[i]++;
}

TEST(pool_does_each_item_once)
{
    enum { ITEMS = 1001, LOOPS = 300 };
    for (int workers = 1; workers <= 5; workers += 2) {
        vl_pool *pool = vl_pool_create(workers);
        int visits[ITEMS] = {0};
        for (uint32_t loop = 0; loop < LOOPS; loop++)
            vl_pool_run(pool, ITEMS, loop + 1, tally, visits);
        for (int i = 0; i < ITEMS; i++)
            assert_int_equal(visits[i], LOOPS);
        vl_pool_destroy(pool);
    }
}

TEST(pool_finishes_a_started_loop_once_whatever_runs_meanwhile)
{
    enum { ITEMS = 1001, LOOPS = 300 };
    for (int workers = 1; workers <= 5; workers += 2) {
        vl_pool *pool = vl_pool_create(workers);
        int started[ITEMS] = {0}, meanwhile[ITEMS] = {0};
        for (int loop = 0; loop < LOOPS; loop++) {
            vl_pool_start(pool, ITEMS, 4 * loop + 1, tally, started);
            vl_pool_run(pool, ITEMS, 16, tally, meanwhile);
            for (int again = 0; again < 2; again++)
                vl_pool_finish(pool);
            for (int i = 0; i < ITEMS; i++)
                assert_true(started[i] == loop + 1 && meanwhile[i] == loop + 1);
        }
        vl_pool_destroy(pool);
    }
}

TEST(sort_guidance_by_rank_and_keeps_the_order_of_equals)
{
    enum { MOST = 500 };
    dice d = {9};
    for (uint32_t count = 0; count <= MOST; count += 1 + count / 4) {
        uint64_t keys[MOST], spare[MOST];
        uint32_t ranks[MOST];
        // The low halves fall, so that sorting by whole keys would turn equals round.
        for (uint32_t i = 0; i < count; i++) {
            ranks[i] = roll_index(&d, 20) * 0x9E3779B1U;
            keys[i] = (uint64_t)ranks[i] << VL_RANK_SHIFT | (count - 1 - i);
        }
        vl_sort_keys(keys, spare, count);
        for (uint32_t i = 0; i < count; i++) {
            assert_int_equal(keys[i] >> VL_RANK_SHIFT, ranks[count - 1 - (uint32_t)keys[i]]);
            if (i > 0) assert_true((keys[i - 1] ^ UINT32_MAX) < (keys[i] ^ UINT32_MAX));
        }
    }
}

TEST(spelling_finds_the_name_that_was_meant)
{
    const char *const names[] = {"position", "velocity", "mass", "lift", "lifetime", NULL};
    assert_string_equal(vl_spelling_among("velocty", names).nearest, "velocity");
    assert_string_equal(vl_spelling_among("MASS", names).nearest, "mass");
    assert_string_equal(vl_spelling_among("lfietime", names).nearest, "lifetime");
    assert_string_equal(vl_spelling_among("pos", names).nearest, "position");
    assert_null(vl_spelling_among("banana", names).nearest);
    assert_null(vl_spelling_among("mass", (const char *const[]){NULL}).nearest);
}
