"""Column scaling, learnt once and applied to any rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Protocol

import numpy as np

from .. import _native
from .._core.cached import cached_property
from .._core.types import Doubles, Flags, Floats
from .._storage import Record, require
from .floats import Numbers
from .summary import Summary, summarize

METHODS = ("zscore", "range", "robust")
_MAX_EXACT_SECONDS = 2**23  # a float64 below it tells nanoseconds apart


class Scaling(Record, kw_only=False):
    """Scaled = (value - origin - center) / spread. A constant column has spread 0, and gives 0.

    The origin lies among the column's values. Taking it off first is exact, however large it is.
    """

    method: str | None
    origin: Annotated[Doubles, "d"]
    center: Annotated[Doubles, "d"]
    spread: Annotated[Doubles, "d"]

    def apply(
        self, pool: _native.ThreadPool, values: Floats, low_digits: Doubles | None = None
    ) -> Floats:
        scaled = np.empty(values.shape, values.dtype)
        _native.rescale(pool, np.ascontiguousarray(values), low_digits, self._steps, scaled)
        return scaled

    @cached_property
    def _steps(self) -> Doubles:
        return np.array(
            [self.origin, self.center, np.where(self.spread > 0, self.spread, np.inf)], float
        )

    def only(self, columns: Flags) -> Scaling:
        """A scaling that changes only the flagged columns."""
        origin, center = (np.where(columns, shift, 0) for shift in (self.origin, self.center))
        return Scaling(self.method, origin, center, np.where(columns, self.spread, 1))

    def undo(self, scaled: Floats) -> Doubles:
        return scaled * self.spread + self.center + self.origin

    def _check(self) -> None:
        require(np.isfinite([self.origin, self.center, self.spread]).all(), "not finite")


class Statistics(Protocol):
    """What a scaling is learnt from: rows in memory, or Dask's blocks."""

    @property
    def numbers(self) -> Numbers:
        """The columns' names, times and precision. On Dask it has no rows."""

    @property
    def summary(self) -> Summary: ...

    def values_at(self, origin: Doubles, ranks: Doubles, unit: Doubles) -> Doubles:
        """Weighted order statistics of each column minus its origin, as a 2 x 3 x d array.

        The first three rows are the least values at which the cumulative weight exceeds `ranks`.
        The next three are those for ``ranks + unit``, between which the caller interpolates.
        """


@dataclass(frozen=True)
class LocalStatistics:
    pool: _native.ThreadPool
    numbers: Numbers
    weights: Doubles | None = None

    @cached_property
    def summary(self) -> Summary:
        return summarize(self.pool, self.numbers, self.weights)

    def values_at(self, origin: Doubles, ranks: Doubles, unit: Doubles) -> Doubles:
        values, low_digits = self.numbers.values, self.numbers.low_digits
        found = np.empty((2, *ranks.shape))
        _native.order_statistics(
            self.pool, values, low_digits, origin, self.weights, ranks, unit, found
        )
        return found


def learn_scaling(statistics: Statistics, method: str | None) -> Scaling:
    """With no method, the scaling only subtracts an origin, to keep the digits of large values."""
    if method is None:
        return shift(_central_origin(statistics))
    summary, precision = statistics.summary, statistics.numbers.precision
    if method == "range":
        extent = (summary.high - summary.low) * _varies(summary, precision)
        return Scaling(method, summary.origin, summary.low, extent)
    standard = zscore_scaling(summary, precision)
    if method == "zscore":
        return standard
    origin = _central_origin(statistics)
    low, median, high = _quartiles(statistics, origin)
    quartiles_differ = _exceeds_rounding(high - low, origin + low, precision)
    return Scaling(method, origin, median, np.where(quartiles_differ, high - low, standard.spread))


def zscore_scaling(summary: Summary, precision: Doubles | float) -> Scaling:
    deviation = summary.deviation() * _varies(summary, precision)
    return Scaling("zscore", summary.origin, summary.mean, deviation)


def shift(origin: Doubles) -> Scaling:
    return Scaling(None, origin, np.zeros_like(origin), np.ones_like(origin))


def _varies(summary: Summary, precision: Doubles | float) -> Flags:
    return _exceeds_rounding(summary.high - summary.low, summary.origin + summary.low, precision)


def _exceeds_rounding(extent: Doubles, start: Doubles, precision: Doubles | float) -> Flags:
    """Whether a range of `extent` at `start` is more than rounding, as in 0.3 and 0.1 * 3.

    Whole numbers that the float type holds exactly always count as different.
    """
    noise = precision * np.abs(start)
    is_whole = (noise <= 1) & (start % 1 == 0) & (extent >= 1)
    return (extent > 4 * noise) | is_whole


def _quartiles(statistics: Statistics, origin: Doubles) -> Doubles:
    """Each column's three quartiles, minus its origin. A weight counts as so many copies."""
    summary = statistics.summary
    unit = np.where(summary.n > 0, summary.weight_of_one_copy(), 1)
    ranks = np.outer([0.25, 0.5, 0.75], np.maximum(summary.weight / unit - 1, 0))
    slack = np.minimum(1e-9 * summary.weight, unit / 4)  # for the rounding of sums of weights
    below, above = statistics.values_at(origin, np.floor(ranks) * unit + slack, unit)
    return below + (above - below) * (ranks % 1)


def _central_origin(statistics: Statistics) -> Doubles:
    """An origin to subtract that loses no digit of the typical values, despite any outliers.

    For floats it is the point of their range nearest to 0. Timestamps and 64-bit integers have more
    digits than a float, so over a wide range it is their median. If many of them are 0, for
    "unknown", it is a value among the others.
    """
    numbers, summary = statistics.numbers, statistics.summary
    origin = np.clip(0, summary.origin, summary.origin + summary.high)
    needs_median = (np.asarray(numbers.precision) == 0) & (summary.high > _MAX_EXACT_SECONDS)
    if numbers.low_digits is None or not needs_median.any():
        return origin
    first, median, third = _quartiles(statistics, origin)
    above_zeros = np.where(third > 0, third, summary.high)
    has_many_zeros = (summary.origin == 0) & (first == 0)
    typical = origin + np.where(has_many_zeros, above_zeros, median)
    return np.where(needs_median, np.round(typical), origin)
