import numpy as np
import plain_density as plain
import pytest
from sklearn import datasets
from support import blobs

import coterie as ct


@pytest.mark.parametrize(("d", "metric"), [(2, "euclidean"), (5, "manhattan"), (768, "euclidean")])
def test_the_plain_definition_in_any_unit(d, metric):
    X = blobs(330, d, 3, 3)
    labels = ct.kmeans(X, 3, seed=0).labels.copy()
    labels[::11] = -1
    expected = plain.dbcv(D := ct.cdist(X, metric=metric), labels, d)
    for unit in 1, 1e-30, 1e30:
        assert ct.dbcv(X * unit, labels, metric=metric) == pytest.approx(expected)
    assert ct.dbcv(D, labels, metric="precomputed", n_columns=d) == pytest.approx(expected)


def test_it_prefers_rings_where_the_silhouette_prefers_halves():
    X, rings = datasets.make_circles(500, noise=0.03, factor=0.4, random_state=0)
    halves = X[:, 0] > 0
    assert ct.dbcv(X, rings) > 0.3 > -0.3 > ct.dbcv(X, halves)
    assert ct.silhouette(X, rings).mean < ct.silhouette(X, halves).mean


def test_copies_and_tiny_clusters():
    X = np.array([[0.0], [0], [0], [5], [5], [9]])
    assert ct.dbcv(X, [0, 0, 0, 1, 1, 2]) == pytest.approx(5 / 6)


def test_distances_need_a_dimension():
    with pytest.raises(ValueError, match="n_columns"):
        ct.dbcv(ct.pdist(blobs(6, 2, 2)), [0, 0, 0, 1, 1, 1], metric="precomputed")
