"""The passes of DBSCAN, over the rows of a space or over a graph of distances."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ... import _native
from ..._core.checks import whole_number
from ..._core.sorting import sort
from ..._core.types import Doubles, Flags, Indices
from ..._input import Data, Sparse
from ..distances import stored_space

WEIGHT_BITS = 46
MAX_STORED_ROWS = 1024
Regions: TypeAlias = NDArray[np.uint32]


class MinSamples(NamedTuple):
    """What makes a row core. Weights are held in fixed point, so that any order gives one sum."""

    weights: NDArray[np.int64] | None  # None: 1 each
    needed: int
    most_rows: int  # the most rows that it can take to reach `needed`

    @classmethod
    def of(cls, min_samples: int, n: int, weights: Doubles | None = None) -> MinSamples:
        if weights is None:
            return cls(None, min_samples, min(n, min_samples))
        unit = 2 ** (WEIGHT_BITS - min_samples.bit_length())
        # Rounding up lets 0.3 and 0.7 make 1, and keeps the least weight above 0.
        fixed = np.ceil(np.minimum(weights, min_samples) * unit)
        totals = np.cumsum(sort(fixed[fixed > 0]))  # of the lightest rows
        most_rows = int(np.searchsorted(totals, min_samples * unit)) + 1
        return cls(fixed.astype(np.int64), min_samples * unit, most_rows)


class SpacePasses:
    """DBSCAN's passes over a space. `eps`, if it is known, helps to choose the index."""

    def __init__(self, data: Data, eps: float | None = None) -> None:
        self.pool, self.n = data.pool, data.n
        # The passes visit some pairs several times, so a few costly distances are better stored.
        is_few = data.n <= min(MAX_STORED_ROWS, data.space.pair_work / 2)
        space = stored_space(data) if is_few else data.space
        self.index = _native.NeighborIndex(data.pool, space, radius=eps or 0)

    def cores(self, eps: float, rule: MinSamples) -> tuple[Flags, Regions | None]:
        """Flags of the core rows, and a record of where their neighbours lie, for `clusters`."""
        is_core = np.empty(self.n, bool)
        regions = np.zeros(_native.count_region_masks(self.index), np.uint32)
        _native.find_cores(self.pool, self.index, eps, rule, is_core, regions)
        return is_core, regions

    def clusters(self, eps: float, is_core: Flags, regions: Regions | None = None) -> Indices:
        """Label the rows, given the core flags. Those may come from elsewhere, as in Dask."""
        labels = np.empty(self.n, np.intp)
        _native.label_by_cores(self.pool, self.index, eps, is_core, regions, labels)
        return labels

    def k_distances(self, rule: MinSamples) -> Doubles:
        distances = np.empty(self.n)
        _native.k_distances(self.pool, self.index, rule, distances)
        return distances


class GraphPasses:
    """The same passes over a sparse graph of distances."""

    def __init__(self, pool: _native.ThreadPool, graph: Sparse) -> None:
        self.pool, self.n, self.graph = pool, len(graph), graph

    def cores(self, eps: float, rule: MinSamples) -> tuple[Flags, Regions | None]:
        is_core = np.empty(self.n, bool)
        _native.graph_find_cores(self.pool, self.graph, eps, rule, is_core)
        return is_core, None

    def clusters(self, eps: float, is_core: Flags, regions: Regions | None = None) -> Indices:
        labels, nearest = np.empty(self.n, np.intp), np.empty(self.n, np.intp)
        _native.graph_join_cores(self.pool, self.graph, eps, is_core, labels)
        _native.graph_nearest_cores(self.pool, self.graph, eps, is_core, nearest)
        return np.where(is_core | (nearest < 0), labels, labels[nearest])

    def k_distances(self, rule: MinSamples) -> Doubles:
        distances = np.empty(self.n)
        _native.graph_k_distances(self.pool, self.graph, rule, distances)
        return distances


Passes = SpacePasses | GraphPasses


def read_min_samples(min_samples: Any) -> int:
    return whole_number("min_samples", min_samples, 1, 2**WEIGHT_BITS - 1)


def passes_over(data: Data, eps: float | None = None) -> Passes:
    return SpacePasses(data, eps) if data.graph is None else GraphPasses(data.pool, data.graph)
