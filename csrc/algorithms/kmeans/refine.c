#include "algorithms/kmeans/refine.h"

ct_outcome ct_refine(ct_model *model, ct_lloyd_options options, ct_outcome outcome, double effort,
                     ct_random *random) {
    if (model->k == 1)
        return outcome;
    bool lowered = ct_breathe(model, random);
    if (ct_is_small_table(model, effort) && ct_ok(model->pool))
        lowered |= ct_search_small_table(model, effort, random);
    return lowered ? ct_lloyd(model, options) : outcome;
}
