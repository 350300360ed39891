"""Sparse rows, other centre rules, trimming and streaming."""

import numpy as np
import plain_kmeans as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_kmeans import METRICS, documents
from scipy import io, sparse
from sklearn.feature_extraction.text import TfidfTransformer
from support import (
    SHARED,
    assert_same_on_any_threads,
    blobs,
    column,
    needs_shared,
    same_partition,
    table,
)

import coterie as ct


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("k", [3, 21, 75])
def test_sparse_rows_take_the_steps_of_dense_ones(isa, dtype, metric, k):
    X = documents(1500, 90, k).astype(dtype)
    start = X[:k].toarray().astype(float)
    result = ct.kmeans(X, k, metric=metric, init=X[:k], max_iter=6, tol=0)
    dense = ct.kmeans(X.toarray(), k, metric=metric, init=start, max_iter=6, tol=0)
    assert_allclose(result.centers, dense.centers, atol=1e-6)
    assert_array_equal(result.labels, dense.labels)
    assert_array_equal(dense.predict(X), result.predict(X.toarray()))
    assert_allclose(result.transform(X), dense.transform(X.toarray()), atol=1e-4)
    plain.assert_whole(result, X, k, metric)


@pytest.mark.parametrize("init", ["k-means++", "random", "hierarchical", "bisecting"])
@pytest.mark.parametrize("metric", METRICS)
def test_sparse_starts_and_refinement(init, metric):
    X = documents(500, 60, 5)
    result = ct.kmeans(X, 5, metric=metric, init=init, seed=0)
    plain.assert_whole(result, X, 5, metric)
    assert result.cost <= ct.kmeans(X, 5, metric=metric, init=init, refine=False, seed=0).cost


def test_sparse_rows_on_any_threads():
    X = documents(9000, 200, 12)
    assert_same_on_any_threads(
        lambda t: ct.kmeans(X, 12, metric="cosine", seed=0, threads=t).centers
    )


def test_sparse_rows_are_never_made_dense():
    n = 300_000  # 720 GB if it were
    X = sparse.csr_array((np.ones(n), (np.arange(n), np.arange(n) % 2 * (n - 1))), shape=(n, n))
    assert ct.kmeans(X, 2, seed=0).cost == 0


def test_sparse_column_with_a_large_offset():
    X = np.column_stack([1.7e9 + np.array([0, 1, 2, 10, 11, 12]), [1, 0, 0, 0, 0, 1]])
    result = ct.kmeans(sparse.csr_array(X), 2, seed=0)
    assert same_partition(result, [0, 0, 0, 1, 1, 1])
    assert result.cost == pytest.approx(4 + 4 / 3, rel=1e-12)


def test_sparse_centers_whose_norms_straddle_the_largest_float32():
    X = sparse.random(200, 20, density=0.3, random_state=0).toarray()
    for far in 2.0 ** np.arange(64, 78):  # one of these is 2^64 in the search's units
        X[:, 0] = 0
        X[:2, 0] = 0.9 * far / 2**24, far / 2**20
        start = np.zeros((2, 20))
        start[:, 0] = -far * (1 - 2**-25), far
        result = ct.kmeans(sparse.csr_array(X), 2, init=start, max_iter=1)
        assert_allclose(result.centers, [X[2:].mean(axis=0), X[:2].mean(axis=0)])


def test_cosine_ignores_lengths():
    result = ct.kmeans([[100, 0]] * 40 + [[0, 1]] * 40, 1, metric="cosine")
    assert_allclose(result.centers, [[0.5**0.5] * 2])
    assert result.total_cohesion == pytest.approx(80 * 0.5**0.5)
    assert result.cost == pytest.approx(80 - result.total_cohesion)


def test_directions_that_cancel_keep_a_unit_center():
    result = ct.kmeans([[1, 0], [-1, 0]], 1, metric="cosine")
    assert (np.linalg.norm(result.centers), result.cost) == (1, 2)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("method", [ct.kmeans, ct.bisecting_kmeans])
def test_empty_documents_join_cluster_0_and_move_nothing(form, method):
    X = form([[0, 0], [3.0, 0], [0, 2], [0, 0], [0, 5]])
    result = method(X, 2, metric="cosine", seed=0)
    assert sorted(result.centers.tolist()) == [[0, 1], [1, 0]]
    assert result.labels[[0, 3]].tolist() == [0, 0]
    assert (result.cost, result.total_cohesion) == (2, 3)
    assert_array_equal(result.predict(X), result.labels)


@needs_shared
def test_reuters_topics():
    X = TfidfTransformer().fit_transform(io.mmread(SHARED / "data/re0.mtx.gz", spmatrix=False))
    labels, topics = ct.kmeans(X, 13, metric="cosine", seed=0).labels, table("re0_labels.csv").topic
    assert topics.groupby(labels).agg(lambda t: t.value_counts().max()).sum() > 0.6 * len(topics)


@pytest.mark.parametrize("metric", METRICS)
def test_incremental_updates_follow_macqueen(metric):
    X = blobs(200, 3, 1)
    result = ct.kmeans(X, 5, metric=metric, init=X[:5], update="incremental", tol=0)
    labels, centers = plain.macqueen(X, X[:5], metric)
    assert_array_equal(result.labels, labels)
    assert_allclose(result.centers, centers, atol=1e-12)


@pytest.mark.parametrize("metric", METRICS)
def test_trimming_follows_the_plain_version(metric):
    X = blobs(1000, 3, 4, spread=2)
    result = ct.kmeans(X, 4, metric=metric, init=X[:4], trim=0.07, tol=0)
    labels, centers, cost = plain.lloyd(X, X[:4], 300, metric, trim=0.07)
    assert_array_equal(result.labels, labels)
    assert_allclose(result.centers, centers, atol=1e-12)
    assert result.cost == pytest.approx(cost)
    assert np.count_nonzero(result.labels < 0) == 70
    assert not result.dropped.any()
    assert_array_equal(result.labels < 0, result.distances > result.trim_distance)
    assert_array_equal(result.predict(X[::-1])[::-1], labels)


@pytest.mark.parametrize("refine", [False, True])
def test_outliers_cannot_capture_the_start(refine):
    rng = np.random.default_rng(0)
    groups = rng.normal(size=(285, 2)) + np.repeat([[0, 0], [30, 0], [0, 30]], 95, axis=0)
    X = np.vstack([groups, rng.normal(size=(15, 2)) * 1e4])
    for seed in range(40):
        result = ct.kmeans(X, 3, trim=0.05, refine=refine, seed=seed)
        assert same_partition(result, [0] * 95 + [1] * 95 + [2] * 95 + [-1] * 15)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_streaming_gives_the_centers_of_all_the_rows(metric, form):
    X = blobs(900, 5, 3, spread=30)
    result = ct.kmeans(form(X[:300]), 3, metric=metric, seed=0)
    for batch in X[300:301], X[301:]:
        result = result.update(form(batch))
        assert_array_equal(result.labels, result.predict(batch))
    labels = result.predict(X)
    assert_allclose(result.centers, [plain.center(X[labels == j], metric) for j in range(3)])


def test_streaming_with_weights_and_trimming():
    result = ct.kmeans(column([0, 1, 2, 10, 11, 12, 500]), 2, init=column([0, 10]), trim=0.15)
    result = result.update(column([2, 900]), sample_weight=[3, 1])
    assert (result.centers.tolist(), result.labels.tolist()) == ([[1.5], [11]], [0, -1])


def test_a_batch_without_rows_moves_no_center():
    X = blobs(160, 3, 4)
    result = ct.kmeans(X, 4, missing="drop", seed=0)
    for batch in X[:0], np.full((2, 3), np.nan):
        updated = result.update(batch)
        np.testing.assert_array_equal(updated.centers, result.centers)
        assert updated.labels.tolist() == [-1] * len(batch)


def test_medians_cannot_be_streamed():
    with pytest.raises(ValueError, match="median"):
        ct.kmeans(column([0, 1]), 1, metric="manhattan").update(column([2]))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("far", [1e13, 1e18, 9.97e36, 1e130])
def test_far_cells_change_no_other_label(isa, form, metric, far):
    X = blobs(3000, 2, 20)
    X[:40:2, 0], X[1:40:2, 1] = far, -far
    result = ct.kmeans(form(X), 20, metric=metric, init=X[30:50] + 1, max_iter=5, tol=0)
    costs = plain.costs(X, result.centers, metric)
    assert_array_equal(result.labels[40:], costs[40:].argmin(axis=1))
    assert not set(result.labels[:40]) & set(result.labels[40:])
    assert_array_equal(result.predict(form(X)), result.labels)


@pytest.mark.parametrize("method", [ct.kmeans, ct.bisecting_kmeans, ct.fuzzy_cmeans])
def test_empty_columns_change_nothing(method):
    X = documents(200, 30, 3)
    wide = sparse.csr_array((X.data, X.indices * 1000 + 7, X.indptr), shape=(200, 2**15))
    result, expected = method(wide, 3, seed=0), method(X, 3, seed=0)
    assert same_partition(result, expected)
    assert_allclose(result.cost, expected.cost)
    assert not np.delete(result.centers, np.unique(wide.indices), axis=1).any()
    assert_array_equal(result.predict(wide), result.labels)
    assert_array_equal(result.predict(wide[:1]), result.labels[:1])


def test_start_in_a_column_that_the_rows_lack():
    X, start = sparse.csr_array(np.eye(2, 500).repeat(3, axis=0)), np.eye(2, 500)
    start[0, 400] = 5  # far from every row, so both groups go to the other centre first
    result = ct.kmeans(X, 2, init=start, max_iter=1)
    assert_array_equal(result.centers, ct.kmeans(X.toarray(), 2, init=start, max_iter=1).centers)
