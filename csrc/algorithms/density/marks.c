#include "algorithms/density/marks.h"

typedef struct {
    const ct_index *index;
    const uint8_t *flags;
    ct_marks *marks;
} mark_job;

static void mark_leaf(void *context, ptrdiff_t leaf, int worker) {
    const mark_job *job = context;
    const ct_kd_tree *tree = &job->index->tree;
    ct_rows rows = ct_leaf_rows(job->index, leaf);
    ct_mask marked = 0;
    for (int i = 0; i < rows.count; i++)
        marked |= (ct_mask)(job->flags[rows.index[i]] != 0) << i;
    job->marks->in_leaf[leaf] = marked;
    job->marks->first[tree->leaves[leaf]] = marked ? leaf * CT_LEAF + ct_lowest(marked) : -1;
}

bool ct_mark(ct_pool *pool, ct_arena *arena, const ct_index *index, const uint8_t *flags,
             ct_marks *marks) {
    const ct_kd_tree *tree = &index->tree;
    marks->in_leaf = CT_NEW(arena, ct_mask, tree->n_leaves);
    ptrdiff_t *first = marks->first = CT_NEW(arena, ptrdiff_t, tree->n_nodes);
    if (!ct_allocated(pool, arena) ||
        !ct_for_each_leaf(pool, index, 16, mark_leaf, &(mark_job){index, flags, marks}))
        return false;
    for (ptrdiff_t node = tree->n_nodes - 1; node >= 0; node--)
        if (tree->nodes[node].right)
            first[node] = first[first[node + 1] < 0 ? tree->nodes[node].right : node + 1];
    return true;
}
