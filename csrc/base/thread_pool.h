/* The threads, the status and the progress of one call.
 *
 * The status is sticky: after a failure or a stop, ct_parallel runs nothing, so a loop needs only
 * to test it before it trusts what the tasks should have written. Tasks are cut by the problem's
 * shape, never by `size`, and partial sums are added in task order: that is what makes results
 * the same on any number of threads. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/cpu.h"
#include "base/os.h"
#include "base/status.h"

enum { CT_MAX_THREADS = 256 };

/* Runs on the calling thread, about every 40 ms and at both ends of a stage. `stage` is NULL
 * outside any. Returns true to stop. */
typedef bool (*ct_watcher)(void *context, const char *stage, ptrdiff_t done, ptrdiff_t total);

/* `worker` is below the pool's size, and picks scratch memory. Worker 0 is the calling thread. */
typedef void (*ct_task)(void *context, ptrdiff_t task, int worker);

typedef struct {
    int size;
    ct_isa isa;

    /* The rest is private. */
    atomic_int status;
    ct_watcher watcher;
    void *watcher_context;
    double next_watch;
    const char *stage;
    ptrdiff_t total;
    atomic_ptrdiff_t done;

    double total_work; /* of the jobs so far; threads start once it is large enough */
    int n_started;
    os_thread threads[CT_MAX_THREADS];
    os_monitor monitor;
    struct ct_job *_Atomic job;
    atomic_uint generation;
    atomic_int last_worker, n_busy, n_asleep;
    atomic_bool closing;
} ct_pool;

void ct_pool_init(ct_pool *pool, int size, ct_isa isa, ct_watcher watcher, void *context);

/* Ends the stage, joins the threads and returns the status. The pool can then be used again. */
ct_status ct_pool_finish(ct_pool *pool);

/* Runs tasks 0..n_tasks, started in that order. `work` is their rough total of multiply-adds:
 * small jobs stay on the calling thread. Tasks should take under 20 ms, or call ct_poll, and
 * cannot call ct_parallel. Returns ct_ok. */
bool ct_parallel(ct_pool *pool, ptrdiff_t n_tasks, double work, ct_task task, void *context);

static inline bool ct_ok(ct_pool *pool) {
    return atomic_load_explicit(&pool->status, memory_order_relaxed) == CT_OK;
}

/* As ct_ok, after letting the watcher run if it is due. Serial code passes worker 0. */
bool ct_poll(ct_pool *pool, int worker);

/* A loop's condition: polls on every period-th step, and is true on the others. */
static inline bool ct_poll_every(ct_pool *pool, int worker, ptrdiff_t step, ptrdiff_t period) {
    return step % period || ct_poll(pool, worker);
}

/* The same for a serial loop whose steps take a few nanoseconds. */
static inline bool ct_poll_rarely(ct_pool *pool, ptrdiff_t step) {
    return ct_poll_every(pool, 0, step, 1 << 16);
}

/* Records the first failure. Safe from any worker. */
void ct_fail(ct_pool *pool, ct_status status);

/* As ct_ok, after failing the pool if the arena has failed. */
static inline bool ct_allocated(ct_pool *pool, const ct_arena *arena) {
    if (arena->failed)
        ct_fail(pool, CT_NO_MEMORY);
    return !arena->failed && ct_ok(pool);
}

/* Progress: the calling thread names a stage, and any worker advances it. */
void ct_stage(ct_pool *pool, const char *stage, ptrdiff_t total);

static inline void ct_advance(ct_pool *pool, ptrdiff_t amount) {
    atomic_fetch_add_explicit(&pool->done, amount, memory_order_relaxed);
}
