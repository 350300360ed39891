#include "spaces/function.h"

static void distances(const ct_space *space, ct_rows rows, const ct_panel *panel, double *out,
                      ptrdiff_t stride) {
    const ct_function *x = (const ct_function *)space, *y = (const ct_function *)panel->space;
    x->measure(x->context, rows, y->context, panel->rows, out, stride);
}

static const ct_space_methods methods = {.distances = distances};

void ct_function_init(ct_function *function, ptrdiff_t n, ct_type type, ct_measure measure,
                      void *context) {
    *function = (ct_function){
        .space = {.methods = &methods, .n = n, .type = type, .pair_work = 20000},
        .measure = measure,
        .context = context,
    };
}
