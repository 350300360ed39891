#include "algorithms/density/marks.h"

#include <string.h>

enum { TASK_LEAVES = 1024 };

typedef struct {
    const ct_index *index;
    const uint8_t *flags;
    ct_marks *marks;
} marking;

static ptrdiff_t lower_row(const ct_index *index, ptrdiff_t a, ptrdiff_t b) {
    return a < 0 || (b >= 0 && index->tree.order[b] < index->tree.order[a]) ? b : a;
}

static void mark_leaves(void *context, ptrdiff_t task, int worker) {
    const marking *job = context;
    const ct_kd_tree *tree = &job->index->tree;
    ptrdiff_t end = ct_min(tree->n_leaves, (task + 1) * TASK_LEAVES);
    for (ptrdiff_t leaf = task * TASK_LEAVES; leaf < end; leaf++) {
        ct_rows rows = ct_leaf_rows(job->index, leaf);
        ct_mask marked = 0;
        ptrdiff_t least = PTRDIFF_MAX; /* the row, with its place in the leaf below it */
        for (int i = 0; i < rows.count; i++) {
            bool is_marked = !job->flags || job->flags[rows.index[i]];
            marked |= (ct_mask)is_marked << i;
            least = ct_min(least, is_marked ? rows.index[i] * CT_LEAF + i : PTRDIFF_MAX);
        }
        job->marks->in_leaf[leaf] = marked;
        job->marks->first[tree->leaves[leaf]] = marked ? leaf * CT_LEAF + least % CT_LEAF : -1;
    }
}

bool ct_mark(ct_pool *pool, ct_arena *arena, const ct_index *index, const uint8_t *flags,
             ct_marks *marks) {
    const ct_kd_tree *tree = &index->tree;
    marks->in_leaf = CT_NEW(arena, ct_mask, tree->n_leaves);
    ptrdiff_t *first = marks->first = CT_NEW(arena, ptrdiff_t, tree->n_nodes);
    if (!ct_allocated(pool, arena) ||
        !ct_parallel(pool, ct_ceil_div(tree->n_leaves, TASK_LEAVES), 16.0 * tree->n, mark_leaves,
                     &(marking){index, flags, marks}))
        return false;
    for (ptrdiff_t node = tree->n_nodes - 1; node >= 0; node--)
        if (tree->nodes[node].right)
            first[node] = lower_row(index, first[node + 1], first[tree->nodes[node].right]);
    return true;
}

void ct_hide_copies(const ct_index *index, ct_marks *marks) {
    const ct_kd_tree *tree = &index->tree;
    ptrdiff_t d = tree->points.d;
    for (ptrdiff_t node = 0; index->sketch.kind == CT_OWN_COLUMNS && node < tree->n_nodes; node++) {
        ptrdiff_t right = tree->nodes[node].right;
        const double *box = ct_kd_box(tree, node);
        if (right && !memcmp(box, box + d, (size_t)d * sizeof(double)))
            marks->first[marks->first[node] == marks->first[right] ? node + 1 : right] = -1;
    }
}
