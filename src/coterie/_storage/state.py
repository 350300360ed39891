"""A result as JSON and plain arrays: the one state that files and pickles hold."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import layout
from .scalars import CODECS, type_name

FORMAT = 2  # the newest. Each so far only adds to the one before, so none needs migrating


class State(NamedTuple):
    version: int
    text: str
    arrays: dict[str, NDArray[Any]]
    objects: list[Any]  # what only pickle can hold


def _absent_metric(x: Any, y: Any) -> float:
    raise ValueError(
        "this result's metric is a function, which a file cannot hold; "
        "open it with ct.load(path, metric=the_function)"
    )


def take_apart(result: Any, *, keep_metric: bool) -> State:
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
        if layout.is_record(value):
            fields = layout.RECORDS[kind.__name__].fields
            encoded = {f: encode(getattr(value, f), f"{path}.{f}".lstrip(".")) for f in fields}
            return ["record", kind.__name__, encoded]
        if codec := CODECS.get(type_name(value)):
            return [type_name(value), *(encode(part, path) for part in codec.parts(value))]
        if path.endswith("schema.function") and not keep_metric:
            return ["metric"]
        objects.append(value)
        return ["object", len(objects) - 1]

    return State(layout.oldest_format(result), json.dumps(encode(result, "")), arrays, objects)


def restore(
    version: int,
    text: str,
    arrays: Mapping[str, NDArray[Any]],
    objects: list[Any],
    metric: Callable[[Any, Any], float] | None = None,
) -> Any:
    """The checked result. A `metric` stands in for a function that was not kept."""
    check_version(version)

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
            case ["record", str(name), dict(fields)] if name in layout.RECORDS:
                return layout.build(name, {f: decode(v) for f, v in fields.items()}, objects)
            case ["metric"]:
                return metric or _absent_metric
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
