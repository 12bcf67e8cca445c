#include "timeline/keyframes.h"

#include <stdlib.h>
#include <string.h>

#define WORK_APART 0.025    ///< Real seconds between keyframes, at least.
#define RECENT_SECONDS 60.0 ///< Simulated. Only the budget thins out keyframes this young.
/// Real seconds of work that it takes to earn a byte of keyframe: about ten times that of copying
/// it, so that a large world does not spend its time on snapshots.
#define WORK_PER_BYTE 4e-9

bool vl_snapshot_save(vl_snapshot *snapshot, vl_arena *const arenas[VL_SNAPSHOT_ARENAS],
                      const vl_moment *moment)
{
    const size_t size = vl_arena_extent(arenas[0]) + vl_arena_extent(arenas[1]);
    if (size > snapshot->capacity || size < snapshot->capacity / 2) {
        vl_snapshot_free(snapshot);
        if (!(snapshot->bytes = malloc(size))) return false;
        snapshot->capacity = size;
    }
    snapshot->moment = *moment;
    char *bytes = snapshot->bytes;
    for (int i = 0; i < VL_SNAPSHOT_ARENAS; i++) {
        vl_arena_save(arenas[i], bytes);
        bytes += snapshot->extents[i] = vl_arena_extent(arenas[i]);
    }
    return true;
}

void vl_snapshot_restore(const vl_snapshot *snapshot, vl_arena *const arenas[VL_SNAPSHOT_ARENAS])
{
    const char *bytes = snapshot->bytes;
    for (int i = 0; i < VL_SNAPSHOT_ARENAS; i++) {
        vl_arena_restore(arenas[i], bytes, snapshot->extents[i]);
        bytes += snapshot->extents[i];
    }
}

void vl_snapshot_free(vl_snapshot *snapshot)
{
    free(snapshot->bytes);
    *snapshot = (vl_snapshot){0};
}

static void drop(vl_keyframes *keyframes, uint32_t index)
{
    vl_snapshot *item = &keyframes->list.items[index];
    if (index > 0) keyframes->bytes -= item->capacity;
    vl_snapshot_free(item);
    memmove(item, item + 1, (--keyframes->list.count - index) * sizeof *item);
}

/// The ticks that would lie between keyframes without this one.
static double gap_without(const vl_keyframes *keyframes, uint32_t index, uint64_t now)
{
    const vl_snapshot *item = &keyframes->list.items[index];
    const uint64_t next = index + 1 < keyframes->list.count ? item[1].moment.tick : now;
    return (double)(next - item[-1].moment.tick);
}

static double age_of(const vl_keyframes *keyframes, uint32_t index, uint64_t now)
{
    return (double)(now - keyframes->list.items[index].moment.tick);
}

/// Beyond the recent past, gaps may be as long as half their age, so that the number of keyframes
/// grows with the logarithm of the run's length.
static void thin_by_age(vl_keyframes *keyframes, uint64_t now, double hz)
{
    for (uint32_t i = keyframes->list.count - 1; i > 0; i--)
        if (gap_without(keyframes, i, now) < (age_of(keyframes, i, now) - RECENT_SECONDS * hz) / 2)
            drop(keyframes, i);
}

/// The one whose loss leaves the shortest gap for its age. All of the recent past counts the same.
static uint32_t least_missed(const vl_keyframes *keyframes, uint64_t now, double hz)
{
    uint32_t best = 1;
    double least = INFINITY;
    for (uint32_t i = 1; i < keyframes->list.count; i++) {
        const double old = vl_max(age_of(keyframes, i, now) - RECENT_SECONDS * hz, 0);
        const double loss = gap_without(keyframes, i, now) / (hz + old);
        if (loss < least) {
            least = loss;
            best = i;
        }
    }
    return best;
}

void vl_keyframes_offer(vl_keyframes *keyframes, vl_arena *const arenas[VL_SNAPSHOT_ARENAS],
                        const vl_moment *moment, double hz)
{
    const bool first = keyframes->list.count == 0;
    if (!first) {
        const size_t size = vl_arena_extent(arenas[0]) + vl_arena_extent(arenas[1]);
        const double work =
            moment->work - keyframes->list.items[keyframes->list.count - 1].moment.work;
        if (work < vl_max(WORK_APART, WORK_PER_BYTE * (double)size) || size > keyframes->budget)
            return;
        thin_by_age(keyframes, moment->tick, hz);
        while (keyframes->bytes + size > keyframes->budget)
            drop(keyframes, least_missed(keyframes, moment->tick, hz));
    }
    vl_snapshot snapshot = {0};
    if (!vl_snapshot_save(&snapshot, arenas, moment)) {
        if (first) vl_out_of_memory();
        return;
    }
    if (!first) keyframes->bytes += snapshot.capacity;
    *vl_array_push(keyframes->arena, &keyframes->list) = snapshot;
}

const vl_snapshot *vl_keyframes_find(const vl_keyframes *keyframes, uint64_t tick)
{
    uint32_t i = keyframes->list.count - 1;
    while (i > 0 && keyframes->list.items[i].moment.tick > tick)
        i--;
    return &keyframes->list.items[i];
}

void vl_keyframes_drop_after(vl_keyframes *keyframes, uint64_t tick)
{
    for (uint32_t n = keyframes->list.count;
         n > 1 && keyframes->list.items[n - 1].moment.tick > tick; n--)
        drop(keyframes, n - 1);
}

void vl_keyframes_free(vl_keyframes *keyframes)
{
    while (keyframes->list.count > 0)
        drop(keyframes, keyframes->list.count - 1);
    vl_array_free(keyframes->arena, &keyframes->list);
}
