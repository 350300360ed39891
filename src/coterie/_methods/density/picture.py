"""Core, border and noise rows on a plane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.types import Doubles, Flags, Indices
from ..._plot.style import COLORS, GREY, INK, color, draw_clusters, marker

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_roles(ax: Axes, points: Doubles, labels: Indices, is_border: Flags) -> None:
    """Core rows are filled, border rows hollow, and noise is grey crosses."""
    from matplotlib.lines import Line2D

    draw_clusters(ax, points[~is_border], labels[~is_border])
    size = ax.lines[-1].get_markersize()
    points, labels = points[is_border], labels[is_border]
    for shade in range(len(COLORS)):
        ax.plot(
            *points[labels % len(COLORS) == shade].T,
            "o",
            color=color(shade),
            markerfacecolor="white",
            markersize=size + 1,
            markeredgewidth=0.7,
            zorder=1.9,  # under the core rows
            rasterized=len(is_border) > 10_000,
        )
    clusters = [line for line in ax.lines if str(line.get_label()).isdecimal()]
    roles = [
        Line2D([], [], linestyle="", marker="o", color=INK, label="core"),
        Line2D([], [], linestyle="", marker="o", color=INK, fillstyle="none", label="border"),
        Line2D([], [], linestyle="", marker=marker(-1), color=GREY, label="noise"),
    ]
    legend = ax.legend(
        handles=roles + clusters, loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for line in legend.get_lines():
        line.set_markersize(7)
