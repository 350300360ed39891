/* The clustering that is judged is the input's blobs. */
#include "algorithms/evaluation/all_pairs.h"
#include "algorithms/evaluation/cluster_sums.h"
#include "algorithms/evaluation/moments.h"
#include "scenarios.h"

enum { K = N_BLOBS };

static ct_grouping group_rows(const input *in) {
    ptrdiff_t *rows = NEW(ptrdiff_t, in->space.n), *starts = ZEROS(ptrdiff_t, K + 1);
    for (ptrdiff_t j = 0, count = 0; j < K; starts[++j] = count)
        for (ptrdiff_t i = 0; i < in->space.n; i++)
            if (in->blobs[i] == j)
                rows[count++] = i;
    return (ct_grouping){rows, starts, K, in->weights};
}

static ct_silhouette_terms new_terms(ptrdiff_t n) {
    return (ct_silhouette_terms){NEW(double, n), filled(n, INFINITY), NEW(ptrdiff_t, n),
                                 ZEROS(double, n)};
}

static ct_pair_summary new_summary(void) {
    return (ct_pair_summary){K,
                             1,
                             NEW(double, (K * CT_PAIR_STATISTICS)),
                             NEW(double, (K * CT_PAIR_STATISTICS)),
                             NEW(double, (K * K)),
                             NEW(double, (K * K))};
}

static bool check_summary(run *r, ct_grouping grouping, ct_pair_summary summary) {
    ABSORB(r, summary.within, K * CT_PAIR_STATISTICS);
    ABSORB(r, summary.across, K * CT_PAIR_STATISTICS);
    ABSORB(r, summary.sums, K * K);
    ABSORB(r, summary.least, K * K);
    if (r->input->recipe.form != SQUARE && r->input->recipe.form != CONDENSED)
        return true;
    ct_pair_summary again = new_summary();
    ct_summarize_matrix(r->pool, &r->input->space, grouping, &again);
    if (!finish(r))
        return false;
    for (ptrdiff_t at = 0; at < K * K; at++)
        CHECK(is_near(again.sums[at], summary.sums[at], 1e-12) &&
              again.least[at] == summary.least[at]);
    ABSORB(r, again.across, K * CT_PAIR_STATISTICS);
    return true;
}

static bool visit_pairs(run *r, ct_grouping grouping, ct_silhouette_terms terms) {
    ptrdiff_t n = r->input->space.n;
    ct_pair_summary summary = new_summary();
    ct_all_pairs(r->pool, &r->input->space, grouping, terms,
                 wants(r, SUMMARISED) ? &summary : NULL);
    if (!finish(r))
        return false;
    ABSORB(r, terms.own, n);
    ABSORB(r, terms.other, n);
    ABSORB(r, terms.neighbors, n);
    ABSORB(r, terms.total, n);
    return !wants(r, SUMMARISED) || check_summary(r, grouping, summary);
}

/* By both ways, which must agree. The second also takes a clustering that has one cluster. */
void drive_silhouette(run *r) {
    const input *in = r->input;
    ptrdiff_t n = in->space.n, *labels = NEW(ptrdiff_t, 2 * n);
    double masses[K] = {0};
    ct_grouping grouping = group_rows(in);
    ct_silhouette_terms by_pairs = new_terms(n), by_sums = new_terms(n);
    if (!visit_pairs(r, grouping, by_pairs))
        return;
    for (ptrdiff_t i = 0; i < n; i++)
        labels[2 * i] = in->blobs[grouping.rows[i]], labels[2 * i + 1] = K;
    for (ptrdiff_t i = 0; i < n; i++)
        masses[in->blobs[i]] += ct_weight_at(in->weights, i);
    double *sums = ZEROS(double, ((K + 1) * n));
    ct_cluster_sums(r->pool, &in->space, counted_from(0, n), n,
                    &(ct_members){&in->space, grouping.rows, labels, n, 2, in->weights}, sums);
    if (!finish(r))
        return;
    ct_terms_from_sums(r->pool, sums, masses, K, in->blobs, n, by_sums);
    if (!finish(r))
        return;
    ABSORB(r, sums, (K + 1) * n);
    for (ptrdiff_t i = 0; i < n; i++) {
        CHECK(is_near(by_pairs.own[i], by_sums.own[grouping.rows[i]], 1e-12));
        CHECK(is_near(by_pairs.other[i], by_sums.other[grouping.rows[i]], 1e-12));
    }
}

void drive_means(run *r) {
    const input *in = r->input;
    ptrdiff_t n = in->points.n, d = in->points.d;
    double *anchors = NEW(double, (K * d)), *offsets = ZEROS(double, (K * d));
    double *own = NEW(double, n), *all = NEW(double, (K * n));
    for (ptrdiff_t at = 0; at < K * d; at++)
        anchors[at] = ct_read(in->points.values, in->points.type, at);
    ct_offset_sums(r->pool, &in->points, in->blobs, in->weights, anchors, K, offsets);
    if (!finish(r))
        return;
    ct_means means = {anchors, offsets, K};
    ct_squares_to_own_mean(r->pool, &in->points, in->blobs, means, own);
    if (!finish(r))
        return;
    ct_squares_to_means(r->pool, &in->points, counted_from(0, n), n, means, all);
    if (!finish(r))
        return;
    for (ptrdiff_t i = 0; i < n; i++)
        CHECK(is_near(all[in->blobs[i] * n + i], own[i], 1e-12));
    ABSORB(r, own, n);
    ABSORB(r, all, K * n);
}
