#include "algorithms/kmeans/descend.h"

#include <string.h>

/* Keeps the rows of side 0 in front, both sides in their order, and counts them. Uses up `sides`.
 */
static ptrdiff_t part(ptrdiff_t *rows, ptrdiff_t *sides, ptrdiff_t count) {
    ptrdiff_t n_first = 0, n_second = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        ptrdiff_t row = rows[i], side = sides[i];
        rows[n_first] = sides[n_second] = row;
        n_first += 1 - side, n_second += side;
    }
    memcpy(rows + n_first, sides, (size_t)n_second * sizeof *rows);
    return n_first;
}

void ct_descend(ct_pool *pool, const ct_sample *sample, const ptrdiff_t *parents,
                const double *halves, ptrdiff_t n_splits, ptrdiff_t *labels) {
    ptrdiff_t n = sample->rows.count;
    ct_arena arena = {0};
    ptrdiff_t *order = CT_NEW(&arena, ptrdiff_t, n);
    ct_rows *spans = CT_ZEROS(&arena, ct_rows, n_splits + 1); /* of `order`, by cluster */
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t i = 0; i < n; i++)
            order[i] = i;
        spans[0] = ct_range(0, n);
    }
    ct_sample members = *sample;
    for (ptrdiff_t s = 0; s < n_splits && ct_ok(pool); s++) {
        ct_rows *span = &spans[parents[s]];
        ct_advance(pool, n - span->count); /* ct_label counts the others */
        if (!span->count)
            continue;
        members.rows = ct_listed(order + span->first, span->count);
        ct_label(pool, &members, halves + 2 * s * sample->points.d, 2, labels);
        ptrdiff_t staying = ct_ok(pool) ? part(order + span->first, labels, span->count) : 0;
        spans[s + 1] = ct_slice(*span, staying, n);
        span->count = staying;
    }
    for (ptrdiff_t j = 0; j <= n_splits && ct_ok(pool); j++)
        for (ptrdiff_t i = 0; i < spans[j].count; i++)
            labels[order[spans[j].first + i]] = j;
    ct_arena_free(&arena);
}
