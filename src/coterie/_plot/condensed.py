"""The condensed tree of HDBSCAN."""

from __future__ import annotations

import numpy as np

from .._core.arrays import cluster_members
from .._core.types import Axes, Doubles, Indices
from .style import GREY, INK, axes, color

_MAX_STEPS = 200  # in the outline of one branch
_MAX_NUMBERED = 20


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

    from .labels import Labels

    finite = np.concatenate([row_heights, births])
    finite = finite[np.isfinite(finite)]
    bottom, top = (finite.min() / 1.1, finite.max() * 1.3) if len(finite) else (0.5, 2)
    births, row_heights = np.minimum(births, top), np.minimum(row_heights, top)

    leaving = cluster_members(row_clusters, len(parents))  # the rows that fall out of each cluster
    sizes = np.array([len(rows) for rows in leaving])
    deaths = np.array([row_heights[rows].min(initial=top) for rows in leaving])
    for child in range(len(parents) - 1, 0, -1):
        sizes[parents[child]] += sizes[child]
        deaths[parents[child]] = births[child]
    middles = _lay_out(parents, sizes)

    branches = []
    for cluster, rows in enumerate(leaving):
        exits = np.sort(row_heights[rows])[::-1]
        steps = np.unique(np.linspace(0, len(exits), _MAX_STEPS).astype(int))
        heights = np.concatenate([[births[cluster]], exits[steps[1:] - 1], [deaths[cluster]]])
        halves, ys = np.repeat(sizes[cluster] - steps, 2) / 2, np.repeat(heights, 2)[1:-1]
        xs = middles[cluster] + np.append(-halves, halves[::-1])
        branches.append(np.column_stack([xs, np.append(ys, ys[::-1])]))
    colors = ["#CCCCCC" if label < 0 else color(label) for label in labels]
    ax.add_collection(PolyCollection(branches, color=colors, linewidths=0.4))
    forks = [
        [(middles[child], births[child]), (middles[parents[child]], births[child])]
        for child in range(1, len(parents))
    ]
    ax.add_collection(LineCollection(forks, color=[colors[i] for i in parents[1:]], linewidths=1.5))
    numbers, firsts = np.unique(labels, return_index=True)
    if 0 <= labels.max() < _MAX_NUMBERED:
        places = np.column_stack([middles, births])[firsts[numbers >= 0]]
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": GREY}
        texts = [*map(str, numbers[numbers >= 0])]
        Labels.of(ax).add(texts, places, on_top=True, size=8, color=INK, bbox=box)
    ax.set(yscale="log", ylim=(bottom, top), xlim=(0, 2 * middles[0]), xticks=[])
    ax.set_xlabel(f"a branch is as wide as its rows; the trunk starts with {sizes[0]:,}")
    ax.set_ylabel("mutual reachability distance")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter("{x:g}" if top < 20 * bottom else "")
    ax.spines["bottom"].set_visible(False)
    return ax


def _lay_out(parents: Indices, sizes: Indices) -> Doubles:
    """The middle of each branch. The leaves stand in a row, a little apart."""
    children: list[list[int]] = [[] for _ in parents]
    for child, parent in enumerate(parents[1:].tolist(), 1):
        children[parent].append(child)
    spacing = 0.5 * sizes[0] / sum(not own for own in children)
    widths = 1.3 * sizes + spacing
    for cluster in reversed(range(len(parents))):
        widths[cluster] = max(widths[cluster], widths[children[cluster]].sum())
    middles = widths / 2
    for cluster, own in enumerate(children):
        ends = np.cumsum(widths[own])
        middles[own] = middles[cluster] + ends - (widths[own] + widths[own].sum()) / 2
    return middles
