import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles, Flags, Indices
from .._input import Sparse
from .._methods.density.passes import MinSamples, Regions
from .neighbors import NeighborIndex
from .thread_pool import ThreadPool

def count_region_masks(index: NeighborIndex) -> int: ...
def find_cores(
    pool: ThreadPool,
    index: NeighborIndex,
    eps: float,
    min_samples: MinSamples,
    is_core: Flags,
    regions: Regions,
) -> None: ...
def label_by_cores(
    pool: ThreadPool,
    index: NeighborIndex,
    eps: float,
    is_core: Flags,
    regions: Regions | None,
    labels: Indices,
) -> None: ...
def k_distances(
    pool: ThreadPool, index: NeighborIndex, min_samples: MinSamples, distances: Doubles
) -> None: ...
def graph_find_cores(
    pool: ThreadPool, graph: Sparse, eps: float, min_samples: MinSamples, is_core: Flags
) -> None: ...
def graph_join_cores(
    pool: ThreadPool, graph: Sparse, eps: float, is_core: Flags, labels: Indices
) -> None: ...
def graph_nearest_cores(
    pool: ThreadPool, graph: Sparse, eps: float, is_core: Flags, nearest: Indices
) -> None: ...
def graph_k_distances(
    pool: ThreadPool, graph: Sparse, min_samples: MinSamples, distances: Doubles
) -> None: ...
def spanning_tree(
    pool: ThreadPool,
    index: NeighborIndex,
    k: int,
    core_distances: Doubles,
    rows: Indices | None,
    distances: Doubles | None,
    edges: NDArray[np.void],
) -> None: ...
def stored_spanning_tree(
    pool: ThreadPool, graph: Sparse, core_distances: Doubles | None, edges: NDArray[np.void]
) -> None: ...
