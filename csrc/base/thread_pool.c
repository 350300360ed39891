#include "base/thread_pool.h"

#include "base/arith.h"

static const double WATCH_SECONDS = 0.04;
static const double SPIN_SECONDS = 300e-6; /* most jobs follow sooner than a thread could wake */
static const double MIN_PARALLEL_WORK = 4e4;
static const double WORK_TO_START_THREADS = 2e6;

typedef struct ct_job {
    ct_task task;
    void *context;
    ptrdiff_t n_tasks;
    atomic_ptrdiff_t next;
} ct_job;

void ct_pool_init(ct_pool *pool, int size, ct_isa isa, ct_watcher watcher, void *context) {
    *pool = (ct_pool){
        .size = (int)ct_clamp(size, 1, CT_MAX_THREADS),
        .isa = isa,
        .watcher = watcher,
        .watcher_context = context,
        .next_watch = os_seconds() + WATCH_SECONDS,
        .monitor = OS_MONITOR_INIT,
    };
}

void ct_fail(ct_pool *pool, ct_status status) {
    int none = CT_OK;
    atomic_compare_exchange_strong(&pool->status, &none, (int)status);
}

static void watch(ct_pool *pool) {
    if (!pool->watcher || !ct_ok(pool))
        return;
    ptrdiff_t done = ct_min(pool->done, pool->total);
    if (pool->watcher(pool->watcher_context, pool->stage, done, pool->total))
        ct_fail(pool, CT_STOPPED);
    pool->next_watch = os_seconds() + WATCH_SECONDS;
}

bool ct_poll(ct_pool *pool, int worker) {
    if (worker == 0 && os_seconds() >= pool->next_watch)
        watch(pool);
    return ct_ok(pool);
}

void ct_stage(ct_pool *pool, const char *stage, ptrdiff_t total) {
    if (pool->stage) {
        pool->done = pool->total;
        watch(pool);
    }
    pool->stage = stage;
    pool->total = total;
    pool->done = 0;
    if (stage)
        watch(pool);
}

static void run_tasks(ct_pool *pool, ct_job *job, int worker) {
    while (ct_poll(pool, worker)) {
        ptrdiff_t task = atomic_fetch_add_explicit(&job->next, 1, memory_order_relaxed);
        if (task >= job->n_tasks)
            return;
        job->task(job->context, task, worker);
    }
}

static void wait_for_job(ct_pool *pool, unsigned seen) {
    for (double end = os_seconds() + SPIN_SECONDS; os_seconds() < end; os_yield())
        if (pool->generation != seen)
            return;
    os_lock(&pool->monitor);
    pool->n_asleep++;
    while (pool->generation == seen)
        os_wait(&pool->monitor);
    pool->n_asleep--;
    os_unlock(&pool->monitor);
}

static void wake_workers(ct_pool *pool) {
    pool->generation++;
    if (pool->n_asleep) {
        os_lock(&pool->monitor);
        os_wake_all(&pool->monitor);
        os_unlock(&pool->monitor);
    }
}

static void *worker_loop(void *argument) {
    ct_pool *pool = argument;
    int worker = ++pool->last_worker;
    for (;;) {
        unsigned seen = pool->generation;
        if (pool->closing)
            return NULL;
        /* Count as busy before reading the job, so that ct_parallel cannot return meanwhile. */
        pool->n_busy++;
        ct_job *job = pool->job;
        if (job)
            run_tasks(pool, job, worker);
        pool->n_busy--;
        wait_for_job(pool, seen);
    }
}

/* A thread that cannot be started leaves its share to the others. */
static void start_threads(ct_pool *pool, ptrdiff_t n_tasks) {
    while (pool->n_started + 1 < ct_min(pool->size, n_tasks) &&
           os_start(&pool->threads[pool->n_started], worker_loop, pool))
        pool->n_started++;
}

static bool is_worth_threads(ct_pool *pool, ptrdiff_t n_tasks, double work) {
    if (pool->size == 1 || n_tasks < 2 || work < MIN_PARALLEL_WORK)
        return false;
    pool->total_work += work;
    return pool->total_work >= WORK_TO_START_THREADS;
}

bool ct_parallel(ct_pool *pool, ptrdiff_t n_tasks, double work, ct_task task, void *context) {
    ct_job job = {.task = task, .context = context, .n_tasks = n_tasks};
    if (!is_worth_threads(pool, n_tasks, work)) {
        run_tasks(pool, &job, 0);
        return ct_ok(pool);
    }
    pool->job = &job;
    wake_workers(pool);
    start_threads(pool, n_tasks);
    run_tasks(pool, &job, 0);
    pool->job = NULL;
    for (double end = os_seconds() + SPIN_SECONDS; pool->n_busy; ct_poll(pool, 0))
        os_seconds() < end ? os_yield() : os_nap();
    return ct_ok(pool);
}

ct_status ct_pool_finish(ct_pool *pool) {
    pool->closing = true;
    wake_workers(pool);
    while (pool->n_started)
        os_join(pool->threads[--pool->n_started]);
    pool->closing = false;
    pool->last_worker = 0;
    pool->total_work = 0;
    ct_stage(pool, NULL, 0);
    return (ct_status)atomic_exchange(&pool->status, CT_OK);
}
