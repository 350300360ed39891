"""What the results of k-means and fuzzy c-means share."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np

from ..._core.cached import cached_property
from ..._core.types import Doubles, Floats, ProgressOption
from ..._input import Data, Schema, prepare_new
from ..._storage import require
from ..clustering import Clustering
from ..distances import between
from .assignment import KeptCenters
from .problem import Problem


class CenteredResult(Clustering):
    """A clustering with a centre for each cluster.

    Attributes
    ----------
    centers : ndarray of shape (k, d)
        In the user's units, as float64.
    scaled_centers : ndarray of shape (k, d)
        In the units of the fit.
    cost : float
        What the fit minimised, in scaled units.
    n_iter : int
        The iterations of the last run, the one in which nothing moved included.
    converged : bool
        False if ``max_iter`` cut that run short.
    """

    schema: Schema
    scaled_centers: Annotated[Doubles, "k d"]
    cost: float
    n_iter: int
    converged: bool

    @cached_property
    def centers(self) -> Floats:
        centers = self.schema.unscaled(self.scaled_centers)
        centers.setflags(write=False)
        return centers

    def transform(
        self, X: Any, *, threads: int | None = None, progress: ProgressOption = None
    ) -> Floats:
        """The distance from each row of X to each centre, in scaled units; NaN for dropped rows."""
        data = prepare_new(self.schema, X, threads, progress)
        # Centres that float32 cannot hold make the distances float64.
        largest = np.abs(self.scaled_centers).max()
        dtype = data.rows.dtype if 1e-30 < largest < 1e30 else np.dtype(float)
        data, centers = data.align(self.scaled_centers.astype(dtype))
        return data.expand(between(data, centers, "Pass fewer rows."), np.nan)

    @cached_property
    def _kept(self) -> KeptCenters:
        return KeptCenters(self.scaled_centers)

    def _problem_of(self, data: Data) -> Problem:
        return Problem(data, self.scaled_centers, self._kept.largest)

    def _facts(self) -> dict[str, object]:
        return {"cost": self.cost, "iterations": self.n_iter, "converged": self.converged}

    def _check(self) -> None:
        super()._check()
        centers = self.scaled_centers
        require(centers.size and np.isfinite(centers).all(), "the centres are absent or not finite")
        require(centers.shape[1] == self.schema.n_columns, "the centres have other columns")
        require(self.schema.coding is None, "centres need numeric columns")
