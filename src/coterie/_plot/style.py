"""What every picture shares: its axes, its colours and its text."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._core.checks import import_extra
from .._core.types import Axes, Doubles

if TYPE_CHECKING:
    from matplotlib.axis import Axis

# Okabe and Ito's colours, and two of Tol's. They are safe for colour-blind readers.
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
_N_COLORS = 63  # coprime with the number of markers, so that every pair of them occurs
N_STYLES = _N_COLORS * len(MARKERS)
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
    return GREY if cluster < 0 else _palette()[cluster % _N_COLORS]


@functools.cache
def _palette() -> tuple[str, ...]:
    """After `COLORS`, each is the farthest from all before it (Glasbey et al., 2007)."""

    def perceived(rgb: NDArray[Any]) -> Doubles:
        """Roughly: lightness, red against green, and yellow against blue."""
        return rgb @ np.array([[0.4, 0.75, 0.15], [0.55, -0.55, 0], [0.2, 0.2, -0.4]]).T

    choices = np.indices((16, 16, 16)).reshape(3, -1).T * 13 + 30  # none is glaring
    places = perceived(choices)
    is_visible = (places[:, 0] > 55) & (places[:, 0] < 265) & (np.ptp(choices, axis=1) > 60)
    choices, places = choices[is_visible], places[is_visible]

    def distances_from(shade: str) -> Doubles:
        return np.asarray(np.linalg.norm(places - perceived(_rgb(shade)), axis=1))

    colors = list(COLORS)
    to_nearest = np.min([distances_from(shade) for shade in colors], axis=0)
    while len(colors) < _N_COLORS:
        colors.append("#" + bytes(choices[to_nearest.argmax()].tolist()).hex().upper())
        to_nearest = np.minimum(to_nearest, distances_from(colors[-1]))
    return tuple(colors)


def _rgb(shade: str) -> NDArray[Any]:
    return np.array(list(bytes.fromhex(shade[1:])))


def ink_on(shade: str) -> str:
    """The colour of text that can be read on this one."""
    return INK if _rgb(shade) @ [0.3, 0.59, 0.11] > 125 else "white"


def marker(cluster: int) -> str:
    return "x" if cluster < 0 else MARKERS[cluster % len(MARKERS)]


def point_size(n: int) -> float:
    return float(np.clip(40 / n**0.33, 1, 6))


def literal(text: object) -> str:
    """Escape the dollar signs, between which matplotlib would read mathematics."""
    return str(text).replace("$", r"\$")


def shortened(name: object, longest: int = 40) -> str:
    """The name as `literal` text, on one line of at most `longest` characters."""
    text = str(name)
    text = text if text.isprintable() else repr(text)[1:-1]
    return literal(text if len(text) <= longest else text[: longest - 1] + "…")


def extent_in_points(ax: Axes) -> tuple[float, float]:
    """Its width and height before any layout, which changes them a little."""
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def name_ticks(axis: Axis, texts: Sequence[str], rotation: float = 0) -> None:
    """Write names at 0, 1 and so on, once the limits are set. Crowded ones shrink and thin out."""
    width, height = extent_in_points(axis.axes)
    length = height if axis is axis.axes.yaxis else width
    spacing = length / abs(np.diff(axis.get_view_interval())[0])
    size = float(np.clip(0.8 * spacing, 6, 9))
    step = int(np.ceil(size / 0.81 / spacing))
    axis.set_ticks(range(0, len(texts), step), texts[::step], rotation=rotation, fontsize=size)
    axis.set_tick_params(length=0)
