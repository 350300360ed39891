#include "algorithms/hierarchy/distinct.h"

#include "base/arith.h"
#include "base/rows.h"
#include "base/sort.h"
#include "spaces/row_scans.h"

enum { TASK_VALUES = 1 << 15 };

typedef struct {
    const ct_points *points;
    ptrdiff_t task_rows;
    ct_keyed *hashes;
} hash_job;

static void hash_task(void *context, ptrdiff_t task, int worker) {
    hash_job *job = context;
    const ct_points points = *job->points;
    ptrdiff_t first = task * job->task_rows;
    for (ptrdiff_t row = first; row < ct_min(points.n, first + job->task_rows); row++)
        job->hashes[row] = (ct_keyed){ct_hash_point(&points, row), row};
}

bool ct_merge_equal_rows(ct_pool *pool, ct_arena *arena, const ct_points *points, ct_merges *merges,
                         ct_distinct *distinct) {
    ct_arena scratch = {0};
    ptrdiff_t n = points->n, count = 0;
    hash_job job = {points, ct_ceil_div(TASK_VALUES, points->d), CT_NEW(&scratch, ct_keyed, n)};
    ptrdiff_t *multiplicities = CT_ZEROS(arena, ptrdiff_t, n), *rows = CT_NEW(arena, ptrdiff_t, n);
    if (ct_allocated(pool, arena) && ct_allocated(pool, &scratch) &&
        ct_parallel(pool, ct_ceil_div(n, job.task_rows), 30.0 * n * points->d, hash_task, &job) &&
        ct_sort(pool, job.hashes, n)) {
        const ct_keyed *first = job.hashes;
        for (ptrdiff_t i = 0; i < n && ct_poll_every(pool, 0, i, 1024); i++) {
            const ct_keyed *next = &job.hashes[i];
            if (i && next->key == first->key &&
                ct_points_equal(points, first->index, points, next->index))
                ct_add_merge(merges, first->index, next->index, 0);
            else
                first = next;
            multiplicities[first->index]++;
        }
        for (ptrdiff_t row = 0; row < n && ct_poll_every(pool, 0, row, TASK_VALUES); row++)
            if (multiplicities[row])
                rows[count++] = row;
        *distinct = (ct_distinct){ct_listed(rows, count), multiplicities,
                                  ct_scan_magnitudes(pool, points).largest};
    }
    ct_arena_free(&scratch);
    return ct_ok(pool);
}
