#include "base/sort.h"

#include "base/arith.h"
#include "base/random.h"

enum { CHUNK = 1 << 17, MAX_DIGIT_BITS = 11, INSERTION_SORT_SIZE = 6, SAMPLE = 127 };

static void insertion_sort(ct_keyed *items, ptrdiff_t n) {
    for (ptrdiff_t i = 1; i < n; i++) {
        ct_keyed item = items[i];
        ptrdiff_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* One pass of the radix sort. `offsets` first counts each chunk's items with each digit, and then
 * says where they go. */
typedef struct {
    ct_keyed *from, *to;
    ptrdiff_t n, n_digits, *offsets;
    int shift;
    _Atomic uint64_t varying;
} radix_pass;

static void find_varying_bits(void *context, ptrdiff_t chunk, int worker) {
    radix_pass *pass = context;
    uint64_t varying = 0;
    for (ptrdiff_t i = chunk * CHUNK; i < ct_min(pass->n, (chunk + 1) * CHUNK); i++)
        varying |= pass->from[i].key ^ pass->from[0].key;
    pass->varying |= varying;
}

static void count_digits(void *context, ptrdiff_t chunk, int worker) {
    const radix_pass *pass = context;
    ptrdiff_t *restrict counts = pass->offsets + chunk * pass->n_digits;
    uint64_t mask = (uint64_t)pass->n_digits - 1;
    memset(counts, 0, (size_t)pass->n_digits * sizeof *counts);
    for (ptrdiff_t i = chunk * CHUNK, end = ct_min(pass->n, i + CHUNK); i < end; i++)
        counts[pass->from[i].key >> pass->shift & mask]++;
}

static void scatter(void *context, ptrdiff_t chunk, int worker) {
    const radix_pass *pass = context;
    ptrdiff_t *restrict offsets = pass->offsets + chunk * pass->n_digits;
    uint64_t mask = (uint64_t)pass->n_digits - 1;
    for (ptrdiff_t i = chunk * CHUNK, end = ct_min(pass->n, i + CHUNK); i < end; i++)
        pass->to[offsets[pass->from[i].key >> pass->shift & mask]++] = pass->from[i];
}

static void counts_to_offsets(radix_pass *pass, ptrdiff_t n_chunks) {
    for (ptrdiff_t digit = 0, offset = 0; digit < pass->n_digits; digit++)
        for (ptrdiff_t chunk = 0; chunk < n_chunks; chunk++) {
            ptrdiff_t *entry = &pass->offsets[chunk * pass->n_digits + digit], count = *entry;
            *entry = offset;
            offset += count;
        }
}

bool ct_sort(ct_pool *pool, ct_keyed *items, ptrdiff_t n) {
    if (n <= 64) {
        insertion_sort(items, n);
        return ct_ok(pool);
    }
    ptrdiff_t n_chunks = ct_ceil_div(n, CHUNK);
    int digit_bits = n < 4096 ? 8 : MAX_DIGIT_BITS;
    ct_arena arena = {0};
    radix_pass pass = {.from = items, .n = n, .n_digits = 1 << digit_bits};
    pass.to = CT_NEW(&arena, ct_keyed, n);
    pass.offsets = CT_NEW(&arena, ptrdiff_t, n_chunks *pass.n_digits);
    if (ct_allocated(pool, &arena))
        ct_parallel(pool, n_chunks, 4.0 * n, find_varying_bits, &pass);
    while (pass.varying) {
        pass.shift = __builtin_ctzll(pass.varying);
        pass.varying &= ~(((uint64_t)pass.n_digits - 1) << pass.shift);
        if (!ct_parallel(pool, n_chunks, 8.0 * n, count_digits, &pass))
            break;
        counts_to_offsets(&pass, n_chunks);
        if (!ct_parallel(pool, n_chunks, 16.0 * n, scatter, &pass))
            break;
        ct_keyed *sorted = pass.to;
        pass.to = pass.from;
        pass.from = sorted;
    }
    for (ptrdiff_t i = 0; pass.from != items && i < n; i += CHUNK, ct_poll(pool, 0))
        memcpy(items + i, pass.from + i, (size_t)ct_min(CHUNK, n - i) * sizeof *items);
    ct_arena_free(&arena);
    return ct_ok(pool);
}

static bool argsort(ct_pool *pool, const double *reals, const int64_t *integers, ptrdiff_t n,
                    ptrdiff_t *order) {
    ct_arena arena = {0};
    ct_keyed *items = CT_NEW(&arena, ct_keyed, n);
    ct_allocated(pool, &arena);
    for (ptrdiff_t i = 0; i < n && ct_poll_every(pool, 0, i, CHUNK); i++)
        items[i] = (ct_keyed){reals ? ct_key_of(reals[i]) : (uint64_t)integers[i] ^ 1ull << 63, i};
    if (ct_ok(pool) && ct_sort(pool, items, n))
        for (ptrdiff_t i = 0; i < n && ct_poll_every(pool, 0, i, CHUNK); i++)
            order[i] = items[i].index;
    ct_arena_free(&arena);
    return ct_ok(pool);
}

bool ct_argsort(ct_pool *pool, const double *values, ptrdiff_t n, ptrdiff_t *order) {
    return argsort(pool, values, NULL, n, order);
}

bool ct_argsort_integers(ct_pool *pool, const int64_t *values, ptrdiff_t n, ptrdiff_t *order) {
    return argsort(pool, NULL, values, n, order);
}

/* Moves the keys below `pivot` to the front and counts them. Always swaps, so as not to branch. */
static ptrdiff_t partition(ct_pool *pool, int worker, ct_keyed *items, ptrdiff_t n,
                           uint64_t pivot) {
    ct_keyed *front = items;
    for (ptrdiff_t i = 0; i < n && (i == 0 || ct_poll(pool, worker));)
        for (ptrdiff_t end = ct_min(n, i + CHUNK); i < end; i++) {
            ct_keyed item;
            bool below = items[i].key < pivot;
            memcpy(&item, &items[i], sizeof item);
            memmove(&items[i], front, sizeof item);
            memcpy(front, &item, sizeof item);
            front += below;
        }
    return front - items;
}

static uint64_t random_key(ct_random *random, const ct_keyed *items, ptrdiff_t n) {
    return items[(ptrdiff_t)(ct_random_unit(random) * (double)n)].key;
}

static uint64_t choose_pivot(ct_pool *pool, int worker, ct_random *random, const ct_keyed *items,
                             ptrdiff_t n, ptrdiff_t rank) {
    if (n < 16 * SAMPLE) {
        uint64_t a = items[n / 4].key, b = items[3 * n / 4].key, c = random_key(random, items, n);
        uint64_t low = a < b ? a : b, high = a < b ? b : a;
        high = high < c ? high : c;
        return low > high ? low : high;
    }
    ct_keyed sample[SAMPLE];
    for (int i = 0; i < SAMPLE; i++)
        sample[i] = (ct_keyed){random_key(random, items, n), 0};
    /* Aims a little towards the middle, so that the rank falls in the smaller part. */
    ptrdiff_t aim = (ptrdiff_t)(SAMPLE * (0.04 + 0.92 * (double)rank / (double)n));
    ct_select(pool, worker, sample, SAMPLE, aim);
    return sample[aim].key;
}

bool ct_select(ct_pool *pool, int worker, ct_keyed *items, ptrdiff_t n, ptrdiff_t rank) {
    ct_random random = {(uint64_t)n};
    while (n > INSERTION_SORT_SIZE) {
        uint64_t pivot = choose_pivot(pool, worker, &random, items, n, rank);
        ptrdiff_t cut = partition(pool, worker, items, n, pivot);
        if (cut == 0) { /* the pivot is the least key: set all its copies aside */
            cut = pivot == UINT64_MAX ? n : partition(pool, worker, items, n, pivot + 1);
            if (rank < cut)
                return ct_ok(pool);
        }
        if (!ct_ok(pool))
            return false;
        if (rank < cut)
            n = cut;
        else
            items += cut, n -= cut, rank -= cut;
    }
    insertion_sort(items, n);
    return ct_ok(pool);
}
