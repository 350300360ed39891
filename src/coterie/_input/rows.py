"""What is said of each row: its name and its weight."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.types import Doubles
from .frames import is_pandas
from .table import Source, read_table, refuse_dask


def split_names(X: Any, names: Any) -> tuple[Any, NDArray[Any] | None]:
    """X without the column of names, if `names` is one; and the names."""
    if names is None:
        return X, read_names(X.index) if is_pandas(X) else None
    if not isinstance(names, str | int | np.integer):
        return X, read_names(names)
    source = Source(X)
    position = source.position(names, "names")
    others = source.select([j for j in range(source.n_columns) if j != position])
    column = source.select([position]).columns[0]
    is_plain = column.levels is None and not np.ma.is_masked(column.values)
    return others.table, np.array(column.values) if is_plain else column.objects()


def read_names(names: Any) -> NDArray[Any]:
    refuse_dask(names, "names")
    if isinstance(names, np.ndarray) or hasattr(names, "to_numpy"):
        return np.array(names)
    if not isinstance(names, Iterable):
        raise TypeError(f"names must be a sequence or a column of X, not {names!r}")
    return np.fromiter(names, object)


def check_names(names: NDArray[Any] | None, n: int) -> None:
    if names is not None and names.shape != (n,):
        raise ValueError(f"names must have one entry for each of {n} rows, not shape {names.shape}")


def read_weights(sample_weight: Any, n: int) -> Doubles | None:
    if sample_weight is None:
        return None
    weights = read_table(sample_weight, "sample_weight").values.astype(float, copy=False)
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
            f"sample_weight is {weights[row]} in row {row}; a weight is finite and not negative: "
            "0, or 1e-100 to 1e100"
        )
    return weights
