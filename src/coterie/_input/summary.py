"""Statistics of each column, which can be gathered block by block."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import _native
from .._core.types import Doubles
from .floats import Numbers


class Summary(NamedTuple):
    """Statistics of the values that are present and have weight. An empty column has zeros."""

    origin: Doubles  # at or near the least value; the next three are measured from it
    low: Doubles
    high: Doubles
    mean: Doubles
    unit: Doubles  # a power of two near the range
    squares: Doubles  # their weighted sum about the mean, in that unit
    n: Doubles
    weight: Doubles

    def weight_of_one_copy(self) -> Doubles:
        """1, as weights count copies of a row. If their mean is less, they are shares: the mean."""
        return np.minimum(self.weight / np.maximum(self.n, 1), 1)

    def deviation(self) -> Doubles:
        """The sample standard deviation."""
        freedom = self.weight - self.weight_of_one_copy()
        return np.sqrt(self.squares / np.where(freedom > 0, freedom, 1)) * self.unit


def shifted(numbers: Numbers, origin: Doubles) -> Doubles:
    """The values minus `origin`, with their low digits."""
    values = numbers.values - origin
    if numbers.low_digits is not None:
        values += numbers.low_digits
    return values


def summarize(
    pool: _native.ThreadPool, numbers: Numbers, weights: Doubles | None = None
) -> Summary:
    n_parts = count_parts(*numbers.values.shape)
    return combine_parts(numbers, partial(summarize_parts, pool, numbers, weights, n_parts))


def count_parts(n: int, d: int) -> int:
    """The number of equal parts in which the rows are summed.

    It depends only on the table's shape, so the sums round in the same way on any number of threads
    and in any Dask chunks.
    """
    wanted = min(n // 2048, n * d >> 15, max(256, n * d >> 23))
    return math.ceil(n / math.ceil(n / wanted)) if wanted > 1 else 1


def summarize_parts(
    pool: _native.ThreadPool,
    numbers: Numbers,
    weights: Doubles | None,
    n_parts: int,
    origin: Doubles | None,
) -> Doubles:
    """The statistics of each part, as an n_parts x 7 x d array. `origin` is subtracted first."""
    values = numbers.values if origin is None else np.ascontiguousarray(shifted(numbers, origin))
    parts = np.empty((n_parts, 7, values.shape[1]))
    _native.summarize(pool, values, weights, parts)
    return parts


def combine_parts(numbers: Numbers, parts: Callable[[Doubles | None], Doubles]) -> Summary:
    """Merge the statistics that `parts` gives. `numbers` describes the columns, and may be empty.

    Timestamps and 64-bit integers take two passes: the first finds an origin, and the second
    measures from it with all their digits.
    """
    origin = None
    if numbers.low_digits is not None:
        origin = combine_parts(numbers._replace(low_digits=None), parts).origin
    least, extent, n, weight, mean, unit, squares = parts(origin).transpose(1, 0, 2)
    with np.errstate(over="ignore", invalid="ignore"):
        found = _merged(
            Summary(least, np.zeros_like(least), extent, mean, unit, squares, n, weight)
        )
    if (overflows := ~np.isfinite(found.high)).any():
        raise ValueError(f"the range of {numbers.label(int(overflows.argmax()))} overflows")
    if origin is None:
        return found
    low, high, mean = found.origin + np.array([found.low, found.high, found.mean])
    return found._replace(origin=origin, low=low, high=high, mean=mean)


def merge_summaries(a: Summary, b: Summary) -> Summary:
    return _merged(Summary(*np.stack([a, b], axis=1)))


def _merged(parts: Summary) -> Summary:
    """Merge a summary whose fields have a row for each part (Chan, Golub and LeVeque, 1979)."""
    if len(parts.origin) == 1:
        return Summary(*(field[0] for field in parts))
    present, weight = parts.n > 0, parts.weight.sum(axis=0)

    def least(values: Doubles) -> Doubles:
        return np.where(weight > 0, values.min(axis=0, where=present, initial=np.inf), 0)

    origin = least(parts.origin)
    offset = np.where(present, parts.origin - origin, 0)
    low, high = least(offset + parts.low), -least(-offset - parts.high)
    means = np.where(present, offset + parts.mean, 0)
    mean = np.clip((parts.weight / np.where(weight > 0, weight, 1) * means).sum(axis=0), low, high)
    unit = np.ldexp(0.5, np.frexp(np.maximum(high - low, parts.unit.max(axis=0)))[1])
    within = parts.squares * (parts.unit / unit) ** 2
    between = parts.weight * (np.where(present, means - mean, 0) / unit) ** 2
    squares = (within + between).sum(axis=0)
    return Summary(origin, low, high, mean, unit, squares, parts.n.sum(axis=0), weight)
