"""GaussianMixture takes scikit-learn's steps."""

import numpy as np
import pytest
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning
from support import blobs

from coterie.sklearn import GaussianMixture

X = blobs(200, 2, 3, spread=3, seed=1) * [1, 5] + 100
PRECISIONS = {
    "full": np.array([[[2, 0.1], [0.1, 0.1]]] * 3),
    "tied": np.array([[2, 0.1], [0.1, 0.1]]),
    "diag": np.full((3, 2), [2, 0.1]),
    "spherical": np.array([0.1, 0.2, 0.3]),
}
PARAMETERS = ["weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"]
every_kind = pytest.mark.parametrize("kind", PRECISIONS)


def from_one_start(estimator, kind, **options):
    start = {
        "weights_init": [0.2, 0.3, 0.5],
        "means_init": X[:3],
        "precisions_init": PRECISIONS[kind],
    }
    return estimator(3, covariance_type=kind, reg_covar=0.05, random_state=0, **start | options)


def assert_same_predictions(mine, theirs):
    for method in "predict", "predict_proba", "score_samples", "score", "bic", "aic":
        found, expected = (getattr(model, method)(X + 1) for model in (mine, theirs))
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-12)
    for found, expected in zip(mine.sample(20), theirs.sample(20), strict=True):
        np.testing.assert_allclose(found, expected)


@every_kind
def test_the_same_start_gives_the_same_fit(kind):
    mine, theirs = (
        from_one_start(estimator, kind).fit(X)
        for estimator in (GaussianMixture, mixture.GaussianMixture)
    )
    for name in [*PARAMETERS, "n_iter_", "converged_", "lower_bound_"]:
        np.testing.assert_allclose(getattr(mine, name), getattr(theirs, name))
    assert len(mine.lower_bounds_) == mine.n_iter_ > 2
    assert_same_predictions(mine, theirs)


@every_kind
@pytest.mark.parametrize("is_fitted", [False, True])
def test_it_follows_attributes_that_are_set(kind, is_fitted):
    theirs = from_one_start(mixture.GaussianMixture, kind).fit(X)
    mine = GaussianMixture(3, covariance_type=kind, random_state=0)
    if is_fitted:
        mine.fit(X[:50])
    for name in PARAMETERS:
        setattr(mine, name, getattr(theirs, name))
    assert_same_predictions(mine, theirs)


@every_kind
def test_warm_starts_continue_one_run(kind):
    whole = from_one_start(GaussianMixture, kind).fit(X)
    steps = from_one_start(GaussianMixture, kind, warm_start=True, max_iter=1)
    for _ in range(whole.n_iter_ - 1):
        with pytest.warns(ConvergenceWarning):
            steps.fit(X)
    assert steps.fit(X).converged_
    np.testing.assert_allclose(steps.covariances_, whole.covariances_)


@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random", "random_from_data"])
def test_more_starts_find_a_likelier_fit(start):
    one, many = (
        GaussianMixture(8, init_params=start, n_init=runs, random_state=0).fit(X) for runs in (1, 5)
    )
    assert many.lower_bound_ > one.lower_bound_ + 1e-6


def test_the_ridge_supports_more_columns_than_rows():
    rows = np.random.default_rng(0).normal(size=(6, 10)).astype("f")
    model = GaussianMixture(2, reg_covar=0.01, random_state=0).fit(rows)
    assert model.covariances_.dtype == model.predict_proba(rows).dtype == np.float32
    np.testing.assert_allclose(np.linalg.eigvalsh(model.covariances_)[:, 0], 0.01, rtol=1e-3)


@every_kind
@pytest.mark.parametrize("constant", [0, 0.1, 1e6])
def test_a_constant_column_gets_the_ridge(kind, constant):
    rows = np.column_stack([X * 1e4, np.full(len(X), constant)])
    mine = GaussianMixture(covariance_type=kind).fit(rows)
    rows[:, -1] = 0  # scikit-learn's sums would round it
    theirs = mixture.GaussianMixture(covariance_type=kind).fit(rows)
    assert mine.lower_bound_ == pytest.approx(theirs.lower_bound_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights_init": [1, 1, 1]}, "add up to 1"),
        ({"means_init": X[:2]}, r"means_init must have the shape \(3, 2\)"),
        ({"means_init": X[:3] * np.nan}, "NaN"),
        ({"precisions_init": -PRECISIONS["full"]}, "positive definite"),
        ({"precisions_init": np.triu(PRECISIONS["full"])}, "symmetric"),
        ({"covariance_type": "auto"}, "covariance_type"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        GaussianMixture(3, **options).fit(X)
