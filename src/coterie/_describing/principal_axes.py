"""Principal components of points, and principal coordinates of any distances."""

from __future__ import annotations

import numpy as np

from .._core.types import Doubles

MAX_COVARIANCE_COLUMNS = 1000  # with more, principal coordinates are quicker


def principal_axes(symmetric: Doubles) -> tuple[Doubles, Doubles]:
    """Eigenvalues from the greatest down, and vectors whose largest entry is positive."""
    values, vectors = np.linalg.eigh(symmetric)
    values, vectors = values[::-1], vectors[:, ::-1]
    largest_entries = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
    return values, vectors * np.sign(largest_entries)


class Landmarks:
    """Landmark multidimensional scaling (de Silva and Tenenbaum, 2004), which suits any metric.

    A few rows, the landmarks, get principal coordinates from the distances `among` them. Any other
    row is then placed by its distances to them.
    """

    def __init__(self, among: Doubles, is_squared: bool) -> None:
        self.is_squared = is_squared
        self.farthest = among.max(initial=0, where=np.isfinite(among)) or 1
        self.unit = self.farthest**0.5 if is_squared else self.farthest  # of the coordinates
        squares = self._squares(among)
        self.means = squares.mean(axis=0)
        products = (self.means + self.means[:, np.newaxis] - squares - self.means.mean()) / 2
        self.variances, self.axes = principal_axes(products)

    def locate(self, distances: Doubles, n_axes: int) -> Doubles:
        """The leading coordinates of rows, from their distances to the landmarks."""
        variances = self.variances[:n_axes]
        basis = self.axes[:, :n_axes] / np.sqrt(np.where(variances > 1e-12, variances, np.inf))
        return (self.means - self._squares(distances)) / 2 @ basis

    def _squares(self, distances: Doubles) -> Doubles:
        """The squared distances in units of `farthest`, which also stands in for infinity."""
        shares = np.where(np.isfinite(distances), distances / self.farthest, 1)
        return shares if self.is_squared else shares**2
