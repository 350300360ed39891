#include "kernels/merge_screens.h"

#include "kernels/terms.h"

static void box_distances(const void *box, const void *points, ptrdiff_t d, const int *chosen,
                          int count, void *out) {
    const real *low = box, *high = low + d;
    for (int i = 0; i < count; i++) {
        const real *x = (const real *)points + chosen[i] * d;
        vec even = vsplat(0), odd = even;
        ptrdiff_t c = 0;
        for (; c + 2 * LANES <= d; c += 2 * LANES) {
            even = add_box_difference(CT_SQEUCLIDEAN, even, vload(x + c), vload(low + c),
                                      vload(high + c));
            odd = add_box_difference(CT_SQEUCLIDEAN, odd, vload(x + c + LANES),
                                     vload(low + c + LANES), vload(high + c + LANES));
        }
        real sum = c ? vsum(even + odd) : 0;
        for (; c < d; c++) {
            real difference = x[c] - (real)ct_lesser(ct_greater(x[c], low[c]), high[c]);
            sum += difference * difference;
        }
        ((real *)out)[i] = sum;
    }
}

static uint64_t within(const void *squares, const void *inverse_weights, ptrdiff_t count,
                       double inverse_weight, double limit) {
    const real *square = squares, *other = inverse_weights;
    uint64_t bits = 0;
    ptrdiff_t j = 0;
    for (; j + LANES <= count; j += LANES) {
        vec most = (real)limit * ((real)inverse_weight + vload(other + j));
        bits |= (uint64_t)vbits((ivec)(vload(square + j) <= most)) << j;
    }
    for (; j < count; j++)
        bits |= (uint64_t)(square[j] <= (real)limit * ((real)inverse_weight + other[j])) << j;
    return bits;
}

const ct_merge_screen_kernels CT_VARIANT(ct_merge_screens) = {box_distances, within};
