/* The layout of the coefficients of a mixture's log densities. The E step's sums share it.
 *
 * A log density is a linear *form* in a row's *features*: 1, its values, and their products. */
#pragma once

#include "algorithms/mixtures/mixture.h"
#include "base/arith.h"

typedef struct {
    ptrdiff_t k, d;
    bool diagonal;

    /* A form for each component, from position 0; then, if the covariance is tied, one for the
     * products, which the components have in common. */
    ct_forms own, common;
    ptrdiff_t common_start;

    /* Then an entry of `width` values for each level. Under a diagonal covariance, a gap in a
     * numeric column is one more level, after those of the categories. */
    ptrdiff_t levels_start, n_levels, first_gap_level, width;

    ptrdiff_t size; /* the sums have the log likelihood at this position */
} ct_mixture_layout;

static inline ct_forms ct_forms_of(ptrdiff_t n_forms, ptrdiff_t first, ptrdiff_t end) {
    ptrdiff_t stride = ct_round_up(end - first, CT_WIDEST_VECTOR / sizeof(float));
    return (ct_forms){n_forms, first, end - first, stride};
}

static inline ct_mixture_layout ct_layout_of(const ct_mixture_model *model) {
    ptrdiff_t k = model->k, d = model->numeric.d;
    bool tied = model->covariance == CT_TIED, diagonal = !tied && model->covariance != CT_FULL;
    ptrdiff_t n_features = 1 + d + (diagonal ? d : d * (d + 1) / 2);
    ct_mixture_layout layout = {.k = k, .d = d, .diagonal = diagonal};
    layout.own = ct_forms_of(k, 0, tied ? 1 + d : n_features);
    layout.common = ct_forms_of(1, layout.own.n_features, n_features);
    layout.common_start = k * layout.own.stride;
    layout.levels_start = layout.common_start + layout.common.stride;
    layout.first_gap_level = model->first_levels[model->n_categorical];
    layout.n_levels = layout.first_gap_level + (diagonal ? d : 0);
    layout.width = ct_round_up(k, CT_WIDEST_VECTOR / sizeof(double));
    layout.size = layout.levels_start + layout.n_levels * layout.width;
    return layout;
}

/* Component j's constant, followed by its d linear terms. */
static inline ptrdiff_t ct_linear_at(const ct_mixture_layout *layout, ptrdiff_t j) {
    return j * layout->own.stride;
}

static inline ptrdiff_t ct_products_at(const ct_mixture_layout *layout, ptrdiff_t j) {
    return layout->common.n_features ? layout->common_start
                                     : ct_linear_at(layout, j) + 1 + layout->d;
}

static inline ptrdiff_t ct_level_at(const ct_mixture_layout *layout, ptrdiff_t level, ptrdiff_t j) {
    return layout->levels_start + level * layout->width + j;
}

static inline ptrdiff_t ct_covariance_count(const ct_mixture_model *model) {
    return model->covariance == CT_TIED ? 1 : model->k;
}
