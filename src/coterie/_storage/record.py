"""A record declares its fields once. Storage, checks and equality follow from the declaration."""

from __future__ import annotations

import dataclasses
import functools
import types
import typing
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

RECORDS: dict[str, type[Record]] = {}  # by the names that files use


@typing.dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
class Record:
    """Each subclass is a frozen dataclass that can be stored.

    An array's annotation gives its shape, as in ``Annotated[Doubles, "k d"]``. A word stands for
    one length throughout the record, a number for itself, and ``*`` for any length.
    """

    __dataclass_fields__: typing.ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls, kw_only: bool = True) -> None:
        dataclasses.dataclass(cls, frozen=True, eq=False, repr=False, kw_only=kw_only)
        if cls.__module__.startswith("coterie._"):  # not the adapters' subclasses, or a user's
            RECORDS[cls.__name__] = cls

    @classmethod
    def _migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Today's fields, from those stored in an older format.

        A new field with a default needs nothing here. Records among the fields have been
        migrated already, and one whose class no longer exists comes as a dict of its fields.
        """
        return fields

    def _check(self) -> None:
        """Raise ValueError if loaded fields disagree with each other, before they reach C."""

    @classmethod
    def _from_stored(cls, fields: dict[str, Any], trusted: Sequence[Any] = ()) -> Self:
        """Build a record from loaded fields, checking their types, shapes and consistency.

        The `trusted` values came through pickle, and may have any type.
        """
        hints, lengths = _hints(typing.cast(Any, cls)), dict[str, int]()
        require(fields.keys() <= hints.keys(), f"its fields are {sorted(fields)}")
        for name, value in fields.items():
            is_trusted = any(value is other for other in trusted)
            matches = _matches(value, hints[name], lengths) or is_trusted
            require(matches, f"{name} has the wrong type or shape")
        record = cls(**fields)
        record._check()
        return record

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record):
            return NotImplemented
        return type(self) is type(other) and _same(self._fields(), other._fields())

    def __hash__(self) -> int:
        integer_arrays = (
            value.astype(np.int64, copy=False).tobytes()
            for value in self._fields().values()
            if isinstance(value, np.ndarray) and value.dtype.kind == "i"
        )
        return hash((type(self), *integer_arrays))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields().items())
        return f"{type(self).__name__}({fields})"


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)


def within(values: NDArray[Any], low: int, end: Any) -> bool:
    """Whether ``low <= value < end`` for all the values."""
    return bool(((values >= low) & (values < end)).all())


def is_stored(value: object) -> typing.TypeGuard[Record]:
    """Whether it is a record of a class that a file can name."""
    return RECORDS.get(type(value).__name__) is type(value)


@functools.cache
def _hints(kind: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def _matches(value: Any, hint: Any, lengths: dict[str, int]) -> bool:
    """Whether a value is of the annotated type and shape. Tuples' items are left to `_check`."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated:
        shaped = not isinstance(value, np.ndarray) or _has_shape(value, arguments[1], lengths)
        return shaped and _matches(value, arguments[0], lengths)
    if origin in (typing.Union, types.UnionType):
        return any(_matches(value, choice, lengths) for choice in arguments)
    if origin is Literal:
        return value in arguments
    if origin in (np.ndarray, NDArray):
        return isinstance(value, np.ndarray) and _has_type(value, arguments[-1])
    value = value.item() if isinstance(value, np.generic) else value
    return origin is Any or isinstance(value, (int, float) if origin is float else origin)


def _has_type(array: NDArray[Any], hint: Any) -> bool:
    scalar = get_args(hint)[0] if get_origin(hint) is np.dtype else hint
    if get_origin(scalar) is np.floating:
        return array.dtype in (np.float32, np.float64)
    return scalar is Any or np.issubdtype(array.dtype, scalar) or array.dtype == scalar


def _has_shape(array: NDArray[Any], shape: str, lengths: dict[str, int]) -> bool:
    """`lengths` remembers what each word stood for when the record first used it."""
    words = shape.split()
    if array.ndim != len(words):
        return False
    for word, length in zip(words, array.shape, strict=True):
        expected = int(word) if word.isdigit() else lengths.setdefault(word, length)
        if word != "*" and length != expected:
            return False
    return True


def _same(a: Any, b: Any) -> bool:
    """Equality in which a missing value equals itself."""
    if a is b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        if a.shape != b.shape or a.dtype.kind != b.dtype.kind:
            return False
        if a.dtype == object:
            return all(map(_same, a.flat, b.flat))
        return np.array_equal(a, b, equal_nan=a.dtype.kind in "fmM")
    return _is_true(a == b) or (_is_true(a != a) and _is_true(b != b))


def _is_true(answer: Any) -> bool:
    """Comparisons with ``pd.NA`` or with an array give neither True nor False."""
    return answer is True or answer is np.True_
