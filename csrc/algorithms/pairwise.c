#include "algorithms/pairwise.h"

#include <string.h>

#include "base/arith.h"

enum {
    FEW_ROWS = 8, /* fewer do not fill a panel, and are not worth packing */
    MANY_ROWS = 2048,
    COLUMN_BLOCKS = 64,
    GROUP_BYTES = 16 << 20, /* the most that is packed at once */
};

typedef enum { SQUARE, CONDENSED, TRANSPOSED } output_layout;

/* The columns are taken a group of panels at a time. Each task fills a block of rows, so that no
 * two threads fault in the same page of the output. */
typedef struct {
    ct_pool *pool;
    const ct_space *x, *y;
    output_layout layout;
    void *out;
    ct_rows columns;
    ct_panel *panels;
    ptrdiff_t n_panels, panel_rows, block_rows, block_columns, step_rows;
    double *buffers;
} pairwise_job;

static void pack_panel(void *context, ptrdiff_t p, int worker) {
    pairwise_job *job = context;
    ct_pack(&job->panels[p], ct_slice(job->columns, p * job->panel_rows, job->panel_rows));
}

static void store_row(const pairwise_job *job, ptrdiff_t row, ct_rows columns,
                      const double *distances) {
    ptrdiff_t n = job->y->n,
              skip = job->layout == CONDENSED ? ct_max(0, row + 1 - columns.first) : 0;
    if (skip >= columns.count)
        return;
    ptrdiff_t first = columns.first + skip, count = columns.count - skip;
    ptrdiff_t at = job->layout == CONDENSED ? ct_condensed_index(n, row, first) : row * n + first;
    if (job->layout == TRANSPOSED)
        for (ptrdiff_t j = 0; j < count; j++)
            ct_write(job->out, job->x->type, (first + j) * job->x->n + row, distances[j]);
    else if (job->x->type == CT_FLOAT64)
        memcpy((double *)job->out + at, distances + skip, (size_t)count * sizeof(double));
    else
        for (ptrdiff_t j = 0; j < count; j++)
            ((float *)job->out)[at + j] = (float)distances[skip + j];
}

/* For a user's function, which is slow: computes only the pairs above the diagonal. */
static void fill_triangle(const pairwise_job *job, ct_rows rows, ct_panel panel, double *buffer) {
    ct_rows columns = panel.rows;
    ptrdiff_t end = ct_min(rows.first + rows.count, columns.first + columns.count - 1);
    for (ptrdiff_t row = rows.first; row < end; row++) {
        panel.rows = ct_slice(columns, ct_max(0, row + 1 - columns.first), columns.count);
        ct_distances(job->x, ct_range(row, 1), &panel, buffer, columns.count);
        store_row(job, row, panel.rows, buffer);
    }
}

static void fill_step(const pairwise_job *job, ct_rows rows, const ct_panel *panel,
                      double *buffer) {
    ct_rows columns = panel->rows;
    if (job->layout == SQUARE && job->x->type == CT_FLOAT64) {
        double *corner = (double *)job->out + rows.first * job->y->n + columns.first;
        ct_distances(job->x, rows, panel, corner, job->y->n);
    } else if (job->layout == CONDENSED && !job->y->methods->pack && job->y->pair_work > 1e4) {
        fill_triangle(job, rows, *panel, buffer);
    } else if (job->layout != CONDENSED || rows.first + 1 < columns.first + columns.count) {
        ct_distances(job->x, rows, panel, buffer, columns.count);
        for (ptrdiff_t i = 0; i < rows.count; i++)
            store_row(job, rows.first + i, columns, buffer + i * columns.count);
    }
}

static void fill_block(const pairwise_job *job, ct_rows rows, const ct_panel *panel, int worker) {
    double *buffer = job->buffers + worker * job->step_rows * job->panel_rows;
    bool slow = (double)job->panel_rows * job->x->pair_work > 1e5;
    for (ptrdiff_t i = 0; i < rows.count && (!slow || ct_poll(job->pool, worker));
         i += job->step_rows)
        fill_step(job, ct_slice(rows, i, job->step_rows), panel, buffer);
}

static void fill_row_block(void *context, ptrdiff_t task, int worker) {
    pairwise_job *job = context;
    ct_rows rows = ct_slice(ct_range(0, job->x->n), task * job->block_rows, job->block_rows);
    for (ptrdiff_t p = 0; p < job->n_panels && ct_poll(job->pool, worker); p++) {
        fill_block(job, rows, &job->panels[p], worker);
        ct_advance(job->pool, rows.count * job->panels[p].rows.count);
    }
}

static void fill_by_row_blocks(pairwise_job *job, ct_arena *arena) {
    const ct_space *y = job->y;
    ptrdiff_t panel_bytes = y->methods->pack ? y->methods->panel_bytes(y, job->panel_rows) : 0;
    ptrdiff_t max_panels =
        ct_clamp(GROUP_BYTES / (panel_bytes + 1), 1, ct_ceil_div(y->n, job->panel_rows));
    ptrdiff_t group_rows = max_panels * job->panel_rows;
    job->panels = ct_panels_new(arena, y, job->panel_rows, max_panels);
    for (ptrdiff_t first = 0; first < y->n && ct_allocated(job->pool, arena); first += group_rows) {
        job->columns = ct_slice(ct_range(0, y->n), first, group_rows);
        job->n_panels = ct_ceil_div(job->columns.count, job->panel_rows);
        double row_work = (double)job->columns.count * y->pair_work;
        ct_parallel(job->pool, job->n_panels, 8 * row_work, pack_panel, job);
        ct_parallel(job->pool, ct_ceil_div(job->x->n, job->block_rows),
                    (double)job->x->n * row_work, fill_row_block, job);
    }
}

static void fill_column_block(void *context, ptrdiff_t task, int worker) {
    pairwise_job *job = context;
    ct_rows columns =
        ct_slice(ct_range(0, job->y->n), task * job->block_columns, job->block_columns);
    ct_panel panel = job->panels ? job->panels[worker] : (ct_panel){.space = job->y};
    for (ptrdiff_t j = 0; j < columns.count && ct_poll(job->pool, worker); j += job->panel_rows) {
        ct_pack(&panel, ct_slice(columns, j, job->panel_rows));
        fill_block(job, ct_range(0, job->x->n), &panel, worker);
    }
    ct_advance(job->pool, job->x->n * columns.count);
}

/* If the rows make only one block, tasks take blocks of columns. Each panel is then read once, so a
 * worker packs it and uses it while it is in the cache. */
static void fill_by_column_blocks(pairwise_job *job, ct_arena *arena) {
    const ct_space *y = job->y;
    if (job->x->n > 1 || !y->reads_unpacked)
        job->panels = ct_panels_new(arena, y, job->panel_rows, job->pool->size);
    job->block_columns = job->panel_rows * ct_ceil_div(y->n, COLUMN_BLOCKS * job->panel_rows);
    if (y->n && ct_allocated(job->pool, arena))
        ct_parallel(job->pool, ct_ceil_div(y->n, job->block_columns),
                    (double)(job->x->n + 8) * y->n * y->pair_work, fill_column_block, job);
}

static void choose_blocks(pairwise_job *job) {
    const ct_space *x = job->x, *y = job->y;
    job->step_rows = 12; /* so that the buffer stays in the cache */
    job->block_rows = ct_block_side(x) * ct_max(1, 1024 / ct_max(y->n, 1));
    job->panel_rows = ct_block_side(y);
    bool are_long = y->pair_work > 1024; /* even a few such rows must make several tasks */
    if (y->prefers_long_panels) {
        job->panel_rows = ct_clamp(are_long ? y->n / 6 : y->n, FEW_ROWS, 8 * job->panel_rows);
    } else if (are_long) {
        job->block_rows = ct_clamp(x->n / 48 * 6, 24, 48);
        job->panel_rows = ct_clamp(y->n / 64 * 16, 16, 48);
        job->step_rows =
            y->pair_work < 1e5 ? job->block_rows : 12; /* each step rereads the panel */
    } else if (x->n < FEW_ROWS) {
        job->panel_rows = 64 * ct_clamp((ptrdiff_t)(128 / (y->pair_work + 1)), 1, 8);
    } else if (ct_min(x->n, y->n) >= MANY_ROWS && y->pair_work > 64) {
        /* For a large output, short blocks and longer panels take up to 15% less time. */
        job->block_rows = 48;
        job->panel_rows = ct_round_up(job->panel_rows, 64);
    }
    job->panel_rows = ct_clamp(y->n, 1, job->panel_rows);
}

static void fill_all(ct_pool *pool, const ct_space *x, const ct_space *y, output_layout layout,
                     void *out) {
    pairwise_job job = {.pool = pool, .x = x, .y = y, .layout = layout, .out = out};
    choose_blocks(&job);
    ct_arena arena = {0};
    job.buffers = CT_NEW(&arena, double, pool->size *job.step_rows *job.panel_rows);
    ct_stage(pool, "distances", x->n * y->n);
    (x->n > job.block_rows ? fill_by_row_blocks : fill_by_column_blocks)(&job, &arena);
    ct_arena_free(&arena);
}

void ct_pdist(ct_pool *pool, const ct_space *space, void *out) {
    fill_all(pool, space, space, CONDENSED, out);
}

/* Tiles are fastest with the larger side in the panel, and an inverted index with the smaller. */
static bool is_faster_transposed(const ct_space *x, const ct_space *y) {
    if (!x->methods->distances || !y->methods->distances)
        return !x->methods->distances;
    if (y->prefers_long_panels)
        return x->n < FEW_ROWS && y->n > x->n;
    return y->methods->pack && y->n < FEW_ROWS && x->n > y->n;
}

void ct_cdist(ct_pool *pool, const ct_space *x, const ct_space *y, void *out) {
    if (is_faster_transposed(x, y))
        fill_all(pool, y, x, x->n == 1 || y->n == 1 ? SQUARE : TRANSPOSED, out);
    else
        fill_all(pool, x, y, SQUARE, out);
}
