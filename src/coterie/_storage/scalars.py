"""Encodes the values that names and categories can have, such as dates, for JSON."""

from __future__ import annotations

import datetime as dt
import decimal
import fractions
import importlib
import uuid
import zoneinfo
from collections.abc import Callable
from typing import Any, NamedTuple


class Codec(NamedTuple):
    parts: Callable[[Any], tuple[Any, ...]]
    build: Callable[..., Any]


def _pandas() -> Any:
    return importlib.import_module("pandas")


def _zone(moment: Any) -> str | None:
    """The name of a time's zone, which the ISO text lacks: it has only the offset."""
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def _in_zone(moment: Any, zone: str | None) -> Any:
    return moment if zone is None else moment.astimezone(zoneinfo.ZoneInfo(zone))


def _as_text(build: Callable[[str], Any]) -> Codec:
    return Codec(lambda value: (str(value),), build)


# By the type's package and name.
CODECS = {
    "builtins.tuple": Codec(tuple, lambda *items: items),
    "builtins.frozenset": Codec(tuple, lambda *items: frozenset(items)),
    "builtins.float": _as_text(float),  # those that are not finite
    "builtins.complex": _as_text(complex),
    "builtins.bytes": Codec(lambda value: (value.hex(),), bytes.fromhex),
    "decimal.Decimal": _as_text(decimal.Decimal),
    "fractions.Fraction": Codec(fractions.Fraction.as_integer_ratio, fractions.Fraction),
    "uuid.UUID": _as_text(uuid.UUID),
    "datetime.date": _as_text(dt.date.fromisoformat),
    "datetime.time": _as_text(dt.time.fromisoformat),
    "datetime.timedelta": Codec(lambda v: (v.days, v.seconds, v.microseconds), dt.timedelta),
    "datetime.datetime": Codec(
        lambda v: (v.isoformat(), _zone(v)),
        lambda text, zone: _in_zone(dt.datetime.fromisoformat(text), zone),
    ),
    "pandas.Timestamp": Codec(
        lambda v: (v.isoformat(), _zone(v), v.unit),
        lambda text, zone, unit: _in_zone(_pandas().Timestamp(text).as_unit(unit), zone),
    ),
    "pandas.Timedelta": Codec(lambda v: (v.to_timedelta64(),), lambda v: _pandas().Timedelta(v)),
    "pandas.Interval": Codec(
        lambda v: (v.left, v.right, v.closed), lambda *parts: _pandas().Interval(*parts)
    ),
    "pandas.Period": Codec(
        lambda v: (v.ordinal, v.freqstr),
        lambda ordinal, freq: _pandas().Period(ordinal=ordinal, freq=freq),
    ),
    "pandas.NAType": Codec(lambda _: (), lambda: _pandas().NA),
    "pandas.NaTType": Codec(lambda _: (), lambda: _pandas().NaT),
}


def type_name(value: Any) -> str:
    return f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
