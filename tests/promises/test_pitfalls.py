"""Small inputs that trip other libraries, through each method and each face that they apply to.

A family's own tests have the inputs that concern it alone. Offsets, units, missing rows and too few
distinct rows are in test_promises.py; forks and Ctrl-C are in test_process.py.
"""

from functools import partial

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from methods import METHODS, each, numbers, without
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import squareform
from support import column, same_partition, table

import coterie as ct
import coterie.dask as cd
from coterie import sklearn as adapters


@pytest.fixture(autouse=True)
def quick_scheduler():
    with dask.config.set(scheduler="synchronous"):
        yield


def in_blocks(function):
    def call(X, *arguments, **options):
        return function(da.from_array(X, (len(X) // 3 + 1, -1)), *arguments, **options).compute()

    return call


# Each is called with X, k, and perhaps a start.
MEANS = {
    "kmeans": partial(ct.kmeans, seed=0),
    "incremental": partial(ct.kmeans, update="incremental", seed=0),
    "bisecting": partial(ct.bisecting_kmeans, seed=0),
    "kprototypes": partial(ct.kprototypes, alpha=1, scale=None, seed=0),
    "adapter": lambda X, k, **options: adapters.KMeans(k, random_state=0, **options).fit(X).result_,
    "dask": partial(in_blocks(cd.kmeans), seed=0),
    "dask-kprototypes": partial(in_blocks(cd.kprototypes), alpha=1, scale=None, seed=0),
}
OTHER_CENTERS = {
    "medians": partial(ct.kmeans, metric="manhattan", seed=0),
    "fuzzy": partial(ct.fuzzy_cmeans, seed=0),
    "kmedoids": partial(ct.kmedoids, seed=0),
}
DENSITY = {
    "dbscan": ct.dbscan,
    "matrix": lambda X, *rule: ct.dbscan(ct.pdist(X), *rule, metric="precomputed"),
    "adapter": lambda X, eps, least: adapters.DBSCAN(eps, min_samples=least).fit(X).result_,
    "dask": in_blocks(cd.dbscan),
}
# Each takes any metric, and gives numbers that depend on the distances.
ON_DISTANCES = {
    "kmedoids": lambda X, **options: ct.kmedoids(X, 1, **options).cost,
    "single": lambda X, **options: ct.agglomerative(X, "single", **options).heights,
    "average": lambda X, **options: ct.agglomerative(X, "average", **options).heights,
    "diana": lambda X, **options: ct.divisive(X, **options).heights,
    "dbscan": lambda X, **options: ct.dbscan(X, 0.55, 2, **options).labels,
    "k_distance": lambda X, **options: ct.k_distance(X, 2, **options).distances,
    "silhouette": lambda X, **options: ct.silhouette(X, [0, 0, 1], **options).widths,
    "evaluate": lambda X, **options: ct.evaluate(X, [0, 0, 1], **options).graph_separation,
    "choose_k": lambda X, **options: ct.choose_k(X, [1, 2], method=ct.kmedoids, **options).costs,
}


@each(without(MEANS, "incremental"))
def test_narrow_sums(method):
    X = np.tile(np.float32(1.1) * np.float32([0, 1, 10, 11]), 100_000)[:, np.newaxis]
    result = method(X, 2)
    assert_allclose(np.sort(np.ravel(result.centers)), [0.55, 11.55], 1e-6)
    assert_allclose([result.cost, ct.evaluate(X, result.labels, pairwise=False).sse], 121_000, 2e-6)
    assert_allclose(result.profile(X)[0][-1], 6.05, 1e-6)


@each()
def test_narrow_integers(method):
    X = np.random.default_rng(0).integers(256, size=(40, 2), dtype=np.uint8)
    np.testing.assert_equal(numbers(method(X)), numbers(method(X.astype(float))))


DAYS = pd.to_datetime([0, 1, 4], unit="D")
TRIPLES = {
    "cosine": ("cosine", [[3e-17, 4e-17], [6e-17, 8e-17], [4, -3]], [0, 1, 1]),
    "jaccard": ("jaccard", [[2, 0, 1, 0], [3, 1, 1, 0], [0, 0, 0, 1]], [1 / 3, 1, 1]),
    "sets": ("jaccard", [{0, 2}, {0, 1, 2}, {3}], [1 / 3, 1, 1]),
    "sparse": ("jaccard", sparse.csr_array([[2, 0, 1], [3, 1, 1], [0, 0, 0]]), [1 / 3, 1, 1]),
    "types": ("gower", pd.DataFrame({"a": [0, 1, 4], "c": list("xyx")}), [5 / 8, 1 / 2, 7 / 8]),
    "dates": ("gower", pd.DataFrame({"a": [0, 1, 4], "day": DAYS}), [1 / 4, 1, 3 / 4]),
    "range": ("gower", column([-4, -1, 0]), [3 / 4, 1, 1 / 4]),
    "offset": ("gower", 1.7e9 + column([0, 10, 40]), [1 / 4, 1, 3 / 4]),
    "missing": (ct.Gower(min_present=0), [[0, 0], [np.nan, 1], [4, 2]], [1 / 2, 1, 1 / 2]),
}


@each(ON_DISTANCES)
def test_every_method_sees_the_right_distances(method):
    for name, (metric, X, triple) in TRIPLES.items():
        expected = method(triple, metric="precomputed")
        assert_allclose(method(X, metric=metric), expected, atol=1e-15, err_msg=name)


@each(ON_DISTANCES)
def test_matrices_are_checked_up_to_rounding(method):
    square = squareform([0.5, 0.7, 0.9])
    rounded = np.triu(square) + np.tril(np.nextafter(square, 1), -1)
    assert_allclose(method(rounded, metric="precomputed"), method(square, metric="precomputed"))
    for invalid in [1, -3, 2], [1, np.nan, 2], [[0, 1, 9], [9, 0, 9], [1, 9, 0]]:
        with pytest.raises(ValueError, match=r"not a distance matrix: entry"):
            method(invalid, metric="precomputed")
    with pytest.raises(ValueError, match="missing"):
        method([[2, 0], [np.nan, 1], [1, 1]], metric="jaccard")


@each({name: METHODS[name] for name in ("pam", "clara", "dbscan", "average", "diana")})
def test_nearly_empty_rows_are_dropped(method):
    with pytest.warns(UserWarning, match="dropped 2 rows"):
        result = method(table("penguins.csv").drop(columns=["species", "year"]), metric="gower")
    assert np.flatnonzero(result.dropped).tolist() == [3, 271]


@each(MEANS | OTHER_CENTERS)
def test_an_outlier_neither_stops_nor_spoils_the_fit(method):
    assert sorted(method(column([*range(100), 1e6]), 3).sizes) == pytest.approx([1, 50, 50], abs=1)


@each(MEANS | OTHER_CENTERS)
def test_a_small_far_group(method):
    X = column([0, 1] * 999 + [1000] * 2)
    assert same_partition(method(X, 2), X[:, 0] > 1)


@each(without(MEANS, "bisecting"))
def test_an_empty_cluster(method):
    result = method(column([0, 1, 10, 11]), 3, init=column([0, 1, 100]))
    assert (result.sizes.all(), result.cost) == (True, 0.5)


@each(without(MEANS, "bisecting") | OTHER_CENTERS)
def test_a_grid_of_groups(method):
    """Bisecting keeps to its tree, so an early split through a group stays."""
    grid = 10 * np.mgrid[:5, :5].reshape(2, -1).T
    X = (grid[:, np.newaxis] + [[1, 1], [1, -1], [-1, 1], [-1, -1]]).reshape(-1, 2)
    assert same_partition(method(X, 25), np.arange(100) // 4)


@each(without(MEANS, "kprototypes", "dask-kprototypes"))
def test_unequal_lengths(method):
    X = np.repeat([[100.0, 0], [0, 1]], 40, axis=0)
    assert_allclose(method(X, 1, metric="cosine").centers, [[0.5**0.5] * 2])


@each(DENSITY)
def test_neighboring_cells_and_a_border_row(method):
    X = np.array([[0, 0, 0], [10.99, 10.99, 0.5], [12.01, 12.01, 0.5]])
    assert method(X, 1.7, 2).labels.tolist() == [-1, 0, 0]
    line = np.array([0, 2, 4, 6, 15, 23, 25, 27, 29])
    for values in line, line[::-1], np.roll(line, 4):
        assert same_partition(method(column(values), 9, 4), values > 10)


def test_noise_is_in_no_score():
    X, labels = column([-50, 0, 1, 10, 11, 60]), [-1, 0, 0, 1, 1, -1]
    found = [
        ct.evaluate(X, labels).silhouette,
        in_blocks(cd.silhouette)(X, labels).mean,
        *ct.choose_k(X, [2], method=lambda X, k: labels).silhouettes,
    ]
    assert_allclose(found, 359 / 399)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward", "centroid", "median"])
def test_tied_heights(linkage):
    X = column(range(4))
    for k in range(1, 5):
        assert len({*adapters.AgglomerativeClustering(k, linkage=linkage).fit_predict(X)}) == k


@pytest.mark.parametrize(
    "method",
    [
        ct.bisecting_kmeans,
        ct.fuzzy_cmeans,
        ct.kmedoids,
        ct.kprototypes,
        ct.agglomerative,
        ct.divisive,
    ],
)
@pytest.mark.filterwarnings("ignore:centres .* coincide")
def test_the_elbow_of_every_method(method):
    X = column((10 * np.arange(6)[:, np.newaxis] + [-1, -0.5, 0, 0.5, 1]).ravel())
    for last in 8, 15, 25:
        assert ct.choose_k(X, range(1, last + 1), method=method, seed=0).elbow == 6
    assert (
        ct.choose_k(np.random.default_rng(0).random((400, 5)), method=method, seed=0).elbow is None
    )
