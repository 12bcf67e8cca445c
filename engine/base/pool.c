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

typedef struct worker {
    alignas(VL_CACHE_LINE) atomic_uint next; ///< The next range of its share.
    uint32_t end;
    vl_pool *pool;
    pthread_t thread;
} worker;

struct vl_pool {
    worker workers[VL_MAX_WORKERS];
    alignas(VL_CACHE_LINE) atomic_ulong open; ///< The number of the loop that may be joined, or 0.
    vl_task *task;
    void *context;
    uint32_t count, grain;
    int size;
    unsigned long loops;
    alignas(VL_CACHE_LINE) atomic_int joined;
    atomic_int sleepers;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t wake;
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

static void run_range(const vl_pool *pool, uint32_t range, int self)
{
    const uint32_t begin = range * pool->grain;
    const uint32_t end = pool->count - begin > pool->grain ? begin + pool->grain : pool->count;
    pool->task(pool->context, begin, end, self);
}

static void drain(vl_pool *pool, int self)
{
    for (int i = 0; i < pool->size; i++) {
        worker *share = &pool->workers[(self + i) % pool->size];
        while (atomic_load_explicit(&share->next, memory_order_relaxed) < share->end) {
            const uint32_t range = atomic_fetch_add(&share->next, 1);
            if (range < share->end) run_range(pool, range, self);
        }
    }
}

static bool has_news(vl_pool *pool, unsigned long done)
{
    const unsigned long open = pool->open;
    return (open != 0 && open != done) || pool->closing;
}

static void await_news(vl_pool *pool, unsigned long done)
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
    unsigned long done = 0;
    while (!pool->closing) {
        await_news(pool, done);
        pool->joined++;
        const unsigned long open = pool->open;
        if (open != 0) {
            drain(pool, (int)(self - pool->workers));
            done = open;
        }
        pool->joined--;
    }
    return NULL;
}

static void wake_all(vl_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

void vl_pool_run(vl_pool *pool, uint32_t count, uint32_t grain, vl_task *task, void *context)
{
    const uint64_t ranges = ((uint64_t)count + grain - 1) / grain;
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->grain = grain;
    if (pool->size == 1 || ranges <= 1) {
        for (uint32_t range = 0; range < ranges; range++)
            run_range(pool, range, 0);
        return;
    }

    for (int i = 0; i < pool->size; i++) {
        worker *share = &pool->workers[i];
        atomic_store_explicit(&share->next, ranges * i / pool->size, memory_order_relaxed);
        share->end = (uint32_t)(ranges * (i + 1) / pool->size);
    }
    pool->open = ++pool->loops;
    if (pool->sleepers > 0) wake_all(pool);
    drain(pool, 0);
    pool->open = 0;
    for (unsigned waits = 1; pool->joined > 0; waits++)
        vl_wait_a_moment(waits);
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
