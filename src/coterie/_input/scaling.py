"""Column scaling, learnt once and applied to any rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .._checks import one_of, warn
from .._types import Doubles, Floats
from .table import Table, as_frame, read_table

METHODS = ("zscore", "range", "robust")


@dataclass(frozen=True, eq=False)
class Scaling:
    """Scaled = (value - origin - center) / spread. A constant column has spread 0, and gives 0.

    The origin is each column's least value. Taking it off first is exact, however large it is.
    """

    method: str | None
    origin: Doubles
    center: Doubles
    spread: Doubles

    def apply(self, values: Floats, fine: Doubles | None = None) -> Floats:
        with np.errstate(over="ignore"):
            scaled = _shifted(values, fine, self.origin)
            scaled -= self.center
            scaled /= np.where(self.spread > 0, self.spread, np.inf)
            return scaled.astype(values.dtype, copy=False)

    def undo(self, scaled: Floats) -> Doubles:
        return scaled * self.spread + self.center + self.origin


def learn_scaling(table: Table, method: str | None, weights: Doubles | None = None) -> Scaling:
    """Missing values are skipped. Without a method, only the origin moves."""
    if weights is not None:
        table, weights = table.take(weights > 0), weights[weights > 0]
    origin = np.nan_to_num(np.fmin.reduce(table.values, initial=np.nan).astype(float))
    if method is None:
        return Scaling(None, origin, np.zeros_like(origin), np.ones_like(origin))

    with np.errstate(over="ignore"):
        shifted = _shifted(table.values, table.fine, origin)
    low = np.nan_to_num(np.fmin.reduce(shifted, initial=np.nan))
    extent = np.fmax.reduce(shifted, initial=0) - low
    if np.isinf(extent).any():
        raise ValueError(f"the range of {table.column_name(int(extent.argmax()))} overflows")
    if method == "range":
        return Scaling(method, origin, low, extent)

    shifted -= low
    shifted /= np.where(extent > 0, extent, 1)  # so that no square overflows or vanishes
    center, spread = (_moments if method == "zscore" else _quartiles)(shifted, weights)
    return Scaling(method, origin, low + center * extent, spread * extent)


def _shifted(values: Floats, fine: Doubles | None, origin: Doubles) -> Doubles:
    shifted = values - origin
    if fine is not None:
        shifted += fine
    return shifted


def _one_row(weights: Doubles) -> float:
    """The weight that counts as one observation: 1 for counts, less for shares."""
    return min(1.0, float(weights.mean()))


def _moments(values: Doubles, weights: Doubles | None) -> tuple[Doubles, Doubles]:
    """The mean and the n - 1 deviation. Overwrites `values`."""
    weights = np.ones(len(values)) if weights is None else weights / _one_row(weights)
    absent = np.isnan(values)
    values[absent] = 0
    count = np.einsum("i,ij->j", weights, ~absent)
    mean = np.einsum("i,ij->j", weights, values) / np.where(count > 0, count, 1)
    values -= mean
    values[absent] = 0
    squares = np.einsum("i,ij,ij->j", weights, values, values)
    return mean, np.sqrt(squares / np.where(count > 1, count - 1, 1))


def _quartiles(values: Doubles, weights: Doubles | None) -> tuple[Doubles, Doubles]:
    """The median and the interquartile range, or the deviation where that range is 0."""
    low, median, high = np.transpose([_column_quartiles(column, weights) for column in values.T])
    return median, np.where(high > low, high - low, _moments(values, weights)[1])


def _column_quartiles(column: Doubles, weights: Doubles | None) -> Doubles:
    shares, present = np.array([0.25, 0.5, 0.75]), ~np.isnan(column)
    if not present.any():
        return np.zeros(3)
    if weights is None:
        return np.quantile(column[present], shares)
    order = np.argsort(column)[: present.sum()]
    ends = np.cumsum(weights[order] / _one_row(weights[order]))
    ranks = shares * (ends[-1] - 1)
    around = np.searchsorted(ends, np.floor(ranks) + np.array([[0], [1]]), "right")
    below, above = column[order[np.minimum(around, len(order) - 1)]]
    return below + (above - below) * (ranks % 1)


def warn_if_swamped(table: Table, largest: float) -> None:
    if table.columns is None or len(table.columns) < 3 or largest == 0 or len(table.values) < 2:
        return
    centred = np.subtract(table.values, table.values[0], dtype=float)
    centred /= largest
    centred -= centred.mean(axis=0)
    variances = np.einsum("ij,ij->j", centred, centred)
    if variances.max() > 0.95 * variances.sum():
        warn(
            f"{table.column_name(int(variances.argmax()))} holds "
            f"{variances.max() / variances.sum():.1%} of the variance, so the other columns barely "
            'count. Pass scale="zscore" to give each column the same weight'
        )


def standardize(X: Any, method: Literal["zscore", "range", "robust"] = "zscore") -> Any:
    """Put every column on the same scale.

    Parameters
    ----------
    X : array or data frame
        Numeric columns. Missing values are skipped, and stay missing.
    method : {"zscore", "range", "robust"}
        Subtract the mean and divide by the n - 1 standard deviation; map the range to [0, 1]; or
        subtract the median and divide by the interquartile range (by the deviation, where that
        range is 0). A constant column becomes 0.

    Returns
    -------
    array or data frame
        Of X's kind and shape.

    Notes
    -----
    ``"zscore"`` is R's ``scale``. Time and memory are O(nd).

    Examples
    --------
    >>> import coterie as ct
    >>> ct.standardize([[1, 10], [2, 20], [3, 30]])
    array([[-1., -1.],
           [ 0.,  0.],
           [ 1.,  1.]])
    """
    table = read_table(X)
    if np.isinf(table.values).any():
        row, column = np.argwhere(np.isinf(table.values))[0]
        raise ValueError(f"X is infinite in {table.column_name(column)}, row {row}")
    scaled = learn_scaling(table, one_of("method", method, METHODS)).apply(table.values, table.fine)
    if (frame := as_frame(X)) is not None:
        return _like_frame(X, frame, scaled)
    scaled = scaled[:, 0] if np.ndim(X) == 1 and table.columns is None else scaled
    return np.ma.masked_invalid(scaled) if isinstance(X, np.ma.MaskedArray) else scaled


def _like_frame(X: Any, frame: Any, values: Floats) -> Any:
    import narwhals as nw

    if frame.implementation.is_pandas_like():
        pandas = frame.implementation.to_native_namespace()
        if X.ndim == 1:
            return pandas.Series(values[:, 0], X.index, name=X.name)
        return pandas.DataFrame(values, X.index, X.columns)
    scaled = nw.from_numpy(values, frame.columns, backend=frame.implementation)
    scaled = scaled.with_columns(nw.all().fill_nan(None))
    is_series = nw.dependencies.is_into_series(X)
    return (scaled.get_column(frame.columns[0]) if is_series else scaled).to_native()
