"""k-medoids on mixed tables, sets, places and functions."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from support import SHARED, blobs, needs_shared, table

import coterie as ct
from coterie._methods.medoids import search

PENGUIN_COLUMNS = [
    "island",
    "bill_length_mm",
    "bill_depth_mm",
    "flipper_length_mm",
    "body_mass_g",
    "sex",
]


def assert_like_its_matrix(X, k, metric, **options):
    result = ct.kmedoids(X, k, metric=metric, seed=0, **options)
    other = ct.kmedoids(ct.pdist(X, metric=metric), k, metric="precomputed", seed=0, **options)
    np.testing.assert_array_equal(result.medoids, other.medoids)
    np.testing.assert_array_equal(result.labels, other.labels)
    np.testing.assert_array_equal(result.predict(X), result.labels)
    assert result.cost == other.cost
    return result


@pytest.fixture(params=[0, search.MAX_MATRIX_BYTES], ids=["on demand", "kept"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(search, "MAX_MATRIX_BYTES", request.param)


@pytest.mark.parametrize("method", ["fasterpam", "pam", "clara"])
def test_nearly_empty_penguins_are_dropped(method):
    penguins = table("penguins.csv")[PENGUIN_COLUMNS]
    options = {"method": method, "sample_size": 100 if method == "clara" else None, "seed": 0}
    results = []
    for X in penguins, pl.from_pandas(penguins), pa.Table.from_pandas(penguins):
        with pytest.warns(UserWarning, match="2 rows"):
            result = ct.kmedoids(X, 3, metric="gower", **options)
        assert np.flatnonzero(result.labels < 0).tolist() == [3, 271]
        assert result.labels[result.medoids].tolist() == [0, 1, 2]
        np.testing.assert_array_equal(result.predict(X), result.labels)
        assert [result.predict(X[i : i + 1])[0] for i in range(9)] == result.labels[:9].tolist()
        results.append((result.medoids, result.labels, result.cost))
    np.testing.assert_equal(results[1:], results[:-1])


@needs_shared
@pytest.mark.filterwarnings("ignore:.*dropped")
@pytest.mark.parametrize("file", ["credit.csv", "penguins.csv"])
def test_a_file_as_each_library_reads_it(file):
    path, results = SHARED / "data" / file, []
    with_nulls = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
    for X in (
        pd.read_csv(path),
        pl.read_csv(path),
        pyarrow.csv.read_csv(path, None, None, with_nulls),
    ):
        result = ct.kmedoids(X, 4, metric="gower", seed=0)
        np.testing.assert_array_equal(result.predict(X), result.labels)
        results.append((result.medoids, result.labels, result.cost))
    np.testing.assert_equal(results[1:], results[:-1])


@pytest.mark.parametrize("holes", [False, True])
def test_gower(isa, either_way, holes):
    X = blobs(700, 4, 6)
    frame = pd.DataFrame(X).rename(columns=str).assign(sign=np.where(X[:, 0] > 0, "up", "down"))
    if holes:
        frame.iloc[::3, 1] = np.nan
    result = assert_like_its_matrix(frame, 8, ct.Gower(min_present=0))
    with pytest.warns(UserWarning, match="flat"):
        unseen = result.transform(frame[:50].assign(sign="flat"))
    assert (unseen >= result.transform(frame[:50])).all()


def test_jaccard(isa, either_way):
    flags = blobs(600, 20, 6, spread=1) > 0.5
    result = assert_like_its_matrix(flags, 6, "jaccard")
    sets = [set(np.flatnonzero(row).tolist()) for row in flags]
    np.testing.assert_array_equal(assert_like_its_matrix(sets, 6, "jaccard").labels, result.labels)


def test_places(isa, either_way):
    assert_like_its_matrix(np.add([10, 178], blobs(900, 2, 9)), 12, ct.Haversine())


def test_a_function(either_way):
    X = blobs(70, 2, 3)
    assert_like_its_matrix(X, 3, lambda a, b: abs(a[0] - b[0]) ** 0.5, method="pam")
    assert_like_its_matrix(X, 3, lambda a, b: abs(a[0] - b[0]), method="clara", sample_size=20)


@pytest.mark.parametrize("method", ["fasterpam", "pam"])
def test_a_function_may_raise_at_any_time(either_way, method):
    X = blobs(30, 2, 3)
    for n_calls in range(0, 430, 13):
        left = [1] * n_calls
        with pytest.raises(IndexError):
            ct.kmedoids(X, 3, metric=lambda a, b, c=left: c.pop() * abs(a - b).sum(), method=method)


def test_a_small_matrix_saves_asking_a_function_in_every_pass():
    calls = []
    ct.kmedoids(blobs(50, 2, 3), 3, metric=lambda a, b: calls.append(1) or abs(a - b).sum())
    assert 50 * 49 / 2 <= len(calls) <= 50 * 50 + 50 * 3


@pytest.mark.parametrize("method", ["fasterpam", "pam", "clara"])
def test_a_row_with_gaps_is_no_medoid(method):
    X = blobs(120, 6, 1)
    X[:3, 4:] = np.nan
    X[:3, :4] = np.median(X[3:, :4], axis=0)
    options = {"method": method, "seed": 0, "sample_size": 60 if method == "clara" else None}
    assert ct.kmedoids(X, 2, metric=ct.Gower(min_present=0), **options).medoids.min() < 3
    assert ct.kmedoids(X, 2, metric="gower", **options).medoids.min() >= 3


def test_rows_with_gaps_are_medoids_if_too_few_others_differ():
    X = [[0, 0, 0]] * 3 + [[5, 5, np.nan], [9, 9, np.nan]]
    assert ct.kmedoids(X, 3, metric="gower", seed=0).medoids[1:].tolist() == [3, 4]
