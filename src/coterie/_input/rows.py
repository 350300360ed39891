"""What is said of each row: its name and its weight."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Doubles
from .table import as_array, as_frame, read_table


def split_names(X: Any, names: Any) -> tuple[Any, NDArray[Any] | None]:
    """X without the column of names, if `names` is one; and the names."""
    if names is None:
        index = None if isinstance(X, np.ndarray | list | tuple) else getattr(X, "index", None)
        return X, np.array(index) if hasattr(index, "to_numpy") else None
    if not isinstance(names, str | int | np.integer):
        listed = names.to_numpy() if hasattr(names, "to_numpy") else names
        is_array = isinstance(listed, np.ndarray)
        return X, np.array(listed) if is_array else np.fromiter(listed, object)
    frame = as_frame(X)
    if frame is not None and names in frame.columns:
        column = np.array(frame.get_column(names).to_numpy())
        return frame.drop(names).to_native(), column
    if frame is None and not isinstance(names, str):
        array = as_array(X)
        if array.ndim == 2 and -array.shape[1] <= names < array.shape[1]:
            return np.delete(array, names, axis=1), array[:, names].copy()
    raise ValueError(f"names={names!r} is not a column of X")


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
