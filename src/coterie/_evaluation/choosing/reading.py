"""How `cluster` reads a table: the options that suit it, and a sample to try methods on."""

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
STANDARDISED = "The columns' spreads differ, so they were put on one scale."
_UNLIKE = 10  # spreads that differ by more than this factor count as unlike
_FEW_COLUMNS = 12
_CLIPPED_SHARE = 0.01  # the share of a column's values, at each end, that its spread ignores
_EMBEDDING_WIDTH = 100
_DONORS = 1000


class Reading(NamedTuple):
    n: int  # of rows that take part
    sample: Data | None  # as distances see it; None if every column is categorical
    metric: Metric
    scale: Scale
    account: str
    categories: Floats | None = None  # the sample's codes
    incomplete: float = 0  # the share of its rows that had a gap filled
    could_scale: bool = False  # the columns were left alone, though their spreads differ


def read(X: Any, options: Options, is_auto: bool, seed: int) -> Reading:
    """With `is_auto`, the scale is chosen here."""
    random = np.random.default_rng(seed)
    if options.metric is None and not is_sparse(X):
        return _read_table(X, options, is_auto, random)
    account = ""
    if options.metric is None:
        options = options._replace(metric="cosine")
        account = "X is sparse, so its rows were compared by their angles."
    sample = data = prepare(X, options)
    if not data.metric.is_precomputed:
        sample = data.subset(draw_rows(data, SAMPLE_SIZE, random))
    return Reading(data.n, sample, options.metric, options.scale, account)


def _read_table(X: Any, options: Options, is_auto: bool, random: np.random.Generator) -> Reading:
    scale: Scale = "zscore" if is_auto else options.scale
    could_scale = False
    data = prepare(X, options._replace(metric=MixtureCells(), scale=scale))
    assert data.schema.coding is not None
    is_numeric, rows = data.schema.coding.are("numeric"), draw_rows(data, SAMPLE_SIZE, random)
    is_plain = is_numeric.all() and not np.isnan(np.asarray(data.rows)).any()
    if is_auto:
        scale, could_scale = _choose_scale(data, rows, is_numeric)
    if is_plain:  # which refuses to guess whether X holds distances
        data = prepare(X, options._replace(scale=scale))
    elif is_auto and scale != "zscore":
        data = prepare(X, options._replace(metric=MixtureCells(), scale=scale))
    values = np.asarray(data.copy_rows(rows))
    numbers, metric = values[:, is_numeric], None
    account = STANDARDISED if is_auto and scale else ""
    if is_plain and scale is None and _are_embeddings(numbers):
        metric = "cosine"
        account = "The rows look like embeddings, so they were compared by their angles."
    return Reading(
        data.n,
        _as_sample(data, _filled(numbers, random), is_numeric, metric) if numbers.size else None,
        metric,
        scale,
        account,
        None if is_numeric.all() else values[:, ~is_numeric],
        float(np.isnan(numbers).any(axis=1).mean()),
        could_scale and not metric,
    )


def _as_sample(data: Data, numbers: Floats, is_numeric: Flags, metric: str | None) -> Data:
    scaling = data.schema.scaling  # it tells how the values were rounded
    if scaling is not None:
        parts = (part[is_numeric] for part in (scaling.origin, scaling.center, scaling.spread))
        scaling = Scaling(scaling.method, *parts)
    schema = Schema(as_metric(metric), None, numbers.shape[1], scaling)
    return Data.of(schema, data.pool, np.ascontiguousarray(numbers))


def _choose_scale(data: Data, rows: Indices, is_numeric: Flags) -> tuple[Scale, bool]:
    """From standardised rows. Also whether a scale could matter, where none is chosen.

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
    others = spreads[:-1] / spreads[-1]
    if not len(others):
        return None, False
    # Of many columns, some are nearly constant even if all have one unit.
    narrow = others[0 if len(spreads) <= _FEW_COLUMNS else len(others) // 2]
    drowns_all = len(others) > 1 and _UNLIKE * (others @ others) < 1
    has_times = 0 < sum(map(bool, data.schema.times or ())) < is_numeric.sum()
    if has_times or drowns_all or _UNLIKE * narrow < 1:
        return "robust" if _UNLIKE * clipped_spreads.min() < 1 else "zscore", False
    return None, bool(narrow < 0.5)


def _are_embeddings(numbers: Floats) -> bool:
    """Many columns, with both signs in every row, and no row far shorter than is usual."""
    if numbers.shape[1] < _EMBEDDING_WIDTH:
        return False
    sizes = np.minimum(numbers.max(axis=1), -numbers.min(axis=1))
    return bool(sizes.min() > np.median(sizes) / _UNLIKE > 0)


def _filled(numbers: Floats, random: np.random.Generator) -> Floats:
    """Each gap takes the value of the nearest of some rows that have one.

    A column's mean would pile the incomplete rows up, into a cluster of their own.
    """
    if not (is_missing := np.isnan(numbers)).any():
        return numbers
    numbers = np.where(is_missing, 0, numbers).astype(float)
    incomplete = np.flatnonzero(is_missing.any(axis=1))
    donors: Indices = random.permutation(len(numbers))[:_DONORS]
    offsets = ~is_missing * (
        numbers - numbers.sum(axis=0) / np.maximum((~is_missing).sum(axis=0), 1)
    )
    offsets /= np.abs(offsets).max() or 1
    x, y, has_x, has_y = (
        offsets[incomplete],
        offsets[donors],
        ~is_missing[incomplete],
        ~is_missing[donors],
    )
    shared = has_x @ has_y.T.astype(float)
    squares: Doubles = x**2 @ has_y.T + has_x @ (y**2).T - 2 * x @ y.T
    # Rows with no column in common are far apart, in a random order.
    squares = np.where(shared, squares / np.maximum(shared, 1), 5)
    squares += 1e-9 * random.random(squares.shape)
    for j in np.flatnonzero(is_missing.any(axis=0) & has_y.any(axis=0)):
        nearest = np.where(has_y[:, j], squares[~has_x[:, j]], np.inf).argmin(axis=1)
        numbers[is_missing[:, j], j] = numbers[donors[nearest], j]
    return numbers
