"""The elbow of a falling cost.

The gain of k is g(k) = ln cost(k - 1) - ln cost(k), and the strength of its bend g(k) / g(k + 1).
That looks only a few steps ahead, so trying more values of k leaves it as it is.
"""

from __future__ import annotations

import numpy as np

from ..._core.types import Doubles, Indices

_MIN_STRENGTH = 3
_STEPS_AHEAD = 3


def bend_strengths(ks: Indices, costs: Doubles, n: int) -> Doubles:
    """NaN at both ends, and where the cost is 0 or falls no further."""
    found = np.full(len(ks), np.nan)
    usable = np.flatnonzero((costs > 0) & (costs < np.inf))
    k, logs = ks[usable], np.log(np.minimum.accumulate(costs[usable]))

    def slope(first: Indices, last: Indices) -> Doubles:
        """Against ln k, so that the steps in k may be of any size."""
        return (logs[first] - logs[last]) / np.log(k[last] / k[first])

    i = np.arange(1, len(k) - 1)
    gain = slope(i - 1, i) * np.log(k[i] / (k[i] - 1))
    # Look further ahead too, or one poor fit at k + 1 would pass for the end of the gains.
    ahead = np.maximum(slope(i, i + 1), slope(i, np.minimum(i + _STEPS_AHEAD, len(k) - 1)))
    # On n rows without clusters, gains differ by about (k + 4) / n, so no gain counts as less.
    next_gain = np.maximum(ahead * np.log((k[i] + 1) / k[i]), (k[i] + 4) / n)
    found[usable[i]] = np.where(ahead > 0, gain / next_gain, np.nan)
    return found


def find_elbow(ks: Indices, costs: Doubles, n: int) -> int | None:
    found = np.nan_to_num(bend_strengths(ks, costs, n))
    if found.max() >= _MIN_STRENGTH:
        return int(ks[found.argmax()])
    # If the rows are copies of a few distinct ones, the cost reaches 0 at that k.
    first_zero = np.argmax(costs == 0)
    return int(ks[first_zero]) if first_zero > 0 and 2 * ks[first_zero] <= n else None
