"""Texts that keep out of each other's way. This module needs matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Annotation

from .._core.types import Doubles
from .style import GREY

_PADDING = 2.5  # in points, like the distances
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248])
_DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (7, 1))
_DISTANCES = np.repeat([3, 9, 16, 25, 36, 50, 70], len(_ANGLES))[:, np.newaxis]


class Labels(Artist):
    """Places its texts each time the axes are drawn, as only then is their size known.

    Each takes the nearest free place, with a line to its point if that is far. A text for which
    there is none is hidden.
    """

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self.ax = ax
        self.texts: list[tuple[Annotation, bool]] = []
        self.set(zorder=0, in_layout=False)  # it draws before its texts
        ax.add_artist(self)

    @classmethod
    def of(cls, ax: Axes) -> Labels:
        """All the texts of one axes are placed together."""
        return next((artist for artist in ax.artists if isinstance(artist, cls)), None) or cls(ax)

    def add(self, texts: Sequence[str], points: Doubles, *, on_top: bool, **style: Any) -> None:
        """With `on_top`, a text may cover its point. No text covers the point of any other."""
        line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 2}
        for text, (x, y) in zip(texts, points, strict=True):
            drawn = self.ax.annotate(
                text, (x, y), (0, 0), textcoords="offset points", arrowprops=line, **style
            )
            drawn.set(ha="center", va="center", in_layout=False)
            self.texts.append((drawn, on_top))

    def draw(self, renderer: Any) -> None:
        scale = renderer.points_to_pixels(1)
        low, high = self.ax.bbox.get_points() / scale
        points = self.ax.transData.transform([text.xy for text, _ in self.texts]) / scale
        # The boxes to avoid, each as a centre and half its width and height.
        centers = points[[not on_top for _, on_top in self.texts]]
        halves = np.full_like(centers, 1.5)
        for (text, on_top), point in zip(self.texts, points, strict=True):
            size = renderer.get_text_width_height_descent(
                text.get_text(), text.get_fontproperties(), False
            )
            half = np.maximum(np.array(size[:2]) / scale, [0, text.get_fontsize()]) / 2
            half += _PADDING if on_top else 0.8
            beside = _DIRECTIONS / np.abs(_DIRECTIONS / half).max(axis=1, keepdims=True)
            places = point + np.vstack([[0, 0], beside + _DIRECTIONS * _DISTANCES])
            clashes = (np.abs(places[:, np.newaxis] - centers) < half + halves).all(axis=2)
            is_free = ~clashes.any(axis=1) & ((places > low + half) & (places < high - half)).all(1)
            text.set_visible(bool(is_free.any()))
            if is_free.any():
                best = is_free.argmax()
                text.set_position(tuple(places[best] - point))
                text.arrow_patch.set_visible(best > len(_ANGLES))  # type: ignore[union-attr]
                centers, halves = np.vstack([centers, places[best]]), np.vstack([halves, half])
