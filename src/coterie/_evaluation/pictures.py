"""The pictures of the evaluation results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._display import cell
from .._labels import cluster_totals, sort_by_cluster
from .._plot import INK, axes, color, literal
from .._types import Doubles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from .silhouette import Silhouette

_MOST_BARS = 2000


def draw_silhouette(result: Silhouette, ax: Axes | None) -> Axes:
    scored = np.where(np.isnan(result.widths), -1, result.labels)
    k = len(result.sizes)
    ax = axes(ax, (6.4, float(np.clip(0.18 * k, 4.8, 10))))
    from matplotlib.collections import PolyCollection

    sizes = cluster_totals(scored, k)
    n, outlines = sizes.sum(), []
    gap = n * min(0.02, 0.2 / k)
    tops = np.cumsum(sizes + gap) - sizes
    parts = np.split(result.widths[sort_by_cluster(scored, k)], np.cumsum(sizes)[:-1])
    for top, widths in zip(tops, parts, strict=True):
        # More bars than the picture has pixels would only cost time.
        bars = min(len(widths), _MOST_BARS * len(widths) // n + 2)
        shown = np.sort(widths)[np.linspace(len(widths) - 1, 0, bars).round().astype(int)]
        edges = top + np.linspace(0, len(widths), bars + 1)
        outlines.append(np.column_stack([[0, *np.repeat(shown, 2), 0], np.repeat(edges, 2)]))
    ax.add_collection(PolyCollection(outlines, facecolors=list(map(color, range(k))), linewidths=0))
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.axvline(result.mean, color=INK, linestyle="--", linewidth=1)
    ax.set(xlim=(min(np.nanmin(result.widths), 0) - 0.03, 1), ylim=(n + gap * (k + 1), 0))
    ax.set(
        xlabel="silhouette width", ylabel="cluster", title=f"Mean width {result.mean:.3f} (dashed)"
    )
    _name_clusters(ax.yaxis, tops + sizes / 2, result.clusters, n / 60)
    return ax


def _name_clusters(axis: Axis, places: Doubles, clusters: NDArray[Any], room: float) -> None:
    """A name is left out where it would run into the one before."""
    named = [0]
    for j in range(1, len(places)):
        if places[j] - places[named[-1]] >= room:
            named.append(j)
    axis.set_ticks(places[named], [literal(cell(name)) for name in clusters[named]])
    axis.set_tick_params(length=0, labelsize=8 if len(named) > 12 else None)
