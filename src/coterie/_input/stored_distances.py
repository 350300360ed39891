"""Precomputed distances that are not a full square: a sparse graph, or rows for new points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.sorting import factorize
from .._core.types import Floats
from .matrix import read_distances, without_negative_rounding
from .sparse import Sparse, is_sparse, read_sparse

_BLOCK_VALUES = 1 << 18


def read_distance_graph(X: Any) -> Sparse:
    """A sparse square matrix of distances, made symmetric."""
    graph = _read_graph(X)
    if not 0 < len(graph) == graph.n_columns:
        raise ValueError(
            f'with metric="precomputed", a sparse X must be square and not empty; it is {X.shape}'
        )
    return _symmetrized(graph, _read_graph(X.T))


def _read_graph(X: Any, argument: str = "X") -> Sparse:
    if X.dtype.kind == "b":
        raise TypeError(
            f'with metric="precomputed", a sparse {argument} holds distances, not True and False'
        )
    graph = read_sparse(X, argument, keep_zeros=True)
    return _finite(graph.with_values(without_negative_rounding(graph.values)), argument)


def _finite(stored: Sparse, argument: str, first_row: int = 0) -> Sparse:
    """Refuse negative and NaN entries. Remove infinite ones, which mean the same as absent ones."""
    values = stored.values
    if not values.min(initial=0) >= 0:
        at = int((values >= 0).argmin())
        raise ValueError(
            f"entry ({first_row + stored.entry_rows()[at]}, {stored.columns[at]}) of {argument} is "
            f"{values[at]}; distances are numbers, and not negative"
        )
    return stored.where(values < np.inf)


def _symmetrized(graph: Sparse, transposed: Sparse) -> Sparse:
    """Make the graph symmetric. Its transpose must not contradict it."""
    n, rows = len(graph), graph.entry_rows()
    values, mirrored = graph.values, transposed.values
    same_counts = np.array_equal(graph.starts, transposed.starts)
    if not same_counts or (graph.columns != transposed.columns).any():
        # An entry that is stored in one direction only is copied to the other.
        places = [rows * n + graph.columns, transposed.entry_rows() * n + transposed.columns]
        at, merged = factorize(np.concatenate(places))
        own, other = at[: len(values)], at[len(values) :]
        values, mirrored = np.empty((2, len(merged)), values.dtype)
        values[other], mirrored[own] = transposed.values, graph.values
        values[own], mirrored[other] = graph.values, transposed.values
        rows, columns = np.divmod(merged, n)
        graph = Sparse.from_entries(rows, columns, values, (n, n))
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


def stored_blocks(X: Any, n: int, argument: str) -> Iterator[Sparse]:
    """Dense or sparse rows of distances to n others, a block of rows at a time."""
    rows = _read_graph(X, argument) if is_sparse(X) else read_distances(X)
    if rows.shape[1] != n:
        raise ValueError(
            f'with metric="precomputed", {argument} needs a column for each of the {n} rows that '
            f"it is compared with; it has {rows.shape[1]}"
        )
    if isinstance(rows, Sparse):
        yield rows
        return
    step = _BLOCK_VALUES // n + 1
    for first in range(0, max(len(rows), 1), step):
        yield every_entry(rows[first : first + step], argument, first)


def every_entry(distances: Floats, argument: str = "X", first_row: int = 0) -> Sparse:
    """Dense distances as a sparse matrix that stores every finite one, zeros included."""
    m, n = distances.shape
    stored = Sparse(distances.ravel(), np.tile(np.arange(n), m), n * np.arange(m + 1), n)
    return _finite(stored, argument, first_row)
