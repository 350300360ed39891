/* Linux and macOS. */
#include "base/os.h"

#include <sched.h>
#include <sys/mman.h>
#include <time.h>

bool os_start(os_thread *thread, void *(*run)(void *), void *argument) {
    return pthread_create(thread, NULL, run, argument) == 0;
}

void os_join(os_thread thread) { pthread_join(thread, NULL); }

void os_lock(os_monitor *monitor) { pthread_mutex_lock(&monitor->mutex); }
void os_unlock(os_monitor *monitor) { pthread_mutex_unlock(&monitor->mutex); }
void os_wait(os_monitor *monitor) { pthread_cond_wait(&monitor->changed, &monitor->mutex); }
void os_wake_all(os_monitor *monitor) { pthread_cond_broadcast(&monitor->changed); }

void os_yield(void) { sched_yield(); }
void os_nap(void) { nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL); }

double os_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Large blocks ask for huge pages, because page faults on small ones can cost more than the
 * computation. */
void *os_allocate(size_t bytes) {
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

void os_free(void *block) { free(block); }
