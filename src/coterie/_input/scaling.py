"""Column scaling, learnt once and applied to any rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Protocol

import numpy as np

from .. import _native
from .._core.cached import cached_property
from .._core.checks import one_of, warn
from .._core.threads import make_pool
from .._core.types import Doubles, Flags, Floats
from .._storage import Record, require
from .frames import is_pandas
from .summary import Summary, summarize
from .table import Source, Table

METHODS = ("zscore", "range", "robust")


class Scaling(Record, kw_only=False):
    """Scaled = (value - origin - center) / spread. A constant column has spread 0, and gives 0.

    The origin is each column's least value. Taking it off first is exact, however large it is.
    """

    method: str | None
    origin: Annotated[Doubles, "d"]
    center: Annotated[Doubles, "d"]
    spread: Annotated[Doubles, "d"]

    def apply(
        self, pool: _native.ThreadPool, values: Floats, fine: Doubles | None = None
    ) -> Floats:
        scaled = np.empty(values.shape, values.dtype)
        _native.rescale(pool, np.ascontiguousarray(values), fine, self._steps, scaled)
        return scaled

    @cached_property
    def _steps(self) -> Doubles:
        return np.array(
            [self.origin, self.center, np.where(self.spread > 0, self.spread, np.inf)], float
        )

    def only(self, columns: Flags) -> Scaling:
        """Leaves the other columns as they are."""
        origin, center = (np.where(columns, shift, 0) for shift in (self.origin, self.center))
        return Scaling(self.method, origin, center, np.where(columns, self.spread, 1))

    def undo(self, scaled: Floats) -> Doubles:
        return scaled * self.spread + self.center + self.origin

    def _check(self) -> None:
        require(np.isfinite([self.origin, self.center, self.spread]).all(), "not finite")


class Statistics(Protocol):
    """What a scaling is learnt from, wherever the rows are. Missing values are skipped."""

    def summary(self, table: Table) -> Summary: ...

    def quartiles(self, table: Table, origin: Doubles) -> Doubles:
        """3 x d, measured from the origin."""


@dataclass(frozen=True)
class TableStatistics:
    pool: _native.ThreadPool
    weights: Doubles | None = None

    def summary(self, table: Table) -> Summary:
        return summarize(self.pool, table, self.weights)

    def quartiles(self, table: Table, origin: Doubles) -> Doubles:
        found = np.empty((3, len(origin)))
        _native.quartiles(self.pool, table.values, table.fine, origin, self.weights, found)
        return found


def learn_scaling(statistics: Statistics, table: Table, method: str | None) -> Scaling:
    """Without a method, only the origin moves."""
    scaling = scaling_from(statistics.summary(table), method)
    if method != "robust":
        return scaling
    low, median, high = statistics.quartiles(table, scaling.origin)
    return replace(scaling, center=median, spread=np.where(high > low, high - low, scaling.spread))


def scaling_from(summary: Summary, method: str | None) -> Scaling:
    """For "robust", only the fallback: its quartiles need the rows themselves."""
    origin = summary.origin
    if method is None:
        return Scaling(None, origin, np.zeros_like(origin), np.ones_like(origin))
    if method == "range":
        return Scaling(method, origin, summary.low, summary.high - summary.low)
    return Scaling(method, origin, summary.mean, summary.deviation())


def warn_if_swamped(statistics: Statistics, table: Table) -> None:
    if table.columns is None or len(table.columns) < 3:
        return
    deviations = statistics.summary(table).deviation()
    variances = (deviations / (deviations.max() or 1)) ** 2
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
    one_of("method", method, METHODS)
    source = Source(X)
    table = source.numbers()
    pool = make_pool(None, None)
    if not _native.survey(pool, table.values)[0] and np.isinf(table.values).any():
        row, column = np.argwhere(np.isinf(table.values))[0]
        raise ValueError(f"X is infinite in {table.column_name(column)}, row {row}")
    scaling = learn_scaling(TableStatistics(pool), table, method)
    scaled = scaling.apply(pool, table.values, table.fine)
    if is_pandas(X):
        frame = type(source.table)(scaled, X.index, source.table.columns)
        return frame.iloc[:, 0].rename(X.name) if source.is_flat else frame
    if source.library != "numpy":
        return _like_frame(source, scaled)
    if source.names:
        return np.ascontiguousarray(scaled).view([(n, scaled.dtype) for n in source.names])[:, 0]
    scaled = scaled[:, 0] if source.is_flat else scaled
    return np.ma.masked_invalid(scaled) if isinstance(X, np.ma.MaskedArray) else scaled


def _like_frame(source: Source, values: Floats) -> Any:
    import narwhals as nw

    frame = nw.from_native(source.table)
    scaled = nw.from_numpy(values, backend=frame.implementation)
    scaled = scaled.with_columns(nw.all().fill_nan(None))
    if source.is_flat:
        return scaled[:, 0].alias(frame.columns[0]).to_native()
    # Named last, as the steps above mistake an empty name for none.
    return scaled.rename(dict(zip(scaled.columns, frame.columns, strict=True))).to_native()
