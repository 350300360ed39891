import threading

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from support import blobs

import coterie as ct

X = blobs(90, 2, 3, spread=30)


def means(k):
    return lambda rows: ct.kmeans(rows, k, refine=False, n_init=3, seed=0)


@pytest.mark.parametrize("fit", [means(5), lambda rows: ct.dbscan(rows, 0.8, 4)])
def test_against_the_definition(fit):
    fits = []

    def recorded(rows):
        fits.append((rows.index.to_numpy(), fit(rows).labels))
        return fits[-1][1]

    result = ct.stability(pd.DataFrame(X), recorded, n_resamples=12, seed=0, threads=1)
    (_, whole), *resamples = fits
    best = np.full((12, whole.max() + 1), np.nan)
    stayed, drawn = np.zeros(len(X)), np.zeros(len(X))
    for b, (rows, labels) in enumerate(resamples):
        assert 0.5 * len(X) < len(set(rows)) == len(rows) < 0.75 * len(X)
        drawn[rows] += 1
        stayed[rows[(whole[rows] < 0) & (labels < 0)]] += 1
        new = [set(rows[labels == j]) for j in range(labels.max() + 1)]
        for c in set(whole[rows]) - {-1}:
            old = set(rows[whole[rows] == c])
            similarities = [len(old & other) / len(old | other) for other in new]
            best[b, c] = max(similarities)
            stayed[list(old & new[np.argmax(similarities)])] += 1
    np.testing.assert_allclose(result.resamples, best)
    np.testing.assert_allclose(result.jaccard, np.nanmean(best, axis=0))
    np.testing.assert_allclose(result.row_stability, stayed / drawn)
    assert result.jaccard.min() < 1


def test_real_clusters_are_stable_and_slices_of_noise_are_not():
    real = ct.stability(X, means(3), n_resamples=20, seed=0)
    assert (real.jaccard == 1).all()
    assert (real.row_stability == 1).all()
    noise = np.random.default_rng(0).normal(size=(200, 8))
    slices = ct.stability(noise, means(6), n_resamples=20, seed=0)
    assert slices.jaccard.max() < 0.6
    assert "dissolved" in repr(slices)
    ax = slices.plot()
    np.testing.assert_allclose(ax.collections[1].get_offsets()[:, 0], slices.jaccard)
    plt.close(ax.figure)


def test_the_fit_gets_the_same_kind_of_table():
    expected, columns = (
        ct.stability(X, means(5), n_resamples=4, seed=0),
        {"x": X[:, 0], "y": X[:, 1]},
    )
    frames = pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns)
    for given in *frames, columns, X.tolist():

        def fit(rows, given=given):
            assert type(rows) is type(given)
            return means(5)(rows)

        assert ct.stability(given, fit, n_resamples=4, seed=0) == expected
    assert ct.stability(sparse.coo_array(X), means(3), n_resamples=4, seed=0).jaccard.min() == 1


def test_an_arrow_table_with_views_of_strings():
    """Polars hands its text to Arrow as these, from which Arrow cannot take rows."""
    columns = {"x": X[:, 0], "y": X[:, 1], "who": [f"row {i}" for i in range(len(X))]}
    given = pa.table(columns | {"who": pa.array(columns["who"], pa.string_view())})

    def fit(rows):
        assert rows["x"].to_pylist() == [X[int(who[4:]), 0] for who in rows["who"].to_pylist()]
        return means(5)(rows.drop_columns("who"))

    expected = ct.stability(X, means(5), n_resamples=4, seed=0)
    assert ct.stability(given, fit, n_resamples=4, seed=0) == expected


def test_distances_are_resampled_on_both_sides():
    def cut(rows, **options):
        return ct.agglomerative(rows, "average", **options).cut(6)

    def of_distances(distances):
        return cut(distances, metric="precomputed")

    expected = ct.stability(X, cut, n_resamples=4, seed=0)
    for given, fit, pairwise in [
        (ct.cdist(X), of_distances, None),
        (ct.pdist(X), of_distances, None),
        (pd.DataFrame(ct.cdist(X)), lambda square: of_distances(square).labels, True),
        (X, lambda rows: of_distances(ct.pdist(rows)), None),
    ]:
        assert ct.stability(given, fit, n_resamples=4, pairwise=pairwise, seed=0) == expected


def test_resamples_run_side_by_side_unless_they_share_an_estimator():
    meeting, threads = threading.Barrier(2), set()

    def together(rows):
        if len(rows) < len(X):
            meeting.wait(30)
        return means(3)(rows)

    ct.stability(X, together, n_resamples=4, threads=2)
    estimator = KMeans(3, n_init=1, random_state=0)

    def shared(rows):
        threads.add(threading.get_ident())
        return estimator.fit(rows)

    assert ct.stability(X, shared, n_resamples=6, threads=4, seed=0).jaccard.min() == 1
    assert len(threads - {threading.get_ident()}) == 1


def test_bad_calls():
    def fragile(rows):
        return np.arange(len(rows)) % 2 if len(rows) == len(X) else 1 / 0

    for rows, fit, message in [
        (X[:9], means(2), "9 rows.*too few"),
        (X, 3, "must be a function"),
        (X, fragile, "failed on resample 1,.*division by zero"),
        (X, lambda rows: [0, 1], "2 labels for 90 rows"),
        (X, lambda rows: [-1] * len(rows), "every row noise"),
        (X, ct.agglomerative, "cut it first"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            ct.stability(rows, fit, n_resamples=3)
