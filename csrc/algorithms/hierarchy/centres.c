#include "algorithms/hierarchy/centres.h"

#include <string.h>

#include "base/rows.h"
#include "kernels/tiles.h"

enum { MOST_NARROW = 3, TASK_VALUES = 1 << 14 };

static double ease_of(ct_method method, double size) {
    return method == CT_WARD ? 0.5 / size : 0.5;
}

static double *shift_of(const ct_centres *centres, const ct_cluster *cluster) {
    /* Plain rows share the zeros beyond the last, which spares a cache miss. */
    ptrdiff_t row = cluster->made_at > 0 ? cluster->row : centres->points.n;
    return centres->shifts + row * centres->points.d;
}

/* Of b's centre from a's. */
CT_INLINE double difference(const ct_centres *centres, ct_type type, const void *row_a,
                            const void *row_b, const double *shift_a, const double *shift_b,
                            ptrdiff_t c) {
    return (ct_read(row_b, type, c) - ct_read(row_a, type, c)) * centres->factor +
           (shift_b[c] - shift_a[c]);
}

double ct_merge_cost(const ct_centres *centres, ptrdiff_t a, ptrdiff_t b) {
    const ct_points *points = &centres->points;
    const ct_cluster *x = &centres->clusters[a], *y = &centres->clusters[b];
    const void *row_a = ct_point(points, x->row), *row_b = ct_point(points, y->row);
    const double *shift_a = shift_of(centres, x), *shift_b = shift_of(centres, y);
    double sum = 0;
    for (ptrdiff_t c = 0; c < points->d; c++) {
        double step = difference(centres, points->type, row_a, row_b, shift_a, shift_b, c);
        sum += step * step;
    }
    return sum / (centres->ease[a] + centres->ease[b]);
}

static void round_centre(ct_centres *centres, ptrdiff_t cluster) {
    const ct_points points = centres->points;
    const double *shift = shift_of(centres, &centres->clusters[cluster]);
    for (ptrdiff_t c = 0, row = centres->clusters[cluster].row; c < points.d; c++) {
        double centred = ct_coordinate(&points, row, c) - centres->origin[c];
        ct_write(centres->rounded, centres->type, cluster * points.d + c,
                 centred * centres->factor + shift[c]);
    }
}

/* Brings the tree up to date with a centre that has moved. Boxes only grow. */
static void reindex(ct_team *team, ct_centres *centres, ptrdiff_t cluster) {
    ct_kd_tree *tree = &centres->tree;
    const ct_points points = tree->points;
    ptrdiff_t d = points.d, strip = cluster / CT_PANEL_STRIP * CT_PANEL_STRIP;
    CT_KERNELS(ct_tiles, team->isa, points.type)
        ->pack(&points, ct_slice(ct_range(0, centres->n), strip, CT_PANEL_STRIP),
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

ptrdiff_t ct_centres_merge(ct_team *team, ct_centres *centres, ptrdiff_t a, ptrdiff_t b,
                           ct_merges *merges) {
    double cost = centres->cost[a];
    /* The larger stays, since it moves less. */
    ptrdiff_t kept = centres->clusters[a].size >= centres->clusters[b].size ? a : b;
    ptrdiff_t gone = a + b - kept;
    ct_cluster *x = &centres->clusters[kept], *y = &centres->clusters[gone];
    if (centres->method == CT_WARD) /* rounding may not put a merge below its parts */
        cost = ct_greater(cost, ct_greater(x->made_at, y->made_at));
    ct_add_merge(merges, x->row, y->row, sqrt(cost) / centres->factor);

    const ct_points *points = &centres->points;
    const void *row_x = ct_point(points, x->row), *row_y = ct_point(points, y->row);
    const double *shift_x = shift_of(centres, x), *shift_y = shift_of(centres, y);
    double share = centres->method == CT_MEDIAN ? 0.5 : y->size / (x->size + y->size);
    double *shift = centres->shifts + x->row * points->d;
    for (ptrdiff_t c = 0; c < points->d; c++)
        shift[c] = shift_x[c] +
                   share * difference(centres, points->type, row_x, row_y, shift_x, shift_y, c);
    x->size += y->size;
    x->made_at = cost;
    x->birth = merges->count;
    x->n_repairs = 0;
    centres->ease[kept] = ease_of(centres->method, x->size);
    centres->ease[gone] = NAN;
    centres->nearest[kept] = kept;
    centres->nearest[gone] = gone;
    centres->n_live--;
    round_centre(centres, kept);
    reindex(team, centres, kept);
    return kept;
}

static void make_room(ct_centres *centres, ptrdiff_t n) {
    ct_arena *arena = &centres->arena;
    *arena = (ct_arena){0};
    centres->n = centres->n_live = n;
    centres->clusters = CT_NEW(arena, ct_cluster, n);
    centres->rounded = CT_NEW(arena, char, n * centres->points.d * ct_type_size(centres->type));
    centres->ease = CT_NEW(arena, double, n);
    centres->nearest = CT_NEW(arena, ptrdiff_t, n);
    centres->cost = CT_NEW(arena, double, n);
}

typedef struct {
    ct_centres *centres;
    const ct_centres *old;
    const ct_distinct *distinct;
    ptrdiff_t *renumbered;
} filling;

static ct_rows share_of(const ct_centres *centres, ptrdiff_t task) {
    ptrdiff_t count = ct_ceil_div(TASK_VALUES, centres->points.d);
    return ct_slice(ct_range(0, centres->n), task * count, count);
}

static bool fill(ct_team *team, ct_task task, filling *job) {
    ptrdiff_t n = job->centres->n, d = job->centres->points.d;
    return ct_parallel(team, ct_ceil_div(n, ct_ceil_div(TASK_VALUES, d)), (100.0 + 4 * d) * n, task,
                       job);
}

static void renumber_task(void *context, ptrdiff_t task, int worker) {
    filling *job = context;
    ct_rows share = share_of(job->centres, task);
    for (ptrdiff_t p = share.first; p < share.first + share.count; p++)
        job->renumbered[job->centres->tree.order[p]] = p;
}

static void move_task(void *context, ptrdiff_t task, int worker) {
    filling *job = context;
    ct_centres *centres = job->centres;
    const ct_centres *old = job->old;
    ptrdiff_t row_bytes = centres->points.d * ct_type_size(centres->type);
    ct_rows share = share_of(centres, task);
    for (ptrdiff_t p = share.first; p < share.first + share.count; p++) {
        ptrdiff_t from = centres->tree.order[p], nearest = old->nearest[from];
        centres->clusters[p] = old->clusters[from];
        centres->ease[p] = old->ease[from];
        centres->cost[p] = old->cost[from];
        centres->nearest[p] = ct_is_live(old, nearest) ? job->renumbered[nearest] : p;
        memcpy((char *)centres->rounded + p * row_bytes, (char *)old->rounded + from * row_bytes,
               (size_t)row_bytes);
    }
}

static void bound_ease(ct_centres *centres) {
    for (ptrdiff_t node = centres->tree.n_nodes - 1; node >= 0; node--) {
        ct_kd_node at = centres->tree.nodes[node];
        double *most = centres->most_ease;
        most[node] = at.right ? ct_greater(most[node + 1], most[at.right]) : 0;
        for (ptrdiff_t p = at.first; !at.right && p < at.first + at.count; p++)
            most[node] = ct_greater(most[node], centres->ease[p]);
    }
}

bool ct_centres_rebuild(ct_team *team, ct_centres *centres) {
    ct_centres old = *centres;
    make_room(centres, old.n_live);
    centres->most_ease =
        CT_NEW(&centres->arena, double, 2 * ct_ceil_div(old.n_live, CT_NARROW_LEAF));
    ptrdiff_t *live = CT_NEW(&old.arena, ptrdiff_t, old.n);
    if (ct_allocated(team, &old.arena)) {
        for (ptrdiff_t p = 0, count = 0; p < old.n; p++) {
            live[count] = p;
            count += ct_is_live(&old, p);
        }
        ct_poll(team, 0);
        ct_points rounded = {old.rounded, old.n, old.points.d, centres->type};
        ct_kd_build(team, &centres->arena, &rounded, ct_listed(live, old.n_live),
                    centres->wide ? CT_WIDE_LEAF : CT_NARROW_LEAF, &centres->tree);
        filling job = {.centres = centres, .old = &old, .renumbered = live};
        if (fill(team, renumber_task, &job) && fill(team, move_task, &job))
            bound_ease(centres);
        centres->tree.points.values = centres->rounded;
        centres->tree.points.n = centres->n;
    }
    ct_poll(team, 0);
    ct_arena_free(&old.arena);
    return ct_poll(team, 0);
}

static void start_task(void *context, ptrdiff_t task, int worker) {
    filling *job = context;
    ct_centres *centres = job->centres;
    ct_rows share = share_of(centres, task);
    for (ptrdiff_t p = share.first; p < share.first + share.count; p++) {
        ptrdiff_t row = ct_row(job->distinct->rows, p);
        centres->clusters[p] = (ct_cluster){.row = row, .size = (double)job->distinct->copies[row]};
        centres->ease[p] = ease_of(centres->method, centres->clusters[p].size);
        centres->nearest[p] = p;
        centres->cost[p] = 0;
        round_centre(centres, p);
    }
}

static bool start(ct_team *team, ct_centres *centres, const ct_distinct *distinct, ct_type type) {
    centres->type = type;
    centres->factor = ct_safe_factor(distinct, type == CT_FLOAT32 ? 48 : 470);
    ct_arena_free(&centres->arena);
    make_room(centres, distinct->rows.count);
    return ct_allocated(team, &centres->arena) &&
           fill(team, start_task, &(filling){.centres = centres, .distinct = distinct}) &&
           ct_centres_rebuild(team, centres);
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

bool ct_centres_init(ct_team *team, ct_arena *arena, const ct_points *points,
                     const ct_distinct *distinct, ct_method method, ct_centres *centres) {
    ptrdiff_t d = points->d;
    *centres = (ct_centres){.method = method, .points = *points, .wide = d > MOST_NARROW};

    centres->origin = CT_NEW(arena, double, d);
    centres->shifts = CT_NEW(arena, double, (points->n + 1) * d);
    if (!ct_allocated(team, arena))
        return false;
    memset(centres->shifts + points->n * d, 0, (size_t)d * sizeof(double));
    ct_middle_point(team, points, distinct->rows,
                    centres->origin); /* the copies are finest there */
    if (centres->wide && start(team, centres, distinct, CT_FLOAT32) && !is_blurred(&centres->tree))
        return true;
    return start(team, centres, distinct, CT_FLOAT64);
}
