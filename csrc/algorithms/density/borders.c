/* DBSCAN's third pass: a row that is not core takes the label of its nearest core row within eps.
 * Ties go to the lowest row. */
#include "algorithms/density/dbscan.h"
#include "algorithms/density/marks.h"

typedef struct {
    ct_marks cores;
    ct_regions regions;
    ptrdiff_t *labels;
} border_job;

static ct_mask start_batch(ct_walker *walker, ct_mask rows) {
    const border_job *job = walker->context;
    ptrdiff_t *nearest = walker->state;
    rows &= ~job->cores.in_leaf[walker->own_leaf];
    CT_EACH_BIT(i, rows) { nearest[i] = -1; }
    return rows;
}

static ct_mask skip_without_cores(ct_walker *walker, ptrdiff_t node, ct_mask rows) {
    const border_job *job = walker->context;
    return job->cores.first[node] < 0 ? 0
                                      : rows & ct_may_have_neighbors(job->regions, walker, node);
}

static void find_nearest_core(ct_walker *walker, ptrdiff_t leaf, ct_mask rows) {
    const border_job *job = walker->context;
    const ptrdiff_t *order = walker->index->tree.order + leaf * CT_LEAF;
    ptrdiff_t *nearest = walker->state;
    CT_EACH_BIT(i, ct_find_near(walker, leaf, rows, job->cores.in_leaf[leaf])) {
        double least = walker->radii[i];
        CT_EACH_BIT(j, walker->near[i]) {
            double distance = walker->distances[i][j];
            if (distance < least || (distance == least && (size_t)order[j] < (size_t)nearest[i]))
                least = distance, nearest[i] = order[j];
        }
        ct_shrink_radius(walker, (int)i, least);
        /* Under a true metric, all core rows at 0 are in one cluster. */
        if (least == 0 && (walker->space->obeys_triangle || walker->geometry.points.d))
            walker->active &= ~ct_bit((int)i);
    }
}

static void label_batch(ct_walker *walker, ct_mask rows) {
    const border_job *job = walker->context;
    const ptrdiff_t *nearest = walker->state;
    CT_EACH_BIT(i, rows & ~job->cores.in_leaf[walker->own_leaf]) {
        job->labels[walker->rows.index[i]] = nearest[i] < 0 ? -1 : job->labels[nearest[i]];
    }
}

void ct_attach_borders(ct_pool *pool, const ct_index *index, double eps, const uint8_t *is_core,
                       ct_regions regions, ptrdiff_t *labels) {
    ct_arena arena = {0};
    border_job job = {.regions = regions, .labels = labels};
    if (ct_mark(pool, &arena, index, is_core, &job.cores))
        ct_traverse(pool, index,
                    &(ct_search_rule){.stage = "border rows",
                                      .detail = CT_DISTANCES,
                                      .radius = eps,
                                      .state_bytes = CT_LEAF * sizeof(ptrdiff_t),
                                      .context = &job,
                                      .begin = start_batch,
                                      .prune = skip_without_cores,
                                      .visit = find_nearest_core,
                                      .end = label_batch});
    ct_arena_free(&arena);
}
