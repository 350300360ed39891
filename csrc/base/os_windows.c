#include "base/os.h"

#define WIN32_LEAN_AND_MEAN
#include <malloc.h>
#include <process.h>
#include <windows.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(void *) && sizeof(CONDITION_VARIABLE) == sizeof(void *),
               "os_monitor keeps each as a pointer");

static unsigned __stdcall enter(void *argument) {
    os_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool os_start(os_thread *thread, void *(*run)(void *), void *argument) {
    *thread = (os_thread){.run = run, .argument = argument};
    thread->handle = (void *)_beginthreadex(NULL, 0, enter, thread, 0, NULL);
    return thread->handle != NULL;
}

void os_join(os_thread thread) {
    WaitForSingleObject(thread.handle, INFINITE);
    CloseHandle(thread.handle);
}

void os_lock(os_monitor *monitor) { AcquireSRWLockExclusive((SRWLOCK *)&monitor->mutex); }
void os_unlock(os_monitor *monitor) { ReleaseSRWLockExclusive((SRWLOCK *)&monitor->mutex); }

void os_wait(os_monitor *monitor) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)&monitor->changed, (SRWLOCK *)&monitor->mutex,
                              INFINITE, 0);
}

void os_wake_all(os_monitor *monitor) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)&monitor->changed);
}

void os_yield(void) { SwitchToThread(); }

/* Only yields: the shortest real sleep can last a whole tick of 16 ms. */
void os_nap(void) { Sleep(0); }

double os_seconds(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

void *os_allocate(size_t bytes) { return _aligned_malloc(bytes, 64); }
void os_free(void *block) { _aligned_free(block); }
