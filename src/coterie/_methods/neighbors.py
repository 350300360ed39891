"""Exact searches for near rows: the k nearest, and all pairs within a radius."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.checks import import_extra, real_number, whole_number
from .._core.display import count
from .._core.machine import fits_in_memory, require_memory
from .._core.result import Result
from .._core.types import Axes, Doubles, Floats, Indices, Missing, ProgressOption, Scale
from .._input import Data, Metric, Options, Sparse, as_metric, prepare, prepare_pair
from .._input.stored_distances import stored_blocks
from .._plot.distances import draw_histograms
from .._storage import require, within

_BYTES_A_PAIR = 56  # in the answer, and twice over while the pairs are sorted
_FEWER_PAIRS = "Lower the radius, or ask for the nearest few with neighbors."


class Neighbors(Result):
    """The result of `neighbors`. It has a row for each query, or for each row of X.

    Attributes
    ----------
    indices : ndarray of int, shape (m, k)
        The positions in X of the nearest rows, nearest first; of equally near rows, the lowest
        first. It is -1 where there is none: for a dropped row, or beyond the last finite distance.
    distances : ndarray of float, shape (m, k)
        The distances to them, as `cdist` gives them. NaN for a dropped row, and infinite where a
        row has fewer than k neighbours.
    n_rows : int
        The number of rows in X.
    names : ndarray or None
        The names of the rows of X, so that ``names[indices]`` names the neighbours.
    """

    indices: Annotated[Indices, "m width"]
    distances: Annotated[Floats, "m width"]
    n_rows: int
    names: Annotated[NDArray[Any] | None, "*"]

    @property
    def k(self) -> int:
        """The number of neighbours of each row."""
        return int(self.indices.shape[1])

    def graph(self, *, symmetric: bool = False, include_self: bool = False) -> Any:
        """The distances as a SciPy CSR matrix with a row for each query, nearest first in each.

        A copy of a row is a stored 0.

        Parameters
        ----------
        symmetric : bool
            Also store each pair the other way round, as UMAP requires. Not after a `query`.
        include_self : bool
            Also store each row's distance of 0 to itself. scikit-learn's estimators need that with
            ``metric="precomputed"``, or they skip each row's nearest. Not after a `query`.
        """
        rows, places = np.nonzero(self.indices >= 0)
        entries = rows, self.indices[rows, places], self.distances[rows, places]
        if (symmetric or include_self) and len(self.indices) != self.n_rows:
            option = "symmetric" if symmetric else "include_self"
            raise ValueError(f"{option}=True needs the neighbours of the rows of X, not of a query")
        entries = _both_ways(*entries) if symmetric else entries
        entries = _with_diagonal(*entries, self.n_rows) if include_self else entries
        return _csr_matrix(*entries, (len(self.indices), self.n_rows))

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw histograms of the distance to the nearest row and to the k-th."""
        shown = {"nearest": self.distances[:, 0], f"neighbour {self.k}": self.distances[:, -1]}
        return draw_histograms(ax, dict(list(shown.items())[: self.k]), "rows")

    def _check(self) -> None:
        require(within(self.indices, -1, self.n_rows), "a neighbour is not a row")

    def _extent(self) -> list[str]:
        return [count(len(self.indices), "row"), count(self.k, "neighbour")]

    def _facts(self) -> dict[str, object]:
        return {}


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
        entries = self.rows, self.columns, self.distances
        if self.n_queries is None:
            return _csr_matrix(*_both_ways(*entries), (self.n_rows, self.n_rows))
        return _csr_matrix(*_nearest_first(*entries), (self.n_queries, self.n_rows))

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


_Entries = tuple[Indices, Indices, Floats]


def _nearest_first(rows: Indices, columns: Indices, distances: Floats) -> _Entries:
    order = np.lexsort((columns, distances, rows))
    return rows[order], columns[order], distances[order]


def _both_ways(rows: Indices, columns: Indices, distances: Floats) -> _Entries:
    rows, columns = np.append(rows, columns), np.append(columns, rows)
    once = np.unique(rows << 32 | columns, return_index=True)[1]
    return _nearest_first(rows[once], columns[once], np.tile(distances, 2)[once])


def _with_diagonal(rows: Indices, columns: Indices, distances: Floats, n: int) -> _Entries:
    own, others = np.arange(n), rows != columns
    at = np.searchsorted(rows[others], own)
    zeroed = np.insert(distances[others], at, 0)
    return np.insert(rows[others], at, own), np.insert(columns[others], at, own), zeroed


def _csr_matrix(rows: Indices, columns: Indices, distances: Floats, shape: tuple[int, int]) -> Any:
    starts = np.searchsorted(rows, np.arange(shape[0] + 1))
    return import_extra("scipy.sparse", "graph").csr_matrix((distances, columns, starts), shape)


def neighbors(
    X: Any,
    k: int = 15,
    *,
    query: Any = None,
    metric: Metric = None,
    scale: Scale = None,
    missing: Missing = "raise",
    names: Any = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Neighbors:
    """Find the k nearest rows of X to each row, exactly.

    The rows and distances are those that a stable sort of each row of `cdist` would give.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows to search. With ``metric="precomputed"``, their distances: square, condensed, or a
        sparse graph in which a pair that is not stored is infinitely far apart.
    k : int
        The number of neighbours.
    query : array, data frame or sparse matrix, optional
        The rows whose neighbours are wanted, over the same columns as X; with
        ``metric="precomputed"``, their distances to the rows of X. By default, each row of X is
        searched for among the others: it is left out of its own list, but its copies are not.
    scale
        With `query`, it is learnt from both tables together, as in `cdist`.
    missing : {"raise", "drop"}
        Whether a row with a missing value is an error, or neither has nor is a neighbour.

    Notes
    -----
    In few dimensions, the rows walk a kd-tree (Friedman, Bentley and Finkel, 1977), in time about
    n (log n + k). In many, every pair is met once, in 8-bit integers that prove most pairs too far
    apart, and the rest are measured in full. Memory is linear in the input and the answer.

    Examples
    --------
    >>> import coterie as ct
    >>> near = ct.neighbors([[0], [1], [3], [7]], k=2)
    >>> near.indices
    array([[1, 2],
           [0, 2],
           [1, 0],
           [2, 1]])
    >>> ct.neighbors([[0], [1], [3], [7]], k=2, query=[[6]]).distances
    array([[1., 3.]])
    """
    k = whole_number("k", k, 1)
    options = Options(metric, scale, missing, names, threads, progress)
    data, queries, stored = _prepare(X, query, options)
    asking = queries or data
    most = data.n - (query is None)
    if k > most:
        others = count(most, "other row" if query is None else "row")
        raise ValueError(f"k is {k:,}, but X has only {others} to choose from; lower it")
    if stored is None:
        indices, exact = nearest(data, k, queries)
        indices = asking.expand(data.input_rows(indices), -1)
        distances = asking.expand(exact.astype(data.space.dtype, copy=False), np.nan)
    else:
        indices, distances = stored_nearest(data.pool, stored, k, query is None)
    n_rows = len(data.dropped)
    return Neighbors(indices=indices, distances=distances, n_rows=n_rows, names=data.names)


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
    X : array, data frame or sparse matrix
        The rows to search, or their distances, as in `neighbors`.
    radius : float
        At least 0, in scaled units.
    query : array, data frame or sparse matrix, optional
        Rows to pair with those of X, as in `neighbors`. By default, each pair of rows of X is given
        once, with the earlier row first.
    scale
        With `query`, it is learnt from both tables together, as in `cdist`.
    missing : {"raise", "drop"}
        Whether a row with a missing value is an error, or is in no pair.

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
    data, queries, stored = _prepare(X, query, options)
    asking = queries or data
    if stored is None:
        rows, columns, distances = _pairs(data, radius, queries)
        rows, columns = asking.input_rows(rows), data.input_rows(columns)
        distances, n_asking = distances.astype(data.space.dtype, copy=False), len(asking.dropped)
    else:
        (rows, columns, distances), n_asking = _stored_pairs(stored, radius, query is None)
    return Pairs(
        rows=rows,
        columns=columns,
        distances=distances,
        radius=radius,
        n_rows=len(data.dropped),
        n_queries=None if query is None else n_asking,
        names=data.names,
    )


def nearest(data: Data, k: int, queries: Data | None = None) -> tuple[Indices, Doubles]:
    """The k nearest of prepared rows, for each of `queries` or for each of its own rows."""
    indices, distances = room_for_neighbors((queries or data).n, k)
    if len(indices):
        asking = queries.space if queries else None
        _native.k_nearest(data.pool, data.space, asking, indices, distances)
    return indices, distances


def stored_nearest(
    pool: _native.ThreadPool, blocks: Iterable[Sparse], k: int, is_square: bool = False
) -> tuple[Indices, Floats]:
    """The same among stored distances. A row with fewer than k ends in -1, at infinity."""
    indices, distances = [], []
    for block in blocks:
        found = room_for_neighbors(len(block), k)
        _native.stored_k_nearest(pool, block, is_square, *found)
        indices.append(found[0])
        distances.append(found[1].astype(block.dtype, copy=False))
    return np.concatenate(indices), np.concatenate(distances)


def room_for_neighbors(n: int, k: int) -> tuple[Indices, Doubles]:
    """The search may keep twice as many candidates as there are neighbours."""
    require_memory(48 * n * k, "{:,} neighbours for each of {:,} rows", "Lower k.", (k, n))
    return np.empty((n, k), np.intp), np.empty((n, k))


def _pairs(data: Data, radius: float, queries: Data | None) -> _Entries:
    pool, asking = data.pool, queries.space if queries else None
    if not (data.n and (queries or data).n):
        return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    index = _native.NeighborIndex(pool, data.space, asking, radius=max(radius, 5e-324))

    # A sample of the rows tells how much room to make, so that one search is usually enough.
    n = (queries or data).n
    estimate = index.count_pairs(pool, asking, radius, max(64, n // 1024), 2**62) if n > 4096 else 0
    room = max(estimate * 5 // 4 + 4 * n, 1 << 16)
    most = room
    while not fits_in_memory(_BYTES_A_PAIR * most):
        most //= 2
    if most < room:  # count them, but only until they are certainly too many
        room = index.count_pairs(pool, asking, radius, 1, 2 * most + 1)
        room = max(room, estimate) if room > 2 * most + 1 else room
    while True:
        require_memory(_BYTES_A_PAIR * room, "About {:,} pairs", _FEWER_PAIRS, (room,))
        found: Any = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
        if (n_pairs := index.pairs(pool, asking, radius, *found)) <= room:
            for array in found:
                array.resize(n_pairs, refcheck=False)
            return found[0], found[1], found[2]
        room = n_pairs


def _stored_pairs(blocks: Iterable[Sparse], radius: float, is_square: bool) -> tuple[_Entries, int]:
    """The pairs, and the number of rows in the blocks."""
    found, n = [], 0
    for block in blocks:
        rows = block.entry_rows() + n
        is_near = block.values <= np.float64(radius).reshape(1)
        if is_square:
            is_near &= rows < block.columns
        found.append((rows[is_near], block.columns[is_near], block.values[is_near]))
        n += len(block)
    rows, columns, distances = (np.concatenate(part) for part in zip(*found, strict=True))
    return (rows, columns, distances), n


def _prepare(
    X: Any, query: Any, options: Options
) -> tuple[Data, Data | None, Iterable[Sparse] | None]:
    """The rows, the queries if they are other rows, and the distances if they come as lists."""
    if query is not None and not as_metric(options.metric).is_precomputed:
        pair = prepare_pair(X, query, options, argument="query", keeps_compact=True)
        data, queries = (side.with_schema(allows_infinity=True) for side in pair)
        return data, queries, None
    data = prepare(X, options, every_row=True, allows_infinity=True, keeps_compact=True)
    if query is not None:
        return data, None, stored_blocks(query, data.n, "query")
    return data, None, None if data.graph is None else [data.graph]
