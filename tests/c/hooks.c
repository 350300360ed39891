#include "hooks.h"

#include <errno.h>
#include <time.h>
#ifdef __SANITIZE_ADDRESS__ /* Clang's copy of the header is in a package of its own */
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#endif

#include "support.h"

enum { MEETINGS = 6, ARENA_HEADER = 64 };

/* Only the calling thread allocates, starts threads or watches, so only it comes here. */
static fault_plan plan;
static fault_report report;
static struct {
    ct_task task;
    int n_calls;
} jobs[64];
static void *live[4096];

void begin_run(fault_plan next) {
    plan = next;
    report = (fault_report){0};
    memset(jobs, 0, sizeof jobs);
}

fault_report end_run(void) {
    plan = (fault_plan){0};
    return report;
}

static bool strikes(fault_kind kind) {
    if (kind != plan.kind)
        return false;
    ptrdiff_t point = report.n_points++;
    if (plan.on_point)
        plan.on_point(point);
    bool fails = point == plan.at || (plan.lasts && report.struck);
    report.struck |= fails;
    return fails;
}

bool stop_if_planned(void *context, const char *stage, ptrdiff_t done, ptrdiff_t total) {
    CHECK(0 <= done && done <= total);
    return strikes(POLL);
}

/* While polls are counted, a second passes at each reading, so the watcher is always due. */
int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    static _Thread_local time_t seconds;
    if (plan.kind != POLL)
        return __real_clock_gettime(clock, now);
    *now = (struct timespec){.tv_sec = ++seconds};
    return 0;
}

int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    if (strikes(ALLOCATION))
        return ENOMEM;
    CHECK(report.n_leaked < COUNT(live) && __real_posix_memalign(block, alignment, bytes) == 0);
    live[report.n_leaked++] = memset(*block, rubbish, bytes);
    /* Else the arena's padding would hide an index of -1. */
    ASAN_POISON_MEMORY_REGION((void **)*block + 1, ARENA_HEADER - sizeof(void *));
    return 0;
}

void __real_free(void *block);
void __wrap_free(void *block) {
    for (ptrdiff_t i = report.n_leaked - 1; i >= 0; i--)
        if (live[i] == block) {
            live[i] = live[--report.n_leaked];
            break;
        }
    __real_free(block);
}

typedef void *thread_body(void *);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, thread_body *, void *);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
                          void *argument) {
    if (strikes(THREAD))
        return EAGAIN;
    report.n_threads++;
    return __real_pthread_create(thread, attributes, body, argument);
}

typedef struct {
    ct_pool *pool;
    ct_task task;
    void *context;
    atomic_int n_arrived;
} meeting;

/* The first worker waits for a second. It is relaxed, so as to hide no race by ordering them. */
static void meet(void *context, ptrdiff_t task, int worker) {
    meeting *m = context;
    atomic_fetch_add_explicit(&m->n_arrived, 1, memory_order_relaxed);
    bool has_company = worker > 0 || m->pool->n_started > 0;
    while (has_company && ct_ok(m->pool) &&
           atomic_load_explicit(&m->n_arrived, memory_order_relaxed) < 2)
        os_nap();
    m->task(m->context, task, worker);
}

static int count_call(ct_task task) {
    ptrdiff_t i = 0;
    while (jobs[i].task && jobs[i].task != task)
        CHECK(++i < COUNT(jobs));
    jobs[i].task = task;
    return ++jobs[i].n_calls;
}

bool __real_ct_parallel(ct_pool *, ptrdiff_t, double, ct_task, void *);
bool __wrap_ct_parallel(ct_pool *pool, ptrdiff_t n_tasks, double work, ct_task task,
                        void *context) {
    if (plan.abridge_above && work > plan.abridge_above) {
        task(context, n_tasks - 1, 0);
        return ct_ok(pool);
    }
    if (pool->size > 1 && n_tasks > 1 && count_call(task) <= MEETINGS)
        return __real_ct_parallel(pool, n_tasks, INFINITY, meet,
                                  &(meeting){pool, task, context, 0});
    return __real_ct_parallel(pool, n_tasks, work, task, context);
}
