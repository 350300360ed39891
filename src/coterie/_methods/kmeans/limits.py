"""The `min_size` and `max_size` keywords."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ... import _native
from ..._core.checks import whole_number
from ..._core.machine import require_memory
from ..._input import Data


class SizeLimits(NamedTuple):
    """The fewest and the most rows in a cluster. It is false if there is neither limit."""

    min_size: int | None
    max_size: int | None

    @classmethod
    def read(cls, min_size: Any, max_size: Any) -> SizeLimits:
        low = None if min_size is None else whole_number("min_size", min_size, 0)
        high = None if max_size is None else whole_number("max_size", max_size, 1)
        if low is not None and high is not None and low > high:
            raise ValueError(f"min_size={low} is above max_size={high}")
        return cls(low, high)

    def __bool__(self) -> bool:
        return self != (None, None)

    def check(self, data: Data, k: int) -> None:
        """Raise an error unless k clusters of these rows can keep to the limits."""
        n = data.n
        rows = f"X has {n:,}" + (" without missing values" if n < len(data.dropped) else "")
        if self.min_size and k * self.min_size > n:
            advice = f"min_size to {n // k}, or k" if k <= n else "k"
            raise ValueError(
                f"k={k} clusters of min_size={self.min_size} need {k * self.min_size:,} rows, "
                f"but {rows}; lower {advice}"
            )
        if self.max_size and k * self.max_size < n:
            raise ValueError(
                f"k={k} clusters of max_size={self.max_size} hold {k * self.max_size:,} rows, "
                f"but {rows}; raise max_size to {math.ceil(n / k)}, or k to "
                f"{math.ceil(n / self.max_size)}"
            )
        if self:
            require_memory(80 * n + 16 * k * k, "Size limits on {:,} clusters", "Lower k.", (k,))

    def iterate(
        self,
        data: Data,
        model: _native.Model,
        max_iter: int,
        tol: float,
        effort: float = 0,
        seed: int = 0,
    ) -> None:
        """Lloyd's iterations within any limits. With an `effort`, a search comes first."""
        if self:
            self.check(data, model.k)
            model.limit_sizes(self.min_size or 1, min(self.max_size or data.n, data.n))
        if effort:
            model.search_within_limits(effort, seed)
        model.lloyd(max_iter, tol)
