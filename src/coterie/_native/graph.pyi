import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles, Indices
from .._input import Sparse
from .thread_pool import ThreadPool

class Graph:
    @staticmethod
    def from_matrix(pool: ThreadPool, matrix: Sparse, unit: float) -> Graph: ...
    @staticmethod
    def from_neighbors(
        pool: ThreadPool,
        rows: Indices,
        distances: Doubles,
        sharpness: float,
        counts: Doubles | None,
    ) -> Graph: ...
    @property
    def n(self) -> int: ...
    @property
    def n_entries(self) -> int: ...
    def components(self, pool: ThreadPool, labels: Indices) -> int: ...
    def copy_to(self, weights: Doubles, neighbors: NDArray[np.int32], starts: Indices) -> None: ...
    def leiden(
        self,
        pool: ThreadPool,
        loops: Doubles | None,
        resolution: float,
        max_iterations: int,
        seed: int,
        labels: Indices,
    ) -> float: ...

class Laplacian:
    def __init__(
        self,
        pool: ThreadPool,
        graph: Graph,
        loops: Doubles | None,
        nodes: Indices,
        strengths: Doubles,
    ) -> None: ...
    def product(self, vectors: Doubles, products: Doubles) -> None: ...
    def precondition(self, shift: float, vectors: Doubles, products: Doubles) -> None: ...

def vote(
    pool: ThreadPool, votes: Sparse, labels: Indices, n_labels: int, winners: Indices
) -> None: ...
