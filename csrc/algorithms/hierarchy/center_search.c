/* The search for the nearest cluster in a kd-tree of centres. A group of clusters descends
 * together, so that one tile compares many of them with a leaf. */
#include "algorithms/hierarchy/centers.h"
#include "kernels/merge_screens.h"
#include "spaces/geometry.h"

enum { MAX_IN_GROUP = 96, NARROW_GROUP = 30 };

typedef struct {
    ptrdiff_t cluster, nearest;
    ptrdiff_t own_leaf;
    double inverse_weight, variance;
    double screened;       /* the cost of the nearest so far, from the rounded copies */
    double exact;          /* NaN until it is needed */
    double limit;          /* a screened cost above this is surely worse */
    double absolute_error; /* what rounding the centres can add to the square root of a cost */
} query;

struct ct_center_search {
    ct_pool *pool;
    int worker;
    const ct_centers *centers;
    const ct_tile_kernels *tiles;
    const ct_merge_screen_kernels *screens;
    double relative_error; /* the factor on the square root of a cost from rounding in the sums */
    query queries[MAX_IN_GROUP];
    double *coordinates; /* their rounded centres */
    double squares[MAX_IN_GROUP * CT_WIDE_LEAF];
};

ct_center_search *ct_center_searches_new(ct_pool *pool, ct_arena *arena,
                                         const ct_centers *centers) {
    ct_center_search *searches = CT_NEW(arena, ct_center_search, pool->size);
    ptrdiff_t d = centers->centroids.points.d;
    double epsilon = centers->type == CT_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    for (int worker = 0; searches && worker < pool->size; worker++) {
        ct_center_search *search = &searches[worker];
        search->pool = pool;
        search->worker = worker;
        search->centers = centers;
        search->tiles = CT_KERNELS(ct_tiles, pool->isa, centers->type);
        search->screens = CT_KERNELS_OF(ct_merge_screens, pool->isa, f64);
        search->relative_error = 1 + ct_sum_error(d, centers->type) + 8 * epsilon;
        search->coordinates = CT_NEW(arena, double, MAX_IN_GROUP *d);
    }
    return searches;
}

/* A rounded copy of x is within ε|x| / 2 of x, and any y has |y| <= |x| + |x - y|. So the copies'
 * distance is within ε|x| + ε|x - y| / 2 of the true one, apart from underflow. The first term goes
 * into `absolute_error` and the second into `relative_error`. Two such costs are compared, and the
 * bound is twice what they need. */
static query new_query(const ct_center_search *search, ptrdiff_t cluster, double *coordinates) {
    const ct_centers *centers = search->centers;
    const ct_points rounded = centers->tree.points;
    double squared_norm = 0, inverse_weight = centers->inverse_weight[cluster];
    for (ptrdiff_t c = 0; c < rounded.d; c++) {
        coordinates[c] = ct_coordinate(&rounded, cluster, c);
        squared_norm += coordinates[c] * coordinates[c];
    }
    double error = centers->type == CT_FLOAT32 ? FLT_EPSILON * sqrt(squared_norm) + 0x1p-60
                                               : 2 * DBL_EPSILON * sqrt(squared_norm) + 0x1p-520;
    query q = {.cluster = cluster,
               .nearest = cluster,
               .inverse_weight = inverse_weight,
               .absolute_error = 4 * error / sqrt(inverse_weight)};
    q.own_leaf = centers->tree.leaves[cluster / centers->tree.leaf_size];
    q.variance = centers->clusters[cluster].variance;
    q.screened = q.exact = q.limit = INFINITY;
    return q;
}

static double exact_cost(const ct_center_search *search, query *q) {
    if (isnan(q->exact))
        q->exact = ct_merge_cost(search->centers, q->cluster, q->nearest);
    return q->exact;
}

static void consider(const ct_center_search *search, query *q, ptrdiff_t other, double square) {
    double screened = ct_cost_of_square(search->centers, q->cluster, other, square), exact = NAN;
    if (screened > q->limit)
        return;
    double root = sqrt(screened) * search->relative_error + q->absolute_error, limit = root * root;
    if (limit >= q->screened) {
        exact = ct_merge_cost(search->centers, q->cluster, other);
        if (exact >= exact_cost(search, q))
            return;
    }
    q->nearest = other;
    q->screened = screened, q->exact = exact, q->limit = limit;
}

static void scan_leaf(ct_center_search *search, ptrdiff_t leaf, const int *group, int count) {
    const ct_centers *centers = search->centers;
    const ct_kd_tree *tree = &centers->tree;
    ptrdiff_t rows[MAX_IN_GROUP], first = tree->nodes[leaf].first, width = tree->nodes[leaf].count;
    for (int i = 0; i < count; i++)
        rows[i] = search->queries[group[i]].cluster;
    search->tiles->distances(CT_SQEUCLIDEAN, &tree->points, ct_listed(rows, count),
                             ct_kd_panel(tree, leaf), width, search->squares, width);
    for (int i = 0; i < count; i++) {
        query *q = &search->queries[group[i]];
        const double *squares = search->squares + i * width,
                     *inverse_weights = centers->inverse_weight + first;
        uint64_t near = search->screens->within(squares, inverse_weights, width, q->inverse_weight,
                                                q->limit - q->variance);
        for (; near; near &= near - 1) {
            int j = __builtin_ctzll(near);
            if (first + j != q->cluster)
                consider(search, q, first + j, squares[j]);
        }
    }
}

static void descend(ct_center_search *search, ptrdiff_t node, const int *group, int count) {
    const ct_centers *centers = search->centers;
    const ct_kd_tree *tree = &centers->tree;
    if (!tree->nodes[node].right) {
        scan_leaf(search, node, group, count);
        return;
    }
    if (tree->nodes[node].count * tree->points.d > 1 << 16 &&
        !ct_poll(search->pool, search->worker))
        return;
    ptrdiff_t children[2] = {node + 1, tree->nodes[node].right};
    double to_box[2][MAX_IN_GROUP];
    int votes_for_right = 0;
    for (int side = 0; side < 2; side++)
        search->screens->box_distances(ct_kd_box(tree, children[side]), search->coordinates,
                                       tree->points.d, group, count, to_box[side]);
    for (int i = 0; i < count; i++)
        votes_for_right += (to_box[0][i] > to_box[1][i]) - (to_box[0][i] < to_box[1][i]);
    for (int turn = 0; turn < 2; turn++) {
        int side = turn ^ (votes_for_right > 0), active[MAX_IN_GROUP], n_active = 0;
        double inverse_weight = centers->max_inverse_weight[children[side]];
        for (int i = 0; i < count; i++) {
            const query *q = &search->queries[group[i]];
            active[n_active] = group[i];
            n_active += (to_box[side][i] <=
                         (q->limit - q->variance) * (q->inverse_weight + inverse_weight)) &
                        (q->own_leaf != children[side]);
        }
        if (n_active)
            descend(search, children[side], active, n_active);
    }
}

typedef struct {
    ct_centers *centers;
    ct_center_search *searches;
    ct_rows clusters;
    ptrdiff_t group_size, task_size;
} search_job;

static void search_group(ct_centers *centers, ct_center_search *search, ct_rows clusters) {
    int group[MAX_IN_GROUP], count = (int)clusters.count;
    for (int i = 0; i < count; i++) {
        group[i] = i;
        search->queries[i] = new_query(search, ct_row(clusters, i),
                                       search->coordinates + i * centers->centroids.points.d);
    }
    /* Each query first scans its own leaf, which gives it a tight limit for the descent. */
    for (int first = 0, end = 1; first < count; end++)
        if (end == count || search->queries[end].own_leaf != search->queries[first].own_leaf) {
            scan_leaf(search, search->queries[first].own_leaf, group + first, end - first);
            first = end;
        }
    if (centers->tree.n_leaves > 1)
        descend(search, 0, group, count);
    for (query *q = search->queries; q < search->queries + count; q++) {
        centers->nearest[q->cluster] = q->nearest;
        centers->cost[q->cluster] = exact_cost(search, q);
    }
}

static void search_task(void *context, ptrdiff_t task, int worker) {
    search_job *job = context;
    ct_rows clusters = ct_slice(job->clusters, task * job->task_size, job->task_size);
    for (ptrdiff_t i = 0; i < clusters.count; i += job->group_size)
        search_group(job->centers, &job->searches[worker], ct_slice(clusters, i, job->group_size));
}

bool ct_find_nearest(ct_pool *pool, ct_centers *centers, ct_center_search *searches,
                     const ptrdiff_t *clusters, ptrdiff_t count) {
    if (centers->screen)
        return ct_center_screen_search(centers->screen, ct_listed(clusters, count));
    search_job job = {centers, searches, ct_listed(clusters, count), NARROW_GROUP,
                      2 * NARROW_GROUP};
    if (centers->wide)
        job.group_size = job.task_size = ct_clamp(6 * ct_ceil_div(count, 6 * 8), 6, MAX_IN_GROUP);
    double work =
        centers->wide ? (double)centers->n * (double)centers->centroids.points.d / 4 : 4000;
    return ct_parallel(pool, ct_ceil_div(count, job.task_size), work * (double)count, search_task,
                       &job);
}
