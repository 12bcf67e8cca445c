// Worker threads that share out a loop.
//
// Which worker runs which range differs from run to run, so a result may depend on the range but
// never on the worker. Workers receive no signals, and sleep soon after their last task.
#pragma once

#include <stdint.h>

enum { VL_MAX_WORKERS = 64 };

typedef struct vl_pool vl_pool;

/// Does the items from `begin` up to `end`. `worker` counts from 0, which is the calling thread.
typedef void vl_task(void *context, uint32_t begin, uint32_t end, int worker);

/// `workers` includes the calling thread, and is at most VL_MAX_WORKERS. If the system refuses a
/// thread, the pool makes do with fewer.
vl_pool *vl_pool_create(int workers);
/// Takes NULL.
void vl_pool_destroy(vl_pool *pool);
int vl_pool_workers(const vl_pool *pool);

/// Calls `task` once for each `grain` of `count` items, and returns when all are done. The ranges
/// are the same for any number of workers. A task must not use the pool.
void vl_pool_run(vl_pool *pool, uint32_t count, uint32_t grain, vl_task *task, void *context);

/// Begins such a loop, and leaves it to the other workers for now. Meanwhile the caller may do what
/// has nothing to do with it, in further loops if it likes; they join those once they are free.
/// Only one can be under way.
void vl_pool_start(vl_pool *pool, uint32_t count, uint32_t grain, vl_task *task, void *context);
/// Helps with what is left of that loop, if there is one, and returns when all of it is done.
void vl_pool_finish(vl_pool *pool);

/// For a loop that waits on another worker's task. `waits` counts its calls: now and then it gives
/// up the core, in case that worker needs it.
void vl_wait_a_moment(unsigned waits);

/// How many cores this process may use, at most VL_MAX_WORKERS.
int vl_core_count(void);
