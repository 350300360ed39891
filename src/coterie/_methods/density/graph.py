"""Precomputed distances in the forms that only DBSCAN takes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ... import _native
from ..._core.sorting import factorize
from ..._core.types import Flags, Indices
from ..._input import Data, Sparse, prepare
from ..._input.matrix import read_distances
from ..._input.rows import check_names, read_weights, split_names
from ..._input.sparse import is_sparse, read_sparse

BLOCK_VALUES = 1 << 18


def prepare_graph(X: Any, *, sample_weight: Any, names: Any, **options: Any) -> tuple[Data, Sparse]:
    """A sparse square matrix of distances, with each pair stored both ways."""
    graph = _read_graph(X)
    n = len(graph)
    if n == 0 or graph.n_columns != n:
        raise ValueError(
            f'with metric="precomputed", a sparse X must be square and not empty; it is {X.shape}'
        )
    weights, names = read_weights(sample_weight, n), split_names(None, names)[1]
    check_names(names, n)
    if weights is not None and not weights.any():
        raise ValueError("sample_weight is zero in every row")
    lone = prepare(np.zeros((1, 1)), metric="precomputed", **options)
    schema = replace(lone.schema, n_columns=n)
    data = Data(schema, lone.pool, n, np.zeros(n, bool), weights=weights, names=names)
    return data, _both_ways(graph, _read_graph(X.T))


def _read_graph(X: Any) -> Sparse:
    if X.dtype.kind == "b":
        raise TypeError('with metric="precomputed", a sparse X holds distances, not True and False')
    graph = read_sparse(X, "X", keep_zeros=True)
    values = graph.values
    if len(values) and not 0 <= values.min() <= values.max() < np.inf:
        at = int((np.isfinite(values) & (values >= 0)).argmin())
        raise _invalid(graph.entry_rows()[at], graph.columns[at], values[at])
    return graph


def _invalid(row: Any, column: Any, value: Any) -> ValueError:
    return ValueError(
        f"entry ({row}, {column}) of X is {value}; distances are finite and not negative"
    )


def _both_ways(graph: Sparse, flipped: Sparse) -> Sparse:
    """A pair that is stored one way, as in a triangle, has that distance the other way too."""
    n, rows = len(graph), graph.entry_rows()
    values, mirrored = graph.values, flipped.values
    if not np.array_equal(graph.starts, flipped.starts) or (graph.columns != flipped.columns).any():
        places = [rows * n + graph.columns, flipped.entry_rows() * n + flipped.columns]
        at, merged = factorize(np.concatenate(places))
        own, other = at[: len(values)], at[len(values) :]
        values, mirrored = np.empty((2, len(merged)), values.dtype)
        values[other], mirrored[own] = flipped.values, graph.values
        values[own], mirrored[other] = graph.values, flipped.values
        rows, columns = np.divmod(merged, n)
        graph = Sparse(values, columns, np.searchsorted(rows, np.arange(n + 1)), n)
    slack = 1e-4 * values.max(initial=0)
    faults = np.where(rows == graph.columns, values, np.abs(values - mirrored)) > slack
    if faults.any():
        at = faults.argmax()
        i, j = rows[at], graph.columns[at]
        rule = f"entry ({j}, {i}) is {mirrored[at]}" if i != j else "the diagonal must be zero"
        raise ValueError(f"X is not a distance matrix: entry ({i}, {j}) is {values[at]} but {rule}")
    if (values != mirrored).any():
        graph = replace(graph, values=np.minimum(values, mirrored))
    return graph


def nearest_core_columns(pool: _native.ThreadPool, X: Any, is_core: Flags, eps: float) -> Indices:
    """For rows of distances to the fitted rows, the nearest core one within eps, or -1."""
    rows = _read_graph(X) if is_sparse(X) else read_distances(X)
    if rows.shape[1] != len(is_core):
        raise ValueError(
            f'after a fit with metric="precomputed", X needs a column for each of the '
            f"{len(is_core)} fitted rows; it has {rows.shape[1]}"
        )
    nearest = np.empty(len(rows), np.intp)
    if isinstance(rows, Sparse):
        _native.graph_nearest_cores(pool, rows, eps, is_core, nearest)
        return nearest
    step = BLOCK_VALUES // len(is_core) + 1
    for first in range(0, len(rows), step):
        block = rows[first : first + step].astype(float)
        if not 0 <= block.min() <= block.max() < np.inf:
            row, column = np.argwhere(~(np.isfinite(block) & (block >= 0)))[0]
            raise _invalid(first + row, column, block[row, column])
        block[:, ~is_core] = np.inf
        nearest[first : first + step] = np.where(block.min(1) <= eps, block.argmin(1), -1)
    return nearest
