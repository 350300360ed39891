/* Each cluster's weight and sum. They are wide, so that rows can join and leave, and large offsets
 * add up, without loss. */
#include <string.h>

#include "algorithms/kmeans/model.h"
#include "base/arith.h"

enum { MOST_PARTS = 32, BLOCK = 512, AHEAD = 12 };

typedef struct {
    ct_tally *tallies;
    double *sums; /* NULL for medians */
} ledger;

/* Parts of the rows go to ledgers of their own, which are added in order. Within a part, shards
 * take different clusters, which changes no order. */
typedef struct {
    const ct_model *model;
    bool afresh;
    ptrdiff_t count, n_parts, n_shards;
    ledger ledgers[MOST_PARTS];
} tally_job;

static inline void enter(const ct_model *model, ledger book, ptrdiff_t i, ptrdiff_t j, int sign) {
    double weight = ct_weight(&model->sample, i);
    if (weight == 0)
        return;
    book.tallies[j].count += sign;
    book.tallies[j].stale = true;
    ct_add_wide(&book.tallies[j].weight, sign * weight);
    if (book.sums)
        ct_add_row(&model->sample, i, sign * weight, book.sums + 2 * j * model->d);
}

static void clear(const ct_model *model, ledger book, ptrdiff_t first, ptrdiff_t count) {
    memset(book.tallies + first, 0, (size_t)count * sizeof(ct_tally));
    if (book.sums)
        memset(book.sums + 2 * first * model->d, 0,
               (size_t)(2 * count * model->d) * sizeof(double));
}

static void tally_task(void *context, ptrdiff_t task, int worker) {
    const tally_job *job = context;
    const ct_model *model = job->model;
    ptrdiff_t part = task / job->n_shards, shard = task % job->n_shards;
    ptrdiff_t low = model->k * shard / job->n_shards, high = model->k * (shard + 1) / job->n_shards;
    ptrdiff_t end = job->count * (part + 1) / job->n_parts;
    ledger book = job->ledgers[part];
    if (job->afresh || part > 0)
        clear(model, book, low, high - low);

    struct {
        ptrdiff_t row;
        int32_t cluster, sign;
    } entries[2 * BLOCK];
    for (ptrdiff_t m = job->count * part / job->n_parts; m < end && ct_poll(model->pool, worker);) {
        int count = 0;
        for (ptrdiff_t stop = ct_min(end, m + BLOCK); m < stop; m++) {
            ptrdiff_t i = job->afresh ? m : model->moved[m];
            if (!job->afresh && m + 2 * AHEAD < end)
                __builtin_prefetch(&model->bounds[model->moved[m + 2 * AHEAD]]);
            for (int sign = job->afresh ? 1 : -1; sign <= 1; sign += 2) {
                int32_t j = sign > 0 ? model->bounds[i].label : model->left[m];
                entries[count].row = i, entries[count].cluster = j, entries[count].sign = sign;
                count += (j >= low) & (j < high);
            }
        }
        for (int e = 0; e < count; e++) {
            if (e + AHEAD < count)
                ct_prefetch_row(&model->sample, entries[e + AHEAD].row);
            enter(model, book, entries[e].row, entries[e].cluster, entries[e].sign);
        }
    }
}

static void add_cluster(const ct_model *model, ledger from, ptrdiff_t a, ledger to, ptrdiff_t b) {
    ptrdiff_t d = model->d;
    to.tallies[b].count += from.tallies[a].count;
    to.tallies[b].stale = true;
    ct_add_wide(&to.tallies[b].weight, from.tallies[a].weight.high);
    to.tallies[b].weight.low += from.tallies[a].weight.low;
    for (ptrdiff_t c = 0; to.sums && c < d; c++) {
        double *high = &to.sums[2 * b * d + c];
        ct_add_parts(high, high + d, from.sums[2 * a * d + c]);
        high[d] += from.sums[(2 * a + 1) * d + c];
    }
}

static void tally(ct_model *model, bool afresh) {
    ct_pool *pool = model->pool;
    ptrdiff_t k = model->k, width = model->sample.rule == CT_MEDIANS ? 0 : 2 * model->d;
    if (width && !model->sums)
        model->sums = CT_NEW(&model->arena, double, model->capacity *width);

    tally_job job = {model, afresh, afresh ? model->n : model->n_moved, 1, 1, {{0}}};
    double work = 3 * (double)job.count * ct_row_work(&model->sample);
    job.n_parts = ct_clamp((ptrdiff_t)(work / (3e5 + 200.0 * k * (width + 4))), 1, MOST_PARTS);
    job.n_shards = job.n_parts >= 2 * pool->size ? 1 : ct_min(k, pool->size);
    ct_arena arena = {0};
    job.ledgers[0] = (ledger){model->tallies, model->sums};
    for (ptrdiff_t part = 1; part < job.n_parts; part++)
        job.ledgers[part] =
            (ledger){CT_NEW(&arena, ct_tally, k), width ? CT_NEW(&arena, double, k *width) : NULL};
    if (ct_allocated(pool, &model->arena) && ct_allocated(pool, &arena) &&
        ct_parallel(pool, job.n_parts * job.n_shards, work, tally_task, &job)) {
        for (ptrdiff_t part = 1; part < job.n_parts; part++)
            for (ptrdiff_t j = 0; j < k; j++)
                if (job.ledgers[part].tallies[j].stale)
                    add_cluster(model, job.ledgers[part], j, job.ledgers[0], j);
        model->tallied = true;
    }
    ct_arena_free(&arena);
}

void ct_tally_all(ct_model *model) { tally(model, true); }

void ct_tally_moves(ct_model *model) {
    if (!model->tallied || model->n_moved)
        tally(model, !model->tallied || model->n_moved > model->n / 2);
}

void ct_tally_row(ct_model *model, ptrdiff_t i, int sign) {
    enter(model, (ledger){model->tallies, model->sums}, i, model->bounds[i].label, sign);
}

void ct_merge_tallies(ct_model *model, ptrdiff_t from, ptrdiff_t to) {
    ledger book = {model->tallies, model->sums};
    add_cluster(model, book, from, book, to);
    clear(model, book, from, 1);
}
