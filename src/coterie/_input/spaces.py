"""From prepared rows to the space that C measures them in."""

from __future__ import annotations

import numbers
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.types import Flags, Floats
from .floats import as_floats
from .metrics import ANGULAR, MIXED, out_of_range, sparse_unit_rows, unit_rows
from .sparse import Sparse

if TYPE_CHECKING:
    from .data import Data

_FEW_ROWS, _MANY_ROWS = 7, 256
_LONGEST = 4096  # columns; longer rows are better not packed


def make_space(data: Data) -> _native.Space:
    pool, schema, rows = data.pool, data.schema, data.rows
    if isinstance(rows, Sparse):
        return _sparse_space(data, rows)
    if schema.metric in MIXED:
        return _mixed_space(data, rows)
    if schema.metric == "jaccard":
        return _native.BitSpace(pool, np.ascontiguousarray(rows, bool), schema.single)
    if schema.metric == "haversine":
        return _native.SphereSpace(pool, rows, schema.radius, schema.single)
    if schema.metric == "function":
        assert schema.function is not None
        rows = rows.view()
        rows.setflags(write=False)
        return _native.FunctionSpace(
            pool, rows, schema.function, _as_distance, rows.dtype == np.float32
        )
    if schema.metric in ANGULAR:
        unit, is_zero = unit_rows(pool, rows, schema.metric == "correlation")
        return _native.DenseSpace(
            pool, unit, "cosine", is_zero if np.count_nonzero(is_zero) else None
        )
    extreme = _check_range(rows.dtype, rows.shape[1], schema.metric, data.largest, data.smallest)
    return _native.DenseSpace(pool, rows, schema.metric, None, extreme)


def space_against(data: Data, n_others: int) -> _native.Space:
    """For one `cdist`. Many rows that meet only a few are not worth a copy at unit length."""
    metric, points = data.schema.metric, data.points
    is_lopsided = n_others <= _FEW_ROWS and data.n >= _MANY_ROWS
    if metric in ANGULAR and points is not None and is_lopsided and points.shape[1] <= _LONGEST:
        return _native.DirectionSpace(data.pool, points, metric == "correlation")
    return data.space


def _sparse_space(data: Data, rows: Sparse) -> _native.Space:
    metric = data.schema.metric
    if metric == "cosine":
        rows = sparse_unit_rows(data.pool, rows)[0]
    elif metric == "jaccard":
        rows = rows.with_values(np.ones(len(rows.values), "f" if data.schema.single else "d"))
    else:
        longest = int(np.diff(rows.starts).max(initial=1))
        _check_range(rows.dtype, 2 * longest, metric, data.largest, data.smallest)
    return _native.SparseSpace(data.pool, rows, metric, np.empty(len(rows)))


def _check_range(dtype: Any, d: int, metric: str, largest: float, smallest: float) -> bool:
    """Refuses values whose distances do not fit the type. Tells whether their squares may not."""
    if largest < 1e12 and smallest > 1e-11:  # safe in any type, at any width that memory allows
        return False
    # Sums over all pairs must fit too, which leaves float64 less than its whole range.
    ceiling, floor = (3e38, 2e-12) if dtype == np.float32 else (1e280, 1e-138)
    squares_overflow = largest > (ceiling / d) ** 0.5 / 2
    if metric == "sqeuclidean" and (squares_overflow or 0 < largest < floor):
        raise out_of_range(largest, f"squared distances in {dtype}")
    if metric != "hamming" and largest > ceiling / d / 2:
        raise out_of_range(largest, f"distances in {dtype}")
    return squares_overflow or smallest < floor


def _mixed_space(data: Data, rows: Floats) -> _native.Space:
    schema, is_gower = data.schema, data.schema.metric == "gower"
    assert schema.coding is not None
    assert schema.column_weights is not None
    complete, largest, _ = _native.survey(data.pool, rows)
    if not complete:
        largest = float(np.max(np.abs(rows), where=np.isfinite(rows), initial=0))
    _check_range(
        rows.dtype, rows.shape[1], "manhattan" if is_gower else "sqeuclidean", largest, largest
    )
    return _native.MixedSpace(
        data.pool,
        rows,
        is_gower,
        schema.coding.kind_codes,
        as_floats(schema.column_weights, True),
        not complete or "asymmetric" in schema.coding.kinds,
        None
        if schema.min_present is None or not is_gower
        else partial(_nothing_in_common, data.dropped),
    )


def _input_row(dropped: Flags, row: int) -> int:
    return int(np.flatnonzero(~dropped)[row])


def _nothing_in_common(dropped: Flags, row: int, other: int) -> ValueError:
    pair = "a new row and a fitted one"
    if other >= 0:
        pair = "rows {} and {}".format(*sorted(_input_row(dropped, i) for i in (row, other)))
    return ValueError(
        f"{pair} have no column in common (two zeros of an asymmetric column do not count), so "
        "their Gower distance is undefined. Drop one, raise min_present, or add a column that all "
        "rows have"
    )


def _as_distance(distance: Any, x: NDArray[Any], y: NDArray[Any]) -> float:
    if isinstance(distance, np.ndarray) and distance.size == 1:
        distance = distance.item()
    if not isinstance(distance, (float, numbers.Real, np.bool_)):
        raise TypeError(f"metric gave {distance!r:.60} for the rows {x} and {y}, not a number")
    if not 0 <= float(distance) <= (3e38 if x.itemsize == 4 else 1e280):
        raise ValueError(
            f"metric gave {distance} for the rows {x} and {y}; "
            "distances are finite and not negative"
        )
    return float(distance)
