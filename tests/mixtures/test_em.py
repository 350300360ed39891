"""The steps of EM, against a plain version and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_mixture import log_joint, model_of, step
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture
from support import assert_interruptible, assert_same_on_any_threads, blobs
from threadpoolctl import threadpool_limits

import coterie as ct

each_covariance = pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])


def correlated(n, d, k, seed=0, gaps=0.0):
    rng = np.random.default_rng(seed)
    X = blobs(n, d, k, 2 / d**0.5, seed) @ (np.eye(d) + rng.normal(0, 0.3 / d**0.5, (d, d))) + 5
    directions = np.linalg.qr(rng.normal(size=(k + d, k + d)))[0][:k, :d]
    directions[1] = -directions[0]
    start = X.mean(axis=0) + 0.1 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    X[rng.random(X.shape) < gaps] = np.nan
    return X, start


def steps(X, start, kind, count, **options):
    return ct.mixture(X, len(start), covariance=kind, init=start, max_iter=count, tol=0, **options)


def assert_same_model(result, model, rtol=1e-9):
    for ours, plain in zip(model_of(result)[:3], model[:3], strict=True):
        assert_allclose(ours, plain, rtol, rtol)
    for ours, plain in zip(model_of(result).shares, model.shares, strict=True):
        assert_allclose(ours, plain, rtol, rtol)


@threadpool_limits.wrap(1)
def sklearn_fit(X, start, kind, **options):
    X = X.astype(float)
    nearest = ((X[:, np.newaxis] - start) ** 2).sum(axis=2).argmin(axis=1)
    groups, weights = [X[nearest == j] for j in range(len(start))], np.bincount(nearest) / len(X)
    full = np.array([np.atleast_2d(np.cov(group.T, bias=True)) for group in groups])
    variances = np.array([group.var(axis=0) for group in groups])
    precisions = {
        "full": lambda: np.linalg.inv(full),
        "tied": lambda: np.linalg.inv(np.average(full, 0, weights)),
        "diag": lambda: 1 / variances,
        "spherical": lambda: 1 / variances.mean(axis=1),
    }[kind]()
    return GaussianMixture(
        len(start),
        covariance_type=kind,
        reg_covar=0,
        weights_init=weights,
        means_init=[group.mean(axis=0) for group in groups],
        precisions_init=precisions,
        **options,
    ).fit(X)


@each_covariance
@pytest.mark.parametrize(
    ("n", "d", "k", "gaps"), [(70, 1, 2, 0.1), (150, 3, 4, 0), (270, 7, 9, 0.15), (170, 27, 2, 0.1)]
)
def test_a_step_is_the_plain_one(isa, kind, n, d, k, gaps):
    X, start = correlated(n, d, k, gaps=gaps)
    X[3] = np.nan if gaps else X[3]
    weights = np.random.default_rng(1).uniform(0.5, 3, n) * (np.arange(n) % 20 > 0)
    before, after = (steps(X, start, kind, count, sample_weight=weights) for count in (1, 2))
    assert_same_model(after, step(model_of(before), X, kind, weights=weights), 1e-7)

    joint = log_joint(model_of(after), X)
    densities = logsumexp(joint, axis=1)
    assert_allclose(after.log_density(X), densities, 1e-7, 1e-7)
    assert_allclose(after.predict_proba(X), np.exp(joint - densities[:, None]), 1e-6, 1e-12)
    assert after.log_likelihood == pytest.approx(weights @ densities, 1e-9)
    assert_array_equal(after.labels, joint.argmax(axis=1))


@each_covariance
@pytest.mark.parametrize("d", [0, 3])
def test_a_step_with_categories_is_the_plain_one(isa, kind, d):
    rng = np.random.default_rng(0)
    X = correlated(200, 3, 3, gaps=0.1)[0][:, :d]
    codes = rng.integers(-1, [2, 3, 20], (200, 3))
    frame = pd.DataFrame(X).assign(
        **{f"c{c}": pd.Categorical.from_codes(v, range(v.max() + 1)) for c, v in enumerate(codes.T)}
    )
    start = frame.dropna().iloc[:3]
    before, after = (steps(frame, start, kind, count) for count in (1, 2))
    with np.errstate(invalid="ignore"):  # the mean variance of no columns
        assert_same_model(after, step(model_of(before), X, kind, codes))
    densities = logsumexp(log_joint(model_of(after), X, codes), axis=1)
    assert_allclose(after.log_density(frame), densities, 1e-10, 1e-10)


@each_covariance
@pytest.mark.parametrize(("n", "d", "k"), [(300, 1, 2), (1000, 4, 7), (1500, 40, 3)])
def test_scikit_learn_from_the_same_start(isa, kind, n, d, k):
    X, start = correlated(n, d, k)
    ours = ct.mixture(X, k, covariance=kind, init=start, tol=1e-3)
    theirs = sklearn_fit(X, start, kind, tol=1e-3)
    assert (ours.n_iter, ours.converged) == (theirs.n_iter_, True)
    assert_allclose(ours.centers, theirs.means_, 1e-9)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
    assert ours.bic == pytest.approx(theirs.bic(X), 1e-11)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["full", "diag", "spherical"])
@pytest.mark.parametrize(("d", "apart"), [(3, 0), (3, 3000), (350, 0)])
def test_float32_loses_only_its_rounding(isa, kind, d, apart):
    X, start = correlated(1200, d if kind != "full" else 3, 3)
    X[:400, 0] += apart
    start[0, 0] += apart
    X, start = X.astype("f"), start.astype("f")
    ours, theirs = steps(X, start, kind, 4), sklearn_fit(X, start, kind, max_iter=4, tol=0)
    assert_allclose(ours.centers, theirs.means_, 1e-4)
    assert ours.log_likelihood == pytest.approx(len(X) * theirs.score(X.astype(float)), 1e-6)
    assert_array_equal(ours.predict(X.astype(float)), ours.labels)


@each_covariance
@pytest.mark.parametrize(
    "trouble", ["none", "gaps", "copies", "collinear", "collinear gaps", "whole numbers"]
)
def test_the_likelihood_never_falls(kind, trouble):
    X, start = correlated(200, 3, 4, seed=3, gaps=0.2 * (trouble == "gaps"))
    if trouble == "copies":
        X[:30] = X[0]
    elif "collinear" in trouble:
        X[:, 2] = X[:, 0] - X[:, 1]
        start = X[:4].copy()
        X[np.random.default_rng(0).random(X.shape) < 0.2 * ("gaps" in trouble)] = np.nan
    elif trouble == "whole numbers":
        X = X.round()
    likelihoods = [steps(X, start, kind, count).log_likelihood for count in range(1, 60, 2)]
    assert np.diff(likelihoods).min() > -1e-7 * len(X)
    assert likelihoods[-1] > likelihoods[0]


@each_covariance
def test_a_whole_weight_is_so_many_copies(kind):
    X, start = correlated(120, 3, 3, gaps=0.05)
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    weighted = steps(X, start, kind, 10, sample_weight=counts)
    repeated = steps(X.repeat(counts, axis=0), start, kind, 10)
    assert_same_model(weighted, model_of(repeated))
    assert weighted.bic == pytest.approx(repeated.bic, 1e-12)


@pytest.mark.parametrize(
    ("kind", "dtype", "gaps"), [("full", "d", 0.1), ("tied", "d", 0), ("diag", "f", 0)]
)
def test_any_number_of_threads_gives_the_same_bits(kind, dtype, gaps):
    X, start = correlated(40_000, 6, 5, gaps=gaps)

    def fit(threads):
        result = steps(X.astype(dtype), start, kind, 3, threads=threads)
        return result.covariances, result.certainty, result.log_likelihood

    assert_same_on_any_threads(fit)


@each_covariance
def test_a_row_is_scored_alike_in_any_batch(isa, kind):
    X, start = correlated(300, 5, 3, gaps=0.1)
    result = steps(X, start, kind, 3)
    together = result.predict_proba(X)
    assert_array_equal([result.predict_proba(row[None])[0] for row in X[::7]], together[::7])
    assert_array_equal(together.max(axis=1), result.certainty)


def test_a_long_run_can_be_interrupted():
    X, start = correlated(20_000, 8, 8)

    def run(progress):
        steps(X, start, "full", 10**6, progress=lambda p: p.stage == "iterating" and progress(p))

    assert_interruptible(run)
