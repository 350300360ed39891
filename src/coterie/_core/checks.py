"""Checks of single options, and the warnings and errors that every method shares."""

from __future__ import annotations

import contextvars
import importlib
import math
import numbers
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

Option = TypeVar("Option")
_CHOICE_TYPES = (str, type(None), bool, np.bool_)
_row_numbering = contextvars.ContextVar[Callable[[int], object]]("row_numbering", default=int)
_is_quiet = contextvars.ContextVar("is_quiet", default=False)


def whole_number(name: str, value: Any, low: int, high: int = sys.maxsize) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not low <= value <= high:
        omits_high = value < low and high >= 2**31 - 1  # a limit that only C's types set
        valid = f"at least {low}" if omits_high else f"{low} to {high}"
        raise ValueError(f"{name} must be {valid}, not {value}")
    return int(value)


def real_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, strict: bool = False
) -> float:
    """A finite number from `low` to `high`; with `strict`, above `low`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not (math.isfinite(number) and low <= number <= high) or (strict and number == low):
        lower = f", {'above' if strict else 'at least'} {low:g}" if low > -math.inf else ""
        upper = f", at most {high:g}" if high < math.inf else ""
        raise ValueError(f"{name} must be finite{lower}{upper}; it is {value}")
    return number


def one_of(name: str, value: Option, choices: Collection[Any]) -> Option:
    if not (isinstance(value, _CHOICE_TYPES) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; it is {value!r}")
    return value.item() if isinstance(value, np.generic) else value


class TooFewRowsError(ValueError):
    distinct: int


def too_few_rows(k: int, distinct: int) -> ValueError:
    error = TooFewRowsError(
        f"k={k} clusters need {k} distinct rows, but X has only {distinct} distinct "
        f"{'row' if distinct == 1 else 'rows'} (apart from each other, and of positive weight); "
        "lower k"
    )
    error.distinct = distinct
    return error


def row_number(row: Any) -> object:
    """A row's number for an error message. In a Dask block, its position in the whole table."""
    return _row_numbering.get()(int(row))


def numbering_rows(number: Callable[[int], object]) -> AbstractContextManager[None]:
    """Within this context, `row_number` maps positions in a part of a table through `number`."""
    return _setting(_row_numbering, number)


def without_warnings() -> AbstractContextManager[None]:
    """Silences `warn`. Unlike `warnings.catch_warnings`, it leaves other threads alone."""
    return _setting(_is_quiet, True)


@contextmanager
def _setting(variable: contextvars.ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def warn(message: str) -> None:
    """A UserWarning that points at the first line outside this package."""
    if _is_quiet.get():
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("coterie."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'This needs {module.partition(".")[0]}. Install it with pip install "coterie[{extra}]"'
            f' or, in a clone, pip install ".[{extra}]"'
        ) from error
