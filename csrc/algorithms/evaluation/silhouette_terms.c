#include "algorithms/evaluation/silhouette_terms.h"

#include "base/arith.h"

enum { TASK_ROWS = 512 };

typedef struct {
    const double *sums, *masses;
    const ptrdiff_t *labels;
    ptrdiff_t k, n;
    ct_silhouette_terms out;
} cluster_sums_job;

static void record_sums(void *context, ptrdiff_t task, int worker) {
    cluster_sums_job job = *(cluster_sums_job *)context;
    for (ptrdiff_t j = 0; j < job.k; j++)
        for (ptrdiff_t i = task * TASK_ROWS; i < ct_min(job.n, (task + 1) * TASK_ROWS); i++)
            ct_record_cluster_sum(&job.out, i, job.labels[i], j, job.masses[j],
                                  job.sums[j * job.n + i]);
}

void ct_terms_from_sums(ct_pool *pool, const double *sums, const double *masses, ptrdiff_t k,
                        const ptrdiff_t *labels, ptrdiff_t n, ct_silhouette_terms out) {
    cluster_sums_job job = {sums, masses, labels, k, n, out};
    ct_parallel(pool, ct_ceil_div(n, TASK_ROWS), 16.0 * k * n, record_sums, &job);
}
