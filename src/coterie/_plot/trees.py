"""Dendrograms and nested cluster diagrams."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.types import Axes, Doubles, Indices
from .style import GREY, INK, axes, color, name_ticks, shortened

_MAX_NAMED, _MAX_NUMBERED = 40, 16  # rows of a nested diagram


class Dendrogram(NamedTuple):
    links: Doubles  # SciPy's linkage matrix
    starts: Indices  # the position of each node's first leaf

    @property
    def order(self) -> Indices:
        """The leaves from left to right."""
        order = np.empty(len(self.links) + 1, np.intp)
        order[self.starts[: len(order)]] = np.arange(len(order))
        return order


def branches(
    tree: Dendrogram, labels: Indices, max_tips: int, *, by_rows: bool = False
) -> tuple[Doubles, list[str], Indices]:
    """The lines of the last merges, each as three (place, height); their colours; and the tips.

    A tip is a row, or a subtree that is not drawn. Tips stand at 0, 1 and so on, or with
    `by_rows` in the middle of their rows.
    """
    links, starts = tree
    n = len(links) + 1
    first = max(0, n - max_tips)  # of the links that are shown
    joined = links[first:, :2].astype(np.intp)
    tips = joined[joined < n + first] if n > 1 else np.zeros(1, np.intp)
    tips = tips[np.argsort(starts[tips])]

    heights = np.concatenate([np.zeros(n + first), links[first:, 2]])
    lasts = starts + np.concatenate([np.zeros(n), links[:, 3] - 1]).astype(np.intp)
    in_order = labels[tree.order]
    # A node is inside one cluster if its first and last leaves are.
    clusters = np.where(in_order[starts] == in_order[lasts], in_order[starts], -1)
    places = np.zeros(len(starts))
    places[tips] = (starts[tips] + lasts[tips]) / 2 if by_rows else np.arange(len(tips))
    lines, colors = [], []
    for node, pair in enumerate(joined.tolist(), n + first):
        places[node] = places[pair].mean()
        for child in pair:
            lines.append([places[[child, child, node]], heights[[child, node, node]]])
            colors.append(color(clusters[child if child < n + first else node]))
    return np.reshape(lines, (-1, 2, 3)).transpose(0, 2, 1), colors, tips


def draw_dendrogram(
    ax: Axes | None,
    tree: Dendrogram,
    names: NDArray[Any],
    labels: Indices,
    cut_height: float | None,
    max_leaves: int,
    upright: bool,
) -> Axes:
    links, n = tree.links, len(labels)
    lines, colors, tips = branches(tree, labels, max_leaves)
    texts = [shortened(names[tip]) if tip < n else f"({links[tip - n, 3]:,.0f})" for tip in tips]

    breadth, margin = min(2 + 0.17 * len(tips), 30), 0.07 * max(map(len, texts))
    size = (max(breadth, 5), 4 + margin) if upright else (5.5 + margin, max(breadth - 1, 3))
    ax = axes(ax, size)
    from matplotlib.collections import LineCollection

    lines = lines if upright else lines[..., ::-1]
    ax.add_collection(
        LineCollection([*lines], colors=colors, linewidths=1.4, capstyle="projecting")
    )

    top = 1.04 * links[:, 2].max(initial=0) or 1
    along, up = (ax.xaxis, ax.yaxis) if upright else (ax.yaxis, ax.xaxis)
    along.set_label_text(f"{n:,} rows; a cluster's size is in brackets" if len(tips) < n else "")
    up.set_label_text("height")
    if upright:
        ax.set(xlim=(-0.7, len(tips) - 0.3), ylim=(0, top))
    else:
        ax.set(xlim=(0, top), ylim=(len(tips) - 0.3, -0.7))
    name_ticks(along, texts, 90 if upright and (margin > 0.2 or len(tips) > 20) else 0)
    if cut_height is not None:
        draw_line = ax.axhline if upright else ax.axvline
        draw_line(cut_height, color=INK, linewidth=0.8, linestyle="--")
    return ax


def draw_nested(ax: Axes | None, links: Doubles, names: NDArray[Any], points: Doubles) -> Axes:
    """A cluster's ring is the convex hull of its parts' rings, a step farther out."""
    ax = axes(ax, (6.4, 5.6))
    from .labels import Labels

    n, joined = len(points), links[:, :2].astype(int).tolist()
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
        if n <= _MAX_NUMBERED:
            box = {"boxstyle": "circle,pad=0.1", "facecolor": "white", "edgecolor": "none"}
            x, y = ring[(90 + 47 * depths[n + i]) % 360]
            ax.text(x, y, str(i + 1), color=shade, size=8, ha="center", va="center", bbox=box)
    ax.plot(*points.T, "o", color=INK, markersize=4 if n <= _MAX_NAMED else 2)
    if n <= _MAX_NAMED:
        Labels.of(ax).add([*map(shortened, names)], points, on_top=False, size=8, color=INK)
    ax.set_aspect("equal", "datalim")
    return ax
