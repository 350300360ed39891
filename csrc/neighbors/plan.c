#include "neighbors/plan.h"

#include "base/rows.h"
#include "neighbors/byte_screen.h"
#include "neighbors/tuning.h"

/* One batch of queries and a sample of the rows, on which screens are tried. */
typedef struct {
    ct_pool *pool;
    ct_arena scratch;
    ct_geometry geometry, query_geometry;
    ptrdiff_t rows[CT_TRIAL_ROWS], queries[CT_LEAF];
    ct_rows sample, batch;
    ct_coordinates coordinates; /* of the sample */
    double radii[CT_LEAF];
    double wanted;     /* the share of the pairs that a search must find */
    double duplicates; /* and of those at distance 0 */
} trial;

/* A stratified sample: one row from each of `count` equal ranges. */
static ct_rows draw_sample(ct_random *random, ptrdiff_t n, ptrdiff_t count, ptrdiff_t *rows) {
    for (ptrdiff_t i = 0; i < count; i++)
        rows[i] = i * n / count + ct_random_below(random, (i + 1) * n / count - i * n / count);
    return ct_listed(rows, count);
}

/* A query's radius is the hint's, or else the k / n quantile of its distances to the sample. */
static void find_radii(trial *t, ct_search_hint hint, const double *distances) {
    ptrdiff_t count = t->sample.count, n_wanted = 0, n_duplicates = 0;
    ptrdiff_t rank = ct_min(count - 1, hint.k * count / t->geometry.space->n);
    for (ptrdiff_t i = 0; i < t->batch.count; i++) {
        ct_keyed sorted[CT_TRIAL_ROWS];
        for (ptrdiff_t j = 0; j < count; j++) {
            sorted[j].key = ct_key_of(distances[j * CT_LEAF + i]);
            n_duplicates += distances[j * CT_LEAF + i] == 0;
            n_wanted += hint.radius ? distances[j * CT_LEAF + i] <= hint.radius : j <= rank;
        }
        ct_select(t->pool, 0, sorted, count, rank);
        t->radii[i] = hint.radius ? hint.radius : ct_value_of(sorted[rank].key);
    }
    t->wanted = (double)n_wanted / (double)(count * t->batch.count);
    t->duplicates = (double)n_duplicates / (double)(count * t->batch.count);
}

static bool start_trial(trial *t, const ct_space *space, ct_search_hint hint) {
    const ct_space *queries = hint.queries ? hint.queries : space;
    ct_random random = {0};
    t->query_geometry = ct_geometry_of(queries);
    t->sample = draw_sample(&random, space->n, ct_min(space->n, CT_TRIAL_ROWS), t->rows);
    t->batch = draw_sample(&random, queries->n, ct_min(queries->n, CT_LEAF), t->queries);
    /* A query that found itself in the sample would look easier than it is. */
    for (ptrdiff_t j = 0, i = 0; queries == space && j < t->sample.count; j++) {
        i += i + 1 < t->batch.count && t->queries[i] < t->rows[j];
        if (t->queries[i] == t->rows[j])
            t->rows[j] = (t->rows[j] + 1) % space->n;
    }
    ptrdiff_t n_decoded = t->geometry.decode ? t->sample.count * t->geometry.points.d : 0;
    double *decoded = CT_NEW(&t->scratch, double, n_decoded);
    double *distances = CT_NEW(&t->scratch, double, CT_LEAF *CT_TRIAL_ROWS);
    ct_panel panel = ct_panel_new(&t->scratch, queries, CT_LEAF);
    if (!ct_allocated(t->pool, &t->scratch))
        return false;
    t->coordinates = ct_coordinates_of(&t->geometry, t->sample, decoded);
    ct_pack(&panel, t->batch);
    for (ptrdiff_t j = 0; j < t->sample.count && ct_poll(t->pool, 0); j += CT_LEAF)
        ct_distances(space, ct_slice(t->sample, j, CT_LEAF), &panel, distances + j * CT_LEAF,
                     CT_LEAF);
    if (ct_ok(t->pool))
        find_radii(t, hint, distances);
    return ct_ok(t->pool);
}

/* The share of the trial's pairs that the screen cannot rule out, with the radii multiplied by
 * `widening`. */
static double share_left(const trial *t, const ct_screen *screen, double widening) {
    const ct_screen_methods *methods = screen->methods;
    ct_arena arena = {0};
    ct_screen_batch batch = {0}, rows = {0};
    methods->new_batch(screen, &t->query_geometry, &arena, &batch);
    methods->new_batch(screen, &t->geometry, &arena, &rows);
    void *leaf = CT_ZEROS(&arena, char, screen->leaf_bytes);
    ptrdiff_t n_left = 0;
    if (ct_allocated(t->pool, &arena))
        methods->encode(screen, &t->query_geometry, t->batch, &batch);
    for (int i = 0; i < t->batch.count && ct_ok(t->pool); i++)
        methods->set_limit(screen, &batch, i,
                           widening * ct_lengths_at(&t->geometry, t->radii[i]).upper);
    for (ptrdiff_t first = 0; first < t->sample.count && ct_poll(t->pool, 0); first += CT_LEAF) {
        ct_rows some = ct_slice(t->sample, first, CT_LEAF);
        ct_mask near[CT_LEAF];
        methods->encode(screen, &t->geometry, some, &rows);
        methods->pack(screen, &rows, some.count, leaf);
        CT_EACH_BIT(i, methods->within(screen, &batch, ct_first_bits(t->batch.count), leaf,
                                       ct_first_bits(some.count), NULL, near)) {
            n_left += __builtin_popcount(near[i]);
        }
    }
    ct_arena_free(&arena);
    return (double)n_left / (double)(t->batch.count * t->sample.count);
}

static double exact_work(const trial *t) {
    return t->geometry.space->pair_work * (t->geometry.space->type == CT_FLOAT64 ? 2 : 1);
}

/* The mean work for a pair, if the screen leaves the share `left`. A complete screen may decide the
 * wanted pairs by itself. */
static double work_with(const trial *t, const ct_screen *screen, double left) {
    double measured = ct_greater(left - (screen->is_complete ? t->wanted : 0), 0);
    return screen->pair_work + ct_lesser(measured * CT_LONE_PAIR_COST, 1) * exact_work(t);
}

/* A plan, and the work that it is expected to take for each pair of rows. */
typedef struct {
    ct_plan plan;
    double work;
    double looseness; /* the pairs that the 8-bit screen leaves for each one that is wanted */
} estimate;

/* Under a small radius, some of the columns are enough to rule out nearly every pair. */
static estimate estimate_bytes(const trial *t, ct_arena *arena, ct_search_hint hint) {
    ptrdiff_t d = ct_min(t->geometry.points.d, CT_BYTE_COLUMNS);
    ct_byte_screen bytes =
        ct_byte_screen_fit(t->pool, arena, &t->coordinates.points, t->coordinates.rows, d);
    if (hint.path == CT_PATH_LEADING_BYTES)
        d = ct_ceil_div(d, 2);
    estimate best = {.work = INFINITY};
    for (; ct_ok(t->pool); d = d * 3 / 4 / 16 * 16) {
        ct_screen screen = ct_bytes_screen(bytes, d, &t->geometry);
        double left = share_left(t, &screen, 1);
        if (work_with(t, &screen, left) >= best.work)
            break;
        ct_path path = screen.is_complete ? CT_PATH_BYTES : CT_PATH_LEADING_BYTES;
        bool is_tight = screen.is_complete && left <= CT_TIGHT_BOUNDS * t->wanted + 1e-3;
        best = (estimate){{path, .fine = screen, .has_tight_bounds = is_tight},
                          work_with(t, &screen, left),
                          hint.radius ? 1 : left / ct_greater(t->wanted, t->duplicates)};
        if (!hint.radius || hint.path || d < 64)
            break;
    }
    return best;
}

static bool is_worth_axes(ptrdiff_t n, ptrdiff_t n_queries) {
    return ct_min(n, n_queries) >= CT_ROWS_FOR_PROJECTION &&
           (double)n * (double)n_queries >= CT_PAIRS_FOR_AXES;
}

static ct_plan plan_components(const trial *t, ct_arena *arena) {
    const ct_coordinates *sample = &t->coordinates;
    ptrdiff_t n = t->geometry.space->n, d = sample->points.d;
    ptrdiff_t count = ct_clamp(ct_round_up(d / 4, 4), ct_min(d, 12), CT_MAX_COMPONENTS);
    count = ct_min(count, ct_ceil_div(n, 128)); /* few rows are worth few components */
    double scale = ct_unit_scale(ct_typical_difference(t->pool, &sample->points, sample->rows));
    ct_axes axes =
        ct_find_axes(t->pool, arena, &sample->points, sample->rows,
                     ct_clamp(n / 16, 1, CT_TRIAL_ROWS), ct_round_up(count, CT_AXIS_GROUP), scale);
    ct_plan plan = {CT_PATH_COMPONENTS, .coarse = ct_projection_screen(&axes, count)};
    if (!t->geometry.decode) /* a float32 copy would undo the saving of compact rows */
        plan.fine = ct_float32_screen(&axes), plan.has_tight_bounds = true;
    return plan;
}

/* Components are scaled, so they also serve rows whose squares would leave their type's range. */
static bool is_out_of_range(ct_pool *pool, const ct_geometry *geometry) {
    if (!geometry->has_extremes)
        return false;
    const ct_points *points = &geometry->points;
    double typical = ct_typical_difference(pool, points, ct_range(0, points->n));
    double least = points->type == CT_FLOAT32 ? 0x1p-40 : 0x1p-480;
    return typical > 1 / least || (typical > 0 && typical < least);
}

static ct_plan plan_own_columns(ct_pool *pool, const ct_geometry *geometry) {
    return (ct_plan){CT_PATH_TREE, ct_own_columns_screen(pool->isa, geometry),
                     .has_tight_bounds = true};
}

/* A few columns carry the tree themselves: in float32, if that is precise enough. */
static ct_plan plan_few_columns(const trial *t, const ct_axes *axes, ct_path forced) {
    ct_screen copy = ct_float32_screen(axes);
    bool is_exact_enough =
        share_left(t, &copy, 1) <= CT_TIGHT_BOUNDS * ct_greater(t->wanted, t->duplicates) + 1e-3;
    if (forced || is_out_of_range(t->pool, &t->geometry) ||
        (t->geometry.points.type == CT_FLOAT64 && is_exact_enough))
        return (ct_plan){CT_PATH_FLOAT32_TREE, copy, .has_tight_bounds = true};
    return plan_own_columns(t->pool, &t->geometry);
}

static ct_plan with_bytes(ct_plan tree, ct_plan bytes) {
    return (ct_plan){CT_PATH_COMPONENTS_BYTES, tree.coarse, bytes.fine, bytes.has_tight_bounds};
}

/* The share of pairs that the first d axes leave. Duplicates and wanted pairs do not count, since a
 * search skips duplicates, and nodes that are wholly within its radius. */
static double share_left_by(const trial *t, const ct_axes *axes, ptrdiff_t d, double widening) {
    ct_screen leading = ct_projection_screen(axes, d);
    return ct_greater(share_left(t, &leading, widening) - ct_greater(t->wanted, t->duplicates), 0);
}

/* The share of all pairs that ends in the lists of a search for the k nearest. */
static double share_listed(const trial *t, ct_search_hint hint) {
    return hint.radius ? 0 : (double)hint.k / (double)t->geometry.space->n;
}

/* Without a tree, a list is offered its rows in no order. So it takes in more of them, and those
 * that it measures in the end are scattered. */
static estimate estimate_flat(const trial *t, ct_search_hint hint, estimate bytes) {
    double share_visited = hint.queries || hint.radius ? 1 : 0.5, listed = share_listed(t, hint);
    estimate tiles = {{.path = CT_PATH_TILES}, share_visited * exact_work(t), 1};
    double extra = 2 * (bytes.looseness - 1) * CT_LISTING_WORK +
                   bytes.looseness * CT_FETCHED_PAIR_COST * exact_work(t);
    bytes.work = share_visited * bytes.work + listed * extra;
    estimate flat = bytes.work < tiles.work ? bytes : tiles;
    flat.work += listed * CT_LISTING_WORK;
    return flat;
}

static estimate estimate_tree(const trial *t, ct_plan tree, ct_search_hint hint, estimate bytes) {
    const ct_screen *coarse = &tree.coarse;
    ptrdiff_t d = t->geometry.points.d, n_split = ct_min(coarse->d, CT_SPLIT_COMPONENTS);
    double work = (CT_PLACING_WORK + 2.0 * (double)(d * coarse->d)) / t->query_geometry.space->n +
                  share_left_by(t, &coarse->axes, n_split, CT_BOX_WIDENING) * coarse->pair_work;
    if (d <= CT_COLUMNS_FOR_COMPONENTS)
        return (estimate){plan_few_columns(t, &coarse->axes, CT_ANY_PATH), work, 1};
    /* The fine screen sees only what the coarse one leaves. */
    double left = share_left_by(t, &coarse->axes, coarse->d, CT_ROW_WIDENING);
    work += left * share_listed(t, hint) * CT_LISTING_WORK; /* as if flat */
    double by_floats = left * (tree.fine.kind ? tree.fine.pair_work : exact_work(t));
    double by_bytes = bytes.work - (1 - left) * bytes.plan.fine.pair_work +
                      share_listed(t, hint) * (bytes.looseness - 1) * CT_LISTING_WORK;
    if (by_floats <= by_bytes)
        return (estimate){tree, work + by_floats, 1};
    return (estimate){with_bytes(tree, bytes.plan), work + by_bytes, bytes.looseness};
}

static ct_plan plan_by_trial(const trial *t, ct_arena *arena, ct_search_hint hint) {
    estimate bytes = estimate_bytes(t, arena, hint), flat = estimate_flat(t, hint, bytes);
    if (hint.path >= CT_PATH_BYTES)
        return bytes.plan;
    if (!hint.path && !is_worth_axes(t->geometry.space->n, t->query_geometry.space->n))
        return flat.plan;
    ct_plan tree = plan_components(t, arena);
    if (!ct_ok(t->pool) || hint.path == CT_PATH_COMPONENTS)
        return tree;
    if (hint.path == CT_PATH_COMPONENTS_BYTES)
        return with_bytes(tree, bytes.plan);
    if (hint.path == CT_PATH_FLOAT32_TREE)
        return plan_few_columns(t, &tree.coarse.axes, hint.path);
    estimate by_tree = estimate_tree(t, tree, hint, bytes);
    return by_tree.work < flat.work ? by_tree.plan : flat.plan;
}

/* Returns CT_ANY_PATH if a trial must decide. */
static ct_path path_by_shape(ct_pool *pool, const ct_geometry *geometry, ct_search_hint hint) {
    const ct_space *space = geometry->space;
    ptrdiff_t n = space->n, n_queries = hint.queries ? hint.queries->n : n;
    ptrdiff_t d = geometry->points.d;
    bool is_euclidean = d && geometry->norm == CT_SQEUCLIDEAN, has_tree = d && !geometry->decode;
    bool has_pivots = !d && (space->obeys_triangle || space->is_irregular);
    if (hint.path == CT_PATH_TILES || (hint.path == CT_PATH_TREE && has_tree) ||
        (hint.path == CT_PATH_PIVOTS && has_pivots) ||
        (hint.path >= CT_PATH_FLOAT32_TREE && is_euclidean))
        return hint.path;
    if (has_pivots && ct_min(n, n_queries) >= CT_ROWS_FOR_PROJECTION)
        return CT_PATH_PIVOTS;
    if (is_euclidean && d > CT_COLUMNS_FOR_TRIAL) {
        bool is_worth_trial = ct_min(n, n_queries) >= CT_QUERIES_FOR_BYTES &&
                              (double)n * (double)n_queries >= CT_PAIRS_FOR_TRIAL;
        return is_worth_trial ? CT_ANY_PATH : CT_PATH_TILES;
    }
    if (is_euclidean && d > CT_LOW_DIMENSIONS && is_worth_axes(n, n_queries))
        return CT_ANY_PATH;
    if (!has_tree || n_queries < ct_min(n, CT_QUERIES_FOR_TREE))
        return CT_PATH_TILES;
    return n >= CT_ROWS_FOR_PROJECTION && is_out_of_range(pool, geometry) ? CT_PATH_FLOAT32_TREE
                                                                          : CT_PATH_TREE;
}

ct_plan ct_make_plan(ct_pool *pool, ct_arena *arena, const ct_space *space, ct_search_hint hint) {
    trial t = {.pool = pool, .geometry = ct_geometry_of(space)};
    ct_plan plan = {.path = hint.path = path_by_shape(pool, &t.geometry, hint)};
    if (plan.path == CT_PATH_TREE) {
        plan = plan_own_columns(pool, &t.geometry);
    } else if (plan.path == CT_PATH_PIVOTS) {
        plan.coarse = ct_pivot_screen(pool, arena, space);
        plan.path = plan.coarse.kind ? CT_PATH_PIVOTS : CT_PATH_TILES;
    } else if (plan.path != CT_PATH_TILES && start_trial(&t, space, hint)) {
        plan = plan_by_trial(&t, arena, hint);
    }
    ct_arena_free(&t.scratch);
    return plan;
}
