"""Linkages that keep centres in place of a matrix: average by cosine, and long rows."""

import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from support import assert_same_on_any_threads, blobs
from trees import AWKWARD, assert_each_merge_is_a_minimum, assert_same_tree, awkward_rows

import coterie as ct
from coterie import _native


@pytest.fixture(autouse=True)
def no_matrix(monkeypatch):
    monkeypatch.setattr(
        sys.modules[ct.agglomerative.__module__], "_matrix_is_faster", lambda *_: False
    )
    monkeypatch.delattr(_native, "link_matrix")


@pytest.mark.parametrize("metric", ["cosine", "correlation", "sqeuclidean"])
@pytest.mark.parametrize("d", [3, 20, 130])
def test_average_is_scipys(metric, d, isa):
    X = blobs(700, d, 6, spread=1)
    expected = hierarchy.linkage(ct.pdist(X, metric=metric), "average")
    tree = ct.agglomerative(X, "average", metric=metric)
    assert_same_tree(tree, expected, 1e-9)


@pytest.mark.parametrize("linkage", ["ward", "centroid", "median"])
def test_long_rows_are_scipys(linkage, isa):
    X = blobs(700, 130, 6, spread=1, dtype=np.float32)
    assert_same_tree(ct.agglomerative(X, linkage), hierarchy.linkage(X, linkage))


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.parametrize(("n", "d"), [(200, 2), (300, 100)])
@pytest.mark.parametrize(
    ("linkage", "metric"), [("average", "cosine"), ("ward", "euclidean"), ("centroid", "euclidean")]
)
def test_awkward_rows_and_zero_rows(kind, n, d, linkage, metric):
    X = awkward_rows(kind, n, d)
    X[::50] = 0
    tree = ct.agglomerative(X, linkage, metric=metric)
    assert_each_merge_is_a_minimum(tree, ct.pdist(X, metric=metric), linkage)


def test_near_copies_defeat_the_screen_but_not_the_answer():
    X = blobs(700, 100, 2, spread=1e6)
    expected = hierarchy.linkage(X, "average", "sqeuclidean")
    assert_same_tree(ct.agglomerative(X, "average", metric="sqeuclidean"), expected)


def test_sparse_rows():
    X = sparse.random(400, 12, 0.4, "csr", random_state=0)
    tree = ct.agglomerative(X, "average", metric="cosine")
    assert_each_merge_is_a_minimum(tree, ct.pdist(X, metric="cosine"), "average")


def test_any_threads():
    X = blobs(1500, 100, 20, spread=0.5, dtype=np.float32)
    assert_same_on_any_threads(
        lambda threads: ct.agglomerative(X, "average", metric="cosine", threads=threads).linkage
    )
