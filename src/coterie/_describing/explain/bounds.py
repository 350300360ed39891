"""Round thresholds between two values, with a text that reads back as the same threshold."""

from __future__ import annotations

import itertools
import math
from decimal import ROUND_CEILING, Context, Decimal, localcontext

import numpy as np

from ..._core.types import Flags
from ..._input.floats import Numbers
from ..._storage import Record

_TIME_UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}
_EXACT = Context(prec=700)  # enough digits for the sum of any two floats


class Bound(Record, kw_only=False):
    value: Decimal
    text: str

    def is_exceeded(self, numbers: Numbers) -> Flags:
        """False for a missing value."""
        if numbers.low_digits is None:
            return numbers.values.astype(float, copy=False) > float(self.value)
        whole = float(math.floor(self.value))
        rest = float(_EXACT.subtract(self.value, Decimal(whole)))
        return (numbers.values - whole) + (numbers.low_digits - rest) > 0


def bound_between(pair: Numbers) -> Bound:
    """A round number near the middle, at or above the first of two values and below the second."""
    with localcontext(_EXACT):
        low, high = _decimals(pair)
        is_single = all(abs(x) < 1e38 and float(np.float32(x)) == x for x in pair.values.tolist())
        time_steps = list(map(Decimal, _TIME_UNITS.values())) if pair.times else []
        first = min((high - low).adjusted(), 1) if pair.times else (high - low).adjusted()
        decimal_steps = (Decimal(10) ** power for power in range(first, first - 40, -1))
        for step in itertools.chain(time_steps, decimal_steps):  # from the roundest
            # The multiple of the step that is nearest the middle. Adding 0 turns -0 into 0.
            value = ((low + high - step) / 2 / step).to_integral_value(ROUND_CEILING) * step + 0
            # Between 206 and 207, or one day and the next, the first is the natural bound.
            are_adjacent = high - low == step and (step <= 1 or step in time_steps)
            is_central = abs(low + high - 2 * value) <= (high - low) / 2
            # A reader may compare float32 values in either precision.
            tries = [value, Decimal(float(np.float32(value)))] if is_single else [value]
            if (are_adjacent or is_central) and all(_divides(Bound(t, ""), pair) for t in tries):
                break
        else:
            value = low
        return Bound(value, _time_text(value, high, *pair.times) if pair.times else _text(value))


def _divides(bound: Bound, pair: Numbers) -> bool:
    return bound.is_exceeded(pair).tolist() == [False, True]


def _decimals(pair: Numbers) -> list[Decimal]:
    """The two values as they print. An infinite one becomes a finite one beyond the other."""
    if pair.low_digits is not None:
        parts = zip(pair.values.tolist(), pair.low_digits.tolist(), strict=True)
        return [Decimal(whole) + Decimal(repr(rest)) for whole, rest in parts]
    low, high = (Decimal(repr(value)) for value in pair.values.tolist())
    if low.is_infinite():
        low = -Decimal(1) if high.is_infinite() else high - abs(high) / 2 - 1
    return [low, low + abs(low) / 2 + 1 if high.is_infinite() else high]


def _text(value: Decimal) -> str:
    value = value.normalize()
    return f"{value:f}" if -7 < value.adjusted() < 19 else f"{value:e}"


def _time_text(seconds: Decimal, next_value: Decimal, kind: str) -> str:
    if kind == "durations":
        for unit, length in _TIME_UNITS.items():
            if seconds % length == 0:
                return f"'{(seconds / length).normalize():f} {unit}'"
        return f"'{seconds.normalize():f} seconds'"
    whole = math.floor(seconds)
    moment = str(np.datetime64(whole, "s")).replace("T", " ")
    moment += f"{(seconds - whole).normalize():f}".removeprefix("0")
    if kind != "times":  # they have a time zone
        return f"'{moment}+00:00'"
    # A date alone could be read as including that day's later hours.
    return f"'{moment.removesuffix(' 00:00:00') if next_value - seconds >= 86_400 else moment}'"
