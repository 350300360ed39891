"""The reachability plot of OPTICS."""

from __future__ import annotations

import numpy as np

from .._core.types import Axes, Doubles, Indices
from .style import axes, color

MOST_BARS = 4000


def draw_reachability(ax: Axes | None, distances: Doubles, labels: Indices) -> Axes:
    """A bar for each row, or for the highest of several. The highest run off the top."""
    ax = axes(ax, (8, 3.6))
    from matplotlib.collections import PolyCollection

    n, finite = len(distances), distances[np.isfinite(distances)]
    # The valleys are what is read, so they set the scale, and the walls between them may be cut.
    within = distances[(labels >= 0) & np.isfinite(distances)]
    usual = np.quantile(within if len(within) else np.append(finite, 0), 0.95)
    top = 1.05 * min(finite.max(), 5 * usual or np.inf) if finite.any() else 1
    edges = np.unique(np.linspace(0, n, MOST_BARS + 1).astype(int))
    heights = np.minimum(np.maximum.reduceat(distances, edges[:-1]), top)
    xs = np.column_stack([edges[:-1], edges[:-1], edges[1:], edges[1:]])
    ys = heights[:, np.newaxis] * [0, 1, 1, 0]
    colors = [color(label) for label in labels[edges[:-1]]]
    bars = list(np.stack([xs, ys], axis=-1))
    ax.add_collection(PolyCollection(bars, color=colors, linewidths=0.3))
    ax.set(xlim=(0, n), ylim=(0, top), xlabel="rows, in order", ylabel="reachability distance")
    return ax
