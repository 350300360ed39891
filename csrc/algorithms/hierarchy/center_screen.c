/* The search for the nearest cluster among long rows, where a kd-tree prunes nothing: the 8-bit
 * screen bounds the cost of every pair, and only the pairs that it cannot rule out get an exact
 * one.
 *
 * The codes and their bounds are those of neighbors/byte_screen.h. The search is its own, because
 * centres move, and a cost depends on sizes and variances as well as on a distance.
 *
 * A panel holds 32 successive clusters. They are numbered by variance or size, so that one radius
 * suits all the pairs of a query with a panel. */
#include "algorithms/hierarchy/centers.h"
#include "neighbors/byte_screen.h"

enum { BLOCK = CT_BYTE_BLOCK, TASK_QUERIES = 24, MAX_CANDIDATES = 32, TRIAL_QUERIES = 48 };

/* Covers the roundings in turning a bound on a distance into one on a cost, and back. */
#define MARGIN (1 + 0x1p-40)

typedef struct {
    ct_mask live;
    double min_variance, max_inverse_weight;
    bool is_current;
} panel_summary;

typedef struct {
    ptrdiff_t cluster, nearest;
    double cost;  /* exact, of `nearest` */
    double limit; /* the least upper bound on a cost so far */
    int n_candidates;
    struct {
        ptrdiff_t cluster;
        double lower;
    } candidates[MAX_CANDIDATES];
} query;

typedef struct {
    ct_byte_batch batch;
    query queries[TASK_QUERIES];
    double *center;
    ptrdiff_t n_exact;
} workspace;

struct ct_center_screen {
    ct_pool *pool;
    ct_centers *centers;
    ct_byte_screen bytes;     /* of the centres less the origin, in the units of `centroids` */
    void *rows;               /* by the cluster's row, so that they survive a renumbering */
    ptrdiff_t *encoded_birth; /* likewise: the cluster's birth when it was encoded, plus 1 */
    void *panels;
    panel_summary *summaries;
    workspace *workspaces;
    ct_rows clusters; /* of the current search */
};

void ct_center_screen_invalidate(ct_center_screen *screen, ptrdiff_t cluster) {
    screen->summaries[cluster / BLOCK].is_current = false;
}

static ct_byte_row *encoded(const ct_center_screen *screen, ptrdiff_t cluster) {
    return ct_byte_row_at(&screen->bytes, screen->rows, screen->centers->clusters[cluster].row);
}

static void refresh_panel(void *context, ptrdiff_t panel, int worker) {
    ct_center_screen *screen = context;
    const ct_centers *centers = screen->centers;
    if (screen->summaries[panel].is_current)
        return;
    panel_summary summary = {.min_variance = INFINITY, .is_current = true};
    const ct_byte_row *rows[BLOCK];
    double *center = screen->workspaces[worker].center;
    ptrdiff_t first = panel * BLOCK, count = ct_min(BLOCK, centers->n - first);
    for (int j = 0; j < count; j++) {
        const ct_cluster *cluster = &centers->clusters[first + j];
        rows[j] = encoded(screen, first + j);
        if (!ct_is_live(centers, first + j))
            continue;
        if (screen->encoded_birth[cluster->row] != cluster->birth + 1) {
            screen->encoded_birth[cluster->row] = cluster->birth + 1;
            ct_write_center(centers, first + j, center, CT_FLOAT64);
            screen->bytes.kernels->encode(&screen->bytes, center, CT_FLOAT64,
                                          encoded(screen, first + j));
        }
        summary.live |= ct_bit(j);
        summary.min_variance = ct_lesser(summary.min_variance, cluster->variance);
        summary.max_inverse_weight =
            ct_greater(summary.max_inverse_weight, centers->inverse_weight[first + j]);
    }
    screen->bytes.kernels->pack(&screen->bytes, rows, count,
                                ct_byte_panel_at(&screen->bytes, screen->panels, panel));
    screen->summaries[panel] = summary;
}

static void measure_candidates(const ct_centers *centers, workspace *own, query *q) {
    for (int i = 0; i < q->n_candidates; i++) {
        if (q->candidates[i].lower > q->limit)
            continue;
        double cost = ct_merge_cost(centers, q->cluster, q->candidates[i].cluster);
        own->n_exact++;
        if (cost < q->cost)
            q->cost = cost, q->nearest = q->candidates[i].cluster;
        q->limit = ct_lesser(q->limit, cost);
    }
    q->n_candidates = 0;
}

static void consider(const ct_centers *centers, workspace *own, query *q, ptrdiff_t other,
                     ct_interval distance) {
    if (other == q->cluster)
        return;
    double lower = ct_greater(distance.lower, 0), upper = distance.upper;
    lower = ct_cost_of_square(centers, q->cluster, other, lower * lower) / MARGIN;
    if (lower > q->limit)
        return;
    upper = ct_cost_of_square(centers, q->cluster, other, upper * upper) * MARGIN;
    q->limit = ct_lesser(upper, q->limit);
    if (q->n_candidates == MAX_CANDIDATES)
        measure_candidates(centers, own, q);
    q->candidates[q->n_candidates].cluster = other;
    q->candidates[q->n_candidates++].lower = lower;
}

static void scan_panel(const ct_center_screen *screen, workspace *own, int n_queries, ptrdiff_t p) {
    const ct_centers *centers = screen->centers;
    const ct_byte_screen *bytes = &screen->bytes;
    const ct_byte_panel *panel = ct_byte_panel_at(bytes, screen->panels, p);
    panel_summary summary = screen->summaries[p];
    ct_mask active = 0, near[BLOCK];
    for (int i = 0; i < n_queries && summary.live; i++) {
        const query *q = &own->queries[i];
        double inverse_weights = centers->inverse_weight[q->cluster] + summary.max_inverse_weight;
        double square = q->limit * inverse_weights * MARGIN -
                        (centers->clusters[q->cluster].variance + summary.min_variance);
        own->batch.radii[i] = ct_byte_radius(bytes, sqrt(ct_greater(square, 0)));
        active |= square >= 0 ? ct_bit(i) : 0;
    }
    if (!active)
        return;
    ct_mask found =
        bytes->kernels->within(bytes, &own->batch, active, panel, summary.live, NULL, near);
    CT_EACH_BIT(i, found)
    CT_EACH_BIT(j, near[i])
    consider(centers, own, &own->queries[i], p * BLOCK + j,
             ct_byte_bounds(bytes, &own->batch, i, panel, j));
}

static void search_task(void *context, ptrdiff_t task, int worker) {
    ct_center_screen *screen = context;
    ct_centers *centers = screen->centers;
    workspace *own = &screen->workspaces[worker];
    ct_rows clusters = ct_slice(screen->clusters, task * TASK_QUERIES, TASK_QUERIES);
    for (int i = 0; i < clusters.count; i++) {
        query *q = &own->queries[i];
        q->cluster = q->nearest = ct_row(clusters, i);
        q->cost = q->limit = INFINITY;
        q->n_candidates = 0;
        own->batch.rows[i] = encoded(screen, q->cluster);
    }
    for (ptrdiff_t p = 0; p * BLOCK < centers->n; p++) {
        if (!ct_poll_every(screen->pool, worker, p + 1, 256))
            return;
        scan_panel(screen, own, (int)clusters.count, p);
    }
    for (query *q = own->queries; q < own->queries + clusters.count; q++) {
        measure_candidates(centers, own, q);
        centers->nearest[q->cluster] = q->nearest;
        centers->cost[q->cluster] = q->cost;
    }
}

bool ct_center_screen_search(ct_center_screen *screen, ct_rows clusters) {
    double n = (double)screen->centers->n, d = (double)screen->bytes.d;
    double n_queries = (double)clusters.count;
    screen->clusters = clusters;
    ct_parallel(screen->pool, ct_ceil_div(screen->centers->n, BLOCK), BLOCK * n_queries * d,
                refresh_panel, screen);
    return ct_parallel(screen->pool, ct_ceil_div(clusters.count, TASK_QUERIES),
                       n_queries * n * d / 4, search_task, screen);
}

/* Whether a sample of searches needs few exact costs, each of which takes as long as some 50
 * screened ones. Rows with heavy tails or near duplicates need too many. */
static bool passes_trial(ct_center_screen *screen) {
    ct_centers *centers = screen->centers;
    ptrdiff_t sample[TRIAL_QUERIES], count = ct_min(TRIAL_QUERIES, centers->n), n_exact = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        sample[i] = i * centers->n / count;
    ct_center_screen_search(screen, ct_listed(sample, count));
    for (int worker = 0; worker < screen->pool->size; worker++)
        n_exact += screen->workspaces[worker].n_exact;
    return n_exact <= count * (MAX_CANDIDATES + centers->n / 50);
}

ct_center_screen *ct_center_screen_new(ct_pool *pool, ct_arena *arena, ct_centers *centers,
                                       ct_rows rows) {
    const ct_points *points = &centers->centroids.points;
    ptrdiff_t n_panels = ct_ceil_div(centers->n, BLOCK);
    if (points->d > CT_BYTE_COLUMNS)
        return NULL;
    ct_byte_screen bytes = ct_byte_screen_fit(pool, arena, points, rows, points->d);
    bytes.origin = centers->centroids.zeros;
    bytes.scale /= centers->centroids.factor;
    ct_center_screen *screen = CT_NEW(arena, ct_center_screen, 1),
                     fields = {
                         .pool = pool,
                         .centers = centers,
                         .bytes = bytes,
                         .rows = CT_NEW(arena, char, points->n *bytes.row_bytes),
                         .encoded_birth = CT_ZEROS(arena, ptrdiff_t, points->n),
                         .panels = CT_NEW(arena, char, n_panels *bytes.panel_bytes),
                         .summaries = CT_ZEROS(arena, panel_summary, n_panels),
                         .workspaces = CT_ZEROS(arena, workspace, pool->size),
                     };
    for (int worker = 0; fields.workspaces && worker < pool->size; worker++)
        fields.workspaces[worker].center = CT_NEW(arena, double, points->d);
    if (!ct_allocated(pool, arena))
        return NULL;
    *screen = fields;
    return passes_trial(screen) ? screen : NULL;
}
