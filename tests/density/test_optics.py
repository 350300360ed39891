import numpy as np
import plain_density as plain
import pytest
from matplotlib import pyplot
from scipy import sparse
from sklearn.cluster import OPTICS
from sklearn.metrics import adjusted_rand_score
from support import blobs, column

import coterie as ct


@pytest.mark.parametrize("max_eps", [np.inf, 1.0])
@pytest.mark.parametrize("min_samples", [2, 7])
@pytest.mark.parametrize(
    ("X", "metric"),
    [
        (blobs(400, 2, 4), "euclidean"),
        (blobs(400, 2, 4).round(), "manhattan"),
        (blobs(200, 30, 4, 1, dtype=np.float32), "cosine"),
    ],
    ids=["blobs", "ties", "wide"],
)
def test_the_plain_definition(X, metric, min_samples, max_eps):
    result = ct.optics(X, min_samples, max_eps=max_eps, metric=metric)
    D = ct.cdist(X, metric=metric).astype(float)
    plain.assert_is_an_optics_order(result, D, min_samples, max_eps)
    np.testing.assert_array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize(("min_samples", "xi"), [(5, 0.05), (15, 0.05), (10, 0.15)])
def test_scikit_learns_answer(min_samples, xi):
    X = blobs(400, 2, 5, 6)
    expected = OPTICS(min_samples=min_samples, xi=xi).fit(X)
    result = ct.optics(X, min_samples, xi=xi)
    np.testing.assert_array_equal(result.order, expected.ordering_)
    np.testing.assert_allclose(result.reachability, expected.reachability_)
    np.testing.assert_allclose(result.core_distances, expected.core_distances_)
    # scikit-learn lets a valley keep one row that lies above its rim.
    assert (result.is_noise != (expected.labels_ < 0)).sum() <= 2 * result.n_clusters
    both = (result.labels >= 0) & (expected.labels_ >= 0)
    assert adjusted_rand_score(result.labels[both], expected.labels_[both]) == 1


@pytest.mark.parametrize("step", [1, -1])
def test_a_far_row_is_noise(step):
    X = column([*np.arange(5) / 10, *(5 + np.arange(5) / 10), 900])[::step]
    result = ct.optics(X, 3)
    assert X[result.is_noise].tolist() == [[900]]
    assert result.sizes.tolist() == [5, 5]


@pytest.mark.parametrize("form", ["rows", "square", "graph"])
def test_a_cut_is_dbscan(form):
    X, options = blobs(300, 2, 4).round(1), {"scale": "zscore"}
    if form != "rows":
        X, options = ct.cdist(X + blobs(300, 2, 1) / 1e3), {"metric": "precomputed"}
        X = X if form == "square" else sparse.csr_array(X * (X < 1))
    result = ct.optics(X, 6, **options)
    for eps in 0.1, 0.3, 0.8:
        assert result.cut(X, eps) == ct.dbscan(X, eps, 6, **options)
    assert result.plot_reachability().has_data()
    pyplot.close("all")


def test_a_cut_keeps_the_first_border_row():
    X = column([0, 1, 2, 3, 4, 20])
    assert ct.optics(X, 3).cut(X, 1).labels.tolist() == [0, 0, 0, 0, 0, -1]


@pytest.mark.parametrize(
    "options",
    [{"min_samples": 1}, {"min_samples": 11}, {"xi": 1}, {"max_eps": 0}, {"min_cluster_size": 1}],
)
def test_errors(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ct.optics(blobs(10, 2, 2), **options)
