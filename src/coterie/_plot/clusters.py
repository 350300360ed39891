"""Clusters as points on a plane."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import cluster_members
from .._core.types import Axes, Doubles, Flags, Indices
from .outlines import Outline, draw_outlines
from .style import COLORS, INK, N_STYLES, color, marker, point_size, shortened

_LAYER_ROWS, _MAX_LINES = 500, 600
_MAX_VECTOR_POINTS = 10_000  # more would swell a PDF or SVG file
_MAX_NUMBERED = 150  # clusters


def draw_clusters(
    ax: Axes,
    points: Doubles,
    labels: Indices,
    *,
    centers: Doubles | None = None,
    outline: Outline = None,
    names: NDArray[Any] | None = None,
    is_border: Flags | None = None,
    is_whole: bool = False,
) -> None:
    """Scatter n x 2 points, of which those with NaN are left out. Border rows are hollow.

    A few clusters get a legend, and more each get their number, at the centre. `is_whole` says that
    the plane hides no dimension, so that hulls overlap only if they miss the clusters' shapes.
    """
    from .labels import Labels

    shown = np.isfinite(points).all(axis=1)
    points, labels = points[shown], labels[shown]
    _scatter(ax, points, labels, np.zeros_like(labels) if is_border is None else is_border[shown])

    members = cluster_members(labels)
    clusters = {j: points[rows] for j, rows in enumerate(members) if len(rows)}
    is_crowded, is_numbered = len(members) > len(COLORS), len(members) <= _MAX_NUMBERED
    if outline != "auto" or is_numbered:
        draw_outlines(ax, clusters, outline, max_overlap=0.01 if is_whole else 0.3)
    if centers is not None and not is_crowded:
        style: dict[str, Any] = {"color": INK, "markeredgecolor": "white", "markeredgewidth": 0.7}
        ax.plot(*centers.T, "X", markersize=10, label="centre", **style)
    if not len(points):
        return
    if is_crowded and is_numbered:
        _number(ax, clusters, centers)
    if names is not None:
        Labels.of(ax).add([*map(shortened, names[shown])], points, on_top=False, size=7, color=INK)
    sizes = {} if is_crowded else {j: len(own) for j, own in clusters.items()}
    _legend(ax, sizes, bool(labels.min() < 0), is_border is not None)


def _scatter(ax: Axes, points: Doubles, labels: Indices, is_border: NDArray[Any]) -> None:
    """A line of markers is far quicker than `scatter`, but has only one colour and marker.

    Each cluster is drawn in several layers, so that the last does not hide those it overlaps.
    """
    n = len(points)
    styles = np.where(labels < 0, 0, labels % N_STYLES + 1)  # noise is first
    groups = []
    for key, rows in enumerate(cluster_members(2 * styles + is_border)):
        if len(rows):
            groups.append((key // 2 - 1, key % 2 == 1, rows))
    n_layers = max(min(n // _LAYER_ROWS, _MAX_LINES // max(len(groups), 1)), 1)
    for layer in range(n_layers):
        for cluster, is_hollow, rows in groups:
            name, is_faint = "noise" if cluster < 0 else str(cluster), cluster < 0 or is_hollow
            ax.plot(
                *points[rows[layer::n_layers]].T,
                marker(cluster),
                color=color(cluster),
                markerfacecolor="white" if is_hollow else color(cluster),
                markersize=point_size(n),
                markeredgewidth=0.7 if is_faint else 0,
                alpha=0.8,
                zorder=1.9 if is_faint else 2,
                rasterized=n > _MAX_VECTOR_POINTS,
                label=name if layer == 0 and not is_hollow else None,
            )


def _number(ax: Axes, clusters: dict[int, Doubles], centers: Doubles | None) -> None:
    """Write each cluster's number on it. The largest have first choice of a place."""
    from .labels import Labels

    for j in sorted(clusters, key=lambda j: -len(clusters[j])):
        box = {"boxstyle": "round,pad=0.15", "fc": ("white", 0.9), "ec": color(j)}
        place = _middle(clusters[j]) if centers is None else centers[[j]]
        Labels.of(ax).add([str(j)], place, on_top=True, size=8, color=INK, bbox=box)


def _middle(points: Doubles) -> Doubles:
    """1 x 2: the point nearest the middle, which in a ring is not the middle itself."""
    offsets = np.abs(points - np.median(points, axis=0))
    return points[[(offsets / np.maximum(offsets.mean(axis=0), 1e-300)).sum(axis=1).argmin()]]


def _legend(ax: Axes, sizes: dict[int, int], has_noise: bool, has_borders: bool) -> None:
    from matplotlib.lines import Line2D

    def key(label: str, cluster: int, **style: Any) -> Line2D:
        style = {"marker": marker(cluster), "color": color(cluster), **style}
        return Line2D([], [], linestyle="", markersize=7, label=label, **style)

    keys = []
    if has_borders:
        keys += [key("core", 0, color=INK), key("border", 0, color=INK, fillstyle="none")]
    if has_noise:
        keys.append(key("noise", -1))
    keys += [key(f"{j} ({size:,})", j) for j, size in sizes.items()]
    keys += [line for line in ax.lines if line.get_label() == "centre"]
    if keys:
        title = "cluster (rows)" if sizes else None
        ax.legend(handles=keys, title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
