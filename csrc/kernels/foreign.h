/* For the points of one leaf of a kd-tree at once, the nearest point that has another label. */
#pragma once

#include "base/kd_nodes.h"
#include "kernels/tiles.h"

enum { CT_FOREIGN_LEAF = 16 };

/* Values are of the kernel's type, labels too. Costs are distances, or for a Euclidean metric
 * their squares. */
typedef struct {
    ct_metric metric;
    const ct_kd_tree *tree;
    const void *columns;     /* leaf by leaf, column by column; infinite beyond the last point */
    const void *labels;      /* by position */
    const void *node_labels; /* the label of all a node's points, or -1 */
} ct_labelled_tree;

/* Where a search stands. It starts with no `count`, and has none again when it is done. */
typedef struct {
    int count;
    ptrdiff_t waiting[2 * CT_KD_DEPTH];
} ct_foreign_path;

typedef struct {
    /* Where a point of the leaf has a foreigner at a cost below its limit, lowers the limit to the
     * least such cost, and sets `found` to that position. Which of several it is does not depend on
     * the limits. Gives the number of times that a point met a leaf. Pauses after some
     * milliseconds, so that the caller can poll. */
    ptrdiff_t (*search)(const ct_labelled_tree *labelled, ptrdiff_t leaf, void *limits,
                        ptrdiff_t *found, ct_foreign_path *path);
} ct_foreign_kernels;

CT_DECLARE_KERNELS(ct_foreign_kernels, ct_foreign);
