"""Reads ``names=`` and ``sample_weight=``, each of which may be a column of X."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.checks import row_number
from .._core.types import Doubles, Flags
from .frames import is_pandas
from .guards import refuse_wrong_separator
from .table import Table, read_numbers, refuse_dask


def is_column_key(option: Any) -> bool:
    """Whether ``names=`` gives a column of X, and not the names themselves."""
    return isinstance(option, str | int | np.integer)


def split_names(X: Any, names: Any) -> tuple[Any, Any]:
    """Returns X without its column of names, if `names` picks one, and the names."""
    if names is None:
        return X, X.index if is_pandas(X) else None
    if not is_column_key(names):
        return X, read_names(names)
    X, taken = _split_column(X, names, "names")
    column = taken.columns[0]
    is_plain = column.levels is None and not np.ma.is_masked(column.values)
    return X, np.array(column.values) if is_plain else column.objects()


def split_weights(X: Any, sample_weight: Any) -> tuple[Any, Any]:
    """Returns X without its column of weights, if one is named, and the unchecked weights."""
    if not isinstance(sample_weight, str):
        return X, sample_weight
    X, taken = _split_column(X, sample_weight, "sample_weight")
    return X, taken.numbers().values[:, 0]


def _split_column(X: Any, key: Any, option: str) -> tuple[Any, Table]:
    table = Table(X)
    refuse_wrong_separator(table)
    position = table.position(key, option)
    others = table.select([j for j in range(table.n_columns) if j != position])
    return others.native, table.select([position])


def read_names(names: Any) -> NDArray[Any]:
    refuse_dask(names, "names")
    if isinstance(names, np.ndarray) or hasattr(names, "to_numpy"):
        return np.array(names)
    if not isinstance(names, Iterable):
        raise TypeError(f"names must be a sequence or a column of X, not {names!r}")
    return np.fromiter(names, object)


def check_names(names: Any, n: int) -> None:
    if names is not None and names.shape != (n,):
        raise ValueError(f"names must have one entry for each of {n} rows, not shape {names.shape}")


def read_weights(sample_weight: Any, n: int, dropped: Flags | None = None) -> Doubles | None:
    """The checked weights of n rows, without those that are dropped."""
    if sample_weight is None:
        return None
    weights = read_numbers(sample_weight, "sample_weight").values.astype(float)  # a copy to keep
    if weights.shape != (n, 1):
        raise ValueError(
            f"sample_weight must have one value for each of {n} rows; "
            f"its shape is {np.shape(sample_weight)}"
        )
    weights = weights[:, 0]
    valid = (weights == 0) | ((weights >= 1e-100) & (weights <= 1e100))
    if not valid.all():
        row = valid.argmin()
        raise ValueError(
            f"sample_weight is {weights[row]} in row {row_number(row)}; a weight is finite and "
            "not negative: 0, or 1e-100 to 1e100"
        )
    return weights if dropped is None else weights[~dropped]


def require_weight(weights: Doubles | None) -> None:
    if weights is not None and not weights.any():
        raise ValueError("sample_weight is zero in every row that takes part")
