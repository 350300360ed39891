"""HDBSCAN and OPTICS give scikit-learn's answers."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score
from support import blobs, column, same_partition

from coterie import sklearn as ours

X = blobs(150, 3, 3, spread=8, seed=3)
VARIANCES = {"metric": "seuclidean", "metric_params": {"V": np.array([1.0, 2, 3])}}


def both_hdbscans(rows, **options):
    """With two neighbours no edges tie, and scikit-learn's answer does not depend on the order."""
    options = {"min_samples": 2, "copy": True} | options
    return [library.HDBSCAN(**options).fit(rows) for library in (ours, cluster)]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (X, {}),
        (X, {"cluster_selection_method": "leaf"}),
        (X, {"max_cluster_size": 30}),
        (X, {"metric": "minkowski", "metric_params": {"p": 3}}),
        (X, VARIANCES),
        (X, {"metric": "mahalanobis", "metric_params": {"V": np.diag([1.0, 2, 3])}}),
        (sparse.csr_matrix(X), {"metric": "manhattan"}),
        (cdist(X, X), {"metric": "precomputed"}),
        (blobs(80, 2, 1), {"allow_single_cluster": True, "min_cluster_size": 20}),
    ],
)
def test_hdbscan(rows, options):
    mine, theirs = both_hdbscans(rows, **options)
    assert same_partition(mine.labels_, theirs.labels_)
    np.testing.assert_array_equal(mine.labels_ < 0, theirs.labels_ < 0)
    np.testing.assert_allclose(mine.probabilities_, theirs.probabilities_)
    np.testing.assert_array_equal(mine.predict(rows), mine.labels_)
    assert same_partition(mine.dbscan_clustering(0.8, 3), theirs.dbscan_clustering(0.8, 3))


@pytest.mark.parametrize("options", [{}, {"metric": "manhattan"}, VARIANCES])
def test_hdbscan_stores_centers(options):
    mine, theirs = both_hdbscans(X, store_centers="both", **options)
    order = theirs.labels_[[list(mine.labels_).index(j) for j in range(len(mine.medoids_))]]
    np.testing.assert_allclose(mine.centroids_, theirs.centroids_[order])
    np.testing.assert_array_equal(mine.medoids_, theirs.medoids_[order])
    assert not hasattr(mine.set_params(store_centers="medoid").fit(X), "centroids_")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_hdbscan_labels_rows_that_are_not_finite(form):
    rows = form(np.vstack([[[1, np.nan, np.inf], [0, -np.inf, 0]], X]))
    model = ours.HDBSCAN(store_centers="both").fit(rows)
    labels = [-3, -2, *ours.HDBSCAN().fit_predict(X)]
    assert model.labels_.tolist() == model.predict(rows).tolist() == labels
    assert model.predict(rows[:2]).tolist() == model.dbscan_clustering(1)[:2].tolist() == [-3, -2]
    np.testing.assert_array_equal(model.probabilities_[:2], [np.nan, 0])
    assert np.isfinite(model.centroids_).all()


def test_hdbscan_never_joins_separate_pieces():
    graph = sparse.block_diag([1 - np.eye(5)] * 2, "csr")
    model = ours.HDBSCAN(metric="precomputed").fit(graph)
    assert model.dbscan_clustering(1e9).tolist() == model.labels_.tolist() == [0] * 5 + [1] * 5


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_samples": 0.05, "min_cluster_size": 0.1},
        {"cluster_method": "dbscan", "eps": 1},
        {"cluster_method": "dbscan", "max_eps": 1, "p": 1},
        VARIANCES | {"cluster_method": "dbscan", "eps": 1},
    ],
)
def test_optics(options, tmp_path):
    mine = ours.OPTICS(memory=str(tmp_path), **options).fit(X)
    theirs = cluster.OPTICS(**options).fit(X)
    for name in "ordering_", "predecessor_", "reachability_", "core_distances_":
        np.testing.assert_allclose(getattr(mine, name), getattr(theirs, name))
    if "cluster_method" in options:
        np.testing.assert_array_equal(mine.labels_, theirs.labels_)
    else:  # a valley of scikit-learn's may have one more row
        assert adjusted_rand_score(mine.labels_, theirs.labels_) > 0.8
    assert hasattr(mine, "cluster_hierarchy_") == hasattr(theirs, "cluster_hierarchy_")


@pytest.mark.parametrize(("corrects", "last"), [(False, 1), (True, -1)])
def test_optics_corrects_by_predecessors(corrects, last):
    rows = column([29, 33, 37, 48, 41, 24, 52, 17])
    for library in ours, cluster:
        model = library.OPTICS(min_samples=2, predecessor_correction=corrects)
        assert model.fit_predict(rows).tolist() == [0, 0, 0, 1, 0, 0, 1, last]


def test_optics_lists_the_valleys_from_the_inside():
    rows = column(np.add.outer([0, 10, 100, 110], [0, 1, 2, 3]).ravel())
    valleys = [[0, 3], [4, 7], [0, 7], [8, 11], [12, 15], [8, 15], [0, 15]]
    for library in ours, cluster:
        assert library.OPTICS(min_samples=2).fit(rows).cluster_hierarchy_.tolist() == valleys


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ours.HDBSCAN(alpha=2), "alpha=2 is not supported"),
        (ours.HDBSCAN(metric_params={"max_distance": 9}), "max_distance is not supported"),
        (ours.HDBSCAN(store_centers="all"), "store_centers"),
        (ours.HDBSCAN(store_centers="both", metric="gower"), "no mean"),
        (ours.OPTICS(min_samples=2.5), "min_samples"),
        (ours.OPTICS(min_cluster_size=151), "min_cluster_size"),
        (ours.OPTICS(cluster_method="dbscan", max_eps=1, eps=2), "max_eps"),
    ],
)
def test_errors(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)
