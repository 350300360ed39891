"""The pictures of the evaluation results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._core.display import cell
from .._core.types import Doubles
from .._input.blocks import cluster_sums
from .._input.labels import cluster_totals, sort_by_cluster
from .._plot.style import INK, axes, color, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from .choose_k import Choice
    from .compare import Comparison
    from .partition import Partition
    from .silhouette import Silhouette

_MOST_BARS, _MOST_BINS, _ROWS_A_BIN, _MOST_GROUPS = 2000, 500, 8, 50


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


def draw_matrix(partition: Partition, ax: Axes | None) -> Axes:
    data, n = partition.data, len(partition.order)
    n_bins = min(n, _MOST_BINS)
    n_shown = min(n, n_bins * _ROWS_A_BIN)
    rows = partition.order[np.arange(n_shown) * n // n_shown]
    bins = np.arange(n_shown) * n_bins // n_shown
    sums = cluster_sums(data, rows, data, rows, bins[:, np.newaxis], n_bins)
    counts = np.bincount(bins)
    means = np.add.reduceat(sums, np.cumsum(counts) - counts, axis=1) / np.outer(counts, counts)
    is_angular = data.metric.is_angular
    similarities = 1 - means / (1 if is_angular else means.max() or 1)

    ax = axes(ax, (6.6, 5.6))
    image = ax.imshow(
        similarities, cmap="viridis", extent=(0, n, n, 0), interpolation="antialiased"
    )
    title = (
        f"{data.metric.name} similarity"
        if is_angular
        else "similarity: 1 - distance / greatest shown"
    )
    ax.figure.colorbar(image, ax=ax, label=title, shrink=0.8)
    for axis in ax.xaxis, ax.yaxis:
        _name_clusters(axis, partition.starts[1:] - partition.sizes / 2, partition.clusters, n / 35)
        axis.set_ticks(partition.starts if partition.k <= 100 else [], minor=True)
    _turn_long_names(ax)
    ax.set(xlabel="rows, by cluster", ylabel="rows, by cluster")
    return ax


def draw_comparison(result: Comparison, ax: Axes | None) -> Axes:
    rows, columns = (
        np.sort(np.argsort(-sizes, kind="stable")[:_MOST_GROUPS])
        for sizes in (result.sizes, result.class_sizes)
    )
    i, j, counts = result.cells[
        :, np.isin(result.cells[0], rows) & np.isin(result.cells[1], columns)
    ]
    table = np.zeros((len(rows), len(columns)), int)
    table[np.searchsorted(rows, i), np.searchsorted(columns, j)] = counts

    side = float(np.clip(0.17 * max(table.shape), 4.8, 9))
    ax = axes(ax, (side + 1.4, side))
    image = ax.imshow(table, cmap="Blues", aspect="auto", vmin=0)
    ax.figure.colorbar(image, ax=ax, label="rows")
    if max(table.shape) <= 12:
        for (row, column), n in np.ndenumerate(table):
            ink = "white" if n > 0.6 * table.max() else INK
            ax.text(column, row, str(n), ha="center", va="center", color=ink)
    _name_clusters(ax.xaxis, np.arange(len(columns), dtype=float), result.classes[columns], 0)
    _name_clusters(ax.yaxis, np.arange(len(rows), dtype=float), result.clusters[rows], 0)
    _turn_long_names(ax)
    ax.set(
        xlabel="class", ylabel="cluster", title=f"Adjusted Rand index {result.adjusted_rand:.3f}"
    )
    return ax


def draw_choice(result: Choice, ax: Axes | None) -> Axes:
    ax = axes(ax)
    twin: Any = ax.twinx()
    twin.spines["top"].set_visible(False)
    curves = (
        (ax, result.costs, "cost", result.elbow, "elbow", "o-", color(0)),
        (twin, result.silhouettes, "mean silhouette", result.best, "peak", "s--", color(3)),
    )
    lines: list[Any] = []
    labels = []
    for side, values, name, k, verdict, style, ink in curves:
        lines += side.plot(result.ks, values, style, color=ink, markersize=4, label=name)
        side.set_ylabel(name, color=ink)
        labels.append(f"{name}: no {verdict}" if k is None else f"{name}: {verdict} at k = {k}")
        if k is not None:
            side.plot(
                k, values[result.ks == k], style[0], color=ink, markersize=13, fillstyle="none"
            )
    positive = result.costs[result.costs > 0]
    if len(positive) == len(result.ks) and positive.max() > 30 * positive.min():
        ax.set_yscale("log")  # a late knee would be lost at the foot of the curve
    ax.locator_params(axis="x", integer=True, nbins=16)
    ax.set_xlabel("number of clusters, k")
    ax.legend(lines, labels, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax


def _turn_long_names(ax: Axes) -> None:
    names = [label.get_text() for label in ax.get_xticklabels()]
    ax.tick_params(axis="x", labelrotation=90 * (len(names) * max(map(len, names)) > 45))


def _name_clusters(axis: Axis, places: Doubles, clusters: NDArray[Any], room: float) -> None:
    """A name is left out where it would run into the one before."""
    named = [0]
    for j in range(1, len(places)):
        if places[j] - places[named[-1]] >= room:
            named.append(j)
    axis.set_ticks(places[named], [literal(cell(name)) for name in clusters[named]])
    axis.set_tick_params(length=0, labelsize=8 if len(named) > 12 else None)
