"""The exact search for each row's k nearest rows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.checks import whole_number
from .._core.display import count
from .._core.machine import require_memory
from .._core.result import Result
from .._core.types import Axes, Doubles, Floats, Indices, Missing, ProgressOption, Scale
from .._input import Data, Metric, Options, Sparse, as_metric, prepare, prepare_pair
from .._input.stored_distances import stored_blocks
from .._plot.distances import draw_histograms
from .._storage import require, within
from .distance_graph import Edges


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
    _has_query: bool = False  # an older file lacks it, and tells only by its number of rows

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
        has_query = self._has_query or len(self.indices) != self.n_rows
        if (symmetric or include_self) and has_query:
            option = "symmetric" if symmetric else "include_self"
            raise ValueError(f"{option}=True needs the neighbours of the rows of X, not of a query")
        rows, ranks = np.nonzero(self.indices >= 0)
        edges = Edges(rows, self.indices[rows, ranks], self.distances[rows, ranks])
        if symmetric:
            edges = edges.both_ways().nearest_first()
        if include_self:
            edges = edges.with_diagonal(self.n_rows)
        return edges.to_csr(len(self.indices), self.n_rows)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Draw histograms of the distance to the nearest row and to the k-th."""
        shown = {"nearest": self.distances[:, 0]}
        if self.k > 1:
            shown[f"neighbour {self.k}"] = self.distances[:, -1]
        return draw_histograms(ax, shown, "rows")

    def _check(self) -> None:
        require(within(self.indices, -1, self.n_rows), "a neighbour is not a row")

    def _extent(self) -> list[str]:
        return [count(len(self.indices), "row"), count(self.k, "neighbour")]

    def _facts(self) -> dict[str, object]:
        return {}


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

    Returns
    -------
    Neighbors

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
    data, queries, stored = prepare_search(X, query, options)
    n_candidates = data.n - 1 if query is None else data.n
    if k > n_candidates:
        others = count(n_candidates, "other row" if query is None else "row")
        raise ValueError(f"k is {k:,}, but X has only {others} to choose from; lower it")
    distances: Floats
    if stored is None:
        indices, distances = nearest(data, k, queries)
        expand = (queries or data).expand
        indices = expand(data.input_rows(indices), -1)
        distances = expand(distances.astype(data.space.dtype, copy=False), np.nan)
    else:
        indices, distances = stored_nearest(data.pool, stored, k, is_square=query is None)
    return Neighbors(
        indices=indices,
        distances=distances,
        n_rows=len(data.dropped),
        names=data.names,
        _has_query=query is not None,
    )


def nearest(data: Data, k: int, queries: Data | None = None) -> tuple[Indices, Doubles]:
    """The k nearest of prepared rows, for each of `queries` or for each of its own rows."""
    indices, distances = new_neighbor_lists((queries or data).n, k)
    if len(indices):
        query_space = queries.space if queries else None
        _native.k_nearest(data.pool, data.space, query_space, indices, distances)
    return indices, distances


def stored_nearest(
    pool: _native.ThreadPool, blocks: Iterable[Sparse], k: int, is_square: bool = False
) -> tuple[Indices, Floats]:
    """The same among stored distances. A row with fewer than k ends in -1, at infinity."""
    indices, distances = [], []
    for block in blocks:
        found = new_neighbor_lists(len(block), k)
        _native.stored_k_nearest(pool, block, is_square, *found)
        indices.append(found[0])
        distances.append(found[1].astype(block.dtype, copy=False))
    return np.concatenate(indices), np.concatenate(distances)


def new_neighbor_lists(n: int, k: int) -> tuple[Indices, Doubles]:
    # Beside these lists, the search may keep twice as many candidates.
    require_memory(48 * n * k, "{:,} neighbours for each of {:,} rows", "Lower k.", (k, n))
    return np.empty((n, k), np.intp), np.empty((n, k))


def prepare_search(
    X: Any, query: Any, options: Options
) -> tuple[Data, Data | None, Iterable[Sparse] | None]:
    """The rows of X, the query's rows, and blocks of distances to search in place of a space.

    The blocks come from a precomputed query, or from X if it is a sparse graph of distances.
    """
    if query is not None and not as_metric(options.metric).is_precomputed:
        pair = prepare_pair(X, query, options, "query", allows_infinity=True, keeps_compact=True)
        return *pair, None
    data = prepare(X, options, every_row=True, allows_infinity=True, keeps_compact=True)
    if query is not None:
        return data, None, stored_blocks(query, data.n, "query")
    return data, None, None if data.graph is None else [data.graph]
