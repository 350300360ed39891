/* A group of clusters descends the tree together, so that a leaf meets many of them in one tile. */
#include "algorithms/hierarchy/centers.h"
#include "kernels/merge_screens.h"
#include "kernels/tiles.h"

enum { MOST_IN_GROUP = 96, NARROW_GROUP = 30 };

typedef struct {
    ptrdiff_t cluster, nearest;
    ptrdiff_t home;   /* its leaf */
    ptrdiff_t latest; /* birth that it looks at */
    double ease;
    double rough; /* the cost of the nearest so far, from the rounded copies */
    double exact; /* NaN until it is needed */
    double limit; /* a rough cost above this is surely worse */
    double slack; /* what the copies' rounding can add to the root of a cost */
} seeker;

struct ct_center_search {
    ct_pool *pool;
    int worker;
    const ct_centers *centers;
    const ct_tile_kernels *tiles;
    const ct_merge_screen_kernels *screens;
    double stretch; /* what rounding in the sums can multiply the root of a cost by */
    seeker seekers[MOST_IN_GROUP];
    double *places; /* their rounded centres */
    double squares[MOST_IN_GROUP * CT_WIDE_LEAF];
};

ct_center_search *ct_center_searches_new(ct_pool *pool, ct_arena *arena,
                                         const ct_centers *centers) {
    ct_center_search *searches = CT_NEW(arena, ct_center_search, pool->size);
    ptrdiff_t d = centers->points.d, n_roundings = ct_min(d, CT_TILE_RUN) + d / CT_TILE_RUN + 16;
    for (int worker = 0; searches && worker < pool->size; worker++) {
        ct_center_search *search = &searches[worker];
        search->pool = pool;
        search->worker = worker;
        search->centers = centers;
        search->tiles = CT_KERNELS(ct_tiles, pool->isa, centers->type);
        search->screens = CT_KERNELS_OF(ct_merge_screens, pool->isa, f64);
        search->stretch =
            1 + (double)n_roundings * (centers->type == CT_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
        search->places = CT_NEW(arena, double, MOST_IN_GROUP *d);
    }
    return searches;
}

/* A copy is off by at most ε/2 of its length, and another's length is at most this one's plus
 * their distance. So a distance is off by ε of this length, by a share of itself, and by what
 * underflows. Two costs are compared, and the slack covers both errors twice. */
static seeker start(const ct_center_search *search, ptrdiff_t cluster, double *place) {
    const ct_centers *centers = search->centers;
    const ct_points rounded = centers->tree.points;
    double length = 0, ease = centers->ease[cluster];
    for (ptrdiff_t c = 0; c < rounded.d; c++) {
        place[c] = ct_coordinate(&rounded, cluster, c);
        length += place[c] * place[c];
    }
    double error = centers->type == CT_FLOAT32 ? FLT_EPSILON * sqrt(length) + 0x1p-60
                                               : 2 * DBL_EPSILON * sqrt(length) + 0x1p-520;
    seeker s = {
        .cluster = cluster, .nearest = cluster, .ease = ease, .slack = 4 * error / sqrt(ease)};
    s.home = centers->tree.leaves[cluster / centers->tree.leaf_size];
    const ct_cluster *own = &centers->clusters[cluster];
    s.latest = own->n_repairs > CT_MOST_REPAIRS ? own->birth : PTRDIFF_MAX;
    s.rough = s.exact = s.limit = INFINITY;
    return s;
}

static double exact_cost(const ct_center_search *search, seeker *s) {
    if (isnan(s->exact))
        s->exact = ct_merge_cost(search->centers, s->cluster, s->nearest);
    return s->exact;
}

static void consider(const ct_center_search *search, seeker *s, ptrdiff_t other, double square) {
    double rough = square / (s->ease + search->centers->ease[other]), exact = NAN;
    if (rough > s->limit)
        return;
    double root = sqrt(rough) * search->stretch + s->slack, limit = root * root;
    if (limit >= s->rough) {
        exact = ct_merge_cost(search->centers, s->cluster, other);
        if (exact >= exact_cost(search, s))
            return;
    }
    s->nearest = other;
    s->rough = rough, s->exact = exact, s->limit = limit;
}

static void scan_leaf(ct_center_search *search, ptrdiff_t leaf, const int *group, int count) {
    const ct_centers *centers = search->centers;
    const ct_kd_tree *tree = &centers->tree;
    ptrdiff_t rows[MOST_IN_GROUP], first = tree->nodes[leaf].first, width = tree->nodes[leaf].count;
    for (int i = 0; i < count; i++)
        rows[i] = search->seekers[group[i]].cluster;
    search->tiles->distances(CT_SQEUCLIDEAN, &tree->points, ct_listed(rows, count),
                             ct_kd_panel(tree, leaf), width, search->squares, width);
    for (int i = 0; i < count; i++) {
        seeker *s = &search->seekers[group[i]];
        const double *squares = search->squares + i * width, *eases = centers->ease + first;
        uint64_t near = search->screens->within(squares, eases, width, s->ease, s->limit);
        for (; near; near &= near - 1) {
            int j = __builtin_ctzll(near);
            bool is_old =
                s->latest == PTRDIFF_MAX || centers->clusters[first + j].birth <= s->latest;
            if (is_old && first + j != s->cluster)
                consider(search, s, first + j, squares[j]);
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
    double gaps[2][MOST_IN_GROUP];
    int lead = 0;
    for (int side = 0; side < 2; side++)
        search->screens->gaps(ct_kd_box(tree, children[side]), search->places, tree->points.d,
                              group, count, gaps[side]);
    for (int i = 0; i < count; i++)
        lead += (gaps[0][i] > gaps[1][i]) - (gaps[0][i] < gaps[1][i]);
    for (int turn = 0; turn < 2; turn++) {
        int side = turn ^ (lead > 0), hopeful[MOST_IN_GROUP], n_hopeful = 0;
        double ease = centers->most_ease[children[side]];
        for (int i = 0; i < count; i++) {
            const seeker *s = &search->seekers[group[i]];
            hopeful[n_hopeful] = group[i];
            n_hopeful +=
                (gaps[side][i] <= s->limit * (s->ease + ease)) & (s->home != children[side]);
        }
        if (n_hopeful)
            descend(search, children[side], hopeful, n_hopeful);
    }
}

typedef struct {
    ct_centers *centers;
    ct_center_search *searches;
    ct_rows clusters;
    ptrdiff_t group_size, task_size;
} seeking;

static void search_group(ct_centers *centers, ct_center_search *search, ct_rows clusters) {
    int group[MOST_IN_GROUP], count = (int)clusters.count;
    for (int i = 0; i < count; i++) {
        group[i] = i;
        search->seekers[i] =
            start(search, ct_row(clusters, i), search->places + i * centers->points.d);
    }
    /* Each starts at home, since the group's way down may not suit it. */
    for (int first = 0, end = 1; first < count; end++)
        if (end == count || search->seekers[end].home != search->seekers[first].home) {
            scan_leaf(search, search->seekers[first].home, group + first, end - first);
            first = end;
        }
    if (centers->tree.n_leaves > 1)
        descend(search, 0, group, count);
    for (seeker *s = search->seekers; s < search->seekers + count; s++) {
        centers->nearest[s->cluster] = s->nearest;
        centers->cost[s->cluster] = exact_cost(search, s);
    }
}

static void search_task(void *context, ptrdiff_t task, int worker) {
    seeking *job = context;
    ct_rows share = ct_slice(job->clusters, task * job->task_size, job->task_size);
    for (ptrdiff_t i = 0; i < share.count; i += job->group_size)
        search_group(job->centers, &job->searches[worker], ct_slice(share, i, job->group_size));
}

bool ct_find_nearest(ct_pool *pool, ct_centers *centers, ct_center_search *searches,
                     const ptrdiff_t *clusters, ptrdiff_t count) {
    seeking job = {centers, searches, ct_listed(clusters, count), NARROW_GROUP, 2 * NARROW_GROUP};
    if (centers->wide)
        job.group_size = job.task_size = ct_clamp(6 * ct_ceil_div(count, 6 * 8), 6, MOST_IN_GROUP);
    double work = centers->wide ? (double)centers->n * (double)centers->points.d / 4 : 4000;
    return ct_parallel(pool, ct_ceil_div(count, job.task_size), work * (double)count, search_task,
                       &job);
}
