#include "algorithms/kmeans/center_codes.h"

#include <string.h>

#include "base/sort.h"

enum { PANEL = CT_BYTE_BLOCK };

/* On short rows the bookkeeping for a row outweighs its products, unless there are many centres.
 * And encoding a row costs as much as scoring a few dozen centres in float32. */
bool ct_suits_screen(const ct_sample *sample, ptrdiff_t k, bool repeatedly) {
    ptrdiff_t d = sample->points.d;
    bool is_long = d >= 96 || (d >= 32 && k * d >= 40000);
    return !ct_is_sparse(sample) && !ct_is_absolute(sample) && is_long && d <= CT_BYTE_COLUMNS &&
           k >= (repeatedly ? 8 : 48);
}

ct_center_codes ct_center_codes_new(ct_arena *arena, ct_byte_screen screen, ct_points centers,
                                    ptrdiff_t capacity) {
    ptrdiff_t n_panels = ct_ceil_div(capacity, PANEL), n_slots = n_panels * PANEL;
    ct_center_codes codes = {
        .screen = screen,
        .centers = centers,
        .group_size = PANEL * ct_ceil_div(n_panels, CT_MAX_GROUPS),
        .order = CT_NEW(arena, int32_t, n_slots),
        .slot = CT_NEW(arena, int32_t, n_slots),
        .panels = ct_allocate(arena, n_panels, (size_t)screen.panel_bytes),
        .joining = CT_NEW(arena, float, n_slots),
        .leaving = CT_NEW(arena, float, n_slots),
    };
    for (int32_t s = 0; s < n_slots && !arena->failed; s++) {
        codes.order[s] = codes.slot[s] = s;
        codes.joining[s] = codes.leaving[s] = 1;
    }
    return codes;
}

typedef struct {
    const ct_center_codes *codes;
    const float *drifts;
    void *rows; /* a panel's worth for each worker */
} encoding_job;

static void encode_panel(void *context, ptrdiff_t p, int worker) {
    const encoding_job *job = context;
    const ct_center_codes *codes = job->codes;
    const ct_byte_screen *screen = &codes->screen;
    const int32_t *centers = codes->order + p * PANEL;
    ptrdiff_t count = ct_min(PANEL, codes->centers.n - p * PANEL);
    bool has_moved = !job->drifts;
    for (ptrdiff_t s = 0; s < count && !has_moved; s++)
        has_moved = job->drifts[centers[s]] > 0;
    if (!has_moved)
        return;
    const ct_byte_row *rows[PANEL];
    for (ptrdiff_t s = 0; s < count; s++) {
        ct_byte_row *row = ct_byte_row_at(screen, job->rows, worker * PANEL + s);
        ct_encode(screen, &codes->centers, centers[s], row);
        rows[s] = row;
    }
    ct_byte_panel *panel = ct_byte_panel_at(screen, codes->panels, p);
    screen->kernels->pack(screen, rows, count, panel);
    for (ptrdiff_t s = count; s < PANEL; s++) /* an empty slot is beyond every radius */
        panel->squares[s] = 0x1p126f, panel->errors[s] = 0;
}

void ct_encode_centers(ct_pool *pool, const ct_center_codes *codes, const float *drifts) {
    ct_arena arena = {0};
    encoding_job job = {codes, drifts,
                        ct_allocate(&arena, pool->size * PANEL, (size_t)codes->screen.row_bytes)};
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, ct_ceil_div(codes->centers.n, PANEL),
                    8.0 * (double)codes->centers.n * (double)codes->centers.d, encode_panel, &job);
    ct_arena_free(&arena);
}

/* Greedy: each group is the first ungrouped centre and the ungrouped ones nearest to it. */
void ct_group_centers(ct_pool *pool, const ct_center_codes *codes) {
    const ct_center_kernels *math = ct_center_kernels_for(pool->isa);
    const ct_points *centers = &codes->centers;
    ptrdiff_t k = centers->n, size = codes->group_size;
    ct_arena arena = {0};
    ct_keyed *left = CT_NEW(&arena, ct_keyed, k);
    for (ptrdiff_t j = 0; left && j < k; j++)
        left[j].index = j;
    for (ptrdiff_t first = 0; first + size < k && ct_allocated(pool, &arena); first += size) {
        const double *leader = ct_point(centers, left[first].index);
        for (ptrdiff_t s = first; s < k && ct_poll_every(pool, 0, s, 1024); s++)
            left[s].key =
                ct_key_of(math->cost(leader, ct_point(centers, left[s].index), centers->d, false));
        if (ct_ok(pool))
            ct_select(pool, 0, left + first, k - first, size);
    }
    for (int32_t s = 0; s < k && ct_allocated(pool, &arena); s++)
        codes->slot[codes->order[s] = (int32_t)left[s].index] = s;
    ct_arena_free(&arena);
}

ct_center_codes ct_center_codes_of(ct_pool *pool, ct_arena *arena, ct_points centers,
                                   const ct_center_codes *earlier, const float *drifts) {
    ptrdiff_t k = centers.n, d = centers.d;
    ct_byte_screen screen =
        earlier ? earlier->screen : ct_byte_screen_fit(pool, arena, &centers, ct_range(0, k), d);
    double *origin = earlier ? CT_NEW(arena, double, d) : NULL;
    ct_center_codes codes = ct_center_codes_new(arena, screen, centers, k);
    if (!ct_allocated(pool, arena))
        return codes;
    if (earlier) {
        codes.screen.origin = memcpy(origin, screen.origin, (size_t)d * sizeof *origin);
        memcpy(codes.panels, earlier->panels, (size_t)(ct_ceil_div(k, PANEL) * screen.panel_bytes));
    }
    ct_encode_centers(pool, &codes, earlier ? drifts : NULL);
    return codes;
}
