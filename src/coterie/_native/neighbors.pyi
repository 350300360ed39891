from .._core.types import Doubles, Indices
from .._input import Sparse
from .spaces import Space
from .thread_pool import ThreadPool

SEARCH_PATHS: tuple[str, ...]

def force_search_path(path: str) -> None: ...

class NeighborIndex:
    def __init__(
        self,
        pool: ThreadPool,
        space: Space,
        queries: Space | None = None,
        k: int = 1,
        radius: float = 0,
    ) -> None: ...
    @property
    def path(self) -> str: ...
    def k_nearest(
        self,
        pool: ThreadPool,
        queries: Space | None,
        rows: Indices,
        distances: Doubles | None = None,
        radius: float = ...,
    ) -> None: ...
    def count_pairs(
        self, pool: ThreadPool, queries: Space | None, radius: float, step: int, most: int
    ) -> int: ...
    def pairs(
        self,
        pool: ThreadPool,
        queries: Space | None,
        radius: float,
        rows: Indices,
        columns: Indices,
        distances: Doubles,
    ) -> int: ...

def k_nearest(
    pool: ThreadPool,
    space: Space,
    queries: Space | None,
    rows: Indices,
    distances: Doubles | None = None,
) -> None: ...
def stored_k_nearest(
    pool: ThreadPool, stored: Sparse, is_square: bool, rows: Indices, distances: Doubles
) -> None: ...
