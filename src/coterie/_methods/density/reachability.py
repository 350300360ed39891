"""The minimum spanning tree of mutual reachability, which HDBSCAN and its relatives start from."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _native
from ..._core.display import count
from ..._core.types import Doubles, Indices
from ..._input import Data
from ..neighbors import new_neighbor_lists
from .passes import GraphPasses, MinSamples

_EDGE = np.dtype([("a", np.intp), ("b", np.intp), ("weight", float), ("distance", float)])


class ReachabilityTree(NamedTuple):
    """n - 1 edges with a < b, in no order. Separate pieces are joined at an infinite weight.

    An edge's weight is the greatest of its distance and its two rows' core distances. Of edges of
    equal weight the tree takes the shorter, and then that of the lower rows.
    """

    core_distances: Doubles
    edges: NDArray[Any]  # with the fields a, b, weight and distance
    neighbors: tuple[Indices, Doubles] | None  # the min_samples - 1 nearest, if they were kept


def reachability_tree(
    data: Data, min_samples: int, *, keep_neighbors: bool = False
) -> ReachabilityTree:
    """`min_samples` counts the row itself. Weights are ignored."""
    pool, n, k = data.pool, data.n, min_samples - 1
    if min_samples > n:
        raise ValueError(
            f"min_samples is {min_samples:,}, but X has only {count(n, 'row')}; lower it"
        )
    edges, cores = np.empty(n - 1, _EDGE), np.zeros(n)
    lists = new_neighbor_lists(n, k) if keep_neighbors else None
    if (graph := data.graph) is not None:
        cores = GraphPasses(pool, graph).k_distances(MinSamples.of(min_samples, n))
        _native.stored_spanning_tree(pool, graph, cores, edges)
        if lists and k:
            _native.stored_k_nearest(pool, graph, True, *lists)
    elif n > 1:
        index = _native.NeighborIndex(pool, data.space, k=max(k, 1))
        rows, distances = lists or (None, None)
        _native.spanning_tree(pool, index, k, cores, rows, distances, edges)
    return ReachabilityTree(cores, edges, lists)
