"""A threshold tree as an indented list, with a bar for each leaf."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._core.types import Axes
from .style import GREY, INK, axes, color, extent_in_points, shortened

_INDENT, _BAR, _LONGEST = 3, 22, 70  # in characters
_CHARACTER = 0.6  # its width, in font sizes


def draw_rules(
    ax: Axes | None, nodes: Sequence[tuple[int, str, int | None, int, int]], title: str
) -> Axes:
    """Nodes come depth first, each as (depth, text, label or None, rows, rows of that label)."""
    text_width = max(_INDENT * depth + min(len(text), _LONGEST) for depth, text, *_ in nodes)
    bars = text_width + 15
    width = bars + _BAR + 27
    ax = axes(ax, (width * _CHARACTER * 10 / 72, 0.7 + 0.28 * len(nodes)))
    ax.set(xlim=(0, width), ylim=(len(nodes) - 0.5, -0.5), title=title)
    ax.set_axis_off()
    across, down = extent_in_points(ax)
    points = min(10, across / width / _CHARACTER, 0.8 * down / len(nodes))
    font: dict[str, Any] = {"size": points, "va": "center", "bbox": {"color": "white", "pad": 2}}
    unit = _BAR / max(size for *_, label, size, _ in nodes if label is not None)

    parents: list[int] = []  # the line of the latest node at each depth
    for y, (depth, text, label, size, n_right) in enumerate(nodes):
        x = _INDENT * depth
        parents[depth:] = [y]
        if depth:
            corner = [x - 2, x - 2, x - 0.5], [parents[-2] + 0.35, y, y]
            ax.plot(*corner, color=GREY, linewidth=0.8)
        ax.text(x, y, shortened(text, _LONGEST), color=INK, **font)
        if label is not None:
            name = "noise" if label < 0 else f"cluster {label}"
            ax.plot([x, bars - 1], [y, y], ":", color=GREY, linewidth=0.8)
            ax.text(bars - 1, y, name, color=INK, ha="right", weight="bold", **font)
            ax.barh(y, [size * unit, n_right * unit], 0.7, bars, color=["#DDDDDD", color(label)])
            ax.text(bars + size * unit + 1, y, f"{n_right:,} of {size:,} rows", color=INK, **font)
    return ax
