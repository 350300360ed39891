"""A table in colours, with the dendrograms of its rows and of its columns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.types import Axes, Doubles, Indices
from .style import INK, axes, color, extent_in_points, ink_on, name_ticks, shortened
from .trees import Dendrogram, branches

_MAX_BANDS, _MAX_TIPS, _MAX_NAMED = 600, 300, 120
_LEFT, _TOP, _STRIP = 0.24, 0.2, 0.035  # as shares of the table's width and height
_MISSING_COLOR = "#BBBBBB"


class Annotation(NamedTuple):
    """A column of categories, shown beside the table."""

    name: object
    codes: Indices  # -1 for a missing value
    levels: Sequence[Any]


def draw_heatmap(
    ax: Axes | None,
    values: Doubles,
    rows: tuple[Dendrogram, NDArray[Any], Indices],
    columns: tuple[Dendrogram | None, Sequence[Any]],
    annotations: Sequence[Annotation],
    is_standardized: bool,
) -> Axes:
    """The rows have a tree, names and clusters, and the columns names and perhaps a tree.

    All is drawn in one axes, in which cell (i, j) of the ordered table is at x = j, y = i.
    """
    (row_tree, row_names, labels), (column_tree, column_names) = rows, columns
    n, d = values.shape
    across = np.arange(d) if column_tree is None else column_tree.order
    down, is_named = row_tree.order, n <= _MAX_NAMED
    width = float(np.clip(4.5 + 0.25 * d, 6.5, 14)) + (1.5 if annotations else 0)
    height = max(3.2 + min(0.14 * n, 3 + 0.09 * n), 5) if is_named else 8
    ax = axes(ax, (width, height))
    from matplotlib import colormaps
    from matplotlib.collections import LineCollection

    shown = _banded(_banded(values, down).T, across).T
    # A few far values would leave all the others in one colour.
    present = shown[np.isfinite(shown)]
    low, high = np.quantile(present, [0.005, 0.995], method="nearest") if len(present) else (0, 1)
    if is_standardized:
        high = max(-low, high) or 1
        low = -high
    shades = colormaps["RdBu_r" if is_standardized else "viridis"].with_extremes(bad=_MISSING_COLOR)
    frame = -0.5, d - 0.5, n - 0.5, -0.5
    image = ax.imshow(shown, shades, vmin=low, vmax=high, aspect="auto", extent=frame)
    image.set_interpolation("nearest")  # smoothing would blend one column into the next

    left, top, strip = _LEFT * d, _TOP * n * min(1, 7 / height), _STRIP * d
    lines, colors, _ = branches(row_tree, labels, _MAX_TIPS, by_rows=True)
    lines[..., 1] = -0.5 - 1.4 * strip - _shares(lines[..., 1]) * (left - 1.5 * strip)
    ax.add_collection(LineCollection([*lines[..., ::-1]], colors=colors, linewidths=1))
    if column_tree is not None:
        lines, _, _ = branches(column_tree, np.zeros(d, np.intp), _MAX_TIPS, by_rows=True)
        lines[..., 1] = -0.5 - top * (0.03 + 0.95 * _shares(lines[..., 1]))
        ax.add_collection(LineCollection([*lines], colors=INK, linewidths=0.8))
    right = d - 0.5 + 1.2 * strip * len(annotations)
    ax.set(xlim=(-0.5 - left, right), ylim=(n - 0.5, -0.5 - top))
    _mark_clusters(ax, labels[down], d, strip)

    ax.spines[:].set_visible(False)
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    name_ticks(ax.xaxis, [shortened(column_names[j]) for j in across], rotation=90)
    name_ticks(ax.yaxis, [*map(shortened, row_names[down])] if is_named else [])
    if not is_named:
        ax.set_ylabel(f"{n:,} rows, averaged in bands" if n > _MAX_BANDS else f"{n:,} rows")

    if annotations:
        _annotate(ax, annotations, down, d - 0.5, strip, first_color=labels.max() + 1)

    corner = -0.5 - 0.95 * left, -0.5 - 0.62 * top, 0.8 * left, 0.12 * top
    key = ax.inset_axes(corner, transform=ax.transData)
    if (present < low).any():
        beyond = "both" if (present > high).any() else "min"
    else:
        beyond = "max" if (present > high).any() else "neither"
    bar = ax.figure.colorbar(image, key, orientation="horizontal", extend=beyond)
    bar.ax.locator_params(nbins=3)
    key.tick_params(labelsize=7, length=2)
    key.set_title("z-score" if is_standardized else "value", size=8, pad=3)
    return ax


def _shares(heights: Doubles) -> Doubles:
    return heights / (heights.max(initial=0) or 1)


def _banded(values: Doubles, order: Indices) -> Doubles:
    """The rows in that order; where they outnumber the pixels, the means of runs of them."""
    if len(order) <= _MAX_BANDS:
        return values[order]
    edges = np.linspace(0, len(order), _MAX_BANDS + 1).round().astype(int)
    bands = (values[order[first:end]] for first, end in pairwise(edges))
    with np.errstate(invalid="ignore"):
        return np.array([np.nansum(band, 0) / np.isfinite(band).sum(axis=0) for band in bands])


def _mark_clusters(ax: Axes, labels: Indices, d: int, strip: float) -> None:
    """A strip of each cluster's colour with its number, and a line between clusters."""
    from matplotlib.collections import PolyCollection

    n = len(labels)
    edges = np.append(np.flatnonzero(np.diff(labels, prepend=-1)), n) - 0.5
    clusters, x = labels[(edges[:-1] + 0.5).astype(int)], -0.5 - strip * np.array([1.2, 0.2])
    corners = np.broadcast_arrays(x[[0, 1, 1, 0]], np.repeat([edges[:-1], edges[1:]], 2, axis=0).T)
    boxes = [*np.stack(corners, axis=-1)]
    ax.add_collection(PolyCollection(boxes, facecolors=[*map(color, clusters)], linewidths=0))
    is_tall = np.diff(edges) * extent_in_points(ax)[1] / n > 10
    between = edges[1:-1][is_tall[1:] | is_tall[:-1]]
    ax.hlines(between, x[0], d - 0.5, color="white", linewidth=2)
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": 7, "weight": "bold"}
    for cluster, y in zip(clusters[is_tall], (edges[1:] + edges[:-1])[is_tall] / 2, strict=True):
        ax.text(x.mean(), y, str(cluster), color=ink_on(color(cluster)), **style)


def _annotate(
    ax: Axes,
    annotations: Sequence[Annotation],
    order: Indices,
    x: float,
    strip: float,
    first_color: int,
) -> None:
    """Strips to the right of x, in other colours than the clusters', and a legend for them."""
    from matplotlib.colors import to_rgba_array
    from matplotlib.patches import Patch

    keys: list[Patch] = []
    n, limits = len(order), {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    for name, codes, levels in annotations:
        shades = [color(first_color + len(keys) + i) for i in range(len(levels))]
        pixels = _banded(to_rgba_array([*shades, _MISSING_COLOR])[codes], order)[:, np.newaxis]
        frame = x + 0.2 * strip, x + 1.2 * strip, n - 0.5, -0.5
        ax.imshow(pixels, aspect="auto", extent=frame, interpolation="nearest")
        x += 1.2 * strip
        title = shortened(name, 14)
        ax.text(x - strip / 2, -0.5, f" {title}", rotation=90, ha="center", size=8, va="bottom")
        texts = (f"{title} = {shortened(level, 20)}" for level in levels)
        keys += [Patch(color=shade, label=text) for shade, text in zip(shades, texts, strict=True)]
    ax.set(**limits)
    # The legend stands beyond the rows' names.
    names = max((len(label.get_text()) for label in ax.get_yticklabels()), default=3)
    style: dict[str, Any] = {"frameon": False, "fontsize": 8, "borderaxespad": 1 + 0.62 * names}
    ax.legend(handles=keys, loc="center left", bbox_to_anchor=(1, 0.5), **style)
