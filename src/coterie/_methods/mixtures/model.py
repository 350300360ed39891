"""A mixture's columns and parameters, as mixture.h describes them."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Annotated, Self

import numpy as np

from ... import _native
from ..._core.types import Doubles, Floats, Indices
from ..._input import Schema
from ..._input.floats import Numbers
from ..._input.scaling import LocalStatistics, learn_scaling, zscore_scaling
from ..._input.summary import Summary
from ..._metrics import out_of_range
from ..._storage import Record, require

PROBE_ROWS = 255


class MixtureColumns(Record):
    """Which columns are numbers and which categories, and how the numbers are standardised."""

    numeric: Annotated[Indices, "d"]
    origins: Annotated[Doubles, "d"]
    inverse_scales: Annotated[Doubles, "d"]
    units: Annotated[Doubles, "d"]  # the scales in the user's units, before any ``scale=``
    categorical: Annotated[Indices, "*"]
    first_levels: Annotated[Indices, "*"]

    @classmethod
    def learn(cls, schema: Schema, summary: Summary, probe: Floats) -> Self:
        """Learn from a summary of all the rows and `probe`, an even sample of PROBE_ROWS rows."""
        assert schema.coding is not None
        is_numeric = schema.coding.are("numeric")
        counts = [len(levels) for levels in schema.coding.categories if levels is not None]
        origins, scales = (part[is_numeric] for part in _standardization(summary, probe))
        # A constant column borrows a scale from the others.
        scales[scales == 0] = scales.max(initial=0) or np.abs(origins).max(initial=0) or 1
        for extent, scale in zip((summary.high - summary.low)[is_numeric], scales, strict=True):
            if not 1e-140 < scale < 1e140 or extent > 1e90 * scale:
                raise out_of_range(extent or scale, "variances")
        spread = 1 if schema.scaling is None else schema.scaling.spread[is_numeric]
        return cls(
            numeric=np.flatnonzero(is_numeric),
            origins=origins.astype(probe.dtype).astype(float),  # exact in the kernels' type
            inverse_scales=1 / scales,
            units=scales * np.where(spread > 0, spread, 1),
            categorical=np.flatnonzero(~is_numeric),
            first_levels=np.cumsum([0, *counts]),
        )

    @property
    def d(self) -> int:
        return len(self.numeric)

    @property
    def level_counts(self) -> Indices:
        return np.diff(self.first_levels)

    def count_parameters(self, k: int, covariance: str) -> int:
        d, triangle = self.d, math.comb(self.d + 1, 2)
        spread = {"full": k * triangle, "tied": triangle, "diag": k * d, "spherical": k * min(d, 1)}
        free_shares = int(np.maximum(self.level_counts - 1, 0).sum())
        return k - 1 + k * (d + free_shares) + spread[covariance]

    def _check(self) -> None:
        positions = np.sort(np.append(self.numeric, self.categorical))
        require(np.array_equal(positions, np.arange(len(positions))), "no such columns")
        require((np.diff(self.numeric) > 0).all(), "its columns are out of order")
        require(len(self.first_levels) == len(self.categorical) + 1, "no such levels")
        require(self.first_levels[0] == 0 and (self.level_counts >= 0).all(), "no such levels")
        is_finite = np.isfinite([self.origins, self.inverse_scales, self.units]).all()
        require(is_finite and (self.inverse_scales > 0).all(), "a scale is out of range")


def _standardization(summary: Summary, probe: Floats) -> tuple[Doubles, Doubles]:
    """Each column's origin and scale: its mean and deviation, unless outliers dominate those.

    Then the sample's median and interquartile range are used, so that the floor on variances stays
    below the variance of the ordinary rows.
    """
    numbers = Numbers(probe, precision=float(np.finfo(probe.dtype).eps))
    plain = zscore_scaling(summary, numbers.precision)
    robust = learn_scaling(LocalStatistics(_native.ThreadPool(1), numbers), "robust")
    is_dominated = (robust.spread > 0) & (robust.spread < plain.spread / 100)
    origins = np.where(is_dominated, robust.origin + robust.center, plain.origin + plain.center)
    return origins, np.where(is_dominated, robust.spread, plain.spread)


class MixtureModel(Record):
    """In standardised units. EM changes the arrays in place."""

    columns: MixtureColumns
    covariance: str
    weights: Annotated[Doubles, "k"]
    means: Annotated[Doubles, "k d"]
    covariances: Annotated[Doubles, "covariances d *"]  # a diagonal has one value a column
    shares: Annotated[Doubles, "k *"]
    floors: Annotated[Doubles, "covariances d"]  # the least variances of a widened one, else 0

    @classmethod
    def standard(cls, columns: MixtureColumns, k: int, covariance: str) -> Self:
        """k equal components, with unit variances and even shares."""
        count, d, width = _shape(k, columns.d, covariance)
        counts = columns.level_counts
        return cls(
            columns=columns,
            covariance=covariance,
            weights=np.full(k, 1 / k),
            means=np.zeros((k, d)),
            covariances=np.tile(np.eye(d) if width > 1 else np.ones((d, width)), (count, 1, 1)),
            shares=np.tile(1 / np.repeat(counts, counts), (k, 1)),
            floors=np.zeros((count, d)),
        )

    @property
    def k(self) -> int:
        return len(self.weights)

    @property
    def is_diagonal(self) -> bool:
        return self.covariance in ("diag", "spherical")

    def copy(self) -> Self:
        arrays = "weights", "means", "covariances", "shares", "floors"
        return replace(self, **{name: getattr(self, name).copy() for name in arrays})

    def matrices(self) -> Doubles:
        """The k x d x d covariances."""
        d = self.columns.d
        matrices = self.covariances * np.eye(d) if self.is_diagonal else self.covariances
        return np.broadcast_to(matrices, (self.k, d, d))

    def variances(self) -> Doubles:
        """k x d."""
        found = self.covariances[..., 0] if self.is_diagonal else self.covariances.diagonal(0, 1, 2)
        return np.broadcast_to(found, self.means.shape)

    def correlate(self, j: int, rows: Doubles) -> Doubles:
        """Give uncorrelated rows of unit variance the covariance of component j."""
        if self.is_diagonal:
            return rows * np.sqrt(self.variances()[j])
        variances, axes = np.linalg.eigh(self.matrices()[j])
        return rows * np.sqrt(np.maximum(variances, 0)) @ axes.T

    def split_shares(self) -> list[Doubles]:
        """k x levels, for each categorical column."""
        return np.split(self.shares, self.columns.first_levels, axis=1)[1:-1]

    def _check(self) -> None:
        require(self.covariance in _native.COVARIANCES, "its covariance is unknown")
        shape = _shape(self.k, self.columns.d, self.covariance)
        require(self.k and self.covariances.shape == shape, "its covariances have another shape")
        require(self.shares.shape[1] == self.columns.first_levels[-1], "no such levels")
        arrays = self.weights, self.means, self.covariances, self.shares
        require(all(np.isfinite(array).all() for array in arrays), "a parameter is not finite")


def _shape(k: int, d: int, covariance: str) -> tuple[int, int, int]:
    return 1 if covariance == "tied" else k, d, d if covariance in ("full", "tied") else 1
