"""Conditions on one column. Each holds for exactly the rows that its text describes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..._core.types import Flags
from ..._input.floats import Numbers
from ..._storage import Record
from .bounds import Bound
from .features import Feature


class Condition(Record):
    """A range, above `low` and up to `high`; or some categories, or all others if `negated`."""

    feature: int
    low: Bound | None = None
    high: Bound | None = None
    codes: tuple[int, ...] | None = None
    negated: bool = False
    gaps: bool | None = None  # whether missing values meet it; None if the column had none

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
        takes_missing = False  # whether pandas lets missing values pass `test`, in any column type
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
        """Split the range in two at `bound`, or without one into present and missing values."""
        if bound is None:
            return replace(self, gaps=False), Condition(feature=self.feature, codes=(), gaps=True)
        missing_go_right = None if missing_go_left is None else not missing_go_left
        return (
            replace(self, high=bound, gaps=missing_go_left),
            replace(self, low=bound, gaps=missing_go_right),
        )

    def by_categories(self, allowed: Flags, has_missing: bool) -> Condition:
        """List the allowed categories or the others, whichever are fewer.

        `allowed` has a flag for each category, and then one for missing values.
        """
        counted = allowed if has_missing else allowed[:-1]
        negated = bool(2 * counted.sum() > len(counted))
        codes = tuple(np.flatnonzero(allowed[:-1] != negated).tolist())
        gaps = bool(allowed[-1]) if has_missing else None
        return replace(self, codes=codes, negated=negated, gaps=gaps)


def _literal(category: Any) -> str:
    plain = category.item() if isinstance(category, np.generic) else category
    return repr(plain if isinstance(plain, bytes | int | float) else str(plain))
