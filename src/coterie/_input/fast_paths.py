"""Short cuts for input that needs no parsing. Each returns None if the general path must run."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.cached import cached_property
from .data import Data
from .floats import MAX_EXACT_INTEGER
from .frames import one_row
from .missing import scan_values
from .schema import Schema
from .sparse import Rows


def fast_path(schema: Schema, pool: _native.ThreadPool, X: Any, keeps_compact: bool) -> Data | None:
    if keeps_compact and is_compact(schema, X):
        return compact_rows(schema, pool, X)
    return plain_rows(schema, pool, X)


def plain_rows(schema: Schema, pool: _native.ThreadPool, X: Any) -> Data | None:
    """For an array of numbers, or for one row, with no missing value."""
    if type(X) is not np.ndarray or X.shape[1:] != (schema.n_columns,) or not schema.is_plain:
        return None
    kind = X.dtype.kind
    if kind not in "fiub" or (schema.coding is not None and not schema.coding.is_numeric):
        if len(X) != 1 or kind not in "fiubOU":
            return None
        if (X := schema.row_coding.encode_row(X[0].tolist())) is None:
            return None
        kind = "f"
    rows = schema.metric.cast(X)
    if kind != "f" and scan_values(pool, rows)[1] >= MAX_EXACT_INTEGER:
        return None
    if schema.scaling is not None:
        rows = schema.scaling.apply(pool, rows)
    scan = _native.scan_values if kind == "f" else scan_values  # the first is quicker to call
    finite, largest, smallest = scan(pool, rows)
    if not finite:
        return None
    n = len(rows)
    return Data(schema, pool, n, np.zeros(n, bool), rows, largest, smallest).encoded()


def one_named_row(schema: Schema, X: Any) -> NDArray[Any] | None:
    """The 1 x d cells of one row with names, in the fit's order, for `plain_rows`."""
    if schema.columns is None:
        return None
    if found := one_row(X):
        names, cells = found
    elif schema.is_one_row(X):
        names, cells = X.index.tolist(), X.to_numpy()[np.newaxis]
    else:
        return None
    if tuple(names) != schema.columns:
        positions = dict(zip(names, range(len(names)), strict=True))
        wanted = [positions.get(name, -1) for name in schema.columns]
        if -1 in wanted or len(positions) < len(names) or len(set(wanted)) < len(wanted):
            return None
        cells = cells[:, wanted]
    if cells.dtype.char == "d" and not max(map(abs, cells.tolist()[0])) < MAX_EXACT_INTEGER:
        return None  # pandas may have made floats of large integers
    return cells


class CompactData(Data):
    """Rows of float16 or int8, which searches and k-means read without a copy, as if float64.

    The queries that are compared with such rows may also be float64.
    """

    @cached_property
    def space(self) -> _native.Space:
        return _native.CompactSpace(self.pool, self.dense, self.metric.name)

    def copy_rows(self, chosen: NDArray[Any]) -> Rows:
        return super().copy_rows(chosen).astype(float)


def is_compact(schema: Schema, X: Any) -> bool:
    """Whether X is an array of float16 or int8 that C can read as it is. A memory map is one."""
    return (
        type(X) in (np.ndarray, np.memmap)
        and X.dtype.char in "eb"
        and X.dtype.isnative
        and X.shape[1:] == (schema.n_columns,)
        and schema.n_columns in _native.COMPACT_WIDTHS
        and len(X) > 0
        and X.flags.c_contiguous
        and X.flags.aligned
        and schema.metric.takes_compact
        and schema.is_plain
        and schema.scaling is None
    )


def compact_rows(schema: Schema, pool: _native.ThreadPool, X: Any) -> Data | None:
    """The rows without a copy. None if a value is missing, or its square may not fit float64."""
    finite, largest, smallest = _native.scan_values(pool, X)
    if not (finite and largest < 1e100 and smallest > 1e-100):
        return None
    n = len(X)
    return CompactData(schema, pool, n, np.zeros(n, bool), np.asarray(X), largest, smallest)
