/* Index arithmetic past 2^31 and 2^32. The arrays are mapped, and only their far ends are touched.
 * Of a job over all pairs, only the last task runs. */
#include <sys/mman.h>

#include "algorithms/evaluation/all_pairs.h"
#include "algorithms/hierarchy/hierarchy.h"
#include "algorithms/kmeans/lloyd.h"
#include "algorithms/kmeans/seeding.h"
#include "algorithms/medoids/medoids.h"
#include "algorithms/pairwise.h"
#include "spaces/kd_tree.h"
#include "suites.h"

enum { FEW = 100, MATRIX_ROWS = 93000 };
static const ptrdiff_t FAR = ((ptrdiff_t)1 << 32) + 5;

static struct {
    void *start;
    size_t bytes;
} maps[4];
static int n_maps;

static void *map_zeros(ptrdiff_t count, ptrdiff_t size) {
    CHECK(n_maps < COUNT(maps));
    size_t bytes = maps[n_maps].bytes = (size_t)(count * size);
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(start != MAP_FAILED);
    madvise(start, bytes, MADV_NOHUGEPAGE);
    return maps[n_maps++].start = start;
}

static void unmap_all(void) {
    while (n_maps--)
        munmap(maps[n_maps].start, maps[n_maps].bytes);
    n_maps = 0;
}

/* A copy of `count` items, after `skipped` of zeros. */
static void *moved_far(const void *items, ptrdiff_t count, ptrdiff_t size, ptrdiff_t skipped) {
    char *start = map_zeros(skipped + count, size);
    memcpy(start + skipped * size, items, (size_t)(count * size));
    return start;
}

/* Counted back from the end, so that it owes nothing to ct_condensed_index. */
static ptrdiff_t pair_offset(bool condensed, ptrdiff_t i, ptrdiff_t j) {
    ptrdiff_t n = MATRIX_ROWS;
    return condensed ? n * (n - 1) / 2 - (n - i) * (n - i - 1) / 2 + (j - i - 1) : i * n + j;
}

static void *map_pairs(bool condensed, ct_type type) {
    return map_zeros(pair_offset(condensed, MATRIX_ROWS - 1, MATRIX_ROWS), ct_type_size(type));
}

/* The digest of what the methods that take a selection make of the last FEW rows. */
static uint64_t digest_of_last_rows(ct_pool *pool, const ct_space *space) {
    run r = {.pool = pool};
    ptrdiff_t first = space->n - FEW, *rows = counted_from(first, FEW), medoids[3];
    /* Of a square matrix, a range of members has to be all its rows. */
    bool is_square = space->may_be_asymmetric;
    for (int listed = is_square; listed < 2; listed++) {
        ct_medoid_options options = {
            .members = listed ? ct_listed(rows, FEW) : ct_range(first, FEW),
            .k = COUNT(medoids),
            .start = CT_MEDOIDS_BUILD,
            .max_passes = 3,
        };
        ct_kmedoids(pool, space, &options, medoids);
        for (ptrdiff_t j = 0; j < COUNT(medoids); j++)
            ABSORB(&r, &(ptrdiff_t){medoids[j] - first}, 1);
    }
    ct_silhouette_terms terms = {NEW(double, FEW), filled(FEW, INFINITY), NEW(ptrdiff_t, FEW),
                                 ZEROS(double, FEW)};
    ct_all_pairs(pool, space, (ct_grouping){rows, (ptrdiff_t[]){0, 40, FEW}, 2, NULL}, terms, NULL);
    ABSORB(&r, terms.own, FEW);
    ABSORB(&r, terms.other, FEW);
    CHECK(finish(&r));
    return r.digest;
}

static uint64_t digest_of_kmeans(ct_pool *pool, ct_points points, const ct_csr *csr,
                                 const ct_space *costs) {
    run r = {.pool = pool};
    ct_sample sample = ct_sample_of(pool->isa, CT_MEANS, points, csr, NULL, 64, costs);
    sample.rows = ct_listed(counted_from(costs->n - FEW, FEW), FEW);
    ct_model model;
    CHECK(ct_model_init(&model, pool, &sample, N_BLOBS, 0, NEW(double, FEW)));
    ct_seed_plus_plus(&model, N_BLOBS, &(ct_random){0}, NULL);
    ct_lloyd(&model, (ct_lloyd_options){.max_iter = 3});
    CHECK(finish(&r));
    ABSORB(&r, model.row_costs, FEW);
    ct_model_free(&model);
    return r.digest;
}

static void check_dense_rows(ct_pool *pool, ct_type type) {
    const input *in =
        make_input((recipe){BLOBS, FEW, 2, type, DENSE, CT_SQEUCLIDEAN, 0}, pool->isa);
    ct_points points = {moved_far(in->points.values, FEW, 2 * ct_type_size(type), FAR / 2),
                        FAR / 2 + FEW, 2, type};
    ct_dense far;
    ct_dense_init(&far, pool->isa, points, CT_SQEUCLIDEAN, NULL, false);
    CHECK(digest_of_last_rows(pool, &far.space) == digest_of_last_rows(pool, &in->space));
    CHECK(digest_of_kmeans(pool, points, NULL, &far.space) ==
          digest_of_kmeans(pool, in->points, NULL, &in->space));

    ct_arena arena = {0};
    ct_kd_tree tree, far_tree;
    CHECK(ct_kd_build(pool, &arena, &in->points, ct_range(0, FEW), CT_PANEL_STRIP, &tree));
    CHECK(ct_kd_build(pool, &arena, &points, ct_range(FAR / 2, FEW), CT_PANEL_STRIP, &far_tree));
    for (ptrdiff_t p = 0; p < FEW; p++)
        CHECK(far_tree.order[p] == FAR / 2 + tree.order[p]);
    ct_arena_free(&arena);
}

static void check_mixed_rows(ct_pool *pool, ct_type type) {
    const input *in = make_input((recipe){BLOBS, FEW, 4, type, MIXED_GAPS, CT_GOWER, 0}, pool->isa);
    ct_mixed far = in->mixed;
    far.points.values = moved_far(in->points.values, FEW, 4 * ct_type_size(type), FAR / 4);
    far.space.n = far.points.n = FAR / 4 + FEW;
    CHECK(digest_of_last_rows(pool, &far.space) == digest_of_last_rows(pool, &in->space));
}

static void check_bit_rows(ct_pool *pool, ct_type type) {
    const input *in = make_input((recipe){BLOBS, FEW, 64, type, BITS, 0, 0}, pool->isa);
    ct_bits far = in->bits;
    far.rows.words = moved_far(far.rows.words, FEW, 8, FAR);
    far.space.n = far.rows.n = FAR + FEW;
    CHECK(digest_of_last_rows(pool, &far.space) == digest_of_last_rows(pool, &in->space));
}

static void check_sparse_entries(ct_pool *pool, ct_type type) {
    const input *in =
        make_input((recipe){BLOBS, FEW, 50, type, SPARSE, CT_SPARSE_SQEUCLIDEAN, 0}, pool->isa);
    ptrdiff_t *starts = NEW(ptrdiff_t, FEW + 1), count = in->csr.starts[FEW];
    for (ptrdiff_t i = 0; i <= FEW; i++)
        starts[i] = FAR + in->csr.starts[i];
    ct_sparse far = in->sparse;
    far.rows.csr.starts = starts;
    far.rows.csr.values = moved_far(in->csr.values, count, ct_type_size(type), FAR);
    far.rows.csr.columns = moved_far(in->csr.columns, count, sizeof(ptrdiff_t), FAR);
    CHECK(digest_of_last_rows(pool, &far.space) == digest_of_last_rows(pool, &in->space));
    CHECK(digest_of_kmeans(pool, in->points, &far.rows.csr, &far.space) ==
          digest_of_kmeans(pool, in->points, &in->csr, &in->space));
}

static void check_matrix(ct_pool *pool, ct_type type, bool condensed) {
    const ptrdiff_t n = MATRIX_ROWS, first = n - FEW;
    recipe near = {BLOBS, FEW, 2, type, condensed ? CONDENSED : SQUARE, CT_EUCLIDEAN, 0};
    const input *in = make_input(near, pool->isa);
    void *values = map_pairs(condensed, type);
    for (ptrdiff_t i = 0; i < FEW; i++)
        for (ptrdiff_t j = condensed ? i + 1 : 0; j < FEW; j++)
            ct_write(values, type, pair_offset(condensed, first + i, first + j),
                     plain_distance(in, i, j));
    ct_matrix far;
    ct_matrix_init(&far, values, type, n, condensed);
    CHECK(digest_of_last_rows(pool, &far.space) == digest_of_last_rows(pool, &in->space));
    CHECK(ct_matrix_fault(pool, &far) == -1);
    ct_write(values, type, pair_offset(condensed, n - 3, n - 1), -1);
    CHECK(ct_matrix_fault(pool, &far) == (n - 3) * n + n - 1);
}

static void check_written_pairs(ct_pool *pool, ct_type type, bool condensed) {
    const ptrdiff_t n = MATRIX_ROWS;
    const input *in = make_input((recipe){LATTICE, n, 1, type, DENSE, CT_MANHATTAN, 0}, pool->isa);
    void *out = map_pairs(condensed, type);
    if (condensed)
        ct_pdist(pool, &in->space, out);
    else
        ct_cdist(pool, &in->space, &in->space, out);
    for (ptrdiff_t i = n - 8; i < n; i++)
        for (ptrdiff_t j = condensed ? i + 1 : n - FEW; j < n; j++)
            CHECK(ct_read(out, type, pair_offset(condensed, i, j)) == plain_distance(in, i, j));
}

/* Of a tree in which leaf j joins all before it at height j. */
static void check_cophenetic(ct_pool *pool) {
    const ptrdiff_t n = MATRIX_ROWS;
    ct_link *links = NEW(ct_link, n - 1);
    for (ptrdiff_t j = 1; j < n; j++)
        links[j - 1] = (ct_link){j, j > 1 ? n + j - 2 : 0, j, j + 1};
    double *out = map_pairs(true, CT_FLOAT64);
    ct_cophenetic(pool, links, n, out);
    for (ptrdiff_t j = n - 3; j < n; j++)
        CHECK(out[pair_offset(true, n - 4, j)] == j);
}

void test_offsets(ct_isa isa, ct_type type) {
    describe("offsets: instruction set %d, type %d", isa, type);
    ct_pool pool;
    ct_pool_init(&pool, 1, isa, NULL, NULL);
    void (*const checks[])(ct_pool *, ct_type) = {check_dense_rows, check_mixed_rows,
                                                  check_bit_rows, check_sparse_entries};
    for (ptrdiff_t i = 0; i < COUNT(checks); i++) {
        checks[i](&pool, type);
        unmap_all();
    }
    begin_run((fault_plan){.abridge_above = 1e10});
    for (int condensed = 0; condensed < 2; condensed++) {
        check_matrix(&pool, type, condensed);
        check_written_pairs(&pool, type, condensed);
        unmap_all();
    }
    check_cophenetic(&pool);
    unmap_all();
    CHECK(end_run().n_leaked == 0 && ct_pool_finish(&pool) == CT_OK);
}
