/* Every call to the operating system. os_posix.c and os_windows.c implement them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef _WIN32
/* Declared without windows.h, whose macros take names such as `near`. */
typedef struct {
    void *handle, *(*run)(void *), *argument;
} os_thread;

typedef struct {
    void *mutex, *changed;
} os_monitor;

#define OS_MONITOR_INIT {NULL, NULL}
#else
#include <pthread.h>

typedef pthread_t os_thread;

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} os_monitor;

#define OS_MONITOR_INIT {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}
#endif

/* `thread` must not move in memory until it is joined. */
bool os_start(os_thread *thread, void *(*run)(void *), void *argument);
void os_join(os_thread thread);

void os_lock(os_monitor *monitor);
void os_unlock(os_monitor *monitor);
void os_wait(os_monitor *monitor);
void os_wake_all(os_monitor *monitor);

void os_yield(void);
void os_nap(void);       /* for well under a millisecond */
double os_seconds(void); /* on a monotonic clock */

/* Aligned to a cache line, or NULL. */
void *os_allocate(size_t bytes);
void os_free(void *block);
