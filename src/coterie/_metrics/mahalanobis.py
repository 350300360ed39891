"""The Euclidean distance between rows whose columns have been made uncorrelated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import numpy as np

from .. import _native
from .._core.arrays import row_blocks
from .._core.machine import new_array
from .._core.types import Doubles, Floats
from .._input import BaseMetric, Data, Schema, as_metric
from .._storage import require

_MAX_ROUNDING = 0.01  # in standard deviations; whole numbers and times may have none at all


class Mahalanobis(BaseMetric, keywords=["mahalanobis"]):
    """Rows are z-scored, and then multiplied by a matrix that removes the correlations."""

    whitening: Annotated[Doubles | None, "d d"] = None  # the correlations' inverse square root

    name = "mahalanobis"
    learns = has_coordinates = ignores_origin = is_euclidean = True
    takes_scale = False
    own_scale = "zscore"

    def fit_sums(self, schema: Schema, add_up: Callable[..., Doubles]) -> Mahalanobis:
        assert schema.scaling is not None
        sums = add_up(_cross_products)
        n, products = int(sums[-1, 0]), sums[:-1]
        varies = products.diagonal() > 0
        lengths = np.sqrt(np.where(varies, products.diagonal(), 1))
        variances, axes = np.linalg.eigh(products / lengths / lengths[:, np.newaxis])

        # An axis along which the rows differ only by rounding is left out, and not scaled up.
        scaling = schema.scaling
        offsets = np.abs(scaling.origin + scaling.center) / np.where(varies, scaling.spread, np.inf)
        rounding = np.finfo("f" if schema.single else "d").eps * (offsets + 1)
        noise = np.minimum(rounding, _MAX_ROUNDING) ** 2 @ axes**2
        kept = variances > noise + 8 * len(variances) * np.finfo("d").eps * variances.max()
        if varies.sum() >= n and kept.sum() >= n - 1:
            raise ValueError(
                f"the mahalanobis metric needs more rows than columns, but X has {n} rows and "
                f"{varies.sum()} columns that vary, so all rows would be equally far apart"
            )
        axes = axes[:, kept]
        return replace(self, whitening=axes / np.sqrt(variances[kept]) @ axes.T)

    def encode(self, data: Data) -> Floats:
        assert self.whitening is not None
        rows = data.dense
        if data.largest > (1e25 if rows.dtype == np.float32 else 1e260):
            raise ValueError(
                f"X has a value {data.largest:.3g} standard deviations from the fitted mean, which "
                f"is too far for mahalanobis distances in {rows.dtype}"
            )
        whitened = np.empty_like(rows)
        _native.whiten(data.pool, rows, self.whitening, whitened)
        return whitened

    def space(self, data: Data) -> _native.Space:
        return as_metric("euclidean").space(data)

    def coordinate_radius(self, distance: float) -> float:
        return distance

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        matrix, d = self.whitening, schema.n_columns
        is_valid = matrix is not None and len(matrix) == d and np.abs(matrix).max() < 1e9
        require(is_valid, "no such covariance")


def _cross_products(data: Data) -> Doubles:
    """The weighted sums of products of columns, d x d, with the row count in an extra row."""
    rows, weights = data.dense, data.weights
    d = rows.shape[1]
    sums = new_array((d + 1, d), "float64", f"The covariances of {d:,} columns", "Use fewer.")
    sums[:-1] = 0
    sums[-1] = len(rows) if weights is None else np.count_nonzero(weights)
    for block in row_blocks(*rows.shape):
        part = rows[block].astype(float, copy=False)
        if weights is not None:
            part = part * np.sqrt(weights[block, np.newaxis])
        sums[:-1] += part.T @ part
    return np.asarray(sums, float)
