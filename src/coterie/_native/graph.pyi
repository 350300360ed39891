import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles, Indices
from .._input import Sparse
from .thread_pool import ThreadPool

class Graph:
    @staticmethod
    def from_matrix(pool: ThreadPool, matrix: Sparse, unit: float) -> Graph: ...
    @property
    def n(self) -> int: ...
    @property
    def n_entries(self) -> int: ...
    def components(self, pool: ThreadPool, labels: Indices) -> int: ...
    def copy_to(self, weights: Doubles, neighbors: NDArray[np.int32], starts: Indices) -> None: ...
    def leiden(
        self,
        pool: ThreadPool,
        resolution: float,
        max_iterations: int,
        seed: int,
        bundles: Indices | None,
        labels: Indices,
    ) -> float: ...
