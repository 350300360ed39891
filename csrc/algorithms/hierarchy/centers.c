#include "algorithms/hierarchy/centers.h"

#include <string.h>

#include "base/rows.h"
#include "base/sort.h"
#include "kernels/tiles.h"

enum { MAX_NARROW_COLUMNS = 3, MIN_SCREENED_COLUMNS = 96, TASK_VALUES = 1 << 14 };

static double inverse_weight_of(ct_linkage_method method, double size) {
    return method == CT_WARD ? 0.5 / size : 0.5;
}

double ct_merge_cost(const ct_centers *centers, ptrdiff_t a, ptrdiff_t b) {
    const ct_cluster *clusters = centers->clusters;
    return ct_cost_of_square(
        centers, a, b, ct_centroids_square(&centers->centroids, clusters[a].row, clusters[b].row));
}

void ct_write_center(const ct_centers *centers, ptrdiff_t cluster, void *out, ct_type type) {
    const ct_points points = centers->centroids.points;
    const double *shift = ct_shift(&centers->centroids, centers->clusters[cluster].row);
    const double *origin = centers->origin, factor = centers->centroids.factor;
    for (ptrdiff_t c = 0, row = centers->clusters[cluster].row; c < points.d; c++)
        ct_write(out, type, c, (ct_coordinate(&points, row, c) - origin[c]) * factor + shift[c]);
}

static ptrdiff_t rounded_row_bytes(const ct_centers *centers) {
    return centers->centroids.points.d * ct_type_size(centers->type);
}

static void round_center(ct_centers *centers, ptrdiff_t cluster) {
    ct_write_center(centers, cluster,
                    (char *)centers->rounded + cluster * rounded_row_bytes(centers), centers->type);
}

/* Brings the tree up to date with a centre that has moved. Boxes only grow. */
static void update_tree(ct_pool *pool, ct_centers *centers, ptrdiff_t cluster) {
    ct_kd_tree *tree = &centers->tree;
    const ct_points points = tree->points;
    ptrdiff_t d = points.d, strip = cluster / CT_PANEL_STRIP * CT_PANEL_STRIP;
    CT_KERNELS(ct_tiles, pool->isa, points.type)
        ->pack(&points, ct_slice(ct_range(0, centers->n), strip, CT_PANEL_STRIP),
               (char *)tree->panel + strip * d * ct_type_size(points.type));

    ptrdiff_t leaf = tree->leaves[cluster / tree->leaf_size];
    double *own = tree->boxes + 2 * d * leaf;
    bool grew = false;
    for (ptrdiff_t c = 0; c < d; c++) {
        double x = ct_coordinate(&points, cluster, c);
        grew |= (x < own[c]) | (x > own[d + c]);
        own[c] = ct_lesser(own[c], x);
        own[d + c] = ct_greater(own[d + c], x);
    }
    for (ptrdiff_t node = 0; grew && node != leaf;) {
        double *restrict box = tree->boxes + 2 * d * node;
        for (ptrdiff_t c = 0; c < d; c++) {
            box[c] = ct_lesser(box[c], own[c]);
            box[d + c] = ct_greater(box[d + c], own[d + c]);
        }
        node = leaf >= tree->nodes[node].right ? tree->nodes[node].right : node + 1;
    }
}

ptrdiff_t ct_centers_merge(ct_pool *pool, ct_centers *centers, ptrdiff_t a, ptrdiff_t b,
                           ct_merges *merges) {
    double cost = centers->cost[a];
    /* The union takes the larger part's position, since its centre is nearer to that one's. */
    ptrdiff_t kept = centers->clusters[a].size >= centers->clusters[b].size ? a : b;
    ptrdiff_t gone = a + b - kept;
    ct_cluster *x = &centers->clusters[kept], *y = &centers->clusters[gone];
    if (ct_is_reducible(centers->method)) /* rounding must not put a merge below its parts */
        cost = ct_greater(cost, ct_greater(x->merge_cost, y->merge_cost));
    bool is_average = centers->method == CT_AVERAGE;
    double factor = centers->centroids.factor;
    ct_add_merge(merges, x->row, y->row, (is_average ? cost / factor : sqrt(cost)) / factor);

    double share = centers->method == CT_MEDIAN ? 0.5 : y->size / (x->size + y->size);
    if (is_average)
        x->variance = ct_pooled_variance(x->variance, y->variance, share,
                                         ct_centroids_square(&centers->centroids, x->row, y->row));
    ct_centroids_merge(&centers->centroids, x->row, y->row, share);
    x->size += y->size;
    x->merge_cost = cost;
    x->birth = merges->count;
    centers->inverse_weight[kept] = inverse_weight_of(centers->method, x->size);
    centers->inverse_weight[gone] = NAN;
    centers->nearest[kept] = kept;
    centers->nearest[gone] = gone;
    centers->n_live--;
    if (centers->screen) {
        ct_center_screen_invalidate(centers->screen, kept);
        ct_center_screen_invalidate(centers->screen, gone);
    } else {
        round_center(centers, kept);
        update_tree(pool, centers, kept);
    }
    return kept;
}

static void allocate_clusters(ct_centers *centers, ptrdiff_t n) {
    ct_arena *arena = &centers->arena;
    *arena = (ct_arena){0};
    centers->n = centers->n_live = n;
    centers->clusters = CT_NEW(arena, ct_cluster, n);
    centers->inverse_weight = CT_NEW(arena, double, n);
    centers->nearest = CT_NEW(arena, ptrdiff_t, n);
    centers->cost = CT_NEW(arena, double, n);
}

typedef struct {
    ct_centers *centers;
    const ct_centers *old;
    const ct_distinct *distinct;
    const uint8_t *is_zero;
    const ptrdiff_t *order; /* the old position of each new one */
    ptrdiff_t *renumbered;
} fill_job;

static ct_rows clusters_of_task(const ct_centers *centers, ptrdiff_t task) {
    ptrdiff_t count = ct_ceil_div(TASK_VALUES, centers->centroids.points.d);
    return ct_slice(ct_range(0, centers->n), task * count, count);
}

static bool for_each_cluster(ct_pool *pool, ct_task task, fill_job *job) {
    ptrdiff_t n = job->centers->n, d = job->centers->centroids.points.d;
    return ct_parallel(pool, ct_ceil_div(n, ct_ceil_div(TASK_VALUES, d)), (100.0 + 4 * d) * n, task,
                       job);
}

static void renumber_task(void *context, ptrdiff_t task, int worker) {
    fill_job *job = context;
    ct_rows range = clusters_of_task(job->centers, task);
    for (ptrdiff_t p = range.first; p < range.first + range.count; p++)
        job->renumbered[job->order[p]] = p;
}

static void move_task(void *context, ptrdiff_t task, int worker) {
    fill_job *job = context;
    ct_centers *centers = job->centers;
    const ct_centers *old = job->old;
    ptrdiff_t row_bytes = rounded_row_bytes(centers);
    ct_rows range = clusters_of_task(centers, task);
    for (ptrdiff_t p = range.first; p < range.first + range.count; p++) {
        ptrdiff_t from = job->order[p], nearest = old->nearest[from];
        centers->clusters[p] = old->clusters[from];
        centers->inverse_weight[p] = old->inverse_weight[from];
        centers->cost[p] = old->cost[from];
        centers->nearest[p] = ct_is_live(old, nearest) ? job->renumbered[nearest] : p;
        if (!centers->screen)
            memcpy((char *)centers->rounded + p * row_bytes,
                   (char *)old->rounded + from * row_bytes, (size_t)row_bytes);
    }
}

static void bound_inverse_weights(ct_centers *centers) {
    for (ptrdiff_t node = centers->tree.n_nodes - 1; node >= 0; node--) {
        ct_kd_node at = centers->tree.nodes[node];
        double *maxima = centers->max_inverse_weight;
        maxima[node] = at.right ? ct_greater(maxima[node + 1], maxima[at.right]) : 0;
        for (ptrdiff_t p = at.first; !at.right && p < at.first + at.count; p++)
            maxima[node] = ct_greater(maxima[node], centers->inverse_weight[p]);
    }
}

static bool move_clusters(ct_pool *pool, ct_centers *centers, ct_centers *old,
                          const ptrdiff_t *order) {
    fill_job job = {.centers = centers, .old = old, .order = order};
    job.renumbered = CT_NEW(&old->arena, ptrdiff_t, old->n);
    return ct_allocated(pool, &old->arena) && for_each_cluster(pool, renumber_task, &job) &&
           for_each_cluster(pool, move_task, &job);
}

static void rebuild_tree(ct_pool *pool, ct_centers *centers, ct_centers *old) {
    centers->rounded = CT_NEW(&centers->arena, char, centers->n *rounded_row_bytes(centers));
    centers->max_inverse_weight =
        CT_NEW(&centers->arena, double, 2 * ct_ceil_div(centers->n, CT_NARROW_LEAF));
    ptrdiff_t *live = CT_NEW(&old->arena, ptrdiff_t, old->n);
    if (!ct_allocated(pool, &old->arena))
        return;
    for (ptrdiff_t p = 0, count = 0; p < old->n; p++) {
        live[count] = p;
        count += ct_is_live(old, p);
    }
    ct_poll(pool, 0);
    ct_points rounded = {old->rounded, old->n, old->centroids.points.d, centers->type};
    ct_kd_build(pool, &centers->arena, &rounded, ct_listed(live, centers->n),
                centers->wide ? CT_WIDE_LEAF : CT_NARROW_LEAF, &centers->tree);
    if (move_clusters(pool, centers, old, centers->tree.order))
        bound_inverse_weights(centers);
    centers->tree.points.values = centers->rounded;
    centers->tree.points.n = centers->n;
}

static void rebuild_screen(ct_pool *pool, ct_centers *centers, ct_centers *old) {
    double *keys = CT_NEW(&old->arena, double, old->n);
    ptrdiff_t *order = CT_NEW(&old->arena, ptrdiff_t, old->n);
    if (!ct_allocated(pool, &old->arena) || !ct_allocated(pool, &centers->arena))
        return;
    for (ptrdiff_t p = 0; p < old->n; p++) {
        const ct_cluster *cluster = &old->clusters[p];
        double key = centers->method == CT_AVERAGE ? cluster->variance : cluster->size;
        keys[p] = ct_is_live(old, p) ? key : INFINITY;
        ct_center_screen_invalidate(centers->screen, p);
    }
    if (ct_argsort(pool, keys, old->n, order))
        move_clusters(pool, centers, old, order);
}

bool ct_centers_rebuild(ct_pool *pool, ct_centers *centers) {
    ct_centers old = *centers;
    allocate_clusters(centers, old.n_live);
    (centers->screen ? rebuild_screen : rebuild_tree)(pool, centers, &old);
    ct_poll(pool, 0);
    ct_arena_free(&old.arena);
    return ct_poll(pool, 0);
}

static void start_task(void *context, ptrdiff_t task, int worker) {
    fill_job *job = context;
    ct_centers *centers = job->centers;
    ct_rows range = clusters_of_task(centers, task);
    for (ptrdiff_t p = range.first; p < range.first + range.count; p++) {
        ptrdiff_t row = ct_row(job->distinct->rows, p);
        centers->clusters[p] =
            (ct_cluster){.row = row, .size = (double)job->distinct->multiplicities[row]};
        /* A variance of 1 puts a zero row at a squared distance of 2 from unit rows. */
        if (job->is_zero && job->is_zero[row])
            centers->clusters[p].variance = centers->centroids.factor * centers->centroids.factor;
        centers->inverse_weight[p] = inverse_weight_of(centers->method, centers->clusters[p].size);
        centers->nearest[p] = p;
        centers->cost[p] = 0;
        if (centers->rounded)
            round_center(centers, p);
    }
}

/* Makes each distinct row a cluster. `for_tree`, it also rounds them and builds the kd-tree. */
static bool start(ct_pool *pool, fill_job *job, ct_type type, bool for_tree) {
    ct_centers *centers = job->centers;
    ptrdiff_t n = job->distinct->rows.count;
    centers->type = type;
    centers->centroids.factor =
        ct_safe_factor(job->distinct->largest, type == CT_FLOAT32 ? 48 : CT_SAFE_EXPONENT);
    ct_arena_free(&centers->arena);
    allocate_clusters(centers, n);
    centers->rounded =
        for_tree ? CT_NEW(&centers->arena, char, n *rounded_row_bytes(centers)) : NULL;
    return ct_allocated(pool, &centers->arena) && for_each_cluster(pool, start_task, job) &&
           (!for_tree || ct_centers_rebuild(pool, centers));
}

/* Tight groups that are far apart make leaves no wider than float32's rounding. Every pair in such
 * a leaf would need its exact cost. */
static bool float32_is_too_coarse(const ct_kd_tree *tree) {
    ptrdiff_t d = tree->points.d, n_narrow = 0;
    for (ptrdiff_t leaf = 0; leaf < tree->n_leaves; leaf++) {
        const double *box = ct_kd_box(tree, tree->leaves[leaf]);
        double squared_norm = 0x1p-70, diagonal = 0;
        for (ptrdiff_t c = 0; c < d; c++) {
            squared_norm += box[c] * box[c];
            diagonal += (box[d + c] - box[c]) * (box[d + c] - box[c]);
        }
        n_narrow += sqrt(diagonal) < 256 * FLT_EPSILON * sqrt(squared_norm);
    }
    return 8 * n_narrow > tree->n_leaves;
}

bool ct_centers_init(ct_pool *pool, ct_arena *arena, const ct_points *points,
                     const uint8_t *is_zero, const ct_distinct *distinct, ct_linkage_method method,
                     ct_centers *centers) {
    *centers = (ct_centers){.method = method, .wide = points->d > MAX_NARROW_COLUMNS};
    centers->origin = CT_NEW(arena, double, points->d);
    centers->centroids = ct_centroids_new(arena, points, 1);
    if (!ct_allocated(pool, arena))
        return false;
    /* Centring the rounded copies keeps their rounding errors small. */
    ct_median_point(pool, points, distinct->rows, centers->origin);

    fill_job job = {.centers = centers, .distinct = distinct, .is_zero = is_zero};
    /* Take the fastest search that suits the rows: the screen, or a float32 or float64 tree. */
    if (points->d >= MIN_SCREENED_COLUMNS && start(pool, &job, CT_FLOAT64, false) &&
        (centers->screen = ct_center_screen_new(pool, arena, centers, distinct->rows)))
        return true;
    if (centers->wide && start(pool, &job, CT_FLOAT32, true) &&
        !float32_is_too_coarse(&centers->tree))
        return true;
    return start(pool, &job, CT_FLOAT64, true);
}
