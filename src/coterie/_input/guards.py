"""Signs that a table holds something other than measurements of its rows."""

from __future__ import annotations

import math
import re

import numpy as np

from .._core.checks import warn
from .._core.types import Flags
from .columns import FEW_ROWS
from .floats import Numbers
from .summary import Summary
from .table import Table

_MIN_COUNTER_ROWS = 30
# What programs call the index that they write, and names that end in the word "id".
_ID_NAME = r"(?i:|unnamed: 0(\.\d)?|index|rownames|__index_level_0__|(.*[\W_])?id)|.*[a-z]I[dD]"


def refuse_wrong_separator(table: Table) -> None:
    """Refuse a table that was read with the wrong separator, and so has a single column."""
    name = table.names[0] if table.names and table.n_columns == 1 else None
    if not (isinstance(name, str) and (found := re.search(r"\S([;\t|])\S", name))):
        return
    cells = list((table.columns[0].levels or [])[:1])
    if table.library == "pandas":  # decimal commas push all but a row's end into the index
        cells += table.native.index[:1].to_frame().to_numpy().ravel().tolist()
    if any(found[1] in str(cell) for cell in cells):
        raise ValueError(
            f"{table.argument} has a single column, named {name!r:.80}. Read the file with "
            f"{found[1]!r} as its separator, or rename the column"
        )


def warn_if_totalled(numbers: Numbers) -> None:
    """Warn if the last row is the sum of the others, as in a spreadsheet's row of totals."""
    values = numbers.values
    if len(values) <= FEW_ROWS or values.dtype == object:
        return
    with np.errstate(over="ignore"):
        # To spare most tables a sum, first look for a last value far above the first 100.
        stands_out = values[-1] > 2 * np.fmax.reduce(np.abs(values[:-1][:100]))
        for j in np.flatnonzero(stands_out)[:3].tolist():
            total = float(np.nansum(values[:-1, j], dtype=float))
            is_sum = math.isclose(values[-1, j], total, rel_tol=1e-6)
            if is_sum and total > 2 * np.nanmax(values[:-1, j]):
                return warn(
                    f"the last row holds the sum of the others in {numbers.label(j)}. If it is "
                    "a row of totals, drop it"
                )


def is_named_like_id(name: object) -> bool:
    return bool(re.fullmatch(_ID_NAME, str(name).strip()))


def warn_of_id(numbers: Numbers, summary: Summary, is_measured: Flags) -> bool:
    """Warn of a column that counts the rows, or is named like an id. Returns whether it did."""
    if numbers.names is None or len(numbers.names) < 2:
        return False
    n, least, extent = summary.n, summary.origin + summary.low, summary.high - summary.low
    could_be_distinct = extent >= n - 1
    if not could_be_distinct.any():
        return False
    is_whole = least % 1 + extent % 1 == 0
    spans_count = (n >= _MIN_COUNTER_ROWS) & (extent == n - 1) & (least >= 0) & (least <= 1)
    for j in np.flatnonzero(could_be_distinct & is_whole & is_measured & (n > FEW_ROWS)).tolist():
        variance = n[j] * (n[j] + 1) / 12  # of the numbers 1 to n
        is_counter = spans_count[j] and math.isclose(summary.deviation()[j] ** 2, variance)
        if is_counter or is_named_like_id(numbers.names[j]):
            warn(
                f"{numbers.label(j)} looks like an id, which tells nothing of groups. Pass "
                f"names={numbers.names[j]!r} to keep it out of the distances, or drop it"
            )
            return True
    return False


def check_units(numbers: Numbers, summary: Summary, n_numeric: int, *, warns: bool) -> None:
    """For unscaled columns: refuse times beside numbers, and warn if one column dominates."""
    timed = [j for j, kind in enumerate(numbers.times) if kind]
    if 0 < len(timed) < n_numeric:
        raise ValueError(
            f"{numbers.label(timed[0])} holds times, which have no unit in common "
            "with the other columns. Pass scale=, or convert it to a number of days or seconds"
        )
    if not warns or len(numbers.names or ()) < 3:
        return
    deviations = summary.deviation()
    variances = (deviations / (deviations.max() or 1)) ** 2
    if variances.max() > 0.95 * variances.sum():
        warn(
            f"{numbers.label(int(variances.argmax()))} holds "
            f"{variances.max() / variances.sum():.1%} of the variance, so the other columns barely "
            'count. Pass scale="zscore" to give each column the same weight'
        )
