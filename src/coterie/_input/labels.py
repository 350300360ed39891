"""Cluster labels of any hashable type, as integer codes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.arrays import renumber_kept
from .._core.sorting import factorize_present, sort_objects
from .._core.types import Indices
from .columns import is_missing_value
from .table import as_frame, refuse_dask


class Coded(NamedTuple):
    codes: Indices  # each row's position in `groups`; -1 where the label is missing
    groups: NDArray[Any]  # the distinct labels, sorted


def encode(labels: Any, argument: str) -> Coded:
    values = _one_column(labels, argument)
    if values.dtype.kind in "OUST":
        return _encode_objects(values.tolist(), argument)  # a masked label becomes None
    codes, groups = factorize_present(values)
    return Coded(codes, groups.astype(np.intp) if groups.dtype.kind == "i" else groups)


def without_noise(coded: Coded) -> Coded:
    """Treat the label -1 as missing."""
    groups = coded.groups
    kept = groups != -1 if groups.dtype.kind in "ifO" else np.ones(len(groups), bool)
    return coded if kept.all() else keep_groups(coded, kept)


def keep_groups(coded: Coded, kept: NDArray[Any]) -> Coded:
    """Renumber the groups that `kept` flags from 0. The rows of the others get -1."""
    return Coded(renumber_kept(coded.codes, kept), coded.groups[kept])


def _one_column(labels: Any, argument: str) -> NDArray[Any]:
    if isinstance(labels, list | tuple | range):
        if set(map(type, labels)) == {int} and (array := np.array(labels)).dtype.kind == "i":
            return array
        return np.fromiter(labels, object, len(labels))  # NumPy would read 1 and "1" as the same
    frame = as_frame(labels, argument)
    if frame is not None and frame.shape[1] == 1:
        series = next(frame.iter_columns())
        if not series.null_count():
            return series.to_numpy()
        return np.ma.array(np.fromiter(series.to_list(), object), mask=series.is_null())
    if hasattr(labels, "linkage"):
        raise TypeError(f"{argument} is a tree; cut it first, as in tree.cut(k=3)")
    refuse_dask(getattr(labels, "labels", None), f"{argument}.labels")
    array = np.asanyarray(labels)
    if array.ndim not in (1, 2) or array.shape[1:] not in ((), (1,)):
        found = f"has shape {array.shape}" if array.ndim else f"is a {type(labels).__name__}"
        raise ValueError(f"{argument} must have one label for each row; it {found}")
    return array.reshape(-1)


def _encode_objects(items: list[Any], argument: str) -> Coded:
    try:
        places: dict[Hashable, int] = dict.fromkeys(items, -1)
    except TypeError as error:
        raise TypeError(
            f"{argument} must hold one hashable label a row; it has an {error}"
        ) from None
    groups = sort_objects([label for label in places if not is_missing_value(label)])
    places.update(zip(groups, range(len(groups)), strict=True))
    codes = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    are_integers = all(isinstance(g, int | np.integer) and abs(int(g)) < 2**63 for g in groups)
    return Coded(codes, np.array(groups) if are_integers else np.fromiter(groups, object))
