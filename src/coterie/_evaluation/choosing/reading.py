"""Step 1 of `cluster`: the metric and scale that suit a table, and a sample to try methods on."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._core.types import Doubles, Flags, Floats, Indices, Scale
from ..._input import Data, Metric, Options, Schema, as_metric, prepare
from ..._input.scaling import Scaling
from ..._input.sparse import is_sparse
from ..._metrics import MixtureCells
from .coordinates import draw_rows

SAMPLE_SIZE = 10_000
STANDARDIZED = "The columns' spreads differ, so they were put on one scale."
_MAX_RATIO = 10  # of two spreads or lengths that count as alike
_FEW_COLUMNS = 12
_CLIPPED_SHARE = 0.01  # the share of a column's values, at each end, that its spread ignores
_MIN_EMBEDDING_COLUMNS = 100
_MAX_DONORS = 1000


class Reading(NamedTuple):
    """How to read a table, and a sample of it that was read so."""

    n: int  # the number of rows that take part
    sample: Data | None  # the numeric columns, imputed; None if there are none
    metric: Metric
    scale: Scale
    why: str  # that metric and scale, for the user
    categories: Floats | None = None  # the codes of the sample's other columns
    incomplete_share: float = 0  # of the sample's rows, before they were imputed
    could_scale: bool = False  # the columns were left alone, though their spreads differ

    @property
    def exceeds_sample(self) -> bool:
        return self.n > SAMPLE_SIZE


def read(X: Any, options: Options, chooses_scale: bool, seed: int) -> Reading:
    """Choose the metric unless `options` has one, and the scale if `chooses_scale`."""
    random = np.random.default_rng(seed)
    if options.metric is None and not is_sparse(X):
        return _read_table(X, options, chooses_scale, random)
    why = ""
    if options.metric is None:
        options = options._replace(metric="cosine")
        why = "X is sparse, so its rows were compared by their angles."
    sample = data = prepare(X, options)
    if not data.metric.is_precomputed:
        sample = data.subset(draw_rows(data, SAMPLE_SIZE, random))
    return Reading(data.n, sample, options.metric, options.scale, why)


def _read_table(
    X: Any, options: Options, chooses_scale: bool, random: np.random.Generator
) -> Reading:
    """For a dense table without a metric. It may have categories and missing values."""
    mixed = options._replace(metric=MixtureCells())
    data = prepare(X, mixed._replace(scale="zscore") if chooses_scale else mixed)
    assert data.schema.coding is not None
    is_numeric, rows = data.schema.coding.are("numeric"), draw_rows(data, SAMPLE_SIZE, random)
    is_plain = is_numeric.all() and not np.isnan(np.asarray(data.rows)).any()

    scale, could_scale = options.scale, False
    if chooses_scale:
        scale, could_scale = _choose_scale(data, rows, is_numeric)
    if is_plain:  # read it as other methods would, which refuses a matrix of distances
        data = prepare(X, options._replace(scale=scale))
    elif chooses_scale and scale != "zscore":
        data = prepare(X, mixed._replace(scale=scale))
    values = np.asarray(data.copy_rows(rows))
    numbers = values[:, is_numeric]

    metric, why = None, STANDARDIZED if chooses_scale and scale else ""
    if is_plain and scale is None and _are_embeddings(numbers):
        metric, could_scale = "cosine", False
        why = "The rows look like embeddings, so they were compared by their angles."
    sample = None
    if numbers.size:
        sample = _as_sample(data, _imputed(numbers, random), is_numeric, metric)
    categories = None if is_numeric.all() else values[:, ~is_numeric]
    incomplete_share = float(np.isnan(numbers).any(axis=1).mean())
    return Reading(data.n, sample, metric, scale, why, categories, incomplete_share, could_scale)


def _as_sample(data: Data, numbers: Floats, is_numeric: Flags, metric: str | None) -> Data:
    scaling = data.schema.scaling  # `coordinates` needs it to find the user's units
    if scaling is not None:
        parts = (part[is_numeric] for part in (scaling.origin, scaling.center, scaling.spread))
        scaling = Scaling(scaling.method, *parts)
    schema = Schema(as_metric(metric), None, numbers.shape[1], scaling)
    return Data.of(schema, data.pool, np.ascontiguousarray(numbers))


def _choose_scale(data: Data, rows: Indices, is_numeric: Flags) -> tuple[Scale, bool]:
    """The scale for a table that was read with "zscore", and `Reading.could_scale`.

    Columns in one unit are best left alone, as scaling would blow up those that hold only noise.
    """
    assert data.schema.scaling is not None
    deviations = data.schema.scaling.spread
    if not (varies := is_numeric & (deviations > 0)).any():
        return None, False
    values = np.nan_to_num(np.asarray(data.copy_rows(rows))[:, varies]).astype(float)
    ends = np.quantile(values, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE], axis=0)
    clipped_spreads = values.clip(*ends).std(axis=0)
    # A column that is nearly constant has no spread but that of its rare values.
    clipped_spreads[clipped_spreads < 1e-12] = 1
    spreads = np.sort(clipped_spreads * deviations[varies])
    ratios = spreads[:-1] / spreads[-1]  # of the other columns to the widest
    if not len(ratios):
        return None, False
    # Of many columns, some are nearly constant even if all have one unit.
    narrow_ratio = ratios[0] if len(spreads) <= _FEW_COLUMNS else ratios[len(ratios) // 2]
    widest_dominates = len(ratios) > 1 and _MAX_RATIO * (ratios @ ratios) < 1
    n_times = sum(1 for kind in data.schema.times or () if kind)
    if 0 < n_times < is_numeric.sum() or widest_dominates or _MAX_RATIO * narrow_ratio < 1:
        has_outliers = _MAX_RATIO * clipped_spreads.min() < 1
        return "robust" if has_outliers else "zscore", False
    return None, bool(narrow_ratio < 0.5)


def _are_embeddings(numbers: Floats) -> bool:
    """Many columns, with both signs in every row, and no row far shorter than is usual."""
    if numbers.shape[1] < _MIN_EMBEDDING_COLUMNS:
        return False
    sizes = np.minimum(numbers.max(axis=1), -numbers.min(axis=1))
    return bool(sizes.min() > np.median(sizes) / _MAX_RATIO > 0)


def _imputed(numbers: Floats, random: np.random.Generator) -> Floats:
    """Copy each missing value from the nearest of some random rows, the donors, that has it.

    A column's mean would pile the incomplete rows up, into a cluster of their own.
    """
    if not (is_missing := np.isnan(numbers)).any():
        return numbers
    numbers, is_present = np.where(is_missing, 0, numbers).astype(float), ~is_missing
    means = numbers.sum(axis=0) / np.maximum(is_present.sum(axis=0), 1)
    centered = np.where(is_present, numbers - means, 0)
    centered /= np.abs(centered).max() or 1

    # The mean squared difference of each incomplete row from each donor, in the columns they share.
    incomplete, donors = is_missing.any(axis=1), random.permutation(len(numbers))[:_MAX_DONORS]
    x, has_x = centered[incomplete], is_present[incomplete]
    y, has_y = centered[donors], is_present[donors]
    n_shared = has_x @ has_y.T.astype(float)
    squares: Doubles = (x**2 @ has_y.T + has_x @ (y**2).T - 2 * x @ y.T) / np.maximum(n_shared, 1)
    squares[n_shared == 0] = 5  # more than any values from -1 to 1 can give
    squares += 1e-9 * random.random(squares.shape)  # breaks ties

    for j in np.flatnonzero(is_missing.any(axis=0) & has_y.any(axis=0)):
        nearest = np.where(has_y[:, j], squares[~has_x[:, j]], np.inf).argmin(axis=1)
        numbers[is_missing[:, j], j] = numbers[donors[nearest], j]
    return numbers
