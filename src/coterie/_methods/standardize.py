"""Scaling a table, for use outside a fit."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from .._core.checks import one_of
from .._core.threads import make_pool
from .._core.types import Floats
from .._input.columns import Column
from .._input.missing import find_missing
from .._input.scaling import METHODS, LocalStatistics, learn_scaling
from .._input.table import Table, as_frame
from .._input.text import holds_digits, holds_measurements


def standardize(
    X: Any, method: Literal["zscore", "range", "robust"] = "zscore", *, names: Any = None
) -> Any:
    """Put every column of numbers on the same scale.

    Parameters
    ----------
    X : array or data frame
        Missing values are skipped, and stay missing. A frame's text and categories are kept.
    method : {"zscore", "range", "robust"}
        Subtract the mean and divide by the n - 1 standard deviation; map the range to [0, 1]; or
        subtract the median and divide by the interquartile range (by the deviation, where that
        range is 0). A constant column becomes 0.
    names : column name or position, optional
        A column of a frame that names the rows, and stays as it is even if it holds numbers.

    Returns
    -------
    array or data frame
        Of X's kind and shape. A column of vectors gives an array with a row for each.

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
    table, pool = Table(X).unpacked(), make_pool(None, None)
    kept = _kept_columns(table, names)
    positions = [j for j in range(table.n_columns) if j not in kept]
    numbers = (table.select(positions) if kept and positions else table).numbers()
    has_missing = find_missing(pool, numbers, "X", allowed=True) is not None
    scaling = learn_scaling(LocalStatistics(pool, numbers), method)
    scaled = scaling.apply(pool, numbers.values, numbers.low_digits)
    if table.library == "pandas":
        frame = _like_pandas(table.native, scaled, positions)
        return frame.iloc[:, 0].rename(X.name) if table.is_flat else frame
    if table.library != "numpy":
        frame = _like_frame(as_frame(table.native), scaled, positions, has_missing)
        return (frame[:, 0] if table.is_flat else frame).to_native()
    if table.names and isinstance(X, np.ndarray):
        return scaled.view([(name, scaled.dtype) for name in table.names])[:, 0]
    scaled = scaled[:, 0] if table.is_flat else scaled
    return np.ma.masked_invalid(scaled) if isinstance(X, np.ma.MaskedArray) else scaled


def _kept_columns(table: Table, names: Any) -> set[int]:
    if table.library == "numpy":
        if names is not None:
            raise ValueError("names must be a column of a data frame, and X is not one")
        return set()
    kept = set() if names is None else {table.position(names, "names")}
    columns = enumerate(table.columns if table.array is None else [])
    return kept | {j for j, column in columns if j not in kept and _holds_labels(column)}


def _holds_labels(column: Column) -> bool:
    if not column.levels:
        return False
    return column.type.category or holds_digits(column) or not holds_measurements(column, True)


def _like_pandas(frame: Any, scaled: Floats, positions: list[int]) -> Any:
    result = type(frame)(scaled, frame.index, frame.columns[positions])
    for j in sorted(set(range(frame.shape[1])) - set(positions)):
        result.insert(j, frame.columns[j], frame.iloc[:, j].array, allow_duplicates=True)
    return result


def _like_frame(frame: Any, scaled: Floats, positions: list[int], has_missing: bool) -> Any:
    import narwhals.stable.v2 as nw

    names = frame.columns
    result = nw.from_numpy(scaled, backend=frame.implementation)
    if has_missing:
        result = result.with_columns(nw.all().fill_nan(None))
    # Named last, as the steps above mistake an empty name for none.
    result = result.rename(dict(zip(result.columns, (names[j] for j in positions), strict=True)))
    if len(positions) == len(names):
        return result
    kept = sorted(set(range(len(names))) - set(positions))
    joined = nw.concat([result, frame[:, kept]], how="horizontal")
    return joined[:, np.argsort(positions + kept).tolist()]
