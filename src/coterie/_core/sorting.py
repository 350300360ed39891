"""Sorts that Ctrl-C can interrupt. NumPy's would delay it for seconds on a large array."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .types import Indices

_BLOCK_VALUES = 1 << 18  # values that NumPy handles without a noticeable wait
_MIN_COUNTED = 501  # for fewer values, sorting is faster than counting


def argsort(values: NDArray[Any], pool: _native.ThreadPool | None = None) -> Indices:
    """A stable order of numbers or times, none of them NaN. Without a pool, on one thread."""
    kind = values.dtype.kind
    if kind not in "biufmM" or values.itemsize > 8:
        return np.argsort(values, kind="stable")
    keys = np.require(values, float if kind == "f" else np.int64, ["C", "A"])
    if kind == "u" and values.itemsize == 8:
        keys = keys ^ -(2**63)  # values from 2**63 on are negative as int64
    order = np.empty(len(values), np.intp)
    _native.argsort(pool or _native.ThreadPool(1), keys, order)
    return order


def sort(values: NDArray[Any], pool: _native.ThreadPool | None = None) -> NDArray[Any]:
    """The sorted values, none of which may be NaN. Uses NumPy's faster sort while that is brief."""
    if len(values) < 16 * _BLOCK_VALUES:
        return np.sort(values)
    return take(values, argsort(values, pool))


def sort_objects(items: Collection[Any]) -> tuple[Any, ...]:
    """The sorted items. Those that cannot be compared are sorted by type, and then by text."""
    try:
        return tuple(sorted(items))
    except TypeError:
        return tuple(sorted(items, key=lambda item: (type(item).__name__, str(item))))


def take(values: NDArray[Any], order: Indices) -> NDArray[Any]:
    """``values[order]`` in blocks, since its scattered reads can take as long as the sort."""
    taken = np.empty(len(order), values.dtype)
    for first in range(0, len(order), _BLOCK_VALUES):
        block = slice(first, first + _BLOCK_VALUES)
        taken[block] = values[order[block]]
    return taken


def factorize(
    values: NDArray[Any], pool: _native.ThreadPool | None = None
) -> tuple[Indices, NDArray[Any]]:
    """As ``np.unique(values, return_inverse=True)``, but the codes come first. No NaN."""
    n = len(values)
    if n >= _MIN_COUNTED and (counted := _by_counting(values)):
        return counted
    order = np.argsort(values) if n < _BLOCK_VALUES else argsort(values, pool)
    codes, distinct, count = np.empty(n, np.intp), [values[:0]], 0
    for first in range(0, n, _BLOCK_VALUES):
        rows = order[first : first + _BLOCK_VALUES]
        ranked, is_new = values[rows], np.empty(len(rows), bool)
        is_new[0] = first == 0 or ranked[0] != values[order[first - 1]]
        is_new[1:] = ranked[1:] != ranked[:-1]
        codes[rows] = np.cumsum(is_new) + (count - 1)
        distinct.append(ranked[is_new])
        count += len(distinct[-1])
    return codes, np.concatenate(distinct)


def factorize_present(values: NDArray[Any]) -> tuple[Indices, NDArray[Any]]:
    """As `factorize`, with the code -1 for a value that is NaN or masked."""
    plain = np.asarray(values)
    present = plain == plain
    if type(values) is not np.ndarray:
        present &= ~np.ma.getmaskarray(values)
    if np.count_nonzero(present) == len(plain):
        return factorize(plain)
    codes = np.full(len(plain), -1)
    codes[present], distinct = factorize(plain[present])
    return codes, distinct


def _by_counting(values: NDArray[Any]) -> tuple[Indices, NDArray[Any]] | None:
    """`factorize` without a sort, for whole numbers in a narrow range. Else None."""
    if values.dtype.kind not in "biuf" or values.itemsize > 8:
        return None
    low, high = values.min().item(), values.max().item()
    if not -(2**53) < low <= high < min(2**53, low + 4 * len(values)):
        return None
    whole = values.astype(np.intp, copy=False)
    if values.dtype.kind == "f" and (whole != values).any():
        return None
    offsets = whole - int(low)
    is_used = np.bincount(offsets) > 0
    codes = offsets if is_used.all() else (np.cumsum(is_used) - 1)[offsets]
    return codes, (np.flatnonzero(is_used) + int(low)).astype(values.dtype)
