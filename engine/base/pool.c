// Each worker has a share of the ranges, the same from one loop to the next so that its cache stays
// warm, and helps with the others' shares once its own is done. The caller waits only for workers
// that have joined the loop, so one that is asleep or descheduled delays nobody.
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/stopwatch.h"

enum { SPINS_PER_CHECK = 64 };

// Long enough to bridge the serial parts of a step, and nothing beside a frame.
static const double SPIN_SECONDS = 200e-6;

typedef struct share {
    alignas(VL_CACHE_LINE) atomic_uint next; ///< Its next range.
    uint32_t end;
} share;

typedef struct loop {
    share shares[VL_MAX_WORKERS];
    alignas(VL_CACHE_LINE) atomic_ulong open; ///< Its number while it may be joined, or 0.
    vl_task *task;                            ///< NULL once it is finished.
    void *context;
    uint32_t count, grain;
    alignas(VL_CACHE_LINE) atomic_int joined;
} loop;

enum { STARTED, RUN, LOOPS }; // By vl_pool_start() and by vl_pool_run().

typedef struct worker {
    vl_pool *pool;
    pthread_t thread;
} worker;

struct vl_pool {
    loop loops[LOOPS];
    unsigned long opened;
    atomic_int sleepers;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    worker workers[VL_MAX_WORKERS]; ///< These keep what changes off the cache line of what follows.
    int size;
    atomic_bool closing;
};

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

void vl_wait_a_moment(unsigned waits)
{
    relax();
    if (waits % SPINS_PER_CHECK == 0) sched_yield();
}

static void run_range(const loop *l, uint32_t range, int self)
{
    const uint32_t begin = range * l->grain;
    const uint32_t end = l->count - begin > l->grain ? begin + l->grain : l->count;
    l->task(l->context, begin, end, self);
}

static void drain(const vl_pool *pool, loop *l, int self)
{
    for (int i = 0; i < pool->size; i++) {
        share *s = &l->shares[(self + i) % pool->size];
        while (atomic_load_explicit(&s->next, memory_order_relaxed) < s->end) {
            const uint32_t range = atomic_fetch_add(&s->next, 1);
            if (range < s->end) run_range(l, range, self);
        }
    }
}

static bool is_new(const loop *l, unsigned long done)
{
    const unsigned long open = l->open;
    return open != 0 && open != done;
}

static bool has_news(const vl_pool *pool, const unsigned long done[LOOPS])
{
    return is_new(&pool->loops[STARTED], done[STARTED]) || is_new(&pool->loops[RUN], done[RUN]) ||
           pool->closing;
}

static void await_news(vl_pool *pool, const unsigned long done[LOOPS])
{
    const double patience = vl_real_time() + SPIN_SECONDS;
    do {
        for (int i = 0; i < SPINS_PER_CHECK; i++) {
            if (has_news(pool, done)) return;
            relax();
        }
    } while (vl_real_time() < patience);

    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    // Waking to a loop that is already over still means that more are on their way.
    if (!has_news(pool, done)) pthread_cond_wait(&pool->wake, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
}

static void *work(void *argument)
{
    const worker *self = argument;
    vl_pool *pool = self->pool;
    unsigned long done[LOOPS] = {0};
    while (!pool->closing) {
        await_news(pool, done);
        const int which = is_new(&pool->loops[STARTED], done[STARTED]) ? STARTED : RUN;
        loop *l = &pool->loops[which];
        l->joined++;
        const unsigned long open = l->open;
        if (open != 0) {
            drain(pool, l, (int)(self - pool->workers));
            done[which] = open;
        }
        l->joined--;
    }
    return NULL;
}

static void wake_all(vl_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

static uint32_t ranges_of(const loop *l)
{
    return (uint32_t)(((uint64_t)l->count + l->grain - 1) / l->grain);
}

// Offers it to the other workers, if it has more ranges than the caller would rather keep.
static void open_loop(vl_pool *pool, loop *l, uint32_t kept)
{
    const uint64_t ranges = ranges_of(l);
    if (pool->size == 1 || ranges <= kept) return;
    for (int i = 0; i < pool->size; i++) {
        atomic_store_explicit(&l->shares[i].next, ranges * i / pool->size, memory_order_relaxed);
        l->shares[i].end = (uint32_t)(ranges * (i + 1) / pool->size);
    }
    l->open = ++pool->opened;
    if (pool->sleepers > 0) wake_all(pool);
}

static void close_loop(vl_pool *pool, loop *l)
{
    if (l->open == 0) {
        for (uint32_t range = 0, ranges = ranges_of(l); range < ranges; range++)
            run_range(l, range, 0);
        return;
    }
    drain(pool, l, 0);
    l->open = 0;
    for (unsigned waits = 1; l->joined > 0; waits++)
        vl_wait_a_moment(waits);
}

void vl_pool_run(vl_pool *pool, uint32_t count, uint32_t grain, vl_task *task, void *context)
{
    loop *l = &pool->loops[RUN];
    l->task = task, l->context = context, l->count = count, l->grain = grain;
    open_loop(pool, l, 1);
    close_loop(pool, l);
}

void vl_pool_start(vl_pool *pool, uint32_t count, uint32_t grain, vl_task *task, void *context)
{
    loop *l = &pool->loops[STARTED];
    l->task = task, l->context = context, l->count = count, l->grain = grain;
    open_loop(pool, l, 0);
}

void vl_pool_finish(vl_pool *pool)
{
    loop *l = &pool->loops[STARTED];
    if (l->task) close_loop(pool, l);
    l->task = NULL;
}

vl_pool *vl_pool_create(int workers)
{
    vl_pool *pool = aligned_alloc(VL_CACHE_LINE, sizeof *pool);
    if (!pool) vl_out_of_memory();
    *pool = (vl_pool){.size = 1};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; pool->size < workers && pool->size < VL_MAX_WORKERS; pool->size++) {
        worker *next = &pool->workers[pool->size];
        next->pool = pool;
        if (pthread_create(&next->thread, NULL, work, next) != 0) break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pool;
}

void vl_pool_destroy(vl_pool *pool)
{
    if (!pool) return;
    pool->closing = true;
    wake_all(pool);
    for (int i = 1; i < pool->size; i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int vl_pool_workers(const vl_pool *pool)
{
    return pool->size;
}

int vl_core_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
    const int count = CPU_COUNT(&allowed);
    return count < VL_MAX_WORKERS ? count : VL_MAX_WORKERS;
}
