from typing import Any

from .._core.types import Doubles, Floats, Indices
from .thread_pool import ThreadPool

COVARIANCES: tuple[str, ...]

def order_by_missing(pool: ThreadPool, values: Floats, columns: Any, order: Indices) -> int: ...
def mixture_sum_count(model: Any) -> int: ...
def mixture_sums(rows: Any, model: Any, labels: Indices | None, sums: Doubles) -> None: ...
def mixture_posteriors(
    rows: Any,
    model: Any,
    labels: Indices | None = ...,
    certainty: Doubles | None = ...,
    log_density: Doubles | None = ...,
    probabilities: Doubles | None = ...,
) -> float: ...

class EM:
    max_iter: int
    def __init__(
        self,
        max_iter: int,
        tol: float,
        collapse_share: float = ...,
        ridge: float = ...,
        mean_log_likelihood: float = ...,
    ) -> None: ...
    @property
    def n_iter(self) -> int: ...
    @property
    def converged(self) -> bool: ...
    @property
    def is_done(self) -> bool: ...
    @property
    def mean_log_likelihood(self) -> float: ...
    def maximize(self, pool: ThreadPool, model: Any, sums: Doubles) -> None: ...
    def run(self, rows: Any, model: Any) -> None: ...
