"""Signs that a table is not what it was read as: most often, text that is not categories."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.checks import warn
from .columns import Column
from .table import Source, Table

_MANY = 10  # distinct values
_FEW_ROWS = 5  # so few may all differ by chance

# With any decimal mark and grouping, a currency or percent sign, or an accountant's minus.
_NUMBER = (
    r"[(\s]*[-+\u2212]?[$\u20ac\u00a3\u00a5]?\s?[-+\u2212]?(?=[.,]?\d)"
    r"(\d{1,3}([,.'\u2019\s]\d{2,3})*[,.'\u2019\s]\d{3}|\d*)([.,]\d*)?([eE][-+]?\d+)?"
    r"\s?[%$\u20ac\u00a3\u00a5]?[-)\s]*"
)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DATE = (
    r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
    rf"|(\d\d?\.?[-/ ]?{_MONTH}|{_MONTH} \d\d?),?[-/ ]?(\d\d){{1,2}})([ T]\d\d?:.*|\s*)"
)
_AMOUNT = r"\s*[-+]?\d+([.,]\d+\s?|\s)[^\d\s]{1,8}\s*"  # with a unit
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "."}
_WRITTEN_FOR_MISSING = {"NA", "NaN", "nan", "NULL", "null", "#N/A"}  # by programs, not as an answer
_FLAGS = dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), 0.0)
_FLAGS |= dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), 1.0)


def check_text(column: Column) -> None:
    """For a column that is nominal only because it holds text."""
    levels, n = column.levels or (), np.count_nonzero(column.values >= 0)
    texts = [str(level) for level in levels]
    if len(texts) >= _MANY:
        _refuse_numbers(column, texts)
        for pattern, what in (_DATE, "dates"), (_AMOUNT, "amounts"):
            if _nearly_all(pattern, texts):
                return warn(
                    f"{column.label} holds {what} as text, such as {texts[0]!r}, so they only "
                    "match or differ. Convert them, or give the column a category type"
                )
    elif marker := _unread_marker(texts):
        return warn(
            f"{column.label} holds numbers as text, beside {marker!r}, so they only match or "
            "differ. Tell the reader that it marks a missing value, or give the column a category "
            "type"
        )
    if n > _FEW_ROWS and len(levels) >= 0.95 * n:
        warn(
            f"{column.label} differs in {'every' if len(levels) == n else 'nearly every'} row, "
            "like a name or an id, so it tells nothing of groups. Give it as names=, or drop it"
        )
    elif twins := _twins(texts):
        warn(
            f"{column.label} has {twins[0]!r} and {twins[1]!r}, which count as different "
            "categories. Give them one spelling, or give the column a category type"
        )


def _unread_marker(texts: list[str]) -> str | None:
    """Of missing values, if it is all that keeps a column from being numbers."""
    words = [text for text in texts if text in _WRITTEN_FOR_MISSING or _as_number(text) is None]
    is_marker = len(words) == 1 and len(texts) > 2 and words[0] in _WRITTEN_FOR_MISSING
    return words[0] if is_marker else None


def refuse_unsplit(source: Source) -> None:
    """A file that was read with the wrong separator has it in its one name, and in its rows."""
    name = source.names[0] if source.names and source.n_columns == 1 else None
    if not (isinstance(name, str) and (found := re.search(r"\S([;\t])\S", name))):
        return
    levels = source.columns[0].levels
    cells = [] if levels is None else list(levels[:1])
    if source.library == "pandas":  # decimal commas push all but a row's end into the index
        cells += source.table.index[:1].to_frame().to_numpy().ravel().tolist()
    if any(found[1] in str(cell) for cell in cells):
        raise ValueError(
            f"{source.argument} has a single column, named {name!r:.80}. Read the file with "
            f"{found[1]!r} as its separator, or rename the column"
        )


def warn_if_totalled(table: Table) -> None:
    values = table.values
    if len(values) <= _FEW_ROWS or values.dtype == object:
        return
    with np.errstate(over="ignore"):
        stands_out = values[-1] > 2 * np.fmax.reduce(np.abs(values[:-1][:100]))
        for j in np.flatnonzero(stands_out)[:3].tolist():
            total = float(np.nansum(values[:-1, j], dtype=float))
            is_sum = math.isclose(values[-1, j], total, rel_tol=1e-6)
            if is_sum and total > 2 * np.nanmax(values[:-1, j]):
                return warn(
                    f"the last row holds the sum of the others in {table.column_name(j)}. If it is "
                    "a row of totals, drop it"
                )


def _twins(texts: list[str]) -> tuple[str, str] | None:
    """Two spellings of one word. A lone letter's case is often the code itself."""
    spellings: dict[str, str] = {}
    for text in texts:
        word = unicodedata.normalize("NFKC", text).strip().removesuffix(".")
        if (
            first := spellings.setdefault(word.casefold() if len(word) > 1 else word, text)
        ) != text:
            return first, text
    return None


def _nearly_all(pattern: str, texts: list[str]) -> bool:
    sample, matches = texts[:: len(texts) // 1000 + 1], re.compile(pattern).fullmatch
    return sum(len(text) < 40 and bool(matches(text)) for text in sample) >= 0.8 * len(sample)


def _refuse_numbers(column: Column, texts: list[str]) -> None:
    if not _nearly_all(_NUMBER, texts):
        return
    odd = [text for text in texts if not text.strip().isdecimal()]  # all digits: a code
    if odd:
        example = next((text for text in odd if _as_number(text) is None), odd[0])
        raise ValueError(
            f"{column.label} holds numbers as text, among them {example!r:.60}. Convert it to "
            "numbers (see the reader's options for missing values and the decimal mark); if they "
            'are codes, give it a category type or the kind "nominal" in kinds='
        )


def _as_number(level: Any) -> float | None:
    try:
        return float(level)
    except (TypeError, ValueError):
        return None


def _is_marker(level: Any) -> bool:
    return str(level).strip().lower() in _MISSING


def parse_numbers(levels: Sequence[Any], label: str) -> list[float]:
    """For text or categories in a column of the numeric kind."""
    values = [math.nan if _is_marker(level) else _as_number(level) for level in levels]
    if None in values:
        raise ValueError(
            f"{label} is numeric, but holds {levels[values.index(None)]!r:.60}; "
            "convert it to numbers"
        )
    return [value for value in values if value is not None]


def parse_flags(levels: Sequence[Any], label: str) -> list[float]:
    words = [str(level).strip().lower() for level in levels]
    for level, word in zip(levels, words, strict=True):
        if word not in _FLAGS and not _is_marker(word):
            raise ValueError(
                f"{label} is asymmetric, but holds {level!r:.60}; "
                "it takes 0 and 1, False and True, or no and yes"
            )
    return [_FLAGS.get(word, math.nan) for word in words]
