#include "algorithms/evaluation/splits.h"

#include <math.h>

#include "base/arith.h"
#include "base/sort.h"

enum { POLL_CELLS = 1 << 16 };

void ct_sort_column(ct_pool *pool, const double *values, const ptrdiff_t *labels, ptrdiff_t n,
                    ct_cell *cells) {
    const uint64_t gap = UINT64_MAX;
    ct_arena arena = {0};
    ct_keyed *items = CT_NEW(&arena, ct_keyed, n);
    /* The label travels with the row, which saves a random read after the sort. */
    if (ct_allocated(pool, &arena))
        for (ptrdiff_t i = 0; i < n && ct_poll_every(pool, 0, i + 1, POLL_CELLS); i++)
            items[i] =
                (ct_keyed){isnan(values[i]) ? gap : ct_key_of(values[i]), labels[i] << 32 | i};
    if (ct_ok(pool) && ct_sort(pool, items, n))
        for (ptrdiff_t i = 0; i < n && ct_poll_every(pool, 0, i + 1, POLL_CELLS); i++)
            cells[i] = (ct_cell){(uint32_t)items[i].index, (uint32_t)(items[i].index >> 32),
                                 i == 0 || items[i].key != items[i - 1].key, items[i].key == gap};
    ct_arena_free(&arena);
}

typedef struct {
    ct_pool *pool;
    const ct_sorted_table *table;
    ptrdiff_t first, count;
    const double *weights, *totals;
    double weight, squares; /* the sum of the totals, and of their squares */
    double *scratch;        /* `stride` for each worker */
    ptrdiff_t stride;
    ct_split *splits; /* by column */
} split_search;

/* A node in two parts. The squares are those of each label's weight on that side. */
typedef struct {
    double *left; /* by label */
    double left_weight, left_squares, right_squares;
} sides;

static sides all_on_the_right(const split_search *job, int worker) {
    double *left = job->scratch + worker * job->stride;
    memset(left, 0, (size_t)job->table->k * sizeof *left);
    return (sides){left, 0, 0, job->squares};
}

/* `direction` is 1 to the left, and -1 back. */
CT_INLINE void move(const split_search *job, sides *s, ct_cell cell, double direction) {
    double weight = direction * job->weights[cell.label], left = s->left[cell.label];
    s->left_squares += weight * (2 * left + weight);
    s->right_squares -= weight * (2 * (job->totals[cell.label] - left) - weight);
    s->left_weight += weight;
    s->left[cell.label] = left + weight;
}

static void move_all(const split_search *job, sides *s, const ct_cell *cells, ptrdiff_t start,
                     ptrdiff_t end, double direction) {
    for (ptrdiff_t i = start; i < end; i++)
        move(job, s, cells[i], direction);
}

/* Gini's gain is about the same for any split that cuts no cluster, so alone it would often peel
 * clusters off one by one, into long rules. So a balanced split gets a bonus of up to 25%. */
CT_INLINE double gain_of(const split_search *job, const sides *s) {
    double left = s->left_weight, right = job->weight - left, both = left * right;
    if (both <= 0)
        return 0;
    double purity = (s->left_squares * right + s->right_squares * left) / both;
    return (purity - job->squares / job->weight) * (1 + both / (job->weight * job->weight));
}

static void try_thresholds(const split_search *job, const ct_cell *cells, int worker,
                           ct_split *best) {
    ptrdiff_t n_present = job->count;
    while (n_present && cells[n_present - 1].is_gap)
        n_present--;
    for (int gaps_go_left = 0; gaps_go_left <= (n_present < job->count); gaps_go_left++) {
        sides s = all_on_the_right(job, worker);
        if (gaps_go_left)
            move_all(job, &s, cells, n_present, job->count, 1);
        ptrdiff_t end = ct_min(n_present, job->count - 1), found = -1;
        double most = best->gain;
        for (ptrdiff_t i = 0; i < end && ct_poll_every(job->pool, worker, i + 1, POLL_CELLS); i++) {
            move(job, &s, cells[i], 1);
            double gain = cells[i + 1].is_new ? gain_of(job, &s) : 0;
            if (gain > most) {
                most = gain;
                found = i;
            }
        }
        if (found >= 0)
            *best = (ct_split){
                most, best->column, {cells[found].row, cells[found + 1].row}, 2, gaps_go_left};
    }
}

static bool is_listed(const ct_split *split, ct_cell first_of_category) {
    for (ptrdiff_t i = 0; i < split->n_rows; i++)
        if (split->rows[i] == first_of_category.row)
            return true;
    return false;
}

/* Greedily adds to the left side the category that gains most, while any does. */
static void try_categories(const split_search *job, const ct_cell *cells, int worker,
                           ct_split *best) {
    sides s = all_on_the_right(job, worker);
    while (best->n_rows < CT_MAX_CATEGORIES && ct_poll(job->pool, worker)) {
        ptrdiff_t found = -1;
        for (ptrdiff_t start = 0, end; start < job->count; start = end) {
            end = ct_end_of_value(cells, start, job->count);
            if (is_listed(best, cells[start]))
                continue;
            move_all(job, &s, cells, start, end, 1);
            double gain = gain_of(job, &s);
            move_all(job, &s, cells, start, end, -1);
            if (gain > best->gain) {
                best->gain = gain;
                found = start;
            }
        }
        if (found < 0)
            return;
        move_all(job, &s, cells, found, ct_end_of_value(cells, found, job->count), 1);
        best->rows[best->n_rows++] = cells[found].row;
    }
}

static void search_column(void *context, ptrdiff_t column, int worker) {
    const split_search *job = context;
    const ct_cell *cells = job->table->cells + column * job->table->n + job->first;
    ct_split best = {.column = column};
    if (job->table->is_categorical[column])
        try_categories(job, cells, worker, &best);
    else
        try_thresholds(job, cells, worker, &best);
    job->splits[column] = best;
}

ct_split ct_best_split(ct_pool *pool, const ct_sorted_table *table, ptrdiff_t first,
                       ptrdiff_t count, const double *weights, const double *totals) {
    split_search job = {
        pool, table, first, count, weights, totals, .stride = ct_round_up(table->k, 16)};
    for (ptrdiff_t label = 0; label < table->k; label++) {
        job.weight += totals[label];
        job.squares += totals[label] * totals[label];
    }
    ct_arena arena = {0};
    job.scratch = CT_NEW(&arena, double, (pool->size * job.stride));
    job.splits = CT_NEW(&arena, ct_split, table->d);
    ct_split best = {0};
    if (ct_allocated(pool, &arena) &&
        ct_parallel(pool, table->d, 50.0 * (double)(count * table->d), search_column, &job))
        for (ptrdiff_t column = 0; column < table->d; column++)
            if (job.splits[column].gain > best.gain)
                best = job.splits[column];
    ct_arena_free(&arena);
    return best;
}

typedef struct {
    ct_pool *pool;
    const ct_sorted_table *table;
    ptrdiff_t first, count, n_tasks;
    const uint8_t *goes_left;
    ct_cell *scratch; /* `count` for each task */
} partition_job;

static void split_columns(void *context, ptrdiff_t task, int worker) {
    const partition_job *job = context;
    ct_cell *right = job->scratch + task * job->count;
    for (ptrdiff_t c = task; c < job->table->d && ct_poll(job->pool, worker); c += job->n_tasks) {
        ct_cell *cells = job->table->cells + c * job->table->n + job->first;
        ptrdiff_t n_left = 0, n_right = 0;
        /* Whether the value has changed since each side's last cell. */
        bool new_on_left = true, new_on_right = true;
        /* Each cell is written to both sides and counted on one, so that nothing branches. */
        for (ptrdiff_t i = 0; i < job->count && ct_poll_every(job->pool, worker, i + 1, POLL_CELLS);
             i++) {
            ct_cell cell = cells[i];
            bool is_left = job->goes_left[cell.row];
            new_on_left |= cell.is_new;
            new_on_right |= cell.is_new;
            cell.is_new = (is_left & new_on_left) | (!is_left & new_on_right);
            cells[n_left] = right[n_right] = cell;
            n_left += is_left;
            n_right += !is_left;
            new_on_left &= !is_left;
            new_on_right &= is_left;
        }
        memcpy(cells + n_left, right, (size_t)n_right * sizeof *right);
    }
}

void ct_split_node(ct_pool *pool, const ct_sorted_table *table, ptrdiff_t first, ptrdiff_t count,
                   const uint8_t *goes_left) {
    /* Columns are independent, so using one task for each thread changes no result. */
    partition_job job = {pool, table, first, count, ct_min(pool->size, table->d), goes_left, NULL};
    ct_arena arena = {0};
    job.scratch = CT_NEW(&arena, ct_cell, (job.n_tasks * count));
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, job.n_tasks, 20.0 * (double)(count * table->d), split_columns, &job);
    ct_arena_free(&arena);
}
