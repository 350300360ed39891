/* The search for a better optimum on small tables: the callbacks by which random swap and
 * Hartigan's method work on k-prototypes. */
#include <math.h>
#include <string.h>

#include "algorithms/local_search/hartigan.h"
#include "algorithms/local_search/random_swap.h"
#include "algorithms/prototypes/prototypes.h"

/* Sums are of differences from `overall`, the prototype of the whole table, so they stay valid
 * while the prototypes move. */
typedef struct {
    ct_pool *pool;
    const ct_prototype_problem *problem;
    const double *overall;
    ct_hartigan hartigan;
    ct_panel all_rows;
    double *totals;
} table;

static double *totals_of(const table *t, ptrdiff_t j) {
    return t->totals + j * ct_totals_width(&t->problem->layout);
}

static void find_costs(void *context, const double *prototypes, double *costs) {
    const table *t = context;
    ct_mixed space = ct_prototype_space(t->pool, t->problem->rows, prototypes, t->hartigan.k);
    ct_distances(&space.space, ct_range(0, t->hartigan.k), &t->all_rows, costs, t->hartigan.n);
}

static void clear(void *context) {
    const table *t = context;
    memset(t->totals, 0, (size_t)(totals_of(t, t->hartigan.k) - t->totals) * sizeof(double));
}

static void add(void *context, ptrdiff_t row, ptrdiff_t j, double weight) {
    const table *t = context;
    totals_of(t, j)[CT_TOTAL_WEIGHT] += weight;
    ct_add_to_totals(&t->problem->layout, ct_point(&t->problem->rows->points, row), t->overall,
                     weight, totals_of(t, j));
}

static double update_center(void *context, ptrdiff_t j, double *prototype) {
    const table *t = context;
    ct_totals_layout one = t->problem->layout;
    one.k = 1;
    if (totals_of(t, j)[CT_TOTAL_WEIGHT] > 0)
        ct_move_prototypes(&one, totals_of(t, j),
                           memcpy(prototype, t->overall, (size_t)one.d * sizeof *prototype));
    return totals_of(t, j)[CT_TOTAL_WEIGHT];
}

/* The change in a column's mismatches when `weight` is added to category `code`. The mismatches are
 * the column's total weight minus that of its mode. */
static double change_in_mismatches(const double *levels, ptrdiff_t count, ptrdiff_t code,
                                   double weight) {
    double others = 0;
    for (ptrdiff_t level = 0; level < count; level++)
        others = level == code ? others : ct_greater(others, levels[level]);
    return weight - (ct_greater(others, levels[code] + weight) - ct_greater(others, levels[code]));
}

static double cost_change(void *context, ptrdiff_t row, ptrdiff_t j, double weight,
                          const double *prototype, double mass) {
    const table *t = context;
    const ct_totals_layout *layout = &t->problem->layout;
    const double *x = ct_point(&t->problem->rows->points, row);
    double total = 0;
    for (ptrdiff_t c = 0; c < layout->d; c++) {
        const double *entries = totals_of(t, j) + layout->offsets[c];
        double difference = x[c] - prototype[c], term = 0;
        if (ct_is_category(layout, c, x[c]))
            term = change_in_mismatches(entries, layout->offsets[c + 1] - layout->offsets[c],
                                        (ptrdiff_t)x[c], weight);
        else if (layout->kinds[c] == CT_NUMERIC && !isnan(difference) &&
                 ct_can_leave(entries[1], -weight))
            term = weight * difference * difference * entries[1] / (entries[1] + weight);
        total += t->problem->rows->columns.weights[c] * term;
    }
    return total;
}

static const ct_cluster_methods METHODS = {find_costs, clear, add, update_center, cost_change};

static void copy_row(void *context, ptrdiff_t row, void *prototype) {
    const table *t = context;
    memcpy(prototype, t->overall, (size_t)t->hartigan.d * sizeof(double));
    ct_copy_present_values(t->problem->rows, row, prototype);
}

static double descend(void *context, void *prototypes, double *work) {
    return ct_hartigan_descend(&((const table *)context)->hartigan, prototypes, work);
}

bool ct_refine_prototypes(ct_pool *pool, const ct_prototype_problem *problem, const double *overall,
                          ct_random *random, double *prototypes, double cost) {
    const double effort = 2; /* still quicker than reading the data frame */
    const ct_space *space = &problem->rows->space;
    ptrdiff_t n = space->n, k = problem->layout.k, d = problem->layout.d;
    double pass_work = (double)n * ((double)k * (space->pair_work / 4 + 2) + 3.0 * d + 10) +
                       (double)(k * ct_totals_width(&problem->layout));
    if (k == 1 || !ct_can_afford_search(pass_work, effort))
        return false;
    ct_arena arena = {0};
    table t = {pool,
               problem,
               overall,
               {&METHODS, &t, n, k, d, problem->weights, .pass_work = pass_work},
               ct_panel_new(&arena, space, n),
               CT_NEW(&arena, double, (k * ct_totals_width(&problem->layout)))};
    ct_hartigan_init(&t.hartigan, &arena);
    bool lowered = false;
    if (ct_allocated(pool, &arena)) {
        ct_pack(&t.all_rows, ct_range(0, n));
        ct_swap_problem swaps = {n,  k,        problem->weights, (size_t)d * sizeof(double),
                                 &t, copy_row, descend};
        lowered = ct_random_swap(pool, &swaps, effort, random, prototypes, cost);
    }
    ct_arena_free(&arena);
    return lowered;
}
