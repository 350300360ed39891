"""Fields of a record that may be given a pandas index."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeGuard

from numpy.typing import NDArray

from .._storage import Record


class FromIndex:
    """A field that may be given a pandas index, and converts it only when it is first read.

    Converting can take longer than a fit. The record calls `defer_index` once it is made.
    """

    def __init__(self, convert: Callable[[Any], NDArray[Any]]) -> None:
        self.convert = convert

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, record: Record | None, owner: type) -> Any:
        if record is None:
            return None  # the field's default
        if "_pandas_index" not in vars(record):
            raise AttributeError(self.name)
        array = self.convert(vars(record)["_pandas_index"])
        array.setflags(write=False)
        return vars(record).setdefault(self.name, array)


def defer_index(record: Record, field: str) -> None:
    """Move a pandas index out of the field, so that reading the field reaches `FromIndex`."""
    if is_pandas_index(vars(record).get(field)):
        vars(record)["_pandas_index"] = vars(record).pop(field)


def is_pandas_index(value: object) -> TypeGuard[Any]:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Index)
