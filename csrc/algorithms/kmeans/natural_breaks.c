/* Clusters are runs of the sorted values, and the cost of runs has the Monge property. So the least
 * cost is convex in k, and some penalty for each cluster makes k the best number (Aggarwal,
 * Schieber and Tokuyama, 1994). One pass finds the best partition under a penalty, whatever k is,
 * and a few passes find the penalty.
 *
 * Costs are built from positive terms alone. Differences of prefix sums would be quicker to write,
 * but an offset, an outlier or a heavy row would leave them without a correct digit. */
#include "algorithms/kmeans/natural_breaks.h"

#include "base/sort.h"

enum { BINS_PER_CLUSTER = 64 };

/* Distinct rising values. Position p is the place between values p - 1 and p. */
typedef struct {
    double *values, *weights;
    ptrdiff_t n;
} column;

/* A run that grows away from an origin, with its mean's distances from there and from its end. */
typedef struct {
    double weight, cost, from_origin, from_end;
} run;

/* A run between a position and the *pivot*, the last position whose best partition is known. */
typedef struct {
    double cost, from_pivot, inverse_weight;
} half;

typedef struct {
    ptrdiff_t k, *breaks; /* k + 1 positions, from 0 to n */
    double cost, penalty; /* the penalty under which it is the best */
} partition;

typedef struct {
    ct_pool *pool;
    column x;
    double penalty;
    double *best;        /* by position: the least cost, with penalties, of the values before it */
    ptrdiff_t *previous; /* the break before it, on the way to that cost */
    half *halves;        /* up to the pivot, their costs include `best` */
    partition fewer, more, trial;
} solver;

static inline void extend(run *r, double step, double weight) {
    double distance = r->from_end + step, total = r->weight + weight, share = weight / total;
    r->cost += distance * distance * (r->weight * share);
    r->from_origin += distance * share;
    r->from_end = distance * (r->weight / total);
    r->weight = total;
}

/* Takes in value i, for a run that starts at value `origin` and grows upwards, or downwards. */
static inline void extend_up(run *r, const column *x, ptrdiff_t origin, ptrdiff_t i) {
    extend(r, x->values[i] - x->values[i - (i > origin)], x->weights[i]);
}

static inline void extend_down(run *r, const column *x, ptrdiff_t origin, ptrdiff_t i) {
    extend(r, x->values[i + (i < origin)] - x->values[i], x->weights[i]);
}

static run run_between(const solver *s, ptrdiff_t first, ptrdiff_t end) {
    run r = {0};
    for (ptrdiff_t i = first; i < end && ct_poll_rarely(s->pool, i); i++)
        extend_up(&r, &s->x, first, i);
    return r;
}

/* Finds the best last break for `end` among low..high, where high <= pivot < end. */
static inline ptrdiff_t choose_break(const solver *s, ptrdiff_t end, ptrdiff_t low,
                                     ptrdiff_t high) {
    const half *halves = s->halves, right = halves[end];
    double least = INFINITY;
    ptrdiff_t chosen = low;
    for (ptrdiff_t i = low; i <= high; i++) {
        double distance = halves[i].from_pivot + right.from_pivot;
        double cost = halves[i].cost +
                      distance * distance / (halves[i].inverse_weight + right.inverse_weight);
        chosen = cost < least ? i : chosen;
        least = ct_lesser(cost, least);
    }
    s->best[end] = least + right.cost + s->penalty;
    return s->previous[end] = chosen;
}

/* The same for the ends first..last, by divide and conquer: a later end never has an earlier break.
 */
static void choose_breaks(const solver *s, ptrdiff_t first, ptrdiff_t last, ptrdiff_t low,
                          ptrdiff_t high) {
    while (first <= last && (last - first < 1 << 14 || ct_poll(s->pool, 0))) {
        ptrdiff_t middle = (first + last) / 2, chosen = choose_break(s, middle, low, high);
        if (first < middle)
            choose_breaks(s, first, middle - 1, low, chosen);
        first = middle + 1, low = chosen;
    }
}

/* Whether a break past the pivot serves `end` better. If none does, none serves an earlier end. */
static bool has_later_break(const solver *s, ptrdiff_t pivot, ptrdiff_t end) {
    run r = {0};
    for (ptrdiff_t i = end - 1; i > pivot && ct_poll_rarely(s->pool, i); i--) {
        extend_down(&r, &s->x, end - 1, i);
        if (s->best[i] + r.cost + s->penalty < s->best[end])
            return true;
    }
    return false;
}

/* Solves some positions past the pivot from those up to it (after Wilber, 1988), and returns the
 * last. A stretch that costs an eighth of the penalty is about half a cluster. */
static ptrdiff_t advance_pivot(const solver *s, ptrdiff_t pivot) {
    ptrdiff_t low = s->previous[pivot], end = pivot;
    run left = {0}, right = {0};
    s->halves[pivot] = (half){s->best[pivot], 0, INFINITY};
    for (ptrdiff_t i = pivot - 1; i >= low && ct_poll_rarely(s->pool, i); i--) {
        extend_down(&left, &s->x, pivot, i);
        s->halves[i] = (half){s->best[i] + left.cost, left.from_origin, 1 / left.weight};
    }
    while (end < s->x.n && ct_poll_rarely(s->pool, end)) {
        extend_up(&right, &s->x, pivot, end);
        if (right.cost > s->penalty / 8)
            break;
        s->halves[++end] = (half){right.cost, right.from_origin, 1 / right.weight};
    }
    if (ct_ok(s->pool))
        choose_breaks(s, pivot + 1, end - 1, low, choose_break(s, end, low, pivot));
    while (ct_ok(s->pool) && has_later_break(s, pivot, end))
        end = (pivot + end) / 2;
    return end;
}

static double cost_of(const solver *s, const partition *p) {
    double cost = 0;
    for (ptrdiff_t j = 0; j < p->k && ct_ok(s->pool); j++)
        cost += run_between(s, p->breaks[j], p->breaks[j + 1]).cost;
    return cost;
}

/* Makes `trial` the best partition under the penalty. */
static bool try_penalty(solver *s, double penalty) {
    partition *trial = &s->trial;
    s->penalty = trial->penalty = penalty;
    s->best[0] = 0, s->previous[0] = 0, trial->k = 0;
    for (ptrdiff_t pivot = 0; pivot < s->x.n && ct_ok(s->pool);)
        pivot = advance_pivot(s, pivot);
    if (!ct_ok(s->pool))
        return false;
    for (ptrdiff_t p = s->x.n; p > 0; p = s->previous[p])
        trial->k++;
    for (ptrdiff_t j = trial->k, p = s->x.n; j >= 0; j--, p = s->previous[p])
        trial->breaks[j] = p;
    return true;
}

/* Where `fewer` and `more` are best under one penalty, so is the start of `more` followed by the
 * end of `fewer`, if they are joined where a run of the one lies within a run of the other. */
static void splice(solver *s, ptrdiff_t k) {
    const ptrdiff_t *fewer = s->fewer.breaks, *more = s->more.breaks;
    ptrdiff_t extra = k - s->fewer.k, joint = extra + 1;
    while (more[joint] > fewer[joint - extra])
        joint++;
    for (ptrdiff_t j = 0; j <= k; j++)
        s->trial.breaks[j] = j < joint ? more[j] : fewer[j - extra];
    s->trial.k = k;
}

/* Makes `trial` the best partition into 1 < k < n runs. The first guess at the penalty may be 0. */
static void search_penalty(solver *s, ptrdiff_t k, double guess) {
    partition *fewer = &s->fewer, *more = &s->more, *trial = &s->trial;
    *fewer = (partition){1, fewer->breaks, run_between(s, 0, s->x.n).cost, INFINITY};
    *more = (partition){s->x.n, more->breaks, 0, 0};
    fewer->breaks[0] = 0, fewer->breaks[1] = s->x.n;
    for (ptrdiff_t p = 0; p <= s->x.n; p++)
        more->breaks[p] = p;
    for (;;) {
        /* At the penalty that ties the two, a number between them wins, unless all of those tie. */
        double tie = ct_greater((fewer->cost - more->cost) / (double)(more->k - fewer->k), 0);
        bool guessing = more->penalty < guess && guess < fewer->penalty;
        if (!try_penalty(s, guessing ? guess : tie) || trial->k == k)
            return;
        bool between = fewer->k < trial->k && trial->k < more->k;
        if (!between && !guessing)
            break;
        /* For a smooth density the cost falls as 1 / k^2, and so its slope as 1 / k^3. */
        guess = between ? trial->penalty * pow((double)trial->k / (double)k, 3) : 0;
        if (between) {
            partition *side = trial->k < k ? fewer : more, old = *side;
            trial->cost = cost_of(s, trial);
            *side = *trial, *trial = old;
        }
    }
    splice(s, k);
}

/* Writes the k means, and returns the penalty that gave them. */
static double solve(ct_pool *pool, column x, ptrdiff_t k, double guess, double *centers) {
    ct_arena arena = {0};
    solver s = {.pool = pool,
                .x = x,
                .best = CT_NEW(&arena, double, x.n + 1),
                .previous = CT_NEW(&arena, ptrdiff_t, x.n + 1),
                .halves = CT_NEW(&arena, half, x.n + 1),
                .fewer.breaks = CT_NEW(&arena, ptrdiff_t, x.n + 1),
                .more.breaks = CT_NEW(&arena, ptrdiff_t, x.n + 1),
                .trial.breaks = CT_NEW(&arena, ptrdiff_t, x.n + 1)};
    if (ct_allocated(pool, &arena)) {
        for (ptrdiff_t j = 0; j <= k; j++)
            s.trial.breaks[j] = j < k ? j : x.n;
        if (1 < k && k < x.n)
            search_penalty(&s, k, guess);
    }
    for (ptrdiff_t j = 0; j < k && ct_ok(pool); j++) {
        const ptrdiff_t *breaks = s.trial.breaks + j;
        centers[j] = x.values[breaks[0]] + run_between(&s, breaks[0], breaks[1]).from_origin;
    }
    ct_arena_free(&arena);
    return s.penalty;
}

/* The distinct values of positive weight, with their total weights. */
static column sorted_column(ct_pool *pool, const ct_sample *sample, ct_arena *arena) {
    ptrdiff_t n = sample->rows.count, count = 0;
    column x = {CT_NEW(arena, double, n), CT_NEW(arena, double, n), 0};
    ct_arena scratch = {0};
    ct_keyed *items = CT_NEW(&scratch, ct_keyed, n);
    if (ct_allocated(pool, arena) && ct_allocated(pool, &scratch)) {
        for (ptrdiff_t i = 0; i < n && ct_poll_rarely(pool, i); i++)
            if (ct_weight(sample, i) > 0)
                items[count++] = (ct_keyed){ct_key_of(ct_row_value(sample, i, 0)), i};
        ct_sort(pool, items, count);
    }
    for (ptrdiff_t i = 0; i < count && ct_poll_rarely(pool, i); i++) {
        if (i == 0 || items[i].key != items[i - 1].key)
            x.values[x.n] = ct_value_of(items[i].key), x.weights[x.n++] = 0;
        x.weights[x.n - 1] += ct_weight(sample, items[i].index);
    }
    ct_arena_free(&scratch);
    return x;
}

/* A histogram of n_bins to 2 n_bins bins. No bin has more than 1 / n_bins of the values or of their
 * range. A bin is represented by its middle value. */
static column binned(ct_pool *pool, column x, ptrdiff_t n_bins, ct_arena *arena) {
    ptrdiff_t most = x.n / n_bins, capacity = ct_ceil_div(x.n, most) + n_bins + 1;
    double widest = (x.values[x.n - 1] - x.values[0]) / (double)n_bins;
    column bins = {CT_NEW(arena, double, capacity), CT_NEW(arena, double, capacity), 0};
    for (ptrdiff_t first = 0, i = 0; i < x.n && ct_allocated(pool, arena); first = i) {
        double weight = 0;
        while (i < ct_min(x.n, first + most) && x.values[i] - x.values[first] <= widest)
            weight += x.weights[i++];
        bins.values[bins.n] = x.values[(first + i) / 2], bins.weights[bins.n++] = weight;
    }
    return bins;
}

void ct_natural_breaks(ct_pool *pool, const ct_sample *sample, ptrdiff_t k, double *centers) {
    ct_arena arena = {0};
    column x = sorted_column(pool, sample, &arena);
    /* The penalty that suits a histogram of the values nearly always suits the values. */
    double guess = 0;
    if (ct_ok(pool) && x.n > 4 * BINS_PER_CLUSTER * k)
        guess = solve(pool, binned(pool, x, BINS_PER_CLUSTER * k, &arena), k, 0, centers);
    solve(pool, x, k, guess, centers);
    ct_arena_free(&arena);
}
