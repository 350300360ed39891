"""Options, starts, labels and matrices that make no sense never get as far as C."""

import inspect
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from awkward import may_refuse, pick
from methods import METHODS, each, predicts_its_labels
from scipy import sparse
from support import blobs

import coterie as ct

X = blobs(24, 3, 4)
FUNCTIONS = {method.func.__name__: method for method in reversed(METHODS.values())}
ODD_VALUES = [
    *(None, -1, 0, 2.5, np.nan, np.inf, 10**400, 1j, "x", b"x", object(), pd.NA),
    *([], [1, 2], [[1, 2], [3]], {"a": 1}, {1}, np.zeros((2, 2, 2))),
]


@each(FUNCTIONS)
def test_odd_options(method):
    for name in inspect.signature(method.func).parameters.keys() - {"options", "X"}:
        for value in ODD_VALUES:
            with may_refuse():
                method(X, **{name: value})
    for value in ODD_VALUES:
        with may_refuse():
            method(value, **{"labels": [0, 1]} if method.takes("labels") else {})


@pytest.mark.parametrize("value", [np.array(3), np.array([1, 2]), pd.NA, Fraction(10**400)])
def test_absurd_options_are_refused_by_name(value):
    frame = pd.DataFrame(X, columns=list("abc"))
    for name, call in {
        "kinds": lambda: ct.kprototypes(X, 2, kinds=value),
        "lat": lambda: ct.pdist(frame, metric=ct.Haversine(lat=value)),
        "alpha": lambda: ct.kprototypes(X, 2, alpha=value),
    }.items():
        with pytest.raises((TypeError, ValueError), match=name):
            call()


def test_odd_options_of_results():
    means, tree = ct.kmeans(X, 3, seed=0), ct.agglomerative(X)
    for value in ODD_VALUES:
        for call in (
            lambda value: means.split(X, value),
            lambda value: means.merge(X, 0, value),
            lambda value: means.disperse(X, value),
            lambda value: means.update(X, sample_weight=value),
            lambda value: tree.cut(k=value),
            lambda value: tree.cut(height=value),
            lambda value: ct.Tree(tree.linkage, names=value),
            lambda value: ct.compare(means, value),
            *(means.predict, means.update, means.refine, means.profile, ct.Tree, ct.standardize),
        ):
            with may_refuse():
                call(value)


def damaged(rng, array, values):
    """With one entry changed, or one too few or too many."""
    array = np.array(array)
    if rng.random() < 0.2:
        return array[:-1] if rng.random() < 0.5 else np.concatenate([array, array[:1]])
    array.flat[rng.integers(array.size)] = pick(rng, values)
    return array


SPARSE_PARTS = {
    "csr": ("indices", "indptr", "data"),
    "csc": ("indices", "indptr", "data"),
    "bsr": ("indices", "indptr", "data"),
    "coo": ("row", "col", "data"),
    "dia": ("offsets", "data"),
}


@pytest.mark.parametrize("form", SPARSE_PARTS)
def test_damaged_sparse_matrices(form):
    rng, square = np.random.default_rng(0), ct.cdist(X[:9])
    square[square > 7] = 0
    means, graph = ct.kmeans(square, 2, seed=0), ct.dbscan(square, 3, 2, metric="precomputed")
    calls = [
        lambda M: ct.kmeans(M, 2, seed=0),
        lambda M: ct.kmeans(square, 9, init=M),
        lambda M: ct.cdist(square, M, metric="jaccard"),
        lambda M: ct.dbscan(M, 3, 2, metric="precomputed"),
        lambda M: ct.silhouette(M, means, metric="cosine"),
        lambda M: ct.kmedoids(M, 2, metric="manhattan"),
        *(means.predict, means.profile, graph.predict),
    ]
    for _ in range(40):
        M, part = sparse.coo_array(square).asformat(form), pick(rng, SPARSE_PARTS[form])
        setattr(M, part, damaged(rng, getattr(M, part), [-1, 0, 5, 9, 2**31 - 1, -(2**31)]))
        for call in calls:
            with may_refuse():
                call(M)


def test_damaged_linkage_matrices():
    rng, good = np.random.default_rng(0), ct.agglomerative(X[:6]).linkage
    for _ in range(300):
        Z = damaged(rng, good, [-1, 0, 2, 7, 9, 10, 11, 0.5, 2.0**63, 1e300, np.nan, np.inf])
        with may_refuse():
            tree = ct.Tree(Z)
            assert sorted(tree.order) == list(range(len(Z) + 1))
            assert tree.cut(k=3).n_clusters == 3
            assert set(tree.cophenetic()) == set(Z[:, 2])
            assert 0 < ct.compare(tree, np.arange(len(Z) + 1) % 2).f_measure <= 1
            assert not abs(tree.cophenetic_correlation(X[:6])) > 1


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", ">i4", "i8", "u8", "f2", "f8", "m8[s]", "O"])
def test_labels_at_the_ends_of_their_type(dtype):
    limits = np.iinfo(dtype if np.dtype(dtype).kind in "iu" else "i2")
    plain = np.arange(len(X)) % 3
    for values in [limits.min, 2, limits.max], [limits.max - 64, limits.max - 32, limits.max]:
        labels = np.array(values, dtype)[plain]
        assert ct.silhouette(X, labels).mean == ct.silhouette(X, plain).mean
        assert ct.evaluate(X, labels).sse == ct.evaluate(X, plain).sse
        assert ct.compare(labels, plain).adjusted_rand == 1


@pytest.mark.parametrize("function", [ct.kmeans, ct.fuzzy_cmeans, ct.kprototypes, ct.kmedoids])
@pytest.mark.filterwarnings("ignore:centres . and . coincide")
def test_damaged_starts(function):
    rng, is_rows = np.random.default_rng(0), function is ct.kmedoids
    values = [-1, 0, 24, 2**31, 2**63 - 1] if is_rows else [np.nan, np.inf, 1e300, 1e100, 1e-320]
    for _ in range(60):
        rows = rng.integers(4, size=3)
        start = damaged(rng, rows if is_rows else X[rows], values)
        with may_refuse():
            result = function(X.astype(pick(rng, "fd")), 3, init=start)
            assert np.isfinite(result.cost)
            assert result.sizes.all() or function is ct.fuzzy_cmeans


@each(taking="sample_weight")
@pytest.mark.filterwarnings("ignore:centres . and . coincide")
def test_extreme_weights(method):
    rng = np.random.default_rng(0)
    for choices in [0, 1], [1e-100], [1e100], [1e-100, 1, 1e100], [0.1, 1e17], [0, 1e-3]:
        for scale in None, "zscore", "robust":
            weights = rng.choice(choices, len(X))
            with may_refuse():
                result = method(X, sample_weight=weights, scale=scale)
                assert np.isfinite(getattr(result, "cost", 0))
                if predicts_its_labels(result):
                    np.testing.assert_array_equal(result.predict(X), result.labels)
