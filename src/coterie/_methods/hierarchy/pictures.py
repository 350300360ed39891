"""Dendrograms and nested cluster diagrams."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..._core.types import Doubles, Indices
from ..._plot.style import GREY, INK, axes, color, literal
from .links import children, node_heights, node_starts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LONGEST_NAME = 40
MOST_NAMED, MOST_NUMBERED = 40, 16  # rows of a nested diagram


def draw_dendrogram(
    ax: Axes | None,
    links: Doubles,
    names: NDArray[Any],
    labels: Indices,
    cut_height: float | None,
    max_leaves: int,
    upright: bool,
) -> Axes:
    n = len(links) + 1
    first = max(0, n - max_leaves)  # of the links that are shown
    joined, starts = children(links[first:]), node_starts(links)
    tips = joined[joined < n + first] if n > 1 else np.zeros(1, np.intp)
    tips = tips[np.argsort(starts[tips])]
    texts = [_short(names[tip]) if tip < n else f"({links[tip - n, 3]:,.0f})" for tip in tips]

    breadth, margin = min(2 + 0.17 * len(tips), 30), 0.07 * max(map(len, texts))
    size = (max(breadth, 5), 4 + margin) if upright else (5.5 + margin, max(breadth - 1, 3))
    ax = axes(ax, size)
    from matplotlib.collections import LineCollection

    heights, clusters = node_heights(links), _node_clusters(links, starts, labels)
    heights[tips] = 0
    place: dict[int, float] = dict(zip(tips.tolist(), range(len(tips)), strict=True))
    lines, colors = [], []
    for node, pair in enumerate(joined.tolist(), n + first):
        place[node] = (place[pair[0]] + place[pair[1]]) / 2
        for child in pair:
            corners = [(child, child), (child, node), (node, node)]
            lines.append([(place[x], heights[y])[:: 1 if upright else -1] for x, y in corners])
            colors.append(color(clusters[child if child in tips else node]))
    ax.add_collection(LineCollection(lines, colors=colors, linewidths=1.4, capstyle="projecting"))

    top = 1.04 * links[:, 2].max(initial=0) or 1
    along, up = (ax.xaxis, ax.yaxis) if upright else (ax.yaxis, ax.xaxis)
    turned = upright and (margin > 0.2 or len(tips) > 20)
    along.set_ticks(range(len(tips)), texts, rotation=90 if turned else 0, fontsize=9)
    along.set_tick_params(length=0)
    along.set_label_text(f"{n:,} rows; a cluster's size is in brackets" if first else "")
    up.set_label_text("height")
    span = (-0.7, len(tips) - 0.3)
    ax.set(xlim=span if upright else (0, top), ylim=(0, top) if upright else span[::-1])
    if cut_height is not None:
        (ax.axhline if upright else ax.axvline)(
            cut_height, color=INK, linewidth=0.8, linestyle="--"
        )
    return ax


def _node_clusters(links: Doubles, starts: Indices, labels: Indices) -> Indices:
    """The cluster that holds each node; -1 for a node that spans several."""
    in_order = np.empty_like(labels)
    in_order[starts[: len(labels)]] = labels
    ends = starts + np.concatenate([np.ones_like(labels), links[:, 3].astype(np.intp)])
    return np.where(in_order[starts] == in_order[ends - 1], in_order[starts], -1)


def _short(name: object) -> str:
    text = str(name)
    return literal(text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…")


def draw_nested(ax: Axes | None, links: Doubles, names: NDArray[Any], points: Doubles) -> Axes:
    """A cluster's ring is the convex hull of its parts' rings, a step farther out."""
    ax = axes(ax, (6.4, 5.6))
    n, joined = len(points), children(links).tolist()
    depths = [0] * n
    for left, right in joined:
        depths.append(1 + max(depths[left], depths[right]))
    widest_step = (np.ptp(points, axis=0).max() or 1) * min(0.03, 0.2 / max(depths[-1], 1))
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    outwards = np.column_stack([np.cos(angles), np.sin(angles)])

    # A ring is kept as its outermost point in each direction.
    rings = [point + 0.4 * widest_step * outwards for point in points]
    for i, (left, right) in enumerate(joined):
        left_is_outer = ((rings[left] - rings[right]) * outwards).sum(axis=1, keepdims=True) > 0
        ring = np.where(left_is_outer, rings[left], rings[right])
        ring += min(0.06 * np.ptp(ring, axis=0).max(), widest_step) * outwards
        rings.append(ring)
        shade = color(i % 7)  # the next is yellow, too pale for a thin line
        ax.fill(*ring.T, facecolor=(GREY, 0.04), edgecolor=shade, linewidth=1.2)
        if n <= MOST_NUMBERED:
            box = {"boxstyle": "circle,pad=0.1", "facecolor": "white", "edgecolor": "none"}
            x, y = ring[(90 + 47 * depths[n + i]) % 360]
            ax.text(x, y, str(i + 1), color=shade, size=8, ha="center", va="center", bbox=box)
    ax.plot(*points.T, "o", color=INK, markersize=4 if n <= MOST_NAMED else 2)
    for name, (x, y) in zip(names, points, strict=True) if n <= MOST_NAMED else ():
        ax.annotate(_short(name), (x, y), (4, -3), textcoords="offset points", size=8, color=INK)
    ax.set_aspect("equal", "datalim")
    return ax
