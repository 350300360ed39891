"""Hamming's distance between rows of packed bits."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.checks import whole_number
from .._input import BaseMetric, Data, Rows, Schema
from .._input.floats import Numbers, as_floats, column_label
from .._input.table import Table


class Bits(BaseMetric, kw_only=False):
    """The fraction of bits that differ, between rows of bytes from `numpy.packbits`.

    It is ``metric="hamming"`` on the unpacked rows, in a 64th of their memory as floats. It suits
    binary embeddings, fingerprints and hashes. The bytes may be uint8 or int8, in either bit order.

    Parameters
    ----------
    n_bits : int, optional
        The length of a row before it was packed; 8 for each column by default.

    Examples
    --------
    >>> import coterie as ct, numpy as np
    >>> packed = np.packbits([[1, 0, 0, 1], [1, 0, 1, 1]], axis=1)
    >>> ct.pdist(packed, metric=ct.Bits(4))
    array([0.25])
    """

    n_bits: int | None = None

    name = "bits"
    refuses_scale = True
    takes_scale = False

    def __post_init__(self) -> None:
        if self.n_bits is not None:
            object.__setattr__(self, "n_bits", whole_number("n_bits", self.n_bits, 1))

    def read(self, schema: Schema, table: Table) -> Numbers:
        array = table.array
        if type(array) is np.ndarray and array.dtype.kind in "biu":
            return Numbers(self.cast(array))
        return schema.numbers(table)

    def cast(self, array: NDArray[Any]) -> NDArray[Any]:
        """Wider numbers are floats until they have been checked."""
        if array.dtype == bool:
            raise TypeError(
                'Bits() takes bytes, not flags; pass numpy.packbits(X, axis=1), or metric="hamming"'
            )
        is_bytes = array.itemsize == 1
        return np.ascontiguousarray(array).view(np.uint8) if is_bytes else as_floats(array)

    def encode(self, data: Data) -> NDArray[np.uint8]:
        rows, d = data.dense, data.rows.shape[1]
        if self.n_bits is not None and (self.n_bits + 7) // 8 != d:
            raise ValueError(
                f"n_bits={self.n_bits} takes {(self.n_bits + 7) // 8} bytes a row, but X has {d}"
            )
        if rows.dtype == np.uint8:
            return rows
        if (is_wrong := rows != np.clip(rows, -128, 255).round()).any():
            row, column = divmod(int(is_wrong.argmax()), d)
            raise ValueError(
                f"Bits() takes the bytes of numpy.packbits, but X has {rows[row, column]:g} in "
                f"{column_label(data.schema.columns, column)}, row {data.row_number(row)}"
            )
        return rows.astype(np.int16).astype(np.uint8)

    def space(self, data: Data) -> _native.Space:
        rows, d = data.dense, data.rows.shape[1]
        padded = np.pad(rows, ((0, 0), (0, -d % 8))) if d % 8 else rows
        words = np.require(padded.view(np.uint64), requirements=["C", "A"])
        return _native.PackedBitSpace(data.pool, words, self.n_bits or 8 * d)

    def could_encode(self, rows: Rows, n_columns: int) -> bool:
        return rows.dtype == np.uint8 and rows.shape[1] == n_columns
