"""Metrics that add up a term for each column, by the kernel in ``csrc/kernels/termwise.c``."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from .. import _native
from .._core.arrays import row_blocks
from .._core.checks import real_number
from .._core.types import Doubles
from .._input import BaseMetric, Data, Rows, as_metric
from .._input.floats import column_label
from .norms import check_range


class Minkowski(BaseMetric, kw_only=False):
    """The p-th root of the sum of the p-th powers of the absolute differences.

    Parameters
    ----------
    p : float
        Above 0. At 1, 2 and infinity this is the Manhattan, Euclidean and Chebyshev metric. Below
        1 the triangle inequality fails, so searches for neighbours must measure every pair.

    Examples
    --------
    >>> import coterie as ct
    >>> ct.pdist([[0, 0, 0], [3, 4, 5]], metric=ct.Minkowski(3)).round(9)
    array([6.])
    """

    p: float

    name = "minkowski"
    has_coordinates = ignores_origin = True

    def __post_init__(self) -> None:
        p = math.inf if self.p == math.inf else real_number("p", self.p, 0, strict=True)
        object.__setattr__(self, "p", p)

    def simplest(self) -> BaseMetric:
        named = {1.0: "manhattan", 2.0: "euclidean", math.inf: "chebyshev"}
        return as_metric(named[self.p]) if self.p in named else self

    def space(self, data: Data) -> _native.Space:
        rows, d = data.dense, data.rows.shape[1]
        check_range(rows.dtype, 4 * d, data.largest, data.smallest, squared=False)
        log_max_distance = math.log10(d) / self.p + math.log10(max(2 * data.largest, 1))
        if log_max_distance > (38 if rows.dtype == np.float32 else 280):
            raise ValueError(
                f"with p={self.p:g}, distances over {d} columns may overflow {rows.dtype}; raise p"
            )
        return _native.TermwiseSpace(data.pool, rows, self.name, p=min(self.p, 1e30))

    def coordinate_radius(self, distance: float) -> float:
        return distance


class Canberra(BaseMetric, keywords=["canberra"]):
    name = "canberra"
    has_coordinates = True

    def space(self, data: Data) -> _native.Space:
        return _native.TermwiseSpace(data.pool, _summable_rows(data), self.name)


class BrayCurtis(BaseMetric, keywords=["braycurtis"]):
    name = "braycurtis"
    has_coordinates = True

    def space(self, data: Data) -> _native.Space:
        rows = _summable_rows(data)
        return _native.TermwiseSpace(
            data.pool, rows, self.name, complaint=partial(_opposite_rows, rows)
        )


class JensenShannon(BaseMetric, keywords=["jensenshannon"]):
    name = "jensenshannon"

    def encode(self, data: Data) -> Doubles:
        """Each row as shares of its sum."""
        rows = _summable_rows(data)
        shares = np.empty(rows.shape)
        for block in row_blocks(*rows.shape):
            sums = rows[block].sum(axis=1, dtype=float, keepdims=True)
            if not sums.all() or rows[block].min() < 0:
                raise _no_distribution(data)
            np.divide(rows[block], sums, out=shares[block])
        return shares

    def space(self, data: Data) -> _native.Space:
        return _native.TermwiseSpace(data.pool, data.dense, self.name, single=data.schema.single)

    def could_encode(self, rows: Rows, n_columns: int) -> bool:
        if not (isinstance(rows, np.ndarray) and super().could_encode(rows, n_columns)):
            return False
        return rows.dtype == float and np.array_equal(rows, np.clip(rows, 0, 1))


def _summable_rows(data: Data) -> Doubles:
    rows = data.dense
    check_range(rows.dtype, rows.shape[1], data.largest, data.smallest, squared=False)
    return rows


def _opposite_rows(rows: Doubles, row: int, other: int) -> ValueError:
    values = np.array2string(rows[row], threshold=8, separator=", ")
    return ValueError(
        f"the braycurtis distance is undefined between the row {values} and its opposite, as their "
        "sum is 0. It is meant for amounts that are not negative, such as counts"
    )


def _no_distribution(data: Data) -> ValueError:
    rows = data.dense
    row = int(((rows.min(axis=1) < 0) | ~rows.any(axis=1)).argmax())
    fault = "holds only zeros"
    if rows[row].any():
        fault = f"is negative in {column_label(data.schema.columns, int(rows[row].argmin()))}"
    return ValueError(
        f"row {data.row_number(row)} {fault}{' once scaled' if data.schema.scaling else ''}, but "
        "the jensenshannon metric compares distributions: counts or shares, with a sum above 0"
    )
