"""Points on a plane, and what its axes show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._core.checks import import_extra
from .._core.display import cell
from .._core.types import Axes, Doubles
from .style import literal

_MAX_TICKS = 30


class Axis(NamedTuple):
    title: str
    categories: Sequence[Any] | None = None  # at 0, 1, and so on
    is_dates: bool = False
    west: int | None = None  # for longitudes that wrap round: the least that is shown


ROWS = Axis("row")  # their positions, against which one column alone is drawn


class Plane(NamedTuple):
    points: Doubles  # n x 2; NaN where a row lacks a value
    axes: tuple[Axis, Axis]
    place: Callable[[Any], Doubles | None]  # maps the fit's centres to the plane, if it can
    shows_columns: bool = False  # and not a projection
    is_whole: bool = False  # it shows all that the fit saw
    aspect: float | None = None  # the length of a unit up, in units across, if they compare

    @property
    def is_continuous(self) -> bool:
        """Whether a place between two rows means anything on both axes."""
        return all(axis.categories is None and axis is not ROWS for axis in self.axes)

    def keep_shapes(self, ax: Axes) -> None:
        """Give both axes one scale, unless that would leave the rows in a thin strip."""
        width, height = np.fmax.reduce(self.points) - np.fmin.reduce(self.points)
        if self.aspect and 0 < width / 5 < height * self.aspect < 3 * width:
            ax.set_aspect(self.aspect, "datalim")

    def label(self, ax: Axes) -> None:
        for drawn, axis in zip((ax.xaxis, ax.yaxis), self.axes, strict=True):
            is_across = drawn is ax.xaxis
            drawn.set_label_text(literal(axis.title))
            if axis.categories is not None:
                ticks = range(0, len(axis.categories), len(axis.categories) // _MAX_TICKS + 1)
                drawn.set_ticks(ticks, [literal(cell(axis.categories[tick])) for tick in ticks])
                drawn.set_tick_params(labelrotation=90 if is_across and len(ticks) > 6 else 0)
            elif axis.is_dates:
                drawn.axis_date()
                drawn.set_tick_params(labelrotation=30 if is_across else 0)
            elif axis.west is not None:
                drawn.set_major_formatter(partial(_longitude, west=axis.west))


def _longitude(degrees: float, position: int | None, west: int) -> str:
    return f"{(degrees - west) % 360 + west:.8g}"


def date_numbers(seconds: Doubles) -> Doubles:
    """From seconds since 1970 to matplotlib's days, whose epoch is a setting."""
    dates = import_extra("matplotlib.dates", "plot")
    return seconds / 86_400 + dates.date2num(np.datetime64("1970-01-01"))
