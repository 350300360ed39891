from typing import Any

from numpy.typing import NDArray

from .._core.types import Doubles, Indices
from .spaces import Space
from .thread_pool import ThreadPool

def condense_tree(
    pool: ThreadPool,
    linkage: Doubles,
    lambdas: Doubles,
    min_size: int,
    clusters: Doubles,
    row_clusters: Indices | None = None,
    row_lambdas: Doubles | None = None,
) -> int: ...
def select_clusters(
    pool: ThreadPool,
    clusters: Doubles,
    leaves: bool,
    allows_root: bool,
    max_size: float,
    max_birth: float,
    selected: Indices,
) -> None: ...
def link_edges(pool: ThreadPool, edges: NDArray[Any], out: Doubles) -> None: ...
def optics(
    pool: ThreadPool,
    core_distances: Doubles,
    neighbors: tuple[Indices, Doubles],
    edges: NDArray[Any],
    max_eps: float,
    order: Indices,
    reachability: Doubles,
    predecessors: Indices,
) -> None: ...
def extract_xi(
    pool: ThreadPool,
    plot: Doubles,
    predecessors: Indices,
    xi: float,
    min_samples: int,
    min_size: int,
    labels: Indices,
) -> int: ...
def xi_valleys(
    pool: ThreadPool,
    plot: Doubles,
    predecessors: Indices,
    xi: float,
    min_samples: int,
    min_size: int,
    valleys: Indices,
) -> int: ...
def lumbermark(pool: ThreadPool, edges: NDArray[Any], k: int, groups: Indices) -> int: ...
def dbcv(
    pool: ThreadPool,
    space: Space,
    grouping: tuple[Indices, Indices, Doubles | None],
    d: int,
    sparseness: Doubles,
    separation: Doubles,
) -> None: ...
