import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles, Floats, Indices
from .thread_pool import ThreadPool

def argsort(pool: ThreadPool, values: Doubles | Indices, order: Indices) -> None: ...
def order_statistics(
    pool: ThreadPool,
    values: Floats,
    fine: Doubles | None,
    origin: Doubles,
    weights: Doubles | None,
    ranks: Doubles,
    units: Doubles,
    out: Doubles,
) -> None: ...
def summarize(pool: ThreadPool, values: Floats, weights: Doubles | None, out: Doubles) -> None: ...
def rescale(
    pool: ThreadPool, values: Floats, fine: Doubles | None, steps: Doubles, out: Floats
) -> None: ...
def hash_rows(pool: ThreadPool, values: Floats, out: NDArray[np.uint64]) -> None: ...
def add_wide_sums(total: Doubles, other: Doubles) -> None: ...
