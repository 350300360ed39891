/* Each cluster's weight and sum. They are wide sums (base/wide_sum.h), so neither large offsets nor
 * rows that join and leave cost any accuracy. */
#include <string.h>

#include "algorithms/kmeans/model.h"
#include "base/arith.h"

enum { MAX_PARTS = 32, BLOCK = 512, CACHED_SUMS = 1 << 15 };

typedef struct {
    ct_cluster_total *clusters;
    double *sums; /* NULL for medians */
} totals;

/* The rows are cut into parts, whose totals are added in order. Within a part, shards take
 * different clusters, so their number changes no sum. */
typedef struct {
    const ct_model *model;
    bool afresh;
    ptrdiff_t count, n_parts, n_shards;
    totals parts[MAX_PARTS];
} sum_job;

CT_INLINE void add_row(const ct_sample *sample, totals into, ptrdiff_t i, ptrdiff_t j, int sign) {
    double weight = ct_weight(sample, i);
    if (weight == 0)
        return;
    into.clusters[j].count += sign;
    into.clusters[j].stale = true;
    ct_add_wide(&into.clusters[j].weight, sign * weight);
    if (into.sums)
        ct_add_row(sample, i, sign * weight, into.sums + 2 * j * sample->points.d);
}

static void clear(const ct_model *model, totals into, ptrdiff_t first, ptrdiff_t count) {
    memset(into.clusters + first, 0, (size_t)count * sizeof(ct_cluster_total));
    if (into.sums)
        memset(into.sums + 2 * first * model->d, 0,
               (size_t)(2 * count * model->d) * sizeof(double));
}

/* A row that joins a cluster, or with a negative sign leaves it. */
typedef struct {
    ptrdiff_t row;
    int32_t cluster, sign;
} change;

static void apply_changes(const ct_model *model, totals into, const change *changes, int count) {
    const ct_sample *sample = &model->sample;
    const char *values = sample->points.values;
    const ptrdiff_t row_bytes = model->d * ct_type_size(sample->points.type);
    const int ahead = ct_row_work(sample) <= 80 ? 40 : 12; /* rows that are prefetched */
    for (int c = 0; c < ct_min(ahead, count); c++)
        ct_prefetch_row(sample, changes[c].row);
    for (int c = 0; c < count; c++) {
        if (c + ahead < count && values) /* as ct_prefetch_row, which is slow beside a short row */
            ct_prefetch(values + ct_row(sample->rows, changes[c + ahead].row) * row_bytes,
                        row_bytes);
        else if (c + ahead < count)
            ct_prefetch_row(sample, changes[c + ahead].row);
        add_row(sample, into, changes[c].row, changes[c].cluster, changes[c].sign);
    }
}

/* Lists what rows, or moves, first..end change in clusters low..high, and returns how many. */
static int list_changes(const sum_job *job, ptrdiff_t first, ptrdiff_t end, ptrdiff_t low,
                        ptrdiff_t high, change *changes) {
    const ct_model *model = job->model;
    const ct_row_bounds *bounds = model->bounds;
    const ptrdiff_t *moved = model->moved;
    int count = 0;
    for (ptrdiff_t i = first; job->afresh && i < end; i++) {
        changes[count] = (change){i, bounds[i].label, 1};
        count += (bounds[i].label >= low) & (bounds[i].label < high);
    }
    for (ptrdiff_t m = first; !job->afresh && m < end; m++) {
        __builtin_prefetch(&bounds[moved[ct_min(m + 80, job->count - 1)]]);
        int32_t from = model->old_labels[m], to = bounds[moved[m]].label;
        changes[count] = (change){moved[m], from, -1};
        count += (from >= low) & (from < high);
        changes[count] = (change){moved[m], to, 1};
        count += (to >= low) & (to < high);
    }
    return count;
}

static void sum_task(void *context, ptrdiff_t task, int worker) {
    const sum_job *job = context;
    const ct_model *model = job->model;
    ptrdiff_t part = task / job->n_shards, shard = task % job->n_shards;
    ptrdiff_t low = model->k * shard / job->n_shards, high = model->k * (shard + 1) / job->n_shards;
    ptrdiff_t end = job->count * (part + 1) / job->n_parts;
    totals into = job->parts[part];
    if (job->afresh || part > 0)
        clear(model, into, low, high - low);

    change changes[3 * BLOCK];
    for (ptrdiff_t m = job->count * part / job->n_parts; m < end && ct_poll(model->pool, worker);) {
        int count = 0;
        for (; m < end && count < BLOCK; m += BLOCK)
            count += list_changes(job, m, ct_min(end, m + BLOCK), low, high, changes + count);
        apply_changes(model, into, changes, count);
    }
}

/* Enough shards to occupy the threads, and for each one's sums to stay in the cache. Every shard
 * reads all the labels, so short rows allow only few. */
static ptrdiff_t count_shards(const ct_model *model, ptrdiff_t n_parts, ptrdiff_t width) {
    ptrdiff_t for_threads = n_parts >= 2 * model->pool->size ? 1 : model->pool->size;
    ptrdiff_t for_cache =
        ct_min(model->k * width / CACHED_SUMS, (ptrdiff_t)ct_row_work(&model->sample) / 16);
    return ct_min(model->k, ct_max(for_threads, for_cache));
}

static void add_cluster(const ct_model *model, totals from, ptrdiff_t a, totals to, ptrdiff_t b) {
    ptrdiff_t d = model->d;
    to.clusters[b].count += from.clusters[a].count;
    to.clusters[b].stale = true;
    ct_add_wide(&to.clusters[b].weight, from.clusters[a].weight.high);
    to.clusters[b].weight.low += from.clusters[a].weight.low;
    for (ptrdiff_t c = 0; to.sums && c < d; c++) {
        double *high = &to.sums[2 * b * d + c];
        ct_add_parts(high, high + d, from.sums[2 * a * d + c]);
        high[d] += from.sums[(2 * a + 1) * d + c];
    }
}

static void sum_rows(ct_model *model, bool afresh) {
    ct_pool *pool = model->pool;
    ptrdiff_t k = model->k, width = model->sample.rule == CT_MEDIANS ? 0 : 2 * model->d;
    if (width && !model->sums)
        model->sums = CT_NEW(&model->arena, double, model->capacity *width);

    sum_job job = {model, afresh, afresh ? model->n : model->n_moved, 1, 1, {{0}}};
    double work = 3 * (double)job.count * ct_row_work(&model->sample);
    job.n_parts = ct_clamp((ptrdiff_t)(work / (3e5 + 200.0 * k * (width + 4))), 1, MAX_PARTS);
    job.n_shards = count_shards(model, job.n_parts, width);
    ct_arena arena = {0};
    job.parts[0] = (totals){model->clusters, model->sums};
    for (ptrdiff_t part = 1; part < job.n_parts; part++)
        job.parts[part] = (totals){CT_NEW(&arena, ct_cluster_total, k),
                                   width ? CT_NEW(&arena, double, k *width) : NULL};
    if (ct_allocated(pool, &model->arena) && ct_allocated(pool, &arena) &&
        ct_parallel(pool, job.n_parts * job.n_shards, work, sum_task, &job)) {
        for (ptrdiff_t part = 1; part < job.n_parts; part++)
            for (ptrdiff_t j = 0; j < k; j++)
                if (job.parts[part].clusters[j].stale)
                    add_cluster(model, job.parts[part], j, job.parts[0], j);
        model->summed = true;
    }
    ct_arena_free(&arena);
}

void ct_sum_clusters(ct_model *model) { sum_rows(model, true); }

void ct_update_sums(ct_model *model) {
    if (!model->summed || model->n_moved)
        sum_rows(model, !model->summed || model->n_moved > model->n / 2);
}

void ct_count_row(ct_model *model, ptrdiff_t i, int sign) {
    add_row(&model->sample, (totals){model->clusters, model->sums}, i, model->bounds[i].label,
            sign);
}

void ct_merge_sums(ct_model *model, ptrdiff_t from, ptrdiff_t to) {
    totals own = {model->clusters, model->sums};
    add_cluster(model, own, from, own, to);
    clear(model, own, from, 1);
}
