from .._core.types import Doubles, Indices
from .._input import Rows
from .spaces import Space
from .thread_pool import ThreadPool

def take_means(
    pool: ThreadPool, sums: Doubles, weights: Doubles, directions: bool, centers: Doubles
) -> None: ...

class CenterCodes:
    isa: str
    def __init__(
        self,
        pool: ThreadPool,
        centers: Doubles,
        earlier: CenterCodes | None = None,
        moved: Indices | None = None,
    ) -> None: ...

class Sample:
    def __init__(
        self,
        pool: ThreadPool,
        rows: Rows,
        center: str | None,
        largest: float,
        weights: Doubles | None = None,
        positions: Indices | None = None,
        space: Space | None = None,
    ) -> None: ...
    def count_distinct(self, enough: int) -> int: ...
    def natural_breaks(self, k: int) -> Doubles: ...
    def suits_screen(self, k: int) -> bool: ...
    def label(
        self, centers: Doubles, row_costs: Doubles | None = None, codes: CenterCodes | None = None
    ) -> Indices: ...
    def center_norms(self, centers: Doubles) -> Doubles: ...
    def label_directly(self, centers: Doubles, center_norms: Doubles) -> Indices: ...
    def label_by_splits(self, parents: Indices, halves: Doubles) -> Indices: ...
    def fuzzy(
        self, centers: Doubles, m: float, max_iter: int, tol: float, memberships: Doubles | None
    ) -> tuple[Indices, float, int, bool]: ...
