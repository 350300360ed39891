/* The workers share out the rows. Each keeps a list for every query, and those are merged last. */
#include "neighbors/few_queries.h"

#include <float.h>

#include "neighbors/neighbor_list.h"

enum { STRIPES = 64, QUERIES_AT_ONCE = 12, WORK_PER_PANEL = 16 << 10, MAX_PANEL_ROWS = 512 };

typedef struct {
    ct_pool *pool;
    ct_list_layout layout;
    ct_neighbors out;
    ptrdiff_t panel_rows, stripe_rows;
    ct_panel *panels; /* NULL if the rows are read in place */
    double *blocks;
    void *lists;
} scan_job;

static ct_neighbor_list *list_of(const scan_job *job, int worker, ptrdiff_t query) {
    return ct_list_at(&job->layout, job->lists, worker * job->layout.space->n + query);
}

static void offer_rows(const scan_job *job, ct_neighbor_list *list, ct_rows rows,
                       double *distances) {
    const ct_radius_kernels *kernels = CT_KERNELS_OF(ct_radius, job->pool->isa, f64);
    for (ptrdiff_t first = 0; first < rows.count; first += CT_LEAF) {
        ct_mask near =
            kernels->at_most(&(ct_radius_batch){.sums = distances + first}, 0, list->radius);
        CT_EACH_BIT(j, near & ct_first_bits(ct_min(CT_LEAF, rows.count - first))) {
            ct_offer_neighbor(&job->layout, list, rows.first + first + j, distances[first + j], 1);
        }
        ct_trim_if_due(&job->layout, list);
    }
}

static void scan_stripe(void *context, ptrdiff_t task, int worker) {
    const scan_job *job = context;
    const ct_space *queries = job->layout.space, *space = job->layout.others;
    ct_rows stripe = ct_slice(ct_range(0, space->n), task * job->stripe_rows, job->stripe_rows);
    ct_panel panel = job->panels ? job->panels[worker] : (ct_panel){.space = space};
    double *block = job->blocks + worker * QUERIES_AT_ONCE * job->panel_rows;
    for (ptrdiff_t first = 0; first < stripe.count; first += job->panel_rows) {
        ct_pack(&panel, ct_slice(stripe, first, job->panel_rows));
        for (ptrdiff_t q = 0; q < queries->n; q += QUERIES_AT_ONCE) {
            if (!ct_poll(job->pool, worker))
                return;
            ct_rows some_queries = ct_slice(ct_range(0, queries->n), q, QUERIES_AT_ONCE);
            ct_distances(queries, some_queries, &panel, block, job->panel_rows);
            for (ptrdiff_t i = 0; i < some_queries.count; i++)
                offer_rows(job, list_of(job, worker, q + i), panel.rows,
                           block + i * job->panel_rows);
        }
    }
    ct_advance(job->pool, stripe.count);
}

static void merge_lists(void *context, ptrdiff_t query, int worker) {
    const scan_job *job = context;
    const ct_list_layout *layout = &job->layout;
    ct_neighbor_list *merged = list_of(job, 0, query);
    for (int other = 1; other < job->pool->size; other++) {
        ct_neighbor_list *list = list_of(job, other, query);
        for (ptrdiff_t i = 0; i < list->count; i++)
            ct_offer_neighbor(layout, merged, ct_list_rows(layout, list)[i], list->uppers[i], 1);
    }
    ct_write_list(layout, merged, job->out.rows + query * layout->k,
                  job->out.distances ? job->out.distances + query * layout->k : NULL);
}

void ct_scan_k_nearest(ct_pool *pool, const ct_space *space, const ct_space *queries,
                       ct_neighbors out) {
    ct_arena arena = {0};
    ptrdiff_t n = space->n, m = queries->n;
    scan_job job = {pool, ct_list_layout_of(pool->isa, out.k, queries, space), .out = out};
    job.panel_rows = ct_min(
        ct_round_up(1 + (ptrdiff_t)(WORK_PER_PANEL / space->pair_work), CT_LEAF), MAX_PANEL_ROWS);
    job.stripe_rows = job.panel_rows * ct_ceil_div(n, STRIPES * job.panel_rows);
    if (m > 1 || !space->reads_unpacked)
        job.panels = ct_panels_new(&arena, space, job.panel_rows, pool->size);
    job.blocks = CT_ZEROS(&arena, double, (pool->size * QUERIES_AT_ONCE * job.panel_rows));
    job.lists = ct_allocate(&arena, pool->size * m, (size_t)job.layout.bytes);
    for (ptrdiff_t i = 0; job.lists && i < pool->size * m; i++)
        ct_start_list(&job.layout, ct_list_at(&job.layout, job.lists, i), i % m, DBL_MAX);
    ct_stage(pool, "neighbours", n);
    if (ct_allocated(pool, &arena) &&
        ct_parallel(pool, ct_ceil_div(n, job.stripe_rows),
                    (double)(m + 8) * (double)n * space->pair_work, scan_stripe, &job))
        ct_parallel(pool, m, 1000 * (double)m * (double)out.k, merge_lists, &job);
    ct_arena_free(&arena);
}
