/* Without weights, a k-distance is the distance to the last of the min_samples - 1 nearest rows.
 * With weights, each row's radius shrinks to where the rows found so far weigh enough. */
#include "algorithms/density/weighted_list.h"
#include "neighbors/k_nearest.h"

enum { MAX_ENTRIES = 1 << 20 }; /* for one walker; with long lists, fewer rows walk at once */

typedef struct {
    const ct_min_samples *min_samples;
    double *out;
} k_distance_job;

typedef struct {
    ct_weighted_list lists[CT_LEAF];
    ct_keyed entries[];
} batch_lists;

static ct_mask start_lists(ct_walker *walker, ct_mask rows) {
    const ct_min_samples *min_samples = ((const k_distance_job *)walker->context)->min_samples;
    batch_lists *own = walker->state;
    ct_keyed *entries = own->entries;
    CT_EACH_BIT(i, rows) {
        own->lists[i] = ct_weighted_list_new(walker->pool, walker->worker, min_samples, entries);
        entries += ct_weighted_list_capacity(min_samples);
        rows ^= (ct_mask)!ct_weight_of(min_samples, walker->rows.index[i]) << i;
    }
    return rows;
}

static void offer_leaf(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const k_distance_job *job = walker->context;
    const ptrdiff_t *order = walker->index->tree.order + leaf * CT_LEAF;
    CT_EACH_BIT(i, ct_find_near(walker, leaf, rows, ct_leaf_mask(walker->index, leaf))) {
        ct_weighted_list *list = &((batch_lists *)walker->state)->lists[i];
        CT_EACH_BIT(j, walker->near[i]) {
            ct_offer_weight(list, walker->distances[i][j],
                            ct_weight_of(job->min_samples, order[j]));
        }
        ct_shrink_radius(walker, (int)i, list->radius);
        walker->active &= ~((ct_mask)(list->radius == 0) << i);
    }
}

static void write_batch(ct_walker *walker, ct_mask rows) {
    const k_distance_job *job = walker->context;
    batch_lists *own = walker->state;
    CT_EACH_BIT(i, rows) { job->out[walker->rows.index[i]] = ct_cut_weighted_list(&own->lists[i]); }
}

static void weighted_k_distances(ct_pool *pool, const ct_index *index, k_distance_job job) {
    ptrdiff_t capacity = ct_weighted_list_capacity(job.min_samples);
    ptrdiff_t at_once = ct_clamp(MAX_ENTRIES / capacity, 1, CT_LEAF);
    size_t entry_bytes = (size_t)(at_once * capacity) * sizeof(ct_keyed);
    ct_traverse(pool, index,
                &(ct_search_rule){.stage = "k-distances",
                                  .detail = CT_DISTANCES,
                                  .radius = INFINITY,
                                  .rows_at_once = at_once,
                                  .state_bytes = sizeof(batch_lists) + entry_bytes,
                                  .context = &job,
                                  .begin = start_lists,
                                  .visit = offer_leaf,
                                  .end = write_batch});
}

void ct_k_distances(ct_pool *pool, const ct_index *index, const ct_min_samples *min_samples,
                    double *out) {
    ptrdiff_t n = index->space->n, n_others = min_samples->needed - 1;
    if (min_samples->weights)
        weighted_k_distances(pool, index, (k_distance_job){min_samples, out});
    else if (n_others > 0 && n_others < n)
        ct_k_nearest(pool, index, NULL, INFINITY, (ct_neighbors){n_others, .kth = out});
    else
        for (ptrdiff_t row = 0; row < n; row++)
            out[row] = n_others ? INFINITY : 0;
}
