#include "spaces/matrix.h"

CT_INLINE void read_listed(const ct_matrix *matrix, ct_type type, ptrdiff_t row, ct_rows columns,
                           double *restrict out) {
    ptrdiff_t n = matrix->space.n;
    bool condensed = matrix->condensed;
    for (ptrdiff_t j = 0; j < columns.count; j++) {
        ptrdiff_t column = columns.index[j];
        ptrdiff_t at = condensed ? ct_condensed_index(n, ct_min(row, column), ct_max(row, column))
                                 : row * n + column;
        out[j] = row == column ? 0 : ct_read(matrix->values, type, at);
    }
}

/* Reads the part of a range of columns that is stored contiguously in the row itself. */
CT_INLINE void read_contiguous(const ct_matrix *matrix, ct_type type, ptrdiff_t row,
                               ct_rows columns, double *restrict out) {
    ptrdiff_t diagonal = row - columns.first,
              start = ct_matrix_row_start(matrix, row) + columns.first;
    const void *values = matrix->values;
    for (ptrdiff_t j = matrix->condensed ? ct_max(0, diagonal + 1) : 0; j < columns.count; j++)
        out[j] = ct_read(values, type, start + j);
    if (0 <= diagonal && diagonal < columns.count)
        out[diagonal] = 0;
}

/* Reads a condensed block's entries below the diagonal. It goes column by column, as consecutive
 * rows then share cache lines. */
CT_INLINE void read_below_diagonal(const ct_matrix *matrix, ct_type type, ct_rows rows,
                                   ct_rows columns, double *restrict out, ptrdiff_t stride) {
    enum { AHEAD = 16 };
    ptrdiff_t last_row = 0;
    for (ptrdiff_t i = 0; i < rows.count; i++)
        last_row = ct_max(last_row, ct_row(rows, i));
    ptrdiff_t count = ct_min(columns.count, last_row - columns.first);
    const char *values = matrix->values;
    for (ptrdiff_t j = 0; j < count; j++) {
        ptrdiff_t column = columns.first + j, start = ct_matrix_row_start(matrix, column);
        ptrdiff_t later = ct_matrix_row_start(matrix, columns.first + ct_min(j + AHEAD, count - 1));
        for (ptrdiff_t i = 0; i < rows.count; i++) {
            ptrdiff_t row = ct_row(rows, i);
            if (row <= column)
                continue;
            __builtin_prefetch(values + (later + row) * ct_type_size(type));
            out[i * stride + j] = ct_read(values, type, start + row);
        }
    }
}

CT_INLINE void read_block(const ct_matrix *matrix, ct_type type, ct_rows rows, ct_rows columns,
                          double *out, ptrdiff_t stride) {
    for (ptrdiff_t i = 0; i < rows.count; i++)
        if (columns.index)
            read_listed(matrix, type, ct_row(rows, i), columns, out + i * stride);
        else
            read_contiguous(matrix, type, ct_row(rows, i), columns, out + i * stride);
    if (matrix->condensed && !columns.index)
        read_below_diagonal(matrix, type, rows, columns, out, stride);
}

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    if (space->type == CT_FLOAT32)
        read_block((const ct_matrix *)space, CT_FLOAT32, rows, panel->rows, out, stride);
    else
        read_block((const ct_matrix *)space, CT_FLOAT64, rows, panel->rows, out, stride);
}

/* The row in place, or NULL if its diagonal entry is not exactly 0. */
static const double *stored_row(const ct_space *space, ptrdiff_t row) {
    const double *values = (const double *)((const ct_matrix *)space)->values + row * space->n;
    return values[row] == 0 ? values : NULL;
}

static const ct_space_methods methods = {.distances = distances};

void ct_matrix_init(ct_matrix *matrix, const void *values, ct_type type, ptrdiff_t n,
                    bool condensed) {
    *matrix = (ct_matrix){
        .space = {.methods = &methods,
                  .n = n,
                  .type = type,
                  .pair_work = 16,
                  .may_be_asymmetric = !condensed,
                  .rows_at_once = condensed ? 8 : 1,
                  .stored_row = !condensed && type == CT_FLOAT64 ? stored_row : NULL},
        .values = values,
        .condensed = condensed,
    };
}
