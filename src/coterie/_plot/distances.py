"""Pictures of the distances between neighbours."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from .._core.types import Axes, Doubles, Floats, Indices
from .style import axes, color

_MAX_BARS = 4000


def draw_k_distances(ax: Axes | None, distances: Doubles, knee: float, min_samples: int) -> Axes:
    ax = axes(ax)
    heights = np.sort(distances[np.isfinite(distances)])
    n_core = int(np.searchsorted(heights, knee, "right"))
    ax.plot(np.arange(1, len(heights) + 1), heights, color=color(0))
    label = f"knee: eps = {knee:.4g}, {n_core:,} of {len(heights):,} rows core"
    ax.axhline(knee, color=color(3), linestyle="--", linewidth=1, label=label)
    ax.plot(n_core, knee, "o", color=color(3))
    top = max(knee, min(heights[-1], 3 * heights[int(0.99 * (len(heights) - 1))]))
    ax.set(
        xlabel="rows, sorted",
        ylabel=f"k-distance (min_samples = {min_samples})",
        ylim=(0, 1.05 * min(top, 10 * knee)),
    )
    ax.legend(loc="upper left", frameon=False)
    return ax


def draw_histograms(ax: Axes | None, distances: Mapping[str, Floats], counted: str) -> Axes:
    ax = axes(ax)
    for i, (label, values) in enumerate(distances.items()):
        finite = values[np.isfinite(values)].astype(float)
        ax.hist(finite, bins=50, histtype="step", color=color(i), label=label)
    ax.set(xlabel="distance", ylabel=counted)
    ax.legend(frameon=False)
    return ax


def draw_reachability(ax: Axes | None, distances: Doubles, labels: Indices) -> Axes:
    """A bar for each row, or for the highest of several. The highest run off the top."""
    ax = axes(ax, (8, 3.6))
    from matplotlib.collections import PolyCollection

    n, finite = len(distances), distances[np.isfinite(distances)]
    # The valleys are what is read, so they set the scale, and the walls between them may be cut.
    within = distances[(labels >= 0) & np.isfinite(distances)]
    usual = np.quantile(within if len(within) else np.append(finite, 0), 0.95)
    top = 1.05 * min(finite.max(), 5 * usual or np.inf) if finite.any() else 1
    edges = np.unique(np.linspace(0, n, _MAX_BARS + 1).astype(int))
    heights = np.minimum(np.maximum.reduceat(distances, edges[:-1]), top)
    xs = np.column_stack([edges[:-1], edges[:-1], edges[1:], edges[1:]])
    ys = heights[:, np.newaxis] * [0, 1, 1, 0]
    colors = [color(label) for label in labels[edges[:-1]]]
    bars = list(np.stack([xs, ys], axis=-1))
    ax.add_collection(PolyCollection(bars, color=colors, linewidths=0.3))
    ax.set(xlim=(0, n), ylim=(0, top), xlabel="rows, in order", ylabel="reachability distance")
    return ax
