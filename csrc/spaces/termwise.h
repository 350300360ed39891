/* Minkowski, Canberra, Bray-Curtis and Jensen-Shannon distances between dense rows. */
#pragma once

#include "base/thread_pool.h"
#include "kernels/termwise.h"
#include "spaces/space.h"

typedef struct {
    ct_space space;
    ct_termwise_rows rows;
    const ct_termwise_kernels *tiles;
    ct_undefined undefined; /* optional */
    void *context;
} ct_termwise;

/* Fills `rows.totals`. Distances are rounded to `type`. */
void ct_termwise_init(ct_pool *pool, ct_termwise *termwise, ct_termwise_rows rows, ct_type type);
