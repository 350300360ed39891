#include "algorithms/local_search/hartigan.h"

#include <math.h>

#include "base/arith.h"

enum { MAX_PASSES = 40 };

void ct_hartigan_init(ct_hartigan *search, ct_arena *arena) {
    search->costs = CT_NEW(arena, double, (search->k * search->n));
    search->masses = CT_NEW(arena, double, search->k);
    search->least = CT_NEW(arena, double, search->n);
    search->labels = CT_NEW(arena, int32_t, search->n);
    search->targets = CT_NEW(arena, int32_t, search->n);
}

static double weight_of(const ct_hartigan *search, ptrdiff_t i) {
    return search->weights ? search->weights[i] : 1;
}

static void start_at_nearest(const ct_hartigan *search, double *centers) {
    ptrdiff_t n = search->n;
    search->methods->clear(search->context);
    for (ptrdiff_t i = 0; i < n; i++) {
        int32_t nearest = 0;
        double least = search->costs[i];
        for (int32_t j = 1; j < search->k; j++) {
            nearest += (j - nearest) & -(search->costs[j * n + i] < least); /* branchless */
            least = ct_lesser(search->costs[j * n + i], least);
        }
        search->labels[i] = nearest;
        search->methods->add(search->context, i, nearest, weight_of(search, i));
    }
    for (ptrdiff_t j = 0; j < search->k; j++)
        search->masses[j] =
            search->methods->update_center(search->context, j, centers + j * search->d);
}

/* Sets each row's target to the cluster that looks best to move to, or to -1, and returns the total
 * cost. For a row of weight w and a cluster of weight m, joining adds w m / (m + w) times the row's
 * cost to that centre, and leaving saves w m / (m - w) times its cost. */
static double propose_moves(const ct_hartigan *search) {
    ptrdiff_t n = search->n;
    double total = 0, *least = search->least;
    for (ptrdiff_t i = 0; i < n; i++) {
        double weight = weight_of(search, i), mass = search->masses[search->labels[i]];
        double *own = &search->costs[search->labels[i] * n + i];
        total += weight * *own;
        least[i] = ct_can_leave(mass, weight) ? *own * mass / (mass - weight) : 0;
        search->targets[i] = -1;
        *own = INFINITY;
    }
    for (int32_t j = 0; j < search->k; j++) {
        const double *costs = search->costs + j * n, mass = search->masses[j];
        for (ptrdiff_t i = 0; i < n; i++) {
            double joined = mass + weight_of(search, i);
            if (__builtin_expect(costs[i] * mass < least[i] * joined, 0))
                least[i] = costs[i] * mass / joined, search->targets[i] = j;
        }
    }
    return total;
}

/* Makes a proposed move if it still helps, as earlier moves have shifted the centres. */
static bool try_move(const ct_hartigan *search, double *centers, ptrdiff_t i) {
    const ct_cluster_methods *methods = search->methods;
    int32_t from = search->labels[i], to = search->targets[i];
    double weight = weight_of(search, i), *masses = search->masses;
    double *old = centers + from * search->d, *new = centers + to * search->d;
    if (weight == 0 || !ct_can_leave(masses[from], weight) ||
        !ct_move_helps(methods->cost_change(search->context, i, from, -weight, old, masses[from]),
                       methods->cost_change(search->context, i, to, weight, new, masses[to])))
        return false;
    methods->add(search->context, i, from, -weight);
    methods->add(search->context, i, to, weight);
    masses[from] = methods->update_center(search->context, from, old);
    masses[to] = methods->update_center(search->context, to, new);
    search->labels[i] = to;
    return true;
}

double ct_hartigan_descend(const ct_hartigan *search, double *centers, double *work) {
    search->methods->find_costs(search->context, centers, search->costs);
    start_at_nearest(search, centers);
    *work += search->pass_work;
    double cost = INFINITY;
    for (ptrdiff_t pass = 1, n_moved = 1; n_moved; pass++) {
        search->methods->find_costs(search->context, centers, search->costs);
        cost = propose_moves(search);
        n_moved = 0;
        for (ptrdiff_t i = 0; i < search->n && pass < MAX_PASSES; i++)
            n_moved += search->targets[i] >= 0 && try_move(search, centers, i);
        *work += search->pass_work * (1 + 4 * (double)n_moved / (double)search->n);
    }
    for (ptrdiff_t j = 0; j < search->k; j++)
        cost = search->masses[j] > 0 ? cost : INFINITY;
    return cost;
}
