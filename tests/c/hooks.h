/* Stand-ins, put in by the linker, for the engine's allocator, threads, clock and ct_parallel. */
#pragma once

#include "base/thread_pool.h"

/* A *point* is one allocation, thread creation or poll of a run, numbered from 0. */
typedef enum { NO_FAULT, ALLOCATION, THREAD, POLL } fault_kind;

typedef struct {
    fault_kind kind;
    ptrdiff_t at; /* the point that fails, or at which a stop is requested; -1 for none */
    bool lasts;   /* whether the later ones fail too */
    void (*on_point)(ptrdiff_t point); /* optional */
    double abridge_above; /* if not 0: of a job with more work, only the last task runs */
} fault_plan;

typedef struct {
    ptrdiff_t n_points, n_threads, n_leaked;
    bool struck;
} fault_report;

/* Every job of several tasks that starts between these two is shared, however small, the first few
 * times that its function runs. Two workers are then sure to be in it at once. */
void begin_run(fault_plan plan);
fault_report end_run(void);

/* The pool's watcher. */
bool stop_if_planned(void *context, const char *stage, ptrdiff_t done, ptrdiff_t total);
