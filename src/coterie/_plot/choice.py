"""The criteria for the number of clusters, against k."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.display import cell
from .._core.types import Axes, Doubles, Indices
from .style import GREY, INK, axes, color


class Criterion(NamedTuple):
    name: str
    values: Doubles
    k: int | None  # that it suggests
    mark: str  # a word for that k, such as "elbow"


def draw_choice(
    ax: Axes | None, ks: Indices, criteria: Sequence[Criterion], recommended: int | None
) -> Axes:
    """A band for each criterion, with its own scale, over one axis of k."""
    ax = axes(ax, (6.4, 1.0 + 1.5 * len(criteria)))
    ticks: dict[float, str] = {}
    for band, (name, values, k, mark) in enumerate(criteria):
        floor, shade, is_shown = len(criteria) - 1 - band, color(band), np.isfinite(values)
        shown = values[is_shown]
        heights = np.full(len(ks), np.nan)
        heights[is_shown] = floor + 0.1 + 0.65 * _from_0_to_1(shown, may_take_logs=name == "cost")
        ax.plot(ks, heights, "o-", color=shade, markersize=4)
        if k is not None:
            ax.plot(k, heights[ks == k], "o", color=shade, markersize=13, fillstyle="none")
        if len(shown):
            ticks |= {
                heights[is_shown][i]: cell(shown[i]) for i in (shown.argmin(), shown.argmax())
            }
        verdict = f"no {mark}" if k is None else f"{mark} at k = {k}"
        ax.text(
            0.01,
            floor + 0.9,
            f"{name}: {verdict}",
            transform=ax.get_yaxis_transform(),
            color=shade,
            va="center",
            bbox={"color": "white", "pad": 1},
        )
        ax.axhline(floor, color=GREY, linewidth=0.6)
    if recommended is not None:
        ax.axvline(recommended, color=INK, linestyle=":", linewidth=1, zorder=0)
        ax.set_title(f"Recommended: k = {recommended}")
    ax.set_yticks(list(ticks), list(ticks.values()))
    ax.set(xlabel="number of clusters, k", ylim=(0, len(criteria)))
    ax.locator_params(axis="x", integer=True, nbins=16)
    return ax


def _from_0_to_1(values: Doubles, may_take_logs: bool) -> Doubles:
    if not len(values):
        return values
    if may_take_logs and 0 < 30 * values.min() < values.max():
        values = np.log(values)  # a late bend would be lost at the foot of the curve
    return np.asarray((values - values.min()) / (np.ptp(values) or 1), float)
