"""The exact search for all pairs of rows within a radius."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.checks import real_number
from .._core.display import count
from .._core.docs import parameters_as_in
from .._core.machine import fits_in_memory, require_memory
from .._core.result import Result
from .._core.types import Axes, Floats, Indices, Missing, ProgressOption, Scale
from .._input import Data, Metric, Options, Sparse
from .._plot.distances import draw_histograms
from .._storage import require, within
from .distance_graph import Edges
from .neighbors import neighbors, prepare_search

_BYTES_PER_PAIR = 56  # in the answer, and twice over while the pairs are sorted


class Pairs(Result):
    """The result of `pairs_within`, sorted by row and then by column.

    Attributes
    ----------
    rows : ndarray of int
        For each pair, the position of the query; without a query, of the earlier row of X.
    columns : ndarray of int
        The position of the other row in X.
    distances : ndarray of float
        As `cdist` gives them.
    radius : float
    n_rows : int
        The number of rows in X.
    n_queries : int or None
        The number of queries, if there were any.
    names : ndarray or None
        The names of the rows of X.
    """

    rows: Annotated[Indices, "pairs"]
    columns: Annotated[Indices, "pairs"]
    distances: Annotated[Floats, "pairs"]
    radius: float
    n_rows: int
    n_queries: int | None
    names: Annotated[NDArray[Any] | None, "*"]

    def graph(self) -> Any:
        """The distances as a SciPy CSR matrix with a row for each query, nearest first in each.

        Without a query it is symmetric, and its diagonal is empty. A copy of a row is a stored 0.
        scikit-learn takes it with ``metric="precomputed"``.
        """
        edges = Edges(self.rows, self.columns, self.distances)
        if self.n_queries is None:
            return edges.both_ways().nearest_first().to_csr(self.n_rows, self.n_rows)
        return edges.nearest_first().to_csr(self.n_queries, self.n_rows)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw a histogram of the distances."""
        return draw_histograms(ax, {f"within {self.radius:.4g}": self.distances}, "pairs")

    def _check(self) -> None:
        n_queries = self.n_rows if self.n_queries is None else self.n_queries
        are_rows = within(self.rows, 0, n_queries) and within(self.columns, 0, self.n_rows)
        require(are_rows, "a pair is not of two rows")

    def _extent(self) -> list[str]:
        return [count(len(self.rows), "pair")]

    def _facts(self) -> dict[str, object]:
        return {"radius": self.radius}


@parameters_as_in(neighbors)
def pairs_within(
    X: Any,
    radius: float,
    *,
    query: Any = None,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Pairs:
    """Find every pair of rows at a distance of at most `radius`, exactly.

    Parameters
    ----------
    radius : float
        At least 0, in scaled units.
    query : array, data frame or sparse matrix, optional
        Rows to pair with those of X, as in `neighbors`. By default, each pair of rows of X is given
        once, with the earlier row first.
    missing : {"raise", "drop"}
        Whether a row with a missing value is an error, or is in no pair.

    Returns
    -------
    Pairs

    Raises
    ------
    MemoryError
        If the pairs would not fit in memory. The message says how many there are.

    Notes
    -----
    The search is that of `neighbors`. Time is about n log n in few dimensions and up to n^2 in
    many, plus the number of pairs. Memory is linear in the input and the answer.

    Examples
    --------
    >>> import coterie as ct
    >>> pairs = ct.pairs_within([[0], [1], [3], [7]], 2)
    >>> pairs.rows, pairs.columns, pairs.distances
    (array([0, 1]), array([1, 2]), array([1., 2.]))
    """
    radius = real_number("radius", radius, 0)
    options = Options(metric, scale, missing, names, threads, progress)
    data, queries, stored = prepare_search(X, query, options)
    if stored is None:
        rows, columns, distances = _search(data, queries, radius)
        rows, columns = (queries or data).input_rows(rows), data.input_rows(columns)
        distances = distances.astype(data.space.dtype, copy=False)
        n_queries = len((queries or data).dropped)
    else:
        (rows, columns, distances), n_queries = _search_stored(stored, radius, query is None)
    return Pairs(
        rows=rows,
        columns=columns,
        distances=distances,
        radius=radius,
        n_rows=len(data.dropped),
        n_queries=None if query is None else n_queries,
        names=data.names,
    )


def _search(data: Data, queries: Data | None, radius: float) -> Edges:
    n_queries = (queries or data).n
    if not (data.n and n_queries):
        return _new_pairs(0)
    pool, query_space = data.pool, queries.space if queries else None
    # To the index, a radius of 0 would mean that none is known.
    index = _native.NeighborIndex(pool, data.space, query_space, radius=max(radius, math.ulp(0)))
    pairs = _new_pairs(_capacity(partial(index.count_pairs, pool, query_space, radius), n_queries))
    while (n_pairs := index.pairs(pool, query_space, radius, *pairs)) > len(pairs.rows):
        pairs = _new_pairs(n_pairs)
    for array in pairs:
        array.resize(n_pairs, refcheck=False)
    return pairs


def _capacity(count_pairs: Callable[[int, int], int], n_queries: int) -> int:
    """A generous estimate of the number of pairs, so that one search is usually enough.

    ``count_pairs(step, limit)`` samples one query in `step`, and stops soon after `limit` pairs.
    """
    estimate = count_pairs(max(64, n_queries // 1024), 2**62) if n_queries > 4096 else 0
    capacity = max(estimate * 5 // 4 + 4 * n_queries, 1 << 16)
    if fits_in_memory(_BYTES_PER_PAIR * capacity):
        return capacity
    # The pairs may still fit without the margin. Count them, until they are certainly too many.
    limit = capacity
    while not fits_in_memory(_BYTES_PER_PAIR * (limit // 2)):
        limit //= 2
    counted = count_pairs(1, limit)
    return counted if counted <= limit else max(counted, estimate)


def _new_pairs(n: int) -> Edges:
    advice = "Lower the radius, or ask for the nearest few with neighbors."
    require_memory(_BYTES_PER_PAIR * n, "About {:,} pairs", advice, (n,))
    return Edges(np.empty(n, np.intp), np.empty(n, np.intp), np.empty(n))


def _search_stored(blocks: Iterable[Sparse], radius: float, is_square: bool) -> tuple[Edges, int]:
    """The pairs, and the number of rows in the blocks."""
    found, n = [], 0
    for block in blocks:
        rows = block.entry_rows() + n
        is_near = block.values <= np.array([radius])  # a scalar would be rounded to their type
        if is_square:
            is_near &= rows < block.columns
        found.append((rows[is_near], block.columns[is_near], block.values[is_near]))
        n += len(block)
    return Edges(*map(np.concatenate, zip(*found, strict=True))), n
