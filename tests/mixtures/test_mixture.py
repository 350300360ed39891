"""The default call, hard inputs, and the result."""

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from support import blobs, same_partition, table
from threadpoolctl import threadpool_limits

import coterie as ct
import coterie.dask

KINDS = ["full", "tied", "diag", "spherical"]
each_covariance = pytest.mark.parametrize("kind", ["auto", *KINDS])
HALVES = np.repeat([0, 1], 100)


def two_gaussians(apart=20, d=2):
    return np.random.default_rng(0).normal(size=(200, d)) + apart * HALVES[:, None] * np.eye(d)[0]


def iris():
    return table("iris.csv").iloc[:, :4]


def penguins():
    return table("penguins.csv").drop(columns=["species", "year"])


@pytest.mark.parametrize(("name", "k"), [("iris.csv", 3), ("wine.csv", 3), (None, 9)])
def test_the_default_is_as_likely_as_twenty_starts_of_scikit_learn(name, k):
    X = table(name).iloc[:, :-1].to_numpy() if name else blobs(600, 2, k, 3)
    with threadpool_limits(1):
        best = GaussianMixture(k, n_init=20, random_state=0).fit(X).score(X)
    ours = ct.mixture(X, k, covariance="full", seed=0)
    assert ours.log_likelihood / len(X) > best - 0.01


def test_the_known_optimum_for_iris():
    result = ct.mixture(iris(), 3, covariance="full", seed=0)
    assert result.log_likelihood == pytest.approx(-180.186, abs=0.002)
    assert (result.n_parameters, sorted(result.sizes)) == (44, [45, 50, 55])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [900, 12_000])
def test_auto_finds_the_covariance_that_made_the_rows(kind, n):
    rng = np.random.default_rng(0)
    shapes = {
        "full": rng.normal(size=(3, 3, 3)),
        "tied": rng.normal(size=(1, 3, 3)).repeat(3, axis=0),
        "diag": rng.uniform(0.3, 3, (3, 3, 1)) * np.eye(3),
        "spherical": rng.uniform(0.3, 3, (3, 1, 1)) * np.eye(3),
    }[kind]
    X = np.vstack([rng.normal(size=(n // 3, 3)) @ s + 9 * j for j, s in enumerate(shapes)])
    result = ct.mixture(X, 3, seed=0)
    assert result.covariance == kind
    if n < 1000:
        assert result.bic == min(ct.mixture(X, 3, covariance=c, seed=0).bic for c in KINDS)


def test_clusters_inside_each_other_and_side_by_side():
    rng = np.random.default_rng(0)
    nested = rng.normal(size=(200, 4)) * np.where(HALVES, 20, 1)[:, None]
    assert adjusted_rand_score(HALVES, ct.mixture(nested, 2, seed=0).labels) > 0.95
    parallel = (two_gaussians(8) * [1, 100]) @ [[1, 1], [-1, 1]]
    assert same_partition(ct.mixture(parallel, 2, seed=0), HALVES)


@each_covariance
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1.7e9,
        lambda X: X * 1e-5,
        lambda X: X * 1e120,
        lambda X: np.column_stack([X, X @ [2, -1]]),
        lambda X: np.column_stack([X, X @ [2, -1]]).astype("f"),
        lambda X: np.column_stack([np.full(200, 7), X, np.tile([0.3, 0.1 * 3], 100)]),
        lambda X: np.column_stack([X, np.full(200, np.nan)]),
        lambda X: (X * 1000).astype(np.int64) + 1_704_067_200 * 10**9,
    ],
)
def test_offsets_units_and_idle_columns_change_no_partition(kind, change):
    result = ct.mixture(change(two_gaussians()), 2, covariance=kind, seed=0)
    assert same_partition(result, HALVES)
    assert np.isfinite(result.log_likelihood)


@pytest.mark.parametrize("kind", ["auto", "full", "tied", "diag"])
def test_a_gap_beside_a_noisy_column(kind):
    result = ct.mixture(two_gaussians(8) * [1, 1000], 2, covariance=kind, seed=0)
    assert same_partition(result, HALVES)


@pytest.mark.parametrize("scale", [None, "zscore"])
def test_results_are_in_the_users_units(scale):
    X, units = penguins(), np.array([1e3, 1, 1e-4, 7])
    numeric = X.select_dtypes("number")
    plain = ct.mixture(X, 3, covariance="full", seed=0)
    other = ct.mixture(X.assign(**numeric * units + 5), 3, covariance="full", scale=scale, seed=0)
    assert_array_equal(other.labels, plain.labels)
    assert_allclose(other.means, plain.means * units + 5, 1e-6)
    assert_allclose(other.covariances, plain.covariances * np.outer(units, units), 1e-5)
    shift = numeric.count() @ np.log(units)
    assert other.log_likelihood == pytest.approx(plain.log_likelihood - shift, 1e-8)


@each_covariance
@pytest.mark.parametrize("extra", [[[1, 1]] * 25, [[9, 60]], [[9, 60]] * 9, [[9, 60], [10, 62]]])
def test_no_component_collapses(kind, extra):
    X = np.vstack([two_gaussians(), extra])
    for k in 2, 3, 5:
        result = ct.mixture(X, k, covariance=kind, seed=0)
        assert np.linalg.eigvalsh(result.covariances).min() > 1e-3
        assert result.sizes.all()


@pytest.mark.parametrize("seed", range(4))
def test_no_component_collapses_among_gaps(seed):
    X = blobs(60, 3, 2, seed=seed)
    X[np.random.default_rng(seed).random(X.shape) < 0.2] = np.nan
    result = ct.mixture(X, 5, covariance="full", seed=seed)
    assert np.linalg.eigvalsh(result.covariances).min() > 1e-6


def test_whole_numbers_do_not_draw_components_onto_their_values():
    X = two_gaussians(6, 3)
    X[:, 1:] = X[:, 1:].round()
    assert adjusted_rand_score(HALVES, ct.mixture(X, 2, seed=0).labels) > 0.95


def test_clusters_that_are_really_flat_stay_flat():
    along = np.random.default_rng(0).normal(size=200)
    X = np.column_stack([along, along * np.where(HALVES, 1, -1) + HALVES])
    assert same_partition(ct.mixture(X, 2, seed=0), HALVES)


@each_covariance
@pytest.mark.parametrize("values", [[0, 10], [0, 1, 100], [0, 1, 2, 3, 50, 1000]])
def test_piles_of_copies_are_their_own_clusters(kind, values):
    X = np.repeat(values, 10)[:, None] * [1.0, 2.0]
    assert same_partition(ct.mixture(X, len(values), covariance=kind, seed=0), X[:, 0])


@pytest.mark.parametrize("far", [1e6, -9.97e36])
def test_a_far_value_spoils_no_other_cluster(far):
    X = np.vstack([two_gaussians(), [[far, 0]]])
    result = ct.mixture(X, 3, seed=0)
    assert same_partition(result, [*HALVES, 2])
    assert_allclose(result.variances[result.labels[0]], 1, 0.3)


def test_a_small_far_cluster_is_found_in_a_large_table():
    X = blobs(100_000, 2, 3, 10)
    X[:8] += 300
    result = ct.mixture(X, 4, seed=0)
    assert same_partition(result.labels == result.labels[0], np.arange(len(X)) < 8)


@each_covariance
def test_every_component_has_rows_where_there_are_no_clusters(kind):
    X = np.random.default_rng(0).standard_t(3, (300, 1))
    assert all(ct.mixture(X, k, covariance=kind, seed=0).sizes.all() for k in (3, 6))


def test_a_mixed_table_with_gaps():
    X = penguins()
    result = ct.mixture(X, 3, seed=0)
    assert not result.dropped.any()
    assert list(result.centers.columns) == list(X.columns)
    assert_allclose(sum(result.shares["island"].values()), 1)
    assert_array_equal(result.predict(X[X.columns[::-1]]), result.labels)
    assert ct.silhouette(X, result).mean > 0.2

    dropping = ct.mixture(X, 3, missing="drop", seed=0)
    assert_array_equal(np.isnan(dropping.certainty), X.isna().any(axis=1))
    assert_array_equal(dropping.predict(X), dropping.labels)

    with pytest.warns(UserWarning, match="Atlantis"):
        unseen = result.log_density(X[:1].assign(island="Atlantis"))
    assert unseen == result.log_density(X[:1].assign(island=None))


def test_latent_classes():
    rng = np.random.default_rng(0)
    classes, chances = rng.random(3000) < 0.3, rng.permuted([[0.1] * 6, [0.8] * 6], axis=0)
    answers = rng.random((3000, 6)) < chances[classes.astype(int)]
    result = ct.mixture(pd.DataFrame(np.where(answers, "yes", "no")), 2, seed=0)
    found = np.transpose([levels["yes"] for levels in result.shares.values()])
    assert_allclose(found[np.argsort(-result.weights)], chances, atol=0.04)
    assert (result.n_parameters, result.covariances.shape) == (13, (2, 0, 0))


def test_too_few_rows_for_a_covariance():
    X = blobs(30, 40, 2)
    with pytest.raises(ValueError, match=r'at least 82 rows.* Use covariance="diag"'):
        ct.mixture(X, 2, covariance="full")
    assert ct.mixture(X, 2, seed=0).covariance in ("diag", "spherical")
    with pytest.raises(ValueError, match="only 2 distinct rows"):
        ct.mixture(X[[0, 1] * 9], 3)


def test_covariances_too_large_for_memory(monkeypatch):
    monkeypatch.setattr("coterie._core.machine.free_memory", lambda: 10**7)
    X = blobs(1300, 600, 2)
    with pytest.raises(MemoryError, match='Use covariance="diag"'):
        ct.mixture(X, 2, covariance="full")
    assert ct.mixture(X, 2, n_init=1, seed=0).covariance == "spherical"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "round"}, "covariance must be one of"),
        ({"init": "k-means++"}, "table of k centres"),
        ({"init": [[0, 0]]}, "k=2 rows"),
        ({"init": [[0, 0], [-500, 0]]}, "no row is nearest to row 1"),
        ({"n_init": 0}, "n_init"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        ct.mixture(two_gaussians(), 2, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_samples_follow_the_model(kind):
    result = ct.mixture(penguins(), 2, covariance=kind, seed=0)
    drawn = result.sample(20_000, seed=0)
    assert drawn.equals(result.sample(20_000, seed=0))
    offsets = result.means - result.weights @ result.means
    total = np.average(
        result.covariances + offsets[:, None] * offsets[..., None], 0, result.weights
    )
    units = np.sqrt(np.outer(*[total.diagonal()] * 2))
    assert_allclose(drawn.select_dtypes("number").cov() / units, total / units, atol=0.04)
    expected = result.weights @ result.shares["island"]["Dream"]
    assert (drawn["island"] == "Dream").mean() == pytest.approx(expected, abs=0.02)


def test_outliers_have_the_lowest_density():
    result = ct.mixture(two_gaussians(), 2, seed=0)
    rows = [[0, 0], [10, 0], [1e6, 0], [1e300, -1e300]]
    assert (np.diff(result.log_density(rows)) < 0).all()
    assert_allclose(result.predict_proba(rows).sum(axis=1), 1)


@pytest.mark.parametrize("columns", [None, ["petal_width", "sepal_length"]])
def test_ellipses_hold_most_of_their_rows(columns):
    result = ct.mixture(iris(), 3, covariance="full", scale="range", seed=0)
    ax = result.plot(iris(), columns)
    assert len(ax.patches) == 3
    for ellipse, line in zip(ax.patches, ax.lines, strict=False):
        on_circle = ellipse.get_patch_transform().inverted().transform(line.get_xydata())
        assert 0.5 < np.median(np.linalg.norm(on_circle, axis=1)) / 0.48 < 1.5
    plt.close(ax.figure)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_choose_k_shows_bic(gaps):
    X = blobs(300, 3, 3, 6, dtype="f")
    X[np.random.default_rng(0).random(X.shape) < gaps] = np.nan
    choice = ct.choose_k(X, range(1, 6), method=ct.mixture, seed=0)
    assert choice.bics.tolist() == [ct.mixture(X, k, seed=0).bic for k in range(1, 6)]
    assert choice.best_bic == 3
    assert "BIC" in repr(choice)
    ax = choice.plot()
    assert ax.texts[0].get_text() == "BIC: lowest at k = 3"
    plt.close(ax.figure)


@each_covariance
def test_dates_beside_numbers_need_no_scale(kind):
    X = two_gaussians()
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(X[:, 0], "D")
    frame = pd.DataFrame({"day": days, "x": X[:, 1], "y": X[:, 0] + X[::-1, 1]})
    result = ct.mixture(frame, 2, covariance=kind, seed=0)
    assert same_partition(result.labels, HALVES)
    assert result == ct.mixture(frame, 2, covariance=kind, scale="zscore", seed=0)
    assert_array_equal(result.predict(frame), result.labels)
    spread = ct.dask.mixture(dd.from_pandas(frame, npartitions=2), 2, covariance=kind, seed=0)
    assert same_partition(spread.predict(frame), HALVES)


def test_copies_and_weights_do_not_make_auto_take_a_singular_covariance():
    truth = np.arange(30) % 3
    X = np.random.default_rng(1).normal(size=(30, 50)) + 20 * np.eye(3, 50)[truth]
    weighted = ct.mixture(X, 3, sample_weight=np.full(30, 4), seed=0)
    copied = ct.mixture(np.tile(X, (4, 1)), 3, seed=0)
    for result in weighted, copied:
        assert result.covariance in ("spherical", "diag")
        assert ct.compare(result.labels[:30], truth).adjusted_rand == 1
