import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_samples
from support import (
    assert_interruptible,
    assert_same_on_any_threads,
    blobs,
    case_input,
    column,
    reference_cases,
)

import coterie as ct

METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "correlation", "hamming"]
METRICS_AND_FORMS = [(metric, np.array) for metric in METRICS]
METRICS_AND_FORMS += [(metric, sparse.csr_array) for metric in METRICS if metric != "correlation"]


def plain(D, labels):
    """Widths and neighbours, by the definition."""
    clusters = np.unique(labels[labels >= 0])
    members = labels[:, np.newaxis] == clusters
    sums, sizes = D.astype(float) @ members, members.sum(axis=0)
    means = np.where(members, np.inf, sums / sizes)
    widths = np.full(len(D), np.nan)
    for i, j in np.argwhere(members):
        a, b = sums[i, j] / max(sizes[j] - 1, 1), means[i].min()
        widths[i] = 0 if sizes[j] == 1 or a == b else (b - a) / max(a, b)
    return widths, np.where(labels < 0, -1, clusters[means.argmin(axis=1)])


def random_labels(n, k, seed=0):
    return np.random.default_rng(seed).integers(-1, k, n)


@reference_cases("silhouette")
def test_agrees_with_r(case):
    X, metric = case_input(case)
    for result in (
        ct.silhouette(X, case["labels"], metric=metric),
        ct.silhouette(ct.pdist(X, metric=metric), case["labels"], metric="precomputed"),
    ):
        np.testing.assert_allclose(result.widths, case["widths"], atol=1e-12)
        np.testing.assert_array_equal(result.neighbors, case["neighbor"])
        np.testing.assert_allclose(result.cluster_means, case["cluster_means"], atol=1e-12)
        assert result.mean == float(result) == pytest.approx(case["mean"], abs=1e-12)


def test_agrees_with_scikit_learn():
    X, labels = blobs(500, 5, 4), random_labels(500, 4) + 1
    np.testing.assert_allclose(
        ct.silhouette(X, labels).widths, silhouette_samples(X, labels), atol=1e-9
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_follows_the_definition(isa, metric, dtype):
    X, labels = blobs(610, 9, 3, dtype=dtype).round(1), random_labels(610, 7)
    X[::50] = 0
    expected, _ = plain(ct.cdist(X, metric=metric), labels)
    for rows in [X] if metric == "correlation" else [X, sparse.csr_array(X)]:
        widths = ct.silhouette(rows, labels, metric=metric).widths
        np.testing.assert_allclose(widths, expected, atol=1e-6 if dtype == np.float32 else 1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "precomputed"])
@pytest.mark.parametrize(
    ("n", "k"), [(9, 2), (193, 2), (385, 3), (700, 41), (700, 400), (450, 9000)]
)
def test_any_sizes_of_clusters(isa, metric, n, k):
    X, labels = blobs(n, 3, 4), random_labels(n, k, seed=n)
    D = ct.cdist(X, metric=metric.replace("precomputed", "manhattan"))
    result = ct.silhouette(D if metric == "precomputed" else X, labels, metric=metric)
    widths, neighbors = plain(D, labels)
    np.testing.assert_allclose(result.widths, widths, atol=1e-12)
    np.testing.assert_array_equal(result.neighbors, neighbors)


def test_thousands_of_clusters_narrow_the_band_and_cut_the_blocks():
    X, labels = blobs(12_000, 2, 4), np.arange(12_000) // 2
    sampled = ct.silhouette(X, labels, sample_size=800, seed=0).widths
    scored = ~np.isnan(sampled)
    np.testing.assert_allclose(ct.silhouette(X, labels).widths[scored], sampled[scored], atol=1e-12)


@pytest.mark.parametrize(("n", "d"), [(101, 2100), (400, 1100)])
def test_long_rows_go_in_longer_steps(n, d):
    X, labels = blobs(n, d, 3), random_labels(n, 3) + 1
    expected, _ = plain(ct.cdist(X), labels)
    np.testing.assert_allclose(ct.silhouette(X, labels).widths, expected, atol=1e-12)


def test_many_sparse_rows_widen_the_band():
    X, labels = np.maximum(blobs(6500, 6, 4), 0), random_labels(6500, 40) + 1
    expected = ct.silhouette(X, labels).widths
    np.testing.assert_allclose(
        ct.silhouette(sparse.csr_array(X), labels).widths, expected, atol=1e-12
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_sample_is_scored_against_all_rows(metric):
    X, labels = blobs(900, 4, 3), random_labels(900, 5)
    whole = ct.silhouette(X, labels, metric=metric)
    part = ct.silhouette(X, labels, metric=metric, sample_size=70, seed=1)
    scored = ~np.isnan(part.widths)
    assert scored.sum() == 70
    np.testing.assert_allclose(part.widths[scored], whole.widths[scored], atol=1e-12)
    assert part.mean == pytest.approx(whole.widths[scored].mean())
    assert part.mean == ct.silhouette(X, labels, metric=metric, sample_size=70, seed=1).mean
    assert ct.silhouette(X, labels, metric=metric, sample_size=10**6).mean == whole.mean
    with pytest.raises(ValueError, match="sample_size"):
        ct.silhouette(X, labels, sample_size=0)


def test_large_offset():
    X = 1.7e9 + column([0, 1, 2, 10, 11, 12])
    assert ct.silhouette(X, [0, 0, 0, 1, 1, 1]).mean == pytest.approx(857 / 990, rel=1e-14)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1e14), (np.float32, 1e6)])
def test_the_closed_form_loses_nothing_to_offsets(isa, dtype, offset):
    labels = np.arange(300) % 4
    X = (blobs(300, 3, 4).round() + offset * (labels[:, np.newaxis] > 1)).astype(dtype)
    expected, _ = plain(ct.cdist(X.astype(float), metric="sqeuclidean"), labels)
    np.testing.assert_allclose(
        ct.silhouette(X, labels, metric="sqeuclidean").widths, expected, atol=1e-13
    )


def test_cosine_of_nearly_parallel_rows():
    X, labels = 1e7 + blobs(200, 3, 3), random_labels(200, 3)
    expected, _ = plain(ct.cdist(X, metric="cosine"), labels)
    np.testing.assert_allclose(
        ct.silhouette(X, labels, metric="cosine").widths, expected, atol=1e-12
    )


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_extreme_units(unit):
    X, labels = blobs(50, 2, 2), random_labels(50, 2)
    assert ct.silhouette(X * unit, labels).mean == pytest.approx(ct.silhouette(X, labels).mean)
    with pytest.raises(ValueError, match="change its unit"):
        ct.silhouette(X * unit, labels, metric="sqeuclidean")


def test_noise_is_left_out():
    result = ct.silhouette(column([-50, 0, 1, 10, 11, 60]), [-1, 0, 0, 1, 1, -1])
    assert result.mean == pytest.approx(359 / 399)
    assert np.isnan(result.widths[[0, 5]]).all()
    assert result.neighbors.tolist() == [-1, 1, 1, 0, 0, -1]


@pytest.mark.parametrize(("metric", "form"), METRICS_AND_FORMS)
def test_equal_rows_and_singletons_score_zero(metric, form):
    X = form(np.tile([0.1, 0.7, 0.3], (51, 1)))
    result = ct.silhouette(X, np.arange(51) % 3, metric=metric)
    assert not result.widths.any()
    assert result.neighbors[:3].tolist() == [1, 0, 0]
    assert not ct.silhouette(form(blobs(5, 3, 2)), range(5), metric=metric).widths.any()


@pytest.mark.parametrize(
    "form", [list, np.array, pd.Series, pd.Categorical, pl.Series, lambda x: pa.chunked_array([x])]
)
def test_labels_of_any_kind(form):
    result = ct.silhouette(column([0, 1, 10, 11, 5]), form(["b", "b", "a", "a", None]))
    assert result.clusters.tolist() == ["a", "b"]
    assert result.neighbors.tolist() == ["a", "a", "b", "b", None]
    assert result.mean == pytest.approx(359 / 399)


def test_missing_values():
    X = column([0, 1, np.nan, 10, 11, 3])
    assert ct.silhouette(X, [0, 0, -1, 1, 1, -1]).mean == pytest.approx(359 / 399)
    assert ct.silhouette(X, [0, 0, 2, 1, 1, -1], missing="drop").sizes.tolist() == [2, 2]
    for last in 0, -1:
        with pytest.raises(ValueError, match=r"missing value.*row 2"):
            ct.silhouette(X, [0, 0, 0, 1, 1, last])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0, 0, 0], "1 cluster beside"),
        ([-1] * 4, "0 clusters"),
        ([0, 1, 1], "3 entries, but X has 4 rows"),
        ([], "0 entries"),
        (np.zeros((4, 2)), "one label for each row"),
        (3, "is a int"),
        ([[0], [0], [1], [1]], "hashable"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ct.silhouette(column([0, 1, 4, 9]), labels)


@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"sample_size": 600, "seed": 0}])
def test_same_bits_on_any_threads(options):
    X, labels = blobs(2500, 300 if "metric" in options else 8, 5), random_labels(2500, 6)
    assert_same_on_any_threads(
        lambda threads: ct.silhouette(X, labels, threads=threads, **options).widths
    )


@pytest.mark.parametrize("sample_size", [None, 100_000])
def test_interrupt(sample_size):
    X, labels = blobs(200_000, 8, 5), random_labels(200_000, 5)
    assert_interruptible(
        lambda progress: ct.silhouette(X, labels, sample_size=sample_size, progress=progress)
    )
