import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances
from support import THREAD_COUNTS, blobs, column, table

import coterie as ct
from coterie._core.threads import make_pool
from coterie._input.matrix import read_matrix

DTYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def square(n, dtype=float):
    X = blobs(n, 3, 4)
    return cdist(X, X).astype(dtype)


def read(D, **options):
    return ct.cdist(D, metric="precomputed", **options)


def refused(D, match, **options):
    with pytest.raises(ValueError, match=match):
        read(D, **options)


def accepted(D):
    np.testing.assert_array_equal(read(D), D - np.diag(np.diag(D)))


@DTYPES
@pytest.mark.parametrize("n", [2, 3, 17, 256, 257, 700])
def test_both_forms_are_read_exactly(isa, n, dtype):
    D = square(n, dtype)
    for given in D, squareform(D), np.asfortranarray(D):
        assert read(given).dtype == dtype
        np.testing.assert_array_equal(read(given), D)
        np.testing.assert_array_equal(ct.pdist(given, metric="precomputed"), squareform(D))


def test_one_row():
    assert read([[0]]).tolist() == read(np.empty(0)).tolist() == [[0]]


def test_pitfalls():
    refused([1, -3, 2], r"entry 1, for rows \(0, 2\), is -3")
    refused([[0, 1, 9], [9, 0, 9], [1, 9, 0]], r"entry \(0, 1\) is 1.0 but entry \(1, 0\) is 9.0")
    refused([1, np.nan, 2], "entry 1, .* is nan")
    D = square(50)
    accepted(np.triu(np.nextafter(D, np.inf), 1) + np.tril(D))


@DTYPES
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, -1e-4])
def test_an_invalid_entry_is_named_wherever_it_is(isa, dtype, bad):
    n, rng = 263, np.random.default_rng(0)
    good = square(n, dtype)
    for i, j in [(0, 1), (262, 0), (261, 262), (255, 256), *rng.permutation(n)[:20].reshape(-1, 2)]:
        D = good.copy()
        D[i, j] = bad
        refused(D, rf"entry \({i}, {j}\) is .*finite and not negative")
        refused(np.asfortranarray(D), rf"entry \({i}, {j}\) is .*finite and not negative")
        D[j, i] = bad
        refused(squareform(D, checks=False), rf"for rows \({min(i, j)}, {max(i, j)}\)")


@DTYPES
@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
def test_asymmetry_and_the_diagonal_in_any_unit(isa, dtype, unit):
    good = square(263, dtype) * dtype(unit)
    accepted(good)
    for i, j in (0, 1), (5, 262), (130, 255), (260, 261):
        D = good.copy()
        D[j, i] *= 1.01
        refused(D, rf"entry \({i}, {j}\) .* symmetric")
    for bad in unit, -unit / 100, np.nan, np.inf:
        D = good.copy()
        D[200, 200] = bad
        refused(D, r"entry \(200, 200\) .* diagonal")


def test_the_first_fault_is_named_on_any_threads():
    D = square(1500)
    D[140, 1400] = D[141, 142] = D[900, 901] = -1
    for threads in THREAD_COUNTS:
        refused(D, r"entry \(140, 1400\)", threads=threads)
        refused(squareform(D, checks=False), r"rows \(140, 1400\)", threads=threads)


@DTYPES
@pytest.mark.parametrize("n", [3, 4, 200])
@pytest.mark.parametrize("outlier", [0, -1])
def test_an_outlier_excuses_nothing(n, outlier, dtype):
    X = column(range(n))
    X[outlier] = 1e15
    i = 1 + outlier
    for place, match in ((i, i + 1), "symmetric"), ((i, i), "diagonal"):
        D = cdist(X, X).astype(dtype)
        D[place] += 1
        refused(D, match)


@DTYPES
def test_what_other_libraries_round_is_accepted(isa, dtype):
    iris = table("iris.csv").iloc[:, :4].to_numpy()
    far_group = np.vstack([blobs(200, 3, 1), 1e4 + blobs(10, 3, 1)])
    places = [48.85, 2.35] + blobs(300, 2, 3) / 100
    for rows in iris, far_group, places, 1e3 + blobs(300, 5, 3), blobs(150, 500, 3):
        X = rows.astype(dtype)
        for metric in "euclidean", "cosine", "manhattan":
            accepted(pairwise_distances(X, metric=metric))
        accepted(pairwise_distances(X, X.copy()))
    for rows in iris, blobs(150, 500, 3), np.tile(blobs(2, 30, 2), (70, 1)):
        X = rows.astype(dtype)
        accepted(1 - np.corrcoef(X, dtype=dtype))
        squares = (X * X).sum(axis=1)
        accepted(np.sqrt(np.maximum(squares[:, None] - 2 * X @ X.T + squares, 0)))


def test_a_diagonal_just_below_zero_and_widened_float32():
    X = blobs(200, 40, 5, dtype=np.float32)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    D = 1 - X @ X.T
    assert D.diagonal().min() < 0
    accepted(D)
    accepted(D.astype(float))


@DTYPES
def test_floats_are_not_copied(tmp_path, dtype):
    D = square(40, dtype)
    np.save(tmp_path / "d.npy", D)
    mapped = np.load(tmp_path / "d.npy", mmap_mode="r")
    for given in D, D.T, squareform(D), mapped, mapped.T, pd.DataFrame(D):
        values, _ = read_matrix(given, make_pool(1, None))
        assert np.shares_memory(values, given)
        np.testing.assert_array_equal(read(given), D)


def test_other_containers():
    D = np.rint(10 * square(12)).astype(int)
    named = {f"c{j}": D[:, j] for j in range(12)}
    frames = pd.DataFrame(named), pd.DataFrame(named, dtype="Int64"), pl.DataFrame(named)
    flat = squareform(D)
    arrays = D, D.T.astype(np.uint16), D.astype(">f8"), np.kron(D, np.ones((2, 2)))[::2, ::2]
    for given in *frames, pa.table(named), *arrays, D.tolist(), pd.Series(flat), pl.Series(flat):
        np.testing.assert_array_equal(read(given), D)
    refused(np.ma.masked_equal(D, D[0, 1]), r"entry \(0, 1\) is nan")


def test_what_is_no_matrix():
    refused(np.ones(4), "4 values")
    refused(np.zeros((3, 4)), r"square or condensed.*\(3, 4\)")
    refused(np.zeros((3, 4), order="F"), r"square or condensed.*\(3, 4\)")
    refused(np.zeros((2, 2, 2)), "shape")
    refused([1e300, 1, 1], "too large")
    refused(np.eye(3), "similarities")
    refused(square(3), "scale", scale="zscore")
    with pytest.raises(TypeError, match="sparse"):
        read(sparse.csr_array(square(3)))


def test_distances_are_never_guessed():
    X = column([0, 1, 4, 9])
    D = cdist(X, X)
    for given in D, D.T.astype(np.float32), pd.DataFrame(D), D + 1e-16 * np.eye(4), pdist(X):
        with pytest.raises(ValueError, match=r'metric="precomputed".*metric="euclidean"'):
            ct.pdist(given)
    np.testing.assert_allclose(ct.pdist(D, metric="euclidean"), pdist(D))
    np.testing.assert_allclose(ct.pdist(D + np.eye(4)), pdist(D + np.eye(4)))
    np.testing.assert_allclose(ct.pdist(np.triu(D)), pdist(np.triu(D)))
