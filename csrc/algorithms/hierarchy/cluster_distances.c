/* Single and complete linkage are the least and the greatest distance between two clusters' rows,
 * and average and weighted linkage a weighted mean. Ward, centroid and median follow from the
 * distance between the centres. Where there are no coordinates, its square is the weighted mean of
 * the squared distances, less each cluster's variance about its centre. */
#include "algorithms/hierarchy/cluster_distances.h"

#include <string.h>

#include "base/rows.h"
#include "spaces/row_scans.h"

enum { STEP_ROWS = 12, FEW_ROWS = 8 };

typedef struct {
    ptrdiff_t *rows, capacity;
    ct_arena arena; /* holds the rows, once there are several */
    double variance;
} cluster_rows;

struct ct_cluster_members {
    cluster_rows *of;
    double *weight; /* by row: 1, or for weighted and median linkage 2^-(merges above the row) */
    double factor;  /* multiplies distances before they are squared */

    /* One query: each of the others' rows is reduced over all the rows of `from`. */
    ct_rows from, others;
    ptrdiff_t *other_rows;
    double *reduced;
    ptrdiff_t side;
    ct_panel *panels;
    double *buffers;
};

static bool counts_parts_equally(ct_linkage_method method) {
    return method == CT_WEIGHTED || method == CT_MEDIAN;
}

/* Ward's squared height over the squared distance between the centres; 1 for other linkages. */
static double ward_ratio(const ct_clusters *clusters, ptrdiff_t a, ptrdiff_t b) {
    double size_a = clusters->size[a], size_b = clusters->size[b];
    return clusters->method == CT_WARD ? 2 * size_a * size_b / (size_a + size_b) : 1;
}

static double identity(ct_linkage_method method) { return method == CT_SINGLE ? INFINITY : 0; }

static double combine(ct_linkage_method method, double so_far, double weight, double value) {
    return method == CT_SINGLE     ? ct_lesser(so_far, value)
           : method == CT_COMPLETE ? ct_greater(so_far, value)
                                   : so_far + weight * value;
}

/* The distances of `rows` to the panel. Ward, centroid and median square them. */
static void measure(const ct_clusters *clusters, ct_rows rows, const ct_panel *panel, double *out) {
    ct_distances(clusters->space, rows, panel, out, panel->rows.count);
    double factor = clusters->members->factor;
    ptrdiff_t n_squared = ct_is_geometric(clusters->method) ? rows.count * panel->rows.count : 0;
    for (ptrdiff_t i = 0; i < n_squared; i++)
        out[i] = (out[i] * factor) * (out[i] * factor);
}

/* Specialises an inline function for the minimum, the maximum and the weighted sum. */
#define BY_METHOD(method, function, ...)                                                           \
    ((method) == CT_SINGLE     ? function(CT_SINGLE, __VA_ARGS__)                                  \
     : (method) == CT_COMPLETE ? function(CT_COMPLETE, __VA_ARGS__)                                \
                               : function(CT_AVERAGE, __VA_ARGS__))

CT_INLINE void combine_each(ct_linkage_method method, double *restrict so_far, double weight,
                            const double *values, ptrdiff_t count) {
    for (ptrdiff_t j = 0; j < count; j++)
        so_far[j] = combine(method, so_far[j], weight, values[j]);
}

/* One block of `others` against `from`. */
static void reduce_block(void *context, ptrdiff_t block, int worker) {
    const ct_clusters *clusters = context;
    const struct ct_cluster_members *job = clusters->members;
    ct_rows from = job->from, others = ct_slice(job->others, block * job->side, job->side);
    ct_panel panel = job->panels[worker];
    double *buffer = job->buffers + worker * STEP_ROWS * job->side;
    double *reduced = job->reduced + block * job->side;
    if (from.count == 1 && clusters->space->reads_unpacked)
        panel.packed = NULL;
    ct_pack(&panel, others);
    if (from.count == 1)
        return measure(clusters, from, &panel, reduced);

    for (ptrdiff_t j = 0; j < others.count; j++)
        reduced[j] = identity(clusters->method);
    for (ptrdiff_t first = 0; first < from.count; first += STEP_ROWS) {
        ct_rows step = ct_slice(from, first, STEP_ROWS);
        if (!ct_poll_every(clusters->pool, worker, first / STEP_ROWS + 1, 64))
            return;
        measure(clusters, step, &panel, buffer);
        for (ptrdiff_t i = 0; i < step.count; i++)
            BY_METHOD(clusters->method, combine_each, reduced, job->weight[ct_row(step, i)],
                      buffer + i * others.count, others.count);
    }
}

/* Reduces the blocks' results over the rows of each of the other clusters. */
CT_INLINE void reduce_clusters(ct_linkage_method method, const ct_clusters *clusters,
                               const ptrdiff_t *others, ptrdiff_t count, double *out) {
    const struct ct_cluster_members *job = clusters->members;
    for (ptrdiff_t q = 0, at = 0; q < count; q++) {
        double value = identity(method);
        for (ptrdiff_t end = at + (ptrdiff_t)clusters->size[others[q]]; at < end; at++)
            value = combine(method, value, job->weight[job->others.index[at]], job->reduced[at]);
        out[q] = value;
    }
}

static ct_rows rows_of(const ct_clusters *clusters, const ptrdiff_t *some, ptrdiff_t count) {
    const struct ct_cluster_members *job = clusters->members;
    if (count == 1)
        return ct_listed(job->of[*some].rows, (ptrdiff_t)clusters->size[*some]);
    ptrdiff_t n_rows = 0;
    for (ptrdiff_t q = 0; q < count; q++) {
        ptrdiff_t size = (ptrdiff_t)clusters->size[some[q]];
        if (size == 1)
            job->other_rows[n_rows] = some[q];
        else
            memcpy(job->other_rows + n_rows, job->of[some[q]].rows, (size_t)size * sizeof *some);
        n_rows += size;
    }
    return ct_listed(job->other_rows, n_rows);
}

static void distances_over_rows(ct_clusters *clusters, ptrdiff_t from, const ptrdiff_t *others,
                                ptrdiff_t count, double *out) {
    struct ct_cluster_members *job = clusters->members;
    ct_linkage_method method = clusters->method;
    const double *size = clusters->size;
    job->from = rows_of(clusters, &from, 1), job->others = rows_of(clusters, others, count);
    ptrdiff_t n_rows = job->others.count;
    /* Few rows would leave the tiles nearly empty, so they are measured from their own side. */
    if (n_rows < ct_min(job->from.count, FEW_ROWS) && !clusters->space->prefers_long_panels) {
        for (ptrdiff_t q = 0; q < count; q++)
            distances_over_rows(clusters, others[q], &from, 1, out + q);
        return;
    }
    double work = size[from] * (double)n_rows * (clusters->space->pair_work + 4);
    if (!ct_parallel(clusters->pool, ct_ceil_div(n_rows, job->side), work, reduce_block, clusters))
        return;
    BY_METHOD(method, reduce_clusters, clusters, others, count, out);
    if (method == CT_AVERAGE || method == CT_WARD || method == CT_CENTROID)
        for (ptrdiff_t q = 0; q < count; q++)
            out[q] /= size[from] * size[others[q]];
    for (ptrdiff_t q = 0; ct_is_geometric(method) && q < count; q++) {
        double square = out[q] - job->of[from].variance - job->of[others[q]].variance;
        out[q] = sqrt(ct_greater(square, 0) * ward_ratio(clusters, from, others[q])) / job->factor;
    }
}

void ct_cluster_distances(ct_clusters *clusters, ptrdiff_t from, const ptrdiff_t *others,
                          ptrdiff_t count, double *out) {
    if (!clusters->has_centroids) {
        distances_over_rows(clusters, from, others, count, out);
        return;
    }
    for (ptrdiff_t q = 0; q < count; q++) {
        double square = ct_centroids_square(&clusters->centroids, from, others[q]);
        out[q] = sqrt(square * ward_ratio(clusters, from, others[q])) / clusters->centroids.factor;
    }
}

static void merge_members(ct_clusters *clusters, ptrdiff_t kept, ptrdiff_t gone) {
    struct ct_cluster_members *members = clusters->members;
    cluster_rows *x = &members->of[kept], *y = &members->of[gone];
    ptrdiff_t n_kept = (ptrdiff_t)clusters->size[kept], n_gone = (ptrdiff_t)clusters->size[gone];
    if (n_kept + n_gone > x->capacity) {
        ct_arena larger = {0};
        ptrdiff_t *rows = CT_NEW(&larger, ptrdiff_t, x->capacity = 2 * (n_kept + n_gone));
        if (larger.failed) {
            ct_fail(clusters->pool, CT_NO_MEMORY);
            return;
        }
        memcpy(rows, x->rows, (size_t)n_kept * sizeof *rows);
        ct_arena_free(&x->arena);
        x->rows = rows, x->arena = larger;
    }
    memcpy(x->rows + n_kept, y->rows, (size_t)n_gone * sizeof *x->rows);
    ct_arena_free(&y->arena);
    for (ptrdiff_t i = 0; counts_parts_equally(clusters->method) && i < n_kept + n_gone; i++)
        members->weight[x->rows[i]] /= 2;
}

void ct_clusters_merge(ct_clusters *clusters, ptrdiff_t kept, ptrdiff_t gone, double height) {
    double *size = clusters->size;
    double share =
        counts_parts_equally(clusters->method) ? 0.5 : size[gone] / (size[kept] + size[gone]);
    if (clusters->has_centroids) {
        ct_centroids_merge(&clusters->centroids, kept, gone, share);
    } else {
        cluster_rows *x = &clusters->members->of[kept], *y = &clusters->members->of[gone];
        double length = height * clusters->members->factor;
        x->variance = ct_pooled_variance(x->variance, y->variance, share,
                                         length * length / ward_ratio(clusters, kept, gone));
        merge_members(clusters, kept, gone);
    }
    size[kept] += size[gone];
}

/* No two rows are more than twice as far apart as the first row is from the farthest. */
static double farthest_from_first(const ct_clusters *clusters) {
    const struct ct_cluster_members *members = clusters->members;
    double farthest = 0;
    for (ptrdiff_t first = 0; first < clusters->space->n; first += members->side) {
        ct_pack(members->panels, ct_slice(ct_range(0, clusters->space->n), first, members->side));
        ct_distances(clusters->space, ct_range(0, 1), members->panels, members->buffers, 0);
        for (ptrdiff_t j = 0; j < members->panels->rows.count; j++)
            farthest = ct_greater(farthest, members->buffers[j]);
    }
    return farthest;
}

static void start_members(ct_arena *arena, ct_clusters *clusters) {
    const ct_space *space = clusters->space;
    ptrdiff_t n = space->n, side = ct_block_side(space), n_workers = clusters->pool->size;
    struct ct_cluster_members *members = CT_NEW(arena, struct ct_cluster_members, 1);
    ptrdiff_t *own_rows = CT_NEW(arena, ptrdiff_t, n);
    struct ct_cluster_members fields = {
        .of = CT_NEW(arena, cluster_rows, n),
        .weight = CT_NEW(arena, double, n),
        .other_rows = CT_NEW(arena, ptrdiff_t, n),
        .reduced = CT_NEW(arena, double, n),
        .side = side,
        .panels = ct_panels_new(arena, space, side, n_workers),
        .buffers = CT_NEW(arena, double, n_workers * side * STEP_ROWS),
    };
    if (!ct_allocated(clusters->pool, arena))
        return;
    for (ptrdiff_t i = 0; i < n; i++) {
        own_rows[i] = i;
        fields.of[i] = (cluster_rows){.rows = &own_rows[i], .capacity = 1};
        fields.weight[i] = 1;
    }
    *members = fields;
    clusters->members = members;
    if (ct_is_geometric(clusters->method))
        members->factor = ct_safe_factor(farthest_from_first(clusters), CT_SAFE_EXPONENT);
}

bool ct_clusters_init(ct_pool *pool, ct_arena *arena, const ct_space *space,
                      const ct_points *points, ct_linkage_method method, ct_clusters *clusters) {
    *clusters = (ct_clusters){.pool = pool, .space = space, .method = method};
    clusters->has_centroids = points && ct_is_geometric(method);
    clusters->size = CT_NEW(arena, double, space->n);
    for (ptrdiff_t i = 0; clusters->size && i < space->n; i++)
        clusters->size[i] = 1;
    if (clusters->has_centroids)
        clusters->centroids = ct_centroids_new(
            arena, points,
            ct_safe_factor(ct_scan_magnitudes(pool, points).largest, CT_SAFE_EXPONENT));
    else
        start_members(arena, clusters);
    return ct_allocated(pool, arena);
}

void ct_clusters_free(ct_clusters *clusters) {
    for (ptrdiff_t i = 0; clusters->members && i < clusters->space->n; i++)
        ct_arena_free(&clusters->members->of[i].arena);
}
