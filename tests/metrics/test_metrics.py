"""Jaccard, Hamming on categories, Haversine and functions; and the rows that a result keeps."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import distance
from sklearn.metrics.pairwise import haversine_distances
from support import assert_interruptible, assert_same_on_any_threads, blobs, prepare

import coterie as ct
from coterie import _native
from coterie._input import prepare_new


def flags(n, d, share=0.3):
    X = np.random.default_rng(0).random((n, d)) < share
    X[::11], X[1] = False, True
    return X


def as_sets(X):
    return [{f"item {j}" for j in np.flatnonzero(row)} for row in X]


def answers(n, levels):
    rng = np.random.default_rng(0)
    return pd.DataFrame({j: rng.integers(levels, size=n) for j in range(4)}).map("a{}".format)


def places(n):
    return np.random.default_rng(0).uniform([-90, -180], [90, 180], (n, 2))


@pytest.mark.parametrize(("n", "d"), [(2, 1), (7, 63), (67, 65), (215, 128), (20, 4500)])
def test_jaccard_agrees_with_scipy_in_every_form(isa, n, d):
    X = flags(n, d)
    expected = distance.pdist(X, "jaccard")
    forms = X, X * -2.5, X * np.uint8(3), np.asfortranarray(X), pd.DataFrame(X), as_sets(X)
    for form in *forms, sparse.csr_array(X), sparse.csc_matrix(X * 7.0), pd.Series(as_sets(X)):
        assert_array_equal(ct.pdist(form, metric="jaccard"), expected)
        assert_array_equal(ct.cdist(form, metric="jaccard"), distance.squareform(expected))
    across = distance.squareform(expected)[:1, 1:]
    for x, y in (X, X), (as_sets(X), as_sets(X)), (X, sparse.csr_array(X)):
        assert_array_equal(ct.cdist(x[:1], y[1:], metric="jaccard"), across)


def test_jaccard_counts_what_is_not_zero():
    X = np.array([[2, 0, 1, 0], [3, 1, 1, 0]])
    lists = pl.Series([["a", "c", "a"], ["a", "b", "c"]])
    for form in X, sparse.csr_array(X), [{0, 2}, frozenset({0, 1, 2})], lists:
        assert ct.pdist(form, metric="jaccard") == 1 / 3
    for form in X.astype("f"), sparse.csr_array(X.astype("f")):
        assert ct.pdist(form, metric="jaccard").tobytes() == np.float32(1 / 3).tobytes()
    assert ct.pdist([set(), set()], metric="jaccard") == 0


def test_jaccard_refuses_or_drops_missing_values():
    X = np.array([[1, 0], [np.nan, 1], [1, 1]])
    for form in X, sparse.csr_array(X), [{0}, None, {0, 1}], [["x", 0], [None, 1], ["x", 1]]:
        with pytest.raises(ValueError, match=r"missing value.*row 1"):
            ct.pdist(form, metric="jaccard")
        assert ct.pdist(form, metric="jaccard", missing="drop") == 0.5


@pytest.mark.parametrize("levels", [3, 60])
def test_jaccard_and_hamming_on_categories(levels):
    X = answers(150, levels).assign(flag=np.arange(150) % 3 == 0)
    expected = distance.pdist(pd.get_dummies(X).to_numpy(bool), "jaccard")
    assert_array_equal(ct.pdist(X, metric="jaccard"), expected)
    differ = (X.to_numpy()[:, np.newaxis] != X.to_numpy()).mean(axis=2)
    assert_array_equal(ct.cdist(X, metric="hamming"), differ)
    for metric, square in ("jaccard", distance.squareform(expected)), ("hamming", differ):
        assert_array_equal(ct.cdist(X[:5], X[5:], metric=metric), square[:5, 5:])


def test_hamming_tells_apart_what_floats_cannot():
    values = np.array([0, 2**62, 2**62 + 1, 2**62])
    for X in values, values.astype("M8[ns]"):
        assert ct.pdist(X, metric="hamming").tolist() == [1, 1, 1, 1, 0, 1]


def test_haversine_agrees_with_scikit_learn(isa):
    X = places(210)
    square = ct.cdist(X, metric=ct.Haversine(unit="rad"))
    assert_allclose(square, haversine_distances(np.radians(X)), rtol=1e-11)
    assert_array_equal(square, square.T)
    assert ct.pdist(X.astype("f"), metric=ct.Haversine()).dtype == np.float32


def test_haversine_is_accurate_near_and_far():
    degrees = ct.Haversine(unit="deg")
    for a, b, expected in [
        ((10, 190), (10, -170), 0),
        ((10, 180), (10, -900), 0),
        ((90, 0), (90, 77), 0),
        ((0, 0), (0, 1e-12), 1e-12),
        ((0, 179.5), (0, -179.5), 1),
        ((40, 10), (-40 + 1e-7, -170), 180 - 1e-7),
    ]:
        assert_allclose(ct.pdist([a, b], metric=degrees), expected, rtol=1e-13)
    for unit, arc in ("km", 111.19508), ("m", 111195.08), ("mi", 69.09342), ("nmi", 60.04054):
        assert_allclose(ct.pdist([(0, 0), (1, 0)], metric=ct.Haversine(unit=unit)), arc, rtol=1e-7)


def test_haversine_picks_its_columns():
    X = places(9)
    frame = pd.DataFrame({"note": None, "longitude": X[:, 1], "latitude": X[:, 0], "town": "x"})
    expected = ct.cdist(X, metric=ct.Haversine())
    for metric in ct.Haversine(lat="latitude", lon="longitude"), ct.Haversine(lat=2, lon=1):
        assert_array_equal(ct.cdist(frame, metric=metric), expected)
        assert_array_equal(
            ct.cdist(frame, frame[["latitude", "longitude"]], metric=metric), expected
        )
    with pytest.raises(ValueError, match=r"lat=0 is column 'longitude'.*lat='latitude'"):
        ct.pdist(frame[["longitude", "latitude"]], metric=ct.Haversine())


def test_haversine_refusals():
    with pytest.raises(ValueError, match="latitude in row 2 is 121"):
        ct.pdist([[0, 0], [None, 0], [121, 38]], metric=ct.Haversine(), missing="drop")
    with pytest.raises(ValueError, match="scale does not apply"):
        ct.pdist(places(3), metric=ct.Haversine(), scale="zscore")
    with pytest.raises(ValueError, match="takes degrees"):
        ct.pdist(places(3), metric="haversine")
    with pytest.raises(ValueError, match="unit must be one of"):
        ct.Haversine(unit="furlong")


def test_a_function_of_two_rows():
    X = blobs(60, 3, 2)
    assert_array_equal(ct.pdist(X, metric=distance.canberra), distance.pdist(X, distance.canberra))
    assert_allclose(
        ct.cdist(X[:2], X, metric=distance.canberra), distance.cdist(X[:2], X, "canberra")
    )
    lopsided = ct.cdist(X, metric=lambda a, b: abs(a[0]))
    assert_array_equal(lopsided, lopsided.T)
    assert not lopsided.diagonal().any()


@pytest.mark.parametrize("n", [2, 30, 130])
def test_pdist_calls_a_function_once_a_pair(n):
    calls = []
    ct.pdist(np.arange(n)[:, np.newaxis], metric=lambda a, b: calls.append((a[0], b[0])) or 1.0)
    assert len(calls) == len(set(calls)) == n * (n - 1) // 2


def test_a_function_receives_text_and_sets_as_they_are():
    assert ct.pdist(
        ["a", "abc", "ab"], metric=lambda a, b: abs(len(a[0]) - len(b[0]))
    ).tolist() == [2, 1, 1]
    assert ct.pdist([{1}, {2, 3}], metric=lambda a, b: len(a[0] ^ b[0])) == 3


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda a, b: -1, ValueError, "metric gave -1"),
        (lambda a, b: np.nan, ValueError, "metric gave nan"),
        (lambda a, b: a - b, TypeError, "not a number"),
        (lambda a, b: 1 / 0, ZeroDivisionError, "division"),
        (lambda a, b: a.fill(0), ValueError, "read-only"),
    ],
)
def test_a_faulty_function(function, error, message):
    with pytest.raises(error, match=message):
        ct.agglomerative(blobs(300, 2, 2), "average", metric=function)


def test_a_function_is_interruptible():
    X = blobs(3000, 2, 2)
    assert_interruptible(lambda report: ct.pdist(X, metric=distance.canberra, progress=report))


CASES = {
    "euclidean": (blobs(600, 30, 3), None),
    "sparse": (sparse.csr_array(flags(600, 90) * blobs(600, 90, 2)), "cosine"),
    "bits": (flags(600, 300), "jaccard"),
    "sets": (as_sets(flags(600, 200, 0.05)), "jaccard"),
    "pairs": (answers(600, 90), "jaccard"),
    "hamming": (answers(600, 90), "hamming"),
    "gower": (answers(600, 90), ct.Gower(weights={2: 3})),
    "haversine": (places(600)[:, ::-1], ct.Haversine(lat=1, lon=0, unit="mi")),
    "function": (blobs(50, 2, 3), distance.cityblock),
}


@pytest.mark.parametrize("case", CASES)
def test_same_on_any_threads(case):
    X, metric = CASES[case]
    assert_same_on_any_threads(lambda threads: ct.pdist(X, metric=metric, threads=threads))


@pytest.mark.filterwarnings("ignore:.*the fit has not seen")
@pytest.mark.parametrize("case", CASES)
def test_kept_rows_meet_new_ones(case):
    X, metric = CASES[case]
    data, square = prepare(X[:5], metric=metric), ct.cdist(X, metric=metric)
    new, old = prepare_new(data.schema, X[5:]).align(data.copy_rows(np.array([4, 1])))
    out = np.empty((new.n, 2))
    _native.cdist(new.pool, new.space, old.space, out)
    assert_array_equal(out, square[5:, [4, 1]])
    assert_array_equal(ct.cdist(X, metric=data.metric.for_refit(data.schema)), square)
