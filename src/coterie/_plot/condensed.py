"""The condensed tree of HDBSCAN."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._core.types import Doubles, Indices
from .style import GREY, INK, axes, color, members_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STEPS = 200  # in the outline of one branch
MOST_NUMBERED = 40


def draw_condensed_tree(
    ax: Axes | None,
    parents: Indices,
    births: Doubles,
    labels: Indices,
    row_clusters: Indices,
    row_heights: Doubles,
) -> Axes:
    """A parent precedes its children. Heights are distances, and may be infinite."""
    ax = axes(ax, (7.2, 4.8))
    from matplotlib.collections import LineCollection, PolyCollection

    finite = np.concatenate([row_heights, births])
    finite = finite[np.isfinite(finite)]
    bottom, top = (finite.min() / 1.1, finite.max() * 1.3) if len(finite) else (0.5, 2)
    births, row_heights = np.minimum(births, top), np.minimum(row_heights, top)

    fallen = members_of(row_clusters, len(parents))
    sizes = np.array([len(rows) for rows in fallen])
    deaths = np.array([row_heights[rows].min(initial=top) for rows in fallen])
    for child in range(len(parents) - 1, 0, -1):
        sizes[parents[child]] += sizes[child]
        deaths[parents[child]] = births[child]
    middles = _lay_out(parents, sizes)

    branches = []
    for cluster, rows in enumerate(fallen):
        exits = np.sort(row_heights[rows])[::-1]
        steps = np.unique(np.linspace(0, len(exits), MOST_STEPS).astype(int))
        heights = np.concatenate([[births[cluster]], exits[steps[1:] - 1], [deaths[cluster]]])
        halves, ys = np.repeat(sizes[cluster] - steps, 2) / 2, np.repeat(heights, 2)[1:-1]
        xs = middles[cluster] + np.append(-halves, halves[::-1])
        branches.append(np.column_stack([xs, np.append(ys, ys[::-1])]))
    colors = ["#CCCCCC" if label < 0 else color(label) for label in labels]
    ax.add_collection(PolyCollection(branches, color=colors, linewidths=0.4))
    forks = [
        [(middles[child], births[child]), (middles[parents[child]], births[child])]
        for child in range(1, len(parents))
        if labels[parents[child]] < 0
    ]
    ax.add_collection(LineCollection(forks, color=GREY, linewidths=0.5))
    for label, cluster in zip(*np.unique(labels, return_index=True), strict=True):
        if label >= 0 and labels.max() < MOST_NUMBERED:
            place = middles[cluster], births[cluster]
            ax.annotate(
                str(label), place, (0, 2), textcoords="offset points", ha="center", color=INK
            )
    ax.set(yscale="log", ylim=(bottom, top), xlim=(-0.02 * sizes[0], 1.02 * sizes[0]))
    ax.set(xlabel="rows", ylabel="mutual reachability distance")
    return ax


def _lay_out(parents: Indices, sizes: Indices) -> Doubles:
    """The middle of each branch. Children share out their parent's width."""
    widths, lefts = sizes.astype(float), np.zeros(len(sizes))
    passed_on = np.bincount(parents[1:], sizes[1:], len(sizes))
    free = lefts.copy()
    for child, parent in enumerate(parents[1:], 1):
        widths[child] = widths[parent] * sizes[child] / passed_on[parent]
        lefts[child] = free[child] = free[parent]
        free[parent] += widths[child]
    return lefts + widths / 2
