"""Columns of a sparse matrix, such as a year, that are far from 0 in many rows.

They would send every pair of rows down a slow path, so C sums them on their own: see sparse.h.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._core.types import Flags
from .._input import Data, Sparse
from .._input.sparse import stack

_SAMPLED_ROWS, _MAX_OFFSET_COLUMNS = 256, 32


def sparse_sample(parts: Sequence[Data]) -> Sparse | None:
    """Some of the sparse rows. None if there are too few for speed to matter."""
    sparse = [part.sparse for part in parts if part.sparse is not None]
    if sum(map(len, sparse)) < _SAMPLED_ROWS:
        return None
    sample: Any = stack([rows[:: len(rows) // _SAMPLED_ROWS + 1] for rows in sparse])
    return sample


def find_offset_columns(sample: Sparse, power: int) -> tuple[int, ...]:
    """The common columns whose sum of |value|^power outweighs that of all smaller columns."""
    columns, positions, counts = np.unique(sample.columns, return_inverse=True, return_counts=True)
    sizes = np.abs(sample.values, dtype=float)
    totals = np.bincount(positions, (sizes / sizes.max(initial=1e-300)) ** power)
    order = np.argsort(-totals, kind="stable")
    lighter = np.cumsum(totals[order][::-1])[::-1][1:]  # the total of those after each column
    heaviest = order[: min(_MAX_OFFSET_COLUMNS, len(lighter))]
    outweighs = totals[heaviest] > 2 * lighter[: len(heaviest)]
    chosen = heaviest[: np.flatnonzero(outweighs).max(initial=-1) + 1]
    is_common = counts[chosen] >= len(sample) / 8
    return tuple(sorted(columns[chosen[is_common]].tolist()))


def sparse_space(
    data: Data,
    rows: Sparse,
    kernel: str,
    offset_columns: Sequence[int] = (),
    is_zero: Flags | None = None,
) -> _native.Space:
    """With offset columns and `is_zero`, the squared distances of unit rows become cosine ones."""
    if not offset_columns:
        return _native.SparseSpace(data.pool, rows, kernel)
    is_offset = np.isin(rows.columns, offset_columns)
    dense = np.zeros((len(offset_columns), len(rows)))
    places = np.searchsorted(offset_columns, rows.columns[is_offset]), rows.entry_rows()[is_offset]
    dense[places] = rows.values[is_offset]
    rest = rows.with_values(np.where(is_offset, 0, rows.values))
    space = _native.SparseSpace(data.pool, rest, kernel)
    space.set_offset_columns(dense, rows.values, is_zero)
    return space
