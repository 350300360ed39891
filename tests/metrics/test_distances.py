import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance
from support import (
    assert_interruptible,
    assert_same_on_any_threads,
    blobs,
    case_input,
    column,
    reference_cases,
)

import coterie as ct

METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "hamming"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("n", "d"), [(2, 3), (7, 5), (67, 17), (215, 4), (50, 600)])
def test_agrees_with_scipy(isa, dtype, metric, n, d):
    X = blobs(n, d, 3, dtype=dtype)
    X = X.round() if metric == "hamming" else X
    close = {"rtol": 1e-5, "atol": 1e-6} if dtype == np.float32 else {"rtol": 1e-12, "atol": 1e-14}
    condensed = ct.pdist(X, metric=metric)
    assert condensed.dtype == dtype
    assert_allclose(condensed, distance.pdist(X.astype(float), metric), **close)
    square = ct.cdist(X, metric=metric)
    assert_array_equal(square, distance.squareform(condensed))
    assert_array_equal(ct.cdist(X[1::3], X, metric=metric), square[1::3])


@reference_cases("dist")
def test_agrees_with_r(case):
    X, metric = case_input(case)
    assert_allclose(ct.cdist(X, metric=metric).sum(axis=1), case["row_sums"], rtol=1e-12)
    if case["condensed"]:
        assert_allclose(ct.pdist(X, metric=metric), case["condensed"], rtol=1e-12)


def test_few_rows_against_many_and_very_wide_ones():
    X, Y = blobs(9, 40, 2), blobs(9000, 40, 2, seed=1)
    assert_array_equal(ct.cdist(X[:3], Y), ct.cdist(X, Y)[:3])
    assert_allclose(ct.cdist(X, Y), distance.cdist(X, Y), rtol=1e-13)
    wide = blobs(250, 9000, 2)
    assert_allclose(ct.pdist(wide), distance.pdist(wide), rtol=1e-12)


def test_same_on_any_threads(isa):
    X = blobs(900, 20, 4)
    assert_same_on_any_threads(lambda t: (ct.pdist(X, threads=t), ct.cdist(X, threads=t)))


def test_large_offset():
    X = 1.7e9 + column([0, 1, 2, 10, 11, 12])
    assert ct.cdist(X)[0].tolist() == [0, 1, 2, 10, 11, 12]


def test_narrow_integers():
    X = np.array([[10, 200], [40, 160]], np.uint8)
    assert ct.pdist(X) == 50
    assert ct.pdist(X, metric="manhattan") == 70
    assert ct.pdist(X, metric="cosine") == pytest.approx(0.01895626)


@pytest.mark.parametrize(("dtype", "unit"), [(np.float64, 1e200), (np.float32, 1e30)])
def test_extreme_scales(isa, dtype, unit):
    X = np.array([[0, 0], [3 * unit, 4 * unit], [3 / unit, 4 / unit]], dtype)
    assert_allclose(ct.pdist(X), [5 * unit, 5 / unit, 5 * unit], rtol=1e-6)
    assert_allclose(ct.cdist(X[:1], X[2:]), 5 / unit, rtol=1e-6)
    assert ct.pdist(X[1:], metric="cosine") == pytest.approx(0, abs=1e-12)
    for rows in X[:2], X[::2]:
        with pytest.raises(ValueError, match=r"too (large|small) for squared"):
            ct.pdist(rows, metric="sqeuclidean")


def test_distances_that_would_overflow_are_refused():
    with pytest.raises(ValueError, match="too large"):
        ct.pdist([[-1e308], [1e308]], metric="manhattan")


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "d"), [(30001, 3), (2501, 70), (301, 1100)])
def test_rows_scaled_on_the_way_give_the_bits_of_a_copy(isa, metric, dtype, n, d):
    X = blobs(n, d, 3).astype(dtype)
    X[[2, n // 2]], X[-1] = 0, 7
    copied = ct.cdist(X[:8], X, metric=metric)
    for few in 1, 5, 7:
        assert np.array_equal(ct.cdist(X[:few], X, metric=metric, threads=3), copied[:few])
        assert np.array_equal(ct.cdist(X, X[:few], metric=metric, threads=3), copied[:few].T)


def test_cosine_of_parallel_and_zero_rows():
    assert ct.pdist([[1, 1], [1, 1]], metric="cosine") == 0
    assert ct.pdist([[3e-17, 4e-17], [6e-17, 8e-17]], metric="cosine") < 1e-15
    assert ct.pdist([[0, 0], [0, 0], [1, 7]], metric="cosine").tolist() == [0, 1, 1]
    assert ct.cdist([[1, 7]], [[0, 0]], metric="cosine") == 1


def test_correlation_of_constant_and_shifted_rows():
    X = [[0.1, 0.1, 0.1], [7, 7, 7], [1, 2, 4]]
    assert ct.pdist(X, metric="correlation").tolist() == [0, 1, 1]
    assert ct.pdist(np.array([1, 2, 4]) + np.array([[0], [1e15]]), metric="correlation") == 0


def test_float32_stays_accurate_on_very_wide_rows():
    X = np.array([np.zeros(500_000), np.full(500_000, 0.1)], np.float32)
    assert ct.pdist(X, metric="manhattan") == pytest.approx(50_000, rel=3e-5)


def test_cdist_matches_columns_and_scales_both_sides_together():
    frame = pd.DataFrame(blobs(12, 3, 2), columns=["a", "b", "c"])
    expected = ct.cdist(ct.standardize(frame))[:5, 5:]
    assert_allclose(ct.cdist(frame[:5], frame[5:][["c", "a", "b"]], scale="zscore"), expected)
    with pytest.raises(ValueError, match="Y has 2 columns where 3"):
        ct.cdist(frame, np.ones((4, 2)))


def test_mixed_float_types_give_float64():
    assert ct.cdist(np.ones((2, 3), np.float32), np.ones((2, 3))).dtype == np.float64


def test_one_row_has_no_pairs():
    assert ct.pdist([[1, 2]]).shape == (0,)


def test_too_large_a_matrix_is_refused():
    with pytest.raises(MemoryError, match=r"would take 4,000\.0 GB.*blocks"):
        ct.pdist(np.zeros((1_000_000, 1)))


def test_interruptible():
    X = blobs(4000, 4000, 2, dtype=np.float32)
    assert_interruptible(lambda progress: ct.cdist(X, metric="chebyshev", progress=progress))


@pytest.mark.parametrize(
    "metric", ["euclidean", "cityblock", "chebyshev", "correlation", "hamming"]
)
@pytest.mark.parametrize("dtype", ["f", "d"])
@pytest.mark.parametrize("d", [3, 31, 32, 259, 4101])
def test_few_rows_on_either_side_give_the_same_bits(isa, metric, dtype, d):
    X = np.random.default_rng(d).normal(size=(75, d)).round(1).astype(dtype)
    whole = ct.cdist(X, metric=metric)
    assert_allclose(whole, distance.cdist(X, X, metric), rtol=1e-5, atol=1e-6)
    assert_array_equal(distance.squareform(ct.pdist(X, metric=metric)), whole)
    for few in 1, 2, 7, 9:
        assert_array_equal(ct.cdist(X[-few:], X, metric=metric), whole[-few:])
        assert_array_equal(ct.cdist(X, X[-few:], metric=metric), whole[:, -few:])


@pytest.mark.parametrize("dtype", ["f", "d"])
def test_long_rows_give_the_tiles_bits(isa, dtype):
    X = np.random.default_rng(0).normal(size=(60, 600)).astype(dtype)
    assert_array_equal(ct.pdist(np.pad(X, ((0, 0), (0, 4000)))), ct.pdist(X))


@pytest.mark.parametrize("d", [1, 7, 8, 63, 64, 65, 200])
def test_flags_are_any_bytes_but_zero(d):
    X = np.random.default_rng(d).choice(np.uint8([0, 0, 0, 1, 2, 128, 255]), (20, d))
    assert_allclose(ct.pdist(X.view(bool), metric="jaccard"), distance.pdist(X > 0, "jaccard"))
