"""Matches the rows of a pandas frame to those of a fit, by the index.

A result keeps a hash of each entry of its fit's index, which any type of index can be saved as.
"""

from __future__ import annotations

import sys
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .types import Indices

IndexHashes: TypeAlias = Annotated[NDArray[np.uint64] | None, "n"]


def is_pandas_index(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Index)


def index_of(rows: Any) -> Any:
    """The index of a frame or a series, or what a result keeps of its fit's. Else None."""
    if is_pandas_index(index := getattr(rows, "index", None)):
        return index
    kept = getattr(rows, "__dict__", {})
    return kept.get("_unread_index", kept.get("_index"))


def index_hashes(index: Any) -> NDArray[np.uint64]:
    if isinstance(index, np.ndarray):
        return index
    return sys.modules["pandas"].util.hash_pandas_object(index).to_numpy()


def positions_in(source: Any, rows: Any) -> Indices | slice:
    """For each of `rows`, where `source` has it. Each is a result, a frame or a series.

    Rows go by position unless both have the same unique index, in different orders.
    """
    theirs, ours = index_of(source), index_of(rows)
    if theirs is None or ours is None or len(theirs) != len(ours):
        return slice(None)
    if is_pandas_index(theirs) and is_pandas_index(ours) and theirs.equals(ours):
        return slice(None)
    theirs, ours = index_hashes(theirs), index_hashes(ours)
    their_order, our_order = np.argsort(theirs), np.argsort(ours)
    ranked = theirs[their_order]
    if (ranked != ours[our_order]).any() or (ranked[1:] == ranked[:-1]).any():
        return slice(None)
    positions = np.empty(len(ours), np.intp)
    positions[our_order] = their_order
    return positions


def in_fit_order(result: Any, X: Any) -> Any:
    """X with its rows in the order of the fit. A frame of distances has its columns moved too."""
    if isinstance(positions := positions_in(X, result), slice):
        return X
    is_square = X.ndim == 2 and X.columns.equals(X.index)
    return X.iloc[positions, positions] if is_square else X.iloc[positions]
