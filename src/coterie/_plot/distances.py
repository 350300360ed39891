"""Pictures of the distances between neighbours."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from .._core.types import Axes, Doubles, Floats
from .style import axes, color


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
