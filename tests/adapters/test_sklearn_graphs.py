"""KNeighborsTransformer and SpectralClustering give scikit-learn's answers."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist
from sklearn import cluster, neighbors
from sklearn.datasets import make_moons
from support import blobs, column, same_partition

import coterie as ct
from coterie import sklearn as ours

X = blobs(150, 3, 3, spread=8, seed=3)
MOONS, SIDES = make_moons(200, noise=0.05, random_state=0)


def assert_same_graph(found, expected):
    assert (type(found), found.shape, found.dtype) == (type(expected), expected.shape, float)
    np.testing.assert_array_equal(found.indptr, expected.indptr)
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.data, expected.data, atol=1e-6)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (X, {}),
        (X, {"mode": "connectivity", "p": 1}),
        (X, {"mode": "connectivity", "n_neighbors": 1}),
        (sparse.csr_matrix(X), {"metric": "cosine"}),
        (X[:, :2] / 40, {"metric": "haversine"}),
        (X, {"metric": "seuclidean", "metric_params": {"V": np.array([1.0, 2, 3])}}),
        (cdist(X, X), {"metric": "precomputed"}),
        (
            neighbors.KNeighborsTransformer(n_neighbors=9).fit_transform(X),
            {"metric": "precomputed"},
        ),
    ],
)
def test_neighbors(rows, options):
    mine, theirs = (library.KNeighborsTransformer(**options) for library in (ours, neighbors))
    assert_same_graph(mine.fit_transform(rows), theirs.fit_transform(rows))
    assert_same_graph(mine.transform(rows[:9]), theirs.transform(rows[:9]))
    assert_same_graph(mine.kneighbors_graph(), theirs.kneighbors_graph())
    np.testing.assert_allclose(mine.kneighbors(None, 3), theirs.kneighbors(None, 3), atol=1e-6)
    assert mine.effective_metric_ == theirs.effective_metric_


def test_a_row_is_its_own_first_neighbor_among_copies():
    graph = ours.KNeighborsTransformer(n_neighbors=1).fit_transform(column([4, 4, 4, 9]))
    assert graph.indices.reshape(4, 2).tolist() == [[0, 1], [1, 0], [2, 0], [3, 0]]


def test_queries_teach_the_metric_nothing():
    model = pickle.loads(pickle.dumps(ours.KNeighborsTransformer(metric="mahalanobis").fit(X)))
    expected = cdist(X[:9] * 5, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))
    np.testing.assert_allclose(model.kneighbors(X[:9] * 5)[0], np.sort(expected)[:, :5])


def test_too_few_neighbors():
    with pytest.raises(ValueError, match="n_neighbors = 6"):
        ours.KNeighborsTransformer().fit_transform(X[:5])
    graph = ours.KNeighborsTransformer(n_neighbors=2).fit_transform(X)
    with pytest.raises(ValueError, match="row 0 has fewer"):
        ours.KNeighborsTransformer(metric="precomputed").fit_transform(graph)


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize("rule", ["kmeans", "discretize", "cluster_qr"])
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (MOONS, {"gamma": 40}),
        (MOONS, {"affinity": "nearest_neighbors"}),
        (cdist(MOONS, MOONS), {"affinity": "precomputed_nearest_neighbors"}),
        (np.exp(-20 * cdist(MOONS, MOONS)), {"affinity": "precomputed"}),
    ],
)
def test_spectral(rows, options, rule):
    mine, theirs = (
        library.SpectralClustering(2, assign_labels=rule, random_state=0, **options).fit(rows)
        for library in (ours, cluster)
    )
    assert same_partition(mine.labels_, SIDES)
    assert same_partition(mine.labels_, theirs.labels_)
    assert abs(mine.affinity_matrix_ - theirs.affinity_matrix_).max() < 1e-12


@pytest.mark.parametrize("gamma", [1e-5, 1e-3, 0.3])
def test_the_eigenvectors_of_a_kernel(gamma):
    """Under a wide kernel, the eigenvalues differ from 1 only in their last digits."""
    model = ours.SpectralClustering(3, gamma=gamma, random_state=0).fit(blobs(400, 3, 3, seed=1))
    expected = np.linalg.eigvalsh(laplacian(model.affinity_matrix_, normed=True))[:3]
    of_edges = ct.spectral(model.affinity_matrix_, 3, metric="affinity", seed=0)
    np.testing.assert_allclose(1 - model.result_.eigenvalues, 1 - expected, rtol=1e-5)
    np.testing.assert_allclose(1 - of_edges.eigenvalues, 1 - expected, rtol=1e-2)


def test_spectral_with_other_components():
    mine, theirs = (
        library.SpectralClustering(3, n_components=2, gamma=0.01, random_state=0).fit(X)
        for library in (ours, cluster)
    )
    assert same_partition(mine.labels_, theirs.labels_)
    assert pickle.loads(pickle.dumps(mine)).result_.embedding.shape == (150, 2)
    with pytest.raises(ValueError, match="n_components must be n_clusters"):
        mine.set_params(assign_labels="discretize").fit(X)


def test_spectral_warns_of_more_pieces_than_clusters():
    with pytest.warns(UserWarning, match="3 pieces"):
        ours.SpectralClustering(2).fit(column([0, 1, 100, 101, 200]))
