"""The minimum spanning tree of mutual reachability, which HDBSCAN and its relatives start from."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _native
from ..._core.display import count
from ..._core.types import Doubles, Indices
from ..._input import Data, Sparse, as_metric, prepare
from ..._input.sparse import is_sparse
from ..._input.stored_distances import prepare_graph
from ..neighbors import room_for_neighbors, stored_nearest
from .passes import GraphPasses, MinSamples

_EDGE = np.dtype([("a", np.intp), ("b", np.intp), ("weight", float), ("distance", float)])
_LONGEST_LIST = 32  # beyond it, core distances are found apart, so that memory stays linear


class ReachabilityTree(NamedTuple):
    """n - 1 edges with a < b, in no order. Separate pieces are joined at an infinite weight.

    An edge's weight is the greatest of its distance and its two rows' core distances. Of edges of
    equal weight the tree takes the shorter, and then that of the lower rows.
    """

    min_samples: int
    core_distances: Doubles
    edges: NDArray[Any]  # with the fields a, b, weight and distance
    neighbors: tuple[Indices, Doubles] | None  # the min_samples - 1 nearest, if they were kept


def prepare_rows(X: Any, *, metric: Any, **options: Any) -> tuple[Data, Sparse | None]:
    """The rows and, if X is a sparse graph of distances, that. `options` are those of `prepare`."""
    if is_sparse(X) and as_metric(metric).is_precomputed:
        return prepare_graph(X, **{"sample_weight": None} | options)
    return prepare(X, metric=metric, allows_infinity=True, **options), None


def reachability_tree(
    data: Data, min_samples: int, *, graph: Sparse | None = None, keep_neighbors: bool = False
) -> ReachabilityTree:
    """Of prepared rows, or of the `graph` that `prepare_rows` gave with them.

    `min_samples` counts the row itself. Weights are ignored.
    """
    pool, n, k = data.pool, data.n, min_samples - 1
    if min_samples > n:
        raise ValueError(
            f"min_samples is {min_samples:,}, but X has only {count(n, 'row')}; lower it"
        )
    rule = MinSamples.of(min_samples, n)
    edges, cores = np.empty(n - 1, _EDGE), np.zeros(n)
    lists = np.empty((n, 0), np.intp), np.empty((n, 0))
    if graph is not None:
        cores = GraphPasses(data, graph).k_distances(rule)
        _native.stored_spanning_tree(pool, graph, cores, edges)
        if keep_neighbors and k:
            indices, distances = stored_nearest(pool, graph, k, is_square=True)
            lists = indices, distances.astype(float)
    elif n > 1:
        index = _native.NeighborIndex(pool, data.space, k=max(k, 1))
        is_listed = keep_neighbors or k <= _LONGEST_LIST
        length = max(k if is_listed else 0, _native.spanning_list_length(index))
        lists = room_for_neighbors(n, min(length, n - 1))
        index.k_nearest(pool, None, *lists)
        if not is_listed:
            _native.k_distances(pool, index, rule, cores)
        elif k:
            cores = lists[1][:, k - 1].copy()
        _native.spanning_tree(pool, index, cores if k else None, *lists, edges)
    kept = (lists[0][:, :k].copy(), lists[1][:, :k].copy()) if keep_neighbors else None
    return ReachabilityTree(min_samples, cores, edges, kept)
