"""Pictures for choosing the number of clusters, and for judging their stability."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.display import cell
from .._core.types import Axes, Doubles, Indices
from .style import GREY, INK, axes, color, literal

_MAX_NAMES = 40


class Criterion(NamedTuple):
    name: str
    values: Doubles
    k: int | None  # that it suggests
    mark: str  # a word for that k


def draw_choice(
    ax: Axes | None, ks: Indices, criteria: Sequence[Criterion], recommended: int | None
) -> Axes:
    """A band for each criterion, with its own scale, over one axis of k."""
    ax = axes(ax, (6.4, 1.0 + 1.5 * len(criteria)))
    ticks: dict[float, str] = {}
    for band, (name, values, k, mark) in enumerate(criteria):
        floor, ink, is_shown = len(criteria) - 1 - band, color(band), np.isfinite(values)
        shown = values[is_shown]
        places = np.full(len(ks), np.nan)
        places[is_shown] = floor + 0.1 + 0.65 * _from_0_to_1(shown, may_take_logs=name == "cost")
        ax.plot(ks, places, "o-", color=ink, markersize=4)
        if k is not None:
            ax.plot(k, places[ks == k], "o", color=ink, markersize=13, fillstyle="none")
        if len(shown):
            ticks |= {places[is_shown][i]: cell(shown[i]) for i in (shown.argmin(), shown.argmax())}
        verdict = f"no {mark}" if k is None else f"{mark} at k = {k}"
        ax.text(
            0.01,
            floor + 0.9,
            f"{name}: {verdict}",
            transform=ax.get_yaxis_transform(),
            color=ink,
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


def draw_stability(
    ax: Axes | None,
    means: Doubles,
    resamples: Doubles,
    clusters: NDArray[Any],
    marks: Mapping[str, float],
) -> Axes:
    k = len(clusters)
    ax = axes(ax, (6.4, float(np.clip(1.5 + 0.3 * k, 2.6, 9))))
    drawn = np.flatnonzero(np.isfinite(means))
    inks = [color(j) for j in drawn.tolist()]
    low, high = np.nanquantile(resamples[:, drawn], [0.1, 0.9], axis=0)
    ax.hlines(drawn, low, high, colors=inks)
    ax.scatter(means[drawn], drawn, c=inks, zorder=3)
    for name, place in marks.items():
        ax.axvline(place, color=GREY, linestyle="--", linewidth=0.8, zorder=0)
        ax.text(place, 1.01, name, transform=ax.get_xaxis_transform(), ha="center", color=INK)
    named = range(0, k, -(-k // _MAX_NAMES))
    ax.set_yticks(named, [literal(cell(clusters[j])) for j in named])
    ax.set(xlim=(0, 1.03), ylim=(k - 0.5, -0.5), ylabel="cluster")
    ax.set_xlabel("Jaccard similarity to the best match in a resample")
    return ax
