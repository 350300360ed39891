import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles, Flags, Indices
from .thread_pool import ThreadPool

def sort_column(
    pool: ThreadPool, values: Doubles, labels: Indices, cells: NDArray[np.uint32]
) -> None: ...

class SortedTable:
    def __init__(self, cells: NDArray[np.uint32], is_categorical: Flags, k: int) -> None: ...
    def best_split(
        self, pool: ThreadPool, first: int, count: int, weights: Doubles, totals: Doubles
    ) -> tuple[float, int, list[int], bool]: ...
    def split_node(self, pool: ThreadPool, first: int, count: int, goes_left: Flags) -> None: ...
    def separations(self, pool: ThreadPool, sizes: Doubles, out: Doubles) -> None: ...
