"""The outlines of Gaussians."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._core.types import Doubles
from .style import color

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RADIUS = np.sqrt(-2 * np.log(0.05))  # in deviations: it holds 95% of a Gaussian in the plane


def draw_ellipses(ax: Axes, means: Doubles, covariances: Doubles) -> None:
    """From k x 2 means and k x 2 x 2 covariances. One with no extent along an axis is left out."""
    from matplotlib.patches import Ellipse

    for cluster, (mean, covariance) in enumerate(zip(means, covariances, strict=True)):
        if not (covariance.diagonal() > 0).all():
            continue
        variances, axes = np.linalg.eigh(covariance)
        width, height = 2 * _RADIUS * np.sqrt(np.maximum(variances, 0))
        angle = float(np.degrees(np.arctan2(axes[1, 0], axes[0, 0])))
        outline = {"fill": False, "edgecolor": color(cluster), "linewidth": 1.3, "zorder": 1.9}
        ax.add_patch(Ellipse(tuple(mean), width, height, angle=angle, **outline))
    ax.autoscale_view()
