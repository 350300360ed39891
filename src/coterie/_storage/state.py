"""A result as JSON and plain arrays: the one state that files and pickles hold."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .record import RECORDS, Record, is_stored
from .scalars import CODECS, type_name

FORMAT = 3  # the one that is written; `Record._migrate` reads the older ones


class State(NamedTuple):
    version: int
    text: str
    arrays: dict[str, NDArray[Any]]
    objects: list[Any]  # what only pickle can hold


def _unsaved_metric(x: Any, y: Any) -> float:
    raise ValueError(
        "this result's metric is a function, which a file cannot hold; "
        "open it with ct.load(path, metric=the_function)"
    )


def to_state(result: Record, *, keep_metric: bool) -> State:
    """A result as JSON and arrays. With `keep_metric`, a metric function is kept for pickle."""
    arrays: dict[str, NDArray[Any]] = {}
    objects: list[Any] = []

    def encode(value: Any, path: str) -> Any:
        kind = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind is np.ndarray and value.dtype.kind in "OT":
            return ["items", value.shape, [encode(item, path) for item in value.ravel()]]
        if isinstance(value, np.generic) and value.dtype.kind in "biuU":
            return value.item()
        if kind is np.float64:
            return encode(float(value), path)
        if kind is np.ndarray or isinstance(value, np.generic):
            key = path if path not in arrays else f"{path}.{len(arrays)}"
            arrays[key] = np.asarray(value)
            return ["array" if kind is np.ndarray else "scalar", key]
        if is_stored(value):
            fields = value._fields().items()
            return ["record", kind.__name__, {f: encode_field(v, f"{path}.{f}") for f, v in fields}]
        if codec := CODECS.get(type_name(value)):
            return [type_name(value), *(encode(part, path) for part in codec.parts(value))]
        objects.append(value)
        return ["object", len(objects) - 1]

    def encode_field(value: Any, path: str) -> Any:
        is_metric = callable(value) and not is_stored(value)
        return ["metric"] if is_metric and not keep_metric else encode(value, path.lstrip("."))

    return State(FORMAT, json.dumps(encode(result, "")), arrays, objects)


def restore(
    version: int,
    text: str,
    arrays: Mapping[str, NDArray[Any]],
    objects: list[Any],
    metric: Callable[[Any, Any], float] | None = None,
) -> Any:
    """Rebuild and check a result. `metric` replaces a metric function that was not stored."""
    check_version(version)

    def build(name: str, fields: dict[str, Any]) -> Any:
        if (kind := RECORDS.get(name)) is None:
            return fields  # for the migration of the record that holds it
        try:
            fields = kind._migrate(fields, version) if version < FORMAT else fields
            return kind._from_stored(fields, objects)
        except ValueError as error:
            raise ValueError(f"in its {name}, {error}") from error

    def decode(node: Any) -> Any:
        match node:
            case None | str() | int() | float():
                return node
            case ["array", str(key)]:
                array = arrays[key]
                return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
            case ["scalar", str(key)]:
                return arrays[key].reshape(())[()]
            case ["items", list(shape), list(items)]:
                return np.fromiter(map(decode, items), object, len(items)).reshape(shape)
            case ["record", str(name), dict(fields)] if name in RECORDS or version < FORMAT:
                return build(name, {field: decode(value) for field, value in fields.items()})
            case ["metric"]:
                return metric or _unsaved_metric
            case ["object", int(position)]:
                return objects[position]
            case [str(name), *parts] if name in CODECS:
                return CODECS[name].build(*map(decode, parts))
        raise ValueError(f"{node!r:.80} is nothing that format {version} has")

    return decode(json.loads(text))


class NewerFormatError(ValueError):
    pass


def check_version(version: int) -> None:
    if version > FORMAT:
        raise NewerFormatError(
            f"this result has format {version}, from a newer coterie; this one reads up to format "
            f"{FORMAT}. Upgrade coterie"
        )
    if version < 1:
        raise ValueError(f"there is no format {version}")
