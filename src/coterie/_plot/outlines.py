"""Outlines around clusters: convex hulls and ellipses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np

from .._core.types import Axes, Doubles
from .style import color

Outline: TypeAlias = Literal["auto", "hull", "ellipse"] | None

_RADIUS = np.sqrt(-2 * np.log(0.05))  # in deviations: it holds 95% of a Gaussian in the plane
_TESTED_ROWS = 50  # of each cluster, to see whether hulls cover other clusters


def draw_outlines(
    ax: Axes, clusters: Mapping[int, Doubles], outline: Outline, max_overlap: float
) -> None:
    """For "auto", draw hulls unless over `max_overlap` of the points would lie in several."""
    from matplotlib.patches import Polygon

    if outline == "ellipse":
        for cluster, points in clusters.items():
            if len(points) > 2:
                draw_ellipse(ax, cluster, points.mean(axis=0), np.cov(points.T))
    elif outline is not None and clusters:
        hulls = {cluster: Polygon(convex_hull(points)) for cluster, points in clusters.items()}
        if outline == "auto":
            tested = np.vstack([p[:: len(p) // _TESTED_ROWS + 1] for p in clusters.values()])
            is_inside = [hull.get_path().contains_points(tested) for hull in hulls.values()]
            if np.mean(np.sum(is_inside, axis=0) > 1) > max_overlap:
                return
        for cluster, hull in hulls.items():
            hull.set(facecolor=(color(cluster), 0.1), edgecolor=color(cluster), joinstyle="round")
            ax.add_patch(hull)


def convex_hull(points: Doubles) -> Doubles:
    """The corners in order, by Quickhull. Those too slight to see are left out."""
    low, high = points.min(axis=0), points.max(axis=0)
    x, y = ((points - low) / np.where(high > low, high - low, 1)).T
    ends = int((x + 1e-9 * y).argmin()), int((x + 1e-9 * y).argmax())
    corners, every = [], np.arange(len(points))
    edges = [(*ends[::-1], every), (*ends, every)]
    while edges:
        a, b, rows = edges.pop()
        areas = (x[b] - x[a]) * (y[rows] - y[a]) - (y[b] - y[a]) * (x[rows] - x[a])
        if areas.max() <= 1e-4 * np.hypot(x[b] - x[a], y[b] - y[a]):
            corners.append(a)
        else:
            farthest, outside = rows[areas.argmax()], rows[areas > 0]
            edges += (farthest, b, outside), (a, farthest, outside)
    return points[corners]


def draw_ellipse(ax: Axes, cluster: int, mean: Doubles, covariance: Doubles) -> None:
    """A Gaussian with no extent along an axis is left out."""
    from matplotlib.patches import Ellipse

    if not (covariance.diagonal() > 0).all():
        return
    variances, axes = np.linalg.eigh(covariance)
    width, height = 2 * _RADIUS * np.sqrt(np.maximum(variances, 0))
    angle = float(np.degrees(np.arctan2(axes[1, 0], axes[0, 0])))
    style = {"facecolor": (color(cluster), 0.08), "edgecolor": color(cluster), "linewidth": 1.3}
    ax.add_patch(Ellipse(tuple(mean), width, height, angle=angle, **style))
    ax.autoscale_view()
