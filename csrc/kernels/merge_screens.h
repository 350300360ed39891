/* The tests by which the search for a cluster's nearest centre, in Ward's and similar linkages,
 * skips boxes and centres. */
#pragma once

#include <stdint.h>

#include "kernels/dispatch.h"

typedef struct {
    /* The squared distance from each of `count` points, the chosen rows of `points`, to a box of
     * d least and then d greatest coordinates. */
    void (*box_distances)(const void *box, const void *points, ptrdiff_t d, const int *chosen,
                          int count, void *out);

    /* Bit j is set where squares[j] <= limit * (inverse_weight + inverse_weights[j]), for count
     * <= 64. */
    uint64_t (*within)(const void *squares, const void *inverse_weights, ptrdiff_t count,
                       double inverse_weight, double limit);
} ct_merge_screen_kernels;

CT_DECLARE_KERNELS(ct_merge_screen_kernels, ct_merge_screens);
