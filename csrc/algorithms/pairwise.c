#include "algorithms/pairwise.h"

#include <string.h>

#include "base/arith.h"

enum {
    STEP_ROWS = 12,         /* at a time, so that the buffer stays in the cache */
    GROUP_BYTES = 16 << 20, /* the most that is packed at once */
};

/* The columns are taken a group of panels at a time. Each task fills a band of rows, so that it
 * has fresh pages of the output to itself. */
typedef struct {
    ct_team *team;
    const ct_space *x, *y;
    bool condensed;
    void *out;
    ct_rows columns;
    ct_panel *panels;
    ptrdiff_t n_panels, panel_rows, band_rows;
    double *buffers;
} pairwise;

static void pack_panel(void *context, ptrdiff_t p, int worker) {
    pairwise *job = context;
    ct_pack(&job->panels[p], ct_slice(job->columns, p * job->panel_rows, job->panel_rows));
}

static void store(const pairwise *job, ptrdiff_t row, ct_rows columns, const double *distances) {
    ptrdiff_t n = job->y->n, skip = job->condensed ? ct_max(0, row + 1 - columns.first) : 0;
    if (skip >= columns.count)
        return;
    ptrdiff_t first = columns.first + skip, count = columns.count - skip;
    ptrdiff_t at = job->condensed ? ct_condensed_index(n, row, first) : row * n + first;
    if (job->x->type == CT_FLOAT64)
        memcpy((double *)job->out + at, distances + skip, (size_t)count * sizeof(double));
    else
        for (ptrdiff_t j = 0; j < count; j++)
            ((float *)job->out)[at + j] = (float)distances[skip + j];
}

static void fill(const pairwise *job, ct_rows rows, const ct_panel *panel, double *buffer) {
    ct_rows columns = panel->rows;
    if (!job->condensed && job->x->type == CT_FLOAT64) {
        double *corner = (double *)job->out + rows.first * job->y->n + columns.first;
        ct_distances(job->x, rows, panel, corner, job->y->n);
    } else if (!job->condensed || rows.first + 1 < columns.first + columns.count) {
        ct_distances(job->x, rows, panel, buffer, columns.count);
        for (ptrdiff_t i = 0; i < rows.count; i++)
            store(job, rows.first + i, columns, buffer + i * columns.count);
    }
}

static void fill_band(void *context, ptrdiff_t task, int worker) {
    pairwise *job = context;
    ct_rows band = ct_slice(ct_range(0, job->x->n), task * job->band_rows, job->band_rows);
    double *buffer = job->buffers + worker * STEP_ROWS * job->panel_rows;
    bool slow = (double)job->panel_rows * job->x->pair_work > 1e5;
    for (ptrdiff_t p = 0; p < job->n_panels && ct_poll(job->team, worker); p++)
        for (ptrdiff_t i = 0; i < band.count && (!slow || ct_poll(job->team, worker));
             i += STEP_ROWS)
            fill(job, ct_slice(band, i, STEP_ROWS), &job->panels[p], buffer);
    ct_advance(job->team, band.count * job->columns.count);
}

static void fill_all(ct_team *team, const ct_space *x, const ct_space *y, bool condensed,
                     void *out) {
    pairwise job = {.team = team, .x = x, .y = y, .condensed = condensed, .out = out};
    job.panel_rows = ct_min(ct_block_side(y) * (y->likes_long_panels ? 8 : 1), ct_max(y->n, 1));
    job.band_rows = ct_block_side(x) * ct_max(1, 1024 / ct_max(y->n, 1));
    ptrdiff_t panel_bytes = y->methods->pack ? y->methods->panel_bytes(y, job.panel_rows) : 0;
    /* Few rows would read each panel too seldom to pay for fresh memory. */
    ptrdiff_t group_bytes = x->n > job.band_rows ? GROUP_BYTES : GROUP_BYTES / 32;
    ptrdiff_t most_panels =
        ct_clamp(group_bytes / (panel_bytes + 1), 1, ct_ceil_div(y->n, job.panel_rows));
    ptrdiff_t group_rows = most_panels * job.panel_rows;

    ct_arena arena = {0};
    job.panels = ct_panels_new(&arena, y, job.panel_rows, most_panels);
    job.buffers = CT_NEW(&arena, double, team->size * STEP_ROWS * job.panel_rows);
    ct_stage(team, "distances", x->n * y->n);
    for (ptrdiff_t first = 0; first < y->n && ct_allocated(team, &arena); first += group_rows) {
        job.columns = ct_slice(ct_range(0, y->n), first, group_rows);
        job.n_panels = ct_ceil_div(job.columns.count, job.panel_rows);
        double row_work = (double)job.columns.count * y->pair_work;
        ct_parallel(team, job.n_panels, 8 * row_work, pack_panel, &job);
        ct_parallel(team, ct_ceil_div(x->n, job.band_rows), (double)x->n * row_work, fill_band,
                    &job);
    }
    ct_arena_free(&arena);
}

void ct_pdist(ct_team *team, const ct_space *space, void *out) {
    fill_all(team, space, space, true, out);
}

void ct_cdist(ct_team *team, const ct_space *x, const ct_space *y, void *out) {
    fill_all(team, x, y, false, out);
}
