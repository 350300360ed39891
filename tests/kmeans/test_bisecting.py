import numpy as np
import plain_kmeans as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_kmeans import METRICS, documents
from scipy import sparse
from scipy.cluster import hierarchy
from support import assert_same_on_any_threads, blobs, column, same_partition

import coterie as ct


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("X", [blobs(1200, 4, 1), documents(400, 50, 4)], ids=["dense", "sparse"])
def test_bisecting(metric, X):
    rough = ct.bisecting_kmeans(X, 9, metric=metric, refine=False, seed=0)
    refined = ct.bisecting_kmeans(X, 9, metric=metric, seed=0)
    plain.assert_whole(refined, X, 9, metric)
    assert refined.cost < rough.cost
    assert_array_equal(rough.predict(X), rough.labels)
    assert_array_equal(rough.tree.linkage, refined.tree.linkage)
    assert hierarchy.is_valid_linkage(np.array(rough.tree))

    rows = X.toarray() if sparse.issparse(X) else X
    assert_allclose(
        rough.centers, [plain.center(rows[rough.labels == j], metric) for j in range(9)], atol=1e-12
    )
    for k in 1, 2, 5:
        fewer = ct.bisecting_kmeans(X, k, metric=metric, refine=False, seed=0)
        assert same_partition(rough.tree.cut(k=k).labels[rough.labels], fewer)
        assert rough.tree.heights[-k] == pytest.approx(fewer.cluster_costs.max(), rel=1e-2)


def test_bisecting_chooses_by_cost_size_or_function():
    X = column([0, 1] * 10 + [100, 120])

    def sizes(split):
        return sorted(ct.bisecting_kmeans(X, 3, split=split, refine=False, seed=0).sizes)

    assert sizes("sse") == sizes(lambda sse, size: sse / size) == [1, 1, 20]
    assert sizes("size") == sizes(lambda sse, size: -sse) == [2, 10, 10]


def test_bisecting_passes_over_clusters_of_one_distinct_row():
    result = ct.bisecting_kmeans(column([0] * 50 + [10, 11]), 3, split="size", seed=0)
    assert result.cost == 0


def test_bisecting_on_any_threads():
    X = blobs(40_000, 6, 8)
    assert_same_on_any_threads(lambda t: ct.bisecting_kmeans(X, 8, seed=0, threads=t).centers)


@pytest.mark.parametrize("weighted", [False, True])
def test_bisecting_sees_a_small_far_group_among_many_rows(weighted):
    X, weights = blobs(60_000, 2, 1), np.arange(60_000) % 3 if weighted else None
    X[1:3] += 2000
    for seed in range(5):
        result = ct.bisecting_kmeans(
            X, 2, n_trials=1, refine=False, sample_weight=weights, seed=seed
        )
        assert sorted(result.sizes) == [2, 59_998]


def test_unrefined_bisecting_reports_its_runs():
    X = blobs(500, 4, 1)
    whole, cut = (ct.bisecting_kmeans(X, 3, refine=False, max_iter=m, seed=0) for m in (300, 1))
    assert (whole.n_iter > 1, whole.converged) == (True, True)
    assert (cut.n_iter, cut.converged) == (1, False)


def test_a_row_without_a_direction_never_becomes_a_center():
    result = ct.bisecting_kmeans([[0, 0], [1, 0], [-1, 0]], 1, metric="cosine")
    assert (np.abs(result.centers).tolist(), result.cost) == ([[1, 0]], 3)
