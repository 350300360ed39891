"""What every picture shares: its axes, its colours and its text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.checks import import_extra
from .._core.sorting import argsort
from .._core.types import Doubles, Indices

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, and two of Tol's. With 8 markers, 72 clusters each have their own look.
COLORS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#56B4E9",
    "#CC79A7",
    "#332288",
    "#F0E442",
    "#882255",
)
MARKERS = "os^DvP<>"
GREY, INK = "#999999", "#222222"


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.8)) -> Axes:
    """The user's axes, or those of a new figure of `size` inches."""
    if ax is None:
        _, ax = import_extra("matplotlib.pyplot", "plot").subplots(
            figsize=size, layout="constrained"
        )
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def color(cluster: int) -> str:
    return GREY if cluster < 0 else COLORS[cluster % len(COLORS)]


def marker(cluster: int) -> str:
    return "x" if cluster < 0 else MARKERS[cluster % len(MARKERS)]


def point_size(n: int) -> float:
    return float(np.clip(40 / n**0.33, 1, 6))


def literal(text: object) -> str:
    """What makes matplotlib show `text` as it is: between dollars it would read mathematics."""
    return str(text).replace("$", r"\$")


def members_of(labels: Indices, k: int) -> list[Indices]:
    """The rows with each label from 0 to k - 1."""
    return np.split(argsort(labels), np.cumsum(np.bincount(labels, minlength=k))[:-1])


def draw_clusters(
    ax: Axes, points: Doubles, labels: Indices, centers: Doubles | None = None
) -> None:
    """Scatter n x 2 points by cluster, with a legend or, once colours repeat, a number on each."""
    size = point_size(len(points))
    groups = members_of(labels + 1, 0)
    is_crowded = labels.max() >= len(COLORS)
    for cluster, members in enumerate(groups, -1):
        shown = points[members][np.isfinite(points[members]).all(axis=1)]
        if not len(shown):
            continue
        ax.plot(  # much faster than scatter
            *shown.T,
            marker(cluster),
            color=color(cluster),
            markersize=size,
            markeredgewidth=0.7 if cluster < 0 else 0,
            alpha=0.8,
            rasterized=len(points) > 10_000,
            label="noise" if cluster < 0 else None if is_crowded else str(cluster),
        )
        if is_crowded and cluster >= 0 and len(groups) <= 150:
            _number(ax, cluster, shown)
    if centers is not None:
        style: dict[str, Any] = {"color": INK, "markeredgecolor": "white", "markeredgewidth": 0.7}
        ax.plot(*centers.T, "X", markersize=6 if is_crowded else 10, label="centre", **style)
    if ax.get_legend_handles_labels()[0]:
        title = None if is_crowded else "cluster"
        legend = ax.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for line in legend.get_lines():
            line.set_markersize(7)


def _number(ax: Axes, cluster: int, points: Doubles) -> None:
    """At the point nearest the middle, which in a ring is not the middle itself."""
    from matplotlib.patheffects import withStroke

    place = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]
    ax.annotate(
        str(cluster),
        (place[0], place[1]),
        xytext=(3, 3),
        textcoords="offset points",
        fontsize=8,
        color=INK,
        path_effects=[withStroke(linewidth=2, foreground="white")],
    )
