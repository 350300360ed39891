"""Rows of float16 and int8 are searched where they lie, as the same values in float64."""

import tracemalloc

import numpy as np
import pytest
from support import blobs
from test_search_paths import DENSE_PATHS

import coterie as ct


def compact_rows(n, d, dtype):
    X = (blobs(n, d, 4, spread=1) * 20).clip(-128, 127).astype(dtype)
    X[3], X[9], X[10], X[20] = 0, 0, 7, X[21]
    if dtype == np.float16:
        X[30], X[31, :5] = X[30] * 1e-7, 65504  # below the normal range, and at its top
    return X


@pytest.mark.parametrize("dtype", [np.float16, np.int8])
@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "cosine", "correlation", "manhattan"]
)
def test_the_answers_are_those_of_float64(dtype, metric, isa, force):
    X = compact_rows(150, 43, dtype)
    wide = X.astype(float)
    for query in None, X[:1], X[:40], (wide[:99] + 0.1).astype(np.float32), wide[:3] * 1e-120:
        as_wide = None if query is None else query.astype(float)
        force("any")
        near = ct.neighbors(wide, 5, query=as_wide, metric=metric)
        radius = float(np.median(near.distances))
        pairs = ct.pairs_within(wide, radius, query=as_wide, metric=metric)
        for path in DENSE_PATHS:
            force(path)
            assert ct.neighbors(X, 5, query=query, metric=metric) == near
            assert ct.pairs_within(X, radius, query=query, metric=metric) == pairs


@pytest.mark.parametrize("dtype", [np.float16, np.int8])
@pytest.mark.parametrize("d", [43, 130])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"effort": "quick"},
        {"metric": "manhattan"},
        {"metric": "cosine"},
        {"init": "hierarchical", "trim": 0.1},
        {"init": "bisecting", "update": "incremental"},
        {"max_size": 30, "sample_weight": np.arange(300) % 3},
    ],
)
def test_kmeans_is_that_of_float64(dtype, d, options):
    X = compact_rows(300, d, dtype)
    expected = ct.kmeans(X.astype(float), 12, seed=0, **options)
    assert ct.kmeans(X, 12, seed=0, **options) == expected
    for batch in X, X[:1]:
        np.testing.assert_equal(expected.predict(batch), expected.predict(batch.astype(float)))


def test_kmeans_does_not_widen_the_table():
    X = compact_rows(2000, 256, np.float16)
    tracemalloc.start()
    ct.kmeans(X, 8, effort="quick", seed=0).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes


@pytest.mark.parametrize("d", [32, 1500, 4096, 4097])
def test_any_width(d):
    X = compact_rows(400 if d == 32 else 40, d, np.float16)
    for query in None, X[:1]:
        assert ct.neighbors(X, 3, query=query) == ct.neighbors(X.astype(float), 3, query=query)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_memory_map_is_not_widened(metric, tmp_path):
    np.save(tmp_path / "rows.npy", compact_rows(20_000, 64, np.float16))
    X = np.load(tmp_path / "rows.npy", mmap_mode="r")
    tracemalloc.start()
    found = ct.neighbors(X, 3, query=X[:20].astype(np.float32), metric=metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
    assert found == ct.neighbors(X.astype(float), 3, query=X[:20], metric=metric)


def test_a_missing_value_is_named():
    X = compact_rows(50, 32, np.float16)
    X[7, 2] = np.nan
    with pytest.raises(ValueError, match="row 7"):
        ct.neighbors(X, 3)
    assert (ct.neighbors(X, 3, missing="drop").indices[7] == -1).all()
