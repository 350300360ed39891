"""coterie.dask against the single-machine functions, on worker processes."""

import dataclasses
import functools
import os
import pickle
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from support import blobs, column, table

import coterie as ct
import coterie.dask as cd
from coterie import _native
from coterie._input import Options
from coterie.blockwise import kmeans_step
from coterie.dask import _dataset, _reading, _schema, _tasks

UNEVEN = (1, 0, 250, 149, 0, 200)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def quick_scheduler():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def client(cluster, quick_scheduler):
    with dask.config.set(scheduler=cluster):
        yield cluster


@pytest.fixture(params=["cluster", "default"])
def anywhere(request, quick_scheduler):
    is_cluster = request.param == "cluster"
    with dask.config.set(scheduler=request.getfixturevalue("cluster") if is_cluster else None):
        yield


def chunked(X, lengths=UNEVEN):
    return da.from_array(X, chunks=(lengths, *X.shape[1:]), asarray=False)


def framed(frame, lengths=UNEVEN):
    """Each partition has only its own categories."""
    ends = np.cumsum(lengths)
    parts = [frame.iloc[end - n : end].copy() for n, end in zip(lengths, ends, strict=True)]
    for part in parts:
        for name in part.select_dtypes("category"):
            if not part[name].cat.ordered:
                part[name] = part[name].cat.remove_unused_categories()
    meta = dd.utils.clear_known_categories(frame.iloc[:0])
    return dd.from_delayed(list(map(dask.delayed, parts)), meta=meta, verify_meta=False)


def customers(n=600):
    rng = np.random.default_rng(3)
    group = np.sort(rng.integers(4, size=n))
    frame = pd.DataFrame(
        {
            "age": 10 * group + 6 * rng.standard_normal(n),
            "since": np.datetime64("2020", "ns") + rng.integers(10**16, size=n).astype("m8[ns]"),
            "town": pd.Categorical(np.array(list("edcba"))[group + rng.integers(2, size=n)]),
            "plan": np.array(["free", "pro", "pool"])[rng.integers(3, size=n) * (group > 1)],
            "zone": group + rng.integers(3, size=n),
            "vip": rng.random(n) < 0.2 * group,
        }
    )
    frame.loc[rng.random(n) < 0.05, "age"] = np.nan
    frame.loc[:260, "plan"] = None
    return frame


def assert_like(lazy, local):
    """In every field."""
    assert isinstance(lazy, type(local))
    assert isinstance(lazy.labels, da.Array)
    found = lazy.compute()
    for field in dataclasses.fields(local):
        ours, theirs = getattr(found, field.name), getattr(local, field.name)
        if np.asarray(theirs).dtype.kind == "f":
            assert_allclose(ours, theirs, rtol=1e-7, atol=1e-9, err_msg=field.name)
        elif field.name not in ("schema", "_row_keys"):
            assert_array_equal(ours, theirs, err_msg=field.name)


def assert_same_error(local, lazy):
    with pytest.raises((ValueError, TypeError)) as expected:
        local()
    with pytest.raises(expected.type) as found:
        lazy()
    assert str(found.value) == str(expected.value)


# k-means


def test_kmeans_is_the_local_one(anywhere):
    X = blobs(600, 3, 5)
    result = cd.kmeans(chunked(X), 5, init=X[:5])
    assert_like(result, ct.kmeans(X, 5, init=X[:5]))
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(result.predict(chunked(X, (600,))), result.labels)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"tol": 0}, True),
        ({"tol": 1e-2}, True),
        ({"tol": 1e-2, "scale": "zscore"}, False),
        ({"max_iter": 2, "scale": "robust"}, True),
        ({"max_iter": 2, "scale": "robust"}, False),
        ({"tol": 1e-2, "metric": "cosine"}, True),
        ({"max_iter": 4, "scale": "range", "metric": "cosine"}, False),
    ],
    ids=str,
)
def test_kmeans_options(options, kept, monkeypatch):
    monkeypatch.setattr(_reading, "can_persist", lambda _: kept)
    X, weights = blobs(600, 4, 3, 1.0), np.random.default_rng(0).integers(4, size=600)
    X[0, 1] = X[300, 2] = np.nan
    X[77] = 0
    options = options | {"init": X[1:8], "missing": "drop"}
    lazy_weights = da.from_array(weights, 77) if kept else None
    result = cd.kmeans(chunked(X), 7, sample_weight=lazy_weights, **options)
    assert_like(result, ct.kmeans(X, 7, sample_weight=weights if kept else None, **options))


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1.7e9,
        lambda X: X * 1e-200,
        lambda X: X.astype("f"),
        lambda X: X[np.argsort(X[:, 0])],
        lambda X: (X * 100).astype(int) + 2**60,
        lambda X: X[:, 0],
    ],
    ids=["offset", "tiny", "float32", "sorted", "int64", "flat"],
)
def test_kmeans_of_awkward_numbers(change, monkeypatch):
    monkeypatch.setattr(_tasks, "FAN_IN", 2)
    X = change(blobs(600, 2, 4))
    result, local = cd.kmeans(chunked(X), 4, init=X[:4]), ct.kmeans(X, 4, init=X[:4])
    assert_array_equal(result.labels, local.labels)
    assert_array_equal(result.centers, local.centers)
    assert result.n_iter == local.n_iter


def test_unknown_chunks_and_split_columns(client):
    X = blobs(600, 4, 3)
    lazy, kept = da.from_array(X, (200, 3)), X[:, 0] > X[:, 0].mean()
    flags = da.from_array(kept, 200)
    result = cd.kmeans(lazy[flags], 3, init=X[kept][:3], sample_weight=abs(lazy[flags][:, 1]))
    assert_like(result, ct.kmeans(X[kept], 3, init=X[kept][:3], sample_weight=abs(X[kept, 1])))
    assert_array_equal(cd.predict(result, lazy[flags]).compute(), result.labels)


def test_frames_keep_their_names():
    frame = pd.DataFrame(blobs(600, 2, 3), columns=["x", "y"], index=np.arange(600) * 2)
    assert_like(cd.kmeans(framed(frame), 3, init=frame[:3]), ct.kmeans(frame, 3, init=frame[:3]))
    frame["id"] = [f"row {i}" for i in range(600)]
    options = {"init": frame[:3], "names": "id"}
    assert_like(cd.kmeans(framed(frame), 3, **options), ct.kmeans(frame, 3, **options))
    for labels in np.arange(600) % 3, ct.kmeans(frame, 3, **options):
        expected = ct.silhouette(frame, labels, names="id")
        assert_like(cd.silhouette(framed(frame), labels, names="id"), expected)


def test_sparse_blocks():
    X = np.maximum(blobs(600, 8, 3), 0)
    lazy, sparse = chunked(X).map_blocks(scipy.sparse.csr_array), scipy.sparse.csr_array(X)
    result = cd.kmeans(lazy, 3, metric="cosine", seed=0)
    assert_like(cd.kmeans(lazy, 3, init=X[:3]), ct.kmeans(sparse, 3, init=X[:3]))
    assert_like(cd.silhouette(lazy, result), ct.silhouette(sparse, result.compute()))


@pytest.mark.parametrize("empty", ["farthest", "split"])
def test_empty_clusters_are_refilled(empty):
    X = blobs(600, 2, 4)
    options = {"init": np.vstack([X[:2], [[900, 0], [0, 900], X[0]]]), "empty": empty}
    assert_like(cd.kmeans(chunked(X), 5, **options), ct.kmeans(X, 5, **options))


def test_seeding_finds_every_group_in_any_chunks():
    grid = 10 * np.mgrid[:5, :5].reshape(2, -1).T
    X = np.repeat((grid[:, None] + [[1, 1], [1, -1], [-1, 1], [-1, -1]]).reshape(-1, 2), 6, 0)
    results = [cd.kmeans(chunked(X, lengths), 25, seed=1) for lengths in (UNEVEN, (600,))]
    assert results[0].cost == 1200
    assert_array_equal(results[0].centers, results[1].centers)


@pytest.mark.parametrize("method", ["kmeans", "kprototypes", "kmedoids"])
def test_rare_rows_are_found_and_too_few_are_counted(method):
    X = column([0] * 598 + [5, 9])
    options = {"sample_size": 4} if method == "kmedoids" else {"n_init": 2}
    fit = functools.partial(getattr(cd, method), chunked(X), seed=0)
    assert sorted(fit(3, **options).sizes) == [1, 1, 598]
    for k in 4, 700:
        with pytest.raises(ValueError, match="only 3 distinct rows"):
            fit(k)
    if method != "kmedoids":
        with pytest.raises(ValueError, match="only 3 distinct rows"):
            fit(4, init=column(range(4)))


def test_seeding_passes_over_rows_without_a_direction():
    X = np.zeros((600, 2))
    X[[7, 300, 599]] = [[1, 0], [0, 2], [-3, 0]]
    result = cd.kmeans(chunked(X), 3, metric="cosine", seed=0)
    assert sorted(result.centers.tolist()) == [[-1, 0], [0, 1], [1, 0]]


def test_the_step_can_be_driven_by_hand(isa):
    X, weights = blobs(600, 3, 4), np.arange(600) % 3
    for metric in "euclidean", "cosine":
        local, centers = ct.kmeans(X, 4, init=X[:4], metric=metric, sample_weight=weights), X[:4]
        for _ in range(local.n_iter):
            total = sum(
                kmeans_step(X[rows], centers, metric=metric, sample_weight=weights[rows])
                for rows in (slice(0), slice(100), slice(100, None))
            )
            centers = total.move(centers)
        assert_allclose(centers, local.centers)
        assert total.cost == pytest.approx(local.cost)
    with pytest.raises(ValueError, match="X has 3 columns where 2"):
        kmeans_step(X, X[:2, :2])


# Mixed tables


def test_kprototypes_is_the_local_one(client):
    frame = customers()
    options = {"init": frame.dropna()[::80][:4], "kinds": {"zone": "nominal"}}
    result, local = cd.kprototypes(framed(frame), 4, **options), ct.kprototypes(frame, 4, **options)
    assert_like(result, local)
    assert result.schema.coding.categories == local.schema.coding.categories


@pytest.mark.parametrize(
    "options",
    [{"max_iter": 1}, {"missing": "drop", "alpha": 0.9}, {"scale": "robust"}],
    ids=str,
)
def test_kprototypes_options(options):
    frame, weights = customers(), np.random.default_rng(1).random(600)
    options = options | {"init": frame.dropna().iloc[[0, 0, 90]], "sample_weight": weights}
    assert_like(cd.kprototypes(framed(frame), 3, **options), ct.kprototypes(frame, 3, **options))


def test_kprototypes_seeding_is_as_good():
    frame = customers()
    cost = cd.kprototypes(framed(frame), 4, seed=0).cost
    assert cost < 1.03 * ct.kprototypes(frame, 4, seed=0).cost


def test_warnings_are_of_the_whole_table(monkeypatch):
    frame = customers()[["age", "plan"]]
    with pytest.warns(UserWarning, match="dropped") as expected:
        ct.kprototypes(frame, 2, seed=0)
    with pytest.warns(UserWarning, match="dropped") as found:
        cd.kprototypes(framed(frame), 2, seed=0, max_iter=1)
    assert [str(w.message) for w in found] == [str(w.message) for w in expected]

    frame = frame.assign(plan=[f"p{i % 300}" for i in range(600)])  # unique in each partition
    cd.kprototypes(framed(frame), 2, seed=0, max_iter=1)
    frame = frame.assign(plan=[f"p{i}" for i in range(600)])
    with pytest.warns(UserWarning, match="'plan' differs in every row"):
        cd.kprototypes(framed(frame), 2, seed=0, max_iter=1)
    monkeypatch.setattr(_schema, "MAX_CATEGORIES", 400)
    with pytest.raises(ValueError, match="'plan' has over 400 categories"):
        cd.kprototypes(framed(frame), 2)


# Mixtures


@pytest.mark.parametrize("kind", ["auto", "full", "tied", "diag", "spherical"])
def test_mixture_is_the_local_one(kind):
    X = table("penguins.csv").drop(columns=["species", "year"])
    options = {"covariance": kind, "init": X.iloc[[0, 200, 300]], "max_iter": 4}
    local = ct.mixture(X, 3, sample_weight=np.arange(344) % 3, **options)
    weights = da.from_array(np.arange(344) % 3, 100)
    lazy = cd.mixture(dd.from_pandas(X, 3), 3, sample_weight=weights, **options)
    assert (lazy.covariance, lazy.n_iter) == (local.covariance, local.n_iter)
    assert lazy.bic == pytest.approx(local.bic, 1e-11)
    assert_allclose(lazy.covariances, local.covariances, 1e-9)
    assert_allclose(lazy.compute().certainty, local.certainty, 1e-9)
    assert_array_equal(lazy.labels.compute(), local.labels)
    assert_array_equal(lazy.predict(dd.from_pandas(X, 2)).compute(), local.labels)


@pytest.mark.parametrize("n", [300, 20_000])
def test_the_default_search_over_blocks(n):
    X = blobs(n, 2, 3, 10)
    X[-8:] += 300
    lazy = cd.mixture(da.from_array(X, (n // 3, 2)), 4, seed=0)
    local = ct.mixture(X, 4, seed=0)
    assert ct.compare(lazy.labels.compute(), local.labels).adjusted_rand > 0.999
    assert lazy.bic == pytest.approx(local.bic, 1e-5)


# k-medoids


def test_medoids_are_priced_on_all_rows(anywhere):
    X, weights = blobs(600, 3, 4), np.arange(600) % 3
    X[0] = np.nan
    options = {"metric": "manhattan", "missing": "drop", "sample_weight": weights}
    result = cd.kmedoids(chunked(X), 4, sample_size=100, n_init=3, seed=0, **options)
    priced = ct.kmedoids(X, 4, init=result.medoids, max_iter=0, **options)
    assert_array_equal(result.labels, priced.labels)
    assert_allclose(result.cluster_costs, priced.cluster_costs)
    assert result.cost < 1.1 * ct.kmedoids(X, 4, seed=0, **options).cost


@pytest.mark.parametrize("metric", ["gower", "hamming", "jaccard", lambda a, b: a[0] != b[0]])
def test_medoids_of_a_mixed_table(metric):
    frame = customers() if metric == "gower" else customers()[["town", "zone", "vip"]]
    options = {"metric": metric, "init": [590, 3, 300], "max_iter": 0 if callable(metric) else 9}
    result = cd.kmedoids(framed(frame), 3, n_init=1, **options)
    local = ct.kmedoids(frame, 3, **options)
    assert result.cost == pytest.approx(local.cost)
    assert_array_equal(result.labels, local.labels)


def test_an_undefined_distance_names_the_rows_of_the_whole():
    X = np.full((600, 2), np.nan)
    X[300, 0] = X[500, 1] = 1
    with pytest.warns(UserWarning, match="dropped"), pytest.raises(ValueError, match="300 and 500"):
        cd.kmedoids(chunked(X), 1, metric=ct.Gower(min_present=0))


# DBSCAN


def test_dbscan_is_the_local_one(anywhere):
    X = blobs(600, 2, 6)
    result, local = cd.dbscan(chunked(X), 0.5), ct.dbscan(X, 0.5)
    assert len(result.core_cells.cores) == 4
    assert_like(result, local)
    assert_array_equal(result.is_border, local.is_border)
    assert_array_equal(cd.predict(result, chunked(X + 0.2)), local.predict(X + 0.2))
    assert_array_equal(result.predict(X[:3] + 0.2), local.predict(X[:3] + 0.2))


@pytest.mark.parametrize(
    ("metric", "eps", "d"),
    [
        ("euclidean", 1, 2),
        ("euclidean", 100, 2),
        ("euclidean", 0.1, 3),
        ("sqeuclidean", 2, 3),
        ("manhattan", 2, 2),
        ("chebyshev", 1, 2),
        ("cosine", 0.004, 3),
        ("correlation", 0.004, 4),
        (ct.Haversine(), 120, 2),
    ],
)
def test_dbscan_on_a_lattice_full_of_ties(metric, eps, d):
    rng = np.random.default_rng(d)
    side = round(900 ** (1 / d))
    X, weights = rng.integers(side, size=(600, d)) - side / 2.0, rng.integers(4, size=600) / 2
    X[0] = np.nan
    options = {"metric": metric, "missing": "drop", "sample_weight": weights}
    lazy = chunked(X, (1, *[75] * 7, 74))
    assert_like(cd.dbscan(lazy, eps, 4, **options), ct.dbscan(X, eps, 4, **options))


def test_dbscan_builds_no_tree_to_predict_one_row(monkeypatch):
    X = np.random.default_rng(0).random((5000, 3))
    result = cd.dbscan(da.from_array(X, chunks=-1), 0.1)
    build, indexes = _native.NeighborIndex, []

    def recording(*arguments, **options):
        indexes.append(build(*arguments, **options))
        return indexes[-1]

    monkeypatch.setattr(_native, "NeighborIndex", recording)
    assert result.predict(X[:1]).tolist() == [0]
    assert [index.path for index in indexes] == ["tiles"]


def test_dbscan_exchanges_by_stages(monkeypatch):
    monkeypatch.setattr(_tasks, "FAN_OUT", 2)
    X = blobs(600, 2, 6)
    lazy, local = chunked(X, (1, *[75] * 7, 74)), ct.dbscan(X, 0.4)
    result = cd.dbscan(lazy, 0.4)
    assert_like(result, local)
    assert_array_equal(result.predict(lazy[:400] + 0.2), local.predict(X[:400] + 0.2))


def test_an_exchange_has_far_fewer_tasks_than_pairs(monkeypatch):
    monkeypatch.setattr(_tasks, "FAN_OUT", 4)
    senders = [_tasks.broadcast([(i, j) for j in range(61)]) for i in range(64)]
    received = _tasks.task(lambda *parts: parts, *_tasks.shuffle(senders, 61))
    assert len(received.dask) < 64 * 61 / 3
    assert _tasks.compute(received) == tuple([(i, j) for i in range(64)] for j in range(61))


def test_a_border_row_joins_no_clusters():
    X = column([0, 2, 4, 6, 15, 23, 25, 27, 29]) + 1.7e9
    assert cd.dbscan(da.from_array(X, 3), 9, 4).labels.compute().tolist() == [0] * 4 + [1] * 5


# Silhouette and prediction


@pytest.mark.parametrize("sample_size", [None, 40])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_silhouette_is_the_local_one(metric, sample_size, request):
    if sample_size is None:
        request.getfixturevalue("client")
    X, labels = blobs(600, 3, 4), np.sort(np.arange(600) % 5) * 3
    X += 1.7e9 * (metric == "sqeuclidean")
    X[0], X[9], labels[0], labels[400] = np.nan, 0 if metric == "cosine" else X[9], -1, 99
    options = {"metric": metric, "sample_size": sample_size, "seed": 2}
    options["sample_weight"] = np.arange(600) % 7 / 4 if sample_size or metric == "cosine" else None
    result = cd.silhouette(chunked(X), da.from_array(labels, 111), **options)
    assert_like(result, ct.silhouette(X, labels, **options))


def test_silhouette_borrows_from_a_result():
    frame = customers()
    result = cd.kprototypes(framed(frame.drop(columns="vip")), 3, seed=0, max_iter=2)
    assert_like(cd.silhouette(framed(frame), result), ct.silhouette(frame, result.compute()))
    lazy, options = framed(frame), {"metric": "gower"}
    assert_like(
        cd.silhouette(lazy, lazy.plan, **options), ct.silhouette(frame, frame.plan, **options)
    )


@pytest.mark.parametrize(
    "fit",
    [
        functools.partial(ct.kmeans, k=3, trim=0.1, scale="zscore"),
        functools.partial(ct.bisecting_kmeans, k=3, refine=False),
        functools.partial(ct.fuzzy_cmeans, k=3),
        functools.partial(ct.kmedoids, k=3),
        functools.partial(ct.kprototypes, k=3),
        functools.partial(ct.dbscan, eps=0.4),
        functools.partial(ct.mixture, k=3),
        functools.partial(ct.hdbscan),
        functools.partial(ct.leiden),
    ],
    ids=lambda fit: fit.func.__name__,
)
def test_any_local_result_predicts(fit, client):
    frame = pd.DataFrame(blobs(600, 2, 3), columns=["x", "y"])
    result = fit(frame[::2])
    assert_array_equal(
        cd.predict(result, framed(frame[["y", "x"]])).compute(), result.predict(frame)
    )


def test_the_clustering_of_a_graph_predicts():
    weights = np.exp(-ct.cdist(blobs(600, 2, 3)))
    result = ct.leiden(weights, metric="affinity", seed=0)
    assert_array_equal(cd.predict(result, chunked(weights)).compute(), result.predict(weights))


@pytest.mark.parametrize("method", ["kmeans", "kprototypes", "kmedoids", "dbscan"])
def test_lazy_results(method, tmp_path):
    X = blobs(600, 2, 3)
    X[5] = np.nan
    result = getattr(cd, method)(chunked(X), 1, missing="drop")
    scores = cd.silhouette(chunked(X), np.arange(600) % 2, missing="drop", sample_size=9)

    def refuse(*_, **__):
        raise AssertionError("computed")

    with dask.config.set(scheduler=refuse):
        shown = repr(result), repr(scores)
        assert "600 rows" in result._repr_html_()
    assert shown == ("Lazy" + repr(result.compute()), "Lazy" + repr(scores.compute()))
    assert result.profile(X)["size"][-1] == 600
    assert_array_equal(pickle.loads(pickle.dumps(result)).labels, result.labels)
    with pytest.raises(TypeError, match="predictor"):
        result.save(tmp_path / "fit.npz")
    result.predictor().save(tmp_path / "fit.npz")
    assert_array_equal(ct.load(tmp_path / "fit.npz").predict(X), result.labels)


# Errors


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_bad_values_in_one_block(bad, client):
    frame = pd.DataFrame(blobs(600, 2, 3), columns=["x", "in row 5"])
    fit, weights = ct.kmeans(frame, 2), np.ones(600)
    weights[444] = bad
    assert_same_error(
        lambda: ct.kmeans(frame, 2, sample_weight=weights),
        lambda: cd.kmeans(framed(frame), 2, sample_weight=weights),
    )
    frame.iloc[[333, 555], 1] = bad
    X = frame.to_numpy()
    assert_same_error(lambda: ct.kmeans(frame, 2), lambda: cd.kmeans(framed(frame), 2))
    assert_same_error(lambda: ct.dbscan(X, 1), lambda: cd.dbscan(chunked(X), 1))
    labels = np.arange(600) % 2
    assert_same_error(lambda: ct.silhouette(X, labels), lambda: cd.silhouette(chunked(X), labels))
    assert_same_error(lambda: fit.predict(X[:400]), cd.predict(fit, chunked(X)[:400]).compute)
    with pytest.raises(ValueError, match="row 82 of partition 3"):
        cd.predict(fit, framed(frame[:400], UNEVEN[:4])).compute()


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (np.empty((0, 2)), {}),
        (np.full((4, 2), np.nan), {"missing": "drop"}),
        (np.ones((4, 2, 2)), {}),
        (np.arange(8.0).reshape(4, 2) * 1e200, {}),
        (np.array([["a"], ["b"], ["c"], ["d"]]), {}),
        (np.eye(4), {"sample_weight": np.zeros(4)}),
        (np.eye(4), {"sample_weight": np.ones(3)}),
        (np.eye(4), {"init": np.eye(4)}),
        (np.eye(4), {"scale": "unit"}),
        (np.eye(4), {"metric": "chebyshev"}),
    ],
)
def test_bad_input_fails_as_on_one_machine(X, options):
    lazy = da.from_array(X, 3)
    assert_same_error(lambda: ct.kmeans(X, 2, **options), lambda: cd.kmeans(lazy, 2, **options))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: cd.kmeans(X.compute(), 2), "must be a Dask array"),
        (lambda X: cd.kmeans(X, 2, metric="manhattan"), "medians cannot be added"),
        (lambda X: cd.kmedoids(X, 2, metric="precomputed"), "the rows themselves"),
        (lambda X: cd.dbscan(X), "needs eps"),
        (lambda X: cd.dbscan(X, 1, metric="gower"), "no coordinates"),
        (lambda X: cd.silhouette(X, [0] * 4), "takes at least 2"),
        (lambda X: cd.predict(ct.agglomerative(np.eye(4)).cut(k=2), X), "can predict"),
        (lambda X: cd.predict(ct.kmeans(np.eye(3), 2), X), "4 columns where 3"),
    ],
)
def test_what_is_not_offered(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(da.eye(4, 2))


@pytest.mark.parametrize(
    "call",
    [
        lambda X, lazy: ct.kmeans(lazy, 2),
        lambda X, lazy: ct.kprototypes(dd.from_dask_array(lazy), 2),
        lambda X, lazy: ct.pdist(lazy),
        lambda X, lazy: ct.cdist(X, lazy),
        lambda X, lazy: ct.standardize(lazy),
        lambda X, lazy: ct.agglomerative(lazy, "single", metric="precomputed"),
        lambda X, lazy: ct.kmeans(X, 2).predict(lazy),
        lambda X, lazy: ct.kmeans(X, 2).plot(lazy),
        lambda X, lazy: ct.kmeans(X, 2).profile(lazy),
        lambda X, lazy: ct.kmeans(X, 2, init=lazy[:2]),
        lambda X, lazy: ct.kmedoids(X, 2, init=da.arange(2)),
        lambda X, lazy: ct.dbscan(X, 1, sample_weight=lazy[:, 0]),
        lambda X, lazy: ct.dbscan(X, 1, names=lazy[:, 0]),
        lambda X, lazy: ct.silhouette(X, lazy[:, 0]),
        lambda X, lazy: ct.silhouette(X, cd.kmeans(lazy, 2)),
        lambda X, lazy: ct.compare(dd.from_dask_array(lazy)[0], X[:, 0]),
        lambda X, lazy: ct.choose_k(lazy),
        lambda X, lazy: ct.hopkins(lazy),
    ],
)
def test_single_machine_functions_point_here(call):
    with pytest.raises(TypeError, match=r"coterie\.dask"):
        call(np.eye(4), da.eye(4, 2))


def test_arrays_that_have_travelled_are_aligned():
    odd = np.zeros(33, np.uint8)[1:].view(float).reshape(2, 2)
    block = _dataset.Block(None, odd, np.zeros(2, bool), None, (0, 0), 0, 1)
    assert not odd.flags.aligned

    def check(block, pair, other):
        return [array.flags.aligned for array in (block.rows, pair[0][0], other)]

    inputs = _tasks.broadcast(block), _tasks.broadcast(([odd], 1))
    assert _tasks.compute(_tasks.task(check, *inputs, other=odd)) == [True] * 3
    assert block.rows is odd


def test_tasks_leave_their_blocks_alone():
    X = blobs(600, 50, 3)
    dataset = _reading.read(chunked(X, (600,)), Options("cosine"))
    block = dataset.blocks[0].compute()
    before = dict(vars(block))
    block.cache.append("bounds")
    assert vars(block) == before
    assert not pickle.loads(pickle.dumps(block)).cache
    assert 2 * X.nbytes < dask.sizeof.sizeof(block) < 2.2 * X.nbytes


@pytest.mark.parametrize("method", ["kmeans", "dbscan", "silhouette"])
def test_results_are_dask_collections(method, anywhere):
    X = blobs(600, 2, 3)
    result = getattr(cd, method)(chunked(X), np.arange(600) % 2 if method == "silhouette" else 2)
    (kept,), (local, total) = dask.persist(result), dask.compute(result, chunked(X).sum())
    assert type(local) is type(result).__bases__[1]
    assert total == pytest.approx(X.sum())
    assert type(kept) is type(result)
    assert len(kept.labels.dask.layers) == 1 < len(result.labels.dask.layers)
    assert kept.compute() == local
    assert_array_equal(local.labels, result.labels.compute())


@pytest.mark.parametrize("scale", ["zscore", "range", "robust"])
@pytest.mark.parametrize("kind", ["plain", "weighted", "times"])
def test_blocks_do_not_change_a_scale(scale, kind):
    rng = np.random.default_rng(5)
    X = (
        rng.integers(10**16, size=(20_001, 5)) + 2**60
        if kind == "times"
        else rng.random((20_001, 5))
    )
    options = {"scale": scale, "init": X[1:3], "max_iter": 1, "missing": "drop"}
    if kind == "weighted":
        X[3::7, 0], options["sample_weight"] = np.nan, rng.integers(4, size=len(X)) / 10
    lazy = chunked(X, (1, 0, 12_000, 333, 7667))
    assert cd.kmeans(lazy, 2, **options).schema == ct.kmeans(X, 2, **options).schema


def test_blocks_do_not_change_the_ties_of_dbscan():
    X = np.random.default_rng(5).integers(0, 60, (3000, 2))
    lazy = cd.dbscan(da.from_array(X, (333, 2)), 0.07, 5, scale="zscore")
    assert_array_equal(lazy.labels, ct.dbscan(X, 0.07, 5, scale="zscore").labels)


def test_a_column_of_weights():
    frame = pd.DataFrame(blobs(600, 2, 3), columns=["x", "y"]).assign(w=np.arange(600) % 3)
    options = {"init": frame[:3], "sample_weight": "w"}
    result, local = cd.kmeans(framed(frame), 3, **options), ct.kmeans(frame, 3, **options)
    assert_like(result, local)
    scores = cd.silhouette(framed(frame), result, sample_weight="w")
    assert_like(scores, ct.silhouette(frame, local, sample_weight=frame.w))


def test_the_blocks_stay_on_the_workers_of_a_client_that_is_not_the_default(client):
    blocks = _reading.read(chunked(blobs(600, 3, 4)), Options()).blocks
    assert len(client.futures_of(blocks)) == len(blocks) == 4


def test_a_worker_may_die_in_mid_fit(client):
    X, doomed = blobs(600, 3, 4, 1.0), []

    def end_a_worker(report):
        if report.stage == "iterating" and report.done == 3:
            held = client.has_what()
            doomed.append(max(held, key=lambda worker: len(held[worker])))
            assert held[doomed[0]]
            workers = client.cluster.workers.values()
            nanny = next(w for w in workers if w.worker_address == doomed[0])
            nanny.close_gracefully()  # no restart, in the midst of which the cluster cannot close
            os.kill(nanny.pid, signal.SIGKILL)

    result = cd.kmeans(chunked(X), 6, init=X[:6], progress=end_a_worker)
    assert doomed[0] not in client.nthreads()
    assert_like(result, ct.kmeans(X, 6, init=X[:6]))


@pytest.mark.parametrize("empty", [slice(4), slice(4, 8)])
@pytest.mark.parametrize("scale", ["zscore", "robust"])
def test_dates_as_text_that_one_partition_lacks(empty, scale):
    days = [f"2024-01-{day:02}" for day in (1, 2, 3, 5, 20, 21, 22, 25)]
    X = pd.DataFrame({"joined": days, "left": days, "x": [0.0, 1, 0, 1, 5, 6, 5, 6]})
    X.iloc[empty, 1] = None
    options = {"scale": scale, "init": X.iloc[[0, 7]]}
    ours, local = cd.kprototypes(framed(X, (4, 4)), 2, **options), ct.kprototypes(X, 2, **options)
    assert ours.schema.times == local.schema.times
    assert_allclose(ours.prototypes, local.prototypes)
