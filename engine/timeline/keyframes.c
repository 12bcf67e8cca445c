#include "timeline/keyframes.h"

#include <string.h>

#include "base/os.h"

#define WORK_APART 0.025    ///< Real seconds between keyframes, at least.
#define RECENT_SECONDS 60.0 ///< Simulated. Only the budget thins out keyframes this young.
/// Real seconds of work between snapshots for each byte of one: about fifty times that of copying
/// it, so that a large world spends 2% of its time on them.
#define WORK_PER_BYTE 1e-8

/// The work since a checkpoint has to be done again within the second that Ctrl-C may take.
#define CHECKPOINT_WORK_APART 0.5
#define LARGEST_CHECKPOINT ((size_t)128 << 20)

/// Keyframes from before the recent past. With a fixed number, a long run's memory stops growing.
enum { MOST_OLD = 16 };
/// Bytes. A keyframe of at least one such piece has its pages made ready in the background.
enum { PIECE = 4 << 20, SMALLEST_PAGE = 4096 };

static size_t size_of(const vl_snapshot_source *source)
{
    return vl_arena_snapshot_size(source->arenas[0]) + vl_arena_snapshot_size(source->arenas[1]);
}

// malloc would keep the holes that thinning leaves.
static bool set_capacity(vl_snapshot *snapshot, size_t capacity)
{
    char *memory = snapshot->bytes
                       ? vl_os_resize_pages(snapshot->bytes, snapshot->capacity, capacity)
                       : vl_os_allocate_pages(capacity);
    if (!memory) return false;
    snapshot->bytes = memory;
    snapshot->capacity = capacity;
    return true;
}

bool vl_snapshot_save(vl_snapshot *snapshot, const vl_snapshot_source *source,
                      const vl_run_progress *progress, bool is_optional)
{
    const size_t size = size_of(source);
    vl_snapshot_unpin(snapshot);
    // One that is saved again and again gets some capacity to grow into.
    if ((size > snapshot->capacity || size < snapshot->capacity / 2) &&
        !set_capacity(snapshot, snapshot->bytes ? size + size / 8 : size)) {
        vl_snapshot_free(snapshot);
        return false;
    }
    snapshot->progress = *progress;
    snapshot->shapes = source->shapes;
    snapshot->pin = vl_shape_store_pin(source->shapes, is_optional);
    char *bytes = snapshot->bytes;
    for (int i = 0; i < VL_SNAPSHOT_ARENAS; i++)
        bytes += vl_arena_save(source->arenas[i], bytes);
    return true;
}

void vl_snapshot_restore(const vl_snapshot *snapshot, const vl_snapshot_source *source)
{
    vl_shape_store_restore(source->shapes, snapshot->pin);
    const char *bytes = snapshot->bytes;
    for (int i = 0; i < VL_SNAPSHOT_ARENAS; i++)
        bytes += vl_arena_restore(source->arenas[i], bytes);
}

void vl_snapshot_unpin(vl_snapshot *snapshot)
{
    vl_shape_store_unpin(snapshot->shapes, snapshot->pin);
    snapshot->pin = 0;
}

void vl_snapshot_free(vl_snapshot *snapshot)
{
    vl_snapshot_unpin(snapshot);
    if (snapshot->bytes) vl_os_free_pages(snapshot->bytes, snapshot->capacity);
    *snapshot = (vl_snapshot){0};
}

/// It keeps its memory, for the caller to use or free.
static vl_snapshot take_out(vl_keyframes *keyframes, uint32_t index)
{
    vl_snapshot *item = &keyframes->list.items[index];
    if (index > 0) keyframes->bytes -= item->capacity;
    vl_snapshot_unpin(item);
    const vl_snapshot taken = *item;
    memmove(item, item + 1, (--keyframes->list.count - index) * sizeof *item);
    return taken;
}

static void drop(vl_keyframes *keyframes, uint32_t index)
{
    vl_snapshot taken = take_out(keyframes, index);
    vl_snapshot_free(&taken);
}

/// Of those before `end`, other than the first, the one whose loss leaves the shortest gap for its
/// age. Ticks from `recent` on all count as young.
static uint32_t least_useful(const vl_keyframes *keyframes, uint32_t end, uint64_t now,
                             double recent, double hz)
{
    const vl_snapshot *items = keyframes->list.items;
    uint32_t best = 1;
    double least = INFINITY;
    for (uint32_t i = 1; i < end; i++) {
        const uint64_t next = i + 1 < keyframes->list.count ? items[i + 1].progress.tick : now;
        const double age = hz + vl_max(recent - (double)next, 0);
        const double loss = (double)(next - items[i - 1].progress.tick) / age;
        if (loss < least) {
            least = loss;
            best = i;
        }
    }
    return best;
}

/// What is left of the budget.
static size_t room_in(const vl_keyframes *keyframes)
{
    const size_t used =
        keyframes->bytes + vl_shape_store_optional_size(keyframes->list.items[0].shapes);
    return used < keyframes->budget ? keyframes->budget - used : 0;
}

static void touch_pages(void *bytes, uint32_t begin, uint32_t end, int worker)
{
    (void)worker;
    for (size_t page = begin; page < end; page++)
        ((char *)bytes)[page * SMALLEST_PAGE] = 0;
}

// A copy into pages that the process has not used before takes up to ten times as long. So while
// the budget is being filled, another thread is the first to touch those of the next keyframe.
static void prepare_spare(vl_keyframes *keyframes, size_t size)
{
    const size_t capacity = size + size / 8;
    if (size < PIECE || capacity > room_in(keyframes) || !set_capacity(&keyframes->spare, capacity))
        return;
    if (!keyframes->pool) keyframes->pool = vl_pool_create(2);
    vl_pool_start(keyframes->pool, (uint32_t)(capacity / SMALLEST_PAGE), PIECE / SMALLEST_PAGE,
                  touch_pages, keyframes->spare.bytes);
}

static vl_snapshot take_spare(vl_keyframes *keyframes)
{
    if (keyframes->pool) vl_pool_finish(keyframes->pool);
    const vl_snapshot spare = keyframes->spare;
    keyframes->spare = (vl_snapshot){0};
    return spare;
}

/// Makes room for a keyframe of that size. Returns memory for it that has been used, if it can.
static vl_snapshot thin_out(vl_keyframes *keyframes, size_t size, uint64_t now, double hz)
{
    const double recent = (double)now - RECENT_SECONDS * hz;
    // The one that the recent past starts from is not old.
    uint32_t old = 0;
    while (old + 1 < keyframes->list.count &&
           (double)keyframes->list.items[old + 1].progress.tick <= recent)
        old++;
    for (; old > MOST_OLD; old--)
        drop(keyframes, least_useful(keyframes, old, now, recent, hz));
    vl_snapshot spare = take_spare(keyframes);
    while (keyframes->list.count > 1 && size > room_in(keyframes)) {
        vl_snapshot_free(&spare);
        spare =
            take_out(keyframes, least_useful(keyframes, keyframes->list.count, now, recent, hz));
    }
    const size_t most = (size_t)vl_min(1.25 * (double)size, (double)room_in(keyframes));
    if ((spare.capacity < size || spare.capacity > most) && !set_capacity(&spare, size))
        vl_snapshot_free(&spare);
    return spare;
}

static void offer_checkpoint(vl_keyframes *keyframes, const vl_snapshot_source *source,
                             const vl_run_progress *progress, size_t size)
{
    if (keyframes->list.count > 0 &&
        progress->work - keyframes->list.items[0].progress.work <
            vl_max(CHECKPOINT_WORK_APART, WORK_PER_BYTE * (double)size))
        return;
    if (keyframes->list.count == 0)
        *vl_array_push(keyframes->arena, &keyframes->list) = (vl_snapshot){0};
    if (size > LARGEST_CHECKPOINT || size > keyframes->budget ||
        !vl_snapshot_save(&keyframes->list.items[0], source, progress, false))
        drop(keyframes, 0);
}

void vl_keyframes_offer(vl_keyframes *keyframes, const vl_snapshot_source *source,
                        const vl_run_progress *progress, double hz)
{
    const bool first = keyframes->list.count == 0;
    const size_t size = size_of(source);
    if (keyframes->is_checkpoint) {
        offer_checkpoint(keyframes, source, progress, size);
        return;
    }
    vl_snapshot snapshot = {0};
    if (!first) {
        const double work =
            progress->work - keyframes->list.items[keyframes->list.count - 1].progress.work;
        if (work < vl_max(WORK_APART, WORK_PER_BYTE * (double)size) || size > keyframes->budget)
            return;
        snapshot = thin_out(keyframes, size, progress->tick, hz);
    }
    if (!vl_snapshot_save(&snapshot, source, progress, !first)) {
        if (first) vl_out_of_memory();
        return;
    }
    if (!first) keyframes->bytes += snapshot.capacity;
    *vl_array_push(keyframes->arena, &keyframes->list) = snapshot;
    prepare_spare(keyframes, size);
}

const vl_snapshot *vl_keyframes_find(const vl_keyframes *keyframes, uint64_t tick)
{
    uint32_t i = keyframes->list.count - 1;
    while (i > 0 && keyframes->list.items[i].progress.tick > tick)
        i--;
    return &keyframes->list.items[i];
}

void vl_keyframes_drop_after(vl_keyframes *keyframes, uint64_t tick)
{
    for (uint32_t n = keyframes->list.count;
         n > 1 && keyframes->list.items[n - 1].progress.tick > tick; n--)
        drop(keyframes, n - 1);
}

void vl_keyframes_free(vl_keyframes *keyframes)
{
    vl_snapshot spare = take_spare(keyframes);
    vl_snapshot_free(&spare);
    vl_pool_destroy(keyframes->pool);
    while (keyframes->list.count > 0)
        drop(keyframes, keyframes->list.count - 1);
    vl_array_free(keyframes->arena, &keyframes->list);
}
