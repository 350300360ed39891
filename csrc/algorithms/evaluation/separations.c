/* How well each column separates each label from the rest. */
#include <math.h>

#include "algorithms/evaluation/splits.h"
#include "base/arith.h"

enum { POLL_CELLS = 1 << 16 };

/* One label's scan along a column. Its *lead* is the empirical distribution function of its rows,
 * less that of the other rows. */
typedef struct {
    double own_share, other_share; /* of one row */
    double passed, in_value;       /* its rows before the current value, and with that value */
    double min_lead, max_lead;
    double steps[CT_MAX_CATEGORIES]; /* the lead's greatest rises at one value, descending */
} label_scan;

typedef struct {
    ct_pool *pool;
    const ct_sorted_table *table;
    const double *sizes;
    label_scan *scans; /* k for each worker */
    double *out;
} separation_job;

static double lead_at(const label_scan *w, ptrdiff_t position) {
    return w->passed * w->own_share - ((double)position - w->passed) * w->other_share;
}

/* The lead falls wherever the label has no row, so its extremes are at the ends of such values. */
static void pass_value(label_scan *w, ptrdiff_t start, ptrdiff_t end, bool is_categorical) {
    double before = lead_at(w, start);
    w->passed += w->in_value;
    w->in_value = 0;
    double after = lead_at(w, end), step = after - before;
    w->min_lead = ct_lesser(w->min_lead, ct_lesser(before, after));
    w->max_lead = ct_greater(w->max_lead, ct_greater(before, after));
    for (int i = 0; is_categorical && i < CT_MAX_CATEGORIES; i++) {
        double lesser = ct_lesser(step, w->steps[i]);
        w->steps[i] = ct_greater(step, w->steps[i]);
        step = lesser;
    }
}

static void separate_column(void *context, ptrdiff_t column, int worker) {
    const separation_job *job = context;
    ptrdiff_t n = job->table->n, k = job->table->k;
    const ct_cell *cells = job->table->cells + column * n;
    bool is_categorical = job->table->is_categorical[column];
    label_scan *scans = job->scans + worker * k;
    for (ptrdiff_t label = 0; label < k; label++) {
        double own = job->sizes[label], others = (double)n - own;
        scans[label] = own && others ? (label_scan){.own_share = 1 / own, .other_share = 1 / others}
                                     : (label_scan){0};
    }
    for (ptrdiff_t start = 0, end, step = 0;
         start < n && ct_poll_every(job->pool, worker, ++step, POLL_CELLS); start = end) {
        end = ct_end_of_value(cells, start, n);
        for (ptrdiff_t i = start; i < end; i++)
            scans[cells[i].label].in_value++;
        for (ptrdiff_t i = start; i < end; i++)
            if (scans[cells[i].label].in_value)
                pass_value(&scans[cells[i].label], start, end, is_categorical);
    }
    for (ptrdiff_t label = 0; label < k; label++) {
        const label_scan *w = &scans[label];
        double listed = 0;
        for (int i = 0; i < CT_MAX_CATEGORIES; i++)
            listed += w->steps[i];
        double kolmogorov_smirnov = ct_greater(w->max_lead, -w->min_lead);
        double kuiper = w->max_lead - w->min_lead - sqrt(w->own_share + w->other_share) / 2;
        job->out[column * k + label] =
            is_categorical ? listed : ct_greater(kolmogorov_smirnov, kuiper);
    }
}

void ct_separations(ct_pool *pool, const ct_sorted_table *table, const double *sizes, double *out) {
    ct_arena arena = {0};
    label_scan *scans = CT_NEW(&arena, label_scan, (pool->size * table->k));
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, table->d, 50.0 * (double)(table->n * table->d), separate_column,
                    &(separation_job){pool, table, sizes, scans, out});
    ct_arena_free(&arena);
}
