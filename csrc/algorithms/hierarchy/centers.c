#include "algorithms/hierarchy/centers.h"

#include <string.h>

#include "base/rows.h"
#include "kernels/tiles.h"

enum { MOST_NARROW = 3, TASK_VALUES = 1 << 14 };

static double ease_of(ct_method method, double size) {
    return method == CT_WARD ? 0.5 / size : 0.5;
}

static double *shift_of(const ct_centers *centers, const ct_cluster *cluster) {
    /* Plain rows share the zeros beyond the last, which spares a cache miss. */
    ptrdiff_t row = cluster->made_at > 0 ? cluster->row : centers->points.n;
    return centers->shifts + row * centers->points.d;
}

/* Of b's centre from a's. */
CT_INLINE double difference(const ct_centers *centers, ct_type type, const void *row_a,
                            const void *row_b, const double *shift_a, const double *shift_b,
                            ptrdiff_t c) {
    return (ct_read(row_b, type, c) - ct_read(row_a, type, c)) * centers->factor +
           (shift_b[c] - shift_a[c]);
}

double ct_merge_cost(const ct_centers *centers, ptrdiff_t a, ptrdiff_t b) {
    const ct_points *points = &centers->points;
    const ct_cluster *x = &centers->clusters[a], *y = &centers->clusters[b];
    const void *row_a = ct_point(points, x->row), *row_b = ct_point(points, y->row);
    const double *shift_a = shift_of(centers, x), *shift_b = shift_of(centers, y);
    double sum = 0;
    for (ptrdiff_t c = 0; c < points->d; c++) {
        double step = difference(centers, points->type, row_a, row_b, shift_a, shift_b, c);
        sum += step * step;
    }
    return sum / (centers->ease[a] + centers->ease[b]);
}

static void round_center(ct_centers *centers, ptrdiff_t cluster) {
    const ct_points points = centers->points;
    const double *shift = shift_of(centers, &centers->clusters[cluster]);
    for (ptrdiff_t c = 0, row = centers->clusters[cluster].row; c < points.d; c++) {
        double centered = ct_coordinate(&points, row, c) - centers->origin[c];
        ct_write(centers->rounded, centers->type, cluster * points.d + c,
                 centered * centers->factor + shift[c]);
    }
}

/* Brings the tree up to date with a centre that has moved. Boxes only grow. */
static void reindex(ct_pool *pool, ct_centers *centers, ptrdiff_t cluster) {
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
    /* The larger stays, since it moves less. */
    ptrdiff_t kept = centers->clusters[a].size >= centers->clusters[b].size ? a : b;
    ptrdiff_t gone = a + b - kept;
    ct_cluster *x = &centers->clusters[kept], *y = &centers->clusters[gone];
    if (centers->method == CT_WARD) /* rounding may not put a merge below its parts */
        cost = ct_greater(cost, ct_greater(x->made_at, y->made_at));
    ct_add_merge(merges, x->row, y->row, sqrt(cost) / centers->factor);

    const ct_points *points = &centers->points;
    const void *row_x = ct_point(points, x->row), *row_y = ct_point(points, y->row);
    const double *shift_x = shift_of(centers, x), *shift_y = shift_of(centers, y);
    double share = centers->method == CT_MEDIAN ? 0.5 : y->size / (x->size + y->size);
    double *shift = centers->shifts + x->row * points->d;
    for (ptrdiff_t c = 0; c < points->d; c++)
        shift[c] = shift_x[c] +
                   share * difference(centers, points->type, row_x, row_y, shift_x, shift_y, c);
    x->size += y->size;
    x->made_at = cost;
    x->birth = merges->count;
    x->n_repairs = 0;
    centers->ease[kept] = ease_of(centers->method, x->size);
    centers->ease[gone] = NAN;
    centers->nearest[kept] = kept;
    centers->nearest[gone] = gone;
    centers->n_live--;
    round_center(centers, kept);
    reindex(pool, centers, kept);
    return kept;
}

static void make_room(ct_centers *centers, ptrdiff_t n) {
    ct_arena *arena = &centers->arena;
    *arena = (ct_arena){0};
    centers->n = centers->n_live = n;
    centers->clusters = CT_NEW(arena, ct_cluster, n);
    centers->rounded = CT_NEW(arena, char, n * centers->points.d * ct_type_size(centers->type));
    centers->ease = CT_NEW(arena, double, n);
    centers->nearest = CT_NEW(arena, ptrdiff_t, n);
    centers->cost = CT_NEW(arena, double, n);
}

typedef struct {
    ct_centers *centers;
    const ct_centers *old;
    const ct_distinct *distinct;
    ptrdiff_t *renumbered;
} filling;

static ct_rows share_of(const ct_centers *centers, ptrdiff_t task) {
    ptrdiff_t count = ct_ceil_div(TASK_VALUES, centers->points.d);
    return ct_slice(ct_range(0, centers->n), task * count, count);
}

static bool fill(ct_pool *pool, ct_task task, filling *job) {
    ptrdiff_t n = job->centers->n, d = job->centers->points.d;
    return ct_parallel(pool, ct_ceil_div(n, ct_ceil_div(TASK_VALUES, d)), (100.0 + 4 * d) * n, task,
                       job);
}

static void renumber_task(void *context, ptrdiff_t task, int worker) {
    filling *job = context;
    ct_rows share = share_of(job->centers, task);
    for (ptrdiff_t p = share.first; p < share.first + share.count; p++)
        job->renumbered[job->centers->tree.order[p]] = p;
}

static void move_task(void *context, ptrdiff_t task, int worker) {
    filling *job = context;
    ct_centers *centers = job->centers;
    const ct_centers *old = job->old;
    ptrdiff_t row_bytes = centers->points.d * ct_type_size(centers->type);
    ct_rows share = share_of(centers, task);
    for (ptrdiff_t p = share.first; p < share.first + share.count; p++) {
        ptrdiff_t from = centers->tree.order[p], nearest = old->nearest[from];
        centers->clusters[p] = old->clusters[from];
        centers->ease[p] = old->ease[from];
        centers->cost[p] = old->cost[from];
        centers->nearest[p] = ct_is_live(old, nearest) ? job->renumbered[nearest] : p;
        memcpy((char *)centers->rounded + p * row_bytes, (char *)old->rounded + from * row_bytes,
               (size_t)row_bytes);
    }
}

static void bound_ease(ct_centers *centers) {
    for (ptrdiff_t node = centers->tree.n_nodes - 1; node >= 0; node--) {
        ct_kd_node at = centers->tree.nodes[node];
        double *most = centers->most_ease;
        most[node] = at.right ? ct_greater(most[node + 1], most[at.right]) : 0;
        for (ptrdiff_t p = at.first; !at.right && p < at.first + at.count; p++)
            most[node] = ct_greater(most[node], centers->ease[p]);
    }
}

bool ct_centers_rebuild(ct_pool *pool, ct_centers *centers) {
    ct_centers old = *centers;
    make_room(centers, old.n_live);
    centers->most_ease =
        CT_NEW(&centers->arena, double, 2 * ct_ceil_div(old.n_live, CT_NARROW_LEAF));
    ptrdiff_t *live = CT_NEW(&old.arena, ptrdiff_t, old.n);
    if (ct_allocated(pool, &old.arena)) {
        for (ptrdiff_t p = 0, count = 0; p < old.n; p++) {
            live[count] = p;
            count += ct_is_live(&old, p);
        }
        ct_poll(pool, 0);
        ct_points rounded = {old.rounded, old.n, old.points.d, centers->type};
        ct_kd_build(pool, &centers->arena, &rounded, ct_listed(live, old.n_live),
                    centers->wide ? CT_WIDE_LEAF : CT_NARROW_LEAF, &centers->tree);
        filling job = {.centers = centers, .old = &old, .renumbered = live};
        if (fill(pool, renumber_task, &job) && fill(pool, move_task, &job))
            bound_ease(centers);
        centers->tree.points.values = centers->rounded;
        centers->tree.points.n = centers->n;
    }
    ct_poll(pool, 0);
    ct_arena_free(&old.arena);
    return ct_poll(pool, 0);
}

static void start_task(void *context, ptrdiff_t task, int worker) {
    filling *job = context;
    ct_centers *centers = job->centers;
    ct_rows share = share_of(centers, task);
    for (ptrdiff_t p = share.first; p < share.first + share.count; p++) {
        ptrdiff_t row = ct_row(job->distinct->rows, p);
        centers->clusters[p] = (ct_cluster){.row = row, .size = (double)job->distinct->copies[row]};
        centers->ease[p] = ease_of(centers->method, centers->clusters[p].size);
        centers->nearest[p] = p;
        centers->cost[p] = 0;
        round_center(centers, p);
    }
}

static bool start(ct_pool *pool, ct_centers *centers, const ct_distinct *distinct, ct_type type) {
    centers->type = type;
    centers->factor = ct_safe_factor(distinct, type == CT_FLOAT32 ? 48 : 470);
    ct_arena_free(&centers->arena);
    make_room(centers, distinct->rows.count);
    return ct_allocated(pool, &centers->arena) &&
           fill(pool, start_task, &(filling){.centers = centers, .distinct = distinct}) &&
           ct_centers_rebuild(pool, centers);
}

/* Whether float32 blurs many leaves, as it does tight groups that are far apart. Their every pair
 * would then be in doubt. */
static bool is_blurred(const ct_kd_tree *tree) {
    ptrdiff_t d = tree->points.d, n_blurred = 0;
    for (ptrdiff_t leaf = 0; leaf < tree->n_leaves; leaf++) {
        const double *box = ct_kd_box(tree, tree->leaves[leaf]);
        double length = 0x1p-70, diagonal = 0;
        for (ptrdiff_t c = 0; c < d; c++) {
            length += box[c] * box[c];
            diagonal += (box[d + c] - box[c]) * (box[d + c] - box[c]);
        }
        n_blurred += sqrt(diagonal) < 256 * FLT_EPSILON * sqrt(length);
    }
    return 8 * n_blurred > tree->n_leaves;
}

bool ct_centers_init(ct_pool *pool, ct_arena *arena, const ct_points *points,
                     const ct_distinct *distinct, ct_method method, ct_centers *centers) {
    ptrdiff_t d = points->d;
    *centers = (ct_centers){.method = method, .points = *points, .wide = d > MOST_NARROW};

    centers->origin = CT_NEW(arena, double, d);
    centers->shifts = CT_NEW(arena, double, (points->n + 1) * d);
    if (!ct_allocated(pool, arena))
        return false;
    memset(centers->shifts + points->n * d, 0, (size_t)d * sizeof(double));
    ct_middle_point(pool, points, distinct->rows,
                    centers->origin); /* the copies are finest there */
    if (centers->wide && start(pool, centers, distinct, CT_FLOAT32) && !is_blurred(&centers->tree))
        return true;
    return start(pool, centers, distinct, CT_FLOAT64);
}
