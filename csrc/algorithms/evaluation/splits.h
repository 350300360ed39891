/* The loops over rows of a threshold tree, which tells clusters apart by one column at a time.
 *
 * Each column is sorted once. A node of the tree is one range of positions in every column, and
 * splitting it keeps each column in order, so a level of the tree costs O(nd). */
#pragma once

#include <stdint.h>

#include "base/thread_pool.h"

enum { CT_MAX_CATEGORIES = 5 }; /* listed in one split */

/* A cell of a sorted column. Only its order matters, so it does not keep its value. */
typedef struct {
    uint32_t row;
    uint32_t label : 30;
    uint32_t is_new : 1; /* its value differs from the one before */
    uint32_t is_gap : 1; /* gaps come last, as one value */
} ct_cell;

typedef struct {
    ct_cell *cells; /* d x n */
    ptrdiff_t n, d;
    const uint8_t *is_categorical; /* by column */
    ptrdiff_t k;                   /* labels are below it */
} ct_sorted_table;

typedef struct {
    double gain; /* 0 if no split helps */
    ptrdiff_t column;
    /* For numbers, the rows on each side of the threshold; the second may be a gap. For categories,
     * one row of each category that goes left. */
    ptrdiff_t rows[CT_MAX_CATEGORIES], n_rows;
    bool gaps_go_left; /* for numbers */
} ct_split;

/* The position after the last cell that has the value of the one at `start`. */
static inline ptrdiff_t ct_end_of_value(const ct_cell *cells, ptrdiff_t start, ptrdiff_t count) {
    while (++start < count && !cells[start].is_new) {
    }
    return start;
}

/* NaN is a gap. There are fewer than 2^30 rows. */
void ct_sort_column(ct_pool *pool, const double *values, const ptrdiff_t *labels, ptrdiff_t n,
                    ct_cell *cells);

/* The split of a node that most lowers Gini's impurity, with a slight preference for even sides.
 * A row counts for the weight of its label, and `totals` are the node's sums of those by label.
 * Integer weights keep the sums exact, so that ties go to the first column. */
ct_split ct_best_split(ct_pool *pool, const ct_sorted_table *table, ptrdiff_t first,
                       ptrdiff_t count, const double *weights, const double *totals);

/* Moves the rows that go left to the front of the node, in every column. */
void ct_split_node(ct_pool *pool, const ct_sorted_table *table, ptrdiff_t first, ptrdiff_t count,
                   const uint8_t *goes_left);

/* Fills d x k scores of how well each column separates each label from the rest. A score is the
 * greatest difference between the label's share and the others' share in a range of the column, or
 * in a list of its categories. For numbers it is the Kolmogorov-Smirnov statistic or, if greater,
 * Kuiper's with a correction for chance. `sizes` count each label's rows. Call it before any node
 * is split. */
void ct_separations(ct_pool *pool, const ct_sorted_table *table, const double *sizes, double *out);
