"""MiniBatchKMeans takes scikit-learn's steps, and every parameter counts."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import cluster
from support import blobs, column

import coterie as ct
from coterie.sklearn import MiniBatchKMeans

X = blobs(2000, 3, 5, spread=8, seed=3)
WEIGHTS = np.random.default_rng(0).integers(0, 4, len(X))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_partial_fit_from_one_start(form):
    mine, theirs = (
        estimator(5, init=X[:5], reassignment_ratio=0)
        for estimator in (MiniBatchKMeans, cluster.MiniBatchKMeans)
    )
    for rows in np.split(np.arange(len(X)), [500, 501, 1000]):
        for model in mine, theirs:
            model.partial_fit(form(X[rows]), sample_weight=WEIGHTS[rows] + 1)
        np.testing.assert_allclose(mine.cluster_centers_, theirs.cluster_centers_)
        np.testing.assert_array_equal(mine.labels_, theirs.labels_)
        assert (mine.inertia_, mine.n_steps_) == (pytest.approx(theirs.inertia_), theirs.n_steps_)
        mine.cluster_centers_[0] += 1
        theirs.cluster_centers_[0] += 1


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_fit_comes_near_the_best_inertia(weights):
    model = MiniBatchKMeans(5, batch_size=200, random_state=0).fit(X, sample_weight=weights)
    assert model.inertia_ < 1.02 * ct.kmeans(X, 5, sample_weight=weights, seed=0).cost
    assert model.score(X, sample_weight=weights) == pytest.approx(-model.inertia_)
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    unlabelled = MiniBatchKMeans(5, batch_size=200, random_state=0, compute_labels=False)
    assert not hasattr(unlabelled.fit(X, sample_weight=weights), "labels_")
    assert unlabelled.inertia_ == pytest.approx(model.inertia_, rel=0.1)


def test_the_rules_for_stopping():
    def steps(**options):
        return (
            MiniBatchKMeans(5, batch_size=200, max_iter=8, random_state=0, **options)
            .fit(X)
            .n_steps_
        )

    assert steps(max_no_improvement=1) < steps() < steps(max_no_improvement=None) == 80
    assert 1 < steps(max_no_improvement=None, tol=1e-3) < 80


def test_a_starved_center_moves():
    for ratio, last in (0, 1000), (0.01, 5):
        model = MiniBatchKMeans(2, init=[[0], [1000]], reassignment_ratio=ratio)
        assert model.partial_fit(column([5, 5])).cluster_centers_[1] == last


def test_rows_without_weight_are_never_drawn():
    rows, weights = np.vstack([X, X + 1000]), np.repeat([1, 0], len(X))
    model = MiniBatchKMeans(20, reassignment_ratio=0.9, random_state=0)
    assert model.fit(rows, sample_weight=weights).cluster_centers_.max() < 100
    assert model.partial_fit(rows, sample_weight=weights).cluster_centers_.max() < 100


def test_a_sample_of_copies_is_no_start():
    rows = column([0] * 2000 + [5, 9])
    model = MiniBatchKMeans(3, init_size=10, reassignment_ratio=0, random_state=0)
    assert model.fit(rows).inertia_ == 0
