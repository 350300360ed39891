"""A graph that the user passes: a square matrix, sparse or dense, of the edges' weights."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.types import Flags
from .sparse import Sparse, is_sparse, read_sparse
from .table import list_to_array

MAX_NODES = 2**31 - 1


def read_graph(
    pool: _native.ThreadPool, X: Any, argument: str, dropped: Flags | None = None
) -> _native.Graph:
    """The undirected graph of X: the mean of X and its transpose, without the diagonal.

    A zero is no edge, whether it is stored or not. With `dropped`, X must have a node for each of
    those flags, and the flagged nodes are left out.
    """
    matrix = read_edge_weights(X, argument)
    n = len(matrix)
    if n != matrix.n_columns or not 0 < n <= MAX_NODES:
        raise ValueError(
            f"{argument} must be a square matrix with a row for each of 1 to {MAX_NODES:,} nodes; "
            f"its shape is {matrix.shape}"
        )
    if dropped is not None and n != len(dropped):
        raise ValueError(f"{argument} has {n:,} nodes, but X has {len(dropped):,} rows")
    if dropped is not None and dropped.any():
        matrix = matrix[~dropped].of_columns(~dropped)
    # Only the ratios of the weights matter, and with the largest as the unit no sum overflows.
    return _native.Graph.from_matrix(pool, matrix, matrix.values.max(initial=0))


def refuse_unannounced_graph(X: Any) -> None:
    """For a call without `metric`, by a method that takes rows or a graph."""
    X = list_to_array(X, "X")
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) != 2 or not shape[0] == shape[1] > 1:
        return
    if is_sparse(X) or _is_symmetric(np.asarray(X)):
        raise ValueError(
            'X is square, like a graph. Pass metric="affinity" if it holds the weights of edges, '
            'metric="precomputed" if it holds distances, or metric="euclidean" if it holds points'
        )


def _is_symmetric(array: NDArray[Any]) -> bool:
    if array.dtype.kind not in "biuf":
        return False
    return all(np.allclose(array[i, :i], array[:i, i], atol=0) for i in range(len(array)))


def read_edge_weights(X: Any, argument: str) -> Sparse:
    """The entries of a matrix of any shape, which must be finite and not negative."""
    matrix = read_sparse(X, argument) if is_sparse(X) else _read_dense(X, argument)
    values = matrix.values
    if len(values) and not 0 <= values.min() <= values.max() < np.inf:
        at = int((np.isfinite(values) & (values >= 0)).argmin())
        raise ValueError(
            f"entry ({matrix.entry_rows()[at]}, {matrix.columns[at]}) of {argument} is "
            f"{values[at]}; the weights of a graph must be finite and not negative"
        )
    return matrix


def _read_dense(X: Any, argument: str) -> Sparse:
    X = list_to_array(X, argument)
    array = np.asarray(np.ma.filled(X.astype(float), np.nan) if np.ma.isMaskedArray(X) else X)
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise (TypeError if array.ndim in (0, 2) else ValueError)(
            f"{argument} must be a matrix of weights, as a SciPy sparse matrix or a 2-D array of "
            f"real numbers; it is a {type(X).__name__} of shape {array.shape} and {array.dtype}"
        )
    return Sparse.from_dense(array).astype(float)
