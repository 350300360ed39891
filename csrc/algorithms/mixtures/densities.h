/* A mixture's weighted log densities, to base 2, as the coefficients that the kernels take. */
#pragma once

#include "algorithms/mixtures/layout.h"

static const double CT_LOG2_E = 1.4426950408889634;

typedef struct {
    ct_pool *pool;
    const ct_mixture_model *model;
    ct_mixture_layout layout;
    double *coefficients;
    double *gradients; /* for gaps under a full or tied covariance; otherwise NULL */

    /* What each present column adds to the logarithm under every component: the Gaussian's 2 pi,
     * and the change of units. After the d values comes their total. */
    double *constants;
    double *scratch;
} ct_densities;

ct_densities ct_new_densities(ct_pool *pool, ct_arena *arena, const ct_mixture_model *model,
                              bool has_gaps);

/* Recomputes the coefficients from the model's current parameters. */
void ct_update_densities(ct_densities *densities);
