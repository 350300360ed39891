#include "spaces/compact.h"

enum { BUFFER_VALUES = 2 * CT_COMPACT_MAX_COLUMNS, TILE_ROWS = 6 };

void ct_decode_row(const ct_space *space, ptrdiff_t row, double *out) {
    const ct_compact *compact = (const ct_compact *)space;
    const ct_points *stored = &compact->stored;
    if (ct_is_compact(stored->type))
        compact->scans->widen(ct_point(stored, row), stored->type, stored->d, out);
    else
        memcpy(out, ct_point(stored, row), (size_t)stored->d * sizeof *out);
    if (compact->widened.metric == CT_COSINE)
        compact->scans->unit_row(out, stored->d, compact->subtracts_mean, out);
}

static ct_points decode(const ct_space *space, ct_rows rows, double *buffer) {
    ptrdiff_t d = ((const ct_compact *)space)->stored.d;
    for (ptrdiff_t i = 0; i < rows.count; i++)
        ct_decode_row(space, ct_row(rows, i), buffer + i * d);
    return (ct_points){buffer, rows.count, d, CT_FLOAT64};
}

static bool is_zero_row(const ct_space *space, ptrdiff_t row) {
    const ct_compact *compact = (const ct_compact *)space;
    double constant = compact->subtracts_mean ? ct_any_coordinate(&compact->stored, row, 0) : 0;
    for (ptrdiff_t c = 0; c < compact->stored.d; c++)
        if (ct_any_coordinate(&compact->stored, row, c) != constant)
            return false;
    return true;
}

/* A panel holds the packed rows, and after them scratch space to decode one strip. */
static ptrdiff_t panel_bytes(const ct_space *space, ptrdiff_t count) {
    return ct_packed_bytes(&((const ct_compact *)space)->widened.points, count + CT_PANEL_STRIP);
}

static void pack(const ct_space *space, ct_rows rows, void *packed) {
    const ct_dense *widened = &((const ct_compact *)space)->widened;
    double *scratch = (double *)((char *)packed + ct_packed_bytes(&widened->points, rows.count));
    for (ptrdiff_t first = 0; first < rows.count; first += CT_PANEL_STRIP) {
        ct_points strip = decode(space, ct_slice(rows, first, CT_PANEL_STRIP), scratch);
        widened->tiles->pack(&strip, ct_range(0, strip.n), (double *)packed + first * strip.d);
    }
}

static void against_packed(const ct_compact *x, ct_rows rows, const ct_panel *panel, double *buffer,
                           double *out, ptrdiff_t stride) {
    ptrdiff_t at_once = ct_min(BUFFER_VALUES / x->stored.d, TILE_ROWS);
    for (ptrdiff_t i = 0; i < rows.count; i += at_once) {
        ct_points some = decode(&x->space, ct_slice(rows, i, at_once), buffer);
        x->widened.tiles->distances(x->widened.metric, &some, ct_range(0, some.n), panel->packed,
                                    panel->rows.count, out + i * stride, stride);
    }
}

static void against_unpacked(const ct_compact *x, ptrdiff_t row, const ct_space *other,
                             ct_rows others, double *buffer, double *out) {
    ptrdiff_t d = x->stored.d, at_once = ct_min(BUFFER_VALUES / d - 1, 8);
    ct_points own = decode(&x->space, ct_range(row, 1), buffer);
    for (ptrdiff_t j = 0; j < others.count; j += at_once) {
        ct_points some = decode(other, ct_slice(others, j, at_once), buffer + d);
        x->widened.unpacked->distances(x->widened.metric, &own, ct_range(0, 1), &some,
                                       ct_range(0, some.n), out + j, some.n);
    }
}

/* As in a dense space, a zero row is at a cosine distance of 1 from any non-zero row. */
static void correct_zero_rows(const ct_space *space, ct_rows rows, const ct_panel *panel,
                              double *out, ptrdiff_t stride) {
    bool any = false;
    for (ptrdiff_t j = 0; j < panel->rows.count; j++)
        any |= is_zero_row(panel->space, ct_row(panel->rows, j));
    for (ptrdiff_t i = 0; i < rows.count; i++) {
        bool is_zero = is_zero_row(space, ct_row(rows, i));
        for (ptrdiff_t j = 0; (any || is_zero) && j < panel->rows.count; j++)
            if (is_zero != is_zero_row(panel->space, ct_row(panel->rows, j)))
                out[i * stride + j] = 1;
    }
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_compact *x = (const ct_compact *)space;
    double buffer[BUFFER_VALUES];
    if (panel->packed)
        against_packed(x, rows, panel, buffer, out, stride);
    else
        for (ptrdiff_t i = 0; i < rows.count; i++)
            against_unpacked(x, ct_row(rows, i), panel->space, panel->rows, buffer,
                             out + i * stride);
    if (x->widened.metric == CT_COSINE)
        correct_zero_rows(space, rows, panel, out, stride);
}

/* Consecutive pairs that share their first row decode it once. */
static void pair_distances(const ct_space *space, const ptrdiff_t *rows, const ct_space *other,
                           const ptrdiff_t *others, ptrdiff_t count, double *out) {
    for (ptrdiff_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end] == rows[first])
            end++;
        distances(space, ct_range(rows[first], 1),
                  &(ct_panel){other, ct_listed(others + first, end - first), NULL}, out + first, 0);
    }
}

static const ct_space_methods methods = {panel_bytes, pack, distances};

void ct_compact_init(ct_compact *compact, ct_isa isa, ct_points stored, ct_metric metric,
                     bool subtracts_mean) {
    *compact = (ct_compact){.stored = stored,
                            .scans = CT_KERNELS(ct_scans, isa, CT_FLOAT64),
                            .subtracts_mean = subtracts_mean};
    ct_dense_init(&compact->widened, isa, (ct_points){NULL, stored.n, stored.d, CT_FLOAT64}, metric,
                  NULL, false);
    compact->space = compact->widened.space;
    compact->space.methods = &methods;
    compact->space.is_irregular = metric == CT_COSINE ? is_zero_row : NULL;
    compact->space.pair_distances = pair_distances;
}

const ct_compact *ct_as_compact(const ct_space *space) {
    return space->methods == &methods ? (const ct_compact *)space : NULL;
}
