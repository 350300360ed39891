/* Distances between rows of float16 or int8, which are read in place and converted a few at a time.
 * They are those of a dense space of the same values in float64, bit for bit. */
#pragma once

#include "kernels/scan.h"
#include "spaces/dense.h"

/* Shorter rows save too little memory, and a dense space normalises them with other rounding. */
enum { CT_COMPACT_MIN_COLUMNS = 32, CT_COMPACT_MAX_COLUMNS = 4096 };

typedef struct {
    ct_space space;
    ct_points stored;
    ct_dense widened; /* the equivalent float64 space, without its values */
    const ct_scan_kernels *scans;
    bool subtracts_mean; /* CT_COSINE: each row is centred first, which gives the correlation */
} ct_compact;

/* It gives distances only to other compact spaces. So that float64 queries can be one, `stored` may
 * also be float64, if its squares stay in range. */
void ct_compact_init(ct_compact *compact, ct_isa isa, ct_points stored, ct_metric metric,
                     bool subtracts_mean);

/* NULL for any other kind of space. */
const ct_compact *ct_as_compact(const ct_space *space);

/* Writes the row as the dense space would hold it. */
void ct_decode_row(const ct_space *space, ptrdiff_t row, double *out);
