"""Conditions on one column. Each holds for exactly the rows that its text describes."""

from __future__ import annotations

import keyword
import math
from collections.abc import Hashable
from dataclasses import replace
from decimal import ROUND_CEILING, Context, Decimal, localcontext
from typing import Any

import numpy as np

from ..._core.types import Flags
from ..._input.coding import Coding
from ..._input.columns import Column
from ..._input.floats import Numbers
from ..._input.schema import wrong_kind
from ..._storage import Record

_TIME_UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}
_EXACT = Context(prec=700)  # enough digits for the sum of any two floats


class Feature(Record):
    """A column that rules can test. Its values are numbers, seconds or positions of categories."""

    name: Hashable
    position: int
    categories: tuple[Any, ...] | None
    times: tuple[str, ...]  # as in `Numbers`

    def read(self, column: Column) -> Numbers:
        """Of a later table, as a fit's `predict` would."""
        kind = "numeric" if self.categories is None else "nominal"
        numbers = Coding((kind,), (self.categories,), (column.type,), "")._encode(0, column)
        if numbers.times != self.times and not np.isnan(numbers.values).all():
            raise wrong_kind(column.label, "".join(self.times), "".join(numbers.times))
        return numbers

    @property
    def identifier(self) -> str:
        name = f"column_{self.name}" if isinstance(self.name, int) else str(self.name)
        if name.isidentifier() and not keyword.iskeyword(name):
            return name
        return "`" + (name if name.isprintable() else repr(name)[1:-1]).replace("`", "``") + "`"


class Bound(Record, kw_only=False):
    value: Decimal
    text: str

    def is_exceeded(self, numbers: Numbers) -> Flags:
        """False for a gap."""
        if numbers.low_digits is None:
            return numbers.values.astype(float, copy=False) > float(self.value)
        whole = float(math.floor(self.value))
        rest = float(_EXACT.subtract(self.value, Decimal(whole)))
        return (numbers.values - whole) + (numbers.low_digits - rest) > 0


class Condition(Record):
    """A range, above `low` and up to `high`; or some categories, or all others if `negated`."""

    feature: int
    low: Bound | None = None
    high: Bound | None = None
    codes: tuple[int, ...] | None = None
    negated: bool = False
    gaps: bool | None = None  # whether it takes them; None, and unsaid, if the column had none

    def holds(self, numbers: Numbers) -> Flags:
        values = numbers.values
        found = np.ones(len(values), bool)
        if self.codes is not None:
            found = np.isin(values, self.codes, invert=self.negated)
        if self.low:
            found &= self.low.is_exceeded(numbers)
        if self.high:
            found &= ~self.high.is_exceeded(numbers)
        found[np.isnan(values)] = self.negated if self.gaps is None else self.gaps
        return found

    def text(self, feature: Feature) -> str:
        """In the language of ``pandas.DataFrame.query``."""
        name = feature.identifier
        takes_missing = False  # as pandas reads the test, whatever the column's type
        if self.codes:
            listed = [_literal((feature.categories or ())[code]) for code in self.codes]
            takes_missing = self.negated and (len(listed) > 1 or listed[0][0] in "'\"")
            if len(listed) == 1:
                test = f"{name} {'!=' if self.negated else '=='} {listed[0]}"
            else:
                test = f"{name} {'not in' if self.negated else 'in'} [{', '.join(listed)}]"
        elif self.low and self.high:
            test = f"{self.low.text} < {name} <= {self.high.text}"
        elif bound := self.low or self.high:
            test = f"{name} {'>' if self.low else '<='} {bound.text}"
        else:
            return f"{name}.isna()" if self.gaps else f"{name}.notna()"
        if self.gaps and not takes_missing:
            return f"({test} or {name}.isna())"
        return f"{test} and {name}.notna()" if self.negated and self.gaps is False else test

    def at_threshold(
        self, bound: Bound | None, missing_go_left: bool | None
    ) -> tuple[Condition, Condition]:
        """Its two halves. Without a bound, the values that are present and the gaps."""
        if bound is None:
            return replace(self, gaps=False), Condition(feature=self.feature, codes=(), gaps=True)
        left, right = (
            (None, None) if missing_go_left is None else (missing_go_left, not missing_go_left)
        )
        return replace(self, high=bound, gaps=left), replace(self, low=bound, gaps=right)

    def by_categories(self, allowed: Flags, has_missing: bool) -> Condition:
        """With the shorter list. `allowed` has a flag for each category, and then for a gap."""
        counted = allowed if has_missing else allowed[:-1]
        negated = bool(2 * counted.sum() > len(counted))
        codes = tuple(np.flatnonzero(allowed[:-1] != negated).tolist())
        gaps = bool(allowed[-1]) if has_missing else None
        return replace(self, codes=codes, negated=negated, gaps=gaps)


def _literal(category: Any) -> str:
    plain = category.item() if isinstance(category, np.generic) else category
    return repr(plain if isinstance(plain, bytes | int | float) else str(plain))


def bound_between(pair: Numbers) -> Bound:
    """A round number near the middle, at or above the first of two values and below the second."""
    with localcontext(_EXACT):
        low, high = _decimals(pair)
        is_single = all(abs(x) < 1e38 and float(np.float32(x)) == x for x in pair.values.tolist())
        steps = [Decimal(unit) for unit in _TIME_UNITS.values() if pair.times]
        first = min((high - low).adjusted(), 1) if pair.times else (high - low).adjusted()
        for step in [*steps, *(Decimal(10) ** power for power in range(first, first - 40, -1))]:
            value = ((low + high - step) / 2 / step).to_integral_value(ROUND_CEILING) * step + 0
            # Between 206 and 207, or one day and the next, the first is the natural bound.
            are_adjacent = high - low == step and (step <= 1 or step in steps)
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
    """As the values print. A finite number on the same side of the other stands for infinity."""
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
        unit = next((name for name, length in _TIME_UNITS.items() if not seconds % length), None)
        return f"'{(seconds / _TIME_UNITS.get(unit or '', 1)).normalize():f} {unit or 'seconds'}'"
    whole = math.floor(seconds)
    moment = str(np.datetime64(whole, "s")).replace("T", " ")
    moment += f"{(seconds - whole).normalize():f}"[1:]
    if kind != "times":
        return f"'{moment}+00:00'"
    # A date alone could be read as including that day's later hours.
    return f"'{moment.removesuffix(' 00:00:00') if next_value - seconds >= 86_400 else moment}'"
