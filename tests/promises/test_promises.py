"""What holds for every function in methods.py.

Each is exact, repeatable and right by default, gives whole results, and never guesses. That it is a
good guest, in linear memory, is in test_process.py.
"""

import copy
import dataclasses
import inspect
import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from awkward import FORMS, may_refuse
from matplotlib import pyplot
from methods import CLUSTERINGS, METHODS, TREES, Method, each, numbers, predicts_its_labels, without
from support import blobs, column, same_partition

import coterie as ct
from coterie._native import INSTRUCTION_SETS

# On a grid, so that offsets and powers of two change no digit.
X = np.round(blobs(160, 3, 4) * 2**16) / 2**16
X.setflags(write=False)
COLUMNS, NAMES = ["a", "b", "c"], [f"row {i}" for i in range(len(X))]


@pytest.fixture(autouse=True)
def nothing_prints(capfd):
    yield
    pyplot.close("all")
    assert capfd.readouterr() == ("", "")


def unit_free(result):
    """What neither an offset nor a change of unit may alter."""
    if isinstance(result, ct.Tree):
        return [result.order, result.heights / result.heights.max(), result.coefficient]
    if hasattr(result, "ks"):
        return [result.silhouettes, result.strengths, result.elbow or 0]
    if hasattr(result, "dunn"):
        return [result.davies_bouldin, result.calinski_harabasz, result.matrix_correlation]
    if hasattr(result, "knee"):
        return [result.distances / result.knee]
    if isinstance(result, ct.Neighbors):
        return [result.indices, result.distances / result.distances.max()]
    if isinstance(result, ct.Pairs):
        return [result.rows, result.columns, result.distances / result.distances.max()]
    if isinstance(result, ct.Stability):
        return [result.labels, result.resamples, result.row_stability]
    if getattr(result, "reason", None):  # methods that tie number the same clusters differently
        return [pd.factorize(result.labels)[0]]
    if hasattr(result, "labels"):
        return [getattr(result, "widths", result.labels)]
    return [result / result.max() if np.ndim(result) else result]


def assert_alike(result, expected):
    for found, wanted in zip(unit_free(result), unit_free(expected), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-7)


def test_every_function_of_rows_is_held_to_the_promises():
    public = {name for name in ct.__all__ if inspect.isfunction(getattr(ct, name))}
    listed = {method.func.__name__ for method in METHODS.values()}
    assert public - listed == {"compare", "engine_info", "load", "standardize"}


@each()
def test_no_instruction_set_or_search_path_changes_the_answer(method, monkeypatch, force):
    expected = method(X)
    for isa, path in zip(itertools.cycle(INSTRUCTION_SETS), ["tiles", "components", "bytes"]):
        monkeypatch.setenv("COTERIE_ISA", isa)
        force(path)
        assert_alike(method(X), expected)


DEFAULT_CALLS = {m.func.__name__: Method(m.func) for m in (CLUSTERINGS | TREES).values()}


@each(DEFAULT_CALLS | {"cluster": Method(ct.cluster)})
@pytest.mark.parametrize("n", [30, 3000])
def test_a_call_without_options_finds_plain_groups(method, n):
    truth = np.arange(n) % 3
    rows = np.random.default_rng(0).normal(size=(n, 2)) + 15 * np.eye(3, 2)[truth]
    needed = {"seed": 0} if method.func is ct.cluster else {"seed": 0, "k": 3}
    result = method(rows, **{name: value for name, value in needed.items() if method.takes(name)})
    labels = (result.cut(k=3) if isinstance(result, ct.Tree) else result).labels
    kept = labels >= 0
    if n > 30 and method.func in (ct.optics, ct.leiden):  # by definition they part a large group
        assert ct.compare(labels[kept], truth[kept]).purity == 1
        assert kept.mean() > 0.4
    else:
        assert same_partition(labels[kept], truth[kept])
        assert kept.mean() > 0.8


@each(CLUSTERINGS, taking="k")
@pytest.mark.parametrize("k", [1, 2, 7])
def test_asking_for_k_clusters_gives_k(method, k):
    result = method(X, k=k)
    assert result.n_clusters == k
    np.testing.assert_array_equal(np.bincount(result.labels[result.labels >= 0]), result.sizes)
    assert result.sizes.all()


@each()
@pytest.mark.parametrize("scale", [None, "zscore", "range", "robust"])
def test_offsets_change_nothing(method, scale):
    expected = method(X, scale=scale)
    nanoseconds = (X * 2**16).astype(np.int64) + 1_700_000_000 * 10**9
    for moved in X + np.array([1.7e9, -4e7, 0]), nanoseconds, nanoseconds.view("M8[ns]"):
        result = method(moved, scale=scale)
        assert_alike(result, expected)
        if predicts_its_labels(result):
            np.testing.assert_array_equal(result.predict(moved[::7]), result.labels[::7])


@each()
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_units_change_nothing(method, dtype):
    rows = X.astype(dtype)
    plain, scaled = method(rows, scale=None), method(rows, scale="zscore")
    for power in (-100, -70, 70, 100) if dtype == np.float32 else (-900, -530, -250, 250, 900):
        assert_alike(method(np.ldexp(rows, power), scale="zscore"), scaled)
        if abs(power) < 300:
            assert_alike(method(np.ldexp(rows, power), scale=None), plain)
        else:
            with may_refuse():
                assert_alike(method(np.ldexp(rows, power), scale=None), plain)


@each(without(METHODS, "hopkins"))  # its random points depend on the width
def test_a_constant_column_adds_nothing(method):
    wider = np.column_stack([X, np.full(len(X), 0.1)])
    assert_alike(method(wider, scale="zscore"), method(X, scale="zscore"))


@each()
def test_every_form_gives_the_same_bits(method, tmp_path):
    np.save(tmp_path / "X.npy", X)
    forms = [form(X) for name, form in FORMS.items() if name not in ("csr", "coo")]
    expected = numbers(method(X))
    for given in [*forms, np.load(tmp_path / "X.npy", mmap_mode="r")]:
        np.testing.assert_equal(numbers(method(given)), expected)
        np.testing.assert_array_equal(given, X)


@each()
@pytest.mark.parametrize("dtype", [np.float64, np.float16])
def test_a_result_shares_nothing_with_its_input(method, dtype):
    rows = np.tile(X, 11).astype(dtype)  # wide enough for float16 to be used where it lies
    given = {"sample_weight": np.ones(len(X)), "names": np.arange(len(X))}
    given = {name: value for name, value in given.items() if method.takes(name)}
    result = method(rows, **given)
    before = pickle.dumps(result)
    for array in rows, *given.values():
        array += 1
    assert pickle.dumps(result) == before


WEIGHTED = {
    "means": lambda X, start, **options: ct.kmeans(X, 4, init=start, **options),
    "medians": lambda X, start, **options: ct.kmeans(
        X, 4, metric="manhattan", init=start, **options
    ),
    "directions": lambda X, start, **options: ct.kmeans(
        X, 4, metric="cosine", init=start, **options
    ),
    "trimmed": lambda X, start, **options: ct.kmeans(X, 4, init=start, trim=0.13, **options),
    "refilled": lambda X, start, **options: ct.kmeans(X, 4, init=start[[0, 0, 1, 1]], **options),
    "incremental": lambda X, start, **options: ct.kmeans(
        X, 4, init=start, update="incremental", **options
    ),
    "fuzzy": lambda X, start, **options: ct.fuzzy_cmeans(X, 4, init=start, **options),
    "pam": lambda X, start, **options: ct.kmedoids(X, 4, method="pam", **options),
    "kprototypes": lambda X, start, **options: ct.kprototypes(X, 4, init=start, **options),
    "dbscan": lambda X, start, **options: ct.dbscan(X, **options),
}


@each(WEIGHTED)
@pytest.mark.parametrize("scale", [None, "zscore", "range", "robust"])
def test_a_weight_is_a_repeated_row(method, scale):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        rows, weights = blobs(90, 3, 5, 2, seed), rng.integers(4, size=90)
        weighted = method(rows, rows[:4], sample_weight=weights, scale=scale)
        repeated = method(rows.repeat(weights, axis=0), rows[:4], scale=scale)
        np.testing.assert_array_equal(weighted.labels.repeat(weights), repeated.labels)
        np.testing.assert_array_equal(weighted.predict(rows), weighted.labels)
        for name in {"cost", "eps"} & {*dir(weighted)}:
            assert getattr(weighted, name) == pytest.approx(getattr(repeated, name))


@each(CLUSTERINGS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_prediction_ignores_its_batch(method, dtype):
    rows = X.round().astype(dtype)  # with ties
    result = method(rows, missing="drop")
    alone = [result.predict(row[np.newaxis])[0] for row in rows]
    np.testing.assert_array_equal(alone, result.labels)
    for stranger in 1e30, 1e-30, np.nan:
        batch = np.vstack([rows, np.full((1, 3), stranger, dtype)])
        np.testing.assert_array_equal(result.predict(batch)[:-1], result.labels)
    assert result.predict(rows[:0]).shape == (0,)
    assert result.predict(np.full((1, 3), np.nan)).tolist() == [-1]


@each(CLUSTERINGS | TREES)
@pytest.mark.parametrize("library", [pd, pl])
def test_names_and_dropped_rows_are_carried_through(method, library, tmp_path):
    holed, kept = X.copy(), np.arange(len(X)) % 50 > 0
    holed[~kept, 1] = np.nan
    columns = {"id": NAMES, **dict(zip(COLUMNS, holed.T, strict=True))}
    table = library.DataFrame(columns)
    fit = method(table, names="id", missing="drop", scale="robust")
    fit.save(tmp_path / "fit.npz")
    fit, whole = ct.load(tmp_path / "fit.npz"), method(X[kept], scale="robust")
    if isinstance(fit, ct.Tree):
        assert fit.cophenetic_correlation(table) == whole.cophenetic_correlation(X[kept])
        assert "'row 1'" in fit.to_newick()
        assert "'row 0'" not in fit.to_newick()
        fit, whole = fit.cut(k=4), whole.cut(k=4)
    else:
        np.testing.assert_array_equal(fit.predict(table), fit.labels)
    assert fit.names.tolist() == NAMES
    np.testing.assert_array_equal(fit.dropped, ~kept)
    np.testing.assert_array_equal(fit.labels[kept], whole.labels)
    assert (fit.labels[~kept] == -1).all()
    assert ct.silhouette(table, fit).mean == pytest.approx(ct.silhouette(X[kept], whole).mean)
    assert ct.evaluate(table, fit).sse == pytest.approx(ct.evaluate(X[kept], whole).sse)
    assert list(fit.profile(table)["size"])[:2] == whole.sizes[:2].tolist()
    assert fit.plot(table).has_data()


@each()
def test_a_column_of_names_takes_no_part(method):
    frame = pd.DataFrame(X, columns=COLUMNS).assign(id=NAMES)
    np.testing.assert_equal(numbers(method(frame, names="id")), numbers(method(X)))
    if method.func is ct.cdist:
        np.testing.assert_equal(method(frame, Y=frame[:9], names="id"), method(X, Y=X[:9]))


@each()
def test_a_bad_value_is_named(method):
    frame = pd.DataFrame(X, columns=COLUMNS, copy=True)
    frame.loc[17, "b"] = np.inf
    with pytest.raises(ValueError, match="column 'b', row 17"):
        method(frame)
    if method.func not in (ct.kprototypes, ct.mixture, ct.cluster):
        with pytest.raises(ValueError, match=r"column 'b', row 17.*missing="):
            method(frame.replace(np.inf, np.nan))
        with pytest.raises(ValueError, match="column 'b' holds text, such as 'x'"):
            method(frame.assign(b="x"))
    for empty in X[:0], X[:, :0], [], frame[:0]:
        with pytest.raises(ValueError, match=r"X is empty|X has no columns"):
            method(empty)


@each(taking="metric")
def test_distances_are_never_taken_for_points(method):
    square = ct.cdist(X[:30])
    if method.func in (ct.kmeans, ct.bisecting_kmeans, ct.choose_k):  # these take no distances
        assert_alike(method(X[:, 0]), method(X[:, :1]))
        return
    for unclear in square, square.astype(np.float32), square.tolist(), ct.pdist(X[:30]):
        with pytest.raises(ValueError, match=r'metric="precomputed".*metric="euclidean"'):
            method(unclear)
    assert_alike(method(pd.Series(X[:, 0])), method(X[:, :1]))
    assert_alike(method(X[:, 0], metric="euclidean"), method(X[:, :1]))


@each(CLUSTERINGS, taking="k")
def test_too_few_distinct_rows(method):
    rows = column([0, 0, -0.0, 5, 5, 5, 9])
    for k, given in (3, rows[:6]), (7, rows[:6]), (30, rows[:6].astype(np.float32)):
        with pytest.raises(ValueError, match="2 distinct rows"):
            method(given, k=k)
    if method.takes("sample_weight"):
        with pytest.raises(ValueError, match="2 distinct rows"):
            method(rows, k=3, sample_weight=rows[:, 0] < 9)


class Stop(Exception):
    pass


def stop(report):
    assert 0 <= report.done <= report.total
    raise Stop


@each()
def test_progress_is_reported_and_may_stop(method):
    reports = []
    np.testing.assert_equal(numbers(method(X, progress=reports.append)), numbers(method(X)))
    assert all(0 <= report.fraction <= 1 for report in reports)
    with pytest.raises(Stop):
        method(X, progress=stop)


@each(CLUSTERINGS | TREES)
def test_methods_of_results_report_progress(method):
    result = method(X)
    names = "predict predict_memberships transform update split add_center disperse merge refine"
    for name in {*names.split(), "cophenetic_correlation"} & {*dir(result)}:
        with pytest.raises(Stop):
            getattr(result, name)(X, threads=2, progress=stop)


@each(taking="seed")
def test_seeds(method):
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    first, second = (numbers(method(X, seed=np.random.default_rng(5))) for _ in range(2))
    np.testing.assert_equal(first, second)
    method(X, seed=None)
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002


@each(without(METHODS, "pdist", "cdist", "dbcv", "hopkins"))  # these give plain numbers
def test_results_are_frozen_and_can_be_copied(method):
    result = method(X)
    for twin in result, copy.deepcopy(result), pickle.loads(pickle.dumps(result)):
        np.testing.assert_equal(numbers(twin), numbers(result))
        assert len(repr(twin).splitlines()) < 25
        for name, value in vars(twin).items():
            assert name[0] == "_" or not (isinstance(value, np.ndarray) and value.flags.writeable)
            with pytest.raises(dataclasses.FrozenInstanceError):
                setattr(twin, name, value)


@each({name: CLUSTERINGS[name] for name in ("kmedoids", "pam", "dbscan")})
@pytest.mark.parametrize("form", [ct.pdist, ct.cdist])
def test_predict_takes_the_distances_of_the_fit(method, form):
    result = method(form(X), metric="precomputed")
    np.testing.assert_array_equal(result.predict(form(X)), result.labels)


@pytest.mark.parametrize("form", ["read-only", "csr"])
def test_multiples_of_a_row_are_one_direction(form):
    rows = FORMS[form](np.outer(np.arange(1, 40), [3, 1, 0, 7]))
    assert not ct.pdist(rows, metric="cosine").any()
    for function in ct.kmeans, ct.bisecting_kmeans, ct.kmedoids:
        with pytest.raises(ValueError, match="only 1 distinct row"):
            function(rows, 2, metric="cosine")
