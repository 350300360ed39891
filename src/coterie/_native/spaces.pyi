from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles, Flags, Floats
from .._input.sparse import Sparse
from .thread_pool import ThreadPool

class Space:
    @property
    def n(self) -> int: ...
    @property
    def pair_work(self) -> float: ...
    @property
    def dtype(self) -> str: ...

class DenseSpace(Space):
    def __init__(
        self,
        pool: ThreadPool,
        points: Floats,
        metric: str,
        is_zero: Flags | None = None,
        extreme: bool = False,
    ) -> None: ...

COMPACT_WIDTHS: range

class CompactSpace(Space):
    def __init__(self, pool: ThreadPool, points: NDArray[Any], metric: str) -> None: ...

class DirectionSpace(Space):
    def __init__(self, pool: ThreadPool, points: Floats, center: bool) -> None: ...

class SparseSpace(Space):
    def __init__(self, pool: ThreadPool, rows: Sparse, metric: str) -> None: ...
    def set_offset_columns(
        self, columns: Doubles, all_values: Floats, is_zero: Flags | None
    ) -> None: ...

class BitSpace(Space):
    def __init__(self, pool: ThreadPool, flags: Flags, single: bool) -> None: ...

class PackedBitSpace(Space):
    def __init__(self, pool: ThreadPool, words: NDArray[np.uint64], n_bits: int) -> None: ...

class SphereSpace(Space):
    def __init__(
        self, pool: ThreadPool, directions: Doubles, radius: float, single: bool
    ) -> None: ...

class PartialSpace(Space): ...

class TermwiseSpace(PartialSpace):
    def __init__(
        self,
        pool: ThreadPool,
        points: Floats,
        metric: str,
        p: float = 1,
        single: bool = False,
        complaint: Callable[[int, int], Exception] | None = None,
    ) -> None: ...

class MixedSpace(PartialSpace):
    def __init__(
        self,
        pool: ThreadPool,
        rows: Floats,
        gower: bool,
        kinds: NDArray[np.uint8],
        weights: Floats,
        has_missing: bool,
        complaint: Callable[[int, int], Exception] | None,
    ) -> None: ...
    def take_root(self) -> None: ...

class FunctionSpace(Space):
    def __init__(
        self,
        pool: ThreadPool,
        rows: NDArray[Any],
        measure: Callable[[Any, Any], float],
        check: Callable[[Any, Any, Any], float],
        single: bool,
    ) -> None: ...

class MatrixSpace(Space):
    def __init__(self, values: Floats, n: int) -> None: ...
    def fault(self, pool: ThreadPool, allows_infinity: bool) -> tuple[int, int] | None: ...

def pdist(pool: ThreadPool, space: Space, out: Floats) -> None: ...
def cdist(pool: ThreadPool, x: Space, y: Space, out: Floats) -> None: ...
