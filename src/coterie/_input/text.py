"""Decides whether a column of text holds categories, numbers or dates, and parses it."""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.arrays import cluster_totals, look_up
from .._core.checks import row_number, warn
from .columns import FEW_ROWS, Column, read_column
from .floats import Numbers, to_numbers

_SAMPLED_LEVELS = 1000
_MIN_AMBIGUOUS_LEVELS = 10  # fewer dates or amounts may well be meant as categories
_MARKERS = {"na", "n/a", "#n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "?", "-", "--", "."}
_FLAGS = dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), 0.0)
_FLAGS |= dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), 1.0)

# Text in these forms is no category, but is too ambiguous to parse, so it is refused.
_NUMBER = re.compile(r"[^\w<>]*\d[\d.,'\u2019\s]*[^\w+]*")  # 1,5 and $1,200 and 12%, but not 18-24
_DATE = re.compile(r"((\w{1,9}[-/., ]{1,2}){2}|\d\d[A-Za-z]{3})\d{2,4}([ T].*)?")  # Jan 5, 2024
_MONTH_OR_HOUR = re.compile(r"\d{4}[-/]\d\d|\d\d?(:\d\d){1,2}")
_AMOUNT = re.compile(r"[-+]?\d+([.,]\d+\s?|\s)[^\d\s]{1,8}")  # 39.1 mm


def tidy(cell: Any) -> Any:
    """Text without outer spaces and in Unicode's NFC form. Other cells are unchanged."""
    return unicodedata.normalize("NFC", cell).strip() if isinstance(cell, str) else cell


def fold_case(cell: Any) -> str:
    """A cell's text without case, letter width or a final full stop, to compare spellings."""
    return unicodedata.normalize("NFKC", _text(cell)).removesuffix(".").casefold()


def _text(cell: Any) -> str:
    return (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip()


def is_missing_marker(cell: Any) -> bool:
    """Whether it is one of the usual ways to write that a value is missing."""
    return isinstance(cell, str | bytes) and _text(cell).lower() in _MARKERS


def _is_blank(cell: Any) -> bool:
    """Whether a cell among numbers is missing. "None" is, although it is a valid category."""
    return is_missing_marker(cell) or _text(cell).lower() == "none"


def without_markers(levels: Sequence[Any]) -> list[Any]:
    """The levels that are real categories. "NA" beside "EU", or "-" beside "+", is one."""

    def shape(level: Any) -> tuple[int, bool, bool]:
        text = _text(level)
        return len(text), text.isupper(), text.isalnum()

    shapes = {shape(level) for level in levels[:_SAMPLED_LEVELS] if not is_missing_marker(level)}
    return [
        v for v in levels if not is_missing_marker(v) or (len(_text(v)) <= 2 and shape(v) in shapes)
    ]


def _parsed(cell: Any) -> Any:
    """The number or ISO time that a cell spells; None if it is missing; or else the cell."""
    if not isinstance(cell, str | bytes):
        return cell
    if _is_blank(cell):
        return None
    for parse in int, float, datetime.datetime.fromisoformat:
        try:
            return cell if "_" in _text(cell) else parse(_text(cell))
        except ValueError:
            continue
    return cell


def holds_measurements(column: Column, is_typed: bool) -> bool:
    """Whether most of a column of text is numbers or times, however they are written.

    If the table's columns have types (`is_typed`), plain digits may have been made text on purpose,
    so they are refused or, if they look like codes, taken as categories.
    """
    levels = (column.levels or [])[:_SAMPLED_LEVELS]
    counts = cluster_totals(column.values, len(levels))[: len(levels)]
    cells = {v: count for v, count in zip(levels, counts, strict=True) if not _is_blank(v)}
    measured = [v for v in cells if _is_measurement(v, len(cells) >= _MIN_AMBIGUOUS_LEVELS)]
    measured_rows = sum(cells[v] for v in measured)
    if 2 * len(measured) < len(cells) or 2 * measured_rows <= sum(cells.values()):
        return False
    if any(re.fullmatch(r"0\d+", _text(cell)) for cell in measured):
        return False  # codes, such as postcodes
    if not (is_typed and holds_digits(column)):
        return True
    if len(set(map(len, levels))) == 1 and len(levels[0]) >= 5:
        return False  # long digits of one length are codes too
    raise ValueError(
        f"{column.label} holds digits as text, such as {levels[0]!r}. If they are numbers, convert "
        'them; if they are codes, give the column a category type, or the kind "nominal" in kinds='
    )


def holds_digits(column: Column) -> bool:
    """Whether it is text of digits and nothing else, which could be numbers or codes."""
    levels = column.levels or ()
    return bool(levels) and all(isinstance(level, str) and level.isdecimal() for level in levels)


def _is_measurement(cell: Any, among_many: bool) -> bool:
    text = _text(cell)
    if len(text) > 40 or not any(map(str.isdigit, text)):
        return False
    if isinstance(_parsed(cell), int | float | datetime.date) or _NUMBER.fullmatch(text):
        return True
    is_date = _DATE.fullmatch(text) and len(re.findall(r"\d+", text)) > 1 and " to " not in text
    return among_many and bool(is_date or _MONTH_OR_HOUR.fullmatch(text) or _AMOUNT.fullmatch(text))


def parse_column(column: Column) -> Column:
    """The numbers or times that a column of text or categories spells."""
    column = column.without_unused_levels()
    if column.levels is None:
        return column
    values = [*map(_parsed, column.levels), None]
    type_ = replace(column.type, category=False, ordered=False)
    parsed = read_column(np.fromiter(values, object), column.label, type_)
    if parsed.levels is None:
        return replace(parsed, values=parsed.values[column.values])
    unreadable = next((v for v in values if isinstance(v, str | bytes)), column.levels[0])
    row = row_number(np.argmax(column.values == column.levels.index(unreadable)))
    raise ValueError(
        f"{column.label} holds numbers or dates as text, and {unreadable!r:.60} in row {row} "
        "cannot be read as one. Convert the column (see the reader's options for the header row, "
        "missing values, the decimal mark and dates); if it holds codes, give it a category type "
        'or the kind "nominal" in kinds='
    )


def column_numbers(column: Column, is_typed: bool = True, trust_text: bool = False) -> Numbers:
    """A column as numbers. Text is parsed with `trust_text`, or if it plainly holds numbers."""
    column = column.without_unused_levels()
    if column.levels is not None and (
        all(map(_is_blank, column.levels))
        or (not column.type.category and (trust_text or holds_measurements(column, is_typed)))
    ):
        column = parse_column(column)
    if column.levels is None and not column.holds_collections:
        numbers = to_numbers(column.values, column.label)
        return numbers._replace(times=("times with a zone",)) if column.type.zone else numbers
    example = column.factorized[1][0]  # refuses collections
    held = "text" if isinstance(example, str | bytes) else f"{type(example).__name__} objects"
    raise ValueError(
        f"{column.label} holds {'categories' if column.type.category else held}, such as "
        f"{example!r:.60}, where numbers are needed. Drop it, convert it to numbers, or give it to "
        'a fit as names=; for mixed columns use kprototypes, mixture, or metric="gower" in a '
        "method such as kmedoids or hdbscan"
    )


def column_flags(column: Column) -> Numbers:
    """An asymmetric column as 0 and 1."""
    codes, levels = column.without_unused_levels().factorized
    for level in levels:
        if _text(level).lower() not in _FLAGS and not _is_blank(level):
            raise ValueError(
                f"{column.label} is asymmetric, but holds {level!r:.60}; "
                "it takes 0 and 1, False and True, or no and yes"
            )
    flags = [_FLAGS.get(_text(level).lower(), math.nan) for level in levels]
    return Numbers(look_up(flags, codes, math.nan))


def check_categories(column: Column, categories: Sequence[Any]) -> None:
    """Warns if text that was taken for categories looks like names, or has two spellings."""
    n = np.count_nonzero(column.values >= 0)
    if n > FEW_ROWS and len(categories) >= 0.95 * n:
        return warn(
            f"{column.label} differs in {'every' if len(categories) == n else 'nearly every'} row, "
            "like a name or an id, so it tells nothing of groups. Give it as names=, or drop it"
        )
    spellings: dict[str, Any] = {}
    for category in categories:
        first = spellings.setdefault(fold_case(category), category)
        # Single letters, such as "a" and "A", may well be different codes.
        if str(first) != str(category) and len(fold_case(category)) > 1:
            return warn(
                f"{column.label} has {first!r} and {category!r}, which count as different "
                "categories. Give them one spelling, or give the column a category type"
            )
