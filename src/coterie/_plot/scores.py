"""Pictures of a clustering's scores."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import cluster_members
from .._core.display import cell
from .._core.types import Axes, Doubles, Indices
from .style import GREY, INK, axes, color, literal

if TYPE_CHECKING:
    from matplotlib.axis import Axis

_MAX_BARS, _MAX_NAMES = 2000, 40


def draw_silhouette(
    ax: Axes | None, widths: Doubles, labels: Indices, clusters: NDArray[Any], mean: float
) -> Axes:
    k, is_scored = len(clusters), ~np.isnan(widths)
    widths = widths[is_scored]
    ax = axes(ax, (6.4, float(np.clip(0.18 * k, 4.8, 10))))
    from matplotlib.collections import PolyCollection

    parts = [widths[members] for members in cluster_members(labels[is_scored], k)]
    sizes = np.array(list(map(len, parts)))
    n, outlines = sizes.sum(), []
    spacing = n * min(0.02, 0.2 / k)
    tops = np.cumsum(sizes + spacing) - sizes
    for top, part in zip(tops, parts, strict=True):
        # More bars than the picture has pixels would only cost time.
        bars = min(len(part), _MAX_BARS * len(part) // n + 2)
        shown = np.sort(part)[np.linspace(len(part) - 1, 0, bars).round().astype(int)]
        edges = top + np.linspace(0, len(part), bars + 1)
        outlines.append(np.column_stack([[0, *np.repeat(shown, 2), 0], np.repeat(edges, 2)]))
    ax.add_collection(PolyCollection(outlines, facecolors=list(map(color, range(k))), linewidths=0))
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.axvline(mean, color=INK, linestyle="--", linewidth=1)
    ax.set(xlim=(min(widths.min(), 0) - 0.03, 1), ylim=(n + spacing * (k + 1), 0))
    ax.set(xlabel="silhouette width", ylabel="cluster", title=f"Mean width {mean:.3f} (dashed)")
    _name_clusters(ax.yaxis, tops + sizes / 2, clusters, n / 60)
    return ax


def draw_similarities(
    ax: Axes | None, similarities: Doubles, clusters: NDArray[Any], sizes: Indices, title: str
) -> Axes:
    n, ends = sizes.sum(), np.cumsum(sizes)
    ax = axes(ax, (6.6, 5.6))
    image = ax.imshow(similarities, "viridis", extent=(0, n, n, 0), interpolation="antialiased")
    ax.figure.colorbar(image, ax=ax, label=title, shrink=0.8)
    for axis in ax.xaxis, ax.yaxis:
        _name_clusters(axis, ends - sizes / 2, clusters, n / 35)
        axis.set_ticks([0, *ends] if len(sizes) <= 100 else [], minor=True)
    _turn_long_names(ax)
    ax.set(xlabel="rows, by cluster", ylabel="rows, by cluster")
    return ax


def draw_table(
    ax: Axes | None, table: Indices, clusters: NDArray[Any], classes: NDArray[Any], title: str
) -> Axes:
    side = float(np.clip(0.17 * max(table.shape), 4.8, 9))
    ax = axes(ax, (side + 1.4, side))
    image = ax.imshow(table, cmap="Blues", aspect="auto", vmin=0)
    ax.figure.colorbar(image, ax=ax, label="rows")
    if max(table.shape) <= 12:
        for (row, column), n in np.ndenumerate(table):
            ink = "white" if n > 0.6 * table.max() else INK
            ax.text(column, row, str(n), ha="center", va="center", color=ink)
    _name_clusters(ax.xaxis, np.arange(len(classes), dtype=float), classes, 0)
    _name_clusters(ax.yaxis, np.arange(len(clusters), dtype=float), clusters, 0)
    _turn_long_names(ax)
    ax.set(xlabel="class", ylabel="cluster", title=title)
    return ax


def draw_stability(
    ax: Axes | None,
    means: Doubles,
    resamples: Doubles,
    clusters: NDArray[Any],
    marks: Mapping[str, float],
) -> Axes:
    """Each cluster's mean similarity as a dot, on a line that spans 80% of the resamples."""
    k = len(clusters)
    ax = axes(ax, (6.4, float(np.clip(1.5 + 0.3 * k, 2.6, 9))))
    drawn = np.flatnonzero(np.isfinite(means))
    shades = [color(j) for j in drawn.tolist()]
    low, high = np.nanquantile(resamples[:, drawn], [0.1, 0.9], axis=0)
    ax.hlines(drawn, low, high, colors=shades)
    ax.scatter(means[drawn], drawn, c=shades, zorder=3)
    for name, place in marks.items():
        ax.axvline(place, color=GREY, linestyle="--", linewidth=0.8, zorder=0)
        ax.text(place, 1.01, name, transform=ax.get_xaxis_transform(), ha="center", color=INK)
    named = range(0, k, math.ceil(k / _MAX_NAMES))
    ax.set_yticks(named, [literal(cell(clusters[j])) for j in named])
    ax.set(xlim=(0, 1.03), ylim=(k - 0.5, -0.5), ylabel="cluster")
    ax.set_xlabel("Jaccard similarity to the best match in a resample")
    return ax


def _turn_long_names(ax: Axes) -> None:
    names = [label.get_text() for label in ax.get_xticklabels()]
    is_crowded = len(names) * max(map(len, names)) > 45
    ax.tick_params(axis="x", labelrotation=90 if is_crowded else 0)


def _name_clusters(axis: Axis, places: Doubles, clusters: NDArray[Any], spacing: float) -> None:
    """A name is left out where it would run into the one before."""
    named = [0]
    for j in range(1, len(places)):
        if places[j] - places[named[-1]] >= spacing:
            named.append(j)
    axis.set_ticks(places[named], [literal(cell(name)) for name in clusters[named]])
    axis.set_tick_params(length=0, labelsize=8 if len(named) > 12 else None)
