#include "base/quantile.h"

#include <math.h>

#include "base/arith.h"
#include "base/random.h"

enum { POLL_ITEMS = 1 << 16 };

/* Moves the items below `bound` to the front, without a branch. Returns their number. */
static ptrdiff_t partition(ct_weighted *items, ptrdiff_t n, double bound, double *weight) {
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; i < n; i++) {
        ct_weighted item = items[i];
        items[i] = items[count];
        items[count] = item;
        count += item.value < bound;
    }
    *weight = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        *weight += items[i].weight;
    return count;
}

double ct_quantile(ct_pool *pool, int worker, ct_weighted *items, ptrdiff_t n, double rank,
                   double *next) {
    ct_random random = {0};
    const ct_weighted *end = items + n;
    for (;;) {
        double pivot = *next = items[ct_random_below(&random, n)].value, less, equal;
        if (n > POLL_ITEMS && !ct_poll(pool, worker))
            return pivot;
        ptrdiff_t n_less = partition(items, n, pivot, &less);
        if (n_less && less >= rank) {
            n = n_less;
            continue;
        }
        ptrdiff_t n_equal =
            partition(items + n_less, n - n_less, nextafter(pivot, INFINITY), &equal);
        items += n_less + n_equal;
        n -= n_less + n_equal;
        rank -= less + equal;
        if (n && rank > 0)
            continue;
        if (rank >= 0 && items < end)
            for (*next = INFINITY; items < end; items++)
                *next = ct_lesser(*next, items->value);
        return pivot;
    }
}

double ct_trimming_cost(ct_pool *pool, const double *costs, const double *weights, ptrdiff_t n,
                        double trim) {
    ct_arena arena = {0};
    ct_weighted *items = CT_NEW(&arena, ct_weighted, n);
    double total = 0, cost = INFINITY, next;
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; items && i < n && ct_poll_every(pool, 0, i, POLL_ITEMS); i++) {
        items[count] = (ct_weighted){costs[i], weights ? weights[i] : 1};
        total += items[count].weight;
        count += items[count].weight > 0;
    }
    /* The factor 1 - 1e-13 absorbs rounding, so that a trim of 0.07 drops 7 rows of 100. */
    if (ct_allocated(pool, &arena) && count)
        cost = ct_quantile(pool, 0, items, count, total * (1 - trim) * (1 - 1e-13), &next);
    ct_arena_free(&arena);
    return cost;
}
