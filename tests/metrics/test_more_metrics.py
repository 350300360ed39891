"""Minkowski, Canberra, Bray-Curtis, Jensen-Shannon, Mahalanobis and packed bits."""

import io
import pickle
from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial import distance
from support import assert_same_on_any_threads, blobs, same_partition

import coterie as ct

POWERS = [ct.Minkowski(p) for p in (0.5, 1.5, 3, 6, 70)]
NAMED = ["canberra", "braycurtis", "jensenshannon"]
TERMWISE = [*POWERS, *NAMED]
ALL = [*POWERS[:3], *NAMED, "mahalanobis", ct.Bits()]


def rows_for(metric, n, d, dtype=float):
    """With zeros, a repeated row, and where they are allowed negative values in some rows."""
    X = blobs(n, d, 3) * (np.random.default_rng(d).random((n, d)) < 0.8)
    X[:, 0] += 0.1 * np.arange(1, n + 1) / n
    X[-1] = X[0]
    if isinstance(metric, ct.Bits):
        return np.packbits(np.repeat(X, 5, axis=1) > np.tile(np.arange(-4, 6, 2), d), axis=1)
    if metric == "jensenshannon":
        return np.abs(X).astype(dtype)
    X[1 : n // 2] = np.abs(X[1 : n // 2])
    return X.astype(dtype)


def scipy_pdist(X, metric):
    if isinstance(metric, ct.Bits):
        return distance.pdist(np.unpackbits(X, axis=1), "hamming")
    if isinstance(metric, ct.Minkowski):
        return distance.pdist(X.astype(float), "minkowski", p=metric.p)
    return np.nan_to_num(distance.pdist(X.astype(float), metric))  # where rounding goes below 0


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", TERMWISE, ids=str)
@pytest.mark.parametrize(("n", "d"), [(2, 3), (9, 1), (67, 17), (110, 4), (23, 602)])
def test_agrees_with_scipy_and_gives_the_same_bits_from_any_side(isa, dtype, metric, n, d):
    X = rows_for(metric, n, d, dtype)
    condensed = ct.pdist(X, metric=metric)
    assert condensed.dtype == dtype
    assert_allclose(condensed, scipy_pdist(X, metric), 2e-5 if dtype == np.float32 else 1e-11)
    square = ct.cdist(X, metric=metric)
    assert_array_equal(square, distance.squareform(condensed))
    for some in slice(1), slice(1, 8), slice(None, None, 3):
        assert_array_equal(ct.cdist(X[some], X, metric=metric), square[some])
        assert_array_equal(ct.cdist(X, X[some], metric=metric), square[:, some])


@pytest.mark.parametrize("metric", ALL, ids=str)
def test_same_on_any_threads(metric):
    X = rows_for(metric, 500, 12)
    assert_same_on_any_threads(lambda threads: ct.pdist(X, metric=metric, threads=threads))


@pytest.mark.parametrize("metric", ALL, ids=str)
def test_every_method_sees_scipys_distances(metric):
    X = rows_for(metric, 400, 5)
    D, given = scipy_pdist(X, metric), {"metric": "precomputed"}
    medoids = ct.kmedoids(X, 3, metric=metric, method="pam")
    assert medoids.cost == pytest.approx(ct.kmedoids(D, 3, method="pam", **given).cost)
    labels = medoids.labels
    assert ct.silhouette(X, medoids).mean == pytest.approx(ct.silhouette(D, labels, **given).mean)
    assert ct.evaluate(X, medoids).dunn == pytest.approx(ct.evaluate(D, labels, **given).dunn)
    nearest = np.sort(distance.squareform(D))[:, 1:4]
    assert_allclose(ct.neighbors(X, 3, metric=metric).distances, nearest)
    tree = ct.agglomerative(X, "single", metric=metric)
    assert_allclose(tree.linkage[:, 2], hierarchy.single(D)[:, 2])
    eps = np.quantile(D, 0.03) * 1.0001
    dense = ct.dbscan(X, eps, 5, metric=metric)
    assert_array_equal(dense.is_core, ct.dbscan(D, eps, 5, **given).is_core)
    assert_array_equal(dense.predict(X)[dense.is_core], dense.labels[dense.is_core])

    medoids.save(file := io.BytesIO())
    file.seek(0)
    for result in medoids, ct.load(file), pickle.loads(pickle.dumps(medoids)):
        assert result == medoids
        assert_array_equal(result.predict(X), labels)
        assert result.predict(X[7:8]) == labels[7]


@pytest.mark.parametrize("metric", ALL, ids=str)
def test_adapters(metric):
    import dask.array as da

    import coterie.dask
    from coterie.sklearn import KMedoids

    X = rows_for(metric, 120, 5)
    estimator = KMedoids(3, metric, method="pam").fit(X)
    local = ct.kmedoids(X, 3, metric=metric, method="pam")
    assert estimator.result_.schema.metric == local.schema.metric
    assert_array_equal(estimator.predict(X), estimator.labels_)
    blocks = da.from_array(X, chunks=(50, -1))
    score = coterie.dask.silhouette(blocks, local.labels, metric=metric).mean
    assert score == pytest.approx(ct.silhouette(X, local).mean)
    spread = coterie.dask.kmedoids(blocks, 3, metric=metric, seed=0)
    assert_array_equal(spread.predict(X), spread.labels.compute())


def test_minkowski_takes_the_known_metrics_paths():
    X = blobs(40, 3, 2)
    for p, name in (1, "manhattan"), (2, "euclidean"), (np.inf, "chebyshev"):
        assert_array_equal(ct.pdist(X, metric=ct.Minkowski(p)), ct.pdist(X, metric=name))
    assert ct.kmeans(X, 2, metric=ct.Minkowski(2), seed=0) == ct.kmeans(X, 2, seed=0)


@pytest.mark.parametrize("p", [0, -1, np.nan, -np.inf, "3", None])
def test_minkowski_refuses_a_wrong_power(p):
    with pytest.raises((TypeError, ValueError), match="p must be"):
        ct.Minkowski(p)


@pytest.mark.parametrize(("dtype", "unit"), [(np.float64, 1e200), (np.float32, 1e30)])
def test_minkowski_neither_overflows_nor_underflows(isa, dtype, unit):
    X = np.array([[0, 0, 0], [3, 4, 5]])
    for size in unit, 1 / unit:
        scaled = (X * size).astype(dtype)
        assert_allclose(ct.pdist(scaled, metric=ct.Minkowski(3)), 6 * size, 1e-6)
        for p in 1000.5, 1e300:
            assert ct.pdist(scaled, metric=ct.Minkowski(p)) == scaled[1, 2]
    with pytest.raises(ValueError, match="raise p"):
        ct.pdist(X.astype(dtype), metric=ct.Minkowski(0.001))


@pytest.mark.parametrize("metric", POWERS, ids=str)
def test_minkowski_along_one_axis_is_the_exact_difference(isa, metric):
    X = 1.7e9 + np.arange(200)[:, np.newaxis] * [0, 1, 0]
    assert_array_equal(ct.cdist(X[:1], X, metric=metric)[0], np.arange(200))


def test_canberra_with_extreme_values_in_some_rows(isa):
    X = rows_for("canberra", 30, 9)
    plain = ct.cdist(X[6:], metric="canberra")
    X[:2] *= 1e-310
    X[2:4] *= 1e-90
    X[4:6] *= 1e200
    assert_allclose(ct.pdist(X, metric="canberra"), distance.pdist(X, "canberra"), 1e-14)
    assert_array_equal(ct.cdist(X, metric="canberra")[6:, 6:], plain)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rows_of_zeros(isa, dtype):
    X = np.array([[0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0.1, 0, 0.3, 0, 7]], dtype)
    for rows in X, -X:
        assert ct.pdist(rows, metric="canberra").tolist() == [0, 3, 3]
        assert ct.pdist(rows, metric="braycurtis") == pytest.approx([0, 1, 1])
    with pytest.raises(ValueError, match="row 1 holds only zeros"):
        ct.pdist(X[::-1], metric="jensenshannon")


def test_bray_curtis_of_opposite_rows_is_an_error(isa):
    X = blobs(300, 3, 2)
    result = ct.kmedoids(X, 2, metric="braycurtis", seed=0)
    assert_array_equal(result.predict(X), result.labels)
    X[250] = -X[result.medoids[0]]
    calls = ct.pdist, ct.dbscan, lambda X, metric: result.predict(X)
    for call in *calls, lambda X, metric: result.predict(X[250:251]):
        with pytest.raises(ValueError, match=r"undefined between the row .* and its opposite"):
            call(X, metric="braycurtis")


def test_jensen_shannon_names_a_negative_value():
    frame = pd.DataFrame({"a": [1, np.nan, 2], "b": [1, 1, -1]})
    with pytest.raises(ValueError, match="row 2 is negative in column 'b'"):
        ct.pdist(frame, metric="jensenshannon", missing="drop")


@pytest.mark.parametrize("step", [2.0**-power for power in (2, 8, 13, 15, 25, 45)])
def test_jensen_shannon_keeps_the_digits_of_near_rows(isa, step):
    X = np.array([[0.25, 0.75], [0.25 + step, 0.75 - step]])
    with localcontext(prec=60):
        columns = [list(map(Decimal, column)) for column in X.T]
        exact = (sum(x * (2 * x / sum(c)).ln() for c in columns for x in c) / 2).sqrt()
    assert_allclose(ct.pdist(X, metric="jensenshannon"), float(exact), 1e-11)


@pytest.mark.parametrize(("n", "d"), [(5, 1), (50, 7), (700, 70)])
def test_mahalanobis_agrees_with_scipy(isa, n, d):
    X = blobs(n, d, 3) @ np.random.default_rng(0).normal(size=(d, d))
    assert_allclose(ct.pdist(X, metric="mahalanobis")[: n - 1], mahalanobis_from_first(X), 1e-6)
    found = ct.cdist(X[:2], X[2:], metric="mahalanobis")
    assert_allclose(found, distance.cdist(X[:2], X[2:], "mahalanobis"), 1e-6)


def mahalanobis_from_first(X):
    inverse = np.linalg.inv(np.atleast_2d(np.cov(X.T)))
    return distance.cdist(X[:1], X[1:], "mahalanobis", VI=inverse)[0]


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1.7e9), (np.float32, 1000)])
def test_mahalanobis_ignores_units_offsets_and_redundant_columns(dtype, offset):
    X = blobs(60, 3, 2)
    expected = distance.pdist(X, "mahalanobis")
    rounding = np.where(np.arange(60) % 2, 0.3, np.nextafter(dtype(0.3), dtype(1)))
    padded = np.column_stack([X + offset, X @ [1, 2, 3] + offset, np.ones(60), rounding])
    for rows in X * [1e-20, 1, 1e20], padded:
        found = ct.pdist(rows.astype(dtype), metric="mahalanobis")
        assert found.dtype == dtype
        assert_allclose(found, expected, atol=1e-4)


def test_mahalanobis_needs_more_rows_than_columns():
    with pytest.raises(ValueError, match="more rows than columns"):
        ct.pdist(blobs(5, 9, 2), metric="mahalanobis")
    assert not ct.pdist(np.ones((3, 9)), metric="mahalanobis").any()


def test_mahalanobis_weights_are_repeats():
    X, weights = blobs(40, 3, 3), np.arange(40) % 4
    X[0] = 1e100
    weighted = ct.kmedoids(X, 3, metric="mahalanobis", method="pam", sample_weight=weights)
    repeated = ct.kmedoids(X.repeat(weights, 0), 3, metric="mahalanobis", method="pam")
    assert weighted.cost == pytest.approx(repeated.cost)


def test_mahalanobis_takes_wards_linkage_and_dasks_cells():
    import dask.array as da

    import coterie.dask

    X = blobs(200, 3, 3)
    expected = hierarchy.ward(distance.pdist(X, "mahalanobis"))
    assert_allclose(ct.agglomerative(X, "ward", metric="mahalanobis").linkage, expected)
    spread = coterie.dask.dbscan(da.from_array(X, (70, -1)), 0.5, 4, metric="mahalanobis")
    assert same_partition(
        spread.labels.compute(), ct.dbscan(X, 0.5, 4, metric="mahalanobis").labels
    )


@pytest.mark.parametrize("n_bits", [1, 8, 61, 64, 200, 2500])
def test_bits_are_hamming_on_the_unpacked_rows(isa, n_bits):
    flags = np.random.default_rng(0).random((37, n_bits)) < 0.4
    packed, expected = np.packbits(flags, axis=1), distance.pdist(flags, "hamming")
    forms = packed.view(np.int8), np.asfortranarray(packed), packed.tolist(), pd.DataFrame(packed)
    for rows in packed, *forms:
        assert_array_equal(ct.pdist(rows, metric=ct.Bits(n_bits)), expected)


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        ([[1, 2], [3, 256]], ct.Bits(), "256 in column 1, row 1"),
        ([[0.5, 2], [3, 4]], ct.Bits(), "0.5 in column 0, row 0"),
        (np.eye(3, dtype=bool), ct.Bits(), "not flags"),
        (np.eye(3, dtype=np.uint8), ct.Bits(3), "takes 1 bytes a row, but X has 3"),
    ],
)
def test_bits_refuse_what_is_not_packed(X, metric, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ct.pdist(X, metric=metric)
