/* Every call to the operating system. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

typedef pthread_t os_thread;

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} os_monitor;

#define OS_MONITOR_INIT {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}

static inline bool os_start(os_thread *thread, void *(*run)(void *), void *argument) {
    return pthread_create(thread, NULL, run, argument) == 0;
}
static inline void os_join(os_thread thread) { pthread_join(thread, NULL); }
static inline void os_lock(os_monitor *m) { pthread_mutex_lock(&m->mutex); }
static inline void os_unlock(os_monitor *m) { pthread_mutex_unlock(&m->mutex); }
static inline void os_wait(os_monitor *m) { pthread_cond_wait(&m->changed, &m->mutex); }
static inline void os_wake_all(os_monitor *m) { pthread_cond_broadcast(&m->changed); }
static inline void os_yield(void) { sched_yield(); }
static inline void os_nap(void) { nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL); }

static inline double os_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Aligned to a cache line; release with free(). Large blocks ask for huge pages, since the
 * faults of small ones can cost more than the work done on them. */
static inline void *os_allocate(size_t bytes) {
    void *block;
    if (posix_memalign(&block, 64, bytes))
        return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= (size_t)4 << 20) {
        size_t to_page = -(uintptr_t)block % 4096;
        madvise((char *)block + to_page, bytes - to_page, MADV_HUGEPAGE);
    }
#endif
    return block;
}
